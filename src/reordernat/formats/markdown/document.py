"""The Markdown format. Its segments are those of the embedded texts, the image descriptions and the paragraphs."""

import re
from collections.abc import Iterator, Sequence, Set
from html import escape, unescape
from itertools import chain, islice
from typing import NamedTuple
from urllib.parse import unquote

from reordernat.errors import InputError
from reordernat.fileio.encoding import encode_text
from reordernat.fileio.lines import reject_cr_line_endings
from reordernat.formats.base import Document, FormatOptions, TextFormat
from reordernat.formats.edits import Edit, EditedText
from reordernat.formats.markdown.anchors import iter_heading_ids
from reordernat.formats.markdown.embedded import EmbeddedText, UntranslatableElementTracker, find_link_title, parse_html
from reordernat.formats.markdown.front_matter import match_front_matter, parse_front_matter
from reordernat.formats.markdown.inline_parsing import InlineContent, InlineParser
from reordernat.formats.markdown.inline_rendering import render_inline
from reordernat.formats.markdown.inline_tokenizer import EMPHASIS_TAGS
from reordernat.formats.markdown.syntax import (
    Event,
    find_link_definitions,
    iter_events,
    mask_extensions,
    normalize_label,
    render_html,
)
from reordernat.text.segment import Segment

_INLINE_EVENTS = frozenset(
    {"Text", "Code", "InlineMath", "DisplayMath", "InlineHtml", "FootnoteReference", "SoftBreak", "HardBreak"}
    | {"Link", "Image", *EMPHASIS_TAGS}
)
_HREF = re.compile(r"""\bhref\s*=\s*["']?([^\s"'<>]++)""", re.IGNORECASE)
_EXTERNAL_URL = re.compile(r"[a-z][\w+.-]*:|//", re.IGNORECASE)
_EXPLICIT_ID = re.compile(r"\{:? *#[^{}]*\}\s*\Z")


class _Skeleton(NamedTuple):
    source: str
    embedded_texts: list[EmbeddedText]
    image_descriptions: list[InlineContent]
    paragraphs: list[InlineContent]
    """The inline content of all blocks."""
    headings: list[range]
    """The range of the text of each heading that has no explicit id."""
    link_labels: Set[str]
    link_fragments: Set[str]


class MarkdownFormat(TextFormat[_Skeleton]):
    encoding_errors = "xmlcharrefreplace"

    def parse_text(self, text: str, options: FormatOptions) -> Document[_Skeleton]:
        reject_cr_line_endings(text)
        encode_text(text, "utf-8")  # The parser cannot read a lone surrogate.
        if "\0" in text:
            raise InputError(f"line {text.count('\n', 0, text.index('\0')) + 1}: contains a NUL character")
        skeleton = _parse_blocks(text, options)
        segments = [segment for embedded in skeleton.embedded_texts for segment in embedded.segments]
        segments += [content.segment for content in chain(skeleton.image_descriptions, skeleton.paragraphs)]
        return Document(segments, skeleton)

    def render_text(self, document: Document[_Skeleton], translations: Sequence[Segment]) -> str:
        skeleton = document.skeleton
        remaining = iter(translations)
        inner_edits = []
        for embedded in skeleton.embedded_texts:
            if (targets := list(islice(remaining, len(embedded.segments)))) != list(embedded.segments):
                inner_edits.append(Edit(embedded.start, embedded.end, embedded.render(targets)))

        def render_contents(contents: Sequence[InlineContent], source: EditedText) -> Iterator[Edit]:
            for content, translation in zip(contents, remaining, strict=False):
                if translation != content.segment and (
                    markdown := render_inline(content, translation, source, skeleton.link_labels)
                ):
                    yield Edit(content.start, content.end, markdown)
                    if token := content.label_token:
                        yield Edit(token.start, token.end, f"][{token.label}]")

        inner_edits += render_contents(skeleton.image_descriptions, EditedText(skeleton.source))
        source = EditedText(skeleton.source, inner_edits)
        edits = list(render_contents(skeleton.paragraphs, source))
        text = source.apply_outer_edits(chain(edits, _iter_anchor_edits(skeleton, EditedText(skeleton.source, edits))))
        if (match := match_front_matter(text)) and match["yaml"] and not match_front_matter(skeleton.source):
            return text.replace("---", "***", 1)  # The same thematic break, which cannot open front matter.
        return text


