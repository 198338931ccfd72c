"""How confident an answer must be for a wanted share of answers to be right."""

import numpy as np

from scigraft.errors import ScigraftError
from scigraft.stats.metrics import Floats, Integers


def confidence_threshold(truth: Integers, probabilities: Floats, precision: float) -> float:
    """The lowest confidence above which held-out answers reach `precision`; infinite if none do.

    The count of mistakes gets one added, so a short lucky run supports nothing.
    """
    if not 0 < precision < 1:
        raise ScigraftError(f"The precision must lie between 0 and 1, not at {precision}.")
    order = np.argsort(-probabilities.max(axis=1), kind="stable")
    confidence = probabilities.max(axis=1)[order]
    right = np.cumsum((probabilities.argmax(axis=1) == truth)[order])
    ends_a_tie = np.diff(confidence, append=0) < 0
    supported = ends_a_tie & (right / np.arange(2, len(right) + 2) >= precision)
    return float(confidence[supported].min(initial=np.inf))
