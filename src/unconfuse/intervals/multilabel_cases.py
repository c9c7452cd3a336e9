"""The methods for classes, applied to labels. Each case counts once, whatever labels it has."""

from functools import cached_property
from typing import Any

import numpy as np

from unconfuse.intervals import delta
from unconfuse.intervals.against_rest import AgainstRest
from unconfuse.intervals.averages import Linear, Margins
from unconfuse.intervals.clusters import Clusters
from unconfuse.intervals.means import Means
from unconfuse.intervals.proportions import (
    FN,
    FP,
    TN,
    TP,
    UNANSWERED,
    UNANSWERED_POSITIVE,
    as_kinds,
)
from unconfuse.intervals.survey import cell_means, squares
from unconfuse.intervals.whole_table import Smoothed
from unconfuse.metrics.multilabel import is_of_rows, label_outcomes, row_values
from unconfuse.metrics.query import Query, mean
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.tally.arrays import Bools, Floats
from unconfuse.tally.marks import Marks, RowSums
from unconfuse.tally.multilabel import SetView
from unconfuse.tally.tally import PREDICTED, Measures

# The kind of outcome of a mark that is missed, spurious or found. 0 is one of no answer.
_KINDS = np.array([UNANSWERED_POSITIVE, FN, FP, TP])


class _LabelTable(SparseTable):
    """The table of exact matches, with each label's own outcomes."""

    sets: SetView

    @property
    def present(self) -> Bools:
        return self.sets.present

    @property
    def outcomes(self) -> Outcomes:
        return label_outcomes(self.sets)


class LabelTables(AgainstRest):
    """One label's table has one outcome for each row, just as a class against the rest has."""

    def __init__(self, sets: SetView) -> None:
        super().__init__(sets.rows)
        self.sets = sets
        matrix = self.matrix
        table = _LabelTable(
            sets.classes, matrix.actual, matrix.predicted[PREDICTED], self.table.weight
        )
        table.sets, table.is_of_rows = sets, self.table.is_of_rows and not sets.rows.cluster
        self.table = table
        # A label's own rows with no answer are counted among its misses.
        self.measures = Measures._make(
            None if one is None else as_kinds(Outcomes(*one)) for one in sets.by_label
        )

    @cached_property
    def silent(self) -> Bools:
        """The cases with no answer."""
        return self.sets.cases.lacks(PREDICTED)

    @cached_property
    def marks(self) -> Marks:
        """Those of the cases, with outcomes that index `_KINDS`."""
        marks = self.sets.cases.marks[PREDICTED]
        if not self.silent.any():
            return marks
        return marks._replace(outcomes=marks.outcomes * ~self.silent[marks.rows])

    @cached_property
    def row_sums(self) -> RowSums:
        return RowSums(self.marks)

    @cached_property
    def clusters(self) -> Clusters | None:
        return self.view.cluster and _CaseClusters(self)

    @cached_property
    def accuracy(self) -> Means:
        return cell_means(self.view, self.view.predicted[PREDICTED] == 0)


class _CaseClusters(Clusters):
    """Its cells are the cases, each with an outcome for every label that it has or is given."""

    def __init__(self, labels: LabelTables) -> None:
        from scipy.sparse import csr_array

        cluster, weight = labels.view.cluster, labels.view.measures.weight_or_rows
        assert cluster is not None
        where, shape = (cluster.codes, np.arange(len(weight))), (len(cluster.labels), len(weight))
        self._weights = csr_array((weight * 1.0, where), shape)
        self._weights.eliminate_zeros()
        self._copies = np.ones(len(cluster.labels))
        self.count = int(np.count_nonzero(np.diff(self._weights.indptr)))
        self._table, self._silent, self._marks = labels.table, labels.silent, labels.marks
        self._holders = {}

    def _by_class(self, factors: Floats) -> Any:
        shape, rows, labels, outcomes = self._marks
        result = type(self._weights)((factors[_KINDS[outcomes]], (rows, labels)), shape)
        result.eliminate_zeros()
        return result


class _LabelMargins(Margins):
    """A case's influence is the sum of what its outcome does for each label."""

    labels: LabelTables

    def _linear(
        self, value: Floats, slopes: Floats, bias: Floats | float, hidden: Floats
    ) -> Linear:
        own = slopes[_KINDS] - slopes[[UNANSWERED, TN, TN, TN]]
        each = self.labels.row_sums.of(own)
        each += np.where(self.labels.silent, slopes[UNANSWERED].sum(), slopes[TN].sum())
        weight = self.labels.sets.cases.tally.measures.weight_or_rows
        each -= (each * weight).sum() / weight.sum()
        return super()._linear(value, slopes, bias, hidden)._replace(influence=lambda *_: each)


class SmoothedLabels(Smoothed):
    """The rows that are added have as many labels as real ones, and are right or wrong in all."""

    classes: LabelTables

    @cached_property
    def _labels_a_row(self) -> float:
        sets = self.classes.sets
        found, missed, spurious = sets.sizes
        sizes, weight = found + np.maximum(missed, spurious), sets.rows.measures.weight_or_rows
        return float(np.fmax(mean(sizes * 1.0, weight * (sizes > 0)), 1))

    @cached_property
    def margins(self) -> Margins:
        labels, size = self.classes, self._labels_a_row
        margins = _LabelMargins(
            labels.measures.weight_or_rows,
            squares(labels.measures),
            labels.sightings,
            self._present,
            self._present,
            self._rows * size,
            labels.design_effect,
        )
        margins.labels = labels
        margins.added_squares = margins.added_squares * size
        return margins

    def obstacle(self, query: Query) -> str | None:
        if is_of_rows(query) or self._count == 1:
            return delta.FEW_CLUSTERS if delta.has_few(self.classes.cluster_count) else None
        return super().obstacle(query)

    def linear(self, query: Query) -> Linear:
        """It also takes a mean over rows. There an added row costs what a wrong row has."""
        if not is_of_rows(query):
            return super().linear(query)
        sets, metric = self.classes.sets.by_case, query.metric
        values, joins = row_values(sets, query)
        joins = np.ones(len(values), bool) if joins is None else joins
        weight, best = (
            sets.rows.measures.weight_or_rows * joins,
            metric.bounds[metric.better != "lower"],
        )
        value, total = mean(values, weight), weight.sum()
        each = np.where(joins, values - value, 0) / total
        losses = np.where(joins, values - best, 0)
        whole = 1 / sets.rows.size * self._labels_a_row if metric.scope == "sets" else 1.0
        loss = np.nan_to_num(np.sqrt(mean(losses**2, weight * (losses != 0))), nan=whole)
        none = np.zeros(sets.rows.size)
        return Linear(value, lambda *_: each, none, none + loss / total / self._labels_a_row, none)

    def _independent(self, linear: Linear) -> Floats:
        weights = squares(self.classes.sets.cases.tally.measures)
        variance: Floats = (self._influence(linear) ** 2 * weights).sum()
        return variance

    def _excess(self, linear: Linear) -> Floats | float:
        if (clusters := self.classes.clusters) is None:
            return 0.0
        robust = clusters.scatter(self._influence(linear))
        return delta.cluster_excess(robust, self._independent(linear), clusters.count)

    def _influence(self, linear: Linear) -> Floats:
        """That of each case, which is the same whatever cells are asked for."""
        return linear.influence(self.classes.table.actual, self.classes.table.predicted)
