"""Data-dependent control flow, behind an interface that each runtime implements.

Decoding is written once against `ControlFlow`. It runs eagerly, is traced into an ONNX graph (`export.onnx_loops`),
or runs with static shapes for a CUDA graph (`inference.cuda_graphs`).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor

Tensors = tuple[Tensor, ...]
StepFunction = Callable[[Tensors], tuple[Tensors, Tensors, Tensor]]
"""Maps a state to the next state, the step's outputs, and whether to continue. Further steps must change nothing."""


class ControlFlow(ABC):
    @abstractmethod
    def run_loop(self, step_function: StepFunction, state: Tensors, max_steps: int) -> tuple[Tensors, Tensors]:
        """Run 1 to `max_steps` steps. Return the last state, and each output stacked along a new first axis."""

    def select_rows(self, mask: Tensor) -> Tensor:
        """Return the indices of at least the rows where `mask` [rows] is true."""
        return mask.nonzero().flatten()

    def get_padded_length(self, lengths: Tensor) -> int:
        """Return a length that is at least the maximum of `lengths`."""
        # Never 1: a matrix product with one row uses another kernel, which rounds differently.
        length = lengths.max().clamp(min=2).item()
        torch._check(length >= 2)
        return length  # type: ignore[return-value]


class EagerControlFlow(ControlFlow):
    """A Python loop."""

    def run_loop(self, step_function: StepFunction, state: Tensors, max_steps: int) -> tuple[Tensors, Tensors]:
        history = []
        for _ in range(max_steps):
            state, outputs, condition = step_function(state)
            history.append(outputs)
            if not self._should_continue(condition):
                break
        return state, tuple(torch.stack(column) for column in zip(*history, strict=True))

    def _should_continue(self, condition: Tensor) -> bool:
        return bool(condition)


EAGER = EagerControlFlow()
