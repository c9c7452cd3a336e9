"""Rows of like probability, and how often they were positive."""

from typing import NamedTuple

import numpy as np

from unconfuse.analysis.curves import places_from_top
from unconfuse.inference.estimate import Confidence, Estimate
from unconfuse.inference.gaps import group_rates
from unconfuse.metrics.query import Query
from unconfuse.metrics.scores import Scores
from unconfuse.tally.table import GROUP, PREDICTED, SCORE, Key

_BINS = 10
_ROWS_A_BIN = 20


class Bin(NamedTuple):
    """Some rows: the range and the mean of their probabilities, and the share that is positive."""

    rows: int
    lowest: float
    highest: float
    predicted: float
    observed: Estimate


def reliability(scores: Scores, confidence: Confidence) -> list[Bin]:
    """Bins of about equal size that split no tie."""
    view, ranking = scores.view, scores.ranking
    sides = [side for side in (ranking.positives, ranking.negatives) if len(side.scores)]
    fine = np.arange(min(view.n, 2000) + 1) / min(view.n, 2000)
    points = np.unique(np.concatenate([side.scores[places_from_top(side, fine)] for side in sides]))
    cuts = ranking.at(points)
    under = cuts.tp[0] + cuts.fp[0] - cuts.tp - cuts.fp
    bins = min(_BINS, max(view.n // _ROWS_A_BIN, 2))
    shares = under / (cuts.tp[0] + cuts.fp[0] or 1)
    # Rounded, so that the last digits of a sum of weights break no tie.
    apart = np.abs(shares[:, None] - np.arange(bins) / bins).round(12)
    edges = np.unique(points[apart.argmin(axis=0)])

    score = view.scores[SCORE]
    reached = np.zeros(len(score), np.int8)
    for edge in edges:
        reached += score >= edge
    binned = view._replace(
        predicted={PREDICTED: view.actual},
        groups={GROUP: Key(range(len(edges) + 1), reached)},
        unfolded=None,
    )
    binned = binned if reached.all() else binned.take(reached > 0)
    codes, score, mass = binned.groups[GROUP].codes, binned.scores[SCORE], binned.measures.mass
    runs = binned.without_scores()
    observed = group_rates(runs, [Query.parse("prevalence").at(view.classes.positive)], confidence)[
        0
    ]
    sizes = runs.measures.summed(runs.groups[GROUP].codes, len(edges) + 1).take(slice(1, None))
    sums = np.bincount(codes, score * mass, len(edges) + 1)[1:]
    # Each bin ends at the highest score under the next edge.
    under_next = ((side.scores, side.places(np.append(edges[1:], np.inf))) for side in sides)
    ends = [np.where(places > 0, scores[places - 1], -np.inf) for scores, places in under_next]
    return [
        Bin(
            int(sizes.rows[at]),
            float(edges[at]),
            float(highest),
            float(sums[at] / sizes.mass[at]),
            observed.at(at),
        )
        for at, highest in enumerate(np.max(ends, axis=0))
        if sizes.mass[at]
    ]
