"""ROC AUC and average precision: of one score, or averaged over a column for each class."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from unconfuse.count.arrays.columns import as_scores
from unconfuse.count.arrays.encoders import Coded
from unconfuse.count.arrays.sorted_scores import count_scores
from unconfuse.errors import InputError, counted, listed
from unconfuse.metrics.query import mean
from unconfuse.metrics.ranking import average_precision, roc_auc
from unconfuse.sklearn import _warnings as warnings
from unconfuse.sklearn._by_class import check_is_label
from unconfuse.sklearn._counts import distinct_labels
from unconfuse.sklearn._curves import RankedRows, as_scored, implied_positive, roc_points, weighing
from unconfuse.sklearn._inputs import (
    LARGEST_EXACT_FLOAT,
    ArrayLike,
    as_labels,
    bad_argument,
    check_choice,
    check_pos_label,
    check_total,
    is_within,
)
from unconfuse.tally.arrays import Array, Bools
from unconfuse.tally.ranking import Cuts, Ranking, cuts_of

#: The area of one score, given which rows are positive, their scores and their weights.
AreaOfColumn = Callable[[Bools, Array, Array | None], float]

_AVERAGES = ("micro", "macro", "weighted", "samples", None)


def _ranking(positive: Bools, scores: Array, weights: Array | None) -> Ranking:
    positive, scores, weights = weighing(positive, scores, weights)
    if (
        scores.dtype.kind != "f"
        and max(int(scores.max()), -int(scores.min())) > LARGEST_EXACT_FLOAT
    ):
        # Floats would merge these scores into ties, and an area depends only on their ranks.
        scores = np.unique(scores, return_inverse=True)[1]
    sides = [Coded(positive.view(np.uint8), (False, True))]
    (cells, measures), sizes, values = count_scores(sides, as_scores(scores, ""), None, weights)
    return Ranking(values, cells.astype(bool).repeat(sizes), measures)


def _auc(positive: Bools, scores: Array, weights: Array | None, max_fpr: float = 1) -> float:
    if np.count_nonzero(positive) in (0, len(positive)):
        warnings.warn_undefined(warnings.AUC_ONE_CLASS)
        return np.nan
    if max_fpr == 1 and (weights is None or weights.min() > 0):
        return roc_auc(_ranking(positive, scores, weights))
    return _area_up_to(cuts_of(*weighing(positive, scores, weights)), max_fpr)


def _area_up_to(cuts: Cuts, max_fpr: float) -> float:
    """The partial area, on McClish's (1989) scale: 0.5 for chance and 1 for a perfect score."""
    fpr, tpr = roc_points(cuts)
    if np.isnan(fpr[0] + tpr[0]):
        return np.nan
    if (np.diff(fpr) < 0).any():
        raise InputError(
            "Negative sample weights make the false positive rate fall, so there is no area.",
            "Pass weights that are 0 or more.",
        )
    inside = int(fpr.searchsorted(max_fpr, "right"))
    edge = np.interp(max_fpr, fpr[inside - 1 : inside + 1], tpr[inside - 1 : inside + 1])
    area = np.trapezoid(np.append(tpr[:inside], edge), np.append(fpr[:inside], max_fpr))
    chance = max_fpr**2 / 2
    return (1 + (float(area) - chance) / (max_fpr - chance)) / 2


def _average_precision(positive: Bools, scores: Array, weights: Array | None) -> float:
    ranking = _ranking(positive, scores, weights)
    if ranking.positives.total:
        return max(average_precision(ranking), 0.0)
    warnings.warn(warnings.RECALL_NO_POSITIVES)
    return 0.0


def _averaged(area: AreaOfColumn, truth: Bools, scored: RankedRows, average: str | None) -> Any:
    """Over the columns of `truth`, or over its rows for the samples average."""
    _, scores, weights = scored
    if scores.shape != truth.shape:
        raise InputError(
            f"y_score has shape {scores.shape}, but y_true has "
            f"{counted(truth.shape[1], 'class', 'classes')}.",
            "Pass a column of scores for each class.",
        )
    if average == "micro":
        spread = None if weights is None else weights.repeat(truth.shape[1])
        return area(truth.ravel(), scores.ravel(), spread)
    shares = None
    if average == "samples":
        truth, scores, shares, weights = truth.T, scores.T, weights, None
        check_total(shares)
    elif average == "weighted":
        shares = truth.sum(axis=0) if weights is None else weights @ truth
        if np.isclose(shares.sum(), 0):
            return 0
    columns = zip(truth.T, scores.T, strict=True)
    areas = np.array([area(*map(np.ascontiguousarray, column), weights) for column in columns])  # type: ignore[call-arg]
    return float(mean(areas, shares)) if average else areas


