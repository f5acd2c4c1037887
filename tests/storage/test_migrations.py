"""Models and runs that release 0.1.0 stored open unchanged."""

import json
import tarfile
from pathlib import Path

import pytest
import torch
from toy_language import make_pairs
from toy_models import FORMAT_1_DIRECTORY, EventRecorder

import reordernat
from reordernat import RunError, RunStoppedError, Translator
from reordernat.device import DeviceConfig
from reordernat.inference.batching import decode_sentences
from reordernat.inference.torch_runtime import TorchRuntime
from reordernat.storage.model_directory import ModelDirectory
from reordernat.storage.weights import read_weights
from reordernat.training.callbacks import ShardTranslated, StageFinished, TrainingStarted

SOURCES, _, REFERENCES = zip(*make_pairs(20, seed=7), strict=True)


@pytest.mark.parametrize(
    ("name", "options"), [("reordernat", {}), ("nat", {}), ("nat", {"lpd": 3}), ("autoregressive", {"beam": 2})]
)
def test_format_1_model_translates(name, options):
    assert Translator.load(FORMAT_1_DIRECTORY / name, **options).translate(SOURCES) == list(REFERENCES)


@pytest.mark.parametrize(("name", "lpd"), [("reordernat", 1), ("nat", 3)])
def test_format_1_weights_load_in_pytorch(name, lpd):
    directory = ModelDirectory.open(FORMAT_1_DIRECTORY / name)
    runtime, tokenizer = TorchRuntime.load(directory, "cpu", with_teacher=lpd > 1), directory.load_tokenizer()
    hypotheses = decode_sentences(runtime, [*map(tokenizer.encode, SOURCES)], lpd)
    assert [tokenizer.decode(hypothesis.token_ids) for hypothesis in hypotheses] == list(REFERENCES)


def test_format_1_manifest_has_current_settings_keys():
    decoding = ModelDirectory.open(FORMAT_1_DIRECTORY / "nat").manifest.networks["model"]["decoding"]
    assert (decoding["coverage_penalty"], decoding["crf_rank"]) == (0, 128)


FINISHED_RUN_OPTIONS = {"minutes": 600, "settings": {"student.guidance": "ndgd", "student.coverage_penalty": 0.25}}


@pytest.fixture
def format_1_runs(tmp_path, monkeypatch):
    """Extract the runs that fixtures/format-1/README.md describes into the working directory."""
    with tarfile.open(FORMAT_1_DIRECTORY / "runs.tar.xz") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def resume_run(name, recorder, **options):
    return reordernat.train(
        "toy.en", "toy.art", output_directory=name, config="settings.toml", callbacks=[recorder], **options
    )


def resume_until_stage(name, stage, **options):
    recorder = EventRecorder(lambda event: isinstance(event, StageFinished) and event.stage == stage)
    with pytest.raises(RunStoppedError):
        resume_run(name, recorder, **options)
    return recorder


@pytest.mark.parametrize("has_report", [True, False])
def test_finished_format_1_run_returns_its_report_and_builds_nothing(format_1_runs, has_report):
    expected = json.loads(Path("finished/report.json").read_text())
    model_files = {path: path.read_bytes() for path in Path("finished/model").iterdir()}
    if not has_report:
        Path("finished/report.json").unlink()
    report = resume_run("finished", recorder := EventRecorder(), **FINISHED_RUN_OPTIONS)
    assert report.to_json() == expected and recorder.get_started_stages() == []
    assert {path: path.read_bytes() for path in Path("finished/model").iterdir()} == model_files
    assert Translator.load("finished").translate(SOURCES[0])


def test_format_1_run_rejects_other_value_of_renamed_or_new_setting(format_1_runs):
    with pytest.raises(RunError, match=r"coverage_penalty was 0\.0, now 0\.5; student\.crf_rank was 128, now 64"):
        resume_run("interrupted", EventRecorder(), settings={"student": {"coverage_penalty": 0.5, "crf_rank": 64}})


def test_interrupted_format_1_run_resumes_from_its_checkpoint(format_1_runs):
    recorder = resume_until_stage("interrupted", "student")
    assert recorder.get_events(TrainingStarted) == [TrainingStarted("student", 17)]
    assert recorder.get_started_stages() == ["student"] and not list(
        Path().glob("interrupted/stages/student-*.partial")
    )
    if DeviceConfig.detect() == DeviceConfig(torch.device("cpu"), torch.float32):  # As for the stored run.
        actual, expected = (
            read_weights(ModelDirectory.open(Path(path))) for path in ("interrupted/student", "initial")
        )
        # Without the optimizers' state, the mean difference is over ten times this limit.
        assert (
            torch.cat(
                [
                    (actual[key].float() - expected[key].float()).abs().flatten()
                    for key in expected
                    if expected[key].is_floating_point()
                ]
            ).mean()
            < 1e-3
        )


def test_format_1_run_reuses_its_distillation_shards(format_1_runs):
    recorder = resume_until_stage("distilling", "distil")
    assert recorder.get_started_stages() == ["distil"] and not recorder.get_events(ShardTranslated)


def test_format_1_run_with_pretrained_models_resumes_from_its_checkpoint(format_1_runs):
    recorder = resume_until_stage("adapted", "student", teacher="finished", init="initial")
    assert recorder.get_started_stages() == ["student"]
    assert recorder.get_events(TrainingStarted) == [TrainingStarted("student", 17)]


def test_format_1_run_that_dropped_ndgd_temperature_retrains_only_its_student(format_1_runs):
    assert resume_until_stage("adapted-ndgd", "student", init="finished").get_started_stages() == ["student"]
    assert ModelDirectory.open(Path("adapted-ndgd/student")).manifest.temperature == 0.2
