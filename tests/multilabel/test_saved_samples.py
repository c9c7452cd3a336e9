"""Saved results of sets of labels, and accumulators. Later releases must open them as they are."""

from pathlib import Path

import pytest

import unconfuse as uc

SAMPLES = Path(__file__).parent / "saved"
ACTUAL = [{"a", "b"}, {"b"}, set(), {"a"}, None]
OLD = [{"a", "c"}, {"b"}, set(), {"b"}, {"a"}]
NEW = [{"a", "b"}, {"b"}, {"c"}, {"a"}, {"a"}]
SITE = ["north", "north", "south", "south", "south"]
RESULTS = {
    "cases": {"predicted": OLD},
    "groups": {"predicted": OLD, "groups": SITE, "clusters": [1, 2, 3, 3, 4]},
    "comparison": {"predicted": {"old": OLD, "new": NEW}, "weights": [1, 2, 1, 1, 1]},
}


@pytest.mark.parametrize("name", RESULTS)
def test_results(name):
    loaded, counted = uc.load(SAMPLES / f"{name}.json"), uc.multilabel(ACTUAL, **RESULTS[name])
    assert (type(loaded), loaded) == (type(counted), counted)
    expected = {"old": 3 / 5, "new": 4 / 5} if name == "comparison" else 2 / 4
    assert loaded.metric("exact_match") == expected
    assert str(loaded) == str(counted)


def test_an_accumulator_of_sets():
    accumulator = uc.load(SAMPLES / "accumulator_of_sets.json")
    accumulator.update(ACTUAL, NEW)
    assert accumulator.result() == uc.multilabel(ACTUAL * 2, OLD + NEW)


def test_an_accumulator_of_one_score():
    """It has seen the labels 0 and 1 with the scores 0.25 and 0.5, on a grid of 5 thresholds."""
    accumulator = uc.load(SAMPLES / "accumulator_of_one_score.json")
    accumulator.update([0, 1], [0.8, 1.0])
    assert accumulator.result().roc_auc() == 3 / 4
