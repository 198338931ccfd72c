import json

import polars as pl
import pytest

from scigraft import tables
from scigraft.errors import ScigraftError


def record(statement, evidence, tag):
    return {"pa_hash": statement, "source_hash": evidence, "tag": tag, "curator": "a@example.org"}


def test_curations_join_by_both_hashes_then_by_the_evidence_alone(save, statements):
    records = [record(-27880565040410289, -(2**63), "correct"), record(99, 3, "grounding")]
    curations = save("c.json", records)
    table = tables.scan(statements, curations=curations)
    assert table.collect()["label"].to_list() == ["correct", "", *["incorrect"] * 3]
    assert "example.org" not in next(table.batches()).given.write_csv()
    assert tables.read(statements, curations=curations, label="tag")["label"][2] == "grounding"


def test_evidence_that_two_statements_share_is_not_guessed(statements):
    statements[1]["evidence"][0]["source_hash"] = 2
    records = [record(99, 2, "polarity"), record(99, -(2**63), "correct")]
    assert tables.read(statements, curations=records)["label"].to_list() == ["correct", *[""] * 4]


def test_curations_of_other_statements_or_in_the_wrong_place_are_refused(statements):
    with pytest.raises(ScigraftError, match="None of the 1 curations"):
        tables.scan(statements, curations=[record(5, 6, "correct")])
    with pytest.raises(ScigraftError, match="--curations"):
        tables.scan([{**record(5, 6, "correct"), "text": "a comment"}])


def test_a_flat_file_merges_repeats_by_majority():
    tags = {"A": ["correct", "correct", "polarity"], "B": ["correct", "other"], "C": ["grounding"]}
    same = {"stmt_type": "Activation", "object": "Z", "evidence_text": "x", "source": "web"}
    rows = [{**same, "subject": s, "tag": tag, "curator": "me"} for s in tags for tag in tags[s]]
    table = tables.scan(rows)
    assert table.collect()["source", "label"].rows() == [
        ("A", "correct"),
        ("B", ""),
        ("C", "incorrect"),
    ]
    assert (table.tally.read, table.tally.kept) == (6, 3)
    assert "curator" not in table.given_columns
    assert tables.read(rows, label="tag")["label"].to_list() == ["correct", "", "grounding"]


def test_a_review_download_is_both_labelled_claims_and_curations(save, statements):
    plain = save("a.tsv", "Subject\tObject\tSentence\nA\tB\tOne.\nA\tB\tTwo.\n")
    for source in (plain, statements):
        row = tables.read(source).row(1, named=True)
        row |= {"pa_hash": row["statement_hash"], "source_hash": row["evidence_hash"]}
        download = save("d.jsonl", json.dumps(row | {"label": "incorrect", "tag": "polarity"}))
        assert tables.read(source, curations=download)["label"][:2].to_list() == ["", "incorrect"]
        assert tables.read([plain, download])["label"].to_list() == ["", "", "incorrect"]


def test_a_sheets_marks_label_the_triple_in_the_row(save, tmp_path):
    marks = [("", "", ""), ("x", "x", ""), ("x", "", ""), ("x", "", "x"), ("", "", "x")]
    sheet = pl.DataFrame(marks, ["Checked", "Correct", "Changed"], orient="row").with_columns(
        pl.Series("INDRA UUID", list("abcde")),
        **{
            name: pl.lit(name) for name in ("Subject", "Predicate", "Object", "Evidence", "Curator")
        },
    )
    path = tmp_path / "G_curated.xlsx"
    tables.write(sheet, path)
    assert "Curator" not in tables.scan(path).given_columns
    assert tables.read(path)["label"].to_list() == [
        "",
        "correct",
        "incorrect",
        "correct",
        "correct",
    ]

    save("G.bel.tsv", "INDRA UUID\tSubject\tPredicate\tObject\nd\tS\tP\tO\ne\tS\tP\tO\n")
    rows = tables.read(path)["source", "label"].rows()
    assert rows[3:] == [("S", "incorrect"), ("Subject", "correct")]
