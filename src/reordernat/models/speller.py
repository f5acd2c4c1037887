"""Generating whole words from a parallel decoder.

If every token needs its own position, the reorderer must predict a word's length before the word is chosen, and after
a wrong prediction the decoder mixes tokens of different words. So a position stands for a word: the decoder generates
its first token, and the speller generates the remaining tokens of all words in parallel.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reordernat.constants import EOS, PAD, PLACEHOLDERS
from reordernat.models.base import Batch
from reordernat.models.control_flow import ControlFlow, Tensors
from reordernat.models.layers import CachedMaskDropout, TiedEmbedding
from reordernat.models.loss import compute_vocabulary_loss
from reordernat.models.pointer import PointerCandidates, get_column_indices

MAX_WORD_TOKENS = 8
"""A longer word takes more than one position."""

_TOP_K = 4
_LEXICON_BUCKETS_PER_TOKEN = 127
_HASH_MULTIPLIER = 1_000_003
_WORD_FLAG, _PREFIX_FLAG = 1, 2


def _get_next_rows(candidates: PointerCandidates) -> Tensor:
    """For each row of the flattened `candidates`, return the row of the next source token, for copying names."""
    has_next = candidates.token_ids > EOS
    return (candidates.row_offsets + get_column_indices(has_next) + has_next).flatten()


class Speller(nn.Module):
    is_continuation: Tensor
    """[vocabulary]: whether each token continues the preceding word."""
    continuation_ids: Tensor
    """The ids of those tokens."""
    lexicon: Tensor
    """A hash table with flags for each word of the training targets, and for each of its prefixes."""
    continuation_bias: Tensor
    """The bias of the continuation logit for each combination of lexicon flags."""

    def __init__(self, vocabulary_size: int, dim: int, oov_penalty: float) -> None:
        super().__init__()
        self.oov_penalty = oov_penalty
        self.input = nn.Linear(2 * dim, dim)
        self.continuation = nn.Linear(dim, 1)
        self.output = nn.Linear(2 * dim, dim)
        self.norm = nn.LayerNorm(dim)
        self.dropout = CachedMaskDropout()
        self.register_buffer("is_continuation", torch.zeros(vocabulary_size, dtype=torch.bool))
        self.register_buffer("continuation_ids", torch.zeros(0, dtype=torch.int64), persistent=False)
        self.register_buffer("lexicon", torch.zeros(vocabulary_size * _LEXICON_BUCKETS_PER_TOKEN, dtype=torch.uint8))
        self.register_buffer("continuation_bias", torch.tensor([0, -oov_penalty, oov_penalty, 0]), persistent=False)
        self.register_load_state_dict_post_hook(Speller._update_continuation_ids)

    def _update_continuation_ids(self, *_: object) -> None:
        self.continuation_ids = self.is_continuation.nonzero()[:, 0]

    def _extend_hashes(self, prefix_hashes: Tensor, token_ids: Tensor) -> Tensor:
        return (prefix_hashes * _HASH_MULTIPLIER + token_ids).fmod(self.lexicon.shape[0])

    def set_continuation_tokens(self, token_ids: Sequence[int], *, use_lexicon: bool) -> None:
        """Set the tokens that continue a word. Without `use_lexicon`, every sequence of them is a known word."""
        self.is_continuation[list(token_ids)] = True
        self.lexicon.fill_(0 if use_lexicon else _WORD_FLAG | _PREFIX_FLAG)
        self._update_continuation_ids()

    def extend_lexicon(self, targets: Iterable[Tensor]) -> None:
        """Add the words of `targets`, which are padded batches [B, m] of token ids."""
        for target in targets:
            words = self.group_words(Batch(target, target))[1].flatten(0, 1)
            hashes = torch.zeros_like(words[:, 0])
            for token_ids, next_ids in zip(words.T, F.pad(words[:, 1:], (0, 1)).T, strict=True):
                hashes = self._extend_hashes(hashes, token_ids)
                self.lexicon[hashes[(token_ids != PAD) & (next_ids == PAD)]] |= _WORD_FLAG
                self.lexicon[hashes[next_ids != PAD]] |= _PREFIX_FLAG

    def group_words(self, batch: Batch) -> tuple[Batch, Tensor]:
        """Return `batch` with only each word's first token, and all target tokens as [B, words, MAX_WORD_TOKENS]."""
        target = batch.target
        columns = get_column_indices(target)
        follows_placeholder = F.pad(target[:, :-1] < PLACEHOLDERS.stop, (1, 0))
        word_starts = (columns * (~self.is_continuation[target] | follows_placeholder)).cummax(1).values
        offsets = (columns - word_starts) % MAX_WORD_TOKENS
        word_indices = ((offsets == 0) & (target != PAD)).cumsum(1) - 1
        word_count = int(word_indices.max()) + 1
        indices = torch.where(target == PAD, word_count * MAX_WORD_TOKENS, word_indices * MAX_WORD_TOKENS + offsets)

        def scatter_to_words(values: Tensor) -> Tensor:
            flat = values.new_zeros(len(values), word_count * MAX_WORD_TOKENS + 1).scatter(1, indices, values)
            return flat[:, :-1].unflatten(1, (word_count, MAX_WORD_TOKENS))

        words = scatter_to_words(target)
        alignment = None if batch.alignment is None else scatter_to_words(batch.alignment)[..., 0]
        return Batch(batch.source, words[..., 0], alignment), words

    def _encode_token(self, state: Tensor, embedded: Tensor, next_source: Tensor) -> tuple[Tensor, Tensor]:
        """Return the features for `_update_state` after the `embedded` token, and the logit that the word continues."""
        inner = self.input(self.dropout(torch.cat([state, embedded.to(next_source.dtype) + next_source], dim=1))).relu()
        return torch.cat([inner, next_source], dim=1), self.continuation(self.dropout(inner)).float().squeeze(1)

    def _update_state(self, state: Tensor, features: Tensor) -> Tensor:
        """Return the state that predicts the next token."""
        return self.norm(state + self.output(self.dropout(features))).to(state.dtype)

    def compute_loss(
        self,
        embedding: TiedEmbedding,
        state: Tensor,
        candidates: PointerCandidates,
        candidate_rows: Tensor,
        words: Tensor,
        label_smoothing: float,
    ) -> Tensor:
        """Return the loss of the non-initial tokens and of the lengths of `words` [rows, MAX_WORD_TOKENS].

        `candidate_rows` [rows] indexes the flattened candidate that each word points at.
        """
        lengths, order = (words != PAD).sum(1).sort(descending=True, stable=True)
        words, candidate_rows, state = F.pad(words[order], (0, 1)), candidate_rows[order], state.index_select(0, order)
        word_counts = (lengths[:, None] > torch.arange(MAX_WORD_TOKENS + 1, device=words.device)).sum(0).tolist()
        next_rows, source_rows = _get_next_rows(candidates), [candidate_rows]
        for word_count in word_counts[:-1]:
            source_rows.append(next_rows[source_rows[-1][:word_count]])
        # One lookup for all offsets, since the gradient of each lookup is as large as its table.
        token_mask = words.T != PAD
        embedded = embedding(words.T[token_mask]).split(word_counts)
        next_sources = F.embedding(torch.cat(source_rows[1:]), candidates.values.flatten(0, 1)).split(word_counts[:-1])
        states, continuation_logits = [], []
        for offset, (word_count, next_count) in enumerate(pairwise(word_counts)):
            if word_count:
                features, logits = self._encode_token(state, embedded[offset], next_sources[offset])
                states.append(state := self._update_state(state[:next_count], features[:next_count]))
                continuation_logits.append(logits)
        labels = token_mask[1:][token_mask[:-1]] * 0.98 + 0.01
        length_loss = F.binary_cross_entropy_with_logits(torch.cat(continuation_logits), labels, reduction="sum")
        table = embedding.weight.index_select(0, self.continuation_ids)
        target = torch.searchsorted(self.continuation_ids, words.T[1:][token_mask[1:]])
        return length_loss + compute_vocabulary_loss([(torch.cat(states), table)], target, label_smoothing)

    def complete_words(
        self,
        embedding: TiedEmbedding,
        hidden: Tensor,
        candidates: PointerCandidates,
        candidate_rows: Tensor,
        first_ids: Tensor,
        log_probs: Tensor,
        is_active: Tensor,
        control_flow: ControlFlow,
    ) -> tuple[Tensor, Tensor]:
        """Greedily extend the active words from `first_ids` [rows]. Return the words [rows, k] and their `log_probs`.

        A token that leaves the lexicon has `oov_penalty` subtracted from its logit, unless it copies the source.
        """
        next_rows, source_values = _get_next_rows(candidates), candidates.values.flatten(0, 1)
        source_ids, padding = candidates.token_ids.flatten(), torch.zeros_like(first_ids)

        def select_continuing_words(
            word_indices: Tensor, rows: Tensor, token_ids: Tensor, hashes: Tensor, state: Tensor, is_active: Tensor
        ) -> Tensors:
            """Return the loop state of the words whose continuation logit, with the lexicon bias, is positive."""
            lexicon_bias = self.continuation_bias[self.lexicon[hashes].long()]
            lexicon_bias = torch.where(token_ids == source_ids[rows], 0.0, lexicon_bias)
            rows = next_rows[rows]
            features, continuation_logits = self._encode_token(state, embedding(token_ids), source_values[rows])
            is_active = is_active & (continuation_logits + lexicon_bias > 0)
            active_indices = control_flow.select_rows(is_active)
            return tuple(tensor[active_indices] for tensor in (word_indices, rows, hashes, state, features, is_active))

        def run_step(loop_state: Tensors) -> tuple[Tensors, Tensors, Tensor]:
            log_probs, word_indices, rows, hashes, state, features, is_active = loop_state
            state = self._update_state(state, features)
            logits, top_indices = embedding(state, self.continuation_ids).float().topk(_TOP_K)
            top_ids = self.continuation_ids[top_indices]
            hashes = self._extend_hashes(hashes[:, None], top_ids)
            is_known = self.lexicon[hashes].bool() | (top_ids == source_ids[rows][:, None])
            best_log_probs, best = torch.where(is_known, logits, logits - self.oov_penalty).log_softmax(1).topk(1)
            token_ids, hashes = (tensor.gather(1, best).squeeze(1) for tensor in (top_ids, hashes))
            log_probs = log_probs.scatter_add(0, word_indices, torch.where(is_active, best_log_probs.squeeze(1), 0.0))
            output_ids = padding.scatter(0, word_indices, torch.where(is_active, token_ids, PAD))
            continuing = select_continuing_words(word_indices, rows, token_ids, hashes, state, is_active)
            return (log_probs, *continuing), (output_ids,), continuing[-1].sum() > 0

        word_indices = torch.arange(first_ids.shape[0], device=first_ids.device)
        continuing = select_continuing_words(word_indices, candidate_rows, first_ids, first_ids, hidden, is_active)
        (log_probs, *_), (later_ids,) = control_flow.run_loop(run_step, (log_probs, *continuing), MAX_WORD_TOKENS - 1)
        return torch.cat([first_ids[None], later_ids]).T, log_probs
