"""The character classes that all text processing shares: word characters, scripts without spaces, punctuation.

A constant is a fragment of a pattern for the `regex` package. A predicate takes one character, or an empty string.
"""

import re
from functools import lru_cache

import regex

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""The scripts that are written without spaces between words. For use inside brackets."""
WORD_CHARACTER = rf"[\w--[{UNSPACED_SCRIPTS}]]"
"""A character of a word that spaces delimit. It requires `regex.V1`."""
SENTENCE_TERMINALS = r"\p{Sentence_Terminal}"
"""Full stops, question marks and exclamation marks, in any script. For use inside brackets."""
ELLIPSIS = "…"
FULL_STOPS = (".", "。", "।", "۔")
UNSPACED_COMMAS = "，、"
CLAUSE_PUNCTUATION = frozenset(f",;:–—；：،؛{UNSPACED_COMMAS}")
OPENING_PUNCTUATION = "([\"'„“‚‘«»¿¡"
CLOSING_PUNCTUATION = ")]\"'“”‘’«».,;:!?…।॥؟،؛۔"
"""Most quotation marks open in one language and close in another, so they are in both strings."""
SIGNS = r"[\p{S}\p{Cc}\p{Co}\p{Po}\p{Pc}--[\s\x1c-\x1f\p{Terminal_Punctuation}'\"/¿¡…·・་׳״՝՞՜]]"
"""Symbols, control characters and the punctuation that is not part of a language's grammar. It requires `regex.V1`."""
SOFT_HYPHEN = "\u00ad"
DIRECTION_MARKS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
INVISIBLE_CHARACTERS = f"{SOFT_HYPHEN}{DIRECTION_MARKS}\u200b\u2060\u2061\u2062\u2063\u2064\ufeff"

# A joiner is part of the spelling in Arabic and Indic scripts, and of an emoji. In Latin it only controls a ligature.
_INVISIBLE = re.compile(f"[{INVISIBLE_CHARACTERS}]|(?<![^\x00-\u052f])[\u200c\u200d]")
_ALPHABETIC = regex.compile(r"[\p{L}\p{M}]+")
_UNSPACED = regex.compile(rf"[{UNSPACED_SCRIPTS}\u3000-\u303F\uFF01-\uFF0F\uFF1A-\uFF1F]")
_SENTENCE_TERMINAL = regex.compile(f"[{SENTENCE_TERMINALS}]")


def replace_invisible(text: str, replacement: str = "") -> str:
    """Replace each soft hyphen, direction mark and zero-width character."""
    return text if text.isascii() else _INVISIBLE.sub(replacement, text)


def is_alphabetic(text: str) -> bool:
    """Return whether `text` is letters and combining marks. `str.isalpha` is false for an Indic vowel sign."""
    return text.isalpha() or (not text.isascii() and bool(_ALPHABETIC.fullmatch(text)))


@lru_cache(maxsize=4096)
def is_unspaced(character: str) -> bool:
    """Return whether `character` belongs to a script without spaces, or is such a script's full-width punctuation."""
    return bool(_UNSPACED.match(character))


def is_script_name(name: str) -> bool:
    """Return whether `name` is a value of Unicode's Script property."""
    try:
        return name.replace("_", "").isalpha() and bool(regex.compile(rf"\p{{Script={name}}}"))
    except regex.error:
        return False


def contains_unspaced(text: str) -> bool:
    return not text.isascii() and bool(_UNSPACED.search(text))


def is_sentence_terminal(character: str) -> bool:
    return bool(_SENTENCE_TERMINAL.match(character))


@lru_cache(maxsize=4096)
def can_end_sentence(character: str) -> bool:
    """Return whether `character` is a sentence terminal or an ellipsis."""
    return character == ELLIPSIS or is_sentence_terminal(character)


@lru_cache(maxsize=4096)
def is_clause_boundary(character: str) -> bool:
    """Return whether `character` delimits a sentence, a clause or a parenthesis."""
    return character in CLAUSE_PUNCTUATION or character in ("(", ")") or can_end_sentence(character)
