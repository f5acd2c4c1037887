"""The lexical shortlist: the tokens that a position can start with, given the source token that it points at."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reordernat.constants import EOS, NULL, PAD
from reordernat.models.base import Batch

_PRUNING_FACTOR = 8
"""During counting, each source token keeps this multiple of its final number of target tokens."""
_NEIGHBOR_WEIGHT = 0.05
"""The count for the source tokens adjacent to the aligned one, since pointer and aligner can be off by one."""


class LexicalShortlist(nn.Module):
    token_ids: Tensor
    """[vocabulary, size]"""

    def __init__(self, vocabulary_size: int, size: int) -> None:
        super().__init__()
        dtype = torch.int16 if vocabulary_size <= 1 << 15 else torch.int32
        last_ids = torch.arange(vocabulary_size - size, vocabulary_size)
        self.register_buffer("token_ids", last_ids.repeat(vocabulary_size, 1).to(dtype))

    def forward(self, source_ids: Tensor) -> Tensor:
        return F.embedding(source_ids, self.token_ids).long()

    def _prune_pairs(self, pairs: Tensor, counts: Tensor, size: int) -> tuple[Tensor, Tensor]:
        """Sum the `counts` of equal `pairs`, and keep the `size` most frequent for each source token.

        A pair is encoded as source id * vocabulary size + target id.
        """
        pairs, inverse = pairs.unique(return_inverse=True)
        counts, order = counts.new_zeros(len(pairs)).index_add(0, inverse, counts).sort(descending=True, stable=True)
        source_ids, source_order = (pairs[order] // len(self.token_ids)).sort(stable=True)
        ranks = torch.arange(len(source_ids)) - torch.searchsorted(source_ids, source_ids)
        selected_indices = source_order[ranks < size]
        return pairs[order[selected_indices]], counts[selected_indices]

    def fit(self, batches: Iterable[Batch], output_mask: Tensor, *, keep_existing: bool = False) -> None:
        """Fill each token's list with NULL, itself, its most frequent translations, then the most frequent tokens.

        Only tokens in `output_mask` [vocabulary] are listed. With `keep_existing`, the first half of each list is
        kept, and only observed translations replace the second half.
        """
        vocabulary_size, size = self.token_ids.shape
        all_ids = torch.arange(vocabulary_size)
        pairs = (all_ids[:, None] * vocabulary_size + self.token_ids[:, : size * keep_existing]).flatten()
        ranks = torch.arange(size * keep_existing, dtype=torch.float64)
        counts = (torch.where(ranks < size // 2, 1e9, 0.9) * (1 - ranks / (2 * size))).repeat(vocabulary_size)
        frequencies = torch.zeros(vocabulary_size, dtype=torch.float64)
        for source, target, alignment in batches:
            assert alignment is not None
            token_mask = (target != PAD) & (target != EOS) & output_mask[target]
            frequencies += target[token_mask].bincount(minlength=vocabulary_size)
            candidate_ids = F.pad(source, (1, 1), value=NULL)
            for offset, weight in ((0, 1.0), (-1, _NEIGHBOR_WEIGHT), (1, _NEIGHBOR_WEIGHT)):
                source_ids = candidate_ids.gather(1, (alignment + offset).clamp(min=0))
                observed = (source_ids * vocabulary_size + target)[token_mask]
                pairs = torch.cat([pairs, observed])
                counts = torch.cat([counts, counts.new_full(observed.shape, weight)])
            pairs, counts = self._prune_pairs(pairs, counts, _PRUNING_FACTOR * size)

        unigram = (frequencies + 1) * output_mask / (frequencies.sum() + vocabulary_size)
        frequent_weights, frequent_ids = (tensor.expand(vocabulary_size, -1) for tensor in unigram.topk(size))
        required_ids = torch.stack([all_ids, torch.full_like(all_ids, NULL)], dim=1)
        default_pairs = all_ids[:, None] * vocabulary_size + torch.cat([required_ids, frequent_ids], dim=1)
        weights = torch.cat([torch.where(output_mask[required_ids], torch.inf, -1.0), frequent_weights], dim=1)
        pairs, counts = torch.cat([pairs, default_pairs.flatten()]), torch.cat([counts, weights.flatten()])
        self.token_ids.copy_((self._prune_pairs(pairs, counts, size)[0] % vocabulary_size).view(vocabulary_size, size))
