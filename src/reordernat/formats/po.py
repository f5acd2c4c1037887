"""gettext catalogs. Untranslated entries are filled and marked fuzzy, and everything else is copied."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex
from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from reordernat.errors import InputError
from reordernat.fileio.lines import reject_cr_line_endings
from reordernat.fileio.po import (
    PoCatalog,
    PoEntry,
    escape_string,
    find_po_encoding,
    get_codec_name,
    parse_plural_rule,
    parse_po_catalog,
)
from reordernat.formats.base import Document, FormatOptions, TextFormat
from reordernat.formats.edits import Edit, apply_edits
from reordernat.formats.markup import MarkupToken, build_segment, serialize_segment
from reordernat.formats.po_directives import (
    JAVA_APOSTROPHE,
    get_directive_pattern,
    is_compatible_singular,
    preserves_directives,
)
from reordernat.languages import get_primary_subtag
from reordernat.text.segment import InlineCodeKind, Segment, split_lines

_UTF8_CONTENT_TYPE = "text/plain; charset=UTF-8"
_RESERVED_MESSAGES = ("translator-credits", "translator_credits", "default:LTR", "default:mm", "calendar:MY")
_RESERVED_CONTEXTS = ("NAME OF TRANSLATORS", "EMAIL OF TRANSLATORS")
"""GNOME and KDE use these entries for the translators' names and for locale settings."""
_COMMON_DIRECTIVE = re.compile(r"%(?:\(\w++\)|\d\$)?[-.\d]*+l{0,2}[sdiufx]|%%|\{\w*+\}")
"""The pipeline protects these in any text, and keeps the order of those that have no name."""
_COLUMN_GAP = re.compile(r"((?<=[^\s.!?:])  ++(?=\S)|(?<=[.!?:])   ++(?=\S))")
"""The spaces that align the columns of a usage message. Each column is a segment."""
_MARKUP = regex.compile(
    r"(?P<reset>\x1b\[0?m)|(?P<style>\x1b\[[\d;]*+m)|(?P<control>\x1b\[[\d;?]*+[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f])"
    # reStructuredText's roles, links and literals; POD's sequences, which po4a uses for manual pages.
    r"|(?P<object>(?<![\w:])(?::[\w.-]++){1,3}:`[^`]++`|``[^`]++``|`[^`]++`__?|\b[CEFLS]<[^<>]*+>|\b[BI]<[-/.][^<>]*+>)"
    r"|\b(?P<start>[BI]<)(?=[^<>]++>)"
    r"|(?P<wrap>(?<=[^\n\t]{19}[\p{L},])\n(?=\p{Ll}))"
)


class _Skeleton(NamedTuple):
    text: str
    catalog: PoCatalog
    header_fields: dict[str, str]
    """The new values of header fields."""
    untranslated_entries: list[tuple[PoEntry, list[str]]]
    """Each with the source text of each of its msgstr forms."""


class PoFormat(TextFormat[_Skeleton]):
    def find_declared_encoding(self, data: bytes) -> str | None:
        return find_po_encoding(data)

    def parse_text(self, text: str, options: FormatOptions) -> Document[_Skeleton]:
        reject_cr_line_endings(text)
        catalog = parse_po_catalog(text)
        _check_language(catalog.language, options.target_lang)
        entries = list(filter(_is_untranslated, catalog.entries))
        fields = _complete_header(catalog, options.target_lang) if entries else {}
        singular_flags = []
        if any(entry.msgid_plural is not None for entry in entries):
            singular_flags = _find_singular_forms(fields.get("Plural-Forms", catalog.get_field("Plural-Forms")))
        entry_sources = [(entry, _get_sources(entry, singular_flags)) for entry in entries]
        segments = [
            _build_message_segment(column, entry)
            for entry, sources in entry_sources
            for source in sources
            for column in _COLUMN_GAP.split(source)[::2]
        ]
        return Document(segments, _Skeleton(text, catalog, fields, entry_sources))

    def render_text(self, document: Document[_Skeleton], translations: Sequence[Segment]) -> str:
        text, catalog, fields, entries = document.skeleton
        line_ending = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        remaining_translations = iter(translations)
        edits: list[Edit] = []
        for entry, sources in entries:
            targets = [_render_message(source, remaining_translations, entry) for source in sources]
            # A message that would crash the program, or that msgfmt would reject, is left for a person to translate.
            if all(_is_valid_translation(entry, *pair) for pair in zip(sources, targets, strict=True)):
                edits += _iter_entry_edits(text, entry, targets, line_ending)
        if header := catalog.header:
            if not _can_keep_charset(text, catalog.charset, "".join(edit.replacement for edit in edits)):
                fields = fields | {"Content-Type": _UTF8_CONTENT_TYPE}
            new_header = _set_header_fields(text[header.msgstr_start : header.msgstr_end], fields, line_ending)
            edits.append(Edit(header.msgstr_start, header.msgstr_end, new_header))
        return apply_edits(text, edits)

    def get_output_encoding(self, input_encoding: str, skeleton: _Skeleton, translated_text: str) -> str:
        was_utf8 = get_codec_name(skeleton.catalog.charset) == "utf-8"
        is_utf8 = find_po_encoding(translated_text.encode()) == "utf-8"
        return "utf-8" if is_utf8 and not was_utf8 else input_encoding


