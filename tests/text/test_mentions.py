from itertools import pairwise

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scigraft.graph.resolver import Synonyms
from scigraft.text.claims import SOURCE_NAME, TARGET_NAME, claims_of
from scigraft.text.mentions import Matcher

ALIASES = {"RPS6KA5": "MSK1", "CDKN1B": "P27KIP1", "WASP": "WAS", "SNCA": "synuclein alpha"}
MATCHER = Matcher(Synonyms(pl.DataFrame({"name": list(ALIASES), "alias": list(ALIASES.values())})))


def said(text, source, target="NOTHING", *words):
    found = MATCHER.find(text, source, target, *words)
    return [[text[start:end] for start, end in mentions.spans] for mentions in found]


@pytest.mark.parametrize(
    ("entity", "text", "expected"),
    [
        ("RPS6KA5", "MSK-1 and Msk1 rose.", ["MSK-1", "Msk1"]),
        ("p(HGNC:GSK3B)", "GSK-3β, or GSK3beta, fell.", ["GSK-3β", "GSK3beta"]),
        ("MMP", "Several MMPs rose.", ["MMPs"]),
        ("IGF1", "IGF-I rose.", ["IGF-I"]),
        ("SNCA", "Then alpha-synuclein rose.", ["alpha-synuclein"]),
        ("TERT", "Then hTERT rose.", ["hTERT"]),
        ("SMAD3", "Smad2/3 rose.", ["Smad2/3"]),
        ("MMP9", "MMP-2 and -9 rose.", ["MMP-2 and -9"]),
        ("CDKN1B", "Then p27 rose.", ["p27"]),
        (
            "sonic hedgehog",
            "Sonic hedgehog (SHH) rose, as SHH does.",
            ["Sonic hedgehog (SHH)", "SHH"],
        ),
        ('bp(GO:"apoptotic process")', "It causes apoptosis.", ["apoptosis"]),
        ("WASP", "It was low.", []),
        ("WASP", "WAS was low.", ["WAS"]),
        ("IL1", "IL-12 rose.", []),
        ("IL12", "With IL-1, 2 of them died.", []),
        ("RAS", "The contrast rose.", []),
    ],
)
def test_mentions(entity, text, expected):
    assert said(text, entity)[0] == expected


def test_the_reader_s_own_words_are_used():
    assert said("Pyrin binds ASC.", "MEFV", "PYCARD", "Pyrin", "ASC") == [["Pyrin"], ["ASC"]]


def test_the_longer_name_keeps_shared_words():
    assert said("The EGF receptor binds EGF.", "EGF", "EGF receptor") == [["EGF"], ["EGF receptor"]]


@given(
    st.text(alphabet="AKTakt12 -/,()βİßη\n", max_size=40),
    st.sampled_from(["AKT", "AKT1", "a", "β", "AKT 1 k", "(", "12"]),
    st.sampled_from(["KT2", "tak", "AKT2"]),
)
def test_spans_lie_in_the_text_and_apart(text, source, target):
    spans = sorted(span for found in MATCHER.find(text, source, target) for span in found.spans)
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))


def written(evidence, relation):
    row = {"source": "p(HGNC:RPS6KA5)", "relation": relation, "target": "p(HGNC:CREB1)"}
    rows = pl.DataFrame([row | {"evidence": evidence, "source_text": "", "target_text": ""}])
    return claims_of(rows, MATCHER)[0].premise_and_hypothesis()


def test_the_encoder_reads_neutral_names():
    premise, hypothesis = written("CREB1 is a target of MSK1.", "Phosphorylation")
    source, verb, target = hypothesis.rstrip(".").split()
    assert (premise, verb) == (f"{target} is a target of {source}.", "phosphorylates")
    assert written("MSK1 acts.", "")[1] == f"{source} affects CREB1."


def test_long_evidence_keeps_the_sentences_with_the_mentions():
    filler = "Cells were grown overnight. " * 200
    premise, _ = written(f"{filler}MSK1 activates CREB1. {filler}", "Activation")
    assert "activates" in premise
    assert len(premise) < 500


@pytest.mark.parametrize(
    ("evidence", "relation", "expected"),
    [
        ("Knockdown of MSK1 cut CREB1.", "Activation", "Loss of A decreases the activity of B."),
        ("MSK1-/- mice lack CREB1.", "DecreaseAmount", "Loss of A increases the amount of B."),
        ("MSK1 siRNA changed CREB1.", "", "Loss of A affects B."),
        ("MSK1 inhibition of CREB1 is slow.", "Inhibition", "A inhibits B."),
        ("The MSK1 inhibitor freed CREB1.", "Complex", "A binds B."),
    ],
)
def test_the_claim_is_worded_like_the_experiment(evidence, relation, expected):
    claim = written(evidence, relation)[1]
    assert claim.replace(SOURCE_NAME, "A").replace(TARGET_NAME, "B") == expected
