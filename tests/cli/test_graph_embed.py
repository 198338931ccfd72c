import pytest

from scigraft.graph import Graph
from scigraft.graph.vectors import VectorSettings, node_vectors


@pytest.fixture
def folder(claims, tmp_path):
    Graph.build(claims).save(tmp_path / "graph")
    return tmp_path / "graph"


def test_options_change_the_preset(cli, folder):
    ran = cli("graph", "embed", folder, "--preset", "paper", "--dimensions", 8, "--q", 2)
    stored = node_vectors(Graph.load(folder))
    assert ran.code == 0
    assert "40 vectors of 8 dimensions" in ran.err
    assert stored.settings == VectorSettings(dimensions=8, walk_length=127, walks_per_node=4, q=2)
    assert stored.walks.shape == (40, 127)


def test_other_vectors_are_replaced_only_with_overwrite(cli, folder):
    command = ["graph", "embed", folder, "--method", "transe", "--dimensions"]
    assert cli(*command, 8).code == cli(*command, 8).code == 0
    refused = cli(*command, 4)
    assert refused.code == 2
    assert "--overwrite" in refused.err
    assert node_vectors(Graph.load(folder), "transe").dimensions == 8
    assert cli(*command, 4, "--overwrite").code == 0
    assert node_vectors(Graph.load(folder), "transe").dimensions == 4


@pytest.mark.parametrize("option", [("--p", "0"), ("--q", "nan"), ("--dimensions", "-1")])
def test_a_bad_setting_is_named(cli, folder, option):
    ran = cli("graph", "embed", folder, *option)
    assert ran.code == 2
    assert f"{option[0][2:]} must be from" in ran.err
