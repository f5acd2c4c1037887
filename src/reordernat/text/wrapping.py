"""Hard-wrapped text: joining the lines of a paragraph for translation, and wrapping the translation again."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from reordernat.text.characters import can_end_sentence, is_unspaced

MIN_LINE_WIDTH = 40
"""The narrowest width that a text is assumed to be wrapped to."""
MAX_LINE_WIDTH = 120
"""A longer line was not wrapped, or could not be."""
_FULL_LINE_RATIO = 0.8
"""A line that the next word would extend beyond this part of the width may have been wrapped by hand."""

_LINE = re.compile(
    r"(?P<margin>(?:[ \t]*+>)*+[ \t]*+)"
    r"(?P<marker>(?:[-*+•–]|\d{1,3}[.)]|\(?[a-z]\)|\(\d{1,3}\)|\[\d{1,3}\])[ \t]++(?=\S))?"
    r"(?P<text>(?:[ \t]*+[^ \t\r\n])*+)[ \t]*+(?:\r\n?|\n|\Z)"
)
_FIELD = re.compile(r"[A-Z][\w-]*+: |--?\w")
"""The start of an e-mail header, or of a command-line option."""
_LEADING_QUOTE_MARKS = re.compile(r"\A(>(?: *+>)*+) *+(\S++)")
_COLUMN_GAP = re.compile(r"\t|(?<![.!?:])  |   ")
_WORD = regex.compile(
    r"(?:[^ ]*?[\p{Han}\p{Hiragana}\p{Katakana}，、。！？](?=[\p{Han}\p{Hiragana}\p{Katakana}])(?!\p{lb=CJ}|\p{lb=NS})"
    r"|[^ ]++) *+| ++"
)
"""Text up to a line break opportunity."""


class Paragraph(NamedTuple):
    start: int
    end: int
    """The offsets of its text in the source, without the first line's indentation, quote marks and list marker."""
    text: str
    """Its lines, joined."""
    line_prefix: str | None
    """The line ending, quote marks and indentation before each further line, or None if it is not to be wrapped."""
    first_column: int
    width: int
    """The width to wrap to, including the prefixes."""


def get_display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(character) in "WF") - bool(unicodedata.combining(character))
        for character in text
    )


def get_word_separator(previous_character: str, next_character: str) -> str:
    """Return what a line break stands for: a space, except inside text in a script without spaces."""
    return "" if is_unspaced(previous_character) and is_unspaced(next_character) else " "


def wrap_words(words: Iterable[str], width: int, first_column: int = 0) -> Iterator[str]:
    """Yield lines of at most `width` columns, or of one word. A word includes the spaces after it."""
    line: list[str] = []
    column = first_column
    for word in words:
        if line and column + get_display_width(word.rstrip(" ").partition("\n")[0]) > width:
            yield "".join(line).rstrip(" ")
            line, column = [], 0
        line.append(word)
        column = get_display_width(word.rpartition("\n")[2]) + (0 if "\n" in word else column)
    yield "".join(line).rstrip(" ")


