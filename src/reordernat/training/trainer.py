"""The training loop that teachers and students share."""

import math
import time
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import torch
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from reordernat.config import TrainerConfig
from reordernat.data.sampler import TokenBatchSampler
from reordernat.device import DeviceConfig
from reordernat.errors import RunError
from reordernat.models.base import Batch, EncoderDecoder
from reordernat.records import TrainingMetrics, ValidationScore
from reordernat.training.callbacks import Callback, RunStoppedError, StepFinished, TrainingStarted, ValidationFinished
from reordernat.training.checkpoint import Checkpointer
from reordernat.training.optimizers import compute_learning_rate, create_optimizers
from reordernat.training.stage_cache import StageContext

VALIDATION_COUNT = 6
CHECKPOINT_INTERVAL_SECONDS = 60
_MIN_STEPS, _MAX_STEPS = 1000, 200_000
_MAX_CONSECUTIVE_SKIPS = 20
_MAX_VALIDATION_TIME_RATIO = 0.1


class TrainState(BaseModel):
    """What a checkpoint stores beside the tensors."""

    step: int = 0
    token_count: int = 0
    step_seconds: float = 0.0
    skipped_batch_count: int = 0
    validation_index: int = 0
    """The number of validation points passed, including any that were skipped to save time."""
    learning_curve: list[ValidationScore] = []


@dataclass(frozen=True)
class TrainingLimits:
    steps: int
    seconds: float = math.inf


def get_step_count(config: TrainerConfig, steps_per_epoch: int) -> int:
    return config.steps or min(max(config.epochs * steps_per_epoch, _MIN_STEPS), _MAX_STEPS)


class _LossModule(nn.Module):
    """Exposes the loss as `forward`, which is the only method that DistributedDataParallel wraps."""

    def __init__(self, model: EncoderDecoder, label_smoothing: float) -> None:
        super().__init__()
        self.model, self.label_smoothing = model, label_smoothing

    def forward(self, batch: Batch) -> Tensor:
        return self.model.compute_loss(batch, self.label_smoothing)


