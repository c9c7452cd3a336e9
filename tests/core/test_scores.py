import math
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats
from sklearn import metrics
from support import data_file, published, reference

import unconfuse as uc


def scored(seed, rows=300):
    random = np.random.default_rng(seed)
    actual = random.random(rows) < 0.3
    score = (random.normal(size=rows) + actual).round(seed % 3)
    return actual, score, random.random(rows) if seed % 2 else None


@pytest.mark.parametrize(("seed", "rows"), [*((seed, 300) for seed in range(12)), (14, 450_000)])
@pytest.mark.parametrize("sign", [1, -1])
def test_curves_and_areas_equal_scikit_learn(seed, rows, sign):
    actual, score, weights = scored(seed, rows)
    if rows > 300:
        score = score + np.random.default_rng(0).random(rows).round(5)
    sweep = uc.sweep(actual, sign * score, weights=weights, lower_is_positive=sign < 0)
    given = {"sample_weight": weights}
    assert sweep.roc_auc() == approx(metrics.roc_auc_score(actual, score, **given))
    assert sweep.average_precision() == approx(
        metrics.average_precision_score(actual, score, **given)
    )
    fpr, recall, thresholds = metrics.roc_curve(actual, score, drop_intermediate=False, **given)
    np.testing.assert_allclose(sweep.roc_curve(), [fpr, recall, sign * thresholds], atol=1e-12)
    precision = metrics.precision_recall_curve(actual, score, **given)[0]
    np.testing.assert_allclose(sweep.precision_recall_curve().precision, precision[-2::-1])
    middle = thresholds[len(thresholds) // 2]
    expected = metrics.confusion_matrix(actual, score >= middle, **given)
    assert sweep.at(sign * middle).to_numpy() == approx(expected)


def test_a_score_at_the_threshold_is_positive():
    assert uc.sweep([1, 0], [0.5, 0.2]).at(0.5).tp == 1
    assert uc.sweep([1, 0], [0.2, 0.5], lower_is_positive=True).at(0.2).tp == 1


def test_ties_are_never_split():
    sweep = uc.sweep([1, 0, 0, 0], [0.5] * 4)
    assert (sweep.average_precision(), sweep.roc_auc()) == (0.25, 0.5)


def test_a_backwards_score_is_a_finding_and_is_not_flipped():
    sweep = uc.sweep([1, 1, 0, 0], [1, 2, 3, 4])
    assert sweep.roc_auc() == 0
    assert "auc_below_half" in [finding.code for finding in sweep.report().findings]


def test_a_nan_score_is_a_missing_prediction():
    actual, score = [1, 1, 0, 0], [0.9, math.nan, 0.1, math.nan]
    with pytest.raises(uc.InputError, match=r"2 rows.*position 1.*missing="):
        uc.sweep(actual, score)
    assert uc.sweep(actual, score, missing="drop").roc_auc() == 1
    wrong = uc.sweep(actual, score, missing="wrong")
    assert wrong.roc_auc() == 0.25
    assert (wrong.at(0.5).recall(), wrong.at(0.5).specificity(), wrong.at(0.5).fp) == (0.5, 0.5, 0)
    assert wrong.curve("specificity")[0] == 0.5


def test_counts_stand_for_rows_and_sweeps_add():
    actual, score, _ = scored(0)
    counts = np.arange(300) % 3
    whole = uc.sweep(actual.repeat(counts), score.repeat(counts))
    assert uc.sweep(actual, score, counts=counts) == whole
    parts = (
        uc.sweep(actual[cut], score[cut], counts=counts[cut])
        for cut in (slice(99), slice(99, None))
    )
    assert sum(parts).interval() == whole.interval()


def test_a_grid_is_exact_at_its_thresholds_and_refuses_others():
    actual, score, _ = scored(2)
    for lower in (False, True):
        exact = uc.sweep(actual, score, lower_is_positive=lower)
        gridded = uc.sweep(actual, score, thresholds=11, lower_is_positive=lower)
        assert all(gridded.at(step / 10) == exact.at(step / 10) for step in range(11))
    with pytest.raises(uc.InputError, match=r"nearest.*0\.3"):
        gridded.at(0.31)


def test_a_score_needs_a_positive_class():
    with pytest.raises(uc.InputError, match="positive="):
        uc.sweep(["cat", "dog"], [0.1, 0.9])
    assert uc.sweep(["cat", "dog"], [0.1, 0.9], positive="cat").roc_auc() == 0


def every_cut(actual, score, weights):
    cuts = np.unique(score)[:0:-1]
    return [(cut, uc.confusion_matrix(actual, score >= cut, weights=weights)) for cut in cuts]


@pytest.mark.parametrize("seed", [1, 2, 4, 5, 7])
def test_choices_equal_a_search_of_every_threshold(seed):
    actual, score, weights = scored(seed)
    sweep, cuts = uc.sweep(actual, score, weights=weights), every_cut(actual, score, weights)
    assert sweep.choose(min_recall=0.8).threshold == max(t for t, cm in cuts if cm.recall() >= 0.8)
    assert sweep.choose(max_fpr=0.1).recall() == approx(
        max(cm.recall() for _, cm in cuts if cm.fpr() <= 0.1)
    )
    precise = sweep.choose(min_precision=0.5)
    assert precise.recall() == approx(max(cm.recall() for _, cm in cuts if cm.precision() >= 0.5))
    for name in ("f1", "mcc", "informedness", "accuracy", "kappa"):
        assert sweep.choose(maximize=name).metric(name) == approx(
            max(cm.metric(name) for _, cm in cuts)
        )
    cheapest = sweep.choose(cost_fn=3, cost_fp=1)
    assert 3 * cheapest.fn + cheapest.fp == approx(min(3 * cm.fn + cm.fp for _, cm in cuts))
    rare = sweep.choose(min_precision=0.1, prevalence=0.05)
    reachable = [cm for _, cm in cuts if cm.recall() * 0.05 * 9 >= cm.fpr() * 0.95]
    assert rare.recall() == approx(max(cm.recall() for cm in reachable))
    turned = uc.sweep(actual, -score, weights=weights, lower_is_positive=True)
    assert turned.choose(cost_fn=3, cost_fp=1).threshold == -cheapest.threshold
    assert pickle.loads(pickle.dumps(cheapest)).threshold == cheapest.threshold
    assert cheapest.matrix == sweep.at(cheapest.threshold)


def test_costs_follow_the_positive_class_wherever_it_stands():
    actual, score, _ = scored(2)
    named = np.where(actual, "attack", "normal")
    costs = {"cost_fn": 9, "cost_fp": 1}
    first, second = uc.sweep(named, score).choose(**costs), uc.sweep(actual, score).choose(**costs)
    assert first.threshold == second.threshold
    assert first.metric("expected_cost", **costs) == approx((9 * second.fn + second.fp) / 300)


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ({"min_recall": 1}, "short of flagging every row"),
        ({"max_fpr": 0}, "short of flagging no row"),
        ({"min_precision": 0.9}, "No threshold"),
        ({"cost_fn": 100, "cost_fp": 1}, "short of flagging every row"),
        ({"cost_fn": 1, "cost_fp": 100}, "short of flagging no row"),
        ({"max_fpr": 0.05, "assure": 0.95}, "at least 59 negative rows. There are 3: 56 more"),
    ],
)
def test_goals_out_of_reach(goal, message):
    with pytest.raises(uc.GoalNotMet, match=message) as caught:
        uc.sweep([1, 0, 0, 1, 1, 0], [1, 2, 3, 4, 5, 6]).choose(**goal)
    assert caught.value.nearest.threshold in range(2, 7)


