"""What can be asked of sets of labels. Every figure is a registered formula."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from unconfuse.errors import InputError, either, joined, quoted
from unconfuse.metrics.query import AVERAGES, Query, ask, check_average, check_parameters, mean
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Array, Bools, Floats
from unconfuse.tally.label_sets import SetView
from unconfuse.tally.labels import Label
from unconfuse.tally.table import PREDICTED

SetAverage = Literal["macro", "weighted", "micro", "samples"]
SET_AVERAGES: tuple[SetAverage, ...] = ("micro", "macro", "weighted", "samples")

HAMMING_LOSS, EXACT_MATCH = "hamming_loss", "exact_match"
OVERALL = {HAMMING_LOSS: "Hamming loss", EXACT_MATCH: "Exact match"}
_ALIASES = {"hamming": HAMMING_LOSS, "subset_accuracy": EXACT_MATCH}

#: One of `OVERALL`, or a query whose average may also be "samples".
SetQuery = Query | str


def overall_named(name: str) -> str | None:
    name = "_".join(str(name).casefold().replace("-", " ").split())
    return name if name in OVERALL else _ALIASES.get(name)


def ask_sets(
    view: SetView, name: str, label: Label, average: str | None, parameters: Mapping[str, Any]
) -> SetQuery:
    if overall := overall_named(name):
        if label is not None or average is not None or parameters:
            raise InputError(f"{overall} describes all the labels at once.", "Ask for it alone.")
        return overall
    metric = lookup(name)
    if label is None and average is None:
        remedy = either(
            command=f"Write {metric.name}[{view.classes.labels[0]}]",
            python=f"Pass label={quoted(view.classes.labels[0])}",
        )
        if metric.worst is not None:
            remedy += either(command=f" or micro.{metric.name}", python=" or average='micro'")
        raise InputError(
            f"With sets of labels, {metric.name} belongs to one label.",
            f"{remedy}. For all the labels at once there are {joined(list(OVERALL))}.",
        )
    if average is not None and average not in SET_AVERAGES:
        raise InputError(
            f"There is no average {quoted(average)}.", f"Use {joined([*SET_AVERAGES], 'or')}."
        )
    if average == "samples" and label is None:
        check_parameters(metric, parameters)
        check_average(metric, AVERAGES[0])
        return Query(metric, None, average, parameters)  # type: ignore[arg-type]
    return ask(view.classes, name, label, "micro" if average == "samples" else average, parameters)


def label_outcomes(view: SetView) -> Outcomes:
    return Outcomes._make(view.by_label.mass).as_type(float)


def row_outcomes(view: SetView, labels: int) -> Outcomes:
    """Of one row of each shape, among so many labels."""
    tp, fn, fp = view.sizes.astype(float)
    rest = labels - tp - fn - fp
    return Outcomes(tp, fn, fp, rest * view.answered, rest * ~view.answered)


def row_values(view: SetView, query: SetQuery) -> tuple[Array, Bools | None]:
    """For a figure that is a mean over rows: each shape's value, and the shapes that join it."""
    if query == EXACT_MATCH:
        return view.rows.predicted[PREDICTED] == 0, None
    outcomes = row_outcomes(view, view.rows.size)
    if isinstance(query, str):
        return Query(lookup("error_rate")).of_class(outcomes), None
    values = query.of(outcomes)
    undefined = np.isnan(values)
    values[undefined] = query.metric.worst
    # Like a class that never occurs, a row that rightly has no label joins no average of 0/0.
    return values, ~undefined | view.sizes.any(axis=0) | ~view.answered


def is_of_rows(query: SetQuery) -> bool:
    return isinstance(query, str) or str(query.average) == "samples"


def for_labels(view: SetView, query: Query) -> Floats:
    if query.metric.needs_rows and view.by_label.weight is not None:
        return np.full(view.rows.size, np.nan)
    return query.of_class(label_outcomes(view))


def value_of(view: SetView, query: SetQuery) -> float:
    if isinstance(query, str) or is_of_rows(query):
        values, joins = row_values(view, query)
        mass = view.rows.measures.mass
        return float(mean(values * 1.0, mass if joins is None else mass * joins))
    if query.place is None:
        return float(query.averaged(label_outcomes(view), view.present))
    return float(for_labels(view, query)[query.place])
