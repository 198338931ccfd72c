import pickle

import polars as pl
import pytest

from scigraft import Graph, ScigraftError, read
from scigraft.tables.sentences import sentence_hashes
from scigraft.workflows import extract
from scigraft.workflows.extract import extract_graph, on_processes

PAPERS = [
    {"id": "a", "text": "The tagger uses lexical features. The parser needs a treebank."},
    {"id": "b", "text": "Lexical features help the tagger. We built a treebank."},
]


def edges(graph):
    return sorted(graph.named(graph.edges).rows())


def test_a_folder_of_papers_becomes_a_graph_and_a_claim_table(cli, tmp_path):
    (tmp_path / "papers").mkdir()
    for paper in PAPERS:
        (tmp_path / "papers" / f"{paper['id']}.txt").write_text(paper["text"])
    out, table = tmp_path / "graph", tmp_path / "triples.tsv"
    ran = cli("graph", "extract", tmp_path / "papers", "-o", out, "--triples", table)
    assert ran.code == 0
    graph, claims = Graph.load(out), read(table)
    assert edges(graph) == [
        ("lexical features", "help", "tagger", "b"),
        ("tagger", "uses", "lexical features", "a"),
    ]
    assert claims["evidence"][0] == "The tagger uses lexical features."
    assert set(graph.edges["sentence"]) == set(sentence_hashes(claims["evidence"]))


def test_the_frequency_filter_can_be_lowered():
    assert ("parser", "needs", "treebank", "a") in edges(extract_graph(PAPERS, min_count=1))


def test_a_sentence_in_several_pairs_counts_once():
    pairs = [
        {"sentence1": "The parser needs a treebank.", "sentence2": second}
        for second in ("the dog eats meat.", "the parser needs a treebank.")
    ]
    assert len(extract_graph(pairs, raw=True).edges) == 2
    with pytest.raises(ScigraftError, match="--min-count 1"):
        extract_graph(pairs)


def test_a_huge_paper_is_cut_up_and_symbols_are_counted(caplog):
    sizes = []

    def recording(work, batches):
        for batch in batches:
            sizes.append(sum(len(text) for _, text in batch))
            yield pickle.loads(pickle.dumps(work))(batch)

    text = "Cats chase mice.\n\n" + "$% {[ 12 \\\\ ]} " * 100_000 + "\n\nDogs eat meat."
    with caplog.at_level("INFO", "scigraft"):
        graph = extract_graph([{"text": text}], raw=True, map_batches=recording)
    assert [edge[0].lower() for edge in edges(graph)] == ["cats", "dogs"]
    assert max(sizes) <= 2 * extract.BATCH_CHARACTERS < len(text)
    assert f"{len(text) // extract.BATCH_CHARACTERS + 1} that are not prose" in caplog.text


def test_processes_give_the_same_graph(monkeypatch):
    alone = edges(extract_graph(PAPERS, raw=True))
    monkeypatch.setattr(extract, "BATCH_CHARACTERS", 70)
    assert edges(extract_graph(PAPERS, raw=True, map_batches=on_processes(2))) == alone


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (
            "Cats chase mice.",
            ["--parser", "en_core_web_lg"],
            "python -m spacy download en_core_web_lg",
        ),
        ("Cats chase mice.", ["--parser", "blank:en"], "does not tag and parse"),
        ("%%% ((( 123", [], "Found no triple"),
    ],
)
def test_a_job_that_cannot_work_says_why_and_leaves_nothing(
    cli, tmp_path, text, arguments, message
):
    pl.DataFrame({"text": [text]}).write_ndjson(tmp_path / "in.jsonl")
    outputs = ["-o", tmp_path / "graph", "--triples", tmp_path / "triples.tsv"]
    ran = cli("graph", "extract", tmp_path / "in.jsonl", *outputs, *arguments)
    assert (ran.code, message in ran.err) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]
