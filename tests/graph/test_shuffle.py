import numpy as np

from scigraft.graph import Graph
from scigraft.graph.shuffle import shuffled


def test_only_the_wiring_changes(claims):
    graph = Graph.build([*claims, {**claims[0], "target": claims[0]["source"]}])
    before, after = graph.edges.copy(), shuffled(graph, 1).edges
    kept = ["source", "relation", "paper", "sentence"]
    assert sorted(after[kept].tolist()) == sorted(before[kept].tolist())
    assert sorted(after["target"]) == sorted(before["target"])
    assert len(set(after.tolist()) & set(before.tolist())) < len(before) / 10
    assert np.array_equal(graph.edges, before)


def test_no_loop_is_made_and_the_seed_decides(claims):
    graph = Graph.build(claims)
    controls = [shuffled(graph, seed).edges for seed in range(10)]
    assert not any((edges["source"] == edges["target"]).any() for edges in controls)
    assert np.array_equal(controls[0], shuffled(graph, 0).edges)
    assert not np.array_equal(controls[0], controls[1])