def _parse_blocks(text: str, options: FormatOptions) -> _Skeleton:
    body_start, front_matter_values = parse_front_matter(text)
    masked_text = "\n" * body_start + mask_extensions(text[body_start:])
    definitions = find_link_definitions(masked_text)
    parser = InlineParser(text, masked_text, options)
    embedded_texts: list[EmbeddedText] = [*front_matter_values]
    destinations = [definition.destination for definition in definitions]
    for definition in definitions:
        if definition.has_title and definition.destination not in ("#", ""):  # `[//]: # (text)` is a comment.
            embedded_texts += find_link_title(text, definition.start, definition.end)

    paragraphs, headings = [], []
    untranslatable_element = UntranslatableElementTracker()
    inline_events: list[Event] = []
    block = Event("", None, 0, 0)  # The last block event. Inline content belongs to it, or to a tight list item.
    for event in iter_events(masked_text, definitions):
        if event.name in _INLINE_EVENTS:
            if not (block.is_start and block.name in ("CodeBlock", "HtmlBlock")):
                inline_events.append(event)
            if event.is_start and event.name == "Link":
                destinations.append(event.data["dest_url"])
            continue
        if inline_events:
            context = block.name if block.is_start else "Item"
            start, end = inline_events[0].start, inline_events[-1].end
            is_heading = context == "Heading" and text[block.start] == masked_text[block.start]
            if is_heading and not _EXPLICIT_ID.search(text, start, end):
                headings.append(range(start - (text[start - 1] == "\\"), end + 2 * text.startswith("][]", end - 1)))
            if is_heading and "#" not in text[block.start : start]:  # An underlined heading has a paragraph's syntax.
                context = "Paragraph"
            if not untranslatable_element.is_inside and (content := parser.parse(inline_events, context)):
                paragraphs.append(content)
            inline_events = []
        if event.name == "HtmlBlock" and event.is_start:
            end = event.start + len(text[event.start : event.end].rstrip())
            if not untranslatable_element.is_inside:
                embedded_texts += parse_html(text, event.start, end, options)
            untranslatable_element.feed(text[event.start : end])
        if event.name != "Html":
            block = event

    destinations += _HREF.findall(text)
    fragments = {unquote(url.partition("#")[2]).lower() for url in destinations if not _EXTERNAL_URL.match(url)}
    fragments |= options.find_link_fragments() if headings else set()
    labels = {normalize_label(definition.label) for definition in definitions}
    embedded_texts += parser.embedded_texts
    return _Skeleton(text, embedded_texts, parser.image_descriptions, paragraphs, headings, labels, fragments - {""})


def _iter_anchor_edits(skeleton: _Skeleton, translation: EditedText) -> Iterator[Edit]:
    """Give a heading an HTML anchor if a link refers to the id that its source text had.

    Rewriting the link would suit one renderer only, since each derives other ids from the same translation.
    """
    if not skeleton.link_fragments:
        return

    def iter_ids(text: EditedText) -> Iterator[tuple[str, str]]:
        markdowns = (text.get_slice(heading.start, heading.stop) for heading in skeleton.headings)
        htmls = (render_html(f"x {markdown}", skeleton.link_labels) for markdown in markdowns)
        return iter_heading_ids(unescape(re.sub(r"<[^<>]*>", "", html))[2:].strip() for html in htmls)

    source_ids, target_ids = iter_ids(EditedText(skeleton.source)), iter_ids(translation)
    for heading, old_ids, new_ids in zip(skeleton.headings, source_ids, target_ids, strict=True):
        lost_ids = {old for old, new in zip(old_ids, new_ids, strict=True) if old != new} & skeleton.link_fragments
        if lost_ids:
            anchors = "".join(f'<a id="{escape(lost_id)}"></a>' for lost_id in sorted(lost_ids))
            yield Edit(heading.stop, heading.stop, anchors)
