"""Scores over all thresholds. Most of these pictures take one model or several."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from unconfuse.errors import counted
from unconfuse.inference.estimate import Estimate
from unconfuse.render.document import Display
from unconfuse.render.plots.names import brief
from unconfuse.render.plots.shades import BLUE, DASHES, GREY, LINES, ORANGE
from unconfuse.render.plots.sheet import Sheet
from unconfuse.summary.model import ComparisonSummary, Curve, ScoreSummary, Summary
from unconfuse.summary.words import (
    class_title,
    decimal,
    exact_percent,
    percent,
    threshold_text,
    with_interval,
)
from unconfuse.tally.arrays import Floats

_SQUARE, _WIDE = (28, 28), (36, 23)
_EDGE = 0.015
_MOST_INSIDE = 5
#: Marks a model's line, so that one drawn over it later takes the next colour.
_MODEL = "_model"
_AGAINST_THRESHOLD = {
    "recall": "Recall",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1": "F1",
}

Scored = Summary | ComparisonSummary
Entry = tuple[Any, str]


def scored(summary: Scored) -> dict[str, tuple[Summary, ScoreSummary]]:
    """The models that have scores, by name. A report's only model has the name ""."""
    models: Mapping[str, Summary] = (
        {"": summary} if isinstance(summary, Summary) else getattr(summary, "models", {})
    )
    return {name: (one, one.scores) for name, one in models.items() if one.scores}


def roc(sheet: Sheet, summary: Scored, display: Display) -> None:
    _frame(sheet, "False positive rate", "True positive rate (recall)")
    entries, points = [], []
    for name, model, scores, looks in _each(sheet, summary):
        metrics = scores.curve().metrics
        (line,) = sheet.ax.plot(*(np.append(0, metrics[key]) for key in ("fpr", "recall")), **looks)
        entries.append((line, f"{name}AUC {with_interval(scores.figures['roc_auc'].estimate)}"))
        points += _operating_point(sheet, model, "fpr", "recall", name and looks["color"])
    entries += [*points[:1], (_reference(sheet, (0, 1), (0, 1)), "Chance")]
    _finish(sheet, summary, "ROC curve", entries, "lower right", _intervals(summary))


def precision_recall(sheet: Sheet, summary: Scored, display: Display) -> None:
    _frame(sheet, "Recall", "Precision")
    entries, points = [], []
    for name, model, scores, looks in _each(sheet, summary):
        metrics = scores.curve().metrics
        area = with_interval(scores.figures["average_precision"].estimate)
        entries.append((_steps(sheet, metrics, "precision", looks), f"{name}AP {area}"))
        if model.projection and not name:
            line = _steps(sheet, metrics, "projected_precision", _looks(2))
            entries.append((line, f"At {exact_percent(model.projection.prevalence)} prevalence"))
        points += _operating_point(sheet, model, "recall", "precision", name and looks["color"])
    chance = _reference(sheet, (0, 1), [scores.prevalence] * 2)
    entries += [*points[:1], (chance, f"Chance: {percent(scores.prevalence)} are positive")]
    _finish(sheet, summary, "Precision and recall", entries, "best", _intervals(summary))


def thresholds(sheet: Sheet, summary: Summary, display: Display) -> None:
    curve = _against_threshold(sheet, summary, "Value")
    titles = dict(_AGAINST_THRESHOLD)
    if summary.projection:
        at = exact_percent(summary.projection.prevalence)
        titles["projected_precision"] = f"Precision at {at}"
    entries = [
        _follow(sheet, summary, curve, key, title, _looks(place))
        for place, (key, title) in enumerate(titles.items())
    ]
    sheet.ax.set_ylim(-_EDGE, 1 + _EDGE)
    entries = _threshold_line(sheet, summary) + entries
    where = "beside" if sheet.is_ours else "best"
    _finish(sheet, summary, "Metrics against threshold", entries, where, _choice(summary))


