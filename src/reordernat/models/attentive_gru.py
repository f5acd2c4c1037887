"""The GRU with attention that the paper's reorderer and Transformer_gru use."""

import torch
from torch import Tensor, nn

from reordernat.config import TransformerConfig
from reordernat.models.control_flow import Tensors
from reordernat.models.layers import CachedMaskDropout, CrossAttention, EncoderOutput


class AttentiveGRU(nn.Module):
    """Eqs. 17 and 21. The input and output projections are outside the recurrence, so they can run once a sentence."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.input = nn.Linear(config.dim, 3 * config.dim)
        self.hidden = nn.Linear(config.dim, 3 * config.dim)
        self.feedback = nn.Linear(config.dim, 3 * config.dim, bias=False)
        self.attention = CrossAttention(config)
        self.combine = nn.Linear(2 * config.dim, config.dim)
        self.norm = nn.LayerNorm(config.dim)
        self.dropout = CachedMaskDropout()

    def project_input(self, x: Tensor) -> Tensor:
        return self.input(self.dropout(x))

    def create_state(self, source: EncoderOutput) -> tuple[Tensors, Tensors]:
        """Return the constants of each sentence, and the initial state: the hidden vector and the attention context."""
        constants = (*self.attention.project_key_values(source.states), source.bias)
        return constants, (torch.zeros_like(source.states[:, :1]),) * 2

    def update_state(self, projected_input: Tensor, constants: Tensors, state: Tensors) -> tuple[Tensor, Tensors]:
        """Run one step on `projected_input` [B, 1, 3d]. Return the input of `project_output`, and the next state."""
        hidden, context = state
        dim = hidden.shape[-1]
        input_gates, input_candidate = (projected_input + self.feedback(context)).split([2 * dim, dim], dim=-1)
        hidden_gates, hidden_candidate = self.hidden(hidden).split([2 * dim, dim], dim=-1)
        reset_gate, update_gate = (input_gates + hidden_gates).sigmoid().split([dim, dim], dim=-1)
        candidate = (input_candidate + reset_gate * hidden_candidate).tanh()
        hidden = candidate + update_gate * (hidden - candidate)
        context = self.attention(hidden, constants[:2], constants[2])
        return torch.cat([hidden, context], dim=-1), (hidden, context)

    def project_output(self, x: Tensor) -> Tensor:
        return self.norm(self.combine(self.dropout(x)))

    def run_teacher_forcing(self, x: Tensor, source: EncoderOutput) -> Tensor:
        """Return the outputs [B, m, d] for the inputs `x` [B, m, d]."""
        projected_inputs = self.project_input(x)
        constants, state = self.create_state(source)
        outputs = []
        for projected_input in projected_inputs.split(1, dim=1):
            output, state = self.update_state(projected_input, constants, state)
            outputs.append(output)
        return self.project_output(torch.cat(outputs, dim=1))
