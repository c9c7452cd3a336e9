"""Published examples, and cases small enough to work by hand."""

from fractions import Fraction
from math import erfc, exp, inf, log, nan, sqrt

import numpy as np
import pytest
from metrics.tables import close, figure, from_counts, from_grid, per_class, table_of
from support import published, reference

import unconfuse as uc
from unconfuse.errors import InputError


def test_ten_rows():
    table = table_of([1, 1, 0, 1, 0, 0, 1, 0, 0, 0], [1, 0, 0, 1, 0, 0, 1, 1, 1, 0])
    assert figure(table, "accuracy") == close(0.7)
    for name, classes, weighted in [
        ("precision", [0.80, 0.60], 0.72),
        ("recall", [0.67, 0.75], 0.70),
        ("f1", [0.73, 0.67], 0.70),
    ]:
        assert per_class(table, name) == pytest.approx(classes, abs=0.005)
        assert figure(table, name, average="weighted") == pytest.approx(weighted, abs=0.005)


def test_four_counts():
    table = from_counts(tp=100, fn=5, fp=10, tn=50)
    expected = {"accuracy": 0.9091, "recall": 0.9524, "precision": 0.9091, "f1": 0.9302}
    assert {name: round(figure(table, name), 4) for name in expected} == expected


def test_caret_s_liver_scan():
    cells, checks = reference("caret_liver_scan")
    table = from_counts(**cells)
    for name in (
        *("accuracy", "no_information_rate", "kappa", "sensitivity", "specificity", "ppv", "npv"),
        *("detection_rate", "detection_prevalence", "balanced_accuracy"),
    ):
        assert figure(table, name) == published(checks[name]), name
    assert figure(table, "one_point_auc") == published(checks["balanced_accuracy"])
    mcnemar = checks["mcnemar_p_fp_vs_fn_continuity_corrected"]
    assert figure(table, "mcnemar_p") == published(mcnemar)


@pytest.mark.parametrize(
    ("case", "quantity", "names"),
    [
        ("kappa_sas", "kappa_est_se_wald_ci", ["kappa", "kappa_se"]),
        ("kappa_sas", "linear_kappa_est_se_wald_ci", ["linear_kappa"]),
        ("kappa_cohen_1968", "kappa_est_se_wald_ci", ["kappa", "kappa_se"]),
        ("kappa_null_se_trap", "kappa_est_se", ["kappa", "kappa_se"]),
        ("kappa_fleiss_cohen_everitt", "kappa_est_se", ["kappa", "kappa_se"]),
        ("kappa_fleiss_cohen_everitt", "linear_kappa_est_se", ["linear_kappa"]),
        ("kappa_fleiss_cohen_everitt", "quadratic_kappa_est_se", ["quadratic_kappa"]),
        ("takahashi_table1", "micro_f1_est_se", ["accuracy", "accuracy_se"]),
    ],
)
def test_published_agreement(case, quantity, names):
    given, checks = reference(case)
    check = {**checks[quantity], "expected": checks[quantity]["expected"][: len(names)]}
    assert [figure(from_grid(given["matrix"]), name) for name in names] == published(check)


@pytest.mark.parametrize("case", ["takahashi_table1", "takahashi_sleep_stages"])
def test_published_macro_f1(case):
    given, checks = reference(case)
    table = from_grid(given["matrix"])
    assert figure(table, "f1", average="macro") == published(checks["macro_f1"])


def test_sedi_follows_ferro_and_stephenson():
    hit, alarm = 231 / 258, 32 / 86
    expected = (log(alarm) - log(hit) - log(1 - alarm) + log(1 - hit)) / (
        log(alarm) + log(hit) + log(1 - alarm) + log(1 - hit)
    )
    assert figure(from_counts(231, 27, 32, 54), "sedi") == close(expected)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ((5, 0, 0, 5), 1),
        ((3, 2, 0, 5), 1),
        ((0, 5, 5, 0), -1),
        ((0, 5, 2, 3), -1),
        ((0, 5, 0, 5), nan),
    ],
)
def test_an_empty_cell_takes_an_index_to_its_limit(cells, expected):
    for name in ("sedi", "yule_q"):
        assert figure(from_counts(*cells), name) == close(expected)


def test_text_classes_are_a_step_apart():
    table = table_of(
        ["low", "mid", "high", "high", "low", "mid"],
        ["mid", "mid", "high", "mid", "low", "high"],
        labels=["low", "mid", "high"],
    )
    assert figure(table, "quadratic_kappa") == pytest.approx(0.571, abs=5e-4)
    assert figure(table, "macro_mae") == close(0.5)


