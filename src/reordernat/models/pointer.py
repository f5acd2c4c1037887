"""The candidates that a reorderer can point at, with their keys and values.

A sentence of n tokens, EOS included, has n + 1 candidates. Pointer index 0 is NULL, and j is source position j - 1.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reordernat.constants import EOS, NULL, PAD
from reordernat.models.layers import MASKED, EncoderOutput, TiedEmbedding


class PointerCandidates(NamedTuple):
    token_ids: Tensor
    """[B, candidates]"""
    values: Tensor
    """[B, candidates, d]: the input of the reorderer and the decoder once a candidate is selected."""
    keys: Tensor
    """[B, d, candidates]"""
    mask: Tensor
    """[B, candidates]: whether each can be selected."""

    @property
    def bias(self) -> Tensor:
        """[B, 1, candidates]: `mask` as a term to add to the scores."""
        return torch.where(self.mask, 0.0, MASKED)[:, None]

    @property
    def row_offsets(self) -> Tensor:
        """[B, 1]: the row of each sentence's first candidate in the flattened batch."""
        return torch.arange(self.token_ids.shape[0], device=self.token_ids.device)[:, None] * self.token_ids.shape[1]

    @property
    def eos_index(self) -> Tensor:
        """[B, 1]: the pointer index of EOS."""
        return (self.token_ids == EOS).int().argmax(1, keepdim=True)

    def gather_rows(self, table: Tensor, indices: Tensor) -> Tensor:
        """Return the rows [B, m, width] of `table` [B, candidates, width] at the pointer `indices` [B, m]."""
        return F.embedding(indices + self.row_offsets, table.flatten(0, 1))


def get_column_indices(matrix: Tensor) -> Tensor:
    return torch.arange(matrix.shape[1], device=matrix.device)


def find_first_occurrences(token_ids: Tensor) -> Tensor:
    """For each of `token_ids` [B, candidates], return the first index in its row that has the same token."""
    return (token_ids[:, :, None] == token_ids[:, None, :]).int().argmax(2)


class EmbeddingPointer(nn.Module):
    """The paper's softmax over the sentence's distinct tokens (Eq. 20)."""

    def forward(
        self, embedding: TiedEmbedding, source: EncoderOutput, required_mask: Tensor | None
    ) -> PointerCandidates:
        token_ids = F.pad(source.token_ids, (1, 0), value=NULL)
        values = embedding(token_ids)
        is_first = find_first_occurrences(token_ids) == get_column_indices(token_ids)
        mask = (token_ids != PAD) & (is_first if required_mask is None else is_first | required_mask)
        return PointerCandidates(token_ids, values, values.mT / embedding.scale, mask)

    def get_gold_indices(self, candidates: PointerCandidates, alignment: Tensor) -> Tensor:
        return find_first_occurrences(candidates.token_ids).gather(1, alignment)


class ContextPointer(nn.Module):
    """A pointer whose keys are encoder states, so that two occurrences of a word are two candidates."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.null = nn.Parameter(torch.randn(dim))
        self.key = nn.Linear(dim, dim)

    def forward(
        self, embedding: TiedEmbedding, source: EncoderOutput, required_mask: Tensor | None
    ) -> PointerCandidates:
        token_ids = F.pad(source.token_ids, (1, 0), value=NULL)
        values = source.states + embedding(source.token_ids).to(source.states.dtype)
        values = torch.cat([self.null.to(values.dtype).expand(values.shape[0], 1, -1), values], dim=1)
        return PointerCandidates(token_ids, values, self.key(values).mT * (2 / embedding.scale), token_ids != PAD)

    def get_gold_indices(self, candidates: PointerCandidates, alignment: Tensor) -> Tensor:
        return alignment
