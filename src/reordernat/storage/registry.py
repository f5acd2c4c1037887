"""The built-in and installed models, by name and by language pair."""

import os
from collections.abc import Iterable
from pathlib import Path

from reordernat.errors import ModelError, SettingsError
from reordernat.languages import match_language
from reordernat.storage.model_directory import MANIFEST_FILE, RUN_FILE, ModelDirectory

BUILTIN_DIRECTORY = Path(__file__).parents[1] / "builtin"
DEFAULT_MODEL = BUILTIN_DIRECTORY / "en-de"
PIVOT_LANGUAGE = "en"

type LanguagePair = tuple[str, str]


def get_install_directory() -> Path:
    """Return the directory that holds one subdirectory for each installed model."""
    from platformdirs import user_data_path  # The default model loads without it.

    return user_data_path("reordernat", appauthor=False) / "models"


def _list_model_directories(parent: Path) -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(parent.glob(f"[!.]*/{MANIFEST_FILE}"))}


def list_builtin_models() -> dict[str, Path]:
    """Return the built-in models by name, starting with the default one."""
    return {DEFAULT_MODEL.name: DEFAULT_MODEL} | _list_model_directories(BUILTIN_DIRECTORY)


def list_installed_models() -> dict[str, Path]:
    return _list_model_directories(get_install_directory())


def resolve_model_path(model: str | os.PathLike[str]) -> Path:
    """Return the directory of `model`, which is a path or, as a string, the name of a known model.

    A model or a run at that relative path takes precedence over the name. Any other directory does not, since
    corpora are often stored under names such as `en-de`.
    """
    path = Path(model)
    if (
        not isinstance(model, str)
        or path.name != model
        or (path / MANIFEST_FILE).exists()
        or (path / RUN_FILE).exists()
    ):
        return path
    models = {"builtin": DEFAULT_MODEL} | list_builtin_models()
    if model not in models:
        models = list_installed_models() | models
    if model not in models and not path.exists():
        raise ModelError(f"no model at {model}: it is neither a directory nor one of {', '.join(sorted(models))}")
    return models.get(model, path)


def get_display_name(path: Path) -> str:
    """Return a model's name for a table. The default model is `builtin`, and an unknown one is named by its path."""
    if path == DEFAULT_MODEL:
        return "builtin"
    return path.name if path.parent in (BUILTIN_DIRECTORY, get_install_directory()) else str(path)


def find_route(pairs: Iterable[LanguagePair], source_lang: str, target_lang: str) -> list[LanguagePair]:
    """Return the one pair, or the two that pivot through English, that translate `source_lang` to `target_lang`.

    The list is empty if `pairs` has no such route.
    """
    pairs = list(pairs)

    def find_pair(source: str, target: str) -> LanguagePair | None:
        matched_source = match_language(source, [pair[0] for pair in pairs if match_language(target, pair[1:])])
        matched_target = match_language(target, [pair[1] for pair in pairs if pair[0] == matched_source])
        return (matched_source, matched_target) if matched_source and matched_target else None

    if pair := find_pair(source_lang, target_lang):
        return [pair]
    first, second = find_pair(source_lang, PIVOT_LANGUAGE), find_pair(PIVOT_LANGUAGE, target_lang)
    return [first, second] if first and second and first[0] != second[1] else []


def find_models(source_lang: str | None, target_lang: str | None) -> list[Path]:
    """Return the known model, or the two that pivot through English, for a language pair.

    An installed model takes precedence over a built-in one. A missing language is English or, if the other is
    English, German.
    """
    models: dict[LanguagePair, Path] = {}
    for path in (*list_installed_models().values(), *list_builtin_models().values()):
        manifest = ModelDirectory.open(path, verify_checksums=False).manifest
        if manifest.source_lang and manifest.target_lang:
            models.setdefault((manifest.source_lang, manifest.target_lang), path)
    default_lang = "de" if match_language(source_lang or target_lang or "", [PIVOT_LANGUAGE]) else PIVOT_LANGUAGE
    source_lang, target_lang = source_lang or default_lang, target_lang or default_lang
    if route := find_route(models, source_lang, target_lang):
        return [models[pair] for pair in route]
    known_pairs = ", ".join(f"{source} to {target}" for source, target in models)
    raise SettingsError(
        f"no model translates source_lang={source_lang!r} to target_lang={target_lang!r}, directly or through "
        f"English; the known models translate {known_pairs}"
    )
