"""The input files of a run."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from reordernat.config import LANGUAGE_PATTERN
from reordernat.data.readers import ReaderOptions, has_parallel_suffix, read_parallel_corpus
from reordernat.errors import InputError
from reordernat.fileio.atomic import compute_sha256
from reordernat.fileio.lines import read_lines, read_parallel

_LANGUAGE_SUFFIX = re.compile(
    r"(?!(?:txt|src|tgt|trg|ref|hyp|tok|raw|bpe|csv|tsv|out|in|dat|dev)$)[a-z]{2,3}([-_]([A-Z]{2}|[A-Z][a-z]{3}))?"
)

type CorpusRow = tuple[str, str | None]
"""A source sentence and its target, which is None in monolingual text."""


@dataclass(frozen=True)
class DataConfig:
    """Two text files or, without `target`, one file of pairs. The validation data has the same form."""

    source: Path
    target: Path | None = None
    valid_source: Path | None = None
    valid_target: Path | None = None
    reader_options: ReaderOptions = field(default_factory=ReaderOptions)
    mono: Path | None = None
    """Monolingual source text for a teacher to translate."""
    allows_monolingual_source: bool = False
    """Whether a lone `source` is monolingual text, unless its suffix or `columns` shows that it has pairs."""

    def __post_init__(self) -> None:
        if self.valid_target and not self.valid_source:
            raise InputError(f"valid_target={str(self.valid_target)!r} requires valid_source", parameter="valid_source")
        if self.target and self.valid_source and not self.valid_target:
            raise InputError(f"valid_source={str(self.valid_source)!r} requires valid_target", parameter="valid_target")
        if self.target and (columns := self.reader_options.columns):
            raise InputError(f"columns={columns!r} requires one file of pairs, not two text files", parameter="columns")

    @property
    def _paths(self) -> dict[str, Path]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Path)}

    @property
    def has_targets(self) -> bool:
        if not self.allows_monolingual_source:
            return True
        return bool(self.target or self.reader_options.columns) or has_parallel_suffix(self.source)

    def read_training_rows(self) -> Iterator[CorpusRow]:
        """Yield the rows of the training corpus, then those of `mono`."""
        yield from self._read_rows(self.source, self.target)
        if self.mono:
            yield from self._read_monolingual(self.mono)

    def read_validation_rows(self) -> Iterator[CorpusRow]:
        if self.valid_source:
            yield from self._read_rows(self.valid_source, self.valid_target)

    def _read_rows(self, source: Path, target: Path | None) -> Iterator[CorpusRow]:
        if target:
            return ((row[0], row[1]) for row in read_parallel(source, target, encoding=self.reader_options.encoding))
        if self.has_targets or has_parallel_suffix(source):
            return read_parallel_corpus(source, self.reader_options).pairs
        return self._read_monolingual(source)

    def _read_monolingual(self, path: Path) -> Iterator[CorpusRow]:
        return ((line, None) for line in read_lines(path, self.reader_options.encoding))

    def check_files(self) -> None:
        """Raise `InputError` unless each path is a regular file. A pipe could not be read more than once."""
        for path in self._paths.values():
            if not path.is_file():
                raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")

    def compute_fingerprint(self) -> dict[str, str | None]:
        """Return the files' checksums and the reader options, which identify the data regardless of its paths."""
        self.check_files()
        options = {"encoding": self.reader_options.encoding} if self.target else asdict(self.reader_options)
        return {name: compute_sha256(path) for name, path in self._paths.items()} | options

    def detect_languages(self) -> dict[str, str]:
        """Return the language settings from a file of pairs, or from names like `train.en` and `a.pt-BR.txt.gz`."""
        if not self.target and self.has_targets:
            corpus = read_parallel_corpus(self.source, self.reader_options)
            declared = {"source_lang": corpus.source_lang, "target_lang": corpus.target_lang}
            return {name: code for name, code in declared.items() if code and re.fullmatch(LANGUAGE_PATTERN, code)}
        languages = {}
        for name, path in (("source_lang", self.source), ("target_lang", self.target)):
            suffix = Path(path.name.removesuffix(".gz").removesuffix(".txt")).suffix[1:] if path else ""
            if _LANGUAGE_SUFFIX.fullmatch(suffix):
                languages[name] = suffix
        return languages if len(set(languages.values())) == len(languages) else {}
