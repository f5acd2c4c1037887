import pytest
import torch

from reordernat.models.layers import CachedMaskDropout


def test_dropout_masks_are_unbiased_and_independent():
    dropout = CachedMaskDropout()
    dropout.rate = 0.3
    first, second = dropout(torch.ones(200, 500)), dropout(torch.ones(200, 500))
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.09, abs=0.01)
