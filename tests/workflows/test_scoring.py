import io
import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import scigraft
from scigraft.model import Model
from scigraft.workflows.scoring import embed_file, predict_file


@pytest.fixture(scope="module")
def folder(claims, tiny_encoder, tmp_path_factory):
    """Two models, and claims of which the fourth has no sentence."""
    folder = tmp_path_factory.mktemp("scoring")
    scigraft.train(claims, method="lexical").save(folder / "lexical")
    scigraft.train(claims, method="text", encoder=tiny_encoder, epochs=1).save(folder / "text")
    rows = [*claims[:3], {**claims[3], "evidence": ""}, *claims[4:]]
    scigraft.write(pl.DataFrame(rows), folder / "in.tsv")
    return folder


@pytest.mark.parametrize("by", ["evidence", "statement"])
def test_the_file_holds_what_predict_returns(folder, tmp_path, by):
    model, out = scigraft.load(folder / "lexical"), tmp_path / "out.parquet"
    summary = predict_file(model, folder / "in.tsv", out, by=by, precision=0.9, batch_rows=50)
    expected = model.predict(folder / "in.tsv", by=by, precision=0.9)
    assert_frame_equal(pl.read_parquet(out), expected)
    assert (summary.rows, summary.predictions.total()) == (160, len(expected))
    assert list(tmp_path.iterdir()) == [out]


def test_rows_go_to_standard_output_and_the_summary_to_standard_error(cli, folder):
    ran = cli("predict", folder / "lexical", folder / "in.tsv", "--precision", "0.8")
    rows = pl.read_csv(io.StringIO(ran.out), separator="\t")
    assert (len(rows), rows["notes"][3]) == (160, "no evidence")
    lines = [line.strip() for line in ran.err.splitlines()]
    assert f"{(rows['prediction'] == 'correct').sum()}  correct" in lines
    assert {"1  not scored", "1  note: no evidence"} <= set(lines)
    share = rows["prediction"].is_in(["correct", "incorrect"]).sum() / 160
    assert f"Answered {share:.1%} at a precision of 0.8." in lines
    assert "Scored 160 rows in" in ran.err


def test_a_precision_out_of_reach_leaves_statements_unknown(folder):
    pooled = scigraft.load(folder / "lexical").predict(
        folder / "in.tsv", by="statement", precision=0.9999
    )
    assert set(pooled["prediction"]) == {"unknown", ""}


def test_indra_statements_come_back_with_scores(cli, folder, tmp_path):
    statements = [
        {
            "type": "Activation",
            "subj": {"name": "GEN1", "db_refs": {}},
            "obj": {"name": "GEN2", "db_refs": {}},
            "evidence": [
                {"text": f"GEN1 {verb} GEN2.", "pmid": "1"} for verb in ("activates", "resembles")
            ],
        }
    ]
    source, out = tmp_path / "in.json", tmp_path / "out.json"
    source.write_text(json.dumps(statements))
    assert cli("predict", folder / "lexical", source, "-o", out).code == 0
    written = json.loads(out.read_text())
    scores = [evidence.pop("annotations")["scigraft"] for evidence in written[0]["evidence"]]
    assert [score["prediction"] for score in scores] == ["correct", "incorrect"]
    assert written == statements

    cli("predict", folder / "lexical", source, "-o", out, "--by", "statement", "--overwrite")
    (row,) = json.loads(out.read_text())
    assert (row["evidence_count"], row["paper_count"]) == (2, 1)


@pytest.mark.parametrize("by", ["evidence", "statement"])
def test_a_file_with_no_rows_gives_a_header(cli, folder, tmp_path, by):
    (tmp_path / "in.tsv").write_text("source\ttarget\tevidence\n")
    (header,) = cli("predict", folder / "lexical", tmp_path / "in.tsv", "--by", by).out.splitlines()
    assert header.endswith("prediction\tconfidence\tp_correct\tp_incorrect\tnotes")


def test_a_bad_last_line_is_found_before_any_row_is_scored(folder, tmp_path, monkeypatch):
    source, scored, score = tmp_path / "in.tsv", [], Model.score
    source.write_text((folder / "in.tsv").read_text() * 30 + "x\t" * 9 + "x\n")
    monkeypatch.setattr(
        Model, "score", lambda self, rows, **kw: scored.append(len(rows)) or score(self, rows, **kw)
    )
    with pytest.raises(scigraft.ScigraftError, match="line 4831"):
        predict_file(folder / "lexical", source, tmp_path / "out.tsv", batch_rows=10)
    assert (sum(scored), list(tmp_path.iterdir())) == (0, [source])


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("predict", "-o out.docx", "Cannot tell what to write to out.docx"),
        ("predict", "-o .", "is a folder"),
        ("predict", "-o out.tsv --precision 95", "between 0 and 1"),
        ("predict", "--by statement --explain", "Leave out --by statement"),
        ("predict", "--resume", "Name a file with -o"),
        ("embed", "-o out.tsv", ".parquet or .npy"),
        ("embed", "-o out.npy", "no vectors"),
    ],
)
def test_mistakes_leave_nothing(cli, folder, tmp_path, monkeypatch, command, options, message):
    monkeypatch.chdir(tmp_path)
    ran = cli(command, folder / "lexical", folder / "in.tsv", *options.split())
    assert (ran.code, ran.out, list(tmp_path.iterdir())) == (2, "", [])
    assert message in ran.err


def test_both_formats_hold_the_models_vectors(cli, folder, tmp_path):
    expected = scigraft.load(folder / "text").embed(folder / "in.tsv")
    assert np.isnan(expected[3]).all()
    embed_file(folder / "text", folder / "in.tsv", tmp_path / "out.npy", batch_rows=50)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-4)

    ran = cli("embed", folder / "text", folder / "in.tsv", "-o", tmp_path / "out.parquet")
    table = pl.read_parquet(tmp_path / "out.parquet")
    assert table.schema["embedding"] == pl.Array(pl.Float32, 32)
    assert table.columns[:-1] == scigraft.scan(folder / "in.tsv").given_columns
    np.testing.assert_allclose(table["embedding"].to_numpy(), expected, atol=1e-4)
    assert "1  note: cannot be read" in ran.err


def test_embedding_again_keeps_the_earlier_vectors(folder, tmp_path):
    embed_file(folder / "text", folder / "in.tsv", tmp_path / "once.parquet")
    embed_file(folder / "text", tmp_path / "once.parquet", tmp_path / "twice.parquet")
    assert pl.read_parquet(tmp_path / "twice.parquet").columns[-2:] == [
        "previous_embedding",
        "embedding",
    ]
