"""The results of translation: the pipeline's own records, and the public ones that `explain` builds from them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reordernat.text.words import Word

NO_SOURCE = "∅"


class TranslatedSentence(NamedTuple):
    text: str
    source_tokens: Sequence[str]
    """The text of each source token. They spell the source sentence, up to spacing, case and normal form."""
    target_tokens: Sequence[str]
    """The text of each target token. They spell `text`, up to whitespace at either end."""
    source_positions: Sequence[int]
    """For each target token, an index into `source_tokens`, or -1."""
    confidence: float
    is_repaired: bool
    is_from_memory: bool = False


class TranslatedSpan(NamedTuple):
    """A sentence or the text between two, with its translation. A text's spans cover both it and its translation."""

    source: str
    target: str
    sentence: TranslatedSentence | None = None
    """None for text that bypassed the model."""


type TextTranslator = Callable[[Iterable[str]], Iterator[list[TranslatedSpan]]]
"""Lazily yields the spans of each text, as `pipeline.translate_texts` does once its other arguments are bound."""


def join_targets(spans: Iterable[TranslatedSpan]) -> str:
    return "".join([span.target for span in spans])


@dataclass(frozen=True, slots=True)
class Link:
    target: Word
    """A word of the translation, with its offsets in `Translation.text`."""
    source: Word | None
    """The word that it is aligned to, with its offsets in the source text; None for NULL."""


@dataclass(frozen=True, slots=True)
class SentenceScore:
    source: Word
    """The sentence, with its offsets in the source text."""
    target: Word
    """Its translation, with its offsets in `Translation.text`."""
    confidence: float
    """From 0 to 1: the geometric mean of the probabilities of the model's choices."""
    repaired: bool
    """Whether the model's first output was decoded again in parts, or otherwise corrected."""
    from_memory: bool = False
    """Whether the translation is from a translation memory. Its links are then estimates."""


@dataclass(frozen=True, slots=True)
class Translation:
    text: str
    pseudo_translation: str
    """The source words in target order, with ∅ for NULL."""
    links: tuple[Link, ...]
    """One for each word of `text`, in order."""
    confidence: float
    """The minimum confidence of its sentences."""
    sentences: tuple[SentenceScore, ...]
    unlinked: tuple[Word, ...]
    """The source words that no target token is aligned to."""
