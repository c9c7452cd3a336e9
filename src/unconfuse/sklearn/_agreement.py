"""The matrix, and the figures that describe all of it."""

from typing import Any

import numpy as np

from unconfuse.errors import InputError, counted
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import INFINITY, lookup
from unconfuse.metrics.table import SparseTable
from unconfuse.sklearn import _warnings as warnings
from unconfuse.sklearn._counts import count_pairs, restricted, right_or_wrong, row_outcomes
from unconfuse.sklearn._inputs import (
    LARGEST_EXACT_FLOAT,
    ArrayLike,
    Targets,
    as_labels,
    as_targets,
    bad_argument,
    check_choice,
    check_switch,
    check_total,
    is_within,
)
from unconfuse.tally.arrays import Array, sum_by
from unconfuse.tally.marks import Marks

_PIECE_BITS = 22
_KAPPAS = {None: "kappa", "linear": "linear_kappa", "quadratic": "quadratic_kappa"}


def _figure(name: str, table: SparseTable) -> float:
    return float(Query(lookup(name)).of(table))


def _table(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike, labels: ArrayLike = None
) -> SparseTable:
    targets = as_targets(y_true, y_pred, sample_weight, multilabel=False)
    return _warned_of_one_label(restricted(count_pairs(targets), as_labels(labels)))


def _warned_of_one_label(table: SparseTable) -> SparseTable:
    if table.size == 1:
        warnings.warn(warnings.ONE_LABEL)
    return table


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    sample_weight: ArrayLike = None,
    normalize: str | None = None,
) -> Array:
    """Actual classes on the rows, predicted on the columns. Rows outside `labels` are dropped."""
    check_choice("normalize", normalize, ("true", "pred", "all", None))
    targets, listed = as_targets(y_true, y_pred, sample_weight, multilabel=False), as_labels(labels)
    table = _warned_of_one_label(restricted(count_pairs(targets), listed))
    weight = table.weight
    if normalize:
        lines = {"true": table.actual, "pred": table.predicted, "all": 0 * table.actual}[normalize]
        with np.errstate(divide="ignore", invalid="ignore"):
            weight = np.nan_to_num(weight / sum_by(lines, weight, table.size)[lines])
    elif targets.weights is not None and targets.weights.dtype.kind == "i":
        exact = np.abs(targets.weights).sum(dtype=float) < LARGEST_EXACT_FLOAT
        weight = weight.astype(np.int64) if exact else _in_pieces(targets, targets.weights, listed)
    matrix = np.zeros((table.size, table.size), weight.dtype)
    matrix[table.actual, table.predicted] = weight
    return matrix


def _in_pieces(targets: Targets, weights: Array, labels: Array | None) -> Array:
    """The cells' sums of integer weights too large for floats, counted a few bits at a time."""
    shifts = range(0, 64, _PIECE_BITS)
    pieces = [targets._replace(weights=weights >> at & (1 << _PIECE_BITS) - 1) for at in shifts]
    sums = [restricted(count_pairs(piece), labels).weight.astype(np.int64) for piece in pieces]
    total: Array = np.sum([part << at for part, at in zip(sums, shifts, strict=True)], axis=0)
    return total


def _rows_right_or_wrong(targets: Targets) -> SparseTable:
    wrong = targets.actual != targets.predicted
    if targets.is_multilabel:
        wrong = np.bincount(Marks.held_by(wrong).rows, minlength=wrong.shape[0]) > 0
    return right_or_wrong(wrong, targets.weights)


def accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike = None
) -> float:
    """The share, or the number, of rows that are exactly right."""
    check_switch("normalize", normalize)
    targets = as_targets(y_true, y_pred, sample_weight)
    table = _rows_right_or_wrong(targets)
    if not normalize:
        return float(table.correct)
    check_total(targets.weights)
    return _figure("accuracy", table)


def zero_one_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike = None
) -> float:
    """The share, or the number, of rows that are not exactly right."""
    check_switch("normalize", normalize)
    targets = as_targets(y_true, y_pred, sample_weight)
    table = _rows_right_or_wrong(targets)
    if not normalize:
        errors = _figure("errors", table)
        return errors if sample_weight is None else np.float64(errors)
    check_total(targets.weights)
    return _figure("error_rate", table)


