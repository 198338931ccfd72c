import pytest
from hypothesis import given
from hypothesis import strategies as st

from scigraft.text.prose import cut_text, is_prose, mend_hyphens, split_sentences, without_citations

PIECES = ["Word", "word", "x", "e.g.", ". ", "- ", " ", "\n", "\n\n", "(", ")", "?", "β", "3"]
TEXTS = st.lists(st.sampled_from(PIECES)).map("".join) | st.text()


@pytest.mark.parametrize(
    "sentences",
    [
        ["Lin et al. (2004) used Fig. 2.", "It helps, e.g. BLEU rises by 0.5.", "Why?"],
        ["AKT binds protein B.", "The complex is stable.", "mTOR is not.", "p53 is."],
        ['They call it "attention."', "John F. Kennedy did not."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not():
    text = "Results\r\n\r\nThe clus-\r\nter is\r\nlarge."
    assert split_sentences(text) == ["Results", "The cluster is large."]


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("a rule- based sys- tem", "a rule-based system"),
        ("pre- and post-processing", "pre- and post-processing"),
        ("non- English text", "non-English text"),
        ("low cost, low- cost", "low cost, low-cost"),
        ("data, set, dataset, data- set", "data, set, dataset, dataset"),
    ],
)
def test_hyphens_at_line_ends(broken, mended):
    assert mend_hyphens(broken) == mended


def test_citations_go_and_other_brackets_stay():
    cited = "ROUGE (Lin, 2004; Cao et al., 2016b) and ILP (a solver) help [3, 4]."
    assert without_citations(cited) == "ROUGE and ILP (a solver) help."


@pytest.mark.parametrize("text", ["%%% $$ ((( ]]", "x = 0.51 + 0.27 / 12", "word " * 500])
def test_symbols_and_endless_lines_are_not_prose(text):
    assert not is_prose(text)


@given(TEXTS)
def test_splitting_loses_nothing_but_spaces_and_hyphens(text):
    def core(text):
        return "".join(text.split()).replace("-", "")

    assert core("".join(split_sentences(text))) == core(text)


@given(TEXTS, st.integers(2, 40))
def test_cutting_keeps_the_text_and_the_limit(text, most):
    pieces = list(cut_text(text, most))
    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= most
