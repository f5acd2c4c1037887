"""The result of a run, which is also its `report.json`."""

from reordernat.evaluation.results import ComparisonResult
from reordernat.records import (
    AugmentationMetrics,
    CorpusMetrics,
    DistillationMetrics,
    ExportMetrics,
    Record,
    StageMetrics,
    TokenizationMetrics,
    TrainingMetrics,
)


class StageReports(Record):
    """The metrics of each stage, by its name. A stage that the run did not need is None."""

    corpus: CorpusMetrics
    given: StageMetrics | None = None
    convert: StageMetrics | None = None
    subwords: TokenizationMetrics
    init: StageMetrics | None = None
    teacher: TrainingMetrics | None = None
    distil: DistillationMetrics | None = None
    align: StageMetrics | None = None
    mix: AugmentationMetrics | None = None
    student: TrainingMetrics
    ndgd: TrainingMetrics | None = None
    export: ExportMetrics | None = None
    report: StageMetrics


class TrainingReport(ComparisonResult):
    """The scores of the run's models on the validation set, of which the last is the model to deploy."""

    stages: StageReports

    @property
    def seconds(self) -> float:
        """The total duration of the stages."""
        return sum(metrics["seconds"] for metrics in self.stages.to_json().values())

    @property
    def warnings(self) -> list[str]:
        return [metrics["warning"] for metrics in self.stages.to_json().values() if metrics.get("warning")]
