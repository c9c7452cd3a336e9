import numpy as np
import pytest
from plots.looking import cancer_scores, caption, frame, imagenet, legend, names, subplot
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

import unconfuse as uc

pytestmark = pytest.mark.filterwarnings("error")
IS_MALIGNANT, SCORE = frame().actual == "malignant", frame().probability


def points(x, y):
    return set(zip(np.round(x, 9), np.round(y, 9), strict=True))


def dots(ax):
    return [line for line in ax.lines if line.get_marker() == "o"]


def panels(ax):
    """By title and row, each dot with the ends of its line."""
    rows, found = names(ax.yaxis), {}
    for panel in ax.child_axes:
        lines = panel.collections[-1].get_segments()
        found[panel.get_xlabel()] = {
            rows[int(y)]: (x, *lines[int(y)].reshape(-1, 2)[:, 0])
            for dot in dots(panel)
            for x, y in dot.get_xydata()
        }
    return found


def test_curves_pass_through_the_points_of_scikit_learn():
    fpr, recall, _ = metrics.roc_curve(IS_MALIGNANT, SCORE, drop_intermediate=False)
    ax = cancer_scores().plot()
    x, y = ax.lines[0].get_data()
    area = metrics.roc_auc_score(IS_MALIGNANT, SCORE)
    assert {(0, 0), (1, 1)} <= points(x, y) <= points(fpr, recall)
    assert np.trapezoid(y, x) == pytest.approx(area, abs=1e-3)
    assert legend(ax)[0].startswith(f"AUC {area:.3f} (")

    precision, recall, _ = metrics.precision_recall_curve(IS_MALIGNANT, SCORE)
    line = cancer_scores().plot("precision-recall").lines[0]
    assert points(*line.get_data()) <= points(recall, precision)
    x, y = line.get_path().vertices.T
    expected = metrics.average_precision_score(IS_MALIGNANT, SCORE)
    assert np.trapezoid(y, x) == pytest.approx(expected, abs=1e-3)


def test_the_chosen_point_is_marked():
    choice = cancer_scores().choose(min_recall=0.95)
    at = choice.threshold
    flagged = at <= SCORE
    recall, fpr = flagged[IS_MALIGNANT].mean(), flagged[~IS_MALIGNANT].mean()
    assert dots(choice.plot("roc"))[0].get_xydata()[0] == pytest.approx([fpr, recall])
    ax = choice.plot()
    expected = [
        recall,
        1 - fpr,
        IS_MALIGNANT[flagged].mean(),
        metrics.f1_score(IS_MALIGNANT, flagged),
    ]
    assert [dot.get_ydata()[0] for dot in dots(ax)] == pytest.approx(expected)
    assert {dot.get_xdata()[0] for dot in dots(ax)} == {at}
    assert legend(ax)[0] == f"Threshold {at}"


@pytest.mark.parametrize("lower", [False, True])
def test_steps_hold_between_observed_scores(lower):
    sign = -1 if lower else 1
    scores = uc.sweep([0, 1, 0, 1], np.array([1, 2, 3, 4]) * sign, lower_is_positive=lower)
    x, y = scores.plot("thresholds").lines[0].get_path().vertices.T
    # A threshold between 2 and 3 finds one of the two positives.
    between = np.flatnonzero((sign * x[:-1] > 2.5) & (sign * x[1:] < 2.5))[0]
    assert y[between] == y[between + 1] == 0.5


def test_an_unmet_goal_says_so():
    with pytest.raises(uc.GoalNotMet) as raised:
        cancer_scores().choose(min_recall=1, max_fpr=0)
    assert "Goal not met" in caption(raised.value.nearest.plot())


def test_cost_follows_the_threshold():
    ax = cancer_scores().choose(cost_fn=5, cost_fp=1).plot("cost")
    for at, cost in ax.lines[0].get_xydata()[::25]:
        flagged = at <= SCORE
        assert cost == pytest.approx(
            (5 * (IS_MALIGNANT & ~flagged) + (flagged & ~IS_MALIGNANT)).mean()
        )
    assert dots(ax)[0].get_ydata()[0] == pytest.approx(ax.lines[0].get_ydata().min())


