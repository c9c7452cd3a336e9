"""Cells of a sheet that are merged down a column, as pandas writes a repeated index."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from xml.etree import ElementTree

import python_calamine as calamine

from unconfuse.errors import InputError
from unconfuse.files.columns.headings import actual_rank, is_header, predicted_rank
from unconfuse.files.formats.delimited import TITLE_ROWS
from unconfuse.files.formats.source import RawFile

#: By a column's index, the last row of the merged cell that starts in each row, all from 0.
Spans = dict[int, dict[int, int]]
_Range = tuple[tuple[int, int], tuple[int, int]]

_ROWS_SPANNED = re.compile(rb'number-rows-spanned="(?![01]")')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def is_open_document(source: RawFile) -> bool:
    """Whether it is an ods file, whose merged cells the workbook library does not report."""
    return "content.xml" in source.zip_members


def merged_ranges(source: RawFile, sheet: calamine.CalamineSheet) -> Spans:
    """The cells of a sheet that are merged down one column."""
    first_column = sheet.start[1] if sheet.start else 0
    spans: Spans = defaultdict(dict)
    for (top, left), (bottom, right) in (
        _open_document_ranges(source, sheet.name)
        if is_open_document(source)
        else sheet.merged_cell_ranges
    ):
        if left == right >= first_column:
            spans[left - first_column][top] = bottom
    return spans


def _open_document_ranges(source: RawFile, sheet: str) -> Iterator[_Range]:
    def number(element: ElementTree.Element, what: str) -> int:
        # pandas writes 0 for a cell that spans only its own column.
        return max(int(element.get(f"{_TABLE}number-{what}", 1)), 1)

    with zipfile.ZipFile(source.path) as archive:
        content = archive.read("content.xml")
    if not _ROWS_SPANNED.search(content):
        return
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    table = next(table for table in tables if table.get(f"{_TABLE}name") == sheet)
    top = 0
    for row in table.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            height, width = number(cell, "rows-spanned"), number(cell, "columns-spanned")
            if height > 1:
                yield (top, left), (top + height - 1, left + width - 1)
            left += number(cell, "columns-repeated")
        top += number(row, "rows-repeated")


def fill_merged_cells(
    rows: Iterator[list[str]], spans: Spans, source: RawFile
) -> Iterator[list[str]]:
    """The rows, with each merged cell's text in all of its rows. A heading stays in its own."""
    name, named = source.name, source.wanted.judged_columns()
    merged: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(rows):
        if number < TITLE_ROWS and is_header(row, named):
            for bottoms in spans.values():
                bottoms.pop(number, None)
            _refuse_merged_labels(row, spans, name, named)
        # A row with nothing of its own is only the lower half of a tall one.
        for at, bottoms in spans.items() if any(row) else ():
            if number in bottoms and at < len(row):
                merged[at] = row[at], bottoms[number]
            elif at in merged and number <= merged[at][1]:
                row[at] = merged[at][0]
        yield row


def _refuse_merged_labels(
    header: Sequence[str], spans: Mapping[int, Mapping[int, int]], name: str, named: Sequence[str]
) -> None:
    judged = [
        spans.get(at)
        for at, heading in enumerate(header)
        if heading in named or actual_rank(heading) == 2 or predicted_rank(heading) == 2
    ]
    if len(judged) > 1 and judged[0] and all(one == judged[0] for one in judged):
        raise InputError(
            f"From row {min(judged[0]) + 1:,} of {name}, the actual and the predicted cells are "
            "merged over the same rows, which may be one case or several.",
            "Give each case one row. In pandas, save with merge_cells=False.",
        )
