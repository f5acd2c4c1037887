"""From the alignment of tokens to the links between words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, repeat
from typing import NamedTuple

from reordernat.text.words import Word, find_words, map_words_to_tokens
from reordernat.translation.results import (
    NO_SOURCE,
    Link,
    SentenceScore,
    TranslatedSentence,
    TranslatedSpan,
    Translation,
    join_targets,
)

_MAX_LINKED_LENGTH = 100
"""A longer placeholder is linked word by word, so that the size of the links is linear in the size of the text."""


class _SpanAlignment(NamedTuple):
    links: list[Link]
    pseudo_translation: list[str]
    unlinked_words: list[Word]


def build_translation(spans: Sequence[TranslatedSpan]) -> Translation:
    """Return the translation of one text with its links, pseudo-translation and confidence."""
    links: list[Link] = []
    pseudo_translation: list[str] = []
    unlinked_words: list[Word] = []
    scores = []
    source_offset = target_offset = 0
    for span in spans:
        source = Word(span.source, source_offset, source_offset := source_offset + len(span.source))
        target = Word(span.target, target_offset, target_offset := target_offset + len(span.target))
        if span.sentence:
            alignment = _align_sentence(source, target, span.sentence)
            sentence = span.sentence
            scores.append(
                SentenceScore(source, target, sentence.confidence, sentence.is_repaired, sentence.is_from_memory)
            )
        else:
            alignment = _align_copied_text(source, target)
        links += alignment.links
        pseudo_translation += alignment.pseudo_translation
        unlinked_words += alignment.unlinked_words
    confidence = min((score.confidence for score in scores), default=1.0)
    return Translation(
        join_targets(spans),
        " ".join(pseudo_translation),
        tuple(links),
        confidence,
        tuple(scores),
        tuple(unlinked_words),
    )


def _align_copied_text(source: Word, target: Word) -> _SpanAlignment:
    source_words, target_words = find_words(source.text, source.start), find_words(target.text, target.start)
    if len(source_words) != len(target_words):
        source_words = (
            [source] * len(target_words)
            if len(source.text) <= _MAX_LINKED_LENGTH
            else [source_words[index * len(source_words) // len(target_words)] for index in range(len(target_words))]
        )
    return _SpanAlignment(list(map(Link, target_words, source_words, strict=True)), source.text.split(), [])


def _align_sentence(source: Word, target: Word, sentence: TranslatedSentence) -> _SpanAlignment:
    """Link each target word to the source word that most of its tokens are aligned to; on a tie, to the first."""
    source_words, target_words = find_words(source.text, source.start), find_words(target.text, target.start)
    source_token_ranges = map_words_to_tokens(source_words, sentence.source_tokens)
    token_words: defaultdict[int, list[Word]] = defaultdict(list)
    for word, token_range in zip(source_words, source_token_ranges, strict=True):
        for position in token_range:
            token_words[position].append(word)
    # A placeholder, or a token of a script without spaces, has several words, which are linked as one.
    words_by_position = {
        position: Word(
            source.text[words[0].start - source.start : words[-1].end - source.start], words[0].start, words[-1].end
        )
        if len(words) > 1
        else words[0]
        for position, words in token_words.items()
    }
    long_token_words = {
        position: chain(token_words[position], repeat(token_words[position][-1]))
        for position, word in words_by_position.items()
        if len(word.text) > _MAX_LINKED_LENGTH
    }

    links, pseudo_translation, previous_stop = [], [], 0
    for word, token_range in zip(target_words, map_words_to_tokens(target_words, sentence.target_tokens), strict=True):
        positions = sentence.source_positions[token_range.start : token_range.stop]
        votes = Counter(words_by_position[position] for position in positions if position in words_by_position)
        long_words = long_token_words.get(positions[0]) if positions else None
        links.append(Link(word, next(long_words) if long_words else max(votes, key=votes.__getitem__, default=None)))
        if token_range.stop != previous_stop:
            pseudo_translation += [source_word.text for source_word in votes] or [NO_SOURCE]
        previous_stop = token_range.stop

    aligned_positions = set(sentence.source_positions)
    unlinked_words = [
        word
        for word, token_range in zip(source_words, source_token_ranges, strict=True)
        if word.text[0].isalpha() and aligned_positions.isdisjoint(token_range)
    ]
    return _SpanAlignment(links, pseudo_translation, unlinked_words)
