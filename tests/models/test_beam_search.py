import pytest
import torch
from toy_models import generate_random_sentences

from reordernat.inference.batching import decode_sentences
from reordernat.inference.padding import pad_batch
from reordernat.inference.torch_runtime import TorchRuntime


@pytest.mark.parametrize("student", ["one", "gru"])
@pytest.mark.parametrize("beam_size", [1, 4])
def test_beam_search_matches_teacher_forcing_and_is_batch_invariant(trained_models, student, beam_size):
    directory = trained_models(student).model
    runtime = TorchRuntime.load(directory, "cpu", beam_size=beam_size)
    sentences = generate_random_sentences(directory, 25, 12)
    for sentence, hypothesis in zip(sentences, decode_sentences(runtime, sentences), strict=True):
        assert decode_sentences(runtime, [sentence])[0].token_ids == hypothesis.token_ids
        source, target = (torch.from_numpy(pad_batch([ids])) for ids in (sentence, hypothesis.token_ids))
        log_probs = runtime.model.score_targets(source, target[None])
        assert hypothesis.log_prob == pytest.approx(log_probs[0, 0, :-1].sum().item(), abs=5e-3)
