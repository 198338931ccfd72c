import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import scigraft
from scigraft import ScigraftError

FROM_SCRATCH = {
    "learning_rate": 3e-3,
    "batch_size": 8,
    "patience": 9,
    "train_word_embeddings": True,
}


@pytest.fixture(scope="module", params=["lexical", "text", "graft"])
def trainer(request, claims, tiny_encoder):
    settings = {"encoder": tiny_encoder, **FROM_SCRATCH}
    settings = {} if request.param == "lexical" else settings
    graph = scigraft.Graph.build(claims)
    return lambda: scigraft.train(claims[:120], graph=graph, method=request.param, **settings)


@pytest.fixture(scope="module")
def model(trainer):
    return trainer()


@pytest.fixture(scope="module")
def lexical(claims):
    return scigraft.train(claims, method="lexical")


def test_it_learns(model, claims):
    assert model.evaluate(claims[120:]).auroc > 0.9


def test_saving_and_loading_gives_the_same_scores(model, claims, tmp_path):
    model.save(tmp_path / "mon modèle [1]")
    assert scigraft.load(tmp_path / "mon modèle [1]").predict(claims).equals(model.predict(claims))


def test_whoever_may_read_one_file_of_a_model_may_read_all(model, tmp_path):
    model.save(tmp_path / "model")
    assert len({file.stat().st_mode for file in tmp_path.rglob("*") if file.is_file()}) == 1


def test_the_same_seed_gives_the_same_model(model, trainer, claims):
    assert trainer().predict(claims).equals(model.predict(claims))


def test_scores_do_not_depend_on_neighbours_or_order(model, claims):
    rows = [*claims[120:130], claims[0] | {"evidence": "liver " * 100}]
    together = model.predict(rows)["p_correct"].to_numpy()
    alone = [model.predict([row])["p_correct"][0] for row in rows]
    assert together == pytest.approx(alone, abs=1e-4)
    assert together == pytest.approx(model.predict(rows[::-1])["p_correct"][::-1], abs=1e-4)


def test_a_row_that_cannot_be_scored_keeps_its_place(model, claims):
    rows = [claims[0] | {"evidence": "No evidence text."}, claims[1], claims[2] | {"source": ""}]
    scored = model.predict(rows, explain=True)
    assert scored["prediction"].to_list() == ["", claims[1]["label"], ""]
    assert scored["notes"][[0, 2]].to_list() == ["no evidence", "no source"]
    assert scored["p_correct"].is_null().to_list() == [True, False, True]
    assert model.predict(rows[:1])["notes"].to_list() == ["no evidence"]


def test_input_columns_survive_exactly(model):
    row = {"subject": "NA", "object": "nan", "evidence": "NA activates nan", "pmid": "0012"}
    scored = model.predict([row])
    assert scored.columns == [*row, "prediction", "confidence", "p_correct", "p_incorrect", "notes"]
    assert scored.select(list(row)).to_dicts() == [row]


def test_frames_and_dicts_score_alike(lexical, claims):
    expected = lexical.predict(claims)
    assert lexical.predict(pl.DataFrame(claims)).equals(expected)
    assert lexical.predict(pd.DataFrame(claims)).equals(expected)


def test_scoring_a_scored_table_keeps_both_sets_of_scores(lexical, claims):
    twice = lexical.predict(lexical.predict(claims))
    assert twice["previous_prediction"].equals(twice["prediction"])


@pytest.mark.parametrize("method", ["lexical", "text"])
@pytest.mark.parametrize("columns", [["text"], ["sentence1", "sentence2"]])
def test_pairs_and_texts_train_and_predict(method, columns, claims, tiny_encoder):
    rows = [dict.fromkeys(columns, c["evidence"]) | {"label": c["label"]} for c in claims]
    settings = {"encoder": tiny_encoder, **FROM_SCRATCH}
    model = scigraft.train(rows[:120], method=method, **(settings if method == "text" else {}))
    assert model.evaluate(rows[120:]).auroc > 0.9
    with pytest.raises(ScigraftError, match="has claims"):
        model.predict(claims)


def test_empty_labels_are_counted_and_spellings_merge(claims, caplog):
    rows = [claims[0] | {"label": ""}, claims[1] | {"label": " CORRECT"}, *claims[2:]]
    assert scigraft.train(rows, method="lexical").labels == ["correct", "incorrect"]
    assert "Left out 1 of 160 rows: no label" in caplog.text


def test_a_relation_that_gives_the_label_away_is_dropped(claims, caplog):
    rows = [c | {"relation": c["label"], "evidence": f"Run {n}"} for n, c in enumerate(claims)]
    model = scigraft.train(rows[:120], method="lexical")
    assert "gives the label away" in caplog.text
    assert model.evaluate(rows[120:]).accuracy < 0.8


def test_an_unseen_label_counts_as_a_mistake(lexical, claims):
    assert lexical.evaluate([*claims[:3], claims[3] | {"label": "odd"}]).accuracy == 0.75


def test_precision_withholds_unsupported_answers(lexical, claims):
    assert set(lexical.predict(claims, precision=0.999)["prediction"]) == {"unknown"}
    assert "unknown" not in lexical.predict(claims, precision=0.8)["prediction"]


def test_embedding_marks_unreadable_rows(model, claims):
    rows = [claims[0], claims[1] | {"evidence": ""}]
    if model.method == "lexical":
        with pytest.raises(ScigraftError, match="no network"):
            model.embed(rows)
    else:
        assert np.isnan(model.embed(rows)).all(axis=1).tolist() == [False, True]


def test_every_cut_or_missing_file_is_reported(model, tmp_path):
    model.save(tmp_path / "model")
    assert json.loads((tmp_path / "model/scigraft.json").read_text())["format_version"] == 1
    for file in [file for file in (tmp_path / "model").rglob("*") if file.is_file()]:
        whole = file.read_bytes()
        for damage in (lambda f: f.write_bytes(f.read_bytes()[:9]), lambda f: f.unlink()):
            damage(file)
            with pytest.raises(ScigraftError, match=r"damaged|not a model"):
                scigraft.load(tmp_path / "model")
        file.write_bytes(whole)


def test_a_table_with_no_rows_gives_a_result_with_no_rows(lexical, claims):
    scored = lexical.predict(pl.DataFrame(claims).clear())
    assert scored.is_empty()
    assert scored.columns == lexical.predict(claims).columns


def test_rare_labels_are_left_out_on_request(claims, caplog):
    rows = [claims[0] | {"label": "odd"}, *claims[1:]]
    assert scigraft.train(rows, method="lexical", min_rows=2).labels == ["correct", "incorrect"]
    assert "Left out 1 rows with a rare label: odd" in caplog.text
