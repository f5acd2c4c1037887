"""The aligned target tokens that postprocessing edits."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from reordernat.text.characters import FULL_STOPS, is_alphabetic
from reordernat.text.words import starts_word


class AlignedToken(NamedTuple):
    text: str
    position: int
    """The position of the source token that it is aligned to, or -1."""
    is_placeholder: bool = False


def group_into_words(tokens: Sequence[AlignedToken]) -> list[list[AlignedToken]]:
    """Group each token with the following tokens that continue it with letters. A placeholder is a group of its own."""
    words: list[list[AlignedToken]] = []
    for token in tokens:
        if (
            words
            and is_alphabetic(token.text[:1])
            and not (token.is_placeholder or words[-1][-1].is_placeholder or starts_word(token.text))
        ):
            words[-1].append(token)
        else:
            words.append([token])
    return words


def remove_full_stop(tokens: list[AlignedToken]) -> list[AlignedToken]:
    """Remove a final full stop that the model generated, unless it is the only token."""
    has_full_stop = len(tokens) > 1 and not tokens[-1].is_placeholder and tokens[-1].text.strip() in FULL_STOPS
    return tokens[:-1] if has_full_stop else tokens


def remove_loose_spaces(tokens: list[AlignedToken], source: str) -> list[AlignedToken]:
    """Remove each second consecutive space and, if `source` has none there, a space before a comma or full stop."""
    separators = (" ", *(mark for mark in ".," if f" {mark}" not in source))
    kept_tokens = [
        token
        for token, following in pairwise([*tokens, AlignedToken("", -1)])
        if token.text != " " or not following.text.startswith(separators)
    ]
    if source.endswith(".") and source[-2:-1].strip() and kept_tokens and kept_tokens[-1].text == " .":
        kept_tokens[-1] = kept_tokens[-1]._replace(text=".")
    return kept_tokens


def strip_whitespace(tokens: list[AlignedToken]) -> list[AlignedToken]:
    """Remove the whitespace tokens at either end."""
    start, stop = 0, len(tokens)
    while start < stop and not tokens[start].text.strip():
        start += 1
    while start < stop and not tokens[stop - 1].text.strip():
        stop -= 1
    return tokens[start:stop]
