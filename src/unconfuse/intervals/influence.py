"""How much each row moves a figure of the scores, and the variance that follows from that."""

from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from unconfuse.intervals.survey import squares
from unconfuse.metrics.ranking import placements
from unconfuse.tally.arrays import Bools, Floats, Ints, sorted_with_order
from unconfuse.tally.ranking import Ranking, Side
from unconfuse.tally.tally import Measures
from unconfuse.tally.view import View


class Influence(NamedTuple):
    """The change in a figure for each unit of weight added at each score of one side."""

    scored: Floats
    unanswered: float


class Scored(NamedTuple):
    """A ranking, with the score and the side of each of the view's cells."""

    view: View
    ranking: Ranking
    scores: Floats
    positive: Bools

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.ranking.positives, self.ranking.negatives

    def positions(self) -> Ints:
        """Where each cell lies among the scores of both sides, each followed by no score."""
        result, start = np.empty(len(self.scores), np.int64), 0
        for side, mine in zip(self.sides, (self.positive, ~self.positive), strict=True):
            cells = mine.nonzero()[0]
            # A missing score sorts after every other.
            scores, order = sorted_with_order(self.ranking.sign * self.scores[cells])
            result[cells[order]] = side.indices(scores) + start
            start += len(side.scores) + 1
        return result

    def of_cells(self, influences: Sequence[Influence], positions: Ints | None = None) -> Floats:
        """The same influences, for each cell."""
        every = np.concatenate([part for one in influences for part in (one.scored, one[1:])])
        return every[self.positions() if positions is None else positions]


class Spread(NamedTuple):
    variance: float
    #: Infinite unless there are clusters; 0 with only one.
    df: float = inf
    #: How many times greater clusters make the variance.
    design_effect: float = 1.0


def auc_influences(ranking: Ranking, auc: float) -> list[Influence]:
    """DeLong's components. A row with no score ranks nothing rightly."""
    influences = []
    for side, placed in zip(
        (ranking.positives, ranking.negatives), placements(ranking), strict=True
    ):
        placed -= auc
        placed /= side.total
        influences.append(Influence(placed, -auc / side.total))
    return influences


def precision_influences(ranking: Ranking, average: float) -> list[Influence]:
    """A row counts through its own precision, and through that of each positive under it."""
    positives, negatives = ranking.positives, ranking.negatives
    tp = positives.from_top[:-1]
    flagged = tp + negatives.from_top[negatives.indices(positives.scores)]
    inverse = np.divide(1, flagged, out=np.zeros(len(tp)), where=flagged > 0)
    precision, pull = tp * inverse, positives.measures.weight_or_rows * inverse
    raised = (pull * (1 - precision)).cumsum()
    lowered = np.concatenate(([0], (pull * precision).cumsum()))
    under = positives.scores.searchsorted(negatives.scores, "right")
    return [
        Influence((precision - average + raised) / positives.total, -average / positives.total),
        Influence(lowered[under] / -positives.total, 0),
    ]


def scatter(influence: Floats, measures: Measures) -> float:
    return float(np.einsum("i,i,i", influence, influence, squares(measures)))


def unbiased(rows: int) -> float:
    return rows / max(rows - 1, 1)


def side_spread(scored: Scored, influences: Sequence[Influence]) -> Spread:
    """Of a figure whose influences add up to 0 on each side."""
    variance = sum(
        (
            scatter(one.scored, side.measures)
            + one.unanswered**2 * np.add.reduce(squares(side.unanswered))
        )
        * unbiased(side.rows)
        for side, one in zip(scored.sides, influences, strict=True)
    )
    return with_clusters(scored.view, float(variance), lambda: scored.of_cells(influences))


def cell_spread(view: View, influence: Floats, strata: Sequence[Bools | slice]) -> Spread:
    """Of a figure whose influences add up to 0 in each stratum of cells."""
    parts = [(influence[cells], view.measures.take(cells)) for cells in strata]
    variance = sum(
        scatter(one, measures) * unbiased(int(measures.rows.sum())) for one, measures in parts
    )
    return with_clusters(view, variance, lambda: influence)


def with_clusters(view: View, variance: float, influence: Callable[[], Floats]) -> Spread:
    """Obuchowski's variance, but never less than that of independent rows."""
    if view.cluster is None:
        return Spread(variance)
    count = int(np.count_nonzero(np.bincount(view.cluster.codes)))
    sums = np.bincount(view.cluster.codes, influence() * view.measures.weight_or_rows)
    robust = max(float(sums @ sums) * unbiased(count), variance)
    return Spread(robust, count - 1.0, robust / variance if variance else 1.0)


def units(measures: Sequence[Measures]) -> float:
    """Kish's size: how many rows of equal weight some cells are worth."""
    weight = sum(float(np.add.reduce(one.weight_or_rows)) for one in measures)
    return weight * (weight / sum(float(np.add.reduce(squares(one))) for one in measures))


def worth(view: View, cells: Bools, size: float, spread: Spread) -> float:
    """What cells of Kish's `size` are worth in their clusters, which is at least one row each."""
    if view.cluster is None:
        return size
    clusters = int(np.count_nonzero(np.bincount(view.cluster.codes[cells])))
    return max(size / spread.design_effect, min(size, clusters))


def side_units(scored: Scored) -> list[float]:
    """Kish's size of each side."""
    return [units([side.measures, side.unanswered]) for side in scored.sides]


def side_worth(scored: Scored, spread: Spread, sizes: Sequence[float] = ()) -> list[float]:
    """How many independent rows each side is worth. `sizes` are its `side_units`, if known."""
    sides = zip((scored.positive, ~scored.positive), sizes or side_units(scored), strict=True)
    return [worth(scored.view, cells, size, spread) for cells, size in sides]
