"""Compressed files, which are recognized by their last suffix."""

import gzip
import lzma
import zlib
from bz2 import BZ2File
from collections.abc import Callable
from compression.zstd import ZstdError, ZstdFile
from io import BufferedIOBase
from pathlib import PurePath

DECOMPRESSION_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, ZstdError)
"""What reading a corrupt file raises. gzip and bz2 raise OSError."""

_STREAM_FACTORIES: dict[str, Callable[..., BufferedIOBase]] = {
    # An empty name and mtime=0 keep the temporary file's name and the time out of the header.
    ".gz": lambda stream, mode: gzip.GzipFile("", mode, fileobj=stream, mtime=0),
    ".bz2": BZ2File,
    ".xz": lzma.LZMAFile,
    ".zst": ZstdFile,
}


def is_compressed(path: PurePath) -> bool:
    return path.suffix.lower() in _STREAM_FACTORIES


def wrap_stream(stream: BufferedIOBase, path: PurePath, mode: str) -> BufferedIOBase:
    """Return a stream that reads (`mode="rb"`) or writes (`"wb"`) `stream` with the compression that `path` names."""
    return _STREAM_FACTORIES[path.suffix.lower()](stream, mode) if is_compressed(path) else stream