def _one_hot(actual: Array, classes: list[Any]) -> Bools:
    return np.array([actual == label for label in classes]).T


def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: ArrayLike = None,
) -> Any:
    """The mean, over the positive rows, of the precision at that row's score."""
    check_choice("average", average, _AVERAGES)
    check_pos_label(pos_label)
    if pos_label is None:
        raise bad_argument("pos_label", pos_label, "a label")
    scored = as_scored(y_true, y_score, sample_weight)
    actual, scores, weights = scored
    if actual.ndim == 1 and len(labels := distinct_labels(actual)) <= 2:
        check_is_label(pos_label, labels)
        return _average_precision(actual == pos_label, scores, weights)
    if pos_label != 1:
        raise bad_argument("pos_label", pos_label, "it only with two classes")
    if actual.ndim == 1:
        _check_columns(scores, labels)
    truth = _one_hot(actual, labels) if actual.ndim == 1 else actual == 1
    return _averaged(_average_precision, truth, scored, average)


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    sample_weight: ArrayLike = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: ArrayLike = None,
) -> Any:
    """The area under the ROC curve. Of two classes, the later in sorted order is positive."""
    check_choice("average", average, _AVERAGES)
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    if not (max_fpr is None or (is_within(max_fpr, 0, 1) and max_fpr > 0)):
        raise bad_argument("max_fpr", max_fpr, "a number above 0, up to 1")
    listed_classes = as_labels(labels)
    scored = as_scored(y_true, y_score, sample_weight)
    actual, scores, weights = scored
    area = partial(_auc, max_fpr=max_fpr or 1)
    if actual.ndim == 2:
        if len(values := distinct_labels(actual.ravel())) > 1:
            implied_positive(values)
        return _averaged(area, actual == 1, scored, average)
    found = distinct_labels(actual)
    if len(found) <= 2 and (scores.ndim != 2 or scores.shape[1] <= 2):
        return area(actual == found[-1], scores, weights)
    if max_fpr not in (None, 1):
        raise bad_argument("max_fpr", max_fpr, "it only with two classes")
    check_choice("multi_class", multi_class, ("ovr", "ovo"))
    if multi_class == "ovo" and average is None and scores.ndim == 2:
        raise NotImplementedError("multi_class='ovo' has no figure for each class.")
    classes = _scored_classes(scores, found, listed_classes)
    if multi_class == "ovr":
        check_choice("average", average, ("micro", "macro", "weighted", None))
        return _averaged(area, _one_hot(actual, classes), scored, average)
    check_choice("average", average, ("macro", "weighted"))
    if weights is not None:
        raise bad_argument("multi_class", multi_class, "'ovr' to use sample_weight")
    return _one_against_one(_one_hot(actual, classes), scores, weighted=average == "weighted")


def _check_columns(scores: Array, classes: list[Any]) -> None:
    if scores.shape[1:] != (len(classes),):
        raise InputError(
            f"y_score has shape {scores.shape}, but the classes are {listed(classes)}.",
            "Pass a column of scores for each class.",
        )


def _scored_classes(scores: Array, found: list[Any], labels: Array | None) -> list[Any]:
    classes = found if labels is None else labels.tolist()
    _check_columns(scores, classes)
    if classes != sorted(set(classes)) or not set(found) <= set(classes):
        raise bad_argument("labels", classes, "every class of y_true once, in sorted order")
    if not np.allclose(1, scores.sum(axis=1)):
        raise InputError(
            "The rows of y_score do not add up to 1.", "For several classes, pass probabilities."
        )
    return classes


def _one_against_one(truth: Bools, scores: Array, *, weighted: bool) -> float:
    """Hand and Till's (2001) mean over the pairs of classes that occur."""
    members = {index: column.nonzero()[0] for index, column in enumerate(truth.T) if column.any()}
    areas, sizes = [], []
    for pair in combinations(members, 2):
        rows = np.concatenate([members[index] for index in pair])
        areas.append(sum(_auc(truth[rows, one], scores[rows, one], None) for one in pair) / 2)
        sizes.append(len(rows))
    return np.float64(mean(np.array(areas), np.array(sizes) if weighted else None))
