"""Converting a number's separators to the target language's, unless it is a version, section, time or address."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from reordernat.text.units import load_locale

_DIGIT_GROUPS = re.compile(r"(?<![\d.,:/])\d++(?:[.,'’\u00a0\u202f]\d++)++(?![:/]\d)")
_LABEL_WORD = re.compile(
    r"(?i)(?:version|release|build|section|chapter|paragraph|clause|article|figure|fig\.|table|step|page|item|rule|"
    r"exercise|update|ver\.|v\.?|abschnitt|kapitel|abbildung|tabelle|§)(?:s|en|n)?"
)
_TIME_PREPOSITIONS = frozenset(("at", "from", "to", "until", "till", "between", "before", "after"))
_WORDS_AFTER_SUBJECT = frozenset(("", "is", "was", "has", "will", "and", "or", "for", "on"))
_TIME = re.compile(r"(?:[01]?\d|2[0-4])\.[0-5][05]")
_IP_ADDRESS = re.compile(r"(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}")


class _NumberSymbols(NamedTuple):
    group: str
    decimal: str


@cache
def _load_number_symbols(language: str | None) -> _NumberSymbols | None:
    if not (locale := load_locale(language)):
        return None
    symbols = locale.number_symbols["latn"]
    return _NumberSymbols(symbols["group"], symbols["decimal"])


def is_label(number: str, preceding_text: str, following_text: str, is_common_word: Callable[[str], bool]) -> bool:
    """Return whether `number`, which no unit follows, names something rather than measures it."""
    if not re.fullmatch(r"\d+(?:\.\d+)+(?:[-–]\d+(?:\.\d+)+)?", number):
        return False
    *earlier_words, word = preceding_text.split() or [""]
    word = word.lstrip("([\"'“‘„")
    if _LABEL_WORD.fullmatch(word) or _IP_ADDRESS.fullmatch(number):
        return True
    if re.fullmatch(r"\d+(?:\.\d{3})+", number):
        return False
    if word.lower() in _TIME_PREPOSITIONS:
        return all(map(_TIME.fullmatch, re.split("[-–]", number)))
    if word.islower() or not word[-1:].isalpha():
        return False
    starts_sentence = not earlier_words or earlier_words[-1].endswith((".", "!", "?", ":"))
    next_word = re.match(r" ?(\w*)", following_text)[1]  # type: ignore[index]
    return not (starts_sentence and word.istitle() and is_common_word(word)) or next_word in _WORDS_AFTER_SUBJECT


def localize_number(number: str, source_lang: str | None, target_lang: str | None) -> str:
    """Return `number` in the target's convention. A part that is not in the source's convention is unchanged."""
    source, target = _load_number_symbols(source_lang), _load_number_symbols(target_lang)
    if not source or not target:
        return number
    group = "[\u00a0\u202f]" if source.group.isspace() else re.escape(source.group)
    pattern = rf"([1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d*|0)(?:{re.escape(source.decimal)}(\d+))?"

    def convert_separators(digits: re.Match[str]) -> str:
        if not (parts := re.fullmatch(pattern, digits[0])):
            return digits[0]
        return re.sub(group, target.group, parts[1]) + (target.decimal + parts[2] if parts[2] else "")

    return _DIGIT_GROUPS.sub(convert_separators, number)


def format_integer(value: int, language: str | None, *, is_ordinal: bool = False) -> str:
    """Return `value` in digits. An ordinal is marked as such in English, German and Danish."""
    locale, symbols = load_locale(language), _load_number_symbols(language)
    digits = f"{value:,}".replace(",", symbols.group) if symbols and value >= 10_000 else str(value)
    if not (is_ordinal and locale):
        return digits
    if locale.language == "en":
        return digits + {"one": "st", "two": "nd", "few": "rd"}.get(locale.ordinal_form(value), "th")
    return digits + "." * (locale.language in ("de", "da"))
