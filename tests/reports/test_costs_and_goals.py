"""What a report says of costs, of a chosen threshold and of the rows behind a score."""

import pytest
from pytest import approx  # noqa: PT013

import unconfuse as uc

# Falling from 10 to 1, the scores' rows are + + + - + - - + - -.
LADDER = [1, 1, 1, 0, 1, 0, 0, 1, 0, 0], [*range(10, 0, -1)]


def test_costs_follow_the_weights_and_name_the_cheapest_constant_answer():
    matrix = uc.confusion_matrix([1, 1, 0, 0], [1, 0, 1, 0], weights=[7, 3, 20, 70])
    costs = matrix.report(cost_fn=5, cost_fp=1).to_dict()["costs"]
    assert costs["total"] == approx(3 * 5 + 20 * 1)
    assert [(one["actual"], one["cost"]) for one in costs["dearest"]] == [(0, 20), (1, 15)]
    assert (costs["best_constant"], costs["constant_cost"]) == (0, approx(10 * 5 / 100))


@pytest.mark.parametrize(("found", "is_told"), [(0, True), (1, False)])
def test_a_model_must_cost_less_than_a_constant_answer(found, is_told):
    matrix = uc.ConfusionMatrix.from_counts(tp=found, fn=8 - found, fp=0, tn=56)
    codes = [finding.code for finding in matrix.report(cost_fn=2, cost_fp=1).findings]
    assert ("no_cheaper_than_constant" in codes) == is_told


def test_false_alarms_come_from_the_negative_part_of_a_volume():
    # Of 1,000 cases 500 are negative, so 100 alarms are a rate of 1 in 5.
    choice = uc.sweep(*LADDER).choose(max_false_alarms=100, volume=1000, prevalence=0.5)
    assert (choice.threshold, choice.tp, choice.fp) == (6, 4, 1)


def test_the_best_of_a_rate_of_errors_is_its_lowest():
    choice = uc.sweep(*LADDER).choose(maximize="error_rate")
    assert (choice.threshold, choice.errors) == (8, 2)


def test_neighbouring_thresholds_hold_their_own_counts():
    choice = uc.sweep(*LADDER).choose(min_recall=0.6).report().to_dict()["choice"]
    found = {one["threshold"]: one for one in choice["neighbours"]}
    assert [found[8][cell] for cell in ("tp", "fn", "fp", "tn")] == [3, 2, 0, 5]


@pytest.mark.parametrize("positive", ["common", "rare"])
def test_the_class_with_few_rows_is_the_one_that_is_named(positive):
    scores = uc.sweep(["common"] * 95 + ["rare"] * 5, [*range(100)], positive=positive)
    (text,) = (one.text for one in scores.report().findings if one.code == "few_rows")
    assert "rare" in text
    assert "common" not in text


@pytest.mark.parametrize(("miss", "prevalence", "is_dearer"), [(10, 0.05, False), (2, 0.001, True)])
def test_the_constant_answer_follows_the_prevalence(miss, prevalence, is_dearer):
    cm = uc.ConfusionMatrix.from_counts(tp=78, fn=22, fp=9, tn=91)
    report = cm.report(cost_fn=miss, cost_fp=1, prevalence=prevalence).to_dict()
    projection = report["projection"]
    assert (projection["best_constant"], projection["constant_cost"]) == (0, miss * prevalence)
    assert (0.22 * prevalence * miss + 0.09 * (1 - prevalence) > miss * prevalence) == is_dearer
    assert ("no_cheaper_than_constant" in [one["code"] for one in report["findings"]]) == is_dearer


def test_an_area_is_no_goal():
    with pytest.raises(uc.InputError, match="same at every threshold"):
        uc.sweep([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.9]).choose(maximize="roc_auc")
