"""Verifying the translations of single words, and replacing or inserting those that are wrong or missing."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from reordernat.languages import get_primary_subtag
from reordernat.text.characters import can_end_sentence, is_alphabetic, is_unspaced
from reordernat.text.expected_words import ExpectedWord, fold_text
from reordernat.text.number_words import find_values, has_value_in_compound
from reordernat.text.placeholders import PlaceholderType
from reordernat.text.quantities import MAX_AMBIGUOUS_VALUE
from reordernat.text.times import DAY_PERIOD
from reordernat.text.units import load_unit_ids
from reordernat.translation.preprocessing import Chunk
from reordernat.translation.tokens import AlignedToken, group_into_words

_DAY_PERIOD = re.compile(rf" ?{DAY_PERIOD}(?:(?<=\.m)\.(?=.))?")
_MAX_NEIGHBOR_DISTANCE = 6


def _join_texts(tokens: Sequence[AlignedToken]) -> str:
    return "".join([" \ufffc" if token.is_placeholder else token.text for token in tokens])


def has_expected_words(text: str, expected_words: Sequence[tuple[range, ExpectedWord]]) -> bool:
    """A fast sufficient condition for `text` to need no repair: its only expected word is a negation that it has."""
    word = expected_words[0][1]
    return len(expected_words) == 1 and word.is_added and bool(re.search(word.pattern, fold_text(text)))


def repair_expected_words(
    tokens: list[AlignedToken], expected_words: Sequence[tuple[range, ExpectedWord]], target_lang: str | None
) -> list[AlignedToken]:
    """Return `tokens` with a right translation of each expected word, which is given with its source positions."""
    language = get_primary_subtag(target_lang or "")
    text = _join_texts(tokens)
    folded_text = fold_text(text)
    pattern_counts = Counter(word.pattern for _, word in expected_words)
    values = find_values(text, language) if "" in pattern_counts else set()
    for positions, word in expected_words:
        if word.value is None and len(re.findall(word.pattern, folded_text)) >= pattern_counts[word.pattern]:
            continue
        aligned_text = _join_texts([token for token in tokens if token.position in positions])
        if word.value is None:
            if is_right := bool(re.search(word.pattern, fold_text(aligned_text))):
                tokens = _separate_next_word(tokens, positions) if word.is_added else tokens
        else:
            aligned_values = find_values(aligned_text, language)
            has_wrong_digits = any(map(str.isdigit, aligned_text)) and aligned_values != {word.value}
            is_right = not has_wrong_digits and (
                word.value in values
                or (word.value <= MAX_AMBIGUOUS_VALUE and not aligned_values)
                or has_value_in_compound(text, word.value, language)
            )
        if not is_right:
            replaced_tokens = None if word.is_added else replace_translation(tokens, positions, word.text)
            tokens = replaced_tokens or insert_translation(tokens, positions, word.text)
            folded_text = fold_text(_join_texts(tokens))
    return tokens


def _separate_next_word(tokens: list[AlignedToken], positions: range) -> list[AlignedToken]:
    """Put a space before a token from elsewhere that continues the translation of `positions`, as in "neveresse"."""
    return tokens[:1] + [
        token._replace(text=f" {token.text}")
        if previous.position in positions
        and token.position != previous.position
        and token.text[:1].isalpha()
        and previous.text[-1:].isalpha()
        else token
        for previous, token in pairwise(tokens)
    ]


def replace_translation(tokens: list[AlignedToken], positions: range, text: str) -> list[AlignedToken] | None:
    """Write `text` in place of the words that are aligned to `positions`. Return None if there are none."""
    results: list[AlignedToken] = []
    is_replaced, hyphen_count = False, text.count("-")
    for word in group_into_words(tokens):
        word_text = "".join(token.text for token in word)
        if word[0].position not in positions or word[0].is_placeholder or not any(map(str.isalnum, word_text)):
            results += word
        elif not is_replaced:
            prefix = re.match(r"[\W_]*", word_text)[0]  # type: ignore[index]
            results.append(AlignedToken(prefix + text, positions.start))
            is_replaced = True
        elif word_text.startswith("-") and (hyphen_count := hyphen_count - 1) < 0:  # The rest of a compound.
            results += word
    return results if is_replaced else None


def insert_translation(tokens: list[AlignedToken], positions: range, text: str) -> list[AlignedToken]:
    """Insert `text` after the last word that is aligned to `positions`, or else beside the nearest token's."""
    words = group_into_words(tokens)
    indices = {word[0].position: index for index, word in enumerate(words) if word[0].position >= 0}
    neighbors = (
        indices[position] + is_preceding
        for distance in range(_MAX_NEIGHBOR_DISTANCE)
        for position, is_preceding in ((positions.start - 1 - distance, True), (positions.stop + distance, False))
        if position in indices
    )
    end_index = len(words) - bool(words and can_end_sentence(words[-1][-1].text[-1:]))
    own_indices = [indices[position] + 1 for position in positions if position in indices]
    index = min(own_indices[-1] if own_indices else next(neighbors, end_index) if positions.start else 0, end_index)
    while 0 < index < end_index and words[index][0].text[:1] in ("-", "'"):
        index += 1
    if not index and words and words[0][0].text.lstrip()[:1].isupper():
        text = text[0].upper() + text[1:]
    if index < len(words) and words[index][0].text[:1].isalnum() and not is_unspaced(text[-1]):
        words[index][0] = words[index][0]._replace(text=" " + words[index][0].text)
    words.insert(index, [AlignedToken(" " * (not is_unspaced(text[0])) + text, positions.start)])
    return [token for word in words for token in word]


