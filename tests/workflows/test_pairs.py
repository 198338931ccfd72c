import pytest

from scigraft import ScigraftError, read
from scigraft.workflows.pairs import make_pairs

SENTENCES = [
    "Parsers are slow on long sentences.",
    "However, taggers stay fast on them.",
    "In contrast to parsers, they are simple.",
    "Thus we use a tagger here.",
    "That is why the system runs quickly.",
    "In particular, BERT is not needed at all.",
    "Thus far nobody has measured this effect.",
    "The parsers differ in other ways too.",
]


def papers(count):
    return [{"id": f"p{number}", "text": " ".join(SENTENCES)} for number in range(count)]


def test_the_phrase_gives_the_label_and_is_removed():
    linked = [row for row in make_pairs(papers(1)).rows() if row[2] != "neutral"]
    assert linked == [
        (SENTENCES[0], "taggers stay fast on them.", "contrasting", "p0"),
        (SENTENCES[2], "we use a tagger here.", "reasoning", "p0"),
        (SENTENCES[4], "BERT is not needed at all.", "entailment", "p0"),
    ]


def test_neutral_pairs_are_apart_as_common_as_the_rest_and_not_marked_by_a_capital():
    pairs = make_pairs(papers(60))
    assert set(pairs["label"].value_counts()["count"]) == {60}
    for first, second, _, _ in pairs.filter(label="neutral").rows():
        [place] = [n for n, s in enumerate(SENTENCES) if s.lower().endswith(second.lower())]
        assert abs(place - SENTENCES.index(first)) > 1
        assert second[0].islower() or second.startswith("BERT")


def test_rows_of_one_paper_are_read_together_and_papers_apart():
    rows = [{"paper": paper, "text": text} for paper, text in zip("aabc", SENTENCES, strict=False)]
    assert make_pairs(rows)["label"].to_list() == ["contrasting"]


def test_the_command_writes_a_pair_table_that_the_seed_fixes(cli, tmp_path):
    (tmp_path / "paper.txt").write_text(" ".join(SENTENCES))
    assert cli("pairs", tmp_path / "paper.txt", "-o", tmp_path / "out.jsonl", "--seed", 3).code == 0
    assert read(tmp_path / "out.jsonl").equals(read(make_pairs(tmp_path / "paper.txt", seed=3)))


def test_papers_with_no_linking_phrase_are_an_error():
    with pytest.raises(ScigraftError, match="linking phrase"):
        make_pairs([{"text": SENTENCES[0]}])
