"""The unit that formats and the translation pipeline exchange: a text with inline codes, as in XLIFF."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from reordernat.text.characters import is_unspaced

MAX_NESTING_DEPTH = 200
"""The limit on nested START codes, which a format must enforce: tag projection is recursive."""
OBJECT_CHARACTER = "\ufffc"
"""The character of an OBJECT code. A model reads it as a name."""
IMAGE_CHARACTER = "▣"
"""The character of an IMAGE code. A model reads it as a symbol."""


class InlineCodeKind(Enum):
    START = auto()
    """Opens an element, as `<b>` does. In a segment, START and END codes are paired and well nested."""
    END = auto()
    POINT = auto()
    """Has no width in the text, as a comment has none. The POINT codes of a segment keep their order."""
    SUFFIX = auto()
    """Has no width either, and directly follows the translation of the preceding word, as a footnote mark does."""
    OBJECT = auto()
    """Replaces an OBJECT_CHARACTER: content that is not translated but functions as a word, such as inline code."""
    IMAGE = auto()
    """Replaces an IMAGE_CHARACTER: content that is not part of the sentence's grammar."""
    LINE_BREAK = auto()
    """Starts a line within a sentence. The translation has as many lines, of proportional length, and none is empty."""


REPLACED_CHARACTERS = {InlineCodeKind.OBJECT: OBJECT_CHARACTER, InlineCodeKind.IMAGE: IMAGE_CHARACTER}


class InlineCode(NamedTuple):
    kind: InlineCodeKind
    offset: int
    """The index in `Segment.text` of the character that it precedes or replaces."""
    raw: str = ""
    """The format's own representation of it, such as a tag or an id. The pipeline never reads it."""


class Segment(NamedTuple):
    """Text that is translated as a whole. Its translation is a Segment too, with the same codes at new offsets.

    Only the branches of an ICU message can repeat a code.
    """

    text: str
    """Plain text: unescaped, and without markup."""
    inline_codes: tuple[InlineCode, ...] = ()
    """In document order."""
    context: str | None = None
    """What distinguishes it from other segments with the same text, such as a msgctxt."""


def split_lines(segment: Segment) -> list[Segment]:
    """Split a segment at its LINE_BREAK codes. An element that spans a break is closed before it and reopened after."""
    lines = []
    line_start = 0
    line_codes: list[InlineCode] = []
    open_elements: list[tuple[InlineCode, InlineCode]] = []
    end_codes = {start: segment.inline_codes[end] for start, end in pair_codes(segment.inline_codes)}
    for index, code in enumerate(segment.inline_codes):
        if code.kind is InlineCodeKind.LINE_BREAK:
            text = segment.text[line_start : code.offset].rstrip()
            line_codes = [other._replace(offset=min(other.offset, len(text))) for other in line_codes]
            line_codes += [end._replace(offset=len(text)) for _, end in reversed(open_elements)]
            lines.append(Segment(text, tuple(line_codes), segment.context))
            line_start, line_codes = code.offset, [start._replace(offset=0) for start, _ in open_elements]
            continue
        if code.kind is InlineCodeKind.START:
            open_elements.append((code, end_codes[index]))
        elif code.kind is InlineCodeKind.END:
            open_elements.pop()
        line_codes.append(code._replace(offset=code.offset - line_start))
    return [*lines, Segment(segment.text[line_start:], tuple(line_codes), segment.context)]


def get_line_separator(next_line: str) -> str:
    """Return the text that precedes a LINE_BREAK code: a space, unless `next_line` is in a script without them."""
    return "" if is_unspaced(next_line[:1]) else " "


def join_lines(lines: Sequence[Segment]) -> Segment:
    """Concatenate segments, with a LINE_BREAK code between each two."""
    text = ""
    codes: list[InlineCode] = []
    for index, line in enumerate(lines):
        if index:
            text += get_line_separator(line.text)
            codes.append(InlineCode(InlineCodeKind.LINE_BREAK, len(text)))
        codes += [code._replace(offset=len(text) + code.offset) for code in line.inline_codes]
        text += line.text
    return Segment(text, tuple(codes), lines[0].context)


def pair_codes(codes: Sequence[InlineCode]) -> Iterator[tuple[int, int]]:
    """Yield the index of each START code with that of its END code, inner elements first."""
    start_indices = []
    for index, code in enumerate(codes):
        if code.kind is InlineCodeKind.START:
            start_indices.append(index)
        elif code.kind is InlineCodeKind.END:
            yield start_indices.pop(), index
