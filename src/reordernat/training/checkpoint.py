"""Checkpoints: weights, optimizer state and a JSON state in one safetensors file with a checksum.

Optimizer state is keyed as `PARAMETER/NAME`, so it does not depend on the order of the parameters.
"""

import json
import logging
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.optim import Optimizer

from reordernat.errors import RunError
from reordernat.fileio.atomic import write_atomically
from reordernat.storage.migrations import RUN_FORMAT, migrate_checkpoint, migrate_checkpoint_header

logger = logging.getLogger(__name__)


def _compute_checksum(tensors: Mapping[str, Tensor], state_json: str) -> str:
    checksum = zlib.crc32(state_json.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].cpu().numpy().tobytes(), zlib.crc32(name.encode(), checksum))
    return str(checksum)


def _read_verified(path: Path) -> tuple[dict[str, Tensor], dict[str, str]] | None:
    """Return the tensors and the header of `path`, or None if it is corrupt."""
    try:
        with safe_open(path, "pt") as file:
            header = migrate_checkpoint_header(file.metadata() or {})
        tensors = load_file(path)
        return (tensors, header) if header["checksum"] == _compute_checksum(tensors, header["state"]) else None
    except SafetensorError, KeyError:
        return None


class Checkpointer:
    """Saves and restores `model` and `optimizers`. The previous checkpoint is kept in case the latest is corrupted."""

    def __init__(self, path: Path, model: nn.Module, optimizers: Sequence[Optimizer] = ()) -> None:
        self._path, self._backup_path = path, path.with_stem(f"{path.stem}-earlier")
        self._model, self._optimizers = model, optimizers
        self._parameter_names: dict[Tensor, str] = {parameter: name for name, parameter in model.named_parameters()}
        self._is_latest_valid = False

    def save(self, state: Mapping[str, Any]) -> None:
        tensors = dict(self._model.state_dict())
        for optimizer in self._optimizers:
            for parameter, values in optimizer.state.items():
                tensors |= {f"{self._parameter_names[parameter]}/{name}": value for name, value in values.items()}
        state_json = json.dumps(state)
        header = {"format": str(RUN_FORMAT), "state": state_json, "checksum": _compute_checksum(tensors, state_json)}
        with write_atomically(self._path) as temporary_path:
            temporary_path.write_bytes(save(tensors, header))
            if self._is_latest_valid:  # A corrupt file must not replace the backup, which is then the only good copy.
                self._path.replace(self._backup_path)
        self._is_latest_valid = True

    def _read_latest(self) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
        if not (paths := [path for path in (self._path, self._backup_path) if path.exists()]):
            return None
        for path in paths:
            if contents := _read_verified(path):
                break
            logger.warning("%s is corrupt", path)
        else:
            raise RunError(f"no checkpoint in {path.parent} is intact; remove that directory to start this stage again")
        self._is_latest_valid = path == self._path
        tensors, header = contents
        parameter_groups = [
            [[self._parameter_names[parameter] for parameter in group["params"]] for group in optimizer.param_groups]
            for optimizer in self._optimizers
        ]
        return migrate_checkpoint(tensors, json.loads(header["state"]), int(header["format"]), parameter_groups)

    def read_state(self) -> dict[str, Any] | None:
        """Return the state of the latest intact checkpoint without restoring it, or None if there is no checkpoint."""
        return checkpoint[1] if (checkpoint := self._read_latest()) else None

    def restore(self) -> dict[str, Any] | None:
        """Load the latest intact checkpoint and return its state, or None if there is no checkpoint."""
        if not (checkpoint := self._read_latest()):
            return None
        tensors, state = checkpoint
        self._model.load_state_dict({key: tensor for key, tensor in tensors.items() if "/" not in key})
        owners = {
            self._parameter_names[parameter]: (optimizer, parameter)
            for optimizer in self._optimizers
            for group in optimizer.param_groups
            for parameter in group["params"]
        }
        for key, tensor in tensors.items():
            parameter_name, _, name = key.partition("/")
            if name:
                optimizer, parameter = owners[parameter_name]
                optimizer.state[parameter][name] = tensor.to(parameter.device, copy=True)
        return state
