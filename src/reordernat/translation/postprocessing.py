"""From hypotheses to text: chunk boundaries, repetitions, placeholders, casing and spacing."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

from reordernat.languages import get_primary_subtag
from reordernat.text.characters import CLAUSE_PUNCTUATION, can_end_sentence, is_clause_boundary, is_unspaced
from reordernat.text.lexicon import Lexicon
from reordernat.text.number_words import SUPPORTED_LANGUAGES
from reordernat.text.segmentation import TextSpan
from reordernat.translation.content_repair import find_missing_names, find_omitted_words, repair_names, repair_omissions
from reordernat.translation.decoding import DecodedChunk
from reordernat.translation.delimiter_restoration import restore_affixes, restore_delimiters
from reordernat.translation.model import TranslationModel
from reordernat.translation.placeholder_restoration import (
    insert_placeholders,
    remove_generated_symbols,
    restore_placeholders,
)
from reordernat.translation.preprocessing import Chunk, EncodedSentence
from reordernat.translation.repetitions import may_have_repetitions, remove_repetitions
from reordernat.translation.results import TranslatedSentence, TranslatedSpan
from reordernat.translation.tag_projection import relocate_markdown_delimiters
from reordernat.translation.tokens import AlignedToken, remove_full_stop, remove_loose_spaces, strip_whitespace
from reordernat.translation.word_repair import (
    has_expected_words,
    remove_abbreviation_stops,
    remove_generated_units,
    repair_expected_words,
)

_POSSIBLE_FAULT = re.compile(r"[^A-Za-zÀ-ÖØ-öø-ž,.:;!?'-](?:(?<! )|[ .,])")
"""Anything but Latin letters, basic punctuation and single spaces before words."""


def postprocess_sentence(
    model: TranslationModel, decoded_chunks: Sequence[DecodedChunk], *, failed_checks: bool = False
) -> TranslatedSentence:
    """Return the translation of the sentence that `decoded_chunks` cover, in any order."""
    sentence = decoded_chunks[0].chunk.sentence
    log_prob, token_count = 0.0, 0
    for decoded in decoded_chunks:
        log_prob += decoded.hypothesis.log_prob
        token_count += len(decoded.target_tokens)
    confidence = math.exp(log_prob / token_count) if token_count else 0.0

    if len(decoded_chunks) == 1 and _is_final(model, decoded):
        texts, positions, is_repaired = decoded.target_tokens, decoded.source_positions, False
    else:
        tokens, is_repaired = _postprocess_tokens(model, sentence, decoded_chunks)
        texts, positions = [token.text for token in tokens], [token.position for token in tokens]
    source_tokens = sentence.token_texts
    if sentence.affixes:
        source_tokens = source_tokens.copy()
        for position, affix in sentence.affixes:
            source_tokens[position] += affix.text
    return TranslatedSentence(
        "".join(texts).strip(), source_tokens, texts, positions, confidence, is_repaired or failed_checks
    )


def _is_final(model: TranslationModel, decoded: DecodedChunk) -> bool:
    """Return whether `_postprocess_tokens` would leave a whole sentence's hypothesis unchanged, as it does most."""
    sentence, texts = decoded.chunk.sentence, decoded.target_tokens
    return (
        model.has_source_positions
        and not (sentence.placeholders or sentence.is_uppercase or sentence.delimiters or sentence.affixes)
        and (not sentence.expected_words or has_expected_words("".join(texts), sentence.expected_words))
        and not (model.lexicon and _may_lack_words(model.lexicon, decoded))
        and bool(texts and texts[0].strip() and texts[-1].strip())
        and not _POSSIBLE_FAULT.search("".join(texts))
        and not may_have_repetitions(texts, sentence.text)
    )


def _may_lack_words(lexicon: Lexicon, decoded: DecodedChunk) -> bool:
    source_text, target_text = "".join(decoded.chunk.sentence.token_texts), "".join(decoded.target_tokens)
    return any(find_omitted_words(lexicon, decoded.chunk, set(decoded.source_positions))) or any(
        find_missing_names(lexicon, source_text, target_text)
    )


def _postprocess_tokens(
    model: TranslationModel, sentence: EncodedSentence, decoded_chunks: Sequence[DecodedChunk]
) -> tuple[list[AlignedToken], bool]:
    """Return the final tokens, and whether the model's output had to be repaired."""
    tokens: list[AlignedToken] = []
    is_repaired = False
    for decoded in sorted(decoded_chunks, key=lambda decoded: decoded.chunk.token_range.start):
        chunk_tokens, is_chunk_repaired = _postprocess_chunk(model, decoded)
        tokens += chunk_tokens
        is_repaired |= is_chunk_repaired

    unrepaired_tokens = tokens
    if not model.is_raw and may_have_repetitions([token.text for token in tokens], sentence.text):
        tokens = remove_repetitions(tokens, sentence.text)
    if sentence.placeholders:
        tokens = relocate_markdown_delimiters(tokens, sentence.placeholders)
    is_repaired |= tokens != unrepaired_tokens

    if sentence.is_uppercase:
        tokens = [token._replace(text=token.text.upper()) for token in tokens]
    if sentence.placeholders:
        tokens = restore_placeholders(tokens, sentence.placeholders, sentence.text)
    if not model.is_raw:
        tokens = remove_loose_spaces(
            restore_delimiters(tokens, sentence.delimiters, sentence.token_texts), sentence.text
        )
    if not (tokens := strip_whitespace(tokens)):
        return [AlignedToken(sentence.text, 0)], True
    return restore_affixes(tokens, sentence.affixes) if sentence.affixes else tokens, is_repaired


