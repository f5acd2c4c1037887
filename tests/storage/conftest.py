import json
import shutil
from pathlib import Path

import pytest

STORED_MODEL = Path(__file__).parents[1] / "fixtures/format-1/reordernat"


@pytest.fixture(autouse=True)
def install_directory(tmp_path, monkeypatch):
    """Keep installed models out of the user's data directory."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data/reordernat/models"


@pytest.fixture
def create_model(tmp_path):
    """Copy the stored model under another language pair."""

    def create(source_lang, target_lang):
        path = shutil.copytree(STORED_MODEL, tmp_path / f"model-{source_lang}-{target_lang}")
        manifest = json.loads((path / "settings.json").read_text())
        languages = {"source_lang": source_lang, "target_lang": target_lang}
        (path / "settings.json").write_text(json.dumps(manifest | languages))
        return path

    return create
