"""A model's card: its README.md, with Hugging Face's metadata as YAML front matter."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from reordernat.errors import ModelError

CARD_FILE = "README.md"
_FRONT_MATTER = re.compile(r"---\n(.*?)\n---$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Score:
    dataset: str
    metric: str
    value: float


@dataclass(frozen=True)
class CardMetadata:
    license: str | None = None
    scores: tuple[Score, ...] = ()


def read_card_metadata(model_directory: Path) -> CardMetadata:
    """Read `license` and the results of `model-index`. A model needs neither a card nor these keys."""
    path = model_directory / CARD_FILE
    try:
        if not path.exists() or not (match := _FRONT_MATTER.match(path.read_text(encoding="utf-8-sig"))):
            return CardMetadata()
        metadata = yaml.safe_load(match[1]) or {}
        scores = tuple(
            Score(str(result["dataset"]["name"]), str(metric.get("name", metric["type"])), float(metric["value"]))
            for model in metadata.get("model-index", ())
            for result in model["results"]
            for metric in result["metrics"]
        )
        return CardMetadata(str(metadata["license"]) if "license" in metadata else None, scores)
    except (yaml.YAMLError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise ModelError(f"{path}: its front matter is not valid model card metadata ({error!r})") from None
