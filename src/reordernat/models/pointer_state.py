"""The pointer's state, as a recurrence that is linear once each candidate's tables are computed.

On a CPU the cost of a search step is its number of operations, so the whole state is one vector. Selecting a candidate
multiplies the state by that candidate's gates and adds its updates. A ReLU and one matrix product then give the scores.
The state's width is a multiple of four, since the kernel for that product adds its terms in groups of four, and a
sentence's scores must not depend on the padding that follows them.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reordernat.constants import EOS, MAX_LENGTH_DELTA, NULL, PAD
from reordernat.models.layers import MASKED, CachedMaskDropout
from reordernat.models.pointer import PointerCandidates, get_column_indices


class LinearRecurrence(NamedTuple):
    initial_state: Tensor
    """[B, 1, width]"""
    gates: Tensor
    """[B, candidates, width]"""
    updates: Tensor
    """[B, candidates, width]"""
    weights: Tensor
    """[B, width, candidates]: maps the state to scores."""


def concatenate_recurrences(recurrences: Sequence[LinearRecurrence]) -> LinearRecurrence:
    """Return one recurrence whose scores are the sum of the scores of `recurrences`."""
    return LinearRecurrence(*map(torch.cat, zip(*recurrences, strict=True), (2, 2, 2, 1), strict=True))


class MinGRU(nn.Module):
    """A minimal GRU. Its gates depend on the selected candidate but not on the state, so a step is element-wise."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.input = nn.Linear(dim, 2 * dim)
        self.dropout = CachedMaskDropout()

    def forward(self, candidates: PointerCandidates) -> LinearRecurrence:
        gates, updates = self.input(self.dropout(candidates.values)).float().chunk(2, dim=2)
        return LinearRecurrence(updates[:, :1], gates.sigmoid(), updates, candidates.keys.float())


class CoverageModel(nn.Module):
    """Tracks four features of each candidate: unvisited, visit count, selected last, and selected last except for NULL.

    If `is_learned`, the features add to the scores, which a GRU's state does poorly in long sentences. Each unvisited
    candidate lowers the score of those that should follow it, which also delays EOS until every clause is translated.
    Each visit lowers a candidate's own score, which prevents loops. Otherwise they only enforce the required mask.

    Greedy search takes the most likely visit count of each candidate, and those counts sum to too few words. So in
    search, `coverage_penalty` lowers the score of unvisited candidates, and scales up the penalty for skipping any.
    """

    RANK = 32
    MAX_DISTANCE = 8
    initial_states: Tensor
    gates: Tensor
    updates: Tensor
    scales: Tensor
    search_bias: Tensor

    def __init__(self, dim: int, coverage_penalty: float, *, is_learned: bool) -> None:
        super().__init__()
        # The tables have a row for each relative position of two candidates, and again for each position from NULL.
        position_count = 2 * self.MAX_DISTANCE + 1
        is_self = (torch.arange(2 * position_count) % position_count == self.MAX_DISTANCE)[:, None]
        is_null = (torch.arange(2 * position_count) >= position_count)[:, None]
        scales = torch.where(is_self, torch.tensor([4.0, -4, 4, 4]), torch.tensor([-4.0, 0, 4, 4]))
        unvisited = torch.tensor([1.0, 0, 0, 0])
        search_bias = F.pad(torch.cat([scales * ~is_self * unvisited, is_self * -unvisited], dim=1), (4, 0))
        tables = {
            "initial_states": torch.tensor([[0.0, 0, 0, 0], [1, 0, 0, 0]]),
            "gates": torch.tensor([1.0, 1, 0, 0]) + is_null * torch.tensor([0, 0, 0, 1]),
            "updates": is_self * (torch.tensor([-1.0, 1, 1, 1]) - is_null * torch.tensor([0, 0, 0, 1])),
            "scales": torch.cat([is_self * torch.tensor([0, MASKED, 0, 0]), scales], dim=1),
            "search_bias": search_bias * coverage_penalty,
        }
        for name, table in tables.items():
            self.register_buffer(name, table, persistent=False)
        self.features = nn.Linear(dim, 5 * self.RANK) if is_learned else None
        if is_learned:
            self.position_bias = nn.Parameter(torch.zeros(2 * position_count, 2))

    def forward(self, candidates: PointerCandidates, required_mask: Tensor | None) -> LinearRecurrence:
        """Search passes `required_mask` [B, candidates], none of which is visited twice. Training passes None."""
        token_ids, indices = candidates.token_ids, get_column_indices(candidates.token_ids)
        table_rows = (indices + self.MAX_DISTANCE - indices[:, None]).clamp(0, 2 * self.MAX_DISTANCE)
        table_rows = torch.where(indices[:, None] == 0, table_rows + (2 * self.MAX_DISTANCE + 1), table_rows)
        table = self.scales
        if self.features:
            table = torch.cat([table, F.pad(self.position_bias * 8, (2, 0))], dim=1)
            if required_mask is not None:
                table = table + self.search_bias
        revisit_bias, scales, *position_bias = F.embedding(table_rows, table).mT.split(4, dim=1)  # Each [from, 4, to].
        if self.features:
            queries, keys = self.features(candidates.values).float().split([4 * self.RANK, self.RANK], dim=2)
            affinities = (queries.reshape(token_ids.shape[0], -1, self.RANK) @ keys.mT * self.RANK**-0.5).sigmoid()
            weights = affinities.unflatten(1, (-1, 4)) * scales + position_bias[0]
            if required_mask is not None:
                weights = weights + required_mask[:, None, None].float() * revisit_bias
        else:
            is_required = torch.zeros_like(token_ids) if required_mask is None else required_mask
            weights = is_required[:, None, None] * revisit_bias
        gates, updates = (
            F.embedding(table_rows, table).flatten(1).expand(token_ids.shape[0], -1, -1)
            for table in (self.gates, self.updates)
        )
        initial_state = F.embedding((token_ids != PAD).long(), self.initial_states).reshape(token_ids.shape[0], 1, -1)
        return LinearRecurrence(initial_state, gates, updates, weights.flatten(1, 2))


