"""Reading files and streams, whole or by lines. U+2028 and the like never end a line."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import chain, islice, zip_longest
from pathlib import Path, PurePath

from reordernat.errors import InputError
from reordernat.fileio.compression import DECOMPRESSION_ERRORS, is_compressed, wrap_stream
from reordernat.fileio.encoding import BYTE_ORDER_MARK, decode_blocks, resolve_encoding

MAX_LINE_LENGTH = 1_000_000
"""The longest line, in characters, that is read or translated."""

_BLOCK_SIZE = 1 << 18


def get_content_suffix(path: PurePath) -> str:
    """Return the suffix in lower case, ignoring that of a compression such as `.gz`."""
    return (PurePath(path.stem) if is_compressed(path) else path).suffix.lower()


@contextmanager
def open_binary(path: Path) -> Iterator[BufferedIOBase]:
    """Open a file for reading, and decompress it if its suffix names a compression."""
    with path.open("rb") as file, wrap_stream(file, path, "rb") as stream:
        yield stream


def _read_blocks(stream: BufferedIOBase) -> Iterator[bytes]:
    """Yield bytes as soon as they are available."""
    try:
        while block := stream.read1(_BLOCK_SIZE):
            yield block
    except DECOMPRESSION_ERRORS as error:
        raise InputError(str(error)) from None


def read_bytes(stream: BufferedIOBase, max_size: int) -> bytes:
    """Read a whole stream. Stop with an error as soon as it exceeds `max_size` bytes."""
    blocks, size = [], 0
    for block in _read_blocks(stream):
        if (size := size + len(block)) > max_size:
            raise InputError(f"larger than the limit of {max_size:,} bytes")
        blocks.append(block)
    return b"".join(blocks)


def read_line_batches(stream: BufferedIOBase, filename: str, encoding: str | None = None) -> Iterator[list[str]]:
    """Yield the complete lines that are available, without their LF: many from a file, one from a terminal.

    The lines before an invalid one are yielded before the error is raised.
    """
    line_count, partial_line = 0, ""
    encoding = encoding and resolve_encoding(b"", encoding)
    try:
        blocks = _read_blocks(stream)
        first_block = next(blocks, b"")
        for text in decode_blocks(chain([first_block], blocks), resolve_encoding(first_block, encoding)):
            # A byte order mark can also start a later line, where files were concatenated.
            *lines, partial_line = (line.removeprefix(BYTE_ORDER_MARK) for line in (partial_line + text).split("\n"))
            # A block is shorter than the limit, so only a line that began in an earlier block can exceed it.
            if len((lines[0] if lines else partial_line).removesuffix("\r")) > MAX_LINE_LENGTH:
                raise InputError(f"longer than the limit of {MAX_LINE_LENGTH:,} characters")
            if lines:
                yield lines
            line_count += len(lines)
    except InputError as error:
        raise InputError(f"{filename}, line {line_count + 1}: {error}", parameter=error.parameter) from None
    if partial_line:
        yield [partial_line]


def reject_cr_line_endings(text: str) -> None:
    """Raise an error if the whole file `text` has several lines that end in CR, and no LF."""
    if "\n" not in text and "\r" in text.strip():
        raise InputError("line 1: its lines end in CR alone; save it with LF or CRLF")


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a file, without their line endings. In a file with no LF before its end, CR ends a line."""
    with open_binary(path) as stream:
        batches = read_line_batches(stream, str(path), encoding)
        lines = (line.removesuffix("\r") for line in chain.from_iterable(batches))
        first_lines = list(islice(lines, 2))
        yield from first_lines[0].split("\r") if len(first_lines) == 1 else chain(first_lines, lines)


def read_parallel(*paths: Path, encoding: str | None = None) -> Iterator[tuple[str, ...]]:
    """Yield a tuple with one line of each file, and raise an error at the end if the line counts differ."""
    row_count = 0
    extra_counts = [0] * len(paths)
    for row in zip_longest(*(read_lines(path, encoding) for path in paths)):
        if None in row:
            extra_counts = [count + (line is not None) for count, line in zip(extra_counts, row, strict=True)]
        else:
            row_count += 1
            yield row
    if any(extra_counts):
        counts = ", ".join(f"{path} has {row_count + count}" for path, count in zip(paths, extra_counts, strict=True))
        raise InputError(f"the files must have the same number of lines: {counts}")
