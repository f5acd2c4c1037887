"""Quantities: the placeholders and the expected words that make a translation keep their values."""

import re
from collections.abc import Callable, Iterator, Sequence

from reordernat.languages import get_primary_subtag
from reordernat.text.expected_words import ExpectedWord, fold_text
from reordernat.text.number_formatting import format_integer, is_label, localize_number
from reordernat.text.number_words import SUPPORTED_LANGUAGES, SpelledNumber, find_spelled_numbers
from reordernat.text.placeholders import Placeholder, PlaceholderType, add_placeholders
from reordernat.text.times import find_times
from reordernat.text.units import SCALES, load_unit_ids, load_units

MAX_AMBIGUOUS_VALUE = 12
"""The word for a number up to this can have other meanings and translations, as "second" and "the two" do."""
_NEXT_WORDS = re.compile(r"[-\s]?([^\W\d_]{1,30}+)(?:[- ]([^\W\d_]{1,30}+))?")
_POSSIBLE_SCALE_WORD = re.compile(r"\b[^\W\d_]{1,4}illi[oa][^\W\d_]{1,5}\b")
_LIST_SEPARATOR = re.compile(r",? (?:(?:and|or|to|through) )?")
_CONTEXT_LENGTH = 40


class QuantityFinder:
    def __init__(self, source_lang: str | None, target_lang: str | None, is_common_word: Callable[[str], bool]) -> None:
        """`is_common_word` tells whether a capitalized word is more likely an ordinary word than a name."""
        self._source_lang, self._target_lang, self._is_common_word = source_lang, target_lang, is_common_word
        self._source_subtag = get_primary_subtag(source_lang or "")

    def annotate(self, line: str, placeholders: list[Placeholder]) -> tuple[list[Placeholder], list[ExpectedWord]]:
        """Return `placeholders` with the quantities of `line` in their target form, and the expected words."""
        spelled_numbers = list(find_spelled_numbers(line, self._source_subtag))
        if not (placeholders or spelled_numbers or "illi" in line):
            return placeholders, []
        # In "30 thousand", the word is a unit.
        placeholder_ends = {placeholder.end + 1 for placeholder in placeholders}
        spelled_numbers = [
            number for number in spelled_numbers if number.value != 1000 or number.start not in placeholder_ends
        ]
        expected_words = [self._create_expected_number(number) for number in spelled_numbers]
        added = [
            Placeholder(word.start, word.end, PlaceholderType.NUMBER, word.text)
            for word, number in zip(expected_words, spelled_numbers, strict=True)
            if not self._is_translatable(number)
        ]
        numbers = [placeholder for placeholder in placeholders if placeholder.kind is PlaceholderType.NUMBER]
        if numbers or spelled_numbers:
            placeholders = add_placeholders(list(self._localize_numbers(line, placeholders)), added)
            placeholders = add_placeholders(
                placeholders, sorted(find_times(line, self._source_lang, self._target_lang))
            )
        number_ranges = [(number.start, number.end) for number in numbers] + [
            number[:2] for number in spelled_numbers if not number.is_ordinal
        ]
        units = {word.start: word for word in self._find_scale_words(line)}
        for start, end in (*((word.start, word.end) for word in units.values()), *number_ranges):
            if word := self._find_unit(line, end, is_singular=line[start:end] == "1"):
                units[word.start] = word
        return placeholders, [*expected_words, *units.values()]

    def _create_expected_number(self, number: SpelledNumber) -> ExpectedWord:
        text = str(number.value)
        if number.is_ordinal or len(text) > 4:
            text = format_integer(number.value, self._target_lang, is_ordinal=number.is_ordinal)
        return ExpectedWord(number.start, number.end, text, value=number.value)

    def _is_translatable(self, number: SpelledNumber) -> bool:
        """Return whether a model reads the words. Any other number becomes a placeholder, and is written in digits."""
        if number.value <= MAX_AMBIGUOUS_VALUE:
            return True
        is_round = number.value < 20 or len(str(number.value).rstrip("0")) == 1
        return get_primary_subtag(self._target_lang or "") in SUPPORTED_LANGUAGES and (is_round or number.is_ordinal)

    def _localize_numbers(self, line: str, placeholders: Sequence[Placeholder]) -> Iterator[Placeholder]:
        label_end = None  # That of the previous number, if it is a label: those in a list with it are labels too.
        for placeholder in placeholders:
            start, end, kind, text = placeholder[:4]
            if kind is not PlaceholderType.NUMBER or text.isdigit():
                yield placeholder
                continue
            preceding_text, following_text = line[max(0, start - _CONTEXT_LENGTH) : start], line[end : end + 20]
            continues_list = label_end and "," not in text and _LIST_SEPARATOR.fullmatch(line, label_end, start)
            if (
                continues_list or is_label(text, preceding_text, following_text, self._is_common_word)
            ) and not self._match_unit(line, end):
                label_end = end
                yield placeholder
            else:
                label_end = None
                yield placeholder._replace(text=localize_number(text, self._source_lang, self._target_lang))

    def _match_unit(self, line: str, offset: int) -> tuple[str, int, int] | None:
        """Return the id, start and end of the unit that follows `offset`."""
        if not (words := _NEXT_WORDS.match(line, offset)):
            return None
        unit_ids = load_unit_ids(self._source_lang)
        for group in (2, 1) if words[2] else (1,):
            name = line[words.start(1) : words.end(group)].replace("-", " ")
            if unit_id := unit_ids.get(name) or (len(name) > 2 and unit_ids.get(fold_text(name))):
                return unit_id, offset if line[offset] == "-" else words.start(1), words.end(group)
        return None

    def _find_unit(self, line: str, offset: int, *, is_singular: bool = False) -> ExpectedWord | None:
        if not (match := self._match_unit(line, offset)):
            return None
        unit_id, start, end = match
        if not (unit := load_units(self._target_lang).get(unit_id)):
            return None
        name = line[start:end].lstrip("-")
        if unit_id in SCALES or len(name) > 3 or self._is_name(unit_id, name):
            return ExpectedWord(start, end, unit.singular if is_singular else unit.plural, unit.pattern)
        return ExpectedWord(start, end, name, rf"{unit.pattern}|\b{re.escape(fold_text(name))}\b")

    def _is_name(self, unit_id: str, text: str) -> bool:
        """Return whether `text` is the unit's name rather than a symbol, which is the same in every language."""
        unit = load_units(self._source_lang)[unit_id]
        return unit_id.startswith("duration") or fold_text(text) in (fold_text(unit.singular), fold_text(unit.plural))

    def _find_scale_words(self, line: str) -> Iterator[ExpectedWord]:
        for match in _POSSIBLE_SCALE_WORD.finditer(line) if "illi" in line else ():
            is_singular = line[max(0, match.start() - 5) : match.start()].lower().endswith((" a ", " one ", "eine "))
            if word := self._find_unit(line, match.start(), is_singular=is_singular):
                yield word
