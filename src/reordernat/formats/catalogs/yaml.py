"""YAML catalogs, as Rails and Symfony use them. LibYAML supplies the offsets, and each scalar keeps its style."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import yaml

from reordernat.formats.base import FormatOptions
from reordernat.formats.catalogs.base import Catalog, CatalogFormat
from reordernat.formats.catalogs.entries import (
    Entry,
    Field,
    check_entry_depth,
    create_root,
    create_syntax_error,
    get_newline,
)
from reordernat.formats.catalogs.json import IDENTIFIER_KEYS
from reordernat.formats.catalogs.plural_keys import adapt_plural_keys
from reordernat.formats.edits import Edit
from reordernat.formats.messages.icu import parse_message
from reordernat.formats.messages.message import Message
from reordernat.languages import get_primary_subtag

MAX_ALIAS_EXPANSION = 1_000_000
"""The limit on the nodes that aliases stand for. Aliases are never expanded here, but the application would."""

_STRING_TAGS = (None, "!", "tag:yaml.org,2002:str")
_RESOLVER = yaml.resolver.Resolver()
_NODE_PROPERTIES = re.compile(r"(?:[&!]\S*+\s++(?:#[^\n]*+\s++)*+)*+")
_LINE_END = re.compile(r"[ \t]*+(?:#[^\r\n]*+)?")
_FLOW_DELIMITER = re.compile(r"(?:\s++|#[^\n]*+)*+(?=,)")
_RUBY_SYMBOL = re.compile(r":[\w\"']\S*")
_UNSAFE_PLAIN_SCALAR = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@`\s]|\s$|:(?:\s|$)|\s#|^[yYnN]?$""")
_UNPRINTABLE_CHARACTER = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class _Node(NamedTuple):
    event: Any
    start: int
    end: int
    """Of its content, without the blank lines that follow a block."""
    children: Sequence[_Node] = ()
    """Keys and values alternate in a mapping."""
    is_in_flow: bool = False


class YamlFormat(CatalogFormat):
    is_reindentable = True

    def parse_entries(self, text: str, options: FormatOptions) -> Entry:
        try:
            documents = _NodeParser(text).parse_documents()
        except yaml.MarkedYAMLError as error:
            mark = error.context_mark if "end of stream" in (error.problem or "") else error.problem_mark
            raise create_syntax_error(text, mark.index if mark else 0, f"not valid YAML: {error.problem}") from None
        except yaml.reader.ReaderError as error:
            offset = len(text.encode()[: error.position].decode(errors="ignore"))
            raise create_syntax_error(text, offset, f"not valid YAML: {error.reason}") from None
        builder = _EntryBuilder(text, options)
        entries = [builder.build_entry(document, "", document.start) for document in documents]
        if len(entries) != 1 or entries[0].children is None:
            return create_root(text, entries)
        children = entries[0].children
        if len(children) == 1 and children[0].children is not None and _is_locale_key(children[0].name, options):
            children = [children[0]._replace(name="")]  # The source and its translation then have the same keys.
        elif len(children) == 1 and not children[0].value and _is_locale_key(children[0].name, options):
            children = [children[0]._replace(name="", value=None, children=())]
        return create_root(text, children)._replace(delimiter=entries[0].delimiter)

    def adapt_structure(self, catalog: Catalog, options: FormatOptions) -> Iterator[Edit]:
        yield from adapt_plural_keys(catalog, options)
        children = catalog.root.children or ()
        is_locale_root = len(children) == 1 and not children[0].name and children[0].children is not None
        key = re.compile(r"""(["':]?)([\w-]+)""").match(catalog.text, children[0].start) if is_locale_root else None
        if key and options.target_lang and key[2] != (code := options.target_lang.replace("_", "-")):
            yield Edit(*key.span(2), code if key[1] or _is_plain_string(code) else f'"{code}"')


def _is_locale_key(name: str, options: FormatOptions) -> bool:
    languages = {get_primary_subtag(code) for code in (options.source_lang or "en", options.target_lang) if code}
    match = re.fullmatch(r":?([a-z]{2,3})(?:[-_][A-Za-z]{2}|[-_][A-Z][a-z]{3}|[-_]\d{3})*", name)
    return bool(match and get_primary_subtag(match[1]) in languages)


def _is_plain_string(value: str) -> bool:
    """Return whether `value` without quotes is a string, rather than a number, a boolean, a date or null."""
    return _RESOLVER.resolve(yaml.ScalarNode, value, (True, False)) == _RESOLVER.DEFAULT_SCALAR_TAG


class _NodeParser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._events = yaml.parse(text, yaml.CSafeLoader)
        self._node_count = self._aliased_node_count = 0
        self._node_counts_by_anchor: dict[str, int] = {}

    def parse_documents(self) -> list[_Node]:
        nodes = (self._parse_node(event, 0, False) for event in self._events if isinstance(event, yaml.NodeEvent))
        return [node for node in nodes if node.start < node.end]

    def _parse_node(self, event: Any, depth: int, is_in_flow: bool) -> _Node:
        text, start, end = self._text, event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            self._count_alias(event.anchor or "", start)
            return _Node(event, start, end)
        initial_count = self._node_count
        self._node_count += 1
        children: list[_Node] = []
        if isinstance(event, yaml.CollectionStartEvent):
            check_entry_depth(text, start, depth)
            while not isinstance(child_event := next(self._events), yaml.CollectionEndEvent):
                children.append(self._parse_node(child_event, depth + 1, is_in_flow or bool(event.flow_style)))
            end = child_event.end_mark.index if event.flow_style else children[-1].end
        elif event.style in ("|", ">"):
            end = start + len(text[start:end].rstrip())
        if event.anchor:
            self._node_counts_by_anchor[event.anchor] = self._node_count - initial_count
        return _Node(event, start, end, children, is_in_flow)

    def _count_alias(self, anchor: str, offset: int) -> None:
        if anchor not in self._node_counts_by_anchor:
            raise create_syntax_error(self._text, offset, f"not valid YAML: *{anchor} is undefined or recursive")
        self._node_count += self._node_counts_by_anchor[anchor]
        self._aliased_node_count += self._node_counts_by_anchor[anchor]
        if self._aliased_node_count > max(MAX_ALIAS_EXPANSION, len(self._text)):
            reason = f"aliases expand to more than the limit of {MAX_ALIAS_EXPANSION:,} nodes"
            raise create_syntax_error(self._text, offset, reason)


