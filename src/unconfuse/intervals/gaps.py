"""Each group's rates, and the gaps between groups or other independent samples."""

from abc import ABC, abstractmethod
from functools import partial
from typing import NamedTuple

import numpy as np

from unconfuse.intervals.distributions import as_t, critical, crossing, normal_critical, two_sided_p
from unconfuse.intervals.estimate import NAN, SMALL, Confidence, Difference, Estimate, Estimates
from unconfuse.intervals.means import Means, mean_intervals, reach
from unconfuse.intervals.proportions import KINDS, as_f1, cell_marks, is_f1, kinds_of, outcome_marks
from unconfuse.intervals.reasons import NO_SPREAD, explained, withheld_for_masks, within, without
from unconfuse.intervals.survey import (
    Clustered,
    by_cluster,
    cell_means,
    is_plain,
    outcome_means,
    squares,
)
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Bools, Codes, Floats, sum_by, unique
from unconfuse.tally.tally import PREDICTED, Measures
from unconfuse.tally.view import View

METHOD, DELONG_UNPAIRED = "newcombe", "delong-unpaired"
# Beyond this many standard errors a p value is too small for a float.
_FARTHEST = 37.0
# The reach of a group with no interval. It is finite so that sums of reaches stay defined.
_UNKNOWN = 1e100


class Gap(NamedTuple):
    """Group `b` minus group `a`, by their indices."""

    a: int | None
    b: int | None
    estimate: Estimate
    #: Of this pair alone, and allowing for every pair, as the interval does.
    p: float = NAN
    p_adjusted: float = NAN


@withheld_for_masks
def group_rates(view: View, query: Query, confidence: Confidence) -> Estimates:
    """For every group, a proportion or F1 of one class, or the accuracy or error rate."""
    groups, codes = view.group_codes()
    means = _means(view, query, codes, len(groups))
    shares = mean_intervals(means, confidence)
    plain = shares
    if shares.corrected is None or np.count_nonzero(shares.corrected):
        plain = mean_intervals(means, confidence._replace(method="wilson"))
    shares = shares._replace(wilson=np.array((as_f1(plain) if is_f1(query) else plain)[1:3]))
    if not is_plain(view):
        # Far in the tails, a variance is no better known than the rows that it is worth.
        worth = np.atleast_2d(means.size).min(axis=0)
        shares = shares._replace(df=np.fmin(means.df, worth))
    if view.cluster:
        shares = shares._replace(sharing=partial(_sharing, view, query, codes, means))
    shares = as_f1(shares) if is_f1(query) else shares
    if confidence.is_classic and is_f1(query):
        from unconfuse.intervals.groups import group_intervals

        [own] = group_intervals(view, [query], confidence)
        shares = own._replace(rows=shares.rows, df=shares.df, wilson=shares.wilson)
    return explained(shares, query)


def _means(view: View, query: Query, codes: Codes, size: int) -> Means:
    actual, predicted = view.actual, view.predicted[PREDICTED]
    cells = None if query.average else cell_marks(query, actual, predicted, view.present())
    if cells is None:
        raise ValueError(f"{query.metric.name} is not a rate of a group's rows")
    marks = outcome_marks(query)
    sampled = sum_by(codes, view.measures.rows, size)
    if query.class_index is None or marks is None:
        return cell_means(view, *cells, codes, size, sampled)
    kinds = kinds_of(actual, predicted, query.class_index, view.size)
    summed = view.measures.summed(kinds * size + codes, KINDS * size)
    measures = Measures._make(None if one is None else one.reshape(KINDS, size) for one in summed)

    def clustered(mean: Floats) -> Clustered:
        return by_cluster(view, cells.hits - mean[codes], cells.among, codes, size)

    return outcome_means(marks, measures, view.cluster and clustered, sampled)


