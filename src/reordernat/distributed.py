"""Collective operations among the processes that `torchrun` starts. With one process they do nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import Tensor, distributed


@dataclass(frozen=True)
class DistributedContext:
    rank: int = 0
    world_size: int = 1

    @property
    def is_main_process(self) -> bool:
        return self.rank == 0

    def barrier(self) -> None:
        if self.world_size > 1:
            distributed.barrier()

    def broadcast_value[T](self, value: T) -> T:
        """Return the main process's `value` on every process."""
        values = [value]
        if self.world_size > 1:
            distributed.broadcast_object_list(values, src=0)
        return values[0]

    def all_reduce_sum(self, tensor: Tensor) -> Tensor:
        """Sum `tensor` over the processes, in place."""
        if self.world_size > 1:
            distributed.all_reduce(tensor)
        return tensor

    def reduce_scalar(self, value: float) -> float:
        """Return the sum of `value` over the processes."""
        return self.all_reduce_sum(torch.tensor(value, dtype=torch.float64)).item()


SINGLE_PROCESS = DistributedContext()


@contextmanager
def join_process_group() -> Iterator[DistributedContext]:
    """Initialize the process group that `torchrun` describes in the environment, if there is one."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield SINGLE_PROCESS
        return
    if has_gpu := torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    # The other processes wait through the stages that rank 0 builds alone. If one process fails, torchrun stops all.
    distributed.init_process_group("cpu:gloo,cuda:nccl" if has_gpu else "gloo", timeout=timedelta(days=7))
    try:
        yield DistributedContext(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
