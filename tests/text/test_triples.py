import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scigraft.text.events import find_events
from scigraft.text.extraction import extract_batch
from scigraft.text.filters import filtered_triples
from scigraft.text.parsing import DEFAULT_PARSER, load_parser
from scigraft.text.tree import Word, common_label, link
from scigraft.text.triples import raw_triples


def triples(sentence, raw=False):
    found = extract_batch([("", sentence)], raw=raw).triples
    return [" | ".join(row) for row in found.select("source", "relation", "target").rows()]


def tree(described):
    """Words written as text/tag/label/head."""
    words, heads, start = [], [], 0
    for index, item in enumerate(described.split()):
        text, tag, label, head = item.split("/")
        words.append(Word(index, start, text, tag, common_label(label)))
        heads.append(int(head))
        start += len(text) + 1
    return link(words, heads)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("A activates B and C.", ["A | activates | B", "A | activates | C"]),
        ("The gene is activated by the kinase.", ["The gene | is activated by | the kinase"]),
        ("The drug does not inhibit growth.", ["The drug | does not inhibit | growth"]),
        (
            "The error depends on the size of the data.",
            ["The error | depends on | the size of the data"],
        ),
        (
            "Insulin, a small hormone, lowers glucose in mice.",
            ["Insulin | is | a small hormone", "Insulin | lowers | glucose in mice"],
        ),
        (
            "We built a parser that handles long sentences.",
            ["We | built | a parser", "a parser | handles | long sentences"],
        ),
    ],
)
def test_raw_triples_keep_the_wording(sentence, expected):
    assert triples(sentence, raw=True) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (
            "The neural net- work (Cho et al., 2014) uses two hidden layers.",
            ["neural network | uses | hidden layers"],
        ),
        ("Dropout is a regularization method.", ["dropout | is | regularization method"]),
        (
            "The weights have been learned by gradient descent.",
            ["weights | learned by | gradient descent"],
        ),
        ("The tagger doesn't use lexical features.", ["tagger | not use | lexical features"]),
        ("The tagger can't use lexical features.", ["tagger | can not use | lexical features"]),
        ("No parser handles long sentences.", ["parser | not handles | long sentences"]),
        ("The tagger uses no lexical features.", ["tagger | not uses | lexical features"]),
        (
            "The tagger uses neither words nor characters.",
            ["tagger | not uses | words", "tagger | not uses | characters"],
        ),
        (
            "The tagger uses words but not characters.",
            ["tagger | uses | words", "tagger | not uses | characters"],
        ),
        (
            "Neither the tagger nor the parser uses words.",
            ["tagger | not uses | words", "parser | not uses | words"],
        ),
        (
            "The drug does not reduce pain or improve sleep.",
            ["drug | not reduce | pain", "drug | not improve | sleep"],
        ),
        (
            "The drug does not reduce pain but improves sleep.",
            ["drug | not reduce | pain", "drug | improves | sleep"],
        ),
        ("No tagger can use lexical features.", ["tagger | can not use | lexical features"]),
        ("The drug fails to reduce pain.", ["drug | fails to reduce | pain"]),
        (
            "A number of taggers rely on the quality of the corpus.",
            ["taggers | rely on | quality of corpus"],
        ),
        (
            "BLEU, a popular score, ignores synonyms.",
            ["BLEU | is | popular score", "BLEU | ignores | synonyms"],
        ),
        ("AKT phosphorylates GSK3B.", ["AKT | phosphorylates | GSK3B"]),
    ],
)
def test_filtered_triples(sentence, expected):
    assert [t.lower() for t in triples(sentence)] == [t.lower() for t in expected]


@pytest.mark.parametrize(
    "sentence",
    [
        "We propose a neural parser.",
        "Table 2 shows the error rates.",
        "Does the tagger use lexical features?",
        "If the tagger uses lexical features, it fails.",
        "There is no evidence that the drug reduces pain.",
        "We did not find that the drug reduces pain.",
        "Smoking is not the only cause of cancer.",
        "The tagger does not re-use lexical features.",
        "Few parsers handle long sentences.",
        "The encoder maps words to vectors.",
        "The training takes more than 20 hours.",
    ],
)
def test_what_trimming_would_distort_is_left_out(sentence):
    assert triples(sentence) == []


@pytest.mark.parametrize(
    ("described", "expected"),
    [
        (
            "AKT/NN/nsubjpass/2 is/VBZ/auxpass/2 activated/VBN/ROOT/2 by/IN/case/4 PDK1/NN/nmod/2",
            ("AKT", "is activated by", "PDK1"),
        ),
        (
            "AKT/NN/nsubj/4 is/VBZ/cop/4 not/RB/neg/4 a/DT/det/4 lipid/NN/ROOT/4",
            ("AKT", "is not", "a lipid"),
        ),
        (
            "kinases/NNS/ROOT/0 that/WDT/nsubj/2 bind/VBP/acl:relcl/0 ATP/NN/obj/2",
            ("kinases", "bind", "ATP"),
        ),
    ],
)
def test_universal_dependencies_as_scispacy_writes_them(described, expected):
    assert raw_triples(tree(described)) == [expected]


def test_events_are_verbs_with_their_chunks_and_main_clauses_come_first():
    sentence = "Although the data is noisy, our parser finds errors and corrects them."
    events = find_events(sentence, *load_parser(DEFAULT_PARSER).parse([sentence]))
    texts = ["our parser finds errors", "our parser corrects them", "the data is noisy"]
    assert [event.text for event in events] == texts
    assert [" ".join(sentence[a:b] for a, b in event.spans) for event in events] == texts


def test_a_sentence_that_fails_is_counted_and_spares_the_others(monkeypatch):
    pipeline = load_parser(DEFAULT_PARSER).pipeline
    tokenizer = pipeline.tokenizer
    monkeypatch.setattr(pipeline, "tokenizer", lambda s: 1 / 0 if "Bad" in s else tokenizer(s))
    found = extract_batch([("p", "Cats chase mice. Bad input is here. Dogs eat meat.")], raw=True)
    assert found.counts["failed"] == 1
    assert found.triples["source"].to_list() == ["Cats", "Dogs"]


WORDS = st.tuples(
    st.sampled_from(["gene", "of", "not", "which", "a", ",", "nor", "most", "is", "X", "7"]),
    st.sampled_from(["NN", "NNS", "VBZ", "VBN", "IN", "JJ", "WDT"]),
    st.sampled_from(
        [
            *("nsubj", "dobj", "conj", "cc", "prep", "pobj", "relcl", "xcomp", "acomp", "appos"),
            *("cop", "case", "nmod", "aux", "neg", "det", "punct", "advcl", "compound"),
        ]
    ),
)


@settings(max_examples=300)
@given(st.lists(WORDS, min_size=1, max_size=10), st.randoms(use_true_random=False))
def test_any_tree_gives_triples_and_events_of_its_own_words(items, draw):
    order = draw.sample(range(len(items)), len(items))
    heads = {word: draw.choice(order[:place] or [word]) for place, word in enumerate(order)}
    words = tree(" ".join("/".join([*item, str(heads[n])]) for n, item in enumerate(items)))
    sentence = " ".join(word.text for word in words)
    texts = [" ".join(t) for t in raw_triples(words) + filtered_triples(words)]
    texts += [event.text for event in find_events(sentence, words)]
    allowed = {*sentence.split(), *sentence.lower().split(), "is", "not"}
    assert set(" ".join(texts).split()) <= allowed
