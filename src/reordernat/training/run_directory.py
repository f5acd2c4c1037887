"""The output directory of a run: its lock, its `run.json`, its published models and its report."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from reordernat.config import Settings, diff_settings
from reordernat.errors import ModelError, RunError
from reordernat.fileio.atomic import remove_temporary_files, write_atomically, write_json
from reordernat.storage.migrations import RUN_FORMAT, get_unreliable_settings, migrate_run_record
from reordernat.storage.model_directory import RUN_FILE, ModelDirectory
from reordernat.training.report import TrainingReport
from reordernat.training.stage_cache import StageCache
from reordernat.training.stages import DISTILLATION, STUDENT, TEACHER

_LOCK_FILE = ".lock"
_REPORT_FILE = "report.json"


@dataclass(frozen=True)
class RunDirectory:
    path: Path

    @property
    def cache_directory(self) -> Path:
        return self.path / "stages"

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Create the directory and lock it. It must be new, empty or a run."""
        is_run = (self.path / RUN_FILE).exists()
        if self.path.exists() and not is_run and any(not path.name.startswith(".") for path in self.path.iterdir()):
            raise RunError(
                f"output_directory={str(self.path)!r} has other files; it must be new, empty or a run",
                parameter="output_directory",
            )
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / _LOCK_FILE).acquire(blocking=False)
        except Timeout:
            raise RunError(f"another process is already training in {self.path}") from None
        with lock:
            if is_run:
                remove_temporary_files(self.path)
            yield

    def check_compatibility(
        self, fingerprint: Mapping[str, str | None], settings: Settings, *, adapts_ndgd_model: bool
    ) -> None:
        """Raise `RunError` if the run has progress from other data or settings. Without progress, record these."""
        # Until training or distillation has saved any work, a mistake can be corrected in the same directory.
        has_progress = any(map(StageCache(self.cache_directory).has_progress, (TEACHER, DISTILLATION, STUDENT)))
        if not (path := self.path / RUN_FILE).exists() or not has_progress:
            write_json(path, {"format": RUN_FORMAT, "data": fingerprint, "settings": settings.model_dump()})
            return
        try:
            record = json.loads(path.read_bytes())
            if record["format"] > RUN_FORMAT:
                raise RunError(f"the run in {self.path} was made by a newer version; upgrade reordernat")
            record = migrate_run_record(record)
            changes = [
                f"the {key.replace('_', ' ')} has changed"
                for key in record["data"] | dict(fingerprint)
                if record["data"].get(key) != fingerprint.get(key)
            ]
            stored_settings = Settings.model_validate(record["settings"])  # Settings added since get their defaults.
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise RunError(f"{path} is corrupt ({error!r})") from None
        ignored_keys = get_unreliable_settings(record["format"], adapts_ndgd_model=adapts_ndgd_model)
        differences = diff_settings(stored_settings.model_dump(), settings.model_dump())
        if changes := changes + [difference for difference in differences if not difference.startswith(ignored_keys)]:
            raise RunError(
                f"{self.path} has a run with other data or settings: {'; '.join(changes)}. "
                "Repeat its arguments to resume it, or choose another output_directory",
                parameter="output_directory",
            )

    def publish_model(self, name: str, source: Path) -> None:
        """Copy the model at `source` to the subdirectory `name`, replacing a copy of a stage that has been rebuilt."""
        model, destination = ModelDirectory.open(source), self.path / name
        if destination.exists():
            with suppress(ModelError):
                if ModelDirectory.open(destination).manifest == model.manifest:
                    return
            shutil.rmtree(destination)
        with write_atomically(destination) as temporary_path:
            temporary_path.mkdir()
            model.copy_to(temporary_path)

    def read_report(self) -> TrainingReport | None:
        """Return the report if the run has finished. A corrupt report is ignored, since the stages reproduce it."""
        with suppress(FileNotFoundError, ValueError):
            if (self.path / "model").exists():
                return TrainingReport.model_validate_json((self.path / _REPORT_FILE).read_bytes())
        return None

    def write_report(self, report: TrainingReport) -> None:
        write_json(self.path / _REPORT_FILE, report.to_json())
