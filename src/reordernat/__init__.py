"""Machine translation in milliseconds on one CPU core, with the source of every output word."""

from importlib import import_module
from typing import TYPE_CHECKING

from reordernat import telemetry  # noqa: F401  # It must precede the import of ONNX Runtime.
from reordernat.errors import InputError, ModelError, ReorderNATError, RunError, SettingsError
from reordernat.text.glossary import Glossary
from reordernat.text.words import Word
from reordernat.translation.memory import TranslationMemory
from reordernat.translation.results import Link, SentenceScore, Translation
from reordernat.translation.translator import Translator

__version__ = "0.1.0"

__all__ = [
    "Glossary",
    "InputError",
    "Link",
    "ModelError",
    "ReorderNATError",
    "RunError",
    "SentenceScore",
    "SettingsError",
    "Translation",
    "TranslationMemory",
    "Translator",
    "Word",
    "translate_project",
]

if TYPE_CHECKING:
    from reordernat.projects import translate_project
    from reordernat.training.api import train as train
    from reordernat.training.callbacks import Callback as Callback
    from reordernat.training.callbacks import RunStoppedError as RunStoppedError
    from reordernat.training.report import TrainingReport as TrainingReport
else:
    # These need the `train` extra, so they are imported on first use and are not in `__all__`.
    _TRAINING_MODULES = {
        "train": "api",
        "Callback": "callbacks",
        "RunStoppedError": "callbacks",
        "TrainingReport": "report",
    }

    def __getattr__(name: str) -> object:
        if name == "translate_project":  # Imported on first use too, to keep it out of a cold start.
            return import_module("reordernat.projects").translate_project
        if name not in _TRAINING_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            return getattr(import_module(f"reordernat.training.{_TRAINING_MODULES[name]}"), name)
        except ModuleNotFoundError as error:
            error.add_note(f"reordernat.{name} needs the train extra, as in pip install '.[train]'")
            raise
