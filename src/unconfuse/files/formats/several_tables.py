"""Recognising a file that holds several squares, under or beside each other."""

from collections.abc import Sequence
from itertools import takewhile

from unconfuse.count.tables.cells import is_count, read_cell
from unconfuse.count.tables.headings import class_key, kind_of
from unconfuse.count.written_numbers import is_number
from unconfuse.errors import InputError
from unconfuse.files.headings import is_header
from unconfuse.files.table import Row

#: The first table's corner is sought among this many rows and columns.
_CORNER = 6


def several_tables(name: str) -> InputError:
    """For a file with more than one square."""
    return InputError(
        f"{name} holds several tables. They may be the same cases under several models, so "
        "they are not added up.",
        "Save each in a file of its own. Name several files to pool them.",
    )


def heads_metrics(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a line under a square's `header` starts a list of metrics, not another square."""
    if any(map(is_number, cells[1:])) or "metric" not in map(kind_of, cells[1:]):
        return False
    return not any(kind_of(cell) == "class" and cell in header[1:] for cell in cells[1:])


def holds_several_tables(rows: Sequence[Row]) -> bool:
    """Whether the classes of a square come round again, along its header or down its rows."""
    for top, header in enumerate(rows[:_CORNER]):
        if all(map(is_number, header.cells)):
            return False
        for left, corner in enumerate(header.cells[:_CORNER]):
            if not is_number(corner) and _comes_again(header.cells, rows[top + 1 :], left):
                return True
    return False


def _comes_again(header: Sequence[str], below: Sequence[Row], left: int) -> bool:
    below = list(takewhile(lambda row: not heads_metrics(row.cells, header), below))
    below = [row for row in below if len(row.cells) > left + 2 and row.cells[left]]
    labels = {class_key(row.cells[left]) for row in below}
    indices = [
        at
        for at, heading in enumerate(header)
        if at > left and class_key(heading) in labels and kind_of(heading) == "class"
    ]
    across = [class_key(header[at]) for at in indices]
    classes = set(across)
    size = len(classes)
    if size < 2 or class_key(header[left]) in classes:
        return False
    if is_header([one for one in header if class_key(one) not in classes], ()):
        return False
    rows = [row for row in below if class_key(row.cells[left]) in classes]
    down = [class_key(row.cells[left]) for row in rows]
    cells = [
        read_cell(row.cells[at]) for row in rows[:size] for at in indices if at < len(row.cells)
    ]
    # Cases with a column of 0 and 1 for each class may repeat their labels in the same way.
    if not all(is_count(cell or 0) for cell in cells) or set(cells) <= {0, 1, None}:
        return False
    return any(set(one[:size]) == set(one[size : 2 * size]) == classes for one in (across, down))
