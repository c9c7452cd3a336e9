"""The report model as strict JSON. Its keys depend on the options, never on the data."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from unconfuse.inference.estimate import Difference, Estimate, Estimates
from unconfuse.summary.model import (
    Basis,
    Check,
    ChoiceSummary,
    Column,
    ComparisonSummary,
    Confusion,
    Figure,
    Finding,
    GroupsSummary,
    MatrixSummary,
    Pair,
    ScoreSummary,
    Summary,
)
from unconfuse.summary.sets_model import SetsSummary
from unconfuse.tally.labels import Label
from unconfuse.tally.view import Classes

SCHEMA = 1
Json = dict[str, Any]


def number(value: float) -> float | str | None:
    if math.isfinite(value):
        return float(value)
    return None if value != value else "Infinity" if value > 0 else "-Infinity"


def label_data(label: Label) -> Any:
    if isinstance(label, float):
        return number(label)
    return label if label is None or type(label) in (bool, int, str) else str(label)


def estimate_data(estimate: Estimate) -> Json:
    value, low, high, method = estimate
    return _figure(value, low, high, method, estimate.reason)


def _figure(value: float, low: float, high: float, method: str | None, reason: str | None) -> Json:
    return {
        "value": number(value),
        "low": number(low),
        "high": number(high),
        "method": method if low == low else None,
        "reason": reason,
    }


def estimates_data(estimates: Estimates, places: Sequence[int]) -> list[Json]:
    columns = (part[places].tolist() for part in estimates[:3])
    return [
        _figure(value, low, high, estimates.method, estimates.reasons.get(place))
        for place, value, low, high in zip(places, *columns, strict=True)
    ]


def _figures(figures: Mapping[str, Figure]) -> Json:
    return {key: estimate_data(figure.estimate) for key, figure in figures.items()}


def opening_data(kind: str, basis: Basis, classes: Classes, places: Sequence[int]) -> Json:
    return {
        "schema": SCHEMA,
        "kind": kind,
        "n": basis.n,
        "labels": [label_data(classes.labels[place]) for place in places],
        "positive": None
        if classes.positive is None
        else label_data(classes.labels[classes.positive]),
        "left_out": basis.left_out._asdict(),
        "level": basis.confidence.level,
        "files": [{"name": one.name, "rows": one.rows} for one in basis.origin.files],
        "columns": [{"part": key, "column": column} for key, column in basis.origin.columns],
        "notes": list(basis.notes),
    }


def closing_data(findings: Sequence[Finding], checks: Sequence[Check]) -> Json:
    closing: Json = {"findings": [finding._asdict() for finding in findings]}
    if checks:
        closing["requirements"] = [
            {
                "requirement": check.requirement,
                "subject": check.subject,
                "value": number(check.value),
                "met": check.is_met,
                "reason": check.reason,
            }
            for check in checks
        ]
    return closing


def report_data(summary: Summary, *, in_group: bool = False) -> Json:
    classes, matrix = summary.classes, summary.matrix
    places: Sequence[int] = range(len(classes.labels))
    if in_group and matrix:
        places = matrix.present.nonzero()[0].tolist()
    data = opening_data("report", summary.basis, classes, places)
    if in_group:
        data |= {"files": [], "columns": [], "notes": []}
    if matrix:
        data |= _matrix(summary, matrix, list(places))
    if summary.threshold is not None:
        data["threshold"] = number(summary.threshold)
    if summary.choice:
        data["choice"] = _choice(summary.choice)
    if summary.scores:
        data["scores"] = _scores(summary.scores)
    if summary.class_scores:
        data["scores"] = _figures(summary.class_scores.figures)
        data["overall"] |= {
            key: one for key, one in data["scores"].items() if key.startswith("top")
        }
    if costs := summary.costs:
        data["overall"]["expected_cost"] = estimate_data(costs.expected)
        data["costs"] = {
            "total": number(costs.total),
            "best_constant": label_data(costs.classes.labels[costs.best_constant]),
            "constant_cost": number(costs.constant_cost),
            "dearest": [
                _confusion(costs.classes, one) | {"cost": one.cost} for one in costs.dearest
            ],
        }
    if projection := summary.projection:
        data["projection"] = {
            "prevalence": projection.prevalence,
            "metrics": _figures(projection.figures),
        }
        if projection.best_constant:
            best, cost = projection.best_constant
            data["projection"]["best_constant"] = label_data(summary.classes.labels[best])
            data["projection"]["constant_cost"] = number(cost)
        if projection.volume:
            expected = {cell: estimate_data(one) for cell, one in projection.expected.items()}
            data["projection"] |= {"volume": projection.volume.size, "expected": expected}
    if summary.folded:
        data["folded"] = [
            {
                "label": label_data(one.label),
                "positive": one.is_positive,
                "support": one.rows,
                "errors": one.errors,
                "error_rate": estimate_data(one.error_rate),
            }
            for one in summary.folded
        ]
    if summary.groups:
        data |= _groups(summary.groups)
    return data | closing_data(summary.findings, summary.checks)


def _confusion(classes: Classes, confusion: Confusion) -> Json:
    labels = classes.labels
    answer = labels[confusion.predicted] if confusion.predicted < len(labels) else None
    return {
        "actual": label_data(labels[confusion.actual]),
        "predicted": label_data(answer),
        "count": confusion.rows,
    }


def figures_data(
    part: MatrixSummary | SetsSummary,
    classes: Classes,
    columns: Mapping[str, Column],
    places: list[int],
) -> Json:
    """The overall figures, the averages and each class."""
    metrics = zip(*(estimates_data(one.estimates, places) for one in columns.values()), strict=True)
    counts = zip(*(one[places].tolist() for one in (part.support, *part.counts[:4])), strict=True)
    return {
        "overall": _figures(part.overall),
        "averages": {
            average: {key: estimate_data(one) for key, one in estimates.items()}
            for average, estimates in part.averages.items()
        },
        "classes": [
            {
                "label": label_data(classes.labels[place]),
                "name": classes.title(place),
                **dict(zip(("support", "tp", "fn", "fp", "tn"), own, strict=True)),
                "metrics": dict(zip(columns, figures, strict=True)),
            }
            for place, own, figures in zip(places, counts, metrics, strict=True)
        ],
    }


def _matrix(summary: Summary, matrix: MatrixSummary, places: list[int]) -> Json:
    classes, cells = summary.classes, matrix.cells
    labels = {place: label_data(classes.labels[place]) for place in places}
    listed = [
        {"actual": labels[actual], "predicted": labels.get(predicted), "count": count}
        for actual, predicted, count in zip(*(part.tolist() for part in cells[:3]), strict=True)
    ]
    if cells.weight is not None:
        for cell, weight in zip(listed, cells.weight.tolist(), strict=True):
            cell["weight"] = weight
    columns = dict(matrix.by_class)
    if summary.class_scores:
        columns["roc_auc"] = summary.class_scores.roc_auc
    return {
        "errors": matrix.errors,
        "cells": listed,
        **figures_data(matrix, classes, columns, places),
        "top_confusions": [_confusion(classes, one) for one in matrix.confusions],
        "no_information": {
            "rate": number(matrix.no_information_rate),
            "p": number(matrix.p_above_no_information),
        },
    }


def _scores(scores: ScoreSummary) -> Json:
    benefit = (
        zip(*(part.tolist() for part in scores.benefit), strict=True) if scores.benefit else ()
    )
    return _figures(scores.figures) | {
        "reliability": [
            {
                "n": one.rows,
                "predicted": one.predicted,
                "observed": estimate_data(one.observed),
            }
            for one in scores.reliability
        ],
        "net_benefit": [
            {"threshold": at, "model": number(model), "flag_all": number(everyone)}
            for at, model, everyone in benefit
        ],
    }


def _choice(choice: ChoiceSummary) -> Json:
    curve = choice.neighbours
    cells = dict(zip(("tp", "fn", "fp", "tn"), curve.outcomes, strict=False))
    columns: Mapping[str, Any] = {"threshold": curve.thresholds, **cells, **curve.metrics}
    return {
        "goal": choice.goal,
        "met": choice.is_met,
        "verdict": choice.verdict,
        "assurance": choice.assurance,
        "neighbours": [
            {key: number(values[place]) for key, values in columns.items()}
            for place in range(len(curve.thresholds))
        ],
    }


def _groups(groups: GroupsSummary) -> Json:
    def group(place: int | None) -> list[Any] | None:
        return None if place is None else list(map(label_data, groups.groups[place]))

    places = range(len(groups.groups))
    rates = {key: estimates_data(one.estimates, places) for key, one in groups.rates.items()}
    behind = {key: column.estimates.rows for key, column in groups.rates.items()}
    return {
        "by": list(groups.columns),
        "groups": [
            {"group": group(place)}
            | report_data(groups.report(place), in_group=True)
            | {
                "rates": {
                    key: rates[key][place]
                    | {"small": bool(rows is not None and rows[place] < groups.small)}
                    for key, rows in behind.items()
                }
            }
            for place in places
        ],
        "gaps": [
            {"metric": gap.metric, "a": group(gap.a), "b": group(gap.b)}
            | estimate_data(gap.estimate)
            for gap in groups.gaps
        ],
    }


def comparison_data(comparison: ComparisonSummary) -> Json:
    classes = comparison.classes
    return (
        opening_data("comparison", comparison.basis, classes, range(len(classes.labels)))
        | {
            "models": [
                {"name": name} | report_data(one) for name, one in comparison.models.items()
            ],
            "pairs": [_pair(classes, pair) for pair in comparison.pairs],
        }
        | closing_data(comparison.findings, comparison.checks)
    )


def _difference(difference: Difference) -> Json:
    tests = {"p": number(difference.p), "p_adjusted": number(difference.p_adjusted)}
    return estimate_data(difference.estimate) | tests


def _pair(classes: Classes, pair: Pair) -> Json:
    return {
        "a": pair.a,
        "b": pair.b,
        "differences": {key: _difference(one) for key, one in pair.differences.items()},
        "fixed": pair.fixed,
        "broken": pair.broken,
        "classes": [
            {
                "label": label_data(classes.labels[change.place]),
                "support": change.support,
                "fixed": change.fixed,
                "broken": change.broken,
                "differences": {"recall": _difference(change.recall)},
            }
            for change in pair.classes
        ],
        "groups": [
            {"group": list(map(label_data, group)), "n": n, "difference": _difference(one)}
            for group, n, one in pair.groups
        ],
        "verdict": pair.verdict,
    }
