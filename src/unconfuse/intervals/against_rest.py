"""Each class against the rest: its six kinds of outcome, as rows, weights and clusters."""

from functools import cached_property, partial

import numpy as np

from unconfuse.intervals.clusters import Clusters
from unconfuse.intervals.means import Means
from unconfuse.intervals.proportions import (
    FP,
    KINDS,
    POSITIVE,
    TP,
    ShareCells,
    as_kinds,
    as_outcomes,
)
from unconfuse.intervals.survey import Clustered, cell_means, is_plain, outcome_means
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.tally.arrays import Array, Bools, Floats, Ints
from unconfuse.tally.tally import Measures
from unconfuse.tally.view import Classes, View

_FLAGGED = np.isin(np.arange(KINDS), [TP, FP])


def against_rest(view: View, index: int) -> View:
    """With two classes: the rest, and then this one."""
    moves = np.zeros(view.size + 1, np.intp)
    moves[[index, -1]] = 1, 2
    return view._replace(
        classes=Classes((0, 1), "numeric", positive=1),
        actual=moves[view.actual],
        predicted={name: moves[codes] for name, codes in view.predicted.items()},
        is_matrix=False,
    )


class AgainstRest:
    def __init__(self, view: View) -> None:
        self.view = view
        self.matrix = view.matrix()
        self.table = SparseTable.of(self.matrix)

    @cached_property
    def measures(self) -> Measures:
        """Each measure as kinds of outcome by classes."""

        def stacked(weight: Array) -> Array:
            table = self.table if weight is self.table.weight else self.table.with_weight(weight)
            return as_kinds(table.counts)

        return Measures._make(None if one is None else stacked(one) for one in self.matrix.measures)

    def means(self, marks: ShareCells, indices: Ints) -> Means:
        """Some classes' proportions."""
        clustered = partial(self._clustered, marks, indices) if self.view.cluster else None
        return outcome_means(marks, self.measures_of(indices), clustered, self.view.n)

    def least_units(self, marks: ShareCells, indices: Ints) -> Floats | float:
        """What the weighted rows behind some proportions are worth, at the worse of their ends."""
        if self.view.measures.weight is None:
            return np.inf
        units = outcome_means(marks, self.measures_of(indices), None, self.view.n).units
        assert units is not None
        least: Floats = units.min(axis=0)
        return least

    def as_counts(self, indices: Ints) -> Outcomes:
        """Some classes' outcomes, each side scaled to the independent rows that it is worth."""
        outcomes = self.outcomes(indices)
        if is_plain(self.view):
            return outcomes
        worth = [
            self.means(ShareCells(side & _FLAGGED, side), indices).size.min(axis=0)
            for side in (POSITIVE, ~POSITIVE)
        ]
        with np.errstate(divide="ignore", invalid="ignore"):
            first, second = worth[0] / outcomes.positives, worth[1] / outcomes.negatives
            return as_outcomes(as_kinds(outcomes) * np.where(POSITIVE[:, None], first, second))

    def measures_of(self, indices: Ints | int) -> Measures:
        return Measures._make(None if one is None else one[:, indices] for one in self.measures)

    @cached_property
    def sightings(self) -> Ints:
        """How many rows, or else clusters, are actually of each class."""
        if self.clusters is None:
            rows: Ints = self.measures.rows[POSITIVE].sum(axis=0)
            return rows
        return self.clusters.holders(POSITIVE).astype(np.int64)

    def _clustered(self, marks: ShareCells, indices: Ints, mean: Floats) -> Clustered:
        assert self.clusters is not None
        distances = marks.hits[:, None] - marks.among[:, None] * mean
        scatter = self.clusters.class_scatter(distances, indices)
        return Clustered(self.clusters.holders(marks.among)[indices], scatter)

    @cached_property
    def clusters(self) -> Clusters | None:
        return self.view.cluster and Clusters(self.view, self.table)

    @cached_property
    def cluster_count(self) -> int | None:
        """How many clusters have rows, if the rows come in clusters."""
        return self.clusters.count if self.clusters else None

    @cached_property
    def accuracy(self) -> Means:
        right = self.table.actual == self.table.predicted
        return self.cell_means(right)

    def cell_means(self, values: Array, among: Bools | None = None) -> Means:
        """The mean of a value from 0 to 1 that each cell of the matrix has."""
        if (clusters := self.clusters) is None:
            return cell_means(self.matrix, values, among)
        kept = np.ones(len(values), bool) if among is None else among

        def clustered(mean: Floats) -> Clustered:
            scatter = clusters.scatter((values - mean) * kept)
            return Clustered(np.array([clusters.holding(kept)]), np.array([scatter]))

        return cell_means(self.matrix, values, among, clustered=clustered)

    @cached_property
    def design_effect(self) -> float:
        """How many times greater clusters make the variance of the accuracy."""
        means = self.accuracy if self.view.cluster else None
        return 1.0 if means is None or means.units is None else means.units[0] / means.size[0]

    def outcomes(self, indices: Ints) -> Outcomes:
        return self.table.outcomes.take(indices)
