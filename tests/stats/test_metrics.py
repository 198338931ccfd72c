import numpy as np
import pytest
from sklearn import metrics

from scigraft.stats.calibration import fit_temperature, softmax
from scigraft.stats.metrics import measure
from scigraft.stats.precision import confidence_threshold


def calibrated(labels, rows=5000):
    random = np.random.default_rng(0)
    logits = random.normal(size=(rows, labels)).round(1) * 1.5
    return logits, (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


@pytest.mark.parametrize("labels", [2, 5])
def test_metrics_agree_with_scikit_learn(labels):
    logits, truth = calibrated(labels, 300)
    found = softmax(logits)
    ours, predicted = measure(truth, found, list("abcde")[:labels]), found.argmax(axis=1)
    assert ours.accuracy == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert ours.macro_f1 == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))
    assert ours.weighted_f1 == pytest.approx(metrics.f1_score(truth, predicted, average="weighted"))
    assert ours.auroc == pytest.approx(metrics.roc_auc_score(np.eye(labels)[truth], found))


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    found = measure(np.array([0, 0, 0, 1]), np.array([[0.95, 0.05]] * 4), ["a", "b"])
    assert found.ece == pytest.approx(0.2)


def test_temperature_undoes_overconfidence():
    logits, truth = calibrated(3)
    assert fit_temperature(4 * logits, truth) == pytest.approx(4, rel=0.1)


def test_the_threshold_gives_the_precision_on_other_rows():
    logits, truth = calibrated(2, 20_000)
    found = softmax(logits)
    least = confidence_threshold(truth[::2], found[::2], 0.9)
    answered = found[1::2].max(axis=1) >= least
    right = found[1::2].argmax(axis=1) == truth[1::2]
    assert right[answered].mean() == pytest.approx(0.9, abs=0.015)


def test_a_few_right_answers_support_no_high_precision():
    assert confidence_threshold(np.zeros(5, int), np.array([[0.99, 0.01]] * 5), 0.95) == np.inf
