"""Tables of counts that someone else has counted."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from unconfuse.count.arrays.objects import column_names
from unconfuse.count.tables.cells import HeadedTable, filled_in, read_cell, refuse_percentages
from unconfuse.count.tables.headings import (
    OTHER_AXIS,
    agreed_axis,
    axes,
    axis_of_corner,
    counterparts,
    spelled_as_rows,
    without_axis,
)
from unconfuse.count.tables.margins import SquareClasses, without_margins
from unconfuse.count.tables.totals import declared_classes
from unconfuse.errors import InputError, counted, listed, quoted
from unconfuse.tally.arrays import Array, Ints
from unconfuse.tally.classes import pair_named
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, Text, in_order, plain
from unconfuse.tally.spelling import is_numeral, likeness, tidy
from unconfuse.tally.tally import ACTUAL, PREDICTED, Key, Measures, Origin, Tally, refuse_overflow

_NAME = "the table"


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
        name: Key(labels, codes, order and _among(order, labels)).relabelled(labels)
        for name, labels, codes in ((ACTUAL, actual, rows), (PREDICTED, predicted, columns))
    }
    tally = Tally(keys, Measures(counts[rows, columns]), {}, Declared(alphabetical=alphabetical))
    if (len(keys[ACTUAL].labels), len(keys[PREDICTED].labels)) != counts.shape:
        # Some headings were equal, so their cells are summed.
        return tally.compact()
    refuse_overflow(tally.measures.rows)
    return tally._replace(keys={name: key.pruned() for name, key in keys.items()})


def _among(order: Sequence[Label], labels: Sequence[Label]) -> tuple[Label, ...]:
    """A side vouches only for its own headings, so a column alone makes no actual class."""
    own = set(map(_alike, labels))
    return tuple(label for label in order if _alike(label) in own)


def _alike(label: Label) -> Label:
    return likeness(tidy(label)) if isinstance(label, Text) else label


def classes_of(table: HeadedTable, declared: Declared) -> tuple[SquareClasses, tuple[str, ...]]:
    """A square's classes and counts, with a note on any lines that were passed over."""
    found = without_margins(table, declared_classes(declared))
    gone: list[str] = []
    for side, headings, kept in (
        ("rows", table.rows, found.rows),
        ("columns", table.columns, found.columns),
    ):
        refuse_repeats([headings[at] for at in kept], side, table.name)
        gone += [headings[at] for at in sorted(set(range(len(headings))) - set(kept))]
    note = (
        f"Passed over {listed(sorted(set(gone)))} in {table.name}, as totals or figures and not "
        "classes."
    )
    return found, (note,) if gone else ()


def refuse_repeats(headings: Sequence[str], side: str, name: str) -> None:
    """Stops if a class has several rows, or several columns."""
    for heading, times in Counter(headings).items():
        if times > 1:
            raise InputError(
                f"There are several {side} for {quoted(heading)} in {name}.",
                "Give one table, with one row and one column for each class.",
            )


def count_table(table: Any, rows: str | None, declared: Declared, *, counts: bool = False) -> Tally:
    """A square of counts, or a frame whose headings are its labels.

    `counts` says that the numbers are counts, though they add up as rounded percentages do.
    """
    if rows not in (ACTUAL, PREDICTED):
        raise InputError(
            "A table does not show which way it lies"
            + ("." if rows is None else f", and rows={quoted(rows)} does not say."),
            "Pass rows='actual' (as scikit-learn prints it) or rows='predicted' (as caret does).",
        )
    cells, down, across, corner = _parts(table)
    is_ordered = bool(getattr(getattr(table, "index", None), "ordered", False))
    stated = declared
    if down is None or across is None:
        is_ordered = bool(declared.labels)
        if across is None:
            stated = declared._replace(labels=())
        down = list(declared.labels or range(len(cells))) if across is None else across
        if cells.shape != (len(down), len(down)):
            raise InputError(
                f"The table is {cells.shape[0]} by {cells.shape[1]}, but there are "
                f"{counted(len(down), 'class', 'classes')}.",
                "Pass a square with a row and a column for each of labels=.",
            )
        # Rows with no headings follow the columns, and say nothing of an axis.
        texts = list(map(_text, down))
        row_texts = texts if across is None else without_axis(texts)[0]
        headed = filled_in(_headed(cells, row_texts, texts, corner, rows))
        across = down
    else:
        headed = _headed(cells, list(map(_text, down)), list(map(_text, across)), corner, rows)
    found, notes = classes_of(headed, declared)
    if not counts:
        refuse_percentages(found.counts, _NAME, " with counts=True.")
    down, across = _labels(headed, found, down, across, declared)
    grid = found.counts
    tally = tally_of_grid(*((grid, down, across) if rows == ACTUAL else (grid.T, across, down)))
    tally = tally._replace(origin=Origin(notes=notes))
    return tally._replace(declared=stated) if is_ordered else tally.declaring(stated)


