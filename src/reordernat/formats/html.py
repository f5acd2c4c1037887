"""HTML documents and fragments. The segments are the runs of inline content, followed by the attribute values."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from html import escape
from typing import NamedTuple

import webencodings

from reordernat.errors import InputError
from reordernat.fileio.encoding import encode_text
from reordernat.formats.base import Document, FormatOptions, TextFormat
from reordernat.formats.html_blocks import Block, iter_blocks
from reordernat.formats.html_elements import is_text_attribute
from reordernat.formats.html_tokenizer import WHITESPACE, HtmlNode, NodeKind, iter_nodes, split_template_tags
from reordernat.formats.markup import build_segment, serialize_segment
from reordernat.languages import get_primary_subtag
from reordernat.text.segment import Segment

_PRESCAN_LENGTH = 1 << 16
"""The standard requires the declaration within 1,024 bytes, but browsers honor a later one."""
_CHARSET_DECLARATION = re.compile(
    r"""<!--.*?(?:-->|\Z)|<(?:meta\s[^<>]*?\bcharset|\?xml\s[^<>]*?\bencoding)\s*+=[\s"']*+([\w.:-]++)""",
    re.IGNORECASE | re.DOTALL,
)
_PAGE_START = re.compile(r"<(?:!doctype|html|head|body)[\s>]", re.IGNORECASE)
_SLOT_REFERENCE = re.compile("\0(\\d+)\0")
"""In the skeleton's markup, the index of a `_Slot`. It stays with its tag wherever that moves."""


class _Slot(NamedTuple):
    """A part of a start tag that depends on the translation of `blocks`."""

    blocks: list[Block]
    raw: str
    """The text to write if the translation equals the source."""
    quote: str
    replacement: str | None = None
    """The text to write otherwise. None means the translation, between two of `quote`."""


class _Skeleton(NamedTuple):
    blocks: list[Block]
    slots: list[_Slot]
    no_break_space: str
    """XHTML without a DTD lacks `&nbsp;`, so this is the document's own spelling."""
    is_ascii: bool
    charset: str | None
    is_page: bool


class HtmlFormat(TextFormat[_Skeleton]):
    encoding_errors = "xmlcharrefreplace"

    def find_declared_encoding(self, data: bytes) -> str | None:
        return _find_charset(data[:_PRESCAN_LENGTH].decode("latin-1"))

    def parse_text(self, text: str, options: FormatOptions) -> Document[_Skeleton]:
        if "\0" in text:
            raise InputError(f"line {text.count('\n', 0, text.index('\0')) + 1}: contains a NUL character")
        slots: list[_Slot] = []
        nodes = list(iter_nodes(text, options.source_lang))
        for index, node in enumerate(nodes):
            if node.has_translatable_attributes and node.kind in (NodeKind.START_TAG, NodeKind.VOID_TAG):
                nodes[index] = node._replace(raw=_insert_slots(nodes, index, slots, options.target_lang))
        blocks = list(iter_blocks(nodes))
        all_blocks = blocks + [block for slot in slots for block in slot.blocks]
        segments = [build_segment(block.tokens) for block in all_blocks if block.is_segment]
        no_break_space = next((spelling for spelling in ("&nbsp;", "&#160;") if spelling in text), "\xa0")
        head = text[:_PRESCAN_LENGTH]
        is_page = bool(_PAGE_START.search(head))
        return Document(
            segments, _Skeleton(blocks, slots, no_break_space, text.isascii(), _find_charset(head), is_page)
        )

    def render_text(self, document: Document[_Skeleton], translations: Sequence[Segment]) -> str:
        skeleton = document.skeleton
        segment_pairs = zip(document.segments, translations, strict=True)

        def escape_text(text: str, *, quote: bool) -> str:
            return escape(text, quote).replace("\xa0", skeleton.no_break_space).replace("\0", "")

        text = _render_blocks(skeleton.blocks, segment_pairs, partial(escape_text, quote=False))
        values = [_render_slot(slot, segment_pairs, partial(escape_text, quote=True)) for slot in skeleton.slots]
        text = _SLOT_REFERENCE.sub(lambda match: values[int(match[1])], text)
        # An ASCII string may have been decoded from any charset. A browser guesses that of a file that declares none.
        is_undeclared_file = document.encoding == "utf-8" and skeleton.is_page and not document.has_byte_order_mark
        may_be_legacy = skeleton.charset != "utf-8" if skeleton.charset else is_undeclared_file
        return (
            encode_text(text, "ascii", self.encoding_errors).decode() if skeleton.is_ascii and may_be_legacy else text
        )


