"""Translating through a pivot language with two models, and composing their word alignments."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, pairwise

from reordernat.text.glossary import Glossary
from reordernat.text.words import find_words
from reordernat.translation.model import TranslationModel
from reordernat.translation.pipeline import WINDOW_SIZE, translate_texts
from reordernat.translation.results import TranslatedSentence, TranslatedSpan
from reordernat.translation.word_alignment import build_translation


def translate_through_pivot(
    first_model: TranslationModel,
    second_model: TranslationModel,
    texts: Iterable[str],
    glossary: Glossary | None = None,
    thread_count: int = 1,
) -> Iterator[list[TranslatedSpan]]:
    """Translate like `pipeline.translate_texts`. `glossary` maps source terms to terms of the final language."""
    for span_lists in batched(translate_texts(first_model, texts, glossary, thread_count), WINDOW_SIZE, strict=False):
        # The first model has inserted the final terms. The second must copy them, but only where they were inserted.
        spans_by_terms: defaultdict[frozenset[str], dict[str, TranslatedSpan]] = defaultdict(dict)
        for spans in span_lists:
            for span in spans:
                terms = glossary.find_terms(span.source, 0, len(span.source)) if glossary else ()
                spans_by_terms[frozenset(term.text for term in terms)][span.source] = span
        composed_spans = {}
        for target_terms, first_spans in spans_by_terms.items():
            identity_glossary = Glossary({term: term for term in target_terms}) if target_terms else None
            pivot_texts = (span.target for span in first_spans.values())
            second_span_lists = translate_texts(second_model, pivot_texts, identity_glossary, thread_count)
            for span, second_spans in zip(first_spans.values(), second_span_lists, strict=True):
                composed_spans[span.source] = _compose_spans(span, second_spans)
        yield from ([composed_spans[span.source] for span in spans] for spans in span_lists)


def _compose_spans(first_span: TranslatedSpan, second_spans: Sequence[TranslatedSpan]) -> TranslatedSpan:
    """Return a span from the source of `first_span` to the target of `second_spans`, with a token for each word."""
    first, second = build_translation([first_span]), build_translation(second_spans)
    if not first.sentences and not second.sentences:
        return TranslatedSpan(first_span.source, second.text)
    source_words = find_words(first_span.source)
    positions_by_offset = {word.start: position for position, word in enumerate(source_words)}
    pivot_offsets = [link.target.start for link in first.links]
    source_positions = []
    for link in second.links:
        source_word = link.source and first.links[bisect_right(pivot_offsets, link.source.start) - 1].source
        source_positions.append(positions_by_offset.get(source_word.start, -1) if source_word else -1)
    word_ends = [0, *(link.target.end for link in second.links)]
    sentence = TranslatedSentence(
        second.text,
        [word.text for word in source_words],
        [second.text[start:end] for start, end in pairwise(word_ends)],
        source_positions,
        min(first.confidence, second.confidence),
        any(score.repaired for score in (*first.sentences, *second.sentences)),
    )
    return TranslatedSpan(first_span.source, second.text, sentence)
