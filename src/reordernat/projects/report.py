"""The result of `translate_project`."""

from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

from reordernat.errors import ReorderNATError


class FileStatus(StrEnum):
    """What was done to an output file or, with `check=True`, what would be."""

    TRANSLATED = auto()
    COPIED = auto()
    REMOVED = auto()
    """Its source no longer exists, and nobody had edited it."""
    UNCHANGED = auto()
    KEPT = auto()
    """A person wrote or edited it, so it was not replaced."""
    FAILED = auto()


@dataclass(frozen=True, slots=True)
class FileResult:
    source: Path
    output: Path
    status: FileStatus
    is_stale: bool = False
    """Whether it has a person's translation of a source text that has changed since."""
    stale_keys: tuple[str, ...] = ()
    """In a catalog, the keys of those translations."""
    obsolete_keys: tuple[str, ...] = ()
    """In a catalog that was examined, the keys of a person's translations that the source does not have."""
    error: ReorderNATError | OSError | None = None


@dataclass(frozen=True, slots=True)
class ProjectReport:
    files: tuple[FileResult, ...]

    @property
    def failures(self) -> list[FileResult]:
        return [result for result in self.files if result.status is FileStatus.FAILED]

    @property
    def was_up_to_date(self) -> bool:
        """Whether no file had to be written or removed, none failed, and none is stale."""
        unchanged_statuses = (FileStatus.UNCHANGED, FileStatus.KEPT)
        return all(result.status in unchanged_statuses and not result.is_stale for result in self.files)
