"""gettext catalogs as keyed entries, so that they can be updated. `formats.po` translates them."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from reordernat.errors import InputError
from reordernat.fileio.po import PoEntry, parse_po_catalog
from reordernat.formats.base import Document, FormatOptions
from reordernat.formats.catalogs.base import Catalog, KeyedFormat, check_language
from reordernat.formats.catalogs.entries import Entry, Field, create_root, index_children
from reordernat.formats.edits import Edit, apply_edits
from reordernat.formats.messages.message import Message, create_constant
from reordernat.formats.po import PoFormat

_OBSOLETE_ENTRY = re.compile(
    r'^(?:#~(?:\|| ?(?:msgctxt|msgid|"))[^\n]*+\n)++(?:#~ ?(?:msgstr|")[^\n]*+(?:\n|\Z))*+', re.MULTILINE
)
_OBSOLETE_PREFIX = re.compile(r"^#~(?:\|[^\n]*+\n| ?)", re.MULTILINE)


class PoCatalogFormat(PoFormat, KeyedFormat[Any]):
    is_bilingual = True

    def parse_entries(self, text: str, options: FormatOptions) -> Entry:
        catalog = parse_po_catalog(text)
        check_language(catalog.language, options.target_lang, "target")
        entries = [
            Entry(
                entry.msgid if entry.msgctxt is None else f"{entry.msgctxt}\x04{entry.msgid}",
                entry.start,
                entry.msgstr_end,
                value=repr(["fuzzy" in entry.flags, *entry.msgstrs]) if any(entry.msgstrs) else None,
                fields=[Field(entry.msgstr_start, entry.msgstr_end, partial(_create_empty_msgstr, entry))],
                source=entry.msgid_plural or "",
                is_incomplete=not any(entry.msgstrs),
                notes=entry.translator_comment,
                comment_start=entry.comment_start,
            )
            for entry in catalog.entries
        ]
        return create_root(text, entries)

    def parse_output(self, text: str, source: Catalog, options: FormatOptions) -> Catalog:
        """Reactivate each obsolete entry that the source has again, since msgfmt rejects a message that is both."""
        output = self.parse_catalog(text, options)
        missing_names = index_children(source.root).keys() - index_children(output.root).keys()

        def reactivate(match: re.Match[str]) -> str:
            entry_text = _OBSOLETE_PREFIX.sub("", match[0])
            try:
                names = index_children(self.parse_entries(entry_text, options))
            except InputError:
                return match[0]
            return match[0] if missing_names.isdisjoint(names) else entry_text

        new_text = _OBSOLETE_ENTRY.sub(reactivate, text) if missing_names else text
        return output if new_text == text else self.parse_catalog(new_text, options)

    def get_notes(self, catalog: Catalog, entry: Entry) -> str:
        """The other comments are extracted from the program, and msgmerge rewrites them."""
        return entry.notes

    def build_document(self, catalog: Catalog, entries: Iterable[Entry], options: FormatOptions) -> Document[Any]:
        """`PoFormat` fills every entry that has no translation, so remove those of `entries`."""
        fields = [field for entry in entries if entry.value is not None for field in entry.fields]
        edits = [Edit(field.start, field.end, field.parse_message().render([])) for field in fields]
        return self.parse_text(apply_edits(catalog.text, edits), options)


def _create_empty_msgstr(entry: PoEntry) -> Message:
    return create_constant('msgstr ""' if entry.msgid_plural is None else 'msgstr[0] ""')
