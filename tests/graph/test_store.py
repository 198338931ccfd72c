import json

import numpy as np
import pytest

from scigraft import Graph, ScigraftError

ALIASES = [
    {"name": "MTOR", "alias": "FRAP1"},
    {"name": "TNF", "alias": "TNF-alpha"},
    {"name": "CDKN1A", "alias": "p21"},
    {"name": "HRAS", "alias": "p21"},
    {"name": "ATP8A2", "alias": "ATP"},
]


def build(*pairs, **options):
    rows = [
        {"source": s, "relation": "increases", "target": t, "evidence": f"{s} raises {t}."}
        | {"paper": str(number)}
        for number, (s, t) in enumerate(pairs)
    ]
    return Graph.build(rows, aliases=ALIASES, **options)


@pytest.mark.parametrize(
    "spelling",
    [
        "MTOR",
        "mTOR",
        "m-TOR",
        "FRAP1",
        "HGNC:MTOR",
        "hgnc:3942",
        "p(HGNC:MTOR)",
        "r(MGI:Mtor)",
        "act(p(hgnc:3942 ! MTOR))",
        "kin(proteinAbundance(HGNC:MTOR, pmod(P, S, 2448)))",
    ],
)
def test_every_spelling_names_one_node(spelling):
    graph = build(("p(HGNC:3942 ! MTOR)", "TNF"), ("mTOR", "TNF-α"), ("FRAP1", "tnf"))
    assert graph.nodes["name"].to_list() == ["MTOR", "TNF"]
    assert graph.resolve([spelling]).tolist() == [0]


def test_a_name_that_could_be_two_nodes_is_not_guessed():
    graph = build(("CDKN1A", "HRAS"), ("p(HGNC:REST)", "bp(GO:rest)"))
    assert graph.resolve(["p21", "REST"]).tolist() == [-1, -1]
    assert graph.node("p(HGNC:REST)") != graph.node("bp(GO:rest)")
    with pytest.raises(ScigraftError, match="could be any of"):
        graph.node("p21")
    assert build(("CDKN1A", "TNF")).resolve(["p21"]).tolist() == [-1]


@pytest.mark.parametrize(
    "pair",
    [
        ("a(CHEBI:ATP)", "p(HGNC:ATP8A2)"),
        ("p(EGID:3845)", "p(HGNC:3845)"),
        ("H1-2", "H12"),
        ('a(CHEBI:"(-)-cotinine")', 'a(CHEBI:"(+)-cotinine")'),
        ("complex(p(HGNC:A), p(HGNC:B))", "p(HGNC:A)"),
    ],
)
def test_different_things_stay_apart(pair):
    graph = build(pair)
    assert sorted(graph.resolve(pair)) == [0, 1]


def test_a_complex_is_the_same_in_any_order():
    graph = build(("complex(p(HGNC:A), p(HGNC:B))", "complex(p(HGNC:B), p(HGNC:A))"))
    assert graph.nodes["name"].to_list() == ["A/B"]


def test_a_saved_graph_opens_whole(tmp_path):
    graph = build(("NA", "nan"), ("0012", "NA"))
    graph.save(tmp_path / "my graph [é]")
    opened = Graph.load(tmp_path / "my graph [é]")
    assert sorted(opened.nodes["name"]) == ["0012", "NA", "nan"]
    assert np.array_equal(opened.edges, graph.edges)
    assert opened.about("0012").rows() == [("0012", "increases", "NA", 1, 1)]


def test_exclusion_drops_papers_and_sentences():
    labelled = [
        {"source": "X", "target": "Y", "evidence": "Other words.", "paper": "0"},
        {"source": "X", "target": "Y", "evidence": "c RAISES d [XREF_BIBR]", "paper": "77"},
    ]
    graph = build(("A", "B"), ("C", "D"), ("E", "F"), exclude=labelled)
    assert graph.named(graph.edges).rows() == [("E", "increases", "F", "2")]


def test_damaged_and_newer_folders_are_refused(tmp_path):
    build(("A", "B")).save(tmp_path / "graph")
    manifest = tmp_path / "graph" / "scigraft.json"
    (tmp_path / "graph" / "edges.npy").write_bytes(b"cut")
    with pytest.raises(ScigraftError, match=r"damaged: edges\.npy"):
        Graph.load(tmp_path / "graph")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(ScigraftError, match="Upgrade scigraft"):
        Graph.load(tmp_path / "graph")


def test_build_and_show_commands(cli, tmp_path):
    (tmp_path / "edges.tsv").write_text("source\trelation\ttarget\tpmid\nA\tincreases\tB\t1\n")
    assert cli("graph", "build", tmp_path / "edges.tsv", "-o", tmp_path / "graph").code == 0
    assert "2 nodes, 1 edges, 1 papers" in cli("graph", "show", tmp_path / "graph").out
    assert "1  A increases B" in cli("graph", "show", tmp_path / "graph", "b").out
    assert cli("graph", "show", tmp_path / "graph", "C").code == 2
