"""A score's view of a tally: the positive and the negative rows, each sorted by score."""

from functools import cached_property
from math import isnan
from typing import NamedTuple

import numpy as np

from unconfuse.tally.arrays import Array, Bools, Floats, Ints, run_starts, sorted_with_order
from unconfuse.tally.declared import Declared
from unconfuse.tally.tally import SCORE, Measures
from unconfuse.tally.view import View
from unconfuse.threads import blocks, in_parallel, shares

_BLOCK = 1 << 15
#: The share of pairs that may tie beyond a grid's ends. The AUC is then off by half that at most.
_MOST_TIED_OUTSIDE = 0.01


class Cuts(NamedTuple):
    """Every observed score as a threshold, strictest first, with the weight flagged at each."""

    thresholds: Floats
    tp: Array
    fp: Array


def cuts_of(positive: Bools, scores: Array, weight: Array | None) -> Cuts:
    """Of cells in any order; with no `weight`, each is one row. Cuts keep the scores' type."""
    if weight is not None:
        ordered, order = sorted_with_order(scores)
        ordered, order = ordered[::-1], order[::-1]
        hits, weight = positive[order], weight[order]
        ends = np.append(run_starts(ordered).nonzero()[0][1:], len(ordered))[: len(ordered)] - 1
        kind = np.result_type(weight, np.int64)
        tp, fp = ((weight * side).cumsum(dtype=kind)[ends] for side in (hits, ~hits))
        return Cuts(ordered[ends], tp, fp)

    # Sorting values twice is several times faster than sorting indices once.
    def sort(rows: Bools | None) -> Array:
        return np.sort(scores if rows is None else scores.compress(rows))

    ordered, found = in_parallel(sort, [None, positive], len(scores))
    starts = run_starts(ordered).nonzero()[0]
    thresholds = ordered if len(starts) == len(ordered) else ordered[starts]

    # The false positives take the place of the starts, which saves an array.
    tp, fp = np.empty_like(starts), starts

    def count(block: slice) -> None:
        # Searching only the stretch that can match keeps the search inside the cache.
        mine = thresholds[block]
        low, high = found.searchsorted(mine[0]), found.searchsorted(mine[-1], "right")
        at_each = np.bincount(mine.searchsorted(found[low:high]), minlength=len(mine))
        at_each[-1] += len(found) - high
        at_each[::-1].cumsum(out=tp[block][::-1])
        fp[block] = len(scores) - starts[block] - tp[block]

    in_parallel(count, blocks(slice(0, len(tp)), _BLOCK), len(tp))
    return Cuts(thresholds[::-1], tp[::-1], fp[::-1])


def has_one_cut(flagged: Floats, cleared: Floats, declared: Declared) -> bool:
    """Whether a cut parts the scores of the positive predictions from those of the negative."""
    higher, lower = (cleared, flagged) if declared.lower_is_positive else (flagged, cleared)
    lowest = np.fmin.reduce(higher, axis=None, initial=np.inf)
    return bool(lowest > np.fmax.reduce(lower, axis=None, initial=-np.inf))


