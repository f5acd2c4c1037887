"""Splitting a sentence's tokens into chunks that a model translates separately."""

from collections.abc import Sequence
from itertools import pairwise

from reordernat.text.characters import CLAUSE_PUNCTUATION, can_end_sentence, is_unspaced


def _score_boundary(previous_text: str, next_text: str) -> int:
    """Score the boundary between two tokens: 4 ends a sentence, 3 a clause, 2 a word, 1 a character and 0 nothing."""
    has_space, last_character = next_text.startswith(" "), previous_text[-1:]
    if has_space or is_unspaced(last_character):
        if can_end_sentence(last_character):
            return 4
        if last_character in CLAUSE_PUNCTUATION:
            return 3
    return 2 if has_space else 1 if previous_text else 0


def split_by_length(token_texts: Sequence[str], max_length: int) -> list[range]:
    """Partition the tokens into ranges of at most `max_length`, each ending at its last best-scoring boundary."""
    boundaries = [0]
    while len(token_texts) - boundaries[-1] > max_length:
        candidates = range(boundaries[-1] + max(1, max_length // 8), boundaries[-1] + max_length + 1)
        boundaries.append(
            max(candidates, key=lambda index: (_score_boundary(token_texts[index - 1], token_texts[index]), index))
        )
    return [range(start, stop) for start, stop in pairwise([*boundaries, len(token_texts)])]


def split_in_half(token_texts: Sequence[str], token_range: range) -> list[range]:
    """Split at the best-scoring boundary nearest the middle. Return an empty list if there is no boundary."""
    middle = (token_range.start + token_range.stop) / 2
    candidates = (
        (_score_boundary(token_texts[index - 1], token_texts[index]), -abs(index - middle), index)
        for index in token_range[1:-1]
    )
    score, _, boundary = max(candidates, default=(0, 0, 0))
    return [range(token_range.start, boundary), range(boundary, token_range.stop)] if score else []
