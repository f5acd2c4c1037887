"""Plain text as a whole file, as the server receives it. The command line streams plain text by lines instead."""

from collections.abc import Sequence

from reordernat.fileio.encoding import SIMPLIFY_PUNCTUATION
from reordernat.formats.base import Document, FormatOptions, TextFormat
from reordernat.text.segment import Segment


class PlainTextFormat(TextFormat[None]):
    """The whole text is one segment, since the pipeline keeps the line breaks and whitespace of any segment."""

    encoding_errors = SIMPLIFY_PUNCTUATION

    def parse_text(self, text: str, options: FormatOptions) -> Document[None]:
        return Document([Segment(text)], None)

    def render_text(self, document: Document[None], translations: Sequence[Segment]) -> str:
        return translations[0].text
