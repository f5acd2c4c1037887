from toy_models import FORMAT_1_DIRECTORY, generate_random_sentences

from reordernat.inference.batching import decode_sentences
from reordernat.inference.padding import pad_batch
from reordernat.inference.torch_runtime import TorchRuntime
from reordernat.storage.model_directory import ModelDirectory


def test_lpd_selects_length_with_highest_teacher_score():
    directory = ModelDirectory.open(FORMAT_1_DIRECTORY / "nat")
    runtime = TorchRuntime.load(directory, "cpu", with_teacher=True)
    gains = []
    for sentence in generate_random_sentences(directory, 30, 12):
        single, best = (decode_sentences(runtime, [sentence], lpd)[0].token_ids for lpd in (1, 7))
        scores = runtime.score_targets(pad_batch([sentence]), pad_batch([single, best])[None]).sum(2)[0]
        gains.append(scores[1] - scores[0])
        assert abs(len(single) - len(best)) <= 3
    assert min(gains) > -1e-3 and max(gains) > 1
