"""A reader's lowest layers, trained to give the whole reader's logits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from scigraft.errors import ScigraftError
from scigraft.neural.checkpoint import Checkpoint
from scigraft.neural.classify import fit_classifier
from scigraft.neural.encoder import TextClassifier, as_examples
from scigraft.neural.reader import Reader
from scigraft.neural.settings import Training
from scigraft.neural.tokens import Text
from scigraft.progress import log, progress

MOST_HELD_OUT = 1000
TEXTS_AT_ONCE = 1024


@dataclass(frozen=True, kw_only=True)
class Distilling(Training):
    """With `layers` at 0, the student has a quarter of the teacher's."""

    layers: int = 0
    rows: int = 30_000
    learning_rate: float = 2e-4
    warmup_share: float = 0.05


def start_student(teacher: Reader, layers: int) -> TextClassifier:
    checkpoint = teacher.checkpoint
    config = dict(checkpoint.config)
    depth = "n_layers" if "n_layers" in config else "num_hidden_layers"
    layers = layers or max(1, config[depth] // 4)
    if layers >= config[depth]:
        raise ScigraftError(
            f"A student must have fewer layers than its teacher's {config[depth]}, not {layers}."
        )
    config[depth] = layers
    if config.get("layer_types"):
        config["layer_types"] = config["layer_types"][:layers]
    # Plenty of rows with soft targets leave little to overfit.
    config |= {name: 0.0 for name in config if name.endswith("dropout_prob")}
    network = TextClassifier.restore(Checkpoint(config, checkpoint.arrays))
    network.model.get_input_embeddings().requires_grad_(False)
    return network


def teach(
    network: TextClassifier, teacher: Reader, texts: Sequence[Text], settings: Distilling, seed: int
) -> Reader:
    """Train `network` on `texts`, which are distinct and in random order."""
    logits = _centred_logits(teacher, texts)
    # Softened targets make the student follow the teacher's logits, and not just their signs.
    softness = max(1.0, 2 * float(logits.std()))
    targets = torch.tensor(logits / softness).softmax(1).numpy()
    held = min(MOST_HELD_OUT, len(texts) // 10)
    training, validation = (
        (as_examples(teacher.tokens(texts[part])), targets[part])
        for part in (slice(held, None), slice(held))
    )
    network.scale_logits(1 / softness)
    fit_classifier(network, training, validation, settings, seed)
    network.scale_logits(softness)

    student = Reader.of_trained(teacher.tokens, network, texts[:held])
    same = student.logits(texts[:held])[0].argmax(1) == logits[:held].argmax(1)
    log.info(
        "The student reads %.0f%% of %d new rows as its teacher does.", 100 * same.mean(), held
    )
    return student


def _centred_logits(teacher: Reader, texts: Sequence[Text]) -> NDArray[np.float32]:
    parts = []
    with progress("Asking the teacher", len(texts)) as advance:
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            parts.append(teacher.logits(texts[start : start + TEXTS_AT_ONCE])[0])
            advance(len(parts[-1]))
    logits = np.concatenate(parts)
    return logits - logits.mean(axis=1, keepdims=True)
