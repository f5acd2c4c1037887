"""Tag projection: putting a pair of tags around the translation of the words that it enclosed.

`select_target_words` is the algorithm. `project_tags` applies it to the inline codes of a segment, and
`relocate_markdown_delimiters` to Markdown in plain text, whose delimiters the model reads and can misplace.
"""

import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from reordernat.text.characters import can_end_sentence
from reordernat.text.placeholders import Placeholder
from reordernat.text.segment import REPLACED_CHARACTERS, InlineCode, InlineCodeKind, Segment
from reordernat.translation.link_refinement import split_links_at_codes
from reordernat.translation.results import Link
from reordernat.translation.tokens import AlignedToken, group_into_words

_REPLACED_CHARACTER = re.compile(f"[{''.join(REPLACED_CHARACTERS.values())}]")
_OUTSIDE_WORD_PENALTY = 0.9
"""The cost of enclosing a word whose source is outside the tags. A word whose source is inside gains 1."""
_MAX_FUNCTION_WORD_LENGTH = 3
_MAX_SENTENCE_WORDS = 50


class AlignmentIndex:
    """The source range of each target word, or None, indexed by source. Two ranges are equal or disjoint."""

    def __init__(self, source_ranges: Sequence[range | None]) -> None:
        self.source_ranges = source_ranges
        entries = sorted((source.start, source.stop, index) for index, source in enumerate(source_ranges) if source)
        self._starts, self._stops = [start for start, _, _ in entries], [stop for _, stop, _ in entries]
        self._word_indices = [index for _, _, index in entries]

    def find_aligned_words(self, source_range: range) -> list[int]:
        """Return the indices of the target words whose source overlaps `source_range`."""
        start, stop = bisect_right(self._stops, source_range.start), bisect_left(self._starts, source_range.stop)
        return self._word_indices[start:stop] if source_range else []

    def find_following_word(self, source_offset: int, default: int) -> int:
        """Return the index of the target word whose source is the first to end after `source_offset`."""
        rank = bisect_right(self._stops, source_offset)
        return self._word_indices[rank] if rank < len(self._word_indices) else default

    def find_preceding_word(self, source_offset: int, default: int) -> int:
        """Return the index of the last target word whose source is the last to start before `source_offset`."""
        rank = bisect_left(self._starts, source_offset)
        return self._word_indices[rank - 1] if rank else default


def select_target_words(
    alignment: AlignmentIndex, source_range: range, bounds: range, excluded: Container[int] = ()
) -> range:
    """Return the run of target words with most words from `source_range` and fewest from elsewhere.

    The run lies within `bounds` and has no `excluded` word. It is empty if no such word is from `source_range`.
    """
    words = {index for index in alignment.find_aligned_words(source_range) if index in bounds and index not in excluded}
    best_run, best_score, score, start = range(0), 0.0, 0.0, min(words, default=0)
    for index in range(start, max(words, default=-1) + 1):
        gain = 1 if index in words else -_OUTSIDE_WORD_PENALTY * bool(alignment.source_ranges[index])
        score = 0.0 if index in excluded else score + gain
        if score > best_score:
            best_run, best_score = range(start, index + 1), score
        elif score <= 0:
            score, start = 0.0, index + 1
    return best_run


class _InlineElement(NamedTuple):
    """A START and END pair with the elements inside it, or a POINT or SUFFIX code."""

    start_code: InlineCode
    end_code: InlineCode | None
    children: Sequence[_InlineElement]

    @property
    def source_range(self) -> range:
        return range(self.start_code.offset, (self.end_code or self.start_code).offset)


