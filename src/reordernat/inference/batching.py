"""Decoding lists of sentences, in batches of similar length."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from reordernat.inference.lpd import decode_with_lpd
from reordernat.inference.padding import pad_batch, split_hypotheses
from reordernat.inference.runtime import Hypothesis, Runtime

_MAX_PADDING_RATIO = 0.06
"""Padding of this fraction of a full batch costs about as much time as one more batch."""
_PREDICTED_LENGTH_ONLY = np.zeros(1, np.int64)


def batch_by_length(sentences: Sequence[Sequence[int]], max_tokens: int) -> Iterator[list[int]]:
    """Yield batches of indices into `sentences`, shortest first, with little padding and at most `max_tokens`."""
    batch: list[int] = []
    lengths, token_count = [*map(len, sentences)], 0
    for index in sorted(range(len(sentences)), key=lengths.__getitem__):
        padded_size, padding_count = (len(batch) + 1) * (lengths[index] + 1), len(batch) * lengths[index] - token_count
        if batch and (padded_size > max_tokens or padding_count > _MAX_PADDING_RATIO * max_tokens):
            yield batch
            batch, token_count = [], 0
        batch.append(index)
        token_count += lengths[index]
    if batch:
        yield batch


def _decode_batch(runtime: Runtime, sentences: Sequence[Sequence[int]], lpd: int, batch: list[int]) -> list[Hypothesis]:
    source = pad_batch([sentences[index] for index in batch])
    if lpd > 1:
        return decode_with_lpd(runtime, source, lpd)
    return split_hypotheses(runtime.translate(source, _PREDICTED_LENGTH_ONLY))


class PendingBatches(NamedTuple):
    """The result of `submit_batches`, to pass to `collect_hypotheses` once."""

    batches: list[list[int]]
    results: Iterable[list[Hypothesis]]


def submit_batches(
    runtime: Runtime, sentences: Sequence[Sequence[int]], lpd: int = 1, executor: Executor | None = None
) -> PendingBatches:
    """Start decoding `sentences` on `executor`. Without one, `collect_hypotheses` decodes them on its own thread."""
    batches = [[0]] if len(sentences) == 1 else list(batch_by_length(sentences, runtime.batch_tokens // lpd))
    decode = partial(_decode_batch, runtime, sentences, lpd)
    return PendingBatches(batches, executor.map(decode, batches) if executor and batches[1:] else map(decode, batches))


def collect_hypotheses(pending: PendingBatches) -> list[Hypothesis]:
    """Wait for the `pending` batches, and return a hypothesis for each sentence, in the order of the input."""
    hypotheses = dict(zip(chain.from_iterable(pending.batches), chain.from_iterable(pending.results), strict=True))
    return [hypotheses[index] for index in range(len(hypotheses))]


def decode_sentences(runtime: Runtime, sentences: Sequence[Sequence[int]], lpd: int = 1) -> list[Hypothesis]:
    """Return a hypothesis for each of `sentences`, which are token ids without EOS."""
    return collect_hypotheses(submit_batches(runtime, sentences, lpd))
