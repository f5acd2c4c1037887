"""Splitting HTML into nodes that keep their exact source text, as the HTML standard's tokenizer does.

Template tags are recognized first, since a template engine runs before any HTML parser.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from html.entities import html5
from typing import NamedTuple

from reordernat.errors import InputError
from reordernat.formats import html_elements as elements
from reordernat.languages import get_primary_subtag

WHITESPACE = " \t\r\n\f"

_TEMPLATE_TAG = re.compile(
    r"\{\{\{[^{}]*+\}\}\}|\{\{(?:(?!</)[^{}])*+\}\}|\{%(?:(?!</)[^{}])*+(?<=%)\}|\{#\s(?:(?!</)[^{}])*+(?<=#)\}"
    r"|<%(?:(?!<%).)*?%>|<\?(?:php\b|=|\s).*?(?:\?>|\Z)",
    re.DOTALL,
)
_TEMPLATE_STATEMENT = re.compile(
    r"\{%(?![-+]?\s*+(?:url|trans|translate|t|static|now|cycle|firstof|widthratio|templatetag)\b)|\{#"
    r"|\{\{[-~]?\s*+(?:[#/^!]|(?:if|else|end|range|with|define|block)\b(?!\.))|<%(?!=|-\s|:)|<\?(?!=|php\s++echo\b)"
)
"""The start of a template tag that controls the output, as opposed to one that is replaced by a value."""
_MASK_CHARACTER = "\x01"
_ATTRIBUTE = re.compile(
    rf"""([^{WHITESPACE}/>][^{WHITESPACE}/>=]*+)"""
    rf"""(?:[{WHITESPACE}]*+=[{WHITESPACE}]*+("[^"]*+"?|'[^']*+'?|[^{WHITESPACE}>]*+))?+"""
)
_TAG_BODY = re.sub(r"\((?!\?)", "(?:", _ATTRIBUTE.pattern)
_MARKUP = re.compile(
    rf"<(?P<slash>/?)(?P<name>[A-Za-z][^{WHITESPACE}/>]*+)(?:[{WHITESPACE}]++|/(?!>)|{_TAG_BODY})*+(?P<close>/?>)?"
    r"|<!--(?:-?>|.*?(?:--!?>|(?P<unclosed>\Z)))|<[!?/][^>]*+>?",
    re.DOTALL,
)
_SCRIPT_DELIMITER = re.compile(rf"<!(?=--)|-->|</?script(?=[{WHITESPACE}/>])", re.IGNORECASE)
_XML_START = re.compile(r"\s*+<\?xml\s")
_CHARACTER_REFERENCE = re.compile(r"&(?:#([xX][\da-fA-F]++|\d++);?|([A-Za-z\d]++)([;=]?))", re.ASCII)


class NodeKind(Enum):
    START_TAG = auto()
    END_TAG = auto()
    VOID_TAG = auto()
    """A tag without content: a void element, or a self-closing tag."""
    TEXT = auto()
    EXPRESSION = auto()
    """A template tag that is replaced by a value, such as `{{ name }}`."""
    STATEMENT = auto()
    """Any other template tag, such as `{% if x %}`."""
    OTHER = auto()
    """A comment, a declaration or a processing instruction."""


class Attribute(NamedTuple):
    value: str
    """Without its quotes, but still escaped."""
    start: int
    end: int
    """The offsets of the value in the tag, including any quotes."""


class HtmlNode(NamedTuple):
    kind: NodeKind
    tag_name: str
    raw: str
    attributes: Mapping[str, Attribute]
    is_translatable: bool = True
    """False inside code, or an element with `translate="no"`, and for that element's own tags."""
    has_translatable_attributes: bool = True
    """It differs from `is_translatable` for an element such as `textarea`, of which only the content is copied."""
    is_preformatted: bool = False


def unescape(raw: str, *, is_attribute: bool = False) -> str:
    """Replace character references. In an attribute, `&copy=2` and `&copyright` are none."""

    def replace_reference(match: re.Match[str]) -> str:
        if number := match[1]:
            prefix = "x" * (number[0] in "xX")
            # `int` rejects thousands of digits. Any number with eight is out of range already.
            return html.unescape(f"&#{prefix}{number.lstrip('xX0')[:8] or 0};")
        is_text = is_attribute and (match[3] == "=" or match[2] + match[3] not in html5)
        return match[0] if is_text else html.unescape(match[0])

    return _CHARACTER_REFERENCE.sub(replace_reference, raw) if "&" in raw else raw


