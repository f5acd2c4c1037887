"""Expected words: the parts of a source that a model translates, and whose translations are verified."""

import re
import unicodedata
from typing import NamedTuple

_DIACRITIC = re.compile("[\u0300-\u036f]")


class ExpectedWord(NamedTuple):
    start: int
    end: int
    text: str
    """The translation to write if the model's is wrong or missing."""
    pattern: str = ""
    """Matches each right translation, in a text from `fold_text`."""
    value: int | None = None
    """For a number in words, the value that the translation must have, in place of a pattern."""
    is_added: bool = False
    """Whether `text` is added to the words that the model generated for it, rather than replacing them."""


def fold_text(text: str) -> str:
    """Return `text` without case and diacritics, so that inflected forms share a stem."""
    text = text.casefold()
    return text if text.isascii() else _DIACRITIC.sub("", unicodedata.normalize("NFD", text))
