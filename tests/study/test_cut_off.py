"""Choosing a cut-off, and what it is worth on new patients."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score, roc_curve
from support import data_file

import unconfuse as uc

ASAH = "--actual", "outcome", "--positive", "Poor", "--format", "json"


def marker(random, cases=40, controls=70, shift=1.0):
    actual = np.repeat([1, 0], [cases, controls])
    return actual, random.normal(size=len(actual)) + shift * actual


def test_cross_validation_removes_the_optimism():
    random, apparent, corrected = np.random.default_rng(0), [], []
    for _ in range(250):
        choice = uc.sweep(*marker(random)).choose(maximize="informedness")
        truth = norm.sf(choice.threshold - 1) + norm.cdf(choice.threshold)
        apparent.append(choice.recall() + choice.specificity() - truth)
        corrected.append(sum(choice.validated.values()) - truth)
    # Each mean has a standard error of 0.007.
    assert np.mean(apparent) > 0.05
    assert abs(np.mean(corrected)) < 0.04


def test_the_correction_ignores_order_units_and_equal_weights():
    actual, score = marker(np.random.default_rng(1))
    plain = uc.sweep(actual, score).choose(min_specificity=0.8).validated
    for other in (
        uc.sweep(actual[::-1], score[::-1]),
        uc.sweep(actual, -score, lower_is_positive=True),
        uc.sweep(actual, score, weights=np.full(len(actual), 2.0)),
    ):
        assert other.choose(min_specificity=0.8).validated == pytest.approx(plain)


def test_copies_of_a_patient_are_left_out_together():
    random, gains = np.random.default_rng(0), []
    for _ in range(40):
        actual, score = (part.repeat(8) for part in marker(random, 20, 20, shift=0.3))
        rows, patients = (
            uc.sweep(actual, score, clusters=ids).choose(maximize="informedness").validated
            for ids in (None, np.arange(40).repeat(8))
        )
        gains.append(sum(rows.values()) - sum(patients.values()))
    assert np.mean(gains) > 0.04


def test_many_rows_need_no_correction():
    choice = uc.sweep(*marker(np.random.default_rng(1), 5000, 5000)).choose(min_recall=0.9)
    figure = choice.report().to_dict()["choice"]["validated"]["recall"]
    assert figure["value"] is None
    assert "so many rows" in figure["reason"]


@pytest.mark.parametrize("seed", range(5))
def test_limits_on_specificity_and_npv_by_trying_every_cut(seed):
    actual, score = marker(np.random.default_rng(seed), shift=2)
    sweep, cuts = uc.sweep(actual, score), np.unique(score)[1:]
    specific = [cut for cut in cuts if (score[actual == 0] < cut).sum() >= 63]
    assert sweep.choose(min_specificity=0.9).tp == (score[actual == 1] >= min(specific)).sum()
    safe = [cut for cut in cuts if (actual[score < cut] == 0).mean() >= 0.9]
    assert sweep.choose(min_npv=0.9).threshold == max(safe)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_grey_zone_holds_the_rows_between_two_cuts(sign):
    actual, score = marker(np.random.default_rng(1), 200, 300)
    sweep = uc.sweep(actual, sign * score, lower_is_positive=sign < 0)
    with pytest.raises(uc.GoalNotMet, match="grey_zone"):
        sweep.choose(min_recall=0.95, min_specificity=0.9)
    choice = sweep.choose(min_recall=0.95, min_specificity=0.9, grey_zone=True)
    assert choice.threshold == sweep.choose(min_recall=0.95).threshold
    assert choice.rule_in == sweep.choose(min_specificity=0.9).threshold
    zone = np.digitize(score, [sign * choice.threshold, sign * choice.rule_in])
    for place, found in enumerate(choice.report().to_dict()["choice"]["zones"]):
        cases, controls = ((zone[actual == side] == place).sum() for side in (1, 0))
        assert (found["positives"], found["negatives"]) == (cases, controls)
        assert found["likelihood_ratio"]["value"] == pytest.approx(cases / 200 / (controls / 300))


def test_a_grey_zone_is_saved_and_needs_both_limits(tmp_path):
    sweep = uc.sweep(*marker(np.random.default_rng(1)))
    choice = sweep.choose(min_npv=0.9, min_precision=0.7, grey_zone=True)
    choice.save(tmp_path / "choice.json")
    assert uc.load(tmp_path / "choice.json").rule_in == choice.rule_in
    with pytest.raises(uc.InputError, match="rules in"):
        sweep.choose(min_recall=0.9, grey_zone=True)


def test_each_marker_has_its_own_threshold(command, tmp_path):
    path, saved = data_file("models/asah.csv"), tmp_path / "both.json"
    scores = "--score", "s100b", "--score", "wfns"
    cuts = "--threshold", "s100b=0.22", "--threshold", "wfns=4"
    both = command("compare", path, *ASAH, *scores, *cuts, "--save", saved).json
    for model, cut in zip(both["models"], (0.22, 4), strict=True):
        alone = command("report", path, *ASAH, "--score", model["name"], "--threshold", cut).json
        assert (model["threshold"], model["cells"]) == (cut, alone["cells"])
    assert uc.load(saved).models["wfns"].tp == 26
    assert (
        command("compare", saved, "--threshold", 2, "--format", "json").json["models"][0][
            "threshold"
        ]
        == 2
    )
    for wrong in (cuts[:2], (*cuts[:2], "--threshold", "4"), (*cuts, "--threshold", "ndka=1")):
        assert command("compare", path, *ASAH, *scores, *wrong).status == 2


def test_thresholds_by_name_in_python():
    scores = {"a": [0.1, 0.3, 0.2, 0.9], "b": [10, 40, 50, 30]}
    models = uc.compare([0, 0, 1, 1], scores=scores, threshold={"a": 0.5, "b": 25}).models
    assert [(one.tp, one.fp) for one in models.values()] == [(1, 0), (2, 1)]


def test_the_published_partial_auc():
    sweep = uc.read(data_file("models/asah.csv"), actual="outcome", positive="Poor", score="s100b")
    assert sweep.metric("partial_auc", max_fpr=0.1) == pytest.approx(0.646092, abs=1e-6)


@pytest.mark.parametrize("limit", [0.02, 0.1, 0.37, 1])
@pytest.mark.parametrize("digits", [0, 1, 9])
def test_low_fpr_metrics_equal_scikit_learns(limit, digits):
    random = np.random.default_rng(digits)
    (actual, score), weights = marker(random, 80, 100), random.uniform(0.5, 2, 180)
    score = score.round(digits)
    for given in (None, weights):
        sweep = uc.sweep(actual, score, weights=given)
        theirs = roc_auc_score(actual, score, max_fpr=limit, sample_weight=given)
        assert sweep.metric("partial_auc", max_fpr=limit) == pytest.approx(theirs)
        fpr, recall, _ = roc_curve(actual, score, sample_weight=given, drop_intermediate=False)
        attained = recall[fpr <= limit + 1e-12].max()
        assert sweep.metric("recall_at_fpr", max_fpr=limit) == pytest.approx(attained)


def test_low_fpr_intervals_cover():
    fprs = (np.arange(10_000) + 0.5) / 100_000
    area = norm.sf(norm.isf(fprs) - 1).mean() * 0.1
    truths = {
        "partial_auc": (1 + (area - 0.005) / 0.095) / 2,
        "recall_at_fpr": norm.sf(norm.isf(0.1) - 1),
    }
    random = np.random.default_rng(0)
    sweeps = [uc.sweep(*marker(random, 100, 200)) for _ in range(400)]
    for name, truth in truths.items():
        found = [sweep.interval(name, max_fpr=0.1) for sweep in sweeps]
        assert np.mean([one.low <= truth <= one.high for one in found]) > 0.9
    assert "fewer than 5" in sweeps[0].interval("partial_auc", max_fpr=0.01).reason


def test_a_tiny_fpr_gets_a_log_axis():
    sweep = uc.sweep(*marker(np.random.default_rng(1), 500, 20_000, shift=3))
    scales = [sweep.choose(max_fpr=limit).plot("roc").get_xscale() for limit in (0.001, 0.1)]
    assert scales == ["log", "linear"]
