"""Figures of each class, label or row against the rest, and their averages."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from unconfuse.errors import InputError, listed, quoted
from unconfuse.metrics.query import Query, mean
from unconfuse.metrics.registry import INFINITY, lookup
from unconfuse.metrics.table import Outcomes
from unconfuse.sklearn import _warnings as warnings
from unconfuse.sklearn._counts import (
    Counted,
    class_outcomes,
    count_pairs,
    label_outcomes,
    marks_of,
    row_outcomes,
)
from unconfuse.sklearn._inputs import (
    ArrayLike,
    as_labels,
    as_targets,
    bad_argument,
    check_choice,
    check_pos_label,
    check_switch,
    is_within,
)
from unconfuse.tally.arrays import Array, Floats
from unconfuse.tally.marks import Marks

_AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)
#: By the name that `warn_for` uses: our metric, and what is lacking where it is undefined.
_METRICS = {
    "precision": ("precision", "predicted"),
    "recall": ("recall", "true"),
    "f-score": ("fbeta", "true nor predicted"),
    "jaccard": ("jaccard", "true or predicted"),
}
THE_THREE = ("precision", "recall", "f-score")


class Breakdown:
    """The outcomes of the listed classes or labels, or of each row. Rows are counted once."""

    def __init__(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike, labels: ArrayLike
    ) -> None:
        self.targets = as_targets(y_true, y_pred, sample_weight)
        self.labels = as_labels(labels)

    @cached_property
    def pairs(self) -> Counted:
        return count_pairs(self.targets)

    @cached_property
    def _marks(self) -> Marks:
        return marks_of(self.targets, self.labels)

    @cached_property
    def by_class(self) -> Outcomes:
        if self.targets.is_multilabel:
            return label_outcomes(self._marks, self.targets.weights)
        return class_outcomes(self.pairs, self.labels)

    def by_row(self) -> Outcomes:
        if not self.targets.is_multilabel:
            raise InputError(
                "Figures for each sample need indicator matrices.", "Ask for them by class."
            )
        return row_outcomes(self._marks, self.targets.weights)

    def choose(self, pos_label: Any, average: str | None) -> None:
        """Narrows the labels to the positive one, if the average is the binary one."""
        if average != "binary":
            if pos_label not in (None, 1):
                warnings.warn(warnings.POS_LABEL_IGNORED.format(pos_label, average))
            return
        if self.targets.is_multilabel or len(self.pairs.labels) > 2:
            kind = "multilabel" if self.targets.is_multilabel else "multiclass"
            raise InputError(
                f"The target is {kind}, but average is 'binary'.",
                "Pass average='macro', 'micro', 'weighted' or None.",
            )
        check_is_label(pos_label, self.pairs.labels.tolist())
        if pos_label is None:
            raise TypeError("average='binary' needs a pos_label.")
        self.labels = np.array([pos_label])

    def figures(
        self,
        names: Collection[str],
        average: str | None,
        zero_division: Any,
        beta: float = 1.0,
        warn_for: Collection[str] = _METRICS,
    ) -> list[Any]:
        """Each named metric: a float, or with no average an array."""
        outcomes = (self.by_row() if average == "samples" else self.by_class).as_type(float)
        if average == "micro":
            outcomes = Outcomes(*(part.sum(keepdims=True) for part in outcomes[:4]))
        weights = self.targets.weights if average == "samples" else None
        if average == "weighted":
            weights = outcomes.positives
        results: list[Any] = []
        for name in names:
            parameters = {"beta": float(beta)} if name == "f-score" else {}
            values = Query(lookup(_METRICS[name][0]), None, None, parameters).of(outcomes)
            if np.count_nonzero(undefined := ~np.isfinite(values)):
                values[undefined] = 0.0 if zero_division == "warn" else zero_division
                borrowed = name == "f-score" and beta in (0, INFINITY)
                if zero_division == "warn" and name in warn_for and not borrowed:
                    _warn_of_zero_division(name, average, len(values))
            results.append(_averaged(values, weights) if average else values)
        return results


def check_is_label(pos_label: Any, labels: list[Any]) -> None:
    if len(labels) == 2 and pos_label not in labels:
        raise InputError(
            f"pos_label is {quoted(pos_label)}, but the labels are {listed(labels)}.",
            "Pass one of them as pos_label.",
        )


def _averaged(values: Floats, weights: Array | None) -> float:
    """The mean of the values that are not NaN. Weights that add up to 0 are not used."""
    if np.count_nonzero(undefined := np.isnan(values)):
        values, weights = values[~undefined], None if weights is None else weights[~undefined]
    return float(mean(values, weights if weights is not None and weights.sum() else None))


def _warn_of_zero_division(name: str, average: str | None, size: int) -> None:
    each, things = ("samples", "labels") if average == "samples" else ("labels", "samples")
    warnings.warn_undefined(
        warnings.ZERO_DIVISION.format(
            metric=name.capitalize(),
            where="due to" if size == 1 else f"in {each} with",
            lack=_METRICS[name][1],
            things=things,
        )
    )


def check_zero_division(value: Any, *, nan: bool = True) -> None:
    if isinstance(value, str) and value == "warn":
        return
    if not (is_within(value, 0, 0, nan=nan) or is_within(value, 1, 1)):
        raise bad_argument("zero_division", value, "'warn', 0, 1" + (" or NaN" if nan else ""))


def _prepared(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: ArrayLike,
    pos_label: Any,
    average: str | None,
    sample_weight: ArrayLike,
    zero_division: Any,
    beta: float = 1.0,
) -> Breakdown:
    check_choice("average", average, _AVERAGES)
    check_pos_label(pos_label)
    check_zero_division(zero_division)
    if not is_within(beta, 0, INFINITY):
        raise bad_argument("beta", beta, "a number that is 0 or more")
    breakdown = Breakdown(y_true, y_pred, sample_weight, labels)
    breakdown.choose(pos_label, average)
    return breakdown


def multilabel_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    labels: ArrayLike = None,
    samplewise: bool = False,
) -> Array:
    """`[[TN, FP], [FN, TP]]` for each class or label, or with `samplewise` for each row."""
    check_switch("samplewise", samplewise)
    breakdown = Breakdown(y_true, y_pred, sample_weight, labels)
    tp, fn, fp, tn = (breakdown.by_row() if samplewise else breakdown.by_class)[:4]
    return np.array([tn, fp, fn, tp]).T.reshape(-1, 2, 2)


def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = 1.0,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = None,
    warn_for: Collection[str] = THE_THREE,
    sample_weight: ArrayLike = None,
    zero_division: Any = "warn",
) -> tuple[Any, Any, Any, Array | None]:
    """Four arrays over the classes; with an `average`, three floats and None."""
    if not isinstance(warn_for, list | tuple | set):
        raise bad_argument("warn_for", warn_for, "a list, a tuple or a set")
    each = _prepared(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, beta)
    precision, recall, score = each.figures(THE_THREE, average, zero_division, beta, warn_for)
    return precision, recall, score, None if average else each.by_class.positives


def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: Any = "warn",
) -> Any:
    """TP / (TP + FP): a float, or an array over the classes if `average` is None."""
    each = _prepared(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return each.figures(["precision"], average, zero_division)[0]


def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: Any = "warn",
) -> Any:
    """TP / (TP + FN): a float, or an array over the classes if `average` is None."""
    each = _prepared(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return each.figures(["recall"], average, zero_division)[0]


def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: Any = "warn",
) -> Any:
    """2 TP / (2 TP + FP + FN): a float, or an array over the classes if `average` is None."""
    each = _prepared(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return each.figures(["f-score"], average, zero_division)[0]


def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: Any = "warn",
) -> Any:
    """Like `f1_score`, with recall counting `beta` times as much as precision."""
    each = _prepared(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, beta)
    return each.figures(["f-score"], average, zero_division, beta)[0]


def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: Any = "warn",
) -> Any:
    """TP / (TP + FP + FN): a float, or an array over the classes if `average` is None."""
    check_zero_division(zero_division, nan=False)
    each = _prepared(y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)
    return each.figures(["jaccard"], average, zero_division)[0]
