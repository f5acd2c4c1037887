"""Restoring the names and content words that a model omitted or respelled, with the help of its lexicon."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Set
from itertools import accumulate, filterfalse

from reordernat.languages import get_primary_subtag
from reordernat.text.characters import is_alphabetic
from reordernat.text.expected_words import fold_text
from reordernat.text.lexicon import LEXICON_WORD, Lexicon
from reordernat.text.names import NOUN_CAPITALIZING_LANGUAGES, load_geographic_words
from reordernat.text.words import get_token_range
from reordernat.translation.model import TranslationModel
from reordernat.translation.preprocessing import Chunk
from reordernat.translation.tokens import AlignedToken
from reordernat.translation.word_repair import insert_translation, replace_translation

_CAPITAL = "[A-ZÀ-ÖØ-ÞА-Я]"
_NAME = re.compile(rf"{_CAPITAL}(?<![\w'].)(?:\.(?:[A-Z]\.)++|[^\W\d_]++(?:-{_CAPITAL}[^\W\d_]++)*+)")
"""A dotted acronym, or capitalized words that hyphens join."""
_ACRONYM = re.compile(r"\b[A-Z]{2,}\b")
_GERMAN_NOUN_CONTEXT = re.compile(r"(?:^|\b[A-Za-zäöüß]*(?:e[mnrs]?|ein)|\b(?:das|am|im|vom|zum|zur|beim|ins))[ \"(]+$")
"""The start of a sentence, a determiner or an inflected adjective."""


class SourceWords:
    """The words of a chunk as the model read them, outside its placeholders."""

    def __init__(self, chunk: Chunk) -> None:
        sentence, self._first_position = chunk.sentence, chunk.token_range.start
        self._texts = sentence.token_texts[chunk.token_range.start : chunk.token_range.stop]
        for position in chunk.token_range if sentence.placeholders else ():
            if position in sentence.placeholders:
                self._texts[position - self._first_position] = " \ufffc"
        self.text = "".join(self._texts)

    def get_positions(self, start: int, end: int) -> range:
        """Return the positions of the tokens of `text[start:end]`."""
        token_ends = list(accumulate(map(len, self._texts)))
        first, last = bisect_right(token_ends, start), bisect_right(token_ends, end - 1)
        indices = get_token_range(self._texts, first, last)
        return range(self._first_position + indices.start, self._first_position + indices.stop)

    def iter_keys(self) -> Iterator[tuple[str, re.Match[str]]]:
        """Yield each word with its key in a lexicon: the word itself or, for the first, its lowercase form."""
        for index, match in enumerate(LEXICON_WORD.finditer(self.text)):
            yield match[0] if index else match[0].lower(), match


def find_missing_names(lexicon: Lexicon, source_text: str, target_text: str) -> Iterator[re.Match[str]]:
    """Yield each capitalized word that is not in `target_text`, and whose lowercase form is not a known word."""
    for name in _NAME.finditer(source_text):
        if name[0] in target_text or all(
            part in target_text or not lexicon.known_words.isdisjoint((part.lower(), part.lower().removesuffix("s")))
            for part in name[0].split("-")
        ):
            continue
        # Any word is capitalized at the start, or in a label. A first word counts if the next is capitalized too.
        is_first = source_text[: name.start()].rstrip(' "(')[-1:] in ("", ":", ".", "!", "?")
        if (not is_first or _NAME.match(source_text, name.end() + 1)) and any(map(str.islower, source_text.split())):
            yield name


def repair_names(model: TranslationModel, chunk: Chunk, tokens: list[AlignedToken]) -> list[AlignedToken]:
    """Copy each name that the model does not know or usually copies, in place of whatever it generated for it."""
    assert model.lexicon
    words = SourceWords(chunk)
    for name in find_missing_names(model.lexicon, words.text, "".join([token.text for token in tokens])):
        entry = model.lexicon.translations.get(name[0], "")
        is_usually_copied = entry.startswith(f"{name[0]} ")
        is_known_word = not is_usually_copied and model.lexicon.known_words.issuperset(name[0].split("-"))
        if is_known_word and "." not in name[0]:
            continue
        positions = words.get_positions(*name.span())
        translation = "".join(token.text for token in tokens if token.position in positions).strip()
        is_accepted = is_known_word or any(stem in fold_text(translation) for stem in entry.split()[1:])
        if _is_other_acronym(name[0], translation) or (not is_accepted and _is_respelled(model, name, translation)):
            text = name[0].removesuffix(".") if name.end() == len(words.text) else name[0]
            tokens = replace_translation(tokens, positions, text) or insert_translation(tokens, positions, text)
    return tokens


def _is_other_acronym(name: str, translation: str) -> bool:
    """Return whether a dotted acronym became a different one. "USA" is right for "U.S.", but not for "U.K."."""
    acronym = _ACRONYM.search(translation.replace(".", "")) if "." in name else None
    return acronym is not None and acronym[0][:2] != name.replace(".", "")[:2]


def _is_respelled(model: TranslationModel, name: re.Match[str], translation: str) -> bool:
    source, target = fold_text(name[0]), fold_text(translation)
    if get_primary_subtag(model.source_lang or "") in NOUN_CAPITALIZING_LANGUAGES:
        # It counts as a name only without a determiner, and if the model too generated a similar capitalized word.
        is_similar = source[:2] == target[:2] and abs(len(source) - len(target)) <= 3 and translation.istitle()
        if not is_similar or "-" in source or _GERMAN_NOUN_CONTEXT.search(name.string, 0, name.start()):
            return False
    elif source[:4] == target[:4] and (translation.islower() or source.endswith("s")):
        return False  # An adjective or a plural, as "venezolanisch" and "Islamisten" are.
    return not (translation and {source, source.removesuffix("s")} & load_geographic_words(model.source_lang))


def find_omitted_words(lexicon: Lexicon, chunk: Chunk, aligned_positions: Set[int]) -> Iterator[tuple[range, str]]:
    """Yield the positions and the lexicon entry of each content word that is wholly unlinked."""
    texts, stop = chunk.sentence.token_texts, chunk.token_range.stop
    for start in filterfalse(aligned_positions.__contains__, chunk.token_range):
        if texts[start][:1] == " " and start not in chunk.sentence.placeholders:
            end = start + 1
            while end < stop and is_alphabetic(texts[end][:1]):
                end += 1
            word = "".join(texts[start:end])[1:]
            entry = lexicon.translations.get(word if start else word.lower())
            if entry and aligned_positions.isdisjoint(range(start, end)):
                yield range(start, end), entry


def repair_omissions(lexicon: Lexicon, chunk: Chunk, tokens: list[AlignedToken]) -> list[AlignedToken]:
    """Insert the usual translation of each unlinked content word, unless one of its translations is present."""
    for positions, entry in find_omitted_words(lexicon, chunk, {token.position for token in tokens}):
        text, *stems = entry.split()
        folded_text = fold_text("".join([token.text for token in tokens]))
        if not any(stem in folded_text for stem in stems):
            tokens = insert_translation(tokens, positions, text)
    return tokens
