"""The generated corpus, and tiny models trained on it. They share one stage cache, so each stage is built once."""

import os
from types import SimpleNamespace

import pytest
from filelock import FileLock
from toy_language import make_pairs, write_corpus


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=1, help="how often to kill a training run in each stage")


@pytest.fixture(scope="session")
def shared_directory(tmp_path_factory):
    """A directory that all xdist workers share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def corpus(shared_directory):
    with FileLock(shared_directory / "corpus.lock"):
        if not (shared_directory / "corpus").exists():
            write_corpus(shared_directory / "corpus")
    return shared_directory / "corpus/toy.en", shared_directory / "corpus/toy.art"


@pytest.fixture(scope="session")
def small_corpus(tmp_path_factory):
    """The first 400 pairs of `corpus`."""
    return write_corpus(tmp_path_factory.mktemp("small_corpus"), 400)


@pytest.fixture(scope="session")
def test_set(corpus):
    """Sentences that no model was trained on."""
    training_sources = set(corpus[0].read_text().splitlines())
    rows = [row for row in make_pairs(250, seed=1) if row[0] not in training_sources]
    sources, pseudo_translations, references = map(list, zip(*rows, strict=True))
    return SimpleNamespace(sources=sources, pseudo_translations=pseudo_translations, references=references)


@pytest.fixture(scope="session")
def trained_models(shared_directory, corpus):
    """A function from a key of `STUDENTS` to its model directories: `teacher`, `student` and the exported `model`."""
    from toy_models import STUDENTS, run_training_stages  # Tests that do not train need not import PyTorch.

    from reordernat.storage.model_directory import ModelDirectory
    from reordernat.training.stages import export_student

    def train_models(student="default"):
        # With so small a vocabulary, most words have several tokens.
        settings = {"student": STUDENTS[student], "subwords": {"size": 470} if student == "spelled" else {}}
        run = run_training_stages(corpus, shared_directory / "stages", settings)
        models = {
            "teacher": run.teacher,
            "student": run.student,
            "model": export_student(run.runner, run.student, run.dataset),
        }
        return SimpleNamespace(**{name: ModelDirectory.open(model.path) for name, model in models.items()})

    return train_models
