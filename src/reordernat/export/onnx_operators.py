"""Replacement layers for tracing, each of which becomes one of ONNX Runtime's fused or int8 operators."""

from collections.abc import Sequence
from typing import Any

import torch
from onnxscript import opset23
from torch import Tensor, nn
from torch.nn import functional as F
from torch.onnx.ops import symbolic

from reordernat.export.quantization import MAX_WEIGHT, QUANTIZED_TYPES
from reordernat.models.layers import DotProductAttention, KeyValueCache, apply_batch_invariant


def _quantize_linear(x: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    return symbolic("QuantizeLinear", (x, scale, zero_point), dtype=zero_point.dtype, shape=x.shape)


def _multiply_integers(left: Tensor, right: Tensor, *scales_zero_points_and_bias: Tensor | None) -> Tensor:
    inputs, shape = (left, right, *scales_zero_points_and_bias), (*left.shape[:-1], right.shape[-1])
    return symbolic("com.microsoft::MatMulIntegerToFloat", inputs, dtype=torch.float32, shape=shape, version=1)


class _QuantizedLayer(nn.Module):
    """Replaces a linear layer or an embedding."""

    weight: Tensor
    weight_scale: Tensor
    input_scale: Tensor
    input_zero: Tensor

    def __init__(self, original: nn.Module, tensors: dict[str, Tensor]) -> None:
        super().__init__()
        self.scale = getattr(original, "scale", 1.0)
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor)

    def forward(self, x: Tensor, candidate_ids: Tensor | None = None) -> Tensor:
        if not x.is_floating_point():
            return F.embedding(x, self.weight).float() * F.embedding(x, self.weight_scale[:, None] * self.scale)
        if candidate_ids is not None and candidate_ids.ndim > 1:
            return self._score_shortlists(x, candidate_ids)
        weight, scales, bias = (
            tensor if candidate_ids is None or tensor is None else tensor[candidate_ids]
            for tensor in (self.weight, self.weight_scale, getattr(self, "bias", getattr(self, "output_bias", None)))
        )
        assert weight is not None
        quantized = _quantize_linear(x, self.input_scale, self.input_zero)
        return _multiply_integers(quantized, weight.T, self.input_scale, scales, self.input_zero, None, bias)

    def _score_shortlists(self, x: Tensor, candidate_ids: Tensor) -> Tensor:
        """The weights are the left operand here. The kernel needs that unsigned, and the right operand signed."""
        zero_point = self.input_zero.float()
        scale = self.input_scale * torch.maximum(zero_point, 255 - zero_point) / 127
        weight_zero_point = self.input_zero.new_tensor(MAX_WEIGHT)
        weights = F.embedding(candidate_ids, (self.weight + MAX_WEIGHT).to(torch.uint8))
        inputs = _quantize_linear(x[..., None], scale, self.weight.new_zeros(()))
        logits = _multiply_integers(weights, inputs, scale, torch.ones_like(scale), weight_zero_point)
        return logits.squeeze(2) * self.weight_scale[candidate_ids]


class _OnnxAttention(DotProductAttention):
    """ONNX's `Attention`, which splits its inputs into heads itself."""

    def split_heads(self, x: Tensor, chunk_count: int = 1) -> Sequence[Tensor]:
        return x.split([x.shape[-1] // chunk_count] * chunk_count, dim=-1) if chunk_count > 1 else [x]

    def forward(self, query: Tensor, key_values: KeyValueCache, bias: Tensor | None) -> Tensor:
        def apply_attention(rows: Tensor) -> Tensor:
            assert bias is not None
            mask = bias.expand(*bias.shape[:-2], rows.shape[1], -1)
            heads = dict.fromkeys(("q_num_heads", "kv_num_heads"), self.head_count)
            return symbolic("Attention", (rows, *key_values, mask), {**heads}, dtype=rows.dtype, shape=rows.shape)

        return apply_batch_invariant(apply_attention, query)


def gather_rows(table: Any, indices: Sequence[Any]) -> Any:
    """Translate `table[rows]` to one operator, where the exporter's own translation uses several."""
    (rows,) = indices
    return opset23.Gather(table, rows)


def replace_layers(network: nn.Module, weights: dict[str, Tensor]) -> None:
    """Replace the layers of `network` in place with their ONNX versions, which hold the int8 `weights`."""
    for name, module in list(network.named_modules()):
        if isinstance(module, QUANTIZED_TYPES):
            tensors = {
                key.rpartition(".")[2]: value for key, value in weights.items() if key.rpartition(".")[0] == name
            }
            network.set_submodule(name, _QuantizedLayer(module, tensors))
        elif isinstance(module, DotProductAttention):
            network.set_submodule(name, _OnnxAttention(module.head_count))