def cost(sheet: Sheet, summary: Summary, display: Display) -> None:
    assert summary.costs is not None
    curve = _against_threshold(sheet, summary, "Expected cost a row")
    entries = [_follow(sheet, summary, curve, "expected_cost", "Cost", _looks(0))]
    title = "Cost against threshold"
    if summary.projection:
        title += f", at {exact_percent(summary.projection.prevalence)} prevalence"
    else:
        constant = summary.costs.constant_cost
        answer = brief(class_title(summary.classes, summary.costs.best_constant))
        line = sheet.ax.axhline(constant, color=GREY, linestyle=DASHES[1], linewidth=1)
        entries.append((line, f"Always {answer}: {decimal(constant)}"))
    sheet.ax.set_ylim(bottom=min(0, np.nan_to_num(curve.metrics["expected_cost"]).min()))
    _finish(
        sheet, summary, title, _threshold_line(sheet, summary) + entries, "best", _choice(summary)
    )


def reliability(sheet: Sheet, summary: Scored, display: Display) -> None:
    _frame(sheet, "Predicted probability", "Observed share of positives")
    entries, reach = [], 0.0
    for name, _, scores, looks in _each(sheet, summary):
        if scores.reliability:
            predicted = np.array([one.predicted for one in scores.reliability])
            value, low, high = np.array([one.observed[:3] for one in scores.reliability]).T
            sheet.ax.vlines(predicted, low, high, looks["color"], linewidth=1.1)
            (line,) = sheet.ax.plot(predicted, value, marker="o", markersize=4.5, **looks)
            brier = with_interval(scores.figures["brier"].estimate)
            entries.append((line, f"{name}Brier score {brier}"))
            reach = max(reach, np.nanmax([*predicted, *value, *high]))
    if 0 < reach < 0.5:
        # Rare events would huddle in a corner.
        ends = -_EDGE * reach, 1.1 * reach
        sheet.ax.set(xlim=ends, ylim=ends)
    entries.append((_reference(sheet, (0, 1), (0, 1)), "Perfect calibration"))
    note = "A point is a bin of rows of like probability."
    _finish(sheet, summary, "Reliability", entries, "best", _intervals(summary), note)


def net_benefit(sheet: Sheet, summary: Scored, display: Display) -> None:
    _frame(sheet, "Threshold probability", "Net benefit", _WIDE)
    entries, others = [], []
    for name, _, scores, looks in _each(sheet, summary):
        if benefit := scores.benefit:
            (line,) = sheet.ax.plot(benefit.thresholds, benefit.model, **looks)
            entries.append((line, name.removesuffix(": ") or "The model"))
            others = [benefit.thresholds, benefit.flag_all]
    entries.append((_reference(sheet, *others), "Flag everyone"))
    entries.append((sheet.ax.axhline(0, color=GREY, linewidth=1), "Flag nobody"))
    # No model can gain more than the prevalence, while losses have no floor.
    sheet.ax.set_ylim(-0.15 * scores.prevalence, 1.1 * scores.prevalence)
    note = "Net benefit is true positives a row, less the false ones at the threshold's odds."
    _finish(sheet, summary, "Net benefit", entries, "best", note)


def _looks(place: int) -> dict[str, Any]:
    """Lines differ in their dashes too, for print in grey."""
    return {
        "color": LINES[place % len(LINES)],
        "linestyle": DASHES[place % len(DASHES)],
        "linewidth": 1.7,
    }


def _each(
    sheet: Sheet, summary: Scored
) -> Iterator[tuple[str, Summary, ScoreSummary, dict[str, Any]]]:
    """Each model, with the start of its entry in the legend and the looks of its line."""
    drawn = sum(line.get_label() == _MODEL for line in sheet.ax.lines)
    for place, (name, (model, scores)) in enumerate(scored(summary).items(), drawn):
        yield name and f"{brief(name)}: ", model, scores, _looks(place) | {"label": _MODEL}


def _frame(sheet: Sheet, x: str, y: str, size: tuple[float, float] = _SQUARE) -> None:
    ax = sheet.ax
    sheet.room(*size)
    sheet.bare(ax, "left", "bottom")
    sheet.ruled(ax)
    sheet.name_axis(ax.xaxis, x)
    sheet.name_axis(ax.yaxis, y)
    ax.set(xlim=(-_EDGE, 1 + _EDGE), ylim=(-_EDGE, 1 + _EDGE))


