"""What draws cannot know about an average over classes: those with few rows, or none."""

from math import hypot, sqrt
from typing import NamedTuple

import numpy as np

from unconfuse.inference.against_rest import AgainstRest
from unconfuse.inference.design import is_plain
from unconfuse.inference.shares import POSITIVE, outcome_marks, rests_on_actual
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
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
    is_unbiased: bool = False

    @property
    def share(self) -> float:
        return float(self.parts @ self.known)

    @property
    def is_enough(self) -> bool:
        return self.share >= _LEAST_KNOWN

    def shared_with(self, other: "Support") -> "Support":
        """For the difference between two models' averages."""
        parts = np.minimum(self.parts, other.parts)
        known, missed = self.known & other.known, self.missed + other.missed
        return self._replace(known=known, parts=parts, missed=missed)

    def widened(
        self, value: float, low: float, high: float, z: float, bounds: tuple[float, float]
    ) -> tuple[float, float]:
        """From the interval of the known classes' average to that of all the classes'."""
        least, most = self.query.metric.bounds
        share, parts = self.share, self.parts * self.known
        more = z * (most - least) * sqrt((parts * parts) @ self.missed) / share
        bias = _MISSED_BIAS * (most - least) * float(parts @ self.missed) / share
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


def as_average(query: Query) -> Query | None:
    """The query, if it is a mean of the classes' values."""
    if query.metric.name == "balanced_accuracy" and query.place is None:
        return Query(lookup("recall"), None, "macro")
    return query if query.average in ("macro", "weighted") else None


def support(query: Query, classes: AgainstRest) -> Support:
    table, rows = classes.table, classes.sightings
    values, joins = query.of(table.outcomes), table.joins
    known = joins & ~np.isnan(values) & ((rows > 0) | (values != query.metric.worst))
    count = np.count_nonzero(joins)
    if query.average == "weighted":
        parts = table.outcomes.positives * joins
        parts = parts / parts.sum()
    else:
        parts = joins / (count + _unseen(rows[joins]))
    if count <= 2:
        return Support(query, known, parts, np.zeros(table.size))
    marks = outcome_marks(query)
    sides = [marks.among] if marks else [POSITIVE, ~POSITIVE]
    size = np.maximum(np.min([classes.sizes(kinds) for kinds in sides], axis=0), 1)
    # Draws of a proportion of m rows have (m - 1) / (m + 1) of its variance. The prior makes up
    # for that with two classes, and ever less with more.
    missed = (1 - 2 / count) ** 2 / (2 * size * (size + 1))
    plain = is_plain(classes.view)
    return Support(query, known, parts, missed, plain and bool(marks and rests_on_actual(marks)))


def _unseen(rows: Ints) -> float:
    """Chao's estimate of the classes that the sample missed, less those known from predictions."""
    none, once, twice = np.bincount(np.minimum(rows, 3), minlength=3)[:3].tolist()
    return float(max(once * (once - 1) / (2 * (twice + 1)) - none, 0))
