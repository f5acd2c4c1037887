import pytest
import torch

from reordernat.config import load_settings
from reordernat.training.optimizers import Muon, compute_learning_rate


def test_learning_rate_follows_paper_schedules():
    iwslt, wmt = load_settings("paper-iwslt").student, load_settings("paper-wmt").student
    assert [compute_learning_rate(iwslt, 0, 0), compute_learning_rate(iwslt, 250_000, 1)] == pytest.approx([3e-4, 1e-5])
    for step in (1, 4000, 100_000):
        expected = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
        assert compute_learning_rate(wmt, step - 1, 0.5) == pytest.approx(expected, rel=1e-3)


def test_batched_muon_matches_pytorch():
    torch.manual_seed(0)
    initial = [torch.randn(shape) for shape in [(16, 48), (16, 48), (48, 16)]]
    actual, expected = ([matrix.clone().requires_grad_() for matrix in initial] for _ in range(2))
    optimizers = Muon(actual, 0.1, torch.float32), torch.optim.Muon(expected, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for matrix, reference in zip(actual, expected, strict=True):
            matrix.grad = torch.randn_like(matrix)
            reference.grad = matrix.grad.clone()
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = 0.01
            optimizer.step()
    for start, matrix, reference in zip(initial, actual, expected, strict=True):
        assert (matrix - reference).norm() < 0.05 * (reference - start).norm()
