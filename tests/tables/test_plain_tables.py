import gzip
import io
import pickle

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from scigraft import tables
from scigraft.errors import ScigraftError
from scigraft.tables.limits import MAX_CELL

TSV = "source\ttarget\tevidence\tpmid\nNA\t007\tCafé “binds”, a lot.\t12345\nB\tC\tTwo.\t6\n"
ROWS = [("NA", "007", "Café “binds”, a lot.", "12345"), ("B", "C", "Two.", "6")]
HEADER = "source\ttarget\tevidence\tpmid\n"


def claims_in(source, **options):
    return tables.read(source, **options)["source", "target", "evidence", "paper"].rows()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(save, encoding):
    assert claims_in(save("a.tsv", TSV, encoding)) == ROWS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", TSV.replace("\t", ";")),
        ("a.csv", "sep=;\n" + TSV.replace("\t", ";")),
        ("a.csv", TSV),
        ("a.txt", TSV),
        ("no-ending", TSV),
        ("a.tsv", TSV.replace("\n", "\r\n")),
        ("a.tsv", TSV.replace("\n", "\r")),
        ("a.tsv", TSV.replace("\n", "\t\n")),
        ("a.tsv", "Table S1\n\nExported\ttoday\n" + TSV),
        ("a.tsv", TSV.replace("\nB", "\n\n\t\t\t\nB")),
        ("a.tsv", TSV.replace(HEADER, " Subject\tOBJECT \tEvidence Text\tPubMed ID\n")),
    ],
)
def test_tables_as_people_save_them(save, name, text):
    table = tables.scan(save(name, text))
    assert claims_in(table) == ROWS
    assert len(table.given_columns) == 4


@pytest.mark.parametrize(
    "saved",
    ["12345", "12345.0", "PMID:12345", " pubmed: 12345", "12,345", "1.2345E+04", "１２３４５"],
)
def test_one_paper_has_one_identifier(saved):
    assert tables.read([{"text": "x", "pmid": saved}])["paper"][0] == "12345"


def test_other_paper_identifiers_stay_and_missing_ones_are_empty():
    papers = ["2203.06720", "007", "10.1000/1.0", "PMC12", "nan", "None"]
    found = tables.read([{"text": "x", "id": paper} for paper in papers])["paper"].to_list()
    assert found == [*papers[:4], "", ""]


@pytest.mark.parametrize(
    ("cells", "evidence"),
    [
        (['"one\ntwo ""q"""', "plain"], ['one\ntwo "q"', "plain"]),
        (['a 5" dish', '"Big" cells'], ['a 5" dish', '"Big" cells']),
        (['"We found', 'a "b" c', "end"], ['"We found', 'a "b" c', "end"]),
        (['"We found', "middle", 'it."'], ['"We found', "middle", 'it."']),
    ],
)
def test_line_breaks_and_stray_quotes_lose_no_row(save, cells, evidence):
    path = save("a.tsv", HEADER + "".join(f"A\tB\t{cell}\t1\n" for cell in cells))
    assert tables.read(path)["evidence"].to_list() == evidence


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'source,target,evidence\nA,B,ok\nA,B,"open\nC,D,x\n', "line 3: a quote opens"),
        ("a.csv", "source,target,evidence\nA,B,one, two\n", "line 2 has 4 cells"),
        ("a.tsv", "source\ttarget\tQuote\nA\tB\tx\n", "'Quote'.*--column evidence="),
        ("a.tsv", TSV.encode("utf-16-le"), "is not text in UTF-8"),
        ("a.tsv", "", "is empty"),
        ("a.tsv", " \n\n", "is empty"),
        ("a.json", "[]", "is empty"),
        ("a.jsonl", '{"text": "a"}\n{"text"\n{"text": "b"}\n', "line 2: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "truncated.* 2,"),
        ("a.tsv.gz", gzip.compress(TSV.encode())[:-12], "truncated gzip"),
        ("a.parquet", "PAR1 no more", "not a whole Parquet"),
        ("a.xlsx", "no workbook", "not a readable .xlsx"),
        ("a.pkl", pickle.dumps([1], 0), "stmts_to_json_file"),
        ("a.json", pickle.dumps([1]), "is a pickle"),
    ],
)
def test_bad_input_gets_its_place_and_cause(save, name, content, message):
    with pytest.raises(ScigraftError, match=f"{name}.*{message}"):
        tables.read(save(name, content))


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.tsv", "text\nok\n%s\n"), ("a.json", '[{"text": "%s"}]'), ("a.jsonl", '{"text": "%s"}')],
)
def test_the_limit_on_a_cell(save, name, form):
    assert len(tables.read(save(name, form % ("x" * 200_000)))["text"][-1]) == 200_000
    with pytest.raises(ScigraftError, match=r"(line|row) \d.*limit of 10,000,000"):
        tables.read(save(name, form % ("x" * (MAX_CELL + 1))))