@pytest.mark.parametrize(
    "goal",
    [
        {},
        {"min_recall": 90},
        {"maximize": "prevalence"},
        {"min_precision": 0.5, "assure": 0.95},
        {"cost_fn": 1},
    ],
)
def test_goals_that_make_no_sense(goal):
    with pytest.raises(uc.InputError) as caught:
        uc.sweep([0, 1], [0, 1]).choose(**goal)
    assert not isinstance(caught.value, uc.GoalNotMet)


@pytest.mark.parametrize(("negatives", "limit"), [(100, 0.05), (1000, 0.05), (1000, 0.01)])
def test_an_assured_threshold_is_the_neyman_pearson_one(negatives, limit):
    checks = reference("neyman_pearson")[1]
    rank = checks[f"n_{negatives}_alpha_{limit}_k_and_violation_probability"]["expected"][0]
    score = [*range(1, negatives + 1), 5000]
    chosen = uc.sweep([0] * negatives + [1], score).choose(max_fpr=limit, assure=0.95)
    assert chosen.threshold == rank + 1


@pytest.mark.parametrize("goal", [{"min_recall": 0.9}, {"max_fpr": 0.1}])
def test_an_assured_threshold_keeps_its_promise(goal):
    random, broken = np.random.default_rng(0), {None: 0, 0.95: 0}
    for _ in range(300):
        # Negatives are uniform on (0, 1) and positives on (0.5, 1.5), so the true rates are known.
        sweep = uc.sweep(np.arange(200) % 2, random.random(200) + np.arange(200) % 2 / 2)
        for assure in broken:
            cut = sweep.choose(**goal, assure=assure).threshold
            broken[assure] += 1.5 - cut < 0.9 if "min_recall" in goal else 1 - cut > 0.1
    assert broken[0.95] <= 0.075 * 300 < 0.25 * 300 < broken[None]


