"""Two models on the same rows, and groups."""

import numpy as np
import pytest
from intervals.views import (
    DESIGNS,
    EXACT,
    SITE,
    USUAL,
    WILSON,
    A,
    B,
    answers,
    design,
    ends,
    query,
    rows_view,
)
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep
from support import published, reference

from unconfuse.intervals.gaps import gaps, group_rates
from unconfuse.intervals.groups import group_class_intervals, group_intervals
from unconfuse.intervals.matrix import class_intervals, intervals
from unconfuse.intervals.paired import (
    class_changes,
    class_differences,
    holm,
    pair_differences,
    pair_ratios,
)
from unconfuse.metrics.core import Prices
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import matrix_metrics

ASKED = [query("accuracy"), query("mcc"), query("f1", None, "macro")]
ASKED += [query(name, 1) for name in ("recall", "specificity", "precision", "f1")]


def differences(view, a, b, queries, confidence):
    return pair_differences(view, [(a, b)], queries, confidence)[a, b]


def by_rightness(both_right, only_a_right, only_b_right, both_wrong):
    counts = np.array([both_right, only_a_right, only_b_right, both_wrong])
    return rows_view([1] * 4, {A: [1, 1, 0, 0], B: [1, 0, 1, 0]}, counts=counts)


def difference(view, asked, a=A, b=B):
    return differences(view, a, b, [asked], USUAL)[0]


def two_models(name, classes=3, rows=240):
    rng = np.random.default_rng(5)
    actual = rng.integers(classes, size=rows)
    first = answers(rng, actual, classes, 0.6)
    second = np.where(rng.random(rows) < 0.5, first, answers(rng, actual, classes, 0.8))
    return {"actual": actual, "keys": {A: first, B: second}, **design(name, rng, rows)}


def numbers(found):
    return np.array([[*one.estimate[:3], one.p] for one in found])


@pytest.mark.parametrize(("case", "p"), [("cavo", "mid_p"), ("no_disagreement", "p")])
def test_mcnemar_and_tango(case, p):
    given, checks = reference(f"mcnemar_{case}")
    found = difference(by_rightness(**given), query("accuracy"), B, A)
    assert ends(found.estimate) == published(checks["difference_tango_ci"])
    assert found.p == published(checks[p])


def test_mid_p_lies_between_the_exact_tests_of_statsmodels():
    rng = np.random.default_rng(6)
    for lost, more in rng.integers(1, 60, size=(30, 2)).tolist():
        # The exact p of one discordant row fewer on the smaller side leaves out the count seen.
        with_it = mcnemar([[0, lost], [lost + more, 0]]).pvalue
        without_it = mcnemar([[0, lost - 1], [lost + more + 1, 0]]).pvalue
        found = difference(by_rightness(50, lost, lost + more, 5), query("accuracy"))
        assert found.p == pytest.approx((with_it + without_it) / 2)


def test_dtcompairs_joint_table():
    given, checks = reference("paired_joint_table")
    counts = np.array(given["diseased"] + given["healthy"])
    keys = {A: [1, 1, 0, 0] * 2, B: [1, 0, 1, 0] * 2}
    view = rows_view([1] * 4 + [0] * 4, keys, counts=counts)
    for name, place in (("sensitivity", 1), ("specificity", 1), ("accuracy", None)):
        assert difference(view, query(name, place)).p == published(checks[f"{name}_mcnemar_mid_p"])
    found = difference(view, query("f1", 1), B, A)
    value, error = checks["f1_a_minus_b_est_delta_se"]["expected"]
    expected = value + error * np.array([0, -1.96, 1.96])
    assert found.estimate[:3] == pytest.approx(expected, abs=error / 6)


def joint_view(counts):
    """Positives, then negatives: flagged by both, by `a` alone, by `b` alone, by neither."""
    keys = {A: [1, 1, 0, 0] * 2, B: [1, 0, 1, 0] * 2}
    return rows_view([1] * 4 + [0] * 4, keys, counts=np.array(counts))


def test_predictive_values_take_kosinskis_test():
    counts = [36, 239, 1, 29, 24, 169, 16, 486]
    flagged, first, second = 468 + 77, 275 / 468, 37 / 77
    pooled = (275 + 37) / flagged
    shared = (36 * (1 - pooled) ** 2 + 24 * pooled**2) / flagged
    statistic = (first - second) ** 2 / (pooled * (1 - pooled) - 2 * shared) / (1 / 468 + 1 / 77)
    found = difference(joint_view(counts), query("ppv", 1))
    assert found.p == pytest.approx(stats.chi2.sf(statistic, 1))
    assert (round(found.p, 3), found.estimate.high < 0) == (0.047, True)
    mirrored = difference(joint_view(counts[::-1]), query("npv", 1))
    np.testing.assert_allclose(numbers([mirrored]), numbers([found]))


