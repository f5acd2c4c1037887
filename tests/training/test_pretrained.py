"""Runs with a pretrained teacher or an initial model."""

import json

import pytest
from stored_models import TOY_MODEL, copy_stored_model
from toy_models import FORMAT_1_DIRECTORY, EventRecorder, compute_match_ratio

import reordernat
from reordernat import ModelError, RunStoppedError, SettingsError, Translator
from reordernat.config import load_settings
from reordernat.distillation.generation import get_distilled_files
from reordernat.storage.model_directory import ModelDirectory
from reordernat.training.callbacks import StageFinished
from reordernat.training.pretrained import PretrainedModels

TEACHER = FORMAT_1_DIRECTORY / "autoregressive"


def train_until_stage(stage, *files, **options):
    """Return the metrics of `stage`, and stop the run there."""
    recorder = EventRecorder(lambda event: isinstance(event, StageFinished) and event.stage == stage)
    with pytest.raises(RunStoppedError):
        reordernat.train(*files, **options, callbacks=[recorder])
    return recorder.events[-1].metrics


def test_teacher_distills_monolingual_text(trained_models, corpus, test_set, tmp_path):
    teacher, settings = trained_models().teacher.path, {"student.decoder": "gru"}
    report = reordernat.train(corpus[0], output_directory=tmp_path, teacher=teacher, preset="tiny", settings=settings)
    assert report.systems[-1].agreement > 85 and report.systems[-1].speed_up > 0
    assert report.systems[-1].bleu is None and report.by_length is None
    student = Translator.load(tmp_path)
    assert student.target_lang == "art"
    assert compute_match_ratio(student.translate(test_set.sources), test_set.references) > 0.85


def test_keep_targets_translates_only_monolingual_text(test_set, tmp_path):
    files, mono, sources = (tmp_path / "a.en", tmp_path / "a.art"), tmp_path / "mono", test_set.sources
    files[0].write_text("\n".join(sources[:40]))
    files[1].write_text("\n".join(f"target {index}" for index in range(40)))
    mono.write_text("\n".join(sources[40:70]))
    settings = {"distil": {"keep_targets": True, "repeats": 2}}
    metrics = train_until_stage(
        "distil", *files, output_directory=tmp_path / "run", teacher=TEACHER, mono=mono, settings=settings
    )
    assert metrics.pair_count == 2 * 38 + 30
    targets = dict(get_distilled_files(next(tmp_path.glob("run/stages/distil-*"))).read_pairs())
    assert sum(targets.get(source) == f"target {index}" for index, source in enumerate(sources[:40])) == 38
    assert compute_match_ratio([targets[source] for source in sources[40:70]], test_set.references[40:70]) > 0.85


def test_format_1_teacher_is_stored_for_lpd_in_current_format(small_corpus, test_set, tmp_path):
    settings = {"student": {"reorderer": "none", "steps": 3}}
    train_until_stage("student", *small_corpus, output_directory=tmp_path, teacher=TEACHER, settings=settings)
    assert ModelDirectory.open(tmp_path / "student").format_version == 2
    assert Translator.load(tmp_path / "student", lpd=3).translate(test_set.sources[0])


def test_init_learns_new_word_and_keeps_tokenizer(corpus, test_set, tmp_path):
    sources, targets = (path.read_text().splitlines()[:600] for path in corpus)
    files = tmp_path / "a.en", tmp_path / "a.art"
    files[0].write_text("\n".join(sources))
    files[1].write_text("\n".join(targets).replace("miro", "mirobavu"))
    settings = {"student.steps": 150, "student.batch_tokens": 800}
    report = reordernat.train(*files, output_directory=tmp_path / "run", init=TOY_MODEL, settings=settings)
    assert [system.name for system in report.systems] == ["before", "student", "student, int8"]
    adapted, expected = (
        Translator.load(tmp_path / "run"),
        [line.replace("miro", "mirobavu") for line in test_set.references],
    )
    assert compute_match_ratio(adapted.translate(test_set.sources), expected) > 0.85
    assert adapted.directory.load_tokenizer().model == ModelDirectory.open(TOY_MODEL).load_tokenizer().model


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, 0.3), ({"ndgd.temperature": 0.5}, 0.5), ({"student.guidance": "dgd"}, None)]
)
def test_init_keeps_ndgd_temperature_unless_overridden(small_corpus, tmp_path, settings, expected):
    networks = json.loads((TOY_MODEL / "settings.json").read_text())["networks"]
    networks["model"]["temperature"] = 0.3
    init, run = copy_stored_model(tmp_path / "ndgd", networks=networks), tmp_path / "run"
    train_until_stage(
        "student", *small_corpus, output_directory=run, init=init, settings=settings | {"student.steps": 2}
    )
    assert ModelDirectory.open(run / "student").manifest.temperature == expected


def test_init_keeps_search_settings_unless_overridden(tmp_path):
    networks = json.loads((TOY_MODEL / "settings.json").read_text())["networks"]
    networks["model"]["decoding"]["patience"] = 0.5
    pretrained = PretrainedModels.resolve(init=copy_stored_model(tmp_path / "model", networks=networks))
    assert load_settings(None, pretrained.get_default_settings()).student.coverage_penalty == 0.5
    settings = load_settings(None, pretrained.get_default_settings(), {"student": {"coverage_penalty": 0}})
    pretrained.check_settings(settings)
    assert settings.student.coverage_penalty == 0


@pytest.mark.parametrize(
    ("options", "error_type", "message"),
    [
        ({"init": TOY_MODEL, "target_lang": "fr"}, SettingsError, "target_lang art, but this run has fr"),
        ({"init": TOY_MODEL, "settings": {"shape.dim": 128}}, SettingsError, "shape.dim was 64, now 128"),
        ({"init": TOY_MODEL, "settings": {"student.crf_rank": 8}}, SettingsError, "student.crf_rank was 128, now 8"),
        ({"init": TOY_MODEL, "mono": "more.en"}, SettingsError, "mono='more.en' with init requires a teacher"),
        ({"teacher": "some/name"}, SettingsError, "teacher='some/name' requires target_lang"),
        ({"teacher": TOY_MODEL}, ModelError, "must be an autoregressive Transformer"),
    ],
)
def test_train_rejects_incompatible_options(small_corpus, tmp_path, options, error_type, message):
    (target := tmp_path / "target").write_bytes(small_corpus[1].read_bytes())
    with pytest.raises(error_type, match=message):
        reordernat.train(small_corpus[0], target, output_directory=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
