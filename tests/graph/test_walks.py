from itertools import pairwise

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scigraft.graph.walks import Neighbours, random_walks


def walk(edges, nodes, origins, length, seed=0, **bias):
    graph = Neighbours.from_edges(*np.array(edges, np.uint32).T, nodes)
    return random_walks(graph, np.asarray(origins), length, np.random.default_rng(seed), **bias)


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=25),
    st.sampled_from([0.1, 1.0, 10.0]),
    st.sampled_from([0.1, 1.0, 10.0]),
)
def test_walks_follow_edges_and_only_an_isolated_node_stays(edges, p, q):
    links = {pair for a, b in edges if a != b for pair in [(a, b), (b, a)]}
    for origin, nodes in enumerate(walk(edges, 10, range(10), 8, p=p, q=q).tolist()):
        assert nodes[0] == origin
        if any(origin in link for link in links):
            assert set(pairwise(nodes)) <= links
        else:
            assert set(nodes) == {origin}


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (4, 0.25), (0.1, 0.5), (3, 2), (0.5, 0.2)])
def test_steps_have_the_probabilities_that_node2vec_defines(p, q):
    # Having come from 0 to 1, node 2 is beside 0, and 3 and 4 lead away. Repeats add no weight.
    edges = [(0, 1), (1, 2), (2, 0), (1, 3), (4, 1), (1, 3), (3, 1), (1, 1)]
    walks = walk(edges, 5, [0] * 60_000, 3, p=p, q=q)
    third = walks[walks[:, 1] == 1, 2]
    weights = np.array([1 / p, 0, 1, 1 / q, 1 / q])
    assert len(third) / len(walks) == pytest.approx(0.5, abs=0.01)
    assert np.bincount(third) / len(third) == pytest.approx(weights / weights.sum(), abs=0.01)


def test_the_seed_decides_the_walks_and_the_thread_count_does_not(monkeypatch):
    edges = np.random.default_rng(0).integers(500, size=(3000, 2))

    def run(threads, seed):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        return walk(edges, 500, np.arange(20_000) % 500, 10, seed, p=0.5, q=2)

    assert np.array_equal(run(1, seed=0), run(3, seed=0))
    assert not np.array_equal(run(1, seed=0), run(1, seed=1))
