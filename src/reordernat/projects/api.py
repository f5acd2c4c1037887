"""`translate_project`, which the `translate` command calls whenever it writes to a file or a directory."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from reordernat.errors import InputError, ReorderNATError, SettingsError
from reordernat.fileio.streams import is_directory_output
from reordernat.formats.base import Columns, FormatOptions
from reordernat.formats.registry import get_format_name, load_format
from reordernat.projects.batching import CachingTranslator
from reordernat.projects.discovery import FileTask, Selection, iter_tasks
from reordernat.projects.files import FileUpdate, PendingFile, UpdateContext, matches_record
from reordernat.projects.lock import LANGUAGE_SEPARATOR, LockFile, find_lock_directory
from reordernat.projects.ownership import State, hash_text
from reordernat.projects.report import FileResult, FileStatus, ProjectReport
from reordernat.text.glossary import Glossary
from reordernat.translation.translator import GlossaryLike, Translator

BATCH_SIZE = 2_000_000
"""The total size, in bytes, of the source files that are parsed before their segments are translated together."""

type PathLike = str | os.PathLike[str]
type ProgressCallback = Callable[[int, int], None]
"""Receives the completed and the total size of the source files, in bytes."""


def translate_project(
    translator: Translator,
    sources: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    format: str | None = None,
    glossary: GlossaryLike = None,
    encoding: str | None = None,
    columns: Columns = None,
    exclude: str | Sequence[str] = (),
    overwrite: bool = False,
    check: bool = False,
    accept_edits: bool = False,
    on_progress: ProgressCallback | None = None,
) -> ProjectReport:
    """Translate files and directories to `output`, or update an earlier translation, keeping a person's edits.

    `output` is a file if `sources` is one file, unless it is an existing directory or ends in a slash. Files in a
    directory that match a glob of `exclude` are copied. `overwrite` replaces edited outputs too, `check` writes
    nothing, and `accept_edits` marks stale translations as current. A file's error is returned in the report.
    """
    paths = [Path(sources)] if isinstance(sources, str | os.PathLike) else list(map(Path, sources))
    if not paths:
        raise SettingsError("sources must name at least one file or directory")
    if check and (overwrite or accept_edits):
        raise SettingsError("check=True writes nothing, so overwrite and accept_edits must be False", parameter="check")
    if format is not None:
        load_format(format)
    is_single_file = not is_directory_output(paths, output)
    output = Path(output)
    if is_single_file:
        tasks = [FileTask(paths[0], output, format or "", is_named=True)]
    else:
        if output.exists() and not output.is_dir():
            raise SettingsError(f"output={str(output)!r} must be a directory", parameter="output")
        selection = Selection(format, columns is not None, [exclude] if isinstance(exclude, str) else exclude)
        tasks = list(iter_tasks(paths, output, selection))
        _check_distinct_outputs(tasks)

    terms = Glossary(glossary) if glossary is not None and not isinstance(glossary, Glossary) else glossary
    lock = LockFile(find_lock_directory((output.parent if is_single_file else output).resolve()), matches_record)
    context = UpdateContext(
        lock,
        FormatOptions(
            translator.target_lang,
            encoding,
            columns,
            translator.source_lang,
            functools.cache(partial(_find_link_fragments, tasks)),
        ),
        hash_text(repr([*translator.describe_settings(glossary=terms), encoding, columns])),
        lambda lines: translator.translate(lines, glossary=terms),
        on_progress,
        is_single_file,
        overwrite,
        check,
        accept_edits,
    )
    try:
        cache = CachingTranslator(partial(translator.translate_segments, glossary=terms))
        results = list(_update_files(tasks, context, cache))
        results += _remove_orphans([path for path in paths if path.is_dir()], output, context)
    finally:
        if not check:
            lock.save()
    return ProjectReport(tuple(sorted(results, key=lambda result: str(result.output))))


def _check_distinct_outputs(tasks: Sequence[FileTask]) -> None:
    sources_by_output: dict[str, Path] = {}
    for task in tasks:
        if not task.error and (other := sources_by_output.setdefault(str(task.output), task.source)) is not task.source:
            raise SettingsError(f"{other} and {task.source} would both be written to {task.output}", parameter="output")


def _find_link_fragments(tasks: Sequence[FileTask]) -> set[str]:
    from reordernat.formats.markdown.anchors import find_link_fragments

    sources = (task.source for task in tasks if task.format is not None and not task.error and task.source.is_file())
    return find_link_fragments(source for source in sources if get_format_name(source) == "markdown")


def _get_size(task: FileTask) -> int:
    with suppress(OSError):
        return task.source.stat().st_size if task.format is not None else 0
    return 0


def _update_files(tasks: Sequence[FileTask], context: UpdateContext, cache: CachingTranslator) -> Iterator[FileResult]:
    sizes = list(map(_get_size, tasks))
    total_size, completed_size = sum(sizes), 0
    batch: list[tuple[FileTask, PendingFile]] = []
    batch_size = 0

    def report_progress(batch_ratio: float) -> None:
        if context.on_progress:
            context.on_progress(completed_size + int(batch_ratio * batch_size), total_size)

    for index, (task, size) in enumerate(zip(tasks, sizes, strict=True), 1):
        outcome = _prepare_file(task, context)
        if isinstance(outcome, PendingFile):
            batch.append((task, outcome))
            batch_size += size
        else:
            completed_size += size
            yield outcome
        if batch and (batch_size >= BATCH_SIZE or index == len(tasks)):
            cache.start_batch()
            with suppress(InputError):  # Each file's own attempt then finds the one that caused it.
                cache.prefetch((segment for _, pending in batch for segment in pending.segments), report_progress)
            yield from (_finish_file(task, pending, cache) for task, pending in batch)
            completed_size, batch, batch_size = completed_size + batch_size, [], 0
        report_progress(0)


def _prepare_file(task: FileTask, context: UpdateContext) -> FileResult | PendingFile:
    try:
        if task.error:
            raise task.error
        return FileUpdate(task, context).prepare()
    except (ReorderNATError, OSError) as error:
        return FileResult(task.source, task.output, FileStatus.FAILED, error=error)


def _finish_file(task: FileTask, pending: PendingFile, cache: CachingTranslator) -> FileResult:
    try:
        try:
            targets = cache.translate(pending.segments)
        except InputError as error:
            raise error.with_filename(str(task.source)) from None
        return pending.finish(targets)
    except (ReorderNATError, OSError) as error:
        return FileResult(task.source, task.output, FileStatus.FAILED, error=error)


def _remove_orphans(source_directories: Sequence[Path], output: Path, context: UpdateContext) -> Iterator[FileResult]:
    """Remove each unedited output whose source was in one of `source_directories`, and no longer exists."""
    lock = context.lock
    source_prefixes = tuple(lock.get_relative_path(directory / "_")[:-1] for directory in source_directories)
    output_prefix = lock.get_relative_path(output / "_")[:-1]
    for name, file in lock.records.items():
        if name in lock.used_names or not (name.startswith(output_prefix) and file.source.startswith(source_prefixes)):
            continue
        source = lock.directory / file.source
        path = output / name.removeprefix(output_prefix).partition(LANGUAGE_SEPARATOR)[0]
        try:
            with suppress(FileNotFoundError, NotADirectoryError):  # Any other error may hide a source that exists.
                source.lstat()
                continue
            if path.is_file():
                is_removed = file.record.state is State.MACHINE and matches_record(path, file)
                if is_removed and not context.check:
                    path.unlink()
                    _remove_empty_directories(path.parent, output)
                yield FileResult(source, path, FileStatus.REMOVED if is_removed else FileStatus.KEPT)
            lock.set_record(name, None)
        except OSError as error:
            yield FileResult(source, path, FileStatus.FAILED, error=error)


def _remove_empty_directories(directory: Path, output: Path) -> None:
    while directory != output and not any(directory.iterdir()):
        directory.rmdir()
        directory = directory.parent