def remove_abbreviation_stops(tokens: list[AlignedToken], chunk: Chunk) -> list[AlignedToken]:
    """Remove the full stop of an abbreviated scale word, as in "Mio. Euro", whose translation is written in full."""
    texts = chunk.sentence.token_texts
    stop_positions = {
        positions.stop
        for positions, word in chunk.get_expected_words()
        if word.end - word.start == 3 and word.text.endswith("illion") and positions.stop < len(texts) - 1
    }
    return [token for token in tokens if not (token.position in stop_positions and token.text == ".")]


def remove_generated_units(tokens: list[AlignedToken], chunk: Chunk, target_lang: str | None) -> list[AlignedToken]:
    """Remove each unit, currency or "p.m." that follows a quantity and that no source word accounts for."""
    sentence = chunk.sentence
    expected_words = chunk.get_expected_words()
    number_positions = {
        position for positions, word in expected_words if not word.is_added for position in positions
    } | {
        token.position
        for token in tokens
        if token.is_placeholder and sentence.placeholders[token.position].kind is PlaceholderType.NUMBER
    }

    def is_unexplained(previous: AlignedToken, token: AlignedToken) -> bool:
        """Return whether `token` follows a quantity, and is aligned to no other word."""
        return (
            previous.position in number_positions
            and not token.is_placeholder
            and token.text.strip()[:1].isalpha()
            and (
                token.position < 0
                or token.position in number_positions
                or not is_alphabetic(sentence.token_texts[token.position].strip())
            )
        )

    if not number_positions or not any(map(is_unexplained, tokens, tokens[1:], strict=False)):
        return tokens
    words = group_into_words(tokens)
    kept_tokens: list[AlignedToken] = []
    index = 0
    while index < len(words):
        word = words[index]
        index += 1
        if kept_tokens and is_unexplained(kept_tokens[-1], word[0]):
            following_texts = [_join_texts(other) for other in words[index - 1 : index + 4]]
            if (period := _DAY_PERIOD.match("".join(following_texts))) and fold_text(target_lang or "").startswith(
                "en"
            ):
                index += sum(len("".join(following_texts[:count])) < period.end() for count in range(1, 5))
                continue
            previous = sentence.placeholders.get(kept_tokens[-1].position)
            if previous and previous.text.endswith(following_texts[0]) and following_texts[0].strip().isalpha():
                continue
            name = fold_text(following_texts[0].strip())
            unit_id = load_unit_ids(target_lang).get(name, "duration") if len(name) > 3 else "duration"
            is_expected = any(other.pattern and re.search(other.pattern, name) for _, other in expected_words)
            if not (is_expected or unit_id.startswith("duration")):
                continue
        kept_tokens += word
    return kept_tokens
