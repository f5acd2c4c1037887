"""Deriving a model's lexicon from its own alignments, by translating text in its source language."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched

from reordernat.errors import SettingsError
from reordernat.fileio.atomic import write_bytes
from reordernat.inference.factory import create_runtime
from reordernat.storage.model_directory import LEXICON_FILE, ModelDirectory
from reordernat.text.expected_words import fold_text
from reordernat.text.lexicon import LEXICON_WORD, Lexicon
from reordernat.text.tokenizer import normalize_source
from reordernat.translation.content_repair import SourceWords
from reordernat.translation.decoding import DecodedChunk, collect_chunks, submit_chunks
from reordernat.translation.model import TranslationModel
from reordernat.translation.preprocessing import encode_sentence, split_into_chunks, split_text
from reordernat.translation.tokens import AlignedToken, group_into_words

_MAX_DECODED_SENTENCES = 30_000
_MIN_WORD_COUNT = 3
_MIN_NAME_FREQUENCY = 4e-5
"""A model knows a capitalized word that has this many occurrences for each sentence."""
_FUNCTION_WORD_COUNT = 150
"""This many of the most frequent words are never content words."""
_MIN_CONTENT_COUNT = 8
_MAX_UNLINKED_RATIO = 0.04
_MIN_TRANSLATED_RATIO = 0.9
"""A content word has one of its few translations in at least this fraction of its sentences."""
_MAX_STEM_COUNT = 4
_STEM_LENGTH = 4


@dataclass
class _WordStatistics:
    linked_words: Counter[str] = field(default_factory=Counter)
    sentence_indices: list[int] = field(default_factory=list)
    unlinked_count: int = 0


def add_lexicon(directory: ModelDirectory, sentences: Sequence[str]) -> ModelDirectory:
    """Derive a lexicon for the model in `directory`, which must have alignments, and store it there.

    `sentences` are the source side of its training text, or an even sample of up to about 500,000 of them. The words
    of all are counted, and at most 30,000 are translated.
    """
    if not directory.manifest.has_alignment:
        raise SettingsError(f"a lexicon requires a model with a reorderer; {directory.path} has none")
    model = TranslationModel.create(directory, create_runtime(directory))
    sample = sentences[:: math.ceil(len(sentences) / _MAX_DECODED_SENTENCES) or 1]
    lexicon = Lexicon(_find_known_words(sentences), _compute_translations(_decode_sentences(model, sample)))
    write_bytes(directory.path / LEXICON_FILE, lexicon.to_json())
    return directory.update_checksums()


def _find_known_words(sentences: Sequence[str]) -> frozenset[str]:
    """Count the words after the first of each sentence, whose case is their own."""
    counts = Counter(word for text in sentences for word in LEXICON_WORD.findall(normalize_source(text))[1:])
    min_name_count = max(_MIN_WORD_COUNT, _MIN_NAME_FREQUENCY * len(sentences))
    return frozenset(
        word for word, count in counts.items() if count >= (_MIN_WORD_COUNT if word.islower() else min_name_count)
    )


def _decode_sentences(model: TranslationModel, sentences: Iterable[str]) -> Iterator[DecodedChunk]:
    spans = (span for text in sentences for span in split_text(model, text, None) if span.is_translatable)
    chunks = (chunk for span in spans for chunk in split_into_chunks(model, encode_sentence(model, span)))
    for window in batched(chunks, 4096, strict=False):
        yield from collect_chunks(model, submit_chunks(model, window))


def _compute_translations(decoded_chunks: Iterable[DecodedChunk]) -> dict[str, str]:
    statistics: defaultdict[str, _WordStatistics] = defaultdict(_WordStatistics)
    targets: list[str] = []
    for chunk, _, target_tokens, source_positions in decoded_chunks:
        tokens = [AlignedToken(*token) for token in zip(target_tokens, source_positions, strict=True)]
        words_by_position: defaultdict[int, list[str]] = defaultdict(list)
        for word in group_into_words(tokens):
            words_by_position[word[0].position] += LEXICON_WORD.findall("".join(token.text for token in word))
        source_words = SourceWords(chunk)
        for key, match in source_words.iter_keys():
            statistics[key].sentence_indices.append(len(targets))
            positions = source_words.get_positions(*match.span())
            linked_words = [word for position in positions for word in words_by_position.get(position, ())]
            statistics[key].linked_words.update(linked_words)
            statistics[key].unlinked_count += not linked_words
        targets.append(fold_text("".join(target_tokens)))
    keys = sorted(statistics, key=lambda key: -len(statistics[key].sentence_indices))[_FUNCTION_WORD_COUNT:]
    return {key: entry for key in keys if (entry := _create_entry(statistics[key], targets))}


def _create_entry(word: _WordStatistics, targets: Sequence[str]) -> str | None:
    """Return the entry of a content word in `Lexicon.translations`, or None for any other word."""
    count = len(word.sentence_indices)
    if count < _MIN_CONTENT_COUNT or word.unlinked_count > _MAX_UNLINKED_RATIO * count:
        return None
    stem_counts: Counter[str] = Counter()
    for text, link_count in word.linked_words.items():
        stem_counts[fold_text(text)[:_STEM_LENGTH]] += link_count
    stems = [stem for stem, link_count in stem_counts.most_common(_MAX_STEM_COUNT) if link_count >= 0.03 * count]
    translated_count = sum(any(stem in targets[index] for stem in stems) for index in word.sentence_indices)
    usual_text = word.linked_words.most_common(1)[0][0]
    if (
        translated_count < _MIN_TRANSLATED_RATIO * count
        or stem_counts[fold_text(usual_text)[:_STEM_LENGTH]] < count / 2
    ):
        return None
    return " ".join([usual_text, *stems])