def test_cost_without_scores_ranks_the_confusions():
    ax = uc.ConfusionMatrix.from_counts(tp=9, fn=2, fp=7, tn=50).plot("cost", cost_fn=10, cost_fp=1)
    assert [bar.get_width() for bar in ax.patches] == [20, 7]


def test_reliability_and_net_benefit():
    scores = uc.sweep([1] * 5 + [0] * 15 + [1] * 12 + [0] * 8, [0.1] * 20 + [0.8] * 20)
    shown = dots(scores.plot("reliability"))[0].get_xydata()
    assert shown.ravel() == pytest.approx([0.1, 0.25, 0.8, 0.6])
    model, everyone = (dict(line.get_xydata()) for line in scores.plot("net-benefit").lines[:2])
    assert (model[0.5], everyone[0.5]) == pytest.approx(((12 - 8) / 40, (17 - 23) / 40))


def test_compared_scores_have_their_published_areas():
    rows = frame("models/asah.csv")
    comparison = uc.compare("outcome", scores=["wfns", "s100b", "ndka"], data=rows, positive="Poor")
    entries = [entry.split(" (")[0] for entry in legend(comparison.plot())]
    assert entries == ["wfns: AUC 0.824", "s100b: AUC 0.731", "ndka: AUC 0.612", "Chance"]
    assert panels(comparison.plot("models"))["ROC AUC"]["ndka"][0] == pytest.approx(0.611958, 1e-5)
    gap = panels(comparison.plot("pairs"))["ROC AUC"]["s100b"][0]
    assert gap == pytest.approx(0.731369 - 0.823679, abs=1e-5)


def test_curves_on_one_axes_stay_apart():
    ax = cancer_scores().plot(ax=subplot())
    uc.sweep([0, 1, 0, 1], [1, 2, 3, 4]).plot(ax=ax)
    assert [entry[:9] for entry in legend(ax)] == ["AUC 0.979", "AUC 0.750", "Chance"]
    assert len({line.get_color() for line in ax.get_legend().legend_handles}) == 3
    assert not any(text.get_text() for text in ax.texts)


def test_groups_show_the_published_rates_and_mark_the_small():
    rows = frame("models/compas.csv")
    groups = uc.by_group(rows.two_year_recid, (rows.decile_score >= 5) * 1, rows.race)
    ax = groups.plot(method="wilson")
    expected = 805 / 1795, *proportion_confint(805, 1795, method="wilson")
    assert panels(ax)["FPR"]["African-American (3,696)"] == pytest.approx(expected)
    hollow = [dot for dot in dots(ax.child_axes[0]) if dot.get_markerfacecolor() == "white"]
    small = [names(ax.yaxis)[row] for row in hollow[0].get_ydata()]
    assert small == ["Asian (32)", "Native American (18)"]


def test_an_undefined_figure_is_written_and_not_drawn_at_zero():
    ax = uc.confusion_matrix(list("aabbc"), list("aabbb")).plot("classes")
    assert np.isnan(panels(ax)["Precision"]["c (1)"][0])
    assert [text.get_text() for text in ax.child_axes[0].texts] == ["undefined"]


def test_many_classes_show_the_worst():
    rows = frame("models/imagenet_val.csv")
    worst = np.sort(metrics.f1_score(rows.actual, rows.predicted, average=None))[:7]
    ax = imagenet().plot("classes", top=7)
    assert [value for value, *_ in panels(ax)["F1"].values()] == pytest.approx(worst)
    assert ax.get_title() == "The 7 worst of 1,000 classes by F1"


def test_labels_folded_classes_and_changes():
    sets = uc.multilabel([{"a", "b"}, {"a"}, {"b"}], [{"a", "b"}, {"b"}, {"b"}])
    assert panels(sets.plot())["Recall"]["a (2)"][0] == 0.5
    folded = uc.confusion_matrix(list("nnaabb"), list("nnanbb"), negative="n")
    assert panels(folded.plot("folded"))["Error rate"]["a (2)"][0] == 0.5
    models = {"old": list("abbbc"), "new": list("aabbc")}
    comparison = uc.compare(list("aabbc"), models, groups=list("xxyyy"))
    assert panels(comparison.plot("classes"))["Change in recall"]["a (2)"][0] == 0.5
    assert panels(comparison.plot("groups"))["Difference in Accuracy"]["x (2)"][0] == 0.5
