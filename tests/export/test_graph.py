import shutil

from toy_models import FORMAT_1_DIRECTORY, compute_match_ratio, generate_random_sentences

from reordernat.export.graph import build_graphs
from reordernat.inference.batching import decode_sentences
from reordernat.inference.factory import create_runtime
from reordernat.storage.model_directory import ModelDirectory


def test_build_graphs_rebuilds_format_1_graph_and_keeps_weights_file(tmp_path):
    original = ModelDirectory.open(FORMAT_1_DIRECTORY / "reordernat")
    copy = ModelDirectory.open(shutil.copytree(original.path, tmp_path / "copy"))
    copy.get_graph_path().unlink()
    build_graphs(copy)

    rebuilt = ModelDirectory.open(copy.path)
    assert rebuilt.format_version == 1
    assert rebuilt.get_weights_path().read_bytes() == original.get_weights_path().read_bytes()
    sentences = generate_random_sentences(original, 50, 20)
    actual, expected = (decode_sentences(create_runtime(directory), sentences) for directory in (rebuilt, original))
    assert compute_match_ratio(*([hypothesis[:2] for hypothesis in side] for side in (actual, expected))) > 0.95
