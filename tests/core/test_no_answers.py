"""Rows with no prediction or no score: where they count, and what they cost."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import unconfuse as uc

NAN = float("nan")


def test_a_row_with_no_score_weighs_what_its_weight_says():
    scores = uc.sweep([1, 1, 0], [0.9, NAN, 0.1], weights=[1, 3, 2], missing="wrong")
    assert scores.roc_auc() == approx(1 / 4)
    assert scores.curve("recall") == approx([1 / 4, 1 / 4])
    assert scores.brier() == approx((0.01 + 3 + 2 * 0.01) / 6)


@pytest.mark.parametrize("lower", [False, True])
def test_a_grid_does_not_turn_no_score_into_a_score(lower):
    rows = [1, 1, 0], [0.9, NAN, 0.1]
    with pytest.raises(uc.InputError, match="1 row has no value"):
        uc.sweep(*rows, thresholds=11, lower_is_positive=lower)
    scores = uc.sweep(*rows, thresholds=11, lower_is_positive=lower, missing="drop")
    assert (scores.n, scores.left_out["missing_predicted"]) == (2, 1)


def test_a_row_that_is_left_out_anyway_needs_no_prediction():
    rows = ["a", "b", None, "void"], ["a", "b", None, None]
    for missing in (None, "drop", "wrong"):
        matrix = uc.confusion_matrix(*rows, ignore="void", missing=missing)
        assert matrix.left_out == {"missing_actual": 1, "missing_predicted": 0, "ignored": 1}


def test_each_group_accounts_for_its_own_rows_that_were_left_out():
    groups = uc.by_group(
        [1, None, 1, 0, 0], [1, 1, 1, None, None], list("aabbb"), missing="drop"
    ).report()
    assert {one["group"][0]: one["left_out"] for one in groups.to_dict()["groups"]} == {
        "a": {"missing_actual": 1, "missing_predicted": 0, "ignored": 0},
        "b": {"missing_actual": 0, "missing_predicted": 2, "ignored": 0},
    }


def test_the_odds_ratio_stays_the_ratio_of_the_likelihood_ratios():
    matrix = uc.confusion_matrix(
        [1, 1, 0, 0, 0], [1, 0, 0, 1, None], counts=[8, 2, 6, 1, 3], missing="wrong"
    )
    assert matrix.metric("lr_positive") == approx(0.8 / 0.1)
    assert matrix.metric("lr_negative") == approx(0.2 / 0.6)
    assert matrix.metric("dor") == approx(8 * 6 / (1 * 2))


def test_a_row_with_no_class_scores_is_in_no_top_k():
    rows = np.array([[NAN, 0.1, 0.2], [0.1, 0.8, 0.1], [0.1, 0.2, 0.7]])
    scores = uc.sweep([0, 1, 2], rows, missing="wrong")
    assert scores.to_numpy()[0].tolist() == [0, 0, 0, 1]
    assert [scores.top_k_accuracy(k) for k in (1, 2, 3)] == approx([2 / 3] * 3)


def test_no_answer_costs_as_much_as_the_dearest_error_of_its_own_class():
    matrix = uc.confusion_matrix([1, 0, 0, 0], [None, None, None, 0], missing="wrong")
    assert matrix.report(cost_fn=10, cost_fp=1).to_dict()["costs"]["total"] == 10 + 1 + 1
