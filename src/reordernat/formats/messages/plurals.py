"""CLDR's plural categories, and the source form from which each form of the target language is translated."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from reordernat.formats.base import FormatOptions
from reordernat.languages import get_primary_subtag

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_SAMPLE_COUNTS = (*range(1, 200), 0, 1_000_000)
_DEFAULT_SOURCE_LANG = "en"


class PluralForm(NamedTuple):
    """A category of the target language."""

    counts: Collection[int]
    """The sample integers that select it. There are none if only fractions do."""
    source_category: str
    """The source language's category for the first of `counts`."""


@lru_cache(maxsize=256)
def _load_counts(language: str, is_ordinal: bool) -> dict[str, list[int]] | None:
    """Return the sample counts of each category of `language`, in CLDR's order, or None if it is unknown."""
    from babel import Locale, UnknownLocaleError

    for identifier in (language.replace("-", "_"), get_primary_subtag(language)):
        try:
            locale = Locale.parse(identifier)
        except UnknownLocaleError, ValueError:
            continue
        rule = locale.ordinal_form if is_ordinal else locale.plural_form
        categories = [category for category in CATEGORIES if category in rule.tags or category == "other"]
        return {category: [count for count in _SAMPLE_COUNTS if rule(count) == category] for category in categories}
    return None


def get_source_categories(options: FormatOptions, *, is_ordinal: bool = False) -> Collection[str]:
    return _load_counts(options.source_lang or _DEFAULT_SOURCE_LANG, is_ordinal) or ("one", "other")


@lru_cache(maxsize=256)
def _load_forms(source_lang: str, target_lang: str, is_ordinal: bool) -> dict[str, PluralForm]:
    source_counts = _load_counts(source_lang, is_ordinal) or {"one": [1]}
    source_categories = {count: category for category, counts in source_counts.items() for count in counts}
    forms = {}
    for category, counts in (_load_counts(target_lang, is_ordinal) or {}).items():
        # Where `other` is the only category, it includes 1, but it must read as a plural.
        sample = 5 if category == "other" and 1 in counts else next(iter(counts), -1)
        forms[category] = PluralForm(counts, source_categories.get(sample, "other"))
    return forms


def get_target_forms(options: FormatOptions, *, is_ordinal: bool = False) -> Mapping[str, PluralForm]:
    """Return the categories of the target language. There are none if CLDR does not know it."""
    if not options.target_lang:
        return {}
    return _load_forms(options.source_lang or _DEFAULT_SOURCE_LANG, options.target_lang, is_ordinal)


def has_different_categories(options: FormatOptions, *, is_ordinal: bool = False) -> bool:
    forms = get_target_forms(options, is_ordinal=is_ordinal)
    return bool(forms) and forms.keys() != set(get_source_categories(options, is_ordinal=is_ordinal))


def select_source_category(form: PluralForm, placeholder_counts: Mapping[str, int]) -> str:
    """Return the key of `placeholder_counts` from which to translate `form`.

    `placeholder_counts` has the number of placeholders in each source form, and includes `other`. A source form that
    omits the number, as "One file" does, cannot serve a category with several counts: Russian's `one` includes 21.
    """
    if form.source_category not in placeholder_counts:
        return "other"
    omits_number = placeholder_counts[form.source_category] < placeholder_counts["other"]
    return "other" if omits_number and len(form.counts) != 1 else form.source_category
