"""Rows whose errors come in runs are not independent, so stretches of time become their clusters.

That is the method of batch means (Schmeiser 1982).
"""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from unconfuse.intervals.delta import has_few
from unconfuse.intervals.distributions import normal_tail
from unconfuse.intervals.survey import squares
from unconfuse.tally.arrays import Bools, Codes, sum_by
from unconfuse.tally.periods import Clock
from unconfuse.tally.tally import Key
from unconfuse.tally.view import View

#: Fewer and longer stretches depend less on each other, and ten cost little in width.
_MOST_STRETCHES = 10
#: With fewer days than this, stretches are made of hours.
_FEWEST_DAYS = 5
#: The chance that independent rows are taken for runs, which only widens their intervals a little.
_FALSE_RUNS = 0.05


def without_stretches(view: View) -> View:
    """The view with no clusters but the user's own."""
    return _clustered(view, None) if view.has_stretches else view


def with_stretches(view: View) -> View:
    """The view with stretches as its clusters, if it has none and they differ in their errors."""
    if view.cluster or not view.predicted:
        return view
    days, codes = _days_and_stretches(Clock(view))
    if has_few(count := int(codes.max(initial=0)) + 1):
        return view
    # Short runs show best by day, and a slow drift by stretch.
    p_values = [*_homogeneity(view, days), *_homogeneity(view, codes)]
    if min(p_values, default=1) * max(len(p_values), 1) >= _FALSE_RUNS:
        return view
    return _clustered(view, Key(range(count), codes))


def _clustered(view: View, cluster: Key | None) -> View:
    fine = view.unfolded and view.unfolded._replace(cluster=cluster)
    return view._replace(cluster=cluster, unfolded=fine)


def _days_and_stretches(clock: Clock) -> Codes:
    """Each cell's day and stretch. Stretches have about as many days, and no time is one more."""
    days, ranks = np.unique(clock.hours // 24, return_inverse=True)
    if len(days) < _FEWEST_DAYS:
        days, ranks = np.unique(clock.hours, return_inverse=True)
    count = min(len(days), _MOST_STRETCHES)
    codes = np.array([[len(days)], [count]]).repeat(len(clock.is_known), axis=1)
    codes[:, clock.is_known] = ranks, ranks * count // max(len(days), 1)
    return codes


def _homogeneity(view: View, codes: Codes) -> Iterator[float]:
    """Pearson's p for each model's errors by code: in all rows, and in each of two classes."""
    count = int(codes.max()) + 1
    weight, square = view.measures.weight_or_rows * 1.0, squares(view.measures) * 1.0
    strata: list[Bools | bool] = [True]
    strata += [view.actual == 0, view.actual == 1] if view.size == 2 else []
    for among in strata:
        whole, spread = (sum_by(codes, part * among, count) for part in (weight, square))
        is_used = spread > 0
        df = np.count_nonzero(is_used) - 1
        for predicted in view.predicted.values() if df > 0 else ():
            errors = sum_by(codes, weight * (among & (predicted != view.actual)), count)
            if 0 < (rate := errors.sum() / whole.sum()) < 1:
                residuals = (errors - rate * whole)[is_used]
                ratio = (residuals**2 / spread[is_used]).sum() / (rate * (1 - rate) * df)
                # Wilson and Hilferty: the cube root of chi-squared is all but normal.
                variance = 2 / (9 * df)
                yield normal_tail((ratio ** (1 / 3) - 1 + variance) / sqrt(variance))
