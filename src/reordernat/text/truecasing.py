"""Converting uppercase and title case to the ordinary casing that a model was trained on.

The tokenizer determines the usual form of a word: the one with fewer tokens or, on a tie, with lower token ids.
"""

import re

import regex

from reordernat.text.characters import WORD_CHARACTER
from reordernat.text.tokenizer import Tokenizer

_WORD = regex.compile(rf"{WORD_CHARACTER}+(?:'{WORD_CHARACTER}+)*", regex.V1)
_UPPERCASE_WORD = regex.compile(r"\b\p{Lu}{4,}\b")
_LONG_LOWERCASE_WORD = regex.compile(r"(?<![\w'’-])\p{Ll}{5}")
_NONINITIAL_CAPITALIZED_WORD = regex.compile(r"(?<=[ -])\p{Lu}\p{Ll}*\b")
_ASCII_LOWERCASE_WORD = re.compile(" [a-z]{5}")
_ASCII_UPPERCASE_RUN = re.compile("[A-Z]{4}")


def may_need_truecasing(text: str) -> bool:
    """A fast test that lets most sentences bypass `Truecaser`."""
    if text[1:].islower():
        return False
    return not (text.isascii() and _ASCII_LOWERCASE_WORD.search(text) and not _ASCII_UPPERCASE_RUN.search(text))


def is_common_word(tokenizer: Tokenizer, word: str) -> bool:
    """Return whether the usual form of the capitalized `word` is one token in lower case."""
    lowercase_ids, capitalized_ids = tokenizer.encode(word.lower()), tokenizer.encode(word)
    return len(lowercase_ids) == 1 and (len(capitalized_ids) > 1 or lowercase_ids < capitalized_ids)


class Truecaser:
    """Truecases the parts of one sentence."""

    def __init__(self, unprotected_text: str, tokenizer: Tokenizer) -> None:
        """`unprotected_text` is the whole sentence without its placeholders."""
        self._encode = tokenizer.encode
        self.is_uppercase = unprotected_text.isupper() and sum(map(str.isalpha, unprotected_text)) > 1
        self._is_title_case = not _LONG_LOWERCASE_WORD.search(unprotected_text) and (
            2 * len(_NONINITIAL_CAPITALIZED_WORD.findall(unprotected_text)) >= unprotected_text.count(" ")
        )

    def truecase(self, part: str, *, starts_sentence: bool) -> str:
        """Truecase a part of the sentence between placeholders."""
        if self.is_uppercase:
            return _WORD.sub(
                lambda word: self._get_usual_form(word[0], is_first=starts_sentence and not word.start()), part
            )
        part = _UPPERCASE_WORD.sub(self._truecase_uppercase_word, part)
        return _NONINITIAL_CAPITALIZED_WORD.sub(self._truecase_title_word, part) if self._is_title_case else part

    def _get_usual_form(self, word: str, *, is_first: bool = False) -> str:
        lowercase_ids, capitalized_ids = self._encode(word.lower()), self._encode(word.capitalize())
        if (len(capitalized_ids), [] if is_first else capitalized_ids) < (len(lowercase_ids), lowercase_ids):
            return word.capitalize()
        return word.lower()

    def _truecase_uppercase_word(self, match: regex.Match) -> str:
        """Treat a word whose usual form is one token as emphasis, and any other as an acronym."""
        usual_form = self._get_usual_form(match[0])
        return usual_form if len(self._encode(usual_form)) == 1 else match[0]

    def _truecase_title_word(self, match: regex.Match) -> str:
        """Keep the capital of a longer word, which may be a name, unless lower case takes fewer tokens."""
        word = match[0]
        if len(word) <= 2:
            return self._get_usual_form(word)
        return word.lower() if len(self._encode(word.lower())) < len(self._encode(word)) else word
