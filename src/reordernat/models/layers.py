"""The Transformer layers that every model shares (Appendix A)."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.fx.experimental.symbolic_shapes import statically_known_true
from torch.nn import functional as F

from reordernat.config import TransformerConfig
from reordernat.constants import MAX_LENGTH_DELTA, MAX_SOURCE_LENGTH, PAD
from reordernat.models.packing import PADDED_LAYOUT, PaddedLayout

MASKED = -1e4
"""The additive mask for a score. The sum of several is still finite in half precision."""

KeyValueCache = tuple[Tensor, Tensor]
"""Attention keys and values, each [B, heads, length, d / heads]."""


def create_padding_bias(token_mask: Tensor) -> Tensor:
    """Return the attention bias [B, 1, 1, length] that hides the positions where `token_mask` [B, length] is false.

    Padding is masked twice, so a single token whose diagonal is masked attends to itself rather than to padding.
    """
    return torch.where(token_mask, 0.0, 2 * MASKED).view(token_mask.shape[0], 1, 1, -1)


def create_parallel_bias(token_mask: Tensor, *, mask_diagonal: bool) -> Tensor:
    """Return the self-attention bias of a parallel decoder over the positions of `token_mask` [B, m]."""
    bias = create_padding_bias(token_mask)
    if mask_diagonal:
        positions = torch.arange(token_mask.shape[1], device=token_mask.device)
        bias = bias + torch.where(positions[:, None] == positions, MASKED, 0.0)
    return bias


@lru_cache(maxsize=8)
def _create_dropout_mask(rate: float, size: int, dtype: torch.dtype) -> Tensor:
    keep_mask = torch.rand(size, generator=torch.Generator().manual_seed(0)) >= rate
    return keep_mask.to(dtype) / (1 - rate)


class CachedMaskDropout(nn.Module):
    """Dropout that takes a random slice of one long mask on a CPU, where sampling masks is a large part of a step."""

    rate = 0.0

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        if x.is_cuda:
            return F.dropout(x, self.rate)
        mask = _create_dropout_mask(self.rate, max(1 << 22, 2 << x.numel().bit_length()), x.dtype)
        offset = int(torch.randint(len(mask) - x.numel(), ()))
        return x * mask[offset : offset + x.numel()].view(x.shape)


class TiedEmbedding(nn.Module):
    """One table for source, pseudo-translation and target, which is also the output projection."""

    output_bias: Tensor
    """A constant that masks the suppressed tokens."""

    def __init__(self, vocabulary_size: int, dim: int) -> None:
        super().__init__()
        self.scale = math.sqrt(dim)
        self.weight = nn.Parameter(torch.randn(vocabulary_size, dim) / self.scale)
        self.register_buffer("output_bias", torch.zeros(vocabulary_size))

    def forward(self, x: Tensor, candidate_ids: Tensor | None = None) -> Tensor:
        """Embed token ids as vectors of about unit variance, or project vectors to logits over the vocabulary.

        `candidate_ids` restricts the logits: [k] to the same tokens for every vector, [rows, k] to each one's own.
        """
        if not x.is_floating_point():
            return F.embedding(x, self.weight) * self.scale
        if candidate_ids is None:
            return F.linear(x, self.weight, self.output_bias)
        if candidate_ids.ndim == 1:
            return F.linear(x, self.weight[candidate_ids], self.output_bias[candidate_ids])
        return (F.embedding(candidate_ids, self.weight) @ x[..., None]).squeeze(2)


class PositionalEncoding(nn.Module):
    """Adds sinusoidal position encodings to the input of a stack."""

    table: Tensor

    def __init__(self, dim: int) -> None:
        super().__init__()
        positions = torch.arange(2 * (MAX_SOURCE_LENGTH + MAX_LENGTH_DELTA))
        angles = positions[:, None] * 1e4 ** (-torch.arange(0, dim, 2) / dim)
        self.register_buffer("table", torch.cat([angles.sin(), angles.cos()], dim=1), persistent=False)
        self.dropout = CachedMaskDropout()

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        x = x + F.embedding(torch.arange(start, start + x.shape[1], device=x.device), self.table)
        if torch.is_autocast_enabled(x.device.type):
            # A half-precision residual stream saves a cast on each side of every matrix product.
            x = x.to(torch.get_autocast_dtype(x.device.type))
        return self.dropout(x)


class DotProductAttention(nn.Module):
    """Multi-head scaled dot-product attention, without its projections."""

    def __init__(self, head_count: int) -> None:
        super().__init__()
        self.head_count = head_count

    def split_heads(self, x: Tensor, chunk_count: int = 1) -> Sequence[Tensor]:
        """Split `x` [B, length, chunk_count * d] into `chunk_count` tensors [B, heads, length, d / heads]."""
        x = x.unflatten(-1, (chunk_count * self.head_count, -1))
        return [chunk.transpose(1, 2) for chunk in (x.chunk(chunk_count, dim=2) if chunk_count > 1 else [x])]

    def forward(self, query: Tensor, key_values: KeyValueCache, bias: Tensor | None) -> Tensor:
        keys, values = key_values
        # Explicit, with an fp32 softmax: at sentence lengths on a CPU, PyTorch's bf16 attention is eight times slower.
        scores = (query @ keys.transpose(2, 3)).float() * query.shape[-1] ** -0.5
        if bias is not None:
            scores = scores + bias
        return (scores.softmax(-1).to(values.dtype) @ values).transpose(1, 2).flatten(2)


def apply_batch_invariant(function: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    """Apply `function`, a sum over positions, to `rows` [B, m, width], with a result that padding cannot change.

    ONNX Runtime's kernel for a single row groups the terms by their count, so a single row is duplicated.
    """
    if torch.compiler.is_exporting() and statically_known_true(rows.shape[1] == 1):
        return function(torch.cat([rows, rows], dim=1))[:, :1]
    return function(rows)


class SelfAttention(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.attention = DotProductAttention(config.heads)
        self.query_key_value = nn.Linear(config.dim, 3 * config.dim)
        self.output = nn.Linear(config.dim, config.dim)

    def forward(
        self, x: Tensor, bias: Tensor | None, cache: KeyValueCache | None, layout: PaddedLayout
    ) -> tuple[Tensor, KeyValueCache]:
        query, keys, values = self.attention.split_heads(layout.unpack(self.query_key_value(x)), 3)
        if cache is not None:
            keys, values = torch.cat([cache[0], keys], dim=2), torch.cat([cache[1], values], dim=2)
        return self.output(layout.pack(self.attention(query, (keys, values), bias))), (keys, values)


class CrossAttention(nn.Module):
    """Attention to the encoder states, which the paper calls inter-attention."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.attention = DotProductAttention(config.heads)
        self.query = nn.Linear(config.dim, config.dim)
        self.key_value = nn.Linear(config.dim, 2 * config.dim)
        self.output = nn.Linear(config.dim, config.dim)

    def project_key_values(self, encoder_states: Tensor) -> KeyValueCache:
        keys, values = self.attention.split_heads(self.key_value(encoder_states), 2)
        return keys.contiguous(), values.contiguous()

    def forward(
        self, x: Tensor, key_values: KeyValueCache, bias: Tensor, layout: PaddedLayout = PADDED_LAYOUT
    ) -> Tensor:
        """`x` may have several rows for each sentence, as in beam search. They share the sentence's `key_values`."""
        if layout is PADDED_LAYOUT and not torch.compiler.is_exporting() and len(x) != len(bias):
            return self(x.view(len(bias), -1, x.shape[-1]), key_values, bias).view(x.shape)
        (query,) = self.attention.split_heads(layout.unpack(self.query(x)))
        return self.output(layout.pack(self.attention(query, key_values, bias)))


