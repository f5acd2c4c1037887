"""Parsing a gettext catalog, to translate it or to train on it. The syntax is that which msgfmt accepts."""

import codecs
import gettext
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from reordernat.errors import InputError

MAX_PLURAL_FORMS = 20
_STRING_PATTERN = r'"(?:[^"\\\n]|\\\r?\n|\\.)*+"'
_STRING = re.compile(_STRING_PATTERN)
_TOKEN = re.compile(
    r"[\s\ufeff]*+(?:(?P<comment>#[^\r\n]*+)"
    r"|(?P<keyword>domain|msgctxt|msgid_plural|msgid|msgstr)(?P<form>\s*+\[\s*+\d{1,4}\s*+\])?"
    rf"(?P<strings>(?:\s*+{_STRING_PATTERN})++)|\x1a?\Z)"
)
_HEADER = re.compile(rf'^[ \t]*+msgid\s*+""\s*+msgstr((?:\s*+{_STRING_PATTERN})++)'.encode(), re.MULTILINE)
_CHARSET = re.compile(r"charset=([\w.:-]++)")
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[\da-fA-F]++)++)|\\(\r?\n|.)")
_ESCAPED_CHARACTERS = dict(zip('ntbrfva\\"', '\n\t\b\r\f\v\a\\"', strict=True))
_ESCAPE_TABLE = {code: f"\\{code:03o}" for code in (*range(32), 127)} | {
    ord(character): f"\\{letter}" for letter, character in _ESCAPED_CHARACTERS.items()
}
_NEXT_KEYWORDS = {
    "msgctxt": ("msgid",),
    "msgid": ("msgid_plural", "msgstr"),
    "msgid_plural": ("msgstr[]",),
    "msgstr": ("domain", "msgctxt", "msgid"),
    "msgstr[]": ("domain", "msgctxt", "msgid", "msgstr[]"),
}
_SAMPLE_COUNTS = range(200)


class PoEntry(NamedTuple):
    msgctxt: str | None
    msgid: str
    msgid_plural: str | None
    msgstrs: list[str]
    """One for each plural form."""
    flags: list[str]
    translator_comment: str
    comment_start: int
    start: int
    """The offsets of its first comment and of its first keyword."""
    flags_offset: int
    """Where a flag is inserted: after the `#,` of its last flags comment, or else where such a comment belongs."""
    has_flags_comment: bool
    msgstr_start: int
    msgstr_end: int
    """The offsets of all of its msgstr keywords and strings."""

    @property
    def is_header(self) -> bool:
        return not self.msgid and self.msgctxt is None


class PoCatalog(NamedTuple):
    header: PoEntry | None
    entries: list[PoEntry]
    """All but the header and obsolete entries."""

    def get_field(self, name: str) -> str | None:
        """Return the value of a header field, or None if there is no such field."""
        match = self.header and re.search(rf"^{name}:(.*)", self.header.msgstrs[0], re.MULTILINE | re.IGNORECASE)
        return match[1].strip() if match else None

    @property
    def language(self) -> str | None:
        return self.get_field("Language") or None

    @property
    def charset(self) -> str | None:
        match = _CHARSET.search(self.get_field("Content-Type") or "")
        return match[1] if match else None

    def list_translations(self) -> list[tuple[str, str]]:
        """Return the source and the translation of each entry that is not fuzzy. A plural entry gives two pairs."""
        _, get_form = parse_plural_rule(self.get_field("Plural-Forms"))
        pairs = []
        for entry in (entry for entry in self.entries if "fuzzy" not in entry.flags):
            if entry.msgid_plural is None:
                pairs.append((entry.msgid, entry.msgstrs[0]))
            else:
                forms = dict(enumerate(entry.msgstrs))
                pairs += [(entry.msgid, forms.get(get_form(1), "")), (entry.msgid_plural, forms.get(get_form(5), ""))]
        return pairs


def parse_plural_rule(plural_forms: str | None) -> tuple[int, Callable[[int], int]]:
    """Return the number of forms that a Plural-Forms field declares, and the function from a count to its form.

    The default, for a template's placeholder too, is the rule of English.
    """
    declared_count = re.search(r"nplurals\s*+=\s*+(\d++)", plural_forms or "")
    expression = re.search(r"\bplural\s*+=([^;]*+)", plural_forms or "")
    if not declared_count:
        return 2, gettext.c2py("n != 1")
    try:
        form_count, get_form = int(declared_count[1]), gettext.c2py(expression[1].strip() if expression else "")
        if not 1 <= form_count <= MAX_PLURAL_FORMS:
            raise ValueError(f"nplurals={form_count} must be from 1 to {MAX_PLURAL_FORMS}")
        if any(get_form(count) not in range(form_count) for count in _SAMPLE_COUNTS):
            raise ValueError(f"plural must be less than nplurals={form_count}")
    except (ValueError, ArithmeticError, SyntaxError) as error:
        raise InputError(f"the header's Plural-Forms is not valid ({error})") from None
    return form_count, get_form


