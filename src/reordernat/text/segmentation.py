"""Splitting a line into sentences, each with its placeholders."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from operator import itemgetter
from typing import NamedTuple

import regex
import sentencex

from reordernat.languages import get_primary_subtag
from reordernat.text.affixes import Affix, find_affixes
from reordernat.text.characters import ELLIPSIS, SENTENCE_TERMINALS, SOFT_HYPHEN, UNSPACED_COMMAS, replace_invisible
from reordernat.text.delimiters import DELIMITER, Delimiter, find_delimiters
from reordernat.text.expected_words import ExpectedWord
from reordernat.text.glossary import Glossary
from reordernat.text.names import find_titled_names
from reordernat.text.negation import find_negations
from reordernat.text.placeholders import (
    Placeholder,
    PlaceholderDetector,
    PlaceholderType,
    add_placeholders,
    iter_unprotected_ranges,
)
from reordernat.text.quantities import QuantityFinder

_FIELD_SEPARATORS = r"\t\v\f\r\x1c-\x1e\x85\u2028\u2029"
_POSSIBLE_BOUNDARY = regex.compile(
    rf"[{SENTENCE_TERMINALS}{ELLIPSIS}](?=.{{0,200}}?\p{{L}}|.{{200}})|[{_FIELD_SEPARATORS}]"
)
_FIELD = regex.compile(f"[^{_FIELD_SEPARATORS}]+")
_BULLET = regex.compile(r"\s*(?:[-–—•*#·]+\s+)?")
_LETTER = regex.compile(r"\p{L}")
_CONNECTOR = regex.compile(rf"[^\w\s{SENTENCE_TERMINALS}{UNSPACED_COMMAS}]*|[.!?]")
# To find sentences, a placeholder is masked as a capitalized word or as digits. To find letters, it has none.
_WORD_MASKS = {PlaceholderType.NAME: "Xx", PlaceholderType.NUMBER: "00", PlaceholderType.SYMBOL: "Xx"}
_LETTERLESS_MASKS = {PlaceholderType.NAME: "00", PlaceholderType.NUMBER: "00", PlaceholderType.SYMBOL: "  "}


class TextSpan(NamedTuple):
    """A sentence, or the text between two sentences. The spans of a line cover all of it."""

    text: str
    placeholders: tuple[Placeholder, ...]
    """With offsets in `text`."""
    is_translatable: bool
    """If False, the span bypasses the model: see `substitute_placeholders`."""
    delimiters: tuple[Delimiter, ...] = ()
    affixes: tuple[Affix, ...] = ()
    expected_words: tuple[ExpectedWord, ...] = ()

    def substitute_placeholders(self) -> str:
        """Return the text with each placeholder in its target form, such as a localized number."""
        text = _overwrite(self.text, ((delimiter.offset, delimiter.text) for delimiter in self.delimiters))
        return _replace_placeholders(text, self.placeholders, lambda placeholder: placeholder.text)

    def get_model_text(self) -> str:
        """Return the text, at the same offsets, with delimiters as a model reads them and with affixes invisible."""
        text = _overwrite(self.text, ((delimiter.offset, delimiter.model_text) for delimiter in self.delimiters))
        return _hide_affixes(text, self.affixes).replace("`", "'")


def split_raw_line(line: str) -> list[TextSpan]:
    """Return a line as one sentence without placeholders, apart from any whitespace around it."""
    parts = line.partition(line.strip()) if line.strip() else (line,)
    return [TextSpan(part, (), is_translatable=index == 1) for index, part in enumerate(parts) if part]


class SentenceSegmenter:
    def __init__(
        self,
        source_lang: str | None,
        target_lang: str | None,
        detector: PlaceholderDetector,
        is_common_word: Callable[[str], bool] = str.islower,
    ) -> None:
        """`is_common_word` tells whether a capitalized word is more likely an ordinary word than a name."""
        self._source_lang, self._target_lang = source_lang, target_lang
        self._quantities = QuantityFinder(source_lang, target_lang, is_common_word)
        self._rules_language = get_primary_subtag(source_lang or "en")
        self._detect_placeholders = detector

    def split_line(self, line: str, glossary: Glossary | None = None) -> list[TextSpan]:
        whole = self._annotate_line(line, glossary)
        is_plain = not (whole.placeholders or whole.delimiters or _POSSIBLE_BOUNDARY.search(line))
        if is_plain and line[:1].isalpha() and replace_invisible(line[-1]).strip():
            return [whole]
        visible_line = replace_invisible(line, " ")
        letterless_line = _mask_placeholders(visible_line, whole.placeholders, _LETTERLESS_MASKS)
        if not _LETTER.search(letterless_line):
            return [whole._replace(is_translatable=False, delimiters=())] if line else []
        letterless_line = _overwrite(
            letterless_line, ((affix.offset, "x" * len(affix.text)) for affix in whole.affixes)
        )
        partners = {delimiter.offset: delimiter.offset + delimiter.partner_distance for delimiter in whole.delimiters}
        spans, offset = [], 0
        for start, end in self._iter_sentence_ranges(_mask_placeholders(visible_line, whole.placeholders, _WORD_MASKS)):
            if _LETTER.search(letterless_line, start, end):
                start, end = _trim_sentence(letterless_line, start, end, partners)
                if start > offset:
                    spans.append(_slice_span(whole, offset, start, is_translatable=False))
                spans.append(_slice_span(whole, start, end, is_translatable=True))
                offset = end
        if offset < len(line):
            spans.append(_slice_span(whole, offset, len(line), is_translatable=False))
        return spans

    def _annotate_line(self, line: str, glossary: Glossary | None) -> TextSpan:
        """Return the whole line as one span, with its placeholders, delimiters and affixes."""
        placeholders = self._detect_placeholders(line)
        affixes = find_affixes(line, placeholders) if "(" in line or placeholders else []
        if affixes:
            placeholders = _remove_covering(placeholders, [affix.offset for affix in affixes])
        text = _hide_affixes(line, affixes)
        if glossary:
            placeholders = _add_glossary_terms(text, placeholders, glossary)
            placeholders, affixes = _move_affixes_into_terms(placeholders, affixes)
        if names := list(find_titled_names(text, self._rules_language)):
            placeholders = add_placeholders(placeholders, names)
        placeholders, expected_words = self._quantities.annotate(text, placeholders)
        if self._source_lang and self._target_lang:
            expected_words += find_negations(text, self._rules_language, self._target_lang)
        if expected_words:
            expected_words = _select_unprotected(expected_words, placeholders)
        delimiters: list[Delimiter] = []
        if DELIMITER.search(text):
            delimiters, unpaired = find_delimiters(text, placeholders, self._target_lang)
            placeholders = sorted(placeholders + unpaired)
        if placeholders:
            placeholders = _merge_adjacent(line, placeholders, {delimiter.offset for delimiter in delimiters})
        return TextSpan(line, tuple(placeholders), True, tuple(delimiters), tuple(affixes), tuple(expected_words))

    def _iter_sentence_ranges(self, masked_line: str) -> Iterator[tuple[int, int]]:
        if not _POSSIBLE_BOUNDARY.search(masked_line):
            yield 0, len(masked_line)
            return
        for field in _FIELD.finditer(masked_line):
            start = field.start()
            for boundary in sentencex.get_sentence_boundaries(self._rules_language, field[0])[:-1]:
                yield start, (start := field.start() + boundary["end_index"])
            yield start, field.end()


def _trim_sentence(letterless_line: str, start: int, end: int, partners: Mapping[int, int]) -> tuple[int, int]:
    """Exclude whitespace, a bullet and symbols at either end, and delimiters that enclose the whole sentence."""
    while True:
        end = start + len(letterless_line[start:end].rstrip())
        start = _BULLET.match(letterless_line, start, end).end()
        opens_sentence, closes_sentence = (
            partners.get(start, start) >= end - 1 > start,
            partners.get(end - 1, end) <= start,
        )
        if not (opens_sentence or closes_sentence):
            return start, end
        start, end = start + opens_sentence, end - closes_sentence


def _slice_span(span: TextSpan, start: int, end: int, *, is_translatable: bool) -> TextSpan:
    def select[T: (Placeholder, Delimiter, Affix, ExpectedWord)](items: Sequence[T]) -> Sequence[T]:
        return items[bisect_left(items, start, key=itemgetter(0)) : bisect_left(items, end, key=itemgetter(0))]

    return TextSpan(
        span.text[start:end],
        tuple(item._replace(start=item.start - start, end=item.end - start) for item in select(span.placeholders)),
        is_translatable,
        tuple(item._replace(offset=item.offset - start) for item in select(span.delimiters)),
        tuple(item._replace(offset=item.offset - start) for item in select(span.affixes)),
        tuple(item._replace(start=item.start - start, end=item.end - start) for item in select(span.expected_words)),
    )


def _overwrite(text: str, replacements: Iterable[tuple[int, str]]) -> str:
    """Overwrite `text` with each replacement, which are in order of their offsets."""
    parts, end = [], 0
    for offset, replacement in replacements:
        parts += [text[end:offset], replacement]
        end = offset + len(replacement)
    return "".join(parts) + text[end:]


def _hide_affixes(text: str, affixes: Sequence[Affix]) -> str:
    return _overwrite(text, ((affix.offset, SOFT_HYPHEN * len(affix.text)) for affix in affixes)) if affixes else text


def _remove_covering(placeholders: Sequence[Placeholder], offsets: Sequence[int]) -> list[Placeholder]:
    """Return the placeholders that contain none of the ascending `offsets`."""
    return [other for other in placeholders if bisect_left(offsets, other.start) == bisect_left(offsets, other.end)]


def _select_unprotected(words: Sequence[ExpectedWord], placeholders: Sequence[Placeholder]) -> list[ExpectedWord]:
    """Return the `words` that start outside the placeholders, in order, each ending before the next word starts."""
    selected_words: list[ExpectedWord] = []
    for word in sorted(words, key=itemgetter(0)):
        index = bisect_right(placeholders, word.start, key=itemgetter(0))
        if not index or placeholders[index - 1].end <= word.start:
            if selected_words and selected_words[-1].end > word.start:
                selected_words[-1] = selected_words[-1]._replace(end=max(selected_words[-1].start + 1, word.start - 1))
            selected_words.append(word)
    return selected_words


def _move_affixes_into_terms(
    placeholders: Sequence[Placeholder], affixes: Sequence[Affix]
) -> tuple[list[Placeholder], list[Affix]]:
    """Make each affix of a glossary term part of the term's placeholder. Return the other affixes too."""
    results, other_affixes = list(placeholders), []
    for affix in affixes:
        word_offset = affix.offset + (1 if affix.is_access_key else -1)
        index = bisect_right(results, word_offset, key=itemgetter(0)) - 1
        if index < 0 or word_offset >= (term := results[index]).end:
            other_affixes.append(affix)
        elif affix.is_access_key:
            results[index] = term._replace(start=min(term.start, affix.offset), text=affix.text + term.text)
        else:
            results[index] = term._replace(
                end=max(term.end, affix.offset + len(affix.text)), text=term.text + affix.text
            )
    return results, other_affixes


