from itertools import accumulate, chain

import pytest
import torch
from torch.nn import functional as F

from reordernat.models.layers import MASKED
from reordernat.models.loss import compute_pointer_loss, compute_vocabulary_loss


@pytest.mark.parametrize("term_count", [1, 2])
def test_vocabulary_loss_and_gradients_match_cross_entropy(term_count):
    torch.manual_seed(0)
    terms = [[torch.randn(rows, width, requires_grad=True) for rows in (2100, 30)] for width in (8, 5)[:term_count]]
    target = torch.randint(30, (2100,))
    actual = compute_vocabulary_loss(terms, target, 0.15) * 0.5
    losses = (
        F.cross_entropy(logits, target, label_smoothing=0.15, reduction="sum")
        for logits in accumulate(hidden @ table.T for hidden, table in terms)
    )
    expected = sum(losses) * 0.5 / term_count
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=0)
    gradients = (torch.autograd.grad(loss, [*chain(*terms)]) for loss in (actual, expected))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


def test_pointer_loss_smooths_over_unmasked_candidates():
    scores = torch.tensor([[[1.0, 2.0, 0.5, MASKED]]])
    actual = compute_pointer_loss(scores, torch.tensor([[1]]), torch.tensor([[True]]), 0.15)
    torch.testing.assert_close(actual, F.cross_entropy(scores[0, :, :3], torch.tensor([1]), label_smoothing=0.15))
