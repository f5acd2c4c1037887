"""A translation memory: stored translations, which are used in place of the model's."""

import hashlib
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from reordernat.errors import InputError
from reordernat.languages import match_language
from reordernat.text.number_formatting import localize_number
from reordernat.text.segment import REPLACED_CHARACTERS
from reordernat.translation.icu_messages import may_have_messages

MAX_SOURCE_LENGTH = 10_000
"""A longer text is not looked up as a whole."""
_MAX_CANDIDATE_COUNT = 8
"""The number of entries that are kept for one pattern, such as "Page 1" and "Page 2"."""
_OBJECTS = "".join(REPLACED_CHARACTERS.values())
_DIRECTIVE = r"[-+#0]?\d{0,3}(?:\.\d{1,3})?(?:ll|[hlz])?[dfisux@]"
_POSITIONAL = re.compile(rf"%{_DIRECTIVE}|\{{\}}")
_VARIABLE = re.compile(
    rf"(?=[%{{$`h\d{_OBJECTS}])(?:(?P<number>(?<![^\W_])\d++(?:[.,:\u00a0\u202f]\d++)*+(?![^\W_]))"
    rf"|(?<!\d)%(?:\d{{1,3}}\$|\(\w++\))?{_DIRECTIVE}|\{{\{{ ?[\w.]++ ?\}}\}}|[$%]?\{{[\w.$]*+\}}|`[^`]++`"
    rf"""|https?://[^\s<>"()]*[\w/]|[{_OBJECTS}])"""
)
"""What may differ between an entry and a text. It is simpler than `PlaceholderDetector`, so that loading is fast."""
_FOLLOWING_WORD = re.compile(r"\s[^\W\d_]")


class MemoryMatch(NamedTuple):
    target: str
    object_order: tuple[int, ...] = ()
    """For each object character in `target`, its rank among those of the text. Empty if their order is the same."""


def _normalize_text(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split()) if "\n" not in text else "\n".join(map(_normalize_text, text.strip().split("\n")))


def _mask_variables(text: str) -> str:
    return _VARIABLE.sub(lambda match: "\0" if match.lastgroup else "\1", text)


def _get_identity(match: re.Match[str]) -> str:
    """Return what a variable has in common with its translation: a number's separators may differ."""
    return re.sub(r"\D", "", match[0]) if match.lastgroup else match[0]


class TranslationMemory:
    """Source texts and their translations. If a source occurs twice, its last translation applies."""

    def __init__(self, entries: Mapping[str, str] | Iterable[tuple[str, str]] = ()) -> None:
        self._targets: dict[str, str] = {}
        self._sources_by_pattern: dict[str, tuple[str, ...]] = {}
        for source, target in entries.items() if isinstance(entries, Mapping) else entries:
            if not isinstance(source, str) or not isinstance(target, str):
                raise TypeError(f"a memory entry must be two strings, not {source!r} and {target!r}")
            if (source := _normalize_text(source)) and (target := target.strip()):
                self._targets[source] = target
                if (pattern := _mask_variables(source)) != source and not may_have_messages(source):
                    earlier_sources = self._sources_by_pattern.get(pattern, ())
                    self._sources_by_pattern[pattern] = (source, *earlier_sources)[:_MAX_CANDIDATE_COUNT]

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        encoding: str | None = None,
    ) -> Self:
        """Read a TMX, PO, TSV, CSV or JSON Lines file. The languages select among those of a TMX file or a header."""
        from reordernat.data.readers import ReaderOptions, read_parallel_corpus

        corpus = read_parallel_corpus(Path(path), ReaderOptions(source_lang, target_lang, encoding=encoding))
        for stated, expected in ((corpus.source_lang, source_lang), (corpus.target_lang, target_lang)):
            if stated and expected and not match_language(stated, [expected]):
                raise InputError(f"{path} has {stated}, but {expected} is required", parameter="memory")
        return cls(corpus.pairs)

    def __len__(self) -> int:
        return len(self._targets)

    def compute_checksum(self) -> int:
        """Return a value that changes with the entries, but not with their order."""
        entries = (f"{source}\0{target}".encode(errors="surrogatepass") for source, target in self._targets.items())
        return sum(int.from_bytes(hashlib.sha256(entry).digest()[:8]) for entry in entries)

    def find_match(
        self, text: str, source_lang: str | None = None, target_lang: str | None = None
    ) -> MemoryMatch | None:
        """Return the translation of the entry that equals `text`, apart from its spacing, numbers and placeholders."""
        if len(text) > MAX_SOURCE_LENGTH:
            return None
        text = _normalize_text(text)
        match = MemoryMatch(self._targets[text]) if text in self._targets else None
        if match is None and self._sources_by_pattern:
            sources = self._sources_by_pattern.get(_mask_variables(text), ())
            candidates = (_adapt_target(text, old, self._targets[old], source_lang, target_lang) for old in sources)
            match = next(filter(None, candidates), None)
        # Each of these characters stands for an object of a document, which must not be lost.
        if match is None or any(text.count(character) != match.target.count(character) for character in _OBJECTS):
            return None
        return match if "\n" in text else match._replace(target=match.target.replace("\n", " "))