def _check_language(catalog_language: str | None, target_lang: str | None) -> None:
    if catalog_language and not target_lang:
        raise InputError(
            f"the catalog is for {catalog_language}, but the model has target_lang=None; set it in its settings.json"
        )
    if catalog_language and target_lang and get_primary_subtag(catalog_language) != get_primary_subtag(target_lang):
        raise InputError(f"the catalog is for {catalog_language}, but the model translates into {target_lang}")


def _is_untranslated(entry: PoEntry) -> bool:
    is_reserved = entry.msgid in _RESERVED_MESSAGES or entry.msgctxt in _RESERVED_CONTEXTS
    return bool(entry.msgid) and not any(entry.msgstrs) and not is_reserved


def _complete_header(catalog: PoCatalog, target_lang: str | None) -> dict[str, str]:
    """Return the fields that a template leaves open. msgfmt rejects a catalog without a charset or plural forms."""
    fields = {}
    locale_name = (target_lang or "").replace("-", "_")
    if locale_name and catalog.get_field("Language") == "":
        fields["Language"] = locale_name
    if catalog.charset == "CHARSET":
        fields["Content-Type"] = _UTF8_CONTENT_TYPE
    plural_forms = catalog.get_field("Plural-Forms") or ""
    if not re.search(r"nplurals\s*+=\s*+\d", plural_forms) and any(e.msgid_plural is not None for e in catalog.entries):
        try:
            fields["Plural-Forms"] = get_plural(locale_name).plural_forms
        except UnknownLocaleError, ValueError:
            raise InputError(
                f"the catalog has plurals but no Plural-Forms, and none are known for target_lang={target_lang!r}; "
                "add that header"
            ) from None
    return fields


def _can_keep_charset(text: str, charset: str | None, new_text: str) -> bool:
    """msginit declares ASCII or the locale's legacy charset, which has no effect while the catalog is all ASCII."""
    if new_text.isascii() or (charset or "").upper() in ("UTF-8", "UTF8"):
        return True
    codec_name = get_codec_name(charset)
    if text.isascii() or codec_name is None or codec_name == "utf-8":
        return False
    return new_text.encode(codec_name, "replace").decode(codec_name) == new_text


def _set_header_fields(header: str, fields: Mapping[str, str], line_ending: str) -> str:
    """Edit the source text of the header's msgstr, in which a field may be wrapped over several strings."""
    for name, value in fields.items():
        field = escape_string(f"{name}: {value}")[1:-1]
        if match := re.search(rf'(?:(?<=")|(?<=\\n)){name}:(?:[^\\]|\\[^n])*?(?=\\n|"\Z)', header, re.IGNORECASE):
            header = header[: match.start()] + field + header[match.end() :]
        else:
            strings = header.removeprefix("msgstr").strip().removeprefix('""').strip()
            header = line_ending.join(filter(None, ['msgstr ""', f'"{field}\\n"', strings]))
    return header


def _find_singular_forms(plural_forms: str | None) -> list[bool]:
    """Return whether each plural form is used for the count 1 alone, and so translates the singular message."""
    form_count, get_form = parse_plural_rule(plural_forms)
    return [{count for count in range(1, 200) if get_form(count) == form} == {1} for form in range(form_count)]


