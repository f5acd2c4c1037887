"""The input and output of a command: a file, or a standard stream."""

import errno
import os
import signal
import stat
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import NoReturn, TextIO, cast

from reordernat.errors import SettingsError
from reordernat.fileio.atomic import find_descriptor, write_atomically
from reordernat.fileio.compression import wrap_stream
from reordernat.fileio.lines import open_binary

_STANDARD_STREAM = Path("-")


def _get_binary_stream(stream: TextIO | None, name: str) -> BufferedIOBase:
    if stream is None:
        raise OSError(errno.EBADF, "it is closed", name)
    return cast(BufferedIOBase, stream.buffer)


def is_stream(path: Path | None) -> bool:
    """Return whether `path` denotes a standard stream, a pipe or a device, rather than a file that can be replaced."""
    if path is None or path == _STANDARD_STREAM or find_descriptor(path) is not None:
        return True
    return path.exists() and not (path.is_file() or path.is_dir())


def is_directory_output(sources: Sequence[Path], output: str | os.PathLike[str]) -> bool:
    """Return whether `output` denotes a directory, by the rules of `cp`."""
    if len(sources) > 1 or any(source.is_dir() for source in sources):
        return True
    return Path(output).is_dir() or os.fspath(output).endswith(("/", os.sep))


@contextmanager
def open_input(path: Path | None) -> Iterator[tuple[BufferedIOBase, str]]:
    """Yield the decompressed stream and its name for error messages. None and `-` mean standard input."""
    if path is None or path == _STANDARD_STREAM:
        yield _get_binary_stream(sys.stdin, "standard input"), "standard input"
    else:
        with open_binary(path) as stream:
            yield stream, str(path)


@contextmanager
def open_output(path: Path | None, input_stream: BufferedIOBase | None = None) -> Iterator[BufferedIOBase]:
    """Yield a stream that compresses as the suffix of `path` says. None and `-` mean standard output.

    A file is replaced only if the block succeeds. A standard stream is written in place, so it must not be the file of
    `input_stream`: a command that appends to its own input never reaches the end of it.
    """
    if path is None or path == _STANDARD_STREAM:
        stream = _get_binary_stream(sys.stdout, "standard output")
        _reject_same_file(input_stream, stream)
        yield stream
    elif (descriptor := find_descriptor(path)) is not None:
        with open(descriptor, "wb", closefd=False) as file:
            _reject_same_file(input_stream, file)
            yield file
    else:
        with (
            exit_on_termination(),
            write_atomically(path) as temporary_path,
            temporary_path.open("wb") as file,
            wrap_stream(file, path, "wb") as stream,
        ):
            yield stream


def _reject_same_file(input_stream: BufferedIOBase | None, output_stream: BufferedIOBase) -> None:
    if input_stream is not None:
        status = os.fstat(input_stream.fileno())
        if stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.fstat(output_stream.fileno())):
            raise SettingsError(
                "the output is redirected to the input file; to replace a file, set output to it", parameter="output"
            )


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, so that `finally` blocks remove the temporary files."""

    def exit_process(number: int, _: object) -> NoReturn:
        sys.exit(128 + number)

    is_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [
        number
        for number in signal.Signals
        if is_main_thread and number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in numbers:
        signal.signal(number, exit_process)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