def project_tags(source: Segment, target_text: str, links: Sequence[Link], line_breaks: Container[int] = ()) -> Segment:
    """Return `target_text` with each inline code of `source` once, and well nested.

    An element is left empty if no target word is available for it.

    `links` has each word of `target_text`. A LINE_BREAK code goes before the words at the offsets `line_breaks`.
    """
    object_codes = _project_objects(source, links)
    links = split_links_at_codes(source, links)
    content_range = range(len(source.text) - len(source.text.lstrip()), len(source.text.rstrip()))
    layout = _Layout(source.text, links).iter_items(
        _build_elements(source.inline_codes), content_range, range(len(links))
    )
    # Tags such as a timestamp or a style switch are valid only in their order, so only their offsets are projected.
    point_codes = (code for code in source.inline_codes if code.kind is InlineCodeKind.POINT)

    codes: list[InlineCode] = []
    deferred_codes: list[InlineCode] = []  # These go after the space that precedes the next word.
    word_end = depth = word_depth = 0  # `word_depth` counts the elements around the previous word that are still open.

    def flush_codes(offset: int) -> None:
        codes.extend(code._replace(offset=offset) for code in deferred_codes)
        deferred_codes.clear()

    for item in layout:
        if isinstance(item, int):
            word = links[item].target
            if word.start in line_breaks:
                codes.append(InlineCode(InlineCodeKind.LINE_BREAK, word.start))
            if word.start in object_codes:
                deferred_codes.append(object_codes[word.start])
            flush_codes(word.start)
            word_end, word_depth = word.end, depth
        else:
            deferred_codes.append(next(point_codes) if item.kind is InlineCodeKind.POINT else item)
            depth += (item.kind is InlineCodeKind.START) - (item.kind is InlineCodeKind.END)
            if depth < word_depth or item.kind is InlineCodeKind.SUFFIX:
                flush_codes(word_end)
                word_depth = depth
    flush_codes(word_end)
    return Segment(target_text, tuple(codes), source.context)


def _build_elements(codes: Sequence[InlineCode]) -> list[_InlineElement]:
    start_codes: list[InlineCode] = []
    levels: list[list[_InlineElement]] = [[]]
    for code in codes:
        if code.kind is InlineCodeKind.START:
            start_codes.append(code)
            levels.append([])
        elif code.kind is InlineCodeKind.END:
            children = levels.pop()
            levels[-1].append(_InlineElement(start_codes.pop(), code, children))
        elif code.kind in (InlineCodeKind.POINT, InlineCodeKind.SUFFIX):
            levels[-1].append(_InlineElement(code, None, ()))
    return levels[0]


