import random
import shutil
from dataclasses import asdict

import numpy as np
import polars as pl
import pytest
import torch

import scigraft
from scigraft.errors import ScigraftError
from scigraft.graph import Graph
from scigraft.graph.vectors import node_vectors
from scigraft.methods.stonkgs.settings import PRETRAINING_PRESETS, Pretraining
from scigraft.neural.joint import SEP
from scigraft.workflows.pretrain import pretrain

GENES = [f"G{number}" for number in random.Random(0).sample(range(1000), 240)]
SIDES = {"growth": GENES[:120], "death": GENES[120:]}
TINY = {"width": 32, "layers": 1, "heads": 2}


def planted(count, members, first_paper):
    """Only the graph tells on which side two genes are."""
    draw, rows = random.Random(first_paper), []
    for paper in range(first_paper, first_paper + count):
        label = draw.choice(list(SIDES))
        source, target = draw.sample(SIDES[label][members], 2)
        claim = {"source": source, "relation": draw.choice(["increases", "decreases"])}
        claim |= {"target": target, "evidence": f"In the liver after {paper} hours."}
        rows.append(claim | {"paper": str(paper), "label": label})
    return pl.DataFrame(rows)


UNLABELLED = planted(1500, slice(None), 30_000)
TRAIN, NEW_GENES = planted(200, slice(80), 10_000), planted(100, slice(80, None), 20_000)


@pytest.fixture(scope="module")
def graph():
    return Graph.build(UNLABELLED)


@pytest.fixture(scope="module")
def base(graph, tiny_encoder, tmp_path_factory):
    out = tmp_path_factory.mktemp("stonkgs") / "base"
    return pretrain(UNLABELLED, graph=graph, out=out, encoder=tiny_encoder, steps=20, **TINY).folder


@pytest.fixture(scope="module")
def model(base):
    return scigraft.train(TRAIN, method="stonkgs", base=base, epochs=8, learning_rate=3e-3)


def test_a_label_that_only_the_graph_tells_is_learned_and_text_cannot(model, tiny_encoder):
    text = scigraft.train(TRAIN, method="text", encoder=tiny_encoder, epochs=8, learning_rate=3e-3)
    assert model.evaluate(NEW_GENES).accuracy > 0.9
    assert text.evaluate(NEW_GENES).accuracy < 0.7


def test_each_row_reads_its_own_nodes_walks_and_vectors(model, graph):
    base, stored = model.fitted.base, node_vectors(graph)
    nodes = base.encode(NEW_GENES).nodes
    for end, start in (("source", 0), ("target", 5)):
        assert graph.nodes["name"].gather(nodes[:, start]).to_list() == NEW_GENES[end].to_list()
        assert (nodes[:, start : start + 4] == stored.walks[nodes[:, start], :4]).all()
        assert (nodes[:, start + 4] == SEP).all()
    centred = stored.vectors - stored.vectors.mean(axis=0)
    np.testing.assert_allclose(base.network.table, centred / centred.std(), atol=1e-5)


def test_prediction_masks_nothing_and_pads_little(model):
    read = []
    language_model = model.fitted.base.network.encoder
    with language_model.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0])):
        first = model.predict(NEW_GENES)
    assert first.equals(model.predict(NEW_GENES))
    special = model.fitted.base.tokens.special
    assert not np.isin(torch.cat(read), [special["mask"], special["pad"]]).any()
    assert len(read) < 5


def test_rows_with_unseen_nodes_are_scored_noted_and_independent_of_the_others(model):
    rows = NEW_GENES.head(4).with_columns(
        source=pl.Series(["G9999", GENES[0], "p(HGNC:ZZZ)", GENES[1]]),
        target=pl.Series([GENES[2], "AAA", "G9999", GENES[3]]),
        evidence=pl.Series(["G9999 in mice.", "Skin.", "zzz and g9999", "liver " * 500]),
    )
    together = model.predict(rows)
    assert together["notes"].to_list() == [
        "source not in graph",
        "target not in graph",
        "source not in graph; target not in graph",
        "truncated",
    ]
    assert (together["prediction"] != "").all()
    alone = np.concatenate([model.embed(rows[row]) for row in range(4)])
    np.testing.assert_allclose(model.embed(rows), alone, atol=1e-4)


