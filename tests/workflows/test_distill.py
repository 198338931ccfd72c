import json

import numpy as np
import polars as pl
import pytest
from transformers import AutoConfig, AutoModel, AutoTokenizer

import scigraft
from scigraft.workflows.distill import distill

QUICK = {"epochs": 20, "patience": 20, "batch_size": 16, "learning_rate": 3e-3}


@pytest.fixture(scope="module", params=["text", "graft"])
def teacher(request, claims, tiny_encoder):
    return scigraft.train(claims, method=request.param, encoder=tiny_encoder, **QUICK)


@pytest.fixture(scope="module")
def unlabelled(claims):
    rows = pl.DataFrame(claims).drop("label", "paper")
    return rows.with_columns(pl.col("evidence").str.replace("hours", "and the hours"))


def stored(folder, name):
    return json.loads(next(folder.rglob(name)).read_bytes())


def test_a_smaller_student_follows_its_teacher(teacher, unlabelled, claims, tmp_path):
    before = teacher.predict(claims)
    student = distill(teacher, unlabelled, **QUICK)
    student.save(tmp_path / "small")
    found = scigraft.load(tmp_path / "small").predict(claims)

    assert stored(tmp_path, "config.json")["num_hidden_layers"] == 1
    assert stored(tmp_path / "small", "scigraft.json")["validation_of"] == "teacher"
    assert found.equals(student.predict(claims))
    assert before["p_correct"].std() > 0.3
    assert np.abs(found["p_correct"] - before["p_correct"]).mean() < 0.05
    assert teacher.predict(claims).equals(before)


@pytest.mark.parametrize("family", ["bert", "distilbert"])
def test_a_student_starts_from_evenly_spaced_layers(family, claims, tiny_encoder, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16, "hidden_dim": 16}
    config = AutoConfig.for_model(family, vocab_size=len(tokenizer), num_hidden_layers=7, **sizes)
    for part in (tokenizer, AutoModel.from_config(config)):
        part.save_pretrained(tmp_path)
    teacher = scigraft.train(claims, method="text", encoder=tmp_path, epochs=1)
    student = distill(teacher, claims, epochs=1, learning_rate=0)

    taught, learned = (model.fitted.reader.checkpoint.arrays for model in (teacher, student))
    assert len(learned) < len(taught)
    for name, array in learned.items():
        origin = name.replace("layer.1.", "layer.3.").replace("layer.2.", "layer.6.")
        assert np.array_equal(array, taught[origin])


@pytest.mark.parametrize("teacher", ["text"], indirect=True)
def test_the_command_validates_on_labelled_rows(teacher, unlabelled, claims, cli, tmp_path):
    model, rows, labelled, small = (tmp_path / name for name in ("m", "u.csv", "l.csv", "small"))
    teacher.save(model)
    unlabelled.write_csv(rows)
    pl.DataFrame(claims[:50]).write_csv(labelled)
    options = ["--rows", 120, "--set", "epochs=1", "--validation", labelled]
    ran = cli("distill", model, rows, "-o", small, *options)

    assert ran.code == 0 and "on 120 different rows" in ran.err
    student = scigraft.load(small)
    assert student.validation == student.evaluate(labelled)
    assert stored(small, "scigraft.json").get("validation_of") != "teacher"


@pytest.mark.parametrize("teacher", ["text"], indirect=True)
def test_what_cannot_be_distilled_is_refused(teacher, unlabelled, claims):
    with pytest.raises(scigraft.ScigraftError, match="not lexical"):
        distill(scigraft.train(claims, method="lexical"), unlabelled)
    with pytest.raises(scigraft.ScigraftError, match="fewer layers than its teacher's 2"):
        distill(teacher, unlabelled, layers=2)
    with pytest.raises(scigraft.ScigraftError, match="but got 5"):
        distill(teacher, pl.concat([unlabelled[:5]] * 50))
    with pytest.raises(scigraft.ScigraftError, match="but got 0"):
        distill(teacher, unlabelled.with_columns(evidence=pl.lit("")))
    with pytest.raises(scigraft.ScigraftError, match="the label 'maybe'"):
        distill(teacher, unlabelled, validation=[*claims, {**claims[0], "label": "maybe"}])
