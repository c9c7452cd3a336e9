"""Recognising a square of numbers under headings, such as a confusion matrix or its costs."""

import re
from collections.abc import Iterable, Sequence
from itertools import filterfalse, islice
from typing import NamedTuple

from unconfuse.count.tables.cells import BLANKS
from unconfuse.count.tables.headings import (
    OTHER_AXIS,
    Axis,
    agreed_axis,
    axes,
    axis_of_corner,
    class_key,
    kind_of,
    without_axis,
)
from unconfuse.count.written_numbers import is_number
from unconfuse.errors import InputError, counted, quoted
from unconfuse.files.formats.delimited import filled
from unconfuse.files.formats.several_tables import heads_metrics, holds_several_tables
from unconfuse.files.headings import actual_rank, is_header, is_index, predicted_rank
from unconfuse.files.table import FileTable, Row

MAX_CLASSES = 5000

#: How many lines may lie above and under a square.
_MARGIN = 60
_NUMPY_ROW = re.compile(r"\[\[?([\d.e+\s]+)\]\]?")
_TITLE = re.compile(r".*[:=]|.*\bconfusion matrix\b.*", re.IGNORECASE)


class Square(NamedTuple):
    rows: list[str]
    columns: list[str]
    #: The cells as text, a row for each of `rows`.
    cells: list[Row]
    #: What the file itself says its rows are.
    axis: Axis | None = None
    #: Whether it could not just as well be a few rows of predictions.
    is_plain: bool = True
    notes: tuple[str, ...] = ()
    #: Whether the file holds several squares. This one is then empty.
    is_several: bool = False


