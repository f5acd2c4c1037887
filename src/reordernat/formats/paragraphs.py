"""Hard-wrapped plain text, such as an e-mail. Each paragraph is a segment."""

from collections.abc import Sequence

from reordernat.formats.base import Document, FormatOptions, TextFormat
from reordernat.text.segment import Segment
from reordernat.text.wrapping import Paragraph, find_paragraphs, replace_paragraphs

type _Skeleton = tuple[str, list[Paragraph]]


class ParagraphsFormat(TextFormat[_Skeleton]):
    def parse_text(self, text: str, options: FormatOptions) -> Document[_Skeleton]:
        paragraphs = find_paragraphs(text)
        return Document([Segment(paragraph.text) for paragraph in paragraphs], (text, paragraphs))

    def render_text(self, document: Document[_Skeleton], translations: Sequence[Segment]) -> str:
        return replace_paragraphs(*document.skeleton, (translation.text for translation in translations))
