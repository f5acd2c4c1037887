"""Word alignment with IBM Model 2 or an HMM, from which pseudo-translations are built (Appendix B).

A batch is a grid [B, m, n + 1] of target tokens against NULL and the source tokens. A distortion model turns the
grid's translation probabilities into the posterior of each alignment.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from reordernat.constants import PAD
from reordernat.data.dataset import IndexedDataset, TokenizedCorpus
from reordernat.inference.runtime import IntArray

MAX_SENTENCE_LENGTH = 1000
_NULL_PROBABILITY = 0.08
_PRIOR_TRANSLATION_COUNT = 10
"""The number of translations of a source token that the prior assumes, since a sketch cannot count them."""
_MAX_BATCH_CELLS = 300_000
_WINDOW_SIZE = 100_000


class _AlignmentBatch(NamedTuple):
    source: Tensor
    """[B, n + 1]. Column 0 represents NULL, and holds PAD."""
    target: Tensor
    """[B, m]"""


class CorpusSample(NamedTuple):
    corpus: TokenizedCorpus
    indices: IntArray

    @property
    def lengths(self) -> IntArray:
        """[2, pairs]: the lengths of the sources and of the targets."""
        sides = self.corpus.source, self.corpus.target
        return np.stack([side.lengths[self.indices] for side in sides]).astype(np.int64)

    def iter_batches(self) -> Iterator[tuple[IntArray, _AlignmentBatch]]:
        """Yield batches of pairs of similar length, with their indices. A pair with an empty side is skipped."""
        lengths = self.lengths
        order = np.lexsort(lengths // [[1], [4]])
        order = order[lengths.min(0)[order] > 0]
        while len(order):
            max_size = _MAX_BATCH_CELLS // (lengths[:, order[0]] + 1).prod() + 1
            cells = (np.maximum.accumulate(lengths[:, order[:max_size]], axis=1) + 1).prod(0)
            size = max(1, (cells * np.arange(1, len(cells) + 1) <= _MAX_BATCH_CELLS).sum())
            indices, order = self.indices[order[:size]], order[size:]
            source, target = (
                torch.from_numpy(side.gather_rows(indices, PAD))[:, :-1]
                for side in (self.corpus.source, self.corpus.target)
            )
            yield indices, _AlignmentBatch(F.pad(source, (1, 0), value=PAD), target)


class _TranslationTable:
    """p(target | source), estimated by variational Bayes. The counts are a count-min sketch, which bounds memory."""

    PRIOR = 0.01

    def __init__(self, vocabulary_size: int, cell_count: int) -> None:
        size = 1 << min(cell_count.bit_length() + 1, 24)
        self._hash_codes = torch.randint(size, (2, 2, vocabulary_size), generator=torch.Generator().manual_seed(0))
        # NumPy allocates huge pages, which random access needs.
        self._counts, self._weights = (torch.from_numpy(np.full((2, size), value, np.float32)) for value in (0, 1))
        self._source_totals, self._source_scales = torch.zeros(vocabulary_size), torch.ones(vocabulary_size)

    def get_buckets(self, batch: _AlignmentBatch) -> list[Tensor]:
        """Return the bucket of each cell of the grid, for each row of the sketch."""
        return [rows[batch.target][:, :, None] ^ columns[batch.source][:, None] for rows, columns in self._hash_codes]

    def get_probabilities(self, batch: _AlignmentBatch, buckets: list[Tensor]) -> Tensor:
        weights = torch.minimum(*map(torch.take, self._weights, buckets, strict=True))
        return (weights * self._source_scales[batch.source][:, None]).clamp(min=1e-9)

    def add_counts(self, batch: _AlignmentBatch, buckets: list[Tensor], posterior: Tensor) -> None:
        for counts, row_buckets in zip(self._counts, buckets, strict=True):
            counts.index_add_(0, row_buckets.flatten(), posterior.flatten())
        self._source_totals.index_add_(0, batch.source.flatten(), posterior.sum(1).flatten())

    def update_parameters(self) -> None:
        self._weights.copy_(self._counts).add_(self.PRIOR).digamma_().clamp_(min=-30).exp_()
        self._source_scales = (-(self._source_totals + _PRIOR_TRANSLATION_COUNT * self.PRIOR).digamma()).exp()
        self._counts.zero_()
        self._source_totals.zero_()


class _BidirectionalTranslationTable(_TranslationTable):
    """Also weights each cell by p(source | target), relative to the best target token for that source token.

    Otherwise a verb that has moved far is aligned to the noun before it, although that noun has its own translation.
    """

    PRIOR = 0.3
    IDENTITY_WEIGHT = 10
    """The factor for a token that translates to itself, as names and punctuation do."""
    NULL_WEIGHT = 0.3
    """The reverse weight of NULL for every target token. The best weight for a source token is 1."""

    def __init__(self, vocabulary_size: int, cell_count: int) -> None:
        super().__init__(vocabulary_size, cell_count)
        self._target_counts, self._target_scales = torch.zeros(vocabulary_size), torch.ones(vocabulary_size)

    def get_probabilities(self, batch: _AlignmentBatch, buckets: list[Tensor]) -> Tensor:
        forward, target = super().get_probabilities(batch, buckets), batch.target[:, :, None]
        forward = torch.where(target == batch.source[:, None], forward * self.IDENTITY_WEIGHT, forward)
        reverse = forward * (self._target_scales[target] * (target != PAD))
        reverse_weights = (reverse / reverse.amax(1, True)).sqrt()
        reverse_weights[:, :, 0] = self.NULL_WEIGHT
        return (forward * reverse_weights).clamp(min=1e-12)

    def add_counts(self, batch: _AlignmentBatch, buckets: list[Tensor], posterior: Tensor) -> None:
        super().add_counts(batch, buckets, posterior)
        self._target_counts += batch.target.flatten().bincount(minlength=len(self._target_counts))

    def update_parameters(self) -> None:
        super().update_parameters()
        self._target_scales = 1 / (self._target_counts + 1)
        self._target_counts.zero_()


class _DiagonalPrior:
    """The distortion model of fast_align: a learned tension concentrates alignments near the diagonal."""

    def __init__(self) -> None:
        self._tension, self._distance_sums = 4.0, torch.zeros(2, dtype=torch.float64)

    def compute_posterior(self, batch: _AlignmentBatch, probabilities: Tensor) -> Tensor:
        source_mask, target_mask = batch.source[:, None, 1:] != PAD, batch.target[:, :, None] != PAD
        source_positions = source_mask.cumsum(2) / source_mask.sum(2, True)
        distances = (source_positions - target_mask.cumsum(1) / target_mask.sum(1, True)).abs()
        prior = F.normalize((-self._tension * distances).exp() * source_mask, p=1, dim=2)
        joint = F.pad(prior * (1 - _NULL_PROBABILITY), (1, 0), value=_NULL_PROBABILITY) * probabilities
        posterior = joint / joint.sum(2, True) * target_mask
        aligned = posterior[:, :, 1:]
        distributions = prior * aligned.sum(2, True), aligned
        self._distance_sums += torch.stack([(weights * distances).sum() for weights in distributions])
        return posterior

    def update_parameters(self) -> None:
        expected, observed = self._distance_sums.tolist()
        self._tension = min(self._tension * (expected + 1e-9) / (observed + 1e-9), 14.0)
        self._distance_sums.zero_()


class _HmmTransitions:
    """An HMM (Vogel et al. 1996): an alignment depends on its jump from the previous one. NULL keeps the position."""

    MIN_WEIGHT = 0.02
    """High enough for a verb to be aligned from far away, which puts it on the right shortlist."""

    def __init__(self) -> None:
        jumps = torch.arange(-MAX_SENTENCE_LENGTH, MAX_SENTENCE_LENGTH + 1)
        self._jump_weights = (0.7 ** (jumps - 1).abs() / 5 + self.MIN_WEIGHT).requires_grad_()

    def compute_posterior(self, batch: _AlignmentBatch, probabilities: Tensor) -> Tensor:
        """Run the forward algorithm. A factor's expected count is itself times the log-likelihood's gradient by it."""
        positions, source_mask = torch.arange(batch.source.shape[1]), (batch.source != PAD).float()
        transitions = self._jump_weights[positions - positions[:, None] + MAX_SENTENCE_LENGTH]
        scales = (1 - _NULL_PROBABILITY) / (source_mask @ transitions.detach().T)
        state, normalizers = (positions == 0).expand_as(source_mask).float(), []
        for emissions in probabilities.requires_grad_().unbind(1):
            aligned_state = (state * scales) @ transitions * (emissions * source_mask)
            state = aligned_state + state * (emissions[:, :1] * _NULL_PROBABILITY)
            normalizers.append(state.sum(1, True))
            state = state / normalizers[-1]
        (torch.cat(normalizers, 1).log() * (batch.target != PAD)).sum().backward()
        assert probabilities.grad is not None
        return probabilities.detach() * probabilities.grad

    def update_parameters(self) -> None:
        if self._jump_weights.grad is not None:
            counts = self._jump_weights.detach() * self._jump_weights.grad
            self._jump_weights = (F.normalize(counts, p=1, dim=0) + self.MIN_WEIGHT).requires_grad_()


class WordAligner:
    """Aligns each target token to one source token or to NULL. The constructor trains it on `samples` with EM."""

    def __init__(self, samples: Sequence[CorpusSample], vocabulary_size: int, *, use_hmm: bool) -> None:
        cell_count = sum(int(sample.lengths.prod(0).sum()) for sample in samples)
        self._table = (_BidirectionalTranslationTable if use_hmm else _TranslationTable)(vocabulary_size, cell_count)
        diagonal_prior = _DiagonalPrior()
        self._distortion = _HmmTransitions() if use_hmm else diagonal_prior
        for distortion in [diagonal_prior] * 2 + [self._distortion] * (3 if use_hmm else 2):
            for _, batch in chain.from_iterable(sample.iter_batches() for sample in samples):
                buckets = self._table.get_buckets(batch)
                posterior = distortion.compute_posterior(batch, self._table.get_probabilities(batch, buckets))
                self._table.add_counts(batch, buckets, posterior)
            self._table.update_parameters()
            distortion.update_parameters()

    def align_corpus(self, corpus: TokenizedCorpus) -> Iterator[list[int]]:
        """Yield, for each pair in order, the source position of each target token, counted from 1; 0 for NULL."""
        for start in range(0, len(corpus), _WINDOW_SIZE):
            window = np.arange(start, min(start + _WINDOW_SIZE, len(corpus)))
            alignments: dict[int, list[int]] = {}
            for indices, batch in CorpusSample(corpus, window).iter_batches():
                probabilities = self._table.get_probabilities(batch, self._table.get_buckets(batch))
                best_positions = self._distortion.compute_posterior(batch, probabilities).argmax(2)
                alignments.update(zip(indices.tolist(), best_positions.tolist(), strict=True))
            for index, length in zip(window.tolist(), corpus.target.lengths[window].tolist(), strict=True):
                yield alignments[index][:length] if index in alignments else [0] * length


def align_words(pairs: Iterable[Sequence[Sequence[str]]], *, use_hmm: bool) -> Iterator[list[int]]:
    """Train an aligner on `pairs` of word lists, and align them."""
    word_ids = {"": PAD}
    encoded = [[[word_ids.setdefault(word, len(word_ids)) for word in side] for side in pair] for pair in pairs]
    corpus = TokenizedCorpus(*(IndexedDataset.from_sequences(pair[side] for pair in encoded) for side in (0, 1)))
    aligner = WordAligner([CorpusSample(corpus, np.arange(len(corpus)))], len(word_ids), use_hmm=use_hmm)
    return aligner.align_corpus(corpus)
