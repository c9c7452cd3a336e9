"""Intervals for sets of labels. Rows are independent, but the labels within a row are not."""

from collections.abc import Mapping, Sequence

import numpy as np

from unconfuse.intervals import delta
from unconfuse.intervals.estimate import CORRECTED, NAN, Confidence, Difference, Estimate, Estimates
from unconfuse.intervals.means import mean_intervals, unseen_share
from unconfuse.intervals.multilabel_cases import LabelTables, SmoothedLabels
from unconfuse.intervals.per_class import for_classes
from unconfuse.intervals.proportions import as_f1, as_kinds, is_f1, is_pooled, outcome_marks
from unconfuse.intervals.reasons import undefined, within, without
from unconfuse.intervals.survey import cell_means, squares
from unconfuse.metrics.multilabel import is_of_rows, row_outcomes, row_values, value_of
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Codes
from unconfuse.tally.marks import FOUND, MISSED, SPURIOUS
from unconfuse.tally.multilabel import SetView
from unconfuse.tally.tally import Key, Measures
from unconfuse.tally.view import Classes, View

DEPENDENT = "labels of one row are not independent, and this result kept only their sums"
_NO_LABELS = "no row with any weight has a label, actual or predicted"
_NO_AND_YES = Classes((0, 1), "numeric", positive=1)


class SetIntervals:
    """The intervals of one model's figures."""

    def __init__(self, view: SetView, confidence: Confidence) -> None:
        self._view, self._confidence, self._labels = view, confidence, LabelTables(view)
        self._smoothed = SmoothedLabels(self._labels, delta.pseudo_rows(confidence))

    def of_labels(self, queries: Sequence[Query]) -> list[Estimates]:
        return for_classes(self._labels, queries, np.arange(self._view.rows.size), self._confidence)

    def of(self, query: Query) -> Estimate:
        view, confidence = self._view, self._confidence
        if query.class_index is not None:
            own = np.array([query.class_index])
            [of_label] = for_classes(self._labels, [query], own, confidence)
            return of_label.at(0)
        if np.isnan(value := value_of(view, query)):
            return without(value, _why_undefined(query))
        if is_of_rows(query):
            return _of_rows(view, query, value, confidence)
        if is_pooled(query) and (pooled := _pooled(view, query, confidence)):
            return (
                without(value, pooled.reason)
                if pooled.reason
                else within(value, *pooled[1:], (0, 1))
            )
        if view.tallies.cases is None:
            return without(value, DEPENDENT)
        found = self._smoothed.interval(query, value, confidence)
        return (
            found if confidence.is_classic else _allowing_for_unseen(found, view, query, confidence)
        )


def _allowing_for_unseen(
    found: Estimate, view: SetView, query: Query, confidence: Confidence
) -> Estimate:
    """Rows that are wrong on every label may be too rare to have been seen, as Wilson's allows."""
    metric, each = query.metric, view.rows.measures
    sizes = view.sizes.sum(axis=0) * 1.0
    square = (squares(each) * sizes**2).sum()
    if found.reason or metric.worst is None or not square:
        return found
    worth = (each.weight_or_rows * sizes).sum() ** 2 / square
    best = sum(metric.bounds) - metric.worst
    end = best + (metric.worst - best) * float(unseen_share(worth, confidence.level))
    if not (end < found.low if metric.worst < best else end > found.high):
        return found
    low, high = min(found.low, end), max(found.high, end)
    return Estimate(found.value, low, high, f"{found.method}{CORRECTED}")


def _why_undefined(query: Query) -> str:
    return _NO_LABELS if query.average == "samples" else undefined(query)


def _of_rows(view: SetView, query: Query, value: float, confidence: Confidence) -> Estimate:
    values, joins = row_values(view, query)
    low, high = query.metric.bounds
    if query.metric.name == "hamming_loss":
        # At worst a row has as many labels as any, and is given as many others as any.
        found, missed, spurious = view.sizes
        most = (found + missed).max() + (found + spurious).max()
        high = min(float(most) / view.rows.size, 1) or 1
    if values.dtype == bool:
        share = mean_intervals(cell_means(view.rows, values), confidence).at(0)
    else:
        means = cell_means(view.rows, (values - low) / (high - low), joins)
        share = mean_intervals(means, confidence, "score").at(0)
    if share.reason:
        return without(value, share.reason)
    least, most = (low + end * (high - low) for end in (share.low, share.high))
    return within(value, least, most, share.method, (low, high))


