"""One function for each stage, from the results of earlier stages to a frozen result. `pipeline` calls them in order.

To add a stage, declare its `Stage` here, write a function that passes its inputs and a build function to
`runner.run_stage`, and call that from `pipeline`. Give its metrics a typed field in `report.StageReports`.
"""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import torch

from reordernat.alignment.aligner import CorpusSample, WordAligner
from reordernat.alignment.lexicon import add_lexicon
from reordernat.config import AlignmentConfig
from reordernat.constants import MAX_SOURCE_LENGTH
from reordernat.data.augmentation import write_augmented_corpus
from reordernat.data.config import DataConfig
from reordernat.data.corpus import Pair, ParallelText, get_split_files, normalize_target, split_corpus
from reordernat.data.dataset import TokenizedCorpus, get_dataset_path, write_dataset
from reordernat.data.recombination import count_recombined_sentences, recombine_sentences
from reordernat.data.sampler import TokenBatchSampler
from reordernat.data.vocabulary import tokenize_text, train_tokenizer
from reordernat.distillation.factory import load_teacher
from reordernat.distillation.generation import get_distilled_files, translate_shards, write_distilled_text
from reordernat.distillation.teacher import Teacher
from reordernat.evaluation.metrics import compute_bleu
from reordernat.evaluation.results import ComparisonResult
from reordernat.export.exporter import export_int8
from reordernat.fileio.atomic import write_json
from reordernat.fileio.lines import read_lines
from reordernat.inference.batching import decode_sentences
from reordernat.inference.torch_runtime import TorchRuntime
from reordernat.records import (
    AugmentationMetrics,
    CorpusMetrics,
    DistillationMetrics,
    ExportMetrics,
    StageMetrics,
    TokenizationMetrics,
    TrainingMetrics,
)
from reordernat.storage.model_directory import TOKENIZER_FILE, ModelDirectory
from reordernat.text.tokenizer import Tokenizer, normalize_source
from reordernat.training.artifacts import (
    CorpusSplits,
    Dataset,
    ModelTrainingSpec,
    StoredModel,
    TokenizedText,
    TrainingText,
    ValidationSet,
)
from reordernat.training.budget import DISTILLATION_RATIO, PRETRAINED_DISTILLATION_RATIO
from reordernat.training.callbacks import RunStoppedError, ShardTranslated
from reordernat.training.final_evaluation import ReportedModels, evaluate_models
from reordernat.training.initialization import initialize_model
from reordernat.training.pretrained import PretrainedModels
from reordernat.training.saving import save_model
from reordernat.training.stage_cache import Stage, StageContext
from reordernat.training.stage_runner import StageRunner
from reordernat.training.trainer import Trainer, TrainingLimits, get_step_count

CORPUS = Stage("corpus", CorpusMetrics, version=1)
INITIAL_MODEL = Stage("init", StageMetrics, version=1)
NATIVE_TEACHER = Stage("given", StageMetrics, version=1)
CONVERSION = Stage("convert", StageMetrics, version=1)
TOKENIZATION = Stage("subwords", TokenizationMetrics, version=1)
TEACHER = Stage("teacher", TrainingMetrics, version=1, is_distributed=True)
DISTILLATION = Stage("distil", DistillationMetrics, version=1, is_distributed=True)
ALIGNMENT = Stage("align", StageMetrics, version=1)
AUGMENTATION = Stage("mix", AugmentationMetrics, version=1)
STUDENT = Stage("student", TrainingMetrics, version=1, is_distributed=True)
NDGD = Stage("ndgd", TrainingMetrics, version=1, is_distributed=True)
EXPORT = Stage("export", ExportMetrics, version=1)
REPORT = Stage("report", ComparisonResult, version=1)

_MAX_VALIDATION_PAIRS = 2000
_MAX_LEXICON_SENTENCES = 500_000
_MAX_ALIGNER_PAIRS = 500_000
_MAX_CALIBRATION_SENTENCES = 600
_MIN_STUDENT_BLEU_RATIO = 0.7


