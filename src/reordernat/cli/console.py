"""What a training command adds to the library: progress on standard error, signal handlers and allocator settings."""

import ctypes
import logging
import platform
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from reordernat.training import callbacks
from reordernat.training.callbacks import Callback, Event, RunStoppedError

_LOG_INTERVAL_SECONDS = 30
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def print_message(text: str) -> None:
    """Print a line to standard error, above any progress bar."""
    tqdm.write(text, file=sys.stderr)
    sys.stderr.flush()


def format_duration(seconds: float) -> str:
    return tqdm.format_interval(round(max(seconds, 0)))


class ProgressCallback(Callback):
    """Shows a progress bar on a terminal. In a log, or with a `label`, it prints a line at intervals instead."""

    def __init__(self, label: str = "") -> None:
        self.has_started = False
        self._prefix = f"[{label}] " if label else ""
        self._use_bar = sys.stderr.isatty() and not label
        self._bar: Any = None
        self._deadline: float | None = None
        self._last_line_time = time.monotonic()

    def _print_line(self, text: str) -> None:
        print_message(self._prefix + text)
        self._last_line_time = time.monotonic()

    def _show_progress(self, stage: str, progress: float, seconds: float, *details: str) -> None:
        remaining = f"{format_duration(seconds * (1 - progress) / progress)} left"
        if self._deadline:
            remaining += f" ({format_duration(self._deadline - time.monotonic())} in all)"
        status = ", ".join([remaining, *details])
        if self._use_bar:
            if self._bar is None:
                bar_format = "{desc}: {percentage:3.0f}%{postfix} |{bar}|"
                self._bar = tqdm(
                    desc=stage,
                    total=1.0,
                    initial=progress,
                    postfix=status,
                    bar_format=bar_format,
                    miniters=0,
                    leave=False,
                    dynamic_ncols=True,
                )
            self._bar.set_postfix_str(status, refresh=False)
            self._bar.update(progress - self._bar.n)
        elif time.monotonic() - self._last_line_time >= _LOG_INTERVAL_SECONDS:
            self._print_line(f"{stage}: {progress:.0%}, {status}")

    def _print_metrics(self, event: callbacks.StageFinished) -> None:
        metrics = event.metrics.to_json()
        warning = metrics.pop("warning", None)
        details = (
            f"{name.replace('_', ' ')} {round(value, 1) if isinstance(value, float) else value}"
            for name, value in metrics.items()
            if isinstance(value, int | float | str)
        )
        self._print_line("; ".join([f"{event.stage}: done in {format_duration(event.seconds)}", *details]))
        if warning:
            self._print_line(f"warning: {warning}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def on_event(self, event: Event) -> None:
        match event:
            case callbacks.RunStarted():
                self.has_started = True
                self._print_line(
                    f"Training {event.source_lang or '?'} to {event.target_lang or '?'} on {event.device}."
                )
            case callbacks.StageStarted():
                self._deadline = None if event.remaining_seconds is None else time.monotonic() + event.remaining_seconds
                self._print_line(f"{event.stage}: started")
            case callbacks.TrainingStarted() if event.step:
                self._print_line(f"{event.stage}: resuming from step {event.step}")
            case callbacks.StepFinished():
                details = f"step {event.step}", f"loss {event.loss:.2f}", f"{event.tokens_per_second:,.0f} tokens/s"
                self._show_progress(event.stage, event.progress, event.seconds, *details)
            case callbacks.ShardTranslated():
                self._show_progress(event.stage, event.progress, event.seconds)
            case callbacks.ValidationFinished():
                self._print_line(f"{event.stage}: step {event.step}, validation BLEU {event.bleu:.1f}")
            case callbacks.StageFinished():
                self.close()
                self._print_metrics(event)


class SignalCallback(Callback):
    """Sets what SIGINT and SIGTERM do in each stage. In the training loop they become a stop request."""

    def __init__(self) -> None:
        self._has_signal = False
        self._original_handlers = {number: signal.getsignal(number) for number in _STOP_SIGNALS}

    def _request_stop(self, *_: object) -> None:
        self._has_signal = True

    def on_event(self, event: Event) -> None:
        for number, original_handler in self._original_handlers.items():
            match event:
                case callbacks.TrainingStarted():
                    signal.signal(number, self._request_stop)
                case callbacks.StageStarted(stage="distil"):
                    # Python's handler would wait for CTranslate2 to finish the shard. Earlier shards are saved.
                    signal.signal(number, signal.SIG_DFL)
                case callbacks.StageFinished():
                    signal.signal(number, original_handler)

    def should_stop(self) -> bool:
        return self._has_signal


def configure_process(*, is_quiet: bool = False) -> None:
    """Set up logging and the allocator of a process that trains."""
    logger = logging.getLogger("reordernat")
    logger.handlers = [logging.NullHandler() if is_quiet else logging.StreamHandler()]
    logger.propagate = False
    if platform.libc_ver()[0] == "glibc":
        # Keep freed activations in the heap, or every step faults the same pages in again.
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)


def create_trial_callbacks(label: str) -> list[Callback]:
    """Set up the process that runs one trial of an experiment, and return its callbacks."""
    configure_process()
    return [SignalCallback(), ProgressCallback(label)]


@contextmanager
def exit_on_stop(*, is_quiet: bool = False) -> Iterator[None]:
    """Report a run that a signal stopped, and exit as Ctrl-C does."""
    try:
        yield
    except RunStoppedError as error:
        if not is_quiet:
            print_message(f"{error}; the same command resumes the run")
        raise KeyboardInterrupt from None
