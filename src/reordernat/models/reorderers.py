"""The modules that put source tokens in target order: a GRU, one parallel layer, or uniform copy alone."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reordernat.config import DecoderConfig, TransformerConfig
from reordernat.constants import EOS, MAX_LENGTH_DELTA, MAX_SOURCE_LENGTH
from reordernat.models.attentive_gru import AttentiveGRU
from reordernat.models.control_flow import ControlFlow, Tensors
from reordernat.models.layers import (
    MASKED,
    EncoderOutput,
    TransformerStack,
    apply_batch_invariant,
    create_parallel_bias,
)
from reordernat.models.loss import compute_pointer_loss
from reordernat.models.pointer import PointerCandidates
from reordernat.models.pointer_state import CoverageModel, DecodingConstraints, MinGRU, concatenate_recurrences


class ReordererOutput(NamedTuple):
    """A pseudo-translation."""

    indices: Tensor
    """[B, m]: the pointer index of each position."""
    token_mask: Tensor
    """[B, m]: false from EOS on."""
    scores: Tensor | None = None
    """[B, m, candidates]: s of Eq. 10."""
    states: Tensor | None = None
    """[B, m, d]: R of Eqs. 19 and 21."""


class GRUReorderer(nn.Module):
    """Eq. 4. With the embedding pointer it is Eq. 21; with the context pointer, a minimal GRU without attention."""

    def __init__(self, shape: TransformerConfig, decoding: DecoderConfig) -> None:
        super().__init__()
        is_contextual = decoding.pointer == "context"
        self.min_gru = MinGRU(shape.dim) if is_contextual else None
        self.gru = None if is_contextual else AttentiveGRU(shape)
        self.constraints = DecodingConstraints(padding_width=-shape.dim % 4 if is_contextual else 0)
        self.coverage = CoverageModel(shape.dim, decoding.coverage_penalty, is_learned=decoding.coverage)

    def compute_loss(
        self, source: EncoderOutput, candidates: PointerCandidates, gold: ReordererOutput, label_smoothing: float
    ) -> tuple[ReordererOutput, Tensor]:
        """Return the `gold` order with its scores and states, and the loss of Eq. 12."""
        order = self.run_teacher_forcing(source, candidates, gold)
        assert order.scores is not None
        mask_with_eos = F.pad(gold.token_mask[:, :-1], (1, 0), value=True)
        return order, compute_pointer_loss(order.scores, order.indices, mask_with_eos, label_smoothing)

    def run_teacher_forcing(
        self, source: EncoderOutput, candidates: PointerCandidates, order: ReordererOutput, *, with_scores: bool = True
    ) -> ReordererOutput:
        """Return `order` with the state before each step and, if `with_scores`, the scores."""
        indices = torch.where(order.token_mask, order.indices, candidates.eos_index)
        previous_indices = F.pad(indices[:, :-1], (1, 0))
        recurrences = [self.min_gru(candidates)] if self.min_gru else []
        if with_scores or not recurrences:
            recurrences.append(self.coverage(candidates, None))
        state, gates, updates, weights = concatenate_recurrences(recurrences)
        step_inputs = (candidates.gather_rows(table, previous_indices).split(1, 1) for table in (gates, updates))
        history = []
        for gate, update in zip(*step_inputs, strict=True):
            history.append(state := state * gate + update)
        activations = torch.cat(history, dim=1).relu()
        states = activations[..., : candidates.values.shape[2]].to(candidates.values.dtype)
        if self.gru:
            states = self.gru.run_teacher_forcing(candidates.gather_rows(candidates.values, previous_indices), source)
        if not with_scores:
            return ReordererOutput(indices, order.token_mask, None, states)
        with torch.autocast(indices.device.type, enabled=False):
            scores = activations @ weights + candidates.bias
        if self.gru:
            scores = scores + states @ candidates.keys
        return ReordererOutput(indices, order.token_mask, scores, states)

    def run_greedy_search(
        self, source: EncoderOutput, candidates: PointerCandidates, required_mask: Tensor, control_flow: ControlFlow
    ) -> ReordererOutput:
        """Eq. 7. Each candidate in `required_mask` [B, candidates] is selected exactly once."""
        recurrences = [self.min_gru(candidates)] if self.min_gru else []
        recurrences += [self.constraints(candidates, required_mask), self.coverage(candidates, required_mask)]
        initial_state, gates, updates, weights = concatenate_recurrences(recurrences)
        gates, updates, row_offsets = gates.flatten(0, 1), updates.flatten(0, 1), candidates.row_offsets
        eos_index = candidates.eos_index
        gru_constants, initial_gru_state = self.gru.create_state(source) if self.gru else ((), ())
        gru_inputs = self.gru.project_input(candidates.values).flatten(0, 1) if self.gru else gates

        def run_step(loop_state: Tensors) -> tuple[Tensors, Tensors, Tensor]:
            rows, state, gru_state = loop_state[0], loop_state[1], loop_state[2:]
            state = state * F.embedding(rows, gates) + F.embedding(rows, updates)
            output = state.relu()
            # In half precision, adding a mask would round the scores away.
            with torch.autocast(eos_index.device.type, enabled=False):
                scores = output @ weights
            if self.gru:
                gru_output, gru_state = self.gru.update_state(F.embedding(rows, gru_inputs), gru_constants, gru_state)
                output = self.gru.project_output(gru_output)
                scores = scores + output @ candidates.keys
            index = scores.argmax(2)
            # EOS has a sentence's highest index, and once selected it is selected at every later step.
            return (index + row_offsets, state, *gru_state), (index, scores, output), index.sum() < eos_index.sum()

        max_steps = MAX_SOURCE_LENGTH + MAX_LENGTH_DELTA + 1
        _, outputs = control_flow.run_loop(run_step, (row_offsets, initial_state, *initial_gru_state), max_steps)
        indices, scores, states = (output.squeeze(2).transpose(0, 1) for output in outputs)
        return ReordererOutput(indices, indices != eos_index, scores, states[..., : candidates.values.shape[2]])


def compute_uniform_copy(source_lengths: Tensor, token_mask: Tensor) -> Tensor:
    """Return the pointer indices [B, m] with which position t takes source token round(t (n - 1) / max(m - 1, 1))."""
    last_source = (source_lengths[:, None] - 1).clamp(min=0)
    last_target = (token_mask.sum(1, keepdim=True) - 1).clamp(min=1)
    positions = torch.arange(token_mask.shape[1], device=token_mask.device)
    rounded = torch.div(2 * positions * last_source + last_target, 2 * last_target, rounding_mode="trunc")
    return torch.minimum(rounded, last_source) + 1


class NATReorderer(nn.Module):
    """Predicts the target length and copies the source uniformly. One layer then reorders that copy (Eqs. 3 and 19).

    Plain NAT has no such layer.
    """

    def __init__(self, shape: TransformerConfig, decoding: DecoderConfig) -> None:
        super().__init__()
        self.mask_diagonal = decoding.mask_diagonal
        self.length_predictor = nn.Linear(shape.dim, 2 * MAX_LENGTH_DELTA + 1)
        self.stack = TransformerStack(shape, 1) if decoding.has_alignment else None

    def _compute_length_logits(self, source: EncoderOutput) -> Tensor:
        """Return logits [B, 2 * MAX_LENGTH_DELTA + 1] over the difference of target length and source length."""
        pooling_weights = (source.bias[:, 0] == 0) / (source.lengths + 1)[:, None, None]
        states = source.states.detach()
        pooled = apply_batch_invariant(lambda rows: rows @ states, pooling_weights.to(states.dtype))
        return self.length_predictor(pooled[:, 0])

    def predict_lengths(self, source: EncoderOutput) -> Tensor:
        return source.lengths + self._compute_length_logits(source).argmax(1) - MAX_LENGTH_DELTA

    def predict_order(
        self, source: EncoderOutput, candidates: PointerCandidates, token_mask: Tensor
    ) -> ReordererOutput:
        copy_indices = compute_uniform_copy(source.lengths, token_mask)
        if self.stack is None:
            return ReordererOutput(copy_indices, token_mask)
        x = candidates.gather_rows(candidates.values, copy_indices)
        states = self.stack(x, create_parallel_bias(token_mask, mask_diagonal=self.mask_diagonal), source)
        scores = states @ candidates.keys + candidates.bias + (candidates.token_ids == EOS)[:, None] * MASKED
        return ReordererOutput(scores.argmax(2), token_mask, scores, states)

    def compute_loss(
        self, source: EncoderOutput, candidates: PointerCandidates, gold: ReordererOutput, label_smoothing: float
    ) -> tuple[ReordererOutput, Tensor]:
        """Return the order to train the decoder on, and the sum of the length loss and the loss of Eq. 12."""
        length_deltas = (gold.token_mask.sum(1) - source.lengths).clamp(-MAX_LENGTH_DELTA, MAX_LENGTH_DELTA)
        # A mean over sentences, scaled to the weight of one loss that is summed over tokens.
        loss = F.cross_entropy(self._compute_length_logits(source), length_deltas + MAX_LENGTH_DELTA)
        loss = loss * gold.token_mask.sum()
        order = self.predict_order(source, candidates, gold.token_mask)
        if order.scores is None:
            return order, loss
        pointer_loss = compute_pointer_loss(order.scores, gold.indices, gold.token_mask, label_smoothing)
        return order._replace(indices=gold.indices), loss + pointer_loss
