"""The stored toy models, which need no training, and sentences for them."""

import json
import shutil
from functools import cache
from pathlib import Path

from toy_language import make_pairs

from reordernat import Translator

_DIRECTORY = Path(__file__).parent / "fixtures/format-1"
TOY_MODEL = _DIRECTORY / "reordernat"
SOURCE, EXPECTED = "the small cat sees the dog .", "miro eta bavu vidas ."
TOY_SOURCES = list(dict.fromkeys(source for source, _, _ in make_pairs(150, seed=1)))
STORED_MODELS = ["reordernat", "nat", "autoregressive"]
"""Only the first reads placeholders, and the last has no source positions."""


@cache
def load_stored_model(name="reordernat", **options):
    return Translator.load(_DIRECTORY / name, **options)


def copy_stored_model(destination, name="reordernat", *, reorderer=None, **settings):
    """Copy a model, with changes to its settings.json."""
    path = shutil.copytree(_DIRECTORY / name, destination) / "settings.json"
    values = json.loads(path.read_text()) | settings
    if reorderer:
        values["networks"]["model"]["decoding"]["reorderer"] = reorderer
    path.write_text(json.dumps(values))
    return destination
