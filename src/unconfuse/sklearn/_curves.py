"""ROC and precision-recall curves of one score."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from unconfuse.count.arrays.encoders import BLOCK
from unconfuse.errors import InputError, listed
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import Outcomes
from unconfuse.sklearn import _warnings as warnings
from unconfuse.sklearn._counts import distinct_labels
from unconfuse.sklearn._inputs import (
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
from unconfuse.tally.ranking import Cuts, cuts_of
from unconfuse.threads import blocks, in_parallel


class RankedRows(NamedTuple):
    actual: Array
    scores: Array
    weights: Array | None


def as_scored(y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike) -> RankedRows:
    actual, scores = as_target(y_true, "y_true"), as_finite(y_score, "y_score")
    check_length(len(actual), scores, "y_score")
    if np.ndim(sample_weight) == 2:
        sample_weight = as_flat(np.asarray(sample_weight), "sample_weight")
    return RankedRows(actual, scores, as_weights(sample_weight, len(actual)))


def implied_positive(labels: list[Any]) -> int:
    if not (set(labels) <= {0, 1} or set(labels) <= {-1, 1}):
        raise InputError(
            f"y_true holds {listed(labels)}, so the positive class is not known.",
            "Pass pos_label, or code the classes as 0 and 1.",
        )
    return 1


def weighing(positive: Bools, scores: Array, weights: Array | None) -> RankedRows:
    """Without the rows of no weight, which give no threshold."""
    scores = as_flat(scores, "y_score")
    if weights is None or weights.all():
        return RankedRows(positive, scores, weights)
    check_some_weight(weights)
    kept = weights.nonzero()[0]
    return RankedRows(positive[kept], scores[kept], weights[kept])


def _cuts(y_true: ArrayLike, y_score: ArrayLike, pos_label: Any, sample_weight: ArrayLike) -> Cuts:
    check_pos_label(pos_label)
    actual, scores, weights = as_scored(y_true, y_score, sample_weight)
    actual = as_flat(actual, "y_true")
    if pos_label is None:
        labels = distinct_labels(actual)
        if len(labels) > 2:
            raise InputError(
                f"y_true is multiclass: it holds {listed(labels)}.",
                "Pass pos_label for one class against the rest.",
            )
        pos_label = implied_positive(labels)
    return cuts_of(*weighing(actual == pos_label, scores, weights))


def _thinned(cuts: Cuts, matters: Callable[[Array, Array], Bools]) -> Cuts:
    """The two outer cuts, and those that matter, judged by the steps in TP and FP around them."""
    kept = np.ones(len(cuts.tp), bool)

    def judge(block: slice) -> None:
        tp, fp = (weight[block.start - 1 : block.stop + 1] for weight in (cuts.tp, cuts.fp))
        kept[block] = matters(tp[1:] - tp[:-1], fp[1:] - fp[:-1])

    in_parallel(judge, blocks(slice(1, len(kept) - 1), BLOCK), len(kept))
    indices = kept.nonzero()[0]
    return Cuts._make(in_parallel(lambda part: part[indices], cuts, len(indices)))


def _rates(names: tuple[str, str], cuts: Cuts) -> Floats:
    """Two metrics at each cut, after a first point that is left at 0."""
    queries = [Query(lookup(name)) for name in names]
    rates = np.zeros((2, len(cuts.tp) + 1))

    def fill(block: slice) -> None:
        tp, fp = cuts.tp[block].astype(float), cuts.fp[block].astype(float)
        outcomes = Outcomes(tp, float(cuts.tp[-1]) - tp, fp, float(cuts.fp[-1]) - fp)
        for rate, query in zip(rates[:, 1:], queries, strict=True):
            rate[block] = query.of(outcomes)

    in_parallel(fill, blocks(slice(0, len(cuts.tp)), BLOCK // 2), len(cuts.tp))
    return rates


def roc_points(cuts: Cuts) -> tuple[Floats, Floats]:
    """The false and true positive rates, from the origin on."""
    fpr, tpr = _rates(("fpr", "recall"), cuts)
    if cuts.fp[-1] <= 0:
        warnings.warn_undefined(warnings.ROC_NO_NEGATIVES)
        fpr[:] = np.nan
    if cuts.tp[-1] <= 0:
        warnings.warn_undefined(warnings.ROC_NO_POSITIVES)
        tpr[:] = np.nan
    return fpr, tpr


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
    cuts = _cuts(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate:
        cuts = _thinned(cuts, lambda tp, fp: (tp[1:] != tp[:-1]) | (fp[1:] != fp[:-1]))
    return *roc_points(cuts), np.concatenate([[np.inf], cuts.thresholds], dtype=np.float64)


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
    cuts = _cuts(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate:
        cuts = _thinned(cuts, lambda tp, _: np.logical_or(tp[1:], tp[:-1]))
    precision, recall = _rates(("precision", "recall"), cuts)
    precision[0] = 1
    if sample_weight is not None:
        precision[~np.isfinite(precision)] = 0
    if not cuts.tp[-1]:
        warnings.warn(warnings.RECALL_NO_POSITIVES)
        recall[1:] = 1
    return precision[::-1], recall[::-1], cuts.thresholds[::-1]