def hamming_loss(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None) -> float:
    """The share of labels that are wrong."""
    targets = as_targets(y_true, y_pred, sample_weight)
    if not targets.is_multilabel:
        check_total(targets.weights)
        return _figure("error_rate", _rows_right_or_wrong(targets))
    rows = row_outcomes(Marks.held_by(targets.actual != targets.predicted), targets.weights)
    loss = _figure("error_rate", SparseTable.binary(rows.pooled(np.ones(len(rows.tp), bool))))
    return loss if sample_weight is None else np.float64(loss)


def balanced_accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None, adjusted: bool = False
) -> float:
    """The mean recall of the classes that have actual rows; `adjusted` puts chance at 0."""
    check_switch("adjusted", adjusted)
    table = _table(y_true, y_pred, sample_weight)
    classes = np.count_nonzero(table.outcomes.positives)
    if classes < table.size:
        warnings.warn(warnings.UNSEEN_CLASSES)
    score = _figure("balanced_accuracy", table)
    if not adjusted:
        return score
    with np.errstate(divide="ignore", invalid="ignore"):
        chance = 1 / np.float64(classes)
        return float((score - chance) / (1 - chance))


def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None
) -> float:
    """The Matthews correlation, or 0 where it is undefined."""
    score = _figure("mcc", _table(y_true, y_pred, sample_weight))
    return score if score == score else 0.0


def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike = None,
    weights: str | None = None,
    sample_weight: ArrayLike = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Agreement beyond chance. `weights` price an error by how many classes lie between."""
    check_choice("weights", weights, _KAPPAS)
    if not is_within(replace_undefined_by, -1, 1, nan=True):
        raise bad_argument("replace_undefined_by", replace_undefined_by, "NaN or from -1 to 1")
    table = _table(y1, y2, sample_weight, labels)
    if not table.weight.sum():
        reason = warnings.KAPPA_NO_ROWS
    elif np.isfinite(score := _figure(_KAPPAS[weights], table)):
        return score
    else:
        reason = warnings.KAPPA_ONE_LABEL
    warnings.warn_undefined(reason.format(replace_undefined_by))
    return replace_undefined_by


def class_likelihood_ratios(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    sample_weight: ArrayLike = None,
    replace_undefined_by: float | dict[str, float] = np.nan,
) -> tuple[float, float]:
    """LR+ and LR- of two classes, of which the later is the positive one."""
    spare_positive, spare_negative = _replacements(replace_undefined_by)
    pairs = count_pairs(as_targets(y_true, y_pred, sample_weight, multilabel=False))
    _need_two(len(pairs.labels), at_least=1)
    table = _warned_of_one_label(restricted(pairs, as_labels(labels)))
    _need_two(table.size, at_least=2)
    outcomes = table.outcomes.take(1)
    positive, negative = (Query(lookup(name)).of(outcomes) for name in ("lr+", "lr-"))
    if not outcomes.positives:
        warnings.warn_undefined(warnings.RATIOS_NO_POSITIVES)
    if not outcomes.fp:
        warnings.warn_undefined(
            warnings.RATIO_NO_FP if outcomes.tp else warnings.RATIO_NONE_FLAGGED
        )
    if not outcomes.tn:
        warnings.warn_undefined(warnings.RATIO_NO_TN)
    return (
        float(positive if outcomes.fp else spare_positive),
        float(negative if outcomes.tn else spare_negative),
    )


def _need_two(classes: int, *, at_least: int) -> None:
    if not at_least <= classes <= 2:
        raise InputError(
            f"Likelihood ratios need two classes, not {counted(classes, 'class', 'classes')}.",
            "Pass binary targets, with labels=[negative, positive].",
        )


def _replacements(given: Any) -> tuple[float, float]:
    if is_within(given, 1, 1, nan=True):
        return given, given
    if (
        isinstance(given, dict)
        and is_within(given.get("LR+"), 1, INFINITY, nan=True)
        and is_within(given.get("LR-"), 0, 1, nan=True)
    ):
        return given["LR+"], given["LR-"]
    raise bad_argument(
        "replace_undefined_by", given, "NaN, 1.0, or a dict with 'LR+' from 1 and 'LR-' from 0 to 1"
    )
