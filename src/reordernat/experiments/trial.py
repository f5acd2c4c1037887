"""Running one trial: the training stages that its model needs, then a stage that translates its test set."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from reordernat.alignment.aligner import WordAligner
from reordernat.constants import MAX_SOURCE_LENGTH
from reordernat.data.dataset import IndexedDataset, TokenizedCorpus
from reordernat.evaluation.comparison import SystemOutput, read_test_set, translate_test_set
from reordernat.experiments.config import Trial
from reordernat.fileio.atomic import compute_sha256, write_json
from reordernat.inference.batching import batch_by_length
from reordernat.models.reordernat import ReorderNAT
from reordernat.records import StageMetrics
from reordernat.storage.model_directory import ModelDirectory
from reordernat.storage.weights import load_network
from reordernat.text.tokenizer import normalize_source
from reordernat.training import pipeline, stages
from reordernat.training.artifacts import StoredModel
from reordernat.training.callbacks import Callback
from reordernat.training.final_evaluation import load_bulk_translator
from reordernat.training.stage_cache import Stage, StageContext
from reordernat.training.stage_runner import StageRunner

TRANSLATION = Stage("translate", StageMetrics, version=1)
_OUTPUT_FILE = "output.json"
_GOLD_BATCH_TOKENS = 1500

type CallbackFactory = Callable[[str], Iterable[Callback]]
"""Returns the callbacks for the trial with a given label. It must be picklable."""


@dataclass(frozen=True)
class TrialResult:
    trial: Trial
    model: StoredModel
    output: SystemOutput
    test_files: tuple[Path, Path]
    training_targets: Path


def _translate_gold(path: Path, aligner: WordAligner, sources: Sequence[str], references: Sequence[str]) -> list[str]:
    """Decode the pseudo-translations of `references`, on which `aligner` was not trained."""
    directory = ModelDirectory.open(path)
    model, tokenizer = load_network(directory), directory.load_tokenizer()
    assert isinstance(model, ReorderNAT)
    source, target = (
        IndexedDataset.from_sequences(tokenizer.encode(normalize_source(line))[:MAX_SOURCE_LENGTH] for line in lines)
        for lines in (sources, references)
    )
    alignment = IndexedDataset.from_sequences(aligner.align_corpus(TokenizedCorpus(source, target)))
    corpus = TokenizedCorpus(source, target, alignment)
    hypotheses: dict[int, str] = {}
    for indices in batch_by_length(list(source), _GOLD_BATCH_TOKENS):
        with torch.inference_mode():
            output = model.translate_gold(corpus.get_batch(np.array(indices)))
        hypotheses.update(zip(indices, map(tokenizer.decode, output.target.flatten(1).tolist()), strict=True))
    return [hypotheses[index] for index in range(len(sources))]


def _train_model(runner: StageRunner, inputs: pipeline.StudentInputs, model_type: str) -> StoredModel:
    if model_type == "teacher":
        assert inputs.teacher
        return inputs.teacher
    dataset = pipeline.prepare_dataset(runner, inputs)
    student = pipeline.train_student(runner, inputs, dataset, dgd_only=model_type == "gold")
    return stages.export_student(runner, student, dataset) if model_type == "int8" else student


def run_trial(cache_directory: Path, create_callbacks: CallbackFactory, trial: Trial) -> TrialResult:
    runner = StageRunner(trial.settings, cache_directory, create_callbacks(f"{trial.corpus_name}: {trial.name}"))
    system, inputs = trial.system, pipeline.prepare_teacher(runner, trial.data)
    model = _train_model(runner, inputs, system.model)
    test_files = trial.test_files or inputs.corpus.valid.files

    def build(context: StageContext) -> StageMetrics:
        sources, references = read_test_set(*test_files)
        if system.model == "gold":
            aligner = stages.train_aligner(inputs.text, pipeline.distill_dataset(runner, inputs), trial.settings.align)
            output = SystemOutput(trial.name, _translate_gold(model.path, aligner, sources, references))
        else:
            translator = load_bulk_translator(model.path, runner.device, beam=system.beam, lpd=system.lpd, raw=True)
            output = translate_test_set(trial.name, translator, sources)
        values = {"hypotheses": output.hypotheses, "pseudo_translations": output.pseudo_translations}
        write_json(context.directory / _OUTPUT_FILE, values)
        return StageMetrics()

    stage_inputs = {
        "model": model.key,
        "model_type": system.model,
        "test": [*map(compute_sha256, test_files)],
        "beam": system.beam,
        "lpd": system.lpd,
    }
    values = json.loads((runner.run_stage(TRANSLATION, stage_inputs, build).directory / _OUTPUT_FILE).read_bytes())
    output = SystemOutput(trial.name, values["hypotheses"], values["pseudo_translations"])
    return TrialResult(trial, model, output, test_files, inputs.corpus.train.files.target)
