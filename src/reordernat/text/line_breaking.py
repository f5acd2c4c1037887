"""Choosing where a translated sentence breaks into lines."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

import regex

from reordernat.text.characters import UNSPACED_SCRIPTS
from reordernat.text.segment import InlineCode, InlineCodeKind, Segment, split_lines
from reordernat.text.words import find_words

# In scripts such as Thai, only a dictionary tells where a word ends, so a line never breaks between two letters.
_UNSPACED_BREAK = regex.compile(
    rf"(?!(?<=\p{{Line_Break=Complex_Context}})\p{{Line_Break=Complex_Context}})[{UNSPACED_SCRIPTS}]"
)
_TRAILING_KINDS = (InlineCodeKind.END, InlineCodeKind.SUFFIX)


def find_line_breaks(text: str, line_lengths: Sequence[int]) -> list[int] | None:
    """Return the offsets at which `text` breaks into non-empty lines, in proportion to `line_lengths`.

    Return None if `text` has too few break opportunities.
    """
    opportunities = [
        word.start
        for word in find_words(text)[1:]
        if (text[word.start - 1].isspace() and text[word.start - 1] not in "\u00a0\u202f")
        or _UNSPACED_BREAK.match(text, word.start)
    ]
    *line_ends, total_length = accumulate(line_lengths)
    if len(opportunities) < len(line_ends):
        return None
    offsets: list[int] = []
    for index, line_end in enumerate(line_ends):
        ideal_offset = len(text) * line_end / total_length
        start = bisect_left(opportunities, offsets[-1] + 1) if offsets else 0
        stop = len(opportunities) - (len(line_ends) - index - 1)
        rank = bisect_left(opportunities, ideal_offset, start, stop - 1)
        candidates = opportunities[max(start, rank - 1) : rank + 1]
        offsets.append(min(candidates, key=lambda offset: abs(offset - ideal_offset)))
    return offsets


def wrap_segment(
    segment: Segment, max_width: int, min_line_count: int, margins: tuple[int, int] = (0, 0)
) -> list[Segment] | None:
    """Break a segment into the fewest lines of similar width that fit `max_width`, or return None if none do.

    Its own LINE_BREAK codes are ignored. `margins` are the widths already taken on the first and on the last line.
    """
    text, (first_margin, last_margin) = segment.text, margins
    total_width = first_margin + len(text) + last_margin
    for line_count in range(min_line_count, max(min_line_count, total_width // max_width + 1) + 3):
        lengths = [total_width // line_count] * line_count
        lengths[0], lengths[-1] = max(1, lengths[0] - first_margin), max(1, lengths[-1] - last_margin)
        if (offsets := find_line_breaks(text, lengths)) is None:
            break
        codes = [code for code in segment.inline_codes if code.kind is not InlineCodeKind.LINE_BREAK]
        for offset in offsets:
            # A break follows the codes that end the previous word, and precedes those that start the next.
            index = sum(
                code.offset < offset or (code.offset == offset and code.kind in _TRAILING_KINDS) for code in codes
            )
            codes.insert(index, InlineCode(InlineCodeKind.LINE_BREAK, offset))
        lines = split_lines(segment._replace(inline_codes=tuple(codes)))
        widths = [len(line.text) for line in lines]
        widths[0] += first_margin
        widths[-1] += last_margin
        if max(widths) <= max_width:
            return lines
    return None