def get_codec_name(charset: str | None) -> str | None:
    """Return the codec of a declared charset. UTF-8 serves for ASCII too, and a template's `CHARSET` has none."""
    if charset in (None, "CHARSET"):
        return None
    try:
        is_ascii_compatible = "msgid".encode(charset) == b"msgid"
    except LookupError, ValueError:
        is_ascii_compatible = False
    name = codecs.lookup(charset).name if is_ascii_compatible else None
    return "utf-8" if name == "ascii" else name


def find_po_encoding(data: bytes) -> str | None:
    """Return the codec that the header of a catalog declares."""
    header = _HEADER.search(data)
    charset = header and _CHARSET.search(_unescape_strings(header[1].decode("latin-1"), "latin-1"))
    return get_codec_name(charset[1]) if charset else None


def escape_string(text: str) -> str:
    """Return the string literal of `text`."""
    return f'"{text.translate(_ESCAPE_TABLE)}"'


def _unescape_strings(literals: str, encoding: str) -> str:
    """Return the value of adjacent string literals. A numeric escape is a byte in `encoding`."""

    def replace_escape(match: re.Match[str]) -> str:
        if not match[1]:
            return "" if match[2].endswith("\n") else _ESCAPED_CHARACTERS.get(match[2], match[0])
        numbers = match[1].split("\\")[1:]
        data = bytes((int(number[1:], 16) if number[0] == "x" else int(number, 8)) & 0xFF for number in numbers)
        return data.decode(encoding, "replace")

    return "".join(_ESCAPE.sub(replace_escape, literal[1:-1]) for literal in _STRING.findall(literals))


def _create_syntax_error(text: str, offset: int, message: str) -> InputError:
    offset = len(text) - len(text[offset:].lstrip())
    return InputError(f"line {text.count('\n', 0, offset) + 1}: {message}")


def _iter_entry_tokens(text: str) -> Iterator[tuple[list[re.Match[str]], list[re.Match[str]]]]:
    """Check the syntax, and yield the comments and the keywords of each entry that is not obsolete."""
    comments: list[re.Match[str]] = []
    entry: tuple[list[re.Match[str]], list[re.Match[str]]] | None = None
    offset, previous_keyword = 0, "msgstr"
    while (token := _TOKEN.match(text, offset)) and token.lastgroup:
        offset = token.end()
        if token["comment"]:
            if token["comment"].startswith("#~"):  # The comments before an obsolete entry are its own.
                comments.clear()
            else:
                comments.append(token)
            continue
        keyword = token["keyword"] + "[]" * bool(token["form"])
        is_first = previous_keyword.startswith("msgstr") and not keyword.startswith("msgstr")
        if keyword not in _NEXT_KEYWORDS[previous_keyword] or not (entry or is_first):
            if entry and not previous_keyword.startswith("msgstr") and not keyword.startswith("msgstr"):
                break
            message = f"{keyword} is not valid after {previous_keyword}" if entry else "a msgid must come before this"
            raise _create_syntax_error(text, token.start(), message)
        if is_first:
            if entry:
                yield entry
            entry = None if keyword == "domain" else (comments, [])
        if entry:
            entry[1].append(token)
        comments, previous_keyword = [], keyword if entry else "msgstr"
    if not token:
        raise _create_syntax_error(text, offset, "not valid in a PO file; a string may be missing a quote")
    if entry and not previous_keyword.startswith("msgstr"):
        raise _create_syntax_error(text, entry[1][0].start(), "this entry has no msgstr")
    if entry:
        yield entry


def _build_entry(comments: Sequence[re.Match[str]], keywords: Sequence[re.Match[str]], encoding: str) -> PoEntry:
    values = [(token["keyword"], _unescape_strings(token["strings"], encoding)) for token in keywords]
    msgstr_tokens = [token for token in keywords if token["keyword"] == "msgstr"]
    flag_comments = [token for token in comments if token["comment"].startswith("#,")]
    # The flags precede the `#|` comments, which hold the previous msgid.
    previous_comments = [token.start("comment") for token in comments if token["comment"].startswith("#|")]
    flags_offset = (
        flag_comments[-1].start("comment") + len("#,")
        if flag_comments
        else min(previous_comments, default=keywords[0].start("keyword"))
    )
    values_by_keyword = dict(values)
    return PoEntry(
        values_by_keyword.get("msgctxt"),
        values_by_keyword["msgid"],
        values_by_keyword.get("msgid_plural"),
        [value for keyword, value in values if keyword == "msgstr"],
        [flag for token in flag_comments for flag in token["comment"][2:].replace(",", " ").split()],
        "\n".join(token["comment"][1:].strip() for token in comments if token["comment"][1:2] in ("", " ", "\t")),
        comments[0].start("comment") if comments else keywords[0].start("keyword"),
        keywords[0].start("keyword"),
        flags_offset,
        bool(flag_comments),
        msgstr_tokens[0].start("keyword"),
        msgstr_tokens[-1].end(),
    )


def parse_po_catalog(text: str) -> PoCatalog:
    header, entries, encoding = None, [], "utf-8"
    for comments, keywords in _iter_entry_tokens(text):
        entry = _build_entry(comments, keywords, encoding)
        if not entry.is_header:
            entries.append(entry)
        elif not header:
            header = entry
            encoding = get_codec_name(PoCatalog(header, []).charset) or encoding
    return PoCatalog(header, entries)
