"""`reordernat.train`, which resolves its arguments to data, settings and pretrained models, and executes the run."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from reordernat.config import expand_dotted_key, load_settings, read_toml
from reordernat.data.config import DataConfig
from reordernat.data.readers import ReaderOptions
from reordernat.errors import SettingsError
from reordernat.storage.registry import DEFAULT_MODEL, resolve_model_path
from reordernat.training.callbacks import Callback
from reordernat.training.pretrained import PretrainedModels
from reordernat.training.report import TrainingReport

type StrPath = str | os.PathLike[str]


def _to_path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def train(
    source: StrPath,
    target: StrPath | None = None,
    *,
    output_directory: StrPath,
    valid_source: StrPath | None = None,
    valid_target: StrPath | None = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    teacher: StrPath | None = None,
    mono: StrPath | None = None,
    init: StrPath | None = None,
    minutes: float | None = None,
    preset: str | None = None,
    config: StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: str | None = None,
    encoding: str | None = None,
    callbacks: Iterable[Callback] = (),
) -> TrainingReport:
    """Train a model and export it to `output_directory`, or resume the run that is there. Nothing is printed.

    Args:
        source: Source sentences, one a line, or a file of pairs.
        target: Their translations, line for line.
        output_directory: The run's directory, which `Translator.load` then accepts.
        valid_source: Validation sources or pairs. By default, pairs of the corpus are held out.
        valid_target: The translations of `valid_source`.
        source_lang: By default, the language that the file or its suffix names.
        target_lang: Likewise.
        teacher: A Hugging Face name, a model directory or a run to distill, in place of training a teacher.
        mono: More source text for the teacher to translate.
        init: A model to adapt: a model directory, a run, or the name of a model, such as "builtin".
        minutes: A time budget for the whole run.
        preset: The name of a preset of settings.
        config: A TOML file of settings, which override the preset.
        settings: Settings that override the file, with dotted or nested keys, such as `{"student.layers": 2}`.
        columns: The source and target columns of a file of pairs, by name or number, such as "2,3".
        encoding: The encoding of the files, if it is not UTF-8.
        callbacks: Objects that receive the run's events and can stop it.

    Raises:
        ReorderNATError: An input, setting or model is invalid, or the run cannot continue.
        RunStoppedError: A callback stopped the run.
    """
    if mono and init and not teacher:
        raise SettingsError(
            f"mono={os.fspath(mono)!r} with init requires a teacher to translate it", parameter="teacher"
        )
    data = DataConfig(
        Path(source),
        _to_path(target),
        _to_path(valid_source),
        _to_path(valid_target),
        ReaderOptions(source_lang, target_lang, columns, encoding),
        _to_path(mono),
        allows_monolingual_source=bool(teacher),
    )
    data.check_files()
    init_path = DEFAULT_MODEL if init == "builtin" else resolve_model_path(init) if init else None
    pretrained = PretrainedModels.resolve(os.fspath(teacher) if teacher else None, init_path)
    arguments = {"minutes": minutes, "source_lang": source_lang, "target_lang": target_lang}
    resolved_settings = load_settings(
        preset,
        pretrained.get_default_settings(),
        data.detect_languages(),
        read_toml(Path(config)) if config else {},
        *(expand_dotted_key(key, value) for key, value in (settings or {}).items()),
        {name: value for name, value in arguments.items() if value is not None},
        origin=f"settings ({os.fspath(config)})" if config else "settings",
    )
    pretrained.check_settings(resolved_settings)

    from reordernat.training.run import execute_run  # After the checks, since PyTorch takes seconds to import.

    return execute_run(data, resolved_settings, pretrained, Path(output_directory), callbacks)
