"""Each cluster's part in a matrix, from which the variances that allow for clusters follow."""

from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from unconfuse.intervals.proportions import FN, FP, KINDS, TN, TP, UNANSWERED, UNANSWERED_POSITIVE
from unconfuse.metrics.table import SparseTable
from unconfuse.tally.arrays import Bools, Floats, Ints, sum_by
from unconfuse.tally.tally import PREDICTED
from unconfuse.tally.view import View

# Sums this far below their terms are rounding.
_ROUNDING = 1e-12
# A class's true negatives are a cluster's answered rows less the class's own outcomes, and its
# unanswered negatives likewise. With those totals in their stead, the rest is sparse.
_FROM_TOTALS = np.eye(KINDS)
_FROM_TOTALS[TN, [TP, FN, FP]] = _FROM_TOTALS[UNANSWERED, UNANSWERED_POSITIVE] = -1


class Clusters:
    """The clusters of a view whose matrix is `table`."""

    def __init__(self, view: View, table: SparseTable) -> None:
        from scipy.sparse import csr_array

        assert view.cluster is not None
        self._table, width = table, np.int64(view.size + 1)
        cell = np.searchsorted(
            table.actual * width + table.predicted, view.actual * width + view.predicted[PREDICTED]
        )
        shape = len(view.cluster.labels), len(table.actual)
        kind = np.int32 if max(shape) < 1 << 31 else np.int64
        where = view.cluster.codes.astype(kind), cell.astype(kind)
        self._weights: Any = csr_array((view.measures.weight_or_rows * 1.0, where), shape)
        self._weights.eliminate_zeros()
        self.count = int(np.count_nonzero(np.diff(self._weights.indptr)))
        self._silent = table.predicted == table.size
        self._holders: dict[bytes, Floats] = {}

    def scatter(self, influence: Floats) -> Floats:
        """The sum over clusters of their total influence, squared. It is by cells of the matrix."""
        scatter: Floats = np.square(self._weights @ influence).sum()
        return scatter

    def class_scatter(self, influence: Floats, indices: Ints) -> Floats:
        """The same for each of some classes. The influence is by kinds of outcome and classes."""
        influence, products = _FROM_TOTALS.T @ influence, self._products[..., indices]
        scatter: Floats = np.einsum("ik,ijk,jk->k", influence, products, influence)
        rounding = _ROUNDING * np.einsum("ik,iik,ik->k", influence, products, influence)
        return np.where(scatter > rounding, scatter, 0)

    def holding(self, cells: Bools) -> float:
        """How many clusters hold some cells of the matrix."""
        return float(self.count if cells.all() else np.count_nonzero(self._weights @ cells))

    def holders(self, kinds: Bools) -> Floats:
        """How many clusters hold some kinds of each class's outcomes."""
        if (key := kinds.tobytes()) not in self._holders:
            factors, size = _FROM_TOTALS.T @ kinds, self._table.size
            own = self._cells @ self._by_class(factors)
            count: Floats
            if factors[TN] or factors[UNANSWERED]:
                totals = self._cells @ np.where(self._silent, factors[UNANSWERED], factors[TN])
                before = totals.repeat(np.diff(own.indptr))
                changes = np.subtract(before + own.data > 0, before > 0, dtype=float)
                count = np.count_nonzero(totals) + sum_by(own.indices, changes, size)
            else:
                count = np.bincount(own.indices, minlength=size).astype(float)
            self._holders[key] = count
        return self._holders[key]

    @cached_property
    def _cells(self) -> Any:
        """A 1 for each cell that a cluster holds."""
        weights = self._weights
        return type(weights)((np.ones(weights.nnz), weights.indices, weights.indptr), weights.shape)

    def _by_class(self, factors: Floats) -> Any:
        """Cells by classes: the factor of the kind of outcome that a cell is for that class."""
        table, silent = self._table, self._silent
        right = table.actual == table.predicted
        alarms = (~right & ~silent).nonzero()[0]
        kinds = np.append(
            np.select([right, silent], [TP, UNANSWERED_POSITIVE], FN), alarms * 0 + FP
        )
        index = self._weights.indices.dtype
        cells = np.append(np.arange(len(right)), alarms).astype(index)
        classes = np.append(table.actual, table.predicted[alarms]).astype(index)
        result = type(self._weights)((factors[kinds], (cells, classes)), (len(right), table.size))
        result.eliminate_zeros()
        return result

    @cached_property
    def _products(self) -> Floats:
        """Sums over clusters of products of outcomes and totals, as kinds by kinds by classes."""
        weights, size, has_silent = self._weights, self._table.size, self._silent.any()
        kinds = [TP, FN, FP, UNANSWERED_POSITIVE] if has_silent else [TP, FN, FP]
        own = {kind: weights @ self._by_class(np.eye(KINDS)[kind]) for kind in kinds}
        totals = {TN: weights @ ~self._silent}
        if has_silent:
            totals[UNANSWERED] = weights @ self._silent
        products = np.zeros((KINDS, KINDS, size))
        for first, second in combinations_with_replacement([*own, *totals], 2):
            if first in totals:
                total = (totals[first] * totals[second]).sum()
            elif second in totals:
                total = totals[second] @ own[first]
            else:
                both = own[first].multiply(own[second])
                total = np.bincount(both.indices, both.data, size)
            products[first, second] = products[second, first] = total
        return products
