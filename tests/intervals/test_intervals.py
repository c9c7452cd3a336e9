"""What holds for every interval, whatever its metric, method and design."""

import subprocess
import sys

import numpy as np
import pytest
from intervals.views import (
    DESIGNS,
    USUAL,
    WILSON,
    answers,
    counts_view,
    design,
    ends,
    interval,
    query,
    rows_view,
    table_view,
)
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import unconfuse as uc
from unconfuse.intervals.binomial_tests import p_above_no_information
from unconfuse.intervals.estimate import Confidence
from unconfuse.intervals.matrix import class_intervals, intervals
from unconfuse.intervals.projection import projected
from unconfuse.metrics.core import Prices
from unconfuse.metrics.query import AVERAGES, Query
from unconfuse.metrics.registry import matrix_metrics
from unconfuse.metrics.table import SparseTable

OF_CLASSES = [Query(metric) for metric in matrix_metrics()]
WHOLE = [Query(metric) for metric in matrix_metrics() if metric.scope == "overall"] + [
    Query(metric, None, average)
    for metric in matrix_metrics()
    if metric.worst is not None
    for average in AVERAGES
]
EVERY = WHOLE + [one._replace(class_index=1) for one in OF_CLASSES]
MAIN = [query(name) for name in ("accuracy", "mcc", "kappa", "balanced_accuracy")]
MAIN += [query("f1", None, "macro"), *(query(name, 1) for name in ("ppv", "f1", "dor", "youden"))]


def numbers(estimates):
    return np.array([one[:3] for one in estimates])


def assert_sound(queries, estimates):
    for asked, found in zip(queries, estimates, strict=True):
        if np.isnan([found.value, found.low, found.high]).any():
            assert found.reason, asked.metric.name
            assert (np.isnan(ends(found)).all(), found.method) == (True, None), asked.metric.name
        else:
            least, most = asked.metric.bounds
            assert least - 1e-9 <= found.low <= found.value <= found.high <= most + 1e-9, asked
            assert (found.reason, bool(found.method)) == (None, True), asked.metric.name


def sample(name, classes=3, rows=240, silent=False):
    rng = np.random.default_rng(classes)
    actual = rng.integers(classes, size=rows)
    predicted = answers(rng, actual, classes)
    if silent:
        predicted = np.where(rng.random(rows) < 0.1, None, predicted)
    return {"actual": actual, "keys": predicted, **design(name, rng, rows)}


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize(
    ("classes", "declared"),
    [(2, {}), (3, {"background": (0,)}), (3, {"missing": "wrong"}), (60, {})],
)
def test_every_figure_lies_in_its_interval_or_says_why_not(name, classes, declared):
    columns = sample(name, classes, max(240, 12 * classes), silent="missing" in declared)
    view = rows_view(**columns, **declared)
    found = intervals(view, EVERY, USUAL)
    assert_sound(EVERY, found)
    values = [one.on(SparseTable.of(view)) for one in EVERY]
    np.testing.assert_allclose(numbers(found)[:, 0], values, rtol=1e-12)
    assert not np.isnan(numbers(intervals(view, MAIN, USUAL))).any()


@pytest.mark.parametrize(
    "matrix",
    [
        [[1, 0], [0, 0]],
        [[0, 1], [0, 0]],
        [[0, 0], [0, 7]],
        [[5, 0], [0, 5]],
        [[0, 5], [5, 0]],
        [[5, 0], [5, 0]],
        [[4 * 10**18, 1], [0, 4 * 10**18]],
        [[3, 0, 0], [0, 0, 0], [1, 0, 2]],
    ],
)
def test_degenerate_tables(matrix):
    view = table_view(matrix)
    assert_sound(EVERY, intervals(view, EVERY, USUAL))
    if len(matrix) == 2:
        assert_sound(EVERY, projected(view, 0.02, EVERY, USUAL))


@pytest.mark.parametrize(
    "weights",
    [[0] * 4, [0, 0, 1, 2], [1e-300, 1, 1e100, 1], [1e-200] * 3 + [1], [1e-100] * 4, [1e100] * 4],
)
@pytest.mark.parametrize("cluster", [None, [1, 1, 1, 1], [1, 2, 3, 4]])
def test_degenerate_designs(weights, cluster):
    view = rows_view([0, 0, 1, 1], [0, 1, 1, 0], weights=np.array(weights, float), cluster=cluster)
    assert_sound(EVERY, intervals(view, EVERY, USUAL))
    assert_sound(EVERY, projected(view, 0.02, EVERY, USUAL))
    accuracy, p = interval(view, "accuracy"), p_above_no_information(view)
    if any(weights) and cluster != [1, 1, 1, 1]:
        assert accuracy.high - accuracy.low >= 0.5
        assert p >= 0.05
    else:
        assert np.isnan([*ends(accuracy), p]).all()


