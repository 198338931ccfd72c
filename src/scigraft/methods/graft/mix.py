"""How much each part of graft counts.

Claims about a pair that was labelled before get one set of weights, and claims about a new pair
another, fitted on new pairs alone. So memory of known pairs costs nothing on unknown ones.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from scigraft.stats.calibration import fit_temperature, log_softmax
from scigraft.stats.metrics import Floats, Integers

Signals = Mapping[str, Floats]
Flags = NDArray[np.bool_]

# These learn from the same sentences as the reader, so they give way when it joins them.
TEXTUAL = ("words", "wording", "naming")
# They also learn one corpus's names and habits, so this is all they may count for in another.
TEXTUAL_IN_NEW_CORPUS = 0.2
# The precision of the pull towards a weight's starting value.
WEAK, FIRM = 2.0, 20.0


@dataclass(frozen=True)
class Mix:
    """`weights` holds, for each signal, its weight on new pairs and on seen pairs."""

    weights: dict[str, list[float]]
    bias: list[float]

    def weigh(self, signals: Signals, seen: Flags) -> dict[str, Floats]:
        return {
            name: np.take(weights, seen.astype(int))[:, None] * signals[name]
            for name, weights in self.weights.items()
        }

    def logits(self, signals: Signals, seen: Flags) -> Floats:
        return np.sum(list(self.weigh(signals, seen).values()), axis=0) + self.bias

    @classmethod
    def fit(cls, signals: Signals, seen: Flags, y: Integers) -> "Mix":
        """Weigh signals that were computed for every labelled row without its paper."""
        names = list(signals)
        stacked = np.stack([signals[name] for name in names], axis=-1)
        base = np.log(np.bincount(y, minlength=stacked.shape[1]) / len(y))
        # The other signals overlap, but support is separate evidence, so it starts at face value.
        start, pull = np.array([(1, FIRM) if n == "support" else (0.5, WEAK) for n in names]).T
        weights, bias = _fit_by_pair(stacked, seen, y, base, start, pull, WEAK)
        return cls(dict(zip(names, weights.T.tolist(), strict=True)), bias.tolist())

    def with_reading(self, signals: Signals, seen: Flags, y: Integers, new_corpus: bool) -> "Mix":
        """Add the reader, which has honest logits only for the validation rows.

        Those are few, so they only scale three blocks: the reader, the other text, and the rest.
        """
        weighed = self.weigh(signals, seen)
        temperature = fit_temperature(signals["reading"] + self.bias, y)
        blocks = [
            signals["reading"] / max(temperature, 0.5),
            sum(logits for name, logits in weighed.items() if name in TEXTUAL),
            sum(logits for name, logits in weighed.items() if name not in TEXTUAL),
        ]
        stacked, start = np.stack(blocks, axis=-1), np.array([0.6, 0.6, 1.0])
        most = [None, TEXTUAL_IN_NEW_CORPUS if new_corpus else None, None]
        scales, bias = _fit_by_pair(
            stacked, seen, y, np.array(self.bias), start, FIRM / 2, 2 * FIRM, most
        )
        weights = {
            name: (scales[:, 1 if name in TEXTUAL else 2] * weight).tolist()
            for name, weight in self.weights.items()
        }
        reading = scales[:, 0] / max(temperature, 0.5)
        return Mix({"reading": reading.tolist(), **weights}, bias.tolist())


def _fit_by_pair(
    stacked: Floats,
    seen: Flags,
    y: Integers,
    bias: Floats,
    start: Floats,
    pull: float | Floats,
    bias_pull: float,
    most: list[float | None] | None = None,
) -> tuple[Floats, Floats]:
    """Fit weights [new or seen, signals] and a bias to `stacked`, [rows, labels, signals].

    Weights lie from 0 to `most`. They are pulled towards `start`, and the two sets together.
    """
    count, labels = len(start), len(bias)
    regime, rows = seen.astype(int), np.arange(len(y))

    def loss(values: Floats) -> tuple[float, Floats]:
        weights, shift = values[:-labels].reshape(2, count), values[-labels:]
        found = log_softmax(np.einsum("rls,rs->rl", stacked, weights[regime]) + bias + shift)
        errors = np.exp(found)
        errors[rows, y] -= 1
        slopes = np.einsum("rl,rls->rs", errors, stacked)
        strayed, apart = weights - start, weights - weights[::-1]
        total = (
            -found[rows, y].sum()
            + ((pull * strayed**2).sum() + FIRM * (apart[0] ** 2).sum() + bias_pull * shift @ shift)
            / 2
        )
        by_weight = np.stack([slopes[~seen].sum(axis=0), slopes[seen].sum(axis=0)])
        by_weight += pull * strayed + FIRM * apart
        return total, np.concatenate([by_weight.ravel(), errors.sum(axis=0) + bias_pull * shift])

    bounds = [(0, top) for top in most or [None] * count] * 2 + [(None, None)] * labels
    first = np.concatenate([start, start, np.zeros(labels)])
    values = minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds).x
    return values[:-labels].reshape(2, count), bias + values[-labels:]
