"""Removing the repeated words that a parallel decoder can generate."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import eq

import regex

from reordernat.text.characters import WORD_CHARACTER, contains_unspaced, is_alphabetic, is_unspaced
from reordernat.translation.tokens import AlignedToken, group_into_words, remove_full_stop

_MAX_LABEL_WORDS = 3
_LETTERS = re.compile(r"[^\W\d]+")
_SOURCE_WORD = rf"(?V1){WORD_CHARACTER}+|\w"


def _is_label(source: str) -> bool:
    return source.count(" ") < _MAX_LABEL_WORDS and not contains_unspaced(source)


def may_have_repetitions(target_tokens: Sequence[str], source: str) -> bool:
    """A fast test that lets most sentences bypass `remove_repetitions`."""
    if _is_label(source):
        return True
    if len(set(target_tokens)) > len(target_tokens) - 2:
        return False
    words = _LETTERS.findall("".join(target_tokens).casefold())
    return any(map(eq, words, words[1:], strict=False))


def remove_repetitions(tokens: list[AlignedToken], source: str) -> list[AlignedToken]:
    """Remove a word's third consecutive occurrence or, in a label, any repetition, unless the source has as many."""
    is_label = _is_label(source)
    source_words = regex.findall(_SOURCE_WORD, source.casefold())
    if is_label:
        max_count = max(Counter(source_words).values(), default=1)
    else:
        max_count = max([2, *(len([*run]) for _, run in groupby(source_words))])
    kept_tokens: list[AlignedToken] = []
    counts: Counter[str] = Counter()
    for word in group_into_words(tokens):
        text = "".join(token.text for token in word).strip().casefold()
        counts[text] += 1
        if not is_label:
            counts = Counter({text: counts[text]})
        may_be_function_word = is_label and len(source_words) > 1 and len(text) <= 4  # As in "nous nous lavons".
        is_exempt = word[0].is_placeholder or not is_alphabetic(text) or is_unspaced(text[0])
        if is_exempt or counts[text] <= max_count + may_be_function_word:
            kept_tokens += word
    # A label is not a sentence.
    return remove_full_stop(kept_tokens) if is_label and source[-1].isalnum() else kept_tokens
