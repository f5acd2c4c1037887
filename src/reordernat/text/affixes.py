"""Affixes: marks within a word that a model does not read, and that go on the word's translation."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from reordernat.text.placeholders import OPTIONAL_ENDING, Placeholder

_OPTIONAL_ENDING = re.compile(rf"(?<=[^\W\d_]{{2}}){OPTIONAL_ENDING}")
_MARKED_WORD = re.compile(r"(?<![^\s(\"'“‘„-])([^\W\d_]*+)[&_]([^\W\d_]++)(?![\w=;/(]|\.\w)")
_MAX_LABEL_LENGTH = 80


class Affix(NamedTuple):
    offset: int
    text: str
    is_access_key: bool
    """If True, it marks the next letter, as in `&Open`. Otherwise it is an optional ending, as in `file(s)`."""


def find_affixes(line: str, placeholders: Sequence[Placeholder]) -> list[Affix]:
    """Return the affixes of `line`, in order. An access key may be within a placeholder, which it then replaces."""
    starts = [placeholder.start for placeholder in placeholders]

    def is_protected(start: int, end: int, offset: int) -> bool:
        """Return whether a placeholder that extends beyond `line[start:end]` contains `offset`."""
        index = bisect_right(starts, offset) - 1
        return (
            index >= 0 and offset < placeholders[index].end and (starts[index] < start or placeholders[index].end > end)
        )

    affixes = [
        Affix(match.start(), match[0], is_access_key=False)
        for match in (_OPTIONAL_ENDING.finditer(line) if "(" in line else ())
        if not is_protected(*match.span(), match.start())
    ]
    words = [
        word
        for word in (_MARKED_WORD.finditer(line) if "&" in line or "_" in line else ())
        if _has_access_key(line, word) and not is_protected(*word.span(), word.end(1))
    ]
    if len(words) == 1:
        affixes.append(Affix(words[0].end(1), line[words[0].end(1)], is_access_key=True))
    return sorted(affixes)


def _has_access_key(line: str, word: re.Match[str]) -> bool:
    """Distinguish `&Open`, `E_xit` and `Save _as` from `R&D`, `user_name` and `Call _init first.`"""
    before, after = word.groups()
    is_ampersand = line[word.end(1)] == "&"
    if before:
        return after.islower() and (is_ampersand or (before.istitle() and len(line) <= _MAX_LABEL_LENGTH))
    is_label = len(line) <= _MAX_LABEL_LENGTH and (not line.endswith(".") or line.endswith("..."))
    return is_ampersand or after.istitle() or (is_label and after.islower())
