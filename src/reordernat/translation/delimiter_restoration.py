"""Writing a sentence's brackets, quotation marks and affixes into its translation.

Every delimiter that the model generated is removed. Each pair of the source then goes around the translation of its
own words, at the model's positions where those agree with the alignment. So the output is balanced for any model.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from reordernat.text.affixes import Affix
from reordernat.text.characters import can_end_sentence, is_unspaced
from reordernat.text.delimiters import BRACKETS_AND_DOUBLE_QUOTES, Delimiter, get_model_text
from reordernat.translation.tokens import AlignedToken, group_into_words

_GENERATED_DELIMITER = re.compile(f"([{re.escape(BRACKETS_AND_DOUBLE_QUOTES)}])")
_OUTSIDE_WORD_PENALTY = 0.9
_PUNCTUATION_WEIGHT = 0.3
_MODEL_POSITION_BONUS = 1.5
"""The gain for a delimiter at the model's own position. An enclosed word whose source is inside the pair gains 1."""
_SEARCH_MARGIN = 4
"""The number of words beyond its own that a pair can enclose on either side."""

type _Word = list[AlignedToken]


class _Side(NamedTuple):
    token: AlignedToken
    """Without text if this side is in another sentence."""
    model_index: int | None = None
    """The index of the word before which the model generated it."""


class _Pair(NamedTuple):
    opening: _Side
    closing: _Side
    children: list[_Pair]


def restore_delimiters(
    tokens: Sequence[AlignedToken], delimiters: Sequence[tuple[int, Delimiter]], source_tokens: Sequence[str]
) -> list[AlignedToken]:
    """Return `tokens` with exactly the `delimiters`, each of which is given with its position in `source_tokens`."""
    if not delimiters and not _GENERATED_DELIMITER.search("".join([token.text for token in tokens])):
        return list(tokens)
    words, generated = _remove_generated_delimiters(tokens)
    sides = [
        _Side(AlignedToken(delimiter.text, position), model_index if delimiter.offset else 0)
        for (position, delimiter), model_index in zip(delimiters, _match_generated(delimiters, generated), strict=True)
    ]
    layout = _Layout(words, source_tokens)
    pairs = _build_pairs(sides, [delimiter.is_opening for _, delimiter in delimiters], len(source_tokens), len(words))
    restored_tokens: list[AlignedToken] = []
    follows_opening = follows_closing = False
    for item, is_opening in layout.arrange(pairs, range(len(words))):
        first, *others = item
        is_delimiter = is_opening is not None
        if not first.text:
            continue
        if follows_opening or is_opening is False:
            first = first._replace(text=first.text.lstrip())
        elif (is_opening or (follows_closing and first.text[0].isalnum())) and restored_tokens:
            has_space = not (is_unspaced(restored_tokens[-1].text[-1:]) or is_unspaced(first.text[0]))
            first = first._replace(text=" " * has_space + first.text)
        restored_tokens += [first, *others]
        follows_opening, follows_closing = bool(is_opening), is_delimiter and not is_opening
    return restored_tokens


def _remove_generated_delimiters(tokens: Sequence[AlignedToken]) -> tuple[list[_Word], list[tuple[int, AlignedToken]]]:
    """Return the words without delimiters, and each removed delimiter with the index of the word that follows it."""
    runs: list[list[AlignedToken]] = [[]]
    removed_tokens = []
    for token in tokens:
        parts = [token.text] if token.is_placeholder else _GENERATED_DELIMITER.split(token.text)
        for index, part in enumerate(parts):
            if index % 2:
                removed_tokens.append(token._replace(text=get_model_text(part)))
                runs.append([])
            elif part:
                runs[-1].append(token._replace(text=part))

    words: list[_Word] = []
    generated = []
    for index, run in enumerate(runs):
        if index:
            generated.append((len(words), removed_tokens[index - 1]))
        while run and not run[-1].text.strip():
            run.pop()
        if index and run and run[0].text[0].isalnum() and not is_unspaced(run[0].text[0]):
            run[0] = run[0]._replace(text=" " + run[0].text)
        for rank, word in enumerate(group_into_words(run)):
            # A lone space or a hyphen does not separate two words.
            if rank and (words[-1][-1].text.isspace() or word[0].text[0] in "-'"):
                words[-1] += word
            else:
                words.append(word)
    return [_merge_leading_space(word) for word in words], generated


