"""Each class against the rest: its five kinds of outcome, as rows, weights and clusters."""

from functools import cached_property, partial
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from unconfuse.inference.design import Clustered, cell_means, is_plain, outcome_means
from unconfuse.inference.means import Means
from unconfuse.inference.shares import FN, FP, KINDS, POSITIVE, TN, TP, UNANSWERED, Marks
from unconfuse.metrics.table import Outcomes, Table
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, Ints, combine, distinct, sum_by
from unconfuse.tally.table import PREDICTED, Measures
from unconfuse.tally.view import Classes, View

_FLAGGED = np.isin(np.arange(KINDS), [TP, FP])


class Touched(NamedTuple):
    """Each pair of a class and a cluster that holds or predicts it.

    To any other class, all of a cluster's rows are true negatives or unanswered.
    """

    place: Codes
    cluster: Codes
    #: Kinds of outcome by pairs.
    outcomes: Floats
    #: The mass that was answered and the mass that was not, by clusters.
    clusters: Floats


def against_rest(view: View, place: int) -> View:
    """With two classes: the rest, and then this one."""
    moves = np.zeros(view.size + 1, np.intp)
    moves[[place, -1]] = 1, 2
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
        self.table = Table.of(self.matrix)
        self._counted: dict[bytes, Floats] = {}

    @cached_property
    def measures(self) -> Measures:
        """Each measure as kinds of outcome by classes."""

        def stacked(mass: Array) -> Array:
            counts = (self.table if mass is self.table.mass else self.table.with_mass(mass)).counts
            kinds = np.empty((KINDS, self.table.size), mass.dtype)
            for kind, count in enumerate(counts):
                kinds[kind] = count
            return kinds

        return Measures._make(None if one is None else stacked(one) for one in self.matrix.measures)

    def means(self, marks: Marks, places: Ints) -> Means:
        """Some classes' proportions."""
        clustered = partial(self._clustered, marks, places) if self.view.cluster else None
        return outcome_means(marks, self.measures_of(places), clustered, self.view.n)

    def as_counts(self, places: Ints) -> Outcomes:
        """Some classes' outcomes, each side scaled to the independent rows that it is worth."""
        outcomes = self.outcomes(places)
        if is_plain(self.view):
            return outcomes
        worth = [
            self.means(Marks(side & _FLAGGED, side), places).size.min(axis=0)
            for side in (POSITIVE, ~POSITIVE)
        ]
        with np.errstate(divide="ignore", invalid="ignore"):
            first, second = worth[0] / outcomes.positives, worth[1] / outcomes.negatives
            tp, fn, fp, tn, unanswered = outcomes
            return Outcomes(tp * first, fn * first, fp * second, tn * second, unanswered * second)

    def measures_of(self, places: Ints | int) -> Measures:
        return Measures._make(None if one is None else one[:, places] for one in self.measures)

    @cached_property
    def sightings(self) -> Ints:
        """How many rows, or else clusters, are actually of each class."""
        if self.view.cluster is None:
            rows: Ints = self.measures.rows[TP] + self.measures.rows[FN]
            return rows
        return self._holders(POSITIVE).astype(np.int64)

    def _clustered(self, marks: Marks, places: Ints, mean: Floats) -> Clustered:
        distances = marks.hits[:, None] - marks.among[:, None] * mean
        return Clustered(self._holders(marks.among)[places], self.scatter(distances, places))

    def _holders(self, kinds: Bools) -> Floats:
        """How many clusters hold some kinds of each class's outcomes."""
        key = kinds.tobytes()
        if key not in self._counted:
            touched, size = self.touched, self.table.size
            held = (touched.outcomes[kinds] > 0).any(axis=0)
            count = np.bincount(touched.place[held], minlength=size).astype(float)
            if kinds[TN:].any():
                anywhere = (touched.clusters[kinds[TN:]] > 0).any(axis=0)
                twice = np.bincount(touched.place[anywhere[touched.cluster]], minlength=size)
                count += np.count_nonzero(anywhere) - twice
            self._counted[key] = count
        return self._counted[key]

    def scatter(self, influence: Floats, places: Ints) -> Floats:
        """The sum over clusters of their total influence, squared. It is by kinds and classes."""
        products = self._products[..., places]
        scatter: Floats = np.einsum("ik,ijk,jk->k", influence, products, influence)
        # Clusters that are all alike leave only rounding.
        rounding = 1e-12 * np.einsum("ik,iik,ik->k", influence, products, influence)
        return np.where(scatter > rounding, scatter, 0)

    @cached_property
    def _products(self) -> Floats:
        """Sums over clusters of products of outcomes, as kinds by kinds by classes."""
        touched, size = self.touched, self.table.size
        products = np.zeros((KINDS, KINDS, size))
        kinds = range(KINDS if touched.clusters[1].any() else UNANSWERED)
        for first, second in combinations_with_replacement(kinds, 2):
            terms = touched.outcomes[first] * touched.outcomes[second]
            total = np.bincount(touched.place, terms, size)
            if first >= TN:
                whole = touched.clusters[first - TN] * touched.clusters[second - TN]
                total += whole.sum() - np.bincount(touched.place, whole[touched.cluster], size)
            products[first, second] = products[second, first] = total
        return products

    @cached_property
    def touched(self) -> Touched:
        view = self.view
        assert view.cluster is not None
        actual, predicted, size = view.actual, view.predicted[PREDICTED], view.size
        cluster, count = view.cluster.codes, len(view.cluster.labels)
        mass = view.measures.mass.astype(float)
        wrong, silent = actual != predicted, predicted == size
        alarms = wrong & ~silent
        owners = np.concatenate([actual, predicted[alarms]])
        members = np.concatenate([cluster, cluster[alarms]])
        pair, holders = distinct(*combine([owners, members], [size, count]))
        # A class's own unanswered rows are gathered under UNANSWERED for a moment.
        pair[: len(mass)] += (wrong * FN + silent * (UNANSWERED - FN)) * len(holders)
        pair[len(mass) :] += FP * len(holders)
        outcomes = sum_by(pair, np.concatenate([mass, mass[alarms]]), KINDS * len(holders))
        outcomes = outcomes.reshape(KINDS, -1)
        del pair
        clusters = sum_by(silent * count + cluster, mass, 2 * count).reshape(2, -1)
        own = np.array([outcomes[TP] + outcomes[FN] + outcomes[FP], outcomes[UNANSWERED]])
        outcomes[FN] += outcomes[UNANSWERED]
        owners, members = owners[holders], members[holders]
        rest = clusters.take(members, axis=1, out=outcomes[TN:])
        rest -= own
        rest[rest <= own * 1e-12] = 0
        return Touched(owners, members, outcomes, clusters)

    @cached_property
    def cells(self) -> View:
        """The cells that variances are summed over: the matrix's, or each cluster's."""
        return self.view if self.view.cluster else self.matrix

    @cached_property
    def cluster_count(self) -> int | None:
        """How many clusters have rows, if the rows come in clusters."""
        cluster = self.view.cluster
        return cluster and int(np.count_nonzero(np.bincount(cluster.codes)))

    @cached_property
    def accuracy(self) -> Means:
        return cell_means(self.cells, self.cells.actual == self.cells.predicted[PREDICTED])

    @cached_property
    def design_effect(self) -> float:
        """How many times greater clusters make the variance of the accuracy."""
        means = self.accuracy if self.view.cluster else None
        return 1.0 if means is None or means.units is None else means.units[0] / means.size[0]

    def outcomes(self, places: Ints) -> Outcomes:
        return self.table.outcomes.take(places)
