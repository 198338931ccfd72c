"""node2vec's second-order random walks, in memory linear in the edges."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scigraft.graph.kernels import draw, in_threads, kernel, seeds, uniform

# Walks advance in step, this many at a time, so that their waits for memory overlap.
ABREAST = 64
WALKS_IN_A_TASK = 4096


@dataclass(frozen=True)
class Neighbours:
    """An undirected graph. Node i's neighbours are `nodes[starts[i] : starts[i + 1]]`, sorted."""

    starts: np.ndarray
    nodes: np.ndarray

    @classmethod
    def from_edges(cls, sources: np.ndarray, targets: np.ndarray, nodes: int) -> "Neighbours":
        """Direction, repeats and loops are ignored. An isolated node is its own neighbour."""
        links = sparse.csr_array((sources != targets, (sources, targets)), shape=(nodes, nodes))
        links = links + links.T
        links = links + sparse.diags_array(np.diff(links.indptr) == 0, format="csr", dtype=bool)
        links.sort_indices()
        return cls(links.indptr.astype(np.uint32), links.indices.astype(np.uint32))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def isolated(self) -> np.ndarray:
        """For each node, whether no edge joins it to another."""
        return self.nodes[self.starts[:-1]] == np.arange(len(self))


def random_walks(
    graph: Neighbours,
    origins: np.ndarray,
    length: int,
    rng: np.random.Generator,
    p: float = 1.0,
    q: float = 1.0,
) -> np.ndarray:
    """One walk from each origin, as int32 of shape (origins, length).

    Going back has weight 1/p, staying beside the previous node 1, and moving away 1/q.
    Each walk has its own random stream, so the number of threads does not matter.
    """
    walks = np.empty((len(origins), length), np.uint32)
    walks[:, 0] = origins
    states = seeds(rng, len(origins))

    def fill(first: int) -> None:
        rows = slice(first, first + WALKS_IN_A_TASK)
        _walk(graph.starts, graph.nodes, walks[rows], states[rows], 1 / p, 1 / q)

    in_threads(fill, range(0, len(origins), WALKS_IN_A_TASK))
    return walks.view(np.int32)


@kernel
def _walk(
    starts: np.ndarray,
    neighbours: np.ndarray,
    walks: np.ndarray,
    states: np.ndarray,
    back: float,
    away: float,
) -> None:
    # Rejection sampling: propose any neighbour and accept by its weight. Whatever weight the
    # way back has above the ceiling is drawn apart, so a small p causes no extra rejections.
    ceiling = max(1.0, away)
    excess = max(0.0, back - ceiling)
    for first in range(0, len(walks), ABREAST):
        rows = range(first, min(first + ABREAST, len(walks)))
        for step in range(1, walks.shape[1]):
            if step == 1 or back == away == 1:
                for row in rows:
                    node = walks[row, step - 1]
                    degree = starts[node + 1] - starts[node]
                    walks[row, step] = neighbours[starts[node] + draw(states, row, degree)]
                continue
            for row in rows:
                previous, node = walks[row, step - 2], walks[row, step - 1]
                degree = starts[node + 1] - starts[node]
                choice = previous
                while degree > 1:
                    if excess and uniform(states, row) * (degree * ceiling + excess) < excess:
                        choice = previous
                        break
                    choice = neighbours[starts[node] + draw(states, row, degree)]
                    height = uniform(states, row) * ceiling
                    if choice == previous:
                        weight = back
                    elif height < min(1.0, away):
                        break  # Accepted at either weight, which saves the search.
                    else:
                        weight = 1.0 if _linked(starts, neighbours, previous, choice) else away
                    if height < weight:
                        break
                walks[row, step] = choice


@kernel
def _linked(starts: np.ndarray, neighbours: np.ndarray, node: int, other: int) -> bool:
    """A binary search with no unpredictable branch."""
    low, size = np.int64(starts[node]), np.int64(starts[node + 1] - starts[node])
    while size > 1:
        half = size >> 1
        low += half * (neighbours[low + half] <= other)
        size -= half
    return neighbours[low] == other
