"""The results of a benchmark; docs/performance.md defines the fields."""

from typing import Annotated, Any

from pydantic import Field

from reordernat.records import Record


class BenchmarkScores(Record):
    name: str
    megabytes: float | None = None
    tuned_options: Annotated[dict[str, dict[str, Any]] | None, Field(alias="settings")] = None
    """A CTranslate2 baseline's fastest options for `single` sentences and for `bulk` text."""
    bleu: float | None = None
    milliseconds: float | None = None
    p99_milliseconds: float | None = None
    single_ratio: float | None = None
    by_length: list[tuple[float, float]] = Field(default_factory=list)
    """The mean word count and the median milliseconds of each group of sentences."""
    words_per_second: float | None = None
    bulk_ratio: float | None = None
    spread: float | None = None
    start_seconds: float | None = None
    peak_megabytes: float | None = None


class BenchmarkResult(Record):
    sentence_count: Annotated[int, Field(alias="sentences")]
    systems: list[BenchmarkScores]
    """Our model is first. Each ratio is a system's time divided by that model's."""
    signatures: dict[str, str]