def find_paragraphs(text: str) -> list[Paragraph]:
    """Return the paragraphs of `text`. A line that was ended on purpose, as in an address, ends its paragraph."""
    widths = [
        _get_line_width(line) for line in _LINE.finditer(text) if " " in line["text"] or not line["text"].isascii()
    ]
    widths = sorted(width for width in widths if width <= MAX_LINE_WIDTH)
    # The longest lines are outliers, such as those with a URL.
    width = max(widths[len(widths) * 19 // 20] if widths else 0, MIN_LINE_WIDTH)
    groups: list[list[re.Match[str]]] = []
    for line in _LINE.finditer(text):
        if any(map(str.isalnum, line["text"])):
            if not groups or not _continues_paragraph(groups[-1], line, width):
                groups.append([])
            groups[-1].append(line)
    line_ending = "\r\n" if "\r\n" in text else "\r" if "\r" in text and "\n" not in text else "\n"
    is_wrapped = any(len(lines) > 1 for lines in groups)
    return [_build_paragraph(lines, width, line_ending if is_wrapped else None) for lines in groups]


def _get_line_width(line: re.Match[str]) -> int:
    return get_display_width(line.string[line.start() : line.end("text")].expandtabs())


def _get_text_column(line: re.Match[str]) -> int:
    return len(line.string[line.start() : line.start("text")].expandtabs())


def _continues_paragraph(lines: Sequence[re.Match[str]], line: re.Match[str], width: int) -> bool:
    previous = lines[-1]
    if previous.end() != line.start() or previous["margin"].count(">") != line["margin"].count(">"):
        return False
    if _COLUMN_GAP.search(previous["text"]) and _COLUMN_GAP.search(line["text"]) and not line["text"][0].islower():
        return False
    column, previous_column = len(line["margin"].expandtabs()), _get_text_column(previous)
    # The first line may be indented further, or have a list marker that the others do not align with.
    if column != previous_column and (len(lines) > 1 or column > previous_column):
        return False
    text = line.string[line.end("margin") : line.end("text")]
    first_word = _WORD.match(text)[0].rstrip()
    is_full = _get_line_width(previous) + 1 + get_display_width(first_word) > _FULL_LINE_RATIO * width
    last_character = previous["text"][-1]
    if line["marker"]:  # A number or a dash inside a sentence can start a line too.
        is_in_list = lines[0]["marker"] and column < previous_column
        return is_full and not is_in_list and line["marker"][0].isdigit() and last_character.isalpha()
    if _FIELD.match(text) and (_FIELD.match(lines[0]["text"]) or not is_full):
        return False
    return is_full or (text[0].islower() and not can_end_sentence(last_character) and " " in previous["text"])


def _build_paragraph(lines: Sequence[re.Match[str]], width: int, line_ending: str | None) -> Paragraph:
    first = lines[0]
    parts = [first["text"]]
    for line in lines[1:]:
        line_text = line.string[line.end("margin") : line.end("text")]
        is_split_compound = parts[-1].endswith("-") and parts[-1][-2:-1].isalpha()
        is_split_compound = is_split_compound and not re.match(r"(?:and|or|to|und|oder|bis)\b", line_text)
        parts += ["" if is_split_compound else get_word_separator(parts[-1][-1], line_text[0]), line_text]
    line_widths = [_get_line_width(line) for line in lines]
    if len(lines) > 1:
        margin = lines[1]["margin"]
        width = max([width, *(line_width for line_width in line_widths if line_width <= MAX_LINE_WIDTH)])
    else:
        margin = first["margin"] + " " * len(first["marker"] or "")
        # A heading, a header field or a row of a table stays on one line.
        if line_widths[0] > width or not can_end_sentence(first["text"][-1]) or _FIELD.match(first["text"]):
            line_ending = None
    line_prefix = line_ending and line_ending + margin
    return Paragraph(
        first.start("text"), lines[-1].end("text"), "".join(parts), line_prefix, _get_text_column(first), width
    )


def replace_paragraphs(text: str, paragraphs: Iterable[Paragraph], translations: Iterable[str]) -> str:
    """Return `text` with each of its `paragraphs` replaced by its translation, wrapped as the paragraph was."""
    parts, offset = [], 0
    for paragraph, translation in zip(paragraphs, translations, strict=True):
        if translation == paragraph.text:
            continue
        translation = _LEADING_QUOTE_MARKS.sub(r"\2 \1", translation)  # They would deepen the quotation.
        if paragraph.line_prefix:
            column = len(paragraph.line_prefix.lstrip("\r\n").expandtabs())
            width = max(paragraph.width - column, MIN_LINE_WIDTH // 2)
            lines = wrap_words(_iter_words(translation), width, paragraph.first_column - column)
            translation = paragraph.line_prefix.join(lines)
        parts += [text[offset : paragraph.start], translation]
        offset = paragraph.end
    return "".join(parts) + text[offset:]


def _iter_words(text: str) -> Iterator[str]:
    """Split at line break opportunities, except before what would look like a quote mark or a list marker."""
    words: list[str] = []
    for word in _WORD.findall(text):
        if words and word[0] != ">" and word.rstrip() not in ("-", "*", "+"):
            yield "".join(words)
            words = []
        words.append(word)
    yield "".join(words)