def test_no_answer_is_as_far_off_as_the_scale_allows():
    table = from_grid([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 2, 0]])
    assert figure(table, "macro_mae") == close((2 / 2 + 1 / 2 + 0) / 3)
    two_classes = from_grid([[6, 1, 2], [3, 7, 1]])
    for name in ("linear_kappa", "quadratic_kappa"):
        assert figure(two_classes, name) == close(figure(two_classes, "kappa"))


def test_no_answer_is_not_a_class_that_chance_could_pick():
    table = from_grid([[4, 0, 1], [0, 4, 1]])
    assert figure(table, "bennett_s") == close((0.8 - 0.5) / 0.5)
    chance = 2 * 0.45 * 0.55
    assert figure(table, "gwet_ac1") == close((0.8 - chance) / (1 - chance))
    # Nine labels name each class, one of them in error, and two classes make the base 2.
    assert figure(table, "confusion_entropy") == close(log(9, 2) / 9)


def test_mcnemar_leaves_out_pairs_that_are_never_confused():
    # Two pairs add 16/6 and 9/3, and two degrees of freedom have the tail exp(-x/2).
    table = from_grid([[9, 5, 0], [1, 9, 3], [0, 0, 9]])
    assert figure(table, "mcnemar_p") == close(exp(-(16 / 6 + 9 / 3) / 2))
    assert figure(from_grid([[9, 6, 3], [1, 9, 0]]), "mcnemar_p") == close(erfc(sqrt(16 / 7 / 2)))
    assert figure(from_counts(5, 4, 4, 5), "mcnemar_p") == 1
    assert figure(from_counts(5, 0, 0, 5), "mcnemar_p") == close(nan)


@pytest.mark.parametrize("weight", [None, 0.1])
def test_one_class_throughout(weight):
    table = table_of([2] * 3, [2] * 3, labels=[0, 2, 7], weights=weight and [weight] * 3)
    for name in (
        *("mcc", "kappa", "linear_kappa", "quadratic_kappa", "scott_pi", "cramers_v"),
        *("lambda_a", "lambda_b", "relative_information", "kappa_se"),
    ):
        assert figure(table, name) == close(nan), name
    assert [figure(table, name) for name in ("gwet_ac1", "bennett_s", "cen")] == [1, 1, 0]


def test_a_class_that_is_never_predicted():
    table = table_of([0, 1], [0, 0])
    expected = {"precision": nan, "recall": 0, "f1": 0, "agm": 0, "kl_divergence": inf}
    assert {name: figure(table, name) for name in expected} == close(expected)
    assert figure(table, "precision", average="macro") == 0.25


def test_billions():
    table = from_grid(np.array([[4, 1], [1, 4]]) * 10**9)
    for name in ("mcc", "kappa", "scott_pi", "quadratic_kappa", "cramers_v", "lambda_a"):
        assert figure(table, name) == close(0.6), name


def test_a_few_rows_keep_their_digits_beside_a_huge_class():
    tp, fn, fp, tn = 7, 3, 2, 2**62
    table = from_counts(tp, fn, fp, tn)
    # As the true negatives grow, these tend to F1 and to the Fowlkes-Mallows index.
    for name in ("kappa", "scott_pi", "krippendorff_alpha", "linear_kappa", "quadratic_kappa"):
        assert figure(table, name) == close(14 / 19), name
    for name in ("mcc", "cramers_v"):
        assert figure(table, name) == close(7 / sqrt(90)), name
    assert figure(table, "lambda_a") == close(0.5)

    def pairs(*counts):
        return sum(Fraction(count * (count - 1), 2) for count in counts)

    rows, columns = pairs(tp + fn, fp + tn), pairs(tp + fp, fn + tn)
    chance = rows * columns / pairs(tp + fn + fp + tn)
    rand = (pairs(tp, fn, fp, tn) - chance) / ((rows + columns) / 2 - chance)
    assert figure(table, "adjusted_rand") == close(float(rand))


def test_huge_independent_labels_show_no_association():
    table = from_grid(np.outer([1, 2, 4], [3, 5, 11]) * 10**16)
    assert figure(table, "chi_squared") == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("alpha", [-0.1, 2, nan])
def test_iba_refuses_an_alpha_that_would_leave_its_range(alpha):
    with pytest.raises(InputError, match="from 0 to 1"):
        figure(from_counts(5, 1, 2, 5), "iba", alpha=alpha)


@pytest.mark.parametrize("name", ["auc", "roc_auc", "aupr", "cross_entropy", "csi", "support"])
def test_a_name_that_usually_means_something_else_gives_no_figure_of_a_matrix(name):
    with pytest.raises(InputError):
        uc.ConfusionMatrix.from_counts(tp=5, fn=1, fp=2, tn=5).metric(name)
