"""What draws cannot know about an average over classes: those with few rows, or none."""

from collections.abc import Callable
from functools import cache
from math import hypot, sqrt
from typing import NamedTuple

import numpy as np

from unconfuse.inference.against_rest import AgainstRest
from unconfuse.inference.design import is_plain
from unconfuse.inference.shares import POSITIVE, outcome_marks, rests_on_actual
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Bools, Floats, Ints

SMALL_CLASSES = "too many of the classes have too few rows"
_LEAST_KNOWN = 0.5
# Draws miss the bias of small classes as they miss their variance. This multiple is by simulation.
_MISSED_BIAS = 0.5


class Support(NamedTuple):
    """What the rows can tell of an average."""

    query: Query
    #: The classes that join it and whose values rest on some rows.
    known: Bools
    #: Each class's part in it. They add up to less than 1 if classes seem to have been missed.
    parts: Floats
    #: The variance that draws miss in each class's value, as a share of its range squared.
    missed: Floats
    #: Whether the classes' values are unbiased, as proportions of their actual rows are.
    is_unbiased: bool
    #: Whether every class that joins it is known.
    is_whole: bool

    @property
    def share(self) -> float:
        return _dot(self.parts, self.known)

    @property
    def is_enough(self) -> bool:
        return self.share >= _LEAST_KNOWN

    def shared_with(self, other: "Support") -> "Support":
        """For the difference between two models' averages."""
        parts = np.minimum(self.parts, other.parts)
        known, missed = self.known & other.known, self.missed + other.missed
        whole = self.is_whole and other.is_whole and np.array_equal(self.known, other.known)
        return self._replace(known=known, parts=parts, missed=missed, is_whole=whole)

    def widened(
        self, value: float, low: float, high: float, z: float, bounds: tuple[float, float]
    ) -> tuple[float, float]:
        """From the interval of the known classes' average to that of all the classes'."""
        least, most = self.query.metric.bounds
        share, parts = self.share, self.parts * self.known
        more = z * (most - least) * sqrt(_dot(parts * parts, self.missed)) / share
        bias = _MISSED_BIAS * (most - least) * _dot(parts, self.missed) / share
        bias *= not self.is_unbiased
        low, high = (
            value - hypot(value - low, more) - bias,
            value + hypot(high - value, more) + bias,
        )
        rest = max(1 - share, 0)
        return (
            share * max(low, bounds[0]) + rest * bounds[0],
            share * min(high, bounds[1]) + rest * bounds[1],
        )


def _dot(first: Floats, second: Floats | Bools) -> float:
    """Unlike `@`, it does not wake BLAS's threads, which takes longer than the sum."""
    return float(np.add.reduce(first * second))


def averager(outcomes: Outcomes) -> Callable[[Query, Bools], Floats]:
    """`Query.averaged` for many queries, which picks or pools each set of classes once."""

    @cache
    def chosen(joins: bytes, *, pooled: bool) -> Outcomes:
        places = np.frombuffer(joins, bool)
        if pooled:
            return outcomes.pooled(places)
        return outcomes if places.all() else outcomes.take(places.nonzero()[0])

    def averaged(query: Query, joins: Bools) -> Floats:
        pooled = query.average == "micro"
        some = chosen(joins.tobytes(), pooled=pooled)
        return query.of(some) if pooled else query.averaged(some, joins[joins])

    return averaged


def as_average(query: Query) -> Query | None:
    """The query, if it is a mean of the classes' values."""
    if query.metric.name == "balanced_accuracy" and query.place is None:
        return Query(lookup("recall"), None, "macro")
    return query if query.average in ("macro", "weighted") else None


class Supports:
    """Of one model's averages, which have much in common."""

    def __init__(self, classes: AgainstRest) -> None:
        self._classes = classes
        self._parts: dict[str | None, Floats] = {}
        self._missed: dict[bytes | None, Floats] = {}

    def of(self, query: Query) -> Support:
        classes, marks = self._classes, outcome_marks(query)
        values, joins = query.of(classes.table.outcomes), classes.table.joins
        known = joins & ~np.isnan(values)
        known &= (classes.sightings > 0) | (values != query.metric.worst)
        count, among = int(np.count_nonzero(joins)), marks and marks.among.tobytes()
        if query.average not in self._parts:
            self._parts[query.average] = _parts(classes, weighted=query.average == "weighted")
        if among not in self._missed:
            sides = [marks.among] if marks else [POSITIVE, ~POSITIVE]
            self._missed[among] = _missed(classes, sides, count)
        unbiased = count > 2 and is_plain(classes.view) and bool(marks and rests_on_actual(marks))
        whole = int(np.count_nonzero(known)) == count
        parts, missed = self._parts[query.average], self._missed[among]
        return Support(query, known, parts, missed, unbiased, whole)


def _parts(classes: AgainstRest, *, weighted: bool) -> Floats:
    joins = classes.table.joins
    if not weighted:
        return joins / (int(np.count_nonzero(joins)) + _unseen(classes.sightings[joins]))
    parts: Floats = classes.table.outcomes.positives * joins
    return parts / float(parts.sum())


def _missed(classes: AgainstRest, sides: list[Bools], count: int) -> Floats:
    if count <= 2:
        return np.zeros(classes.table.size)
    size: Floats = np.maximum(np.min([classes.sizes(kinds) for kinds in sides], axis=0), 1)
    # Draws of a proportion of m rows have (m - 1) / (m + 1) of its variance. The prior makes up
    # for that with two classes, and ever less with more.
    return (1 - 2 / count) ** 2 / (2 * size * (size + 1))


def _unseen(rows: Ints) -> float:
    """Chao's estimate of the classes that the sample missed, less those known from predictions."""
    none, once, twice = np.bincount(np.minimum(rows, 3), minlength=3)[:3].tolist()
    return float(max(once * (once - 1) / (2 * (twice + 1)) - none, 0))
