"""Length parallel decoding (LPD): decode several target lengths, and let the teacher select one."""

import numpy as np

from reordernat.constants import MAX_LENGTH_DELTA, MAX_SOURCE_LENGTH
from reordernat.inference.padding import pad_batch, split_hypotheses
from reordernat.inference.runtime import Hypothesis, IntArray, Runtime


def decode_with_lpd(runtime: Runtime, source: IntArray, length_count: int) -> list[Hypothesis]:
    """Decode `source` [B, n] at `length_count` lengths around the predicted one. Return each sentence's best."""
    length_offsets = np.arange(length_count, dtype=np.int64) - length_count // 2
    candidates = split_hypotheses(runtime.translate(source, length_offsets))
    target = pad_batch([candidate.token_ids[: MAX_SOURCE_LENGTH + MAX_LENGTH_DELTA] for candidate in candidates])
    log_probs = runtime.score_targets(source, target.reshape(len(source), length_count, -1))
    # Unlike `sum`, a cumulative sum adds in an order that does not depend on the padding.
    best_indices = log_probs.cumsum(2)[..., -1].argmax(1).tolist()
    return [candidates[row * length_count + index] for row, index in enumerate(best_indices)]
