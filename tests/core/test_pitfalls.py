"""Inputs that other tools get wrong. Those that need a file are with the tests of files."""

import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import unconfuse as uc
from unconfuse import confusion_matrix as cm


def grid(matrix):
    return matrix.to_numpy().tolist()


def test_display_order_does_not_move_the_positive_class():
    matrix = cm([1, 1, 0], [1, 0, 0], labels=[1, 0])
    assert (matrix.tp, matrix.fn, matrix.fp, matrix.tn) == (1, 1, 0, 1)
    assert grid(matrix) == [[1, 1], [0, 1]]


def test_one_class_of_a_pair_brings_its_partner():
    matrix = cm([0, 0, 0], [0, 0, 0])
    assert grid(matrix) == [[3, 0], [0, 0]]
    assert math.isnan(matrix.recall())
    assert math.isnan(matrix.mcc())
    assert matrix.f1(average="macro") == 1
    assert cm(["Benign"], ["Benign"]).positive == "Malignant"


@pytest.mark.parametrize(
    ("no", "yes"),
    [(0, 1), (-1, 1), (False, True), ("No", "Yes"), ("benign", "malignant"), ("normal", "attack")],
)
def test_known_pairs_have_a_positive_class(no, yes):
    assert cm([yes, no], [no, no]).positive == yes


@pytest.mark.parametrize("labels", [["cat", "dog"], [1, 2], [0, 2], ["yes", "benign"], [0, 1, 2]])
def test_no_other_positive_class_is_guessed(labels):
    assert cm(labels, labels).positive is None


def test_classes_come_from_both_columns():
    assert cm(list("abc"), list("aaa")).to_numpy().shape == (3, 3)
    assert cm(list("aaa"), list("abc")).to_numpy().shape == (3, 3)


def test_a_value_outside_labels_is_named():
    with pytest.raises(uc.InputError, match=r"'x' \(1 row\).*position 1"):
        cm(list("aab"), list("axb"), labels=["a", "b"])
    matrix = cm(list("aab"), list("axb"))
    assert (matrix.n, matrix.accuracy()) == (3, approx(2 / 3))


def test_labels_are_not_names():
    with pytest.raises(uc.InputError, match="names="):
        cm([0, 1], [0, 1], labels=["a", "b"])
    with pytest.raises(uc.InputError, match="mapping"):
        cm([0, 1], [0, 1], names=["a", "b"])
    twins = cm([0, 1, 2], [0, 1, 2], names={0: "crane", 1: "crane"})
    assert list(twins.to_pandas().index) == ["crane (0)", "crane (1)", 2]


def test_an_ordered_categorical_keeps_its_order():
    kind = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
    actual = ["low", "mid", "high", "high", "low", "mid"]
    predicted = ["mid", "mid", "high", "mid", "low", "high"]
    matrix = cm(pd.Series(actual, dtype=kind), pd.Series(predicted, dtype=kind))
    assert matrix.labels == ["low", "mid", "high"]
    assert matrix.metric("quadratic_kappa") == approx(0.571, abs=5e-4)
    with pytest.raises(uc.InputError, match="alphabetical"):
        cm(actual, predicted).metric("quadratic_kappa")


def test_numbers_are_in_numeric_order_and_words_ignore_case():
    assert cm([10, 9, -2], [10, 9, -2]).labels == [-2, 9, 10]
    assert cm(["b", "C", "a"], ["b", "C", "a"]).labels == ["a", "b", "C"]


def test_a_class_never_predicted():
    matrix = cm([0, 1], [0, 0])
    assert math.isnan(matrix.precision())
    assert matrix.interval("precision").reason
    assert (matrix.recall(), matrix.f1()) == (0, 0)
    assert matrix.precision(average="macro") == 0.25


def test_an_undefined_class_counts_as_the_worst_value_of_a_rate_of_errors():
    assert cm([0, 0], [0, 1]).fnr(average="macro") == (0.5 + 1) / 2


def test_empty_classes_join_no_average():
    assert cm([0, 0, 1, 1], [0, 0, 1, 1], labels=range(4)).f1(average="macro") == 1


def test_ignore_drops_rows_and_background_keeps_them():
    ignored = cm([0, 1, 1], [0, 0, 1], ignore=0)
    assert (ignored.n, ignored.recall(label=1), ignored.recall(average="macro")) == (2, 0.5, 0.5)
    assert ignored.left_out["ignored"] == 1
    tags = cm(list("OOOXY"), list("OOXXO"), background="O")
    assert (tags.n, tags.accuracy(), tags.balanced_accuracy()) == (5, 0.6, 0.5)
    assert tags.precision(average="micro") == 0.5


def test_ignoring_255_in_bytes():
    matrix = cm(np.array([19, 255], np.uint8), np.array([19, 0], np.uint8), ignore=255)
    assert (matrix.labels, grid(matrix)) == ([19], [[1]])


@pytest.mark.parametrize(
    "predicted", [[0.0, 1.0, 1.0], [False, True, True], np.array([-0.0, 1, 1])]
)
def test_one_and_true_are_one_class(predicted):
    matrix = cm([0, 1, 1], predicted)
    assert (matrix.labels, matrix.accuracy()) == ([0, 1], 1)