def _get_sources(entry: PoEntry, singular_flags: Sequence[bool]) -> list[str]:
    if (plural := entry.msgid_plural) is None:
        return [entry.msgid]
    singular = entry.msgid if is_compatible_singular(entry.msgid, plural, entry.flags) else plural
    return [singular if is_singular else plural for is_singular in singular_flags]


def _tokenize_markup(text: str) -> Iterator[MarkupToken]:
    """Yield the text and the codes of terminal escapes, of documentation markup, and of a line break in a sentence."""
    offset = 0
    for match in _MARKUP.finditer(text):
        if match.start() < offset:
            continue
        yield MarkupToken(None, "", text[offset : match.start()])
        offset = match.end()
        match match.lastgroup:
            case "style" | "reset":
                yield MarkupToken(InlineCodeKind.START if match["style"] else InlineCodeKind.END, match[0], "style")
            case "start":
                content = text[offset : text.index(">", offset)]
                offset += len(content) + 1
                yield MarkupToken(InlineCodeKind.START, match[0])
                yield MarkupToken(None, "", content)
                yield MarkupToken(InlineCodeKind.END, ">")
            case "wrap":
                yield from (MarkupToken(None, "", " "), MarkupToken(InlineCodeKind.LINE_BREAK, ""))
            case group:
                yield MarkupToken(InlineCodeKind.OBJECT if group == "object" else InlineCodeKind.POINT, match[0])
    yield MarkupToken(None, "", text[offset:])


def _build_message_segment(source: str, entry: PoEntry) -> Segment:
    tokens: list[MarkupToken] = []
    offset = 0
    pattern = get_directive_pattern(entry.flags)
    for match in pattern.finditer(source) if pattern else ():
        if not _COMMON_DIRECTIVE.fullmatch(match[0]):
            tokens += _tokenize_markup(source[offset : match.start()])
            is_apostrophe = match[0] == JAVA_APOSTROPHE
            tokens.append(MarkupToken(None, "", "'") if is_apostrophe else MarkupToken(InlineCodeKind.OBJECT, match[0]))
            offset = match.end()
    return build_segment([*tokens, *_tokenize_markup(source[offset:])])._replace(context=entry.msgctxt)


def _serialize_message(segment: Segment, entry: PoEntry) -> str:
    apostrophe = JAVA_APOSTROPHE if "java-format" in entry.flags else "'"
    return "\n".join(
        serialize_segment(line, lambda text: text.replace("'", apostrophe)) for line in split_lines(segment)
    )


def _render_message(source: str, translations: Iterator[Segment], entry: PoEntry) -> str:
    """Consume the translation of each column of `source`."""
    parts = _COLUMN_GAP.split(source)
    parts[::2] = [_serialize_message(next(translations), entry) for _ in parts[::2]]
    return "".join(parts)


def _is_valid_translation(entry: PoEntry, source: str, target: str) -> bool:
    """msgfmt requires that all the strings of an entry, or none, start with a newline, and likewise end with one."""
    strings = (entry.msgid, source, target)
    has_same_newlines = len({(string.startswith("\n"), string.endswith("\n")) for string in strings}) == 1
    return (
        bool(target) and has_same_newlines and preserves_directives(source, target, get_directive_pattern(entry.flags))
    )


def _iter_entry_edits(text: str, entry: PoEntry, targets: Sequence[str], line_ending: str) -> Iterator[Edit]:
    if "fuzzy" not in entry.flags:
        offset = entry.flags_offset
        starts_line = text[offset - 1 : offset] in ("", "\n")
        comment = f"{'' if starts_line else line_ending}#, fuzzy{line_ending}"
        yield Edit(offset, offset, " fuzzy," if entry.has_flags_comment else comment)
    keywords = ["msgstr"] if entry.msgid_plural is None else [f"msgstr[{form}]" for form in range(len(targets))]
    lines = (f"{keyword} {escape_string(target)}" for keyword, target in zip(keywords, targets, strict=True))
    yield Edit(entry.msgstr_start, entry.msgstr_end, line_ending.join(lines))
