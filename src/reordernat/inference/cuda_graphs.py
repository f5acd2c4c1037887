"""Running a model with static shapes, so that a GPU can replay it as one CUDA graph without synchronizing."""

from collections.abc import Callable, Iterator
from threading import Lock

import numpy as np
import torch
from torch import Tensor

from reordernat.constants import MAX_LENGTH_DELTA, MAX_SOURCE_LENGTH
from reordernat.inference.runtime import BatchOutput, IntArray
from reordernat.models.base import ModelOutput
from reordernat.models.control_flow import ControlFlow, EagerControlFlow, StepFunction, Tensors

_MAX_GRAPH_TOKENS = 1024
"""A larger batch saturates a GPU without a graph."""

ModelFunction = Callable[[Tensor, Tensor, ControlFlow], ModelOutput]
"""Takes the source and the length offsets."""


class StaticControlFlow(EagerControlFlow):
    """Always runs `step_count` steps and keeps every row. `overflow_flags` record whether more steps were needed."""

    def __init__(self, step_count: int) -> None:
        self.step_count = step_count
        self.overflow_flags: list[Tensor] = []

    def run_loop(self, step_function: StepFunction, state: Tensors, max_steps: int) -> tuple[Tensors, Tensors]:
        result = super().run_loop(step_function, state, min(max_steps, self.step_count))
        self.overflow_flags.append(self._last_condition & (self.step_count < max_steps))
        return result

    def _should_continue(self, condition: Tensor) -> bool:
        self._last_condition = condition
        return True

    def select_rows(self, mask: Tensor) -> Tensor:
        return torch.arange(len(mask), device=mask.device)

    def get_padded_length(self, lengths: Tensor) -> int:
        self.overflow_flags.append(lengths.max() > self.step_count)
        return self.step_count


def round_up_to_bucket(size: int) -> int:
    """Round `size` up by at most a quarter, to one of a few values."""
    unit = 1 << max(0, (size - 1).bit_length() - 3)
    return -(-size // unit) * unit


def _iter_step_counts(source_length: int) -> Iterator[int]:
    """Yield a count that suffices for most translations, then double it until it suffices for any."""
    step_count = round_up_to_bucket(source_length + source_length // 5 + 2)
    max_steps = min(source_length, MAX_SOURCE_LENGTH + 1) + MAX_LENGTH_DELTA + 1
    while step_count < max_steps:
        yield step_count
        step_count *= 2
    yield max_steps


class CudaGraphRunner:
    """Pads each batch to a bucket, and keeps one CUDA graph for each bucket."""

    def __init__(self, model_function: ModelFunction, device: torch.device) -> None:
        self._model_function, self._device, self._lock = model_function, device, Lock()
        self._graphs: dict[tuple[int, ...], tuple[torch.cuda.CUDAGraph, Tensors, Tensors]] = {}
        # Graphs can share their memory, since they run one at a time and their outputs are copied immediately.
        self._memory_pool = torch.cuda.graph_pool_handle() if device.type == "cuda" else None

    def run_static(self, source: Tensor, length_offsets: Tensor, step_count: int) -> Tensors:
        """Return whether more than `step_count` steps were needed, followed by the model's outputs."""
        control_flow = StaticControlFlow(step_count)
        output = self._model_function(source, length_offsets, control_flow)
        return (torch.stack(control_flow.overflow_flags).any(), *output)

    def _replay_graph(self, source: Tensor, length_offsets: Tensor, step_count: int) -> Tensors:
        if (key := (*source.shape, len(length_offsets), step_count)) not in self._graphs:
            inputs = source.to(self._device), length_offsets.to(self._device)
            graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):  # Libraries must initialize before the capture.
                self.run_static(*inputs, step_count)
            torch.cuda.current_stream().wait_stream(stream)
            with torch.cuda.graph(graph, pool=self._memory_pool, capture_error_mode="thread_local"):
                outputs = self.run_static(*inputs, step_count)
            self._graphs[key] = graph, inputs, outputs
        graph, static_inputs, outputs = self._graphs[key]
        for static_input, values in zip(static_inputs, (source, length_offsets), strict=True):
            static_input.copy_(values)
        graph.replay()
        return outputs

    def translate(self, source: IntArray, length_offsets: IntArray) -> BatchOutput:
        (batch_size, width), padded_batch_size = source.shape, 1 << (len(source) - 1).bit_length()
        use_graph = padded_batch_size * width <= _MAX_GRAPH_TOKENS
        padded = np.pad(source, ((0, 0), (0, round_up_to_bucket(max(width, 8)) - width)))
        if use_graph:
            padded = np.pad(padded, ((0, padded_batch_size - batch_size), (0, 0)), mode="edge")
        source_tensor, offsets = torch.from_numpy(padded), torch.from_numpy(length_offsets)
        with self._lock:
            for step_count in _iter_step_counts(padded.shape[1]):
                if use_graph and self._device.type == "cuda":
                    has_overflow, *outputs = self._replay_graph(source_tensor, offsets, step_count)
                else:
                    inputs = source_tensor.to(self._device), offsets.to(self._device)
                    has_overflow, *outputs = self.run_static(*inputs, step_count)
                if not has_overflow:
                    break
            row_count = batch_size * len(outputs[0]) // len(padded)
            return BatchOutput(*(tensor[:row_count].cpu().numpy() for tensor in outputs))
