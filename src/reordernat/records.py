"""Typed records that are stored as JSON: the base class, and the metrics of each training stage.

An alias is the field's key in `report.json` and `stage.json`.
"""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

    def to_json(self) -> dict[str, Any]:
        """Return the fields that were set, as JSON values."""
        return self.model_dump(mode="json", exclude_unset=True)

    def format_json(self) -> str:
        return self.model_dump_json(indent=2, exclude_unset=True)

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class StageMetrics(Record):
    """The metrics that any stage can have."""

    seconds: float = 0.0
    """The stage's duration. It is set in a `TrainingReport`."""
    warning: str | None = None


class CorpusMetrics(StageMetrics):
    """The number of rows in each split, and the number dropped for each reason."""

    train_count: Annotated[int, Field(alias="train")]
    valid_count: Annotated[int, Field(alias="valid")]
    empty_count: Annotated[int, Field(alias="empty")]
    duplicate_count: Annotated[int, Field(alias="duplicate")]
    in_validation_count: Annotated[int, Field(alias="in_validation")]
    mono_count: Annotated[int, Field(alias="mono")]


class TokenizationMetrics(StageMetrics):
    vocabulary_size: Annotated[int, Field(alias="vocabulary")]
    pair_count: Annotated[int, Field(alias="pairs")]
    overlong_count: Annotated[int, Field(alias="overlong")]
    max_source_length: Annotated[int, Field(alias="max_source")]
    max_recombined_length: Annotated[int, Field(alias="longest_splice")]


class DistillationMetrics(StageMetrics):
    pair_count: Annotated[int, Field(alias="pairs")]
    """The pairs written, with the teacher's target or the reference."""
    distilled_count: Annotated[int, Field(alias="distilled")]
    not_reached_count: Annotated[int, Field(alias="not_reached")]
    """The sources that the time budget did not cover. The fields below count each `FilterReason`."""
    empty_count: Annotated[int, Field(alias="empty")]
    unknown_characters_count: Annotated[int, Field(alias="unknown_characters")]
    looping_count: Annotated[int, Field(alias="looping")]
    untranslated_count: Annotated[int, Field(alias="untranslated")]
    abnormal_length_count: Annotated[int, Field(alias="absurd_length")]


class AugmentationMetrics(StageMetrics):
    pair_count: Annotated[int, Field(alias="pairs")]
    added_count: Annotated[int, Field(alias="added")]


class ValidationScore(Record):
    step: int
    seconds: int
    bleu: float


class TrainingMetrics(StageMetrics):
    bleu: float
    """The best validation BLEU, which is that of the saved weights."""
    step_count: Annotated[int, Field(alias="steps")]
    epoch_count: Annotated[float, Field(alias="epochs")]
    tokens_per_second: int
    skipped_batch_count: Annotated[int, Field(alias="skipped_batches")]
    learning_curve: Annotated[list[ValidationScore], Field(alias="curve")]
    hardware: str


class ExportMetrics(StageMetrics):
    size_in_bytes: Annotated[int, Field(alias="bytes")]
