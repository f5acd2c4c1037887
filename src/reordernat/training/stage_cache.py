"""Stages on disk. Resuming a run and sharing stages among experiments are both lookups in this cache.

A stage's directory has a record of its algorithm version and its inputs. A lookup compares those records, not the hash
in the directory's name, so a stage is still found after a setting is added or renamed.
"""

import hashlib
import json
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from reordernat.config import BaseConfig
from reordernat.distributed import SINGLE_PROCESS, DistributedContext
from reordernat.errors import RunError
from reordernat.fileio.atomic import remove_temporary_files, sync_directory, sync_file, write_json
from reordernat.records import Record
from reordernat.storage.migrations import RUN_FORMAT, migrate_stage_record, recover_stage_record

_RECORD_FILE = "stage.json"
_ELAPSED_TIME_FILE = "seconds.json"
_UNFINISHED_SUFFIX = ".partial"
_RESUME_PATTERN = "resume-*"

type StageInputs = Mapping[str, object]
"""Everything that determines a stage's output: configs, JSON values, and the keys of the stages that it reads."""


@dataclass(frozen=True)
class Stage[M: Record]:
    name: str
    metrics_type: type[M]
    version: int
    """Increase this when a change to the algorithm means that earlier outputs must not be reused."""
    is_distributed: bool = False
    """Whether all processes build it together. Otherwise the main process builds it alone."""


@dataclass(frozen=True)
class StageResult[M: Record]:
    """A finished stage, which never changes."""

    directory: Path
    metrics: M
    seconds: float

    @property
    def key(self) -> str:
        """Identifies this result in the inputs of later stages."""
        return self.directory.name


class StageContext:
    """A stage in progress. Its files, and the time at the last `save_elapsed_time`, survive an interruption.

    Files named `resume-*` are deleted once the stage is finished.
    """

    def __init__(self, name: str, directory: Path, distributed: DistributedContext = SINGLE_PROCESS) -> None:
        self.name, self.directory, self.distributed = name, directory, distributed
        path = directory / _ELAPSED_TIME_FILE
        self._start_time = time.monotonic() - (json.loads(path.read_bytes()) if path.exists() else 0.0)

    @property
    def elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time

    def save_elapsed_time(self) -> None:
        if self.distributed.is_main_process:
            write_json(self.directory / _ELAPSED_TIME_FILE, self.elapsed_seconds)


type BuildFunction[M] = Callable[[StageContext], M | None]
"""Fills the context's directory and returns the metrics. Only processes other than the main one may return None."""


def _create_corruption_error(directory: Path, cause: Exception) -> RunError:
    return RunError(f"{directory / _RECORD_FILE} is corrupt ({cause!r}); remove {directory} to build that stage again")


def _read_record(stage: Stage[Any], directory: Path) -> dict[str, Any]:
    try:
        return migrate_stage_record(stage.name, json.loads((directory / _RECORD_FILE).read_bytes()))
    except (ValueError, KeyError, TypeError) as error:
        raise _create_corruption_error(directory, error) from None


def _is_same_input(stored: object, value: object) -> bool:
    if not isinstance(value, BaseConfig):
        return stored == to_jsonable_python(value)
    try:
        return type(value).model_validate(stored) == value  # Settings that are newer than the record get defaults.
    except ValidationError:
        return False


def _has_inputs(stage: Stage[Any], directory: Path, inputs: StageInputs) -> bool:
    try:
        record: dict[str, Any] | None = _read_record(stage, directory)
    except FileNotFoundError:
        record = recover_stage_record(stage.name, directory.stem, to_jsonable_python(inputs))
    if record is None or (record.get("format"), record.get("version")) != (RUN_FORMAT, stage.version):
        return False
    stored = record.get("inputs", {})
    return all(_is_same_input(stored.get(name), inputs.get(name)) for name in {*stored, *inputs})


def _finish_stage(directory: Path, record: dict[str, Any]) -> None:
    """Rename the unfinished `directory`. Its resume files are deleted only afterwards, so a crash loses nothing."""
    write_json(directory / _RECORD_FILE, record)
    resume_names = {path.name for path in (*directory.glob(_RESUME_PATTERN), *directory.glob(_ELAPSED_TIME_FILE))}
    for path in directory.iterdir():
        if path.is_file() and path.name not in resume_names:
            sync_file(path)
    finished = directory.rename(directory.with_suffix(""))
    sync_directory(finished.parent)
    for name in resume_names:
        (finished / name).unlink()


@dataclass(frozen=True)
class StageCache:
    directory: Path
    distributed: DistributedContext = SINGLE_PROCESS

    def has_progress(self, stage: Stage[Any]) -> bool:
        """Return whether `stage`, with any inputs, is finished or has saved work to resume from."""
        return any(
            path.suffix != _UNFINISHED_SUFFIX or any(path.glob(_RESUME_PATTERN))
            for path in self.directory.glob(f"{stage.name}-*/")
        )

    def _find_directory(self, stage: Stage[Any], inputs: StageInputs) -> Path | None:
        """Return a directory with these inputs. A finished one is preferred."""
        directories = sorted(self.directory.glob(f"{stage.name}-*/"), key=lambda path: (path.suffix, path.name))
        return next((path for path in directories if _has_inputs(stage, path, inputs)), None)

    def _prepare_directory(self, stage: Stage[Any], inputs: StageInputs, key: str, record: dict[str, Any]) -> Path:
        """Return the finished directory or, failing that, an unfinished one that is ready to build in."""
        directory = self._find_directory(stage, inputs) or self.directory / f"{key}{_UNFINISHED_SUFFIX}"
        if directory.suffix == _UNFINISHED_SUFFIX:
            if (finished := directory.with_suffix("")).exists():
                raise _create_corruption_error(finished, ValueError("it is missing or has other inputs"))
            directory.mkdir(exist_ok=True)
            remove_temporary_files(directory)
            write_json(directory / _RECORD_FILE, record)
        return directory

    def get_or_build[M: Record](self, stage: Stage[M], inputs: StageInputs, build: BuildFunction[M]) -> StageResult[M]:
        """Return the result of `stage` for `inputs`, calling `build` unless it is cached. Every process calls this."""
        record = {"format": RUN_FORMAT, "version": stage.version, "inputs": to_jsonable_python(inputs)}
        key = f"{stage.name}-{hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:12]}"
        is_main_process = self.distributed.is_main_process
        self.directory.mkdir(parents=True, exist_ok=True)
        # The trials of an experiment share a cache. One builds the stage while the others wait for the lock.
        with FileLock(self.directory / f".{key}.lock") if is_main_process else nullcontext():
            name = self._prepare_directory(stage, inputs, key, record).name if is_main_process else ""
            path = self.directory / self.distributed.broadcast_value(name)
            if path.suffix == _UNFINISHED_SUFFIX and (is_main_process or stage.is_distributed):
                context = StageContext(stage.name, path, self.distributed if stage.is_distributed else SINGLE_PROCESS)
                metrics = build(context)
                context.distributed.barrier()
                if is_main_process:
                    assert metrics is not None
                    _finish_stage(path, record | {"metrics": metrics.to_json(), "seconds": context.elapsed_seconds})
        path = path.with_suffix("")
        finished = self.distributed.broadcast_value(_read_record(stage, path) if is_main_process else {})
        try:
            return StageResult(path, stage.metrics_type.model_validate(finished["metrics"]), finished["seconds"])
        except (KeyError, ValidationError) as error:
            raise _create_corruption_error(path, error) from None
