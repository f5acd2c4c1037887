"""The frozen results that stages pass to later stages. Each `key` identifies a result in the stage cache."""

from dataclasses import dataclass
from pathlib import Path

from reordernat.config import ModelConfig, TrainerConfig
from reordernat.data.corpus import ParallelText
from reordernat.data.dataset import TokenizedCorpus
from reordernat.records import TokenizationMetrics, TrainingMetrics
from reordernat.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class ValidationSet:
    sources: list[str]
    references: list[str]
    """Empty strings if the corpus is monolingual."""
    teacher_outputs: list[str] | None = None
    """A pretrained teacher's translations."""

    @property
    def has_references(self) -> bool:
        return any(self.references)

    @property
    def targets(self) -> list[str]:
        """The text to score against: the references or, without any, the teacher's translations."""
        return self.references if self.has_references or not self.teacher_outputs else self.teacher_outputs


@dataclass(frozen=True)
class CorpusSplits:
    key: str
    train: ParallelText
    valid: ParallelText
    mono: ParallelText
    validation: ValidationSet
    """An evenly spaced sample of `valid`."""
    held_out_sources: frozenset[str]
    """All the sources of `valid`. No generated training sentence may equal one."""


@dataclass(frozen=True)
class TrainingText:
    """The text that the tokenizer is trained on: the corpus, or a pretrained teacher's translations."""

    key: str
    text: ParallelText
    validation: ValidationSet


@dataclass(frozen=True)
class Dataset:
    """Pairs to train a model on."""

    key: str
    corpus: TokenizedCorpus
    alignment_key: str | None = None
    has_placeholders: bool = False


@dataclass(frozen=True)
class TokenizedText:
    """A `TrainingText` as token ids. Each model takes its lexicon, scripts and length limit from it."""

    tokenizer: Tokenizer
    dataset: Dataset
    metrics: TokenizationMetrics
    validation: ValidationSet


@dataclass(frozen=True)
class StoredModel:
    key: str
    path: Path
    metrics: TrainingMetrics | None = None
    """None for a pretrained model."""


@dataclass(frozen=True)
class ModelTrainingSpec:
    """What distinguishes one model of a run from the others."""

    model: ModelConfig
    trainer: TrainerConfig
    dataset: Dataset
    initial_model: StoredModel | None = None
    """The source of the initial embedding and encoder weights."""
    is_fine_tuning: bool = False
    """Whether all weights come from `initial_model`, and its lexicon and shortlist are extended."""
    lpd_teacher: StoredModel | None = None
    """A teacher with the same tokenizer. A model that predicts a length stores it for LPD."""
    teacher_bleu: float | None = None
    step_ratio: float | None = None
    """A factor for the step count that `trainer` gives."""
