"""The teacher and the autoregressive baselines: Transformer_full, Transformer_one and Transformer_gru."""

from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional as F

from reordernat.config import ModelConfig, TransformerConfig
from reordernat.constants import BOS, PAD
from reordernat.models.attentive_gru import AttentiveGRU
from reordernat.models.base import Batch, EncoderDecoder
from reordernat.models.control_flow import Tensors
from reordernat.models.layers import MASKED, EncoderOutput, TransformerStack
from reordernat.models.loss import compute_vocabulary_loss


class AutoregressiveDecoder(Protocol):
    """The interface that training and beam search need. An implementation is an `nn.Module` listed in `DECODERS`."""

    def run_teacher_forcing(self, x: Tensor, source: EncoderOutput) -> Tensor:
        """Return the states [B, m, d] for `x` [B, m, d], the embeddings of the previous tokens."""

    def create_state(self, source: EncoderOutput) -> tuple[Tensors, Tensors]:
        """Return the constants, with a row for each sentence, and the cache, with a row for each hypothesis."""

    def decode_step(self, x: Tensor, position: int, constants: Tensors, cache: Tensors) -> tuple[Tensor, Tensors]:
        """Return the states [rows, 1, d] for `x` [rows, 1, d], and the next cache."""


class TransformerDecoder(TransformerStack):
    def run_teacher_forcing(self, x: Tensor, source: EncoderOutput) -> Tensor:
        positions = torch.arange(x.shape[1], device=x.device)
        return self(x, torch.where(positions[:, None] < positions, MASKED, 0.0), source)

    def create_state(self, source: EncoderOutput) -> tuple[Tensors, Tensors]:
        key_values = [tensor for pair in self.project_key_values(source) for tensor in pair]
        return (*key_values, source.bias), tuple(tensor[:, :, :0] for tensor in key_values)

    def decode_step(self, x: Tensor, position: int, constants: Tensors, cache: Tensors) -> tuple[Tensor, Tensors]:
        x = self.positional_encoding(x, position)
        next_cache: list[Tensor] = []
        for index, layer in enumerate(self.layers):
            pair = slice(2 * index, 2 * index + 2)
            x, key_values = layer(x, None, (constants[pair], constants[-1]), cache[pair])
            next_cache += key_values
        return self.norm(x), tuple(next_cache)


class GRUDecoder(AttentiveGRU):
    def decode_step(self, x: Tensor, position: int, constants: Tensors, cache: Tensors) -> tuple[Tensor, Tensors]:
        output, cache = self.update_state(self.project_input(x), constants, cache)
        return self.project_output(output), cache


DECODERS: dict[str, Callable[[TransformerConfig, int], AutoregressiveDecoder]] = {
    "transformer": TransformerDecoder,
    "gru": lambda config, _layer_count: GRUDecoder(config),
}
"""The constructor for each autoregressive value of `DecoderConfig.decoder`."""


class AutoregressiveModel(EncoderDecoder):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.decoder = DECODERS[config.decoding.decoder](config.shape, config.decoding.layers)

    def _run_teacher_forcing(self, source: EncoderOutput, target: Tensor) -> Tensor:
        """Return the states [B, m, d] that predict each token of `target` from the tokens before it."""
        return self.decoder.run_teacher_forcing(self.embedding(F.pad(target, (1, 0), value=BOS)[:, :-1]), source)

    def compute_loss(self, batch: Batch, label_smoothing: float) -> Tensor:
        token_mask = batch.target != PAD
        hidden = self._run_teacher_forcing(self.encode(batch.source), batch.target)
        terms = [(hidden[token_mask], self.embedding.weight)]
        return compute_vocabulary_loss(terms, batch.target[token_mask], label_smoothing)

    def score_targets(self, source: Tensor, target: Tensor) -> Tensor:
        """Return the log-probability of each token of `target` [B, k, m]: k translations of each source, with EOS."""
        flat_target = target.flatten(0, 1)
        hidden = self._run_teacher_forcing(self.encode(source).repeat_rows(target.shape[1]), flat_target)
        log_probs = self.embedding(hidden).log_softmax(-1).gather(-1, flat_target[..., None])[..., 0]
        return torch.where(flat_target != PAD, log_probs, 0.0).view(target.shape)

    def decode_step(
        self, previous_ids: Tensor, position: int, constants: Tensors, cache: Tensors
    ) -> tuple[Tensor, Tensors]:
        """Return the logits [rows, vocabulary] of the token after `previous_ids` [rows], and the next cache."""
        hidden, cache = self.decoder.decode_step(self.embedding(previous_ids[:, None]), position, constants, cache)
        return self.embedding(hidden[:, 0]), cache
