"""Adapting the links between words to a segment's details: tags inside a word, and no-break spaces."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from reordernat.text.segment import InlineCodeKind, Segment
from reordernat.text.words import Word
from reordernat.translation.results import Link

_NO_BREAK_SPACE = re.compile("[\u00a0\u202f]")


def split_links_at_codes(source: Segment, links: Sequence[Link]) -> list[Link]:
    """Split the links whose source has an inline code inside it, so that each part can be enclosed by itself.

    Copied text is split at the same characters. A translated word is split as far from its nearer end as its source.
    """
    offsets = sorted({code.offset for code in source.inline_codes})
    tag_offsets = {
        code.offset for code in source.inline_codes if code.kind in (InlineCodeKind.START, InlineCodeKind.END)
    }
    indices_by_source: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for index, link in enumerate(links):
        if link.source:
            indices_by_source[link.source.start, link.source.end].append(index)
    parts_by_index: dict[int, list[Link]] = {}
    for (start, end), indices in indices_by_source.items():
        if cuts := offsets[bisect_right(offsets, start) : bisect_left(offsets, end)]:
            word, targets = Word(source.text[start:end], start, end), [links[index].target for index in indices]
            if _is_copy(word, targets):
                parts_by_index.update(zip(indices, _split_copy(word, targets, cuts), strict=True))
            elif word.text.isalpha() and (cuts := [cut for cut in cuts if cut in tag_offsets]):
                parts_by_index.update(zip(indices, _split_translation(word, targets, cuts), strict=True))
    return [part for index, link in enumerate(links) for part in parts_by_index.get(index, (link,))]


def _slice_word(word: Word, start: int, end: int) -> Word:
    """Return the part of `word` between two offsets of the whole text."""
    return Word(word.text[start - word.start : end - word.start], start, end)


def _is_copy(source: Word, targets: Sequence[Word]) -> bool:
    """Return whether `targets` spell `source`, apart from spacing, case and the choice of separators."""
    source_text, target_text = "".join(source.text.split()), "".join(target.text for target in targets)
    return len(source_text) == len(target_text) and all(
        left.lower() == right.lower() or not (left.isalnum() or right.isalnum())
        for left, right in zip(source_text, target_text, strict=True)
    )


def _split_copy(source: Word, targets: Sequence[Word], cuts: Sequence[int]) -> Iterator[list[Link]]:
    source_offsets = [source.start + index for index, character in enumerate(source.text) if not character.isspace()]
    for target, first_index in zip(targets, accumulate((len(word.text) for word in targets), initial=0), strict=False):
        offsets = source_offsets[first_index : first_index + len(target.text)]
        inner_cuts = cuts[bisect_right(cuts, offsets[0]) : bisect_right(cuts, offsets[-1])]
        boundaries = sorted({0, len(offsets), *(bisect_left(offsets, cut) for cut in inner_cuts)})
        yield [
            Link(
                _slice_word(target, target.start + start, target.start + stop),
                _slice_word(source, offsets[start], offsets[stop - 1] + 1),
            )
            for start, stop in pairwise(boundaries)
        ]


def _split_translation(source: Word, targets: Sequence[Word], cuts: Sequence[int]) -> Iterator[list[Link]]:
    """Split the longest of `targets` into as many parts as `source`, if it has that many letters."""
    longest = max(targets, key=lambda target: len(target.text))
    letter_offsets = [
        longest.start + index
        for index, character in enumerate(longest.text)
        if not index or not unicodedata.category(character).startswith("M")
    ]
    if len(letter_offsets) <= len(cuts):
        yield from ([Link(target, source)] for target in targets)
        return
    letter_indices = [0]
    for rank, cut in enumerate(cuts):
        from_start, from_end = cut - source.start, source.end - cut
        index = from_start if from_start <= from_end else len(letter_offsets) - from_end
        letter_indices.append(min(max(index, letter_indices[-1] + 1), len(letter_offsets) - len(cuts) + rank))
    source_parts = [_slice_word(source, *span) for span in pairwise([source.start, *cuts, source.end])]
    target_spans = pairwise([*(letter_offsets[index] for index in letter_indices), longest.end])
    parts = [Link(_slice_word(longest, *span), part) for span, part in zip(target_spans, source_parts, strict=True)]
    yield from (parts if target is longest else [Link(target, None)] for target in targets)


def has_no_break_space(text: str) -> bool:
    return bool(_NO_BREAK_SPACE.search(text))


def restore_no_break_spaces(source_text: str, target_text: str, links: Sequence[Link]) -> str:
    """Return `target_text` with a no-break space between each two words whose sources have one between them."""
    if not has_no_break_space(source_text):
        return target_text
    characters = list(target_text)
    for left, right in pairwise(links):
        if left.source and right.source and target_text[left.target.end : right.target.start] == " ":
            start, end = min(left.source.end, right.source.end), max(left.source.start, right.source.start)
            if end == start + 1 and has_no_break_space(source_text[start]):
                characters[left.target.end] = source_text[start]
    return "".join(characters)
