"""Typed settings. Later sources win: defaults, a preset, a settings file, then the command line.

The field names are the keys that users write; docs/training.md describes each. Stored runs and models get the default
of a field that they lack, so a new field's default must keep the earlier behavior, or `storage.migrations` must set it.
"""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from reordernat.constants import MAX_SOURCE_LENGTH
from reordernat.errors import SettingsError

LANGUAGE_PATTERN = r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$"
MAX_SHORTLIST_SIZE = 128

Fraction = Annotated[float, Field(ge=0, lt=1)]
LanguageCode = Annotated[str, Field(pattern=LANGUAGE_PATTERN)]


class BaseConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class CorpusConfig(BaseConfig):
    max_length: Annotated[int, Field(ge=4, le=MAX_SOURCE_LENGTH)] = 200
    held_out: PositiveInt = 1000


class TokenizerConfig(BaseConfig):
    size: Annotated[int, Field(gt=0, le=1 << 16)] | None = None


class TransformerConfig(BaseConfig):
    """The dimensions that teacher and student share, so that the student can start from the teacher's encoder."""

    dim: Annotated[int, Field(gt=0, multiple_of=2)] = 256
    ffn: PositiveInt = 768
    heads: PositiveInt = 4
    encoder_layers: PositiveInt = 4

    @model_validator(mode="after")
    def _check_heads(self) -> Self:
        if self.dim % self.heads:
            raise ValueError(f"dim={self.dim} must be a multiple of heads={self.heads}")
        return self


class DecoderConfig(BaseConfig):
    """Everything after the encoder."""

    decoder: Literal["parallel", "transformer", "gru"] = "parallel"
    layers: PositiveInt = 1
    reorderer: Literal["gru", "nat", "none"] = "gru"
    pointer: Literal["context", "embedding"] = "context"
    coverage: bool = True
    coverage_penalty: Annotated[float, Field(ge=0, le=1)] = 0.0
    slips: Annotated[float, Field(ge=0, le=1)] = 0.5
    """The rate of `models.insertion_noise`."""
    shortlist: Annotated[int, Field(ge=0, le=MAX_SHORTLIST_SIZE)] = 32
    chain: NonNegativeInt = 4
    """The number of top tokens that the CRF rescores at each position; 0 for no CRF."""
    crf_rank: PositiveInt = 128
    speller: bool = True
    caution: Annotated[float, Field(ge=0)] = 3.0
    """The speller's out-of-vocabulary penalty."""
    mask_diagonal: bool = False

    @model_validator(mode="after")
    def _check_chain(self) -> Self:
        if self.chain > (limit := self.shortlist or MAX_SHORTLIST_SIZE):
            raise ValueError(f"chain={self.chain} must be at most {limit} with shortlist={self.shortlist}")
        return self

    @property
    def is_autoregressive(self) -> bool:
        return self.decoder != "parallel"

    @property
    def predicts_length(self) -> bool:
        return not self.is_autoregressive and self.reorderer != "gru"

    @property
    def has_alignment(self) -> bool:
        """Whether the model has a reorderer, which is trained on word alignments and predicts them."""
        return not self.is_autoregressive and self.reorderer != "none"


class ModelConfig(BaseConfig):
    """Everything needed to build a model before loading its weights."""

    vocabulary_size: PositiveInt
    shape: TransformerConfig
    decoding: DecoderConfig
    temperature: PositiveFloat | None = None
    """T of Eq. 10 for NDGD; None for DGD."""

    def to_json(self) -> dict[str, Any]:
        """Return the fields as JSON values, without those that an autoregressive decoder ignores."""
        unused = set(DecoderConfig.model_fields) - {"decoder", "layers"} if self.decoding.is_autoregressive else set()
        return self.model_dump(exclude={"decoding": unused})


class TrainerConfig(BaseConfig):
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: PositiveFloat = 3e-3
    schedule: Literal["linear", "inverse-sqrt"] = "linear"
    final_rate: Annotated[float, Field(ge=0)] = 0.0
    warmup: NonNegativeInt = 100
    weight_decay: Fraction = 0.1
    dropout: Fraction = 0.3
    dropout_epochs: NonNegativeInt = 10
    label_smoothing: Fraction = 0.1
    batch_tokens: PositiveInt = 3000
    epochs: PositiveInt = 40
    steps: PositiveInt | None = None
    seed: NonNegativeInt = 1


class TeacherConfig(TrainerConfig):
    layers: PositiveInt = 3


