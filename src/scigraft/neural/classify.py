"""Training any network that gives logits, and running one over many rows."""

from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from scigraft.neural import hardware
from scigraft.neural.batching import Batch, Examples, Positions, scoring_batches, training_batches
from scigraft.neural.loop import Schedule, Trainer, to_device
from scigraft.neural.settings import Training
from scigraft.progress import log, progress

# Label numbers [rows], or probabilities [rows, labels].
Targets = NDArray[np.integer] | NDArray[np.float32]

FEWEST_EPOCHS, MOST_EPOCHS = 2, 10


class Passes:
    """The rows of each step, through all the epochs that `settings` ask for, and their schedule."""

    def __init__(self, lengths: NDArray[np.integer], settings: Training, seed: int) -> None:
        self._lengths, self._size, self._seed = lengths, settings.batch_size, seed
        self.per_epoch = len(self._epoch(0))
        useful = round(settings.useful_steps / self.per_epoch)
        self.epochs = settings.epochs or int(np.clip(useful, FEWEST_EPOCHS, MOST_EPOCHS))
        steps = self.epochs * self.per_epoch
        warmup = settings.warmup_steps or int(steps * settings.warmup_share)
        self.schedule = Schedule(steps, settings.learning_rate, warmup, settings.weight_decay)

    def __iter__(self) -> Iterator[Positions]:
        for epoch in range(self.epochs):
            yield from self._epoch(epoch)

    def _epoch(self, number: int) -> list[Positions]:
        random = np.random.default_rng([self._seed, number])
        return training_batches(self._lengths, self._size, random)


def fit_classifier(
    network: nn.Module,
    training: tuple[Examples, Targets],
    validation: tuple[Examples, Targets],
    settings: Training,
    seed: int,
) -> None:
    """Train `network(**batch) -> logits` in place, and keep the epoch that validates best."""
    examples, targets = training
    passes = Passes(examples.lengths, settings, seed)
    trainer = Trainer(network, passes.schedule, seed)

    def batches() -> Iterator[Batch]:
        for rows in passes:
            part, scale = trainer.share(rows), torch.tensor(trainer.scale(rows) / len(rows))
            wanted = torch.tensor(targets[part])
            yield {**examples.collate(part), "targets": wanted, "scale": scale}

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        wanted, scale = batch.pop("targets"), batch.pop("scale")
        return {"loss": scale * cross_entropy(network(**batch).float(), wanted, reduction="sum")}

    best_loss, best_epoch, best_weights = np.inf, 0, {}
    with (
        progress("Training", passes.schedule.steps) as advance,
        closing(trainer.run(batches(), losses)) as run,
    ):
        for _ in run:
            epoch, rest = divmod(trainer.step, passes.per_epoch)
            advance(status=f"epoch {epoch + bool(rest)} of {passes.epochs}")
            if rest:
                continue
            loss = trainer.agreed(_calibrated_loss(infer(network, validation[0]), validation[1]))
            log.info("Epoch %d: validation loss %.3f", epoch, loss)
            if loss < best_loss:
                best_loss, best_epoch, best_weights = loss, epoch, trainer.weights()
            elif epoch - best_epoch >= settings.patience:
                break
    network.load_state_dict(best_weights, strict=False)


def infer(
    network: nn.Module, examples: Examples, forward: Callable[..., Tensor] | None = None
) -> NDArray[np.float32]:
    """Return `network`'s output, or that of its method `forward`, for each row, in order."""
    network.to(hardware.device()).eval()
    batches = list(scoring_batches(examples.lengths, hardware.scoring_tokens()))
    with torch.no_grad(), hardware.scoring_precision():
        outputs = [
            (forward or network)(**to_device(examples.collate(rows), hardware.device())).float()
            for rows in batches
        ]
    return torch.cat(outputs).cpu().numpy()[np.argsort(np.concatenate(batches))]


def _calibrated_loss(logits: NDArray[np.float32], targets: Targets) -> float:
    """The loss at the best temperature: calibration cures overconfidence, so it is no fault."""
    scores, wanted = torch.tensor(logits), torch.tensor(targets)
    return min(float(cross_entropy(scores * s, wanted)) for s in np.geomspace(1 / 8, 2, 17))
