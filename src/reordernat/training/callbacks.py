"""The events that a run reports, and the interface through which a caller receives them and stops the run."""

from collections.abc import Iterable
from dataclasses import dataclass

from reordernat.errors import RunError
from reordernat.records import Record


@dataclass(frozen=True)
class RunStarted:
    """A run starts or resumes. One that has already finished reports no event."""

    source_lang: str | None
    target_lang: str | None
    device: str


@dataclass(frozen=True)
class StageStarted:
    """A stage starts or resumes. One that is already in the cache reports no event."""

    stage: str
    remaining_seconds: float | None
    """The rest of the whole run's time budget, if it has one."""


@dataclass(frozen=True)
class StageFinished:
    stage: str
    seconds: float
    metrics: Record


@dataclass(frozen=True)
class ShardTranslated:
    stage: str
    progress: float
    """The completed fraction of the stage."""
    seconds: float
    """The stage's duration so far, including any time before an interruption."""


@dataclass(frozen=True)
class TrainingStarted:
    """The training loop starts. Until the stage ends, a stop request saves a checkpoint."""

    stage: str
    step: int
    """The number of steps that were restored from a checkpoint."""


@dataclass(frozen=True)
class StepFinished:
    stage: str
    progress: float
    seconds: float
    step: int
    loss: float
    """For each target token. It is not finite if the batch was skipped."""
    learning_rate: float
    tokens_per_second: float


@dataclass(frozen=True)
class ValidationFinished:
    stage: str
    step: int
    bleu: float


type Event = (
    RunStarted | StageStarted | StageFinished | ShardTranslated | TrainingStarted | StepFinished | ValidationFinished
)


class Callback:
    """Subclass this to follow or stop a run. With several processes, each calls its own callbacks."""

    def on_event(self, event: Event) -> None:
        pass

    def should_stop(self) -> bool:
        """Called before each stage, and after each training step and distillation shard."""
        return False


class CallbackList(Callback):
    def __init__(self, callbacks: Iterable[Callback] = ()) -> None:
        self._callbacks = list(callbacks)

    def on_event(self, event: Event) -> None:
        for callback in self._callbacks:
            callback.on_event(event)

    def should_stop(self) -> bool:
        return any(callback.should_stop() for callback in self._callbacks)


class RunStoppedError(RunError):
    """A callback stopped the run. Its progress is saved, and the same arguments resume it."""