@np.errstate(divide="ignore", invalid="ignore")
def _sharing(view: View, query: Query, codes: Codes, means: Means, a: Codes, b: Codes) -> Floats:
    """What a cluster does to both groups cancels in their gap, down to that of independent rows."""
    from scipy.sparse import csr_array

    cells = cell_marks(query, view.actual, view.predicted[PREDICTED], view.present())
    assert view.cluster is not None
    assert cells is not None
    weight, size = view.measures.weight_or_rows, len(means.value)
    totals = sum_by(codes, weight * cells.among, size)
    influence = np.nan_to_num((cells.hits - means.value[codes]) * cells.among / totals[codes])
    independent = sum_by(codes, influence * influence * squares(view.measures), size)
    unbiased = np.sqrt(1 + 1 / np.maximum(np.broadcast_to(means.df, size), 1))
    sums = csr_array((influence * weight * unbiased[codes], (codes, view.cluster.codes)))
    # Pairs have few different groups on one side or the other, so few rows are multiplied.
    is_turned = np.bincount(a, minlength=size)[a] < np.bincount(b, minlength=size)[b]
    anchors, rows = np.unique(np.where(is_turned, b, a), return_inverse=True)
    shared = (sums[anchors] @ sums.T).toarray()[rows, np.where(is_turned, a, b)]
    apart = means.variance[a] + means.variance[b]
    factor = apart / np.maximum(apart - 2 * shared, independent[a] + independent[b])
    return np.where(factor > 0, factor, 1)


def with_errors(estimates: Estimates, level: float) -> Estimates:
    """Groups' figures, with the standard errors that the ends of their intervals imply."""
    with np.errstate(invalid="ignore"):
        errors = np.abs(np.array(estimates[1:3]) - estimates.value) / normal_critical(level)
    return estimates._replace(errors=np.where(errors.any(axis=0), errors, NAN))


def gaps(
    figures: Estimates,
    reference: int | None,
    confidence: Confidence,
    end: str | None = None,
    span: float = 1,
) -> list[Gap]:
    """Between the extremes, or of each other group from a reference.

    With an `end`, "low" or "high", the extremes are the pair whose interval has the highest such.
    The figures are rates, unless they have `errors`. No gap can be wider than `span`.

    The intervals hold at once for every pair that could have been shown. A pair with a small
    group counts only if its interval shows a gap.
    """
    assert figures.rows is not None
    is_rate, defined = figures.errors is None, np.isfinite(figures.value).nonzero()[0]
    is_large, count, noun = figures.rows >= SMALL, len(defined), "rate" if is_rate else "figure"
    if reference is not None and reference not in defined:
        return [Gap(reference, None, without(NAN, f"the reference group has no such {noun}"))]
    if count < 2:
        return [Gap(reference, None, without(NAN, f"fewer than two groups have such a {noun}"))]
    choices = count * (count - 1) // 2 if reference is None else count - 1
    pairs = (_Newcombe if is_rate else _Mover)(figures, confidence.level, choices)
    if not is_rate and np.count_nonzero(is_large[defined]) < 2:
        is_large = ~np.isnan(figures.low)
    if reference is None:
        a, b = pairs.candidates(defined, defined[is_large[defined]], end)
    else:
        b = defined[defined != reference]
        a = np.full(len(b), reference)
    kept = (is_large[a] & is_large[b]) | pairs.shows(a, b)
    if not kept.any():
        reason = f"no two groups of {SMALL} rows can be compared, and the smaller ones show no gap"
        return [Gap(reference, None, without(NAN, reason))]
    a, b = a[kept], b[kept]
    value, (low, high) = figures.value[b] - figures.value[a], pairs.limits(a, b)
    if reference is None:
        size = {"low": low, "high": high}.get(end or "", value)
        widest = [np.nan_to_num(size, nan=np.inf).argmax()]
        a, b, value, low, high = a[widest], b[widest], value[widest], low[widest], high[widest]
    p = pairs.p(a, b).tolist()

    def gap(at: int) -> Gap:
        first, second = int(a[at]), int(b[at])
        reason = figures.reasons.get(first) or figures.reasons.get(second)
        if reason or np.isnan(low[at]):
            why = f"for one of the groups, {reason or NO_SPREAD}"
            return Gap(first, second, without(value[at], why))
        estimate = within(value[at], low[at], high[at], pairs.method, (-span, span))
        return Gap(first, second, estimate, p[at], min(p[at] * choices, 1))

    return list(map(gap, range(len(a))))


