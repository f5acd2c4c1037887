"""The device and the floating-point type for training."""

import os
import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch

_CPU_MICROBATCH_TOKENS = 6000


def get_processor_name() -> str:
    path = Path("/proc/cpuinfo")
    lines = path.read_text().splitlines() if path.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())


@dataclass(frozen=True)
class DeviceConfig:
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def detect(cls) -> Self:
        """Select a GPU if there is one. Select bf16 only with hardware support, since emulation is slower than fp32."""
        if torch.cuda.is_available():
            device = f"cuda:{torch.cuda.current_device()}"
            has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            device, has_bf16 = "cpu", torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
        return cls(torch.device(device), torch.bfloat16 if has_bf16 else torch.float32)

    @property
    def is_gpu(self) -> bool:
        return self.device.type == "cuda"

    @property
    def max_microbatch_tokens(self) -> int:
        """A larger batch accumulates its gradient over microbatches. A GPU takes one token for each MiB of memory."""
        return (
            torch.cuda.get_device_properties(self.device).total_memory >> 20 if self.is_gpu else _CPU_MICROBATCH_TOKENS
        )

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def __str__(self) -> str:
        name = (
            torch.cuda.get_device_name()
            if self.is_gpu
            else f"{torch.get_num_threads()} threads of {get_processor_name()}"
        )
        return f"{name}, {'bf16' if self.dtype == torch.bfloat16 else 'fp32'}"


def limit_kernel_caches() -> None:
    """Limit oneDNN's kernel caches, unless the environment does.

    They hold a kernel for each shape. Shapes rarely recur in training, and a thousand kernels pin gigabytes of heap.
    """
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "64")
