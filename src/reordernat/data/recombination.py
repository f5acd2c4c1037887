"""Sentence recombination: new source sentences for the teacher to translate, made from those of a corpus.

The teacher's output on its own training sentences shows a student little of how it translates unseen text.
"""

from collections.abc import Container, Iterator

import numpy as np

from reordernat.data.dataset import IndexedDataset
from reordernat.text.tokenizer import Tokenizer

MAX_TOTAL_PAIRS = 500_000
"""Recombination does not grow a corpus beyond this size."""


def count_recombined_sentences(pair_count: int, ratio: float) -> int:
    return max(0, min(round(pair_count * ratio), MAX_TOTAL_PAIRS - pair_count))


def recombine_sentences(
    source: IndexedDataset, tokenizer: Tokenizer, count: int, max_length: int, excluded: Container[str]
) -> Iterator[str]:
    """Yield up to `count` new sentences: one sentence up to some token, then another from that same token on."""
    if not count:
        return
    token_ids = source.values
    sentence_indices = np.repeat(np.arange(len(source)), source.lengths)
    positions_by_token = np.argsort(token_ids, kind="stable")
    frequencies = np.bincount(token_ids)
    token_offsets = frequencies.cumsum() - frequencies

    # Most samples are new. The rest repeat a sentence, as when the shared token is the first or the last.
    rng = np.random.default_rng(0)
    prefix_ends = rng.integers(len(token_ids), size=3 * count)
    shared_ids = token_ids[prefix_ends]
    suffix_starts = positions_by_token[token_offsets[shared_ids] + rng.integers(frequencies[shared_ids])]
    seen_hashes = {hash(tuple(sentence)) for sentence in source}
    for prefix_end, suffix_start in zip(prefix_ends, suffix_starts, strict=True):
        first, second = sentence_indices[prefix_end], sentence_indices[suffix_start]
        prefix = token_ids[source.offsets[first] : prefix_end]
        suffix = token_ids[suffix_start : source.offsets[second] + source.lengths[second]]
        sentence = (*prefix.tolist(), *suffix.tolist())
        is_new = hash(sentence) not in seen_hashes
        if is_new and len(sentence) <= max_length and (text := tokenizer.decode(sentence)) not in excluded:
            seen_hashes.add(hash(sentence))
            yield text
            count -= 1
            if not count:
                return