def test_likelihood_ratios_are_compared_as_ratios():
    given, _ = reference("paired_joint_table")
    view = joint_view(given["diseased"] + given["healthy"])
    # Pepe's variance of a relative rate: the discordant rows over the product of the flagged ones.
    error = np.sqrt((78 + 22) / (397 * 341) + (53 + 22) / (84 * 53))
    ratio = (341 / 53) / (397 / 84)
    found = pair_ratios(view, [(A, B)], query("lr+", 1), USUAL)[A, B]
    assert found[:3] == pytest.approx(ratio * np.exp([0, -1.96 * error, 1.96 * error]), rel=0.01)
    p = 2 * stats.norm.sf(np.log(ratio) / error)
    assert difference(view, query("lr+", 1)).p == pytest.approx(p, rel=0.1)


@pytest.mark.parametrize("classes", [3, 60])
def test_a_difference_in_cost_is_near_the_paired_t_test(classes):
    columns = two_models("plain", classes, 20_000)
    grid = np.random.default_rng(1).uniform(1, 9, (classes, classes)) * (1 - np.eye(classes))
    first, second = (grid[columns["actual"], one] for one in columns["keys"].values())
    found = difference(rows_view(**columns), query("cost", costs=Prices(grid))).estimate
    expected = stats.ttest_rel(second, first).confidence_interval()
    assert ends(found) == pytest.approx(expected, abs=1e-4)


def test_p_is_small_exactly_when_the_interval_excludes_zero():
    rng, small = np.random.default_rng(12), []
    queries = [*ASKED, query("npv", 1), query("lr+", 1), query("dor", 1)]
    tables = [[20, 0, lost, 1, 1, 0, 0, 20] for lost in range(3, 7)]
    for counts in [*tables, *(rng.poisson(rng.exponential(8, (150, 8))) + np.eye(8, dtype=int)[0])]:
        found = numbers(differences(joint_view(counts), A, B, queries, USUAL))
        _, low, high, p = found[~np.isnan(found[:, 1])].T
        assert ((low > 0) | (high < 0)).tolist() == (p < 0.05).tolist(), counts
        small += (p < 0.05).tolist()
    assert 0.2 < np.mean(small) < 0.8


@pytest.mark.parametrize("name", DESIGNS)
def test_equal_models_are_seldom_told_apart(name):
    rng, p = np.random.default_rng(7), []
    for _ in range(150):
        actual, keywords = rng.integers(2, size=120), design(name, rng, 120)
        units = keywords.get("cluster", np.arange(120))
        keys = {one: answers(rng, actual, 2, rng.random(120)[units]) for one in (A, B)}
        found = differences(rows_view(actual, keys, **keywords), A, B, ASKED[:2], USUAL)
        p.append([one.p for one in found])
    assert (np.mean(np.array(p) < 0.05, axis=0) < 0.1).all()
    assert (np.mean(np.array(p) < 0.5, axis=0) > 0.35).all()


@pytest.mark.parametrize("name", DESIGNS)
def test_a_difference_is_the_same_alone_and_in_any_row_order(name):
    columns = two_models(name)
    view = rows_view(**columns)
    together = numbers(differences(view, A, B, ASKED, USUAL))
    np.testing.assert_allclose(numbers([difference(view, one) for one in ASKED]), together, 1e-12)
    keys = {key: one[::-1] for key, one in columns.pop("keys").items()}
    backwards = rows_view(keys=keys, **{key: one[::-1] for key, one in columns.items()})
    np.testing.assert_allclose(numbers(differences(backwards, A, B, ASKED, USUAL)), together, 1e-7)
    changes, p = class_differences(view, A, B, query("recall"), USUAL)
    assert [*changes.at(1)[:3], p[1]] == pytest.approx(together[3])


@pytest.mark.parametrize("name", DESIGNS)
def test_identical_models_differ_by_nothing_but_not_surely(name):
    columns = two_models(name)
    columns["keys"][B] = columns["keys"][A]
    for value, low, high, p in numbers(differences(rows_view(**columns), A, B, ASKED, USUAL)):
        assert (value, p) == pytest.approx((0, 1))
        assert low < -0.001 < 0.001 < high


