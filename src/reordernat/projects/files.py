"""Updating one output file: comparing it and its source with the lock file, and writing it."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import Any, NamedTuple, cast

from reordernat.errors import InputError
from reordernat.fileio.atomic import write_atomically
from reordernat.fileio.compression import wrap_stream
from reordernat.fileio.lines import read_bytes, read_line_batches
from reordernat.fileio.streams import open_input
from reordernat.formats.base import MAX_DOCUMENT_SIZE, Document, FormatOptions
from reordernat.formats.catalogs.base import KeyedFormat
from reordernat.formats.registry import PLAIN_TEXT, get_format_name, load_format
from reordernat.projects.catalogs import CatalogUpdate, UpdatePolicy
from reordernat.projects.discovery import FileTask
from reordernat.projects.lock import LANGUAGE_SEPARATOR, LOCK_NAME, FileRecord, LockFile, create_lock_error
from reordernat.projects.ownership import Record, State, compute_hash, hash_text, update_record
from reordernat.projects.report import FileResult, FileStatus
from reordernat.text.segment import Segment

_BLOCK_SIZE = 1 << 20
_ANDROID_ROOT = re.compile(rb"(?:[^<]++|<[?!](?:--(?:[^-]++|-(?!-))*+)?)*+<resources[\s/>]")
_EMPTY_HASH = compute_hash([])


class UpdateContext(NamedTuple):
    """What all the files of one run share."""

    lock: LockFile
    options: FormatOptions
    settings: str
    """Describes everything but the source and its format that a translation depends on."""
    translate_lines: Callable[[list[str]], list[str]]
    on_progress: Callable[[int, int], None] | None
    is_single_file: bool
    overwrite: bool
    check: bool
    accept_edits: bool


class PendingFile(NamedTuple):
    """A file whose segments await translation."""

    segments: Sequence[Segment]
    finish: Callable[[Sequence[Segment]], FileResult]


def hash_file(path: Path, *, is_text: bool) -> str:
    """Line endings do not count in text, since Git may convert them."""
    with path.open("rb", buffering=0) as file:
        return _hash_blocks(iter(partial(file.read, _BLOCK_SIZE), b""), is_text=is_text)


def _hash_blocks(blocks: Iterable[bytes], *, is_text: bool) -> str:
    return compute_hash((block.replace(b"\r", b"") for block in blocks) if is_text else blocks)


def matches_record(path: Path, file: FileRecord) -> bool:
    """Return whether the output `path` is as it was when `file` was recorded."""
    return hash_file(path, is_text=bool(file.settings_hash)) == file.record.target_hash


@contextmanager
def _name_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.with_filename("standard input" if path == Path("-") else str(path)) from None


class FileUpdate:
    def __init__(self, task: FileTask, context: UpdateContext) -> None:
        self._task, self._context = task, context
        self._format_name = get_format_name(task.source) if task.format == "" else task.format
        self._format = load_format(self._format_name) if self._format_name else None
        self._name = context.lock.get_relative_path(task.output)
        if self._name.startswith("../"):
            raise InputError(f"{task.output} is reached through a link that leads out of the output directory")
        if isinstance(self._format, KeyedFormat) and self._format.is_multilingual:
            self._name += f"{LANGUAGE_SEPARATOR}{context.options.target_lang}"
        context.lock.used_names.add(self._name)
        self._old_file = context.lock.records.get(self._name)
        self._settings_hash = hash_text(f"{self._format_name} {context.settings}") if self._format else ""
        self._source_data: bytes | None = None
        self._source_hash = ""
        self._output_hash: str | None = None

    def prepare(self) -> FileResult | PendingFile:
        """Do all that needs no translation in a shared batch."""
        task, context, old_file = self._task, self._context, self._old_file
        if not task.is_named and (task.source.is_symlink() or task.output.is_symlink()):
            return self._copy_link()
        self._source_hash, self._output_hash = self._hash_source(), self._hash_output()
        if old_file and self._output_hash and not context.overwrite and old_file.record.state is not State.STALE:
            old_values = (*old_file.record[:2], old_file.settings_hash)
            if old_values == (self._source_hash, self._output_hash, self._settings_hash):
                context.lock.set_record(self._name, self._create_file_record(old_file.record, old_file.entries))
                return self._create_result(FileStatus.UNCHANGED)
        if self._format_name == "android" and not task.is_named:
            with _name_errors(task.source):  # Most XML in a project is not a resource file.
                if not _ANDROID_ROOT.match(self._read_source()[:_BLOCK_SIZE].replace(b"\0", b"")):
                    self._format = None
        return self._prepare_changed_file()

    def _prepare_changed_file(self) -> FileResult | PendingFile:
        context, old_file = self._context, self._old_file
        is_in_place = self._is_in_place()
        record = None
        # An empty file, or an untranslated copy of the source, holds nobody's work.
        if self._output_hash not in (None, _EMPTY_HASH) and (old_file or self._output_hash != self._source_hash):
            record = update_record(
                old_file and old_file.record,
                self._source_hash,
                self._output_hash or "",
                accept_edits=context.accept_edits,
            )
        is_edited = bool(record and record.state is not State.MACHINE and not context.overwrite)
        if isinstance(self._format, KeyedFormat) and (self._format.is_bilingual or not is_in_place):
            has_entries = bool(record and old_file and old_file.entries is not None and not context.overwrite)
            is_merged = is_in_place or is_edited or has_entries
            return self._prepare_catalog(self._format, is_merged, is_in_place, is_edited or is_in_place)
        if record and is_edited and not is_in_place:
            return self._keep_document(record)
        if self._format is None:
            return self._copy_file()
        if context.check:
            return self._create_result(FileStatus.TRANSLATED)
        if self._format_name == PLAIN_TEXT and context.is_single_file and self._source_data is None:
            return self._write_document(self._stream_lines, is_in_place)
        with _name_errors(self._task.source):
            document = self._format.parse(self._read_source(), context.options)
        return PendingFile(document.segments, partial(self._finish_document, document, is_in_place))

    def _hash_source(self) -> str:
        if self._task.source.is_file():
            return hash_file(self._task.source, is_text=bool(self._settings_hash))
        if not self._task.is_named:
            raise InputError(f"{self._task.source} is not a regular file")
        with _name_errors(self._task.source):
            return _hash_blocks([self._read_source()], is_text=True)  # A pipe can be read only once.

    def _hash_output(self) -> str | None:
        if not (output := self._task.output).is_file():
            if output.exists():
                raise InputError(f"{output} exists and is not a regular file")
            return None
        return hash_file(output, is_text=bool(self._settings_hash))

    def _read_source(self) -> bytes:
        if self._source_data is None:
            with open_input(self._task.source) as (stream, _):
                self._source_data = read_bytes(stream, MAX_DOCUMENT_SIZE)
        return self._source_data

    def _is_in_place(self) -> bool:
        source, output = self._task.source, self._task.output
        if self._output_hash != self._source_hash or source.resolve() != output.resolve():
            return False
        if not self._context.is_single_file or (output.is_symlink() and source.absolute() != output.absolute()):
            raise InputError(f"{output} is the source {source} itself", parameter="output")
        return True

    def _create_result(self, status: FileStatus, **details: Any) -> FileResult:
        return FileResult(self._task.source, self._task.output, status, **details)

    def _create_file_record(self, record: Record, entries: Any = None) -> FileRecord:
        return FileRecord(self._context.lock.get_relative_path(self._task.source), self._settings_hash, record, entries)

    def _copy_link(self) -> FileResult:
        """A link in a directory is never followed, in either direction."""
        source, output = self._task.source, self._task.output
        if not output.exists(follow_symlinks=False):
            if not self._context.check:
                output.parent.mkdir(parents=True, exist_ok=True)
                output.symlink_to(source.readlink())
            return self._create_result(FileStatus.COPIED)
        is_equal = source.is_symlink() and output.is_symlink() and source.readlink() == output.readlink()
        return self._create_result(FileStatus.UNCHANGED if is_equal else FileStatus.KEPT)

    def _keep_document(self, record: Record) -> FileResult:
        if self._context.is_single_file and not self._old_file and not self._context.accept_edits:
            # The caller asked for exactly this file, and would otherwise take its old content for the translation.
            raise InputError(
                f"{self._task.output} is kept: no record says that reordernat wrote it, so a person may have",
                parameter="overwrite",
            )
        self._context.lock.set_record(self._name, self._create_file_record(record))
        return self._create_result(FileStatus.KEPT, is_stale=record.state is State.STALE)

    def _copy_file(self) -> FileResult:
        if self._output_hash == self._source_hash:
            record = Record(self._source_hash, self._source_hash, State.MACHINE)
            self._context.lock.set_record(self._name, self._create_file_record(record))
            return self._create_result(FileStatus.UNCHANGED)
        if not self._context.check:
            self._write(partial(shutil.copy, self._task.source), self._create_machine_record)
        return self._create_result(FileStatus.COPIED)

    def _create_machine_record(self, output_hash: str) -> FileRecord:
        return self._create_file_record(Record(self._source_hash, output_hash, State.MACHINE))

    def _stream_lines(self, output_stream: BufferedIOBase) -> None:
        """A corpus can exceed the limit on a document, so a plain text file alone is translated in bounded memory."""
        with open_input(self._task.source) as (stream, filename):
            for lines in read_line_batches(stream, filename, self._context.options.encoding):
                output_stream.write("\n".join([*self._context.translate_lines(lines), ""]).encode())
                if self._context.on_progress:
                    descriptor = stream.fileno()
                    self._context.on_progress(os.lseek(descriptor, 0, os.SEEK_CUR), os.fstat(descriptor).st_size)

    def _finish_document(self, document: Document[Any], is_in_place: bool, targets: Sequence[Segment]) -> FileResult:
        with _name_errors(self._task.source):
            data = cast(bytes, load_format(self._format_name).render(document, targets))
        return self._write_document(lambda stream: stream.write(data), is_in_place)

    def _write_document(self, write: Callable[[BufferedIOBase], object], is_in_place: bool) -> FileResult:
        # Once a document has replaced its source, there is nothing to update it from.
        self._write(partial(self._write_stream, write), None if is_in_place else self._create_machine_record)
        return self._create_result(FileStatus.TRANSLATED)

    def _write_stream(self, write: Callable[[BufferedIOBase], object], path: Path) -> None:
        with path.open("wb") as file, wrap_stream(file, self._task.output, "wb") as stream:
            write(stream)

    def _write(self, write: Callable[[Path], object], create_record: Callable[[str], FileRecord] | None) -> None:
        output = self._task.output
        if not output.parent.is_dir():
            output.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack, write_atomically(output) as temporary_path:
            write(temporary_path)
            if create_record:
                file = create_record(hash_file(temporary_path, is_text=bool(self._settings_hash)))
                stack.enter_context(self._context.lock.record_write(self._name, file))
            if self._hash_output() != self._output_hash:
                raise InputError(f"{output} is kept, since it changed while its source was being translated")

    def _prepare_catalog(
        self, format: KeyedFormat[Any], is_merged: bool, is_in_place: bool, is_edited: bool
    ) -> FileResult | PendingFile:
        context, task = self._context, self._task
        old_file = self._old_file if is_merged else None
        has_new_settings = bool(old_file and old_file.settings_hash != self._settings_hash)
        policy = UpdatePolicy(has_new_settings, context.accept_edits, is_in_place, context.overwrite)
        with _name_errors(task.source):
            decoded = format.decode(self._read_source(), context.options)
            source = format.parse_source(decoded.skeleton, context.options)
        output = source if is_in_place else None
        if is_merged and not is_in_place:
            with _name_errors(task.output), open_input(task.output) as (stream, _):
                decoded = format.decode(read_bytes(stream, MAX_DOCUMENT_SIZE), context.options)
                output = format.parse_output(decoded.skeleton, source, context.options)
        update = CatalogUpdate(format, context.options, policy, source, output)
        try:
            update.plan((old_file and old_file.entries) or {})
        except (ValueError, AttributeError) as error:
            raise create_lock_error(context.lock.directory / LOCK_NAME, error) from None

        def create_record(entries: dict[str, str], output_hash: str) -> FileRecord:
            state = State.STALE if update.stale_keys else State.EDITED if is_edited else State.MACHINE
            source_hash = output_hash if is_in_place else self._source_hash
            return self._create_file_record(Record(source_hash, output_hash, state), entries)

        def create_result(status: FileStatus) -> FileResult:
            stale_keys, obsolete_keys = update.stale_keys, tuple(update.obsolete_keys)
            return self._create_result(
                status, is_stale=bool(stale_keys), stale_keys=stale_keys, obsolete_keys=obsolete_keys
            )

        def finish(document: Document[Any], targets: Sequence[Segment]) -> FileResult:
            with _name_errors(task.source):
                text = format.render_text(document, targets)
                entries, data = update.create_records(text), cast(bytes, format.encode(document, text))
            if output and text == decoded.skeleton:
                context.lock.set_record(self._name, create_record(entries, self._output_hash or ""))
                return create_result(FileStatus.UNCHANGED)
            self._write(partial(self._write_stream, lambda stream: stream.write(data)), partial(create_record, entries))
            return create_result(FileStatus.TRANSLATED)

        if output and not update.has_changes and output.text == decoded.skeleton:
            context.lock.set_record(self._name, create_record(update.create_records(None), self._output_hash or ""))
            return create_result(FileStatus.UNCHANGED)
        if context.check:
            return create_result(FileStatus.TRANSLATED)
        with _name_errors(task.source):
            document = update.build_document()
        document = document._replace(encoding=decoded.encoding, has_byte_order_mark=decoded.has_byte_order_mark)
        return PendingFile(document.segments, partial(finish, document))
