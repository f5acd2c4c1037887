"""Parsing XML to nodes with offsets, on Expat. No entity is expanded or loaded, so no document can be a bomb."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from xml.parsers import expat

from reordernat.errors import InputError
from reordernat.formats.catalogs.base import CatalogFormat
from reordernat.formats.catalogs.entries import MAX_ENTRY_DEPTH, find_comment_start
from reordernat.formats.edits import Edit

MAX_ENTITY_LENGTH = 1000

_NESTED_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\w+);)")
_TAG = re.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""\s++([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_ILLEGAL_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_DECLARED_ENCODING = re.compile(r"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


class XmlKind(Enum):
    ELEMENT = auto()
    TEXT = auto()
    CDATA = auto()
    ENTITY = auto()
    """A reference to an entity that the document declares."""
    COMMENT = auto()
    """A comment or a processing instruction."""


@dataclass(slots=True)
class XmlNode:
    kind: XmlKind
    start: int
    end: int = 0
    name: str = ""
    """Of an element, with any namespace prefix."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    content_start: int = 0
    content_end: int = 0
    """Both equal `end` in a self-closing element."""
    children: list[XmlNode] = field(default_factory=list)
    text_parts: list[str] = field(default_factory=list)

    @property
    def local_name(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def text(self) -> str:
        return "".join(self.text_parts)

    @property
    def is_self_closing(self) -> bool:
        return self.content_start == self.end

    def find_elements(self, *local_names: str) -> list[XmlNode]:
        return [child for child in self.children if child.name and child.local_name in local_names]


class XmlCatalogFormat(CatalogFormat):
    """Handles the encoding that an XML declaration names."""

    encoding_errors = "xmlcharrefreplace"

    def find_declared_encoding(self, data: bytes) -> str | None:
        declaration = _DECLARED_ENCODING.match(data[:200].decode("latin-1"))
        # A declaration that is readable as ASCII is not in UTF-16, whatever it says.
        return declaration[1] if declaration and not declaration[1].lower().startswith("utf") else None


class _TreeBuilder:
    def __init__(self, text: str) -> None:
        self._text, self._data = text, text.encode(errors="surrogatepass")
        self._byte_offset = self._offset = 0
        self._stack = [XmlNode(XmlKind.ELEMENT, 0)]
        self._is_in_cdata = False
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start_element, self._end_element
        parser.CharacterDataHandler = self._add_text
        parser.StartCdataSectionHandler, parser.EndCdataSectionHandler = self._start_cdata, self._end_cdata
        parser.CommentHandler = lambda _: self._add_node(XmlKind.COMMENT)
        parser.ProcessingInstructionHandler = lambda *_: self._add_node(XmlKind.COMMENT)
        parser.SkippedEntityHandler = lambda *_: self._add_node(XmlKind.ENTITY)
        parser.EntityDeclHandler = self._check_entity
        parser.DefaultHandler = lambda _: None  # Makes Expat report internal entities as skipped.

    def parse(self) -> XmlNode:
        try:
            self._parser.Parse(self._data, True)
        except expat.ExpatError as error:
            raise InputError(f"line {error.lineno}: not valid XML: {expat.ErrorString(error.code)}") from None
        return next(node for node in self._stack[0].children if node.name)

    def _get_offset(self) -> int:
        """Return the character offset of the current event."""
        byte_offset = self._parser.CurrentByteIndex
        self._offset += len(self._data[self._byte_offset : byte_offset].decode())
        self._byte_offset = byte_offset
        return self._offset

    def _add_node(self, kind: XmlKind) -> XmlNode:
        node = XmlNode(kind, self._get_offset())
        self._end_last_child(node.start)
        self._stack[-1].children.append(node)
        return node

    def _end_last_child(self, offset: int) -> None:
        if (siblings := self._stack[-1].children) and not siblings[-1].end:
            siblings[-1].end = offset

    def _start_element(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._stack) > MAX_ENTRY_DEPTH:
            raise self._create_error(f"nested deeper than the limit of {MAX_ENTRY_DEPTH}")
        node = self._add_node(XmlKind.ELEMENT)
        node.name, node.attributes = name, attributes
        node.content_start = _TAG.match(self._text, node.start).end()  # type: ignore[union-attr]
        self._stack.append(node)

    def _end_element(self, name: str) -> None:
        node = self._stack[-1]
        if self._text.endswith("/>", 0, node.content_start):
            node.content_end = node.end = node.content_start
        else:
            node.content_end = self._get_offset()
            node.end = self._text.index(">", node.content_end) + 1
            self._end_last_child(node.content_end)
        self._stack.pop()

    def _add_text(self, text: str) -> None:
        siblings = self._stack[-1].children
        is_continued = self._is_in_cdata or (siblings and siblings[-1].kind is XmlKind.TEXT)
        (siblings[-1] if is_continued else self._add_node(XmlKind.TEXT)).text_parts.append(text)

    def _start_cdata(self) -> None:
        self._add_node(XmlKind.CDATA)
        self._is_in_cdata = True

    def _end_cdata(self) -> None:
        self._is_in_cdata = False

    def _check_entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if is_parameter or value is None or len(value) > MAX_ENTITY_LENGTH or _NESTED_ENTITY.search(value):
            raise self._create_error(
                f"the entity {name!r} must be internal, refer to no other entity, "
                f"and have at most {MAX_ENTITY_LENGTH:,} characters"
            )

    def _create_error(self, reason: str) -> InputError:
        return InputError(f"line {self._parser.CurrentLineNumber}: {reason}")


def parse_xml(text: str) -> XmlNode:
    """Return the root element."""
    return _TreeBuilder(text).parse()


def escape_xml(text: str) -> str:
    return _ILLEGAL_CHARACTER.sub("", text).translate(_ESCAPES)


def iter_commented_elements(text: str, parent: XmlNode) -> Iterator[tuple[XmlNode, int]]:
    """Yield each child element with the start of the comments that belong to it."""
    comment_ranges = []
    for child in parent.children:
        if child.kind is XmlKind.COMMENT:
            comment_ranges.append((child.start, child.end))
        elif child.name:
            yield child, find_comment_start(text, comment_ranges, child.start)
            comment_ranges = []


def serialize_content(node: XmlNode) -> str:
    """Return the content of `node` in a form that is independent of escapes, quotes and line wrapping."""
    parts = (
        f"<{child.local_name} {child.attributes.get('id', '')}>{serialize_content(child)}</>"
        if child.name
        else child.text
        for child in node.children
    )
    return " ".join("".join(parts).split())


def set_attribute(text: str, element: XmlNode, name: str, value: str) -> Edit:
    """Return the edit that replaces or adds an attribute. `value` must need no escaping."""
    offset = element.start + 1 + len(element.name)
    while match := _ATTRIBUTE.match(text, offset):
        if match[1] == name:
            return Edit(*match.span(2), f'"{value}"')
        offset = match.end()
    return Edit(offset, offset, f' {name}="{value}"')
