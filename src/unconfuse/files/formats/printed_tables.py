"""Squares as programs print them, with spaces for alignment: R, pandas and MATLAB."""

import re
from collections.abc import Iterable, Sequence

from unconfuse.count.written_numbers import is_number
from unconfuse.files.columns.headings import is_header
from unconfuse.files.table import FileTable, Row

_NUMPY_ROW = re.compile(r"\[\[?([\d.e+\s]+)\]\]?")
_TITLE = re.compile(r".*[:=]|.*\bconfusion matrix\b.*", re.IGNORECASE)


def tidy_rows(rows: Iterable[Row], table: FileTable) -> list[Row]:
    """Rows without the spaces round their cells, or those that only align a printed table."""
    rows = [Row(row.number, [cell.strip() for cell in row.cells]) for row in rows]
    if table.separator != " ":
        return rows
    rows = [Row(row.number, _fields(row.cells)) for row in rows]
    start = next((at for at, row in enumerate(rows) if any(map(is_number, row.cells))), 0)
    # A title's words are no cells.
    return [
        Row(row.number, [" ".join(row.cells)]) if at < start and _is_title(row.cells) else row
        for at, row in enumerate(rows)
    ]


def _fields(cells: Sequence[str]) -> list[str]:
    numbers = _NUMPY_ROW.fullmatch(" ".join(cells).strip())
    return numbers[1].split() if numbers else list(filter(None, cells))


def _is_title(cells: Sequence[str]) -> bool:
    return bool(_TITLE.fullmatch(" ".join(cells))) and (len(cells) > 3 or not is_header(cells, ()))
