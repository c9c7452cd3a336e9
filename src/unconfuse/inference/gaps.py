"""Each group's rates, and the gaps between groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unconfuse.inference.design import cell_means
from unconfuse.inference.distributions import normal_critical
from unconfuse.inference.estimate import NAN, Confidence, Estimate, Estimates
from unconfuse.inference.intervals import intervals
from unconfuse.inference.means import mean_intervals, reach
from unconfuse.inference.reasons import explained, within, without
from unconfuse.inference.shares import as_f1, cell_marks, is_f1
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Floats, sum_by
from unconfuse.tally.table import PREDICTED
from unconfuse.tally.view import View

#: A rate that rests on fewer rows stays out of the gaps.
SMALL = 30
METHOD = "newcombe"


class Gap(NamedTuple):
    """Group `b` minus group `a`, by their places."""

    a: int | None
    b: int | None
    estimate: Estimate


def group_rates(view: View, queries: Sequence[Query], confidence: Confidence) -> list[Estimates]:
    """Each figure for every group. Proportions and a class's F1 are found for all at once."""
    groups, codes = view.group_codes()
    rates = []
    for query in queries:
        joins = np.ones(view.size, bool)
        marks = cell_marks(query, view.actual, view.predicted[PREDICTED], joins)
        if marks is None or query.average:
            rows = sum_by(codes, view.measures.rows, len(groups))
            rates.append(_one_by_one(view, query, confidence)._replace(rows=rows))
            continue
        shares = mean_intervals(cell_means(view, *marks, codes, len(groups)), confidence)
        rates.append(explained(as_f1(shares) if is_f1(query) else shares, query))
    return rates


def _one_by_one(view: View, query: Query, confidence: Confidence) -> Estimates:
    each = [intervals(part, [query], confidence)[0] for _, part in view.by_group()]
    value, low, high = np.array([one[:3] for one in each]).T
    method = next((one.method for one in each if one.method), None)
    reasons = {place: one.reason for place, one in enumerate(each) if one.reason}
    return Estimates(value, low, high, method, reasons)


def gaps(rates: Estimates, reference: int | None, confidence: Confidence) -> list[Gap]:
    """Between the extremes, or of each other group from a reference.

    Newcombe's intervals, made to hold at once for every pair that could have been shown.
    """
    assert rates.rows is not None
    large = ((rates.rows >= SMALL) & ~np.isnan(rates.value)).nonzero()[0]
    count = len(large)
    if reference is not None and reference not in large:
        reason = f"the reference group's rate rests on fewer than {SMALL} rows"
        return [Gap(reference, None, without(NAN, reason))]
    if count < 2:
        reason = f"fewer than two groups have a rate that rests on {SMALL} rows or more"
        return [Gap(reference, None, without(NAN, reason))]
    if reference is None:
        order = large[np.argsort(rates.value[large], kind="stable")].tolist()
        pairs, choices = [(order[0], order[-1])], count * (count - 1) // 2
    else:
        pairs, choices = [(reference, b) for b in large.tolist() if b != reference], count - 1
    down, up = _reaches(rates, confidence.level, choices)
    least = min(rates.low[large].min(), 0)

    def gap(a: int, b: int) -> Estimate:
        value = rates.value[b] - rates.value[a]
        if reason := rates.reasons.get(a) or rates.reasons.get(b):
            return without(value, f"for one of the groups, {reason}")
        low, high = value - np.hypot(down[b], up[a]), value + np.hypot(up[b], down[a])
        return within(value, low, high, METHOD, (-np.inf, np.inf) if least else (-1, 1))

    return [Gap(a, b, gap(a, b)) for a, b in pairs]


def _reaches(rates: Estimates, level: float, choices: int) -> Floats:
    """How far down and up each rate's interval would reach at Bonferroni's level.

    Each end implies the size of the sample whose Wilson interval would end there, whatever
    weights, clusters or corrections put it there.
    """
    z, wider = normal_critical(level), normal_critical(1 - (1 - level) / choices)
    value, ends = rates.value, np.array([rates.low, rates.high])
    distances = np.abs(ends - value)
    if np.any((ends < 0) | (ends > 1)):
        return distances * wider / z
    with np.errstate(divide="ignore", invalid="ignore"):
        size = z * z * ends * (1 - ends) / (distances * distances)
        reaches = reach(np.array([value, 1 - value]), value * (1 - value) / size, size, wider)
    return np.where(distances > 0, reaches, 0)
