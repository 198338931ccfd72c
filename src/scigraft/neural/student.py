"""A few of a reader's layers, trained to pass through the whole reader's states to its logits."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from scigraft.errors import ScigraftError
from scigraft.neural.batching import Batch
from scigraft.neural.checkpoint import Checkpoint
from scigraft.neural.classify import Passes
from scigraft.neural.encoder import TextClassifier, as_examples
from scigraft.neural.loop import Trainer
from scigraft.neural.reader import Reader
from scigraft.neural.settings import Training
from scigraft.neural.tokens import Text
from scigraft.progress import log, progress

MOST_HELD_OUT = 1000
LAYER_SHARE = 0.4
# A row has one set of logits but a state for every token, so states teach far more.
STATES_WEIGHT = 30
_LAYER_NUMBER = re.compile(r"(?<=\.layer\.)\d+|(?<=\.layers\.)\d+")


@dataclass(frozen=True, kw_only=True)
class Distilling(Training):
    """With `layers` at 0, the student has two fifths of the teacher's."""

    layers: int = 0
    rows: int = 30_000
    batch_size: int = 16
    learning_rate: float = 5e-4
    warmup_share: float = 0.05


class Student(nn.Module):
    """Each layer starts as the first of a run of the teacher's, and learns to stand for the run."""

    def __init__(self, teacher: Checkpoint, layers: int) -> None:
        super().__init__()
        depth = teacher.config[_depth_key(teacher)]
        layers = layers or max(1, round(depth * LAYER_SHARE))
        if layers >= depth:
            raise ScigraftError(
                f"A student must have fewer layers than its teacher's {depth}, not {layers}."
            )
        self.kept = [round(number) for number in np.linspace(0, depth - 1, layers).tolist()]
        self.network = TextClassifier.restore(_with_layers(teacher, self.kept))
        self.network.model.get_input_embeddings().requires_grad_(False)

    def forward(self, batch: Batch, logits: Tensor, states: list[Tensor]) -> dict[str, Tensor]:
        """How far the student is from the teacher's `logits` and its layers' `states`."""
        own_logits, own = self.network.logits_and_states(**batch)
        real = batch["attention_mask"].bool()
        pairs = [
            (state[real], states[following - 1][real])
            for state, following in zip(own, self.kept[1:], strict=False)
        ]
        # Of the last layer, only [CLS] is ever read.
        pairs.append((own[-1][:, 0], states[-1][:, 0]))
        gaps = [mse_loss(found.float(), wanted.float()) / wanted.var() for found, wanted in pairs]
        return {
            "logits": (own_logits - logits).float().var(dim=1, correction=0).mean(),
            "states": STATES_WEIGHT * torch.stack(gaps).mean(),
        }


def teach(
    student: Student, teacher: Reader, texts: Sequence[Text], settings: Distilling, seed: int
) -> Reader:
    """Train `student` on `texts`, which are distinct and in random order."""
    held = min(MOST_HELD_OUT, len(texts) // 10)
    checks, examples = texts[:held], as_examples(teacher.tokens(texts[held:]))
    passes = Passes(examples.lengths, settings, seed)
    trainer = Trainer(student, passes.schedule, seed)
    example = teacher.network.to(trainer.accelerator.device).eval()

    def losses(student: nn.Module, batch: Batch) -> dict[str, Tensor]:
        # The teacher reads each batch anew, as its states for every row would fill gigabytes.
        with torch.no_grad(), trainer.accelerator.autocast():
            wanted = example.logits_and_states(**batch)
        return student(batch, *wanted)

    batches = (examples.collate(trainer.share(rows)) for rows in passes)
    with (
        progress("Teaching", passes.schedule.steps) as advance,
        closing(trainer.run(batches, losses)) as run,
    ):
        for _ in run:
            advance()

    reader = Reader.of_trained(teacher.tokens, student.network, checks)
    found, wanted = (each.logits(checks)[0].argmax(1) for each in (reader, teacher))
    same = np.mean(found == wanted)
    log.info("The student reads %.0f%% of %d new rows as its teacher does.", 100 * same, held)
    return reader


def _depth_key(checkpoint: Checkpoint) -> str:
    return "n_layers" if "n_layers" in checkpoint.config else "num_hidden_layers"


def _with_layers(checkpoint: Checkpoint, kept: list[int]) -> Checkpoint:
    config: dict[str, Any] = checkpoint.config | {_depth_key(checkpoint): len(kept)}
    if config.get("layer_types"):
        config["layer_types"] = [config["layer_types"][number] for number in kept]
    # With so much to match in every row, there is little to overfit.
    config |= {name: 0.0 for name in config if name.endswith("dropout_prob")}
    arrays = {}
    for name, array in checkpoint.arrays.items():
        if not (number := _LAYER_NUMBER.search(name)):
            arrays[name] = array
        elif int(number[0]) in kept:
            arrays[_LAYER_NUMBER.sub(str(kept.index(int(number[0]))), name, count=1)] = array
    return Checkpoint(config, arrays)
