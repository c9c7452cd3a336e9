"""Which model a comparison calls better, and how it allows for many tests."""

import csv
import io

import pytest
from pytest import approx  # noqa: PT013

import unconfuse as uc

ACTUAL = [0, 1] * 50


def wrong_in(rows):
    return [1 - label if row < rows else label for row, label in enumerate(ACTUAL)]


def first_pair(models, **judging):
    return uc.compare(ACTUAL, models).report(**judging).to_dict()["pairs"][0]


@pytest.mark.parametrize("metric", ["accuracy", "error_rate", "fpr"])
def test_fewer_errors_are_better_whichever_way_a_metric_runs(metric):
    good, bad = wrong_in(2), wrong_in(40)
    assert "new is better" in first_pair({"old": bad, "new": good}, metrics=metric)["verdict"]
    assert "new is worse" in first_pair({"old": good, "new": bad}, metrics=metric)["verdict"]


# Five rows fixed and none broken give a mid-p of 1/32, which Holm triples among three pairs.
TWO = {"old": wrong_in(5), "new": ACTUAL}
THREE = TWO | {"between": wrong_in(2)}


def test_a_verdict_rests_on_the_adjusted_p():
    assert "new is better" in first_pair(TWO)["verdict"]
    pair = first_pair(THREE)
    accuracy = pair["differences"]["accuracy"]
    assert (accuracy["p"], accuracy["p_adjusted"]) == approx((1 / 32, 3 / 32))
    assert "do not show whether" in pair["verdict"]


def test_csv_holds_the_adjusted_p():
    rows = csv.DictReader(io.StringIO(uc.compare(ACTUAL, THREE).report().to_csv()))
    (row,) = (one for one in rows if (one["model"], one["metric"]) == ("new minus old", "accuracy"))
    assert float(row["p"]) == approx(3 / 32)


def test_differences_within_groups_allow_for_the_number_of_groups():
    models = {"old": wrong_in(5) + wrong_in(2), "new": ACTUAL * 2}
    report = uc.compare(ACTUAL * 2, models, groups=["a"] * 100 + ["b"] * 100).report()
    found = [one["difference"] for one in report.to_dict()["pairs"][0]["groups"]]
    assert [one["p"] for one in found] == approx([1 / 32, 1 / 4])
    assert [one["p_adjusted"] for one in found] == approx([2 / 32, 1 / 4])
