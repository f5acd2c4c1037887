"""Converting between bytes and text."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

import webencodings

from reordernat.errors import InputError

BYTE_ORDER_MARK = "\ufeff"
SIMPLIFY_PUNCTUATION = "reordernat.simplify_punctuation"
"""An error handler that encodes typographic punctuation as ASCII, for a format in which quotes are not syntax."""
_ASCII_PUNCTUATION = (
    dict.fromkeys("„“”«»", '"')
    | dict.fromkeys("‚‘’‹›", "'")
    | dict.fromkeys("‐‑–—−", "-")
    | dict.fromkeys("\u00a0\u202f", " ")
    | {"…": "..."}
)


def resolve_encoding(first_bytes: bytes, encoding: str | None) -> str:
    """Return the encoding of the byte order mark in `first_bytes` if it has one, or else `encoding`, or else UTF-8."""
    encoding = encoding or "utf-8"
    try:
        " ".encode(encoding)
    except LookupError, ValueError:
        raise InputError(f"encoding={encoding!r} is not a known text encoding", parameter="encoding") from None
    codec = codecs.lookup(encoding)
    if codec.name.startswith("utf-32"):  # Its byte order mark starts with that of UTF-16.
        return encoding
    return webencodings.decode(first_bytes[:3], webencodings.Encoding(encoding, codec))[1].name


def decode_blocks(blocks: Iterable[bytes], encoding: str) -> Iterator[str]:
    """Yield the text of each block, including any byte order mark.

    The text before an invalid byte is yielded before the error is raised, so that the caller can count its lines.
    """
    decoder = codecs.getincrementaldecoder(encoding)()
    for block in chain(blocks, [b""]):
        try:
            text, nul, _ = decoder.decode(block, final=not block).partition("\0")
        except UnicodeDecodeError as error:
            yield error.object[: error.start].decode(encoding, "replace")
            raise InputError(
                f"not valid {encoding.upper()}; set encoding to the file's encoding", parameter="encoding"
            ) from None
        except UnicodeError as error:  # A codec such as UTF-16 or IDNA can reject its input without an offset.
            raise InputError(f"not valid {encoding.upper()} ({error})", parameter="encoding") from None
        yield text
        if nul:
            raise InputError(
                "contains a NUL character; if the file is UTF-16, set encoding to 'utf-16'", parameter="encoding"
            )


def decode_text(data: bytes, encoding: str) -> str:
    """Decode a whole file. An error names the line."""
    texts: list[str] = []
    try:
        for text in decode_blocks([data], encoding):
            texts.append(text)
    except InputError as error:
        line_number = sum(text.count("\n") for text in texts) + 1
        raise InputError(f"line {line_number}: {error}", parameter=error.parameter) from None
    return "".join(texts)


def _simplify_punctuation(error: UnicodeError) -> tuple[str, int]:
    if isinstance(error, UnicodeEncodeError) and (text := _ASCII_PUNCTUATION.get(error.object[error.start])):
        return text, error.start + 1
    raise error


codecs.register_error(SIMPLIFY_PUNCTUATION, _simplify_punctuation)


def encode_text(text: str, encoding: str, errors: str = "strict") -> bytes:
    """Encode a translation. `errors` is a `codecs` error handler, for a format that can escape any character."""
    try:
        return text.encode(encoding, errors)
    except UnicodeEncodeError as error:
        raise InputError(
            f"encoding={encoding!r} cannot represent {error.object[error.start]!r} in the translation; "
            "save the file as UTF-8"
        ) from None
