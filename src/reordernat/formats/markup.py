"""For formats with inline tags: from a sequence of text and tags to a Segment, and from a Segment to markup."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from reordernat.errors import InputError
from reordernat.text.segment import MAX_NESTING_DEPTH, REPLACED_CHARACTERS, InlineCode, InlineCodeKind, Segment


class MarkupToken(NamedTuple):
    """Text, or a tag that becomes an inline code."""

    kind: InlineCodeKind | None
    """None for text."""
    raw: str
    """As it is in the document."""
    value: str = ""
    """The unescaped text, or the name by which a START and an END tag are paired."""

    @property
    def is_text(self) -> bool:
        return self.kind is None


def pair_tags(tokens: Sequence[MarkupToken]) -> dict[int, int]:
    """Return the index of each END tag by that of its START tag. A pair that would overlap another is left out."""
    end_indices = {}
    stack: list[int] = []
    for index, token in enumerate(tokens):
        if token.kind is InlineCodeKind.START:
            stack.append(index)
        elif token.kind is InlineCodeKind.END:
            if stack and tokens[stack[-1]].value == token.value:
                end_indices[stack.pop()] = index
            else:
                stack.clear()
    return end_indices


def find_unpaired_tags(tokens: Sequence[MarkupToken]) -> set[int]:
    """Return the indices of the START and END tags that have no counterpart, or would overlap another pair."""
    end_indices = pair_tags(tokens)
    indices = {index for index, token in enumerate(tokens) if token.kind in (InlineCodeKind.START, InlineCodeKind.END)}
    return indices.difference(end_indices, end_indices.values())


def build_segment(tokens: Sequence[MarkupToken]) -> Segment:
    """Return the segment of `tokens`. An unpaired tag becomes a POINT code."""
    unpaired = find_unpaired_tags(tokens)
    texts, codes = [], []
    offset = depth = 0
    for index, token in enumerate(tokens):
        if token.kind is None:
            texts.append(token.value)
        else:
            kind = InlineCodeKind.POINT if index in unpaired else token.kind
            codes.append(InlineCode(kind, offset, token.raw))
            texts.append(REPLACED_CHARACTERS.get(kind, ""))
            depth += (kind is InlineCodeKind.START) - (kind is InlineCodeKind.END)
            if depth > MAX_NESTING_DEPTH:
                raise InputError(f"inline tags are nested deeper than the limit of {MAX_NESTING_DEPTH}")
        offset += len(texts[-1])
    return Segment("".join(texts), tuple(codes))


def serialize_segment(segment: Segment, escape: Callable[[str], str]) -> str:
    """Return the escaped text of `segment`, with the `raw` text of each code at its offset."""
    parts, offset = [], 0
    for code in segment.inline_codes:
        parts += [escape(segment.text[offset : code.offset]), code.raw]
        offset = code.offset + (code.kind in REPLACED_CHARACTERS)
    return "".join(parts) + escape(segment.text[offset:])
