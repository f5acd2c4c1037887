"""The pretrained models of a run, from its `teacher` and `init` parameters, and the settings that they determine."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from reordernat.config import Settings, diff_settings, merge_settings
from reordernat.errors import ModelError, SettingsError
from reordernat.fileio.atomic import compute_sha256
from reordernat.languages import get_primary_subtag
from reordernat.storage.model_directory import MANIFEST_FILE, RUN_FILE, ModelDirectory

_FINE_TUNING_SETTINGS = {"learning_rate": 1e-3, "warmup": 20}
_SEARCH_SETTINGS = {"coverage_penalty", "caution"}
"""Training never reads these, so any weights work with any value."""
_LANGUAGE_SETTINGS = ("source_lang", "target_lang")


def _hash_directory(directory: Path) -> str:
    files = sorted((path.name, compute_sha256(path)) for path in directory.iterdir() if path.is_file())
    return hashlib.sha256(json.dumps(files).encode()).hexdigest()


def _open_native_teacher(path: Path) -> ModelDirectory | None:
    is_run = (path / RUN_FILE).exists()
    if not is_run and not (path / MANIFEST_FILE).exists():
        return None
    directory = ModelDirectory.open(path / "teacher" if is_run else path)
    if (decoder := directory.manifest.decoder) != "transformer":
        raise ModelError(
            f"teacher={str(path)!r} must be an autoregressive Transformer, but it has decoder={decoder!r}",
            parameter="teacher",
        )
    return directory


@dataclass(frozen=True)
class PretrainedModels:
    teacher_name: str | None = None
    """A hub name or a directory."""
    teacher_fingerprint: str | None = None
    """Identifies the teacher regardless of its path."""
    native_teacher: ModelDirectory | None = None
    """The teacher, if it is one of our own models."""
    initial_model: ModelDirectory | None = None

    @classmethod
    def resolve(cls, teacher: str | None = None, init: Path | None = None) -> Self:
        native_teacher, fingerprint = None, None
        if teacher:
            native_teacher = _open_native_teacher(Path(teacher))
            path = native_teacher.path if native_teacher else Path(teacher)
            fingerprint = _hash_directory(path) if path.is_dir() else teacher
        return cls(teacher, fingerprint, native_teacher, ModelDirectory.open(init) if init else None)

    @property
    def base_model(self) -> ModelDirectory | None:
        """The model whose tokenizer and weights the student starts from."""
        return self.initial_model or self.native_teacher

    @property
    def is_initial_model_ndgd(self) -> bool:
        return bool(self.initial_model and self.initial_model.manifest.temperature)

    def compute_fingerprint(self) -> dict[str, str]:
        """Return values that identify the models regardless of their paths."""
        fingerprint = {"initial_model": _hash_directory(self.base_model.path)} if self.base_model else {}
        return fingerprint | ({"teacher": self.teacher_fingerprint} if self.teacher_fingerprint else {})

    def _get_architecture_settings(self) -> dict[str, Any]:
        if not self.base_model:
            return {}
        network = self.base_model.manifest.networks["model"]
        return {"shape": network["shape"]} | ({"student": network["decoding"]} if self.initial_model else {})

    def get_default_settings(self) -> dict[str, Any]:
        """Return the settings that the base model implies. The user's own settings override them."""
        if not self.base_model:
            return {}
        manifest = self.base_model.manifest
        layers = [{name: code for name in _LANGUAGE_SETTINGS if (code := getattr(manifest, name))}]
        layers.append(self._get_architecture_settings())
        if self.initial_model:
            layers.append({"student": _FINE_TUNING_SETTINGS})
        if self.is_initial_model_ndgd:
            layers.append({"student": {"guidance": "ndgd"}, "ndgd": {"temperature": manifest.temperature}})
        return merge_settings(layers)

    def check_settings(self, settings: Settings) -> None:
        """Raise `SettingsError` unless the models can be used with `settings`."""
        values = settings.model_dump()
        for name in _LANGUAGE_SETTINGS:
            if self.teacher_name and not self.native_teacher and not values[name]:
                raise SettingsError(f"teacher={self.teacher_name!r} requires {name}", parameter=name)
        for directory in filter(None, (self.initial_model, self.native_teacher)):
            for name in _LANGUAGE_SETTINGS:
                code = getattr(directory.manifest, name)
                if code and values[name] and get_primary_subtag(code) != get_primary_subtag(values[name]):
                    raise SettingsError(f"{directory.path} has {name} {code}, but this run has {values[name]}")
        required = {
            section: {key: value for key, value in stored.items() if key not in _SEARCH_SETTINGS}
            for section, stored in self._get_architecture_settings().items()
        }
        actual = {section: {key: values[section][key] for key in stored} for section, stored in required.items()}
        if self.base_model and (changes := "; ".join(diff_settings(required, actual))):
            raise SettingsError(f"the student starts from {self.base_model.path}, so these cannot change: {changes}")


NO_PRETRAINED_MODELS = PretrainedModels()
