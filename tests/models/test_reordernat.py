"""Untrained models: the paper's sizes, and the edge cases of parallel decoding."""

import pytest
import torch
from torch.nn import functional as F
from toy_models import PARALLEL_STUDENTS, STUDENTS, build_untrained_model

from reordernat.config import load_settings
from reordernat.constants import EOS, MAX_LENGTH_DELTA, MAX_SOURCE_LENGTH, PAD
from reordernat.models.base import Batch


@pytest.mark.parametrize(
    ("preset", "reorderer", "count_without_embedding", "millions"),
    [
        ("paper-wmt", "nat", 25_300_581, 45.78),
        ("paper-wmt", "gru", 26_556_928, 47.04),
        ("paper-iwslt", "nat", 7_524_237, 18.52),
        ("paper-iwslt", "gru", 7_753_535, 18.75),
    ],
)
def test_parameter_count_matches_table_12(preset, reorderer, count_without_embedding, millions):
    with torch.device("meta"):
        model = build_untrained_model("default", preset, load_settings(preset).subwords.size, reorderer=reorderer)
    parameter_count = sum(parameter.numel() for parameter in model.parameters())
    assert parameter_count - model.embedding.weight.numel() == count_without_embedding
    assert round(parameter_count / 1e6, 2) == millions


@pytest.mark.parametrize("student", STUDENTS)
def test_compute_loss_ignores_padding_of_one_token_target(student):
    model = build_untrained_model(student)
    batch = Batch(torch.tensor([[9, 8, EOS]]), torch.tensor([[20, EOS]]), torch.tensor([[2, 0]]))
    padded = Batch(*(F.pad(tensor, (0, 4), value=PAD) for tensor in batch))
    torch.testing.assert_close(model.compute_loss(batch, 0.1), model.compute_loss(padded, 0.1))


def test_coverage_penalty_lengthens_output_and_does_not_change_loss():
    baseline, penalized = (build_untrained_model(coverage_penalty=penalty) for penalty in (0, 1))
    source = F.pad(torch.randint(20, 40, (30, 9), generator=torch.Generator().manual_seed(0)), (0, 1), value=EOS)
    batch = Batch(source, source, torch.arange(1, 11).expand(30, -1) % 10)
    assert penalized.compute_loss(batch, 0.1) == baseline.compute_loss(batch, 0.1)
    assert (penalized(source).positions >= 0).sum() > (baseline(source).positions >= 0).sum()


def test_crf_rank_sets_table_width():
    model = build_untrained_model(crf_rank=24)
    assert model.crf.previous.weight.shape == model.crf.current.weight.shape == (50, 24)
    assert model(torch.tensor([[9, 8, EOS]])).log_probs.isfinite().all()


@pytest.mark.parametrize("student", ["nat", "plain"])
def test_forward_generates_one_token_for_non_positive_length(student):
    model = build_untrained_model(student)
    model.reorderer.length_predictor.bias.data[0] = 100
    output = model(torch.tensor([[9, 8, EOS]]), length_offsets=torch.tensor([-3, 0]))
    assert (output.target != PAD).sum((1, 2)).tolist() == [1, 1]


@pytest.mark.parametrize("student", PARALLEL_STUDENTS)
@pytest.mark.parametrize("length", [0, 1, MAX_SOURCE_LENGTH])
def test_forward_output_is_finite_and_within_length_limit(student, length):
    output = build_untrained_model(student)(torch.tensor([[9] * length + [EOS]]))
    assert 1 <= (output.target[..., 0] != PAD).sum() <= length + MAX_LENGTH_DELTA
    assert output.log_probs.isfinite().all()


@pytest.mark.parametrize("student", PARALLEL_STUDENTS)
def test_forward_masks_do_not_overflow_in_half_precision(student):
    model = build_untrained_model(student)
    with torch.autocast("cpu", torch.float16):
        output = model(torch.tensor([[9, EOS, PAD, PAD], [9, 8, 7, EOS]]))
    assert output.log_probs.isfinite().all()
