"""The device and precision that suit this machine."""

import os
from contextlib import AbstractContextManager
from typing import Any

import torch


def device() -> torch.device:
    if torch.cuda.is_available():
        # As Accelerate chooses, since a batch system may show each process only its own GPU.
        rank = int(os.environ.get("LOCAL_RANK", "0"))
        return torch.device("cuda", rank % torch.cuda.device_count())
    # Accelerate runs several processes on Apple machines only on the CPU.
    alone = os.environ.get("WORLD_SIZE", "1") == "1"
    return torch.device("mps" if torch.backends.mps.is_available() and alone else "cpu")


def training_precision() -> str:
    """Accelerate's name for it. A CPU that only emulates bfloat16 is a hundred times slower."""
    if device().type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    abilities = torch.cpu.get_capabilities()
    native = abilities.get("avx512_bf16") or abilities.get("amx_bf16")
    return "bf16" if native and device().type == "cpu" else "no"


def scoring_precision() -> AbstractContextManager[Any]:
    """Half precision on a GPU. Never bfloat16: its rounding lets a row's batch move its scores."""
    return torch.autocast("cuda", torch.float16, enabled=device().type == "cuda")


def scoring_tokens() -> int:
    """The tokens in a scoring batch: enough to fill a GPU, few enough to stay in a CPU's cache."""
    return 65_536 if device().type == "cuda" else 2_048
