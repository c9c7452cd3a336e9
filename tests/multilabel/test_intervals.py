"""Intervals for sets of labels, where the labels of a row go wrong together."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score
from support import ROOT

import unconfuse as uc

FIGURES = [
    ("hamming_loss", None),
    ("exact_match", None),
    *(
        (name, average)
        for name in ("precision", "recall", "f1")
        for average in ("micro", "samples", "macro")
    ),
]
ROUNDS = 150


def sample(random, rows, share_wrong):
    """Rows have few labels or many, and a row is either right or wrong nearly everywhere."""
    actual = random.random((rows, 12)) < random.choice([0.1, 0.7], (rows, 1), p=[0.8, 0.2])
    return actual, actual ^ (
        (random.random((rows, 1)) < share_wrong) & (random.random((rows, 12)) < 0.9)
    )


@pytest.mark.parametrize(
    ("rows", "share_wrong", "weighted"), [(30, 0.3, False), (100, 0.02, False), (200, 0.2, True)]
)
def test_coverage(rows, share_wrong, weighted):
    random = np.random.default_rng(rows)
    population = uc.multilabel(*sample(random, 200_000, share_wrong))
    truths = [population.metric(name, average=average) for name, average in FIGURES]
    covered = np.zeros(len(FIGURES))
    for _ in range(ROUNDS):
        weights = random.lognormal(0, 0.8, rows) if weighted else None
        result = uc.multilabel(*sample(random, rows, share_wrong), weights=weights)
        for at, (name, average) in enumerate(FIGURES):
            _, low, high, _ = result.interval(name, average=average)
            covered[at] += low <= truths[at] <= high
    assert (covered / ROUNDS >= 0.9).all(), dict(zip(FIGURES, covered / ROUNDS, strict=True))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", ["recall", "precision", "f1", "specificity", "lr+", "mcc"])
def test_a_label_has_the_interval_of_its_own_two_by_two_table(name, weighted):
    random = np.random.default_rng(1)
    actual, predicted = sample(random, 150, 0.2)
    weights = random.random(150) if weighted else None
    alone = uc.confusion_matrix(actual[:, 3], predicted[:, 3], weights=weights)
    found = uc.multilabel(actual, predicted, weights=weights).interval(name, label=3)
    expected = alone.interval(name, label=True)
    assert found[:3] == pytest.approx(expected[:3])


def test_exact_match_has_wilsons_interval():
    found = uc.multilabel([["a"]] * 10, [["a"]] * 10).interval("exact_match")
    assert found == (1, pytest.approx(0.722, abs=5e-4), 1, "wilson")


@pytest.mark.parametrize("clusters", [None, np.arange(120) // 3])
@pytest.mark.parametrize("average", ["macro", "weighted"])
def test_the_classic_interval_of_an_average_is_the_delta_methods(average, clusters):
    """Each unit's influence is found by giving it a little more weight in scikit-learn."""
    actual, predicted = sample(np.random.default_rng(2), 120, 0.3)
    units = np.arange(120) if clusters is None else clusters

    def f1(weights):
        return f1_score(actual, predicted, average=average, sample_weight=weights)

    value, count = f1(None), units.max() + 1
    error = np.linalg.norm([(f1(1 + 1e-6 * (units == one)) - value) / 1e-6 for one in range(count)])
    half = stats.norm.ppf(0.975) * error
    found = uc.multilabel(actual, predicted, clusters=clusters).interval(
        "f1", average=average, method="classic"
    )
    if clusters is not None:
        # Clusters never make an interval narrower than independent rows would.
        alone = uc.multilabel(actual, predicted).interval("f1", average=average, method="classic")
        error = max(error * (count / (count - 1)) ** 0.5, (alone.high - value) / half * error)
        half = stats.t.ppf(0.975, count - 1) * error
    assert found[:3] == pytest.approx((value, value - half, value + half), abs=1e-5)


def test_a_result_that_kept_only_sums_says_why_an_average_has_no_interval():
    old = uc.load(ROOT / "tests/saved/schema-1/multilabel.json")
    for result in (old, old + uc.multilabel([{"a"}], [{"b"}])):
        found = result.interval("macro.f1")
        assert 0 < found.value < 1
        assert np.isnan(found.low)
        assert "kept only their sums" in found.reason


def test_past_the_limit_a_sum_keeps_its_counts_and_its_clusters(monkeypatch):
    monkeypatch.setattr("unconfuse.tally.multilabel.MOST_PLAIN_CASES", 50)
    columns = sample(np.random.default_rng(0), 100, 0.2)
    plain, clustered = (uc.multilabel(*columns, clusters=ids) for ids in (None, range(100)))
    assert (plain + plain).metric("macro.f1") == plain.metric("macro.f1")
    assert "kept only their sums" in (plain + plain).interval("macro.f1").reason
    assert (clustered + clustered).interval("macro.f1").low > 0
