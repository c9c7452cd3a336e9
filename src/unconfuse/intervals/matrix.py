"""Intervals for any figure of a matrix, each by the method that suits it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from unconfuse.intervals.against_rest import AgainstRest
from unconfuse.intervals.delta import pseudo_rows
from unconfuse.intervals.estimate import Confidence, Estimate, Estimates
from unconfuse.intervals.means import Means, mean_intervals
from unconfuse.intervals.per_class import for_classes
from unconfuse.intervals.proportions import FN, cell_marks, is_f1, is_pooled
from unconfuse.intervals.reasons import (
    NO_WEIGHT,
    restated,
    undefined,
    withheld_for_masks,
    within,
    without,
)
from unconfuse.intervals.survey import is_plain, row_weights
from unconfuse.intervals.whole_table import Smoothed
from unconfuse.metrics.query import Query
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Array, Floats
from unconfuse.tally.tally import PREDICTED
from unconfuse.tally.view import View

# Points of an interval, for a function of it that may not be monotonic.
_ALONG = np.linspace(0, 1, 9)


@withheld_for_masks
def class_intervals(
    view: View, queries: Sequence[Query], confidence: Confidence
) -> list[Estimates]:
    """Each query for every class against the rest."""
    return for_classes(AgainstRest(view), queries, np.arange(view.size), confidence)


@withheld_for_masks
def intervals(view: View, queries: Sequence[Query], confidence: Confidence) -> list[Estimate]:
    """Queries that are asked together share their work, and none changes another's interval."""
    return _each(_Whole(view, confidence), queries)


@withheld_for_masks
def matrix_intervals(
    view: View, queries: Sequence[Query], of_classes: Sequence[Query], confidence: Confidence
) -> tuple[list[Estimate], list[Estimates]]:
    """`intervals` and `class_intervals` together, which goes through any clusters only once."""
    whole = _Whole(view, confidence)
    by_class = for_classes(whole.classes, of_classes, np.arange(view.size), confidence)
    return _each(whole, queries), by_class


def _each(whole: "_Whole", queries: Sequence[Query]) -> list[Estimate]:
    confidence = whole.confidence
    found: dict[int, Estimate] = {}
    for index in {query.class_index for query in queries}:
        asked = {at: query for at, query in enumerate(queries) if query.class_index == index}
        if index is None:
            results = whole.intervals(list(asked.values()))
        else:
            each = for_classes(whole.classes, list(asked.values()), np.array([index]), confidence)
            results = [one.at(0) for one in each]
        found.update(zip(asked, results, strict=True))
    return [found[at] for at in range(len(queries))]


def pooled_outcomes(accuracy: Floats, n: Floats, classes: Array | int) -> Outcomes:
    """The outcomes summed over the classes, where every error is one miss and one false alarm."""
    wrong = 1 - accuracy
    return Outcomes(n * accuracy, n * wrong, n * wrong, n * np.maximum(classes - 1 - wrong, 0))


def _along(source: Estimate) -> Floats:
    return source.low + (source.high - source.low) * _ALONG


def _carried(source: Estimate, value: float, along: Floats, query: Query) -> Estimate:
    """The interval of a function of another figure, from its values along that one's interval."""
    if source.reason:
        return without(value, source.reason)
    ends = [end for end in along.tolist() if end == end]
    return within(value, min(ends), max(ends), source.method, query.metric.bounds)


class _Whole:
    """Figures of the whole matrix, averages included."""

    def __init__(self, view: View, confidence: Confidence) -> None:
        self.classes = AgainstRest(view)
        self.table = self.classes.table
        self.view = self.classes.matrix
        self.confidence = confidence
        self.smoothed = Smoothed(self.classes, pseudo_rows(confidence))

    def intervals(self, queries: Sequence[Query]) -> list[Estimate]:
        values = [float(query.on(self.table)) for query in queries]
        return [
            self._as_mean(query, value) or self.smoothed.interval(query, value, self.confidence)
            for query, value in zip(queries, values, strict=True)
        ]

    def _as_mean(self, query: Query, value: float) -> Estimate | None:
        """The interval of a metric that is a proportion or a mean of the rows, or follows one."""
        if value != value:
            return without(value, undefined(query))
        if not self._has_weight:
            return without(value, NO_WEIGHT)
        name, view, table = query.metric.name, self.view, self.table
        if self.confidence.is_classic and (query.metric.needs_costs or is_f1(query)):
            return None
        if query.metric.needs_costs:
            return self._cost(query, value)
        if name == "errors":
            return _carried(self._accuracy, value, (1 - _along(self._accuracy)) * table.n, query)
        if is_pooled(query) and self._pools_to_accuracy:
            return _carried(self._accuracy, value, query.of(self._pooled), query)
        if name == "accuracy":
            return self._accuracy
        if is_plain(self.classes.view) and (share := query.share(table)):
            return self._share(Means.counted(*np.atleast_1d(*share)), value)
        if not is_f1(query) and (
            marks := cell_marks(query, view.actual, view.predicted[PREDICTED], table.joins)
        ):
            return self._share(self.classes.cell_means(*marks), value)
        return None

    def _share(self, means: Means, value: float) -> Estimate:
        return restated(mean_intervals(means, self.confidence).at(0), value, (0, 1))

    @cached_property
    def _has_weight(self) -> bool:
        return bool(self.table.n)

    @cached_property
    def _accuracy(self) -> Estimate:
        return self._share(self.classes.accuracy, float(self.table.correct / self.table.n))

    @cached_property
    def _pools_to_accuracy(self) -> bool:
        """Whether every error is one miss and one false alarm among the joining classes."""
        table = self.table
        return bool((table.joins == table.present).all() and table.predicted.max() < table.size)

    @cached_property
    def _pooled(self) -> Outcomes:
        classes = int(np.count_nonzero(self.table.joins))
        return pooled_outcomes(_along(self._accuracy), self.table.n, classes)

    def _cost(self, query: Query, value: float) -> Estimate:
        view, costs = self.view, query.parameters.get("costs")
        if costs is None:
            return _carried(self._accuracy, value, 1 - _along(self._accuracy), query)
        least, most = float(costs.grid.min()), float(costs.grid.max())
        prices = (costs.of(view.actual, view.predicted[PREDICTED]) - least) / (most - least or 1)
        means = self.classes.cell_means(prices)
        if view.measures.weight is not None:
            dearest = (costs.grid.max(axis=1) - least) / (most - least or 1)
            means = self._with_unseen_error(means, dearest)
        scaled = mean_intervals(means, self.confidence, "score").at(0)
        return _carried(scaled, value, least + _along(scaled) * (most - least), query)

    def _with_unseen_error(self, means: Means, dearest: Floats) -> Means:
        """The upper end allows for the error that would add most, by its price and its weight.

        A dear miss is light where all the positives were kept, and only a few of the negatives.
        """
        [value] = means.value
        heaviest = np.fmax.reduce((dearest - value) * row_weights(self.classes.measures)[FN])
        if not heaviest > 0:
            return means
        upper = np.maximum(self.table.n * (1 - means.value) / heaviest, 1)
        size, units = [means.size, upper / means.design_effect], [means.units, upper]
        return means._replace(size=np.array(size), units=np.array(units))
