import io
import sys

import pytest

from reordernat.cli import console
from reordernat.records import StageMetrics
from reordernat.training.callbacks import StageFinished, StageStarted, StepFinished


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_callback_uses_bar_only_on_terminal(is_terminal, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stderr := io.StringIO())
    monkeypatch.setattr(stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(console, "_LOG_INTERVAL_SECONDS", 0)
    callback = console.ProgressCallback()
    callback.on_event(StageStarted("student", remaining_seconds=None))
    callback.on_event(StepFinished("student", 0.25, 60, step=9, loss=2.5, learning_rate=1e-3, tokens_per_second=1234))
    callback.on_event(StageFinished("student", 240, StageMetrics(warning="low BLEU")))
    output = stderr.getvalue()
    assert "03:00 left, step 9, loss 2.50, 1,234 tokens/s" in output and " 25%" in output
    assert output.endswith("student: done in 04:00\nwarning: low BLEU\n") and ("\r" in output) == is_terminal
