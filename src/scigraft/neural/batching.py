"""Batches of rows of similar length, so that little of a batch is padding."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from torch import Tensor

Positions = NDArray[np.int64]
Batch = dict[str, "Tensor"]

BATCHES_SORTED_TOGETHER = 16


@dataclass(frozen=True)
class Examples:
    """Rows ready for a network: each one's length, and how to make some into its arguments."""

    lengths: NDArray[np.integer]
    collate: Callable[[Positions], Batch]

    def __len__(self) -> int:
        return len(self.lengths)


def pad(sequences: Sequence[Sequence[int]], value: int = 0) -> tuple[Positions, NDArray[np.bool_]]:
    """Return the sequences as [rows, longest], and a mask that is true where they are real."""
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    mask = np.arange(lengths.max()) < lengths[:, None]
    padded = np.full(mask.shape, value, np.int64)
    padded[mask] = np.fromiter(chain.from_iterable(sequences), np.int64)
    return padded, mask


def training_batches(
    lengths: NDArray[np.integer], size: int, random: np.random.Generator
) -> list[Positions]:
    """One shuffled pass. Sorting within pools, not overall, keeps the batches varied."""
    order, pool_size = random.permutation(len(lengths)), size * BATCHES_SORTED_TOGETHER
    batches = []
    for start in range(0, len(order), pool_size):
        pool = order[start : start + pool_size]
        pool = pool[np.argsort(lengths[pool], kind="stable")]
        batches += np.array_split(pool, -(-len(pool) // size))
    return [batches[place] for place in random.permutation(len(batches))]


def scoring_batches(lengths: NDArray[np.integer], tokens: int) -> Iterator[Positions]:
    """Every row once, longest first, in batches of about `tokens` tokens."""
    order = np.argsort(-lengths.astype(np.int64), kind="stable")
    while len(order):
        size = max(1, tokens // max(1, int(lengths[order[0]])))
        yield order[:size]
        order = order[size:]
