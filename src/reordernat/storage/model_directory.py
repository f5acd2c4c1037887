"""The model directory: manifest, tokenizer, weights and, once exported, graphs. See docs/model-format.md."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from reordernat.errors import ModelError
from reordernat.fileio.atomic import compute_sha256, write_json
from reordernat.storage.migrations import MODEL_FORMAT, migrate_manifest
from reordernat.text.characters import is_script_name
from reordernat.text.lexicon import Lexicon
from reordernat.text.tokenizer import Tokenizer

MANIFEST_FILE = "settings.json"
TOKENIZER_FILE = "subwords.model"
LEXICON_FILE = "lexicon.json"
RUN_FILE = "run.json"
"""Marks a run directory, whose `model` subdirectory is a model directory."""

_JSON_KEYS = {"max_source_length": "max_source", "supports_placeholders": "places_spans", "checksums": "files"}
"""The fields of `Manifest` that have another key in the file."""


@dataclass(frozen=True)
class Manifest:
    source_lang: str | None
    target_lang: str | None
    max_source_length: int
    """The maximum number of tokens to translate at once. Few of the training sentences were longer."""
    source_scripts: list[str]
    """Text in any other script is copied. Empty if the scripts are not known."""
    supports_placeholders: bool
    """Whether the pointer was trained on placeholder tokens."""
    networks: dict[str, dict[str, Any]]
    """The `ModelConfig` of "model" and, if LPD applies, of "teacher". As JSON: translating does not import pydantic."""
    checksums: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each file."""

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(**{item.name: values[_JSON_KEYS.get(item.name, item.name)] for item in fields(cls)})

    def to_json(self) -> dict[str, Any]:
        return {_JSON_KEYS.get(name, name): value for name, value in asdict(self).items()}

    @property
    def decoder(self) -> str:
        return self.networks["model"]["decoding"]["decoder"]

    @property
    def is_autoregressive(self) -> bool:
        return self.decoder != "parallel"

    @property
    def _reorderer(self) -> str | None:
        return None if self.is_autoregressive else self.networks["model"]["decoding"]["reorderer"]

    @property
    def predicts_length(self) -> bool:
        return self._reorderer in ("nat", "none")

    @property
    def has_alignment(self) -> bool:
        """Whether output positions are a learned alignment. Those of plain NAT are only a uniform copy."""
        return self._reorderer in ("gru", "nat")

    @property
    def temperature(self) -> float | None:
        """The temperature of an NDGD model; None for any other."""
        return self.networks["model"]["temperature"]

    @property
    def has_teacher(self) -> bool:
        return "teacher" in self.networks

    @property
    def is_exported(self) -> bool:
        return "model.onnx" in self.checksums


def list_model_file_names(networks: Iterable[str] = ("model", "teacher")) -> list[str]:
    """Return the names of the files that a manifest with these `networks` can list."""
    return [
        TOKENIZER_FILE,
        LEXICON_FILE,
        *(network + suffix for network in networks for suffix in (".safetensors", ".onnx")),
    ]


def _compute_checksums(path: Path, networks: Iterable[str]) -> dict[str, str]:
    return {name: compute_sha256(path / name) for name in list_model_file_names(networks) if (path / name).exists()}