class _EntryBuilder:
    def __init__(self, text: str, options: FormatOptions) -> None:
        self._text, self._options = text, options
        self._newline = get_newline(text)

    def build_entry(self, node: _Node, name: str, start: int) -> Entry:
        end_match = (_FLOW_DELIMITER if node.is_in_flow else _LINE_END).match(self._text, node.end)
        entry = Entry(name, start, node.end, comment_end=end_match.end() if end_match else None)
        if not isinstance(node.event, yaml.MappingStartEvent):
            is_scalar = isinstance(node.event, yaml.ScalarEvent)
            value = node.event.value if is_scalar else " ".join(self._text[node.start : node.end].split())
            # Rails reads these as identifiers: `round_mode: default`, and `order: [year, month, day]`.
            is_setting = name == ("round_mode" if is_scalar else "order")
            return entry._replace(value=value, fields=[] if is_setting else list(self._iter_fields(node)))
        children: list[Entry] = []
        for key, value_node in zip(node.children[::2], node.children[1::2], strict=True):
            child = self.build_entry(value_node, getattr(key.event, "value", "?"), key.start)
            if not node.event.flow_style:
                min_offset = children[-1].outer_end if children else start
                child = child._replace(comment_start=self._find_comment_start(min_offset, key.start))
            children.append(child)
        if node.event.flow_style:
            return entry._replace(children=children, delimiter=",")
        return entry._replace(children=children, end=children[-1].outer_end, comment_end=None)

    def _find_comment_start(self, min_offset: int, key_start: int) -> int | None:
        """Return the start of the comment lines directly above a key."""
        if "#" not in (gap := self._text[min_offset:key_start]):
            return None
        *lines, indentation = gap.split("\n")[1:] or [""]
        comment_start, line_start = None, key_start - len(indentation)
        for line in reversed(lines):
            if not line.startswith(f"{indentation}#"):
                break
            line_start -= len(line) + 1
            comment_start = line_start + len(indentation)
        return comment_start

    def _iter_fields(self, node: _Node) -> Iterator[Field]:
        event = node.event
        if isinstance(event, yaml.MappingStartEvent):
            for key, value in zip(node.children[::2], node.children[1::2], strict=True):
                if getattr(key.event, "value", None) not in IDENTIFIER_KEYS:
                    yield from self._iter_fields(value)
        elif isinstance(event, yaml.SequenceStartEvent):
            for child in node.children:
                yield from self._iter_fields(child)
        elif isinstance(event, yaml.ScalarEvent) and event.value and event.tag in _STRING_TAGS:
            is_string = event.style or event.tag or _is_plain_string(event.value)
            if is_string and not _RUBY_SYMBOL.fullmatch(event.value):
                start = _NODE_PROPERTIES.match(self._text, node.start).end()  # type: ignore[union-attr]
                yield Field(start, node.end, partial(self._parse_scalar, node, start))

    def _parse_scalar(self, node: _Node, start: int) -> Message:
        value, style = node.event.value, node.event.style
        if style not in ("|", ">"):
            return parse_message(value, self._options).wrap(partial(_encode_scalar, style, node.is_in_flow))
        raw = self._text[start : node.end]
        return parse_message(value.rstrip(), self._options).wrap(partial(self._encode_block, raw, value))

    def _encode_block(self, raw: str, source: str, value: str) -> str:
        """Keep the header and the indentation. The line breaks after the last line are outside the replaced range."""
        header = raw[: raw.index("\n") + 1]
        first_line = next(line for line in raw[len(header) :].split("\n") if line.strip())
        first_value_line = next(line for line in source.split("\n") if line.strip())
        indentation = " " * (_count_leading_spaces(first_line) - _count_leading_spaces(first_value_line))
        if not first_value_line.startswith(" "):
            value = value.lstrip(" ")
        if header.startswith(">"):  # A single line break between two unindented lines would be read as a space.
            value = re.sub(r"(?m)^(\S[^\n]*+\n++)(?=\S)", "\\1\n", value)
        return header + self._newline.join(line and indentation + line for line in value.split("\n"))


def _count_leading_spaces(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _encode_scalar(style: str | None, is_in_flow: bool, value: str) -> str:
    """Return `value` in the source's style if that can represent it, or else in double quotes."""
    if style != '"' and "\n" not in value and "\t" not in value and not _UNPRINTABLE_CHARACTER.search(value):
        if style == "'":
            return "'" + value.replace("'", "''") + "'"
        has_flow_indicator = is_in_flow and re.search(r"[,\[\]{}:?]", value)
        if not has_flow_indicator and not _UNSAFE_PLAIN_SCALAR.search(value) and _is_plain_string(value):
            return value
    return _UNPRINTABLE_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))
