"""Score intervals for the mean of values from 0 to 1. For a proportion that is Wilson's."""

from math import inf
from typing import NamedTuple

import numpy as np

from unconfuse.intervals.distributions import critical, normal_critical, poisson_floors
from unconfuse.intervals.estimate import NAN, Confidence, Estimates
from unconfuse.tally.arrays import Array, Floats, Ints

ONE_CLUSTER = "its rows all come from one cluster"


class Means(NamedTuple):
    """Estimated means, and how much each is known to."""

    value: Floats
    variance: Floats
    #: How many independent rows of equal weight each is worth: in all, or at each end.
    size: Floats
    rows: Ints
    #: Of the variance, where weights or clusters make it an estimate. 0 leaves no interval.
    df: Floats | float = inf
    #: With weights or clusters, what the rows are worth by their weights alone, as for `size`.
    units: Floats | None = None
    #: How many times greater clusters make the variance.
    design_effect: Floats | float = 1.0

    @classmethod
    def counted(cls, part: Array, whole: Array) -> "Means":
        """Proportions of independent rows."""
        size = whole.astype(float)
        with np.errstate(divide="ignore", invalid="ignore"):
            value = part / size
            return cls(value, value * ((whole - part) / size) / size, size, whole)


def reach(room: Floats, variance: Floats, size: Floats, z: Floats | float) -> Floats:
    """How far a mean may lie from its estimate, towards a bound that is `room` away.

    The score test, taking the variance that there would be if enough rows lay at the bound to
    move the mean that far.
    """
    square = z * z
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        steep = 1 + square / size
        half = square * (room / size - variance / room) / 2
        distance = (half + np.sqrt(half * half + steep * square * variance)) / steep
    return np.fmin(distance, room)


def mean_intervals(means: Means, confidence: Confidence, method: str = "wilson") -> Estimates:
    """The plain and the exact method apply to proportions, which `method` leaves as Wilson's."""
    chosen = confidence.method if method == "wilson" else None
    rooms = np.array([means.value, 1 - means.value])
    corrected = None
    if chosen in ("exact", "classic"):
        reaches = _exact_reaches(rooms, means, confidence.level)
        method = "exact" if means.units is None else "korn-graubard"
    else:
        reaches = reach(rooms, means.variance, means.size, critical(confidence.level, means.df))
        if means.units is not None:
            # Seeing a few light errors must not rule out more than seeing none would.
            unseen = unseen_share(means.units, confidence.level)
            reaches = np.maximum(reaches, unseen - rooms[::-1])
        if chosen is None:
            plain, reaches = reaches, _allowing_for_few(reaches, rooms, means, confidence.level)
            corrected = (reaches[0] > plain[0]) | (reaches[1] > plain[1])
    low, high = means.value - reaches[0], np.minimum(means.value + reaches[1], 1)
    ends = Estimates(means.value, low, high, method, {}, means.rows, corrected=corrected)
    if means.units is None:
        return ends
    return withheld(ends, (means.df == 0) & ~np.isnan(means.value), ONE_CLUSTER)


def unseen_share(size: Floats, level: float) -> Floats:
    """The highest share that something may have, and yet not occur among `size` rows."""
    square = normal_critical(level) ** 2
    return square / (size + square)


def withheld(estimates: Estimates, where: Array, reason: str) -> Estimates:
    """With no interval at some indices, and the reason for that."""
    if not np.count_nonzero(where):
        return estimates
    return estimates._replace(
        low=np.where(where, NAN, estimates.low),
        high=np.where(where, NAN, estimates.high),
        reasons={**estimates.reasons, **dict.fromkeys(where.nonzero()[0].tolist(), reason)},
    )


def _allowing_for_few(reaches: Floats, rooms: Floats, means: Means, level: float) -> Floats:
    """Brown, Cai and DasGupta's Poisson bound, where a count is 1 or 2."""
    with np.errstate(divide="ignore", invalid="ignore"):
        counts = rooms * np.fmax(rooms[0] * rooms[1] / means.variance, means.size)
    few = (counts < 2.5) & (counts > 0)
    if not np.count_nonzero(few):
        return reaches
    one, two = poisson_floors(level)
    kept = np.where(counts < 1.5, one, two / 2)
    return np.where(few, np.maximum(reaches, rooms * (1 - kept)), reaches)


def _exact_reaches(rooms: Floats, means: Means, level: float) -> Floats:
    """Clopper and Pearson's, on Korn and Graubard's size where the rows are not independent."""
    from scipy.special import betaincinv

    size = means.size
    if means.units is not None:
        with np.errstate(divide="ignore", invalid="ignore"):
            effective = np.minimum(rooms[0] * rooms[1] / means.variance, means.rows)
        df = np.maximum(means.rows - 1.0, means.df)
        size = np.where(means.variance > 0, effective, means.units)
        size = size * (critical(level, df) / critical(level, means.df)) ** 2
    nearest = betaincinv(rooms * size, rooms[::-1] * size + 1, (1 - level) / 2)
    return np.where(rooms > 0, rooms - nearest, 0)
