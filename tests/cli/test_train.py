import json
import re
import subprocess
import sys

import pytest

import scigraft
from scigraft.methods.lexical import Lexical

HEADER = "source\ttarget\tevidence\tlabel\n"


def table(*labels):
    return HEADER + "".join(f"A\tB\tSentence {n}\t{label}\n" for n, label in enumerate(labels))


@pytest.fixture
def labelled(claims, tmp_path):
    scigraft.write(scigraft.read(claims), tmp_path / "claims.tsv")
    return tmp_path / "claims.tsv"


def test_train_then_evaluate(cli, labelled, tmp_path):
    assert cli("train", labelled, "--method", "lexical", "-o", tmp_path / "model").code == 0
    scores = json.loads(cli("evaluate", tmp_path / "model", labelled, "--json").out)
    assert list(scores) == "rows accuracy weighted_f1 macro_f1 auroc ece per_label".split()
    assert (scores["rows"], scores["accuracy"]) == (160, 1)


def test_train_and_evaluate_agree_on_which_spellings_are_one_label(cli, claims, tmp_path):
    spellings = ["correct"] * 4 + ["Correct.", "ｃｏｒｒｅｃｔ", "cor rect"]
    rows = [
        row | {"label": spellings[n % 7]} if row["label"] == "correct" else row
        for n, row in enumerate(claims)
    ]
    scigraft.write(scigraft.read(rows), file := tmp_path / "claims.tsv")
    cli("train", file, "--method", "lexical", "-o", tmp_path / "model")
    scores = json.loads(cli("evaluate", tmp_path / "model", file, "--json").out)
    assert (list(scores["per_label"]), scores["accuracy"]) == (["correct", "incorrect"], 1)


def test_evaluate_uses_the_label_column_of_training(cli, claims, tmp_path):
    rows = scigraft.read([c | {"species": c["label"], "label": "other"} for c in claims])
    scigraft.write(rows, file := tmp_path / "claims.tsv")
    cli("train", file, "--method", "lexical", "--label", "species", "-o", tmp_path / "model")
    assert json.loads(cli("evaluate", tmp_path / "model", file, "--json").out)["accuracy"] == 1


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "empty"),
        ("source\ttarget\tlabel\nA\tB\tx\n", [], "evidence"),
        ("source\ttarget\tevidence\nA\tB\tx\n", [], "no label column"),
        (table("x", "x", "x"), [], "needs two labels"),
        (table("x", "x", "y"), [], "only one row has the label 'y'"),
        (table(*"xyxy"), ["--label", "evidence"], "Is --label the right column?"),
        (table(*"xyxy"), ["--method", "magic"], "no method 'magic'"),
        (table(*"xyxy"), ["--method", "walks"], "needs a graph"),
        (table(*"xyxy"), ["--graph", "nowhere"], "does not exist"),
        (table(*"xyxy"), ["--set", "epoch=2"], "no setting 'epoch'"),
        (table(*"xyxy"), ["--set", "seed=2"], "no setting 'seed'"),
        (table(*"xyxy"), ["--set", "batch_size=0"], "at least 1"),
        (table(*"xyxy"), ["--encoder", "./no/such/encoder"], "Cannot load the encoder"),
    ],
)
def test_bad_input_gets_one_message(cli, tmp_path, text, options, message):
    (tmp_path / "bad.tsv").write_text(text)
    ran = cli("train", tmp_path / "bad.tsv", "-o", tmp_path / "model", *options)
    assert ran.code == 2
    assert message in ran.err.splitlines()[-1]
    assert [file.name for file in tmp_path.iterdir()] == ["bad.tsv"]


def test_an_interrupted_run_leaves_earlier_output_intact(cli, labelled, tmp_path, monkeypatch):
    command = ("train", labelled, "--method", "lexical", "-o", tmp_path / "model")
    cli(*command)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    assert "--overwrite" in cli(*command).err

    def interrupt(self, folder):
        (folder / "half.npy").touch()
        raise KeyboardInterrupt

    monkeypatch.setattr(Lexical, "save", interrupt)
    assert cli(*command, "--overwrite").code == 130
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before


def test_overwrite_spares_a_folder_of_the_user_s_own(cli, labelled, tmp_path):
    ran = cli("train", labelled, "--method", "lexical", "-o", tmp_path, "--overwrite")
    assert "did not write" in ran.err
    assert labelled.exists()


def test_overwrite_spares_an_input_or_a_folder_of_another_kind(cli, labelled, tmp_path):
    model = tmp_path / "model"
    cli("train", labelled, "--method", "lexical", "-o", model)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    mistakes = {
        ("train", labelled, "--method", "lexical", "-o", labelled): "the result is a folder",
        ("graph", "build", labelled, "-o", model): "holds a model, not a graph",
        ("demo", "-o", model): "holds a model, not a demo",
        ("review", model, labelled, "-o", labelled): "End its name in .html",
        ("check", labelled, "--labelled", "none", "--review", labelled): "End its name in .html",
    }
    for command, message in mistakes.items():
        ran = cli(*command, "--overwrite")
        assert (ran.code, len(ran.err.splitlines())) == (2, 1)
        assert message in ran.err
    for place in (labelled, model):
        with pytest.raises(scigraft.ScigraftError, match="Choose another name"):
            scigraft.Graph.build(labelled).save(place, overwrite=True)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before


def test_overwrite_replaces_a_damaged_model(cli, labelled, tmp_path):
    command = ("train", labelled, "--method", "lexical", "-o", tmp_path / "model", "--overwrite")
    cli(*command)
    (tmp_path / "model" / "scigraft.json").write_text("{")
    assert cli(*command).code == 0
    assert scigraft.load(tmp_path / "model").method == "lexical"


def test_a_precision_out_of_reach_is_explained(cli, labelled, tmp_path):
    cli("train", labelled, "--method", "lexical", "-o", tmp_path / "model")
    command = ("predict", tmp_path / "model", labelled, "--precision")
    assert "every answer is 'unknown'" in cli(*command, 0.999).err
    assert "every answer" not in cli(*command, 0.8).err


def test_a_missing_extra_is_named_with_its_packages(cli, labelled, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "bm25s", None)
    cli("graph", "build", labelled, "-o", tmp_path / "graph")
    ran = cli("graph", "search", tmp_path / "graph", "GEN1")
    assert ran.code == 2
    assert re.search("""'papers' extra, or run: pip install "bm25s[^"]*" "spacy[^"]*"$""", ran.err)


def test_the_command_line_starts_without_heavy_libraries():
    code = "import sys, scigraft.cli; print(*{'torch', 'polars', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_a_full_disk_is_named_whichever_library_meets_it(cli, labelled, tmp_path, monkeypatch):
    def fail(self, folder):
        raise RuntimeError("underlying IO error: No space left on device (os error 28)")

    monkeypatch.setattr(Lexical, "save", fail)
    ran = cli("train", labelled, "--method", "lexical", "-o", tmp_path / "model")
    assert (ran.code, list(tmp_path.iterdir())) == (2, [labelled])
    assert ran.err.endswith("model: the disk is full.\n")


def test_a_model_folder_is_not_read_as_tables(cli, labelled, tmp_path):
    cli("train", labelled, "--method", "lexical", "-o", tmp_path / "model")
    assert "is a model or graph folder" in cli("predict", labelled, tmp_path / "model").err
    assert len(scigraft.read(tmp_path)) == 160
