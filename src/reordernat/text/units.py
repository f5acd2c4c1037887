"""The names of units, currencies and scale words in a language, from CLDR."""

import re
from functools import cache
from os.path import commonprefix
from typing import TYPE_CHECKING, NamedTuple

from reordernat.languages import get_primary_subtag
from reordernat.text.expected_words import fold_text

if TYPE_CHECKING:
    from babel import Locale

_MEASUREMENT_UNITS = {
    "length": "inch foot yard mile millimeter centimeter meter kilometer",
    "area": "square-foot square-mile square-meter square-kilometer acre hectare",
    "volume": "gallon pint liter milliliter cubic-meter",
    "mass": "ounce pound milligram gram kilogram tonne",
    "duration": "millisecond second minute hour day week month year",
    "temperature": "celsius fahrenheit",
    "digital": "byte kilobyte megabyte gigabyte terabyte",
    "power": "watt kilowatt megawatt",
    "angle": "degree",
    "concentr": "percent",
    "speed": "mile-per-hour",
}
_CURRENCIES = (("USD", "CAD"), ("EUR", "EUR"), ("GBP", "EGP"), ("CHF", "DJF"), ("INR", "PKR"), ("MXN", "ARS"))
"""Pairs whose names share the word for the currency, such as "dollar"."""
SCALES = ("1000", "1000000", "1000000000", "1000000000000")
_NO_METRIC_PREFIX = "(?<!milli|[cz]enti)(?<!kilo|mega|giga|tera)"
_WORD = re.compile(r"[^\W\d_]+")


class Unit(NamedTuple):
    singular: str
    plural: str
    symbols: frozenset[str]
    """Abbreviations, such as km."""
    pattern: str
    """Matches any form of it in a text from `fold_text`, also within a compound."""


@cache
def load_locale(language: str | None) -> Locale | None:
    """Return the CLDR data of `language`, or None if there is none."""
    from babel import Locale, UnknownLocaleError  # Slow to import, and most text has no quantities.

    for code in (language.replace("-", "_"), get_primary_subtag(language)) if language else ():
        try:
            return Locale.parse(code)
        except UnknownLocaleError, ValueError:
            continue
    return None


def _create_unit(singular: str, plural: str, symbol: str) -> Unit:
    last_words = [fold_text(name.split()[-1]) for name in (singular, plural)]
    stem = commonprefix(last_words)  # noqa: RUF071
    # Inflection changes a final "e", and British English writes "metre".
    stems = [re.sub("(?<=.{4})e$", "", stem)] if len(stem) >= 3 else last_words
    stems += [stem.removesuffix("er") + "re"] if stem.endswith("ter") else []
    symbols = [symbol] if len(symbol) > 1 and symbol.isalpha() and symbol != "in" else []
    options = [
        *(_NO_METRIC_PREFIX + re.escape(other) for other in stems),
        *(rf"\b{re.escape(fold_text(other))}\b" for other in symbols),
    ]
    return Unit(singular, plural, frozenset(symbols), "|".join(options))


def _remove_number(text: str) -> str:
    return " ".join(re.sub(r"\d|'?\.'?", "", text).split())


@cache
def load_units(language: str | None) -> dict[str, Unit]:
    """Return the units of `language` by their CLDR id, currency code or, for a scale word, value."""
    if not (locale := load_locale(language)):
        return {}
    from babel.numbers import get_currency_name
    from babel.units import format_unit

    names = {}
    for category, unit_names in _MEASUREMENT_UNITS.items():
        for unit in (f"{category}-{name}" for name in unit_names.split()):
            forms = ((1, "long"), (5, "long"), (5, "short"))
            names[unit] = [_remove_number(format_unit(count, unit, length, locale=locale)) for count, length in forms]  # type: ignore[arg-type]
    for codes in _CURRENCIES:
        shared_words = []
        for count in (1, 5):
            words, other_words = (_WORD.findall(get_currency_name(code, count, locale)) for code in codes)
            shared_words.append(next((word for word in reversed(words) if word in other_words), ""))
        names[codes[0]] = [*shared_words, codes[0]]
    for scale in SCALES:
        formats = locale.compact_decimal_formats
        patterns = [
            formats.get(length, {}).get(category, {}).get(scale)
            for length, category in (("long", "one"), ("long", "other"), ("short", "other"))
        ]
        # A language that groups digits by four, or in lakhs, has no word for this scale.
        if patterns[1] and patterns[1].pattern.count("0") == 1:
            names[scale] = [_remove_number((pattern or patterns[1]).pattern) for pattern in patterns]
    return {unit: _create_unit(*forms) for unit, forms in names.items() if forms[0] and forms[1]}


@cache
def load_unit_ids(language: str | None) -> dict[str, str]:
    """Return the key in `load_units` of each symbol, and of each name in the form that `fold_text` gives."""
    unit_ids: dict[str, str] = {}
    for variety in (language, "en-GB") if language and get_primary_subtag(language) == "en" else (language,):
        for unit_id, unit in load_units(variety).items():
            singular, plural = fold_text(unit.singular), fold_text(unit.plural)
            for name in (singular, plural, f"{plural}n", f"{plural}s", *unit.symbols):
                unit_ids.setdefault(name, unit_id)
    return unit_ids
