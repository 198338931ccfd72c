"""BERT's rule for hiding tokens. It serves words and nodes alike."""

import numpy as np
from numpy.typing import NDArray

from scigraft.neural.batching import Positions

Flags = NDArray[np.bool_]

CHOSEN_SHARE = 0.15
HIDDEN_SHARE, SWAPPED_SHARE = 0.8, 0.1


def choose(eligible: Flags, random: np.random.Generator, share: float = CHOSEN_SHARE) -> Flags:
    """The places to predict: each eligible one, with probability `share`."""
    return eligible & (random.random(eligible.shape) < share)


def corrupt(
    ids: Positions, chosen: Flags, mask_id: int, vocabulary: int, random: np.random.Generator
) -> Positions:
    """A copy in which 80% of the chosen are `mask_id`, 10% are random and 10% are unchanged."""
    draw, swaps = random.random(ids.shape), random.integers(vocabulary, size=ids.shape)
    changed = np.where(draw < HIDDEN_SHARE, mask_id, swaps)
    return np.where(chosen & (draw < HIDDEN_SHARE + SWAPPED_SHARE), changed, ids)
