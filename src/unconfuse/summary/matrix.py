"""The part of a report that one matrix gives."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from unconfuse.inference.chance import p_above_no_information
from unconfuse.inference.intervals import class_intervals, intervals
from unconfuse.metrics.query import AVERAGES, Query, refuse_unpriced
from unconfuse.metrics.registry import all_metrics, lookup
from unconfuse.metrics.table import Table
from unconfuse.summary.model import Cells, Column, Confusion, Figure, MatrixSummary, Normalize
from unconfuse.summary.settings import Named, Settings
from unconfuse.tally.arrays import Bools, Floats, sum_by
from unconfuse.tally.table import PREDICTED
from unconfuse.tally.view import View

_ALWAYS = (
    *("accuracy", "error_rate", "balanced_accuracy", "mcc", "kappa"),
    *("precision", "recall", "f1", "specificity", "npv", "fpr", "fnr"),
)
_SHOWN_WITH_POSITIVE = ("recall", "specificity", "precision", "npv", "f1")
_SHOWN_WITHOUT = ("precision", "recall", "f1")
_SHOWN_OVERALL = ("accuracy", "error_rate", "balanced_accuracy", "mcc", "kappa")
_DIAGNOSTIC = {
    "recall": "Sensitivity",
    "specificity": "Specificity",
    "precision": "PPV",
    "npv": "NPV",
    "lr_positive": "LR+",
    "lr_negative": "LR-",
    "dor": "Diagnostic odds ratio",
    "prevalence": "Prevalence",
    "accuracy": "Accuracy",
}


def asked_metrics(view: View, names: Iterable[str]) -> list[Named]:
    """The matrix metrics that a user's names stand for."""
    asked: list[Named] = []
    for name in names:
        if name == "all":
            unordered = view.classes.ordering == "alphabetical" and view.size > 2
            asked += [
                Named(metric)
                for metric in all_metrics()
                if not (metric.ordinal and unordered) and metric.name != "expected_cost"
            ]
        elif name == "diagnostic":
            view.classes.need_positive("The diagnostic table")
            asked += map(Named.parse, _DIAGNOSTIC)
        else:
            asked.append(Named.parse(name))
    return asked


def summarise_matrix(view: View, settings: Settings) -> MatrixSummary:
    matrix = view.matrix()
    # Intervals need the clusters, which the matrix has summed away.
    basis = view.summed([PREDICTED], clusters=True) if view.cluster else matrix
    table, positive = Table.of(matrix), view.classes.positive
    asked = asked_metrics(view, settings.metrics)
    for one in asked if settings.costs is None else ():
        refuse_unpriced(one.metric)
    asked = [one for one in asked if one.metric.name != "expected_cost"]
    wanted = {one.key: one for one in (*map(Named.parse, _ALWAYS), *asked)}
    is_diagnostic = "diagnostic" in settings.metrics
    titles = {key: one.title for key, one in wanted.items()} | (
        _DIAGNOSTIC if is_diagnostic else {}
    )

    of_classes = {key: one for key, one in wanted.items() if one.metric.scope == "class"}
    scalars = {("", key): one.query() for key, one in wanted.items() if key not in of_classes}
    for average in AVERAGES:
        scalars |= {
            (average, key): one.query(average=average)
            for key, one in of_classes.items()
            if one.metric.worst is not None
        }
    found = dict(
        zip(scalars, intervals(basis, [*scalars.values()], settings.confidence), strict=True)
    )
    columns = class_intervals(
        basis, [one.query() for one in of_classes.values()], settings.confidence
    )
    by_class = {
        key: Column(titles[key], estimates, one.metric.better == "lower")
        for (key, one), estimates in zip(of_classes.items(), columns, strict=True)
    }

    default = _SHOWN_WITHOUT if positive is None else _SHOWN_WITH_POSITIVE
    shown = list(dict.fromkeys(one.key for one in asked)) or [*default, *_SHOWN_OVERALL]
    ranked_by = next((one.key for one in asked if one.metric.worst is not None), "f1")
    support = sum_by(matrix.actual, matrix.measures.rows, view.size)
    cells = cells_of(matrix)
    return MatrixSummary(
        cells=cells,
        errors=int(cells.rows[cells.actual != cells.predicted].sum()),
        support=support,
        present=table.present,
        counts=table.counts,
        overall={
            key: Figure(titles[key], found["", key], _counts(query, table))
            for (average, key), query in scalars.items()
            if not average
        },
        by_class=by_class,
        averages={
            average: {key: estimate for (kind, key), estimate in found.items() if kind == average}
            for average in AVERAGES
        },
        of_positive={
            key: Figure(
                titles[key],
                by_class[key].estimates.at(positive),
                _counts(one.query(positive), table),
            )
            for key, one in of_classes.items()
            if positive is not None
        },
        shown=shown,
        shown_by_class=[key for key in (shown if asked else _SHOWN_WITHOUT) if key in by_class],
        is_chosen=bool(asked),
        is_diagnostic=is_diagnostic,
        confusions=top_confusions(cells, settings.top),
        worst=worst_first(by_class[ranked_by], support > 0),
        ranked_by=ranked_by,
        commonest=int(table.outcomes.positives.argmax()),
        no_information_rate=float(Query(lookup("no_information_rate")).on(table)),
        p_above_no_information=p_above_no_information(basis),
    )


def _counts(query: Query, table: Table) -> tuple[float, float] | None:
    share = query.share(table)
    return share and (float(share.part), float(share.whole))


def worst_first(column: Column, among: Bools) -> Sequence[int]:
    places = among.nonzero()[0]
    values = column.estimates.value[places] * (-1 if column.lower_is_better else 1)
    order: list[int] = places[np.nan_to_num(values, nan=-np.inf).argsort(kind="stable")].tolist()
    return order


def cells_of(view: View) -> Cells:
    matrix, size = view.matrix(), view.size + 1
    actual, predicted, measures = matrix.actual, matrix.predicted[PREDICTED], matrix.measures

    @cache
    def shares(normalize: Normalize) -> Floats:
        codes = {"actual": actual, "predicted": predicted, "all": np.zeros_like(actual)}[normalize]
        with np.errstate(invalid="ignore"):
            return np.asarray(measures.mass / sum_by(codes, measures.mass, size)[codes])

    return Cells(actual, predicted, measures.rows, measures.weight, shares)


def top_confusions(cells: Cells, most: int) -> list[Confusion]:
    wrong = (cells.actual != cells.predicted).nonzero()[0]
    mass = cells.mass[wrong]
    total = float(mass.sum()) or float("nan")
    if 0 < most < len(wrong):
        kept = mass >= np.partition(mass, -most)[-most]
        wrong, mass = wrong[kept], mass[kept]
    shares = cells.shares("actual")
    return [
        Confusion(
            int(cells.actual[cell]),
            int(cells.predicted[cell]),
            int(cells.rows[cell]),
            float(shares[cell]),
            float(cells.mass[cell]) / total,
        )
        for cell in wrong[np.argsort(-mass, kind="stable")[:most]]
    ]
