"""The interface of a document format. A format owns its encoding, and never calls a translator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

from reordernat.errors import InputError
from reordernat.fileio.encoding import BYTE_ORDER_MARK, decode_text, encode_text, resolve_encoding
from reordernat.text.segment import Segment

MAX_DOCUMENT_LENGTH = 50_000_000
"""In characters."""
MAX_DOCUMENT_SIZE = 4 * MAX_DOCUMENT_LENGTH
"""In bytes: what a document of the maximum length can take in any encoding."""

type Columns = str | int | Sequence[str | int] | None
"""Header names, or numbers from 1. A string is a comma-separated list of them."""


class FormatOptions(NamedTuple):
    """Everything but the content that parsing may depend on."""

    target_lang: str | None = None
    encoding: str | None = None
    """The encoding that the user named, if any."""
    columns: Columns = None
    """The columns of a table that are translated."""
    source_lang: str | None = None
    find_link_fragments: Callable[[], Set[str]] = frozenset
    """Returns the ids that the other documents of a project link to."""


class Document[S](NamedTuple):
    segments: Sequence[Segment]
    """All the translatable text."""
    skeleton: S
    """Whatever else the format needs to write the document again. Only the format reads it."""
    encoding: str | None = None
    """The encoding that the text was decoded from, or None if the content was a string."""
    has_byte_order_mark: bool = False


class Format[S](ABC):
    """A stateless parser and renderer. `S` is the type of its skeleton."""

    @abstractmethod
    def parse(self, content: str | bytes, options: FormatOptions) -> Document[S]:
        """Extract the segments of a file's bytes, or of a string from `Translator.translate`.

        Invalid content raises an InputError, which starts with `line N:` if possible. So does a string, if the format
        is binary.
        """

    @abstractmethod
    def render(self, document: Document[S], translations: Sequence[Segment]) -> str | bytes:
        """Return the content, as the type that was parsed, with each segment replaced by its translation.

        A translation is plain text, which this method must escape.
        """


class TextFormat[S](Format[S]):
    """A format whose files are text. This class handles the encoding, the byte order mark and the size limit."""

    encoding_errors = "strict"
    """The `codecs` error handler for a character that the file's encoding cannot represent."""

    @abstractmethod
    def parse_text(self, text: str, options: FormatOptions) -> Document[S]:
        """Return the segments and the skeleton of `text`, which has no byte order mark."""

    @abstractmethod
    def render_text(self, document: Document[S], translations: Sequence[Segment]) -> str:
        """Return the translated text. What is not translated must stay as it was, character for character."""

    def find_declared_encoding(self, data: bytes) -> str | None:
        """Return the encoding that the file itself names, if the format has such a declaration."""
        return None

    def get_input_encoding(self, data: bytes, options: FormatOptions) -> str:
        """A byte order mark takes precedence over the user's encoding, and that over the file's declaration."""
        return resolve_encoding(data, options.encoding or self.find_declared_encoding(data))

    def get_output_encoding(self, input_encoding: str, skeleton: S, translated_text: str) -> str:
        return input_encoding

    def decode(self, content: str | bytes, options: FormatOptions) -> Document[str]:
        """Return a document without segments, whose skeleton is the text without its byte order mark."""
        encoding = None
        if isinstance(content, bytes):
            encoding = self.get_input_encoding(content, options)
            content = decode_text(content, encoding)
        elif not isinstance(content, str):
            raise TypeError(f"a document must be str or bytes, not {type(content).__name__}")
        if len(content) > MAX_DOCUMENT_LENGTH:
            raise InputError(f"the document is longer than the limit of {MAX_DOCUMENT_LENGTH:,} characters")
        return Document((), content.removeprefix(BYTE_ORDER_MARK), encoding, content.startswith(BYTE_ORDER_MARK))

    def parse(self, content: str | bytes, options: FormatOptions) -> Document[S]:
        decoded = self.decode(content, options)
        document = self.parse_text(decoded.skeleton, options)
        return document._replace(encoding=decoded.encoding, has_byte_order_mark=decoded.has_byte_order_mark)

    def render(self, document: Document[S], translations: Sequence[Segment]) -> str | bytes:
        return self.encode(document, self.render_text(document, translations))

    def encode(self, document: Document[S], text: str) -> str | bytes:
        """Return the result of `render_text` as the type that was parsed, with any byte order mark."""
        text = BYTE_ORDER_MARK * document.has_byte_order_mark + text
        if document.encoding is None:
            return text
        encoding = self.get_output_encoding(document.encoding, document.skeleton, text)
        return encode_text(text, encoding, self.encoding_errors)
