"""The ends of an interval, from a figure's values on the draws."""

import numpy as np

from unconfuse.inference.distributions import normal_critical
from unconfuse.inference.draws import ENOUGH_FOR_QUANTILES
from unconfuse.tally.arrays import Bools, Floats

_LEAST_IN_TAIL = 5
# A bias below this many standard deviations costs no coverage.
_HARMLESS_BIAS = 0.25
# The draws add the sample's bias again, and understate it where counts are small.
_BIASES = 2.5
# Beyond an end, normal draws go on for some 0.4 of the width, and folded ones for under 0.02.
_PILED = 0.06
# The greater of two equal figures overshoots twice as often as either does.
_AT_A_CORNER = 0.2


def drawn_ends(
    value: Floats,
    figures: Floats,
    tail: float,
    sturdy: Bools | bool,
    averaged: Bools | bool = False,
) -> tuple[Floats, Floats]:
    """From each value's row of draws. The ends hold the value, and allow for its bias.

    An average over several classes has all of its bias allowed for, however small.
    """
    z = normal_critical(1 - 2 * max(tail, 1e-16))
    count = figures.shape[-1]
    with np.errstate(invalid="ignore", over="ignore"):
        centre = mean = figures.mean(axis=-1)
        if count < ENOUGH_FOR_QUANTILES:
            t = z + (z**3 + z) / (4 * count)
            half = t * figures.std(axis=-1, ddof=1)
            low, high = mean - half, mean + half
        else:
            low, centre, high = _quantiles(np.sort(figures), tail, z, sturdy)
        bias = np.where(np.isfinite(value), np.where(averaged, mean, centre) - value, 0)
        harmless = np.where(averaged, 0, _HARMLESS_BIAS * (high - low) / (2 * z))
        excess = np.fmax(np.abs(bias) - harmless, 0) * _BIASES
        low, high = low - np.where(bias > 0, excess, 0), high + np.where(bias < 0, excess, 0)
    return np.minimum(low, value), np.maximum(high, value)


def _quantiles(
    ordered: Floats, tail: float, z: float, sturdy: Bools | bool
) -> tuple[Floats, Floats, Floats]:
    count = ordered.shape[-1]
    rank = max(int(tail * (count + 1)), _LEAST_IN_TAIL)
    low, centre, high = ordered[..., rank - 1], ordered[..., count // 2], ordered[..., -rank]
    least, most = ordered[..., 0], ordered[..., -1]
    if not np.all(sturdy):
        # Draws that pile up at one end have met the figure's extreme, where the truth may lie.
        near = _PILED * (high - low)
        low = np.where(sturdy | (low - least > near), low, least - (low - least) / 2)
        high = np.where(sturdy | (most - high > near), high, most + (most - high) / 2)
        wider = np.where(sturdy, 0, _AT_A_CORNER)
        low, high = low - wider * (centre - low), high + wider * (high - centre)
    if tail * (count + 1) < rank:
        stretch = z / normal_critical(1 - 2 * rank / (count + 1))
        low, high = centre - stretch * (centre - low), centre + stretch * (high - centre)
    # An undefined draw sorts last.
    return low, centre, np.where(np.isnan(most), np.nan, high)