def find_square(table: FileTable) -> Square | None:
    """The square that a file holds, if its shape is one."""
    first = tidy_rows(islice(table.grid(), _MARGIN), table)
    width = max((len(row.cells) for row in first), default=0)
    if holds_several_tables(first):
        return Square([], [], [], is_several=True)
    # A square is about as long as it is wide, and no two of its rows start alike.
    if len({tuple(row.cells[:2]) for row in first}) < len(first) - 5 and not all(
        is_number(cell or "0") for row in first[len(first) // 2 :] for cell in row.cells
    ):
        return None
    longest = min(10 * width, width + 500) + _MARGIN
    if width > MAX_CLASSES + 2 and all(map(is_number, first[-1].cells[1:-1])):
        raise InputError(
            f"{table.name} looks like a table of more than {MAX_CLASSES:,} classes, the limit.",
            "Give it in long form, with the columns actual, predicted and count.",
        )
    rows = list(islice(table.grid(), longest + 1))
    if width < 2 or len(rows) > longest:
        return None
    rows = _with_classes_first(_without_row_numbers(tidy_rows(rows, table)))
    rows, said = _without_left_margin(rows)
    header = _header_by_recurrence(rows)
    if header is None and (square := _bare(rows, table)):
        return square
    if header is None:
        start = next((at for at, row in enumerate(rows) if _is_numbers(row.cells[1:], 2)), None)
        if start is None:
            return None
        if not start or filled(rows[start - 1].cells) < 2:
            return _headed_on_the_left(rows[start:], table) if _is_title(rows, start) else None
        header = start - 1
    return _labelled(rows, header, said, table) if _is_title(rows, header) else None


def _is_title(rows: Sequence[Row], start: int) -> bool:
    """Whether the lines above an index may be passed over, and are not the start of the data."""
    width = max(filled(rows[start].cells), 3)
    return not any(
        is_header(row.cells, ())
        or (is_number(row.cells[0]) and filled(row.cells) > 1)
        or len(set(row.cells) - {""}) >= width
        for row in rows[:start]
    )


def _is_numbers(cells: Sequence[str], least: int = 1) -> bool:
    others = list(filterfalse(is_number, cells))
    return len(cells) - len(others) >= least and BLANKS.issuperset(map(str.lower, others))


def _used(cells: list[str]) -> list[str]:
    return cells[: next((at for at in range(len(cells), 0, -1) if cells[at - 1]), 0)]


def _without_row_numbers(rows: list[Row]) -> list[Row]:
    """Without a frame's index, where the rows' classes lie in a column after it."""
    names = rows[0].cells
    for at in range(1, min(len(names) - 2, 4)):
        numbers = [row.cells[at - 1] if len(row.cells) > at else "" for row in rows[1:]]
        name = names[at - 1]
        is_counting = numbers == list(map(str, range(len(numbers)))) and not actual_rank(name)
        if not (is_counting or (is_index(name) and all(map(str.isdecimal, numbers)))):
            break
        classes, corner = _keys(row.cells[at] for row in rows[1:]), class_key(names[at])
        if isinstance(corner, str) and corner not in classes:
            headings = _keys(one for one in names[at + 1 :] if kind_of(one) == "class")
            if len(headings & classes) > 1:
                return [Row(row.number, row.cells[at:]) for row in rows]
    return rows


def _with_classes_first(rows: list[Row]) -> list[Row]:
    """With the rows' classes moved to the left, if a later column is named as their axis."""
    names = rows[0].cells
    named = [at for at, name in enumerate(names) if axes(name)]
    if len(named) != 1 or not named[0] or any(len(row.cells) != len(names) for row in rows):
        return rows
    (at,) = named
    labels, headings = {row.cells[at] for row in rows[1:]}, {*names[:at], *names[at + 1 :]}
    if len(labels & headings) < 2 or not _is_numbers([row.cells[0] for row in rows[1:]]):
        return rows
    if names[at] in {row.cells[0] for row in rows} | labels or is_index(names[0]):
        return rows
    return [Row(n, [cells[at], *cells[:at], *cells[at + 1 :]]) for n, cells in rows]


def _without_left_margin(rows: list[Row]) -> tuple[list[Row], list[Axis]]:
    """Without the columns on the left that are empty, or only name the rows' axis."""
    said: list[Axis] = []
    while rows := [row for row in rows if any(row.cells)]:
        beside = {row.cells[0] for row in rows if _is_numbers(row.cells[2:])} - {""}
        named = axes(" ".join(beside)) if len(beside) == 1 else []
        has_gap = any(row.cells[:2] == ["", ""] and filled(row.cells) > 1 for row in rows)
        if any(row.cells[0] for row in rows) and not (has_gap and (named or not beside)):
            break
        said += named[:1]
        rows = [Row(row.number, row.cells[1:]) for row in rows]
    return rows, said


def _keys(headings: Iterable[str]) -> set[object]:
    return {class_key(heading) for heading in headings if heading}


def _header_by_recurrence(rows: list[Row]) -> int | None:
    """The index of the row whose headings come again down the first column."""
    firsts = [class_key(row.cells[0]) for row in rows]
    for at, row in enumerate(rows[: min(_MARGIN, len(rows) - 1)]):
        cells, below = _used(row.cells), set(firsts[at + 1 :])
        is_one_short = 1 < filled(cells) == len(cells) == len(_used(rows[at + 1].cells)) - 1
        if (
            is_one_short
            and _keys(c for c in cells if c == cells[0] or kind_of(c) == "class") <= below
        ):
            # R gives the rows' headings none of their own.
            rows[at] = Row(row.number, ["", *cells])
            return at
        if is_number(cells[0]) or not _is_title(rows, at):
            return None
        classes = _keys(c for c in cells[1:] if kind_of(c) == "class" or class_key(c) in below)
        if classes and 2 * len(classes & below) >= len(classes):
            return at
    return None


def _bare(rows: Sequence[Row], table: FileTable) -> Square | None:
    """Numbers alone, or under a row of headings."""
    end = next((at for at in range(2, len(rows)) if heads_metrics(rows[at].cells, ())), len(rows))
    indices = [at for at in range(end) if all(map(is_number, _used(rows[at].cells)))]
    body = [Row(rows[at].number, _used(rows[at].cells)) for at in indices]
    width = max((len(row.cells) for row in body), default=0)
    if width < 2 or indices[-1] - indices[0] >= len(indices):
        return None
    headings = _used(rows[indices[0] - 1].cells) if indices[0] else []
    if not _is_title(rows, indices[0] - (len(headings) > 1)):
        return None
    if len(body) == width + 1 and len(headings) < width:
        headings = body.pop(0).cells
        # Numbers may as well be counts, unless they rise as classes do.
        if [int(one) for one in headings if one.isdecimal()] not in (
            list(range(width)),
            list(range(1, width + 1)),
        ):
            return None
    if len(body) != width or (len(headings) > 1 and filled(headings) != width):
        return None
    notes = _passed_over(rows[indices[-1] + 1 :], table)
    if len(headings) < 2:
        labels = list(map(str, range(width)))
        return Square(labels, labels, body, notes=notes)
    labels, axis = without_axis(headings)
    if axis is None and any(actual_rank(one) == 2 or predicted_rank(one) for one in headings):
        return None
    return Square(labels, labels, body, axis and OTHER_AXIS[axis], False, notes)


def _headed_on_the_left(rows: Sequence[Row], table: FileTable) -> Square | None:
    body = [row for row in rows if _is_numbers(row.cells[1:], 2)]
    if any(len(_used(row.cells)) != len(body) + 1 or is_number(row.cells[0]) for row in body):
        return None
    labels, axis = without_axis([row.cells[0] for row in body])
    cells = [Row(row.number, row.cells[1:]) for row in body]
    notes = _passed_over([row for row in rows if row not in body], table)
    return Square(labels, labels, cells, axis, False, notes)


def _labelled(rows: list[Row], at: int, said: list[Axis], table: FileTable) -> Square | None:
    corner, *headings = _used(rows[at].cells)
    known = _keys(headings)
    below = rows[at + 1 :]
    alone = below[0].cells[0] if below and filled(below[0].cells) == 1 else ""
    if axes(alone) and class_key(alone) not in known:
        # pandas puts the columns' name in the corner, and the rows' name on the next line.
        corner, below = alone, below[1:]
    body = [
        row for row in below[: _end(below, rows[at].cells)] if not _is_remark(row, known, headings)
    ]
    if not (body and headings):
        return None
    whole = [row for row in body if row.cells[0] and kind_of(row.cells[0]) == "class"]
    if whole and all(len(_used(row.cells)) == len(headings) + 2 for row in whole):
        # A last column with no heading may hold totals.
        headings.append("")
    firsts = [row.cells[0] for row in body]
    down, row_axis = without_axis(firsts, headings)
    across, column_axis = without_axis(headings, firsts)
    numbers = {row.number for row in body}
    notes = _passed_over([row for row in below if row.number not in numbers], table)
    shared = _keys(down) & _keys(across)
    if any(predicted_rank(one) == 2 and _is_lone_class(one, shared) for one in across):
        return None
    classes = [one for one in down if kind_of(one) == "class"]
    if len(set(classes)) < len(classes) or len(set(down)) < len(down) - 1:
        return None
    indices = [at for at, one in enumerate(across, 1) if class_key(one) in shared]
    if shared:
        crossed = ([row.cells[at] for at in indices if at < len(row.cells)] for row in body)
        numeric = list(map(_is_numbers, crossed))
    else:
        numeric = [_is_numbers(row.cells[1:]) for row in body]
    if sum(numeric) < (len(body) / 2 if shared else len(body)):
        return None
    if not (shared or row_axis) and is_index(corner) and down == list(map(str, range(len(across)))):
        down, notes = across, (*notes, f"The rows of {table.name} follow its columns' order.")
    over = rows[at - 1].cells if at else [""]
    # A printed table has no empty cell before the word that spans its columns.
    is_spanning = not over[0] or (table.separator == " " and len(over) == 1)
    spanning = axes(" ".join(over)) if is_spanning else []
    of_columns = [column_axis, spanning[0] if len(spanning) == 1 else None]
    of_rows = [*said, *axis_of_corner(corner), row_axis]
    axis = agreed_axis([*of_rows, *(OTHER_AXIS[one] for one in of_columns if one)], table.name)
    cells = [Row(row.number, row.cells[1:]) for row in body]
    is_plain = bool(shared or (column_axis and (row_axis or is_index(corner))))
    return Square(down, across, cells, axis, is_plain, notes)


def _is_lone_class(heading: str, shared: set[object]) -> bool:
    return kind_of(heading) == "class" and class_key(heading) not in shared


def _end(rows: Sequence[Row], header: Sequence[str]) -> int:
    """Where a square's rows end: at the header of some metrics, or at prose after a gap."""
    classes = _keys(one for one in header[1:] if kind_of(one) != "metric")
    keys = [class_key(row.cells[0]) for row in rows]
    for at, row in enumerate(rows[1:], 1):
        if keys[at] in classes:
            continue
        later = [key for key in keys[at:] if key in classes]
        if heads_metrics(row.cells, header):
            # Each class may come once more there, with its metrics.
            if len(set(later)) == len(later) and set(later) <= set(keys[:at]):
                return at
        elif row.number > rows[at - 1].number + 1 and not later:
            second = "".join(row.cells[1:2])
            if not is_number(second) and second.casefold() not in BLANKS:
                return at
    return len(rows)


def _is_remark(row: Row, known: set[object], headings: Sequence[str]) -> bool:
    """Whether a line that no column is named after has no numbers, or is a short comment."""
    label, *cells = row.cells
    if class_key(label) in known:
        return False
    numbers = sum(map(is_number, cells))
    return not numbers or (label.startswith("#") and numbers < len(headings))


def _passed_over(lines: Sequence[Row], table: FileTable) -> tuple[str, ...]:
    if not lines:
        return ()
    first = quoted(" ".join(filter(None, lines[0].cells)))
    return (f"Passed over {counted(len(lines), table.unit)} of {table.name}, from {first} on.",)


def tidy_rows(rows: Iterable[Row], table: FileTable) -> list[Row]:
    """Rows without the spaces round their cells, or those that only align a printed table."""
    rows = [Row(row.number, [cell.strip() for cell in row.cells]) for row in rows]
    if table.separator != " ":
        return rows
    rows = [Row(row.number, _fields(row.cells)) for row in rows]
    start = next((at for at, row in enumerate(rows) if any(map(is_number, row.cells))), 0)
    # A title's words are no cells.
    return [
        Row(row.number, [" ".join(row.cells)]) if at < start and _is_caption(row.cells) else row
        for at, row in enumerate(rows)
    ]


def _fields(cells: Sequence[str]) -> list[str]:
    numbers = _NUMPY_ROW.fullmatch(" ".join(cells).strip())
    return numbers[1].split() if numbers else list(filter(None, cells))


def _is_caption(cells: Sequence[str]) -> bool:
    return bool(_TITLE.fullmatch(" ".join(cells))) and (len(cells) > 3 or not is_header(cells, ()))
