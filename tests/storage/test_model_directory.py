import json
import shutil

import pytest
from toy_models import FORMAT_1_DIRECTORY

from reordernat import ModelError
from reordernat.storage.migrations import MODEL_FORMAT
from reordernat.storage.model_directory import ModelDirectory


@pytest.fixture
def model_path(tmp_path):
    return shutil.copytree(FORMAT_1_DIRECTORY / "nat", tmp_path / "model")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("reordernat", (False, False, True)), ("nat", (False, True, True)), ("autoregressive", (True, False, False))],
)
def test_manifest_describes_decoder(name, expected):
    manifest = ModelDirectory.open(FORMAT_1_DIRECTORY / name).manifest
    assert (manifest.is_autoregressive, manifest.predicts_length, manifest.has_alignment) == expected


def test_write_manifest_uses_current_format_and_documented_keys(model_path):
    manifest = ModelDirectory.open(model_path).manifest
    ModelDirectory.write_manifest(model_path, manifest)
    values = json.loads((model_path / "settings.json").read_text())
    assert values["format"] == 2 and {"max_source", "places_spans", "source_scripts", "files"} <= values.keys()
    assert ModelDirectory.open(model_path).manifest == manifest


@pytest.mark.parametrize("name", ["settings.json", "subwords.model", "model.onnx", "teacher.safetensors"])
def test_open_names_corrupt_or_missing_file(model_path, name):
    (model_path / name).write_bytes((model_path / name).read_bytes()[:-20])
    with pytest.raises(ModelError, match=f"corrupt.*{name}"):
        ModelDirectory.open(model_path)
    (model_path / name).unlink()
    with pytest.raises(ModelError, match=name):
        ModelDirectory.open(model_path)


def test_open_rejects_newer_format(model_path):
    (model_path / "settings.json").write_text(json.dumps({"format": MODEL_FORMAT + 1}))
    with pytest.raises(ModelError, match="newer than this version reads"):
        ModelDirectory.open(model_path)