class _Layout:
    """Assigns the target words of a segment to its inline elements."""

    def __init__(self, source_text: str, links: Sequence[Link]) -> None:
        self._source_text, self._links = source_text, links
        self._alignment = AlignmentIndex(
            [range(link.source.start, link.source.end) if link.source else None for link in links]
        )

    def iter_items(
        self, elements: Sequence[_InlineElement], content_range: range, bounds: range
    ) -> Iterator[int | InlineCode]:
        """Yield the word indices in `bounds`, with the codes of the sibling `elements` among them.

        `content_range` is the source text of their parent, without the whitespace at either end of the segment.
        """
        runs_by_word: dict[int, range] = {}
        runs = self._select_runs(elements, content_range, bounds, runs_by_word)
        placements = []
        for rank, (element, run) in enumerate(zip(elements, runs, strict=True)):
            if not run:
                index = self._locate_empty_element(element.start_code, content_range, bounds, runs_by_word)
                run = range(index, index)
            placements.append((run.start, run.stop, rank))

        next_index = bounds.start
        for start, stop, rank in sorted(placements):
            element, source_range = elements[rank], elements[rank].source_range
            yield from range(next_index, start)
            yield element.start_code
            if element.end_code:
                inner_range = range(
                    max(content_range.start, source_range.start), min(content_range.stop, source_range.stop)
                )
                yield from self.iter_items(element.children, inner_range, range(start, stop))
                yield element.end_code
            next_index = stop
        yield from range(next_index, bounds.stop)

    def _select_runs(
        self, elements: Sequence[_InlineElement], content_range: range, bounds: range, runs_by_word: dict[int, range]
    ) -> list[range]:
        """Return the words of each element, and record them in `runs_by_word`."""
        runs = [range(0)] * len(elements)
        # Short elements choose first, since a long one can span the only word of another.
        ranks = sorted(range(len(elements)), key=lambda rank: len(elements[rank].source_range))
        for rank in ranks:
            source_range = elements[rank].source_range
            encloses_all = source_range.start <= content_range.start and source_range.stop >= content_range.stop
            if source_range and encloses_all and not runs_by_word:
                runs[rank] = bounds
            else:
                runs[rank] = select_target_words(self._alignment, source_range, bounds, runs_by_word)
                runs[rank] = self._cover_children(elements[rank], runs[rank], bounds, runs_by_word)
            runs_by_word |= dict.fromkeys(runs[rank], runs[rank])
        for rank in ranks:
            if not runs[rank]:
                runs[rank] = self._find_merged_word(elements[rank].source_range, bounds, runs_by_word)
                runs_by_word |= dict.fromkeys(runs[rank], runs[rank])
        return runs

    def _cover_children(self, element: _InlineElement, run: range, bounds: range, excluded: Container[int]) -> range:
        """Extend `run` to a word of each child of `element` that would have none, if no excluded word intervenes."""
        for child in element.children if run else ():
            words = [index for index in self._alignment.find_aligned_words(child.source_range) if index in bounds]
            if words and not any(index in run for index in words):
                nearest = min(words, key=lambda index: abs(index - run.start))
                extension = range(nearest, run.start) if nearest < run.start else range(run.stop, nearest + 1)
                if not any(index in excluded for index in extension):
                    run = range(min(run.start, extension.start), max(run.stop, extension.stop))
        return run

    def _find_merged_word(self, source_range: range, bounds: range, excluded: Container[int]) -> range:
        """Return the neighbor that absorbed the words of an element: a compound, or the head of a function word."""
        text = self._source_text[source_range.start : source_range.stop].strip()
        if not text.replace("'", "").isalpha():
            return range(0)
        following = self._alignment.find_following_word(source_range.stop, -1)
        for index in (following, self._alignment.find_preceding_word(source_range.start, -1)):
            if index in bounds and index not in excluded and (source := self._links[index].source):
                target = self._links[index].target
                distance = max(source.start - source_range.stop, source_range.start - source.end)
                is_merged = len(text) <= _MAX_FUNCTION_WORD_LENGTH or len(target.text) >= len(source.text) + 2
                if distance <= 1 and is_merged and target.text[0].isalpha():
                    return range(index, index + 1)
        return range(0)

    def _locate_empty_element(
        self, code: InlineCode, content_range: range, bounds: range, runs_by_word: Mapping[int, range]
    ) -> int:
        """Return the index of the word that `code` precedes, which is never inside a sibling."""
        if code.offset <= content_range.start:
            return bounds.start
        if code.kind is not InlineCodeKind.SUFFIX:
            index = min(max(self._alignment.find_following_word(code.offset, bounds.stop), bounds.start), bounds.stop)
            return runs_by_word[index].start if index in runs_by_word else index
        index = self._alignment.find_preceding_word(code.offset, -1) + 1
        if can_end_sentence(self._source_text[code.offset - 1]):
            # The last source word need not be the last target word, and the full stop may be aligned to anything.
            stop = min(bounds.stop, index + _MAX_SENTENCE_WORDS)
            ends = (
                end for end in range(max(index, 1), stop + 1) if can_end_sentence(self._links[end - 1].target.text[0])
            )
            index = next(ends, index)
        index = min(max(index, bounds.start), bounds.stop)
        return runs_by_word[index - 1].stop if index - 1 in runs_by_word else index


