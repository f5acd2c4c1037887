"""Superscripts and subscripts that touch a word, as in H₂O, m² or a note mark. No model reads them."""

import re

import regex

_LONG_WORD = re.compile(r"[^\W\d_]{4}")
_LAST_WORD = regex.compile(r"(?r)\p{Sc}?[\p{L}\p{N}]*+(?:[.,]\p{N}++)*+\Z")
_FIRST_WORD = regex.compile(r"[^\W_]*+")


def is_phrase(script_text: str) -> bool:
    """Return whether the text of a superscript or subscript is words to translate."""
    return " " in script_text and bool(_LONG_WORD.search(script_text))


def find_formula(text_before: str, text_after: str, *, is_subscript: bool) -> tuple[str, str]:
    """Return the end of `text_before` and the start of `text_after` that are copied with the script between them.

    The first is empty if the script follows a word to translate, as a note mark does.
    """
    base, rest = _LAST_WORD.search(text_before)[0], _FIRST_WORD.match(text_after)[0]
    is_word = len(base) > 2 and base[1:].islower() and not is_subscript
    is_decimal = "." in base or "," in base  # As text, it gets the target language's separators.
    return "" if (is_word or is_decimal) and not rest else base, rest
