"""Worked examples, and the same figures from statsmodels and SciPy."""

import numpy as np
import pytest
from intervals.views import (
    EXACT,
    USUAL,
    WILSON,
    counts_view,
    ends,
    interval,
    query,
    rows_view,
    table_view,
)
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from support import published, reference

from unconfuse.intervals.binomial_tests import assured_count, p_above_no_information, rows_needed
from unconfuse.intervals.estimate import Confidence
from unconfuse.intervals.projection import projected, projected_outcomes
from unconfuse.metrics.core import Prices
from unconfuse.metrics.table import Outcomes


@pytest.mark.parametrize("case", ["81_of_263", "0_of_20", "1_of_29", "29_of_29"])
def test_newcombes_proportions(case):
    given, checks = reference(f"proportion_{case}")
    view = counts_view(given["x"], given["n"] - given["x"], 1, 1)
    for confidence, quantity in ((WILSON, "wilson_ci"), (EXACT, "clopper_pearson_ci")):
        found = interval(view, "recall", 1, confidence=confidence)
        assert (ends(found), found.method) == (published(checks[quantity]), confidence.method)


@pytest.mark.parametrize(("method", "theirs"), [("wilson", "wilson"), ("exact", "beta")])
def test_proportions_equal_those_of_statsmodels(method, theirs):
    rng = np.random.default_rng(1)
    for _ in range(60):
        tp, fn, fp, tn = rng.integers(10 ** rng.integers(1, 8), size=4) + np.array([0, 1, 1, 0])
        level = rng.choice([0.5, 0.9, 0.95, 0.999])
        view, confidence = counts_view(tp, fn, fp, tn), Confidence(level, method)
        for name, place, part, whole in [
            ("accuracy", None, tp + tn, tp + fn + fp + tn),
            ("error_rate", None, fp + fn, tp + fn + fp + tn),
            ("precision", 1, tp, tp + fp),
            ("fpr", 1, fp, fp + tn),
        ]:
            expected = proportion_confint(part, whole, 1 - level, theirs)
            found = interval(view, name, place, confidence=confidence)
            assert ends(found) == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("count", [1, 2])
def test_a_count_of_one_or_two_takes_the_poisson_bound(count):
    view = counts_view(count, 40 - count, 1, 1)
    bound = stats.chi2.ppf(0.05, 2 * count) / 2 / 40
    plain = interval(view, "recall", 1, confidence=WILSON)
    assert ends(interval(view, "recall", 1)) == pytest.approx([bound, plain.high])
    assert ends(interval(view, "fnr", 1)) == pytest.approx([1 - plain.high, 1 - bound])
    assert (plain.method, interval(view, "recall", 1).method) == ("wilson", "wilson-corrected")
    all_found = interval(counts_view(count, 0, 1, 1), "recall", 1)
    assert ends(all_found) == pytest.approx([bound * 40 / count, 1])


def test_a_count_of_three_takes_no_correction():
    view = counts_view(3, 37, 1, 1)
    assert interval(view, "recall", 1) == interval(view, "recall", 1, confidence=WILSON)


@pytest.mark.parametrize(
    ("case", "name", "quantity"),
    [
        ("lr_small", "lr+", "lr_pos_miettinen_nurminen_ci"),
        ("lr_small", "dor", "dor_miettinen_nurminen_ci"),
        ("lr_zero_fp", "lr+", "lr_pos_miettinen_nurminen_ci"),
        ("dor_small", "dor", "dor_miettinen_nurminen_ci"),
        ("dor_zero_fp", "dor", "dor_miettinen_nurminen_ci"),
        ("zero_false_negatives", "recall", "sensitivity_wilson_ci"),
        ("zero_false_negatives", "lr-", "lr_neg_miettinen_nurminen_ci"),
        ("zero_false_negatives", "dor", "dor_miettinen_nurminen_ci"),
        ("f1_mcc_liver", "f1", "f1_wilson_on_jaccard_ci"),
        ("f1_mcc_no_errors", "f1", "f1_wilson_on_jaccard_ci"),
    ],
)
def test_figures_of_the_positive_class(case, name, quantity):
    given, checks = reference(case)
    assert ends(interval(counts_view(**given), name, 1)) == published(checks[quantity])


def test_ratios_equal_those_of_statsmodels():
    rng = np.random.default_rng(2)
    for tp, fn, fp, tn in rng.integers(2, 300, size=(25, 4)).tolist():
        view = counts_view(tp, fn, fp, tn)
        for name, compare, own, other in [
            ("lr+", "ratio", tp, fp),
            ("lr-", "ratio", fn, tn),
            ("dor", "odds-ratio", tp, fp),
        ]:
            expected = confint_proportions_2indep(own, tp + fn, other, fp + tn, "score", compare)
            assert ends(interval(view, name, 1)) == pytest.approx(expected, rel=1e-4)


