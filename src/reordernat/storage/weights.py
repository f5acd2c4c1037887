"""Reading and writing the weights of a model directory as PyTorch tensors."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import load_file, save
from torch import Tensor

from reordernat.config import ModelConfig
from reordernat.errors import ModelError
from reordernat.fileio.atomic import write_bytes
from reordernat.models.factory import Network, build_model
from reordernat.storage.migrations import migrate_tensor_names
from reordernat.storage.model_directory import ModelDirectory


def read_weights(directory: ModelDirectory, network: str = "model") -> dict[str, Tensor]:
    """Return the stored tensors, int8 or not, under their current names."""
    return migrate_tensor_names(load_file(directory.get_weights_path(network)), directory.format_version)


def write_weights(path: Path, tensors: Mapping[str, Tensor]) -> None:
    write_bytes(path, save(dict(tensors)))


def load_network(directory: ModelDirectory, network: str = "model") -> Network:
    """Build a network in full precision and evaluation mode. Int8 weights are dequantized."""
    weights = read_weights(directory, network)
    try:
        model = build_model(ModelConfig.model_validate(directory.manifest.networks[network]))
        model.load_state_dict(
            {
                name: weights[name] * weights[f"{name}_scale"][:, None] if f"{name}_scale" in weights else weights[name]
                for name in model.state_dict()
            }
        )
    except (ValueError, KeyError, RuntimeError) as error:
        raise ModelError(
            f"the model in {directory.path} is corrupt: its weights do not match its settings ({error})"
        ) from None
    return model.eval()
