"""Rows of like probability, and how often they were positive."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from unconfuse.intervals.estimate import Confidence, Estimate
from unconfuse.intervals.gaps import group_rates
from unconfuse.metrics.query import Query
from unconfuse.metrics.ranking import equal_count_edges
from unconfuse.metrics.scores import Scores
from unconfuse.tally.tally import GROUP, PREDICTED, SCORE, Key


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
    edges = equal_count_edges(ranking)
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
    codes, score, weight = (
        binned.groups[GROUP].codes,
        binned.scores[SCORE],
        binned.measures.weight_or_rows,
    )
    runs = binned.without_scores()
    observed = group_rates(runs, Query.parse("prevalence").at(view.classes.positive), confidence)
    sizes = runs.measures.summed(runs.groups[GROUP].codes, len(edges) + 1).take(slice(1, None))
    sums = np.bincount(codes, score * weight, len(edges) + 1)[1:]
    # Each bin ends at the highest score under the next edge.
    under_next = ((side.scores, side.indices(np.append(edges[1:], np.inf))) for side in sides)
    ends = [np.where(indices > 0, scores[indices - 1], -np.inf) for scores, indices in under_next]
    weights = sizes.weight_or_rows
    with np.errstate(invalid="ignore"):
        columns = sizes.rows, edges, np.maximum.reduce(ends), sums / weights
    rows, lowest, highest, means = (column[weights > 0].tolist() for column in columns)
    shares = compress(observed.each(), weights.tolist())
    return list(map(Bin, rows, lowest, highest, means, shares))
