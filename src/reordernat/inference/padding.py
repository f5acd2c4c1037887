"""Conversion between sequences of token ids and padded arrays."""

from collections.abc import Sequence

import numpy as np

from reordernat.constants import EOS, PAD
from reordernat.inference.runtime import BatchOutput, Hypothesis, IntArray


def pad_batch(sequences: Sequence[Sequence[int]]) -> IntArray:
    """Return an array with a row for each of `sequences`: its values, then EOS, then padding."""
    width = max(map(len, sequences))
    return np.array([[*values, EOS, *[PAD] * (width - len(values))] for values in sequences], np.int64)


def split_hypotheses(output: BatchOutput) -> list[Hypothesis]:
    """Return each row of `output` without its padding."""
    target, positions, log_probs = output
    rows, columns, _ = token_indices = target.nonzero()
    token_ids, source_positions = target[token_indices].tolist(), positions[rows, columns].tolist()
    lengths = np.bincount(rows, minlength=len(target)).tolist()
    hypotheses, start = [], 0
    for length, row_log_probs, row_positions in zip(lengths, log_probs.tolist(), positions.tolist(), strict=True):
        tokens = slice(start, start + length)
        pointer_positions = [position for position in row_positions if position >= 0]
        hypotheses.append(
            Hypothesis(token_ids[tokens], source_positions[tokens], sum(row_log_probs), pointer_positions)
        )
        start += length
    return hypotheses
