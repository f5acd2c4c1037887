"""From the parser's inline events to tokens whose ranges cover the source without gaps."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from reordernat.formats.base import FormatOptions
from reordernat.formats.formulas import is_phrase
from reordernat.formats.html_tokenizer import NodeKind
from reordernat.formats.markdown.embedded import EmbeddedText, find_link_title, parse_html, tokenize_html
from reordernat.formats.markdown.syntax import LINE_PREFIX, Event
from reordernat.text.segment import MAX_NESTING_DEPTH

EMPHASIS_TAGS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
_MAX_SCRIPT_TOKENS = 16
_SEPARATING_TAGS = re.compile(r"br|hr|p|div|[uod]l|li|d[dt]|t[rdh]|table|h[1-6]|details|summary|blockquote")


class TokenKind(Enum):
    TEXT = auto()
    SOFT_BREAK = auto()
    SEPARATOR = auto()
    """Markup that no sentence continues across, such as a hard line break. It is a line break in the segment."""
    START = auto()
    END = auto()
    POINT = auto()
    SUFFIX = auto()
    OBJECT = auto()
    IMAGE = auto()


class Token(NamedTuple):
    kind: TokenKind
    start: int
    end: int
    value: str = ""
    """The unescaped text, or the name of the element."""
    label: str | None = None
    """On the END of a link whose text is also its reference: that text."""


_LEAF_KINDS = {
    "SoftBreak": TokenKind.SOFT_BREAK,
    "HardBreak": TokenKind.SEPARATOR,
    "FootnoteReference": TokenKind.SUFFIX,
}


class _OpenElement(NamedTuple):
    token_index: int
    name: str
    """The name of a Markdown event, or an HTML tag name in angle brackets."""
    event: Event
    is_translatable: bool = True


class InlineTokenizer:
    def __init__(self, source: str, masked_source: str, options: FormatOptions, events: Sequence[Event]) -> None:
        self.tokens: list[Token] = []
        self.embedded_texts: list[EmbeddedText] = []
        self.images: list[tuple[list[Event], Token | None]] = []
        """The events of each image's description, and the markup after it if the description is its reference."""
        self._source, self._masked_source, self._options = source, masked_source, options
        self._stack: list[_OpenElement] = []
        remaining_events = iter(events)
        for event in remaining_events:
            if event.is_end:
                self._add_end_marker(event.name)
                continue
            start = self._close_gap(event)
            if event.name == "Image":
                self._add_image(event, list(_iter_children(remaining_events)))
            elif event.is_start:
                is_double = event.name == "Strong" or source.startswith("~~", start)
                is_autolink = event.name == "Link" and event.data["link_type"] in ("Autolink", "Email")
                self._open_element(event.name, event, start + 1 + is_double, is_translatable=not is_autolink)
            elif event.name == "Text":
                is_reference = event.data != masked_source[event.start : event.end]
                value = re.sub(r"[\r\n]", " ", event.data) if is_reference else source[event.start : event.end]
                self.tokens.append(Token(TokenKind.TEXT, start, event.end, value))
            elif event.name == "InlineHtml":
                self._add_html(event)
            else:
                self.tokens.append(Token(_LEAF_KINDS.get(event.name, TokenKind.OBJECT), start, event.end))
        while self._stack:
            self._discard_element()

    def _close_gap(self, event: Event) -> int:
        """Return the start of the event's token. No event covers container markers, trimmed spaces and backslashes."""
        offset = self.tokens[-1].end if self.tokens else 0
        start = event.start - (event.name == "Text" and event.start > offset and self._source[event.start - 1] == "\\")
        if self.tokens and start > offset:
            if event.name == "SoftBreak":
                return offset
            self.tokens[-1] = self.tokens[-1]._replace(end=start)
        return start

    def _open_element(self, name: str, event: Event, end: int, *, is_translatable: bool) -> None:
        self._stack.append(_OpenElement(len(self.tokens), name, event, is_translatable))
        self.tokens.append(Token(TokenKind.START, event.start, end, name))

    def _discard_element(self) -> None:
        """Make an HTML start tag without an end tag a word, such as `<name>` is."""
        index = self._stack.pop().token_index
        self.tokens[index] = self.tokens[index]._replace(kind=TokenKind.OBJECT)

    def _close_element(self, end_token: Token) -> None:
        """Add `end_token`. An element with no words to translate becomes one token, unless it is emphasis."""
        element = self._stack.pop()
        content_indices = range(element.token_index + 1, len(self.tokens))
        start = element.event.start
        if (
            element.name in ("<sup>", "<sub>")
            and element.token_index
            and not self._source[start - 1].isspace()
            and len(content_indices) <= _MAX_SCRIPT_TOKENS
            and not is_phrase("".join(self.tokens[index].value for index in content_indices))
        ):
            self.tokens[element.token_index :] = [Token(TokenKind.SUFFIX, start, end_token.end, element.name)]
            return
        if element.name in EMPHASIS_TAGS or (
            element.is_translatable and any(has_letters(self.tokens[index]) for index in reversed(content_indices))
        ):
            self.tokens.append(end_token)
            return
        kinds = {self.tokens[index].kind for index in content_indices}
        kind = TokenKind.POINT if not kinds else TokenKind.IMAGE if kinds == {TokenKind.IMAGE} else TokenKind.OBJECT
        self.tokens[element.token_index :] = [Token(kind, start, end_token.end)]

    def _add_end_marker(self, name: str) -> None:
        while self._stack[-1].name != name:
            self._discard_element()
        event, start = self._stack[-1].event, self.tokens[-1].end
        token = (
            self._parse_destination(event, start) if name == "Link" else Token(TokenKind.END, start, event.end, name)
        )
        self._close_element(token)

    def _parse_destination(self, event: Event, start: int) -> Token:
        """Return the markup from `start` to the end of a link or an image, and collect its title."""
        link_type, label = event.data["link_type"], None
        if link_type == "Inline" and event.data["title"]:
            self.embedded_texts += find_link_title(self._source, start, event.end)
        elif link_type.startswith(("Shortcut", "Collapsed")):
            label = LINE_PREFIX.sub(" ", self._source[event.start : event.end].removeprefix("!")[1:-1])
        return Token(TokenKind.END, start, event.end + len("[]") * link_type.startswith("Collapsed"), event.name, label)

    def _add_image(self, event: Event, description_events: list[Event]) -> None:
        end_token = self._parse_destination(event, description_events[-1].end if description_events else event.start)
        self.tokens.append(Token(TokenKind.IMAGE, event.start, end_token.end))
        self.images.append((description_events, None if end_token.label is None else end_token))

    def _add_html(self, event: Event) -> None:
        node = next(iter(tokenize_html(event.data)), None)
        name, kind = (f"<{node.tag_name}>", node.kind) if node else ("", None)
        if node and node.is_translatable and "=" in node.raw:
            self.embedded_texts += parse_html(self._source, event.start, event.end, self._options)
        if node and node.is_translatable and _SEPARATING_TAGS.fullmatch(node.tag_name):
            self.tokens.append(Token(TokenKind.SEPARATOR, event.start, event.end))
        elif node and kind is NodeKind.START_TAG:
            self._open_element(name, event, event.end, is_translatable=node.is_translatable)
        elif kind is NodeKind.END_TAG and self._is_html_element_open(name):
            while self._stack[-1].name != name:
                self._discard_element()
            self._close_element(Token(TokenKind.END, event.start, event.end, name))
        elif kind is NodeKind.OTHER:
            self.tokens.append(Token(TokenKind.POINT, event.start, event.end))
        else:
            self.tokens.append(Token(TokenKind.IMAGE if name == "<img>" else TokenKind.OBJECT, event.start, event.end))

    def _is_html_element_open(self, name: str) -> bool:
        """Look only inside the innermost Markdown element, which an end tag cannot close."""
        names = (element.name for element in reversed(self._stack[-MAX_NESTING_DEPTH:]))
        return next((other for other in names if other == name or not other.startswith("<")), None) == name


def has_letters(token: Token) -> bool:
    return token.kind is TokenKind.TEXT and any(map(str.isalpha, token.value))


def _iter_children(events: Iterator[Event]) -> Iterator[Event]:
    """Consume the events up to the end of the element that has just started."""
    depth = 1
    for event in events:
        if not (depth := depth + event.is_start - event.is_end):
            return
        yield event
