"""Squares as programs print them, with spaces for alignment: R, pandas, NumPy, MATLAB and Weka."""

import re
from collections.abc import Iterable, Sequence

from unconfuse.count.written_numbers import is_number
from unconfuse.files.columns.headings import is_header
from unconfuse.files.table import FileTable, Row

_WEKA_HEADER = re.compile(r"([a-z]+\s+)+<-- classified as")
_WEKA_ROW = re.compile(r"([\d.\s]+)\|\s*[a-z]+ = (.+)")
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


def weka_rows(first: Row, table: FileTable) -> list[Row]:
    """The squares in Weka's output as rows under a header, or none if the file is another's."""
    opening = table.separator.join(first.cells).strip()
    if not (opening.startswith("=== ") or _WEKA_HEADER.fullmatch(opening)):
        return []
    lines = ((row.number, table.separator.join(row.cells).strip()) for row in table.grid())
    rows = [
        Row(number, [match[2], *match[1].split()])
        for number, line in lines
        if (match := _WEKA_ROW.fullmatch(line))
    ]
    classes = dict.fromkeys(row.cells[0] for row in rows)
    return [Row(rows[0].number - 1, ["actual", *classes]), *rows] if rows else []