class StudentConfig(TrainerConfig, DecoderConfig):
    epochs: PositiveInt = 10
    """Fewer than the teacher's, since sentence recombination makes an epoch several times longer."""
    guidance: Literal["dgd", "ndgd", "best"] = "dgd"

    @model_validator(mode="after")
    def _check_guidance(self) -> Self:
        if self.guidance == "ndgd" and not self.has_alignment:
            raise ValueError(
                "guidance='ndgd' requires a parallel decoder with a reorderer, "
                f"not decoder={self.decoder!r} with reorderer={self.reorderer!r}"
            )
        return self


class DistillationConfig(BaseConfig):
    beam: PositiveInt = 4
    keep_targets: bool = False
    repeats: PositiveInt = 1
    splices: Annotated[float, Field(ge=0)] = 3.0
    """The number of sentences from `data.recombination` for each source sentence."""

    @model_validator(mode="after")
    def _check_repeats(self) -> Self:
        if self.repeats > 1 and not self.keep_targets:
            raise ValueError(f"repeats={self.repeats} requires keep_targets=true")
        return self


class AlignmentConfig(BaseConfig):
    model: Literal["hmm", "fast_align"] = "hmm"
    share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The ratio of pairs that the aligner is trained on."""


class AugmentationConfig(BaseConfig):
    share: Fraction = 0.2
    """The ratio of added examples to pairs."""


class NDGDConfig(BaseConfig):
    temperature: PositiveFloat = 0.2
    length: PositiveFloat = 0.25
    """The step count, relative to DGD's."""
    rate: PositiveFloat = 0.25
    """The learning rate, relative to DGD's."""


class Settings(BaseConfig):
    minutes: PositiveFloat | None = None
    source_lang: LanguageCode | None = None
    target_lang: LanguageCode | None = None
    corpus: CorpusConfig = CorpusConfig()
    subwords: TokenizerConfig = TokenizerConfig()
    shape: TransformerConfig = TransformerConfig()
    teacher: TeacherConfig = TeacherConfig()
    distil: DistillationConfig = DistillationConfig()
    align: AlignmentConfig = AlignmentConfig()
    mix: AugmentationConfig = AugmentationConfig()
    student: StudentConfig = StudentConfig()
    ndgd: NDGDConfig = NDGDConfig()


def extract_config[C: BaseConfig](config: BaseConfig, config_type: type[C]) -> C:
    """Return the fields of `config` that it inherits from `config_type`."""
    return config_type(**config.model_dump(include=set(config_type.model_fields)))


def validate_config[C: BaseConfig](config_type: type[C], values: Mapping[str, Any], origin: str) -> C:
    """Convert `values` to `config_type`. An error names `origin`, and each invalid key with its value."""
    try:
        return config_type.model_validate(values)
    except ValidationError as error:
        messages = []
        for problem in error.errors():
            key, value, message = ".".join(map(str, problem["loc"])), problem["input"], problem["msg"]
            if problem["type"] == "extra_forbidden":
                messages.append(f"{key}: no such setting")
            else:
                messages.append(f"{key}: {message}" if isinstance(value, Mapping) else f"{key}={value!r}: {message}")
        raise SettingsError(f"{origin}: {'; '.join(messages)}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"{path}: {error}") from None


def read_preset(name: str) -> dict[str, Any]:
    presets = {file.name.removesuffix(".toml"): file for file in (resources.files("reordernat") / "presets").iterdir()}
    if name not in presets:
        raise SettingsError(f"preset={name!r} must be one of {', '.join(sorted(presets))}")
    return tomllib.loads(presets[name].read_text(encoding="utf-8"))


def expand_dotted_key(key: str, value: Any) -> dict[str, Any]:
    """Return `{"a": {"b": value}}` for the key `a.b`."""
    for name in reversed(key.split(".")):
        value = {name: value}
    return value


def parse_assignment(assignment: str) -> dict[str, Any]:
    """Parse `student.layers=3`. Validation converts the value later; an empty value unsets an optional setting."""
    key, separator, text = assignment.partition("=")
    if not separator:
        raise SettingsError(f"the setting {assignment!r} must have the form KEY=VALUE, such as student.layers=3")
    return expand_dotted_key(key.strip(), text.strip() or None)


def merge_settings(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Merge nested mappings. A later layer overrides an earlier one."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            are_both_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = merge_settings([result[key], value]) if are_both_tables else value
    return result


def diff_settings(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Describe each key whose value differs between two nested mappings."""
    for key in sorted(old.keys() | new.keys()):
        old_value, new_value = old.get(key), new.get(key)
        if isinstance(old_value, dict) and isinstance(new_value, dict):
            yield from diff_settings(old_value, new_value, f"{prefix}{key}.")
        elif old_value != new_value:
            yield f"{prefix}{key} was {old_value}, now {new_value}"


def load_settings(preset: str | None, *layers: Mapping[str, Any], origin: str = "settings") -> Settings:
    return validate_config(Settings, merge_settings([read_preset(preset or "default"), *layers]), origin)
