"""Training the decoder on insertion errors that are sampled from the pointer.

A pointer that is unsure of a source word's fertility sometimes selects it once too often. A decoder trained only on
gold orders fills that position with a repetition. One trained on such errors generates NULL, which is dropped.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from reordernat.models.pointer import get_column_indices
from reordernat.models.reorderers import ReordererOutput


class InsertionNoise(NamedTuple):
    """The steps to insert into a gold order."""

    indices: Tensor
    """[B, m]: the pointer index sampled at each step."""
    mask: Tensor
    """[B, m]: whether that index is inserted before the step."""

    def insert(self, gold: Tensor, values: Tensor | int) -> Tensor:
        """Return `gold` [B, m, ...] with `values` at the inserted steps, padded with zeros."""
        columns = get_column_indices(self.mask) + self.mask.cumsum(1)
        rows = torch.arange(len(gold), device=gold.device)[:, None].expand_as(columns)
        noisy = gold.new_zeros(len(gold), int(columns.max()) + 1, *gold.shape[2:])
        noisy[rows, columns] = gold
        noisy[rows[self.mask], columns[self.mask] - 1] = values[self.mask] if isinstance(values, Tensor) else values
        return noisy


def sample_insertion_noise(order: ReordererOutput, rate: float) -> InsertionNoise:
    """Sample the pointer at each step of the gold `order`.

    A wrong sample of NULL or of an index selected earlier is inserted with probability `rate`.
    """
    assert order.scores is not None
    sampled = (order.scores.detach().float() - torch.empty_like(order.scores).exponential_().log()).argmax(2)
    steps = get_column_indices(sampled)
    was_selected = ((sampled[:, :, None] == order.indices[:, None, :]) & (steps[:, None] > steps)).any(2)
    is_kept = F.pad(order.token_mask[:, :-1], (1, 0)) & (torch.rand(sampled.shape, device=sampled.device) < rate)
    return InsertionNoise(sampled, (was_selected | (sampled == 0)) & (sampled != order.indices) & is_kept)