@pytest.mark.parametrize(
    "view",
    [
        rows_view(**two_models("weights and clusters")),
        rows_view(**two_models("plain", 2)),
        rows_view([0, 0, 1], {A: [0, 0, 0], B: [0, 0, 1]}),
        rows_view([0, 0], {A: [0, 0], B: [0, 0]}),
        rows_view([0, 1, 2, 2], {A: [0, None, 2, 1], B: [None, 1, 2, 2]}, missing="wrong"),
        rows_view([0, 1], {A: [0, 0], B: [1, 1]}, weights=np.zeros(2)),
        rows_view([0, 1, 1], {A: [0, 0, 1], B: [1, 1, 1]}, cluster=[1, 1, 1]),
    ],
)
def test_every_difference_lies_in_its_interval_or_says_why_not(view):
    queries = [Query(one, 1 if one.scope == "class" else None) for one in matrix_metrics()] + ASKED
    for asked, found in zip(queries, differences(view, A, B, queries, USUAL), strict=True):
        value, low, high, method = found.estimate
        assert (low <= value <= high) if method else found.estimate.reason, asked.metric.name
        assert np.isnan(found.p) or 0 < found.p <= 1, asked.metric.name


def test_copies_in_one_cluster_are_no_more_evidence():
    columns = two_models("plain")
    once = differences(rows_view(**columns), A, B, ASKED, USUAL)
    copies = rows_view(**columns, counts=np.full(240, 10), cluster=np.arange(240))
    tenfold = differences(copies, A, B, ASKED, USUAL)
    np.testing.assert_allclose(numbers(tenfold), numbers(once), atol=0.02, rtol=0.15)


def test_holm():
    given, checks = reference("holm")
    assert holm(given["p"]) == published(checks["adjusted_p"])
    p = np.random.default_rng(8).random(20) ** 3
    adjusted = holm([np.nan, *p])
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p, method="holm")[1])


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("confidence", [USUAL, EXACT])
def test_a_groups_rate_is_that_of_its_own_matrix(name, confidence):
    rng = np.random.default_rng(9)
    actual = rng.integers(3, size=300)
    predicted = np.where(rng.random(300) < 0.05, None, answers(rng, actual, 3))
    keys = {"predicted": predicted, SITE: rng.geometric(0.3, 300)}
    view = rows_view(actual, keys, missing="wrong", **design(name, rng, 300))
    queries = [query(one, 1) for one in ("recall", "fpr", "ppv", "npv", "positive_rate", "f1")]
    queries += [query("accuracy"), query("error_rate")]
    rates = [group_rates(view, one, confidence) for one in queries]
    for place, (_, part) in enumerate(view.by_group()):
        for rate, own in zip(rates, intervals(part, queries, confidence), strict=True):
            assert rate.at(place)[:3] == pytest.approx(own[:3], nan_ok=True)
            assert (rate.at(place).method, rate.at(place).reason) == (own.method, own.reason)
        assert rates[0].rows[place] == part.measures.rows[part.actual == 1].sum()


def recalls(found, cases, confidence=WILSON):
    sites = np.arange(len(found)).repeat(2)
    counts = np.column_stack([found, np.subtract(cases, found)]).ravel()
    keys = {"predicted": [1, 0] * len(found), SITE: sites}
    view = rows_view([1] * len(sites), keys, counts=counts)
    return group_rates(view, query("recall", 1), confidence)


def newcombe(*counts, pairs=1):
    expected = confint_proportions_2indep(*counts, method="newcomb", alpha=0.05 / pairs)
    return pytest.approx(expected)


def test_a_gap_holds_for_every_pair_that_could_have_been_chosen():
    (gap,) = gaps(recalls([56, 48], [70, 80]), None, WILSON)
    assert (gap.a, gap.b, ends(gap.estimate)) == (1, 0, newcombe(56, 70, 48, 80))
    rates = recalls([56, 48, 0, 30, 29, 40], [70, 80, 35, 30, 29, 50])
    (gap,) = gaps(rates, None, WILSON)
    assert (gap.a, gap.b, ends(gap.estimate)) == (2, 3, newcombe(30, 30, 0, 35, pairs=15))
    against = gaps(rates, 1, WILSON)
    assert [(gap.a, gap.b) for gap in against] == [(1, 0), (1, 2), (1, 3), (1, 4), (1, 5)]
    assert ends(against[0].estimate) == newcombe(56, 70, 48, 80, pairs=5)


