"""The public interface: argument validation, and the methods that call the pipeline."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self, overload

from reordernat.errors import InputError, ModelError, SettingsError
from reordernat.fileio.lines import read_bytes
from reordernat.formats.base import MAX_DOCUMENT_SIZE, Columns, FormatOptions
from reordernat.formats.registry import PLAIN_TEXT, get_format_name, load_format
from reordernat.inference.factory import create_runtime
from reordernat.inference.runtime import Runtime
from reordernat.languages import match_language
from reordernat.storage.model_directory import ModelDirectory
from reordernat.storage.registry import DEFAULT_MODEL, find_models, resolve_model_path
from reordernat.text.glossary import Glossary
from reordernat.text.segment import Segment
from reordernat.translation.arguments import check_collection, check_texts, iter_batches, map_with_indexed_errors
from reordernat.translation.icu_messages import may_have_messages, translate_with_messages
from reordernat.translation.memory import TranslationMemory
from reordernat.translation.memory_matching import MemoryLookup, replace_matching_spans, translate_with_memory
from reordernat.translation.model import TranslationModel
from reordernat.translation.pipeline import translate_text, translate_texts
from reordernat.translation.pivoting import translate_through_pivot
from reordernat.translation.results import TextTranslator, TranslatedSpan, Translation, join_targets
from reordernat.translation.word_alignment import build_translation

type GlossaryLike = Glossary | Mapping[str, str] | None
type MemoryLike = TranslationMemory | Mapping[str, str] | str | os.PathLike[str]


class _RuntimeOptions(NamedTuple):
    device: str
    beam: int | None
    lpd: int | None
    threads: int
    raw: bool


class Translator:
    """A loaded model. It keeps no state between calls, so threads can share one."""

    def __init__(
        self, directory: ModelDirectory, runtime: Runtime, *, threads: int = 1, lpd: int = 1, raw: bool = False
    ) -> None:
        """Use `load`, unless you supply the runtime."""
        if threads < 1:
            raise SettingsError(f"threads={threads} must be at least 1", parameter="threads")
        self.directory = directory
        self._model = TranslationModel.create(directory, runtime, lpd=lpd, is_raw=raw)
        self._thread_count = threads
        self._second_translator: Translator | None = None
        self._memory: TranslationMemory | None = None
        self._runtime_options: _RuntimeOptions | None = None
        self._absolute_path = directory.path.resolve()

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        threads: int = 1,
        device: str = "cpu",
        beam: int | None = None,
        lpd: int | None = None,
        raw: bool = False,
        memory: MemoryLike | None = None,
    ) -> Self:
        """Load a model directory, the exported model of a run, or a known model by its name, such as `de-en`.

        Without `path`, `source_lang` and `target_lang` select a known model, or two that pivot through English.
        Without any of them, it is the built-in English-German model.

        `threads` is the number of batches of one call that run at once. `beam` applies to an autoregressive model,
        and `lpd` to one that predicts a length. With `raw`, each line gets the model's own output, with nothing
        protected or repaired. `memory` is as for `with_memory`.
        """
        if path is None and (source_lang or target_lang):
            directories = list(map(ModelDirectory.open, find_models(source_lang, target_lang)))
        else:
            directories = [ModelDirectory.open(DEFAULT_MODEL if path is None else resolve_model_path(path))]
            _check_languages(directories[0], source_lang=source_lang, target_lang=target_lang)
        first, *others = (
            cls._create(directory, _RuntimeOptions(device, beam, lpd, threads, raw)) for directory in directories
        )
        translator = first.chain(*others) if others else first
        return translator if memory is None else translator.with_memory(memory)

    @classmethod
    def _create(cls, directory: ModelDirectory, options: _RuntimeOptions) -> Self:
        runtime = create_runtime(directory, options.device, beam=options.beam, lpd=options.lpd)
        translator = cls(directory, runtime, threads=options.threads, lpd=options.lpd or 1, raw=options.raw)
        translator._runtime_options = options
        return translator

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the model's path and checksum, not its weights. A process loads each model once."""
        if self._runtime_options is None:
            raise TypeError("only a Translator from Translator.load can be pickled")
        arguments = (type(self), self._absolute_path, repr(self.directory.manifest), self._runtime_options)
        return _restore_translator, arguments, {"_second_translator": self._second_translator, "_memory": self._memory}

    def __copy__(self) -> Self:
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self))
        return duplicate

    def with_memory(self, memory: MemoryLike) -> Self:
        """Return a translator that shares this one's model, and prefers the translations in `memory`.

        `memory` is a `TranslationMemory`, a mapping from source texts to translations, or the path of a file.
        """
        if isinstance(memory, str | os.PathLike):
            memory = TranslationMemory.load(memory, source_lang=self.source_lang, target_lang=self.target_lang)
        elif not isinstance(memory, TranslationMemory):
            memory = TranslationMemory(memory)
        translator = copy.copy(self)
        translator._memory = memory
        return translator

    def chain(self, second: Translator) -> Self:
        """Return a translator that pivots: `second` translates the output of this one. They share their models."""
        if self._second_translator or second._second_translator:
            raise SettingsError("a translator that already pivots cannot be chained")
        _check_languages(second.directory, source_lang=self.target_lang)
        chained = copy.copy(self)
        chained._second_translator, chained._memory = second, None  # A memory is for one language pair.
        return chained

    @property
    def _lookup(self) -> MemoryLookup | None:
        if self._memory is None:
            return None
        return partial(self._memory.find_match, source_lang=self.source_lang, target_lang=self.target_lang)

    @property
    def source_lang(self) -> str | None:
        return self.directory.manifest.source_lang

    @property
    def target_lang(self) -> str | None:
        return (self._second_translator or self).directory.manifest.target_lang

    @overload
    def translate(  # type: ignore[overload-overlap]
        self, text: str, *, format: str = "text", glossary: GlossaryLike = None, columns: Columns = None
    ) -> str: ...
    @overload
    def translate(
        self, text: Iterable[str], *, format: str = "text", glossary: GlossaryLike = None, columns: Columns = None
    ) -> list[str]: ...
    def translate(
        self, text: str | Iterable[str], *, format: str = "text", glossary: GlossaryLike = None, columns: Columns = None
    ) -> str | list[str]:
        """Translate a string, or several in shared batches. `format` is a key of `formats.registry.FORMATS`."""
        if not isinstance(text, str):
            return self._map_texts(partial(self._translate_batch, format, glossary, columns), text)
        if format == PLAIN_TEXT:
            return join_targets(self._translate_plain_text(text, glossary, needs_links=False))
        return self.translate_documents([text], format=format, glossary=glossary, columns=columns)[0]

    def translate_iter(
        self, texts: Iterable[str], *, format: str = "text", glossary: GlossaryLike = None, columns: Columns = None
    ) -> Iterator[str]:
        """Translate lazily, with bounded memory: `texts` is read in batches, so it may be endless."""
        if isinstance(texts, str):
            raise TypeError("texts must be an iterable of str, not one str")
        check_collection(texts, "texts")
        translate = partial(self._translate_batch, format, _build_glossary(glossary), columns)

        def iter_translations() -> Iterator[str]:
            first_index = 0
            for batch in iter_batches(check_texts(texts, "texts")):
                yield from map_with_indexed_errors(translate, batch, "texts", first_index)
                first_index += len(batch)

        return iter_translations()

    def translate_file(
        self,
        path: str | os.PathLike[str],
        output: str | os.PathLike[str],
        *,
        format: str | None = None,
        glossary: GlossaryLike = None,
        encoding: str | None = None,
        columns: Columns = None,
        overwrite: bool = False,
    ) -> None:
        """Translate the file `path`, by default in the format of its suffix. `output` is replaced only on success."""
        from reordernat.fileio.streams import open_input, open_output

        if not overwrite and Path(output).is_file() and Path(output).stat().st_size:  # A person may have edited it.
            raise SettingsError(
                f"output={str(output)!r} exists; set overwrite=True to replace it", parameter="overwrite"
            )
        format = format or get_format_name(Path(path))
        with open_input(Path(path)) as (stream, filename), open_output(Path(output), stream) as output_stream:
            try:
                contents = [read_bytes(stream, MAX_DOCUMENT_SIZE)]
                output_stream.writelines(
                    self.translate_documents(
                        contents, format=format, glossary=glossary, encoding=encoding, columns=columns
                    )
                )
            except InputError as error:
                raise error.with_filename(filename) from None

    def translate_documents[C: (str, bytes)](
        self,
        contents: Iterable[C],
        *,
        format: str,
        glossary: GlossaryLike = None,
        encoding: str | None = None,
        columns: Columns = None,
    ) -> list[C]:
        """Translate the contents of several files, in shared batches. Bytes are returned in their own encoding."""
        from reordernat.translation.documents import translate_documents  # Plain text does not need it.

        if isinstance(contents, str | bytes):
            raise TypeError(f"contents must be a list of documents, not one {type(contents).__name__}")
        options = FormatOptions(self.target_lang, encoding, columns, self.source_lang)
        check_collection(contents, "contents")
        translate = partial(
            translate_documents, self._bind_pipeline(glossary), format=load_format(format), options=options
        )
        items = list(contents)
        return map_with_indexed_errors(translate, items, "contents") if len(items) > 1 else list(translate(items))

    def translate_segments(self, segments: Iterable[Segment], *, glossary: GlossaryLike = None) -> Iterator[Segment]:
        """Translate the segments that a format has parsed, lazily and in shared batches."""
        from reordernat.translation.documents import translate_segments

        return translate_segments(self._bind_pipeline(glossary), segments)

    def describe_settings(self, *, glossary: GlossaryLike = None) -> list[object]:
        """Return values that differ if the models, the memory or `glossary` do. Their `repr` is portable."""
        manifests = [translator.directory.manifest for translator in (self, self._second_translator) if translator]
        terms = _build_glossary(glossary)
        checksums = [sorted(manifest.checksums.values()) for manifest in manifests]
        memory_checksum = self._memory.compute_checksum() if self._memory else None
        return [self.source_lang, self.target_lang, checksums, memory_checksum, terms.list_entries() if terms else []]

    @overload
    def explain(self, text: str, *, glossary: GlossaryLike = None) -> Translation: ...  # type: ignore[overload-overlap]
    @overload
    def explain(self, text: Iterable[str], *, glossary: GlossaryLike = None) -> list[Translation]: ...
    def explain(self, text: str | Iterable[str], *, glossary: GlossaryLike = None) -> Translation | list[Translation]:
        """Translate plain text, and link each target word to its source word."""
        for directory in (self.directory, (self._second_translator or self).directory):
            if not (manifest := directory.manifest).has_alignment:
                setting = f"decoder={manifest.decoder!r}" if manifest.is_autoregressive else "reorderer='none'"
                raise SettingsError(f"explain requires a model with a reorderer; {directory.path} has {setting}")
        if isinstance(text, str):
            return build_translation(self._translate_plain_text(text, glossary, needs_links=True))
        return self._map_texts(lambda texts: map(build_translation, self._bind_pipeline(glossary)(texts)), text)

    def _map_texts[R](self, translate: Callable[[Iterable[str]], Iterable[R]], texts: Iterable[str]) -> list[R]:
        check_collection(texts, "text")
        items = list(check_texts(texts, "text"))
        return map_with_indexed_errors(translate, items, "text") if len(items) > 1 else list(translate(items))

    def _translate_batch(
        self, format: str, glossary: GlossaryLike, columns: Columns, texts: Iterable[str]
    ) -> Iterable[str]:
        if format != PLAIN_TEXT:
            from reordernat.translation.documents import translate_documents

            options = FormatOptions(self.target_lang, None, columns, self.source_lang)
            return translate_documents(self._bind_pipeline(glossary), texts, load_format(format), options)
        if isinstance(texts, list) and len(texts) == 1:
            return [join_targets(self._translate_plain_text(texts[0], glossary, needs_links=False))]
        return map(join_targets, self._bind_pipeline(glossary, needs_links=False)(texts))

    def _translate_plain_text(self, text: str, glossary: GlossaryLike, *, needs_links: bool) -> list[TranslatedSpan]:
        """Translate one text, without the generators and batches of the pipeline if possible."""
        if self._second_translator or may_have_messages(text) or (self._lookup and self._lookup(text)):
            return next(self._bind_pipeline(glossary, needs_links=needs_links)([text]))
        spans = translate_text(self._model, text, _build_glossary(glossary), self._thread_count)
        return replace_matching_spans(spans, self._lookup, needs_links=needs_links) if self._lookup else spans

    def _bind_pipeline(self, glossary: GlossaryLike, *, needs_links: bool = True) -> TextTranslator:
        pipeline = (
            partial(translate_through_pivot, self._model, self._second_translator._model)
            if self._second_translator
            else partial(translate_texts, self._model)
        )
        translate = partial(pipeline, glossary=_build_glossary(glossary), thread_count=self._thread_count)
        options = FormatOptions(self.target_lang, source_lang=self.source_lang)
        if not self._model.is_raw:
            translate = partial(translate_with_messages, translate, options)
        if self._lookup:
            translate = partial(translate_with_memory, translate, self._lookup, needs_links=needs_links)
        return translate


@lru_cache(maxsize=4)
def _load_pickled_model(cls: type[Translator], path: Path, manifest: str, options: _RuntimeOptions) -> Translator:
    directory = ModelDirectory.open(path)
    if repr(directory.manifest) != manifest:
        raise ModelError(f"the model in {path} has changed since this Translator was pickled")
    return cls._create(directory, options)


def _restore_translator(*arguments: Any) -> Translator:
    return copy.copy(_load_pickled_model(*arguments))


def _check_languages(directory: ModelDirectory, **languages: str | None) -> None:
    """Compare `source_lang` and `target_lang` with those that the model records."""
    for parameter, language in languages.items():
        recorded_language = getattr(directory.manifest, parameter)
        if language and recorded_language and not match_language(language, [recorded_language]):
            raise SettingsError(
                f"{parameter}={language!r} does not match {directory.path}, which has {recorded_language!r}",
                parameter=parameter,
            )


def _build_glossary(terms: GlossaryLike) -> Glossary | None:
    return terms if terms is None or isinstance(terms, Glossary) else Glossary(terms)
