"""Words, as links, tag projection and evaluation count them."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import regex

from reordernat.text.characters import INVISIBLE_CHARACTERS, WORD_CHARACTER, is_unspaced, replace_invisible

_WORD = regex.compile(
    rf"{WORD_CHARACTER}+(?:(?:['’´-]|[{INVISIBLE_CHARACTERS}]+){WORD_CHARACTER}+)*|[^\s\x1c-\x1f]\p{{M}}*", regex.V1
)


@dataclass(frozen=True, slots=True)
class Word:
    """A word and its character offsets: `text == whole_text[start:end]`."""

    text: str
    start: int
    end: int


def find_words(text: str, offset: int = 0) -> list[Word]:
    """Return the words of `text`, with `offset` added to their offsets. They cover everything but whitespace.

    A punctuation mark is a word of its own, and so is a character of a script without spaces.
    """
    return [Word(match[0], offset + match.start(), offset + match.end()) for match in _WORD.finditer(text)]


def _count_normalized_characters(text: str) -> int:
    if not text.isascii():
        text = unicodedata.normalize("NFD", replace_invisible(text).replace("\u200c", "").replace("\u200d", "").upper())
    return len("".join(text.split()))


def map_offsets_to_tokens(text: str, offsets: Iterable[int], token_texts: Sequence[str]) -> Iterator[int]:
    """Yield the index of the token that has the character of `text` at each of the ascending `offsets`."""
    token_ends = list(accumulate(map(len, map(str.strip, token_texts))))
    if not (joined_text := "".join(token_texts)).isascii() or token_ends[-1] != _count_normalized_characters(
        joined_text
    ):
        token_ends = list(accumulate(map(_count_normalized_characters, token_texts)))
    character_count = previous_offset = 0
    for offset in offsets:
        character_count += _count_normalized_characters(text[previous_offset:offset])
        previous_offset = offset
        yield min(bisect_right(token_ends, character_count), len(token_ends) - 1)


def get_token_range(token_texts: Sequence[str], first: int, last: int) -> range:
    """Return the range from `first` to `last`, with any space token or leading bytes that precede it."""
    while first and not token_texts[first - 1].strip():
        first -= 1
    return range(first, last + 1)


def map_words_to_tokens(words: Sequence[Word], token_texts: Sequence[str]) -> list[range]:
    """Return the token range of each word. The tokens may differ from the words in spacing, case and normal form."""
    token_by_character = [
        index for index, text in enumerate(token_texts) for _ in range(_count_normalized_characters(text))
    ]
    character_count = len(token_by_character)
    token_ranges, end = [], 0
    for word in words:
        start, end = end, end + _count_normalized_characters(word.text)
        if start == end:  # The word is invisible.
            token_ranges.append(range(0))
            continue
        first, last = (
            token_by_character[min(start, character_count - 1)],
            token_by_character[min(end, character_count) - 1],
        )
        token_ranges.append(get_token_range(token_texts, first, last))
    return token_ranges


def starts_word(token_text: str) -> bool:
    """Return whether a token begins a word: it has a leading space, or is in a script without spaces."""
    return token_text[:1] == " " or is_unspaced(token_text[:1])
