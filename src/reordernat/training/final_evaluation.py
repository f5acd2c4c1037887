"""The comparison that ends a run: its models' scores and latencies on the validation set."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch

from reordernat.config import Settings
from reordernat.device import DeviceConfig, get_processor_name
from reordernat.distillation.factory import load_teacher
from reordernat.evaluation.comparison import SystemComparison, SystemOutput
from reordernat.evaluation.latency import TranslateFunction, measure_latencies
from reordernat.evaluation.metrics import compute_bleu
from reordernat.evaluation.results import ComparisonResult, SystemScores
from reordernat.inference.factory import DEFAULT_BEAM_SIZE
from reordernat.storage.model_directory import ModelDirectory
from reordernat.training.artifacts import StoredModel, ValidationSet
from reordernat.translation.translator import Translator

_TIMED_SENTENCES = 100
_TIMED_SENTENCES_WITH_PRETRAINED_TEACHER = 30


@dataclass(frozen=True)
class ReportedModels:
    teacher: StoredModel | None
    initial_model: StoredModel | None
    student: StoredModel
    exported: StoredModel


class _System(NamedTuple):
    output: SystemOutput
    translate: TranslateFunction
    """On one CPU thread, for timing."""
    scores: SystemScores


def load_bulk_translator(
    path: Path, device: DeviceConfig, *, beam: int | None = None, lpd: int | None = None, raw: bool = False
) -> Translator:
    """Load a model to translate a test set on the training `device`. An int8 model always runs on the CPU."""
    use_gpu = device.is_gpu and not ModelDirectory.open(path).manifest.is_exported
    return Translator.load(
        path, threads=torch.get_num_threads(), device="cuda" if use_gpu else "cpu", beam=beam, lpd=lpd, raw=raw
    )


def evaluate_models(
    models: ReportedModels, validation: ValidationSet, settings: Settings, device: DeviceConfig
) -> ComparisonResult:
    """The baseline, which comes first, is the teacher or, without one, the initial model."""
    systems: list[_System] = []

    def add_model(name: str, model: StoredModel) -> None:
        output = SystemOutput(name, load_bulk_translator(model.path, device).translate(validation.sources))
        scores = SystemScores(name=name, megabytes=ModelDirectory.open(model.path).size_in_bytes / 1e6)
        systems.append(_System(output, Translator.load(model.path).translate, scores))

    if models.teacher and validation.teacher_outputs:
        output = SystemOutput(f"teacher, beam {settings.distil.beam}", validation.teacher_outputs)
        teacher = load_teacher(models.teacher.path, settings, device, thread_count=1)
        systems.append(_System(output, teacher.translate, SystemScores(name=output.name)))
    elif models.teacher:
        add_model(f"teacher, beam {DEFAULT_BEAM_SIZE}", models.teacher)
    if models.initial_model:
        add_model("before", models.initial_model)
    add_model("student", models.student)
    if models.exported.key != models.student.key:
        add_model("student, int8", models.exported)

    timed_count = _TIMED_SENTENCES_WITH_PRETRAINED_TEACHER if validation.teacher_outputs else _TIMED_SENTENCES
    latencies = measure_latencies([system.translate for system in systems], validation.sources, timed_count)
    outputs = [system.output for system in systems]
    result = SystemComparison(validation.sources, validation.targets, outputs, settings.target_lang).get_result()
    rows: list[SystemScores] = []
    for system, quality, latency in zip(systems, result.systems, latencies, strict=True):
        # Without references, the quality scores would only repeat the agreement.
        row = (quality.merge(system.scores) if validation.has_references else system.scores).merge(latency)
        if models.teacher and rows:
            agreement = compute_bleu(system.output.hypotheses, outputs[0].hypotheses, settings.target_lang)
            row = row.replace(agreement=agreement)
        rows.append(row)
    by_length = {"by_length": result.by_length} if validation.has_references else {}
    return ComparisonResult(
        sentence_count=result.sentence_count,
        systems=rows,
        signatures=result.signatures,
        processor=get_processor_name(),
        **by_length,
    )
