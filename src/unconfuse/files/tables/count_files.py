"""Files that hold counts already: a square, or TP, FP, TN and FN."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np

from unconfuse.count.tables.cells import (
    CellValue,
    HeadedTable,
    as_counts,
    filled_in,
    read_cell,
    refuse_percentages,
)
from unconfuse.count.tables.headings import Axis, counterparts, outcome, spelled_as_rows
from unconfuse.count.tables.squares import classes_of, tally_of_grid
from unconfuse.count.tables.totals import declared_classes, doubtful_line, without_totals
from unconfuse.errors import InputError, counted, listed, option, option_name, quoted
from unconfuse.files.formats.delimited import filled
from unconfuse.files.formats.several_tables import several_tables
from unconfuse.files.options import ReadOptions, to_type
from unconfuse.files.table import SAMPLE_ROWS, FileTable, Row
from unconfuse.files.tables.squares import Square, find_square
from unconfuse.options import COUNT_TABLE
from unconfuse.tally.labels import Label, Text
from unconfuse.tally.tally import ACTUAL, GROUP, PREDICTED, Key, Measures, Origin, Tally

#: Any number of so many digits fits in 64 bits.
_MOST_DIGITS = 18


def _ragged(row: Row, width: int, table: FileTable) -> InputError:
    return InputError(
        f"{table.unit.title()} {row.number:,} of {table.name} does not fit its table of "
        f"{width:,} columns.",
        "Give each row a number for each column.",
    )


def rows_axis(square: Square, rows: Axis | None, table: FileTable, remedy: str) -> Axis:
    """What the rows are, as the file or the user says."""
    if rows and square.axis and rows != square.axis:
        raise InputError(
            f"The headings of {table.name} say that its rows are {square.axis}, "
            f"but {option('rows', rows)} says otherwise.",
            f"Leave {option_name('rows')} out, or mend the headings.",
        )
    if axis := rows or square.axis:
        return axis
    raise InputError(
        f"{table.name} is a table that does not say whether its rows are the actual or the "
        "predicted classes, and tools differ.",
        remedy,
    )


def headed_table(square: Square, table: FileTable) -> HeadedTable:
    """The square with its cells read. A row that ends early has empty cells from there on."""
    width, decimal_comma = len(square.columns), table.separator == ";"
    rows: list[Sequence[CellValue]] = []
    is_whole = True
    for row in square.cells:
        if filled(row.cells[width:]):
            raise _ragged(row, width, table)
        texts = [*row.cells, *[""] * (width - len(row.cells))][:width]
        if all(map(str.isdecimal, texts)) and max(map(len, texts)) <= _MOST_DIGITS:
            rows.append(list(map(int, texts)))
        else:
            rows.append([read_cell(text, decimal_comma=decimal_comma) for text in texts])
            is_whole = False
    cells = np.array(rows, np.int64 if is_whole else object)
    columns = spelled_as_rows(square.columns, square.rows, table.name)
    locations = [f"{table.unit} {row.number:,}" for row in square.cells]
    return HeadedTable(square.rows, columns, cells, table.name, locations)


def refuse_short_rows(rows: Iterable[Row], width: int, table: FileTable) -> None:
    """Stops at a class's row that ends before the last class's column."""
    for row in rows:
        if len(row.cells) < width:
            raise _ragged(row, width, table)


_CELLS = {"tn": (0, 0), "fp": (0, 1), "fn": (1, 0), "tp": (1, 1)}


def tally_of_square(square: Square, table: FileTable, wanted: ReadOptions) -> Tally | None:
    """The tally of a square, or None if its rows turn out to be cases with their scores."""
    if square.is_several:
        if wanted.class_scores is not None:
            return None
        raise several_tables(table.name)
    headed = headed_table(square, table)
    (rows, columns, counts), notes = classes_of(headed, wanted.declared)
    refuse_short_rows([square.cells[at] for at in rows], max(columns, default=0) + 1, table)
    down, across = (
        [Text(headed.rows[at]) for at in rows],
        [Text(headed.columns[at]) for at in columns],
    )
    if not all([*down, *across]):
        raise InputError(
            f"The table in {table.name} has a row or a column with no heading.", "Name its class."
        )
    _refuse_footer(square, rows, across, table, wanted)
    _refuse_options(table, wanted)
    axis = rows_axis(square, wanted.rows, table, _ask_for_rows())
    if wanted.counts is None:
        refuse_percentages(counts, table.name, to_type(wanted, counts=""))
    tally = tally_of_grid(*((counts, down, across) if axis == ACTUAL else (counts.T, across, down)))
    note = f"Read {table.name} as a table of counts whose rows are the {axis} classes."
    if respelled := [a for a, b in zip(square.columns, headed.columns, strict=True) if a != b]:
        notes += (f"Matched {listed(respelled)} to rows that differ only in how they are written.",)
    return tally._replace(origin=Origin(notes=(note, *square.notes, *notes)))


def _refuse_footer(
    square: Square,
    rows: Sequence[int],
    across: Sequence[str],
    table: FileTable,
    wanted: ReadOptions,
) -> None:
    """A line such as `Epochs,10` that has no column, and is set apart, may well be no class."""
    down, lines = [square.rows[at] for at in rows], [square.cells[at] for at in rows]
    pairs = counterparts(down, across)
    end = max((at + 1 for at, other in enumerate(pairs) if other is not None), default=len(down))
    if end == len(down) or down[end] in declared_classes(wanted.declared):
        return
    # How many lines, which are empty or remarks, lie between the first row and each.
    gaps = [line.number - square.cells[0].number - at for at, line in zip(rows, lines, strict=True)]
    is_after_gap = gaps[end - 1] == 0 < gaps[end] and end > 1
    is_full = all(filled(line.cells) >= len(across) for line in lines[:end])
    is_short = is_full and not filled(lines[end].cells[1:])
    if is_after_gap or (is_short and len(across) > 1):
        raise doubtful_line(
            f"The row {quoted(down[end])} of {table.name} stands apart from the table, and no "
            "column is named after it.",
            [*down, *across],
        )


def _ask_for_rows() -> str:
    return (
        f"Pass {option('rows', 'actual')} (as scikit-learn has it) or "
        f"{option('rows', 'predicted')} (as R's caret has it)."
    )


def _refuse_options(table: FileTable, wanted: ReadOptions, *, allowed: str = "") -> None:
    if wanted.purpose != "report":
        needs = "a comparison" if wanted.purpose == "compare" else "choosing a threshold"
        raise InputError(
            f"{table.name} is a table of counts, which is not enough for {needs}.",
            "Use the predictions themselves, with a row for each case.",
        )
    COUNT_TABLE.refuse({key: value for key, value in wanted.options.items() if key != allowed})


def tally_of_outcomes(table: FileTable, wanted: ReadOptions) -> Tally | None:
    """The tally of TP, FP, TN and FN, if a file has them as columns or as lines."""
    indices = _outcome_indices(table.names)
    if len(indices) > 2:
        table.check_sample()
        lines = list(islice(table.grid(), 2 * SAMPLE_ROWS))[-len(table.sample) :]
        if not (table.is_whole and table.sample):
            raise InputError(
                f"{table.name} has the columns TP, FP, TN and FN, but "
                f"{'no rows' if table.is_whole else 'too many rows to be a table of counts'}.",
                "Give one row of counts, or the predictions themselves.",
            )
    else:
        pairs = [
            [cell for cell in row.cells if cell.strip()][-2:] for row in islice(table.grid(), 40)
        ]
        indices = _outcome_indices([pair[0] if len(pair) == 2 else "" for pair in pairs])
        if len(indices) < 3 or sum(outcome(pair[0]) is not None for pair in pairs if pair) > 4:
            return None
        lines = [Row(1, [pair[-1] if pair else "" for pair in pairs])]
    if (square := find_square(table)) and square.is_plain and not square.is_several:
        # They are classes of a square, or stand beside one.
        return None
    if absent := [name.upper() for name in _CELLS if name not in indices]:
        raise InputError(
            f"{table.name} has no {absent[0]}, and a confusion matrix needs all four counts.",
            "Add it.",
        )
    _refuse_options(table, wanted, allowed="groups")
    return _of_outcomes(table, wanted, lines, indices)


def _outcome_indices(names: Sequence[str]) -> dict[str, int]:
    return {kind: at for at, name in enumerate(names) if (kind := outcome(name))}


def _of_outcomes(
    table: FileTable, wanted: ReadOptions, lines: Sequence[Row], indices: Mapping[str, int]
) -> Tally:
    groups = list(map(table.find, wanted.groups))
    cells = [[*line.cells, *[""] * len(table.names)] for line in lines]
    if len({tuple(row[at] for at in groups) for row in cells}) < len(lines):
        others = [name for name in table.names if name and not outcome(name)]
        raise InputError(
            f"{table.name} has {counted(len(lines), 'row')} of TP, FP, TN and FN. They may be "
            "the same cases under several models or thresholds, so they are not added up.",
            "Keep one row, or name the column that tells them apart"
            + (to_type(wanted, groups=others[0]) if others else f" with {option('groups')}."),
        )
    four = [
        Row(line.number, [row[indices[kind]].strip() for kind in _CELLS])
        for line, row in zip(lines, cells, strict=True)
    ]
    square = Square([str(at) for at in range(len(four))], list(_CELLS), four)
    counts = as_counts(filled_in(headed_table(square, table))).ravel()
    classes: list[Label] = [Text("0"), Text("1")]
    keys = {
        name: Key(classes, np.tile(codes, len(lines)), tuple(classes))
        for name, codes in zip((ACTUAL, PREDICTED), zip(*_CELLS.values(), strict=True), strict=True)
    }
    for at in groups:
        labels: list[Label] = [Text(row[at]) if row[at] else None for row in cells]
        key = Key(labels, np.arange(len(lines)).repeat(4))
        keys[GROUP + table.names[at]] = key.relabelled(labels)
    note = f"Read TP, FP, TN and FN from {table.name}: class 1 is positive and class 0 negative."
    tally = Tally(keys, Measures(counts), origin=Origin(notes=(note,))).compact()
    return without_totals(tally, table.name)
