"""The static shapes of the GPU path, on a CPU."""

import pytest
import torch
from torch._subclasses import FakeTensorMode
from toy_models import generate_random_sentences

from reordernat.inference import cuda_graphs
from reordernat.inference.batching import decode_sentences
from reordernat.inference.cuda_graphs import CudaGraphRunner, round_up_to_bucket
from reordernat.inference.torch_runtime import TorchRuntime


def test_buckets_are_few_and_add_little_padding():
    assert all(size <= round_up_to_bucket(size) <= 1.25 * size for size in range(1, 400))
    assert len({*map(round_up_to_bucket, range(8, 258))}) < 25


@pytest.mark.parametrize(
    ("student", "lpd"), [("spelled", 1), ("at", 1), ("nat", 1), ("nat", 3), ("one", 1), ("gru", 1)]
)
def test_static_shapes_match_eager_output_after_overflow(trained_models, student, lpd, monkeypatch):
    directory = trained_models(student).student
    runtime = TorchRuntime.load(directory, "cpu", beam_size=4, with_teacher=lpd > 1)
    sentences = generate_random_sentences(directory, 21, 20)
    expected = [hypothesis[:2] for hypothesis in decode_sentences(runtime, sentences, lpd)]
    runtime.graph_runner = CudaGraphRunner(runtime.run_model, runtime.device)
    assert [hypothesis[:2] for hypothesis in decode_sentences(runtime, sentences, lpd)] == expected
    monkeypatch.setattr(cuda_graphs, "_iter_step_counts", lambda source_length: (2, 9, source_length + 51))
    assert [decode_sentences(runtime, [sentence], lpd)[0][:2] for sentence in sentences[:6]] == expected[:6]


@pytest.mark.parametrize("student", ["spelled", "at", "nat", "one"])
def test_run_static_reads_no_tensor_value_on_host(trained_models, student):
    """Fake tensors have no values, so reading one raises an error."""
    runtime = TorchRuntime.load(trained_models(student).student, "cpu", beam_size=4)
    with torch.no_grad(), FakeTensorMode(allow_non_fake_inputs=True):
        inputs = torch.zeros(2, 8, dtype=torch.int64), torch.zeros(1, dtype=torch.int64)
        has_overflow, target, *_ = CudaGraphRunner(runtime.run_model, runtime.device).run_static(*inputs, 4)
    assert (has_overflow.shape, len(target)) == ((), 2)
