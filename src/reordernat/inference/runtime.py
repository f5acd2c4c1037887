"""The interface of a runtime, and the records that inference returns."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from reordernat.constants import PLACEHOLDERS

IntArray = NDArray[np.int64]


class BatchOutput(NamedTuple):
    """`models.base.ModelOutput` as NumPy arrays."""

    target: IntArray
    positions: IntArray
    log_probs: NDArray[np.float32]


class Hypothesis(NamedTuple):
    """The translation of one sentence."""

    token_ids: list[int]
    source_positions: list[int]
    """The source position of each token, or -1."""
    log_prob: float
    pointer_positions: list[int]
    """The source position of each decoder position that has one, however many tokens it generated."""


class Runtime(Protocol):
    @property
    def batch_tokens(self) -> int:
        """The batch size, in source tokens, at which the runtime is most efficient."""

    def translate(self, source: IntArray, length_offsets: IntArray) -> BatchOutput:
        """Translate `source` [B, n]. A model that predicts a length returns a row for each of `length_offsets`."""

    def score_targets(self, source: IntArray, target: IntArray) -> NDArray[np.float32]:
        """Return the teacher's log-probability of each token of `target` [B, k, m]."""


def get_placeholder_mask(source: Any) -> Any:
    """Mark the placeholders in an array or tensor of token ids. A pointer must select each exactly once."""
    return (source >= PLACEHOLDERS.start) & (source < PLACEHOLDERS.stop)
