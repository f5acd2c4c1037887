"""Language tags and names. `langcodes` and Babel are imported on first use, to keep them out of a cold start."""

import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from langcodes import Language

_HEADER_LOCALES = ("de", "fr", "es", "it", "pt", "nl", "ro", "ru", "zh", "ja", "en")
"""The languages in which a column header may name a language."""
_TAG_LABEL = re.compile(r"[a-z]{2,3}(?P<script>[-_][a-z]{4})?(?:[-_](?:[a-z]{2}|\d{3}))?")


@lru_cache(maxsize=1024)
def _parse_tag(code: str) -> Language | None:
    """Parse a BCP 47 tag or a POSIX locale name. Return None if `code` is neither."""
    from langcodes import Language

    try:
        return Language.get(re.split(r"[.@]", code)[0]).prefer_macrolanguage()
    except ValueError:
        return None


def get_primary_subtag(code: str) -> str:
    """Return the shortest code of the language: `pt` for `pt-BR`, `pt_BR`, `pt@latin` or `por`."""
    subtag = re.split(r"[-_.@]", code.lower())[0]
    tag = _parse_tag(subtag) if len(subtag) == 3 else None
    return tag.language if tag and tag.language else subtag


def get_language_and_script(code: str) -> tuple[str, str]:
    """Return a language and its stated or usual script: `("de", "Latn")` for `de`, `deu` or `deu_Latn`."""
    tag = _parse_tag(code)
    if tag is None or tag.language is None:
        return get_primary_subtag(code), ""
    return tag.language, tag.maximize().script or ""


def match_language(code: str, supported_codes: Collection[str]) -> str | None:
    """Return the supported code that `code` denotes, or None.

    A bare language matches any of its varieties, in either direction: `pt` and `pt-BR`, but not `pt-PT` and `pt-BR`.
    """
    if code in supported_codes:
        return code
    if (tag := _parse_tag(code)) is None:
        return None
    candidates = {supported: other for supported in supported_codes if (other := _parse_tag(supported))}
    exact_matches = [supported for supported, other in candidates.items() if other == tag]
    broader_matches = [
        supported
        for supported, other in candidates.items()
        if other.language == tag.to_tag() or tag.language == other.to_tag()
    ]
    return next(iter(exact_matches + broader_matches), None)


def get_english_name(code: str) -> str:
    """Return `Portuguese (BR)` for `pt-BR`, or `code` itself if the language is unknown."""
    from babel import Locale

    name = Locale("en").languages.get(get_primary_subtag(code))
    _, *variety = re.split(r"[-_@]", code, maxsplit=1)
    return code if name is None else f"{name} ({variety[0]})" if variety else str(name)


@cache
def _load_codes_by_name() -> dict[str, str]:
    from babel import Locale

    codes = {
        str(name).casefold(): str(code) for locale in _HEADER_LOCALES for code, name in Locale(locale).languages.items()
    }
    return codes | {code: code for code in codes.values() if len(code) == 2}


def parse_language_label(label: str) -> str | None:
    """Return the language that a column header such as `de-AT`, `deu`, `deu_Latn`, `German` or `Deutsch` names.

    The result has a script subtag only if the script is not the language's usual one, as in `zh-Hant`.
    """
    codes = _load_codes_by_name()
    label = label.strip().casefold().partition(" (")[0]
    if label in codes:
        return codes[label]
    if not (match := _TAG_LABEL.fullmatch(label)):
        return None
    language, script = get_language_and_script(label)
    # Most three-letter words are the code of some language, so one without a two-letter code needs a script subtag.
    if not ((codes.get(language) == language or match["script"]) and _has_valid_subtags(label)):
        return None
    return language if script == get_language_and_script(language)[1] else f"{language}-{script}"


def _has_valid_subtags(code: str) -> bool:
    return (tag := _parse_tag(code)) is not None and tag.is_valid()


def find_language_matches(requested: str, codes: Iterable[str]) -> list[str]:
    """Return those of `codes` that match `requested` most closely: exactly, or in language and script.

    A bare language, such as `zh`, matches its other scripts too if it matches nothing else.
    """
    codes = [code for code in codes if get_primary_subtag(code) == get_primary_subtag(requested)]
    script = get_language_and_script(requested)[1]
    return (
        [code for code in codes if code.lower().replace("_", "-") == requested.lower().replace("_", "-")]
        or [code for code in codes if get_language_and_script(code)[1] == script]
        or [code for code in codes if code.isalpha() or requested.isalpha()]
    )
