"""From a paragraph to its segment, and from a translation back to runs.

The runs of the most frequent style are plain text. Adjacent runs of any other style are one pair of inline codes,
and so is a hyperlink, a tracked insertion, or the range of a comment or bookmark.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import NamedTuple

from lxml import etree

from reordernat.formats.docx.nodes import (
    RANGE_ENDS,
    Node,
    clear_content,
    create_text_node,
    get_name,
    group_nodes,
    iter_content,
    join_formulas,
    order_range_markers,
)
from reordernat.formats.markup import MarkupToken, build_segment
from reordernat.formats.zip_package import Element
from reordernat.text.segment import REPLACED_CHARACTERS, InlineCodeKind, Segment

_CONTAINERS = frozenset({"hyperlink", "ins", "moveTo", "smartTag", "customXml", "sdt", "dir", "bdo"})
_SEPARATORS = frozenset({"tab", "ptab", "br", "cr", "fldChar", "instrText"})
"""Each is a line break in the segment, so they keep their order. The last two are of a field that spans paragraphs."""
_CODE_KINDS = {
    **dict.fromkeys(("footnoteReference", "endnoteReference", "commentReference", "noteMark"), InlineCodeKind.SUFFIX),
    **dict.fromkeys(
        ("t", "fldSimple", "sdt", "oMath", "oMathPara", "ruby", "object", "formula"), InlineCodeKind.OBJECT
    ),
    **dict.fromkeys(("pict", "sym"), InlineCodeKind.IMAGE),
}
_MAX_RANGE_DEPTH = 8
_CODE_STYLE = re.compile(r"(?:Source|HTML|Inline)?Code(?:Block|Char)?|Verbatim\w*|SourceText|\w*Preformatted\w*")
_BOUND_CONTROLS = ("dataBinding", "dropDownList", "comboBox", "date", "checkbox", "citation")
"""The text of such a content control is computed from other data."""


class _Markup(NamedTuple):
    """What an inline code stands for."""

    opening: Sequence[Node] = ()
    closing: Sequence[Node] = ()
    container: Element | None = None
    style: Element | None = None
    """The run properties of the text directly inside it."""


class Paragraph:
    def __init__(self, element: Element, namespace: str) -> None:
        self._element = element
        self._namespace = namespace
        self._markups: list[_Markup] = []
        self._separators: list[Node] = []
        self._tokens: list[MarkupToken] = []
        is_code = self._has_code_style(element.find(f"{namespace}pPr"), "pStyle")
        self._style = self._add_nodes([] if is_code else list(self._iter_nodes(element)), 0)
        self.segment = build_segment(self._tokens)
        self.is_translatable = any(map(str.isalpha, self.segment.text))

    def _has_code_style(self, properties: Element | None, tag: str) -> bool:
        style = None if properties is None else properties.find(self._namespace + tag)
        return style is not None and bool(_CODE_STYLE.fullmatch(style.get(f"{self._namespace}val", "")))

    def _iter_nodes(self, parent: Element) -> Iterator[Node]:
        for child in iter_content(parent):
            if child.tag != f"{self._namespace}r":
                yield Node(get_name(child), child)
                continue
            style = child.find(f"{self._namespace}rPr")
            is_code = self._has_code_style(style, "rStyle")
            for element in iter_content(child):
                name = get_name(element)
                text = {"t": (element.text or "").replace("\n", " "), "noBreakHyphen": "-"}.get(name)
                yield Node(name, element, True, style, None if is_code else text)

    def _add_code(self, kind: InlineCodeKind, markup: _Markup) -> str:
        self._markups.append(markup)
        code_id = str(len(self._markups) - 1)
        self._tokens.append(MarkupToken(kind, code_id, code_id))
        return code_id

    def _add_element(self, markup: _Markup, nodes: Sequence[Node], depth: int) -> None:
        code_id = self._add_code(InlineCodeKind.START, markup)
        self._markups[int(code_id)] = markup._replace(style=self._add_nodes(nodes, depth + 1))
        self._tokens.append(MarkupToken(InlineCodeKind.END, code_id, code_id))

    def _add_nodes(self, nodes: Sequence[Node], depth: int) -> Element | None:
        """Add the tokens of sibling nodes, and return the style of their plain text."""
        groups = list(group_nodes(nodes, self._namespace, pairs_ranges=depth < _MAX_RANGE_DEPTH))
        groups = join_formulas(groups, self._namespace)
        lengths: Counter[str] = Counter()
        styles = {}
        for group in groups:
            if group.key is not None:
                lengths[group.key] += len(group.text.strip())
                styles[group.key] = group.nodes[0].style
        base_key = max(lengths, key=lengths.__getitem__, default=None)
        for group in groups:
            if group.key is None:
                self._add_markup(group.nodes, depth)
            elif group.key == base_key or not group.text.strip():
                self._tokens.append(MarkupToken(None, "", group.text))
            else:
                self._add_element(_Markup(), group.nodes, depth)
        return None if base_key is None else styles[base_key]

    def _add_markup(self, group: Sequence[Node], depth: int) -> None:
        first = group[0]
        if first.name in RANGE_ENDS and len(group) > 1:
            self._add_element(_Markup(group[:1], group[-1:]), group[1:-1], depth)
        elif first.name == "fldChar" and len(group) > 1:
            characters = [index for index, node in enumerate(group) if node.name == "fldChar"]
            instruction = "".join(node.element.text or "" for node in group if node.name == "instrText")
            if len(characters) == 3 and instruction.split()[:1] == ["HYPERLINK"]:
                result_start = characters[1] + 1
                self._add_element(_Markup(group[:result_start], group[-1:]), group[result_start:-1], depth)
            else:  # The application computes the result of any other field.
                self._add_code(InlineCodeKind.OBJECT, _Markup(group))
        elif first.name in _SEPARATORS:
            self._separators.append(first)
            self._tokens.append(MarkupToken(None, "", "\n"))
        elif (content := self._find_content(first)) is not None:
            markup = _Markup(container=first.element)
            self._add_element(markup, list(self._iter_nodes(content)), depth)
        else:
            default_kind = InlineCodeKind.POINT if first.element.find("{*}inline") is None else InlineCodeKind.IMAGE
            self._add_code(_CODE_KINDS.get(first.name, default_kind), _Markup(group))

    def _find_content(self, node: Node) -> Element | None:
        """Return the element whose children are the translatable content of `node`, if it has any."""
        if node.name == "sdt":
            is_bound = any(node.element.find(f"{{*}}sdtPr/{{*}}{name}") is not None for name in _BOUND_CONTROLS)
            return None if is_bound else node.element.find(f"{self._namespace}sdtContent")
        return node.element if node.name in _CONTAINERS else None

    def replace_content(self, translation: Segment) -> None:
        """Replace the runs of the paragraph. This can be done only once."""
        separators = iter(self._separators)
        stack = [(clear_content(self._element), self._style)]
        offset = 0
        for code in [*translation.inline_codes, None]:
            parent, style = stack[-1]
            for index, line in enumerate(translation.text[offset : code.offset if code else None].split("\n")):
                if index and (separator := next(separators, None)):
                    self._append_nodes(parent, [separator])
                if line:
                    self._append_nodes(parent, [create_text_node(line, style, self._namespace)])
            if not code:
                break
            offset = code.offset + (code.kind in REPLACED_CHARACTERS)
            markup = self._markups[int(code.raw)]
            if code.kind is InlineCodeKind.END:
                stack.pop()
                self._append_nodes(stack[-1][0], markup.closing)
                continue
            self._append_nodes(parent, markup.opening)
            if markup.container is not None:
                content = markup.container.find(f"{self._namespace}sdtContent")
                content = clear_content(markup.container if content is None else content)
                parent.append(markup.container)
                parent = content
            if code.kind is InlineCodeKind.START:
                stack.append((parent, markup.style))
        self._append_nodes(self._element, list(separators))
        order_range_markers(self._element, self._namespace)

    def _append_nodes(self, parent: Element, nodes: Sequence[Node]) -> None:
        for node in nodes:
            run = etree.SubElement(parent, f"{self._namespace}r") if node.is_in_run else parent
            if node.style is not None:
                run.append(deepcopy(node.style))
            run.append(node.element)