def test_a_number_against_its_text_is_an_error():
    with pytest.raises(uc.InputError, match="0 against '0'"):
        cm([0, 1], ["0", "1"])


@pytest.mark.parametrize("missing", [None, math.nan, pd.NA, pd.NaT, np.float32("nan")])
def test_missing_is_never_a_class(missing):
    matrix = cm([0, 1, missing], [0, 1, 1])
    assert (matrix.labels, matrix.n, matrix.left_out["missing_actual"]) == ([0, 1], 2, 1)
    with pytest.raises(uc.InputError, match=r"1 row .*position 2.*missing='wrong'"):
        cm([0, 1, 1], [0, 1, missing])


def test_no_answer_is_wrong_and_never_a_true_negative():
    matrix = cm([1, 1, 0, 0, 0], [1, None, 0, 1, None], missing="wrong")
    assert matrix.labels == [0, 1]
    assert grid(matrix) == [[1, 1, 1], [0, 1, 1]]
    assert (matrix.tp, matrix.fn, matrix.fp, matrix.tn, matrix.errors) == (1, 1, 1, 1, 3)
    assert (matrix.accuracy(), matrix.recall(), matrix.precision()) == (0.4, 0.5, 0.5)
    assert (matrix.specificity(), matrix.fpr()) == approx((1 / 3, 2 / 3))


@pytest.mark.parametrize(
    ("actual", "predicted", "message"),
    [
        ([0, 1], [0.2, 0.9], "scores"),
        (["no", "yes"], [0, 1], "different codings"),
        (["no", "yes"], ["false", "true"], "different codings"),
        ([-1, 1, 1], [0, 1, 0], "different codings"),
        ([1, 2] * 20, [0, 1] * 20, "different codings"),
        (["cat", "dog"], ["Katze", "Hund"], "different codings"),
        ([0, 1] * 5, range(1, 11), "scores or grades"),
        (np.linspace(0, 1, 30), [0, 1] * 15, "Actual comes first"),
        (["ok", "pod", "nmap", "land"] * 20, ["ok", "dos", "probe", "dos"] * 20, "relabel="),
        ([f"row {i}" for i in range(99)], ["a", "b", "c"] * 33, "ids or free text"),
    ],
)
def test_columns_in_different_codings_stop_unless_labels_declares_them(actual, predicted, message):
    with pytest.raises(uc.InputError, match=message):
        cm(actual, predicted)
    assert cm(actual, predicted, labels=list({*actual, *predicted})).n == len(actual)


def test_folding_does_not_hide_a_different_coding():
    with pytest.raises(uc.InputError, match="different codings"):
        cm(["normal", "dos", "probe"], [0, 1, 2], negative="normal")
    fine, coarse = ["ok", "pod", "nmap", "land"] * 20, ["ok", "dos", "probe", "dos"] * 20
    with pytest.raises(uc.InputError, match="unknown='keep'"):
        cm(fine, coarse, negative="ok")
    assert cm(fine, coarse, negative="ok", unknown="keep").accuracy() == 1


def test_series_in_different_orders_are_not_paired():
    actual = pd.Series([0, 1, 1], index=[10, 11, 12])
    with pytest.raises(uc.InputError, match="reindex"):
        cm(actual, actual[::-1])
    assert cm(actual, pd.Series([0, 1, 1])).accuracy() == 1


def test_all_wrong_is_a_result():
    assert cm([-1, 1], [1, -1]).accuracy() == 0
    assert cm([0] * 50, [1] * 50).accuracy() == 0


def test_billions_do_not_overflow():
    matrix = uc.ConfusionMatrix.from_table([[4e9, 1e9], [1e9, 4e9]], rows="actual")
    assert (matrix.mcc(), matrix.kappa()) == approx((0.6, 0.6))


def test_weights_do_not_add_rows():
    matrix = cm([0, 0, 1], [0, 1, 1], weights=[2, 3, 5])
    assert (matrix.specificity(), matrix.n, matrix.fp, matrix.count(0, 1)) == (0.4, 3, 3, 1)


@pytest.mark.parametrize("weight", [-1, math.nan, math.inf, None])
def test_bad_weights(weight):
    with pytest.raises(uc.InputError, match="position 1"):
        cm([0, 1], [0, 1], weights=[1, weight])


def test_many_declared_classes_take_little_memory():
    tracemalloc.start()
    assert cm(range(6), range(6), labels=range(50_000)).f1(average="macro") == 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_batches_pool_counts_and_keep_no_guess():
    assert grid(cm([0, 1], [0, 1]) + cm([1, 2], [2, 2])) == [[1, 0, 0], [0, 1, 1], [0, 0, 1]]
    assert (cm([1], [1]) + cm([1] * 4, [1, 0, 0, 0])).recall() == 0.4
    assert (cm([0, 0, 0], [0, 0, 0]) + cm([0, 2], [0, 2])).labels == [0, 2]


def test_ten_of_ten():
    assert cm([1] * 10, [1] * 10).interval("recall")[:3] == approx((1, 0.722, 1), abs=5e-4)


def test_accuracy_against_the_no_information_rate():
    matrix = uc.ConfusionMatrix.from_table([[300, 250], [250, 300]], rows="actual")
    assert matrix.report().to_dict()["no_information"]["p"] == approx(0.00141, abs=5e-6)
