"""Plain text through a model: segment, preprocess, decode, check, postprocess."""

from collections import OrderedDict
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from itertools import batched, chain, pairwise, tee
from typing import NamedTuple, cast

from reordernat.text.chunking import split_in_half
from reordernat.text.glossary import Glossary
from reordernat.text.segmentation import TextSpan
from reordernat.translation.checks import passes_checks
from reordernat.translation.decoding import DecodedChunk, PendingChunks, collect_chunks, submit_chunks
from reordernat.translation.model import TranslationModel
from reordernat.translation.postprocessing import assemble_spans, postprocess_sentence
from reordernat.translation.preprocessing import create_chunk, encode_sentence, split_into_chunks, split_text
from reordernat.translation.results import TranslatedSentence, TranslatedSpan
from reordernat.translation.thread_pools import acquire_thread_pool

WINDOW_SIZE = 512
"""The number of sentences that are sorted into batches together."""
CACHE_SIZE = 20 * WINDOW_SIZE
"""The number of distinct sentences whose translations one call keeps. It must be at least two windows."""
_MAX_RETRIES = 4


class _PendingSentences(NamedTuple):
    sentence_count: int
    sentence_indices: list[int]
    """The sentence of each chunk."""
    chunks: PendingChunks


class _Window(NamedTuple):
    spans: Sequence[TextSpan]
    new_spans: Sequence[TextSpan]
    """The distinct spans that were not in the cache."""
    pending: _PendingSentences


type _Cache = OrderedDict[TextSpan, TranslatedSentence | None]
"""Least recently used first. None marks a sentence that is being decoded."""


def translate_text(
    model: TranslationModel, text: str, glossary: Glossary | None = None, thread_count: int = 1
) -> list[TranslatedSpan]:
    """Translate one text. A single sentence takes a direct path, without a window, a cache or a thread pool."""
    spans = split_text(model, text, glossary)
    sentence_spans = [span for span in spans if span.is_translatable]
    if len(sentence_spans) > 1:
        sentences = list(_translate_in_windows(model, sentence_spans, thread_count))
    else:
        sentences = _finish_sentences(model, _start_sentences(model, sentence_spans))
    return assemble_spans(spans, iter(sentences))


def translate_texts(
    model: TranslationModel, texts: Iterable[str], glossary: Glossary | None = None, thread_count: int = 1
) -> Iterator[list[TranslatedSpan]]:
    """Translate texts lazily, batching their sentences together. It reads at most two windows ahead."""
    span_lists, lookahead = tee(split_text(model, text, glossary) for text in texts)
    sentence_spans = (span for spans in lookahead for span in spans if span.is_translatable)
    with closing(_translate_in_windows(model, sentence_spans, thread_count)) as sentences:
        for spans in span_lists:
            yield assemble_spans(spans, sentences)


def _start_sentences(
    model: TranslationModel, spans: Sequence[TextSpan], executor: Executor | None = None
) -> _PendingSentences:
    """Preprocess, and submit for decoding."""
    sentence_indices, chunks = [], []
    for index, span in enumerate(spans):
        for chunk in split_into_chunks(model, encode_sentence(model, span)):
            sentence_indices.append(index)
            chunks.append(chunk)
    return _PendingSentences(len(spans), sentence_indices, submit_chunks(model, chunks, executor))


def _finish_sentences(model: TranslationModel, pending: _PendingSentences) -> list[TranslatedSentence]:
    """Collect the hypotheses, check them, decode each chunk that fails again in halves, and postprocess."""
    accepted_chunks: list[list[DecodedChunk]] = [[] for _ in range(pending.sentence_count)]
    failed_indices = set()
    sentence_indices, pending_chunks = pending.sentence_indices, pending.chunks
    for retry_count in range(_MAX_RETRIES + 1):
        retry_indices, retry_chunks = [], []
        for index, decoded in zip(sentence_indices, collect_chunks(model, pending_chunks), strict=True):
            if retry_count < _MAX_RETRIES and not passes_checks(model, decoded):
                failed_indices.add(index)
                sentence = decoded.chunk.sentence
                if halves := split_in_half(sentence.token_texts, decoded.chunk.token_range):
                    retry_indices += [index, index]
                    retry_chunks += [create_chunk(model, sentence, half) for half in halves]
                    continue
            accepted_chunks[index].append(decoded)
        if not retry_chunks:
            break
        # Retries use no executor: there they would wait behind the whole next window.
        sentence_indices, pending_chunks = retry_indices, submit_chunks(model, retry_chunks)
    return [
        postprocess_sentence(model, chunks, failed_checks=index in failed_indices)
        for index, chunks in enumerate(accepted_chunks)
    ]


def _translate_in_windows(
    model: TranslationModel, spans: Iterable[TextSpan], thread_count: int
) -> Generator[TranslatedSentence]:
    """Yield the translation of each sentence. A repeated sentence is decoded once."""
    cache: _Cache = OrderedDict()
    with acquire_thread_pool(thread_count) as executor:
        windows: Iterable[_Window] = (
            _start_window(model, window_spans, cache, executor)
            for window_spans in batched(spans, WINDOW_SIZE, strict=False)
        )
        if executor:  # Start each window early, so that the pool decodes it while this thread finishes the previous.
            windows = (window for window, _ in pairwise(chain(windows, [None])) if window)
        for window in windows:
            cache.update(zip(window.new_spans, _finish_sentences(model, window.pending), strict=True))
            yield from (cast(TranslatedSentence, cache[span]) for span in window.spans)
            while len(cache) > CACHE_SIZE:
                cache.popitem(last=False)


def _start_window(
    model: TranslationModel, spans: Sequence[TextSpan], cache: _Cache, executor: Executor | None
) -> _Window:
    new_spans = []
    for span in spans:
        if span in cache:
            cache.move_to_end(span)
        else:
            cache[span] = None
            new_spans.append(span)
    return _Window(spans, new_spans, _start_sentences(model, new_spans, executor))
