"""Which number a requirement judges, and for whom."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import unconfuse as uc


def checks(result, requirement, **judging):
    return result.report(require=requirement, **judging).to_dict()["requirements"]


def two_sites(found_in_a, found_in_b):
    """Each has 100 positive cases, and 100 negative ones that are all left alone."""
    counts = [found_in_a, 100 - found_in_a, 100, found_in_b, 100 - found_in_b, 100]
    return uc.by_group([1, 1, 0] * 2, [1, 0, 0] * 2, list("aaabbb"), counts=counts)


def test_low_and_high_judge_the_ends_of_the_interval():
    matrix = uc.ConfusionMatrix.from_counts(tp=45, fn=5, fp=10, tn=40)
    low, high = proportion_confint(45, 50, method="beta")
    found = checks(matrix, "recall>=0.85,recall.low>=0.85,recall.high<=0.95", method="exact")
    assert [one["value"] for one in found] == approx([0.9, low, high])
    assert [one["met"] for one in found] == [True, False, False]


@pytest.mark.parametrize("reference", ["a", "b"])
def test_the_ends_of_a_gap_bound_its_size_whichever_group_is_ahead(reference):
    ends = confint_proportions_2indep(80, 100, 50, 100, method="newcomb")
    asked = "gap.recall.low<=0.1,gap.recall.high<=0.35"
    found = checks(two_sites(80, 50), asked, reference=reference, method="wilson")
    assert [one["value"] for one in found] == approx(ends)
    assert not any(one["met"] for one in found)


@pytest.mark.parametrize("reference", ["a", "b"])
def test_a_clear_gap_is_a_finding_whichever_group_is_ahead(reference):
    def codes(groups):
        return [finding.code for finding in groups.report(reference=reference).findings]

    assert "group_gap" in codes(two_sites(80, 50))
    assert "group_gap" not in codes(two_sites(80, 78))


@pytest.mark.parametrize("average", ["macro", "weighted"])
def test_an_average_of_areas_is_the_one_that_was_named(average):
    random = np.random.default_rng(0)
    actual, scores = np.repeat([0, 1, 2], [40, 15, 5]), random.dirichlet([1, 1, 1], 60)
    (check,) = checks(uc.sweep(actual, scores), f"{average}.roc_auc>=0")
    expected = roc_auc_score(actual, scores, multi_class="ovr", average=average)
    assert check["value"] == approx(expected)


def test_a_difference_is_required_of_every_later_model_in_every_group():
    actual = [0, 1] * 4
    models = {"old": actual, "same": actual, "new": [*actual[:7], 0]}
    found = checks(uc.compare(actual, models, groups=list("aaaabbbb")), "diff.accuracy>=0")
    assert {one["subject"]: (one["value"], one["met"]) for one in found} == {
        "same minus old, a": (0, True),
        "same minus old, b": (0, True),
        "new minus old, a": (0, True),
        "new minus old, b": (-1 / 4, False),
    }