def test_asah():
    frame, checks = (
        pd.read_csv(data_file("models/asah.csv")),
        reference("auc_and_thresholds_asah")[1],
    )
    sweeps = {
        name: uc.sweep("outcome", name, data=frame, positive="Poor") for name in ("wfns", "s100b")
    }
    assert [one.roc_auc() for one in sweeps.values()] == approx([0.823679, 0.731369], abs=5e-7)
    marker = sweeps["s100b"]
    assert marker.choose(maximize="youden").threshold == 0.22
    for name, prevalence in (("0.1", 0.1), ("sample", None)):
        chosen = marker.choose(cost_fn=5, cost_fp=1, prevalence=prevalence)
        expected = published(checks[f"s100b_min_cost_fn5_fp1_prevalence_{name}_sens_spec"])
        assert [chosen.recall(), chosen.specificity()] == expected
    assert sweeps["wfns"].choose(max_fpr=0.1).recall() == published(
        checks["wfns_recall_at_fpr_le_0.1_attainable"]
    )
    both = uc.compare("outcome", scores=["s100b", "wfns"], data=frame, positive="Poor")
    # pROC's z, read on Student's t with Welch's degrees of freedom for DeLong's two components.
    poor = (frame["outcome"] == "Poor").to_numpy()
    first, second = (
        np.sign(np.subtract.outer(score[poor], score[~poor]))
        for score in frame[["s100b", "wfns"]].to_numpy().T
    )
    wins = (second - first) / 2
    sides = [wins.mean(axis) for axis in (1, 0)]
    parts = np.array([side.var(ddof=1) / len(side) for side in sides])
    assert wins.mean() / parts.sum() ** 0.5 == approx(2.208984, abs=5e-7)
    # The smaller side also allows for one pair of rows that only each score ranks rightly.
    parts[0] += 2 / wins.size**2
    df = parts.sum() ** 2 / (parts**2 / [len(side) - 1 for side in sides]).sum()
    expected = 2 * stats.t.sf(wins.mean() / parts.sum() ** 0.5, df)
    assert both.difference("roc_auc").p == approx(expected, abs=5e-7)


def test_brier_net_benefit_and_reliability():
    assert uc.sweep([0, 1, 1, 0], [0.1, 0.9, 0.8, 0.3]).brier() == approx(0.0375)
    given, checks = reference("net_benefit_model")
    counts = [given[cell] for cell in ("tp", "fn", "fp", "tn")]
    sweep = uc.sweep([1, 1, 0, 0], [0.25, 0.2, 0.25, 0.2], counts=counts)
    assert sweep.net_benefit(0.25) == published(checks["net_benefit"])
    row = sweep.report().to_dict()["scores"]["net_benefit"][24]
    assert (row["threshold"], row["flag_all"]) == (0.25, published(checks["treat_all"]))

    random = np.random.default_rng(0)
    score = random.random(1000)
    actual = random.random(1000) < score
    bins, order = uc.sweep(actual, score).reliability(), score.argsort().reshape(10, 100)
    assert [one.rows for one in bins] == [100] * 10
    assert [one.predicted for one in bins] == approx(score[order].mean(axis=1))
    assert [one.observed.value for one in bins] == approx(actual[order].mean(axis=1))
    with pytest.raises(uc.InputError, match="probabilities"):
        uc.sweep([0, 1], [3, 7]).brier()


