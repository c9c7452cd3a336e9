"""What a square holds: which way it lies, its numbers, and which of them are only totals."""

import re
from contextlib import suppress
from decimal import Decimal

from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.files.delimited import filled
from unconfuse.files.headings import FIGURES, TOTALS, folded, is_named
from unconfuse.files.squares import BLANKS, Square, is_number
from unconfuse.files.table import Row, Table
from unconfuse.files.wanted import Axis

Number = int | Decimal

_GROUPED = re.compile(r"[1-9]\d{0,2}([,'\s]\d{3})+")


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


def numbers(square: Square, table: Table, *, blank: Number | None) -> list[list[Number]]:
    """The cells' values. Where `blank` is None, every cell needs one."""
    width = len(square.columns)
    for side, headings in (("rows", square.rows), ("columns", square.columns)):
        if len(set(headings)) < len(headings):
            twice = next(one for one in headings if headings.count(one) > 1)
            raise InputError(
                f"The table in {table.name} has several {side} for {quoted(twice)}.",
                "Keep one table in a file, with one row and one column for each class.",
            )
    values = []
    for row in square.cells:
        if len(row.cells) < width - 1 or filled(row.cells[width:]):
            raise _ragged(row, width, table)
        if len(row.cells) < width and not is_named(square.columns[-1], FIGURES):
            raise _ragged(row, width, table)
        cells = [*row.cells, ""][:width]
        values.append(
            [int(cell) if cell.isdecimal() else _value(cell, row, table, blank) for cell in cells]
        )
    return values


def _value(cell: str, row: Row, table: Table, blank: Number | None) -> Number:
    if blank is not None and cell.casefold() in BLANKS:
        return blank
    if _GROUPED.fullmatch(cell) and not ("," in cell and table.separator == ";"):
        return int(re.sub(r"\D", "", cell))
    if is_number(cell):
        with suppress(ArithmeticError):
            value = Decimal(cell.rstrip("%").replace(",", "."))
            return value / 100 if cell.endswith("%") else value
    raise InputError(
        f"{table.unit.title()} {row.number:,} of {table.name} has "
        f"{quoted(cell) if cell else 'an empty cell'} where its table needs a number.",
        "Put a plain number in each cell.",
    )


def without_margins(
    square: Square, values: list[list[Number]], name: str
) -> tuple[Square, list[list[Number]]]:
    """Without totals, and without figures such as recall that lie along one side only."""

    def kept(headings: list[str], others: list[str]) -> list[int]:
        across = set(map(folded, others))
        return [
            at
            for at, one in enumerate(headings)
            if folded(one) in across or is_named(one, TOTALS) or not is_named(one, FIGURES)
        ]

    def sums(lines: list[list[Number]], places: list[int], headings: list[str]) -> int | None:
        named = [at for at in places if is_named(headings[at], TOTALS) and len(places) > 2]
        totals = [sum(line[at] for at in places) for line in lines]
        return next((at for at in named if [2 * line[at] for line in lines] == totals), None)

    rows, columns = kept(square.rows, square.columns), kept(square.columns, square.rows)
    turned = [list(line) for line in zip(*values, strict=True)]
    inner_rows = [values[at] for at in rows if not is_named(square.rows[at], TOTALS)]
    inner_columns = [turned[at] for at in columns if not is_named(square.columns[at], TOTALS)]
    total_column = sums(inner_rows, columns, square.columns)
    total_row = sums(inner_columns, rows, square.rows)
    if (total_row is None) != (total_column is None):
        # One side may add up by chance; a class that is on both sides is still a class.
        heading = square.columns[total_column or 0] if total_row is None else square.rows[total_row]
        if heading in square.rows and heading in square.columns:
            total_row = total_column = None
    rows = [at for at in rows if at != total_row]
    columns = [at for at in columns if at != total_column]
    if not all([*(square.rows[at] for at in rows), *(square.columns[at] for at in columns)]):
        raise InputError(
            f"The table in {name} has a row or a column with no heading.", "Name its class."
        )
    if len(rows) == len(square.rows) and len(columns) == len(square.columns):
        return square, values
    smaller = square._replace(
        rows=[square.rows[at] for at in rows],
        columns=[square.columns[at] for at in columns],
        cells=[square.cells[at] for at in rows],
    )
    gone = dict.fromkeys([*square.rows, *square.columns]).keys() - {*smaller.rows, *smaller.columns}
    note = f"Passed over {listed(sorted(gone))} in {name}, as totals or figures and not classes."
    return smaller._replace(notes=(*square.notes, note)), [
        [values[row][at] for at in columns] for row in rows
    ]
