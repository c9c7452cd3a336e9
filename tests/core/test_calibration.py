"""Log loss, ECE, and the calibration slope and intercept."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn import metrics
from support import data_file

import unconfuse as uc

approx = pytest.approx
CODES = {"overconfident", "underconfident", "probabilities_too_high", "probabilities_too_low"}


def sample(random, rows, slope=1.0, intercept=0.0):
    """Outcomes, and probabilities whose true calibration line is the given one."""
    logits = random.normal(-0.5, 1.5, rows)
    return (random.random(rows) < expit(intercept + slope * logits)) * 1, expit(logits)


def findings(result):
    return {one.code for one in result.report().findings} & CODES


def test_two_class_example():
    rows = pd.read_csv(data_file("models/two_class_example.csv"))
    sweep = uc.sweep(rows.truth, rows.Class1, positive="Class1")
    found = [
        sweep.metric(name) for name in ("log_loss", "calibration_slope", "calibration_intercept")
    ]
    assert found == approx([0.328310, 0.762414, -0.371541], abs=5e-7)
    assert findings(sweep) == {"overconfident"}


def test_class_scores_equal_scikit_learn(command):
    path = data_file("models/cifar10.csv")
    report = command("report", path, "--class-scores", "--format", "json").json["scores"]
    assert report["log_loss"]["value"] == approx(0.2492, abs=5e-5)
    assert report["brier"]["value"] == approx(0.109952, abs=5e-7)
    rows = pd.read_csv(path)
    scores = rows.iloc[:, -10:].to_numpy()
    is_actual = pd.get_dummies(rows.actual).to_numpy()
    expected = metrics.average_precision_score(is_actual, scores)
    assert report["average_precision"]["value"] == approx(expected)
    assert sum(one["n"] for one in report["reliability"]) == len(rows)
    assert "Brier score" in command("report", path, "--class-scores", "--metrics", "brier").out


@pytest.mark.parametrize("weighted", [False, True])
def test_fits_and_their_errors_equal_statsmodels(weighted):
    random = np.random.default_rng(1)
    actual, score = sample(random, 3000, 0.7, 0.3)
    weights = random.integers(1, 5, 3000) if weighted else None
    sweep, x = uc.sweep(actual, score, weights=weights), logit(score)
    designs = {
        "calibration_slope": {"exog": sm.add_constant(x)},
        "calibration_intercept": {"exog": np.ones((3000, 1)), "offset": x},
    }
    for name, design in designs.items():
        model = sm.GLM(actual, family=sm.families.Binomial(), var_weights=weights, **design)
        fit = model.fit(cov_type="HC0")
        assert sweep.metric(name) == approx(fit.params[-1], abs=1e-6)
        # The sandwich, with each squared residual replaced by what the fit expects of it.
        pull = design["exog"] @ model.fit().cov_params()[-1] * (1 if weights is None else weights)
        error = max(fit.bse[-1], np.sqrt(pull**2 @ (fit.mu * (1 - fit.mu))))
        ends = fit.params[-1] + np.array([-1.96, 1.96]) * error
        assert sweep.interval(name)[1:3] == approx(ends, abs=1e-4)
        if not weighted:
            classic = sweep.interval(name, method="classic")
            assert classic[1:3] == approx(model.fit().conf_int()[-1], abs=1e-4)
    assert sweep.metric("log_loss") == approx(
        metrics.log_loss(actual, score, sample_weight=weights)
    )


def test_ece_takes_ten_bins_of_equal_count():
    actual, score = sample(np.random.default_rng(2), 1000, 0.5)
    excess = (actual - score)[score.argsort()].reshape(10, 100).mean(axis=1)
    assert uc.sweep(actual, score).metric("ece") == approx(np.abs(excess).mean())


@pytest.mark.parametrize(
    ("slope", "intercept", "code"),
    [(0.5, 0, "overconfident"), (2, 0, "underconfident"), (1, -1, "probabilities_too_high")],
)
def test_a_finding_names_the_fault(slope, intercept, code):
    assert findings(uc.sweep(*sample(np.random.default_rng(4), 3000, slope, intercept))) == {code}


def test_a_calibrated_model_gets_no_finding_and_its_intervals_cover():
    random, runs = np.random.default_rng(5), 200
    many = sample(random, 400_000)
    truths = {
        "calibration_slope": 1,
        "calibration_intercept": 0,
        "log_loss": metrics.log_loss(*many),
    }
    flagged, covered = 0, dict.fromkeys(truths, 0)
    for _ in range(runs):
        sweep = uc.sweep(*sample(random, 250))
        flagged += bool(findings(sweep))
        for name, truth in truths.items():
            found = sweep.interval(name)
            covered[name] += found.low <= truth <= found.high
    assert flagged <= 0.05 * runs
    assert min(covered.values()) >= 0.9 * runs


@pytest.mark.parametrize("score", [[0.1, 0.2, 0.8, 0.9], [0.5] * 4, [0, 1, 0, 1]])
def test_a_slope_that_cannot_be_fitted_says_why(score):
    found = uc.sweep([0, 0, 1, 1], score).interval("calibration_slope")
    assert np.isnan(found.value)
    assert "separate" in found.reason


def test_every_format_has_them():
    report = uc.sweep(*sample(np.random.default_rng(6), 200)).report()
    for text in (report.to_text(), report.to_markdown(), report.to_latex(), report.to_html()):
        assert "Calibration slope" in text
    assert "calibration_slope" in report.to_csv()
    assert "Log loss" in report._repr_html_()
