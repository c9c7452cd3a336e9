"""Recognising a square of numbers under headings, such as a confusion matrix or its costs."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import filterfalse, islice
from typing import NamedTuple

from unconfuse.errors import InputError, counted, quoted
from unconfuse.files.delimited import filled
from unconfuse.files.headings import (
    FIGURES,
    TOTALS,
    actual_rank,
    axes,
    axis_and_label,
    folded,
    is_header,
    is_index,
    is_named,
    predicted_rank,
)
from unconfuse.files.table import Row, Table
from unconfuse.files.wanted import Axis
from unconfuse.tally.spelling import number_in

MAX_CLASSES = 5000
BLANKS = frozenset({"", "-", ".", "na", "nan", "<na>"})

#: How many lines may lie above and under a square.
_MARGIN = 60
_NUMBER = re.compile(r"[+-]?(\d[\d,.'\s]{0,60}|[.,]\d{1,60})([eE][+-]?\d{1,3})?\s?%?")
_FRACTION = re.compile(r"\.\d*[1-9]|^0,|%")
_OTHER: dict[Axis, Axis] = {"actual": "predicted", "predicted": "actual"}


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


@lru_cache(maxsize=1 << 12)
def is_number(cell: str) -> bool:
    return cell.isdecimal() or bool(_NUMBER.fullmatch(cell))


def find_square(table: Table) -> Square | None:
    """The square that a file holds, if its shape is one."""
    first = list(islice(table.grid(), _MARGIN))
    width = max((len(row.cells) for row in first), default=0)
    # A square is about as long as it is wide, and no two of its rows start alike.
    if len({tuple(row.cells[:2]) for row in first}) < len(first) - 5 and not all(
        is_number(cell.strip() or "0") for row in first[len(first) // 2 :] for cell in row.cells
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
    """Whether the lines above a place may be passed over, and are not the start of the data."""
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


def _without_left_margin(rows: Sequence[Row]) -> tuple[list[Row], list[Axis]]:
    """Without the columns on the left that are empty, or only name the rows' axis."""
    rows = [Row(row.number, [cell.strip() for cell in row.cells]) for row in rows]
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


def _unprefixed(headings: Sequence[str]) -> tuple[list[str], Axis | None]:
    """The classes, and the axis that every one of their headings names."""
    parts = {one: axis_and_label(one) for one in headings if one and not is_named(one, FIGURES)}
    named = {part and part[0] for part in parts.values()}
    if len(named) != 1 or None in named:
        return list(headings), None
    return [part[1] if (part := parts.get(one)) else one for one in headings], named.pop()


def _likeness(heading: str) -> object:
    """What a class's two headings have in common, such as `Actual 1` and `X1.0`."""
    label = part[1] if (part := axis_and_label(heading)) else heading
    number = number_in(label.removeprefix("X"))
    return folded(label) if number is None else number


def _likenesses(headings: Iterable[str]) -> set[object]:
    return {_likeness(heading) for heading in headings if heading}


def _header_by_recurrence(rows: list[Row]) -> int | None:
    """The place of the row whose headings come again down the first column."""
    firsts = [_likeness(row.cells[0]) for row in rows]
    for at, row in enumerate(rows[: min(_MARGIN, len(rows) - 1)]):
        cells, below = _used(row.cells), set(firsts[at + 1 :])
        is_one_short = 1 < filled(cells) == len(cells) == len(_used(rows[at + 1].cells)) - 1
        if is_one_short and _likenesses(cells) <= below:
            # R gives the rows' headings none of their own.
            rows[at] = Row(row.number, ["", *cells])
            return at
        if is_number(cells[0]) or not _is_title(rows, at):
            return None
        classes = _likenesses(one for one in cells[1:] if not is_named(one, FIGURES))
        if classes and 2 * len(classes & below) >= len(classes):
            return at
    return None


def _bare(rows: Sequence[Row], table: Table) -> Square | None:
    """Numbers alone, or under a row of headings."""
    places = [at for at, row in enumerate(rows) if all(map(is_number, _used(row.cells)))]
    body = [Row(rows[at].number, _used(rows[at].cells)) for at in places]
    width = max((len(row.cells) for row in body), default=0)
    if width < 2 or places[-1] - places[0] >= len(places):
        return None
    headings = _used(rows[places[0] - 1].cells) if places[0] else []
    if not _is_title(rows, places[0] - (len(headings) > 1)):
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
    notes = _passed_over(rows[places[-1] + 1 :], table)
    if len(headings) < 2:
        labels = list(map(str, range(width)))
        return Square(labels, labels, body, notes=notes)
    labels, axis = _unprefixed(headings)
    if axis is None and any(actual_rank(one) == 2 or predicted_rank(one) for one in headings):
        return None
    return Square(labels, labels, body, axis and _OTHER[axis], False, notes)


