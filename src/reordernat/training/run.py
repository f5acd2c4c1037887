"""Starting or resuming a run in its directory."""

from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

from reordernat.config import Settings
from reordernat.data.config import DataConfig
from reordernat.distributed import join_process_group
from reordernat.records import StageMetrics
from reordernat.training.callbacks import Callback, RunStarted
from reordernat.training.pipeline import run_pipeline
from reordernat.training.pretrained import PretrainedModels
from reordernat.training.report import TrainingReport
from reordernat.training.run_directory import RunDirectory
from reordernat.training.stage_runner import StageRunner


def execute_run(
    data: DataConfig,
    settings: Settings,
    pretrained: PretrainedModels,
    output_directory: Path,
    callbacks: Iterable[Callback] = (),
) -> TrainingReport:
    """Run the pipeline unless the run has finished. Under `torchrun`, only the main process writes outside a stage."""
    directory = RunDirectory(output_directory)
    with (
        join_process_group() as distributed,
        directory.acquire_lock() if distributed.is_main_process else nullcontext(),
    ):
        report = None
        if distributed.is_main_process:
            fingerprint = data.compute_fingerprint() | pretrained.compute_fingerprint()
            directory.check_compatibility(fingerprint, settings, adapts_ndgd_model=pretrained.is_initial_model_ndgd)
            report = directory.read_report()
        if report := distributed.broadcast_value(report):
            return report

        def publish_model(name: str, path: Path) -> None:
            if distributed.is_main_process:
                directory.publish_model(name, path)

        runner = StageRunner(settings, directory.cache_directory, callbacks, distributed)
        runner.callback.on_event(RunStarted(settings.source_lang, settings.target_lang, str(runner.device)))
        comparison = run_pipeline(runner, data, pretrained, publish_model)
        stages = {
            name: (result.metrics.to_json() if isinstance(result.metrics, StageMetrics) else {})
            | {"seconds": result.seconds}
            for name, result in runner.results.items()
        }
        report = TrainingReport.model_validate(comparison.to_json() | {"stages": stages})
        if distributed.is_main_process:
            directory.write_report(report)
        return report
