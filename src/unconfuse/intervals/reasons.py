"""Why a figure has no value or no interval."""

from functools import cache

import numpy as np

from unconfuse.intervals.estimate import NAN, Estimate, Estimates
from unconfuse.intervals.means import withheld
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup

NO_WEIGHT = "the weights add up to 0"
NO_SPREAD = "these rows show no spread to measure it by"
ONE_SIDED = "one of the two classes has no rows"
UNSTABLE = "it is undefined for tables much like this one"


def undefined(query: Query) -> str:
    if query.average in ("macro", "weighted"):
        return "no class that joins an average has rows"
    return _undefined(query.metric.name)


@cache
def _undefined(name: str) -> str:
    return lookup(name).notes.get("Undefined", NO_WEIGHT)


def explained(estimates: Estimates, query: Query) -> Estimates:
    """With a reason wherever the value is undefined."""
    return withheld(estimates, np.isnan(estimates.value), undefined(query))


def within(
    value: float, low: float, high: float, method: str | None, bounds: tuple[float, float]
) -> Estimate:
    """An interval that stays inside the bounds and holds its value."""
    if low != low or high != high:
        return without(value, UNSTABLE)
    return Estimate(
        value, min(max(low, bounds[0]), value), max(min(high, bounds[1]), value), method
    )


def restated(estimate: Estimate, value: float, bounds: tuple[float, float]) -> Estimate:
    """With the metric's own value, from which the estimate's differs by rounding at most."""
    if estimate.reason:
        return without(value, estimate.reason)
    return within(value, *estimate[1:], bounds)


def without(value: float, reason: str) -> Estimate:
    return Estimate(value, NAN, NAN, None, reason)
