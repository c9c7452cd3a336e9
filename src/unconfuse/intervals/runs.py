"""Rows whose errors come in runs are not independent, so stretches of time become their clusters.

That is the method of batch means (Schmeiser 1982).
"""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from unconfuse.intervals.delta import has_few
from unconfuse.intervals.distributions import normal_tail
from unconfuse.intervals.survey import squares
from unconfuse.tally.arrays import Bools, Codes, Floats, Ints, run_starts, sum_by
from unconfuse.tally.tally import Key
from unconfuse.tally.times import Clock
from unconfuse.tally.view import View

#: Fewer and longer stretches depend less on each other, and ten cost little in width.
_MOST_STRETCHES = 10
#: With fewer days than this, stretches are made of hours.
_FEWEST_DAYS = 5
_FEWEST_EXPECTED = 5
#: The chance that independent rows are taken for runs, which only widens their intervals a little.
_FALSE_RUNS = 0.05


def with_stretches(view: View) -> View:
    """The view with stretches as its clusters, if it has none and they differ in their errors."""
    if view.cluster or not view.predicted:
        return view
    days, codes = _days_and_stretches(Clock(view), view.measures.rows)
    if has_few(count := int(codes.max(initial=0)) + 1):
        return view
    # Short runs show best by day, and a slow drift by stretch.
    p_values = [*_homogeneity(view, days), *_homogeneity(view, codes)]
    if min(p_values, default=1) * max(len(p_values), 1) >= _FALSE_RUNS:
        return view
    return view.clustered_by(Key(range(count), codes))


def _days_and_stretches(clock: Clock, rows: Ints) -> Codes:
    """Each cell's day and stretch. Stretches have about as many rows, and no time is one more."""
    days, ranks = np.unique(clock.hours // 24, return_inverse=True)
    if len(days) < _FEWEST_DAYS:
        days, ranks = np.unique(clock.hours, return_inverse=True)
    sizes = sum_by(ranks, rows[clock.is_known] * 1.0, len(days))
    stretches = _pooled(sizes, _MOST_STRETCHES)
    codes = np.array([[len(days)], [stretches.max(initial=-1) + 1]]).repeat(len(rows), axis=1)
    codes[:, clock.is_known] = ranks, stretches[ranks]
    return codes


def _pooled(sizes: Floats, parts: int) -> Ints:
    """Rising codes that join neighbours into at most so many parts of about equal size."""
    middles = sizes.cumsum() - sizes / 2
    codes: Ints = run_starts(np.floor(middles * parts / (sizes.sum() or 1))).cumsum() - 1
    return codes


def _homogeneity(view: View, codes: Codes) -> Iterator[float]:
    """The p of each model's errors by code: in all rows, and in each of two classes."""
    count = int(codes.max()) + 1
    weight, square = view.measures.weight_or_rows * 1.0, squares(view.measures) * 1.0
    strata: list[Bools | bool] = [True]
    strata += [view.actual == 0, view.actual == 1] if view.size == 2 else []
    for among in strata:
        whole, spread = (sum_by(codes, part * among, count) for part in (weight, square))
        is_used = spread > 0
        for predicted in view.predicted.values() if is_used.any() else ():
            errors = sum_by(codes, weight * (among & (predicted != view.actual)), count)
            yield _pearson(errors[is_used], whole[is_used], spread[is_used])


def _pearson(errors: Floats, whole: Floats, squares: Floats) -> float:
    """Pearson's test of equal rates, once neighbours are joined until each expects enough rows."""
    rate = errors.sum() / whole.sum()
    expected = max(min(rate, 1 - rate), 0) * whole.sum() ** 2 / squares.sum()
    codes = _pooled(whole, int(expected / _FEWEST_EXPECTED))
    if not (df := int(codes[-1])):
        return 1.0
    residuals = np.bincount(codes, errors - rate * whole)
    ratio = (residuals**2 / np.bincount(codes, squares)).sum() / (rate * (1 - rate) * df)
    # Wilson and Hilferty: the cube root of chi-squared is all but normal.
    variance = 2 / (9 * df)
    return normal_tail((ratio ** (1 / 3) - 1 + variance) / sqrt(variance))