def prepare_corpus(runner: StageRunner, data: DataConfig) -> CorpusSplits:
    """Clean the corpus and split it."""
    max_held_out = runner.settings.corpus.held_out
    inputs = {"data": data.compute_fingerprint(), "held_out": max_held_out}
    result = runner.run_stage(CORPUS, inputs, lambda context: split_corpus(data, max_held_out, context.directory))
    valid = ParallelText(get_split_files(result.directory, "valid"), result.metrics.valid_count)
    sample = list(islice(valid.files.read_pairs(), 0, None, math.ceil(valid.pair_count / _MAX_VALIDATION_PAIRS)))
    return CorpusSplits(
        result.key,
        train=ParallelText(get_split_files(result.directory, "train"), result.metrics.train_count),
        valid=valid,
        mono=ParallelText(get_split_files(result.directory, "mono"), result.metrics.mono_count),
        validation=ValidationSet([source for source, _ in sample], [reference for _, reference in sample]),
        held_out_sources=frozenset(read_lines(valid.files.source)),
    )


def copy_model(runner: StageRunner, stage: Stage[StageMetrics], model: ModelDirectory) -> StoredModel:
    """Copy one of our pretrained models into the run."""

    def build(context: StageContext) -> StageMetrics:
        model.copy_to(context.directory)
        return StageMetrics()

    result = runner.run_stage(stage, {"checksums": model.manifest.checksums}, build)
    return StoredModel(result.key, result.directory)


def import_teacher(runner: StageRunner, pretrained: PretrainedModels) -> StoredModel:
    """Copy the pretrained teacher into the run. A Hugging Face model is converted to CTranslate2."""
    if pretrained.native_teacher:
        return copy_model(runner, NATIVE_TEACHER, pretrained.native_teacher)

    def build(context: StageContext) -> StageMetrics:
        from reordernat.distillation.huggingface import convert_teacher  # Transformers takes seconds to import.

        source_lang, target_lang = runner.settings.source_lang, runner.settings.target_lang
        assert pretrained.teacher_name and source_lang and target_lang
        convert_teacher(pretrained.teacher_name, (source_lang, target_lang), context.directory)
        return StageMetrics()

    result = runner.run_stage(CONVERSION, {"teacher": pretrained.teacher_fingerprint}, build)
    return StoredModel(result.key, result.directory)


def tokenize_corpus(runner: StageRunner, text: TrainingText, base_model: ModelDirectory | None) -> TokenizedText:
    """Tokenize `text` with the tokenizer of `base_model` or, without one, with a tokenizer trained on `text`."""
    config, max_length = runner.settings.subwords, runner.settings.corpus.max_length

    def build(context: StageContext) -> TokenizationMetrics:
        tokenizer = base_model.load_tokenizer() if base_model else train_tokenizer(text.text, config.size)
        (context.directory / TOKENIZER_FILE).write_bytes(tokenizer.model)
        return tokenize_text(text.text.files, tokenizer, max_length, context.directory)

    tokenizer_input = base_model.manifest.checksums[TOKENIZER_FILE] if base_model else config
    inputs = {"text": text.key, "tokenizer": tokenizer_input, "max_length": max_length}
    result = runner.run_stage(TOKENIZATION, inputs, build)
    tokenizer = Tokenizer((result.directory / TOKENIZER_FILE).read_bytes())
    dataset = Dataset(result.key, TokenizedCorpus.open(result.directory))
    return TokenizedText(tokenizer, dataset, result.metrics, text.validation)


def train_model(
    runner: StageRunner, stage: Stage[TrainingMetrics], spec: ModelTrainingSpec, text: TokenizedText, time_ratio: float
) -> StoredModel:
    """Train the model of `spec`, in at most `time_ratio` of the remaining time budget."""
    settings, tokenizer = runner.settings, text.tokenizer

    def build(context: StageContext) -> TrainingMetrics | None:
        model = initialize_model(spec, text)
        sentences = [tokenizer.encode(source)[:MAX_SOURCE_LENGTH] for source in text.validation.sources]

        def compute_validation_bleu() -> float:
            with runner.device.autocast():
                hypotheses = decode_sentences(TorchRuntime(model), sentences)
            translations = [tokenizer.decode(hypothesis.token_ids) for hypothesis in hypotheses]
            return compute_bleu(translations, text.validation.targets, settings.target_lang)

        sampler = TokenBatchSampler(spec.dataset.corpus, spec.trainer.batch_tokens, spec.trainer.seed)
        step_count = math.ceil(get_step_count(spec.trainer, len(sampler)) * (spec.step_ratio or 1))
        trainer = Trainer(
            model, sampler, spec.trainer, runner.device, context, compute_validation_bleu, runner.callback
        )
        metrics = trainer.fit(TrainingLimits(step_count, runner.budget.allocate_seconds(time_ratio)))
        if not context.distributed.is_main_process:
            return None
        save_model(model, spec, text, settings, context.directory)
        if spec.teacher_bleu and metrics.bleu < _MIN_STUDENT_BLEU_RATIO * spec.teacher_bleu:
            return metrics.replace(
                warning=f"the {stage.name} scores {metrics.bleu:.1f} BLEU, far below its teacher's "
                f"{spec.teacher_bleu:.1f}; it needs more time or more text"
            )
        return metrics

    inputs = {
        "dataset": spec.dataset.key,
        "alignment": spec.dataset.alignment_key,
        "initial_model": spec.initial_model.key if spec.initial_model else None,
        "model": spec.model,
        "trainer": spec.trainer,
        "step_ratio": spec.step_ratio,
        "budget": [settings.minutes, time_ratio] if settings.minutes else None,
        "languages": [settings.source_lang, settings.target_lang],
    }
    result = runner.run_stage(stage, inputs, build)
    return StoredModel(result.key, result.directory, result.metrics)


