"""Label-smoothed cross-entropy, over the vocabulary and over a sentence's pointer candidates."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from reordernat.models.layers import MASKED

_CPU_CHUNK_ROWS = 1024


class _ChunkedCrossEntropy(torch.autograd.Function):
    """Computes logits, loss and gradients for one chunk of rows at a time, so the logits stay in the CPU's cache."""

    @staticmethod
    def forward(context: Any, target: Tensor, smoothing: float, *factors: Tensor) -> Tensor:
        terms = list(zip(factors[::2], factors[1::2], strict=True))
        loss = target.new_zeros((), dtype=torch.float32)
        gradients = []
        for use_count, (hidden, table) in zip(range(len(terms), 0, -1), terms, strict=True):
            # The smoothed target is a weighted sum of rows of the table, which saves two passes over the logits.
            expected_rows = torch.lerp(table[target], table.mean(0), smoothing) * use_count
            loss -= (hidden * expected_rows).sum()
            uniform_gradient = hidden.sum(0, dtype=table.dtype) * (-use_count * smoothing / len(table))
            table_gradient = uniform_gradient.repeat(len(table), 1)
            table_gradient.index_add_(0, target, hidden.to(table.dtype), alpha=use_count * (smoothing - 1))
            gradients += [-expected_rows, table_gradient]
        terms = [(hidden, table.to(hidden.dtype)) for hidden, table in terms]
        chunk_size = max(1, len(target)) if target.is_cuda else _CPU_CHUNK_ROWS
        for start in range(0, len(target), chunk_size):
            rows, logits, probabilities = slice(start, start + chunk_size), None, []
            for hidden, table in terms:
                logits = hidden[rows] @ table.T if logits is None else logits.addmm_(hidden[rows], table.T)
                probabilities.append(logits.softmax(1))
                target_logits, target_probabilities = (
                    values.gather(1, target[rows, None]).float() for values in (logits, probabilities[-1])
                )
                loss += (target_logits - target_probabilities.clamp(min=1e-37).log()).sum()
            for index, (hidden, table) in reversed(list(enumerate(terms))):
                if index + 1 < len(terms):
                    probabilities[index] += probabilities[index + 1]
                gradients[2 * index][rows] += probabilities[index] @ table
                gradients[2 * index + 1] += probabilities[index].T @ hidden[rows]
        context.save_for_backward(
            *(gradient.to(factor.dtype) for gradient, factor in zip(gradients, factors, strict=True))
        )
        return loss

    @staticmethod
    def backward(context: Any, *output_gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(gradient * output_gradients[0] for gradient in context.saved_tensors)


def compute_vocabulary_loss(terms: Sequence[tuple[Tensor, Tensor]], target: Tensor, label_smoothing: float) -> Tensor:
    """Return the summed loss of `target` [rows]. A term is states [rows, d] and an output table [vocabulary, d].

    Each term adds to the logits of the terms before it, and the result is the mean of the losses after each term.
    """
    device = target.device.type
    if torch.is_autocast_enabled(device):
        terms = [(hidden.to(torch.get_autocast_dtype(device)), table) for hidden, table in terms]
    factors = (factor for term in terms for factor in term)
    with torch.autocast(device, enabled=False):
        return _ChunkedCrossEntropy.apply(target, label_smoothing, *factors) / len(terms)


def compute_pointer_loss(scores: Tensor, gold_indices: Tensor, token_mask: Tensor, label_smoothing: float) -> Tensor:
    """Return the loss of `gold_indices` [B, m], summed over `token_mask` and smoothed over the unmasked `scores`."""
    candidate_mask = scores > MASKED / 2
    log_probs = scores.float().log_softmax(-1)
    uniform_log_probs = (log_probs * candidate_mask).sum(-1) / candidate_mask.sum(-1)
    gold_log_probs = log_probs.gather(-1, gold_indices[..., None])[..., 0]
    return -(torch.lerp(gold_log_probs, uniform_log_probs, label_smoothing) * token_mask).sum()
