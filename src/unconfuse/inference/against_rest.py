"""Each class against the rest: its five kinds of outcome, as rows, weights and clusters."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from unconfuse.inference.design import Clustered, is_plain, outcome_means, squares
from unconfuse.inference.draws import Urn, filled_urn
from unconfuse.inference.means import Means
from unconfuse.inference.shares import FN, FP, KINDS, POSITIVE, TN, TP, UNANSWERED, Marks, kinds_of
from unconfuse.metrics.table import Outcomes, Table
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, Ints, combine, distinct, sum_by
from unconfuse.tally.table import PREDICTED, Measures
from unconfuse.tally.view import Classes, View

_PRIOR = np.array([0.5, 0.5, 0.5, 0.5, 0])
_MANY_CLASSES = 50
_FLAGGED = np.isin(np.arange(KINDS), [TP, FP])
_ACTUAL = POSITIVE.astype(np.intp)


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
        return outcome_means(marks, self._of(places), clustered, self.view.n)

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

    def _of(self, places: Ints | int) -> Measures:
        return Measures._make(None if one is None else one[:, places] for one in self.measures)

    def sizes(self, kinds: Bools) -> Floats:
        """How many independent rows some kinds of each class's outcomes are worth."""
        mass, square = (kinds @ self.measures.mass).astype(float), self._squares(kinds)
        sizes: Floats = np.divide(mass * mass, square, out=np.zeros(len(mass)), where=square > 0)
        return sizes

    def _squares(self, kinds: Bools) -> Array:
        """The sum of squares of what each row, or else each cluster, has of these kinds."""
        if self.view.cluster is None:
            square: Array = kinds @ squares(self.measures)
            return square
        size = self.table.size
        return self._clustered(Marks(kinds, kinds), np.arange(size), np.zeros(size)).scatter

    @cached_property
    def sightings(self) -> Ints:
        """How many rows, or else clusters, are actually of each class."""
        if self.view.cluster is None:
            rows: Ints = self.measures.rows[TP] + self.measures.rows[FN]
            return rows
        held = self.touched.outcomes[TP] + self.touched.outcomes[FN] > 0
        return np.bincount(self.touched.place[held], minlength=self.table.size)

    def _clustered(self, marks: Marks, places: Ints, mean: Floats) -> Clustered:
        touched, size = self.touched, self.table.size
        centres = np.zeros(size)
        centres[places] = mean
        distances = marks.hits[:, None] - marks.among[:, None] * centres

        def counted_and_scatter(outcomes: Floats, kinds: slice) -> Floats:
            residuals = (distances[kinds][:, touched.place] * outcomes).sum(axis=0)
            terms = marks.among[kinds] @ outcomes > 0, residuals * residuals
            return np.array([np.bincount(touched.place, term, size) for term in terms])

        rest = slice(TN, None)
        count, scatter = counted_and_scatter(touched.outcomes, slice(None))
        if marks.among[rest].any():
            twice = counted_and_scatter(touched.clusters[:, touched.cluster], rest)
            gram = touched.clusters @ touched.clusters.T
            everywhere = (distances[rest] * (gram @ distances[rest])).sum(axis=0)
            others = np.count_nonzero(marks.among[rest] @ touched.clusters) - twice[0]
            count, scatter = count + others, scatter + (everywhere - twice[1]) * (others > 0)
        return Clustered(count[places], np.maximum(scatter[places], 0))

    @cached_property
    def touched(self) -> Touched:
        view = self._clustered_cells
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
        kind = np.concatenate([wrong * FN + silent * (UNANSWERED - FN), alarms[alarms] * FP])
        amounts = np.concatenate([mass, mass[alarms]])
        outcomes = sum_by(kind * len(holders) + pair, amounts, KINDS * len(holders))
        outcomes = outcomes.reshape(KINDS, -1)
        clusters = sum_by(silent * count + cluster, mass, 2 * count).reshape(2, -1)
        own = np.array([outcomes[TP] + outcomes[FN] + outcomes[FP], outcomes[UNANSWERED]])
        outcomes[FN] += outcomes[UNANSWERED]
        rest = clusters[:, members[holders]] - own
        outcomes[TN:] = np.where(rest > own * 1e-12, rest, 0)
        return Touched(owners[holders], members[holders], outcomes, clusters)

    def urn(self, place: int) -> Urn:
        """For draws of one class's outcomes."""
        if self.view.cluster is None:
            return filled_urn(np.arange(KINDS), self._of(place), None, _PRIOR, _ACTUAL)
        view = self._clustered_cells
        assert view.cluster is not None
        if self.are_many:
            # Drawing every cluster for every class takes too long, so each outcome goes alone.
            own = Measures._make(one[:, place] for one in self._as_weights)
            urn = filled_urn(np.arange(KINDS), own, None, _PRIOR, _ACTUAL)
            return urn._replace(sampled=self._cluster_count)
        kind = kinds_of(view.actual, view.predicted[PREDICTED], place, view.size)
        return filled_urn(kind, view.measures, view.cluster.codes, _PRIOR, _ACTUAL)

    @cached_property
    def are_many(self) -> bool:
        return int(np.count_nonzero(self.table.present)) > _MANY_CLASSES

    @cached_property
    def _as_weights(self) -> tuple[Array, ...]:
        """The measures, with a cluster's rows of one kind of outcome taken as one heavy row."""
        lumps = np.array([self._squares(kinds) for kinds in np.eye(KINDS, dtype=bool)])
        return self.measures.rows, self.measures.mass * 1.0, lumps

    @cached_property
    def _cluster_count(self) -> int:
        return int(np.count_nonzero(self.touched.clusters.any(axis=0)))

    @cached_property
    def _clustered_cells(self) -> View:
        return self.view.without_scores().summed([PREDICTED], clusters=True)

    def alike(self, places: Ints) -> tuple[Ints, Ints]:
        """One of each set of these classes that have the same draws, and each one's set."""
        if self.view.cluster or len(places) == 1:
            return places, np.arange(len(places))
        facts = np.concatenate([self.measures.mass, squares(self.measures)])[:, places]
        _, first, sets = np.unique(facts, axis=1, return_index=True, return_inverse=True)
        return places[first], sets.ravel()

    def outcomes(self, places: Ints) -> Outcomes:
        return self.table.outcomes.take(places)
