"""Writing a trained model as a model directory."""

from pathlib import Path

from reordernat.config import Settings
from reordernat.data.vocabulary import detect_scripts
from reordernat.models.base import EncoderDecoder
from reordernat.storage.model_directory import TOKENIZER_FILE, Manifest, ModelDirectory
from reordernat.storage.weights import read_weights, write_weights
from reordernat.training.artifacts import ModelTrainingSpec, TokenizedText


def save_model(
    model: EncoderDecoder, spec: ModelTrainingSpec, text: TokenizedText, settings: Settings, path: Path
) -> None:
    """Write the full-precision `model` into the directory `path`."""
    max_source_length = text.metrics.max_source_length
    scripts = detect_scripts(text.tokenizer, text.dataset.corpus.source)
    if spec.is_fine_tuning and spec.initial_model:
        initial = ModelDirectory.open(spec.initial_model.path).manifest
        max_source_length = max(max_source_length, initial.max_source_length)
        scripts = sorted({*scripts, *initial.source_scripts}) if scripts and initial.source_scripts else []

    networks, weights = {"model": spec.model.to_json()}, {"model": model.state_dict()}
    if spec.lpd_teacher and spec.model.decoding.predicts_length:
        teacher = ModelDirectory.open(spec.lpd_teacher.path)
        networks["teacher"], weights["teacher"] = teacher.manifest.networks["model"], read_weights(teacher)

    manifest = Manifest(
        source_lang=settings.source_lang,
        target_lang=settings.target_lang,
        max_source_length=max_source_length,
        source_scripts=scripts,
        supports_placeholders=spec.dataset.has_placeholders,
        networks=networks,
    )
    for network, tensors in weights.items():
        write_weights(ModelDirectory(path, manifest).get_weights_path(network), tensors)
    (path / TOKENIZER_FILE).write_bytes(text.tokenizer.model)
    ModelDirectory.write_manifest(path, manifest)