class Side:
    """The rows of one class: distinct scores in rising order, with the measures of each."""

    def __init__(self, scores: Floats, measures: Measures) -> None:
        self.rows = int(np.add.reduce(measures.rows))
        if measures.weight is not None and not measures.weight.all():
            # A row of no weight changes no figure, so its score is no threshold.
            weighs = measures.weight > 0
            scores, measures = scores[weighs], measures.take(weighs)
        if len(scores) and isnan(np.minimum.reduce(scores)):
            missing = np.isnan(scores)
            unanswered = measures.take(missing)
            scores, measures = scores[~missing], measures.take(~missing)
        else:
            unanswered = measures.take(slice(0))
        if np.count_nonzero(scores[1:] <= scores[:-1]):
            if measures.weight is None and measures.rows.min() == measures.rows.max():
                # With equal measures there is nothing to carry along, which is much quicker.
                scores = np.sort(scores)
            else:
                scores, order = sorted_with_order(scores)
                measures = measures.take(order)
            starts = run_starts(scores)
            if not starts.all():
                scores = scores[starts]
                measures = measures.summed(starts.cumsum() - 1, len(scores))
        self.scores = scores
        self.measures = measures
        #: The rows with no score, which count as wrong at every threshold.
        self.unanswered = unanswered

    @cached_property
    def from_top(self) -> Array:
        """`from_top[i]` is the weight of `scores[i:]`; the last entry is 0."""
        weight = self.measures.weight_or_rows
        sums = np.zeros(len(weight) + 1, weight.dtype)
        np.add.accumulate(weight[::-1], out=sums[-2::-1])
        return sums

    @cached_property
    def total(self) -> float:
        return float(self.from_top[0] + np.add.reduce(self.unanswered.weight_or_rows))

    def indices(self, scores: Floats) -> Ints:
        """How many of this side's scores lie under each of `scores`. Quickest if those rise."""
        parts = in_parallel(
            lambda share: self.scores.searchsorted(scores[share]),
            shares(len(scores)),
            len(scores),
        )
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


class Ranking:
    """Sides hold `sign * score`, so that higher is always more positive."""

    #: The thresholds that the scores were rounded to, if they were.
    grid: tuple[float, ...] = ()

    def __init__(self, scores: Floats, positive: Bools, measures: Measures, sign: int = 1) -> None:
        def side(cells: Array | slice) -> Side:
            if sign > 0:
                return Side(scores[cells], measures.take(cells))
            return Side(-scores[cells][::-1], measures.take(cells).take(slice(None, None, -1)))

        self.sign = sign
        self.positives, self.negatives = in_parallel(side, _split(positive), len(scores))

    @classmethod
    def of(cls, view: View, score: str = SCORE) -> "Ranking":
        positive = view.actual == view.classes.need_positive("A score")
        sign = -1 if score in view.tally.declared.lower_is_positive else 1
        ranking = cls(view.scores[score], positive, view.measures, sign)
        ranking.grid = view.tally.declared.grid
        return ranking

    @property
    def overflows_grid(self) -> bool:
        """Whether both classes have so many scores beyond an end of the grid that areas are off."""
        if not self.grid:
            return False
        ends = -np.inf, max(self.sign * self.grid[0], self.sign * self.grid[-1])
        positives, negatives = (
            np.array(
                [side.measures.weight_or_rows[side.scores == end].sum() for end in ends], float
            )
            for side in (self.positives, self.negatives)
        )
        pairs = self.positives.total * self.negatives.total
        return bool(positives @ negatives > _MOST_TIED_OUTSIDE * pairs)

    def at(self, thresholds: Floats) -> Cuts:
        """The weight flagged at thresholds in the score's own units."""
        # Thresholds mostly come strictest first, and are found quicker the other way round.
        turned, sides = self.sign * thresholds[::-1], (self.positives, self.negatives)
        tp, fp = (side.from_top[side.indices(turned)[::-1]] for side in sides)
        return Cuts(thresholds, tp, fp)

    @cached_property
    def cuts(self) -> Cuts:
        sides = self.positives, self.negatives
        scores = np.concatenate([side.scores for side in sides])
        positive = np.arange(len(scores)) < len(self.positives.scores)
        single = all(
            side.measures.weight is None and side.from_top[0] == len(side.scores) for side in sides
        )
        weight = (
            None if single else np.concatenate([side.measures.weight_or_rows for side in sides])
        )
        cuts = cuts_of(positive, scores, weight)
        return cuts if self.sign > 0 else cuts._replace(thresholds=0.0 - cuts.thresholds)


def _split(positive: Bools) -> list[Array | slice]:
    """The positive cells and the others; slices, which copy nothing, if they lie apart."""
    count, length = int(np.count_nonzero(positive)), len(positive)
    if np.count_nonzero(positive[length - count :]) == count:
        return [slice(length - count, length), slice(0, length - count)]
    if np.count_nonzero(positive[:count]) == count:
        return [slice(0, count), slice(count, length)]
    return [positive.nonzero()[0], (~positive).nonzero()[0]]
