"""The small files that go with predictions: a map of labels, their names, and costs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from unconfuse.count.tables.cells import filled_in
from unconfuse.count.tables.headings import Axis, axes
from unconfuse.count.tables.squares import refuse_repeats
from unconfuse.count.written_numbers import parse_number
from unconfuse.errors import InputError, counted, option_name, quoted
from unconfuse.files.database import Engine
from unconfuse.files.formats.opening import open_table
from unconfuse.files.formats.records import JsonTable
from unconfuse.files.formats.several_tables import several_tables
from unconfuse.files.headings import actual_rank, is_about_mapping, predicted_rank
from unconfuse.files.options import ReadOptions
from unconfuse.files.paths import expand
from unconfuse.files.table import FileTable, Row
from unconfuse.files.tables.count_files import headed_table, rows_axis
from unconfuse.files.tables.squares import find_square
from unconfuse.output import PathLike
from unconfuse.tally.labels import Text


@contextmanager
def _opened(path: PathLike, encoding: str | None) -> Iterator[FileTable]:
    files = expand([path])
    if len(files) > 1:
        raise InputError(f"{quoted(os.fspath(path))} names several files.", "Name one.")
    with Engine() as engine:
        yield open_table(engine, files[0], ReadOptions(encoding=encoding))


def read_pairs(path: PathLike, encoding: str | None = None) -> list[tuple[Text, Text]]:
    """Two columns. A first row that may be a pair is kept: as a header it matches no label."""
    with _opened(path, encoding) as table:
        rows = [Row(row.number, [cell.strip() for cell in row.cells]) for row in table.grid()]
    if isinstance(table, JsonTable) and len(rows) == 2 and not _is_header(rows[0].cells, []):
        rows = [Row(1, list(pair)) for pair in zip(rows[0].cells, rows[1].cells, strict=True)]
    if table.unit == "value" and len(rows) == 2:
        # One pair of numbers alone looks like a line of labels.
        rows = [Row(1, rows[0].cells + rows[1].cells)]
    rows = [row for row in rows if sum(map(bool, row.cells)) > 1 or not _is_remark(row.cells)]
    if rows and list(map(bool, rows[0].cells)) == [False, True, True]:
        # pandas leaves its index without a heading.
        rows = [Row(row.number, row.cells[1:]) for row in rows]
    pairs: dict[Text, Text] = {}
    for row in rows:
        if len(row.cells) < 2 or any(row.cells[2:]):
            raise InputError(
                f"{table.unit.title()} {max(row.number, 1):,} of {table.name} has "
                f"{counted(len(row.cells), 'field')}, not two.",
                "Give each line a label and what it becomes, in double quotes if it has a comma.",
            )
        if row is rows[0] and (row.number == 0 or _is_header(row.cells[:2], rows[1:])):
            continue
        label, target = map(Text, row.cells[:2])
        if not (label and target):
            raise InputError(
                f"{table.unit.title()} {row.number:,} of {table.name} has an empty field.",
                "Give each line a label and what it becomes.",
            )
        if pairs.setdefault(label, target) != target:
            raise InputError(
                f"{table.name} pairs {quoted(label)} with both {quoted(pairs[label])} and "
                f"{quoted(target)} ({table.unit} {row.number:,}).",
                "Keep one of them.",
            )
    if not pairs:
        raise InputError(
            f"{table.name} has no pairs.", "Give each line a label and what it becomes."
        )
    return list(pairs.items())


def _is_remark(cells: Sequence[str]) -> bool:
    return not any(cells) or cells[0].startswith(("#", "sep="))


def _is_header(cells: Sequence[str], rest: Sequence[Row]) -> bool:
    """Whether a first row is in headings' words, and its target is no other row's."""
    if len(cells) != 2 or any(row.cells[1:2] == [cells[1]] for row in rest):
        return False
    if not cells[0]:
        return True
    return all(map(is_about_mapping, cells))


def read_costs(
    path: PathLike, rows: Axis | None, encoding: str | None = None
) -> dict[tuple[Text, Text], float]:
    """The cost of each (actual, predicted) pair, from a square or from three columns."""
    with _opened(path, encoding) as table:
        square = _long_form(table) or find_square(table)
    if isinstance(square, dict):
        return square
    if square is None:
        raise InputError(
            f"{table.name} is not a table of costs.",
            "Give it a row and a column for each class, with 'actual' in the corner cell; "
            "or the columns actual, predicted and cost.",
        )
    if square.is_several:
        raise several_tables(table.name)
    # `rows` may be meant for a table of counts, so the costs' own headings come first.
    axis = square.axis or rows_axis(
        square,
        rows,
        table,
        f"Put 'actual' or 'predicted' in its corner cell, or pass {option_name('rows')}.",
    )
    headed = filled_in(headed_table(square, table))
    refuse_repeats(headed.rows, "rows", table.name)
    refuse_repeats(headed.columns, "columns", table.name)
    costs = {}
    for row, values in zip(headed.rows, headed.cells.tolist(), strict=True):
        for column, value in zip(headed.columns, values, strict=True):
            actual, predicted = (row, column) if axis == "actual" else (column, row)
            costs[Text(actual), Text(predicted)] = float(value)
    return costs


def _long_form(table: FileTable) -> dict[tuple[Text, Text], float] | None:
    names = table.names
    sides = [
        [at for at, name in enumerate(names) if rank(name) == 2 and len(axes(name)) < 2]
        for rank in (actual_rank, predicted_rank)
    ]
    rest = [at for at, name in enumerate(names) if name and [at] not in sides]
    if any(len(side) != 1 for side in sides) or len(rest) != 1:
        return None
    table.check_sample()
    costs: dict[tuple[Text, Text], float] = {}
    for row in table.query("coalesce(COLUMNS(*)::VARCHAR, '')"):
        pair = Text(row[sides[0][0]].strip()), Text(row[sides[1][0]].strip())
        cost = parse_number(row[rest[0]], decimal_comma=table.separator == ";")
        if cost is None or pair in costs:
            raise InputError(
                f"{table.name} needs one number as the cost of {quoted(pair[0])} predicted as "
                f"{quoted(pair[1])}.",
                "Give each pair once, with a plain number.",
            )
        costs[pair] = float(cost)
    return costs
