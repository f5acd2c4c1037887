"""Java's `.properties` files, as `java.util.Properties.load` specifies them."""

import re
from functools import partial

from reordernat.formats.base import FormatOptions
from reordernat.formats.catalogs.base import CatalogFormat
from reordernat.formats.catalogs.entries import Entry, Field, create_root, create_syntax_error, find_comment_start
from reordernat.formats.catalogs.escapes import escape_as_utf16, join_surrogates
from reordernat.formats.messages.icu import parse_message
from reordernat.formats.messages.message import Message

_CONTINUATION = r"\\(?:\r\n?|\n)[ \t\f]*+"
_SPACE = rf"(?:[ \t\f]|{_CONTINUATION})*+"
_LINE = re.compile(
    rf"(?P<comment>[#!][^\r\n]*+)|(?=[^ \t\f\r\n])(?P<key>(?:[^\\=: \t\f\r\n]++|{_CONTINUATION}|\\.)*+)"
    rf"{_SPACE}[=:]?{_SPACE}(?P<value>(?:[^\\\r\n]++|{_CONTINUATION}|\\.?)*+)"
)
_ESCAPE = re.compile(rf"{_CONTINUATION}|\\(?:u(?P<code>[0-9a-fA-F]{{4}})?|(?P<character>.))?")
_CHARACTERS_BY_ESCAPE = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_ESCAPES = str.maketrans({"\\": "\\\\"} | {value: f"\\{name}" for name, value in _CHARACTERS_BY_ESCAPE.items()})


class PropertiesFormat(CatalogFormat):
    def parse_entries(self, text: str, options: FormatOptions) -> Entry:
        # Java reads escapes in any encoding, whereas it reads other characters as UTF-8 or Latin-1, by API and version.
        must_stay_ascii = text.isascii()
        entries, comment_ranges = [], []
        for match in _LINE.finditer(text):
            if match["comment"]:
                comment_ranges.append(match.span())
                continue
            key, value = _unescape(match, "key"), _unescape(match, "value")
            field = Field(*match.span("value"), partial(_parse_value, value, options, must_stay_ascii))
            comment_start = find_comment_start(text, comment_ranges, match.start())
            entries.append(Entry(key, *match.span(), value, [field], comment_start=comment_start))
            comment_ranges = []
        return create_root(text, entries)


def _unescape(line: re.Match[str], group: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if match[0] == "\\u":
            raise create_syntax_error(line.string, line.start(group), "\\u must be followed by four hexadecimal digits")
        character = match["character"] or ""
        return chr(int(match["code"], 16)) if match["code"] else _CHARACTERS_BY_ESCAPE.get(character, character)

    return join_surrogates(_ESCAPE.sub(replace, line[group])) if "\\" in line[group] else line[group]


def _parse_value(value: str, options: FormatOptions, must_stay_ascii: bool) -> Message:
    return parse_message(value, options).wrap(partial(_escape, must_stay_ascii))


def _escape(must_stay_ascii: bool, value: str) -> str:
    escaped = re.sub(r"^[ =:]", r"\\\g<0>", value.translate(_ESCAPES))
    return re.sub(r"[^ -~]" if must_stay_ascii else r"[\0-\x1f]", escape_as_utf16, escaped)
