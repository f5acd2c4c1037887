"""The results of comparing systems. An alias is the field's key in JSON output."""

from typing import Annotated, Self

from pydantic import Field

from reordernat.records import Record, TrainingMetrics


class Latency(Record):
    milliseconds: float
    """The median for one sentence."""
    speed_up: float
    """Relative to the first system."""


class SystemScores(Record):
    """One row of a table; docs/evaluating.md defines the scores. A field is None if it was not measured."""

    name: str
    guidance: str | None = None
    bleu: float | None = None
    bleu_interval: float | None = None
    p_value: float | None = None
    chrf: float | None = None
    agreement: float | None = None
    """BLEU against the teacher's output."""
    ribes: float | None = None
    dup: float | None = None
    dup_relative: float | None = None
    mis: float | None = None
    mis_relative: float | None = None
    oov_percentage: Annotated[float | None, Field(alias="invented")] = None
    milliseconds: float | None = None
    speed_up: float | None = None
    megabytes: float | None = None
    training: TrainingMetrics | None = None

    def merge(self, other: Record) -> Self:
        """Return a copy with the fields that are set in `other`."""
        return self.replace(**{name: getattr(other, name) for name in other.model_fields_set})


class ScoresByLength(Record):
    """Scores for groups of sentences with similar source length."""

    labels: Annotated[list[str], Field(alias="words")]
    sentence_counts: Annotated[list[int], Field(alias="sentences")]
    bleu: dict[str, list[float]]


class ComparisonResult(Record):
    sentence_count: Annotated[int, Field(alias="sentences")]
    systems: list[SystemScores]
    """The first is the baseline."""
    signatures: dict[str, str]
    by_length: ScoresByLength | None = None
    processor: str | None = None
