"""A figure with its interval, and how sure the interval is to be."""

from collections.abc import Mapping
from itertools import repeat
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from unconfuse.errors import InputError, option, quoted
from unconfuse.tally.arrays import Floats, Ints

NAN = float("nan")
METHODS = ("wilson", "exact")


class _Four(NamedTuple):
    value: float
    low: float
    high: float
    method: str | None


class Estimate(_Four):
    """`(value, low, high, method)`. Where any is NaN, `reason` says why."""

    reason: str | None = None

    def __new__(
        cls,
        value: float,
        low: float = NAN,
        high: float = NAN,
        method: str | None = None,
        reason: str | None = None,
    ) -> Self:
        estimate = super().__new__(cls, float(value), float(low), float(high), method)
        if reason is not None:
            estimate.reason = reason
        return estimate


class Estimates(NamedTuple):
    """One figure for each of many classes or groups."""

    value: Floats
    low: Floats
    high: Floats
    method: str | None
    #: Why a value is undefined, or has no interval, by place.
    reasons: Mapping[int, str] = {}
    #: For a proportion, the rows that each value rests on.
    rows: Ints | None = None
    #: The degrees of freedom of groups' rates, which are finite with weights or clusters.
    freedom: Floats | float = float("inf")

    def at(self, place: int) -> Estimate:
        low, high = self.low[place], self.high[place]
        method = self.method if low == low else None
        return Estimate(self.value[place], low, high, method, self.reasons.get(place))

    def each(self) -> list[Estimate]:
        """All of them, without a call in Python for any that has an interval."""
        rows = zip(self.value.tolist(), self.low.tolist(), self.high.tolist(), repeat(self.method))
        found = list(map(tuple.__new__, repeat(Estimate), rows))
        for place in {*self.reasons, *np.isnan(self.low).nonzero()[0].tolist()}:
            found[place] = self.at(place)
        return found


class Difference(NamedTuple):
    """`b` minus `a`."""

    estimate: Estimate
    p: float = NAN
    #: Allowing for the other pairs of models.
    p_adjusted: float = NAN


class Confidence(NamedTuple):
    level: float = 0.95
    #: For proportions: plain "wilson", "exact", or None for Wilson's with a correction.
    method: str | None = None


def confidence(level: float = 0.95, method: str | None = None) -> Confidence:
    """Users' settings, checked."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise InputError(
            f"{option('level', level)} is not between 0 and 1.", "For 95% intervals pass 0.95."
        )
    if method not in (None, *METHODS):
        raise InputError(f"There is no interval method {quoted(method)}.", "Use wilson or exact.")
    return Confidence(float(level), method)
