import json
import random
import shutil
from itertools import product

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

import scigraft
from scigraft.methods.eki.retrieval import token_positions

PLACES = {"yes": "liver", "no": "yeast"}
QUICK = {"epochs": 20, "patience": 20, "learning_rate": 3e-3, "batch_size": 16}
# A random encoder must first learn to read, which dropout and fixed word vectors hinder.
READ_TRIPLES = {
    "read_triples": True,
    "dropout": 0,
    "train_word_embeddings": True,
    "epochs": 40,
    "patience": 40,
}


@pytest.fixture(scope="module")
def planted():
    """Each pair names its own gene, and only the graph says where that gene is found."""
    draw, pairs, claims = random.Random(0), [], []
    for letters in draw.sample(list(product("BCDFGHKLMN", repeat=4)), 200):
        gene, label = "".join(letters), draw.choice(list(PLACES))
        pairs.append({"sentence1": f"We saw {gene}.", "sentence2": f"{gene}.", "label": label})
        claims.append({"source": gene, "relation": "in", "target": PLACES[label]})
    return pairs[:140], pairs[140:], scigraft.Graph.build(claims)


@pytest.fixture(scope="module")
def model(planted, tiny_encoder):
    return scigraft.train(planted[0], graph=planted[2], encoder=tiny_encoder, **QUICK)


def test_only_eki_learns_what_only_the_graph_knows(planted, model, tiny_encoder):
    text = scigraft.train(planted[0], method="text", encoder=tiny_encoder, **QUICK)
    assert model.method == "eki"
    assert model.evaluate(planted[1]).accuracy > 0.95
    assert text.evaluate(planted[1]).accuracy < 0.7


@pytest.mark.parametrize("settings", [READ_TRIPLES, {"fusion": "cls"}, {"fusion": "appended"}])
def test_each_variant_learns_it_and_survives_saving(planted, tiny_encoder, tmp_path, settings):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    trained = scigraft.train(planted[0], graph=planted[2], encoder=encoder, **QUICK | settings)
    trained.save(tmp_path / "model")
    shutil.rmtree(encoder)
    assert trained.evaluate(planted[1]).accuracy > 0.9
    assert scigraft.load(tmp_path / "model").predict(planted[1]).equals(trained.predict(planted[1]))


def test_odd_rows_get_scores_that_other_rows_do_not_move(planted, model):
    rows = [
        planted[1][0],
        {"sentence1": "%% (", "sentence2": "The cat."},
        {"sentence1": "The dog likes cats.", "sentence2": "Cats run and mice hide."},
        {"sentence1": "The dog likes cats. " * 5000, "sentence2": "Cats run."},
    ]
    together = model.predict(rows)
    assert together["notes"].to_list() == [
        "",
        "no event; no triple retrieved",
        "no triple retrieved",
        "truncated; no triple retrieved",
    ]
    alone = [model.predict([row])["p_yes"][0] for row in rows]
    assert together["p_yes"].to_list() == pytest.approx(alone, abs=1e-4)
    assert np.isfinite(model.embed(rows)).all()


def test_explain_shows_events_and_triples_but_none_from_the_row_itself(planted, tiny_encoder):
    claims = [
        ("own paper", "Elsewhere.", "p1"),
        ("own sentence", "The dog likes cats!", ""),
        ("own linked sentence", "However, cats eat fish and mice hide.", "p3"),
        ("other paper", "Elsewhere.", "p2"),
    ]
    graph = scigraft.Graph.build(
        [
            {"source": "cats", "relation": "r", "target": t, "evidence": e, "paper": p}
            for t, e, p in claims
        ]
    )
    model = scigraft.train(planted[0][:30], graph=graph, encoder=tiny_encoder, epochs=1, events=2)
    row = {
        "sentence1": "The dog likes cats.",
        "sentence2": "cats eat fish and mice hide.",
        "paper": "p1",
    }
    explained = model.predict([row], explain=True)
    assert json.loads(explained["events"][0])[0] == "The dog likes cats"
    assert json.loads(explained["triples"][0]) == [[["cats", "r", "other paper"]]] * 2


def test_a_misspelt_ablation_is_refused(planted):
    with pytest.raises(scigraft.ScigraftError, match="events, cls, appended"):
        scigraft.train(planted[0], graph=planted[2], fusion="append")


def byte_level(texts):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=35, special_tokens=["<s>", "</s>"], show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 1), ("<s>", 0))
    return tokenizer


@pytest.mark.parametrize("kind", ["WordPiece", "byte-level"])
def test_spans_map_to_their_tokens_even_after_truncation(kind, tiny_encoder):
    texts = ("naïve mice eat yeast", "β cells in the liver make protein")
    wordpiece = Tokenizer.from_file(f"{tiny_encoder}/tokenizer.json")
    tokenizer = wordpiece if kind == "WordPiece" else byte_level(texts)

    def spelled(side, *words):
        spans = [(texts[side].index(word), texts[side].index(word) + len(word)) for word in words]
        encoding = tokenizer.encode(*texts)
        tokens = [encoding.tokens[place] for place in token_positions(encoding, side, spans)]
        return "".join(tokens).replace("##", "").replace("Ġ", "")

    assert spelled(0, "mice", "yeast") == "miceyeast"
    assert spelled(1, "cells", "make protein") == "cellsmakeprotein"
    whole = tokenizer.encode(*texts)
    lost = len(token_positions(whole, 1, [(texts[1].index(" protein"), 99)]))
    tokenizer.enable_truncation(len(whole) - lost, strategy="only_second")
    assert spelled(1, "cells", "make protein") == "cellsmake"
    assert spelled(1, "protein") == ""


def test_int8_gives_the_scores_of_full_precision(claims, tiny_encoder, tmp_path, monkeypatch):
    graph = scigraft.Graph.build(claims)
    settings = {**QUICK, "epochs": 8}
    trained = scigraft.train(claims, graph=graph, method="eki", encoder=tiny_encoder, **settings)
    trained.save(tmp_path / "model")
    rounded = scigraft.load(tmp_path / "model").fitted
    rows = scigraft.read(claims[:40])
    logits = rounded.score(rows).logits
    assert rounded.reader.uses_int8
    monkeypatch.setenv("SCIGRAFT_FULL_PRECISION", "1")
    full = scigraft.load(tmp_path / "model").fitted.score(rows).logits
    assert 0 < abs(logits - full).max() < 0.05 * full.std()