@pytest.mark.parametrize("name", DESIGNS)
def test_an_interval_is_the_same_however_it_is_asked_for(name):
    view = rows_view(**sample(name))
    together = numbers(intervals(view, EVERY, USUAL))
    alone = [intervals(view, [one], USUAL)[0] for one in EVERY[::5]]
    np.testing.assert_array_equal(numbers(alone), together[::5])
    each = [one.at(1) for one in class_intervals(view, OF_CLASSES, USUAL)]
    np.testing.assert_allclose(numbers(each), together[len(WHOLE) :], rtol=1e-12)


@pytest.mark.parametrize("name", DESIGNS)
def test_the_order_of_the_rows_changes_nothing(name):
    columns = sample(name)
    if "cluster" in columns:
        columns["cluster"] = np.array([f"p{one}" for one in columns["cluster"]], object)
    order = np.random.default_rng(0).permutation(240)
    views = rows_view(**columns), rows_view(**{key: one[order] for key, one in columns.items()})
    first, second = (numbers(intervals(view, MAIN, USUAL)) for view in views)
    np.testing.assert_allclose(first, second, rtol=1e-9)


def test_the_unit_of_the_weights_changes_nothing():
    columns = sample("weights")
    scaled = {**columns, "weights": columns["weights"] * 1000}
    first, second = (numbers(intervals(rows_view(**one), MAIN, USUAL)) for one in (columns, scaled))
    np.testing.assert_allclose(first, second, rtol=1e-6)


def test_empty_classes_change_nothing():
    columns = sample("plain")
    views = rows_view(**columns), rows_view(**columns, labels=tuple(range(5000)))
    np.testing.assert_allclose(*(numbers(intervals(view, MAIN, USUAL)) for view in views))


def test_equal_weights_change_little():
    columns = sample("plain")
    views = rows_view(**columns), rows_view(**columns, weights=np.full(240, 3.0))
    np.testing.assert_allclose(*(numbers(intervals(view, MAIN, USUAL)) for view in views), rtol=0.1)


def test_copies_of_a_row_in_one_cluster_tell_no_more_than_the_row():
    columns = sample("plain")
    copies = {key: one.repeat(10) for key, one in columns.items()}
    views = rows_view(**columns), rows_view(**copies, cluster=np.arange(240).repeat(10))
    once, tenfold = (np.diff(numbers(intervals(view, MAIN, USUAL))[:, 1:]) for view in views)
    np.testing.assert_allclose(once, tenfold, rtol=0.2)
    assert p_above_no_information(rows_view(**copies)) < p_above_no_information(views[1]) < 1e-10


def test_a_proportion_in_clusters_rests_on_their_variance():
    columns = sample("weights and clusters", silent=True)
    actual, predicted, weights, cluster = columns.values()
    view = rows_view(**columns, missing="wrong")
    clear, unflagged = (actual != 1) & np.isin(predicted, [0, 2]), np.isin(predicted, [0, 2])
    for name, hits, among in [
        ("specificity", clear, actual != 1),
        ("npv", clear, unflagged),
        ("recall", (actual == 1) & (predicted == 1), actual == 1),
    ]:
        share = weights @ hits / (weights @ among)
        count = len(set(cluster[among]))
        residuals = np.bincount(cluster, weights * (hits - share * among)) / (weights @ among)
        error = np.sqrt(residuals @ residuals * count / (count - 1))
        apart = np.linalg.norm(weights * (hits - share * among)) / (weights @ among)
        found, t = interval(view, name, 1), stats.t.ppf(0.975, count - 1)
        assert found.value == pytest.approx(share)
        assert found.high - found.low == pytest.approx(2 * t * max(error, apart), rel=0.1)


