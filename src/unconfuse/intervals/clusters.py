"""Each cluster's part in a matrix, from which the variances that allow for clusters follow."""

from functools import cached_property
from itertools import combinations_with_replacement
from math import log2
from typing import Any

import numpy as np

from unconfuse.intervals.proportions import FN, FP, KINDS, TN, TP, UNANSWERED, UNANSWERED_POSITIVE
from unconfuse.metrics.table import SparseTable
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, Ints, distinct, sum_by
from unconfuse.tally.tally import PREDICTED
from unconfuse.tally.view import View

# Sums this far below their terms are rounding.
_ROUNDING = 1e-12
_EXACT_BITS = 52
# A class's true negatives are a cluster's answered rows less the class's own outcomes, and its
# unanswered negatives likewise. With those totals in their stead, the rest is sparse.
_FROM_TOTALS = np.eye(KINDS)
_FROM_TOTALS[TN, [TP, FN, FP]] = _FROM_TOTALS[UNANSWERED, UNANSWERED_POSITIVE] = -1


def _copies(cluster: Codes, cell: Codes, weight: Array, size: int) -> Ints:
    """For one of each set of alike clusters, how many there are, and 0 for the others.

    Small clusters in a small matrix are of few kinds, however many they are.
    """
    base = int(sum_by(cluster, weight, size).max(initial=0)) + 1
    cells = int(cell.max(initial=0)) + 1
    if weight.dtype.kind == "f" or cells * log2(base) > _EXACT_BITS:
        return np.ones(size, np.int64)
    # A cluster's counts are the digits of one number.
    digits = np.bincount(cluster, (base ** np.arange(cells, dtype=float))[cell] * weight, size)
    kinds, holders = distinct(digits.astype(np.int64), base**cells)
    copies = np.zeros(size, np.int64)
    copies[holders] = np.bincount(kinds)
    return copies


class Clusters:
    """The clusters of a view whose matrix is `table`."""

    def __init__(self, view: View, table: SparseTable) -> None:
        from scipy.sparse import csr_array

        assert view.cluster is not None
        self._table, width = table, np.int64(view.size + 1)
        cell = np.searchsorted(
            table.actual * width + table.predicted, view.actual * width + view.predicted[PREDICTED]
        )
        cluster, weight = view.cluster.codes, view.measures.weight_or_rows
        copies = _copies(cluster, cell, weight, len(view.cluster.labels))
        kept, rank = copies[cluster] > 0, (copies > 0).cumsum() - 1
        shape = int(np.count_nonzero(copies)), len(table.actual)
        kind = np.int32 if max(shape) < 1 << 31 else np.int64
        where = rank[cluster[kept]].astype(kind), cell[kept].astype(kind)
        #: Clusters by cells. Each row stands for as many alike clusters as `_copies` says.
        self._weights: Any = csr_array((weight[kept] * 1.0, where), shape)
        self._weights.eliminate_zeros()
        self._copies: Floats = copies[copies > 0].astype(float)
        self.count = int(self._copies @ (np.diff(self._weights.indptr) > 0))
        self._silent = table.predicted == table.size
        self._holders: dict[bytes, Floats] = {}

    def scatter(self, influence: Floats) -> Floats:
        """The sum over clusters of their total influence, squared. It is by cells of the matrix."""
        scatter: Floats = (self._copies * np.square(self._weights @ influence)).sum()
        return scatter

    def class_scatter(self, influence: Floats, indices: Ints) -> Floats:
        """The same for each of some classes. The influence is by kinds of outcome and classes."""
        influence, products = _FROM_TOTALS.T @ influence, self._products[..., indices]
        scatter: Floats = np.einsum("ik,ijk,jk->k", influence, products, influence)
        rounding = _ROUNDING * np.einsum("ik,iik,ik->k", influence, products, influence)
        return np.where(scatter > rounding, scatter, 0)

    def holding(self, cells: Bools) -> float:
        """How many clusters hold some cells of the matrix."""
        return float(self.count if cells.all() else self._copies @ (self._weights @ cells != 0))

    def holders(self, kinds: Bools) -> Floats:
        """How many clusters hold some kinds of each class's outcomes."""
        if (key := kinds.tobytes()) not in self._holders:
            factors, size = _FROM_TOTALS.T @ kinds, self._table.size
            own = self._cells @ self._by_class(factors)
            copies = self._copies.repeat(sizes := np.diff(own.indptr))
            count: Floats
            if factors[TN] or factors[UNANSWERED]:
                totals = self._cells @ np.where(self._silent, factors[UNANSWERED], factors[TN])
                before = totals.repeat(sizes)
                changes = np.subtract(before + own.data > 0, before > 0, dtype=float)
                count = self._copies @ (totals != 0) + sum_by(own.indices, changes * copies, size)
            else:
                count = sum_by(own.indices, copies, size)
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
        weights, size, has_silent = self._weights.copy(), self._table.size, self._silent.any()
        weights.data *= np.sqrt(self._copies).repeat(np.diff(weights.indptr))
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
