"""From chunks to their hypotheses. This is the pipeline's only call into `inference`."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple

from reordernat.inference.batching import PendingBatches, collect_hypotheses, submit_batches
from reordernat.inference.runtime import Hypothesis
from reordernat.translation.model import TranslationModel
from reordernat.translation.preprocessing import Chunk

_EMPTY_HYPOTHESIS = Hypothesis([], [], 0.0, [])


class PendingChunks(NamedTuple):
    chunks: Sequence[Chunk]
    batches: PendingBatches


class DecodedChunk(NamedTuple):
    chunk: Chunk
    hypothesis: Hypothesis
    """Empty for a chunk without input."""
    target_tokens: list[str]
    """The text of each token of the hypothesis."""
    source_positions: list[int]
    """For each token of the hypothesis, a position in the whole sentence, or -1."""


def submit_chunks(model: TranslationModel, chunks: Sequence[Chunk], executor: Executor | None = None) -> PendingChunks:
    """Start decoding on `executor`. Without one, `collect_chunks` decodes on the calling thread."""
    inputs = [chunk.input_ids for chunk in chunks if chunk.input_ids]
    return PendingChunks(chunks, submit_batches(model.runtime, inputs, model.lpd, executor))


def collect_chunks(model: TranslationModel, pending: PendingChunks) -> list[DecodedChunk]:
    """Wait for the hypotheses of `pending`, and return them in the order of its chunks."""
    hypotheses = iter(collect_hypotheses(pending.batches))
    return [
        _attach_hypothesis(model, chunk, next(hypotheses) if chunk.input_ids else _EMPTY_HYPOTHESIS)
        for chunk in pending.chunks
    ]


def _attach_hypothesis(model: TranslationModel, chunk: Chunk, hypothesis: Hypothesis) -> DecodedChunk:
    positions = hypothesis.source_positions
    if len(chunk.input_ids) < len(chunk.sentence.token_ids):
        positions = [chunk.input_positions[position] if position >= 0 else -1 for position in positions]
    return DecodedChunk(chunk, hypothesis, model.tokenizer.get_token_texts(hypothesis.token_ids), positions)