class TransformerLayer(nn.Module):
    """A pre-norm Transformer layer: Eq. 15, or Eq. 16 if it has cross-attention."""

    def __init__(self, config: TransformerConfig, *, has_cross_attention: bool) -> None:
        super().__init__()
        self.self_norm = nn.LayerNorm(config.dim)
        self.self_attention = SelfAttention(config)
        if has_cross_attention:
            self.cross_norm = nn.LayerNorm(config.dim)
            self.cross_attention = CrossAttention(config)
        self.ffn_norm = nn.LayerNorm(config.dim)
        self.ffn_input = nn.Linear(config.dim, config.ffn)
        self.ffn_output = nn.Linear(config.ffn, config.dim)
        self.dropout = CachedMaskDropout()

    def forward(
        self,
        x: Tensor,
        bias: Tensor | None,
        source: tuple[KeyValueCache, Tensor] | None = None,
        cache: KeyValueCache | None = None,
        layout: PaddedLayout = PADDED_LAYOUT,
    ) -> tuple[Tensor, KeyValueCache]:
        """Return the output and the extended self-attention `cache`. `source` is cross-attention's keys and bias."""
        attended, cache = self.self_attention(self.self_norm(x), bias, cache, layout)
        x = x + self.dropout(attended)
        if source is not None:
            x = x + self.dropout(self.cross_attention(self.cross_norm(x), *source, layout))
        return x + self.dropout(self.ffn_output(self.ffn_input(self.ffn_norm(x)).relu())), cache


class EncoderOutput(NamedTuple):
    token_ids: Tensor
    """[B, n]: each sentence, then EOS, then padding."""
    states: Tensor
    """[B, n, d]: S of Eq. 18."""
    bias: Tensor
    """[B, 1, 1, n]: the attention bias that hides the padding."""

    @property
    def lengths(self) -> Tensor:
        """[B]: the token count of each sentence, without EOS."""
        return (self.token_ids != PAD).sum(1) - 1

    def repeat_rows(self, count: int) -> EncoderOutput:
        """Return a copy with each sentence in `count` consecutive rows."""
        rows = torch.arange(self.token_ids.shape[0], device=self.token_ids.device)[:, None].expand(-1, count).flatten()
        return EncoderOutput(*(tensor.index_select(0, rows) for tensor in self))


class TransformerStack(nn.Module):
    """Position encodings, `layer_count` layers and a final norm."""

    def __init__(self, config: TransformerConfig, layer_count: int, *, has_cross_attention: bool = True) -> None:
        super().__init__()
        self.positional_encoding = PositionalEncoding(config.dim)
        self.layers = nn.ModuleList(
            TransformerLayer(config, has_cross_attention=has_cross_attention) for _ in range(layer_count)
        )
        self.norm = nn.LayerNorm(config.dim)

    def project_key_values(self, source: EncoderOutput) -> list[KeyValueCache]:
        """Return the cross-attention keys and values of each layer."""
        return [layer.cross_attention.project_key_values(source.states) for layer in self.layers]  # type: ignore[union-attr, operator]

    def forward(
        self, x: Tensor, bias: Tensor, source: EncoderOutput | None = None, layout: PaddedLayout = PADDED_LAYOUT
    ) -> Tensor:
        x = layout.pack(self.positional_encoding(x))
        layer_sources = (
            [(key_values, source.bias) for key_values in self.project_key_values(source)]
            if source
            else [None] * len(self.layers)
        )
        for layer, layer_source in zip(self.layers, layer_sources, strict=True):
            x, _ = layer(x, bias, layer_source, layout=layout)
        return self.norm(x)
