"""The content of a paragraph as a flat list of nodes, and the groups of nodes that move together."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from lxml import etree

from reordernat.formats.formulas import find_formula, is_phrase
from reordernat.formats.zip_package import Element

_PROPERTIES = frozenset({"pPr", "rPr", "smartTagPr", "customXmlPr"})
_DISCARDED = frozenset({"proofErr", "lastRenderedPageBreak", "softHyphen"})
"""These describe the source text only."""
RANGE_ENDS = {"bookmarkStart": "bookmarkEnd", "commentRangeStart": "commentRangeEnd", "permStart": "permEnd"}
_PRESERVE_SPACE = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}


class Node(NamedTuple):
    """A child of a run, or any other child of a paragraph."""

    name: str
    element: Element
    is_in_run: bool = False
    style: Element | None = None
    """The properties of its run."""
    text: str | None = None
    """None unless it is translatable text."""


class Group(NamedTuple):
    """Adjacent text of one style, or else a field, a range or any other node."""

    key: str | None
    """Identifies the style. None unless it is text."""
    nodes: list[Node]

    @property
    def text(self) -> str:
        return "" if self.key is None else "".join(node.text or "" for node in self.nodes)


def get_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def iter_content(parent: Element) -> Iterator[Element]:
    children = parent.iterchildren(etree.Element)
    return (child for child in children if (name := get_name(child)) not in _PROPERTIES and name not in _DISCARDED)


def clear_content(parent: Element) -> Element:
    for child in list(parent):
        if get_name(child) not in _PROPERTIES:
            parent.remove(child)
    return parent


def _get_style_key(node: Node) -> str | None:
    """Return what adjacent runs of text must share to be joined, or None if `node` is not text."""
    if node.text is None:
        return None
    elements = () if node.style is None else node.style.iterdescendants(etree.Element)
    properties = ((get_name(element), sorted(element.items())) for element in elements)
    return str([item for item in properties if item[0] not in ("lang", "noProof")])


def _get_range_id(node: Node, namespace: str) -> tuple[str, str | None]:
    return RANGE_ENDS.get(node.name, node.name), node.element.get(f"{namespace}id")


def _find_field_ends(nodes: Sequence[Node], namespace: str) -> dict[int, int]:
    """Return the index of the last node of each complete field, by the index of its first."""
    ends, starts = {}, []
    for index, node in enumerate(nodes):
        character_type = node.element.get(f"{namespace}fldCharType") if node.name == "fldChar" else None
        if character_type == "begin":
            starts.append(index)
        elif character_type == "end" and starts:
            ends[starts.pop()] = index
    return ends


def group_nodes(nodes: Sequence[Node], namespace: str, *, pairs_ranges: bool) -> Iterator[Group]:
    field_ends = _find_field_ends(nodes, namespace)
    units, index = [], 0
    while index < len(nodes):
        stop = field_ends.get(index, index) + 1
        units.append(nodes[index:stop])
        index = stop
    range_ends = {
        _get_range_id(unit[0], namespace): index
        for index, unit in enumerate(units)
        if pairs_ranges and unit[0].name in RANGE_ENDS.values()
    }
    groups, index = [], 0
    while index < len(units):
        first = units[index][0]
        last_index = range_ends.get(_get_range_id(first, namespace), index) if first.name in RANGE_ENDS else index
        stop = max(last_index, index) + 1
        groups.append([node for unit in units[index:stop] for node in unit])
        index = stop
    for key, same_style_groups in groupby(groups, lambda group: _get_style_key(group[0])):
        if key is None:
            yield from (Group(None, group) for group in same_style_groups)
        else:
            yield Group(key, [node for group in same_style_groups for node in group])


def order_range_markers(paragraph: Element, namespace: str) -> None:
    """Move the start of a range before its end, if reordering has swapped them."""
    ends = {}
    for marker in list(paragraph.iter(*(namespace + name for pair in RANGE_ENDS.items() for name in pair))):
        node = Node(get_name(marker), marker)
        if node.name not in RANGE_ENDS:
            ends[_get_range_id(node, namespace)] = marker
        elif (end := ends.get(_get_range_id(node, namespace))) is not None:
            end.addprevious(marker)


def create_text_node(text: str, style: Element | None, namespace: str) -> Node:
    element = etree.Element(f"{namespace}t", _PRESERVE_SPACE)
    element.text = text
    return Node("t", element, True, style, text)


def join_formulas(groups: list[Group], namespace: str) -> list[Group]:
    """Make a superscript or subscript that touches a word one group of markup, with the rest of its formula."""
    result: list[Group] = []
    for index, group in enumerate(groups):
        style = group.nodes[0].style
        alignment = None if style is None else style.find(f"{namespace}vertAlign")
        position = "baseline" if alignment is None else alignment.get(f"{namespace}val")
        previous = result[-1] if result else Group("", [])
        if (
            position == "baseline"
            or not group.text.strip()
            or is_phrase(group.text)
            or not (previous.text[-1:].strip() or previous.key is None)
        ):
            result.append(group)
            continue
        following = groups[index + 1] if index + 1 < len(groups) else Group("", [])
        base, rest = find_formula(previous.text, following.text, is_subscript=position == "subscript")
        nodes = group.nodes
        if base:
            before_style = previous.nodes[0].style
            result[-1] = previous._replace(
                nodes=[create_text_node(previous.text[: -len(base)], before_style, namespace)]
            )
            nodes = [create_text_node(base, before_style, namespace), *nodes]
        if rest:
            after_style = following.nodes[0].style
            groups[index + 1] = following._replace(
                nodes=[create_text_node(following.text[len(rest) :], after_style, namespace)]
            )
            nodes = [*nodes, create_text_node(rest, after_style, namespace)]
        result.append(Group(None, [nodes[0]._replace(name="formula" if base else "noteMark"), *nodes[1:]]))
    return result
