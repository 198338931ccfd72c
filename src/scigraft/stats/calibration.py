"""From logits to probabilities that mean what they say."""

import numpy as np

from scigraft.stats.metrics import Floats, Integers

_TEMPERATURES = np.geomspace(1 / 32, 32, 201)


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def softmax(logits: Floats) -> Floats:
    return np.exp(log_softmax(logits.astype(np.float64)))


def log_loss(logits: Floats, truth: Integers) -> float:
    return float(-log_softmax(logits)[np.arange(len(truth)), truth].mean())


def fit_temperature(logits: Floats, truth: Integers) -> float:
    """The divisor of the logits that best predicts held-out labels."""
    # As in Platt scaling, one imagined mistake keeps a few perfect rows from implying certainty.
    doubt = 1 / (len(truth) + 2)

    def loss(temperature: float) -> float:
        scaled = logits / temperature
        return (1 - doubt) * log_loss(scaled, truth) - doubt * float(log_softmax(scaled).mean())

    return float(min(_TEMPERATURES, key=loss))
