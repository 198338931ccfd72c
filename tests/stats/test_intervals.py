import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score

from scigraft.stats.intervals import METRICS, RESAMPLES, Interval, bootstrap, measure_draws
from scigraft.stats.metrics import measure


@given(seed=st.integers(0, 10**6), labels=st.integers(2, 5), rows=st.integers(1, 60))
def test_a_resample_scores_as_its_repeated_rows_do(seed, labels, rows):
    random = np.random.default_rng(seed)
    truth, groups = random.integers(labels, size=rows), random.integers(8, size=rows)
    # Few distinct values, so that there are ties.
    weights = random.integers(1, 4, size=(rows, labels))
    probabilities = weights / weights.sum(axis=1, keepdims=True)
    draws = random.integers(3, size=(8, 1))
    draws[groups[0]] += 1

    found = measure_draws(truth, probabilities, groups, draws.astype(float))

    repeated = np.repeat(np.arange(rows), draws[groups, 0])
    wanted = measure(truth[repeated], probabilities[repeated], list("abcde")[:labels])
    for name in METRICS:
        value = np.nan if getattr(wanted, name) is None else getattr(wanted, name)
        assert found[name][0] == pytest.approx(value, nan_ok=True)


def test_draws_agree_with_scikit_learns_sample_weights():
    random = np.random.default_rng(0)
    truth, scores, groups = random.integers(2, size=200), random.random(200), np.arange(200) // 4
    draws = random.integers(4, size=(50, 1)).astype(float)
    found = measure_draws(truth, np.column_stack([1 - scores, scores]), groups, draws)
    weights = draws[groups, 0]
    assert found["auroc"][0] == pytest.approx(roc_auc_score(truth, scores, sample_weight=weights))
    assert found["weighted_f1"][0] == pytest.approx(
        f1_score(truth, scores > 0.5, average="weighted", sample_weight=weights)
    )


def accuracy_interval(right, groups):
    (found,) = bootstrap(np.zeros(len(right), int), [np.eye(2)[1 - right]], groups)
    return Interval.around(right.mean(), found["accuracy"])


def test_the_width_follows_the_number_of_papers_and_not_of_rows():
    right = np.repeat(np.arange(100) % 2, 25)
    by_paper = accuracy_interval(right, np.arange(2500) // 25)
    by_row = accuracy_interval(right, np.arange(2500))
    assert by_paper.high - by_paper.low == pytest.approx(2 * 1.96 * 0.5 / 10, rel=0.1)
    assert by_row.high - by_row.low == pytest.approx(2 * 1.96 * 0.5 / 50, rel=0.1)


def test_systems_share_their_resamples():
    random = np.random.default_rng(0)
    truth, probabilities = random.integers(2, size=5000), random.dirichlet([1, 1], 5000)
    first, second = bootstrap(truth, [probabilities, probabilities], np.arange(5000))
    assert len(np.unique(first["auroc"])) == RESAMPLES
    assert np.array_equal(first["auroc"], second["auroc"])


def test_a_few_papers_give_no_interval():
    interval = accuracy_interval(np.ones(90, int), np.arange(90) // 10)
    assert (interval, interval.sign) == (Interval(1.0), 0)


@pytest.mark.parametrize(("low", "high", "sign"), [(0.1, 0.2, 1), (0, 0.2, 0), (-0.2, -0.1, -1)])
def test_a_sign_needs_an_interval_that_excludes_zero(low, high, sign):
    assert Interval((low + high) / 2, low, high).sign == sign
