"""Tests and statistics that must not take weighted or clustered rows for independent ones."""

import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import unconfuse as uc


def test_chi_squared_is_withheld_for_clustered_rows():
    rows = [0, 0, 1, 1] * 5, [0, 0, 1, 1] * 5
    assert uc.confusion_matrix(*rows).metric("chi_squared") == approx(20)
    assert math.isnan(uc.confusion_matrix(*rows, clusters=list("abcde") * 4).metric("chi_squared"))


@pytest.mark.parametrize("design", [{"weights": [1, 2] * 100}, {"clusters": [*range(100)] * 2}])
def test_only_a_better_model_beats_the_commonest_class(design):
    def p(predicted):
        report = uc.confusion_matrix(actual, predicted, **design).report()
        return report.to_dict()["no_information"]["p"]

    actual = [0] * 120 + [1] * 80
    assert p(actual) < 0.001
    assert p([1 - label for label in actual]) > 0.999


def test_one_light_disagreement_does_not_narrow_a_weighted_difference():
    actual, weights = np.arange(1000) % 2, np.where(np.arange(1000) < 800, 1.0, 20.0)
    slipped = actual ^ (np.arange(1000) == 0)
    same, apart = (
        uc.compare(actual, {"a": one, "b": actual}, weights=weights).difference("accuracy")
        for one in (actual, slipped)
    )
    assert apart.high - apart.low >= same.high - same.low


def test_average_precision_covers_where_few_negatives_were_kept():
    random, covered = np.random.default_rng(0), 0
    cuts = 2.5 + stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    hits, alarms = 0.002 * stats.norm.sf(cuts - 2.5), 0.998 * stats.norm.sf(cuts)
    actual = np.repeat([1, 0], [200, 998])
    for _ in range(200):
        score = 2.5 * actual + random.normal(size=len(actual))
        found = uc.sweep(actual, score, weights=100.0 - 99 * actual).interval("average_precision")
        covered += found.low <= np.mean(hits / (hits + alarms)) <= found.high
    assert covered >= stats.binom.ppf(1e-5, 200, 0.9)
