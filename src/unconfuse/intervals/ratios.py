"""Miettinen and Nurminen's score intervals for likelihood ratios and the odds ratio.

The table that fits a given ratio best differs from the counts by a single shift, so each limit
is found by solving for the shift at which Pearson's statistic reaches its critical value. The
classic limits are the delta method's on the log scale.
"""

from collections.abc import Callable
from math import sqrt

import numpy as np

from unconfuse.intervals.distributions import crossing, normal_critical, poisson_floors
from unconfuse.intervals.estimate import Confidence
from unconfuse.tally.arrays import Bools, Floats

METHOD, LOG, WOOLF = "miettinen-nurminen", "log", "woolf"
EMPTY_CELL = "the classic method divides by a count that is 0 here, which the default does not"
# Stands in for an empty cell, whose fitted count must still be able to grow.
_ALMOST_NONE = 1e-12
_WIDEST_LOGIT = 60.0
# The relative variance below which a factor adds next to nothing to that of a count of 1.
_STEADY = 0.1
# A proportion of fewer rows takes too few values to smooth out the jumps of another.
_HANDFUL = 5


def risk_ratio(counts: Floats, confidence: Confidence) -> tuple[Floats, Floats]:
    """The limits of a/(a+b) divided by c/(c+d), from the counts a, b, c and d."""
    if confidence.is_classic:
        return _log_limits(counts, confidence.level, is_odds=False)
    a, b, c, d = _both_ways(counts)
    b = np.maximum(b, _ALMOST_NONE)
    with np.errstate(divide="ignore", invalid="ignore"):
        first, second = b / (a + b), d / (c + d)
        shift, left = _shift(
            a, lambda shift, left: first / left + second / (c + shift), counts, confidence
        )
        lower = left / (left + b) * (c + d + shift) / (c + shift)
        return _limits(lower, a, (second / c < _STEADY) | (c + d < _HANDFUL), confidence)


def odds_ratio(counts: Floats, confidence: Confidence) -> tuple[Floats, Floats]:
    """The limits of a/b divided by c/d."""
    if confidence.is_classic:
        return _log_limits(counts, confidence.level, is_odds=True)
    a, b, c, d = _both_ways(counts)
    least, excess = np.minimum(a, d), np.abs(a - d)

    def inverses(shift: Floats, left: Floats) -> Floats:
        total: Floats = 1 / left + 1 / (left + excess) + 1 / (b + shift) + 1 / (c + shift)
        return total

    with np.errstate(divide="ignore", invalid="ignore"):
        shift, left = _shift(least, inverses, counts, confidence)
        lower = left * (left + excess) / ((b + shift) * (c + shift))
        others = 1 / (least + excess) + 1 / b + 1 / c
        return _limits(lower, least, others < _STEADY, confidence)


def log_variance(counts: Floats, *, is_odds: bool) -> Floats:
    """The variance of the logarithm of either ratio."""
    a, b, c, d = counts
    variance: Floats = (1 / counts).sum(axis=0) if is_odds else b / a / (a + b) + d / c / (c + d)
    return variance


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _log_limits(counts: Floats, level: float, *, is_odds: bool) -> tuple[Floats, Floats]:
    a, b, c, d = counts
    ratio = a * d / (b * c) if is_odds else a / (a + b) * (c + d) / c
    error = np.sqrt(log_variance(counts, is_odds=is_odds))
    factor = np.where(np.isfinite(error), np.exp(normal_critical(level) * error), np.nan)
    return ratio / factor, ratio * factor


def _both_ways(counts: Floats) -> Floats:
    """The tables and their mirror images, whose lower limits are the inverse upper ones."""
    return counts[[[0, 2], [1, 3], [2, 0], [3, 1]]]


def _shift(
    count: Floats,
    inverses: Callable[[Floats, Floats], Floats],
    counts: Floats,
    confidence: Confidence,
) -> tuple[Floats, Floats]:
    """The shift, and what it leaves of `count`. The statistic is its square times `inverses`."""
    n = counts.sum(axis=0)
    limit = normal_critical(confidence.level) ** 2 * n / np.maximum(n - 1, 1)

    def split(logit: Floats) -> tuple[Floats, Floats]:
        odds = np.exp(logit)
        left = count / (1 + odds)
        return left * odds, left

    def beyond(logit: Floats) -> Floats:
        shift, left = split(logit)
        excess: Floats = shift * shift * inverses(shift, left) - limit
        return excess

    return split(crossing(beyond, np.full_like(count, -_WIDEST_LOGIT), _WIDEST_LOGIT))


def _limits(
    lower: Floats, count: Floats, alone: Bools, confidence: Confidence
) -> tuple[Floats, Floats]:
    """`count` is the one that falls towards the lower limit, which it may decide `alone`."""
    if confidence.method is None:
        # The limit is then Wilson's, and at a count of 1 it needs the same correction.
        z = normal_critical(confidence.level)
        wilson = 1 + z * z / 2 - z * sqrt(1 + z * z / 4)
        factor = min(poisson_floors(confidence.level)[0] / wilson, 1)
        lower = np.where((count < 1.5) & alone, lower * factor, lower)
    low, inverse = np.where(count > 0, lower, 0)
    return low, 1 / inverse
