"""Folders that earlier releases wrote keep opening, and keep their scores."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import scigraft
from scigraft.graph.vectors import node_vectors
from scigraft.methods import METHODS

VERSIONS = sorted(Path(__file__).parent.glob("v*"))
CASES = [
    pytest.param(version / method, rows, id=f"{version.name}-{method}")
    for version in VERSIONS
    for method, rows in json.loads((version / "expected.json").read_text()).items()
]


def test_every_method_has_a_stored_model():
    assert {case.values[0].name for case in CASES} >= set(METHODS)


@pytest.mark.parametrize(("folder", "rows"), CASES)
def test_a_stored_model_gives_its_scores(folder, rows):
    expected = pl.DataFrame(rows)
    scored = scigraft.load(folder).predict(expected.drop("p_correct", "notes"))
    assert scored["p_correct"].to_list() == pytest.approx(expected["p_correct"].to_list(), abs=0.01)
    assert scored["notes"].equals(expected["notes"])


@pytest.mark.parametrize("version", VERSIONS, ids=lambda version: version.name)
def test_a_stored_graph_and_base_open_whole(version, tmp_path, claims):
    graph = scigraft.Graph.load(shutil.copytree(version / "graph", tmp_path / "graph"))
    assert (len(graph.nodes), len(graph.edges), len(graph.papers)) == (6, 60, 31)
    assert graph.node("FRAP1") == graph.node("p(HGNC:MTOR)")
    assert graph.about("NA")["edges"].sum() == 20
    assert scigraft.search(graph, "MTOR EGFR", top=1)["papers"][0] == 2
    for kind in ("node2vec", "transe"):
        assert node_vectors(graph, kind).vectors.shape == (6, 8)
    tuned = scigraft.train(claims, method="stonkgs", base=version / "base", epochs=1)
    assert tuned.predict(claims)["p_correct"].is_finite().all()
