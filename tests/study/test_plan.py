"""Sample sizes, against statsmodels' intervals and SciPy's binomial."""

import numpy as np
import pytest
from scipy.stats import binom
from statsmodels.stats.proportion import proportion_confint

import unconfuse as uc


def width(rate, cases, method, alpha=0.05):
    low, high = proportion_confint(rate * cases, cases, alpha, method)
    return high - low


def power(rate, limit, cases, tail=0.025):
    hits = np.arange(cases + 1)
    return binom.pmf(hits, cases, rate)[binom.sf(hits - 1, cases, limit) <= tail].sum()


def test_the_width_and_the_people_to_enrol(command):
    plan = command(
        "plan", "--recall", 0.9, "--width", 0.1, "--prevalence", 0.15, "--format", "json"
    )
    assert [plan.json[key] for key in ("positives", "negatives", "n")] == [141, 799, 940]
    assert plan.json == uc.plan(recall=0.9, width=0.1, prevalence=0.15).to_dict()
    assert "needs 141 positives" in str(uc.plan(recall=0.9, width=0.1))


@pytest.mark.parametrize(("method", "theirs"), [("wilson", "wilson"), ("exact", "beta")])
@pytest.mark.parametrize(("rate", "wanted", "level"), [(0.5, 0.2, 0.9), (0.97, 0.004, 0.99)])
def test_one_case_fewer_would_be_too_wide(method, theirs, rate, wanted, level):
    plan = uc.plan(specificity=rate, width=wanted, method=method, level=level)
    cases = plan.negatives
    assert (plan.positives, plan.n) == (None, cases)
    assert (
        width(rate, cases, theirs, 1 - level) <= wanted < width(rate, cases - 1, theirs, 1 - level)
    )


def test_power_is_a_sawtooth():
    assert power(0.9, 0.75, 54) > 0.8 > power(0.9, 0.75, 57)
    assert uc.plan(recall=0.9, at_least=0.75).positives == 59
    found = uc.plan(recall=0.9, at_least=0.75, n=57).to_dict()["power"]["recall"]
    assert found == pytest.approx(power(0.9, 0.75, 57))


@pytest.mark.parametrize(
    ("rate", "limit", "wanted"),
    [(0.99, 0.95, 0.9), (0.6, 0.5, 0.8), (0.999, 0.5, 0.99), (0.3, 0.05, 0.5), (0.95, 0.9, 0.1)],
)
def test_all_larger_studies_have_the_power(rate, limit, wanted):
    cases = uc.plan(recall=rate, at_least=limit, power=wanted).positives
    assert power(rate, limit, cases - 1) < wanted
    assert all(power(rate, limit, more) >= wanted for more in range(cases, 2 * cases + 20))


def test_the_planned_test_is_the_one_that_a_report_makes():
    assert "at most 8 errors" in " ".join(str(uc.plan(recall=0.9, at_least=0.75)).split())
    for misses, is_shown in ((8, True), (9, False)):
        study = uc.ConfusionMatrix.from_counts(tp=59 - misses, fn=misses, fp=1, tn=9)
        assert (not study.report(method="exact", require="recall.low>0.75").unmet) == is_shown


def test_people_divide_into_both_classes():
    plan = uc.plan(recall=0.8, specificity=0.95, n=1000, prevalence=0.1)
    assert (plan.positives, plan.negatives) == (100, 900)
    assert plan.expected["recall"][1:3] == pytest.approx(
        proportion_confint(80, 100, method="wilson")
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--width 0.1", "no rate"),
        ("--recall 0.9", "--width"),
        ("--recall 90 --width 0.1", "between 0 and 1"),
        ("--recall 0.9 --width 0.1 --n 5", "conflict"),
        ("--recall 0.7 --at-least 0.8", "No study can show"),
        ("--recall 0.9 --width 0.1 --power 0.9", "needs --at-least"),
        ("--recall 0.5 --width 0.00001", "more than 10,000,000"),
        ("--recall 0.9 --specificity 0.9 --n 50", "--prevalence"),
        ("--recall 0.9 --n 5 --prevalence 0.01", "no case"),
        ("--recall 0.9 --n 50 --format html", "no page"),
    ],
)
def test_unclear_plans_are_refused(command, arguments, message):
    run = command("plan", *arguments.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err
