"""Training batches by token count. A batch is a function of the seed and the step alone."""

from collections.abc import Iterator

import numpy as np

from reordernat.data.dataset import TokenizedCorpus
from reordernat.inference.runtime import IntArray
from reordernat.models.base import Batch


class TokenBatchSampler:
    def __init__(self, corpus: TokenizedCorpus, batch_tokens: int, seed: int) -> None:
        self.corpus, self._seed = corpus, seed
        # By target length, then by source length in alternating directions, so that neighbors match on both sides.
        source_lengths, target_lengths = corpus.source.lengths, corpus.target.lengths.astype(np.int64)
        self._sort_keys = target_lengths * 1024 + np.where(target_lengths % 2, source_lengths, 1023 - source_lengths)
        # Epochs differ only in how ties are broken, so they all have the same batch boundaries.
        cumulative_tokens = (np.sort(target_lengths) + 1).cumsum()
        batch_count = min(-(-int(cumulative_tokens[-1]) // batch_tokens), len(corpus))
        boundaries = np.searchsorted(cumulative_tokens, np.arange(1, batch_count) * cumulative_tokens[-1] / batch_count)
        self._boundaries = np.unique([0, *boundaries, len(corpus)])
        self._epoch = -1

    def __len__(self) -> int:
        """The number of steps in an epoch."""
        return len(self._boundaries) - 1

    def get_indices(self, step: int) -> IntArray:
        """Return the indices of the pairs in the batch for `step`."""
        epoch, step_in_epoch = divmod(step, len(self))
        if epoch != self._epoch:
            rng = np.random.default_rng([self._seed, epoch])
            self._pair_order = np.lexsort((rng.random(len(self._sort_keys)), self._sort_keys))
            self._batch_order = rng.permutation(len(self))
            self._epoch = epoch
        batch = self._batch_order[step_in_epoch]
        return self._pair_order[self._boundaries[batch] : self._boundaries[batch + 1]]

    def count_target_tokens(self, indices: IntArray) -> int:
        """Count the target tokens of a batch, including EOS."""
        return int(self.corpus.target.lengths[indices].sum()) + len(indices)

    def split_microbatches(self, indices: IntArray, max_tokens: int, min_count: int = 1) -> list[IntArray]:
        """Split a batch into at least `min_count` microbatches of at most about `max_tokens` padded tokens a side.

        The count is a power of two, so that it is the same for any usual number of processes up to it.
        """
        max_length = max(self.corpus.source.lengths[indices].max(), self.corpus.target.lengths[indices].max()) + 1
        count = 1 << ((len(indices) * int(max_length) - 1) // max_tokens).bit_length()
        return np.array_split(indices, min(max(count, min_count), len(indices)))

    def iter_epoch(self) -> Iterator[Batch]:
        """Yield every pair once, in shuffled batches that are at most about half padding."""
        for indices in map(self.get_indices, range(len(self))):
            yield from map(
                self.corpus.get_batch, self.split_microbatches(indices, 2 * self.count_target_tokens(indices))
            )
