"""An experiment file, and the trials that it describes: one for each corpus, system and sweep value."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from reordernat.config import (
    BaseConfig,
    DecoderConfig,
    Settings,
    expand_dotted_key,
    load_settings,
    read_toml,
    validate_config,
)
from reordernat.data.config import DataConfig
from reordernat.errors import SettingsError
from reordernat.inference.factory import check_search_options


class ExperimentCorpus(BaseConfig):
    name: Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
    train: tuple[Path, Path]
    valid: tuple[Path, Path] | None = None
    test: tuple[Path, Path] | None = None
    set: dict[str, Any] = Field(default_factory=dict)


class ExperimentSystem(BaseConfig):
    name: str
    model: Literal["teacher", "student", "int8", "gold"] = "student"
    beam: int | None = None
    lpd: int | None = None
    corpora: list[str] | None = None
    set: dict[str, Any] = Field(default_factory=dict)


class SweepConfig(BaseConfig):
    setting: str
    values: Annotated[list[bool | int | float | str], Field(min_length=1)]


class ExperimentConfig(BaseConfig):
    preset: str = "default"
    set: dict[str, Any] = Field(default_factory=dict)
    latency: NonNegativeInt = 0
    """The number of sentences to time."""
    sweep: SweepConfig | None = None
    corpus: Annotated[list[ExperimentCorpus], Field(min_length=1)]
    system: Annotated[list[ExperimentSystem], Field(min_length=1)]

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        corpus_names = [corpus.name for corpus in self.corpus]
        for names in (corpus_names, [system.name for system in self.system]):
            if duplicates := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"the name {duplicates[0]!r} is used twice")
        if unknown := [name for system in self.system for name in system.corpora or [] if name not in corpus_names]:
            raise ValueError(f"no corpus has the name {unknown[0]!r}")
        return self


@dataclass(frozen=True)
class Trial:
    name: str
    corpus_name: str
    system: ExperimentSystem
    data: DataConfig
    test_files: tuple[Path, Path] | None
    settings: Settings


def _check_system(system: ExperimentSystem, settings: Settings, origin: str) -> None:
    """Reject a system now that would otherwise fail only after training."""
    decoder = DecoderConfig(decoder="transformer") if system.model == "teacher" else settings.student
    try:
        check_search_options(decoder, "its model", system.beam, system.lpd)
    except SettingsError as error:
        raise SettingsError(f"{origin}: {error}") from None
    if system.model == "int8" and decoder.is_autoregressive:
        raise SettingsError(f"{origin}: model='int8' requires a parallel decoder, not decoder={decoder.decoder!r}")
    if system.model == "gold" and (system.lpd or not decoder.has_alignment):
        raise SettingsError(f"{origin}: model='gold' requires a reorderer, and does not accept lpd")


def read_experiment(path: Path, data_directory: Path) -> tuple[ExperimentConfig, list[Trial]]:
    experiment = validate_config(ExperimentConfig, read_toml(path), str(path))
    trials = []
    for corpus in experiment.corpus:
        train_files, valid_files, test_files = (
            files and (data_directory / files[0], data_directory / files[1])
            for files in (corpus.train, corpus.valid, corpus.test)
        )
        assert train_files
        data = DataConfig(*train_files, *valid_files or (None, None))
        for system in experiment.system:
            if system.corpora is not None and corpus.name not in system.corpora:
                continue
            variants: dict[str, dict[str, Any]] = {system.name: {}}
            if sweep := experiment.sweep:
                variants = {
                    f"{system.name}, {value}": expand_dotted_key(sweep.setting, value) for value in sweep.values
                }
            for name, variant in variants.items():
                origin = f"{path}, system {name!r}"
                layers = data.detect_languages(), experiment.set, corpus.set, system.set, variant
                settings = load_settings(experiment.preset, *layers, origin=origin)
                _check_system(system, settings, origin)
                trials.append(Trial(name, corpus.name, system, data, test_files, settings))
    return experiment, trials