def _add_glossary_terms(line: str, placeholders: list[Placeholder], glossary: Glossary) -> list[Placeholder]:
    """Placeholders take precedence, except that a term may include a whole number or symbol, as "Windows 11" does."""
    overriding = [placeholder for placeholder in placeholders if placeholder.is_code]
    interior_offsets = {
        offset
        for placeholder in placeholders
        if not placeholder.is_code
        for offset in range(placeholder.start + 1, placeholder.end)
    }
    terms = [
        term
        for start, stop in iter_unprotected_ranges(overriding, len(line))
        for term in glossary.find_terms(line, start, stop)
        if term.start not in interior_offsets and term.end not in interior_offsets
    ]
    term_offsets = {offset for term in terms for offset in range(term.start, term.end)}
    return sorted([*terms, *(placeholder for placeholder in placeholders if placeholder.start not in term_offsets)])


def _merge_adjacent(line: str, placeholders: Sequence[Placeholder], delimiter_offsets: Set[int]) -> list[Placeholder]:
    """Merge placeholders that have no space or word between them, as in `{a}/{b}`, so that they move as one."""
    groups: list[list[Placeholder]] = []
    for placeholder in placeholders:
        previous = groups[-1][-1] if groups else None
        if (
            previous
            and not (previous.is_term or placeholder.is_term or previous.is_separator or placeholder.is_separator)
            and _CONNECTOR.fullmatch(connector := line[previous.end : placeholder.start])
            and delimiter_offsets.isdisjoint(range(previous.end, placeholder.start))
        ):
            groups[-1].append(placeholder._replace(text=connector + placeholder.text))
        else:
            groups.append([placeholder])
    return [_merge_group(group) if len(group) > 1 else group[0] for group in groups]


def _merge_group(group: Sequence[Placeholder]) -> Placeholder:
    return Placeholder(
        group[0].start,
        group[-1].end,
        min(placeholder.kind for placeholder in group),
        "".join(placeholder.text for placeholder in group),
        is_ordered=any(placeholder.is_ordered for placeholder in group),
        is_opening=group[-1].is_opening,
        is_closing=group[0].is_closing,
    )


def _replace_placeholders(
    line: str, placeholders: Sequence[Placeholder], get_replacement: Callable[[Placeholder], str]
) -> str:
    parts, offset = [], 0
    for placeholder in placeholders:
        parts += [line[offset : placeholder.start], get_replacement(placeholder)]
        offset = placeholder.end
    return "".join(parts) + line[offset:]


def _mask_placeholders(line: str, placeholders: Sequence[Placeholder], masks: dict[PlaceholderType, str]) -> str:
    """Replace each placeholder by its mask's first character, padded to the same length with the second."""

    def create_mask(placeholder: Placeholder) -> str:
        first_character, padding = iter("\t\t" if placeholder.is_separator else masks[placeholder.kind])
        return first_character.ljust(placeholder.end - placeholder.start, padding)

    return _replace_placeholders(line, placeholders, create_mask)
