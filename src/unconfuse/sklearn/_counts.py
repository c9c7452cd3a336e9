"""Targets counted by our kernels, as the tables and outcomes that formulas take."""

from typing import Any, NamedTuple

import numpy as np

from unconfuse.count.arrays.columns import label_coder
from unconfuse.count.arrays.encoders import Coded, Coder, Outgrown, TooManyLabels
from unconfuse.count.arrays.kernels import count_cells
from unconfuse.errors import InputError
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.sklearn._inputs import Targets, is_text
from unconfuse.tally.arrays import Array, Bools, Codes
from unconfuse.tally.marks import FOUND, MISSED, SPURIOUS, Marks
from unconfuse.tally.tally import Measures
from unconfuse.tally.view import Classes

_RIGHT_OR_WRONG = Classes((0, 1), "numeric")
_ALL_ONE_CLASS = np.zeros(2, np.intp)


class Counted(NamedTuple):
    """A table whose classes are numbered from 0, and the label of each."""

    labels: Array
    table: SparseTable


def _cells(columns: list[Array], weights: Array | None) -> tuple[list[Coder], Codes, Measures]:
    try:
        coders = [label_coder(column, "") for column in columns]
        try:
            return coders, *count_cells(coders, None, weights)
        except Outgrown:
            coders = [coder.completed() for coder in coders]
    except TooManyLabels:
        # scikit-learn has no limit on labels.
        ranked = [np.unique(column, return_inverse=True) for column in columns]
        coders = [Coded(codes, labels.tolist()) for labels, codes in ranked]
    return coders, *count_cells(coders, None, weights)


def distinct_labels(column: Array) -> list[Any]:
    (coder,), cells, _ = _cells([column], None)
    return sorted(coder.labels(cells))


def count_pairs(targets: Targets) -> Counted:
    """Over the labels of either side, in sorted order."""
    actual, predicted, weights = targets
    coders, cells, measures = _cells([actual, predicted], weights)
    cells = cells.astype(np.intp, copy=False)
    rows = cells // coders[1].size
    sides = rows, cells - rows * coders[1].size
    used = [np.bincount(codes).nonzero()[0] for codes in sides]
    found = [
        np.array(coder.labels(codes), object if is_text(column) else column.dtype)
        for coder, codes, column in zip(coders, used, (actual, predicted), strict=True)
    ]
    # A label keeps the type that it has in y_true: 1, not 1.0.
    union = sorted({*found[0].tolist(), *found[1].tolist()})
    labels = np.array(
        union, found[0].dtype if len(union) == len(found[0]) else np.result_type(*found)
    )
    indices = []
    for coder, codes, occurring, own in zip(coders, sides, used, found, strict=True):
        moves = np.empty(coder.size, np.intp)
        moves[occurring] = labels.searchsorted(own)
        indices.append(moves[codes])
    return Counted(labels, numbered(len(labels), indices[0], indices[1], measures.weight_or_rows))


def numbered(size: int, actual: Codes, predicted: Codes, weight: Array) -> SparseTable:
    return SparseTable(Classes(tuple(range(size)), "numeric"), actual, predicted, weight)


def indices_of(wanted: Array, labels: Array, *, as_text: bool = True) -> Codes:
    """Where each wanted label is among the labels, or -1. `as_text`: 1 is found as "1"."""
    if as_text and is_text(wanted) != is_text(labels):
        wanted, labels = wanted.astype(str), labels.astype(str)
    indices = dict(zip(labels.tolist(), range(len(labels)), strict=True))
    return np.array([indices.get(label, -1) for label in wanted.tolist()], np.intp)


def restricted(counted: Counted, labels: Array | None) -> SparseTable:
    """Only the cells whose two labels are both listed, in the order of the list."""
    table = counted.table
    if labels is None:
        return table
    if not len(labels):
        raise InputError("labels is empty.", "List at least one label.")
    if not np.isin(indices_of(labels, counted.labels), table.actual).any():
        raise InputError("None of the labels is in y_true.", "List at least one that is.")
    moves = indices_of(counted.labels, labels, as_text=False)
    actual, predicted = moves[table.actual], moves[table.predicted]
    kept = (actual >= 0) & (predicted >= 0)
    return numbered(len(labels), actual[kept], predicted[kept], table.weight[kept])


def right_or_wrong(wrong: Bools, weights: Array | None) -> SparseTable:
    """A table that tells only whether each row's answer is right."""
    cells, measures = count_cells([Coded(wrong.view(np.uint8), (False, True))], None, weights)
    return SparseTable(
        _RIGHT_OR_WRONG, _ALL_ONE_CLASS[: len(cells)], cells, measures.weight_or_rows
    )


def class_outcomes(counted: Counted, labels: Array | None) -> Outcomes:
    """Each listed class against the rest. One that never occurs has only true negatives."""
    table = counted.table
    outcomes = table.counts
    # scikit-learn's counts are floats if no answer is right, which shows in its reports.
    if not np.count_nonzero(outcomes.tp):
        outcomes = table.outcomes
    if labels is None:
        return outcomes
    indices = indices_of(labels, counted.labels)
    outcomes = outcomes.take(indices)
    if np.count_nonzero(absent := indices < 0):
        for part, weight in zip(outcomes[:4], (0, 0, 0, table.weight.sum()), strict=True):
            part[absent] = weight
    return outcomes


def marks_of(targets: Targets, labels: Array | None) -> Marks:
    """Of indicator matrices, whose labels are the numbers of their columns."""
    actual, predicted, _ = targets
    if labels is not None:
        width = actual.shape[1]
        if labels.dtype.kind not in "biuf" or ((labels < 0) | (labels >= width)).any():
            raise InputError(
                "The labels of an indicator matrix are the numbers of its columns.",
                f"Pass labels from 0 to {width - 1}.",
            )
        actual, predicted = (one[:, labels.astype(np.intp)] for one in (actual, predicted))
    return Marks.of(actual, predicted)


def label_outcomes(marks: Marks, weights: Array | None) -> Outcomes:
    # scikit-learn's counts keep the type of integer weights only if there is nothing to count.
    table = marks.by_label(weights * 1.0 if weights is not None and len(marks.rows) else weights)
    tn = (marks.shape[0] if weights is None else weights.sum()) - table.sum(axis=0)
    return Outcomes(table[FOUND], table[MISSED], table[SPURIOUS], tn)


def row_outcomes(marks: Marks, weights: Array | None) -> Outcomes:
    tp, fn, fp = marks.by_row()
    parts = tp, fn, fp, marks.shape[1] - tp - fn - fp
    return Outcomes(*(parts if weights is None else [part * weights for part in parts]))
