import logging
import subprocess
import sys
from dataclasses import replace

import numba
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

from scigraft.errors import ScigraftError
from scigraft.graph import Graph
from scigraft.graph.shuffle import shuffled
from scigraft.graph.vectors import NodeVectors, VectorSettings, embed_graph, node_vectors

TINY = VectorSettings(dimensions=16, walk_length=10, epochs=30)
FAMILIES = ["KINASE", "LIGAND"]
METHODS = ["node2vec", "transe"]


def two_families(size=20, relation="binds"):
    """Each family's members are linked to one another only. KINASE-X has just a loop."""
    pairs = np.random.default_rng(0).integers(size, size=(6 * size, 2)).tolist()
    rows = [(f"{name}-{a}", relation, f"{name}-{b}") for name in FAMILIES for a, b in pairs]
    rows.append(("KINASE-X", relation, "KINASE-X"))
    return Graph.build(pl.DataFrame(rows, ["source", "relation", "target"], orient="row"))


def closest_family(embedded, vectors):
    names = embedded.names.str.head(6).to_numpy()
    centres = normalize([embedded.vectors[names == name].mean(axis=0) for name in FAMILIES])
    return [FAMILIES[place] for place in (vectors @ centres.T).argmax(axis=1)]


@pytest.fixture(scope="module")
def graph():
    return two_families()


@pytest.fixture(scope="module")
def embedded(graph):
    return embed_graph(graph, "node2vec", TINY)


def test_row_i_is_node_i_and_so_is_walk_i(graph, embedded):
    assert closest_family(embedded, embedded.vectors) == graph.nodes["name"].str.head(6).to_list()
    assert embedded.walks.shape == (len(graph.nodes), 10)
    assert embedded.walks[:, 0].tolist() == list(range(len(graph.nodes)))


def test_an_isolated_node_stays_put_and_has_a_vector_of_ordinary_length(graph, embedded):
    node, lengths = graph.node("KINASE-X"), np.linalg.norm(embedded.vectors, axis=1)
    assert set(embedded.walks[node]) == {node}
    assert lengths[node] == pytest.approx(np.median(lengths), rel=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_training_in_parts_learns_links_and_repeats_on_any_threads(method, monkeypatch):
    graph = two_families(2100)

    def run(threads, seed):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        return embed_graph(
            graph, method, replace(TINY, walk_length=31, seed=seed), overwrite=True
        ).vectors.copy()

    vectors = run(1, seed=0)
    assert np.array_equal(vectors, run(3, seed=0))
    assert not np.array_equal(vectors, run(2, seed=1))
    edges, unit = np.concatenate([graph.edges, shuffled(graph).edges]), normalize(vectors)
    cosines = (unit[edges["source"]] * unit[edges["target"]]).sum(axis=1)
    assert roc_auc_score(np.arange(len(edges)) < len(graph.edges), cosines) > 0.9


def test_transe_carries_a_source_to_the_target_of_each_relation():
    rows = [
        {"source": f"gene{n}", "relation": relation, "target": f"{relation}{n % count}"}
        for n in range(60)
        for relation, count in [("organ", 3), ("disease", 4)]
    ]
    graph = Graph.build(rows)
    embedded = embed_graph(graph, "transe", replace(TINY, epochs=200))
    sources, targets = (graph.resolve([row[end] for row in rows]) for end in ("source", "target"))
    reached = embedded.vectors[sources] + embedded.for_relations([row["relation"] for row in rows])
    assert ((reached @ embedded.vectors.T).argmax(axis=1) == targets).mean() > 0.9
    assert not embedded.for_relations(["", "unheard of"]).any()


def test_a_missing_node_lies_near_its_namesakes_whatever_the_other_rows(graph, embedded):
    names = ["p(HGNC:KINASE77)", "ligand 512", "日本", "", "zzz"]
    vectors = embedded.for_names(names)
    assert closest_family(embedded, vectors[:2]) == FAMILIES
    typical = np.median(np.linalg.norm(embedded.vectors, axis=1))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(typical, rel=1e-4)
    assert len(np.unique(vectors, axis=0)) == len(names)
    assert np.array_equal(vectors, [embedded.for_names([name])[0] for name in names])
    mixed = ["zzz", "LIGAND-3"]
    expected = [vectors[-1], embedded.vectors[graph.node("LIGAND-3")]]
    assert np.array_equal(embedded.for_nodes(graph.resolve(mixed), mixed), expected)


def test_descriptions_draw_like_nodes_together_and_leave_the_rest():
    graph, settings = two_families(), replace(TINY, descriptions=1)
    with pytest.raises(ScigraftError, match="no descriptions"):
        embed_graph(graph, "node2vec", settings)
    described = pl.col("name").str.ends_with("-1")
    text = pl.when(described).then(pl.lit("repairs broken DNA")).otherwise(pl.lit(""))
    graph.nodes = graph.nodes.with_columns(description=text)
    plain = embed_graph(graph, "node2vec", TINY).vectors.copy()
    enriched = embed_graph(graph, "node2vec", settings, overwrite=True).vectors
    a, b = graph.resolve(["KINASE-1", "LIGAND-1"])
    assert np.flatnonzero((plain != enriched).any(axis=1)).tolist() == [a, b]
    before, after = normalize(plain), normalize(enriched)
    assert after[a] @ after[b] > before[a] @ before[b] + 0.2


def test_saved_vectors_open_without_numba(embedded, tmp_path):
    embedded.save(tmp_path / "vectors")
    loaded = NodeVectors.load(tmp_path / "vectors")
    assert isinstance(loaded.vectors, np.memmap)
    assert np.array_equal(loaded.walks, embedded.walks)
    script = (
        "import sys; sys.modules['numba'] = None\n"
        "from scigraft.graph.vectors import NodeVectors\n"
        "print(NodeVectors.load(sys.argv[1]).for_names(['KINASE77']).tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "vectors"])
    assert printed.decode().strip() == str(embedded.for_names(["KINASE77"]).tolist())


def test_node_vectors_computes_once_and_says_so(tmp_path, caplog):
    two_families().save(tmp_path / "graph")
    with caplog.at_level(logging.INFO, "scigraft"):
        first = node_vectors(Graph.load(tmp_path / "graph"), "transe", TINY)
        second = node_vectors(Graph.load(tmp_path / "graph"), "transe")
    assert caplog.text.count("no transe vectors yet") == 1
    assert np.array_equal(first.vectors, second.vectors)


def test_what_cannot_be_embedded_is_refused(graph):
    with pytest.raises(ScigraftError, match="needs relations"):
        embed_graph(two_families(relation=""), "transe")
    with pytest.raises(ScigraftError, match="an edge between two nodes"):
        embed_graph(Graph.build([{"source": "A", "target": "A"}]))
    with pytest.raises(ScigraftError, match="node2vec or transe"):
        embed_graph(graph, "deepwalk")
