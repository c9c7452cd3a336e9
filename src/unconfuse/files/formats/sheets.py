"""Excel and OpenDocument workbooks: one sheet is copied out as text, and read like any CSV."""

import csv
import datetime
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import python_calamine as calamine

from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.files.columns.headings import (
    actual_rank,
    is_count,
    is_header,
    is_score,
    matches,
    predicted_rank,
)
from unconfuse.files.formats.delimited import TITLE_ROWS, Delimited
from unconfuse.files.formats.formulas import column_number, uncalculated_cells
from unconfuse.files.formats.merged_cells import fill_merged_cells, is_open_document, merged_ranges
from unconfuse.files.formats.source import RawFile

MAX_UNPACKED = 1 << 30
MAX_SHEET_CELLS = 50_000_000

_DIMENSION = re.compile(rb'dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d{1,9})"')
_CELL_WITH_VALUE = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
# Excel shows a line break in a cell as one; here a row must stay one line to keep its number.
_BREAKS = str.maketrans("\r\n", "  ")


class Worksheet(Delimited):
    """A sheet, once it has been copied out as CSV."""

    unit = "row"


def open_sheet(source: RawFile) -> Worksheet:
    """Open the sheet that the user named, or the only one that can be meant."""
    name, named = source.name, source.wanted.judged_columns()
    _refuse_oversized(source.path, name)
    copy = source.engine.scratch_file()
    error_rows: set[int] = set()
    try:
        with open(source.path, "rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        sheet, notes = _chosen_sheet(book, source)
        rows = _rows(sheet, error_rows)
        if spans := merged_ranges(source, sheet):
            rows = fill_merged_cells(rows, spans, source)
        for letters, numbers in uncalculated_cells(source, sheet.name).items():
            notes += (_note_on_formulas(source, sheet, letters, numbers[0]),)
            rows = _emptied(rows, _column_index(sheet, letters), set(numbers))
        with open(copy, "w", encoding="utf-8", newline="") as text:
            csv.writer(text).writerows(rows)
    except BaseException as error:
        # A fault inside the Rust reader arrives as a PanicException, which is no Exception.
        if not isinstance(error, calamine.CalamineError) and "Panic" not in type(error).__name__:
            raise
        raise InputError(
            f"Cannot read the workbook {name}: {str(error)[:200].rstrip('.')}.",
            "Remove any password and save it again, as xlsx or CSV.",
        ) from None
    table = Worksheet(source.engine, name, copy, named, ",", kept_rows=error_rows)
    table.notes = notes
    return table


def _column_index(sheet: calamine.CalamineSheet, letters: str) -> int:
    """Where a column lies in the rows of a sheet, which start at its first used column."""
    return column_number(letters) - 1 - (sheet.start[1] if sheet.start else 0)


def _note_on_formulas(
    source: RawFile, sheet: calamine.CalamineSheet, letters: str, row: int
) -> str:
    """Stop at formulas with no result, unless their column plainly has no part in the report."""
    wanted, at = source.wanted, _column_index(sheet, letters)
    judged = wanted.judged_columns()
    header = next((row for row in islice(_rows(sheet), TITLE_ROWS) if is_header(row, judged)), [])
    heading = header[at] if 0 <= at < len(header) else ""
    named = [*judged, *wanted.groups, wanted.clusters, wanted.counts, wanted.weights]
    if (
        not header
        or wanted.class_scores is not None
        or any(matches(str(name), [heading]) for name in named if name)
        or any(has_role(heading) for has_role in (actual_rank, predicted_rank, is_score, is_count))
    ):
        raise InputError(
            f"Cell {letters}{row} of {source.name} holds a formula that was never calculated.",
            "Open the workbook in Excel, which calculates it, and save it. "
            "Or write values in the place of the formulas.",
        )
    return f"Passed over the formulas in column {letters} of {source.name}: they have no results."


def _emptied(rows: Iterator[list[str]], at: int, numbers: set[int]) -> Iterator[list[str]]:
    for number, row in enumerate(rows, 1):
        if number in numbers and 0 <= at < len(row):
            row[at] = ""
        yield row


def _chosen_sheet(
    book: calamine.CalamineWorkbook, source: RawFile
) -> tuple[calamine.CalamineSheet, tuple[str, ...]]:
    name, sheet, named = source.name, source.wanted.sheet, source.wanted.judged_columns()
    merges = not is_open_document(source)
    titles = book.sheet_names
    if sheet is not None:
        indices = matches(sheet, titles)
        if not indices and sheet.isdecimal() and 1 <= int(sheet) <= len(titles):
            indices = [int(sheet) - 1]
        if len(indices) != 1:
            raise InputError(
                f"{name} has no sheet {quoted(sheet)}.", f"Its sheets are {listed(titles, 20)}."
            )
        return book.get_sheet_by_index(indices[0], load_merged_cells=merges), ()
    shown = [
        book.get_sheet_by_name(about.name, load_merged_cells=merges)
        for about in book.sheets_metadata
        if about.typ == calamine.SheetTypeEnum.WorkSheet
        and about.visible == calamine.SheetVisibleEnum.Visible
    ]
    used = [one for one in shown if one.start is not None]
    if not used:
        raise InputError(f"No visible sheet of {name} holds anything.", "Check the export.")
    if len(used) == 1:
        return used[0], ()
    fit = [
        one for one in used if any(is_header(row, named) for row in islice(_rows(one), TITLE_ROWS))
    ]
    if len(fit) != 1:
        raise InputError(
            f"{name} has several sheets: {listed([one.name for one in used], 20)}.",
            f"Choose one, as with {option('sheet', (fit or used)[0].name)}.",
        )
    others = listed([one.name for one in used if one is not fit[0]])
    return fit[0], (f"Read sheet {quoted(fit[0].name)} of {name}, and passed over {others}.",)


def _rows(sheet: calamine.CalamineSheet, error_rows: set[int] | None = None) -> Iterator[list[str]]:
    """Each row as text. Adds to `error_rows` those that look empty but hold errors like #REF!."""
    if sheet.start is None:
        return
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows, 1):
        cells = list(map(_text, row))
        if error_rows is not None and not any(cells) and any(cell != "" for cell in row):
            error_rows.add(number)
        yield cells