def _merge_leading_space(word: _Word) -> _Word:
    first_index = next(index for index, token in enumerate(word) if token.text.strip())
    return (
        [word[first_index]._replace(text=" " + word[first_index].text.lstrip()), *word[first_index + 1 :]]
        if first_index
        else word
    )


def _match_generated(
    delimiters: Sequence[tuple[int, Delimiter]], generated: Sequence[tuple[int, AlignedToken]]
) -> list[int | None]:
    """Return the word index at which the model generated each delimiter: by order if all match, else by alignment."""
    if [delimiter.model_text for _, delimiter in delimiters] == [token.text for _, token in generated]:
        return [index for index, _ in generated]
    indices = {(token.position, token.text): index for index, token in generated}
    return [indices.get((position, delimiter.model_text)) for position, delimiter in delimiters]


def _build_pairs(
    sides: Sequence[_Side], is_opening: Sequence[bool], source_length: int, word_count: int
) -> list[_Pair]:
    """Return the outermost pairs. A side that is in another sentence is taken to be at this sentence's edge."""
    openings: list[_Side] = []
    levels: list[list[_Pair]] = [[]]
    for side, opens in zip(sides, is_opening, strict=True):
        if opens:
            openings.append(side)
            levels.append([])
        elif openings:
            children = levels.pop()
            levels[-1].append(_Pair(openings.pop(), side, children))
        else:
            levels[0] = [_Pair(_Side(AlignedToken("", -1), 0), side, levels[0])]
    while openings:
        children = levels.pop()
        levels[-1].append(_Pair(openings.pop(), _Side(AlignedToken("", source_length), word_count), children))
    return levels[0]


