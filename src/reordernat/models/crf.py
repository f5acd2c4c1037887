"""A low-rank, locally normalized linear-chain CRF, which keeps adjacent tokens consistent after the parallel pass."""

from torch import Tensor, nn
from torch.nn import functional as F

from reordernat.constants import BOS
from reordernat.models.layers import CachedMaskDropout
from reordernat.models.packing import PackedLayout


class ChainCRF(nn.Module):
    """Rescores each position's top tokens given the previous token, and selects the best path through them."""

    WINDOW_RADIUS = 3

    def __init__(self, vocabulary_size: int, dim: int, rank: int) -> None:
        super().__init__()
        self.rank = rank
        self.context = nn.Linear(dim, rank)
        self.previous = nn.Embedding(vocabulary_size, rank)
        self.current = nn.Embedding(vocabulary_size, rank)
        nn.init.normal_(self.previous.weight, std=rank**-0.5)
        nn.init.normal_(self.current.weight, std=0.01)
        self.dropout = CachedMaskDropout()

    def compute_features(self, hidden: Tensor, token_ids: Tensor, layout: PackedLayout) -> Tensor:
        """Return [rows, k, rank]: `hidden` [rows, d] combined with each of the previous row's `token_ids` [rows, k]."""
        previous_ids = layout.pack(F.pad(layout.unpack(token_ids), (0, 0, 1, -1), value=BOS))
        return self.dropout((self.context(hidden)[:, None] + self.previous(previous_ids) * self.rank**0.5).relu())

    def select_tokens(
        self, hidden: Tensor, emissions: Tensor, token_ids: Tensor, layout: PackedLayout
    ) -> tuple[Tensor, Tensor]:
        """Return the best of each row's `token_ids` [rows, k], whose logits are `emissions`, and its log-probability.

        Each position takes its token from the best path through the `WINDOW_RADIUS` positions on either side. That
        needs no loop, and equals Viterbi decoding unless a more distant token matters.
        """
        logits = emissions[:, None] + self.compute_features(hidden, token_ids, layout) @ self.current(token_ids).mT
        # [B, m, from, to]
        transitions = layout.unpack(logits.float().log_softmax(2)) * layout.token_mask[:, :, None, None]

        def shift_positions(scores: Tensor, offset: int) -> Tensor:
            return F.pad(scores, (0, 0, offset, -offset))

        forward, backward = transitions.amax(2), shift_positions(transitions.amax(3), -1)
        for _ in range(self.WINDOW_RADIUS - 1):
            forward = (transitions + shift_positions(forward, 1)[..., None]).amax(2)
            backward = shift_positions((transitions + backward[:, :, None]).amax(3), -1)
        log_probs, best_indices = layout.pack(forward + backward).log_softmax(1).topk(1)
        return token_ids.gather(1, best_indices).squeeze(1), log_probs.squeeze(1)
