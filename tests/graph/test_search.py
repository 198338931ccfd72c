import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scigraft import Graph
from scigraft.graph.search import TripleIndex, search
from scigraft.tables.sentences import sentence_hashes

CLAIMS = [
    ("neural parser", "needs", "treebank", "First.", "a"),
    ("neural parser", "needs", "treebank", "Second.", "b"),
    ("parser", "uses", "beam search", "Third.", "a"),
    ("TNF-α", "directlyIncreases", "IL6", "Fourth.", ""),
]


@pytest.fixture(scope="module")
def graph():
    names = ["source", "relation", "target", "evidence", "paper"]
    return Graph.build(pl.DataFrame(CLAIMS, names, orient="row"))


def test_scores_follow_the_bm25_formula(graph):
    def weight(documents_with_word):
        rarity = math.log(1 + (3 - documents_with_word + 0.5) / (documents_with_word + 0.5))
        return rarity / (1 + 1.5 * (0.25 + 0.75 * 4 / (13 / 3)))

    found = search(graph, "Neural parsers")
    assert found["score"].to_list() == pytest.approx([weight(1) + weight(2), weight(2)], abs=1e-3)
    assert found.drop("score").row(0) == ("neural parser", "needs", "treebank", 2, "a|b")


@pytest.mark.parametrize("query", ["(alpha", "50% [IL6]*", "increases \\"])
def test_a_query_is_only_words(graph, query):
    assert search(graph, query)["target"].to_list() == ["IL6"]


@given(query=st.text())
def test_any_query_is_answered(graph, query):
    assert (search(graph, query, top=2)["score"] > 0).all()


def test_a_triple_is_hidden_only_when_nothing_else_states_it(graph):
    index = TripleIndex.of(graph)

    def shown(paper, *sentences):
        number = graph.paper_numbers(pl.Series([paper]))[0]
        hidden = index.stated_only_by(number, sentence_hashes(pl.Series(sentences, dtype=str)))
        return set(index.named(index.search("parser IL6", 10, hidden).triples)["target"])

    assert shown("") == {"treebank", "beam search", "IL6"}
    assert shown("a") == {"treebank", "IL6"}
    assert shown("a", "second", "Fourth.") == set()


def test_the_command_stores_its_index_and_reads_it_again(cli, graph, tmp_path):
    graph.write(tmp_path / "graph")
    first, again = (cli("graph", "search", tmp_path / "graph", "beam") for _ in range(2))
    assert first.out == again.out
    assert first.out.splitlines()[1].startswith("parser\tuses\tbeam search\t")
    assert Graph.load(tmp_path / "graph").derived("search")
    assert "No triple" in cli("graph", "search", tmp_path / "graph", "%").err