def _project_objects(source: Segment, links: Sequence[Link]) -> dict[int, InlineCode]:
    """Return the OBJECT and IMAGE codes by the offset of the target word that each replaces."""
    codes_by_offset = {code.offset: code for code in source.inline_codes if code.kind in REPLACED_CHARACTERS}
    if not codes_by_offset:
        return {}
    # The text may also have such a character of its own, which has no code.
    offsets = [match.start() for match in _REPLACED_CHARACTER.finditer(source.text)]
    unused_offsets, fallback_offsets = set(offsets), deque(offsets)
    codes_by_word = {}
    for link in links:
        if unused_offsets and _REPLACED_CHARACTER.match(link.target.text):
            start, end = (link.source.start, link.source.end) if link.source else (0, 0)
            aligned_offsets = offsets[bisect_left(offsets, start) : bisect_left(offsets, end)]
            while fallback_offsets[0] not in unused_offsets:
                fallback_offsets.popleft()
            offset = next((offset for offset in aligned_offsets if offset in unused_offsets), fallback_offsets[0])
            unused_offsets.remove(offset)
            if offset in codes_by_offset:
                codes_by_word[link.target.start] = codes_by_offset[offset]
    return codes_by_word


def relocate_markdown_delimiters(
    tokens: list[AlignedToken], placeholders: Mapping[int, Placeholder]
) -> list[AlignedToken]:
    """Move each pair of delimiters that encloses none of its own words, without passing another ordered placeholder."""
    ordered = [position for position, placeholder in placeholders.items() if placeholder.is_ordered]
    # A tag inside a word is adjacent on both sides, and would be in two pairs.
    sides = [placeholders[position].is_opening - placeholders[position].is_closing for position in ordered]
    opening_ranks = [rank for rank, pair in enumerate(pairwise(sides)) if pair == (1, -1)]
    if not opening_ranks:
        return tokens
    words = group_into_words(tokens)
    word_indices = [
        index
        for index, (token, *_) in enumerate(words)
        if token.is_placeholder and placeholders[token.position].is_ordered
    ]
    for rank in opening_ranks:
        source_range = range(ordered[rank] + 1, ordered[rank + 1])
        enclosed_words = words[word_indices[rank] + 1 : word_indices[rank + 1]]
        if any(word[0].position in source_range for word in enclosed_words if _is_content_word(word)):
            continue
        # Adjacent delimiters, as in **[text](address)**, move together.
        first, last = rank, rank + 1
        while first and ordered[first - 1] == ordered[first] - 1 and sides[first - 1] == 1:
            first -= 1
        while last + 1 < len(ordered) and ordered[last + 1] == ordered[last] + 1 and sides[last + 1] == -1:
            last += 1
        start = word_indices[first - 1] + 1 if first else 0
        stop = word_indices[last + 1] if last + 1 < len(word_indices) else len(words)
        delimiter_indices = word_indices[first : last + 1]
        delimiters = [words[index] for index in delimiter_indices]
        others = [words[index] for index in range(start, stop) if index not in delimiter_indices]
        if run := _select_nearest_words(others, source_range):
            opening, closing = delimiters[: rank + 1 - first], delimiters[rank + 1 - first :]
            words[start:stop] = [
                *others[: run.start],
                *opening,
                *others[run.start : run.stop],
                *closing,
                *others[run.stop :],
            ]
            word_indices[last] = start + run.stop + len(delimiters) - 1
    return [token for word in words for token in word]


def _is_content_word(word: Sequence[AlignedToken]) -> bool:
    return word[0].is_placeholder or any(map(str.isalnum, word[-1].text))


def _select_nearest_words(words: Sequence[Sequence[AlignedToken]], source_range: range) -> range:
    """Markdown has no empty elements, so widen `source_range` until a word is from it, and then select."""
    sources = [range(word[0].position, word[0].position + 1) if _is_content_word(word) else None for word in words]
    distance = min(
        (max(source_range.start - source.start, source.stop - source_range.stop, 0) for source in sources if source),
        default=0,
    )
    widened_range = range(source_range.start - distance, source_range.stop + distance)
    return select_target_words(AlignmentIndex(sources), widened_range, range(len(words)))