class _Layout:
    def __init__(self, words: Sequence[_Word], source_tokens: Sequence[str]) -> None:
        self._words, self._source_tokens = words, source_tokens
        self._is_alphanumeric = [any(map(str.isalnum, word[-1].text)) or word[0].is_placeholder for word in words]
        self._placeholder_positions = {token.position for word in words for token in word if token.is_placeholder}
        self._indices_by_position: Mapping[int, list[int]] = defaultdict(list)
        for index, word in enumerate(words):
            self._indices_by_position[word[0].position].append(index)

    def arrange(self, pairs: Sequence[_Pair], bounds: range) -> Iterator[tuple[_Word, bool | None]]:
        """Yield each word in `bounds` with None, and each side of the sibling `pairs` with whether it is opening."""
        taken_indices: set[int] = set()
        placements = []
        for rank, pair in enumerate(pairs):
            run = self._select_words(pair, bounds, taken_indices)
            taken_indices.update(run)
            placements.append((run.start, run.stop, rank))
        next_index = bounds.start
        for start, stop, rank in sorted(placements):
            pair, start = pairs[rank], max(start, next_index)
            yield from ((word, None) for word in self._words[next_index:start])
            yield [pair.opening.token], True
            if start < stop:
                yield from self.arrange(pair.children, range(start, stop))
            else:
                yield from self._copy_content(pair)
            yield [pair.closing.token], False
            next_index = max(start, stop)
        yield from ((word, None) for word in self._words[next_index : bounds.stop])

    def _copy_content(self, pair: _Pair) -> Iterator[tuple[_Word, bool | None]]:
        """Yield the source words of a pair of which nothing was translated, so that it is not empty."""
        for position in range(pair.opening.token.position + 1, pair.closing.token.position):
            if position not in self._placeholder_positions and not pair.children:
                yield [AlignedToken(self._source_tokens[position], position)], None
        for child in pair.children:
            yield [child.opening.token], True
            yield from self._copy_content(child)
            yield [child.closing.token], False

    def _score_word(self, index: int, pair: _Pair) -> float:
        """Return the gain of enclosing a word in `pair`."""
        position, opening, closing = self._words[index][0].position, pair.opening.token, pair.closing.token
        if opening.position < position < closing.position:
            gain = 1.0
        elif position not in (opening.position, closing.position) or position < 0:
            gain = -_OUTSIDE_WORD_PENALTY * (position >= 0) * (4 if position in self._placeholder_positions else 1)
        elif self._is_alphanumeric[index]:
            gain = 0.5
        else:  # A source token can have the final punctuation and the closing delimiter, in either order.
            gain = 1.0 if position == closing.position and can_end_sentence(self._source_tokens[position][:1]) else 0.0
        return gain if self._is_alphanumeric[index] else gain * _PUNCTUATION_WEIGHT

    def _select_words(self, pair: _Pair, bounds: range, taken_indices: set[int]) -> range:
        """Return the best-scoring run of free words in `bounds`, or an empty range at the best index for the pair."""
        opening, closing = pair.opening, pair.closing
        own_indices = [
            index
            for position in range(max(opening.token.position, 0), closing.token.position + 1)
            for index in self._indices_by_position.get(position, ())
            if index in bounds and index not in taken_indices
        ]
        model_indices = [
            index
            for index in (opening.model_index, closing.model_index)
            if index is not None and bounds.start <= index <= bounds.stop
        ]
        if not (anchors := own_indices or (model_indices if len(model_indices) == 2 else [])):
            return self._select_empty_run(pair, bounds, model_indices)

        best_run, best_score = range(0), 0.0
        start, score = 0, -float("inf")
        for index in range(
            max(bounds.start, min(anchors) - _SEARCH_MARGIN), min(bounds.stop, max(anchors) + _SEARCH_MARGIN)
        ):
            if index in taken_indices:
                score = -float("inf")
                continue
            if (initial_score := _MODEL_POSITION_BONUS * (index == opening.model_index)) >= score:
                start, score = index, initial_score
            score += self._score_word(index, pair)
            if (total := score + _MODEL_POSITION_BONUS * (index + 1 == closing.model_index)) > best_score:
                best_run, best_score = range(start, index + 1), total
        return best_run or self._select_empty_run(pair, bounds, model_indices)

    def _select_empty_run(self, pair: _Pair, bounds: range, model_indices: Sequence[int]) -> range:
        """Return the model's index for the pair, or the one after the translation of the preceding source word."""
        position = pair.opening.token.position
        preceding = (
            indices[-1] + 1
            for other in range(position - 1, max(-1, position - 1 - _SEARCH_MARGIN), -1)
            if (indices := self._indices_by_position.get(other))
        )
        has_final_stop = bool(bounds) and can_end_sentence(self._words[bounds.stop - 1][-1].text[-1:])
        default = bounds.start if position <= 0 else bounds.stop - has_final_stop
        index = min(max(model_indices[0] if model_indices else next(preceding, default), bounds.start), bounds.stop)
        return range(index, index)


def restore_affixes(tokens: list[AlignedToken], affixes: Sequence[tuple[int, Affix]]) -> list[AlignedToken]:
    """Put each affix, which is given with the position of its source token, on that token's translation."""
    words = group_into_words(tokens)
    candidates = [
        word for word in words if not word[0].is_placeholder and any(map(str.isalpha, word[-1].text))
    ] or words
    words_by_position = {token.position: word for word in candidates for token in word}
    for position, affix in affixes:
        nearby_positions = (position + sign * distance for distance in range(_SEARCH_MARGIN) for sign in (-1, 1))
        word = next(
            (words_by_position[other] for other in nearby_positions if other in words_by_position), candidates[0]
        )
        if affix.is_access_key:
            index = next((index for index, token in enumerate(word) if token.text.strip()), 0)
            offset = next((offset for offset, letter in enumerate(word[index].text) if letter.isalpha()), 0)
        else:
            index, offset = -1, len(word[-1].text)
        word[index] = word[index]._replace(text=word[index].text[:offset] + affix.text + word[index].text[offset:])
    return [token for word in words for token in word]
