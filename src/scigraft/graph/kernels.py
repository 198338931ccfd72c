"""What the compiled walk and training loops share: random numbers, grouping and threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

# Without the GIL, plain Python threads run kernels side by side. Numba's own thread pool
# would bring a second OpenMP runtime into a process that already has PyTorch's.
kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

CACHE_LINE = 64
MOST_PARTS = 8
FEWEST_NODES_IN_A_PART = 1000


def in_threads(task: Callable[[int], None], numbers: Iterable[int]) -> None:
    """Run tasks that write to separate memory, on `NUMBA_NUM_THREADS` threads (every core)."""
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
        list(pool.map(task, numbers))


def seeds(rng: np.random.Generator, count: int) -> np.ndarray:
    """Starting states for `count` separate streams of `draw`."""
    return rng.integers(2**64, size=count, dtype=np.uint64)


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """Float32 zeros that start on a cache line, which NumPy's own do not. Rows load faster so."""
    spare = np.zeros(rows * columns + CACHE_LINE // 4, np.float32)
    start = -spare.ctypes.data % CACHE_LINE // 4
    return spare[start : start + rows * columns].reshape(rows, columns)


@kernel
def draw(states: np.ndarray, stream: int, limit: int) -> np.int64:
    """A random integer below `limit` (at most 2**32) from one SplitMix64 stream."""
    states[stream] += np.uint64(0x9E3779B97F4A7C15)
    bits = states[stream]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@kernel
def uniform(states: np.ndarray, stream: int) -> float:
    return draw(states, stream, 2**32) / 2**32


@kernel
def grouped(items: np.ndarray, keys: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort items by a small key, stably. Group g is `result[starts[g] : starts[g + 1]]`."""
    starts = np.zeros(groups + 1, np.int64)
    for key in keys:
        starts[key + 1] += 1
    for group in range(groups):
        starts[group + 1] += starts[group]
    result, free = np.empty_like(items), starts.copy()
    for index in range(len(items)):
        result[free[keys[index]]] = items[index]
        free[keys[index]] += 1
    return result, starts


def part_count(nodes: int) -> int:
    """How many parts to train at once: a power of two, and never a matter of the thread count."""
    return min(MOST_PARTS, 1 << max(1, nodes // FEWEST_NODES_IN_A_PART).bit_length() - 1)


def deal(ranking: np.ndarray, parts: int, rng: np.random.Generator) -> np.ndarray:
    """Give each node a random part. Dealing from the busiest node down keeps the work even."""
    hands = np.tile(np.arange(parts, dtype=np.uint8), (len(ranking) // parts + 1, 1))
    part = np.empty(len(ranking), np.uint8)
    part[ranking] = rng.permuted(hands, axis=1).ravel()[: len(ranking)]
    return part
