"""Apple's `.strings` files: `"key" = "value";` in the old property list syntax."""

import re
from functools import partial

from reordernat.errors import UnsupportedFormatError
from reordernat.formats.base import FormatOptions
from reordernat.formats.catalogs.base import CatalogFormat
from reordernat.formats.catalogs.entries import Entry, Field, create_root, create_syntax_error, find_comment_start
from reordernat.formats.catalogs.escapes import escape_as_utf16, join_surrogates
from reordernat.formats.messages.icu import parse_message
from reordernat.formats.messages.message import Message

_COMMENT = r"//[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/"
_SPACE = rf"(?:\s++|{_COMMENT})*+"
_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|(?!/\*)[\w$/:.-]++"""
_STATEMENT = re.compile(
    rf"\s*+(?:(?P<comment>{_COMMENT})|(?P<key>{_STRING})(?:{_SPACE}={_SPACE}(?P<value>{_STRING}))?"
    rf"(?P<end>{_SPACE};)(?:[ \t]*+//[^\r\n]*+)?|\Z)",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:[Uu](?P<code>[0-9a-fA-F]{1,4})|(?P<octal>[0-7]{1,3})|(?P<character>.))", re.DOTALL)
_CHARACTERS_BY_ESCAPE = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_ESCAPES = str.maketrans(
    {"\\": "\\\\", '"': '\\"'} | {value: f"\\{name}" for name, value in _CHARACTERS_BY_ESCAPE.items()}
)


class AppleStringsFormat(CatalogFormat):
    def get_input_encoding(self, data: bytes, options: FormatOptions) -> str:
        if data.startswith(b"bplist"):
            raise UnsupportedFormatError(
                "a binary property list is not supported; translate the uncompiled .strings file"
            )
        return super().get_input_encoding(data, options)

    def parse_entries(self, text: str, options: FormatOptions) -> Entry:
        entries, comment_ranges = [], []
        offset = 0
        while offset < len(text):
            if not (match := _STATEMENT.match(text, offset)):
                error_offset = len(text) - len(text[offset:].lstrip())
                raise create_syntax_error(text, error_offset, 'not valid in a .strings file: expected "key" = "value";')
            offset = match.end()
            if match["comment"]:
                comment_ranges.append(match.span("comment"))
            elif match["key"]:
                entry = _build_entry(match, options)
                entries.append(entry._replace(comment_start=find_comment_start(text, comment_ranges, entry.start)))
                comment_ranges = []
        return create_root(text, entries)


def _build_entry(match: re.Match[str], options: FormatOptions) -> Entry:
    key = _unescape(match["key"])
    # A key without a value is its own value.
    value, prefix = (_unescape(match["value"]), "") if match["value"] else (key, " = ")
    start, end = match.span("value") if match["value"] else (match.end("key"), match.end("key"))
    field = Field(start, end, partial(_parse_value, value, prefix, options))
    return Entry(key, match.start("key"), match.end("end"), value, [field], comment_end=match.end())


def _unescape(literal: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if match["character"]:
            return _CHARACTERS_BY_ESCAPE.get(match["character"], match["character"])
        return chr(int(match["code"], 16) if match["code"] else int(match["octal"], 8))

    content = literal[1:-1] if literal[0] in "\"'" else literal
    return join_surrogates(_ESCAPE.sub(replace, content)) if "\\" in content else content


def _parse_value(value: str, prefix: str, options: FormatOptions) -> Message:
    return parse_message(value, options).wrap(lambda text: f'{prefix}"{_escape(text)}"')


def _escape(value: str) -> str:
    return re.sub(r"[\0-\x1f]", lambda match: escape_as_utf16(match).upper(), value.translate(_ESCAPES))
