"""From a translated segment to Markdown.

Whether a character is markup depends on its neighbors, which translation changes. So the result is parsed again, and
the plainest spelling that has the intended HTML is used.
"""

import re
from collections import Counter
from collections.abc import Iterator, Set
from itertools import product

from reordernat.formats.edits import EditedText
from reordernat.formats.markdown.inline_parsing import InlineContent
from reordernat.formats.markdown.inline_tokenizer import EMPHASIS_TAGS, Token, TokenKind
from reordernat.formats.markdown.syntax import LINE_PREFIX, render_html
from reordernat.text.segment import REPLACED_CHARACTERS, Segment
from reordernat.text.wrapping import MAX_LINE_WIDTH, MIN_LINE_WIDTH, get_display_width, wrap_words

_BREAKABLE_SPACE = "\0"
"""Stands for a space of the text, as opposed to one inside markup, until the lines are wrapped."""

_SPECIAL_CHARACTER = re.compile(r"[\\`*_\[\]<&~$]|!\Z")
_SPECIAL_CHARACTERS_BY_CONTEXT = {
    "TableCell": re.compile(r"\|"),
    "Image": re.compile(r"[\[\]|`<$\\]"),
    "Heading": re.compile(r"(?<!\S)#++\s*+\Z"),
}
"""For the contexts in which text cannot start a block: the characters that could end the context."""
_ENTITIES = {"<": "&lt;", "&": "&amp;", "~": "&#126;", "$": "&#36;"}
"""Python-Markdown has no backslash escape for these."""
_BLOCK_MARKER = re.compile(
    r"\d{1,9}(?=[.)](?:\s|\Z))|(?=[-+*:](?:\s|\Z)|#{1,6}(?:\s|\Z)|>|[-=_*]{2}|=\Z|~~~|```|:::|!!!|\?\?\?|///|\[[ xX]\])"
)
"""Matches up to the character that would start a block, if the text starts a line."""
_SAFE_LINE_START = re.compile(r"""[*_(\["'„“‚‘«»]*+(?:[^\W\d_]|`(?!``)|\d++(?![.)]))""")
_TAG = re.compile(r"<[^<>]*>")
_ZERO_WIDTH_SPACE = "&#8203;"
_DELIMITER_STYLES = ("source", "asterisk", "html")


def render_inline(content: InlineContent, translation: Segment, source: EditedText, labels: Set[str]) -> str | None:
    """Return the Markdown of `translation`, or None if no spelling has the elements of the source.

    `source` has the edits inside the markup, and `labels` are the link references that the document defines.
    """
    prefix = "x " if content.context in _SPECIAL_CHARACTERS_BY_CONTEXT else ""

    def convert_to_html(markdown: str) -> str:
        return render_html(prefix + markdown.replace(_BREAKABLE_SPACE, " "), labels)

    def serialize(escapes_all: bool, delimiter_style: str) -> str:
        return "".join(_iter_parts(content, translation, source, escapes_all, delimiter_style))

    expected_html = convert_to_html(serialize(True, "html"))
    source_html = convert_to_html(source.get_slice(content.start, content.end))
    if Counter(_TAG.findall(expected_html)) != Counter(_TAG.findall(source_html)):
        return None
    candidates = (serialize(escapes_all, style) for style, escapes_all in product(_DELIMITER_STYLES, (False, True)))
    markdown = next(candidate for candidate in candidates if convert_to_html(candidate) == expected_html)
    if content.line_prefix is None:
        return markdown.replace(_BREAKABLE_SPACE, " ")
    return _wrap_markdown(markdown, content.line_prefix, source.source[content.start : content.end])


def _iter_parts(
    content: InlineContent, translation: Segment, source: EditedText, escapes_all: bool, delimiter_style: str
) -> Iterator[str]:
    separators = (source.get_slice(token.start, token.end) for token in content.separators)
    is_line_start = content.context not in _SPECIAL_CHARACTERS_BY_CONTEXT
    offset = 0
    for code in [*translation.inline_codes, None]:
        text = translation.text[offset : code.offset if code else None]
        for index, line in enumerate(text.split("\n")):
            if index:
                yield (separator := next(separators, " "))
                is_line_start = "\n" in separator
            yield _escape_text(line, content, escapes_all, is_line_start)
            is_line_start = is_line_start and not line
        if code:
            offset = code.offset + (code.kind in REPLACED_CHARACTERS)
            token = content.code_tokens[int(code.raw)]
            is_unchanged_label = text == token.label and translation.text[offset : offset + 1] not in tuple("([:")
            markup = _get_markup(token._replace(label=None) if is_unchanged_label else token, source, delimiter_style)
            # A comment that starts a line would start an HTML block.
            yield _ZERO_WIDTH_SPACE + markup if is_line_start and markup.startswith(("<!", "<?")) else markup
            is_line_start = False


def _get_markup(token: Token, source: EditedText, delimiter_style: str) -> str:
    if token.label is not None:
        return f"][{token.label}]"
    markup = source.get_slice(token.start, token.end)
    if token.value not in EMPHASIS_TAGS or delimiter_style == "source":
        return markup
    if delimiter_style == "asterisk":
        return markup.replace("_", "*")
    return f"<{'/' * (token.kind is TokenKind.END)}{EMPHASIS_TAGS[token.value]}>"


def _escape_text(text: str, content: InlineContent, escapes_all: bool, is_line_start: bool) -> str:
    escapes = {
        index: content.escapes[character] for index, character in enumerate(text) if character in content.escapes
    }
    special_indices = [match.start() for match in _SPECIAL_CHARACTER.finditer(text)] if escapes_all else []
    if is_line_start and (marker := _BLOCK_MARKER.match(text)):
        special_indices.append(marker.end())
    if pattern := _SPECIAL_CHARACTERS_BY_CONTEXT.get(content.context):
        special_indices += [match.start() for match in pattern.finditer(text)]
    for index in special_indices:
        escapes.setdefault(index, _ENTITIES.get(text[index], f"\\{text[index]}"))
    if escapes:
        text = "".join(escapes.get(index, character) for index, character in enumerate(text))
    return text.replace(" ", _BREAKABLE_SPACE)


def _wrap_markdown(markdown: str, line_prefix: str, source_text: str) -> str:
    """Wrap to the width of the source, and start no line with what could be a block marker."""
    widths = [get_display_width(line) for line in LINE_PREFIX.split(source_text)]
    width = max([MIN_LINE_WIDTH, *(width for width in widths if width <= MAX_LINE_WIDTH)])
    word_groups: list[list[str]] = []
    for word in markdown.split(_BREAKABLE_SPACE):
        previous_word = word_groups[-1][-1] if word_groups else ""
        if not word_groups or (_SAFE_LINE_START.match(word) and previous_word[-1:] not in ("", "\\")):
            word_groups.append([])
        word_groups[-1].append(word)
    return line_prefix.join(wrap_words([" ".join(group) + " " for group in word_groups], width))
