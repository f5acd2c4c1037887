"""Batch layouts. Position-wise layers can skip the padding if it is packed away."""

import torch
from torch import Tensor

from reordernat.models.control_flow import ControlFlow


class PaddedLayout:
    """The identity layout, which keeps the padding."""

    def pack(self, padded: Tensor) -> Tensor:
        return padded

    def unpack(self, packed: Tensor) -> Tensor:
        return packed


PADDED_LAYOUT = PaddedLayout()


class PackedLayout(PaddedLayout):
    """One row for each token. Sources of equal length have targets of many lengths, so decoders see much padding."""

    def __init__(self, token_mask: Tensor, control_flow: ControlFlow) -> None:
        self.token_mask = token_mask
        flat_mask = token_mask.flatten()
        self._pack_indices = control_flow.select_rows(flat_mask)
        row_indices = torch.arange(self._pack_indices.shape[0], device=token_mask.device)
        self._unpack_indices = (
            torch.zeros_like(flat_mask, dtype=torch.int64)
            .scatter(0, self._pack_indices, row_indices)
            .view(token_mask.shape)
        )

    def pack(self, padded: Tensor) -> Tensor:
        """Convert [B, m, ...] to [rows, ...], with a row for at least each position of `token_mask`."""
        return _gather_rows(padded.flatten(0, 1), self._pack_indices)

    def unpack(self, packed: Tensor) -> Tensor:
        """Convert [rows, ...] back to [B, m, ...]. The values at padding positions are arbitrary."""
        return _gather_rows(packed, self._unpack_indices)


def _gather_rows(table: Tensor, indices: Tensor) -> Tensor:
    # On a CPU, the gradient of an embedding is much faster than that of indexing.
    return torch.embedding(table, indices) if table.requires_grad and table.ndim == 2 else table[indices]
