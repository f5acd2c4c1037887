"""Cached beam search for the autoregressive models. Greedy search is a beam of size 1."""

import torch
from torch import Tensor

from reordernat.constants import BOS, EOS, MAX_LENGTH_DELTA, PAD
from reordernat.models.autoregressive import AutoregressiveModel
from reordernat.models.base import ModelOutput
from reordernat.models.control_flow import EAGER, ControlFlow, Tensors

LENGTH_PENALTY_ALPHA = 0.6


def _compute_length_penalty(length: int) -> float:
    return ((5 + length) / 6) ** LENGTH_PENALTY_ALPHA


def run_beam_search(
    model: AutoregressiveModel, source: Tensor, beam_size: int, control_flow: ControlFlow = EAGER
) -> ModelOutput:
    """Translate `source` [B, n]. A sentence is finished once no active hypothesis beats its best finished one."""
    encoded = model.encode(source)
    initial_constants, initial_cache = model.decoder.create_state(encoded)
    max_lengths = encoded.lengths + MAX_LENGTH_DELTA
    device, width = source.device, source.shape[1] + MAX_LENGTH_DELTA
    best_tokens = torch.full((len(source), width), PAD, device=device)
    best_log_probs = torch.zeros(len(source), width, device=device)
    best_scores = torch.full((len(source),), -torch.inf, device=device)

    def run_step(state: Tensors) -> tuple[Tensors, Tensors, Tensor]:
        # `sentences` indexes the batch. `totals` has each hypothesis's cumulative log-probability after each token.
        sentences, is_active, tokens, totals = state[:4]
        constants, cache = state[4 : 4 + len(initial_constants)], state[4 + len(initial_constants) :]
        position = tokens.shape[1] - 1
        logits, cache = model.decode_step(tokens[:, -1], position, constants, cache)
        log_probs = logits.log_softmax(-1, dtype=torch.float32)
        hypothesis_count = len(log_probs) // len(sentences)
        row_offsets = torch.arange(len(sentences), device=device) * hypothesis_count
        eos_totals, eos_indices = (totals[:, -1] + log_probs[:, EOS]).view(-1, hypothesis_count).max(1)
        log_probs[:, EOS].fill_(-torch.inf)
        top_log_probs, top_ids = log_probs.topk(beam_size) if beam_size > 1 else log_probs.max(1, keepdim=True)
        top_totals, top_indices = (totals[:, -1:] + top_log_probs).view(len(sentences), -1).topk(beam_size)

        if position:  # No translation is empty.
            length_penalty = _compute_length_penalty(position + 1)
            is_at_limit, eos_scores = max_lengths[sentences] <= position, eos_totals / length_penalty
            is_best = is_active & ((eos_totals >= top_totals[:, -1]) | is_at_limit)
            is_best = is_best & (eos_scores > best_scores[sentences])
            best_scores[sentences] = torch.where(is_best, eos_scores, best_scores[sentences])
            finished = tokens[row_offsets + eos_indices, 1:], totals[row_offsets + eos_indices].diff(dim=1)
            for best, values in zip((best_tokens, best_log_probs), finished, strict=True):
                best[sentences, :position] = torch.where(is_best[:, None], values, best[sentences, :position])
            is_active = is_active & ~is_at_limit & (top_totals[:, 0] / length_penalty > best_scores[sentences])

        active_indices = control_flow.select_rows(is_active)
        rows = (row_offsets[:, None] + top_indices // beam_size)[active_indices].flatten()
        next_ids = top_ids.view(len(sentences), -1).gather(1, top_indices)[active_indices]
        tokens = torch.cat([tokens[rows], next_ids.view(-1, 1)], dim=1)
        totals = torch.cat([totals[rows], top_totals[active_indices].view(-1, 1)], dim=1)
        if beam_size > 1 or len(active_indices) < len(sentences):
            cache = tuple(tensor.index_select(0, rows) for tensor in cache)
        if len(active_indices) < len(sentences):
            sentences, is_active = sentences[active_indices], is_active[active_indices]
            constants = tuple(tensor.index_select(0, active_indices) for tensor in constants)
        return (sentences, is_active, tokens, totals, *constants, *cache), (), is_active.any()

    sentences = torch.arange(len(source), device=device)
    tokens, totals = torch.full((len(source), 1), BOS, device=device), torch.zeros(len(source), 1, device=device)
    initial_state = (sentences, sentences >= 0, tokens, totals, *initial_constants, *initial_cache)
    control_flow.run_loop(run_step, initial_state, width)
    return ModelOutput(best_tokens[..., None], torch.full_like(best_tokens, -1), best_log_probs)