def unpaired_differences(
    figures: Estimates, a: Codes, b: Codes, level: float, span: float = 1
) -> list[Difference]:
    """`b` minus `a`, for pairs of independent samples that were chosen beforehand."""
    figures = with_errors(figures, level) if figures.errors is None else figures
    pairs = _Mover(figures, level, 1)
    with np.errstate(invalid="ignore"):
        value, (low, high) = figures.value[b] - figures.value[a], pairs.limits(a, b)
        p = pairs.p(a, b).tolist()

    def difference(at: int) -> Difference:
        if np.isnan(value[at] + low[at]):
            reason = figures.reasons.get(a[at]) or figures.reasons.get(b[at])
            reason = reason or (NO_SPREAD if np.isfinite(value[at]) else "it is infinite")
            return Difference(without(value[at], f"for one of the models, {reason}"))
        estimate = within(value[at], low[at], high[at], pairs.method, (-span, span))
        return Difference(estimate, NAN if estimate.reason else p[at])

    return list(map(difference, range(len(a))))


class _PairwiseGaps(ABC):
    """Gaps at Bonferroni's level, from how far each group's own figure may lie down and up."""

    method: str
    down: Floats
    up: Floats

    def __init__(self, figures: Estimates, level: float, choices: int) -> None:
        self.value, self._df = figures.value, figures.df
        self._level = 1 - (1 - level) / choices
        self._z = normal_critical(self._level)

    @abstractmethod
    def limits(self, a: Codes, b: Codes) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def p(self, a: Codes, b: Codes) -> Floats:
        """Of each pair alone: one minus the level at which its interval would end at 0."""

    def shows(self, a: Codes, b: Codes) -> Bools:
        low, high = self.limits(a, b)
        return (low > 0) | (high < 0)

    def candidates(self, defined: Codes, large: Codes, end: str | None) -> tuple[Codes, Codes]:
        """Pairs, lower rate first: the large groups' widest, then each group with a few anchors."""
        value, down, up = self.value, self.down, self.up
        ordered = large[np.argsort(value[large], kind="stable")]
        first = [(ordered[0], ordered[-1])] if len(large) > 1 else []
        if first and end:
            first = [_highest_end(value, down, up, large, is_high=end == "high")]
        surest = _highest_end(value, down, up, defined, is_high=False)
        anchors = unique(np.array([*ordered[:1], *ordered[-1:], *surest]))
        one, other = anchors.repeat(len(defined)), np.tile(defined, len(anchors))
        pairs = np.where(value[one] <= value[other], [one, other], [other, one])[:, one != other]
        a, b = np.concatenate([np.array(first, np.intp).reshape(-1, 2).T, pairs], axis=1)
        return a, b