def _run_distillation(
    runner: StageRunner,
    context: StageContext,
    teacher: Teacher,
    corpus: CorpusSplits,
    time_ratio: float,
    generate_sources: Callable[[], Iterable[str]] = tuple,
    generated_count: int = 0,
) -> DistillationMetrics | None:
    """Translate `corpus`, or only its monolingual text if its targets are kept, and then the generated sources."""
    config, max_seconds = runner.settings.distil, runner.budget.allocate_seconds(time_ratio)
    splits = [corpus.mono] if config.keep_targets else [corpus.train, corpus.mono]
    total_count = sum(split.pair_count for split in splits) + generated_count

    def read_pairs() -> Iterator[Pair]:
        yield from chain.from_iterable(split.files.read_pairs() for split in splits)
        yield from ((source, "") for source in generate_sources())

    def has_time_left() -> bool:
        return context.elapsed_seconds <= max_seconds and not runner.callback.should_stop()

    def on_shard_saved(pair_count: int) -> None:
        context.save_elapsed_time()
        progress = min(max(pair_count / total_count, context.elapsed_seconds / max_seconds), 1.0)
        runner.callback.on_event(ShardTranslated(context.name, progress, context.elapsed_seconds))

    translate_shards(teacher, read_pairs(), context.directory, has_time_left, on_shard_saved, context.distributed)
    if context.distributed.reduce_scalar(runner.callback.should_stop()):  # This also waits for the other processes.
        raise RunStoppedError(f"{context.name}: saved the translated shards")
    if not context.distributed.is_main_process:
        return None
    repeat_count = config.repeats if config.keep_targets else 0
    kept_pairs = chain.from_iterable(corpus.train.files.read_pairs() for _ in range(repeat_count))
    return write_distilled_text(read_pairs(), teacher.shard_size, context.directory, kept_pairs)


def distill_to_text(runner: StageRunner, teacher: StoredModel, corpus: CorpusSplits) -> TrainingText:
    """Translate the corpus and the validation sources with a pretrained teacher, before there is a tokenizer."""
    settings, validation_file = runner.settings, "validation.json"

    def build(context: StageContext) -> DistillationMetrics | None:
        loaded = load_teacher(teacher.path, settings, runner.device, torch.get_num_threads())
        if context.distributed.is_main_process and not (path := context.directory / validation_file).exists():
            write_json(path, [*map(normalize_target, loaded.translate(corpus.validation.sources))])
        return _run_distillation(runner, context, loaded, corpus, PRETRAINED_DISTILLATION_RATIO)

    inputs = {
        "corpus": corpus.key,
        "teacher": teacher.key,
        "config": settings.distil.model_copy(update={"splices": 0.0}),  # Recombination needs a tokenizer.
        "languages": [settings.source_lang or "", settings.target_lang or ""],
        "minutes": settings.minutes,
    }
    result = runner.run_stage(DISTILLATION, inputs, build)
    validation = replace(
        corpus.validation, teacher_outputs=json.loads((result.directory / validation_file).read_bytes())
    )
    return TrainingText(
        result.key, ParallelText(get_distilled_files(result.directory), result.metrics.pair_count), validation
    )


