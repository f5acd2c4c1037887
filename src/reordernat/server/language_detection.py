"""Language identification, restricted to the served languages."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from reordernat.languages import get_primary_subtag
from reordernat.server.schemas import DetectedLanguage

_EXCERPT_COUNT = 10
_EXCERPT_LENGTH = 200
_MIN_OVERRIDE_PROBABILITY = 0.9
_MIN_OVERRIDE_LETTERS = 20
"""A text can be found to be in an unexpected language only with this probability and this many letters."""


@cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _sample_text(text: str) -> str:
    """Return all of a short text, or evenly spaced excerpts of a long one."""
    if len(text) <= _EXCERPT_COUNT * _EXCERPT_LENGTH:
        return text
    starts = (index * len(text) // _EXCERPT_COUNT for index in range(_EXCERPT_COUNT))
    return " ".join(text[start : start + _EXCERPT_LENGTH] for start in starts)


def detect_language(text: str, expected_codes: Sequence[str]) -> DetectedLanguage:
    """Return the most probable of `expected_codes`, unless `text` is almost certainly in another language."""
    sample = _sample_text(text)
    probabilities: dict[str, float] = dict(_load_identifier().rank(sample))
    best_code = next(iter(probabilities))
    # Text in a language that the identifier lacks resembles some other language, so such a code gets a uniform prior.
    code = max(expected_codes, key=lambda code: probabilities.get(get_primary_subtag(code), 1 / len(probabilities)))
    is_certain = (
        probabilities[best_code] >= _MIN_OVERRIDE_PROBABILITY and sum(map(str.isalpha, sample)) >= _MIN_OVERRIDE_LETTERS
    )
    if is_certain and get_primary_subtag(code) in probabilities and get_primary_subtag(code) != best_code:
        code = best_code
    return DetectedLanguage(confidence=round(100 * probabilities.get(get_primary_subtag(code), 0)), language=code)
