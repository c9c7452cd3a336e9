"""The cells of a table under headings, and whether they are counts."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from unconfuse.count.written_numbers import Number, may_have_thousands, parse_number
from unconfuse.errors import InputError, quoted
from unconfuse.tally.arrays import Array, Ints
from unconfuse.tally.labels import plain
from unconfuse.tally.tally import MAX_ROWS

#: A number, None for an empty cell, or any other text.
CellValue = Number | str | None

BLANKS = frozenset({"", "-", ".", "na", "nan", "<na>"})


class HeadedTable(NamedTuple):
    """Rows and columns with their headings, from a file, a frame or an array."""

    rows: Sequence[str]
    columns: Sequence[str]
    #: An array of integers, or of objects that are each a `CellValue`.
    cells: Array
    #: What messages call the table.
    name: str
    #: What messages call each row, such as `line 3`.
    locations: Sequence[str]

    def take(self, rows: Sequence[int], columns: Sequence[int]) -> "HeadedTable":
        """Only these rows and columns."""
        if (len(rows), len(columns)) == self.cells.shape:
            return self
        return HeadedTable(
            [self.rows[at] for at in rows],
            [self.columns[at] for at in columns],
            self.cells[np.ix_(rows, columns)],
            self.name,
            [self.locations[at] for at in rows],
        )


def read_cell(value: Any, *, decimal_comma: bool = False) -> CellValue:
    """What a cell of a file or a frame holds."""
    if isinstance(value, str):
        number = parse_number(value, decimal_comma=decimal_comma)
        if number is not None:
            return number
        return None if value.strip().casefold() in BLANKS else value
    value = plain(value)
    if value is None or isinstance(value, int):
        return value and int(value)
    return read_cell(str(value))


def is_count(cell: CellValue) -> bool:
    """Whether a cell holds a whole number, 0 or more."""
    return isinstance(cell, Number) and 0 <= cell <= MAX_ROWS and cell == int(cell)


def _needs_number(cell: CellValue, location: str, name: str) -> InputError:
    """For a cell that holds text or nothing."""
    return InputError(
        f"{location[:1].upper()}{location[1:]} of {name} has "
        f"{quoted(cell) if cell else 'an empty cell'} where its table needs a number.",
        "Put a plain number in each cell.",
    )


def filled_in(table: HeadedTable) -> HeadedTable:
    """The same table, if it has a number in every cell."""
    if table.cells.dtype != object:
        return table
    for location, row in zip(table.locations, table.cells.tolist(), strict=True):
        for cell in row:
            if not isinstance(cell, Number):
                raise _needs_number(cell, location, table.name)
    return table


def as_counts(table: HeadedTable) -> Ints:
    """The counts. A pivot table leaves its zeros empty; where zeros are written, none may be."""
    cells = table.cells
    if cells.dtype.kind in "iu" and cells.size and cells.min() >= 0 and cells.max() <= MAX_ROWS:
        return cells.astype(np.int64, copy=False)
    rows = cells.tolist()
    odd = [
        (cell, location)
        for location, row in zip(table.locations, rows, strict=True)
        for cell in row
        if type(cell) is not int or not 0 <= cell <= MAX_ROWS
    ]
    _refuse_other_values(odd, table.name, has_digits_alone=len(odd) < cells.size)
    gaps = [location for cell, location in odd if cell is None]
    if gaps and any(0 in row for row in rows):
        raise InputError(
            f"{gaps[0][:1].upper()}{gaps[0][1:]} of {table.name} has a cell with no count, "
            "though the table writes its zeros as 0.",
            "Fill it in.",
        )
    counts = (np.where(np.equal(cells, np.array(None)), 0, cells) if gaps else cells).astype(
        np.int64
    )
    if any(cell for cell, _ in odd) and any((counts.sum(axis) == 1).all() for axis in (0, 1)):
        raise _rates(table.name, "they add up to 1")
    return counts


def _refuse_other_values(
    odd: Sequence[tuple[CellValue, str]], name: str, *, has_digits_alone: bool
) -> None:
    for cell, location in odd:
        if isinstance(cell, str):
            raise _needs_number(cell, location, name)
    numbers = [
        (cell, location) for cell, location in odd if cell and isinstance(cell, int | Decimal)
    ]
    if numbers and has_digits_alone and all(may_have_thousands(str(one)) for one, _ in numbers):
        raise InputError(
            f"There is {quoted(str(numbers[0][0]))} in {numbers[0][1]} of {name}, which may have "
            "decimals or thousands.",
            "Write counts in digits alone.",
        )
    for number, location in numbers:
        if not 0 <= number <= MAX_ROWS:
            raise InputError(
                f"There is {quoted(str(number))} in {location} of {name}, which is no count.",
                f"A count is a whole number from 0 to {MAX_ROWS:,}.",
            )
        if not is_count(number):
            raise _rates(name, f"{quoted(str(number))} in {location}")


def _rates(name: str, sign: str) -> InputError:
    return InputError(
        f"The numbers in {name} are rates, not counts ({sign}). Without the number of cases, "
        "precision, accuracy and every interval would be wrong.",
        "Export the table without normalising it.",
    )


def refuse_percentages(counts: Ints, name: str, remedy: str) -> None:
    """Stops if every row, or every column, misses 100 by no more than rounding would.

    A test set often has exactly 100 cases of each class, so such a table holds counts.
    """
    sides = {"row": counts, "column": counts.T}
    sums = {side: lines.sum(axis=1) for side, lines in sides.items()}
    if any(set(one.tolist()) <= {0, 100} for one in sums.values()):
        return
    for side, lines in sides.items():
        if abs(int(sums[side].max()) - 100) > min(lines.shape[1], 100):
            continue
        is_used, width = sums[side] > 0, lines.shape[1]
        excess, terms = sums[side][is_used] - 100, np.count_nonzero(lines, axis=1)[is_used]
        are_rounded = ((-width / 2 < excess) & (excess <= terms / 2)).all()
        are_cut = ((-width < excess) & (excess <= 0)).all()
        if len(excess) > 1 and (excess >= -terms).all() and (are_rounded or are_cut):
            raise InputError(
                f"Each {side} of {name} adds up to about 100, so it may hold rounded percentages "
                "and not counts. Precision, accuracy and every interval would then be wrong.",
                f"Export it without normalising. If these are counts, say so{remedy}",
            )
