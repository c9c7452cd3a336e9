"""Intervals for sets of labels. Rows are independent, but the labels within a row are not."""

from collections.abc import Sequence

import numpy as np

from unconfuse.intervals.against_rest import AgainstRest
from unconfuse.intervals.estimate import Confidence, Estimate, Estimates
from unconfuse.intervals.means import mean_intervals
from unconfuse.intervals.per_class import for_classes
from unconfuse.intervals.proportions import as_f1, as_kinds, is_f1, is_pooled, outcome_marks
from unconfuse.intervals.reasons import undefined, within, without
from unconfuse.intervals.survey import cell_means, squares
from unconfuse.metrics.multilabel import (
    is_of_rows,
    label_outcomes,
    row_outcomes,
    row_values,
    value_of,
)
from unconfuse.metrics.query import Query
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Ints
from unconfuse.tally.multilabel import SetView
from unconfuse.tally.tally import Measures

DEPENDENT = "labels of one row are not independent, and the counts do not keep how they go together"
_NO_LABELS = "no row with any weight has a label, actual or predicted"


class _Labels(AgainstRest):
    """One label's table has one outcome for each row, just as a class against the rest has."""

    def __init__(self, sets: SetView) -> None:
        super().__init__(sets.rows)
        # A label's own rows with no answer are counted among its misses.
        self.measures = Measures._make(
            None if one is None else as_kinds(Outcomes(*one)) for one in sets.by_label
        )
        self._outcomes = label_outcomes(sets)

    def outcomes(self, places: Ints) -> Outcomes:
        return self._outcomes.take(places)


def label_intervals(
    view: SetView, queries: Sequence[Query], confidence: Confidence
) -> list[Estimates]:
    return for_classes(_Labels(view), queries, np.arange(view.rows.size), confidence)


def set_interval(view: SetView, query: Query, confidence: Confidence) -> Estimate:
    if query.place is not None:
        return for_classes(_Labels(view), [query], np.array([query.place]), confidence)[0].at(0)
    value = value_of(view, query)
    if value != value:
        return without(value, _NO_LABELS if query.average == "samples" else undefined(query))
    if is_of_rows(query):
        values, joins = row_values(view, query)
        low, high = query.metric.bounds
        if values.dtype == bool:
            share = mean_intervals(cell_means(view.rows, values), confidence).at(0)
        else:
            means = cell_means(view.rows, (values - low) / (high - low), joins)
            share = mean_intervals(means, confidence, "score").at(0)
        least, most = (low + end * (high - low) for end in (share.low, share.high))
        return within(value, least, most, share.method, (low, high))
    pooled = _pooled(view, query, confidence) if is_pooled(query) else None
    return within(value, *pooled[1:], (0, 1)) if pooled else without(value, DEPENDENT)


def _pooled(view: SetView, query: Query, confidence: Confidence) -> Estimate | None:
    """A pooled proportion is the mean of the rows' own, each weighted by its denominator."""
    marks = outcome_marks(query)
    if marks is None:
        return None
    outcomes = as_kinds(row_outcomes(view, int(np.count_nonzero(view.present))))
    part, whole = marks.hits @ outcomes, marks.among @ outcomes
    each = view.rows.measures
    weighted = Measures(each.rows, each.mass * whole, squares(each) * whole * whole)
    shares = part / np.maximum(whole, 1)
    means = cell_means(view.rows._replace(measures=weighted), shares, whole > 0)
    found = mean_intervals(means, confidence, "score")
    return (as_f1(found) if is_f1(query) else found).at(0)
