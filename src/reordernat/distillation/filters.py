"""Filtering out the teacher's translations that a student should not be trained on."""

from collections.abc import Sequence
from enum import StrEnum, auto
from statistics import median

import regex

_REPETITION = regex.compile(r"(\D{2,40}?)\1{3}")
_LOWERCASE_WORD = regex.compile(r"\b\p{Ll}{2,}\b")
_LENGTH_TOLERANCE_BYTES = 20


class FilterReason(StrEnum):
    EMPTY = auto()
    UNKNOWN_CHARACTERS = auto()
    LOOPING = auto()
    UNTRANSLATED = auto()
    ABNORMAL_LENGTH = auto()


def _check_content(source: str, output: str) -> FilterReason | None:
    if not output:
        return FilterReason.EMPTY
    if "\ufffd" in output and "\ufffd" not in source:
        return FilterReason.UNKNOWN_CHARACTERS
    if _REPETITION.search(output + " ") and not _REPETITION.search(source + " "):
        return FilterReason.LOOPING
    words = set(_LOWERCASE_WORD.findall(source))  # Copying a name is correct.
    if len(words) >= 3 and len(words.intersection(_LOWERCASE_WORD.findall(output))) >= 0.8 * len(words):
        return FilterReason.UNTRANSLATED
    return None


def get_filter_reasons(sources: Sequence[str], outputs: Sequence[str]) -> list[FilterReason | None]:
    """Return the reason to drop each of `outputs`, or None to keep it.

    An output's expected length comes from the median length ratio of the outputs that pass the other filters.
    """
    reasons = [*map(_check_content, sources, outputs, strict=True)]
    lengths = {
        index: (len(sources[index].encode()), len(outputs[index].encode()))
        for index, reason in enumerate(reasons)
        if reason is None
    }
    ratio = median([output_length / max(source_length, 1) for source_length, output_length in lengths.values()] or [1])
    for index, (source_length, output_length) in lengths.items():
        expected = ratio * source_length
        if not (expected - _LENGTH_TOLERANCE_BYTES) / 2 <= output_length <= 2 * expected + _LENGTH_TOLERANCE_BYTES:
            reasons[index] = FilterReason.ABNORMAL_LENGTH
    return reasons
