"""What all the stages of a run share: its settings, cache, device, time budget and callbacks."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch

from reordernat.config import Settings
from reordernat.device import DeviceConfig, limit_kernel_caches
from reordernat.distributed import SINGLE_PROCESS, DistributedContext
from reordernat.records import Record
from reordernat.training.budget import TimeBudget
from reordernat.training.callbacks import Callback, CallbackList, RunStoppedError, StageFinished, StageStarted
from reordernat.training.stage_cache import BuildFunction, Stage, StageCache, StageContext, StageInputs, StageResult


class StageRunner:
    def __init__(
        self,
        settings: Settings,
        cache_directory: Path,
        callbacks: Iterable[Callback] = (),
        distributed: DistributedContext = SINGLE_PROCESS,
    ) -> None:
        limit_kernel_caches()
        self.settings = settings
        self.device = DeviceConfig.detect()
        self.budget = TimeBudget(settings.minutes)
        self.callback = CallbackList(callbacks)
        self.results: dict[str, StageResult[Any]] = {}
        """The stages that have finished, by name, in order."""
        self._cache = StageCache(cache_directory, distributed)

    def run_stage[M: Record](self, stage: Stage[M], inputs: StageInputs, build: BuildFunction[M]) -> StageResult[M]:
        """Return the cached result or build it, reporting events. Either way its duration is charged to the budget."""

        def build_with_events(context: StageContext) -> M | None:
            if context.distributed.reduce_scalar(self.callback.should_stop()):
                raise RunStoppedError(f"stopped before the {stage.name} stage")
            remaining_seconds = self.budget.remaining_seconds
            if remaining_seconds is not None:
                remaining_seconds -= context.elapsed_seconds
            self.callback.on_event(StageStarted(stage.name, remaining_seconds))
            metrics = build(context)
            torch.cuda.empty_cache()  # The other trials of an experiment share the GPU.
            self.callback.on_event(StageFinished(stage.name, context.elapsed_seconds, metrics or Record()))
            return metrics

        self.results[stage.name] = result = self._cache.get_or_build(stage, inputs, build_with_events)
        self.budget.spent_seconds += result.seconds
        return result
