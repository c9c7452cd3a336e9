"""ROC AUC, average precision and the Brier score, alone and in pairs."""

import numpy as np
import pytest
from intervals.views import DESIGNS, USUAL, A, B, design, ends, rows_view
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score
from support import reference

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.settings import Settings
from unconfuse.intervals.areas import AREAS, class_area_intervals
from unconfuse.metrics.query import Query
from unconfuse.tally.tally import CLASS_SCORES, SCORE

PEERS = {
    "roc_auc": roc_auc_score,
    "average_precision": average_precision_score,
    "brier": brier_score_loss,
}


def figures(actual, scores, **keywords):
    view = rows_view(actual, {}, {SCORE: np.asarray(scores, float)}, **keywords)
    return dict(
        zip(PEERS, Analysis(view, Settings()).estimates([*map(Query.parse, PEERS)]), strict=True)
    )


def score_differences(view):
    analysis, names = Analysis(view, Settings()), ("roc_auc", "brier")
    found = analysis.differences([tuple(analysis.models)], [*map(Query.parse, names)])
    return {name: one for name, (one,) in zip(names, found, strict=True)}


def sample(name, rows=1200):
    rng = np.random.default_rng(10)
    actual, keywords = rng.integers(2, size=rows), design(name, rng, rows)
    shift = rng.normal(size=rows)[keywords.get("cluster", np.arange(rows))]
    scores = expit((actual * 2 - 1) * (0.8 + shift) + rng.normal(size=(2, rows))).round(2)
    return actual, scores, keywords


def jackknife_error(figure, weights=None, cluster=None, rows=1200):
    """From leaving out each cluster in turn. `figure` takes the rows' weights."""
    weights = np.ones(rows) if weights is None else weights
    values = [figure(weights * (cluster != one)) for one in np.unique(cluster)]
    return np.std(values) * np.sqrt(len(values) - 1)


@pytest.mark.parametrize("marker", ["wfns", "ndka", "s100b"])
def test_delongs_variance_on_the_logit_scale(marker):
    given, checks = reference("auc_and_thresholds_asah")
    auc = checks[f"{marker}_auc_lower_est_upper"]["expected"][1]
    half = 1.959963985 * np.sqrt(checks[f"{marker}_delong_variance"]["expected"]) / auc / (1 - auc)
    found = figures(given["y"], given[marker])["roc_auc"]
    assert found[:3] == pytest.approx(expit(logit(auc) + np.array([0, -half, half])), abs=1e-8)


def test_paired_delong():
    given, checks = reference("auc_and_thresholds_asah")
    view = rows_view(given["y"], {}, {A: given["s100b"], B: given["wfns"]})
    found = score_differences(view)
    assert "not probabilities" in found["brier"].estimate.reason
    # pROC's statistic, referred to t on Welch's degrees of freedom.
    y, z = np.array(given["y"]) == 1, checks["wfns_minus_s100b_z_p"]["expected"][0]
    a, b = (np.array(given[name]) for name in ("s100b", "wfns"))
    wins = (np.sign(b[y, None] - b[~y]) - np.sign(a[y, None] - a[~y])) / 2
    df = stats.ttest_ind(wins.mean(axis=0), wins.mean(axis=1), equal_var=False).df
    half = stats.t.ppf(0.975, df) * wins.mean() / z
    assert ends(found["roc_auc"].estimate) == pytest.approx(
        wins.mean() + [-1, 1] * half[None], 1e-3
    )
    assert found["roc_auc"].p == pytest.approx(2 * stats.t.sf(z, df), rel=1e-3)


def test_one_more_row_never_makes_a_width_jump():
    widths = []
    for positives in range(6, 45):
        actual = np.repeat([0, 1], [100, positives])
        marks = np.concatenate([stats.norm.ppf((np.arange(n) + 0.5) / n) for n in (100, positives)])
        view = rows_view(actual, {}, {A: marks + 0.5 * actual, B: marks + 1.5 * actual})
        both = score_differences(view)["roc_auc"]
        assert both.p < 0.05
        alone = figures(actual, marks + 2 * actual)["roc_auc"]
        widths.append([one.high - one.low for one in (alone, both.estimate)])
    assert (np.abs(np.diff(np.log(widths), axis=0)) < 0.2).all()


@pytest.mark.parametrize("name", DESIGNS)
def test_values_equal_scikit_learns_whatever_the_row_order(name):
    actual, (scores, _), keywords = sample(name)
    found = figures(actual, scores, **keywords)
    reverse = figures(actual[::-1], scores[::-1], **{k: one[::-1] for k, one in keywords.items()})
    for key, peer in PEERS.items():
        expected = peer(actual, scores, sample_weight=keywords.get("weights"))
        assert found[key].low < found[key].value == pytest.approx(expected)
        assert found[key][:3] == pytest.approx(reverse[key][:3], rel=1e-9)


