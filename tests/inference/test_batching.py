from concurrent.futures import ThreadPoolExecutor

import pytest
from toy_models import PARALLEL_STUDENTS, generate_random_sentences

from reordernat.inference.batching import collect_hypotheses, decode_sentences, submit_batches
from reordernat.inference.onnx_runtime import OnnxRuntime


@pytest.mark.parametrize(("student", "lpd"), [*((student, 1) for student in PARALLEL_STUDENTS), ("nat", 7)])
def test_batched_hypotheses_equal_single_ones_bit_for_bit(trained_models, student, lpd):
    directory = trained_models(student).model
    runtime = OnnxRuntime(directory, with_teacher=lpd > 1)
    runtime.batch_tokens = 3000
    sentences = [*generate_random_sentences(directory, 150, 6), *generate_random_sentences(directory, 100, 70)]
    with ThreadPoolExecutor(3) as executor:
        batched = collect_hypotheses(submit_batches(runtime, sentences, lpd, executor))
    assert batched == [decode_sentences(runtime, [sentence], lpd)[0] for sentence in sentences]
    assert all(hypothesis.log_prob <= 0 for hypothesis in batched)
