"""Brackets and quotation marks: pairing them in a line, and the form that each takes in the translation."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from reordernat.languages import get_primary_subtag
from reordernat.text.characters import is_unspaced
from reordernat.text.placeholders import Placeholder, PlaceholderType, create_symbol, iter_unprotected_ranges

MAX_DELIMITER_DEPTH = 8
"""A delimiter that is nested more deeply counts as unpaired."""
_CLOSING_BRACKETS = dict(zip("([{（［【〔⟨《〈", ")]}）］】〕⟩》〉", strict=True))
_DOUBLE_QUOTES, _SINGLE_QUOTES = '"“”„«»「」', "'‘’‚‹›『』"
BRACKETS_AND_DOUBLE_QUOTES = "".join([*_CLOSING_BRACKETS, *_CLOSING_BRACKETS.values(), _DOUBLE_QUOTES])
DELIMITER = re.compile(
    rf"(?=[{re.escape(BRACKETS_AND_DOUBLE_QUOTES + _SINGLE_QUOTES)}])(?!(?<=\w)['‘’]\w|['‘’]\d\ds).", re.DOTALL
)
"""A bracket or quotation mark, but not an apostrophe inside a word or before a decade."""

_LANGUAGES_BY_QUOTES = {
    "„“‚‘": "cs de dsb et hr hsb is ksh lb luy mk nds sk sl bs-cyrl",
    "«»“”": "ast bm br ca cv el eu it kab lij sc ti es-us pt-ao pt-mz pt-pt",
    "«»„“": "be ky os ru sah uk",
    "«»‹›": "am fa gsw rm az-arab az-cyrl fr-ch",
    "«»«»": "fr ht hy oc",
    "«»”“": "fr-ca",
    "«»‘’": "nb nn no rw",
    "»«›‹": "ug",
    "”“’‘": "ar ur",
    "””’’": "fi he se sn sv yi",
    "„“„“": "bg lt",
    "„”«»": "pl ro",
    "„”»«": "hu",
    "„“«»": "ka",
    "„”‘’": "bs",
    "„”’’": "sr",
    "“”«»": "eo",
    "“”“”": "tk",
    "“”’‘": "uz",
    "‘’‘’": "nl",
    "「」『』": "ja yue zh-hant zh-hk zh-tw",
}
"""The primary and the nested quotation marks of CLDR 48, where they are not the root locale's. Babel omits them."""
_ROOT_QUOTES = "“”‘’"


class Delimiter(NamedTuple):
    """One side of a pair of brackets or quotation marks."""

    offset: int
    partner_distance: int
    """The offset of the other side, relative to this one. The other side may be in another sentence."""
    text: str
    """The character to write in the translation."""
    model_text: str
    """The character that a model reads: a parenthesis for any bracket, and a straight double quote for any quote."""

    @property
    def is_opening(self) -> bool:
        return self.partner_distance > 0


@cache
def get_quotation_marks(language: str) -> str:
    """Return the opening and the closing quotation mark of `language`, then those for a nested quotation."""
    quotes_by_code = {code: quotes for quotes, codes in _LANGUAGES_BY_QUOTES.items() for code in codes.split()}
    variety = "-".join(re.split("[-_]", language.lower())[:2])
    return quotes_by_code.get(variety) or quotes_by_code.get(get_primary_subtag(language), _ROOT_QUOTES)


def get_model_text(delimiter: str) -> str:
    """Return the character that a model reads for a bracket or a quotation mark."""
    if delimiter in _DOUBLE_QUOTES or delimiter in _SINGLE_QUOTES:
        return '"'
    return delimiter if is_unspaced(delimiter) else "(" if delimiter in _CLOSING_BRACKETS else ")"


def find_delimiters(
    line: str, placeholders: Sequence[Placeholder], target_lang: str | None
) -> tuple[list[Delimiter], list[Placeholder]]:
    """Return the paired delimiters outside `placeholders`, which are well nested, and a placeholder for each other."""
    offsets = [
        match.start()
        for start, end in iter_unprotected_ranges(placeholders, len(line))
        for match in DELIMITER.finditer(line, start, end + 2)
        if match.start() < end
    ]
    closing_offsets = dict(_pair_offsets(line, offsets))
    code_ranges = {(other.start, other.end) for other in placeholders if other.is_code}
    quotes = get_quotation_marks(target_lang) if target_lang else None
    delimiters = []
    quotation_ends: list[int] = []
    for start, end in sorted(closing_offsets.items()):
        texts = line[start] + line[end]
        is_code = texts.isascii() and (line[start - 1 : start] == "=" or (start + 1, end) in code_ranges)
        if quotes and not is_code and line[start] not in _CLOSING_BRACKETS:
            quotation_ends = [*(other for other in quotation_ends if other > start), end]
            texts = quotes[:2] if len(quotation_ends) % 2 else quotes[2:]
        delimiters.append(Delimiter(start, end - start, texts[0], get_model_text(line[start])))
        delimiters.append(Delimiter(end, start - end, texts[1], get_model_text(line[end])))

    # An unpaired single quote is an apostrophe.
    paired_offsets = {delimiter.offset for delimiter in delimiters}
    unpaired = [
        _create_unpaired(line, offset, quotes)
        for offset in offsets
        if offset not in paired_offsets and line[offset] not in _SINGLE_QUOTES
    ]
    return sorted(delimiters), unpaired


def _create_unpaired(line: str, offset: int, quotes: str | None) -> Placeholder:
    """A quotation mark takes the target's form, as its quotation may span lines. After a digit, it means inches."""
    symbol = create_symbol(line, offset, offset + 1)
    if line[offset - 1 : offset].isdigit():
        return symbol._replace(kind=PlaceholderType.NUMBER)
    if quotes and line[offset] in _DOUBLE_QUOTES and symbol.is_opening != symbol.is_closing:
        return symbol._replace(text=quotes[symbol.is_closing])
    return symbol


def _pair_offsets(line: str, offsets: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield the opening and the closing offset of each pair."""
    open_pairs: list[tuple[int, str]] = []  # The offset, and the characters that can close it.
    for offset in offsets:
        character, previous, following = line[offset], line[offset - 1 : offset], line[offset + 1 : offset + 2]
        follows_space = (
            not previous.strip() or previous in "([{=" or bool(open_pairs and open_pairs[-1][0] == offset - 1)
        )
        if character in _CLOSING_BRACKETS:
            closers, can_open, can_close = _CLOSING_BRACKETS[character], True, False
        elif character in _DOUBLE_QUOTES:
            closers = _DOUBLE_QUOTES
            can_open = follows_space or character in "„「“«" or (following.isalnum() and not previous.isdigit())
            can_close = not (character in "„「" or (follows_space and following.isalnum()))
        elif character in _SINGLE_QUOTES:
            closers = _SINGLE_QUOTES
            can_open = (follows_space or character == "『") and bool(following.strip())
            can_close = not can_open and bool(previous.strip())
        else:
            closers, can_open, can_close = "", False, True
        depths = [depth for depth, (_, expected) in enumerate(open_pairs) if can_close and character in expected]
        if depths:
            yield open_pairs[depths[-1]][0], offset
            del open_pairs[depths[-1] :]
        elif can_open and len(open_pairs) < MAX_DELIMITER_DEPTH:
            open_pairs.append((offset, closers))
