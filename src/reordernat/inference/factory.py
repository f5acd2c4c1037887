"""Choosing the runtime for a model, and validating the search options."""

from typing import Protocol

from reordernat.errors import ModelError, SettingsError
from reordernat.inference.onnx_runtime import OnnxRuntime
from reordernat.inference.runtime import Runtime
from reordernat.storage.model_directory import ModelDirectory

DEFAULT_BEAM_SIZE = 4
MAX_CANDIDATES = 32
"""The maximum of both `beam` and `lpd`."""


class DecoderTraits(Protocol):
    """Implemented by the `Manifest` of a stored model, and by the `DecoderConfig` of a model yet to be trained."""

    @property
    def decoder(self) -> str: ...
    @property
    def is_autoregressive(self) -> bool: ...
    @property
    def predicts_length(self) -> bool: ...


def check_search_options(model: DecoderTraits, model_name: str, beam: int | None, lpd: int | None) -> None:
    """Raise `SettingsError` if `beam` or `lpd` is out of range, or does not apply to `model`."""
    for name, value in (("beam", beam), ("lpd", lpd)):
        if value is not None and not 1 <= value <= MAX_CANDIDATES:
            raise SettingsError(f"{name}={value} must be from 1 to {MAX_CANDIDATES}", parameter=name)
    if beam is not None and not model.is_autoregressive:
        raise SettingsError(
            f"beam={beam} requires an autoregressive model; {model_name} has decoder='parallel'", parameter="beam"
        )
    if lpd is not None and not model.predicts_length:
        setting = f"decoder={model.decoder!r}" if model.is_autoregressive else "reorderer='gru'"
        raise SettingsError(
            f"lpd={lpd} requires a model that predicts a length; {model_name} has {setting}", parameter="lpd"
        )


def create_runtime(
    directory: ModelDirectory, device: str = "cpu", *, beam: int | None = None, lpd: int | None = None
) -> Runtime:
    """Return ONNX Runtime for an exported model on a CPU, and otherwise PyTorch."""
    if device not in ("cpu", "cuda"):
        raise SettingsError(f"device={device!r} must be 'cpu' or 'cuda'", parameter="device")
    check_search_options(directory.manifest, str(directory.path), beam, lpd)
    with_teacher = lpd is not None and lpd > 1
    if with_teacher and not directory.manifest.has_teacher:
        raise SettingsError(
            f"lpd={lpd} requires the model's own teacher; {directory.path} was trained without one", parameter="lpd"
        )
    if directory.manifest.is_exported and device == "cpu":
        return OnnxRuntime(directory, with_teacher=with_teacher)
    try:
        from reordernat.inference.torch_runtime import TorchRuntime
    except ModuleNotFoundError as error:
        raise ModelError(f"running {directory.path} on {device} needs {error.name}: install the train extra") from None
    return TorchRuntime.load(directory, device, beam_size=beam or DEFAULT_BEAM_SIZE, with_teacher=with_teacher)