def test_class_scores_equal_scikit_learn():
    frame = pd.read_csv(data_file("models/cifar10.csv"))
    scores = frame.iloc[:, 2:]
    normalised = scores.div(scores.sum(axis=1), axis=0)
    for given in (scores.to_numpy(), scores.iloc[:, ::-1]):
        result = uc.sweep(frame.actual, given)
        assert result.accuracy() == result.top_k_accuracy(1) == 0.9294
        assert result.top_k_accuracy(3) == metrics.top_k_accuracy_score(frame.actual, scores, k=3)
    expected = metrics.roc_auc_score(frame.actual, normalised, multi_class="ovr")
    assert uc.sweep(frame.actual, normalised).roc_auc() == approx(expected)
    cat = metrics.roc_auc_score(frame.actual == "cat", frame.p_cat)
    assert result.roc_auc("cat") == result.sweep("cat").roc_auc() == approx(cat)


def test_class_scores_are_not_matched_to_classes_by_a_guess():
    scores = [[0.7, 0.2, 0.1], [0.1, 0.1, 0.8]]
    with pytest.raises(uc.InputError, match="labels="):
        uc.sweep(["a", "c"], scores)
    assert uc.sweep(["a", "c"], scores, labels=list("abc")).accuracy() == 1
    assert uc.sweep(["a", "c"], scores, labels=list("cba")).accuracy() == 0


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_weighted_scores_that_differ_only_in_their_last_digits(kind):
    random = np.random.default_rng(0)
    actual, weights = random.random(20_000) < 0.5, random.random(20_000)
    steps = random.integers(0, 3000, 20_000) + 500 * actual
    score = (random.choice([-1, 1], 20_000) * (1 + steps * np.finfo(kind).eps)).astype(kind)
    score[:4] = 0.0, -0.0, 1e-40, -1e-40
    expected = metrics.roc_curve(actual, score, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose(
        uc.sweep(actual, score, weights=weights).roc_curve(), expected, atol=1e-12
    )


@pytest.mark.parametrize("actual", [0, 1])
def test_a_row_of_no_weight_is_no_threshold(actual):
    sweep = uc.sweep([actual, 1, 0, 1], [9, 7, 5, 3], weights=[0, 1, 1, 1])
    assert sweep.thresholds.tolist() == [7, 5, 3]
    assert sweep.choose(max_fpr=0).threshold == 7
    assert (sweep.n, sweep.roc_auc(), sweep.interval().value) == (4, 0.5, 0.5)


@pytest.mark.parametrize("thresholds", [None, 11])
def test_na_makes_a_score_missing_as_it_does_in_a_file(thresholds):
    sweep = uc.sweep([0, 1, 1], [0.2, 0.8, -999], na=-999, missing="drop", thresholds=thresholds)
    assert (sweep.n, sweep.roc_auc()) == (2, 1)


@pytest.mark.parametrize("sign", [1, -1])
def test_scores_beyond_a_grid_give_no_area(sign):
    random = np.random.default_rng(0)
    actual = random.random(2000) < 0.5
    logit = sign * (random.normal(size=2000) + 1.8 * actual - 0.9)
    turned = {"lower_is_positive": sign < 0}
    with pytest.raises(uc.InputError, match="grid"):
        uc.sweep(actual, logit, thresholds=101, **turned).roc_auc()
    spanning = uc.sweep(actual, logit, thresholds=np.linspace(-5, 5, 1001), **turned)
    assert spanning.roc_auc() == approx(metrics.roc_auc_score(actual, sign * logit), abs=1e-3)
