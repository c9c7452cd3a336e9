"""A comparator that is no gold standard, negatives that nobody counted, and a judge that errs."""

import math
import re

import numpy as np
import pytest

import unconfuse as uc

COUNTS = "--tp", 40, "--fn", 5, "--fp", 10


@pytest.mark.parametrize("format", ["text", "markdown", "latex"])
def test_agreement_claims_no_truth(command, format):
    run = command("report", *COUNTS, "--tn", 50, "--metrics", "agreement", "--format", format)
    for kind, value in (("Positive", 40 / 45), ("Negative", 50 / 60), ("Overall", 90 / 105)):
        assert re.search(rf"{kind} percent agreement\W+{value:.3f}", run.out)
    assert not re.search("(?i)sensitivity|specificity|recall|error|false|true|accuracy", run.out)


def test_figures_that_need_true_negatives_are_undefined(command):
    report = command("report", *COUNTS, "--format", "json").json
    positive = report["classes"][1]
    assert positive["tn"] is None
    figures = positive["metrics"] | report["overall"]
    assert [figures[key]["value"] for key in ("recall", "precision")] == [40 / 45, 40 / 50]
    for key in ("specificity", "npv", "fpr", "accuracy", "mcc", "kappa"):
        assert figures[key]["value"] is None
        assert "true negatives" in figures[key]["reason"]
    assert command("report", *COUNTS, "--require", "specificity>0").status == 1


def test_uncounted_negatives_are_no_zero_in_an_array():
    alerts = uc.ConfusionMatrix.from_counts(tp=40, fn=10, fp=10)
    np.testing.assert_equal(alerts.to_numpy(), [[np.nan, 10], [10, 40]])
    np.testing.assert_equal(alerts.to_numpy("actual"), [[np.nan, np.nan], [0.2, 0.8]])


def test_uncounted_negatives_survive_saving_and_add_to_no_counted_ones(tmp_path):
    alerts = uc.ConfusionMatrix.from_counts(tp=40, fn=5, fp=10)
    (alerts + alerts).save(tmp_path / "alerts.json")
    both = uc.load(tmp_path / "alerts.json")
    assert both.tp == 80
    assert math.isnan(both.accuracy())
    with pytest.raises(uc.InputError, match="cannot be added"):
        alerts + uc.ConfusionMatrix.from_counts(tp=1, fn=1, fp=1, tn=1)


def test_the_true_rate_is_rogan_and_gladens(command):
    counts = "--tp", 90, "--fn", 10, "--fp", 30, "--tn", 70
    figure = command("report", *counts, "--flagged", "1600/2000", "--format", "json").json
    judge = uc.ConfusionMatrix.from_counts(tp=90, fn=10, fp=30, tn=70)
    assert figure["true_rate"]["value"] == pytest.approx((0.8 - 0.3) / (0.9 - 0.3))
    assert figure["true_rate"]["low"] == judge.true_rate(flagged=1600, of=2000).low
    for wrong in ("0.8", "3/2", "1/0"):
        assert command("report", *counts, "--flagged", wrong).status == 2


@pytest.mark.parametrize(
    ("rate", "recall", "fpr", "labelled", "unlabelled"),
    [(0.7, 0.9, 0.3, 100, 2000), (0.02, 0.8, 0.01, 50, 300), (0.5, 0.99, 0.01, 30, 10_000)],
)
def test_the_true_rates_interval_covers(rate, recall, fpr, labelled, unlabelled):
    random, covered = np.random.default_rng(0), []
    for _ in range(500):
        tp, fp = random.binomial(labelled, [recall, fpr]).tolist()
        flagged = random.binomial(unlabelled, rate * recall + (1 - rate) * fpr)
        judge = uc.ConfusionMatrix.from_counts(tp=tp, fn=labelled - tp, fp=fp, tn=labelled - fp)
        found = judge.true_rate(flagged=flagged, of=unlabelled)
        covered.append(found.low <= rate <= found.high)
    assert np.mean(covered) > 0.9


def test_a_true_rate_that_cannot_be_known_says_why():
    coin = uc.ConfusionMatrix.from_counts(tp=5, fn=5, fp=5, tn=5)
    assert "no more often" in coin.true_rate(flagged=1, of=2).reason
    judge = uc.ConfusionMatrix.from_counts(tp=800, fn=200, fp=300, tn=700)
    codes = [one.code for one in judge.report(flagged=(1990, 2000)).findings]
    assert "true_rate_out_of_reach" in codes