def _postprocess_chunk(model: TranslationModel, decoded: DecodedChunk) -> tuple[list[AlignedToken], bool]:
    chunk, placeholders = decoded.chunk, decoded.chunk.sentence.placeholders
    tokens = [
        AlignedToken(text, position, position in placeholders)
        for text, position in zip(decoded.target_tokens, decoded.source_positions, strict=True)
    ]
    if not any(token.is_placeholder or token.text.strip() for token in tokens):
        return _copy_source_tokens(chunk.sentence, chunk.token_range), bool(chunk.input_ids)
    has_omitted_placeholders = len(chunk.input_ids) < len(chunk.token_range)
    if has_omitted_placeholders:
        positions = [position for position in chunk.token_range if position in placeholders]
        tokens = insert_placeholders(tokens, _copy_source_tokens(chunk.sentence, positions), chunk.token_range)
    tokens = unrepaired_tokens = _estimate_positions(model, chunk, tokens)
    if not model.is_raw:
        tokens = _repair_words(model, chunk, tokens) or _copy_source_tokens(chunk.sentence, chunk.token_range)
    is_repaired = has_omitted_placeholders or tokens != unrepaired_tokens
    # A model translates each chunk as a whole sentence, with a capital and a full stop.
    if not model.is_raw and chunk.token_range.start:
        tokens = _match_initial_case(model, tokens, chunk)
    if not model.is_raw and chunk.token_range.stop < len(chunk.sentence.token_ids):
        tokens = _match_final_punctuation(tokens, chunk)
    return tokens, is_repaired


def _repair_words(model: TranslationModel, chunk: Chunk, tokens: list[AlignedToken]) -> list[AlignedToken]:
    """Correct the quantities, and remove the digits and symbols that the source does not account for."""
    expected_words = chunk.get_expected_words()
    if expected_words:
        tokens = remove_abbreviation_stops(repair_expected_words(tokens, expected_words, model.target_lang), chunk)
    if model.lexicon:
        tokens = repair_omissions(model.lexicon, chunk, repair_names(model, chunk, tokens))
    if expected_words or chunk.sentence.placeholders:
        tokens = remove_generated_units(tokens, chunk, model.target_lang)
    if get_primary_subtag(model.source_lang or "") in SUPPORTED_LANGUAGES:
        number_ranges = [positions for positions, word in expected_words if word.value is not None]
    else:  # Any word may be a number.
        number_ranges = [chunk.token_range]
    return remove_generated_symbols(tokens, {position for positions in number_ranges for position in positions})


def _copy_source_tokens(sentence: EncodedSentence, positions: Iterable[int]) -> list[AlignedToken]:
    return [
        AlignedToken(sentence.token_texts[position], position, position in sentence.placeholders)
        for position in positions
    ]


def _match_initial_case(model: TranslationModel, tokens: list[AlignedToken], chunk: Chunk) -> list[AlignedToken]:
    """If the chunk starts in lower case, lowercase a first word that is one token in both forms."""
    if not chunk.sentence.token_texts[chunk.token_range.start].islower() or tokens[0].is_placeholder:
        return tokens
    lowercase_text = tokens[0].text.lower()
    is_whole_word = len(tokens) == 1 or not tokens[1].text[:1].isalpha()
    if is_whole_word and len(model.tokenizer.encode(lowercase_text.strip())) == 1:
        return [tokens[0]._replace(text=lowercase_text), *tokens[1:]]
    return tokens


def _match_final_punctuation(tokens: list[AlignedToken], chunk: Chunk) -> list[AlignedToken]:
    """End as the chunk does: without a full stop unless it has one, and with its comma, semicolon or colon."""
    (source_token,) = _copy_source_tokens(chunk.sentence, chunk.token_range[-1:])
    punctuation = "" if source_token.is_placeholder else source_token.text.strip()
    if not can_end_sentence(punctuation[-1:]):
        tokens = remove_full_stop(tokens)
    if punctuation in CLAUSE_PUNCTUATION and (
        tokens[-1].is_placeholder or not is_clause_boundary(tokens[-1].text[-1:])
    ):
        return [*tokens, source_token]
    return tokens


def _estimate_positions(model: TranslationModel, chunk: Chunk, tokens: list[AlignedToken]) -> list[AlignedToken]:
    """If the model gives no source positions, assume an unchanged word order: tags keep their relative positions."""
    if model.has_source_positions:
        return tokens
    positions = chunk.token_range
    return [
        token if token.is_placeholder else token._replace(position=positions[index * len(positions) // len(tokens)])
        for index, token in enumerate(tokens)
    ]


def assemble_spans(spans: Iterable[TextSpan], sentences: Iterator[TranslatedSentence]) -> list[TranslatedSpan]:
    """Pair each translatable span with the next of `sentences`, and adapt the spaces between them to the target."""
    results: list[TranslatedSpan] = []
    for span in spans:
        if not span.is_translatable:
            results.append(TranslatedSpan(span.text, span.substitute_placeholders()))
            continue
        sentence = next(sentences)
        if results and results[-1].sentence:
            results.append(TranslatedSpan("", ""))
        if len(results) > 1 and results[-2].sentence and results[-1].target in ("", " "):
            is_space_omitted = is_unspaced(results[-2].target[-1]) and is_unspaced(sentence.text[0])
            results[-1] = results[-1]._replace(target="" if is_space_omitted else " ")
        results.append(TranslatedSpan(span.text, sentence.text, sentence))
    return results
