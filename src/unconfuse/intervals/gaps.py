"""Each group's rates, and the gaps between groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unconfuse.intervals.distributions import critical, normal_critical
from unconfuse.intervals.estimate import NAN, Confidence, Estimate, Estimates
from unconfuse.intervals.masks import withheld_for_masks
from unconfuse.intervals.means import Means, mean_intervals, reach
from unconfuse.intervals.proportions import KINDS, as_f1, cell_marks, is_f1, kinds_of, outcome_marks
from unconfuse.intervals.reasons import explained, within, without
from unconfuse.intervals.survey import Clustered, by_cluster, cell_means, is_plain, outcome_means
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Bools, Codes, Floats, sum_by
from unconfuse.tally.tally import PREDICTED, Measures
from unconfuse.tally.view import View

#: A rate that rests on fewer rows is in a gap only where the interval shows that there is one.
SMALL = 30
METHOD = "newcombe"


class Gap(NamedTuple):
    """Group `b` minus group `a`, by their indices."""

    a: int | None
    b: int | None
    estimate: Estimate


@withheld_for_masks
def group_rates(view: View, queries: Sequence[Query], confidence: Confidence) -> list[Estimates]:
    """For every group, each proportion or F1 of one class, or the accuracy or error rate."""
    groups, codes = view.group_codes()
    rates = []
    for query in queries:
        means = _means(view, query, codes, len(groups))
        shares = mean_intervals(means, confidence)
        plain = mean_intervals(means, confidence._replace(method="wilson"))
        shares = shares._replace(wilson=np.array((as_f1(plain) if is_f1(query) else plain)[1:3]))
        if not is_plain(view):
            # Far in the tails, a variance is no better known than the rows that it is worth.
            worth = np.atleast_2d(means.size).min(axis=0)
            shares = shares._replace(df=np.fmin(means.df, worth))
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
    A pair with a small group counts only if its interval shows a gap.
    """
    assert rates.rows is not None
    defined = (~np.isnan(rates.value)).nonzero()[0]
    is_large, count = rates.rows >= SMALL, len(defined)
    if reference is not None and reference not in defined:
        return [Gap(reference, None, without(NAN, "the reference group has no such rate"))]
    if count < 2:
        return [Gap(reference, None, without(NAN, "fewer than two groups have such a rate"))]
    choices = count * (count - 1) // 2 if reference is None else count - 1
    newcombe = _Newcombe(rates, confidence.level, choices)
    if reference is None:
        a, b = newcombe.candidates(defined, defined[is_large[defined]], end)
    else:
        b = defined[defined != reference]
        a = np.full(len(b), reference)
    low, high = newcombe.limits(a, b)
    kept = ((is_large[a] & is_large[b]) | newcombe.shows(a, b)).nonzero()[0]
    if not len(kept):
        reason = f"no two groups of {SMALL} rows can be compared, and the smaller ones show no gap"
        return [Gap(reference, None, without(NAN, reason))]
    value = rates.value[b] - rates.value[a]
    if reference is None:
        size = {"low": low, "high": high}.get(end or "", value)
        kept = kept[[np.nan_to_num(size[kept], nan=np.inf).argmax()]]

    def gap(at: int) -> Gap:
        first, second = int(a[at]), int(b[at])
        if reason := rates.reasons.get(first) or rates.reasons.get(second):
            return Gap(first, second, without(value[at], f"for one of the groups, {reason}"))
        return Gap(first, second, within(value[at], low[at], high[at], METHOD, (-1, 1)))

    return list(map(gap, kept.tolist()))


class _Newcombe:
    """Wilson's intervals of the groups' rates at Bonferroni's level, and the gaps between them."""

    @np.errstate(divide="ignore", invalid="ignore")
    def __init__(self, rates: Estimates, level: float, choices: int) -> None:
        z, higher = normal_critical(level), 1 - (1 - level) / choices
        wider = z * critical(higher, rates.df) / critical(level, rates.df)
        self.value = value = rates.value
        ends = np.array(rates[1:3]) if rates.wilson is None else rates.wilson
        distances = np.abs(ends - value)
        # Each end implies the size of the sample whose Wilson interval would end there, whatever
        # weights or clusters put it there.
        size = z * z * ends * (1 - ends) / (distances * distances)
        reaches = reach(np.array([value, 1 - value]), value * (1 - value) / size, size, wider)
        self.down, self.up = np.where(distances > 0, reaches, 0)
        self._size = np.fmin(*np.where(size > 0, size, NAN))
        self._z = normal_critical(higher)

    def limits(self, a: Codes, b: Codes) -> tuple[Floats, Floats]:
        gap, down, up = self.value[b] - self.value[a], self.down, self.up
        return gap - np.hypot(down[b], up[a]), gap + np.hypot(up[b], down[a])

    @np.errstate(divide="ignore", invalid="ignore")
    def shows(self, a: Codes, b: Codes) -> Bools:
        """Where the interval excludes 0, and the likelihood-ratio test agrees.

        Alone, Wilson's interval takes a group of one row with one error for a finding.
        """
        low, high = self.limits(a, b)
        size, value = self._size[[a, b]], self.value[[a, b]]
        pooled = (size * value).sum(axis=0) / size.sum(axis=0)
        terms = [
            own * np.log(own / both) for own, both in ((value, pooled), (1 - value, 1 - pooled))
        ]
        deviance = 2 * np.nansum(size * np.array(terms), axis=(0, 1))
        shown: Bools = ((low > 0) | (high < 0)) & (deviance > self._z**2)
        return shown

    def candidates(self, defined: Codes, large: Codes, end: str | None) -> tuple[Codes, Codes]:
        """Pairs, lower rate first: the large groups' widest, then each group with a few anchors."""
        value, down, up = self.value, self.down, self.up
        ordered = large[np.argsort(value[large], kind="stable")]
        first = [(ordered[0], ordered[-1])] if len(large) > 1 else []
        if first and end:
            first = [_highest_end(value, down, up, large, is_high=end == "high")]
        surest = _highest_end(value, down, up, defined, is_high=False)
        anchors = np.unique([*ordered[:1], *ordered[-1:], *surest])
        one, other = anchors.repeat(len(defined)), np.tile(defined, len(anchors))
        pairs = np.where(value[one] <= value[other], [one, other], [other, one])[:, one != other]
        a, b = np.concatenate([np.array(first, np.intp).reshape(-1, 2).T, pairs], axis=1)
        return a, b


def _highest_end(
    value: Floats, down: Floats, up: Floats, indices: Codes, *, is_high: bool
) -> tuple[int, int]:
    """A small group may be near the others, and yet be the one whose gap could be the largest."""
    sign, of_b, of_a = (1, up, down[indices]) if is_high else (-1, down, up[indices])
    ceilings = value + sign * of_b - np.min(value[indices] - is_high * of_a)
    best, pair = -np.inf, (0, 0)
    for b in indices[np.argsort(-ceilings[indices], kind="stable")].tolist():
        if ceilings[b] <= best:
            break
        ends = value[b] - value[indices] + sign * np.hypot(of_b[b], of_a)
        ends[indices == b] = -np.inf
        if ends.max() > best:
            best, pair = ends.max(), (int(indices[ends.argmax()]), b)
    return pair
