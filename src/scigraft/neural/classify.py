"""Training any network that gives logits, and running one over many rows."""

from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from scigraft.neural import hardware
from scigraft.neural.batching import Batch, Examples, scoring_batches, training_batches
from scigraft.neural.loop import Schedule, Trainer, to_device
from scigraft.neural.settings import Training
from scigraft.progress import log, progress

# Label numbers [rows], or probabilities [rows, labels].
Targets = NDArray[np.integer] | NDArray[np.float32]

FEWEST_EPOCHS, MOST_EPOCHS = 2, 10


def fit_classifier(
    network: nn.Module,
    training: tuple[Examples, Targets],
    validation: tuple[Examples, Targets],
    settings: Training,
    seed: int,
) -> None:
    """Train `network(**batch) -> logits` in place, and keep the epoch that validates best."""
    examples, targets = training
    per_epoch = len(training_batches(examples.lengths, settings.batch_size, _random(seed, 0)))
    epochs = settings.epochs or int(
        np.clip(round(settings.useful_steps / per_epoch), FEWEST_EPOCHS, MOST_EPOCHS)
    )
    steps = epochs * per_epoch
    warmup = settings.warmup_steps or int(steps * settings.warmup_share)
    schedule = Schedule(steps, settings.learning_rate, warmup, settings.weight_decay)
    trainer = Trainer(network, schedule, seed)

    def batches() -> Iterator[Batch]:
        for epoch in range(epochs):
            for rows in training_batches(
                examples.lengths, settings.batch_size, _random(seed, epoch)
            ):
                part, scale = trainer.share(rows), torch.tensor(trainer.scale(rows) / len(rows))
                wanted = torch.tensor(targets[part])
                yield {**examples.collate(part), "targets": wanted, "scale": scale}

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        wanted, scale = batch.pop("targets"), batch.pop("scale")
        return {"loss": scale * cross_entropy(network(**batch).float(), wanted, reduction="sum")}

    best_loss, best_epoch, best_weights = np.inf, 0, {}
    with (
        progress("Training", steps) as advance,
        closing(trainer.run(batches(), losses)) as run,
    ):
        for _ in run:
            epoch, rest = divmod(trainer.step, per_epoch)
            advance(status=f"epoch {epoch + bool(rest)} of {epochs}")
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


def _random(seed: int, epoch: int) -> np.random.Generator:
    return np.random.default_rng([seed, epoch])


def _calibrated_loss(logits: NDArray[np.float32], targets: Targets) -> float:
    """The loss at the best temperature: calibration cures overconfidence, so it is no fault."""
    scores, wanted = torch.tensor(logits), torch.tensor(targets)
    return min(float(cross_entropy(scores * s, wanted)) for s in np.geomspace(1 / 8, 2, 17))
