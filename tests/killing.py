"""Killing a training run in a given stage. It is a module of its own so that a child process can import it."""

import multiprocessing
import os
import signal
import threading

import reordernat
from reordernat.training import trainer
from reordernat.training.callbacks import Callback, StageFinished, StageStarted


def _kill_process():
    os.kill(os.getpid(), signal.SIGKILL)


class _KillCallback(Callback):
    """Kills the process `delay` seconds into `stage`, and at the latest just before the stage is committed."""

    def __init__(self, stage, delay):
        self._stage, self._delay = stage, delay

    def on_event(self, event):
        if isinstance(event, StageStarted) and event.stage == self._stage:
            threading.Timer(self._delay, _kill_process).start()
        elif isinstance(event, StageFinished) and event.stage == self._stage:
            _kill_process()


def _train_until_killed(stage, delay, files, options):
    trainer.CHECKPOINT_INTERVAL_SECONDS = 0  # With a checkpoint after every step, a kill often interrupts a write.
    reordernat.train(*files, **options, callbacks=[_KillCallback(stage, delay)])


def kill_run_in_stage(stage, delay, *files, **options):
    """Start or resume the run in a child process, and return that process's exit code."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["reordernat.training.run", "torch._dynamo"])  # Importing takes seconds each time.
    process = context.Process(target=_train_until_killed, args=(stage, delay, files, options))
    process.start()
    process.join()
    return process.exitcode
