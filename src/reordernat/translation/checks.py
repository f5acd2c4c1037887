"""Detecting a hypothesis that loops or omits part of its source, so that the pipeline can decode it again in halves."""

from collections.abc import Iterable, Set
from operator import eq, sub

from reordernat.constants import MAX_LENGTH_DELTA
from reordernat.text.characters import is_clause_boundary
from reordernat.text.words import starts_word
from reordernat.translation.decoding import DecodedChunk
from reordernat.translation.model import TranslationModel
from reordernat.translation.preprocessing import Chunk

_MIN_OMITTED_WORDS = 6
"""This many consecutive unaligned words are an omission."""
_MIN_OMITTED_CLAUSE_WORDS = 3
"""A wholly unaligned clause of this many words is an omission."""
_MIN_LOOP_VISITS = 6


def passes_checks(model: TranslationModel, decoded: DecodedChunk) -> bool:
    if model.is_raw or not decoded.chunk.input_ids:
        return True
    return not (has_pointer_loop(decoded) or has_omission(model, decoded))


def has_pointer_loop(decoded: DecodedChunk) -> bool:
    """Return whether the output reached the length limit, or the pointer started many words at one source token."""
    hypothesis = decoded.hypothesis
    if len(hypothesis.token_ids) >= len(decoded.chunk.input_ids) + MAX_LENGTH_DELTA:
        return True
    return _has_frequent_position(hypothesis.pointer_positions) and _has_frequent_position(
        position
        for text, position in zip(decoded.target_tokens, decoded.source_positions, strict=True)
        if position >= 0 and text[:1] == " "
    )


def has_omission(model: TranslationModel, decoded: DecodedChunk) -> bool:
    """Return whether a clause or a long run of words is unaligned or, without positions, the output is too short."""
    chunk = decoded.chunk
    if not model.has_source_positions:
        return len(chunk.input_ids) >= 8 and len(decoded.target_tokens) < 0.35 * len(chunk.input_ids)
    aligned_positions = set(decoded.source_positions)
    if not model.supports_placeholders:  # The paper's pointer selects a repeated word's first occurrence for all.
        token_ids = chunk.sentence.token_ids
        aligned_ids = {token_ids[position] for position in aligned_positions}
        aligned_positions = {position for position in chunk.token_range if token_ids[position] in aligned_ids}
    return _may_have_omission(chunk, aligned_positions) and _has_unaligned_words(chunk, aligned_positions)


def _has_frequent_position(positions: Iterable[int]) -> bool:
    sorted_positions = sorted(positions)
    return any(map(eq, sorted_positions, sorted_positions[_MIN_LOOP_VISITS - 1 :], strict=False))


def _may_have_omission(chunk: Chunk, aligned_positions: Set[int]) -> bool:
    """A fast necessary condition for `_has_unaligned_words`."""
    unaligned = [position for position in chunk.token_range if position not in aligned_positions]
    distance = _MIN_OMITTED_CLAUSE_WORDS - 1
    return len(unaligned) >= _MIN_OMITTED_WORDS or distance in map(sub, unaligned[distance:], unaligned, strict=False)


def _has_unaligned_words(chunk: Chunk, aligned_positions: Set[int]) -> bool:
    token_texts, placeholders = chunk.sentence.token_texts, chunk.sentence.placeholders
    run_length = clause_length = 0  # Both count unaligned words.
    is_clause_aligned = False
    for position in chunk.token_range:
        text = token_texts[position]
        if position in placeholders or is_clause_boundary(text[-1:]):
            if clause_length >= _MIN_OMITTED_CLAUSE_WORDS and not is_clause_aligned:
                return True
            clause_length, is_clause_aligned = 0, False
        elif position in aligned_positions:
            run_length, is_clause_aligned = 0, True
        elif starts_word(text):
            run_length, clause_length = run_length + 1, clause_length + 1
            if run_length >= _MIN_OMITTED_WORDS:
                return True
    return clause_length >= _MIN_OMITTED_CLAUSE_WORDS and not is_clause_aligned
