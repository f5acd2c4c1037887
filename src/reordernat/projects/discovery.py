"""Finding the files of a project, the output of each, and whether it is translated or copied."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from reordernat.errors import SettingsError
from reordernat.fileio.lines import get_content_suffix
from reordernat.formats.registry import FORMATS, PLAIN_TEXT, get_format_name
from reordernat.projects.lock import JOURNAL_NAME, LOCK_NAME, read_records

SKIPPED_NAMES = frozenset({".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__", LOCK_NAME, JOURNAL_NAME})
"""These are neither translated nor copied."""
CONFIGURATION_PATTERNS = (
    *("package.json", "*-lock.*", "composer.json", "tsconfig*.json", "jsconfig*.json", "deno.json", "manifest.json"),
    *("angular.json", "renovate.json", "vercel.json", "Contents.json", "google-services.json", "*.schema.json"),
    *("*.config.*", "config.json", "config.y*ml", "_config.y*ml", "mkdocs*.y*ml", "*compose.y*ml", "docker-compose*"),
    *("pubspec.yaml", "l10n.yaml", "crowdin.y*ml", "environment.y*ml", "database.yml", "action.y*ml", "Chart.yaml"),
    *("openapi.*", "swagger.*", "application*.y*ml", "application*.properties", "gradle*.properties", "pom.properties"),
    *("local.properties", "log4j*.properties", "logging.properties", "requirements*.txt", "constraints*.txt"),
    *("CMakeLists.txt", "robots.txt", "LICEN[CS]E*", "COPYING*", "NOTICE.txt"),
)
"""Files whose suffix is that of a format, but which are configuration or legal text. In a directory they are copied."""
_CONFIGURATION_NAME = re.compile("|".join(map(fnmatch.translate, CONFIGURATION_PATTERNS)))
_TABLE_FORMATS = ("csv", "tsv")


class FileTask(NamedTuple):
    source: Path
    output: Path
    format: str | None
    """None if the file is copied, and empty if its suffix is yet to select the format."""
    is_named: bool = False
    """Whether the caller named it, rather than its directory."""
    error: OSError | SettingsError | None = None


class Selection(NamedTuple):
    format: str | None
    """The format of a named file, and of the plain text files in a directory."""
    has_columns: bool
    exclude: Sequence[str]


def iter_tasks(sources: Sequence[Path], output_directory: Path, selection: Selection) -> Iterator[FileTask]:
    """Yield the files of `sources`. One directory maps to `output_directory`, and anything else to its name in it."""
    real_output = output_directory.resolve()
    for source in sources:
        if not source.is_dir():
            yield FileTask(source, output_directory / source.name, selection.format or "", is_named=True)
            continue
        target = output_directory if len(sources) == 1 else output_directory / source.resolve().name
        if source.resolve() in (real_output, target.resolve()):
            raise SettingsError(f"output={str(output_directory)!r} must differ from {source}", parameter="output")
        yield from _walk_directory(source, target, real_output, selection)


def _walk_directory(source: Path, target: Path, real_output: Path, selection: Selection) -> Iterator[FileTask]:
    errors: list[OSError] = []
    other_outputs: set[Path] = set()
    real_source = source.resolve()
    for directory, directory_names, filenames in source.walk(on_error=errors.append):
        relative_directory = PurePosixPath(directory.relative_to(source).as_posix())
        directory_names[:] = sorted(
            name
            for name in directory_names
            if name not in SKIPPED_NAMES and real_source / relative_directory / name != real_output
        )
        if LOCK_NAME in filenames and relative_directory.parts:  # These are translations into another language.
            records = read_records(directory)
            other_outputs.update(directory / name for name, file in records.items() if file.source != name)
        output_directory = target / relative_directory
        # The source may be inside the output, or a link in the output may lead back to the source.
        real_directory = output_directory.resolve()
        is_in_source = real_directory.is_relative_to(real_source) and not (
            real_output.is_relative_to(real_source) and real_directory.is_relative_to(real_output)
        )
        is_hidden = any(part.startswith(".") for part in relative_directory.parts)
        for name in sorted(set(filenames) - SKIPPED_NAMES):
            path, output = directory / name, output_directory / name
            if is_in_source:
                yield FileTask(path, output, None, error=SettingsError(f"{output} is inside the source {source}"))
            elif not other_outputs or path not in other_outputs:
                is_copied = is_hidden or _is_excluded(relative_directory, name, selection.exclude)
                yield FileTask(path, output, None if is_copied else _select_format(path, selection))
    yield from (FileTask(Path(os.fsdecode(error.filename)), target, None, error=error) for error in errors)


def _is_excluded(directory: PurePosixPath, name: str, patterns: Sequence[str]) -> bool:
    """A pattern matches the end of the file's relative path, or of one of its directories."""
    if name.startswith(".") or _CONFIGURATION_NAME.match(name):
        return True
    paths = [directory / name, *(directory / name).parents[:-1]] if patterns else []
    return any(path.full_match(f"**/{pattern.strip('/')}") for path in paths for pattern in patterns)


def _select_format(path: Path, selection: Selection) -> str | None:
    suffix = get_content_suffix(path)
    if not any(suffix in entry.suffixes for entry in FORMATS.values()):
        return None
    name = get_format_name(path)
    if name == PLAIN_TEXT:
        return selection.format or name
    return None if name in _TABLE_FORMATS and not selection.has_columns else name
