"""Choosing the implementation of a teacher."""

from pathlib import Path

from reordernat.config import Settings
from reordernat.device import DeviceConfig
from reordernat.distillation.teacher import CTranslate2Teacher, Teacher, TorchTeacher
from reordernat.storage.model_directory import MANIFEST_FILE, ModelDirectory


def load_teacher(path: Path, settings: Settings, device: DeviceConfig, thread_count: int) -> Teacher:
    """Load one of our model directories, or a directory that `huggingface.convert_teacher` wrote."""
    beam_size = settings.distil.beam
    if not (path / MANIFEST_FILE).exists():
        from reordernat.distillation.huggingface import HuggingFaceTeacher  # Transformers takes seconds to import.

        assert settings.source_lang and settings.target_lang
        languages = settings.source_lang, settings.target_lang
        return HuggingFaceTeacher(path, languages, beam_size, device.device.type, thread_count)
    if device.is_gpu:
        return TorchTeacher(ModelDirectory.open(path), beam_size, device)
    return CTranslate2Teacher(ModelDirectory.open(path), beam_size, thread_count)
