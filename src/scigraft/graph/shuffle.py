"""A control graph, which has the real one's degrees and none of its knowledge."""

import numpy as np

from scigraft.graph.store import Graph

MOST_TRIES = 100


def shuffled(graph: Graph, seed: int = 0) -> Graph:
    """Deal the targets out among the edges at random.

    Every node keeps its in-degree and out-degree, and every edge its source, relation, paper and
    sentence. Loops stay as they are, and new ones are swapped away where the degrees allow it.
    """
    rng = np.random.default_rng(seed)
    edges = np.array(graph.edges)
    free = np.flatnonzero(edges["source"] != edges["target"])
    sources, targets = edges["source"][free], rng.permutation(edges["target"][free])
    for loop in np.flatnonzero(sources == targets):
        node = sources[loop]
        for _ in range(MOST_TRIES):
            other = rng.integers(len(free))
            if targets[loop] == node and sources[other] != node and targets[other] != node:
                targets[loop], targets[other] = targets[other], node
            if targets[loop] != node:
                break
    edges["target"][free] = targets
    return graph.with_edges(edges)
