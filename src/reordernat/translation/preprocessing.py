"""From a text to the token ids that a model reads: text → spans → encoded sentences → chunks."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import batched
from typing import NamedTuple

from reordernat.errors import InputError, SettingsError
from reordernat.fileio.lines import MAX_LINE_LENGTH
from reordernat.text.affixes import Affix
from reordernat.text.characters import replace_invisible
from reordernat.text.chunking import split_by_length
from reordernat.text.delimiters import Delimiter
from reordernat.text.expected_words import ExpectedWord
from reordernat.text.glossary import Glossary
from reordernat.text.placeholders import Placeholder, iter_unprotected_ranges
from reordernat.text.segmentation import TextSpan, split_raw_line
from reordernat.text.tokenizer import normalize_source
from reordernat.text.truecasing import Truecaser, may_need_truecasing
from reordernat.text.words import get_token_range, map_offsets_to_tokens
from reordernat.translation.model import TranslationModel

_NEWLINE = TextSpan("\n", (), is_translatable=False)


class EncodedSentence(NamedTuple):
    text: str
    unprotected_text: str
    """The normalized text without its placeholders."""
    token_ids: list[int]
    token_texts: list[str]
    """The source text of each token, with its leading space."""
    placeholders: Mapping[int, Placeholder]
    """By token position, in order."""
    is_uppercase: bool
    delimiters: Sequence[tuple[int, Delimiter]] = ()
    """In order, each with the position of its token."""
    affixes: Sequence[tuple[int, Affix]] = ()
    """In order, each with the position of the token that it is attached to."""
    expected_words: Sequence[tuple[range, ExpectedWord]] = ()
    """In order, each with the positions of its tokens."""


class Chunk(NamedTuple):
    """One input of the model: a whole sentence or, if that is too long or failed a check, part of one."""

    sentence: EncodedSentence
    token_range: range
    input_positions: Sequence[int]
    """The position in the sentence of each of `input_ids`."""
    input_ids: list[int]
    """Empty if the chunk has no word to translate, and is copied."""

    def get_expected_words(self) -> Sequence[tuple[range, ExpectedWord]]:
        words = self.sentence.expected_words
        first, stop = (
            bisect_left(words, position, key=lambda word: word[0].start)
            for position in (self.token_range.start, self.token_range.stop)
        )
        return words[first:stop]


def split_text(model: TranslationModel, text: str, glossary: Glossary | None) -> list[TextSpan]:
    """Validate `text` and return its sentences, with the spans between them."""
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {type(text).__name__}")
    if glossary and model.is_raw:
        raise SettingsError("glossary must be None for a model that was loaded with raw=True")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"the text is not valid Unicode: a lone surrogate at character {error.start}") from None
    lines = text.split("\n")
    max_length = max(len(line.removesuffix("\r")) for line in lines) if len(text) > MAX_LINE_LENGTH else 0
    if max_length > MAX_LINE_LENGTH:
        raise InputError(f"a line of {max_length:,} characters is longer than the limit of {MAX_LINE_LENGTH:,}")
    spans = []
    for line in lines:
        spans += split_raw_line(line) if model.is_raw else model.segmenter.split_line(line, glossary)
        spans.append(_NEWLINE)
    return spans[:-1]


def encode_sentence(model: TranslationModel, span: TextSpan) -> EncodedSentence:
    """Normalize, truecase and tokenize a sentence. Each placeholder becomes one token."""
    placeholders, tokenizer = span.placeholders, model.tokenizer
    text = (
        span.get_model_text()
        if span.delimiters or span.affixes or ("`" in span.text and not model.is_raw)
        else span.text
    )
    parts = [text]
    if placeholders:
        parts = [replace_invisible(text[start:end]) for start, end in iter_unprotected_ranges(placeholders, len(text))]
    unprotected_text = normalize_source("".join(parts))
    truecaser = (
        Truecaser(unprotected_text, tokenizer) if not model.is_raw and may_need_truecasing(unprotected_text) else None
    )

    token_ids: list[int] = []
    token_texts: list[str] = []
    placeholders_by_position = {}
    for index, part in enumerate(parts):
        words = normalize_source(part) if placeholders else unprotected_text
        if words:
            if truecaser:
                words = truecaser.truecase(words, starts_sentence=not index)
            starts_word = not index or part[0].isspace() or placeholders[index - 1].is_opening
            ids = tokenizer.encode(words) if starts_word else tokenizer.encode_continuation(words)
            token_ids += ids
            token_texts += tokenizer.get_token_texts(ids)
        if index < len(placeholders):
            placeholder = placeholders_by_position[len(token_ids)] = placeholders[index]
            has_leading_space = not token_ids or part[-1:].isspace() or placeholder.is_closing
            token_ids.append(placeholder.kind.get_token_id(has_leading_space=has_leading_space))
            token_texts.append(" " * has_leading_space + span.text[placeholder.start : placeholder.end])
    is_uppercase = truecaser is not None and truecaser.is_uppercase
    sentence = EncodedSentence(
        span.text, unprotected_text, token_ids, token_texts, placeholders_by_position, is_uppercase
    )
    if span.expected_words:
        offsets = [offset for word in span.expected_words for offset in (word.start, word.end - 1)]
        edges = batched(map_offsets_to_tokens(text, offsets, token_texts), 2, strict=True)
        ranges = (get_token_range(token_texts, first, last) for first, last in edges)
        sentence = sentence._replace(expected_words=list(zip(ranges, span.expected_words, strict=True)))
    if not (span.delimiters or span.affixes):
        return sentence
    delimiter_positions = map_offsets_to_tokens(text, [delimiter.offset for delimiter in span.delimiters], token_texts)
    affix_offsets = [affix.offset - (not affix.is_access_key) for affix in span.affixes]
    return sentence._replace(
        delimiters=list(zip(delimiter_positions, span.delimiters, strict=True)),
        affixes=list(zip(map_offsets_to_tokens(text, affix_offsets, token_texts), span.affixes, strict=True)),
    )


def split_into_chunks(model: TranslationModel, sentence: EncodedSentence) -> list[Chunk]:
    """Return the sentence as chunks of at most `model.max_source_length` tokens. Nearly always there is one."""
    if len(sentence.token_ids) <= model.max_source_length:
        return [create_chunk(model, sentence, range(len(sentence.token_ids)))]
    token_ranges = split_by_length(sentence.token_texts, model.max_source_length)
    return [create_chunk(model, sentence, token_range) for token_range in token_ranges]


def create_chunk(model: TranslationModel, sentence: EncodedSentence, token_range: range) -> Chunk:
    if sentence.placeholders:
        text_positions = [position for position in token_range if position not in sentence.placeholders]
        if not any(any(map(str.isalpha, sentence.token_texts[position])) for position in text_positions):
            return Chunk(sentence, token_range, [], [])
        if not model.supports_placeholders:
            return Chunk(sentence, token_range, text_positions, [sentence.token_ids[i] for i in text_positions])
    return Chunk(sentence, token_range, token_range, sentence.token_ids[token_range.start : token_range.stop])
