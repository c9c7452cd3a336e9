"""The arithmetic of a sorted score: its areas, and its outcomes at every threshold."""

from collections.abc import Callable

import numpy as np

from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Array, Codes, Floats, unique
from unconfuse.tally.ranking import Cuts, Ranking, Side
from unconfuse.tally.tally import CLASS_SCORES
from unconfuse.tally.view import View
from unconfuse.threads import blocks, in_parallel

_BLOCK = 1 << 16
_BINS = 10
_ROWS_A_BIN = 20


def outcomes_at(ranking: Ranking, cuts: Cuts) -> Outcomes:
    """The positive class's outcomes at each cut, as floats. Every class metric applies."""
    positives, negatives = ranking.positives, ranking.negatives
    tp, fp = cuts.tp.astype(float), cuts.fp.astype(float)
    unanswered = (float(side.unanswered.weight_or_rows.sum()) for side in (negatives, positives))
    return Outcomes(tp, positives.total - tp, fp, negatives.from_top[0] - fp, *unanswered)


def _beaten(other: Side, scores: Floats) -> tuple[Array, Array]:
    """For rising `scores`: the other side's weight above each, and at or above it."""
    if not len(scores):
        return other.from_top[:0], other.from_top[:0]
    # Searching only the stretch that can match keeps the search inside the cache.
    start, stop = other.scores.searchsorted((scores[0], scores[-1]))
    stretch = other.scores[start : stop + 1]
    indices = stretch.searchsorted(scores)
    tied = stretch.take(indices, mode="clip") == scores if len(stretch) else False
    from_top = other.from_top[start:]
    return from_top[indices + tied], from_top[indices]


def placements(ranking: Ranking) -> tuple[Floats, Floats]:
    """For each score of each side, the share of the other side that it ranks rightly.

    Ties count half. Either array's mean, by weight, is the ROC AUC.
    """
    positives, negatives = ranking.positives, ranking.negatives

    def above(sides: tuple[Side, Side]) -> Floats:
        mine, other = sides
        halves = np.empty(len(mine.scores))
        for block in blocks(slice(0, len(halves)), _BLOCK):
            np.add(*_beaten(other, mine.scores[block]), out=halves[block], dtype=float)
        halves /= 2
        return halves

    over, under = in_parallel(
        above,
        [(positives, negatives), (negatives, positives)],
        len(positives.scores) + len(negatives.scores),
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        return (negatives.from_top[0] - over) / negatives.total, under / positives.total


def _over_positives(ranking: Ranking, term: Callable[[slice, Array, Array], Array]) -> float:
    """The mean, over the positive rows, of a term that depends on the negatives ranked above."""
    positives, negatives = ranking.positives, ranking.negatives
    size = len(positives.scores)
    totals = in_parallel(lambda side: side.total, [positives, negatives], size)
    if not totals[0]:
        return float("nan")

    def part(block: slice) -> float:
        above, at_or_above = _beaten(negatives, positives.scores[block])
        weight = positives.measures.weight_or_rows[block]
        return float(np.add.reduce(term(block, above, at_or_above) * weight))

    return sum(in_parallel(part, blocks(slice(0, size), _BLOCK), size)) / totals[0]


def roc_auc(ranking: Ranking) -> float:
    """The chance that a positive row outscores a negative one, with ties counted half."""
    negatives = ranking.negatives

    def wins(block: slice, above: Array, at_or_above: Array) -> Array:
        beaten: Array = negatives.from_top[0] - (above / 2 + at_or_above / 2)
        return beaten

    beaten = _over_positives(ranking, wins)
    return min(beaten / negatives.total, 1.0) if negatives.total else float("nan")


def average_precision(ranking: Ranking, alarms: float = 0) -> float:
    """The mean, over the positive rows, of the precision at that row's own score.

    `alarms` is the weight of further negatives that rank above every row.
    """
    precision = Query(lookup("precision"))

    def at_own_score(block: slice, above: Array, at_or_above: Array) -> Array:
        tp, unused = ranking.positives.from_top[block].astype(float), np.zeros(())
        return precision.of(Outcomes(tp, unused, at_or_above + alarms, unused))

    return _over_positives(ranking, at_own_score)


def tied_share(ranking: Ranking) -> float:
    """The share of the pairs of a positive and a negative row that have the same score."""
    tied = _over_positives(ranking, lambda _, above, at_or_above: at_or_above - above)
    return tied / ranking.negatives.total if ranking.negatives.total else 0.0


def class_ranking(view: View, index: int) -> Ranking:
    """One class's score against the rest."""
    scores = np.ascontiguousarray(view.scores[CLASS_SCORES][:, index])
    return Ranking(scores, view.actual == index, view.measures)


def ranks_from_top(side: Side, shares: Floats) -> Codes:
    rising = side.from_top[::-1]
    steps = rising.searchsorted((shares * rising[-1]).astype(rising.dtype))
    indices: Codes = np.maximum(len(side.scores) - np.maximum(steps, 1), 0)
    return indices


def equal_count_edges(ranking: Ranking) -> Floats:
    """The lowest score in each of up to ten bins of about equal weight, which split no tie."""
    sides = [side for side in (ranking.positives, ranking.negatives) if len(side.scores)]
    rows = ranking.positives.rows + ranking.negatives.rows
    fine = np.arange(min(rows, 2000) + 1) / min(rows, 2000)
    points = unique(np.concatenate([side.scores[ranks_from_top(side, fine)] for side in sides]))
    cuts = ranking.at(points)
    under = cuts.tp[0] + cuts.fp[0] - cuts.tp - cuts.fp
    bins = min(_BINS, max(rows // _ROWS_A_BIN, 2))
    shares = under / (cuts.tp[0] + cuts.fp[0] or 1)
    # Rounded, so that the last digits of a sum of weights break no tie.
    apart = np.abs(shares[:, None] - np.arange(bins) / bins).round(12)
    return unique(points[apart.argmin(axis=0)])
