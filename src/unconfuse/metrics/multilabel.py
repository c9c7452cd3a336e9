"""The metrics of whole sets of labels, and any other metric as their averages take it."""

import numpy as np

from unconfuse.metrics.query import Query, mean
from unconfuse.metrics.registry import of_label_sets
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Array, Bools, Floats
from unconfuse.tally.multilabel import SetView


@of_label_sets("Hamming loss", aliases=("hamming",), better="lower")
def hamming_loss(row: Outcomes) -> Floats:
    """Where a row can have several labels, what share of all the yes-or-no decisions is wrong?

    Formula: (missed labels + spurious labels) / (rows x labels)
    Misleads: With many labels and few to a row, predicting none at all scores near 0. Where each
    row has one label, other tools use this name for error_rate.
    Example: Of the labels a, b and c, one row has {a, b} and gets {a}; another has {c} and gets
    {c}. One of the six decisions is wrong: 0.1667.
    """
    wrong: Floats = (row.fn + row.fp + row.unanswered) / row.n
    return wrong


@of_label_sets("Exact match", aliases=("subset_accuracy",))
def exact_match(row: Outcomes) -> Bools:
    """Where a row can have several labels, how often is its whole set right?

    Formula: the rows with no missed and no spurious label / n
    Misleads: Nine right labels out of ten earn nothing.
    Example: Of the labels a, b and c, one row has {a, b} and gets {a}; another has {c} and gets
    {c}. One of the two rows is exactly right: 0.5.
    """
    is_exact: Bools = row.fn + row.fp + row.unanswered == 0
    return is_exact


def label_outcomes(view: SetView) -> Outcomes:
    return Outcomes(*view.by_label.weight_or_rows).as_type(float)


def row_outcomes(view: SetView, labels: int) -> Outcomes:
    """Of one row of each shape, among so many labels."""
    tp, fn, fp = view.sizes.astype(float)
    rest = labels - tp - fn - fp
    return Outcomes(tp, fn, fp, rest * view.answered, rest * ~view.answered)


def row_values(view: SetView, query: Query) -> tuple[Array, Bools | None]:
    """For a figure that is a mean over rows: each shape's value, and the shapes that join it."""
    values = query.of(row_outcomes(view, view.rows.size))
    if query.metric.scope == "sets":
        return values, None
    undefined = np.isnan(values)
    values[undefined] = query.metric.worst
    # Like a class that never occurs, a row that rightly has no label joins no average of 0/0.
    return values, ~undefined | view.sizes.any(axis=0) | ~view.answered


def is_of_rows(query: Query) -> bool:
    return query.metric.scope == "sets" or query.average == "samples"


def for_labels(view: SetView, query: Query) -> Floats:
    if query.metric.needs_rows and (view.by_label.weight is not None or view.rows.cluster):
        return np.full(view.rows.size, np.nan)
    return query.of_class(label_outcomes(view))


def value_of(view: SetView, query: Query) -> float:
    if is_of_rows(query):
        values, joins = row_values(view, query)
        weight = view.rows.measures.weight_or_rows
        return float(mean(values * 1.0, weight if joins is None else weight * joins))
    if query.class_index is None:
        return float(query.averaged(label_outcomes(view), view.present))
    return float(for_labels(view, query)[query.class_index])