def test_with_no_variance_the_size_is_kishs():
    right = np.arange(60) % 2
    clustered = rows_view(right, right, cluster=np.arange(60) // 5)
    assert interval(clustered, "accuracy").low == pytest.approx(
        60 / (60 + stats.t.isf(0.025, 11) ** 2)
    )
    weighted = rows_view(right, right, weights=np.repeat([1.0, 20], [50, 10]))
    size, t = 250**2 / 4050, stats.t.isf(0.025, 59)
    assert interval(weighted, "accuracy").low == pytest.approx(size / (size + t * t))


def test_many_hosts_with_rare_errors_count_for_their_rows():
    alarms = np.random.default_rng(0).negative_binomial(5, 0.5, 200)
    counts, hosts = np.column_stack([5000 - alarms, alarms]).ravel(), np.arange(200).repeat(2)
    view = rows_view([0] * 400, [0, 1] * 200, counts=counts, cluster=hosts)
    expected = stats.ttest_1samp(alarms / 5000, 0).confidence_interval()
    for confidence in (USUAL, Confidence(0.95, "exact")):
        found = interval(view, "fpr", 1, confidence=confidence)
        assert ends(found) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("name", DESIGNS)
def test_the_order_of_the_classes_changes_nothing(name):
    columns = sample(name, 4, 400)
    views = (rows_view(**columns, labels=order) for order in ((0, 1, 2, 3), (2, 1, 3, 0)))
    queries = [one for one in EVERY if not one.metric.ordinal]
    first, second = (numbers(intervals(view, queries, USUAL)) for view in views)
    np.testing.assert_allclose(first, second, rtol=1e-6, atol=1e-9)


def test_a_stray_answer_leaves_balanced_accuracy_its_own_interval():
    found = interval(table_view([[50, 0, 0], [0, 50, 1], [0, 0, 0]]), "balanced_accuracy")
    assert 0.93 < found.low < found.value < found.high


def test_an_estimate_unpacks_as_four_and_keeps_its_reason():
    estimate = interval(counts_view(0, 3, 0, 9), "ppv", 1)
    *_, method = changed = estimate._replace(value=1)
    assert (len(changed), changed.value, method) == (4, 1, None)
    assert changed.reason == estimate.reason == "the class is never predicted"
    assert estimate._replace(reason="other").reason == "other"


def test_masks_have_intervals_only_in_clusters():
    masks = np.random.default_rng(0).integers(0, 2, (2, 20, 16, 16))
    alone, clustered = (uc.confusion_matrix(*masks, clusters=one) for one in (None, np.arange(20)))
    for name in ("accuracy", "mcc", "recall"):
        assert "clusters=" in alone.interval(name).reason
        assert np.isnan(alone.interval(name).low)
        assert clustered.interval(name).low < alone.interval(name).value


def test_precision_allows_for_the_heavy_false_alarms_that_a_sample_lacks():
    actual = np.repeat([0, 1], 100)
    view = rows_view(actual, actual, weights=np.where(actual, 1.0, 20))
    false_alarms = 2000 * interval(view, "fpr", 1).high
    assert interval(view, "precision", 1).low == pytest.approx(100 / (100 + false_alarms), abs=0.02)


def test_too_few_clusters_give_no_interval():
    columns = sample("plain")
    one, three = (rows_view(**columns, cluster=np.arange(240) % count) for count in (1, 3))
    assert all("cluster" in found.reason for found in intervals(one, MAIN, USUAL))
    assert interval(three, "accuracy").method == "wilson"
    assert "5 clusters" in interval(three, "mcc").reason


@pytest.mark.parametrize("name", DESIGNS)
def test_figures_that_are_accuracy_have_its_interval(name):
    view = rows_view(**sample(name))
    accuracy = interval(view, "accuracy")
    same = [query(one, None, "micro") for one in ("precision", "recall", "f1")]
    for found in intervals(view, [*same, query("recall", None, "weighted")], USUAL):
        assert (ends(found), found.method) == (pytest.approx(ends(accuracy)), "wilson")
    for found in (interval(view, "error_rate"), interval(view, "cost")):
        assert ends(found) == pytest.approx([1 - accuracy.high, 1 - accuracy.low])


def test_micro_averages_beside_a_background_count_their_own_rows():
    columns = sample("plain")
    actual, predicted = columns.values()
    view = rows_view(**columns, background=(0,))
    found = np.count_nonzero((actual == predicted) & (actual > 0))
    for name, among in (("recall", actual), ("precision", predicted)):
        expected = proportion_confint(found, np.count_nonzero(among), method="wilson")
        assert ends(interval(view, name, average="micro")) == pytest.approx(expected)


def test_even_prices_give_the_error_rates_interval():
    view = counts_view(50, 4, 9, 80)
    cost = interval(view, "cost", costs=Prices(7 * (1 - np.eye(2))))
    assert ends(cost) == pytest.approx(7 * np.array(proportion_confint(13, 143, method="wilson")))


def test_cost_allows_for_a_dear_error_that_the_sample_lacks():
    found = interval(counts_view(50, 0, 30, 920), "cost", costs=Prices(np.array([[0, 1], [99, 0]])))
    assert found.high > found.value + 3 * 99 / 1000


@pytest.mark.parametrize("counts", [(70, 30, 20, 80), (5, 3, 4, 90)])
def test_informedness_and_balanced_accuracy_take_agresti_and_caffos_interval(counts):
    (tp, fn, fp, tn), view = counts, counts_view(*counts)
    expected = np.array(confint_proportions_2indep(tp, tp + fn, fp, fp + tn, "agresti-caffo"))
    assert ends(interval(view, "informedness", 1)) == pytest.approx(expected, rel=1e-5)
    assert ends(interval(view, "balanced_accuracy")) == pytest.approx((expected + 1) / 2, rel=1e-5)


def test_a_higher_level_is_wider():
    view = rows_view(**sample("plain"))
    levels = [0.5, 0.9, 0.99, 0.9999, 1 - 1e-9]
    found = np.array([numbers(intervals(view, MAIN, Confidence(level))) for level in levels])
    assert (np.diff(found[..., 1], axis=0) < 0).all()
    assert (np.diff(found[..., 2], axis=0) > 0).all()


def test_a_class_with_no_actual_rows_may_have_any_recall():
    found = interval(table_view([[500, 0, 1], [0, 500, 0], [0, 0, 0]]), "recall", average="macro")
    assert found.low < 2 / 3 < 0.99 < found.high


def test_what_the_rows_cannot_support_is_withheld():
    singletons = rows_view(np.arange(200), np.arange(200))
    assert "too few rows" in interval(singletons, "f1", average="macro").reason
    assert "too few rows" in interval(singletons, "mutual_information").reason
    assert "one class" in interval(counts_view(0, 0, 0, 30), "balanced_accuracy").reason
    assert "this sample" in interval(counts_view(9, 3, 2, 30), "mcnemar_p").reason
    assert interval(counts_view(0, 3, 0, 9), "ppv", 1).reason == "the class is never predicted"


def test_many_classes_agree_with_the_binomial():
    rng = np.random.default_rng(4)
    actual = np.arange(100_000) % 5000
    view = rows_view(actual, answers(rng, actual, 5000))
    accuracy = interval(view, "accuracy", confidence=WILSON)
    for found in (interval(view, "kappa"), interval(view, "recall", average="macro")):
        assert ends(found) == pytest.approx(ends(accuracy), abs=(accuracy.high - accuracy.low) / 4)


def test_projection_keeps_what_does_not_move_with_prevalence():
    view = counts_view(40, 9, 12, 130)
    same = [query(name, 1) for name in ("recall", "fpr", "lr+", "youden")]
    assert projected(view, 0.01, same, USUAL) == intervals(view, same, USUAL)
    ppv, fdr, npv, given = projected(
        view, 0.01, [query("ppv", 1), query("fdr", 1), query("npv", 0), query("nir")], USUAL
    )
    assert ends(fdr) == pytest.approx([1 - ppv.high, 1 - ppv.low])
    assert ends(npv) == pytest.approx(ends(ppv))
    assert (given.value, given.method) == (pytest.approx(0.99), None)


def test_the_default_intervals_do_not_import_scipy():
    code = (
        "import sys, unconfuse as uc;"
        "cm = uc.ConfusionMatrix.from_counts(tp=9, fn=1, fp=2, tn=30);"
        "cm.report(metrics='diagnostic').to_dict();"
        "uc.sweep([0, 1, 1, 0, 1], [0.1, 0.9, 0.4, 0.5, 0.7]).report().to_dict();"
        "sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_figures_known_to_cover_too_seldom_have_no_interval():
    three, two = table_view([[40, 5, 1], [4, 30, 2], [1, 0, 3]]), table_view([[40, 5], [4, 30]])
    for name, average in (("detection_rate", "macro"), ("overlap_coefficient", "weighted")):
        found = interval(three, name, None, average)
        assert np.isfinite(found.value)
        assert (found.method, bool(found.reason)) == (None, True)
        assert interval(two, name, None, average).reason is None
    assert "few rows" in interval(three, "lift", 2).reason
    assert interval(three, "lift", 1).reason is None
