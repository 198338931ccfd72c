import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scigraft import tables
from scigraft.errors import ScigraftError
from scigraft.tables.bel_terms import BelError, parse_statement, parse_term

HEADER = """SET DOCUMENT Name = "A test"
DEFINE NAMESPACE HGNC AS URL "https://example.org/hgnc.belns"
"""
CITED = 'SET Citation = {"PubMed", "1"}\nSET Evidence = "Said."\n'
CLAIM = "p(X:A) -> p(X:B)\n"


@pytest.fixture
def script(save):
    return lambda text: tables.read(save("a.bel", HEADER + text))


@pytest.mark.parametrize(
    ("written", "term", "grounding"),
    [
        ("p(NOWHERE:abc)", "p(NOWHERE:abc)", "NOWHERE:abc"),
        ("a(CHEBI:\"3',5'-x (2-), y\")", "a(CHEBI:\"3',5'-x (2-), y\")", "CHEBI:3',5'-x (2-), y"),
        ('a(CHEBI:Ca,loc(GO:"a -> b"))', 'a(CHEBI:Ca, loc(GO:"a -> b"))', "CHEBI:Ca"),
        ("a(CID:00123456789012345678901)", "a(CID:00123456789012345678901)", None),
        ("kinaseActivity(proteinAbundance(X:A))", "act(p(X:A), ma(kin))", "X:A"),
        ('p(hgnc:3942!"MTOR",pmod(P,S,2))', "p(hgnc:3942 ! MTOR, pmod(P, S, 2))", "hgnc:3942"),
        ("complex(p(X:A),p(X:B))", "complex(p(X:A), p(X:B))", ""),
    ],
)
def test_terms(script, written, term, grounding):
    (row,) = script(f"{CITED}{written} =| p(X:B) // why\n").to_dicts()
    assert (row["source"], row["relation"]) == (term, "directlyDecreases")
    assert (row["polarity"], row["interaction"]) == ("decreases", "direct")
    assert row["source_id"] == (term[2:-1] if grounding is None else grounding)


@pytest.mark.parametrize(
    ("setting", "evidence"),
    [
        ('SET Support = "Two."', "Two."),
        ('SET SupportingText = "Two." // a 5" note', "Two."),
        ('SET Evidence = "One \\\n two\n# three\n\n\\"four\\""', 'One two # three "four"'),
        ('SET Evidence = "A "bare" pair"', 'A "bare" pair'),
        ('SET Evidence = "A 5" dish"', 'A 5" dish'),
        ('SET Evidence = "The protein\nSET binds."', "The protein SET binds."),
    ],
)
def test_evidence(script, setting, evidence):
    assert script(f"{CITED}{setting}\n{CLAIM}")["evidence"].to_list() == [evidence]


def test_context_lasts_until_it_is_unset(script):
    rows = script(
        f'{CITED}SET Species = 10090\nSET CellLine = {{"our clone, 7b", "HeLa"}}\n{CLAIM}'
        f'SET Curator = "A. Person"\nUNSET {{CellLine, Disease}}\n{CLAIM}UNSET ALL\n{CLAIM}'
    )
    assert rows["paper", "species", "cell_line"].rows() == [
        ("1", "mouse", "HeLa|our clone, 7b"),
        ("1", "mouse", ""),
        ("", "", ""),
    ]
    assert "Person" not in rows.write_csv()


@pytest.mark.parametrize(
    "first_paper",
    [f"{CITED}SET Species = 9606\n{CLAIM}", f"{CITED}SET Species = 9606\n", CITED + CLAIM * 2],
)
def test_nothing_leaks_into_the_next_citation(script, first_paper):
    rows = script(first_paper + 'SET Citation = {"PubMed", "A title, long", "2"}\n' + CLAIM)
    assert rows["paper", "evidence", "species"].row(-1) == ("2", "", "")


def test_evidence_set_before_its_citation(script):
    ahead = 'SET Disease = flu\nSET Evidence = "Early."\nSET Citation = {"PubMed", "2"}\n'
    start = f"{CITED}SET Species = 9606\n{CLAIM}{ahead}"
    columns = "paper", "evidence", "species", "disease"
    assert script(start + CLAIM)[columns].row(-1) == ("2", "Early.", "", "flu")
    replaced = script(f'{start}SET Evidence = "Own."\n{CLAIM}')
    assert replaced[columns].row(-1) == ("2", "Own.", "", "")


def test_nested_statements_lists_and_lines_that_make_no_row(save):
    text = "p(X:A) -> (p(X:B) -| p(X:C))\np(X:F) hasMembers list(p(X:A), p(X:B))\np(X:A)\np(X:A -> "
    table = tables.scan(save("a.bel", CITED + text))
    assert table.collect()["source_id", "relation", "target_id"].rows() == [
        ("X:A", "increases", "X:B"),
        ("X:B", "decreases", "X:C"),
        ("X:F", "hasMember", "X:A"),
        ("X:F", "hasMember", "X:B"),
    ]
    assert table.tally.skipped == {"a term with no relation": 1, "an unclosed bracket or quote": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'SET Evidence = "Open.\n{CLAIM}{CITED}{CLAIM}', "line 3: a quote opens"),
        (f'SET Evidence = "Open.\n{CLAIM}', "line 3: a quote opens"),
        ("complex(" * 5000, "line 3: nested deeper"),
        ("Some prose.\nMore prose.\n" + CLAIM, "mostly unreadable.*line 4"),
    ],
    ids=["open quote", "open at the end", "nested", "prose"],
)
def test_broken_scripts(script, text, message):
    with pytest.raises(ScigraftError, match=message):
        script(text)


@given(st.lists(st.sampled_from(["p(", "kin(", "X:a", '"', ")", ",", " -> ", "(", "!", " ", "\\"])))
def test_a_parsed_term_is_spelled_so_that_it_parses_the_same(pieces):
    with contextlib.suppress(BelError):
        for source, _, _ in parse_statement(f"p(X:{''.join(pieces)}) -> p(X:B)"):
            assert str(parse_term(str(source))) == str(source)


@pytest.mark.parametrize(
    "fields",
    [
        {
            "citation": {"db": "PubMed", "db_id": "5"},
            "annotations": {"Species": {"9606": True}},
            "subject": {"modifier": "Degradation"},
        },
        {
            "citation": {"namespace": "pubmed", "identifier": "5"},
            "annotations": {"Species": [{"namespace": "Species", "identifier": "9606"}]},
            "source_modifier": {"modifier": "Degradation"},
        },
    ],
    ids=["0.14", "0.15"],
)
def test_node_link_json(save, fields):
    links = [
        {"source": 1, "target": 0, "relation": "increases", "evidence": "Said.", **fields},
        {"source": 0, "target": 1, "relation": "partOf"},
        {"source": 0, "target": 9, "relation": "partOf"},
    ]
    nodes = [{"id": "1", "bel": "p(X:A)"}, {"id": "0", "bel": "p(X:B)"}]
    table = tables.scan(save("a.bel.nodelink.json", {"graph": {}, "links": links, "nodes": nodes}))
    assert table.collect()["source", "target", "evidence", "paper", "species"].rows() == [
        ("deg(p(X:B))", "p(X:A)", "Said.", "5", "human"),
        ("p(X:A)", "p(X:B)", "", "", ""),
    ]
    assert table.tally.skipped == {"a missing node or field": 1}