@dataclass(frozen=True)
class ModelDirectory:
    path: Path
    manifest: Manifest
    """In the current format, whatever `format_version` is."""
    format_version: int = MODEL_FORMAT
    """The format of the files."""

    @classmethod
    def open(cls, path: Path, *, verify_checksums: bool = True) -> Self:
        """Open and verify a model directory, or the exported model of a run directory."""
        if not path.is_dir():
            raise ModelError(f"no model at {path}: it is not a directory")
        if (path / RUN_FILE).exists():
            if not (path / "model").is_dir():
                raise ModelError(f"the run in {path} has not finished; repeat its train command to resume it")
            path = path / "model"
        if not (path / MANIFEST_FILE).is_file():
            raise ModelError(f"no model at {path}: it has no {MANIFEST_FILE}")
        try:
            values = json.loads((path / MANIFEST_FILE).read_bytes())
            if (version := values["format"]) > MODEL_FORMAT:
                raise ModelError(
                    f"the model in {path} has format {version}, newer than this version reads ({MODEL_FORMAT}); "
                    "upgrade reordernat"
                )
            directory = cls(path, Manifest.from_json(migrate_manifest(values, version)), version)
            directory._verify(verify_checksums)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise ModelError(f"the model in {path} is corrupt: cannot read {MANIFEST_FILE} ({error!r})") from None
        return directory

    @classmethod
    def write_manifest(cls, path: Path, manifest: Manifest) -> Self:
        """Write `manifest` with the checksums of the files in `path`, which must be in the current format."""
        manifest = replace(manifest, checksums=_compute_checksums(path, manifest.networks))
        write_json(path / MANIFEST_FILE, {"format": MODEL_FORMAT, **manifest.to_json()})
        return cls(path, manifest)

    def update_checksums(self) -> Self:
        """Record the checksums of the files as they are now. The directory keeps its format."""
        checksums = _compute_checksums(self.path, self.manifest.networks)
        values = json.loads((self.path / MANIFEST_FILE).read_bytes())
        write_json(self.path / MANIFEST_FILE, values | {_JSON_KEYS["checksums"]: checksums})
        return replace(self, manifest=replace(self.manifest, checksums=checksums))

    def _verify(self, verify_checksums: bool) -> None:
        manifest = self.manifest
        if type(manifest.max_source_length) is not int or manifest.max_source_length < 1:
            raise ValueError(f"max_source={manifest.max_source_length!r} must be a positive integer")
        for key, code in (("source_lang", manifest.source_lang), ("target_lang", manifest.target_lang)):
            if not isinstance(code, str | None):
                raise ValueError(f"{key}={code!r} must be a string or null")
        if not (isinstance(manifest.source_scripts, list) and all(map(is_script_name, manifest.source_scripts))):
            raise ValueError(f"source_scripts={manifest.source_scripts!r} must be a list of Unicode script names")
        if not (manifest.is_autoregressive or manifest.predicts_length or manifest.has_alignment):
            raise ValueError("the reorderer must be gru, nat or none")
        if missing := {TOKENIZER_FILE, "model.safetensors"} - manifest.checksums.keys():
            raise ValueError(f"files must list {', '.join(sorted(missing))}")
        for name, expected in manifest.checksums.items():
            file = self.path / Path(name).name
            if not file.is_file():
                raise ModelError(f"the model in {self.path} is corrupt: {name} is missing")
            if verify_checksums and compute_sha256(file) != expected:
                raise ModelError(f"the model in {self.path} is corrupt: {name} does not match its checksum")

    @property
    def size_in_bytes(self) -> int:
        return sum((self.path / name).stat().st_size for name in self.manifest.checksums)

    def get_weights_path(self, network: str = "model") -> Path:
        return self.path / f"{network}.safetensors"

    def get_graph_path(self, network: str = "model") -> Path:
        return self.path / f"{network}.onnx"

    def load_tokenizer(self) -> Tokenizer:
        return Tokenizer((self.path / TOKENIZER_FILE).read_bytes())

    def load_lexicon(self) -> Lexicon | None:
        """Return the lexicon, or None if the model has none."""
        if LEXICON_FILE not in self.manifest.checksums:
            return None
        try:
            return Lexicon.from_json((self.path / LEXICON_FILE).read_bytes())
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise ModelError(f"the model in {self.path} is corrupt: cannot read {LEXICON_FILE} ({error!r})") from None

    def copy_to(self, destination: Path) -> None:
        for name in (*self.manifest.checksums, MANIFEST_FILE):
            shutil.copyfile(self.path / Path(name).name, destination / Path(name).name)
