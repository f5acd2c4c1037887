"""The optimizers and their learning-rate schedules."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from reordernat.config import TrainerConfig
from reordernat.distributed import SINGLE_PROCESS, DistributedContext


def compute_learning_rate(config: TrainerConfig, step: int, progress: float) -> float:
    """Return the rate for `step`, counted from 0. `progress` is the completed fraction of the steps or of the time."""
    if config.schedule == "inverse-sqrt":
        ratio = (step + 1) / max(config.warmup, 1)
        return config.learning_rate * min(ratio, ratio**-0.5)
    # However short the stage turns out to be, warm-up takes at most a fifth of it.
    warmup_factor = min(max((step + 1) / (config.warmup + 1), 5 * progress), 1.0)
    return warmup_factor * (config.learning_rate + (config.final_rate - config.learning_rate) * progress)


def _orthogonalize_matrices(matrices: Tensor) -> Tensor:
    """Run Newton-Schulz iterations on `matrices` [count, rows, columns], which have no more rows than columns."""
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """`torch.optim.Muon` with `match_rms_adamw`, but batched over matrices of equal shape, and sharded over processes.

    It computes in `dtype`. PyTorch's always uses bf16, which is very slow on a processor without support for it.
    """

    MOMENTUM = 0.95

    def __init__(
        self,
        matrices: list[Tensor],
        weight_decay: float,
        dtype: torch.dtype,
        distributed: DistributedContext = SINGLE_PROCESS,
    ) -> None:
        groups = defaultdict(list)
        for matrix in matrices:
            groups[matrix.shape].append(matrix)
        super().__init__([{"params": group} for group in groups.values()], {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype, self.distributed = dtype, distributed

    def _compute_updates(self, matrices: list[Tensor], shard: slice) -> Tensor:
        """Return the stacked updates of `matrices`, with zeros outside this process's `shard`."""
        gradients = torch.stack(
            [torch.zeros_like(matrix) if matrix.grad is None else matrix.grad for matrix in matrices]
        )
        states = [self.state[matrix] for matrix in matrices]
        momenta = torch.stack([state["momentum"] for state in states]) if states[0] else torch.zeros_like(gradients)
        momenta.lerp_(gradients, 1 - self.MOMENTUM)
        for state, momentum in zip(states, momenta, strict=True):
            state["momentum"] = momentum
        updates = gradients[shard].lerp_(momenta[shard], self.MOMENTUM).to(self.dtype)
        rows, columns = matrices[0].shape
        updates = (
            _orthogonalize_matrices(updates.mT.contiguous()).mT if rows > columns else _orthogonalize_matrices(updates)
        )
        gradients.zero_()[shard] = updates
        return gradients

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rank, world_size = self.distributed.rank, self.distributed.world_size
        local_updates = [
            self._compute_updates(group["params"], slice((rank + index) % world_size, None, world_size))
            for index, group in enumerate(self.param_groups)
        ]
        for group, updates in zip(self.param_groups, map(self.distributed.all_reduce_sum, local_updates), strict=True):
            matrices = group["params"]
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(matrices, updates.unbind(), alpha=-group["lr"] * 0.2 * max(matrices[0].shape) ** 0.5)


def create_optimizers(
    model: nn.Module, config: TrainerConfig, dtype: torch.dtype, distributed: DistributedContext = SINGLE_PROCESS
) -> list[torch.optim.Optimizer]:
    """Return AdamW and, if `config` selects it, Muon, which then updates the matrices of the linear layers."""
    linear_weights = [module.weight for module in model.modules() if isinstance(module, nn.Linear)]
    matrices: list[Tensor] = [*linear_weights] if config.optimizer == "muon" else []
    matrix_ids = set(map(id, matrices))
    others = [parameter for parameter in model.parameters() if id(parameter) not in matrix_ids]
    groups = [
        {"params": [parameter for parameter in others if parameter.ndim > 1], "weight_decay": config.weight_decay},
        {"params": [parameter for parameter in others if parameter.ndim == 1], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-9, fused=True)
    return [adam, Muon(matrices, config.weight_decay, dtype, distributed)] if matrices else [adam]