def _reference(sheet: Sheet, x: Any, y: Any) -> Line2D:
    return sheet.ax.plot(x, y, color=GREY, linestyle=DASHES[1], linewidth=1, zorder=1.8)[0]


def _steps(sheet: Sheet, metrics: Mapping[str, Floats], key: str, looks: dict[str, Any]) -> Line2D:
    """Precision holds until recall moves: a straight line between points would flatter it."""
    x, y = np.append(0, metrics["recall"]), np.append(metrics[key][:1], metrics[key])
    return sheet.ax.plot(x, y, drawstyle="steps-pre", **looks)[0]


def _operating_point(sheet: Sheet, model: Summary, x: str, y: str, colour: str) -> list[Entry]:
    """Where the report's own matrix lies. A lone model's has its intervals and its figures."""
    if model.matrix is None:
        return []
    across, up = (model.matrix.of_positive[key].estimate for key in (x, y))
    label = "The predictions"
    if model.threshold is not None:
        label = f"Threshold {threshold_text(model.threshold)}"
    if not colour:
        _cross(sheet, across, up)
        label += f": {x.replace('fpr', 'FPR')} {decimal(across.value)}, "
        label += f"{y} {decimal(up.value)}"
    return [(_dot(sheet, across.value, up.value, colour or ORANGE), label)]


def _cross(sheet: Sheet, x: Estimate, y: Estimate) -> None:
    across, up = (
        [x.low, x.high, np.nan, x.value, x.value],
        [y.value, y.value, np.nan, y.low, y.high],
    )
    sheet.ax.plot(across, up, color=ORANGE, linewidth=1.2)


def _dot(sheet: Sheet, x: float, y: float, colour: str = BLUE) -> Line2D:
    looks = {"color": colour, "mec": "white", "markersize": 0.75 * sheet.em, "zorder": 3}
    return sheet.ax.plot(x, y, "o", **looks)[0]  # type: ignore[arg-type]


def _against_threshold(sheet: Sheet, summary: Summary, y: str) -> Curve:
    assert summary.scores is not None
    side = "below" if summary.scores.lower_is_positive else "above"
    _frame(sheet, f"Threshold (a score at or {side} it is positive)", y, _WIDE)
    sheet.ax.autoscale()
    sheet.ax.margins(x=_EDGE)
    return summary.scores.curve()


def _follow(
    sheet: Sheet, summary: Summary, curve: Curve, key: str, title: str, looks: dict[str, Any]
) -> Entry:
    """One metric against the threshold, with its value at the report's own."""
    values = curve.metrics[key]
    (line,) = sheet.ax.plot(curve.thresholds, values, drawstyle="steps-post", **looks)
    for own in np.flatnonzero(curve.thresholds == summary.threshold):
        _dot(sheet, curve.thresholds[own], values[own], looks["color"])
        title += f" {decimal(values[own])}"
    return line, title


def _threshold_line(sheet: Sheet, summary: Summary) -> list[Entry]:
    if summary.threshold is None:
        return []
    line = sheet.ax.axvline(summary.threshold, color=GREY, linewidth=1, zorder=1.8)
    return [(line, f"Threshold {threshold_text(summary.threshold)}")]


def _choice(summary: Summary) -> str:
    choice = summary.choice
    if choice is None:
        return ""
    if choice.is_met:
        return f"Chosen for {choice.goal}, on these same rows."
    return f"Goal not met: {choice.goal}. The nearest threshold is shown."


def _intervals(summary: Scored) -> str:
    return f"With {exact_percent(summary.basis.confidence.level)} intervals."


def _finish(
    sheet: Sheet, summary: Scored, title: str, entries: list[Entry], corner: str, *notes: str
) -> None:
    models = scored(summary)
    sheet.legend(entries, corner if len(models) <= _MOST_INSIDE else "beside")
    classes, (_, scores) = summary.classes, next(iter(models.values()))
    positive = brief(class_title(classes, classes.need_positive("A score")))
    rows = counted(summary.basis.n, "weighted row" if summary.basis.is_weighted else "row")
    sheet.explain(title, f"Positive class: {positive} ({scores.positives:,} of {rows}).", *notes)
