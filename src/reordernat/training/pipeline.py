"""The order of the stages. `run_pipeline` is a whole run; an experiment calls only the phases that a trial needs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from reordernat.config import DecoderConfig, ModelConfig, TrainerConfig, extract_config
from reordernat.data.config import DataConfig
from reordernat.evaluation.metrics import compute_bleu
from reordernat.evaluation.results import ComparisonResult
from reordernat.training import stages
from reordernat.training.artifacts import (
    CorpusSplits,
    Dataset,
    ModelTrainingSpec,
    StoredModel,
    TokenizedText,
    TrainingText,
)
from reordernat.training.budget import TEACHER_RATIO
from reordernat.training.final_evaluation import ReportedModels
from reordernat.training.pretrained import NO_PRETRAINED_MODELS, PretrainedModels
from reordernat.training.stage_runner import StageRunner


@dataclass(frozen=True)
class StudentInputs:
    """The result of the first phase."""

    pretrained: PretrainedModels
    corpus: CorpusSplits
    text: TokenizedText
    teacher: StoredModel | None
    """None if a model is adapted on the corpus's own targets."""
    initial_model: StoredModel | None

    @property
    def trained_teacher(self) -> StoredModel | None:
        """The teacher, if this run trained it."""
        return None if self.pretrained.teacher_name else self.teacher


def run_pipeline(
    runner: StageRunner, data: DataConfig, pretrained: PretrainedModels, publish_model: Callable[[str, Path], None]
) -> ComparisonResult:
    """Run every stage. `publish_model` receives the name and the path of each model as soon as it is ready."""
    inputs = prepare_teacher(runner, data, pretrained)
    if inputs.trained_teacher:
        publish_model("teacher", inputs.trained_teacher.path)
    dataset = prepare_dataset(runner, inputs)
    student = train_student(runner, inputs, dataset)
    publish_model("student", student.path)
    exported = stages.export_student(runner, student, dataset)
    publish_model("model", exported.path)
    models = ReportedModels(inputs.teacher, inputs.initial_model, student, exported)
    return stages.compare_models(runner, models, inputs.text.validation)


def prepare_teacher(
    runner: StageRunner, data: DataConfig, pretrained: PretrainedModels = NO_PRETRAINED_MODELS
) -> StudentInputs:
    """Split and tokenize the corpus, and train a teacher. A pretrained teacher translates it before tokenization."""
    corpus = stages.prepare_corpus(runner, data)
    training_text, teacher, initial_model = TrainingText(corpus.key, corpus.train, corpus.validation), None, None
    if pretrained.teacher_name:
        teacher = stages.import_teacher(runner, pretrained)
        training_text = stages.distill_to_text(runner, teacher, corpus)
    text = stages.tokenize_corpus(runner, training_text, pretrained.base_model)
    if pretrained.initial_model:
        initial_model = stages.copy_model(runner, stages.INITIAL_MODEL, pretrained.initial_model)
    elif not teacher:
        config = runner.settings.teacher
        model = _create_model_config(runner, text, DecoderConfig(decoder="transformer", layers=config.layers))
        spec = ModelTrainingSpec(model, extract_config(config, TrainerConfig), text.dataset)
        teacher = stages.train_model(runner, stages.TEACHER, spec, text, TEACHER_RATIO)
    return StudentInputs(pretrained, corpus, text, teacher, initial_model)


def distill_dataset(runner: StageRunner, inputs: StudentInputs) -> Dataset:
    """Return the student's pairs, before alignment and augmentation."""
    if inputs.trained_teacher:
        return stages.distill_to_dataset(runner, inputs.trained_teacher, inputs.corpus, inputs.text)
    return inputs.text.dataset


def prepare_dataset(runner: StageRunner, inputs: StudentInputs) -> Dataset:
    """Distill, align and augment the student's pairs, as far as its architecture needs."""
    student, dataset = runner.settings.student, distill_dataset(runner, inputs)
    if student.has_alignment:
        dataset = stages.align_dataset(runner, dataset, inputs.text)
        if student.reorderer == "gru" and runner.settings.mix.share:
            dataset = stages.augment_dataset(runner, dataset, inputs.text.tokenizer, inputs.corpus)
    return dataset


def train_student(
    runner: StageRunner, inputs: StudentInputs, dataset: Dataset, *, dgd_only: bool = False
) -> StoredModel:
    """Train with DGD, then fine-tune with NDGD if `student.guidance` asks for it. Return the selected model."""
    student, ndgd = runner.settings.student, runner.settings.ndgd
    spec = _create_student_spec(runner, inputs, dataset)
    if not student.has_alignment or student.guidance == "dgd":
        return stages.train_model(runner, stages.STUDENT, spec, inputs.text, time_ratio=1.0)

    ndgd_config = spec.model.model_copy(update={"temperature": ndgd.temperature})
    if student.guidance == "ndgd" and inputs.pretrained.is_initial_model_ndgd:  # It has had its DGD phase.
        return stages.train_model(runner, stages.STUDENT, replace(spec, model=ndgd_config), inputs.text, time_ratio=1.0)

    dgd_model = stages.train_model(runner, stages.STUDENT, spec, inputs.text, time_ratio=1 / (1 + ndgd.length))
    if dgd_only:
        return dgd_model
    trainer = spec.trainer.model_copy(
        update={"learning_rate": student.learning_rate * ndgd.rate, "seed": student.seed + 1, "dropout_epochs": 0}
    )
    spec = replace(
        spec, model=ndgd_config, trainer=trainer, initial_model=dgd_model, is_fine_tuning=True, step_ratio=ndgd.length
    )
    ndgd_model = stages.train_model(runner, stages.NDGD, spec, inputs.text, time_ratio=1.0)
    assert dgd_model.metrics and ndgd_model.metrics
    return dgd_model if student.guidance == "best" and dgd_model.metrics.bleu >= ndgd_model.metrics.bleu else ndgd_model


def _create_model_config(runner: StageRunner, text: TokenizedText, decoding: DecoderConfig) -> ModelConfig:
    config = ModelConfig(vocabulary_size=len(text.tokenizer), shape=runner.settings.shape, decoding=decoding)
    return ModelConfig.model_validate(config.to_json())  # Resets the settings that the decoder ignores.


def _create_student_spec(runner: StageRunner, inputs: StudentInputs, dataset: Dataset) -> ModelTrainingSpec:
    student, validation, teacher = runner.settings.student, inputs.text.validation, inputs.teacher
    model = _create_model_config(runner, inputs.text, extract_config(student, DecoderConfig))
    teacher_bleu = teacher.metrics.bleu if teacher and teacher.metrics else None
    if validation.teacher_outputs and validation.has_references:
        teacher_bleu = compute_bleu(validation.teacher_outputs, validation.references, runner.settings.target_lang)
    spec = ModelTrainingSpec(model, extract_config(student, TrainerConfig), dataset, teacher_bleu=teacher_bleu)
    if inputs.initial_model:
        return replace(spec, initial_model=inputs.initial_model, is_fine_tuning=True)
    if inputs.trained_teacher or inputs.pretrained.native_teacher:
        return replace(spec, initial_model=teacher, lpd_teacher=teacher)
    return spec
