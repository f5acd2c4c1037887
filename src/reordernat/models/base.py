"""The base class of every model, and the tensors that models take and return."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn

from reordernat.config import ModelConfig
from reordernat.constants import PAD
from reordernat.models.layers import (
    MASKED,
    CachedMaskDropout,
    EncoderOutput,
    TiedEmbedding,
    TransformerStack,
    create_padding_bias,
)


class Batch(NamedTuple):
    source: Tensor
    """[B, n]: token ids, then EOS, then padding."""
    target: Tensor
    """[B, m]: token ids, then EOS, then padding."""
    alignment: Tensor | None = None
    """[B, m]: the source position of each target token, counted from 1; 0 for NULL, EOS and padding."""


class ModelOutput(NamedTuple):
    """The field names are also the output names of the ONNX graph."""

    target: Tensor
    """[B, m, k]: the token ids generated at each position, then padding. There is no EOS."""
    positions: Tensor
    """[B, m]: the source position of each target position, counted from 0; -1 if it has none."""
    log_probs: Tensor
    """[B, m]: the log-probability of each position's tokens; 0 for padding."""


class EncoderDecoder(nn.Module, ABC):
    """A tied embedding and a Transformer encoder. Subclasses add the decoder and its loss."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.embedding = TiedEmbedding(config.vocabulary_size, config.shape.dim)
        self.encoder = TransformerStack(config.shape, config.shape.encoder_layers, has_cross_attention=False)

    def encode(self, source: Tensor) -> EncoderOutput:
        """Run the encoder on `source` [B, n] (Eq. 18)."""
        bias = create_padding_bias(source != PAD)
        return EncoderOutput(source, self.encoder(self.embedding(source), bias), bias)

    @abstractmethod
    def compute_loss(self, batch: Batch, label_smoothing: float) -> Tensor:
        """Return the loss, summed over the target tokens of `batch`."""

    def suppress_tokens(self, token_ids: list[int]) -> None:
        """Prevent the model from generating `token_ids`, and allow every other token."""
        self.embedding.output_bias.zero_()[token_ids] = MASKED

    def set_dropout(self, rate: float) -> None:
        for module in self.modules():
            if isinstance(module, CachedMaskDropout):
                module.rate = rate