def test_a_ratio_that_hangs_on_one_row_takes_the_poisson_bound():
    view = counts_view(90, 10, 1, 99)
    plain = confint_proportions_2indep(90, 100, 1, 100, "score", "ratio")
    assert ends(interval(view, "lr+", 1, confidence=WILSON)) == pytest.approx(plain, rel=1e-4)
    assert ends(interval(view, "lr+", 1)) == pytest.approx([plain[0], 90 / -np.log(0.95)], rel=0.01)


@pytest.mark.parametrize("matrix", [[[26, 15], [14, 58]], [[20, 5, 0], [2, 70, 2], [2, 2, 15]]])
def test_kappa_is_fleiss_cohen_and_everitts_on_the_table_with_pseudo_counts(matrix):
    size = len(matrix)
    theirs = cohens_kappa(matrix + np.where(np.eye(size), 2 / size, 2 / size / (size - 1)))
    found = interval(table_view(matrix), "kappa")
    assert ends(found) == pytest.approx([theirs.kappa_low, theirs.kappa_upp])


@pytest.mark.parametrize("case", ["f1_mcc_liver", "takahashi_table1"])
def test_mcc_has_the_delta_methods_error_on_the_table_with_pseudo_counts(case):
    given, checks = reference(case)
    matrix = np.array(given.get("matrix") or np.reshape(list(given.values()), (2, 2)))
    # Beside a million times the rows, the pseudo-counts are nothing.
    found = interval(table_view(matrix * 10**6), "mcc")
    error = (found.high - found.low) * 1000 / 2 / stats.norm.isf(0.025)
    assert error == pytest.approx(checks["mcc_delta_se"]["expected"], rel=1e-5)


@pytest.mark.parametrize("average", ["macro", "micro"])
def test_a_large_table_agrees_with_the_delta_method(average):
    given, checks = reference("takahashi_sleep_stages")
    value, error = checks[f"{average}_f1_est_se"]["expected"]
    found = interval(table_view(given["matrix"]), "f1", average=average)
    assert ends(found) == pytest.approx([value - 1.96 * error, value + 1.96 * error], abs=error / 5)


def test_carets_liver_scan():
    given, checks = reference("caret_liver_scan")
    view = counts_view(**given)
    assert ends(interval(view, "accuracy", confidence=EXACT)) == published(checks["accuracy_cp_ci"])
    assert p_above_no_information(view) == published(checks["p_accuracy_gt_nir"])
    found = projected(view, 0.25, [query("ppv", 1), query("npv", 1)], USUAL)
    assert [one.value for one in found] == published(checks["ppv_npv_at_prevalence_0.25"])


def test_the_no_information_test_equals_scipys():
    rng = np.random.default_rng(3)
    tables = [rng.integers(10**digits, size=(3, 3)) for digits in (1, 1, 1, 2, 2, 3)]
    near = [[[size + 40, size], [size, size + 9]] for size in (250, 10**5, 10**7, 10**11)]
    for matrix in map(np.array, [*tables, *near, [[9, 0], [0, 0]], [[0, 4], [5, 0]]]):
        n = matrix.sum()
        expected = stats.binom.sf(matrix.trace() - 1, n, matrix.sum(axis=1).max() / n)
        assert p_above_no_information(table_view(matrix)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("case", "name", "prevalence"),
    [
        ("predictive_values_mercaldo", "ppv", 0.03),
        ("predictive_values_mercaldo", "ppv", 0.5),
        ("zero_false_negatives", "npv", 0.1),
    ],
)
def test_predictive_values_at_another_prevalence(case, name, prevalence):
    given, checks = reference(case)
    (check,) = (
        one for key, one in checks.items() if key.endswith(f"{prevalence}_from_score_lr_ci")
    )
    (found,) = projected(counts_view(**given), prevalence, [query(name, 1)], USUAL)
    assert ends(found) == published(check)


def test_cost_as_it_is_and_at_another_prevalence():
    given, checks = reference("expected_cost")
    view = table_view(np.flip(given["model_1"]))
    cost = query("cost", costs=Prices(np.flip(given["cost"]).astype(float)))
    value, error = checks["model_1_cost_per_row_est_se"]["expected"]
    found = interval(view, "cost", **cost.parameters)
    assert (found.value, found.high - found.low) == pytest.approx((value, 3.92 * error), rel=0.02)
    (moved,) = projected(view, 0.01, [cost], USUAL)
    assert moved.value == published(checks["model_1_cost_per_row_at_prevalence_0.01"])
    assert moved.low < moved.value < moved.high


