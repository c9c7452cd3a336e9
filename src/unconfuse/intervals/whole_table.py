"""The delta method for metrics of one model's whole table."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from unconfuse.intervals import delta
from unconfuse.intervals.against_rest import AgainstRest
from unconfuse.intervals.averages import (
    LEAST_KNOWN,
    SMALL_CLASSES,
    Linear,
    Margins,
    is_of_outcomes,
    wald_limits,
)
from unconfuse.intervals.distributions import critical
from unconfuse.intervals.estimate import Confidence, Estimate
from unconfuse.intervals.reasons import within, without
from unconfuse.intervals.survey import squares
from unconfuse.metrics.core import Prices
from unconfuse.metrics.query import Query
from unconfuse.metrics.table import SparseTable
from unconfuse.tally.arrays import Bools, Codes, Floats, sum_by
from unconfuse.tally.tally import PREDICTED

ONE_CLASS = "only one class has rows"
SPARSE = "it depends on every cell, and too many of them have too few rows"
_LEAST_IN_CLASS, _LEAST_A_CELL = 5, 10
# Numerical derivatives of every cell take time in the fourth power of the classes.
_MOST_CLASSES = 40
_MANY_CLASSES = f"this metric has an interval only for up to {_MOST_CLASSES} classes"

#: Changes the weights of cells, whose actual classes are given, before a metric is taken.
Reweighting = Callable[[Codes, Floats], Floats]


def _prices(query: Query) -> Prices | None:
    """Those of an expected cost, which is linear in the cells."""
    return query.parameters.get("costs")


class Smoothed:
    """A table with `rows` right rows and as many wrong ones added to the `present` classes."""

    def __init__(self, classes: AgainstRest, rows: float, present: Bools | None = None) -> None:
        self.classes = classes
        self._rows = rows
        self._present = classes.table.present if present is None else present
        self._count = int(np.count_nonzero(self._present))

    @cached_property
    def margins(self) -> Margins:
        classes, measures = self.classes, self.classes.measures
        return Margins(
            measures.weight_or_rows,
            squares(measures),
            classes.sightings,
            self._present,
            classes.table.joins,
            self._rows,
            classes.design_effect,
        )

    def obstacle(self, query: Query) -> str | None:
        """Why the delta method can say nothing of a metric here."""
        if query.metric.no_interval:
            return query.metric.no_interval
        if self._count < 2:
            return ONE_CLASS
        if delta.has_few(self.classes.cluster_count):
            return delta.FEW_CLUSTERS
        if is_of_outcomes(query):
            return (
                query.metric.no_average_interval.get(str(query.average))
                if self._count > 2
                else None
            )
        if not (query.metric.smooth or self._is_full):
            return SPARSE
        return _MANY_CLASSES if self._count > _MOST_CLASSES and not _prices(query) else None

    @cached_property
    def _is_full(self) -> bool:
        """Whether metrics that depend on every cell, as entropies do, are nearly unbiased."""
        view = self.classes.matrix
        rows = sum_by(view.actual, view.measures.rows, view.size)[self._present]
        enough = rows.min() >= _LEAST_IN_CLASS and view.n >= _LEAST_A_CELL * self._count**2
        return self._count == 2 or bool(enough)

    def interval(
        self,
        query: Query,
        value: float,
        confidence: Confidence,
        reweighting: Reweighting | None = None,
    ) -> Estimate:
        """The interval of a metric whose value on the table itself is `value`."""
        if obstacle := self.obstacle(query):
            return without(value, obstacle)
        t = critical(confidence.level, delta.degrees_of_freedom(self.classes.cluster_count))
        with np.errstate(all="ignore"):
            if (is_of_outcomes(query) or _prices(query)) and reweighting is None:
                linear = self.linear(query)
                if not linear.known >= LEAST_KNOWN:
                    return without(value, SMALL_CLASSES)
                variance = self._independent(linear) + self.margins.added_variance(linear)
                low, high = wald_limits(query, linear, variance + self._excess(linear), t)
            else:
                formula, smooth = self._formula(query, reweighting), self.margins.is_smooth(query)
                expansion = self._expanded(formula, smooth=smooth)
                excess = self._excess(self._as_linear(expansion))
                weight, square = self._grid[2:]
                low, high = delta.limits(
                    formula,
                    weight,
                    square,
                    expansion,
                    excess,
                    t,
                    smooth=smooth,
                    classic=confidence.is_classic,
                )
        method = delta.method_name(query, confidence)
        return within(value, float(low), float(high), method, query.metric.bounds)

    def linear(self, query: Query) -> Linear:
        if is_of_outcomes(query):
            return self.margins.linear(query)
        if costs := _prices(query):
            actual, predicted, weight, _ = self._grid
            prices = costs.of(actual, predicted)
            mean, none = np.array(np.average(prices, weights=weight)), np.zeros(())
            return self._as_linear(
                delta.Expansion(mean, (prices - mean) / weight.sum(), none, none)
            )
        smooth = self.margins.is_smooth(query)
        linear = self._as_linear(self._expanded(self._formula(query, None), smooth=smooth))
        return linear._replace(bias=0.0) if smooth else linear

    def _independent(self, linear: Linear) -> Floats:
        """The variance that there would be without clusters."""
        matrix = self.classes.matrix
        influence = linear.influence(matrix.actual, matrix.predicted[PREDICTED])
        variance: Floats = (influence * influence * squares(matrix.measures)).sum()
        return variance

    def _excess(self, linear: Linear) -> Floats | float:
        clusters, table = self.classes.clusters, self.classes.table
        if clusters is None:
            return 0.0
        influence = linear.influence(table.actual, table.predicted)
        robust = clusters.scatter(influence - (influence * table.weight).sum() / table.n)
        return delta.cluster_excess(robust, self._independent(linear), clusters.count)

    @cached_property
    def _grid(self) -> tuple[Codes, Codes, Floats, Floats]:
        """Every cell of the present classes: its classes, its weight and its squared weights."""
        table, count, present = self.classes.table, self._count, self._present.nonzero()[0]
        columns = np.append(present, table.size) if table.answers[-1] else present
        shares = np.zeros((count, len(columns)))
        shares[:, :count] = np.where(np.eye(count), 1, 1 / (count - 1))
        weight = shares * self.margins.added[present, None]
        square = shares * self.margins.added_squares[present, None]
        kept = table.weight > 0
        cells = (
            present.searchsorted(table.actual[kept]),
            present.searchsorted(table.predicted[kept]),
        )
        weight[cells] += table.weight[kept]
        square[cells] += squares(self.classes.matrix.measures)[kept]
        return present.repeat(len(columns)), np.tile(columns, count), weight.ravel(), square.ravel()

    def _formula(self, query: Query, reweighting: Reweighting | None) -> delta.Formula:
        (actual, predicted, *_), seen = self._grid, self.classes.table

        def formula(weight: Floats) -> Floats:
            weight = weight * (seen.n / weight.sum(axis=0))
            if reweighting:
                weight = reweighting(actual, weight)
            return query.on(SparseTable(seen.classes, actual, predicted, weight, seen.joins))

        return formula

    def _expanded(self, formula: delta.Formula, *, smooth: bool) -> delta.Expansion:
        return delta.Neighbourhood(*self._grid[2:], smooth=smooth).expand(formula)

    def _as_linear(self, expansion: delta.Expansion) -> Linear:
        count, present = self._count, self._present.nonzero()[0]
        grid = np.zeros((count + 1, count + 1))
        slopes = expansion.influence.reshape(count, -1)
        grid[:count, : slopes.shape[1]] = slopes
        wrong = grid[:count, :count][~np.eye(count, dtype=bool)].reshape(count, -1)
        by_class = np.zeros((3, len(self._present)))
        by_class[:, present] = grid.diagonal()[:count], wrong.mean(axis=1), wrong.var(axis=1)
        rank = present.searchsorted(np.arange(len(self._present) + 1))

        def influence(actual: Codes, predicted: Codes) -> Floats:
            return grid[rank[actual], rank[predicted]]

        right, mean, variance = by_class
        return Linear(
            expansion.value, influence, right, mean, variance, expansion.bias, expansion.bend
        )
