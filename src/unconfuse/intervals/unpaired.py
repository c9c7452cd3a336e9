"""Differences between the figures of two independent samples."""

from math import hypot, isnan, sqrt

import numpy as np

from unconfuse.intervals.areas import AREAS, scored
from unconfuse.intervals.distributions import critical, normal_critical, normal_tail, two_sided_p
from unconfuse.intervals.estimate import Difference, Estimate
from unconfuse.intervals.influence import side_spread, side_units
from unconfuse.intervals.reasons import within, without
from unconfuse.metrics.scores import Scores

MOVER, DELONG = "mover", "delong-unpaired"
#: With fewer rows out of order than this, DeLong's variance is too loosely known to rely on.
_FEWEST_MISPLACED = 5


def mover(a: Estimate, b: Estimate, level: float, bounds: tuple[float, float]) -> Difference:
    """`b` minus `a`, from their own intervals (Zou and Donner). For proportions it is Newcombe's.

    The p value takes its standard error from the end that faces 0, so the two agree.
    """
    value = b.value - a.value
    if isnan(value) or isnan(a.low) or isnan(b.low):
        reason = a.reason or b.reason or "it is infinite for both"
        return Difference(without(value, f"for one of the models, {reason}"))
    down = hypot(b.value - b.low, a.high - a.value)
    up = hypot(b.high - b.value, a.value - a.low)
    span = bounds[1] - bounds[0]
    estimate = within(value, value - down, value + up, MOVER, (-span, span))
    if estimate.reason:
        return Difference(estimate)
    reach = down if value > 0 else up
    if not (value and reach):
        return Difference(estimate, 0.0 if value else 1.0)
    return Difference(estimate, 2 * normal_tail(normal_critical(level) * abs(value) / reach))


def auc_difference(a: Scores, b: Scores, level: float) -> Difference | None:
    """DeLong's variances, added, with Welch's degrees of freedom. None if they are unreliable."""
    areas, variances, freedoms = [], [], []
    for sample in (a, b):
        ranking, area = sample.ranking, AREAS["roc_auc"]
        auc, cells = area.value(ranking), scored(sample.view, ranking)
        if isnan(auc) or min(auc, 1 - auc) * min(side_units(cells)) < _FEWEST_MISPLACED:
            return None
        spread = side_spread(cells, area.influences(ranking, auc))
        if not (spread.df and spread.variance):
            return None
        areas.append(auc)
        variances.append(spread.variance)
        freedoms.append(min(spread.df, sample.view.n - 1))
    value, error = areas[1] - areas[0], sqrt(sum(variances))
    df = error**4 / sum(one**2 / own for one, own in zip(variances, freedoms, strict=True))
    half, p = float(critical(level, df)) * error, float(two_sided_p(np.array(value / error), df))
    return Difference(within(value, value - half, value + half, DELONG, (-1, 1)), p)
