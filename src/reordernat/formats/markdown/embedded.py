"""Translatable text that is not Markdown: HTML blocks, the attributes of inline tags, and link titles."""

import re
from collections.abc import Sequence
from html import unescape
from typing import Any, NamedTuple, Protocol

from reordernat.errors import InputError
from reordernat.formats.base import Document, FormatOptions
from reordernat.formats.html import HtmlFormat
from reordernat.formats.html_tokenizer import HtmlNode, NodeKind, iter_nodes
from reordernat.text.segment import Segment

ESCAPED_CHARACTER = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w{1,32};")
"""A backslash escape or a character reference."""
_TITLE = re.compile(r"""(?<=\s)(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|\(((?:[^()\\]|\\.)*+)\))\s*+\)?\Z""")
_HTML_FORMAT = HtmlFormat()


class EmbeddedText(Protocol):
    """A range of the source with a syntax of its own."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def segments(self) -> Sequence[Segment]: ...
    def render(self, translations: Sequence[Segment]) -> str: ...


class LinkTitle(NamedTuple):
    start: int
    end: int
    segments: Sequence[Segment]
    delimiters: str
    """The characters that must be escaped."""

    def render(self, translations: Sequence[Segment]) -> str:
        return re.sub(rf"[\\{self.delimiters}]|&(?=#?\w+;)", r"\\\g<0>", translations[0].text)


def find_link_title(source: str, start: int, end: int) -> list[LinkTitle]:
    """Return the title, if any, at the end of the link or link definition `source[start:end]`."""
    if not (match := _TITLE.search(source, start, end)) or not match.lastindex:
        return []
    raw = match[match.lastindex]
    text = ESCAPED_CHARACTER.sub(lambda escape: escape[1] or unescape(escape[0]), raw)
    delimiters = ('"', "'", "()")[match.lastindex - 1] + ("|" if "\\|" in raw or "|" not in raw else "")
    return [LinkTitle(*match.span(match.lastindex), [Segment(text)], delimiters)]


class EmbeddedHtml(NamedTuple):
    start: int
    end: int
    document: Document[Any]
    line_prefix: str
    """The container markers that start each line after the first."""

    @property
    def segments(self) -> Sequence[Segment]:
        return self.document.segments

    def render(self, translations: Sequence[Segment]) -> str:
        return _HTML_FORMAT.render_text(self.document, translations).replace("\n", f"\n{self.line_prefix}")


def parse_html(source: str, start: int, end: int, options: FormatOptions) -> list[EmbeddedHtml]:
    """Return the HTML in `source[start:end]`, unless it has no text or is incomplete, as a blank line can leave it."""
    html, line_prefix = source[start:end], ""
    prefixes = re.findall(r"\n([ \t>]*>[ \t]?)?", html)
    # A lone ">" that ends a multi-line tag is not a quote marker.
    if prefixes and all(prefixes) and ">" in source[source.rfind("\n", 0, start) + 1 : start]:
        line_prefix = min(prefixes, key=len)
        html = re.sub(rf"\n(?:[ \t]*>){{{line_prefix.count('>')}}}[ \t]?", "\n", html)
    try:
        document = _HTML_FORMAT.parse_text(html, options)
    except InputError:
        return []
    return [EmbeddedHtml(start, end, document, line_prefix)] if document.segments else []


def tokenize_html(html: str) -> list[HtmlNode]:
    """Return the nodes of `html`, or none if it is incomplete."""
    try:
        return list(iter_nodes(html))
    except InputError:
        return []


class UntranslatableElementTracker:
    """Follows an element such as `<div translate="no">` from the HTML block that opens it to the one that closes it."""

    def __init__(self) -> None:
        self._tag_name = ""
        self._depth = 0

    @property
    def is_inside(self) -> bool:
        return self._depth > 0

    def feed(self, html: str) -> None:
        for node in tokenize_html(html):
            if not self._depth and node.kind is NodeKind.START_TAG and not node.is_translatable:
                self._tag_name, self._depth = node.tag_name, 1
            elif self._depth and node.tag_name == self._tag_name:
                self._depth += (node.kind is NodeKind.START_TAG) - (node.kind is NodeKind.END_TAG)
