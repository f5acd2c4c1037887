"""Replacing ranges of a source text, so that everything outside them is copied."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


class EditedText:
    """A text with edits that do not overlap."""

    def __init__(self, source: str, edits: Iterable[Edit] = ()) -> None:
        self.source = source
        self._edits = sorted(edits)

    def get_slice(self, start: int, end: int) -> str:
        """Return `source[start:end]` with the edits that start in that range applied."""
        parts = []
        for edit in self._edits[bisect_left(self._edits, (start,)) : bisect_left(self._edits, (end,))]:
            parts += [self.source[start : edit.start], edit.replacement]
            start = edit.end
        return "".join(parts) + self.source[start:end]

    def apply_outer_edits(self, outer_edits: Iterable[Edit]) -> str:
        """Return the whole text. Each of `outer_edits` supersedes the edits inside its range."""
        parts, offset = [], 0
        for edit in sorted(outer_edits, key=lambda edit: edit[:2]):
            parts += [self.get_slice(offset, edit.start), edit.replacement]
            offset = edit.end
        return "".join(parts) + self.get_slice(offset, len(self.source))


def apply_edits(source: str, edits: Iterable[Edit]) -> str:
    """Apply edits that do not overlap. Insertions at one offset keep their order."""
    return EditedText(source).apply_outer_edits(edits)