def split_template_tags(raw: str) -> Iterator[HtmlNode]:
    """Yield the text and the template tags of a text node or an attribute value."""
    offset = 0
    for match in _TEMPLATE_TAG.finditer(raw):
        if offset < match.start():
            yield HtmlNode(NodeKind.TEXT, "", raw[offset : match.start()], {})
        yield HtmlNode(
            NodeKind.STATEMENT if _TEMPLATE_STATEMENT.match(match[0]) else NodeKind.EXPRESSION, "", match[0], {}
        )
        offset = match.end()
    if offset < len(raw):
        yield HtmlNode(NodeKind.TEXT, "", raw[offset:], {})


def _parse_attributes(text: str, tag: re.Match[str]) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    for match in _ATTRIBUTE.finditer(tag.string, tag.end("name"), tag.start("close")):
        start, end = match.span(2) if match[2] else (match.end(), match.end())
        value = text[start + 1 : end - 1] if text[start] in "\"'" else text[start:end]
        name = match[1].lower().strip(_MASK_CHARACTER)
        attributes.setdefault(name, Attribute(value, start - tag.start(), end - tag.start()))
    return attributes


def _find_raw_text_end(text: str, start: int, tag_name: str) -> int | None:
    """Return the offset of the end tag of a raw text element."""
    if tag_name == "plaintext":
        return len(text)
    if tag_name != "script":
        match = re.compile(rf"</{tag_name}[{WHITESPACE}/>]", re.IGNORECASE).search(text, start)
        return match and match.start()
    is_in_comment = is_in_nested_script = False  # In `<!-- <script> </script> -->`, the end tag is text.
    for match in _SCRIPT_DELIMITER.finditer(text, start):
        if match[0] in ("<!", "-->"):
            is_in_comment = match[0] == "<!"
            is_in_nested_script &= is_in_comment
        elif match[0][1] == "/" and not is_in_nested_script:
            return match.start()
        else:
            is_in_nested_script = is_in_comment and match[0][1] != "/"
    return None


def _create_truncation_error(text: str, offset: int, construct: str) -> InputError:
    return InputError(f"line {text.count('\n', 0, offset) + 1}: the document ends inside this {construct}")


def _iter_tokens(text: str) -> Iterator[HtmlNode]:
    """Yield the nodes, without regard to the elements around them."""
    masked_text = _TEMPLATE_TAG.sub(lambda match: _MASK_CHARACTER * len(match[0]), text)
    is_xml = bool(_XML_START.match(text))
    offset = foreign_depth = 0
    while match := _MARKUP.search(masked_text, offset):
        yield from split_template_tags(text[offset : match.start()])
        start, offset = match.span()
        if (is_xml or foreign_depth) and text.startswith("<![CDATA[", start):
            if (offset := text.find("]]>", start) + 3) < start:
                raise _create_truncation_error(text, start, "CDATA section")
        # A fragment that is cut off within its last tag loses nothing by being copied.
        elif match["unclosed"] is not None or (match["name"] and not match["close"] and ">" in match[0]):
            raise _create_truncation_error(text, start, "tag or comment")
        if not match["close"]:
            yield HtmlNode(NodeKind.OTHER, "", text[start:offset], {})
            continue
        name, attributes = match["name"].lower(), _parse_attributes(text, match)
        if match["slash"]:
            foreign_depth = max(0, foreign_depth - (name in elements.FOREIGN))
            yield HtmlNode(NodeKind.END_TAG, name, text[start:offset], {})
            continue
        is_xml |= name == "html" and "xmlns" in attributes
        is_raw_text = name in elements.RAW_TEXT and not foreign_depth
        # In HTML, unlike XML, `<script/>` is only a start tag.
        if name in elements.VOID or (match["close"] == "/>" and (is_xml or not is_raw_text)):
            yield HtmlNode(NodeKind.VOID_TAG, name, text[start:offset], attributes)
            continue
        foreign_depth += name in elements.FOREIGN
        yield HtmlNode(NodeKind.START_TAG, name, text[start:offset], attributes)
        if is_raw_text:
            if (end := _find_raw_text_end(masked_text, offset, name)) is None:
                raise _create_truncation_error(text, start, f"<{name}> element")
            yield from split_template_tags(text[offset:end])
            offset = end
    yield from split_template_tags(text[offset:])


