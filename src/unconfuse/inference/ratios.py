"""Miettinen and Nurminen's score intervals for likelihood ratios and the odds ratio.

The table that fits a given ratio best differs from the counts by a single shift, so each limit
is found by solving for the shift at which Pearson's statistic reaches its critical value.
"""

import numpy as np

from unconfuse.inference.distributions import crossing, normal_critical
from unconfuse.tally.arrays import Floats

METHOD = "miettinen-nurminen"
# Stands in for an empty cell, whose fitted count must still be able to grow.
_ALMOST_NONE = 1e-12
_WIDEST_LOGIT = 60.0


def risk_ratio(
    hits: Floats, misses: Floats, other_hits: Floats, other_misses: Floats, level: float
) -> tuple[Floats, Floats]:
    """The limits of one proportion divided by another."""
    a, b, c, d, limit = _both_ways(hits, misses, other_hits, other_misses, level)
    b = np.maximum(b, _ALMOST_NONE)
    first, second = b / (a + b), d / (c + d)

    def beyond(logit: Floats) -> Floats:
        shift, left = _split(a, logit)
        return shift * shift * (first / left + second / (c + shift)) - limit

    with np.errstate(divide="ignore", invalid="ignore"):
        shift, left = _split(a, crossing(beyond, np.full_like(a, -_WIDEST_LOGIT), _WIDEST_LOGIT))
        return _limits(left / (left + b) * (c + d + shift) / (c + shift), a)


def odds_ratio(
    hits: Floats, misses: Floats, other_hits: Floats, other_misses: Floats, level: float
) -> tuple[Floats, Floats]:
    a, b, c, d, limit = _both_ways(hits, misses, other_hits, other_misses, level)
    least, excess = np.minimum(a, d), np.abs(a - d)

    def beyond(logit: Floats) -> Floats:
        shift, left = _split(least, logit)
        inverses = 1 / left + 1 / (left + excess) + 1 / (b + shift) + 1 / (c + shift)
        return shift * shift * inverses - limit

    with np.errstate(divide="ignore", invalid="ignore"):
        logit = crossing(beyond, np.full_like(a, -_WIDEST_LOGIT), _WIDEST_LOGIT)
        shift, left = _split(least, logit)
        return _limits(left * (left + excess) / ((b + shift) * (c + shift)), least)


def _both_ways(a: Floats, b: Floats, c: Floats, d: Floats, level: float) -> tuple[Floats, ...]:
    """The tables and their mirror images, whose lower limits are the inverse upper ones."""
    n = a + b + c + d
    limit = normal_critical(level) ** 2 * n / np.maximum(n - 1, 1)
    return np.array([a, c]), np.array([b, d]), np.array([c, a]), np.array([d, b]), limit


def _split(count: Floats, logit: Floats) -> tuple[Floats, Floats]:
    """The shift and what it leaves of a count, each with all its digits."""
    odds = np.exp(logit)
    left = count / (1 + odds)
    return left * odds, left


def _limits(lower: Floats, count: Floats) -> tuple[Floats, Floats]:
    low, inverse = np.where(count > 0, lower, 0)
    return low, 1 / inverse