def _headed_on_the_left(rows: Sequence[Row], table: Table) -> Square | None:
    body = [row for row in rows if _is_numbers(row.cells[1:], 2)]
    if any(len(_used(row.cells)) != len(body) + 1 or is_number(row.cells[0]) for row in body):
        return None
    labels, axis = _unprefixed([row.cells[0] for row in body])
    cells = [Row(row.number, row.cells[1:]) for row in body]
    notes = _passed_over([row for row in rows if row not in body], table)
    return Square(labels, labels, cells, axis, False, notes)


def _labelled(rows: list[Row], at: int, said: list[Axis], table: Table) -> Square | None:
    corner, *headings = _used(rows[at].cells)
    known = _likenesses(headings)
    below = rows[at + 1 :]
    alone = below[0].cells[0] if below and filled(below[0].cells) == 1 else ""
    if axes(alone) and _likeness(alone) not in known:
        # pandas puts the columns' name in the corner, and the rows' name on the next line.
        corner, below = alone, below[1:]
    remarks = [
        row for row in below if _likeness(row.cells[0]) not in known and _is_remark(row.cells)
    ]
    body = [row for row in below if row not in remarks]
    if not (body and headings):
        return None
    if all(len(_used(row.cells)) == len(headings) + 2 for row in body if row.cells[0]):
        # A last column with no heading may hold totals.
        headings.append("")
    headings, body = _without_comments(headings, body)
    down, row_axis = _unprefixed([row.cells[0] for row in body])
    across, column_axis = _unprefixed(headings)
    across = _spelled_as(across, down)
    notes = _passed_over(remarks, table)
    shared = _likenesses(down) & _likenesses(across)
    if any(predicted_rank(one) == 2 and _likeness(one) not in shared for one in across):
        return None
    if len(set(down)) < len(down) or not (
        shared or all(_is_numbers(row.cells[1:]) for row in body)
    ):
        return None
    if sum(_is_numbers(row.cells[1:]) for row in body) < len(body) / 2:
        return None
    if not (shared or row_axis) and is_index(corner) and down == list(map(str, range(len(across)))):
        down, notes = across, (*notes, f"The rows of {table.name} follow its columns' order.")
    over = rows[at - 1].cells if at else [""]
    spanning = [] if over[0] else axes(" ".join(over))
    said = [*said, *_said_by_corner(corner), *filter(None, [row_axis])]
    said += [_OTHER[axis] for axis in (column_axis, *spanning[: len(spanning) == 1]) if axis]
    if len(set(said)) > 1:
        raise InputError(
            f"The headings of {table.name} disagree on whether its rows are actual or predicted.",
            "Put one of those words in the corner cell, and only classes in the headings.",
        )
    cells = [Row(row.number, row.cells[1:]) for row in body]
    is_plain = bool(shared or (column_axis and (row_axis or is_index(corner))))
    return Square(down, across, cells, said[0] if said else None, is_plain, notes)


def _without_comments(headings: list[str], body: list[Row]) -> tuple[list[str], list[Row]]:
    """Without a last column that is named after no class and holds no number."""
    last = len(headings)
    is_class = _likeness(headings[-1]) in _likenesses(row.cells[0] for row in body)
    has_number = any(is_number(cell) for row in body for cell in row.cells[last:])
    if last < 3 or is_class or has_number or predicted_rank(headings[-1]):
        return headings, body
    return headings[:-1], [Row(row.number, row.cells[:last]) for row in body]


def _is_remark(cells: Sequence[str]) -> bool:
    """Whether a line under the header, which no column is named after, is no class either."""
    label, numbers = cells[0], list(islice(filter(is_number, cells[1:]), 2))
    if is_named(label, TOTALS):
        return len(numbers) < 2
    if not numbers or label.startswith("#") or is_named(label, FIGURES):
        return True
    return len(numbers) == 1 and (label in ("n", "N") or bool(_FRACTION.search(numbers[0])))


def _said_by_corner(corner: str) -> list[Axis]:
    """`actual`, `actual \\ predicted` and `rows: actual` all say that the rows are actual."""
    if marked := re.match(r"rows?\b\W+(?:are\W+)?(\w+)|(\w+)\W*(?:\(rows?\)|↓)", corner, re.I):
        return axes(marked[1] or marked[2])
    if re.search(r"\b(row|col|column)s?\b|[→↓>]", corner, re.IGNORECASE):
        return []
    named = axes(corner)
    return named[:1] if len(named) == 1 or re.search(r"[\\/]", corner) else []


def _spelled_as(columns: Sequence[str], rows: Sequence[str]) -> list[str]:
    """Undoes what R does to a heading: X1 for 1, and At.Risk for At Risk."""
    mangled = {re.sub(r"[^\w.]", ".", re.sub(r"^(?=[\W\d_])", "X", row)): row for row in rows}
    if len(mangled) < len(rows):
        return list(columns)
    mangled |= {row: row for row in rows}
    return [mangled.get(one, one) for one in columns]


def _passed_over(lines: Sequence[Row], table: Table) -> tuple[str, ...]:
    if not lines:
        return ()
    first = quoted(" ".join(filter(None, lines[0].cells)))
    return (f"Passed over {counted(len(lines), table.unit)} of {table.name}, from {first} on.",)
