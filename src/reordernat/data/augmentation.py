"""Data augmentation for text as users send it: placeholders, fragments and other casing.

The examples are derived from aligned pairs, so the teacher never has to translate such text.
"""

import random
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex

from reordernat.data.dataset import IndexedDatasetWriter, TokenizedCorpus, get_dataset_path
from reordernat.data.vocabulary import find_continuation_tokens
from reordernat.records import AugmentationMetrics
from reordernat.text.characters import FULL_STOPS, is_alphabetic
from reordernat.text.placeholders import PlaceholderDetector, PlaceholderType
from reordernat.text.tokenizer import Tokenizer

_FUNCTION_WORD_COUNT = 50
_SOURCE, _TARGET = range(2)


class _Example(NamedTuple):
    source: list[int]
    target: list[int]
    alignment: list[int]


@dataclass(eq=False)
class _AlignedWord:
    text: str
    """With its leading space, if it has one."""
    is_content_word: bool = False
    placeholder_type: PlaceholderType | None = None
    source_word: _AlignedWord | None = None
    """For a target word, the word that it is aligned to."""
    source_token_offset: int = 0
    """The token of `source_word` that it is aligned to."""


_WordPair = tuple[list[_AlignedWord], list[_AlignedWord]]
_Transform = Callable[[_WordPair, random.Random], _WordPair | None]
"""Modifies a pair in place and returns the result, or None if it does not apply to the pair."""


def _make_placeholder(
    source: _AlignedWord, target: _AlignedWord, placeholder_type: PlaceholderType, target_words: list[_AlignedWord]
) -> None:
    """Turn `source` and `target` into a placeholder, and remove all other alignments to `source`."""
    for word in target_words:
        if word.source_word is source:
            word.source_word = None
    source.placeholder_type = target.placeholder_type = placeholder_type
    target.source_word = source


def _replace_with_placeholders(pair: _WordPair, rng: random.Random) -> _WordPair | None:
    """Replace some content words, as a variable, a glossary term or a number would."""
    _, target = pair
    fertilities = Counter(word.source_word for word in target)
    eligible = [
        word
        for word in target
        if word.is_content_word
        and word.source_word
        and word.source_word.is_content_word
        and fertilities[word.source_word] == 1
    ]
    for word in rng.sample(eligible, min(rng.choice((1, 1, 2, 3, 6)), len(eligible))):
        assert word.source_word
        placeholder_type = PlaceholderType.NUMBER if rng.random() < 0.15 else PlaceholderType.NAME
        _make_placeholder(word.source_word, word, placeholder_type, target)
    return pair if eligible else None


def _insert_placeholders(pair: _WordPair, rng: random.Random) -> _WordPair | None:
    """Insert placeholders before some words on both sides, as an emoji or a label would be."""
    source, target = pair
    types = PlaceholderType.SYMBOL, PlaceholderType.SYMBOL, PlaceholderType.NAME, PlaceholderType.NUMBER
    for _ in range(rng.choice((1, 1, 2, 4))):
        position = rng.randrange(len(source))
        target_indices = [index for index, word in enumerate(target) if word.source_word is source[position]]
        if target_indices and source[position].placeholder_type is None:
            inserted = _AlignedWord(" ", placeholder_type=rng.choice(types))
            source.insert(position, inserted)
            target.insert(
                target_indices[0], _AlignedWord(" ", placeholder_type=inserted.placeholder_type, source_word=inserted)
            )
    return pair