def _find_charset(head: str) -> str | None:
    """Return the Python codec of the first valid declaration, with the substitutions that the standard makes."""
    for match in _CHARSET_DECLARATION.finditer(head):
        if match[1] and (encoding := webencodings.lookup(match[1])) and encoding.name != "replacement":
            substitutes = {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "cp1252"}
            return substitutes.get(encoding.name, encoding.codec_info.name)
    return None


def _insert_slots(nodes: Sequence[HtmlNode], index: int, slots: list[_Slot], target_lang: str | None) -> str:
    """Return the start tag at `index` with its `lang` updated, and with references to the slots that it appends."""
    node = nodes[index]
    values = {name: attribute.value.lower() for name, attribute in node.attributes.items()}
    parts, offset = [], 0

    def add_slot(slot: _Slot) -> str:
        slots.append(slot)
        return f"\0{len(slots) - 1}\0"

    for name, (value, start, end) in node.attributes.items():
        raw = node.raw[start:end]
        quote = "'" if raw[:1] == "'" else '"'
        if name in ("lang", "xml:lang") and target_lang and value.replace("-", "").replace("_", "").isalnum():
            if get_primary_subtag(value) != get_primary_subtag(target_lang):
                raw = raw.replace(value, escape(target_lang.replace("_", "-")))
        elif value.strip() and is_text_attribute(node.tag_name, name, values):
            raw = add_slot(_Slot(list(iter_blocks(split_template_tags(value), is_attribute=True)), raw, quote))
        parts += [node.raw[offset:start], raw]
        offset = end
    tag = "".join(parts) + node.raw[offset:]
    if node.tag_name == "option" and "value" not in values and (content := _get_option_content(nodes, index)):
        # A form submits the text of an option that has no value, so the source text becomes its value.
        value = re.sub(f"[{WHITESPACE}]+", " ", "".join(_escape_quotes(other) for other in content)).strip(" ")
        slot = _Slot(list(iter_blocks(content)), "", '"', f' value="{value}"')
        tag = tag[: len("<option")] + add_slot(slot) + tag[len("<option") :]
    return tag


def _get_option_content(nodes: Sequence[HtmlNode], index: int) -> list[HtmlNode]:
    """Return the text and the template tags of the `option` whose start tag is at `index`."""
    content = []
    for node in map(nodes.__getitem__, range(index + 1, len(nodes))):
        if node.tag_name in ("option", "optgroup", "select", "datalist"):
            break
        if not node.tag_name and node.kind is not NodeKind.OTHER:
            content.append(node)
    return content


def _escape_quotes(node: HtmlNode) -> str:
    return node.raw.replace('"', "&quot;") if node.kind is NodeKind.TEXT else node.raw


def _render_blocks(
    blocks: Sequence[Block], segment_pairs: Iterator[tuple[Segment, Segment]], escape_text: Callable[[str], str]
) -> str:
    """Consume the source and the translation of each segment among `blocks`."""
    parts = []
    for block in blocks:
        source, translation = next(segment_pairs) if block.is_segment else (None, None)
        if translation is None or translation == source:
            parts += [token.raw for token in block.tokens]
        else:
            parts.append(serialize_segment(translation, escape_text))
    return "".join(parts)


def _render_slot(
    slot: _Slot, segment_pairs: Iterator[tuple[Segment, Segment]], escape_text: Callable[[str], str]
) -> str:
    value = _render_blocks(slot.blocks, segment_pairs, escape_text)
    if value == "".join(token.raw for block in slot.blocks for token in block.tokens):
        return slot.raw
    return slot.replacement or slot.quote + value + slot.quote
