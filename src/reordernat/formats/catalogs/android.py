"""Android's string resources: strings, plurals and string arrays, with the escapes that AAPT2 reads."""

import re
from collections.abc import Iterator
from functools import partial

from reordernat.errors import UnsupportedFormatError
from reordernat.formats.base import FormatOptions
from reordernat.formats.catalogs.base import Catalog
from reordernat.formats.catalogs.entries import Entry, Field
from reordernat.formats.catalogs.escapes import escape_as_utf16, join_surrogates
from reordernat.formats.catalogs.plural_keys import adapt_plural_group
from reordernat.formats.catalogs.xml_parser import (
    XmlCatalogFormat,
    XmlKind,
    XmlNode,
    escape_xml,
    iter_commented_elements,
    parse_xml,
    serialize_content,
)
from reordernat.formats.edits import Edit
from reordernat.formats.markup import MarkupToken
from reordernat.formats.messages.icu import parse_message
from reordernat.formats.messages.message import Message
from reordernat.formats.messages.patterns import SEPARATOR, create_text_token
from reordernat.text.segment import InlineCodeKind

_WHITESPACE = " \t\r\n"
_LEXEME = re.compile(rf'\\u(?P<code>[0-9a-fA-F]{{4}})|\\(?P<character>.)|"|[{_WHITESPACE}]+', re.DOTALL)
_CHARACTERS_BY_ESCAPE = {"n": "\n", "t": "\t"}
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t"})
_REFERENCE = re.compile(r"[@?][\w.:/+*@-]*")
_SEPARATING_ELEMENTS = frozenset({"br", "p", "li", "ul", "ol", "div"})
_CDATA_START, _CDATA_END = "<![CDATA[", "]]>"


class AndroidFormat(XmlCatalogFormat):
    def parse_entries(self, text: str, options: FormatOptions) -> Entry:
        root = parse_xml(text)
        if root.name != "resources":
            raise UnsupportedFormatError(
                f"XML with the root element <{root.name}> is not supported; Android resources have <resources>"
            )
        is_translatable = _is_translatable(root)
        children = [
            _build_resource(text, element, is_translatable, options)._replace(comment_start=comment_start)
            for element, comment_start in iter_commented_elements(text, root)
        ]
        body_start = None if root.is_self_closing else root.content_start
        return Entry("", 0, len(text), children=children, body_start=body_start)

    def adapt_structure(self, catalog: Catalog, options: FormatOptions) -> Iterator[Edit]:
        for plurals in catalog.root.children or ():
            indices = {item.name: index for index, item in enumerate(plurals.children or ())}
            if "other" in indices:
                yield from adapt_plural_group(catalog.text, plurals, "", indices, options)


def _is_translatable(element: XmlNode) -> bool:
    return element.attributes.get("translatable") != "false"


def _build_resource(text: str, element: XmlNode, is_translatable: bool, options: FormatOptions) -> Entry:
    kind = element.attributes.get("type", "") if element.name == "item" else element.name
    # Each type has its own namespace.
    name_parts = ("" if kind == "string" else kind, element.attributes.get("name"), element.attributes.get("product"))
    entry = Entry(":".join(filter(None, name_parts)), element.start, element.end, serialize_content(element))
    if not (is_translatable and _is_translatable(element)) or kind not in ("string", "plurals", "string-array"):
        return entry._replace(is_optional=True)
    if kind == "plurals":
        items = [
            Entry(
                item.attributes.get("quantity", ""),
                item.start,
                item.end,
                serialize_content(item),
                _find_fields(text, item, options),
                comment_start=comment_start,
            )
            for item, comment_start in iter_commented_elements(text, element)
        ]
        return entry._replace(value=None, children=items)
    values = element.find_elements("item") if kind == "string-array" else [element]
    return entry._replace(fields=[field for value in values for field in _find_fields(text, value, options)])


