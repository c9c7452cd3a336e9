"""The intervals of many groups at once. Each is what that group's own matrix would get."""

from collections.abc import Iterator, Sequence

import numpy as np

from unconfuse.intervals import delta
from unconfuse.intervals.against_rest import AgainstRest
from unconfuse.intervals.averages import (
    LEAST_KNOWN,
    SMALL_CLASSES,
    Margins,
    is_of_outcomes,
    wald_limits,
)
from unconfuse.intervals.distributions import normal_critical
from unconfuse.intervals.estimate import Confidence, Estimates
from unconfuse.intervals.matrix import class_intervals, intervals, pooled_outcomes
from unconfuse.intervals.means import Means, mean_intervals, withheld
from unconfuse.intervals.per_class import for_classes, holding
from unconfuse.intervals.proportions import FP, KINDS, POSITIVE, as_kinds, as_outcomes, is_pooled
from unconfuse.intervals.reasons import UNSTABLE, explained, withheld_for_masks
from unconfuse.intervals.survey import is_plain
from unconfuse.intervals.whole_table import ONE_CLASS
from unconfuse.metrics.query import Query, mean
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.tally.arrays import Codes, Floats, Ints, combine, distinct, sum_by
from unconfuse.tally.tally import PREDICTED, Measures
from unconfuse.tally.view import View

# Groups go in blocks of about this many cells or classes in all.
_AT_ONCE = 200_000


@withheld_for_masks
def group_intervals(
    view: View, queries: Sequence[Query], confidence: Confidence
) -> list[Estimates]:
    """Each query for every group, in the order of `view.group_codes()`."""
    found: dict[int, Estimates] = {}
    if is_plain(view):
        blocks = [[block.interval(one, confidence) for one in queries] for block in _blocks(view)]
        for at, parts in enumerate(zip(*blocks, strict=True)):
            if all(parts):
                found[at] = Estimates.joined(parts)
    if rest := [at for at in range(len(queries)) if at not in found]:
        asked = [queries[at] for at in rest]
        each = [intervals(part, asked, confidence) for _, part in view.by_group()]
        found.update(zip(rest, map(Estimates.of, zip(*each, strict=True)), strict=True))
    return [found[at] for at in range(len(queries))]


@withheld_for_masks
def group_class_intervals(
    view: View, queries: Sequence[Query], confidence: Confidence
) -> list[Estimates]:
    """Each query for every class of every group. Class c of group g is at g * view.size + c."""
    if is_plain(view) and not any(query.metric.needs_rows for query in queries):
        each = [
            for_classes(block, queries, np.arange(block.groups * view.size), confidence)
            for block in _blocks(view)
        ]
    else:
        each = [class_intervals(part, queries, confidence) for _, part in view.by_group()]
    return list(map(Estimates.joined, zip(*each, strict=True)))


def _blocks(view: View) -> Iterator["_GroupedRows"]:
    groups, codes = view.group_codes()
    matrix = view.matrix()
    width = max(_AT_ONCE // max(len(matrix.actual), view.size), 1)
    for start in range(0, len(groups), width):
        mine = (codes >= start) & (codes < start + width)
        yield _GroupedRows(view.take(mine), codes[mine] - start, min(width, len(groups) - start))


class _GroupedRows(AgainstRest):
    """Independent rows in groups. To `for_classes`, every group's classes lie in one line."""

    def __init__(self, view: View, codes: Codes, groups: int) -> None:
        super().__init__(view)
        actual, predicted = view.actual, view.predicted[PREDICTED]
        cell, holders = distinct(*combine([actual, predicted], [view.size + 1] * 2))
        rows = sum_by(cell * groups + codes, view.measures.rows, len(holders) * groups)
        self.groups = groups
        self.each = SparseTable(
            view.classes, actual[holders], predicted[holders], rows.reshape(-1, groups)
        )
        #: By kinds of outcome, classes and groups.
        self.counts = as_kinds(self.each.counts)
        self.measures = Measures(self.counts.transpose(0, 2, 1).reshape(KINDS, -1))
        self.present = self.counts[POSITIVE].any(axis=0) | (self.counts[FP] > 0)
        self.joins = self.present & self.each.joins[:, None]
        self._margins: Margins | None = None

    def outcomes(self, indices: Ints) -> Outcomes:
        return as_outcomes(self.measures.rows[:, indices].astype(float))

    def interval(self, query: Query, confidence: Confidence) -> Estimates | None:
        """Nothing, where a query has to be taken one group at a time."""
        each = self.each
        if query.metric.needs_rows or query.average in query.metric.no_average_interval:
            return None
        if confidence.is_classic and is_pooled(query):
            return None
        if query.class_index is not None:
            chosen = np.arange(self.groups) * each.size + query.class_index
            return for_classes(self, [query], chosen, confidence)[0]
        right, wrong = (part.sum(axis=0) for part in each.counts[:2])
        if query.metric.share_of_rows:
            hits = right if query.metric.share_of_rows == "right" else wrong
            return mean_intervals(Means.counted(hits, right + wrong), confidence)
        if is_pooled(query):
            if each.classes.aside or each.answers[-1].any() or not query.metric.smooth:
                return None
            accuracy = mean_intervals(Means.counted(right, right + wrong), confidence)
            pooled = pooled_outcomes(np.array(accuracy[:3]), each.n, self.joins.sum(axis=0))
            value, *ends = query.of(pooled)
            if not np.isfinite([value, *ends]).all():
                return None
            low, high = np.sort(ends, axis=0).clip(*query.metric.bounds)
            return holding(accuracy._replace(low=low, high=high, rows=None), value)
        return self._smoothed(query, confidence) if is_of_outcomes(query) else None

    def _value(self, query: Query) -> Floats:
        if not query.average:
            return query.on(self.each)
        outcomes = self.each.outcomes
        values = query.of(outcomes)
        values[np.isnan(values)] = query.metric.worst
        return mean(values, self.joins * (outcomes.positives if query.average == "weighted" else 1))

    @np.errstate(all="ignore")
    def _smoothed(self, query: Query, confidence: Confidence) -> Estimates:
        counts, each, rows = self.counts, self.each, delta.pseudo_rows(confidence)
        margins = self._margins = self._margins or Margins(
            counts, counts, counts[POSITIVE].sum(axis=0), self.present, self.joins, rows
        )
        linear = margins.linear(query)
        variance = (each.weight * linear.influence(each.actual, each.predicted) ** 2).sum(axis=0)
        variance += margins.added_variance(linear)
        low, high = wald_limits(query, linear, variance, normal_critical(confidence.level))
        value = self._value(query)
        found = holding(Estimates(value, low, high, delta.method_name(query, confidence)), value)
        found = withheld(found, np.isnan(low) | np.isnan(high), UNSTABLE)
        found = withheld(found, ~(linear.known + 0 * margins.count >= LEAST_KNOWN), SMALL_CLASSES)
        return explained(withheld(found, margins.count < 2, ONE_CLASS), query)
