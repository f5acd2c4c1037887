"""What the `translate` command prints while and after it updates files. All of it goes to standard error."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from reordernat.errors import describe_error
from reordernat.projects.api import ProgressCallback
from reordernat.projects.report import FileResult, FileStatus, ProjectReport

_PROGRESS_DELAY_SECONDS = 1
_MAX_LISTED_KEYS = 20
_WRITTEN_STATUSES = (FileStatus.TRANSLATED, FileStatus.COPIED, FileStatus.REMOVED)


@contextmanager
def show_progress() -> Iterator[ProgressCallback | None]:
    """Yield a callback that draws a progress bar once the work has taken a second, or None without a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    from tqdm import tqdm

    with tqdm(unit="B", unit_scale=True, delay=_PROGRESS_DELAY_SECONDS, leave=False) as bar:

        def update_bar(completed_size: int, total_size: int) -> None:
            bar.total = total_size
            bar.update(max(completed_size - bar.n, 0))

        yield update_bar


def print_report(report: ProjectReport, *, is_check: bool, has_summary: bool) -> None:
    lines = [line for result in report.files for line in _describe_result(result, is_check)]
    if has_summary:
        counts = Counter(result.status for result in report.files)
        descriptions = [
            f"{counts[status]} {'to be ' * (is_check and status in _WRITTEN_STATUSES)}{status}"
            for status in FileStatus
            if counts[status]
        ]
        lines.append(", ".join(descriptions) or "no files")
    for line in lines:
        print(line, file=sys.stderr)


def _describe_result(result: FileResult, is_check: bool) -> Iterator[str]:
    output = result.output
    if result.error:
        yield f"error: {describe_error(result.error)}"
    elif is_check and result.status in _WRITTEN_STATUSES:
        yield f"{output}: out of date"
    elif result.status is FileStatus.REMOVED:
        yield f"{output}: removed, since its source no longer exists"
    if result.is_stale:
        keys = f": {_join_keys(result.stale_keys)}" if result.stale_keys else ""
        yield f"{output}: kept an edited translation whose source has changed{keys} (revise it, or see --accept-edits)"
    elif result.status is FileStatus.KEPT:
        yield f"{output}: kept, since a person wrote or edited it"
    if result.obsolete_keys:
        yield f"{output}: kept an edited translation that is not in the source: {_join_keys(result.obsolete_keys)}"


def _join_keys(keys: Sequence[str]) -> str:
    remaining_count = len(keys) - _MAX_LISTED_KEYS
    return ", ".join(map(repr, keys[:_MAX_LISTED_KEYS])) + f" and {remaining_count} more" * (remaining_count > 0)
