"""How many cases a study of one proportion needs, by the interval or the test that reports use."""

from bisect import bisect_left
from math import sqrt
from statistics import NormalDist

import numpy as np

from unconfuse.errors import InputError
from unconfuse.intervals.distributions import normal_critical
from unconfuse.intervals.estimate import Confidence, Estimate
from unconfuse.intervals.means import Means, mean_intervals
from unconfuse.tally.arrays import Floats, Ints

MOST_CASES = 10_000_000


def expected_interval(rate: float, cases: int, confidence: Confidence) -> Estimate:
    """The interval of a study that observes exactly this rate."""
    means = Means.counted(np.array([rate * cases]), np.array([cases]))
    return mean_intervals(means, confidence).at(0)._replace(value=rate)


def cases_for_width(rate: float, width: float, confidence: Confidence) -> int:
    def is_enough(cases: int) -> bool:
        interval = expected_interval(rate, cases, confidence)
        return interval.high - interval.low <= width

    return _within_reach(1 + bisect_left(range(1, MOST_CASES + 1), True, key=is_enough))


def exact_power(rate: float, limit: float, cases: Ints, level: float) -> tuple[Floats, Ints]:
    """The chance that Clopper and Pearson's lower end lies above the limit, and the most misses
    with which it does. That is -1 where it never does."""
    from scipy.special import bdtr, bdtrik

    tail = (1 - level) / 2
    near = np.nan_to_num(bdtrik(tail, cases, 1 - limit)).round().astype(np.int64)
    misses = near - (bdtr(near, cases, 1 - limit) > tail)
    return np.where(misses < 0, 0, bdtr(misses.clip(0), cases, 1 - rate)), misses


def cases_for_power(rate: float, limit: float, power: float, level: float) -> int:
    """The size from which all larger ones have the power, which rises in a sawtooth."""
    spread = normal_critical(level) * sqrt(limit * (1 - limit))
    spread += NormalDist().inv_cdf(power) * sqrt(rate * (1 - rate))
    about = _within_reach(round((max(spread, 0) / (rate - limit)) ** 2))
    # Skew and whole counts move the normal answer by a few times 1 / (rate - limit).
    margin = round(min(30 / (rate - limit), 3 * about + 1000))
    sizes = np.arange(max(about - margin, 1), about + margin)
    short = sizes[exact_power(rate, limit, sizes, level)[0] < power]
    return int(short[-1] + 1 if len(short) else sizes[0])


def _within_reach(cases: int) -> int:
    if cases > MOST_CASES:
        raise InputError(f"That takes more than {MOST_CASES:,} cases.", "Ask for less.")
    return cases
