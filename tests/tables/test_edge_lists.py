import pytest

from scigraft import tables
from scigraft.errors import ScigraftError
from scigraft.tables.relations import relation_of


def edges_in(source):
    return tables.read(source, edges=True)["source", "relation", "target"].rows()


def test_sif(save):
    assert edges_in(save("a.sif", "A -1  B C\n\nD\n")) == [
        ("A", "-1", "B"),
        ("A", "-1", "C"),
        ("D", "", ""),
    ]
    assert edges_in(save("b.sif", "a lone node\nA a\tpp\tB b\n")) == [
        ("a lone node", "", ""),
        ("A a", "pp", "B b"),
    ]
    with pytest.raises(ScigraftError, match="no 'evidence' column"):
        tables.scan(save("c.sif", "A pp B"))


def test_kgx(save, tmp_path):
    save("kg/x_nodes.tsv", "id\tcategory\tname\nHGNC:1\tbiolink:Gene\tA1BG\n")
    edges = save(
        "kg/x_edges.tsv",
        "object\trelation\tpredicate\tsubject\tpublications\tnegated\n"
        "MONDO:2\tRO:1\tbiolink:affects\tHGNC:1\tPMID:1|PMID:2\t\n"
        "MONDO:3\tRO:2\tbiolink:causes\tHGNC:1\t\tTrue\n",
    )
    for source in (edges, tmp_path / "kg"):
        table = tables.scan(source, edges=True)
        assert table.nodes().rows() == [("HGNC:1", "A1BG", "")]
        assert table.collect()["source_text", "relation", "target_id", "paper"].rows() == [
            ("A1BG", "biolink:affects", "MONDO:2", "1"),
            ("A1BG", "biolink:affects", "MONDO:2", "2"),
            ("A1BG", "not causes", "MONDO:3", ""),
        ]


@pytest.mark.parametrize(
    ("name", "sign", "directed", "direct", "phrase"),
    [
        ("PHOSPHORYLATION", 1, True, None, "phosphorylates"),
        ("Deubiquitination", -1, True, None, "deubiquitinates"),
        ("=|", -1, True, True, "directly decreases"),
        ("Directly Increases\n", 1, True, True, "directly increases"),
        ("-1", -1, True, None, "decreases"),
        ("Complex", 0, False, True, "binds"),
        ("biolink:negatively_correlated_with", -1, False, None, "correlates negatively with"),
        ("isUsedFor", 0, True, None, "is used for"),
        ("", 0, True, None, "affects"),
    ],
)
def test_relations(name, sign, directed, direct, phrase):
    found = relation_of(name)
    assert (found.sign, found.directed, found.direct, found.phrase) == (
        sign,
        directed,
        direct,
        phrase,
    )