class Trainer:
    """Trains `model` within one stage, resuming from the checkpoints in the stage's directory."""

    def __init__(
        self,
        model: EncoderDecoder,
        sampler: TokenBatchSampler,
        config: TrainerConfig,
        device: DeviceConfig,
        context: StageContext,
        compute_bleu: Callable[[], float],
        callback: Callback,
    ) -> None:
        self.model, self.state = model.to(device.device), TrainState()
        self._sampler, self._config, self._device = sampler, config, device
        self._context, self._distributed = context, context.distributed
        self._compute_bleu, self._callback = compute_bleu, callback
        self._parameters = list(model.parameters())
        self._optimizers = create_optimizers(model, config, device.dtype, context.distributed)
        self._last_checkpoint = Checkpointer(context.directory / "resume-last.safetensors", model, self._optimizers)
        self._best_checkpoint = Checkpointer(context.directory / "resume-best.safetensors", model)
        self._epoch, self._best_bleu, self._validation_seconds, self._consecutive_skips = -1, -math.inf, 0.0, 0

        self._loss_module: nn.Module = _LossModule(model, config.label_smoothing)
        self._no_sync: Callable[[], AbstractContextManager[None]] = nullcontext
        if self._distributed.world_size > 1:
            # `broadcast_buffers` is deprecated, but its successor still sends the buffers, and NCCL has no int16.
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                wrapper = DistributedDataParallel(
                    self._loss_module, broadcast_buffers=False, find_unused_parameters=True
                )
            self._loss_module, self._no_sync = wrapper, wrapper.no_sync

    def _set_seed(self, microbatch_index: int) -> None:
        """Make the random numbers independent of the number of processes and of interruptions."""
        seed = hash((self._config.seed, self.state.step, microbatch_index)) % 2**63
        torch.default_generator.manual_seed(seed)
        if self._device.is_gpu:
            torch.cuda.manual_seed(seed)

    def _accumulate_gradients(self) -> tuple[Tensor, int]:
        """Return this process's part of the batch's loss for each token, and the batch's token count."""
        rank, world_size = self._distributed.rank, self._distributed.world_size
        indices = self._sampler.get_indices(self.state.step)
        token_count = self._sampler.count_target_tokens(indices)
        microbatches = self._sampler.split_microbatches(indices, self._device.max_microbatch_tokens, world_size)
        # Gradients are averaged over the processes, so each scales its loss up.
        local_indices, weight = range(rank, len(microbatches), world_size), world_size / token_count
        if not local_indices:  # This process must still take part in the all-reduce.
            local_indices, weight = range(1), 0.0
        total_loss = torch.zeros((), device=self._device.device)
        for index in local_indices:
            self._set_seed(index)
            batch = self._sampler.corpus.get_batch(microbatches[index], self._device.device)
            with nullcontext() if index == local_indices[-1] else self._no_sync():
                with self._device.autocast():
                    loss = self._loss_module(batch) * weight
                loss.backward()
            total_loss += loss.detach() / world_size
        return total_loss, token_count

    def train_step(self, progress: float) -> tuple[float, float]:
        """Train on one batch, or skip it if its gradient is not finite. Return the loss and the learning rate."""
        start_time, config, state = time.monotonic(), self._config, self.state
        if self._epoch != (epoch := state.step // len(self._sampler)):
            # A model cannot overfit text that it has seen only a few times, so dropout would only slow learning.
            self.model.set_dropout(config.dropout * min((epoch + 1) / (config.dropout_epochs + 1), 1))
            self._epoch = epoch
        local_loss, token_count = self._accumulate_gradients()
        gradient_norm = torch.nn.utils.clip_grad_norm_(self._parameters, 1.0, foreach=True)
        loss = self._distributed.reduce_scalar(float(local_loss + 0 * gradient_norm))  # Finite only if both are.
        learning_rate = compute_learning_rate(config, state.step, progress)
        for optimizer in self._optimizers:
            if math.isfinite(loss):
                for group in optimizer.param_groups:
                    group["lr"] = learning_rate
                optimizer.step()
            optimizer.zero_grad()

        state.step += 1
        state.token_count += token_count
        state.step_seconds += time.monotonic() - start_time
        state.skipped_batch_count += not math.isfinite(loss)
        self._consecutive_skips = 0 if math.isfinite(loss) else self._consecutive_skips + 1
        if self._consecutive_skips >= _MAX_CONSECUTIVE_SKIPS:
            raise RunError(
                f"the {self._context.name} diverged: the loss was not finite in {self._consecutive_skips} consecutive "
                f"batches up to step {state.step}; try a value below learning_rate={config.learning_rate}"
            )
        return loss, learning_rate

    def validate(self) -> None:
        """Score the model, and save its weights if they are the best so far."""
        start_time = time.monotonic()
        self.model.eval()
        bleu = self._compute_bleu()
        self.model.train()
        self._validation_seconds = time.monotonic() - start_time
        step, seconds = self.state.step, round(self._context.elapsed_seconds)
        self.state.learning_curve.append(ValidationScore(step=step, seconds=seconds, bleu=bleu))
        self._callback.on_event(ValidationFinished(self._context.name, step, bleu))
        if bleu >= self._best_bleu:
            self._best_bleu = bleu
            self._best_checkpoint.save({"bleu": bleu})

    def _validate_if_due(self, progress: float, max_seconds: float) -> None:
        # The validation points are denser towards the end, where the best weights usually are.
        index = int(progress**2 * VALIDATION_COUNT)
        is_affordable = self._validation_seconds * VALIDATION_COUNT < _MAX_VALIDATION_TIME_RATIO * max_seconds
        if index > self.state.validation_index:
            if self._distributed.is_main_process and (is_affordable or index == VALIDATION_COUNT):
                self.validate()
            self.state.validation_index = index

    def save_checkpoint(self) -> None:
        if self._distributed.is_main_process:
            self._last_checkpoint.save(self.state.model_dump())
            self._context.save_elapsed_time()

    def _get_progress(self, limits: TrainingLimits) -> float:
        """Return the completed fraction of the steps or of the time, whichever is larger, on the main process."""
        time_progress = (self._context.elapsed_seconds + self._validation_seconds) / limits.seconds
        return self._distributed.broadcast_value(min(max(self.state.step / limits.steps, time_progress), 1.0))

    def fit(self, limits: TrainingLimits) -> TrainingMetrics:
        """Train until either limit is reached. The main process's model then has the weights that validated best."""
        if best_state := self._best_checkpoint.read_state():
            self._best_bleu = best_state["bleu"]
        self.state = state = TrainState.model_validate(self._last_checkpoint.restore() or {})
        name, checkpoint_time = self._context.name, time.monotonic()
        self._callback.on_event(TrainingStarted(name, state.step))
        self.model.train()
        while state.validation_index < VALIDATION_COUNT:
            loss, learning_rate = self.train_step(self._get_progress(limits))
            progress, seconds = self._get_progress(limits), self._context.elapsed_seconds
            tokens_per_second = state.token_count / state.step_seconds
            self._callback.on_event(
                StepFinished(name, progress, seconds, state.step, loss, learning_rate, tokens_per_second)
            )
            self._validate_if_due(progress, limits.seconds)
            should_stop = self._distributed.reduce_scalar(self._callback.should_stop())
            if should_stop or time.monotonic() - checkpoint_time > CHECKPOINT_INTERVAL_SECONDS:
                self.save_checkpoint()
                checkpoint_time = time.monotonic()
            if should_stop:
                self._distributed.barrier()
                raise RunStoppedError(f"{name}: saved at step {state.step}")
        self.model.eval()
        if self._distributed.is_main_process:
            self._best_checkpoint.restore()
        world_size = self._distributed.world_size
        return TrainingMetrics(
            bleu=self._best_bleu,
            step_count=state.step,
            epoch_count=round(state.step / len(self._sampler), 1),
            tokens_per_second=round(state.token_count / state.step_seconds),
            skipped_batch_count=state.skipped_batch_count,
            learning_curve=state.learning_curve,
            hardware=f"{world_size} × {self._device}" if world_size > 1 else str(self._device),
        )
