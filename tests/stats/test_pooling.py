import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scigraft.stats.pooling import pool_statements

LABELS = ["right", "wrong"]


def reading(p, evidence, paper, claim="A increases B", statement_hash="", notes=""):
    source, relation, target = claim.split()
    return {
        "source": source,
        "relation": relation,
        "target": target,
        "statement_hash": statement_hash,
        "evidence": evidence,
        "paper": paper,
        "p_right": p,
        "p_wrong": None if p is None else 1 - p,
        "notes": notes,
    }


def pool(*readings, size=2):
    frame = pl.DataFrame(readings).cast({"p_right": pl.Float64, "p_wrong": pl.Float64})
    return pool_statements(frame.iter_slices(size), LABELS).to_dicts()


def test_each_paper_has_one_vote():
    repeats = [reading(0.9, f"Sentence {n}.", "1") for n in range(20)]
    (row,) = pool(*repeats, reading(0.2, "Second.", "2"), reading(0.1, "Third.", "3"))
    assert (row["evidence_count"], row["paper_count"]) == (22, 3)
    assert (row["prediction"], row["confidence"], row["p_right"]) == ("wrong", 0.6, 0.4)


def test_a_sentence_counts_once_wherever_it_appears():
    copies = [reading(0.9, "A raises B.", "1"), reading(0.9, "a raises  B", "2")]
    (row,) = pool(*copies, reading(0.9, "A raises B", ""), reading(0.3, "Other.", "3"))
    assert row["p_right"] == 0.6


def test_many_weak_readings_stay_weak():
    (row,) = pool(*(reading(0.6, f"Sentence {n}.", str(n)) for n in range(500)), size=100)
    assert (row["confidence"], row["paper_count"]) == (0.6, 500)


def test_rows_without_a_paper_or_a_sentence_still_vote():
    (row,) = pool(reading(1.0, "One.", ""), reading(0.5, "Two.", ""), reading(0.0, "", "7"))
    assert (row["p_right"], row["paper_count"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("first", "second", "statements"),
    [
        ("A Complex B", "B Complex A", 1),
        ("A increases B", "B increases A", 2),
        ("A increases B", "A -> B", 1),
        ("A increases B", "A decreases B", 2),
        ("AB increases C", "A increases BC", 2),
    ],
)
def test_what_makes_one_statement(first, second, statements):
    assert len(pool(reading(0.5, "x", "1", first), reading(0.5, "y", "2", second))) == statements


def test_a_hash_outranks_the_names():
    rows = pool(
        reading(0.5, "x", "1", "A Complex B", "007"),
        reading(0.5, "x", "1", "A Complex B", "7"),
        reading(0.5, "x", "1", "A Complex C", "007"),
    )
    assert [(row["statement_hash"], row["target"], row["notes"]) for row in rows] == [
        ("007", "B", "first of several pairs"),
        ("7", "B", ""),
    ]


def test_unscored_evidence_is_counted_and_noted_but_has_no_vote():
    blank = {"p": None, "evidence": "", "paper": "9", "notes": "no evidence"}
    mixed, unscored = pool(
        reading(**blank),
        reading(0.8, "x", "1", notes="truncated; no evidence"),
        reading(**blank, claim="C increases D"),
    )
    assert (mixed["p_right"], mixed["evidence_count"]) == (0.8, 2)
    assert mixed["notes"] == "no evidence; truncated"
    assert (unscored["prediction"], unscored["confidence"]) == ("", None)


readings = st.builds(
    reading, st.floats(0, 1), st.sampled_from(["x", "y", "z", ""]), st.sampled_from(["1", "2", ""])
)


@given(st.lists(readings, min_size=1, max_size=8), st.randoms(use_true_random=False))
def test_the_result_lies_among_the_readings_whatever_their_order(rows, draw):
    (pooled,) = pool(*rows)
    (shuffled,) = pool(*draw.sample(rows, len(rows)), size=5)
    scores = [row["p_right"] for row in rows]
    assert min(scores) - 1e-6 <= pooled["p_right"] <= max(scores) + 1e-6
    assert shuffled["p_right"] == pytest.approx(pooled["p_right"], abs=2e-6)
