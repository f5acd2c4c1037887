"""Terms with a fixed translation."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import regex

from reordernat.errors import InputError
from reordernat.text.characters import INVISIBLE_CHARACTERS, WORD_CHARACTER
from reordernat.text.placeholders import Placeholder, PlaceholderType
from reordernat.text.tokenizer import normalize_source

MAX_TERM_LENGTH = 500
_JOINER = rf"(?:[{INVISIBLE_CHARACTERS}]++|['’´`](?!s\b))"
"""What joins two parts of one word. The apostrophe of a possessive does not."""
_INSIDE_WORD = regex.compile(rf"(?<={WORD_CHARACTER})(?={_JOINER}?{WORD_CHARACTER})|(?=\p{{M}})", regex.V1)
# An elision, as in l'eau, precedes a whole word. The end of a contraction, as in we're, is not one.
_TERM_START = regex.compile(
    rf"{WORD_CHARACTER}++(?:[{INVISIBLE_CHARACTERS}]++{WORD_CHARACTER}++|['’´`]{WORD_CHARACTER}{{1,2}}+\b)*+"
    rf"|[^\s{INVISIBLE_CHARACTERS}]",
    regex.V1,
)
_ENTRIES_KEY = ""
"""In a trie node, the key of the entries that end there: source term → (target term, location)."""


@lru_cache(maxsize=1 << 14)
def _fold_character(character: str) -> str:
    return " " if character.isspace() else unicodedata.normalize("NFD", normalize_source(character).casefold())


def _is_acronym(term: str) -> bool:
    return term.isupper() and sum(map(str.isalpha, term)) > 1


class Glossary:
    """Source terms and their translations.

    The longest whole-word match applies. Case is ignored, unless the term is in capitals or two entries differ only
    in case.
    """

    def __init__(self, terms: Mapping[str, str] | None = None) -> None:
        self._trie: dict[str, Any] = {}
        for source, target in (terms or {}).items():
            self._add_entry(source, target, "the glossary", f"entry {source!r}")

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        encoding: str | None = None,
    ) -> Self:
        """Read a TSV or CSV file: the columns that its header names, or else the first two."""
        from reordernat.fileio.glossary_files import iter_glossary_entries

        glossary = cls()
        for line_number, source, target in iter_glossary_entries(Path(path), source_lang, target_lang, encoding):
            glossary._add_entry(source, target, str(path), f"line {line_number}")
        return glossary

    def list_entries(self) -> list[tuple[str, str]]:
        """Return each source term with its target term, sorted."""
        entries, nodes = [], [self._trie]
        for node in nodes:
            entries += [(source, entry[0]) for source, entry in node.get(_ENTRIES_KEY, {}).items()]
            nodes += [child for key, child in node.items() if key != _ENTRIES_KEY]
        return sorted(entries)

    def _add_entry(self, source: str, target: str, filename: str, location: str) -> None:
        source, target = normalize_source(source), " ".join(filter(None, regex.split(r"[^\S\u00A0\u202F]+", target)))
        if not source or not target.strip():
            raise InputError(f"{filename}, {location}: an entry needs a source term and a target term")
        if len(source) > MAX_TERM_LENGTH:
            raise InputError(
                f"{filename}, {location}: the term is longer than the limit of {MAX_TERM_LENGTH} characters"
            )
        node = self._trie
        for character in "".join(map(_fold_character, source)):
            node = node.setdefault(character, {})
        first_target, first_location = node.setdefault(_ENTRIES_KEY, {}).setdefault(source, (target, location))
        if first_target != target:
            raise InputError(
                f"{filename}: {source!r} is {first_target!r} in {first_location} but {target!r} in {location}"
            )

    def _iter_terms_at(self, text: str, start: int, stop: int) -> Iterator[Placeholder]:
        node: Any = self._trie
        for end in range(start + 1, stop + 1):
            if text[end - 1] in INVISIBLE_CHARACTERS or (text[end - 1].isspace() and text[end - 2].isspace()):
                continue
            for character in _fold_character(text[end - 1]):
                if (node := node.get(character)) is None:
                    return
            if (entries := node.get(_ENTRIES_KEY)) and (end == stop or not _INSIDE_WORD.match(text, end)):
                spelling = normalize_source(text[start:end])
                targets = {target for source, (target, _) in entries.items() if not _is_acronym(source)}
                if spelling in entries:
                    yield Placeholder(start, end, PlaceholderType.NAME, entries[spelling][0], is_term=True)
                elif len(targets) == 1:
                    yield Placeholder(start, end, PlaceholderType.NAME, targets.pop(), is_term=True)

    def find_terms(self, text: str, start: int, stop: int) -> list[Placeholder]:
        """Return the terms in `text[start:stop]`, in order. Of two that overlap, the longer is kept."""
        matches = (
            term
            for word in _TERM_START.finditer(text, start, stop)
            for term in self._iter_terms_at(text, word.start(), stop)
        )
        is_covered = bytearray(stop - start)
        terms = []
        for term in sorted(matches, key=lambda term: term.start - term.end):
            if not any(is_covered[term.start - start : term.end - start]):
                is_covered[term.start - start : term.end - start] = b"\1" * (term.end - term.start)
                terms.append(term)
        return sorted(terms)
