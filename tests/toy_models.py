"""The kinds of tiny model that the tests build, and helpers for training them and comparing their outputs."""

import random
from pathlib import Path
from types import SimpleNamespace

import torch

from reordernat.config import DecoderConfig, ModelConfig, extract_config, load_settings
from reordernat.constants import NULL, PAD
from reordernat.data.config import DataConfig
from reordernat.models.factory import build_model
from reordernat.training import pipeline
from reordernat.training.callbacks import Callback, StageStarted
from reordernat.training.stage_runner import StageRunner

FORMAT_1_DIRECTORY = Path(__file__).parent / "fixtures/format-1"

_PAPER = {"pointer": "embedding", "mask_diagonal": True} | dict.fromkeys(
    ("coverage", "slips", "shortlist", "chain", "speller"), 0
)
_LONGER_TRAINING = {"steps": 400, "batch_tokens": 800}
STUDENTS = {
    "default": {},
    "spelled": _LONGER_TRAINING,
    "at": _PAPER,
    "at-ndgd": _PAPER | {"guidance": "ndgd"},
    "nat": _PAPER | _LONGER_TRAINING | {"reorderer": "nat"},
    "nat-ndgd": _PAPER | _LONGER_TRAINING | {"reorderer": "nat", "guidance": "ndgd"},
    "plain": _PAPER | _LONGER_TRAINING | {"reorderer": "none", "layers": 2},
    "one": {"decoder": "transformer"},
    "gru": {"decoder": "gru"},
}
"""The `student` settings of each kind, on top of the tiny preset."""
PARALLEL_STUDENTS = [name for name, settings in STUDENTS.items() if "decoder" not in settings]


def build_untrained_model(student="default", preset="tiny", vocabulary_size=50, **overrides):
    settings = load_settings(preset, {"student": STUDENTS[student] | overrides})
    config = ModelConfig(
        vocabulary_size=vocabulary_size,
        shape=settings.shape,
        decoding=extract_config(settings.student, DecoderConfig),
        temperature=0.2 if settings.student.guidance == "ndgd" else None,
    )
    torch.manual_seed(0)
    model = build_model(config)
    model.suppress_tokens([PAD, NULL])
    if getattr(model, "speller", None) and vocabulary_size == 50:
        model.speller.set_continuation_tokens(range(40, 50), use_lexicon=True)
    return model.eval()


def get_short_run_settings(step_count):
    """Return settings for a run that only has to pass through every stage."""
    steps = {"steps": step_count}
    return {"teacher": steps, "student": steps, "corpus": {"held_out": 10}, "distil": {"beam": 1}}


def format_set_options(*layers):
    """Return the command-line options for the tiny preset with nested settings."""
    assignments = (
        f"{name}.{key}={value}" for layer in layers for name, section in layer.items() for key, value in section.items()
    )
    return ["--preset", "tiny", *(argument for assignment in assignments for argument in ("--set", assignment))]


def run_training_stages(corpus, cache_directory, *layers):
    """Train a teacher and a student with the tiny preset, without exporting them."""
    data = DataConfig(*corpus)
    runner = StageRunner(load_settings("tiny", data.detect_languages(), *layers), cache_directory)
    inputs = pipeline.prepare_teacher(runner, data)
    dataset = pipeline.prepare_dataset(runner, inputs)
    student = pipeline.train_student(runner, inputs, dataset)
    return SimpleNamespace(runner=runner, teacher=inputs.teacher, dataset=dataset, student=student)


class EventRecorder(Callback):
    """Records the events, and stops the run after one for which `stop_condition` is true."""

    def __init__(self, stop_condition=lambda event: False):
        self.events, self._stop_condition = [], stop_condition

    def on_event(self, event):
        self.events.append(event)

    def should_stop(self):
        return any(map(self._stop_condition, self.events))

    def get_events(self, event_type):
        return [event for event in self.events if isinstance(event, event_type)]

    def get_started_stages(self):
        return [event.stage for event in self.get_events(StageStarted)]


def generate_random_sentences(directory, count, max_length):
    """Return random token ids. A model is uncertain about them, so a small numerical difference changes its output."""
    rng, token_ids = random.Random(0), (*range(330, len(directory.load_tokenizer())), *range(5, 11))
    return [[rng.choice(token_ids) for _ in range(rng.randint(1, max_length))] for _ in range(count)]


def compute_match_ratio(actual, expected):
    return sum(left == right for left, right in zip(actual, expected, strict=True)) / len(actual)
