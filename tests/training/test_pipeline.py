"""A run that is killed, or is spread over several processes, ends with the weights of an uninterrupted one."""

import random
import signal
import subprocess
import sys

import pytest
import torch
from commands import build_command
from killing import kill_run_in_stage
from safetensors.torch import load_file
from toy_models import EventRecorder, format_set_options, get_short_run_settings, run_training_stages

import reordernat
from reordernat.config import merge_settings
from reordernat.storage.model_directory import ModelDirectory
from reordernat.training.callbacks import StepFinished

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU adds gradients in no fixed order")


def test_kills_in_every_stage_change_no_weight(small_corpus, tmp_path, request):
    overrides = {"student": {"dropout": 0.1, "guidance": "ndgd"}, "distil": {"splices": 0.2}}
    settings, path = merge_settings([get_short_run_settings(24), overrides]), tmp_path / "killed"
    expected = run_training_stages(small_corpus, tmp_path / "uninterrupted", settings)
    durations = {name: result.seconds for name, result in expected.runner.results.items()} | {"export": 2, "report": 1}
    rng, options = random.Random(0), {"output_directory": path, "preset": "tiny", "settings": settings}
    for stage, seconds in durations.items():
        for _ in range(request.config.getoption("kills")):
            assert kill_run_in_stage(stage, rng.uniform(0, seconds), *small_corpus, **options) == -signal.SIGKILL
            assert [partial.name.partition("-")[0] for partial in path.glob("stages/*.partial")] == [stage]

    report = reordernat.train(*small_corpus, **options)
    assert list(report.stages.to_json()) == list(durations) and len(durations) == 10
    assert ModelDirectory.open(path).manifest.is_exported
    for name, model in (("teacher", expected.teacher), ("student", expected.student)):
        assert ModelDirectory.open(path / name).manifest == ModelDirectory.open(model.path).manifest


def test_two_processes_resume_single_process_run_and_match_its_weights(corpus, tmp_path):
    overrides = {"teacher": {"batch_tokens": 7000, "dropout": 0.1}, "student": {"batch_tokens": 7000, "slips": 0}}
    settings, path = merge_settings([get_short_run_settings(8), overrides]), tmp_path / "two"
    expected = run_training_stages(corpus, tmp_path / "one", settings)
    recorder = EventRecorder(lambda event: isinstance(event, StepFinished) and event.step == 3)
    with pytest.raises(reordernat.RunStoppedError):
        reordernat.train(*corpus, output_directory=path, preset="tiny", settings=settings, callbacks=[recorder])

    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--local-addr", "127.0.0.1"]
    launcher += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    arguments = build_command("train", *corpus, *format_set_options(settings), "--out", path)[1:]
    result = subprocess.run([*launcher, *arguments], capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("student, int8") == result.stderr.count("teacher: resuming from step 3") == 1
    assert "2 × " in (path / "report.json").read_text()
    for name, model in (("teacher", expected.teacher), ("student", expected.student)):
        single, distributed = (load_file(directory / "model.safetensors") for directory in (model.path, path / name))
        # Adam takes a full step on a gradient that is only rounding error, so a few weights can diverge.
        differences = torch.cat([(single[key].float() - distributed[key].float()).abs().flatten() for key in single])
        assert differences.mean() < 1e-4 and (differences > 2e-3).float().mean() < 1e-3
