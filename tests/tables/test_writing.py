import csv
import zipfile

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scigraft import tables
from scigraft.errors import ScigraftError

SUFFIXES = ["tsv", "csv", "csv.gz", "jsonl", "json", "parquet"]
cells = st.text("ab1 \t\n\r,;\"'=+-@>|\\é", max_size=6)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=30)
@given(rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=6))
def test_any_text_comes_back(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"round.{suffix}"
    frame = pl.DataFrame([("x", *row) for row in rows], ["text", "=b", "c"], orient="row")
    with tables.writer(path, overwrite=True) as output:
        output.write(frame[:1])
        output.write(frame[1:])
    assert tables.read_raw(path, ["text"]).equals(frame)


def test_formulas_are_guarded_and_numbers_and_relations_are_not(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-> x"]
    safe = ["-1.5e-3", "+7", "-9223372036854775808", "->", "=>", "-|", "=|", "--", "'tis"]
    tables.write(pl.DataFrame({"text": risky + safe}), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [f"'{c}" for c in risky] + safe


def test_xlsx_text_is_text(tmp_path):
    texts = ["=1+1", "007", "<r>a</r>", "-9223372036854775808", "https://example.org", " a\nb"]
    tables.write(pl.DataFrame({"text": texts}).with_columns(p=0.25, v=[1, 2]), tmp_path / "a.xlsx")
    assert tables.read_raw(tmp_path / "a.xlsx").rows() == [(t, "0.25", "[1,2]") for t in texts]
    sheet = zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in sheet
    assert "<v>0.25</v>" in sheet


def test_xlsx_neither_cuts_cells_nor_drops_rows(tmp_path, monkeypatch):
    with pytest.raises(ScigraftError, match="Row 1 has a cell of 40,000"):
        tables.write(pl.DataFrame({"text": ["x" * 40_000]}), tmp_path / "a.xlsx")
    monkeypatch.setattr("scigraft.tables.formats.xlsx.EXCEL_ROWS", 3)
    tables.write(pl.DataFrame({"text": list("abcde")}), tmp_path / "a.xlsx")
    assert tables.read(tmp_path / "a.xlsx")["text"].to_list() == list("abcde")


def test_a_bad_destination_fails_before_any_work(save, tmp_path):
    for path, message in [(save("a.tsv", "mine"), "exists"), (tmp_path / "a.doc", "Cannot tell")]:
        with pytest.raises(ScigraftError, match=message), tables.writer(path):
            pytest.fail("work began")


@pytest.mark.parametrize("suffix", [*SUFFIXES, "xlsx"])
def test_a_failure_leaves_the_old_file(save, tmp_path, suffix):
    path = save(f"a.{suffix}", "mine")
    with pytest.raises(KeyboardInterrupt), tables.writer(path, overwrite=True) as output:
        output.write(pl.DataFrame({"text": ["a"]}))
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("suffix", [*SUFFIXES, "xlsx"])
def test_convert_counts_rows_and_writes_the_same_table(cli, save, statements, tmp_path, suffix):
    path = save("in.json", [*statements, {"type": "Activation", "obj": {"name": "A"}}])
    ran = cli("convert", path, "-o", tmp_path / f"out.{suffix}")
    assert (ran.code, ran.out) == (0, "")
    assert "Read 6 rows: kept 5, skipped 1." in ran.err
    assert f"1 skipped, an agent is missing ({path}, item 3)" in ran.err
    assert "1 kept, no evidence (row 2)" in ran.err
    assert tables.read(tmp_path / f"out.{suffix}").equals(tables.read(path))


def test_convert_takes_edge_lists_but_not_a_misnamed_column(cli, save):
    assert cli("convert", save("a.sif", "A 1 B")).out.splitlines()[1].startswith("A\t1\tB\t")
    path = save("a.csv", "source,target,Quote,Mine\nA,B,said,kept\n")
    ran = cli("convert", path)
    assert (ran.code, ran.out) == (2, "")
    lines = cli("convert", path, "--column", "evidence=Quote").out.splitlines()
    (row,) = csv.DictReader(lines, delimiter="\t")
    assert (row["evidence"], row["Mine"]) == ("said", "kept")
