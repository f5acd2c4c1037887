"""Negations in English and German, as expected words.

A model's own alignments cannot show which other words express a negation ("niemand", "unmöglich", "erst"), and one
that is inserted beside such a word reverses the meaning. So for these languages the words are listed. In any other, a
negation is protected as a content word.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reordernat.languages import get_primary_subtag
from reordernat.text.expected_words import ExpectedWord


class _Negations(NamedTuple):
    source_pattern: re.Pattern[str]
    """Matches each explicit negation in lower case, in a group that is named for its kind."""
    target_pattern: str
    """Matches each word that can translate a negation, in a text from `fold_text`."""
    translations: dict[str, str]


_NEGATIONS = {
    "en": _Negations(
        re.compile(
            r"\b(?:(?P<not>(?:[a-z]+n['’´`]t|cannot|not)\b(?! (?:\w+ ?\?|only|just|until|till|help|wait))"
            r"(?: [a-z]+\b(?!['’]))?)"
            r"|(?P<never>never)|(?P<nothing>nothing)|(?P<nobody>nobody|no one)|(?P<neither>neither)|(?P<unless>unless)"
            r"|(?P<no>no(?= (?!matter|doubt|sooner|less|more)[a-z])))\b"
        ),
        r"n't\b|\b(?:not|no|never|cannot|no(?:thing|body|ne|where|r|n-?\w+)|neither|without|hardly|barely|fail\w*|lack\w*|"
        r"un(?!der|til|i[tov])\w{3,}|i(?:mposs|nval|ncorr|lleg|rrel|nsuff|nacc|ncomp)\w+|dis(?:ag|li|ab|all)\w+|"
        r"\w+less|wrong|except)\b",
        {
            "not": "not",
            "never": "never",
            "nothing": "nothing",
            "nobody": "nobody",
            "neither": "neither",
            "no": "no",
            "unless": "unless",
        },
    ),
    "de": _Negations(
        re.compile(
            r"\b(?:(?P<not>nicht(?! (?:nur|wahr)\b|\?))|(?P<never>nie(?:mals)?)|(?P<nothing>nichts)"
            r"|(?P<nobody>niemand(?:e[mns])?)|(?P<neither>weder)|(?P<unless>sei denn)|(?P<no>kein(?:e[mnrs]?)?))\b"
        ),
        r"\b(?:nicht\w*|kein\w*|nie(?:mals|mand\w*)?|nirgend\w*|weder|ohne|nein|kaum|erst|egal|fehl\w*|scheiter\w*|"
        r"un(?!ser|ter|i[ov]|garn|gefahr|fall)\w{4,}|\w{3,}los(?:e[mnrs]?)?|sei denn|ausser|verboten|falsch\w*)\b"
        r"|oder ?\?",
        {
            "not": "nicht",
            "never": "nie",
            "nothing": "nichts",
            "nobody": "niemand",
            "neither": "weder",
            "no": "keine",
            "unless": "außer wenn",
        },
    ),
}


def find_negations(line: str, source_subtag: str, target_lang: str) -> Iterator[ExpectedWord]:
    """Yield each negation of `line`. An English "not" includes the next word, since its translation follows that."""
    source = _NEGATIONS.get(source_subtag)
    if not source or len(text := line.lower()) != len(line):
        return
    for match in source.source_pattern.finditer(text):
        target = _NEGATIONS.get(get_primary_subtag(target_lang))
        if target and target is not source and match.lastgroup:
            # What a model generates for a conjunction is another conjunction, which must be replaced.
            is_added = match.lastgroup not in ("unless", "neither")
            yield ExpectedWord(
                *match.span(), target.translations[match.lastgroup], target.target_pattern, is_added=is_added
            )
