"""Atomic writes by rename: a reader sees the old file or the new one, never a partial file."""

import errno
import hashlib
import json
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MAX_SYMLINK_DEPTH = 40


def find_descriptor(path: Path) -> int | None:
    """Return the file descriptor that `path` denotes, as `/dev/stdout` denotes 1, or None for any other path."""
    descriptor_directory = Path("/dev/fd").resolve()
    for _ in range(_MAX_SYMLINK_DEPTH):
        if path.name.isdecimal() and path.parent.resolve() == descriptor_directory and path.exists():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or a new directory, which becomes `path` if the block succeeds."""
    if (descriptor := find_descriptor(path)) is not None:
        # Opening it again would truncate the file that the shell has redirected it to.
        with tempfile.TemporaryDirectory() as directory, open(descriptor, "wb", closefd=False) as stream:
            yield (temporary_path := Path(directory, path.name))
            stream.write(temporary_path.read_bytes())
        return
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path  # A device or a pipe can only be written in place.
        return
    if error_number := _find_write_error(path):
        raise OSError(error_number, os.strerror(error_number), str(path))
    real_path = path.resolve()
    # The name is truncated so that the temporary name, too, is within the file system's limit of 255 bytes.
    temporary_path = real_path.with_name(f".{real_path.name[:50]}.{int.from_bytes(os.urandom(6))}.tmp")
    try:
        if real_path.exists():  # The replacement of a private file must never be readable by others.
            temporary_path.touch(0o600, exist_ok=False)
        yield temporary_path
        if temporary_path.is_file():
            sync_file(temporary_path)
        if real_path.exists():
            _copy_permissions(real_path, temporary_path)
        temporary_path.replace(real_path)
        sync_directory(real_path.parent)
    except OSError as error:
        # A failed write does not name its file.
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or str(error.filename) == str(temporary_path):
            error.filename = str(path)
        raise
    finally:
        _remove_path(temporary_path)


def _find_write_error(path: Path) -> int | None:
    """Return the errno of writing `path` in place. A rename alone would replace even a read-only file."""
    if path.is_dir():
        return errno.EISDIR
    if not path.parent.is_dir():
        return errno.ENOENT
    if path.exists() and not (stat.S_IMODE(path.stat().st_mode) & 0o222 and os.access(path, os.W_OK)):
        return errno.EACCES
    return None


def _copy_permissions(source: Path, destination: Path) -> None:
    """Copy the mode and the extended attributes and, as far as this user may, the group and the owner."""
    status = source.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(destination, -1, status.st_gid)
            os.chown(destination, status.st_uid, -1)
    shutil.copystat(source, destination)
    os.utime(destination)


def _remove_path(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():  # On a read-only file system, unlinking fails even for a missing file.
        path.unlink()


def remove_temporary_files(directory: Path) -> None:
    """Remove the temporary files of a process that was killed inside `write_atomically`."""
    for temporary_path in directory.glob(".*.[0-9]*.tmp"):
        _remove_path(temporary_path)


def sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sync_directory(path: Path) -> None:
    """Make a rename in `path` durable. Windows and some network file systems cannot sync a directory."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_bytes(path: Path, data: bytes) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