def _extract_phrase(pair: _WordPair, rng: random.Random) -> _WordPair | None:
    """Keep a few words whose translations are contiguous, as in a title or on a button."""
    stop = rng.randint(1, len(pair[_SOURCE]))
    source = pair[_SOURCE][max(0, stop - rng.choice((1, 1, 1, 2, 2, 3, 5))) : stop]
    target_indices = [index for index, word in enumerate(pair[_TARGET]) if word.source_word in source]
    if not target_indices or not source[-1].is_content_word or not is_alphabetic(source[0].text.strip()):
        return None
    target = pair[_TARGET][target_indices[0] : target_indices[-1] + 1]
    if (
        not target[-1].is_content_word
        or len(target) > 2 * len(source)
        or any(word.source_word and word.source_word not in source for word in target)
    ):
        return None
    if len(source) == 1 and len(target) > 1 and target[0].text.startswith(" "):
        target = target[-1:]  # The other words are mostly articles, which the source word alone does not imply.
    capitalize = rng.random() < 0.5
    for first_word in (source[0], target[0]):
        text = first_word.text.lstrip()
        first_word.text = " " + (text[:1].upper() + text[1:] if capitalize else text)
    return source, target


def _remove_full_stop(pair: _WordPair, _: random.Random) -> _WordPair | None:
    source, target = pair
    has_full_stops = all(len(side) > 1 and side[-1].text.strip() in FULL_STOPS for side in pair)
    return (source[:-1], target[:-1]) if has_full_stops else None


def _change_source_case(pair: _WordPair, rng: random.Random) -> _WordPair | None:
    """Convert the source to lowercase or title case."""
    use_title_case = rng.random() < 0.5
    for word in pair[_SOURCE]:
        if not use_title_case:
            word.text = word.text.lower()
        elif word.text.startswith(" "):
            word.text = word.text.title()
    return _remove_full_stop(pair, rng) if rng.random() < 0.5 else pair


_TRANSFORMS: list[_Transform] = [
    *[_replace_with_placeholders] * 3,
    *[_extract_phrase] * 6,
    _insert_placeholders,
    _remove_full_stop,
    *[_change_source_case] * 2,
]
"""Repeated in proportion to their probability."""


def _get_number_key(number: str) -> str:
    """Return what two forms of a number share. "5%" is not "5 Prozent", or a model would add that word."""
    return "".join(filter(str.isdigit, number)) + "".join(regex.findall(r"[%‰°\p{Sc}]", number))