def test_equal_rates_still_make_a_pair():
    (gap,) = gaps(recalls([30, 30], [40, 40]), None, WILSON)
    assert (gap.a, gap.b, ends(gap.estimate)) == (0, 1, newcombe(30, 40, 30, 40))


@pytest.mark.parametrize("against", [None, 0])
def test_a_small_group_counts_only_where_its_interval_shows_a_gap(against):
    (gap,) = gaps(recalls([28, 12], [29, 29]), against, USUAL)
    expected = newcombe(28, 29, 12, 29) if against is None else newcombe(12, 29, 28, 29)
    assert ends(gap.estimate) == expected
    assert abs(gaps(recalls([100, 100, 0], [100, 100, 29]), against, USUAL)[-1].estimate.value) == 1
    (gap,) = gaps(recalls([90, 88, 3], [100, 100, 4]), against, USUAL)
    assert {gap.a, gap.b} == {0, 1}
    (gap,) = gaps(recalls([5, 6], [9, 9]), against, USUAL)
    assert np.isnan(gap.estimate.value)
    assert "show no gap" in gap.estimate.reason


def test_one_miss_among_many_single_rows_is_no_gap():
    (gap,) = gaps(recalls([990, 991, 0, *[1] * 60], [1000, 1000, *[1] * 61]), None, USUAL)
    assert (gap.a, gap.b) == (0, 1)


@pytest.mark.parametrize(
    ("name", "declared"),
    [
        ("plain", {}),
        ("plain", {"background": (0,)}),
        ("plain", {"missing": "wrong"}),
        ("weights", {}),
    ],
)
def test_groups_at_once_get_what_each_gets_alone(name, declared):
    rng = np.random.default_rng(9)
    actual = rng.integers(4, size=300)
    predicted = np.where(rng.random(300) < 0.05, None, answers(rng, actual, 4))
    keys = {"predicted": predicted, SITE: rng.geometric(0.25, 300)}
    view = rows_view(actual, keys, **{"missing": "drop", **declared}, **design(name, rng, 300))
    of_class = [query(one) for one in ("precision", "f1", "npv", "lr+", "youden", "mcc")]
    whole = [*ASKED, query("kappa"), query("balanced_accuracy"), query("scott_pi")]
    whole += [
        one._replace(average=average)
        for one in (*of_class[:3], query("recall"), query("fpr"))
        for average in ("macro", "weighted", "micro")
    ]
    figures = group_intervals(view, whole, USUAL)
    classes = group_class_intervals(view, of_class, USUAL)
    for at, (_, part) in enumerate(view.by_group()):
        ours = [one.at(at) for one in figures]
        ours += [each for one in classes for each in one.take(slice(4 * at, 4 * at + 4)).each()]
        alone = intervals(part, whole, USUAL)
        alone += [each for one in class_intervals(part, of_class, USUAL) for each in one.each()]
        np.testing.assert_allclose(
            [one[:3] for one in ours], [one[:3] for one in alone], 1e-7, 1e-9
        )
        assert [(one.method, one.reason) for one in ours] == [(one[3], one.reason) for one in alone]


@pytest.mark.parametrize("name", DESIGNS)
def test_a_pair_is_the_same_alone_and_among_others(name):
    columns = two_models(name)
    columns["keys"]["model:c"] = np.roll(columns["keys"][A], 1)
    view, pairs = rows_view(**columns), [(A, B), ("model:c", A), (B, "model:c")]
    for pair, found in pair_differences(view, pairs, ASKED, USUAL).items():
        np.testing.assert_allclose(
            numbers(found), numbers(differences(view, *pair, ASKED, USUAL)), 1e-7
        )


def test_each_of_many_classes_changes_as_it_does_alone():
    rng = np.random.default_rng(0)
    actual = rng.integers(400, size=1500)
    keys = {one: np.where(rng.random(1500) < 0.6, actual, 0) for one in (A, B)}
    view = rows_view(actual, keys)
    changes, p = class_differences(view, A, B, query("recall"), USUAL)
    fixed, broken, *same = class_changes(view, [(B, A), (A, B)], USUAL)[A, B]
    np.testing.assert_array_equal([*same[0][:3], same[1]], [*changes[:3], p])
    assert (fixed - broken).sum() == (keys[B] == actual).sum() - (keys[A] == actual).sum()
    for place in range(0, view.size, 23):
        alone = difference(view, query("recall", place))
        expected = pytest.approx([*alone.estimate[:3], alone.p], nan_ok=True)
        assert [*changes.at(place)[:3], p[place]] == expected
