"""Static int8 quantization: weights with a scale for each row, and a calibrated scale for each layer's input."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from reordernat.models.layers import TiedEmbedding

MAX_WEIGHT = 63
"""Seven bits: without VNNI, x86 adds pairs of u8 x s8 products in 16 bits, and 2 * 255 * 63 still fits."""

QUANTIZED_TYPES = (nn.Linear, nn.Embedding, TiedEmbedding)
_OUTLIER_RATIO = 1e-5


def _measure_input_ranges(model: nn.Module, run_calibration: Callable[[], object]) -> dict[str, tuple[float, float]]:
    """Return the range of each quantized layer's input during `run_calibration`, without outliers."""
    row_extremes: dict[str, list[Tensor]] = defaultdict(list)

    def record_input(name: str, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if inputs[0].is_floating_point():
            row_extremes[name].append(torch.stack(inputs[0].flatten(0, -2).aminmax(dim=1)))

    modules = {name: module for name, module in model.named_modules() if isinstance(module, QUANTIZED_TYPES)}
    hooks = [module.register_forward_pre_hook(partial(record_input, name)) for name, module in modules.items()]
    try:
        run_calibration()
    finally:
        for hook in hooks:
            hook.remove()
    ranges = {}
    for name, batches in row_extremes.items():
        # A layer can get no rows at all, as the speller's do when every word is a single token.
        minima, maxima = rows if (rows := torch.cat(batches, dim=1)).numel() else torch.tensor([[-8.0], [8.0]])
        quantile = min(_OUTLIER_RATIO * modules[name].weight.shape[1], 0.01)
        ranges[name] = min(float(minima.quantile(quantile)), 0.0), max(float(maxima.quantile(1 - quantile)), 1e-6)
    return ranges


def quantize_model(model: nn.Module, run_calibration: Callable[[], object]) -> dict[str, Tensor]:
    """Return the state of `model` with each matrix as int8, and a `weight_scale` for each of its rows.

    Each layer that multiplies also gets an `input_scale` and an `input_zero`, measured during `run_calibration`.
    """
    state = dict(model.state_dict())
    for name, module in model.named_modules():
        if isinstance(module, QUANTIZED_TYPES):
            weight = module.weight.detach()
            scale = weight.abs().amax(1).clamp(min=1e-12) / MAX_WEIGHT
            state[f"{name}.weight"] = (weight / scale[:, None]).round().to(torch.int8)
            state[f"{name}.weight_scale"] = scale
    for name, (minimum, maximum) in _measure_input_ranges(model, run_calibration).items():
        input_scale = (maximum - minimum) / 255
        state[f"{name}.input_scale"] = torch.tensor(input_scale)
        state[f"{name}.input_zero"] = torch.tensor(round(-minimum / input_scale), dtype=torch.uint8)
    return state
