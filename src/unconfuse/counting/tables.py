"""Tables of counts that someone else has counted."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from unconfuse.counting.columns import as_counts, as_numbers
from unconfuse.counting.objects import column_names
from unconfuse.errors import InputError, counted, quoted
from unconfuse.tally.arrays import Ints
from unconfuse.tally.declared import Declared
from unconfuse.tally.folding import pair_named
from unconfuse.tally.labels import Label, Text, in_order, plain
from unconfuse.tally.spelling import is_numeral, likeness, tidy
from unconfuse.tally.table import ACTUAL, PREDICTED, Key, Measures, Tally

_TOTALS = {"all", "total", "totals", "sum"}


def tally_of_grid(counts: Ints, actual: Sequence[Label], predicted: Sequence[Label]) -> Tally:
    """`counts[i, j]` rows are `actual[i]` and were predicted `predicted[j]`."""
    # An order vouches for its labels as one list of classes, so one side must have them all.
    fuller = tuple(dict.fromkeys(actual if len(actual) >= len(predicted) else predicted))
    order = fuller if set(map(_alike, (*actual, *predicted))) == set(map(_alike, fuller)) else None
    alphabetical = in_order(fuller) == (list(fuller), "alphabetical") and not all(
        map(is_numeral, fuller)
    )
    rows, columns = counts.nonzero()
    keys = {
        name: Key(labels, codes, order).relabelled(labels)
        for name, labels, codes in ((ACTUAL, actual, rows), (PREDICTED, predicted, columns))
    }
    declared = Declared(alphabetical=alphabetical)
    return Tally(keys, Measures(counts[rows, columns]), {}, declared).compact()


def _alike(label: Label) -> Label:
    return likeness(tidy(label)) if isinstance(label, Text) else label


def count_table(table: Any, rows: str | None, declared: Declared) -> Tally:
    """A square of counts, or a frame whose headings are its labels."""
    if rows not in (ACTUAL, PREDICTED):
        raise InputError(
            "A table does not show which way it lies"
            + ("." if rows is None else f", and rows={quoted(rows)} does not say."),
            "Pass rows='actual' (as scikit-learn prints it) or rows='predicted' (as caret does).",
        )
    grid = _grid(table)
    if hasattr(table, "index") and hasattr(table, "columns") and not _is_numbered(table):
        down, across = (list(map(plain, one.tolist())) for one in (table.index, table.columns))
        is_ordered = bool(getattr(table.index, "ordered", False))
        grid, down, across = _without_totals(grid, down, across)
        if {table.index.name, table.columns.name} == {
            ACTUAL,
            PREDICTED,
        } and table.index.name != rows:
            raise InputError(
                f"rows={rows!r}, but the table's index is named {table.index.name!r}.",
                "Pass what the rows really are.",
            )
        if set(down).isdisjoint(across) and len(down) > 1:
            raise InputError(
                "The table's rows and columns have no heading in common.",
                "Head both by the classes, or pass table.to_numpy() with labels=.",
            )
    else:
        headings = _headings(table)
        down = across = headings or list(declared.labels or range(len(grid)))
        if grid.shape != (len(down), len(down)):
            raise InputError(
                f"The table is {grid.shape[0]} by {grid.shape[1]}, but there are "
                f"{counted(len(down), 'class', 'classes')}.",
                "Pass a square with a row and a column for each of labels=.",
            )
        is_ordered = bool(declared.labels)
        declared = declared if headings else declared._replace(labels=())
    tally = tally_of_grid(*((grid, down, across) if rows == ACTUAL else (grid.T, across, down)))
    return tally._replace(declared=declared) if is_ordered else tally.declaring(declared)


def _grid(table: Any) -> Ints:
    table = table.toarray() if hasattr(table, "toarray") else table
    try:
        cells = np.asarray(table, None if hasattr(table, "__array__") else object)
    except ValueError:
        cells = np.empty(0)
    if cells.ndim != 2:
        raise InputError("The table is not a grid of numbers.", "Pass rows of equal length.")
    numbers = as_numbers(cells.ravel(), "the table")
    if numbers.dtype.kind == "f" and (np.modf(numbers)[0] > 0).any():
        raise InputError(
            "The table holds fractions, so it is rates, not counts.",
            "Pass the counts: rates have lost how many rows each class has.",
        )
    return as_counts(numbers, "the table").reshape(cells.shape)


def _is_numbered(table: Any) -> bool:
    return type(table.index).__name__ == type(table.columns).__name__ == "RangeIndex" and (
        table.index.name is None
    )


def _headings(table: Any) -> list[Label]:
    """Of a frame that has no index, unless they only number its columns."""
    names = column_names(table)
    if hasattr(table, "index") or all(re.fullmatch(r"column_\d+", str(name)) for name in names):
        return []
    return list(map(Text, names))


def _without_totals(
    grid: Ints, down: list[Label], across: list[Label]
) -> tuple[Ints, list[Label], list[Label]]:
    def is_total(lines: Ints, headings: list[Label]) -> bool:
        named = len(headings) > 1 and str(headings[-1]).casefold() in _TOTALS
        return named and bool((lines[:-1].sum(axis=0) == lines[-1]).all())

    row, column = is_total(grid, down), is_total(grid.T, across)
    # One side may add up by chance; a class that is on both sides is still a class.
    if row != column and down[-1] == across[-1]:
        return grid, down, across
    rows, columns = len(down) - row, len(across) - column
    return grid[:rows, :columns], down[:rows], across[:columns]


def count_outcomes(tp: Any, fn: Any, fp: Any, tn: Any, declared: Declared) -> Tally:
    """Four counts. The classes are 0 and 1 unless `positive` and `negative` name them."""
    for name, count in {"tp": tp, "fn": fn, "fp": fp, "tn": tn}.items():
        if not isinstance(plain(count), int) or not 0 <= count < 1 << 63:
            raise InputError(
                f"{name.upper()} is {quoted(count)}.", "A count is a whole number, 0 or more."
            )
    labels = pair_named(declared)
    grid = np.array([[int(tn), int(fp)], [int(fn), int(tp)]], np.int64)
    return tally_of_grid(grid, labels, labels)._replace(declared=declared)
