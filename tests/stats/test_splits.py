import numpy as np
import polars as pl
from hypothesis import assume, given
from hypothesis import strategies as st

from scigraft.stats.splits import folds, paper_groups, validation_split

tables = st.lists(
    st.fixed_dictionaries(
        {
            "source": st.sampled_from("ABCDEF"),
            "target": st.sampled_from("ABCDEF"),
            "evidence": st.builds(
                str.format, st.sampled_from(["s {}.", "S{}"]), st.integers(0, 99)
            ),
            "paper": st.just("") | st.integers(0, 60).map(str),
            "label": st.sampled_from("xyz"),
        }
    ),
    min_size=30,
    max_size=60,
).map(pl.DataFrame)


def shared(rows, first, second):
    def keys(part):
        numbers = {"s" + text.strip("sS .") for text in part["evidence"]}
        return numbers | set(part["paper"]) - {""}

    return keys(rows[first]) & keys(rows[second])


def pairs(rows):
    return set(map(frozenset, rows.select("source", "target").rows()))


@given(tables, st.sampled_from(["papers", "pairs"]), st.integers(0, 9))
def test_no_paper_or_sentence_is_on_both_sides_of_a_fold(rows, split, seed):
    assume(paper_groups(rows).max() > 5 and len(pairs(rows)) > 5)
    made = folds(rows, split, 3, seed)
    assert sorted(np.concatenate([test for _, test in made])) == list(range(len(rows)))
    for train, test in made:
        assert not shared(rows, train, test)
        assert split == "papers" or not pairs(rows[train]) & pairs(rows[test])


@given(tables, st.integers(0, 9))
def test_validation_holds_out_papers_and_keeps_every_label_in_training(rows, seed):
    assume(paper_groups(rows).max() > 14)
    train, validation = validation_split(rows, seed)
    assert sorted([*train, *validation]) == list(range(len(rows)))
    assert len(validation) > 0
    assert not shared(rows, train, validation)
    assert set(rows[train]["label"]) == set(rows["label"])


def test_pairs_that_share_either_sentence_stay_together():
    rows = pl.DataFrame({"sentence1": list("abd"), "sentence2": list("bce"), "paper": [""] * 3})
    assert paper_groups(rows).tolist() == [0, 0, 1]
