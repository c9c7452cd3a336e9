"""Gates judge the figure that a report shows, and sentences agree with its numbers."""

from itertools import permutations

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import unconfuse as uc

SCREEN = uc.ConfusionMatrix.from_counts(tp=60, fn=40, fp=25, tn=975)


def test_counts_at_a_prevalence_are_of_the_volume():
    field = {"prevalence": 0.001, "volume": "1M"}
    unmet = SCREEN.report(**field, require=["false_alarms<=1000", "fn<=1", "tp>=100"]).unmet
    assert [check.value for check in unmet] == approx([0.025 * 999_000, 400])
    assert SCREEN.at_prevalence(**field).metric("fp") == approx(0.025 * 999_000)
    for said in ({"prevalence": 0.001, "require": "fp<=1000"}, field | {"require": "errors<=9"}):
        with pytest.raises(uc.InputError, match="grows with the number of cases"):
            SCREEN.report(**said)


@pytest.mark.parametrize("rule", ["fpr<=1", "brier<=10", "roc_auc>-5"])
def test_a_limit_that_cannot_fail_is_refused(rule):
    choice = uc.sweep([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.9]).choose(min_recall=0.5)
    with pytest.raises(uc.InputError, match="can never fail"):
        choice.report(require=rule)


def by_false_alarms(*groups):
    """Each group is (false alarms, negative rows)."""
    counts = [count for alarms, rows in groups for count in (alarms, rows - alarms)]
    size = len(groups)
    return uc.by_group([0, 0] * size, [1, 0] * size, np.arange(size).repeat(2), counts=counts)


def test_the_high_end_of_a_gap_is_over_every_pair():
    groups = by_false_alarms((1000, 10_000), (1200, 10_000), (4, 35))
    assert not groups.report(require="gap.fpr<=0.05").unmet
    [check] = groups.report(require="gap.fpr.high<=0.05").unmet
    assert (check.subject, check.value > 0.18) == ("2 against 0", True)


@pytest.mark.parametrize("end", ["low", "high"])
def test_the_pair_with_the_highest_end_is_found(end):
    from unconfuse.intervals.gaps import _highest_end

    random = np.random.default_rng(0)
    for _ in range(200):
        value, down, up = random.random((3, 7)) * [[0.3], [0.2], [0.2]]

        def reached(pair, value=value, down=down, up=up):
            a, b = pair
            margin = np.hypot(up[b], down[a]) if end == "high" else -np.hypot(down[b], up[a])
            return value[b] - value[a] + margin

        found = _highest_end(value, down, up, np.arange(1, 7), is_high=end == "high")
        assert found == max(permutations(range(1, 7), 2), key=reached)


def test_a_small_group_fails_a_gap_gate_only_where_its_gap_is_clear():
    unclear = by_false_alarms((10, 100), (11, 100), (2, 8)).report(require="gap.fpr<=0.1")
    assert not unclear.unmet
    assert "1 group under 30 rows compared only where" in " ".join(str(unclear).split())
    clear = by_false_alarms((10, 100), (11, 100), (29, 29)).report(require="gap.fpr<=0.1")
    assert clear.unmet[0].value == approx(0.9)


def test_a_gap_gate_fails_a_group_with_no_answers():
    groups = uc.by_group([1] * 3, [1, 1, None], list("abc"), counts=[50] * 3, missing="drop")
    assert [check.subject for check in groups.report(require="gap.recall<=0.1").unmet] == ["c"]


@pytest.fixture
def partly_scored():
    scores, counts = [0.9, np.nan, 0.01, 0.6, np.nan], [30, 20, 40, 5, 5]
    return uc.sweep([1, 1, 0, 0, 0], scores, counts=counts, missing="wrong")


def test_flagging_everyone_takes_in_rows_with_no_score(partly_scored):
    rows = partly_scored.report().to_dict()["scores"]["net_benefit"]
    expected = [0.5 - 0.5 * cut / (1 - cut) for cut in np.arange(1, 100) / 100]
    assert [row["flag_all"] for row in rows] == approx(expected)


@pytest.mark.parametrize("name", ["mcc", "kappa", "accuracy", "f1", "npv"])
def test_a_curve_is_the_matrix_at_each_threshold(name, partly_scored):
    each = [partly_scored.at(cut).metric(name) for cut in partly_scored.thresholds]
    assert partly_scored.curve(name) == approx(each, nan_ok=True)
    assert np.isfinite(each[:2]).all()


def test_a_grid_that_misses_the_scores_says_so():
    deciles = uc.sweep([0, 0, 1, 1], [1, 2, 7, 9], thresholds=11)
    with pytest.raises(uc.GoalNotMet, match=r"No threshold of the grid .* Another may"):
        deciles.choose(min_recall=0.8)


def test_a_verdict_gives_the_costs_at_the_prevalence():
    models = {"old": [1, 0, 0, 0], "new": [1, 1, 1, 0]}
    both = uc.compare([1, 1, 0, 0], models, counts=[50, 50, 20, 80])
    [pair] = both.report(prevalence=0.01, cost_fn=10, cost_fp=1).to_dict()["pairs"]
    assert (
        f"new would cost {0.99 * 0.2:.3f} a row, and old {0.01 * 0.5 * 10:.3f}" in pair["verdict"]
    )


def test_a_verdict_explains_a_range_that_leaves_out_zero():
    models = {"a": [1, 1, 0], "b": [1, 0, 1], "c": [1, 0, 1]}
    pair = uc.compare([1, 1, 1], models, counts=[100, 10, 22]).report().to_dict()["pairs"][0]
    accuracy = pair["differences"]["accuracy"]
    assert accuracy["p"] < 0.05 < accuracy["p_adjusted"]
    assert "for this pair alone" in pair["verdict"]
