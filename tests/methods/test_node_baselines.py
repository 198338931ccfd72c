import random
import shutil

import numpy as np
import polars as pl
import pytest

import scigraft
from scigraft.errors import ScigraftError
from scigraft.graph import Graph
from scigraft.graph.shuffle import shuffled
from scigraft.graph.vectors import node_vectors

GENES = [f"G{number}" for number in random.Random(0).sample(range(1000), 240)]
PATHWAYS = {"growth": GENES[:120], "death": GENES[120:]}


def claims_within_pathways(count, members, first_paper):
    """The label is the pathway of both genes, which neither their names nor the sentence tell."""
    draw, rows = random.Random(first_paper), []
    for paper in range(first_paper, first_paper + count):
        label = draw.choice(list(PATHWAYS))
        source, target = draw.sample(PATHWAYS[label][members], 2)
        relation = draw.choice(["increases", "decreases"])
        rows.append((source, relation, target, f"Seen in assay {paper}.", str(paper), label))
    columns = ["source", "relation", "target", "evidence", "paper", "label"]
    return pl.DataFrame(rows, columns, orient="row")


TRAIN = claims_within_pathways(200, slice(80), 10_000)
NEW_GENES = claims_within_pathways(100, slice(80, None), 20_000)


@pytest.fixture(scope="module")
def graph():
    return Graph.build(claims_within_pathways(2000, slice(None), 30_000))


@pytest.fixture(scope="module", params=["walks", "transe"])
def model(request, graph):
    return scigraft.train(TRAIN, graph=graph, method=request.param)


def test_a_label_that_only_the_graph_tells_is_learned_for_new_genes(model):
    assert model.evaluate(NEW_GENES).accuracy > 0.9


def test_a_shuffled_graph_tells_nothing(graph):
    control = scigraft.train(TRAIN, graph=shuffled(graph), method="walks")
    assert control.evaluate(NEW_GENES).accuracy < 0.7


def test_a_rows_vector_is_the_maximum_that_the_method_defines(model, graph):
    row = NEW_GENES.row(0, named=True)
    ends = graph.resolve([row["source"], row["target"]])
    if model.method == "walks":
        stored = node_vectors(graph, "node2vec")
        vectors = stored.vectors[stored.walks[ends].ravel()]
    else:
        stored = node_vectors(graph, "transe")
        relation = stored.relation_vectors[graph.relations.index_of(row["relation"])]
        vectors = [*stored.vectors[ends], relation]
    assert np.array_equal(model.embed(NEW_GENES)[0], np.max(vectors, axis=0))


def test_what_the_graph_lacks_is_scored_and_noted(model):
    row = NEW_GENES.row(0, named=True)
    rows = [row, {**row, "source": "NEW1"}, {**row, "target": "NEW2", "relation": "bites"}]
    scored = model.predict(rows)
    last = "target not in graph" + "; relation not in graph" * (model.method == "transe")
    assert scored["notes"].to_list() == ["", "source not in graph", last]
    alone = [model.predict([row])["p_death"].item() for row in rows]
    assert scored["p_death"].to_list() == pytest.approx(alone, abs=1e-5)


def test_the_model_folder_needs_no_graph(graph, tmp_path):
    graph.with_edges(graph.edges).save(tmp_path / "graph")
    model = scigraft.train(TRAIN, graph=tmp_path / "graph", method="transe", epochs=1)
    rows = NEW_GENES.with_columns(NEW_GENES["source"].clone().scatter(0, "NEW1"))
    expected = model.predict(rows)
    model.save(tmp_path / "model")
    shutil.rmtree(tmp_path / "graph")
    assert scigraft.load(tmp_path / "model").predict(rows).equals(expected)


def test_a_graph_that_holds_the_labelled_papers_is_warned_of(graph, caplog):
    scigraft.train(TRAIN, graph=graph, method="walks", epochs=1)
    assert "--exclude" not in caplog.text
    scigraft.train(TRAIN, graph=Graph.build(TRAIN), method="walks", epochs=1)
    assert "--exclude" in caplog.text


@pytest.mark.parametrize(
    "relation",
    [
        pl.lit(""),
        pl.lit("bites"),
        pl.col("label").replace({"growth": "increases", "death": "decreases"}),
    ],
    ids=["absent", "not in the graph", "gives the label away"],
)
def test_transe_refuses_without_a_usable_relation(graph, relation):
    with pytest.raises(ScigraftError, match="--method walks"):
        scigraft.train(TRAIN.with_columns(relation=relation), graph=graph, method="transe")
