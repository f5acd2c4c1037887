"""Writing a sentence's placeholders into its translation."""

from bisect import bisect_left
from collections.abc import Container, Mapping, Sequence

import regex

from reordernat.text.characters import CLOSING_PUNCTUATION, OPENING_PUNCTUATION, SIGNS, is_clause_boundary, is_unspaced
from reordernat.text.placeholders import Placeholder, PlaceholderType
from reordernat.translation.tokens import AlignedToken, group_into_words

_DIGIT_OR_SYMBOL = regex.compile(rf"[\d\p{{No}}{SIGNS}]", regex.V1)


def insert_placeholders(
    tokens: list[AlignedToken], placeholder_tokens: Sequence[AlignedToken], token_range: range
) -> list[AlignedToken]:
    """Insert placeholders that the model did not read, each before the translation of the source word after it.

    Without source positions, each keeps its relative position in `token_range`.
    """
    words = group_into_words(tokens)
    end_index = len(words) - is_clause_boundary(words[-1][-1].text.strip())
    alignments = sorted((word[0].position, index) for index, word in enumerate(words) if word[0].position >= 0)
    insertions: dict[int, list[AlignedToken]] = {}
    for rank, token in enumerate(placeholder_tokens):
        preceding_token_count = token.position - token_range.start - rank
        if not preceding_token_count:
            index = 0
        elif alignments:
            following = bisect_left(alignments, (token.position, 0))
            index = alignments[following][1] if following < len(alignments) else end_index
        else:
            index = round(preceding_token_count / (len(token_range) - len(placeholder_tokens)) * len(words))
        insertions.setdefault(min(index, end_index), []).append(token)
    return [token for index, word in enumerate([*words, []]) for token in (*insertions.get(index, ()), *word)]


def remove_generated_symbols(tokens: list[AlignedToken], number_positions: Container[int]) -> list[AlignedToken]:
    """Remove each digit or symbol that the model generated: those of the source are all in placeholders.

    A token with digits stays if it is aligned to one of `number_positions`, where the source has a number in words.
    """
    if not _DIGIT_OR_SYMBOL.search("".join([token.text for token in tokens if not token.is_placeholder])):
        return tokens
    kept_tokens = []
    space = ""  # That of a removed token, for a word that was adjacent to it.
    for token in tokens:
        is_exempt = token.is_placeholder or (token.position in number_positions and any(map(str.isdigit, token.text)))
        text = token.text if is_exempt else _DIGIT_OR_SYMBOL.sub("", token.text)
        if text == token.text or text.strip():
            kept_tokens.append(token._replace(text=space * text[:1].isalpha() + text))
            space = ""
        else:
            space = space or text[:1]
    return kept_tokens


def restore_placeholders(
    tokens: Sequence[AlignedToken], placeholders: Mapping[int, Placeholder], source: str
) -> list[AlignedToken]:
    """Replace each placeholder token by its text, with a space wherever a neighbor would change its meaning.

    Ordered placeholders are written in source order, whichever of them the model selected.
    """
    ordered_positions = (position for position, placeholder in placeholders.items() if placeholder.is_ordered)
    restored_tokens = []
    output_tail = ""  # The last two characters written.
    previous: Placeholder | None = None  # The placeholder that the output ends in, if any.
    for token in tokens:
        if token.is_placeholder:
            position = next(ordered_positions) if placeholders[token.position].is_ordered else token.position
            placeholder = placeholders[position]
            space = " " * _needs_space_before(placeholder, previous, output_tail, source)
            token, previous = AlignedToken(space + placeholder.text, position, True), placeholder
        elif previous:
            if previous.is_opening:
                token = token._replace(text=token.text.lstrip())
            elif token.text and _needs_space_after(previous, token.text[0], source):
                token = token._replace(text=" " + token.text)
            previous = None if token.text else previous
        restored_tokens.append(token)
        output_tail = (output_tail + token.text)[-2:]
    return restored_tokens


def _needs_space_before(placeholder: Placeholder, previous: Placeholder | None, output_tail: str, source: str) -> bool:
    last_character, source_character = output_tail[-1:], source[placeholder.start - 1 : placeholder.start]
    if not last_character.strip() or is_unspaced(last_character):
        return False
    if placeholder.is_closing or (previous and previous.is_opening):
        return False
    # A quotation mark opens only after a space.
    if last_character in OPENING_PUNCTUATION and (last_character in "([¿¡" or not output_tail[:-1].strip()):
        return False
    # A hyphen that does not follow a word would read as a minus sign.
    is_adjacent_in_source = last_character == source_character and previous is None
    return not (is_adjacent_in_source and (last_character != "-" or output_tail[0].isalnum()))


def _needs_space_after(placeholder: Placeholder, next_character: str, source: str) -> bool:
    if next_character.isspace() or next_character in CLOSING_PUNCTUATION or is_unspaced(next_character):
        return False
    source_character, is_number = (
        source[placeholder.end : placeholder.end + 1],
        placeholder.kind is PlaceholderType.NUMBER,
    )
    is_suffix = next_character == source_character or (
        is_number and next_character.isalpha() and source_character.isalpha()
    )
    is_compound = next_character == "-" and (is_number or placeholder.is_term)
    return not (is_suffix or is_compound)
