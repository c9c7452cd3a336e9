"""Each group's rates, and the gaps between groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unconfuse.inference.design import Clustered, by_cluster, cell_means, is_plain, outcome_means
from unconfuse.inference.distributions import critical, normal_critical
from unconfuse.inference.estimate import NAN, Confidence, Estimate, Estimates
from unconfuse.inference.means import Means, mean_intervals, reach
from unconfuse.inference.reasons import explained, within, without
from unconfuse.inference.shares import KINDS, as_f1, cell_marks, is_f1, kinds_of, outcome_marks
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Codes, Floats, sum_by
from unconfuse.tally.table import PREDICTED, Measures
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
    """For every group, each proportion or F1 of one class, or the accuracy or error rate."""
    groups, codes = view.group_codes()
    rates = []
    for query in queries:
        means = _means(view, query, codes, len(groups))
        shares = mean_intervals(means, confidence)
        if not is_plain(view):
            # Far in the tails, a variance is no better known than the rows that it is worth.
            worth = np.atleast_2d(means.size).min(axis=0)
            shares = shares._replace(freedom=np.fmin(means.freedom, worth))
        rates.append(explained(as_f1(shares) if is_f1(query) else shares, query))
    return rates


def _means(view: View, query: Query, codes: Codes, size: int) -> Means:
    actual, predicted = view.actual, view.predicted[PREDICTED]
    cells = None if query.average else cell_marks(query, actual, predicted, view.present())
    if cells is None:
        raise ValueError(f"{query.metric.name} is not a rate of a group's rows")
    marks = outcome_marks(query)
    sampled = sum_by(codes, view.measures.rows, size)
    if query.place is None or marks is None:
        return cell_means(view, *cells, codes, size, sampled)
    kinds = kinds_of(actual, predicted, query.place, view.size)
    summed = view.measures.summed(kinds * size + codes, KINDS * size)
    measures = Measures._make(None if one is None else one.reshape(KINDS, size) for one in summed)

    def clustered(mean: Floats) -> Clustered:
        return by_cluster(view, cells.hits - mean[codes], cells.among, codes, size)

    return outcome_means(marks, measures, view.cluster and clustered, sampled)


def gaps(
    rates: Estimates, reference: int | None, confidence: Confidence, end: str | None = None
) -> list[Gap]:
    """Between the extremes, or of each other group from a reference.

    With an `end`, "low" or "high", the extremes are the pair whose interval has the highest such.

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
    if end and reference is None:
        pairs = [_highest_end(rates.value, down, up, large, is_high=end == "high")]

    def gap(a: int, b: int) -> Estimate:
        value = rates.value[b] - rates.value[a]
        if reason := rates.reasons.get(a) or rates.reasons.get(b):
            return without(value, f"for one of the groups, {reason}")
        low, high = value - np.hypot(down[b], up[a]), value + np.hypot(up[b], down[a])
        return within(value, low, high, METHOD, (-1, 1))

    return [Gap(a, b, gap(a, b)) for a, b in pairs]


def _highest_end(
    value: Floats, down: Floats, up: Floats, places: Codes, *, is_high: bool
) -> tuple[int, int]:
    """A small group may be near the others, and yet be the one whose gap could be the largest."""
    sign, of_b, of_a = (1, up, down[places]) if is_high else (-1, down, up[places])
    ceilings = value + sign * of_b - np.min(value[places] - is_high * of_a)
    best, pair = -np.inf, (0, 0)
    for b in places[np.argsort(-ceilings[places], kind="stable")].tolist():
        if ceilings[b] <= best:
            break
        ends = value[b] - value[places] + sign * np.hypot(of_b[b], of_a)
        ends[places == b] = -np.inf
        if ends.max() > best:
            best, pair = ends.max(), (int(places[ends.argmax()]), b)
    return pair


def _reaches(rates: Estimates, level: float, choices: int) -> Floats:
    """How far down and up each rate's interval would reach at Bonferroni's level.

    Each end implies the size of the sample whose Wilson interval would end there, whatever
    weights, clusters or corrections put it there.
    """
    z, higher = normal_critical(level), 1 - (1 - level) / choices
    wider = z * critical(higher, rates.freedom) / critical(level, rates.freedom)
    value, ends = rates.value, np.array([rates.low, rates.high])
    distances = np.abs(ends - value)
    with np.errstate(divide="ignore", invalid="ignore"):
        size = z * z * ends * (1 - ends) / (distances * distances)
        reaches = reach(np.array([value, 1 - value]), value * (1 - value) / size, size, wider)
    return np.where(distances > 0, reaches, 0)
