import torch
from toy_models import build_untrained_model

from reordernat.constants import EOS, PAD


def test_embedding_pointer_has_one_candidate_for_repeated_token():
    model = build_untrained_model("at")
    candidates = model.pointer(model.embedding, model.encode(torch.tensor([[9, 8, 9, EOS, PAD]])), None)
    assert (candidates.bias[0, 0] == 0).tolist() == [True, True, True, False, True, False]
    assert model.pointer.get_gold_indices(candidates, torch.tensor([[3, 0, 2]])).tolist() == [[1, 0, 2]]
