"""The base classes of catalog formats."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from reordernat.errors import InputError
from reordernat.fileio.lines import reject_cr_line_endings
from reordernat.formats.base import Document, FormatOptions, TextFormat
from reordernat.formats.catalogs.entries import Entry, create_syntax_error, iter_leaves
from reordernat.formats.edits import Edit, apply_edits
from reordernat.formats.messages.message import Message
from reordernat.languages import get_primary_subtag
from reordernat.text.segment import Segment


class Catalog(NamedTuple):
    text: str
    root: Entry


class _Skeleton(NamedTuple):
    text: str
    messages: list[tuple[int, int, Message]]
    """Each with the range of `text` that it replaces."""


class KeyedFormat[S](TextFormat[S]):
    """A format whose translated files can be updated entry by entry."""

    is_bilingual = False
    """Whether an entry holds both its source and its translation. Only entries without a translation are filled."""
    is_multilingual = False
    """Whether one file holds the translations into several languages."""
    is_reindentable = False
    """Whether changing the indentation of an entry's lines leaves its value unchanged."""

    @abstractmethod
    def parse_entries(self, text: str, options: FormatOptions) -> Entry:
        """Return the root container of a source file or a translated file."""

    def adapt_structure(self, catalog: Catalog, options: FormatOptions) -> Iterable[Edit]:
        """Return the edits, apart from translation, that the target language needs: its code, its plural keys."""
        return catalog.root.structure_edits

    def parse_catalog(self, text: str, options: FormatOptions) -> Catalog:
        reject_cr_line_endings(text)
        return Catalog(text, self.parse_entries(text, options))

    def parse_source(self, text: str, options: FormatOptions) -> Catalog:
        """Return the catalog with the structure of its translation, but still the source text."""
        catalog = self.parse_catalog(text, options)
        edits = list(self.adapt_structure(catalog, options))
        return self.parse_catalog(apply_edits(text, edits), options) if edits else catalog

    def parse_output(self, text: str, source: Catalog, options: FormatOptions) -> Catalog:
        """Return the catalog of an existing translation, into which `source` is to be merged."""
        return self.parse_catalog(text, options)

    def get_notes(self, catalog: Catalog, entry: Entry) -> str:
        """Return everything in an entry, apart from its value, that a translator may have written."""
        comments = catalog.text[entry.outer_start : entry.start] + catalog.text[entry.end : entry.outer_end]
        return " ".join(f"{comments} {entry.notes}".split())

    @abstractmethod
    def build_document(self, catalog: Catalog, entries: Iterable[Entry], options: FormatOptions) -> Document[S]:
        """Return the document that translates `entries` and copies the rest of `catalog`."""


class CatalogFormat(KeyedFormat[_Skeleton]):
    """A keyed format that is translated by replacing the fields of its entries."""

    def build_document(self, catalog: Catalog, entries: Iterable[Entry], options: FormatOptions) -> Document[_Skeleton]:
        messages = []
        segments: list[Segment] = []
        for field in (field for entry in entries for field in entry.fields):
            try:
                message = field.parse_message()
                for segment in message.segments:
                    segment.text.encode()
            except UnicodeEncodeError:
                raise create_syntax_error(catalog.text, field.start, "an escape is a lone surrogate") from None
            except InputError as error:
                raise create_syntax_error(catalog.text, field.start, error) from None
            if message.segments or message.is_restructured:
                messages.append((field.start, field.end, message))
                segments += message.segments
        return Document(segments, _Skeleton(catalog.text, messages))

    def parse_text(self, text: str, options: FormatOptions) -> Document[_Skeleton]:
        catalog = self.parse_source(text, options)
        entries = (entry for _, entry in iter_leaves(catalog.root) if not self.is_bilingual or entry.is_incomplete)
        return self.build_document(catalog, entries, options)

    def render_text(self, document: Document[_Skeleton], translations: Sequence[Segment]) -> str:
        remaining = iter(translations)
        edits = []
        for start, end, message in document.skeleton.messages:
            targets = list(islice(remaining, len(message.segments)))
            if message.is_restructured or targets != list(message.segments):
                edits.append(Edit(start, end, message.render(targets)))
        return apply_edits(document.skeleton.text, edits)


def check_language(declared: str | None, expected: str | None, side: str) -> None:
    """Raise an error if a file declares a language other than the model's. `side` is `source` or `target`."""
    if declared and expected and get_primary_subtag(declared) != get_primary_subtag(expected):
        raise InputError(f"the file's {side} language is {declared}, but the model has {side}_lang={expected!r}")