def _pooled(view: SetView, query: Query, confidence: Confidence) -> Estimate | None:
    """A pooled proportion is the mean of the rows' own, each weighted by its denominator."""
    marks = outcome_marks(query)
    if marks is None:
        return None
    outcomes = as_kinds(row_outcomes(view, int(np.count_nonzero(view.present))))
    part, whole = marks.hits @ outcomes, marks.among @ outcomes
    each = view.rows.measures
    weighted = Measures(each.rows, each.weight_or_rows * whole, squares(each) * whole * whole)
    shares = part / np.maximum(whole, 1)
    means = cell_means(view.rows._replace(measures=weighted), shares, whole > 0)
    found = mean_intervals(means, confidence, "score")
    return (as_f1(found) if is_f1(query) else found).at(0)


def as_two_classes(view: SetView, query: Query) -> tuple[View, Query] | None:
    """For one label's figure or the exact match: the same figure of rows that each have a class."""
    cases, rows = view.cases, view.case_rows._replace(classes=_NO_AND_YES)
    if query.class_index is None:
        return (rows, Query.parse("accuracy")) if query.metric.name == "exact_match" else None
    actual, predicted = np.zeros_like(rows.actual), {}
    for name, marks in cases.marks.items():
        own = marks.labels == query.class_index
        holders, outcomes = marks.rows[own], marks.outcomes[own]
        actual[holders[outcomes != SPURIOUS]] = 1
        predicted[name] = cases.lacks(name) * np.intp(2)
        predicted[name][holders[outcomes != MISSED]] = 1
    return rows._replace(actual=actual, predicted=predicted), query.at(1)


def actual_labels(view: SetView) -> View:
    """A cell for each actual label of each case. A model that misses it gives no answer."""
    rows, size = view.case_rows, view.rows.size
    predicted: dict[str, Codes] = {}
    for name, marks in view.cases.marks.items():
        own = (marks.outcomes != SPURIOUS).nonzero()[0]
        own = own[np.lexsort([marks.labels[own], marks.rows[own]])]
        holders, labels = marks.rows[own], marks.labels[own].astype(np.intp)
        predicted[name] = np.where(marks.outcomes[own] == FOUND, labels, size)
    cluster = rows.cluster and Key(rows.cluster.labels, rows.cluster.codes[holders])
    measures = rows.measures.take(holders)
    return View(rows.classes, labels, predicted, measures, rows.tally, cluster=cluster)


def set_differences(
    view: SetView,
    models: Mapping[str, SetView],
    pairs: Sequence[tuple[str, str]],
    queries: Sequence[Query],
    confidence: Confidence,
) -> list[list[Difference]]:
    """For each query and each pair of models' keys: the later one's figure minus the earlier's."""
    from unconfuse.intervals.paired import pair_differences
    from unconfuse.intervals.studentised import Contrast

    rows = delta.pseudo_rows(confidence) / 2
    smoothed = {name: SmoothedLabels(LabelTables(model), rows) for name, model in models.items()}

    def differences(query: Query) -> list[Difference]:
        if plain := as_two_classes(view, query):
            found = pair_differences(plain[0], pairs, [plain[1]], confidence)
            return [found[pair][0] for pair in pairs]
        values = {name: value_of(model, query) for name, model in models.items()}
        changes = np.array([values[b] - values[a] for a, b in pairs])
        lacking = Difference(without(NAN, _why_undefined(query)))
        if np.isnan(changes).all():
            return [lacking] * len(pairs)
        cases = view.case_rows
        estimates, p = Contrast(cases, smoothed, query, pairs, confidence).differences(changes)
        each = map(Difference, estimates.each(), p.tolist())
        return [lacking if np.isnan(one.estimate.value) else one for one in each]

    return list(map(differences, queries))
