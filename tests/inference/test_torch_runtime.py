import pytest
import torch
from toy_models import STUDENTS, compute_match_ratio

from reordernat import Translator
from reordernat.inference.batching import decode_sentences
from reordernat.inference.torch_runtime import TorchRuntime


@pytest.mark.parametrize(
    ("student", "lpd"), [("spelled", 1), ("at", 1), ("nat", 1), ("nat", 3), ("one", 1), ("gru", 1)]
)
def test_half_precision_matches_full_precision(trained_models, test_set, student, lpd):
    directory = trained_models(student).student
    runtime = TorchRuntime.load(directory, "cpu", beam_size=4, with_teacher=lpd > 1)
    sentences = [*map(directory.load_tokenizer().encode, test_set.sources[:20])]
    expected = [hypothesis.token_ids for hypothesis in decode_sentences(runtime, sentences, lpd)]
    runtime.use_half_precision()
    actual = [hypothesis.token_ids for hypothesis in decode_sentences(runtime, sentences, lpd)]
    assert compute_match_ratio(actual, expected) >= 0.9


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("student", STUDENTS)
def test_gpu_output_matches_cpu_output(trained_models, test_set, student):
    cpu, gpu = (Translator.load(trained_models(student).model.path, device=device) for device in ("cpu", "cuda"))
    expected = cpu.translate(test_set.sources)
    assert compute_match_ratio(gpu.translate(test_set.sources), expected) > 0.97
    assert compute_match_ratio([*map(gpu.translate, test_set.sources)], expected) > 0.97