def test_the_model_folder_needs_nothing_else(base, tmp_path):
    copy = shutil.copytree(base, tmp_path / "base")
    model = scigraft.train(TRAIN, method="stonkgs", base=copy, epochs=1, train_encoder=True)
    rows = NEW_GENES.with_columns(source=pl.lit("G9999"))
    model.save(tmp_path / "model")
    expected = model.predict(rows)
    shutil.rmtree(copy)
    assert scigraft.load(tmp_path / "model").predict(rows).equals(expected)
    endings = {file.suffix for file in (tmp_path / "model").rglob("*.*")}
    assert endings <= {".json", ".safetensors", ".parquet", ".npy", ".npz"}
    frozen = (base / "encoder/model.safetensors").read_bytes()
    assert (tmp_path / "model/encoder/model.safetensors").read_bytes() != frozen


def test_attention_joins_whole_words_to_named_nodes(model):
    rows = scigraft.read(NEW_GENES.head(2)).with_columns(
        evidence=pl.Series(["Skin.", "The Kinase, in mice"]), target=pl.lit("NOVEL")
    )
    short, long = model.fitted.attention(rows)
    assert (short.words, long.words) == (["Skin", "."], ["The", "Kinase", ",", "in", "mice"])
    assert (long.nodes[0], long.nodes[4:]) == (rows["source"][1], ["NOVEL"] * 4)
    assert long.weights.shape == (5, 8)
    assert (long.weights > 0).all()

    links = model.predict(rows, explain=True)["attention"][1].to_list()
    weights = [link["weight"] for link in links]
    assert weights == sorted(weights, reverse=True)
    assert weights[0] == pytest.approx(long.weights[[0, 1, 3, 4]].max(), abs=1e-4)
    assert len({(link["word"], link["node"]) for link in links}) == len(links) <= 12


def test_without_a_base_it_says_what_to_run_first(graph):
    with pytest.raises(ScigraftError, match="scigraft pretrain FILE"):
        scigraft.train(TRAIN, method="stonkgs", graph=graph)


def test_the_same_network_trains_with_no_pretraining(base, graph, tiny_encoder):
    def positions(**options):
        model = scigraft.train(
            TRAIN, method="stonkgs", epochs=1, learning_rate=0, seed=1, **options
        )
        return model.fitted.base.network.positions

    kept, fresh = positions(base=base), positions(base=base, pretrained=False)
    assert kept.shape == fresh.shape
    assert not torch.allclose(kept, fresh, atol=0.1)
    assert positions(graph=graph, encoder=tiny_encoder, pretrained=False).shape[1] == 128


def test_another_encoder_than_the_bases_is_refused(base):
    with pytest.raises(ScigraftError, match="Leave out --encoder"):
        scigraft.train(TRAIN, method="stonkgs", base=base, encoder="roberta-base")


def test_labelled_papers_in_the_bases_graph_are_reported(base, caplog):
    scigraft.train(UNLABELLED.head(60), method="stonkgs", base=base, epochs=1)
    assert "60 labelled rows" in caplog.text


def test_transe_input_reads_the_relation(graph, tiny_encoder, tmp_path):
    options = {"encoder": tiny_encoder, "vectors": "transe", "steps": 2, **TINY}
    base = pretrain(UNLABELLED, graph=graph, out=tmp_path / "base", **options)
    model = scigraft.train(TRAIN, method="stonkgs", base=base, epochs=1)
    relations = ["increases", "decreases", "tickles"]
    rows = scigraft.read(pl.concat([TRAIN[0]] * 3).with_columns(relation=pl.Series(relations)))
    assert len(np.unique(model.embed(rows).round(3), axis=0)) == 3
    assert model.predict(rows)["notes"].to_list() == ["", "", "relation not in graph"]
    assert model.fitted.attention(rows)[1].nodes == list(
        rows[1, ["source", "relation", "target"]].row(0)
    )
    with pytest.raises(ScigraftError, match="vectors=node2vec"):
        scigraft.train(TRAIN.drop("relation"), method="stonkgs", base=base)


def test_the_paper_preset_has_the_published_shapes():
    paper = Pretraining(**PRETRAINING_PRESETS["paper"])
    published = {"width": 768, "layers": 12, "heads": 12, "max_tokens": 256, "names": False}
    assert published.items() <= asdict(paper).items()
    assert paper.node_positions == 256
