"""What a model does with each frequent source word, as `alignment.lexicon` measures it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

LEXICON_WORD = re.compile(r"(?:[A-Z]\.){2,}|[^\W\d_]+(?:'[^\W\d_]+)?")
"""A dotted acronym, or a word with any contraction, in normalized text."""


@dataclass(frozen=True, slots=True)
class Lexicon:
    known_words: frozenset[str]
    """The source words that are frequent enough for the model to know them."""
    translations: Mapping[str, str]
    """For each content word: its usual translation, then the folded stem of each translation, separated by spaces."""

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        values = json.loads(data)
        return cls(frozenset(values["known_words"].split()), dict(values["translations"]))

    def to_json(self) -> bytes:
        values = {
            "known_words": " ".join(sorted(self.known_words)),
            "translations": dict(sorted(self.translations.items())),
        }
        return json.dumps(values, ensure_ascii=False).encode()
