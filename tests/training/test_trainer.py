import pytest
import torch
from toy_models import EventRecorder, build_untrained_model

from reordernat import RunError
from reordernat.config import TrainerConfig
from reordernat.data.dataset import IndexedDataset, TokenizedCorpus
from reordernat.data.sampler import TokenBatchSampler
from reordernat.device import DeviceConfig
from reordernat.training.stage_cache import StageContext
from reordernat.training.trainer import Trainer, TrainingLimits


def create_trainer(directory, compute_bleu=lambda: 1.0):
    sentences = IndexedDataset.from_sequences([[10 + index % 7, 20 + index % 5] for index in range(40)])
    sampler = TokenBatchSampler(TokenizedCorpus(sentences, sentences), 30, seed=1)
    model, context = build_untrained_model("one"), StageContext("teacher", directory)
    return Trainer(model, sampler, TrainerConfig(), DeviceConfig.detect(), context, compute_bleu, EventRecorder())


def test_fit_ends_at_time_limit(tmp_path):
    assert create_trainer(tmp_path).fit(TrainingLimits(steps=10**9, seconds=0.5)).step_count < 10**4


def test_fit_keeps_weights_with_best_validation_score(tmp_path):
    snapshots = []

    def compute_bleu():
        snapshots.append(trainer.model.embedding.weight.detach().clone())
        return -abs(len(snapshots) - 2)

    trainer = create_trainer(tmp_path, compute_bleu)
    metrics = trainer.fit(TrainingLimits(steps=36))
    assert (metrics.bleu, metrics.step_count, len(metrics.learning_curve)) == (0, 36, 6)
    assert torch.equal(trainer.model.embedding.weight, snapshots[1])


def test_fit_fails_after_consecutive_non_finite_losses(tmp_path):
    trainer = create_trainer(tmp_path)
    trainer.model.encoder.norm.weight.data[0] = torch.nan
    with pytest.raises(RunError, match=r"the teacher diverged.*learning_rate=0\.003"):
        trainer.fit(TrainingLimits(steps=100))
