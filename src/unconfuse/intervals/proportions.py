"""Which figures are proportions of rows, and of which rows."""

from functools import cache
from typing import NamedTuple

import numpy as np

from unconfuse.intervals.estimate import Estimates
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.tally.arrays import Array, Bools, Codes

#: The six kinds of outcome, of which each row is one. Here FN is a miss that has an answer.
TP, FN, FP, TN, UNANSWERED, UNANSWERED_POSITIVE = range(6)
KINDS = 6
POSITIVE = np.isin(np.arange(KINDS), [TP, FN, UNANSWERED_POSITIVE])
# A negative row and then a positive one: each not flagged, flagged, and with no answer.
_KIND_OF_CASE = np.array([TN, FP, UNANSWERED, FN, TP, UNANSWERED_POSITIVE])


class ShareCells(NamedTuple):
    """Of the cells or the kinds of outcome: those that count, and those that they count among."""

    hits: Bools
    among: Bools


_JACCARD = ShareCells(np.arange(KINDS) == TP, POSITIVE | (np.arange(KINDS) == FP))


def as_outcomes(kinds: Array) -> Outcomes:
    """From weights by kinds of outcome."""
    tp, fn, fp, tn, unanswered, own = kinds
    return Outcomes(tp, fn + own, fp, tn, unanswered, own)


def as_kinds(outcomes: Outcomes) -> Array:
    """Weights by kinds of outcome."""
    kinds = np.empty((KINDS, *outcomes.tp.shape), outcomes.tp.dtype)
    for kind, weight in enumerate(outcomes._replace(fn=outcomes.answered_fn)):
        kinds[kind] = weight
    return kinds


def is_f1(query: Query) -> bool:
    name = query.metric.name
    return name == "f1" or (name == "fbeta" and query.parameters.get("beta", 1) == 1)


def as_f1(jaccard: Estimates) -> Estimates:
    value, low, high = (2 * one / (1 + one) for one in jaccard[:3])
    return jaccard._replace(value=value, low=low, high=high)


def outcome_marks(query: Query) -> ShareCells | None:
    """The kinds of outcome behind one class's proportion. For F1 that is the Jaccard index."""
    if is_f1(query):
        return _JACCARD
    return _marks_of(query.metric.name)


@cache
def _marks_of(name: str) -> ShareCells | None:
    share = Query(lookup(name), class_index=1).share(SparseTable.binary(as_outcomes(np.eye(KINDS))))
    return share and _as_marks(*share)


def rests_on_actual(marks: ShareCells) -> bool:
    """Whether the kinds of outcome that it counts among are the same rows for any model."""
    among = marks.among
    return bool(np.ptp(among[POSITIVE] * 1) == np.ptp(among[~POSITIVE] * 1) == 0)


def cell_marks(query: Query, actual: Codes, predicted: Codes, joins: Bools) -> ShareCells | None:
    """The cells behind one figure, if it is a proportion of rows or one class's F1."""
    if query.metric.scope == "overall" and query.class_index is None:
        if not query.metric.share_of_rows:
            return None
        hits = (actual == predicted) == (query.metric.share_of_rows == "right")
        return ShareCells(hits, np.ones(len(hits), bool))
    kinds = outcome_marks(query)
    if kinds is None or (query.class_index is None and not is_pooled(query)):
        return None
    if query.class_index is not None:
        kind = kinds_of(actual, predicted, query.class_index, len(joins))
        return ShareCells(kinds.hits[kind], kinds.among[kind])
    outcomes = _cell_outcomes(actual, predicted, joins)
    return _as_marks(outcomes[kinds.hits].sum(axis=0), outcomes[kinds.among].sum(axis=0))


def kinds_of(actual: Codes, predicted: Codes, index: int, size: int) -> Codes:
    """The kind of outcome that each cell is for one class."""
    case = (actual == index) * 3 + (predicted == index) + (predicted == size) * 2
    kinds: Codes = _KIND_OF_CASE.take(case)
    return kinds


def is_pooled(query: Query) -> bool:
    """Whether it is a micro average, as the weighted average of a share of the actual rows is."""
    if query.average != "weighted":
        return query.average == "micro"
    kinds = outcome_marks(query)
    return kinds is not None and np.array_equal(kinds.among, POSITIVE)


def _cell_outcomes(actual: Codes, predicted: Codes, chosen: Bools) -> Array:
    """What a row of each cell adds to the pooled outcomes of the chosen classes."""
    wrong, mine = actual != predicted, chosen[actual]
    fp = wrong & np.append(chosen, False)[predicted]
    others = np.count_nonzero(chosen) - mine.astype(np.int32)
    silent = predicted == len(chosen)
    unanswered, missed = others * silent, mine & wrong & ~silent
    return np.array(
        [mine & ~wrong, missed, fp, others - fp - unanswered, unanswered, mine & silent]
    )


def _as_marks(part: Array, whole: Array) -> ShareCells | None:
    hits, among = part == 1, whole == 1
    return ShareCells(hits, among) if (part == hits).all() and (whole == among).all() else None