def test_axelssons_base_rate():
    given, checks = reference("base_rate_axelsson")
    outcomes = Outcomes(*np.array([[10, 7], [0, 3], [1, 1], [99_999, 99_999]]))
    found = query("ppv").of(projected_outcomes(outcomes, given["prevalence"]))
    assert list(found) == [published(checks[f"ppv_at_tpr_{recall}"]) for recall in (1, 0.7)]
    needed = checks["negatives_with_no_false_alarm_needed_for_one_sided_95_bound"]
    assert rows_needed(given["fpr"], 0.95) == needed["expected"]


def test_liangs_clusters():
    given, checks = reference("clustered_liang")
    sizes, right = given["sizes"], given["successes"]
    predicted = np.concatenate([np.arange(n) < x for n, x in zip(sizes, right, strict=True)])
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    view = rows_view(np.ones(len(cluster), bool), predicted, cluster=cluster)
    for name, place in (("accuracy", None), ("recall", 1)):
        assert ends(interval(view, name, place)) == published(checks["effective_n_wilson_t_ci"])
        exact = interval(view, name, place, confidence=EXACT)
        assert ends(exact) == published(checks["korn_graubard_ci"])


@pytest.mark.parametrize("scale", [1, 1e-6, 1e6])
def test_sampling_weights_in_any_unit(scale):
    given, checks = reference("weights_frequency_vs_sampling")
    weights, rows = np.array(given["weight"]), np.array(given["rows"])
    view = rows_view([1] * 4, given["correct"], counts=rows, weights=weights * scale)
    for name, place in (("accuracy", None), ("recall", 1)):
        usual, exact = (interval(view, name, place, confidence=one) for one in (USUAL, EXACT))
        assert ends(usual) == published(checks["sampling_effective_n_wilson_t_ci"])
        assert ends(exact) == published(checks["sampling_korn_graubard_ci"])
    counted = rows_view([1] * 4, given["correct"], counts=rows * weights)
    assert ends(interval(counted, "accuracy")) == published(checks["frequency_wilson_ci"])


@pytest.mark.parametrize(
    ("rows", "limit"), [(59, 0.05), (100, 0.05), (1000, 0.05), (1000, 0.01), (10000, 0.001)]
)
def test_neyman_pearson_order_statistics(rows, limit):
    _, checks = reference("neyman_pearson")
    rank, _ = checks[f"n_{rows}_alpha_{limit}_k_and_violation_probability"]["expected"]
    assert assured_count(rows, limit, 0.95) == rows - rank


@pytest.mark.parametrize(("limit", "rows"), [(0.05, 59), (0.01, 299), (0.001, 2995), (0.5, 5)])
def test_the_rows_needed_are_the_fewest_that_assure(limit, rows):
    assert rows_needed(limit, 0.95) == rows
    assert (assured_count(rows - 1, limit, 0.95), assured_count(rows, limit, 0.95)) == (None, 0)


@pytest.mark.parametrize("rows", [59, 100, 1000])
def test_an_assured_threshold_keeps_its_promise(rows):
    scores = np.sort(np.random.default_rng(rows).random((4000, rows)))
    # With uniform scores, the share of new rows under a threshold is the threshold.
    missed = scores[:, assured_count(rows, 0.05, 0.95)]
    assert 0.025 < np.mean(missed > 0.05) < 0.06


def test_simels_six_cells_keep_no_answers_out_of_both_predicted_columns():
    counts = np.array([80, 10, 10, 8, 172, 20])
    view = rows_view([1] * 3 + [0] * 3, [1, 0, None] * 2, counts=counts, missing="wrong")
    npv = proportion_confint(172, 182, method="wilson")
    assert interval(view, "npv", 1)[:3] == pytest.approx([172 / 182, *npv])
    for name, value, table, compare in [
        ("lr+", 20, (80, 100, 8, 200), "ratio"),
        ("lr-", 0.1 / 0.86, (10, 100, 172, 200), "ratio"),
        ("dor", 172, (80, 90, 8, 180), "odds-ratio"),
    ]:
        expected = value, *confint_proportions_2indep(*table, "score", compare)
        assert interval(view, name, 1)[:3] == pytest.approx(expected, rel=1e-4)
    (moved,) = projected(view, 1 / 3, [query("npv", 1)], USUAL)
    assert moved.low < moved.value == pytest.approx(172 / 182)
