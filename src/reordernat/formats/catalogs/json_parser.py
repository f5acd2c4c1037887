"""Parsing JSON to nodes with offsets, which the standard library does not report. Comments are allowed."""

import json
import re
from collections.abc import Sequence
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import NamedTuple

from reordernat.errors import InputError
from reordernat.formats.catalogs.entries import check_entry_depth, create_syntax_error

_WHITESPACE = re.compile(r"(?:[ \t\r\n]++|//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/)*+")
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:[eE][-+]?\d++)?")
_NON_ASCII_ESCAPE = re.compile(r"\\u(?!00[0-7])")


class JsonNode(NamedTuple):
    key: str
    """Empty for an array item and for the root."""
    start: int
    """Of the key, if there is one."""
    value_start: int
    end: int
    delimiter_offset: int
    """Of the comma that follows it, or `end`."""
    bracket: str
    """`{` or `[`, or empty for a scalar."""
    string: str | None = None
    children: Sequence[JsonNode] = ()

    def get_member(self, key: str) -> JsonNode | None:
        return next((child for child in self.children if child.key == key), None)


def parse_json(text: str) -> JsonNode:
    try:
        root = _parse_value(text, "", start := _skip_whitespace(text, 0), start, 0)
    except json.JSONDecodeError as error:
        raise _create_error(text, error.pos, error.msg.removesuffix(" at").removesuffix(" starting").lower()) from None
    if (end := _skip_whitespace(text, root.end)) < len(text):
        raise _create_error(text, end, "expected the end of the file")
    return root


def serialize_node(text: str, node: JsonNode) -> str:
    """Return the value of `node` in a form that is independent of whitespace, escapes and the order of keys."""
    if not node.bracket:
        return text[node.value_start : node.end] if node.string is None else repr(node.string)
    members = [f"{child.key!r}:{serialize_node(text, child)}" for child in node.children]
    return f"{node.bracket}{','.join(sorted(members) if node.bracket == '{' else members)})"


def uses_ascii_escapes(text: str) -> bool:
    """Return whether the file writes non-ASCII characters as escapes, so that its translation should too."""
    return text.isascii() and bool(_NON_ASCII_ESCAPE.search(text))


def _create_error(text: str, offset: int, reason: str) -> InputError:
    return create_syntax_error(text, offset, f"not valid JSON: {reason}")


def _skip_whitespace(text: str, offset: int) -> int:
    return _WHITESPACE.match(text, offset).end()  # type: ignore[union-attr]


def _parse_value(text: str, key: str, start: int, value_start: int, depth: int) -> JsonNode:
    first_character = text[value_start : value_start + 1]
    string = None
    children: Sequence[JsonNode] = ()
    if first_character == '"':
        string, end = scanstring(text, value_start + 1)
    elif first_character in ("{", "["):
        check_entry_depth(text, value_start, depth)
        children, end = _parse_children(text, value_start, depth + 1)
    elif match := _LITERAL.match(text, value_start):
        end = match.end()
    else:
        raise _create_error(text, value_start, "expected a value")
    next_offset = _skip_whitespace(text, end)
    delimiter_offset = next_offset if text.startswith(",", next_offset) else end
    bracket = first_character if first_character in "{[" else ""
    return JsonNode(key, start, value_start, end, delimiter_offset, bracket, string, children)


def _parse_children(text: str, bracket_offset: int, depth: int) -> tuple[list[JsonNode], int]:
    closing_bracket = "}" if text[bracket_offset] == "{" else "]"
    children: list[JsonNode] = []
    offset = _skip_whitespace(text, bracket_offset + 1)
    while children or not text.startswith(closing_bracket, offset):
        key, value_start = "", offset
        if closing_bracket == "}":
            if not text.startswith('"', offset):
                raise _create_error(text, offset, "expected a key in double quotes")
            key, key_end = scanstring(text, offset + 1)
            if not text.startswith(":", colon_offset := _skip_whitespace(text, key_end)):
                raise _create_error(text, colon_offset, "expected ':'")
            value_start = _skip_whitespace(text, colon_offset + 1)
        children.append(child := _parse_value(text, key, offset, value_start, depth))
        if not text.startswith(",", child.delimiter_offset):
            if not text.startswith(closing_bracket, offset := _skip_whitespace(text, child.end)):
                raise _create_error(text, offset, f"expected ',' or '{closing_bracket}'")
            break
        offset = _skip_whitespace(text, child.delimiter_offset + 1)
    return children, offset + 1
