"""How good a set of probabilities is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class LabelScores:
    rows: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Metrics:
    """`auroc` is the mean over labels, each against the rest, and None if only one occurs."""

    rows: int
    accuracy: float
    weighted_f1: float
    macro_f1: float
    auroc: float | None
    ece: float
    per_label: dict[str, LabelScores]

    def __str__(self) -> str:
        auroc = "undefined" if self.auroc is None else f"{self.auroc:.3f}"
        return (
            f"{self.rows:,} rows: accuracy {self.accuracy:.3f}, weighted F1 "
            f"{self.weighted_f1:.3f}, macro F1 {self.macro_f1:.3f}, AUROC {auroc}, "
            f"calibration error {self.ece:.3f}"
        )


def measure(truth: Integers, probabilities: Floats, labels: list[str]) -> Metrics:
    """Score `probabilities` [rows, labels] against `truth`, which holds positions in `labels`."""
    counts = confusion(truth, probabilities.argmax(axis=1), len(labels))
    right, actual, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    f1 = 2 * right / np.maximum(actual + predicted, 1)
    areas = [
        auroc(truth == label, probabilities[:, label])
        for label in np.flatnonzero((actual > 0) & (actual < len(truth)))
    ]
    sizes, confidence, accuracy = reliability(truth, probabilities)
    return Metrics(
        rows=len(truth),
        accuracy=float(right.sum() / len(truth)),
        weighted_f1=float(f1 @ actual / len(truth)),
        macro_f1=float(f1[actual + predicted > 0].mean()),
        auroc=float(np.mean(areas)) if areas else None,
        ece=float(sizes @ np.abs(confidence - accuracy) / len(truth)),
        per_label={
            name: LabelScores(
                rows=int(actual[label]),
                precision=float(right[label] / max(predicted[label], 1)),
                recall=float(right[label] / max(actual[label], 1)),
                f1=float(f1[label]),
            )
            for label, name in enumerate(labels)
        },
    )


def confusion(truth: Integers, predicted: Integers, size: int) -> Integers:
    """Counts with a row for each true label and a column for each predicted one."""
    return np.bincount(truth * size + predicted, minlength=size * size).reshape(size, size)


def auroc(positive: NDArray[np.bool_], scores: Floats) -> float:
    """The chance that a positive row outscores a negative one; a tie counts half."""
    others, ours = np.sort(scores[~positive]), scores[positive]
    beaten = others.searchsorted(ours, side="left") + others.searchsorted(ours, side="right")
    return float(beaten.mean() / (2 * len(others)))


def reliability(truth: Integers, probabilities: Floats) -> tuple[Integers, Floats, Floats]:
    """The rows, mean confidence and accuracy in each equal-width bin of confidence."""
    confidence = probabilities.max(axis=1)
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    sizes = np.bincount(bins, minlength=CALIBRATION_BINS)

    def mean(values: Floats | NDArray[np.bool_]) -> Floats:
        return np.bincount(bins, values, CALIBRATION_BINS) / np.maximum(sizes, 1)

    return sizes, mean(confidence), mean(probabilities.argmax(axis=1) == truth)
