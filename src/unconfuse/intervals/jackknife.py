"""A paired test for a figure that has no formula for its variance: leave out a part at a time."""

from math import sqrt

import numpy as np

from unconfuse.intervals.distributions import critical, two_sided_p
from unconfuse.intervals.estimate import Difference, Estimate
from unconfuse.intervals.reasons import within
from unconfuse.tally.arrays import Floats

#: The clusters are dealt into this many parts.
PARTS = 20


def jackknife_difference(value: float, without_each: Floats, level: float) -> Difference:
    """Of two figures from 0 to 1, given their difference without each part of the clusters."""
    df = len(without_each) - 1.0
    error = sqrt(df * without_each.var())
    if not error > 1e-12:
        return Difference(Estimate(value, reason="these rows show no spread to measure it by"))
    half, p = float(critical(level, df)) * error, two_sided_p(np.array(value / error), df)
    return Difference(within(value, value - half, value + half, "jackknife", (-1, 1)), float(p))
