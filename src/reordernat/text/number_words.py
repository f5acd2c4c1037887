"""Numbers that are written in words, in the languages that `text2num` reads."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from text_to_num import alpha2digit, text2num

SUPPORTED_LANGUAGES = frozenset(("da", "de", "en", "es", "fr", "it", "nl", "pt"))
_MIN_SCALE = 1_000_000
"""A word for this value or more is a unit, not part of a number."""
_MAX_NUMBER_WORDS = 12
_MAX_WORD_LENGTH = 80
_WORD = re.compile(r"[^\W\d_]+")
_DIGITS = re.compile(r"\d+")


class SpelledNumber(NamedTuple):
    start: int
    end: int
    value: int
    is_ordinal: bool


def _parse_number(words: str, language: str) -> tuple[int, bool] | None:
    """Return the value of `words` and whether it is an ordinal, or None if they are not one number."""
    try:
        return text2num(words, language), False
    except ValueError:
        ordinal = re.fullmatch(r"(\d+)(?:\.|[^\s\d-]{1,4})", alpha2digit(words, language, 0))
        return (int(ordinal[1]), True) if ordinal else None


@lru_cache(maxsize=1 << 12)
def _is_number_word(word: str, language: str) -> bool:
    number = _parse_number(word.lower(), language)
    return number is not None and number[0] < _MIN_SCALE


@cache
def _create_number_test(language: str) -> Callable[[str], bool]:
    """Return a cached test of whether a text without spaces has a number word. Most sentences need only that."""

    @lru_cache(maxsize=1 << 15)
    def has_number_word(text: str) -> bool:
        return any(len(word) <= _MAX_WORD_LENGTH and _is_number_word(word, language) for word in _WORD.findall(text))

    return has_number_word


def _has_number_word(text: str, language: str) -> bool:
    parts = text.split()
    # The cache must not retain long texts.
    return max(map(len, parts), default=0) > _MAX_WORD_LENGTH or any(map(_create_number_test(language), parts))


def find_spelled_numbers(text: str, language: str) -> Iterator[SpelledNumber]:
    """Yield the numbers of `text` that are in words, apart from a lone "one", which is also an article or pronoun."""
    if language not in SUPPORTED_LANGUAGES or not _has_number_word(text, language):
        return
    words, has_number_word = list(_WORD.finditer(text)), _create_number_test(language)
    index = 0
    while index < len(words):
        if len(words[index][0]) > _MAX_WORD_LENGTH or not has_number_word(words[index][0]):
            index += 1
            continue
        number, word_count = _parse_longest(text, words[index : index + _MAX_NUMBER_WORDS], language)
        following = words[index + word_count : index + _MAX_NUMBER_WORDS]
        if (
            language == "en"
            and 13 <= number.value <= 20
            and following
            and text[number.end : following[0].start()] == " "
            and _is_number_word(following[0][0], language)
        ):
            rest, rest_count = _parse_longest(text, following, language)
            if 10 <= rest.value < 100:  # A year, as in "nineteen eighty-four".
                number, word_count = (
                    number._replace(end=rest.end, value=100 * number.value + rest.value),
                    word_count + rest_count,
                )
        if number.value != 1:
            yield number
        index += word_count


def _parse_longest(text: str, words: Sequence[re.Match[str]], language: str) -> tuple[SpelledNumber, int]:
    """Return the longest number that `words` start with, and its word count."""
    results: list[tuple[SpelledNumber, int]] = []
    connector_index = None
    for index, word in enumerate(words):
        if index and text[words[index - 1].end() : word.start()] not in (" ", "-"):
            break
        if len(word[0]) > _MAX_WORD_LENGTH or not _is_number_word(word[0], language):
            if connector_index is not None or len(word[0]) > 3:
                break
            connector_index = index
        elif not (parsed := _parse_number(" ".join(other[0] for other in words[: index + 1]).lower(), language)):
            # In "two hundred and five hundred", the connector separates two numbers.
            return (
                results[-1] if connector_index is None else [item for item in results if item[1] <= connector_index][-1]
            )
        elif results and connector_index == index - 1 and parsed[0] >= 2 * results[-1][0].value:
            break  # As in "zwischen drei und zwanzig".
        else:
            results.append((SpelledNumber(words[0].start(), word.end(), *parsed), index + 1))
            if parsed[1]:
                break
    return results[-1]


def find_values(text: str, language: str) -> set[int]:
    """Return the integers that `text` has in digits or in words."""
    values = {int(digits) for digits in _DIGITS.findall(text) if len(digits) < _MAX_WORD_LENGTH}
    return values | {number.value for number in find_spelled_numbers(text, language)}


def has_value_in_compound(text: str, value: int, language: str) -> bool:
    """Return whether a word of `text` starts with the word for `value`, as "zwanzigjährig" does."""
    prefixes = (word[:length] for word in _WORD.findall(text.lower()) for length in range(3, min(len(word), 16)))
    return language in SUPPORTED_LANGUAGES and any(
        _is_number_word(prefix, language) and _parse_number(prefix, language) == (value, False) for prefix in prefixes
    )
