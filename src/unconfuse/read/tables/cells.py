"""The cells of a square in a file, and which way it lies."""

from collections.abc import Iterable, Sequence

import numpy as np

from unconfuse.count.tables.cells import Cell, HeadedTable, read_cell
from unconfuse.count.tables.headings import Axis, spelled_as_rows
from unconfuse.errors import InputError, option
from unconfuse.read.formats.delimited import filled
from unconfuse.read.table import Row, Table
from unconfuse.read.tables.squares import Square

#: Any number of so many digits fits in 64 bits.
_MOST_DIGITS = 18


def _ragged(row: Row, width: int, table: Table) -> InputError:
    return InputError(
        f"{table.unit.title()} {row.number:,} of {table.name} does not fit its table of "
        f"{width:,} columns.",
        "Give each row a number for each column.",
    )


def rows_axis(square: Square, rows: Axis | None, table: Table, remedy: str) -> Axis:
    """What the rows are, as the file or the user says."""
    if rows and square.axis and rows != square.axis:
        raise InputError(
            f"The headings of {table.name} say that its rows are {square.axis}, "
            f"but {option('rows', rows)} says otherwise.",
            f"Leave {option('rows').rstrip('=')} out, or mend the headings.",
        )
    if axis := rows or square.axis:
        return axis
    raise InputError(
        f"{table.name} is a table that does not say whether its rows are the actual or the "
        "predicted classes, and tools differ.",
        remedy,
    )


def headed_table(square: Square, table: Table) -> HeadedTable:
    """The square with its cells read. A row that ends early has empty cells from there on."""
    width, decimal_comma = len(square.columns), table.separator == ";"
    rows: list[Sequence[Cell]] = []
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
    places = [f"{table.unit} {row.number:,}" for row in square.cells]
    return HeadedTable(square.rows, columns, cells, table.name, places)


def refuse_short_rows(rows: Iterable[Row], width: int, table: Table) -> None:
    """Stops at a class's row that ends before the last class's column."""
    for row in rows:
        if len(row.cells) < width:
            raise _ragged(row, width, table)