class _OpenElement(NamedTuple):
    tag_name: str
    is_translatable: bool
    is_opaque: bool
    """Whether not even `translate="yes"` makes its content translatable."""


class _ElementStack:
    """The open elements. Each operation takes constant amortized time, whatever the depth."""

    def __init__(self) -> None:
        self._elements = [_OpenElement("", is_translatable=True, is_opaque=False)]
        self._indices_by_name: defaultdict[str, list[int]] = defaultdict(list)

    @property
    def current(self) -> _OpenElement:
        return self._elements[-1]

    def find_innermost(self, *tag_names: str) -> int:
        """Return the index of the innermost open element with one of `tag_names`, or 0."""
        return max((indices[-1] for name in tag_names if (indices := self._indices_by_name.get(name))), default=0)

    def push(self, element: _OpenElement) -> None:
        self._indices_by_name[element.tag_name].append(len(self._elements))
        self._elements.append(element)

    def close(self, index: int) -> _OpenElement:
        """Close the element at `index` and those inside it, and return it."""
        element = self._elements[index]
        while len(self._elements) > index:
            self._indices_by_name[self._elements.pop().tag_name].pop()
        return element

    def close_implied_elements(self, start_tag_name: str) -> None:
        for tag_names, scope in elements.IMPLIED_END_TAGS.get(start_tag_name, ()):
            if (index := self.find_innermost(*tag_names)) and index > self.find_innermost(*scope):
                self.close(index)


def get_language(node: HtmlNode) -> str | None:
    """Return the primary subtag of a start tag's `lang`."""
    attribute = node.attributes.get("lang") or node.attributes.get("xml:lang")
    return get_primary_subtag(attribute.value) if attribute and attribute.value[:2].isalpha() else None


def _get_translate_mode(node: HtmlNode) -> bool | None:
    """Return whether a start tag's own attributes allow translation, or None if it inherits that."""
    if "class" in node.attributes and "notranslate" in node.attributes["class"].value.split():
        return False
    if elements.is_icon(node.tag_name, node.attributes["class"].value if "class" in node.attributes else ""):
        return False
    attribute = node.attributes.get("translate")
    return {"no": False, "yes": True, "": True}.get(attribute.value.lower()) if attribute else None


def iter_nodes(text: str, source_lang: str | None = None) -> Iterator[HtmlNode]:
    """Yield the nodes of a document or fragment. Their `raw` texts concatenate to `text`.

    If `source_lang` is given, an element whose `lang` is neither that nor the document's is not translatable.
    """
    stack = _ElementStack()
    languages = {None, get_primary_subtag(source_lang)} if source_lang else set()
    for node in _iter_tokens(text):
        name = node.tag_name
        is_translatable = has_translatable_attributes = stack.current.is_translatable
        if node.kind in (NodeKind.START_TAG, NodeKind.VOID_TAG):
            stack.close_implied_elements(name)
            parent, mode = stack.current, _get_translate_mode(node)
            if languages and name in ("html", "body"):
                languages.add(get_language(node))
            elif languages and mode is None and get_language(node) not in languages:
                mode = False
            is_opaque = parent.is_opaque or name in elements.OPAQUE
            has_translatable_attributes = not parent.is_opaque and (parent.is_translatable if mode is None else mode)
            is_translatable = has_translatable_attributes and not is_opaque and (mode or name not in elements.CODE)
            if node.kind is NodeKind.START_TAG:
                stack.push(_OpenElement(name, is_translatable, is_opaque))
        elif node.kind is NodeKind.END_TAG and (index := stack.find_innermost(name)):
            is_translatable = stack.close(index).is_translatable
        is_preformatted = node.kind is NodeKind.TEXT and bool(stack.find_innermost("pre"))
        yield HtmlNode(*node[:4], is_translatable, has_translatable_attributes, is_preformatted)
