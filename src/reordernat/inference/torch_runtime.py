"""Running models in PyTorch: the autoregressive ones, any model before export, and any model on a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from reordernat.errors import SettingsError
from reordernat.inference.cuda_graphs import CudaGraphRunner
from reordernat.inference.runtime import BatchOutput, IntArray, get_placeholder_mask
from reordernat.models.autoregressive import AutoregressiveModel
from reordernat.models.base import ModelOutput
from reordernat.models.beam_search import run_beam_search
from reordernat.models.control_flow import EAGER, ControlFlow
from reordernat.models.factory import Network
from reordernat.models.layers import TiedEmbedding
from reordernat.models.reordernat import ReorderNAT
from reordernat.storage.model_directory import ModelDirectory
from reordernat.storage.weights import load_network


@contextmanager
def _use_threads(thread_count: int | None) -> Iterator[None]:
    previous_count = torch.get_num_threads()
    torch.set_num_threads(thread_count or previous_count)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)


@dataclass
class TorchRuntime:
    model: Network
    teacher: AutoregressiveModel | None = None
    beam_size: int = 1
    thread_count: int | None = None
    """None keeps PyTorch's setting."""
    is_half_precision: bool = False
    graph_runner: CudaGraphRunner | None = None

    @classmethod
    def load(cls, directory: ModelDirectory, device: str, *, beam_size: int = 1, with_teacher: bool = False) -> Self:
        if device == "cuda" and not torch.cuda.is_available():
            raise SettingsError("device='cuda' requires a GPU, and PyTorch finds none", parameter="device")
        teacher = load_network(directory, "teacher").to(device) if with_teacher else None
        assert not isinstance(teacher, ReorderNAT)
        runtime = cls(load_network(directory).to(device), teacher, beam_size, thread_count=1)
        if device == "cuda":
            runtime.use_half_precision()
            runtime.graph_runner = CudaGraphRunner(runtime.run_model, runtime.device)
        return runtime

    def use_half_precision(self) -> None:
        """Run matrix products in fp16. Norms, scores and the pointer's state stay in fp32."""
        self.is_half_precision = True
        for module in (*self.model.modules(), *(self.teacher.modules() if self.teacher else ())):
            if isinstance(module, nn.Linear | nn.Embedding | TiedEmbedding):
                module.half()

    @property
    def device(self) -> torch.device:
        return self.model.embedding.weight.device

    @property
    def batch_tokens(self) -> int:
        return 16_000 if self.device.type == "cuda" else 1500

    @contextmanager
    def _enter_inference_mode(self) -> Iterator[None]:
        with (
            torch.inference_mode(),
            _use_threads(self.thread_count),
            torch.autocast(self.device.type, torch.float16, cache_enabled=False)
            if self.is_half_precision
            else nullcontext(),
        ):
            yield

    def run_model(self, source: Tensor, length_offsets: Tensor, control_flow: ControlFlow) -> ModelOutput:
        if isinstance(self.model, AutoregressiveModel):
            return run_beam_search(self.model, source, self.beam_size, control_flow)
        return self.model(source, get_placeholder_mask(source), length_offsets, control_flow)

    def translate(self, source: IntArray, length_offsets: IntArray) -> BatchOutput:
        with self._enter_inference_mode():
            if self.graph_runner:
                return self.graph_runner.translate(source, length_offsets)
            output = self.run_model(self._to_tensor(source), self._to_tensor(length_offsets), EAGER)
        return BatchOutput(*(tensor.cpu().numpy() for tensor in output))

    def score_targets(self, source: IntArray, target: IntArray) -> NDArray[np.float32]:
        assert self.teacher
        with self._enter_inference_mode():
            return self.teacher.score_targets(self._to_tensor(source), self._to_tensor(target)).float().cpu().numpy()

    def _to_tensor(self, values: IntArray) -> Tensor:
        return torch.from_numpy(values).to(self.device)
