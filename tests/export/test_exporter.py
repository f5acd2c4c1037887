"""An exported model translates as the trained one does."""

import numpy as np
import onnx
import onnxruntime
import pytest
from toy_models import PARALLEL_STUDENTS, compute_match_ratio, generate_random_sentences

from reordernat.constants import EOS, PAD
from reordernat.inference.batching import decode_sentences
from reordernat.inference.factory import create_runtime
from reordernat.inference.padding import pad_batch
from reordernat.storage.weights import load_network, read_weights


@pytest.mark.parametrize("student", PARALLEL_STUDENTS)
def test_exported_model_matches_trained_model(trained_models, test_set, student):
    models = trained_models(student)
    sentences = [*map(models.model.load_tokenizer().encode, test_set.sources)]
    exported, trained = (decode_sentences(create_runtime(model), sentences) for model in (models.model, models.student))
    assert compute_match_ratio(*([hypothesis[:2] for hypothesis in side] for side in (exported, trained))) > 0.97
    differences = [abs(a.log_prob - b.log_prob) / len(a.token_ids) for a, b in zip(exported, trained, strict=True)]
    assert np.median(differences) < 0.015


def test_exported_teacher_matches_trained_teacher(trained_models, test_set):
    models = trained_models("nat")
    encode = models.model.load_tokenizer().encode
    source, target = (pad_batch([*map(encode, lines[:40])]) for lines in (test_set.sources, test_set.references))
    target = np.stack([target, np.roll(target, 1, axis=0)], axis=1)
    exported, trained = (
        create_runtime(model, lpd=2).score_targets(source, target) for model in (models.model, models.student)
    )
    assert np.abs(exported - trained).mean() < 0.1


@pytest.mark.parametrize("student", ["default", "at"])
def test_graph_copies_each_required_position_exactly_once(trained_models, student):
    directory = trained_models(student).model
    source = pad_batch(generate_random_sentences(directory, 60, 90))
    required_mask = np.random.default_rng(0).random(source.shape) < np.linspace(0, 1, len(source))[:, None]
    session = onnxruntime.InferenceSession(directory.get_graph_path())
    target, positions = session.run(["target", "positions"], {"source": source, "once": required_mask})
    for row, position in zip(*np.nonzero(required_mask & (source != PAD) & (source != EOS)), strict=True):
        token_ids = target[row][positions[row] == position]
        assert token_ids[token_ids != PAD].tolist() == [source[row, position]]


def test_exported_directory_stores_each_weight_once_and_no_path_or_corpus_text(trained_models, corpus):
    directory = trained_models().model
    weights = {name: tensor.numpy() for name, tensor in read_weights(directory).items()}
    assert set(load_network(directory).state_dict()) <= set(weights)
    assert weights["embedding.weight"].dtype == "int8"
    assert max(abs(array).max() for array in weights.values() if array.dtype == "int8") <= 63
    initializers = onnx.load(directory.get_graph_path(), load_external_data=False).graph.initializer
    assert {bool(tensor.external_data) for tensor in initializers if tensor.name in weights} == {True}
    assert b".py" not in directory.get_graph_path().read_bytes()
    first_sentence = corpus[0].read_bytes().splitlines()[0]
    assert not any(first_sentence in file.read_bytes() for file in directory.path.iterdir())