class _Newcombe(_PairwiseGaps):
    """From Wilson's intervals of the groups' rates."""

    method = METHOD

    @np.errstate(divide="ignore", invalid="ignore")
    def __init__(self, rates: Estimates, level: float, choices: int) -> None:
        super().__init__(rates, level, choices)
        z = normal_critical(level)
        ends = np.array(rates[1:3]) if rates.wilson is None else rates.wilson
        distances = np.abs(ends - self.value)
        # Each end implies the size of the sample whose Wilson interval would end there, whatever
        # weights or clusters put it there.
        self._sizes = np.where(distances > 0, z * z * ends * (1 - ends) / distances**2, NAN)
        self._scale = np.broadcast_to(z / critical(level, rates.df), self.value.shape)
        self._sharing = rates.sharing or (lambda *_: np.ones(1))
        self.down, self.up = (self._reach(side, slice(None), self._z) for side in (0, 1))

    @np.errstate(divide="ignore", invalid="ignore")
    def _reach(
        self, side: int, groups: Codes | slice, z: Floats | float, factor: Floats | float = 1.0
    ) -> Floats:
        value, size = self.value[groups], self._sizes[side, groups] * factor
        t = as_t(z, self._df if isinstance(self._df, float) else self._df[groups])
        room, variance = 1 - value if side else value, value * (1 - value) / size
        return np.where(np.isnan(size), 0, reach(room, variance, size, t * self._scale[groups]))

    def _joined(self, falling: Codes, rising: Codes, z: Floats | float, factor: Floats) -> Floats:
        """How far a gap may move as one group's rate falls and the other's rises."""
        down, up = self._reach(0, falling, z, factor), self._reach(1, rising, z, factor)
        joined: Floats = np.hypot(down, up)
        return joined

    def limits(self, a: Codes, b: Codes) -> tuple[Floats, Floats]:
        gap, factor = self.value[b] - self.value[a], self._sharing(a, b)
        return gap - self._joined(b, a, self._z, factor), gap + self._joined(a, b, self._z, factor)

    def p(self, a: Codes, b: Codes) -> Floats:
        lower, higher = np.where(self.value[a] <= self.value[b], [a, b], [b, a])
        gap, factor = self.value[higher] - self.value[lower], self._sharing(a, b)

        def beyond(z: Floats) -> Floats:
            excess: Floats = self._joined(higher, lower, z, factor) - gap
            return excess

        return two_sided_p(np.where(gap > 0, crossing(beyond, 0 * gap, _FARTHEST), 0), np.inf)

    @np.errstate(divide="ignore", invalid="ignore")
    def shows(self, a: Codes, b: Codes) -> Bools:
        """Where the interval excludes 0, and the likelihood-ratio test agrees.

        Alone, Wilson's interval takes a group of one row with one error for a finding.
        """
        size = np.fmin(*np.where(self._sizes > 0, self._sizes, NAN))[[a, b]] * self._sharing(a, b)
        value = self.value[[a, b]]
        pooled = (size * value).sum(axis=0) / size.sum(axis=0)
        terms = [
            own * np.log(own / both) for own, both in ((value, pooled), (1 - value, 1 - pooled))
        ]
        deviance = 2 * np.nansum(size * np.array(terms), axis=(0, 1))
        shown: Bools = super().shows(a, b) & (deviance > self._z**2)
        return shown


class _Mover(_PairwiseGaps):
    """Zou and Donner's sum of two groups' squared errors, with Welch's degrees of freedom.

    On DeLong's errors it is his unpaired test.
    """

    def __init__(self, figures: Estimates, level: float, choices: int) -> None:
        super().__init__(figures, level, choices)
        assert figures.errors is not None
        self.method = DELONG_UNPAIRED if str(figures.method).startswith("delong") else "mover"
        self._errors = np.where(np.isnan(figures.low), NAN, figures.errors)
        self.down, self.up = np.nan_to_num(self._z * self._errors, nan=_UNKNOWN, posinf=_UNKNOWN)

    @np.errstate(divide="ignore", invalid="ignore")
    def _joined(self, falling: Codes, rising: Codes) -> tuple[Floats, Floats | float]:
        """The error of a gap as one group's figure falls and the other's rises, and its df."""
        parts = np.array([self._errors[0, falling], self._errors[1, rising]]) ** 2
        variance = parts.sum(axis=0)
        if isinstance(self._df, float):
            return np.sqrt(variance), self._df
        welch = variance**2 / (parts * parts / self._df[[falling, rising]]).sum(axis=0)
        return np.sqrt(variance), np.where(variance > 0, welch, 1)

    def limits(self, a: Codes, b: Codes) -> tuple[Floats, Floats]:
        gap, ends = self.value[b] - self.value[a], (self._joined(b, a), self._joined(a, b))
        down, up = (critical(self._level, df) * error for error, df in ends)
        return gap - down, gap + up

    @np.errstate(divide="ignore", invalid="ignore")
    def p(self, a: Codes, b: Codes) -> Floats:
        lower, higher = np.where(self.value[a] <= self.value[b], [a, b], [b, a])
        gap, (error, df) = self.value[higher] - self.value[lower], self._joined(higher, lower)
        return two_sided_p(np.where(gap > 0, gap / error, 0), df)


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
