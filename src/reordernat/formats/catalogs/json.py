"""JSON catalogs: flat or nested strings, and the dialects of i18next, react-intl, ARB and Chrome extensions."""

import json
from collections.abc import Iterator
from functools import partial

from reordernat.formats.base import FormatOptions
from reordernat.formats.catalogs.base import Catalog, CatalogFormat
from reordernat.formats.catalogs.entries import Entry, Field, create_syntax_error
from reordernat.formats.catalogs.json_parser import JsonNode, parse_json, serialize_node, uses_ascii_escapes
from reordernat.formats.catalogs.plural_keys import adapt_plural_keys
from reordernat.formats.edits import Edit
from reordernat.formats.messages.icu import parse_message
from reordernat.formats.messages.message import Message

IDENTIFIER_KEYS = frozenset({"id", "key", "type", "slug", "icon", "image", "src", "href", "url", "link", "to", "path"})
"""In a record that is an item of a list, these hold no language."""
_METADATA_PREFIXES = ("@", "$schema", "_comment", "//")
_CHROME_KEYS = frozenset({"message", "description", "placeholders", "example", "meaning", "comment", "context"})
_ARB_LOCALE_KEY = "@@locale"


class JsonFormat(CatalogFormat):
    is_reindentable = True

    def parse_entries(self, text: str, options: FormatOptions) -> Entry:
        root = parse_json(text)
        if not root.bracket:
            raise create_syntax_error(text, root.start, "expected a JSON object or array of strings")
        entry = _EntryBuilder(text, root, options).build_entry(root, "")
        # An array of strings has no keys, so it is one leaf.
        children = [entry] if entry.children is None else entry.children
        return Entry("", 0, len(text), children=children, delimiter=entry.delimiter)

    def adapt_structure(self, catalog: Catalog, options: FormatOptions) -> Iterator[Edit]:
        yield from adapt_plural_keys(catalog, options)
        for entry in catalog.root.children or ():
            if entry.name == _ARB_LOCALE_KEY and entry.value and options.target_lang:
                value_start = catalog.text.rfind('"', entry.start, entry.end - 1)
                yield Edit(value_start, entry.end, json.dumps(options.target_lang.replace("-", "_")))


def _has_chrome_layout(root: JsonNode) -> bool:
    """Return whether each member describes one message, rather than being a group that has a key named `message`."""
    members = [member for member in root.children if not member.key.startswith(_METADATA_PREFIXES)]
    if not all((message := member.get_member("message")) and message.string is not None for member in members):
        return False
    return 2 * sum(_CHROME_KEYS.issuperset(child.key for child in member.children) for member in members) > len(members)


class _EntryBuilder:
    def __init__(self, text: str, root: JsonNode, options: FormatOptions) -> None:
        self._text, self._options = text, options
        self._message_keys = ("defaultMessage", "message") if _has_chrome_layout(root) else ("defaultMessage",)
        self._encode = partial(json.dumps, ensure_ascii=uses_ascii_escapes(text))
        self._root = root

    def build_entry(self, node: JsonNode, name: str) -> Entry:
        entry = Entry(name, node.start, node.end, comment_end=node.delimiter_offset)
        if node.key.startswith(_METADATA_PREFIXES):
            return entry._replace(value=serialize_node(self._text, node))
        if node.string is not None:
            return entry._replace(value=node.string, fields=[self._create_field(node)])
        if message := self._find_message(node):
            notes = " ".join(serialize_node(self._text, child) for child in node.children if child is not message)
            return entry._replace(value=message.string, notes=notes, fields=[self._create_field(message)])
        names = [child.key if node.bracket == "{" else _get_record_id(child) for child in node.children]
        if node.bracket == "{" or (node.bracket and (all(names) if names else node is self._root)):
            children = [self.build_entry(*pair) for pair in zip(node.children, names, strict=True)]
            return entry._replace(children=children, delimiter=",")
        return entry._replace(value=serialize_node(self._text, node), fields=list(self._iter_fields(node)))

    def _find_message(self, node: JsonNode) -> JsonNode | None:
        """Return the text of a message descriptor, whose other members are for translators and tools."""
        if node is self._root:
            return None
        members = (node.get_member(key) for key in self._message_keys)
        return next((member for member in members if member and member.string is not None), None)

    def _iter_fields(self, node: JsonNode) -> Iterator[Field]:
        """Yield the strings inside an array."""
        if node.string is not None:
            yield self._create_field(node)
        message = self._find_message(node)
        for child in [message] if message else node.children:
            if child.key not in IDENTIFIER_KEYS and not child.key.startswith(_METADATA_PREFIXES):
                yield from self._iter_fields(child)

    def _create_field(self, node: JsonNode) -> Field:
        return Field(node.value_start, node.end, partial(self._parse_string, node.string or ""))

    def _parse_string(self, value: str) -> Message:
        return parse_message(value, self._options).wrap(self._encode)


def _get_record_id(node: JsonNode) -> str:
    """Return the id of a message descriptor in a list, as react-intl extracts them."""
    identifier = node.get_member("id")
    return identifier.string or "" if identifier and node.get_member("defaultMessage") else ""