def _find_fields(text: str, element: XmlNode, options: FormatOptions) -> list[Field]:
    """Return the field of a value, without the whitespace around it, unless it is empty or a resource reference."""
    raw = text[element.content_start : element.content_end]
    content = raw.strip(_WHITESPACE)
    if not content or _REFERENCE.fullmatch(content) or not _is_translatable(element):
        return []
    start = element.content_start + len(raw) - len(raw.lstrip(_WHITESPACE))
    return [Field(start, start + len(content), partial(_parse_value, text, element, options))]


def _parse_value(text: str, element: XmlNode, options: FormatOptions) -> Message:
    nodes = [node for node in element.children if not _is_blank(node)]
    tokens = list(_iter_tokens(text, element, _Unescaper(), is_root=True))
    if [node.kind for node in nodes] == [XmlKind.CDATA]:
        return parse_message(tokens, options, _escape).wrap(_enclose_in_cdata)
    message = parse_message(tokens, options, lambda value: escape_xml(_escape(value)))
    raw = text[element.content_start : element.content_end].strip(_WHITESPACE)
    is_quoted = raw[0] == raw[-1] == '"' and all(node.kind is XmlKind.TEXT for node in nodes)
    return message.wrap('"{}"'.format if is_quoted else _escape_ends)


def _is_blank(node: XmlNode) -> bool:
    return node.kind is XmlKind.TEXT and not node.text.strip(_WHITESPACE)


class _Unescaper:
    """Double quotes preserve whitespace, and elsewhere a run of it is one space."""

    is_in_quotes = False

    def __call__(self, match: re.Match[str]) -> str:
        if match["code"]:
            return chr(int(match["code"], 16))
        if match["character"]:
            return _CHARACTERS_BY_ESCAPE.get(match["character"], match["character"])
        if match[0] == '"':
            self.is_in_quotes = not self.is_in_quotes
            return ""
        return match[0] if self.is_in_quotes else " "


def _iter_tokens(text: str, element: XmlNode, unescaper: _Unescaper, *, is_root: bool = False) -> Iterator[MarkupToken]:
    indices = [index for index, node in enumerate(element.children) if not _is_blank(node)] if is_root else []
    for index, node in enumerate(element.children):
        raw = text[node.start : node.end]
        if node.kind in (XmlKind.TEXT, XmlKind.CDATA):
            value = node.text.lstrip(_WHITESPACE) if indices and index <= indices[0] else node.text
            value = value.rstrip(_WHITESPACE) if indices and index >= indices[-1] else value
            if value := join_surrogates(_LEXEME.sub(unescaper, value)):
                yield create_text_token(value)
        elif node.kind is XmlKind.COMMENT:
            yield MarkupToken(InlineCodeKind.POINT, raw)
        elif node.local_name == "g" or not node.children:  # `xliff:g` encloses what must not be translated.
            value = SEPARATOR if node.name in _SEPARATING_ELEMENTS else serialize_content(node).strip(SEPARATOR)
            yield MarkupToken(InlineCodeKind.OBJECT, raw, value)
        else:
            name = SEPARATOR if node.name in _SEPARATING_ELEMENTS else node.name
            unescaper.is_in_quotes = False
            yield MarkupToken(InlineCodeKind.START, text[node.start : node.content_start], name)
            yield from _iter_tokens(text, node, unescaper)
            unescaper.is_in_quotes = False
            yield MarkupToken(InlineCodeKind.END, text[node.content_end : node.end], name)


def _escape(value: str) -> str:
    return re.sub(r"(?<= ) |[\0-\x1f]", escape_as_utf16, value.translate(_ESCAPES))


def _escape_ends(value: str) -> str:
    """Escape a space at either end, which would be trimmed, and a first character that would start a reference."""
    return re.sub(r"^[@?]", r"\\\g<0>", re.sub(r"^ | \Z", escape_as_utf16, value))


def _enclose_in_cdata(value: str) -> str:
    return _CDATA_START + _escape_ends(value).replace(_CDATA_END, "]]\\u003e") + _CDATA_END