class _CandidateType(IntEnum):
    PADDING = 0
    MASKED = 1
    OPTIONAL = 2
    REQUIRED = 3
    EOS = 4
    NULL = 5


class DecodingConstraints(nn.Module):
    """The hard constraints of search, as counters. While a counter is positive, it masks some types of candidate."""

    table: Tensor

    def __init__(self, padding_width: int) -> None:
        """`padding_width` unused counters make the width of the whole state a multiple of four."""
        super().__init__()
        types = _CandidateType
        initial, gates, updates, masks = table = torch.zeros(4, len(types), 4 + padding_width)
        gates += 1
        constant, is_empty, required_count, excess_steps = range(4)
        initial[types.EOS, constant] = masks[[types.PADDING, types.MASKED], constant] = 1
        # EOS is masked until a source token is selected. The mask is halved, so the other constraints override it.
        initial[types.EOS, is_empty], updates[[types.OPTIONAL, types.REQUIRED], is_empty] = 1, -1
        masks[types.EOS, is_empty] = 0.5
        # EOS is masked until every required candidate is selected.
        initial[types.REQUIRED, required_count], updates[types.REQUIRED, required_count] = 1, -1
        masks[types.EOS, required_count] = 1
        # The limit is one optional step for each token that is not required, plus MAX_LENGTH_DELTA. EOS exceeds it.
        initial[[types.MASKED, types.OPTIONAL], excess_steps] = -1
        initial[types.EOS, excess_steps] = 1 - MAX_LENGTH_DELTA
        updates[types.OPTIONAL, excess_steps], updates[types.EOS, excess_steps] = 1, 1000
        masks[types.OPTIONAL, excess_steps] = 1
        table[:, types.NULL, excess_steps] = table[:, types.OPTIONAL, excess_steps]
        masks *= MASKED
        self.register_buffer("table", table, persistent=False)

    def forward(self, candidates: PointerCandidates, required_mask: Tensor) -> LinearRecurrence:
        types = torch.where(required_mask, int(_CandidateType.REQUIRED), int(_CandidateType.OPTIONAL))
        types = torch.where(candidates.mask, types, (candidates.token_ids != PAD).long())
        types = torch.where(candidates.token_ids == EOS, int(_CandidateType.EOS), types)
        types = torch.where(candidates.token_ids == NULL, int(_CandidateType.NULL), types)
        initial, gates, updates, masks = (F.embedding(types, self.table[index]) for index in range(4))
        return LinearRecurrence(initial.sum(1, keepdim=True), gates, updates, masks.mT)
