from itertools import product

import pytest
import torch

from reordernat.models.control_flow import EAGER
from reordernat.models.crf import ChainCRF
from reordernat.models.packing import PackedLayout


@pytest.mark.parametrize("seed", range(10))
def test_select_tokens_matches_exhaustive_search_within_window(seed):
    torch.manual_seed(seed)
    crf = ChainCRF(12, 4, rank=128).eval()
    torch.nn.init.normal_(crf.current.weight, std=0.3)
    hidden, logits = torch.randn(3, 4), torch.randn(3, 12)
    emissions, token_ids = logits.topk(3)
    layout = PackedLayout(torch.tensor([[True, True, True, False]]), EAGER)

    def score_path(path):
        features = crf.compute_features(hidden, token_ids[range(3), path][:, None], layout)
        return (emissions + (features * crf.current(token_ids)).sum(2)).log_softmax(1)[range(3), path].sum()

    best_path = max(map(list, product(range(3), repeat=3)), key=score_path)
    assert (
        crf.select_tokens(hidden, emissions, token_ids, layout)[0].tolist() == token_ids[range(3), best_path].tolist()
    )