def _text(cell: Any) -> str:
    if type(cell) is str:
        return cell.translate(_BREAKS) if "\n" in cell or "\r" in cell else cell
    if type(cell) is float:
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e16 else repr(cell)
    if isinstance(cell, calamine.CellError):
        return "#N/A" if cell.type == calamine.CellErrorType.NA else ""
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else str(cell)


def _refuse_oversized(path: str, name: str) -> None:
    """The reader holds a sheet's whole rectangle in memory, however few of its cells are used."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise InputError(
                f"{name} unpacks to more than {MAX_UNPACKED >> 30} GB, the limit for a workbook.",
                "Save the sheet as CSV.",
            )
        for part in archive.namelist():
            if part.startswith("xl/worksheets/") and part.endswith(".xml"):
                with archive.open(part) as sheet:
                    if _spanned_cells(sheet) > MAX_SHEET_CELLS:
                        raise InputError(
                            f"A sheet of {name} spans more than {MAX_SHEET_CELLS:,} cells, "
                            "the limit for a workbook.",
                            "Delete any stray value far from the table, or save the sheet as CSV.",
                        )


def _spanned_cells(sheet: IO[bytes]) -> int:
    block = sheet.read(1 << 20)
    stated = _DIMENSION.search(block)
    # What a sheet states includes cells that are only formatted, and some writers state A1.
    if stated and 1 < column_number(stated[1].decode()) * int(stated[2]) <= MAX_SHEET_CELLS:
        return 0
    width = height = 0
    while block:
        if cells := _CELL_WITH_VALUE.findall(block):
            width = max(width, *map(column_number, {letters.decode() for letters in dict(cells)}))
            height = max(height, int(cells[-1][1]))
        more = sheet.read(1 << 20)
        block = more and block[-200:] + more
    return width * height