def distill_to_dataset(runner: StageRunner, teacher: StoredModel, corpus: CorpusSplits, text: TokenizedText) -> Dataset:
    """Translate the corpus and recombined sentences with the run's own teacher, and tokenize the result."""
    settings, source = runner.settings, text.dataset.corpus.source
    count = count_recombined_sentences(len(source), settings.distil.splices)

    def generate_sources() -> Iterator[str]:
        max_length, excluded = text.metrics.max_recombined_length, corpus.held_out_sources
        return map(normalize_source, recombine_sentences(source, text.tokenizer, count, max_length, excluded))

    def build(context: StageContext) -> DistillationMetrics | None:
        loaded = load_teacher(teacher.path, settings, runner.device, torch.get_num_threads())
        metrics = _run_distillation(runner, context, loaded, corpus, DISTILLATION_RATIO, generate_sources, count)
        if context.distributed.is_main_process:
            files = get_distilled_files(context.directory)
            tokenize_text(files, text.tokenizer, settings.corpus.max_length, context.directory)
        return metrics

    result = runner.run_stage(DISTILLATION, {"teacher": teacher.key, "config": settings.distil}, build)
    return Dataset(result.key, TokenizedCorpus.open(result.directory))


def train_aligner(text: TokenizedText, dataset: Dataset, config: AlignmentConfig) -> WordAligner:
    """Train on the real and the distilled pairs together, as the paper's released code does."""
    corpora: Sequence[TokenizedCorpus] = list({item.key: item.corpus for item in (text.dataset, dataset)}.values())
    samples = []
    for corpus in corpora:
        count = math.ceil(min(len(corpus) * config.share, _MAX_ALIGNER_PAIRS / len(corpora)))
        samples.append(CorpusSample(corpus, np.random.default_rng(0).permutation(len(corpus))[:count]))
    return WordAligner(samples, len(text.tokenizer), use_hmm=config.model == "hmm")


def align_dataset(runner: StageRunner, dataset: Dataset, text: TokenizedText) -> Dataset:
    """Return `dataset` with a word alignment."""
    config = runner.settings.align

    def build(context: StageContext) -> StageMetrics:
        alignments = train_aligner(text, dataset, config).align_corpus(dataset.corpus)
        write_dataset(get_dataset_path(context.directory, "alignment"), alignments)
        return StageMetrics()

    result = runner.run_stage(ALIGNMENT, {"dataset": dataset.key, "config": config}, build)
    return Dataset(dataset.key, dataset.corpus.with_alignment(result.directory), alignment_key=result.key)


def augment_dataset(runner: StageRunner, dataset: Dataset, tokenizer: Tokenizer, corpus: CorpusSplits) -> Dataset:
    """Return the aligned `dataset` with placeholders and with added variants of its pairs."""
    config, max_length = runner.settings.mix, runner.settings.corpus.max_length

    def build(context: StageContext) -> AugmentationMetrics:
        return write_augmented_corpus(
            dataset.corpus, tokenizer, config.share, max_length, corpus.held_out_sources, context.directory
        )

    result = runner.run_stage(AUGMENTATION, {"alignment": dataset.alignment_key, "config": config}, build)
    augmented = TokenizedCorpus.open(result.directory).with_alignment(result.directory)
    return Dataset(result.key, augmented, alignment_key=result.key, has_placeholders=True)


def export_student(runner: StageRunner, student: StoredModel, dataset: Dataset) -> StoredModel:
    """Quantize `student` to int8, calibrated on the sources of `dataset`. An autoregressive one is not exported."""
    if runner.settings.student.is_autoregressive:
        return student

    def build(context: StageContext) -> ExportMetrics:
        source = dataset.corpus.source
        indices = range(0, len(source), math.ceil(len(source) / _MAX_CALIBRATION_SENTENCES))
        exported = export_int8(
            ModelDirectory.open(student.path), [source[index] for index in indices], context.directory
        )
        if exported.manifest.has_alignment:
            tokenizer = exported.load_tokenizer()
            indices = range(0, len(source), math.ceil(len(source) / _MAX_LEXICON_SENTENCES))
            exported = add_lexicon(exported, [tokenizer.decode(source[index]) for index in indices])
        return ExportMetrics(size_in_bytes=exported.size_in_bytes)

    result = runner.run_stage(EXPORT, {"student": student.key}, build)
    return StoredModel(result.key, result.directory, student.metrics)


def compare_models(runner: StageRunner, models: ReportedModels, validation: ValidationSet) -> ComparisonResult:
    """Score and time the run's models on the validation set."""

    def build(_: StageContext) -> ComparisonResult:
        return evaluate_models(models, validation, runner.settings, runner.device)

    return runner.run_stage(REPORT, {"model": models.exported.key}, build).metrics
