"""Tests and statistics that must not take weighted or clustered rows for independent ones."""

import math

import pytest
from pytest import approx  # noqa: PT013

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
