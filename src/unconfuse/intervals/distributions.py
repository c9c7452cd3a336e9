"""Critical values, tail areas and root finding. SciPy is loaded only for Student's t."""

from collections.abc import Callable
from functools import cache
from math import erfc, exp, inf, sqrt
from statistics import NormalDist

import numpy as np

from unconfuse.tally.arrays import Floats

_HALVINGS = 45
# NumPy takes about as long over this many numbers as over one.
_FREE = 700


@cache
def normal_critical(level: float) -> float:
    """The z of a two-sided interval."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def critical(level: float, df: Floats | float = inf) -> Floats | float:
    """The t of a two-sided interval, which is z with infinite degrees of freedom."""
    if isinstance(df, float) and df == inf:
        return normal_critical(level)
    from scipy.special import stdtrit

    return -stdtrit(np.maximum(df, 1.0), (1 - level) / 2)


def as_t(z: Floats | float, df: Floats | float) -> Floats | float:
    """The t that has the same tail area as a z."""
    if isinstance(df, float) and df == inf:
        return z
    from scipy.special import ndtr, stdtrit

    # Far in the tail a t of few degrees of freedom is too large to be squared.
    t: Floats = np.minimum(np.abs(stdtrit(np.maximum(df, 1.0), ndtr(-z))), 1e50)
    return t


def normal_tail(z: float) -> float:
    """The chance that a standard normal variable exceeds z."""
    return erfc(z / sqrt(2)) / 2


def two_sided_p(statistic: Floats, df: Floats | float) -> Floats:
    if isinstance(df, float) and df == inf:
        return np.vectorize(erfc, [float])(np.abs(statistic) / sqrt(2))  # type: ignore[no-any-return]
    from scipy.special import stdtr

    p: Floats = 2 * stdtr(np.maximum(df, 1.0), -np.abs(statistic))
    return p


@cache
def poisson_floors(level: float) -> tuple[float, float]:
    """The one-sided lower bounds on a Poisson mean after one event, and after two."""
    one = root(lambda mean: level - exp(-mean), 0, 50)
    return one, root(lambda mean: level - (1 + mean) * exp(-mean), 0, 50)


def root(beyond: Callable[[float], float], start: float, stop: float) -> float:
    """`crossing` for one number, for which NumPy is ten times too slow."""
    for _ in range(_HALVINGS + 15):
        middle = (start + stop) / 2
        start, stop = (start, middle) if beyond(middle) > 0 else (middle, stop)
    return stop


def crossing(beyond: Callable[[Floats], Floats], start: Floats, stop: Floats | float) -> Floats:
    """Where `beyond`, which is negative at `start`, turns positive on the way to `stop`.

    Few searches try many points in each round, along a new first axis, and so need fewer rounds.
    """
    bits = next((bits for bits in (5, 3) if start.size << bits <= _FREE), 1)
    parts = 1 << bits
    cuts = np.arange(1 - parts / 2, parts / 2).reshape(-1, *[1] * start.ndim)
    span, middle, width = stop - start, np.full(start.shape, 0.5), 1.0
    for _ in range(_HALVINGS // bits):
        width /= parts
        signs = np.sign(beyond(start + span * (middle + width * cuts)))
        middle -= width / 2 * np.add.reduce(signs)
    point: Floats = start + span * middle
    return point
