"""The one training loop."""

from collections.abc import Callable, Generator, Iterable, Sized
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from scigraft.errors import ScigraftError
from scigraft.neural import hardware
from scigraft.neural.batching import Batch

Losses = Callable[[nn.Module, Batch], dict[str, Tensor]]


@dataclass(frozen=True)
class Schedule:
    """AdamW, with a learning rate that rises for `warmup_steps` and then falls linearly to zero."""

    steps: int
    learning_rate: float
    warmup_steps: int = 0
    weight_decay: float = 0.01

    def rate(self, step: int) -> float:
        if step < self.warmup_steps:
            return self.learning_rate * (step + 1) / self.warmup_steps
        return self.learning_rate * (self.steps - step) / (self.steps - self.warmup_steps)


def start_accelerator() -> Accelerator:
    """Join the other processes, if `accelerate launch` or `torchrun` started any."""
    return Accelerator(
        cpu=hardware.device().type == "cpu",
        mixed_precision=hardware.training_precision(),
        kwargs_handlers=[
            # Buffers here never change, and one holds every node's vector.
            DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
        ],
    )


class Trainer:
    """Optimises a network in place, on one process or several.

    `run` yields after each step, and the caller validates, reports or stores a checkpoint there.
    """

    def __init__(self, network: nn.Module, schedule: Schedule, seed: int) -> None:
        self.network, self.schedule, self.seed = network, schedule, seed
        self.step = 0
        self.accelerator = start_accelerator()
        network.to(self.accelerator.device)
        self._trained = {name: p for name, p in network.named_parameters() if p.requires_grad}
        groups: list[dict[str, Any]] = [
            {"params": [p for p in self._trained.values() if p.ndim > 1]},
            {"params": [p for p in self._trained.values() if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)

    def share(self, rows: Any) -> Any:
        """This process's part of a batch that every process has."""
        part = rows[self.accelerator.process_index :: self.accelerator.num_processes]
        return part if len(part) else rows

    def scale(self, rows: Sized) -> int:
        """What to multiply the loss summed over `share(rows)` by, for the whole batch's sum.

        Gradients are averaged over the processes, and one with no rows of its own must add none.
        """
        return self.accelerator.num_processes * (self.accelerator.process_index < len(rows))

    def agreed(self, value: float | Tensor) -> float:
        """The mean over the processes, so that all of them reach the same decision."""
        own = torch.tensor(float(value), device=self.accelerator.device)
        return float(self.accelerator.reduce(own, "mean"))

    def run(
        self, batches: Iterable[Batch], losses: Losses
    ) -> Generator[dict[str, Tensor], None, None]:
        """Step on the sum of `losses` until the schedule or the batches end. Yield the losses."""
        accelerator = self.accelerator
        network, optimiser = accelerator.prepare(self.network, self._optimiser)
        network.train()
        try:
            # The caller may shorten the schedule on the way.
            steps = takewhile(lambda step: step < self.schedule.steps, count(self.step))
            for step, batch in zip(steps, batches, strict=False):
                # Seeding each step makes a resumed run draw the same dropout as an unbroken one.
                torch.manual_seed(hash((self.seed, step, accelerator.process_index)) % 2**63)
                for group in optimiser.param_groups:
                    group["lr"] = self.schedule.rate(step)
                if not self.network.training:
                    network.train()
                parts = losses(network, to_device(batch, accelerator.device))
                accelerator.backward(sum(parts.values()))
                accelerator.clip_grad_norm_(self._trained.values(), 1.0)
                optimiser.step()
                optimiser.zero_grad()
                self.step = step + 1
                yield {name: part.detach() for name, part in parts.items()}
        finally:
            accelerator.unwrap_model(network, keep_fp32_wrapper=False).eval()
        self.check_finite()

    def check_finite(self) -> None:
        if not all(p.isfinite().all() for p in self._trained.values()):
            raise ScigraftError("Training diverged. Lower the rate with --set learning_rate=...")

    def weights(self) -> dict[str, Tensor]:
        """A copy of the parameters that are being trained."""
        return {name: p.detach().to("cpu", copy=True) for name, p in self._trained.items()}

    def save(self, file: Path) -> None:
        """Store what `restore` needs to go on from this step."""
        tensors = {f"weight/{name}": value for name, value in self.weights().items()}
        for name, parameter in self._trained.items():
            for key, value in self._optimiser.state.get(parameter, {}).items():
                tensors[f"{key}/{name}"] = value.cpu()
        save_file({**tensors, "steps_done/": torch.tensor(self.step)}, file)

    def restore(self, file: Path) -> None:
        tensors = load_file(file)
        self.step = int(tensors.pop("steps_done/"))
        for label, value in tensors.items():
            key, name = label.split("/", 1)
            if key == "weight":
                self._trained[name].data.copy_(value)
            else:
                parameter = self._trained[name]
                self._optimiser.state[parameter][key] = value.to(parameter.device, copy=True)


def to_device(batch: Batch, device: torch.device) -> Batch:
    # On Apple's GPUs, a copy that is not waited for can read memory that has been freed.
    non_blocking = device.type == "cuda"
    return {name: tensor.to(device, non_blocking=non_blocking) for name, tensor in batch.items()}
