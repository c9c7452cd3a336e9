"""ROC and precision-recall curves of one score."""

from typing import Any, NamedTuple

import numpy as np

from unconfuse.counting.coders import Coded
from unconfuse.counting.kernels import count_scores
from unconfuse.errors import InputError, listed
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.scores import outcomes_at
from unconfuse.sklearn import _warnings as warnings
from unconfuse.sklearn._counts import distinct_labels
from unconfuse.sklearn._inputs import (
    LARGEST_EXACT_FLOAT,
    ArrayLike,
    as_finite,
    as_flat,
    as_target,
    as_weights,
    check_length,
    check_pos_label,
    check_some_weight,
    check_switch,
)
from unconfuse.tally.arrays import Array, Bools, Floats
from unconfuse.tally.ranking import Cuts, Ranking


class Scored(NamedTuple):
    actual: Array
    scores: Array
    weights: Array | None


def as_scored(y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike) -> Scored:
    actual, scores = as_target(y_true, "y_true"), as_finite(y_score, "y_score")
    check_length(len(actual), scores, "y_score")
    if np.ndim(sample_weight) == 2:
        sample_weight = as_flat(np.asarray(sample_weight), "sample_weight")
    return Scored(actual, scores, as_weights(sample_weight, len(actual)))


def implied_positive(labels: list[Any]) -> int:
    if not (set(labels) <= {0, 1} or set(labels) <= {-1, 1}):
        raise InputError(
            f"y_true holds {listed(labels)}, so the positive class is not known.",
            "Pass pos_label, or code the classes as 0 and 1.",
        )
    return 1


def _is_past_floats(scores: Array) -> bool:
    if scores.dtype.kind == "f":
        return scores.itemsize > 8
    return max(int(scores.max()), -int(scores.min())) > LARGEST_EXACT_FLOAT


def ranked(positive: Bools, scores: Array, weights: Array | None) -> Ranking:
    """Rows of no weight give no threshold. Scores that floats would tie give way to their ranks."""
    scores = as_flat(scores, "y_score")
    if _is_past_floats(scores):
        scores = np.unique(scores, return_inverse=True)[1]
    if weights is not None and not weights.all():
        check_some_weight(weights)
        kept = weights.nonzero()[0]
        positive, scores, weights = positive[kept], scores[kept], weights[kept]
    if scores.dtype != np.float32:
        scores = scores.astype(np.float64, copy=False)
    (sides, measures), sizes, values = count_scores(
        [Coded(positive, (False, True))], scores, None, weights
    )
    return Ranking(values, sides.astype(bool).repeat(sizes), measures)


def _ranking_of(scored: Scored, pos_label: Any) -> Ranking:
    check_pos_label(pos_label)
    actual = as_flat(scored.actual, "y_true")
    if pos_label is None:
        labels = distinct_labels(actual)
        if len(labels) > 2:
            raise InputError(
                f"y_true is multiclass: it holds {listed(labels)}.",
                "Pass pos_label for one class against the rest.",
            )
        pos_label = implied_positive(labels)
    return ranked(actual == pos_label, scored.scores, scored.weights)


def _own_scores(thresholds: Floats, scores: Array) -> Array:
    if _is_past_floats(scores):
        return np.unique(scores)[thresholds.astype(np.intp)]
    return thresholds.astype(scores.dtype, copy=False)


def _thinned(cuts: Cuts, inner: Bools) -> Cuts:
    """The two outer cuts, and some of those between them."""
    kept = np.ones(len(cuts.tp), bool)
    kept[1:-1] = inner
    places = kept.nonzero()[0]
    return Cuts(cuts.thresholds[places], cuts.tp[places], cuts.fp[places])


def _changes_pace(mass: Array) -> Bools:
    steps = mass[1:] - mass[:-1]
    changes: Bools = steps[1:] != steps[:-1]
    return changes


def roc_points(ranking: Ranking, cuts: Cuts) -> tuple[Floats, Floats]:
    """The false and true positive rates, from the origin on."""
    outcomes = outcomes_at(ranking, cuts)
    rates = np.zeros((2, len(cuts.tp) + 1))
    for row, name, side, lack in (
        (0, "fpr", ranking.negatives, warnings.ROC_NO_NEGATIVES),
        (1, "recall", ranking.positives, warnings.ROC_NO_POSITIVES),
    ):
        if side.total > 0:
            rates[row, 1:] = Query(lookup(name)).of(outcomes)
        else:
            warnings.warn_undefined(lack)
            rates[row] = np.nan
    return rates[0], rates[1]


def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """False positive rates, true positive rates and thresholds, which fall from infinity."""
    check_switch("drop_intermediate", drop_intermediate)
    scored = as_scored(y_true, y_score, sample_weight)
    ranking = _ranking_of(scored, pos_label)
    cuts = ranking.cuts
    if drop_intermediate:
        cuts = _thinned(cuts, _changes_pace(cuts.tp) | _changes_pace(cuts.fp))
    thresholds = _own_scores(cuts.thresholds, scored.scores)
    return *roc_points(ranking, cuts), np.concatenate([[np.inf], thresholds], dtype=np.float64)


def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Array]:
    """Precisions, recalls and rising thresholds. The last point, (1, 0), has no threshold."""
    check_switch("drop_intermediate", drop_intermediate)
    scored = as_scored(y_true, y_score, sample_weight)
    ranking = _ranking_of(scored, pos_label)
    cuts = Cuts._make(part[::-1] for part in ranking.cuts)
    if drop_intermediate:
        moves = cuts.tp[1:] != cuts.tp[:-1]
        cuts = _thinned(cuts, moves[1:] | moves[:-1])
    outcomes = outcomes_at(ranking, cuts)
    precision, recall = np.ones((2, len(cuts.tp) + 1))
    precision[:-1] = Query(lookup("precision")).of(outcomes)
    if scored.weights is not None:
        np.nan_to_num(precision, copy=False, posinf=0, neginf=0)
    if ranking.positives.total:
        recall[:-1] = Query(lookup("recall")).of(outcomes)
    else:
        warnings.warn(warnings.RECALL_NO_POSITIVES)
    recall[-1] = 0
    return precision, recall, _own_scores(cuts.thresholds, scored.scores)
