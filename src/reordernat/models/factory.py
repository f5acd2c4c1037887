"""Building a model from its configuration."""

from reordernat.config import ModelConfig
from reordernat.models.autoregressive import AutoregressiveModel
from reordernat.models.reordernat import ReorderNAT

type Network = AutoregressiveModel | ReorderNAT


def build_model(config: ModelConfig) -> Network:
    """Return a model with random weights. `autoregressive.DECODERS` lists the decoders other than the parallel one."""
    return AutoregressiveModel(config) if config.decoding.is_autoregressive else ReorderNAT(config)