@pytest.mark.parametrize("name", ["clusters", "weights and clusters"])
def test_widths_agree_with_a_jackknife_of_the_clusters(name):
    actual, (first, second), keywords = sample(name)
    found = figures(actual, first, **keywords)
    view = rows_view(actual, {}, {A: first, B: second}, **keywords)
    paired = score_differences(view)["roc_auc"].estimate

    def value(key, scores, weights):
        return PEERS[key](actual, scores, sample_weight=weights)

    for key, estimate in found.items():
        error = jackknife_error(lambda weights, key=key: value(key, first, weights), **keywords)
        assert estimate.high - estimate.low == pytest.approx(3.94 * error, rel=0.1)
    error = jackknife_error(
        lambda weights: value("roc_auc", second, weights) - value("roc_auc", first, weights),
        **keywords,
    )
    # Clusters never make an interval narrower than independent rows would.
    apart = rows_view(actual, {}, {A: first, B: second}, weights=keywords.get("weights"))
    least = np.diff(ends(score_differences(apart)["roc_auc"].estimate))[0]
    assert paired.high - paired.low == pytest.approx(max(3.94 * error, least), rel=0.1)


def test_a_brier_difference_is_near_the_paired_t_test():
    actual, (first, second), _ = sample("plain", 20_000)
    found = score_differences(rows_view(actual, {}, {A: first, B: second}))["brier"]
    theirs = stats.ttest_rel((second - actual) ** 2, (first - actual) ** 2)
    assert ends(found.estimate) == pytest.approx(theirs.confidence_interval(), abs=2e-4)
    assert found.p == pytest.approx(theirs.pvalue, abs=0.02)


def test_a_lower_is_positive_score_has_its_mirrors_intervals():
    actual, (scores, _), keywords = sample("clusters")
    mirrored = figures(actual, -scores, lower_is_positive=(SCORE,), **keywords)
    usual = figures(actual, scores, **keywords)
    assert "not probabilities" in mirrored.pop("brier").reason
    assert mirrored == {key: pytest.approx(usual[key]) for key in ("roc_auc", "average_precision")}


@pytest.mark.parametrize("name", ["plain", "clusters"])
def test_a_row_with_no_score_counts_as_the_worst(name):
    actual, (scores, _), keywords = sample(name)
    lost = (np.arange(len(actual)) < 60) & (actual == 1)
    found = figures(actual, np.where(lost, np.nan, scores), missing="wrong", **keywords)
    worst = figures(actual, np.where(lost, -1e-9, scores), **keywords)
    for key in ("roc_auc", "brier"):
        assert found[key][:3] == pytest.approx(worst[key][:3])


@pytest.mark.parametrize("rows", [4, 10, 400])
def test_perfect_and_constant_scores_are_not_certain(rows):
    actual = np.arange(rows) % 2
    perfect, constant = figures(actual, actual), figures(actual, np.full(rows, 0.5))
    assert perfect["roc_auc"].low < 1 - 1 / rows < perfect["roc_auc"].high == 1
    assert perfect["average_precision"].low < 1 - 1 / rows
    assert perfect["brier"].high > 1 / rows
    assert constant["roc_auc"].low < 0.5 < constant["roc_auc"].high
    view = rows_view(actual, {}, {A: actual * 1.0, B: actual * 1.0})
    for estimate, p, _ in score_differences(view).values():
        assert (estimate.low < 0 < estimate.high, p) == (True, 1)


@pytest.mark.parametrize(
    ("actual", "keywords"),
    [
        ([0, 0, 0], {}),
        ([1, 1, 1], {}),
        ([0, 1, 1], {"cluster": [7, 7, 7]}),
        ([0, 1, 1], {"weights": np.zeros(3)}),
    ],
)
def test_what_cannot_be_had_says_why(actual, keywords):
    scores = np.array([0.2, 0.7, 0.4])
    found = figures(actual, scores, **keywords)
    paired = score_differences(rows_view(actual, {}, {A: scores, B: scores}, **keywords))
    for estimate in (found["roc_auc"], found["average_precision"], paired["roc_auc"].estimate):
        assert np.isnan(estimate.low)
        assert estimate.reason
    if "weights" in keywords:
        assert np.isnan([found["brier"].value, paired["brier"].estimate.value]).all()
        return
    for estimate in (found["brier"], paired["brier"].estimate):
        assert np.isnan(estimate.low) == bool(estimate.reason) == bool(keywords)


@pytest.mark.parametrize("name", DESIGNS)
def test_each_class_against_the_rest(name):
    rng = np.random.default_rng(11)
    actual, keywords = rng.choice(3, 600, p=[0.6, 0.3, 0.1]), design(name, rng, 600)
    scores = np.exp(rng.normal(size=(600, 3)) + np.eye(3)[actual] * [2, 1, 0.5])
    scores /= scores.sum(axis=1, keepdims=True)
    padded = np.column_stack([scores, np.zeros(600)])
    view = rows_view(actual, {}, {CLASS_SCORES: padded}, score_classes=(0, 1, 2, 3), **keywords)
    [(each, averages)] = class_area_intervals(view, [AREAS["roc_auc"]], USUAL)
    alone = figures(actual == 1, scores[:, 1], **keywords)["roc_auc"]
    assert each.at(1)[:3] == pytest.approx(alone[:3])
    assert np.isnan(each.value[3])
    assert each.reasons[3]
    for average, found in averages.items():
        weights = keywords.get("weights")
        value = roc_auc_score(
            actual, scores, multi_class="ovr", average=average, sample_weight=weights
        )
        assert found.low < found.value == pytest.approx(value)
        assert found.high - found.low < np.nanmax(each.high - each.low)
