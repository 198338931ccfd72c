"""A paired bootstrap that resamples groups of rows, such as papers.

A resample is a count of draws for each group, and every metric is a function of sums over groups.
So one sparse product scores many resamples at once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from scigraft.stats.metrics import CALIBRATION_BINS, Floats, Integers

METRICS = ("weighted_f1", "macro_f1", "accuracy", "auroc", "ece")
RESAMPLES = 1000
LEVEL = 0.95
# With fewer groups, a bootstrap interval is far narrower than its level promises.
FEWEST_GROUPS = 10
_DRAWS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Interval:
    """A measured value. Its bounds are None where the rows cannot support them."""

    value: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def around(cls, value: float, resampled: Floats) -> "Interval":
        defined = resampled[~np.isnan(resampled)]
        if len(defined) < LEVEL * RESAMPLES:
            return cls(value)
        low, high = np.quantile(defined, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return cls(value, float(low), float(high))

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval lies on that side of zero, and otherwise 0."""
        return 0 if self.low is None or self.high is None else (self.low > 0) - (self.high < 0)

    def __str__(self) -> str:
        bounds = "no interval" if self.low is None else f"{self.low:+.3f} to {self.high:+.3f}"
        return f"{self.value:+.3f} ({bounds})"


def bootstrap(
    truth: Integers, systems: Sequence[Floats], groups: Integers, seed: int = 0
) -> list[dict[str, Floats]]:
    """Each metric of each system's probabilities, on the same resamples. NaN is undefined."""
    distinct, groups = np.unique(groups, return_inverse=True)
    if len(distinct) < FEWEST_GROUPS:
        return [{name: np.empty(0) for name in METRICS} for _ in systems]
    parts = [
        [measure_draws(truth, probabilities, groups, draws) for probabilities in systems]
        for draws in _draws(len(distinct), max(1, _DRAWS_AT_ONCE // len(truth)), seed)
    ]
    return [
        {name: np.concatenate([part[name] for part in system]) for name in METRICS}
        for system in zip(*parts, strict=True)
    ]


def _draws(groups: int, at_once: int, seed: int) -> Iterator[Floats]:
    random = np.random.default_rng(seed)
    for done in range(0, RESAMPLES, at_once):
        drawn = random.integers(groups, size=(min(at_once, RESAMPLES - done), groups))
        yield np.stack([np.bincount(row, minlength=groups) for row in drawn], 1).astype(float)


def measure_draws(
    truth: Integers, probabilities: Floats, groups: Integers, draws: Floats
) -> dict[str, Floats]:
    """The metrics with group g repeated `draws[g, r]` times, for each resample r."""

    def total(bins: Integers, size: int, values: Floats | NDArray[np.bool_]) -> Floats:
        """The sum of the drawn rows' values in each bin, [size, resamples]."""
        kept = np.flatnonzero(values)
        cells = values[kept].astype(float), (bins[kept], groups[kept])
        return sparse.csr_array(cells, shape=(size, len(draws))) @ draws

    def area(label: int) -> Floats:
        # Only a negative row's place among the positive rows' scores matters.
        positive, scores = truth == label, probabilities[:, label]
        steps = np.unique(scores[positive])
        below, not_above = (steps.searchsorted(scores, side) for side in ("left", "right"))
        size = len(steps) + 1
        beaten = (total(below, size, ~positive) + total(not_above, size, ~positive)).cumsum(0) / 2
        pairs = actual[label] * (rows - actual[label])
        wins = (total(below, size, positive) * beaten).sum(0)
        return np.where(pairs > 0, wins / np.maximum(pairs, 1), np.nan)

    labels, guess = probabilities.shape[1], probabilities.argmax(axis=1)
    every, is_right = np.ones(len(truth)), guess == truth
    actual, predicted = total(truth, labels, every), total(guess, labels, every)
    right, rows = total(truth, labels, is_right), actual.sum(0)
    f1 = 2 * right / np.maximum(actual + predicted, 1)
    confidence = probabilities.max(axis=1)
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    # Two labels have the same area.
    areas = np.ma.masked_invalid([area(n) for n in ([1] if labels == 2 else np.unique(truth))])
    return {
        "weighted_f1": (f1 * actual).sum(0) / rows,
        "macro_f1": f1.sum(0) / (actual + predicted > 0).sum(0),
        "accuracy": right.sum(0) / rows,
        "auroc": areas.mean(0).filled(np.nan),
        "ece": np.abs(total(bins, CALIBRATION_BINS, confidence - is_right)).sum(0) / rows,
    }