class _Augmenter:
    """Converts examples to aligned words, which the transforms edit, and back."""

    def __init__(self, tokenizer: Tokenizer, corpus: TokenizedCorpus) -> None:
        self._tokenizer, self._detect_placeholders = tokenizer, PlaceholderDetector()
        self._encode_text = lru_cache(maxsize=100_000)(tokenizer.encode_continuation)
        sides = corpus.source, corpus.target
        self._continuation_ids = [set(find_continuation_tokens(tokenizer, side)) for side in sides]
        self._function_word_ids = [
            set(np.argsort(-side.count_tokens(len(tokenizer)))[:_FUNCTION_WORD_COUNT].tolist()) for side in sides
        ]

    def has_placeholders(self, example: _Example) -> bool:
        return any(self._detect_placeholders(self._tokenizer.decode(example.source)))

    def _group_words(self, token_ids: list[int], side: int) -> tuple[list[_AlignedWord], list[_AlignedWord]]:
        """Return the words, and the word of each token."""
        words: list[_AlignedWord] = []
        token_words = []
        for token_id, text in zip(token_ids, self._tokenizer.get_token_texts(token_ids), strict=True):
            is_continuation = token_id in self._continuation_ids[side]
            if words and (not words[-1].text.strip() or (is_continuation and is_alphabetic(words[-1].text[-1]))):
                words[-1].text += text
                words[-1].is_content_word = is_alphabetic(words[-1].text[-1:])
            else:
                words.append(
                    _AlignedWord(text, is_alphabetic(text.strip()) and token_id not in self._function_word_ids[side])
                )
            token_words.append(words[-1])
        return words, token_words

    def _find_placeholders(
        self, words: list[_AlignedWord]
    ) -> Iterator[tuple[str, PlaceholderType, list[_AlignedWord]]]:
        """Yield the key, type and words of each placeholder that covers whole words. A number's key is its digits."""
        ends = [0, *accumulate(len(word.text) for word in words)]
        start_indices = {
            end - len(word.text.lstrip()): index for index, (word, end) in enumerate(zip(words, ends[1:], strict=True))
        }
        for placeholder in self._detect_placeholders("".join(word.text for word in words)):
            if placeholder.start in start_indices and placeholder.end in ends:
                is_number = placeholder.kind is PlaceholderType.NUMBER
                key = _get_number_key(placeholder.text) if is_number else placeholder.text
                yield key, placeholder.kind, words[start_indices[placeholder.start] : ends.index(placeholder.end)]

    def parse_example(self, example: _Example) -> _WordPair:
        """Return the words of `example`. A placeholder that both sides have is replaced, as it is when translating."""
        source, source_token_words = self._group_words(example.source, _SOURCE)
        target, target_token_words = self._group_words(example.target, _TARGET)
        for word, position in reversed(list(zip(target_token_words, example.alignment, strict=True))):
            word.source_word = source_token_words[position - 1] if position else None
            word.source_token_offset = (
                position - 1 - source_token_words.index(word.source_word) if word.source_word else 0
            )
        unmatched = list(self._find_placeholders(target))
        for key, placeholder_type, source_words in list(self._find_placeholders(source)):
            if match := next((placeholder for placeholder in unmatched if placeholder[0] == key), None):
                unmatched.remove(match)
                *_, target_words = match
                source = [word for word in source if word not in source_words[1:]]
                target = [word for word in target if word not in target_words[1:]]
                _make_placeholder(source_words[0], target_words[0], placeholder_type, target)
                source_words[0].is_content_word = False
        return source, target

    def _encode_word(self, word: _AlignedWord) -> list[int]:
        if word.placeholder_type is None:
            return self._encode_text(word.text)
        return [word.placeholder_type.get_token_id(has_leading_space=word.text.startswith(" "))]

    def encode_pair(self, pair: _WordPair) -> _Example:
        example = _Example([], [], [])
        source_positions: dict[_AlignedWord | None, range] = {}
        for word in pair[_SOURCE]:
            start = len(example.source)
            example.source.extend(self._encode_word(word))
            source_positions[word] = range(start + 1, len(example.source) + 1)
        for word in pair[_TARGET]:
            example.target.extend(token_ids := self._encode_word(word))
            positions = source_positions.get(word.source_word) or [0]
            example.alignment.extend([positions[min(word.source_token_offset, len(positions) - 1)]] * len(token_ids))
        return example


def write_augmented_corpus(
    corpus: TokenizedCorpus,
    tokenizer: Tokenizer,
    ratio: float,
    max_length: int,
    excluded_sources: Container[str],
    directory: Path,
) -> AugmentationMetrics:
    """Write each pair of the aligned `corpus` with its placeholders replaced, and variants of `ratio` of them."""
    assert corpus.alignment
    augmenter, rng, added_count = _Augmenter(tokenizer, corpus), random.Random(0), 0
    with (
        IndexedDatasetWriter(get_dataset_path(directory, "source")) as source_writer,
        IndexedDatasetWriter(get_dataset_path(directory, "target")) as target_writer,
        IndexedDatasetWriter(get_dataset_path(directory, "alignment")) as alignment_writer,
    ):

        def write_example(example: _Example) -> None:
            for writer, values in zip((source_writer, target_writer, alignment_writer), example, strict=True):
                writer.write(values)

        for index, example in enumerate(map(_Example, corpus.source, corpus.target, corpus.alignment, strict=True)):
            has_placeholders = augmenter.has_placeholders(example)
            write_example(augmenter.encode_pair(augmenter.parse_example(example)) if has_placeholders else example)
            if added_count < ratio * index and (pair := rng.choice(_TRANSFORMS)(augmenter.parse_example(example), rng)):
                variant = augmenter.encode_pair(pair)
                if max(map(len, variant)) <= max_length and tokenizer.decode(variant.source) not in excluded_sources:
                    write_example(variant)
                    added_count += 1
    return AugmentationMetrics(pair_count=len(corpus), added_count=added_count)
