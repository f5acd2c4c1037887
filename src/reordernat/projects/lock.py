"""The lock file, which records what was written to each output of a directory, and from which source.

Each change is first appended to a journal, before its output is replaced. A run that is killed therefore leaves no
machine translation that the next run would take for a person's.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from reordernat.errors import InputError
from reordernat.fileio.atomic import write_bytes
from reordernat.projects.ownership import Record, State

LOCK_NAME = ".reordernat.lock"
"""It is hidden because build tools, Android's for one, reject or publish any other file among their resources."""
JOURNAL_NAME = ".reordernat.journal"
LOCK_VERSION = 1
LANGUAGE_SEPARATOR = "\t"
"""A file that holds several languages has a record for each, whose name is the path, this and the language."""


class FileRecord(NamedTuple):
    source: str
    """The path of the source, relative to the lock file."""
    settings_hash: str
    record: Record
    """Of the whole file."""
    entries: Mapping[str, str] | None = None
    """Of a catalog: the formatted record of each key."""


def format_record(record: Record) -> str:
    return " ".join(record).rstrip()


def parse_record(text: str) -> Record:
    source_hash, target_hash, state, *notes_hash = text.split(" ", 3)
    return Record(source_hash, target_hash, State(state), *notes_hash)


def _to_json(file: FileRecord) -> dict[str, object]:
    values = {"source": file.source, "settings": file.settings_hash, "file": format_record(file.record)}
    return values if file.entries is None else values | {"entries": dict(sorted(file.entries.items()))}  # type: ignore[return-value]


def _from_json(name: str, values: Any) -> FileRecord:
    if name.startswith("/") or ".." in name.replace("\\", "/").split("/"):
        raise ValueError(f"{name!r} is outside the directory")
    entries = values.get("entries")
    return FileRecord(str(values["source"]), values["settings"], parse_record(values["file"]), entries)


def _encode_json(value: object, indent: int | None) -> bytes:
    # The escape of a surrogate, which a file name can have, is the same in Python and in JSON.
    return (json.dumps(value, indent=indent, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def read_records(directory: Path) -> dict[str, FileRecord]:
    """Return the records of the lock file in `directory` by the relative path of the output; none if it has none."""
    path = directory / LOCK_NAME
    try:
        content = json.loads(path.read_bytes())
        if content["version"] > LOCK_VERSION:
            raise InputError(f"{path} has version {content['version']}, which requires a newer reordernat")
        return {name: _from_json(name, values) for name, values in content["files"].items()}
    except FileNotFoundError, NotADirectoryError:
        return {}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise create_lock_error(path, error) from None


def create_lock_error(path: Path, cause: Exception) -> InputError:
    return InputError(
        f"{path} is corrupt ({cause}); restore it, or delete it to have every existing translation kept as a person's"
    )


def find_lock_directory(output_directory: Path) -> Path:
    """Return `output_directory`, unless it has no lock file and an ancestor's already covers a file in it."""
    if not (output_directory / LOCK_NAME).exists():
        for ancestor in output_directory.parents:
            prefix = f"{output_directory.relative_to(ancestor).as_posix()}/"
            with suppress(InputError, OSError):
                if any(name.startswith(prefix) for name in read_records(ancestor)):
                    return ancestor
    return output_directory


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Exclude other processes, which may be writing other outputs to the same directory."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(directory, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems cannot lock a directory.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


class LockFile:
    def __init__(self, directory: Path, is_written: Callable[[Path, FileRecord], bool]) -> None:
        """`is_written` tells whether an output has the content that a record of the journal describes."""
        self.directory, self._is_written = directory, is_written
        self.records = self._read()
        self._changes: dict[str, FileRecord | None] = {}
        self._relative_directories: dict[str, str] = {}
        self.used_names: set[str] = set()
        """The outputs that have a source in this run."""

    def get_relative_path(self, path: Path) -> str:
        """Return `path` as the lock file records it."""
        directory, name = os.path.split(path)
        if directory not in self._relative_directories:
            relative_path = Path(directory).resolve()
            with suppress(ValueError):  # On Windows, another drive has no relative path.
                relative_path = relative_path.relative_to(self.directory, walk_up=True)
            self._relative_directories[directory] = "".join(f"{part}/" for part in relative_path.parts)
        return self._relative_directories[directory] + name

    def get_output_path(self, name: str) -> Path:
        return self.directory / PurePosixPath(name.partition(LANGUAGE_SEPARATOR)[0])

    def _read(self) -> dict[str, FileRecord]:
        records = read_records(self.directory)
        with suppress(FileNotFoundError, NotADirectoryError), (self.directory / JOURNAL_NAME).open("rb") as journal:
            for line in journal:
                with suppress(ValueError, LookupError, TypeError, InputError, OSError):  # The last line may be partial.
                    name, values = json.loads(line)
                    file = _from_json(name, values)
                    if self._is_written(self.get_output_path(name), file):
                        records[name] = file
        return records

    @contextmanager
    def record_write(self, name: str, file: FileRecord) -> Iterator[None]:
        """Journal `file`, and make it the record of `name` if the block, which writes the output, succeeds."""
        with _lock_directory(self.directory):
            with (self.directory / JOURNAL_NAME).open("ab") as journal:
                journal.write(_encode_json([name, _to_json(file)], None))
            yield
        self._changes[name] = file

    def set_record(self, name: str, file: FileRecord | None) -> None:
        """Change or, with None, delete the record of an output that is not written."""
        if self.records.get(name) != file:
            self._changes[name] = file

    def save(self) -> None:
        """Merge the changes and the journal into the lock file as it is now."""
        if not self._changes and not (self.directory / JOURNAL_NAME).exists():
            return
        with _lock_directory(self.directory):
            records = sorted((self._read() | self._changes).items())
            files = {name: _to_json(file) for name, file in records if file}
            write_bytes(self.directory / LOCK_NAME, _encode_json({"version": LOCK_VERSION, "files": files}, 1))
            (self.directory / JOURNAL_NAME).unlink(missing_ok=True)
