import pytest
import torch
from toy_models import build_untrained_model

from reordernat.constants import EOS
from reordernat.models.control_flow import EAGER
from reordernat.models.layers import MASKED
from reordernat.models.reorderers import ReordererOutput, compute_uniform_copy


def test_uniform_copy_stays_inside_each_source():
    token_mask, source_lengths = torch.arange(7) < torch.tensor([7, 1, 3, 2])[:, None], torch.tensor([3, 5, 1, 6])
    positions = compute_uniform_copy(source_lengths, token_mask) - 1
    actual = [row[mask].tolist() for row, mask in zip(positions, token_mask, strict=True)]
    assert actual == [[0, 0, 1, 1, 1, 2, 2], [0], [0, 0, 0], [0, 5]]
    assert (positions.amax(1) < source_lengths).all()


@pytest.mark.parametrize("student", ["default", "at"])
def test_greedy_search_scores_match_teacher_forcing(student):
    model = build_untrained_model(student)
    source = model.encode(torch.tensor([[9, 8, 7, 12, EOS]]))
    candidates = model.pointer(model.embedding, source, None)
    searched = model.reorderer.run_greedy_search(source, candidates, torch.zeros(1, 6, dtype=torch.bool), EAGER)
    forced = model.reorderer.run_teacher_forcing(
        source, candidates, ReordererOutput(searched.indices, searched.token_mask)
    )
    is_unmasked = searched.scores > MASKED / 2
    torch.testing.assert_close(searched.scores[is_unmasked], forced.scores[is_unmasked], atol=5e-3, rtol=0)