def _adapt_target(
    text: str, source: str, target: str, source_lang: str | None, target_lang: str | None
) -> MemoryMatch | None:
    """Return `target` with the variables of `text` in place of those of `source`, or None if that is ambiguous."""
    old_variables, new_variables = list(_VARIABLE.finditer(source)), list(_VARIABLE.finditer(text))
    if len(old_variables) != len(new_variables):  # The text has a mask character of its own.
        return None
    replacements: dict[str, tuple[str, str]] = {}
    for old, new in zip(old_variables, new_variables, strict=True):
        if replacements.setdefault(_get_identity(old), (old[0], new[0])) != (old[0], new[0]):
            return None
    source_counts = Counter(map(_get_identity, old_variables))
    target_counts = Counter(map(_get_identity, _VARIABLE.finditer(target)))
    parts, offset = [], 0
    for match in _VARIABLE.finditer(target):
        old_value, new_value = replacements.get(_get_identity(match), ("", ""))
        if old_value == new_value:
            continue
        if match.lastgroup:
            if _FOLLOWING_WORD.match(target, match.end()) and not _have_same_plural(old_value, new_value, target_lang):
                return None
            # An entry that copies a separator shows that the number is a label, such as a version.
            if old_value.isdigit() or old_value != match[0]:
                new_value = localize_number(new_value, source_lang, target_lang)
        parts += [target[offset : match.start()], new_value]
        offset = match.end()
    if any(old != new and source_counts[key] != target_counts[key] for key, (old, new) in replacements.items()):
        return None
    adapted_target = "".join(parts) + target[offset:]
    # A program fills directives such as %s in order.
    is_positional = any(old != new and _POSITIONAL.fullmatch(new) for old, new in replacements.values())
    if is_positional and list(map(_get_identity, _iter_placeholders(text))) != list(
        map(_get_identity, _iter_placeholders(adapted_target))
    ):
        return None
    object_ranks = defaultdict(list)
    objects = (old for old, new in zip(old_variables, new_variables, strict=True) if new[0] in _OBJECTS)
    for rank, old in enumerate(objects):
        object_ranks[old[0]].append(rank)
    object_order = (ranks.pop(0) for match in _iter_placeholders(target) if (ranks := object_ranks.get(match[0])))
    return MemoryMatch(adapted_target, tuple(object_order))


def _iter_placeholders(text: str) -> Iterable[re.Match[str]]:
    return (match for match in _VARIABLE.finditer(text) if not match.lastgroup)


def _have_same_plural(first_number: str, second_number: str, language: str | None) -> bool:
    """Return whether a noun has the same form after both numbers, as far as their digits tell."""
    from babel import Locale, UnknownLocaleError

    counts = [int(re.sub(r"\D", "", number)[-9:]) for number in (first_number, second_number)]
    try:
        select_category = Locale.parse((language or "").replace("-", "_")).plural_form
    except UnknownLocaleError, ValueError:
        return (counts[0] == 1) == (counts[1] == 1)
    return select_category(counts[0]) == select_category(counts[1])
