"""`reordernat.train`: its report, its callbacks, and its checks of the output directory."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from io import StringIO
from types import SimpleNamespace

import pytest
import torch
from filelock import FileLock
from toy_models import EventRecorder, get_short_run_settings

import reordernat
from reordernat import InputError, RunError, RunStoppedError, TrainingReport, Translator
from reordernat.storage.model_directory import ModelDirectory
from reordernat.training import stages
from reordernat.training.callbacks import (
    RunStarted,
    ShardTranslated,
    StageFinished,
    StepFinished,
    TrainingStarted,
    ValidationFinished,
)

STAGES = ["corpus", "subwords", "teacher", "distil", "align", "mix", "student", "export", "report"]
OPTIONS = {"preset": "tiny", "settings": get_short_run_settings(20)}


@pytest.fixture(scope="module")
def finished_run(small_corpus, tmp_path_factory):
    path, output, handlers = tmp_path_factory.mktemp("finished") / "run", StringIO(), set()
    recorder = EventRecorder(lambda event: handlers.add(signal.getsignal(signal.SIGINT)))
    with redirect_stdout(output), redirect_stderr(output):
        report = reordernat.train(*map(str, small_corpus), output_directory=str(path), **OPTIONS, callbacks=[recorder])
    return SimpleNamespace(path=path, report=report, recorder=recorder, output=output.getvalue(), handlers=handlers)


def test_train_returns_typed_report_that_equals_report_file(finished_run):
    report = finished_run.report
    assert [system.name for system in report.systems] == ["teacher, beam 4", "student", "student, int8"]
    assert (report.sentence_count, report.stages.corpus.valid_count, report.stages.student.step_count) == (10, 10, 20)
    assert report.stages.ndgd is None and report.seconds > report.stages.export.seconds > 0
    values = json.loads((finished_run.path / "report.json").read_text())
    assert list(values["stages"]) == STAGES and TrainingReport.model_validate(values) == report
    assert Translator.load(finished_run.path).directory.manifest.is_exported


def test_train_prints_nothing_and_installs_no_signal_handler(finished_run):
    assert (finished_run.output, finished_run.handlers) == ("", {signal.getsignal(signal.SIGINT)})


def test_callbacks_receive_every_stage_step_and_validation(finished_run):
    recorder = finished_run.recorder
    assert isinstance(recorder.events[0], RunStarted) and recorder.events[0].target_lang == "art"
    assert recorder.get_started_stages() == [event.stage for event in recorder.get_events(StageFinished)] == STAGES
    steps = [event for event in recorder.get_events(StepFinished) if event.stage == "student"]
    assert [event.step for event in steps] == list(range(1, 21)) and steps[-1].progress == 1
    scores = [event.bleu for event in recorder.get_events(ValidationFinished) if event.stage == "student"]
    assert scores == [point.bleu for point in finished_run.report.stages.student.learning_curve]


def test_train_returns_report_of_finished_run_without_events(finished_run, small_corpus):
    recorder = EventRecorder()
    report = reordernat.train(*small_corpus, output_directory=finished_run.path, **OPTIONS, callbacks=[recorder])
    assert (report, recorder.events) == (finished_run.report, [])


def test_stopped_run_resumes_to_identical_weights(finished_run, small_corpus, tmp_path):
    stop_conditions = [
        lambda event: isinstance(event, StepFinished) and event.step == 7,
        lambda event: isinstance(event, ShardTranslated),
        lambda event: isinstance(event, StageFinished) and event.stage == "student",
    ]
    recorders = [*map(EventRecorder, stop_conditions)]
    for recorder in recorders:
        with pytest.raises(RunStoppedError):
            reordernat.train(*small_corpus, output_directory=tmp_path, **OPTIONS, callbacks=[recorder])
    assert [recorder.get_started_stages() for recorder in recorders] == [STAGES[:3], STAGES[2:4], STAGES[3:7]]
    assert recorders[1].get_events(TrainingStarted) == [TrainingStarted("teacher", 7)]
    assert not recorders[2].get_events(ShardTranslated)
    if not torch.cuda.is_available():  # A GPU adds gradients in no fixed order.
        actual, expected = (ModelDirectory.open(path / "student") for path in (tmp_path, finished_run.path))
        assert actual.manifest == expected.manifest


def test_new_stage_version_rebuilds_that_stage_and_its_dependents(finished_run, small_corpus, tmp_path, monkeypatch):
    path = shutil.copytree(finished_run.path, tmp_path / "run")
    (path / "report.json").unlink()
    monkeypatch.setattr(stages, "ALIGNMENT", replace(stages.ALIGNMENT, version=stages.ALIGNMENT.version + 1))
    monkeypatch.setattr(stages, "_MAX_ALIGNER_PAIRS", 30)
    recorder = EventRecorder(lambda event: isinstance(event, StageFinished) and event.stage == "student")
    with pytest.raises(RunStoppedError):
        reordernat.train(*small_corpus, output_directory=path, **OPTIONS, callbacks=[recorder])
    assert recorder.get_started_stages() == ["align", "mix", "student"]
    assert ModelDirectory.open(path / "student").manifest != ModelDirectory.open(finished_run.path / "student").manifest


def test_train_accepts_run_that_lacks_newer_setting(finished_run, small_corpus, tmp_path):
    path = shutil.copytree(finished_run.path, tmp_path / "run")
    record = json.loads((path / "run.json").read_text())
    del record["settings"]["student"]["caution"]
    (path / "run.json").write_text(json.dumps(record))
    assert reordernat.train(*small_corpus, output_directory=path, **OPTIONS) == finished_run.report


def test_train_rejects_other_settings_other_data_and_second_process(finished_run, small_corpus, tmp_path):
    path = finished_run.path
    with pytest.raises(RunError, match=r"student\.steps was 20, now 21"):
        reordernat.train(*small_corpus, output_directory=path, preset="tiny", settings=get_short_run_settings(21))
    (target := tmp_path / "toy.art").write_text("X" + small_corpus[1].read_text())
    with pytest.raises(RunError, match="the target has changed"):
        reordernat.train(small_corpus[0], target, output_directory=path, **OPTIONS)
    with FileLock(path / ".lock"), pytest.raises(RunError, match="already training"):
        reordernat.train(*small_corpus, output_directory=path, **OPTIONS)
    with pytest.raises(RunError, match=f"output_directory='{tmp_path}' has other files"):
        reordernat.train(*small_corpus, output_directory=tmp_path, **OPTIONS)


def test_corpus_error_can_be_corrected_in_same_directory(small_corpus, tmp_path):
    target = tmp_path / "short.art"
    with pytest.raises(InputError, match=r"short\.art: no such file"):
        reordernat.train(target, output_directory=tmp_path / "run")
    for line_count in (2, 3):
        target.write_text("a\n" * line_count)
        with pytest.raises(InputError, match=f"has 400, {target} has {line_count}"):
            reordernat.train(small_corpus[0], target, output_directory=tmp_path / "run")


def test_package_imports_training_only_on_first_use():
    script = "import sys; sys.modules['pydantic'] = None; from reordernat import *; import reordernat; reordernat.train"
    stderr = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert stderr.endswith("reordernat.train needs the train extra, as in pip install '.[train]'\n")