def _parts(table: Any) -> tuple[Array, list[Label] | None, list[Label] | None, str]:
    """The cells, the headings of the rows and the columns if there are any, and the corner."""
    cells = _cells(table)
    if hasattr(table, "index") and hasattr(table, "columns"):
        down, across = (list(map(plain, one.tolist())) for one in (table.index, table.columns))
        is_numbered = type(table.index).__name__ == "RangeIndex" and table.index.name is None
        if not is_numbered or (set(across) & set(down) and not isinstance(across[0], str)):
            if is_numbered and type(table.columns).__name__ == "RangeIndex":
                return cells, None, None, ""
            return cells, down, across, _corner(table.index.name, table.columns.name)
    else:
        names = column_names(table)
        if all(re.fullmatch(r"column_\d+", str(name)) for name in names):
            return cells, None, None, ""
        across = list(map(Text, names))
    worded = (at for at, cell in enumerate(cells[0].tolist()) if isinstance(read_cell(cell), str))
    at = 0 if _has_labels_first(across, cells[:, 0].tolist()) else next(worded, None)
    if at is None:
        return cells, None, across, ""
    corner = _text(across.pop(at))
    return np.delete(cells, at, axis=1), list(map(plain, cells[:, at].tolist())), across, corner


def _has_labels_first(names: Sequence[Label], first: Sequence[Any]) -> bool:
    """Whether a frame's first column is no class's, and holds numbers that head the others."""
    corner, *headings = (_text(name) for name in names)
    labels = [_text(plain(one)) for one in first]
    classes = spelled_as_rows(without_axis(headings)[0], labels, _NAME)
    is_square = len(names) == len(first) and (not axes(corner) or without_axis([corner])[1])
    return not is_square and any(at is not None for at in counterparts(classes, labels))


def _corner(index: Any, columns: Any) -> str:
    """What the names of a pandas frame's two axes say of its rows."""
    said = axes(_text(index)) or [OTHER_AXIS[axis] for axis in axes(_text(columns))]
    return said[0] if len(said) == 1 else ""


def _cells(table: Any) -> Array:
    table = table.toarray() if hasattr(table, "toarray") else table
    try:
        cells = np.asarray(table, None if hasattr(table, "__array__") else object)
    except ValueError:
        cells = np.empty(0)
    if cells.ndim != 2 or not cells.size:
        raise InputError("The table is not a grid of numbers.", "Pass rows of equal length.")
    if cells.dtype == object and set(map(type, cells.flat)) == {int}:
        with suppress(OverflowError):
            return cells.astype(np.int64)
    return cells


def _text(label: Label) -> str:
    if isinstance(label, tuple):
        # The levels of a pandas MultiIndex, such as ("Actual", "cat").
        return " ".join(map(_text, label)).strip()
    return "" if label is None else tidy(label)


def _headed(
    cells: Array, down: Sequence[str], across: Sequence[str], corner: str, rows: str
) -> HeadedTable:
    """A frame or an array as a file of it would be read."""
    row_texts, row_axis = without_axis(down, across)
    column_texts, column_axis = without_axis(across, down)
    said = [*axis_of_corner(corner), row_axis, column_axis and OTHER_AXIS[column_axis]]
    axis = agreed_axis(said, _NAME)
    if axis not in (None, rows):
        raise InputError(
            f"rows={rows!r}, but the table's index is named {axis!r}."
            if corner
            else f"rows={rows!r}, but the table's headings say that its rows are {axis}.",
            f"Pass rows={axis!r}, or mend the headings.",
        )
    if cells.dtype.kind == "f" and (abs(cells) < 1 << 53).all() and not (cells % 1).any():
        cells = cells.astype(np.int64)
    if cells.dtype.kind not in "iu":
        cells = np.array([list(map(read_cell, row)) for row in cells.tolist()], object)
    columns = spelled_as_rows(column_texts, row_texts, _NAME)
    return HeadedTable(row_texts, columns, cells, _NAME, [f"row {quoted(one)}" for one in down])


def _labels(
    table: HeadedTable,
    found: SquareClasses,
    down: Sequence[Label],
    across: Sequence[Label],
    declared: Declared,
) -> tuple[list[Label], list[Label]]:
    """The classes as the frame has them if its two sides agree, and else as text from a file."""
    texts = [table.rows[at] for at in found.rows], [table.columns[at] for at in found.columns]
    own = [down[at] for at in found.rows], [across[at] for at in found.columns]
    pairs = [(at, other) for at, other in enumerate(counterparts(*texts)) if other is not None]
    if not pairs and len(own[0]) > 1:
        raise InputError(
            "The table's rows and columns have no heading in common.",
            "Head both by the classes, or pass table.to_numpy() with labels=.",
        )
    is_unchanged = [list(map(_text, side)) for side in own] == list(texts)
    is_declared = not declared.labels or {*own[0], *own[1]} <= {*declared.labels, None}
    if is_unchanged and is_declared and all(own[0][at] == own[1][other] for at, other in pairs):
        return own
    rows, columns = ([Text(one) if one else None for one in side] for side in texts)
    return list(rows), list(columns)


def count_outcomes(tp: Any, fn: Any, fp: Any, tn: Any, declared: Declared) -> Tally:
    """Four counts. The classes are 0 and 1 unless `positive` and `negative` name them."""
    if tn is None:
        tn, declared = 0, declared._replace(uncounted=True)
    for name, count in {"tp": tp, "fn": fn, "fp": fp, "tn": tn}.items():
        if not isinstance(plain(count), int) or not 0 <= count < 1 << 63:
            raise InputError(
                f"{name.upper()} is {quoted(count)}.", "A count is a whole number, 0 or more."
            )
    labels = pair_named(declared)
    grid = np.array([[int(tn), int(fp)], [int(fn), int(tp)]], np.int64)
    return tally_of_grid(grid, labels, labels)._replace(declared=declared)
