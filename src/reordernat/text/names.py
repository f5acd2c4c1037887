"""Recognizing names."""

import re
from collections.abc import Iterator
from functools import cache

from reordernat.text.expected_words import fold_text
from reordernat.text.placeholders import Placeholder, PlaceholderType
from reordernat.text.units import load_locale

NOUN_CAPITALIZING_LANGUAGES = frozenset(("de", "gsw", "lb"))
_TITLES = {
    "en": re.compile(r"(?:M(?:r|rs|s|iss)|Dr|Prof)\.? "),
    # After an article or a possessive, "Frau" and "Herr" are ordinary nouns.
    "de": re.compile(
        r"(?:Frau(?<!(?:ne|er|ie|re|se|te|ge|de) Frau)|Herrn?(?<!(?:in|er|en|em) Herr)(?<!e[mn] Herrn)|Dr\.|Prof\.) "
    ),
}
_SURNAME = re.compile(
    r"(?!Pr[äe]sident|Speaker|Chair|Secretary|Minister|Vorsitz|Kommissar|Kolleg|Doktor|Dr\b|Prof)[^\W\d_]{2,}+(?!-)"
)


def find_titled_names(line: str, source_subtag: str) -> Iterator[Placeholder]:
    """Yield each name that follows a title, such as "Green" in "Ms. Green". It may be an ordinary word elsewhere."""
    for title in _TITLES[source_subtag].finditer(line) if source_subtag in _TITLES else ():
        name = _SURNAME.match(line, title.end())
        if name and name[0].istitle() and not line[title.start() - 1 : title.start()].isalnum():
            yield Placeholder(*name.span(), PlaceholderType.NAME, name[0])


@cache
def load_geographic_words(language: str | None) -> frozenset[str]:
    """Return the folded words in the names that `language` has for countries, regions and languages."""
    locale = load_locale(language)
    names = [*locale.territories.values(), *locale.languages.values()] if locale else []
    return frozenset(re.findall(r"\w{4,}", fold_text(" ".join(names))))