def test_named_columns_and_labels(save):
    path = save("a.csv", "Gene 1,Gene 2,Quote,text,Organism\nA,B,said,no, mouse \n")
    columns = {"source": "gene 1", "target": "Gene 2", "evidence": "Quote"}
    rows = tables.read(path, columns=columns, label="organism")
    assert rows["source", "evidence", "label"].rows() == [("A", "said", "mouse")]
    with pytest.raises(ScigraftError, match="no 'Paper' column"):
        tables.scan(path, columns={**columns, "paper": "Paper"})
    with pytest.raises(ScigraftError, match="no 'species' column for --label"):
        tables.scan(path, columns=columns, label="species")


def test_the_stonkgs_table_with_its_index_column(save):
    text = '\tsource\ttarget\tevidence\tclass\n0\t"a(X:""b c"")"\tp(HGNC:1 ! ABC)\tS.\t9606\n'
    rows = tables.read(save("a.tsv", text))["source", "target", "label"].rows()
    assert rows == [('a(X:"b c")', "p(HGNC:1 ! ABC)", "9606")]


def test_kinds():
    assert tables.scan([{"premise": "a", "hypothesis": "b"}]).kind == "pair"
    assert tables.scan([{"text": "a", "source": "a journal"}]).kind == "text"
    assert tables.scan([{"subject": "A", "object": "B", "text": "a"}]).kind == "claim"


def test_json_numbers_keep_their_digits_and_late_keys_are_found(save):
    lines = ['{"text": "a", "id": 123456789012345678901234567890}'] * 5000
    path = save("a.jsonl", "\n".join([*lines, '{"text": "b", "label": 1.10}']))
    rows = tables.read(path)
    assert rows.row(0) == ("a", "123456789012345678901234567890", "")
    assert rows.row(-1) == ("b", "", "1.10")


def test_batches_span_files_with_one_schema(save):
    second = save("b.jsonl", '{"subject": "X", "object": "", "evidence": "e", "note": "n"}\n' * 3)
    table = tables.scan([save("a.tsv", TSV), second])
    for _ in range(2):
        batches = list(table.batches(2))
        assert [len(batch) for batch in batches] == [2, 2, 1]
        assert table.tally.kept == 5
    given = pl.concat(batch.given for batch in batches)
    assert given["note"].to_list() == ["", "", "n", "n", "n"]
    assert batches[-1].rows.columns == list(tables.COLUMNS["claim"])
    assert table.has("paper")
    assert not table.has("label")


def test_files_of_two_kinds_are_refused(save):
    with pytest.raises(ScigraftError, match=r"holds claims and .*b\.md holds texts"):
        tables.scan([save("a.tsv", TSV), save("b.md", "A paper.")])


def test_frames_keep_their_own_cells():
    data = {"text": ["a", None], "pmid": [12.0, None]}
    for frame in (pd.DataFrame(data), pl.DataFrame(data)):
        (batch,) = tables.scan(frame).batches()
        assert batch.rows.rows() == [("a", "12", ""), ("", "", "")]
        assert batch.given.rows() == [("a", 12.0), (None, None)]


def test_a_folder_of_papers(save, tmp_path):
    save("papers/p1.txt", "One.")
    save("papers/p2.md.gz", gzip.compress(b"Two."))
    save("papers/.hidden.txt", "No.")
    assert tables.read(tmp_path / "papers")["paper", "text"].rows() == [
        ("p1", "One."),
        ("p2", "Two."),
    ]


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TSV.encode()))))
    table = tables.scan("-")
    assert claims_in(table) == claims_in(table) == ROWS


def test_every_sheet_with_the_header_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Notes")
        for source, target, evidence, paper in ROWS:
            sheet = book.add_worksheet()
            sheet.write(0, 0, "A title")
            sheet.write_row(2, 1, HEADER.split())
            sheet.write_row(4, 1, [source, target, evidence, int(paper)])
    assert claims_in(tmp_path / "a.xlsx") == ROWS


def test_label_spellings_merge():
    labels = pl.Series("y", ["Cell line", "cell  line", "cell line ", "cell line", "", "no"])
    assert tables.merge_label_spellings(labels).to_list() == ["cell line"] * 4 + ["", "no"]


def test_aliases(save):
    path = save("a.tsv", "Name\tAlias\nRPS6KA5\tMSK1\nXK\tNA\nTP53\t\n")
    assert tables.read_aliases(path).rows() == [("RPS6KA5", "MSK1"), ("XK", "NA")]
