"""The CommonMark parser, extended by masking.

The parser reads a copy of the source with the same offsets, in which syntax that it does not know is replaced by
CommonMark that has the same structure. Text is always taken from the source.
"""

import re
from collections.abc import Iterator, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
import pyromark
from pyromark import Options
from pyromark.event import BrokenLink, BrokenLinkCallback

from reordernat.formats.edits import Edit, apply_edits

_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_MATH
    | Options.ENABLE_DEFINITION_LIST
)
TEMPLATE_TAG = r"\{\{\{?[^{}`]{0,2000}+\}\}\}?|\{%[^{}`]{0,2000}+%?\}"
"""A tag of Liquid, Jinja or Handlebars, or a Hugo shortcode."""
LINE_PREFIX = re.compile(r"\r?\n[ \t>]*+")
"""A line ending, with the indentation and the quote markers of the next line."""

_TEMPLATE_TAG = re.compile(TEMPLATE_TAG)
_HIGHLIGHT_BLOCK = re.compile(
    r"^ {0,3}\{(?:%-?|\{[<%]) *highlight\b(?:(?!```|~~~|\{(?:%-?|\{[<%]) *highlight\b).)*?"
    r"\{(?:%-? *end|\{[<%] */ ?)highlight\b[^\r\n]*",
    re.MULTILINE | re.DOTALL,
)
_ADMONITION = re.compile(
    r'^[ \t>]*+(?P<line>(?:(?:!!!|\?\?\?\+?) ?[\w-][\w -]*+|===[+!]{0,2} ++(?="))'
    r'(?:"(?P<title>[^\r\n]*)")?)[ \t]*+\r?$',
    re.MULTILINE,
)
_DIRECTIVE = re.compile(
    r"^[ \t>]*+(?P<line>"
    r":::++ ?(?:note|tip|info|warning|danger|caution|important|details)[ \[](?P<title>[^\s{][^\r\n]*?)\]?"
    r"|///++ ?[\w-]++ ?\| ?(?P<block_title>[^\r\n]++)"
    r"|\[!\w++\][+-]?(?:[ \t]++(?P<alert_title>[^\r\n]++)?)?"
    r"|\*\[[^\]\r\n]++\]: ?(?P<abbreviation>[^\r\n]*+)"
    r"|(?::::|///|-++8<-++)[^\r\n]*+"
    r"|(?:\{:[^\r\n]*\}|\[\[?_?(?i:toc)_?\]\]?|(?:\{(?:%|\{[<%#/])[^{}\r\n]*+\}\}?[ \t]*+)++)[ \t]*+"
    r")\r?$",
    re.MULTILINE,
)
"""A line that is not part of a paragraph. A named group other than `line` is its translatable text."""
_LEADING_COLON = re.compile(r"^([ \t>]*+):(?![ \t])", re.MULTILINE)
_IDENTIFIER_LABEL = re.compile(r"`?[^\W\d][\w .:/-]+`?")


class Event(NamedTuple):
    """An event of the parser, with offsets in characters."""

    name: str
    data: Any
    start: int
    end: int
    is_start: bool = False
    is_end: bool = False


class LinkDefinition(NamedTuple):
    label: str
    destination: str
    has_title: bool
    start: int
    end: int


def _mask_as_heading(match: re.Match[str], marker: str) -> str:
    """Return the matched line as `marker` and spaces, with only its translatable text left."""
    start, end = match.span("line")
    group = next((name for name, value in match.groupdict().items() if value and name != "line"), None)
    text_start, text = (match.start(group) - start, match[group]) if group else (0, "")
    masked_line = (marker.ljust(text_start) + text).ljust(end - start)
    return match.string[match.start() : start] + masked_line + match.string[end : match.end()]


def _mask_admonition(match: re.Match[str]) -> str:
    """An admonition is a container whose content is indented by four columns, as this list item's is."""
    available_length = match.start("title") - match.start("line") if match["title"] else len(match["line"])
    return _mask_as_heading(match, "-   #" if available_length > len("-   #") else "-\t#")


def _mask_inline_syntax(text: str) -> str:
    """Make each template tag one word, and keep a line that starts with an `:emoji:` from starting a definition."""
    text = _TEMPLATE_TAG.sub(lambda match: "{" + re.sub(r"[^\r\n]", "x", match[0][1:-1]) + "}", text)
    return _LEADING_COLON.sub(r"\1;", text)


def mask_extensions(text: str) -> str:
    """Return the CommonMark that the parser reads in place of `text`. It has the same length."""
    text = _HIGHLIGHT_BLOCK.sub(lambda match: "#" + re.sub(r"[^\r\n]", " ", match[0][1:]), text)
    text = _ADMONITION.sub(_mask_admonition, text)
    text = _DIRECTIVE.sub(lambda match: _mask_as_heading(match, "#"), text)
    return _mask_inline_syntax(text)


def _map_byte_offsets(text: str) -> Sequence[int]:
    """Return the character offset of each offset in the UTF-8 encoding of `text`."""
    if text.isascii():
        return range(len(text) + 1)
    is_first_byte = np.frombuffer(f"{text} ".encode(), np.uint8) & 0xC0 != 0x80
    return (np.cumsum(is_first_byte, dtype=np.int32) - 1).data


def normalize_label(label: str) -> str:
    return " ".join(label.split()).casefold()


def find_link_definitions(masked_text: str) -> list[LinkDefinition]:
    offsets = _map_byte_offsets(masked_text)
    return [
        LinkDefinition(
            label, link["dest"], bool(link["title"]), offsets[link["span"]["start"]], offsets[link["span"]["end"]]
        )
        for label, link in pyromark.reference_definitions(masked_text, options=_OPTIONS).items()
    ]


def _create_link_resolver(labels: Set[str]) -> BrokenLinkCallback:
    """Return a callback that resolves `labels`, and any reference that a site generator may define elsewhere."""

    def resolve_link(link: BrokenLink) -> tuple[str, str] | None:
        is_external = link["link_type"] != "Shortcut" and _IDENTIFIER_LABEL.fullmatch(link["reference"])
        return ("", "") if is_external or normalize_label(link["reference"]) in labels else None

    return resolve_link


def iter_events(masked_text: str, definitions: Sequence[LinkDefinition]) -> Iterator[Event]:
    # The parser stops resolving references once their destinations add up to the length of the document.
    masked_text = apply_edits(
        masked_text,
        (
            Edit(start, link.end, "x".ljust(link.end - start))
            for link in definitions
            if "\n" not in (line := masked_text[link.start : link.end])
            and (start := link.start + line.find("]:") + 2) < link.end
        ),
    )
    offsets = _map_byte_offsets(masked_text)
    resolver = _create_link_resolver(frozenset())
    for event, span in pyromark.events_with_range(masked_text, options=_OPTIONS, broken_link_callback=resolver):
        name, data = _split_variant(event)
        start, end = offsets[span["start"]], offsets[span["end"]]
        if name in ("Start", "End"):
            yield Event(*_split_variant(data), start, end, is_start=name == "Start", is_end=name == "End")
        else:
            yield Event(name, data, start, end)


def _split_variant(variant: Any) -> tuple[str, Any]:
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))


def render_html(inline_markdown: str, labels: Set[str]) -> str:
    """Return the HTML of a paragraph's source text, given the normalized `labels` that its document defines."""
    # An indented line continues the paragraph, whatever it starts with.
    markdown = _mask_inline_syntax(LINE_PREFIX.sub("\n    ", inline_markdown))
    return pyromark.html(markdown, options=_OPTIONS, broken_link_callback=_create_link_resolver(labels))
