"""Excel and OpenDocument workbooks: one sheet is copied out as text, and read like any CSV."""

import csv
import datetime
import re
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any

import python_calamine as calamine

from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.files.delimited import TITLE_ROWS, Delimited
from unconfuse.files.engine import Engine
from unconfuse.files.headings import is_header, matches
from unconfuse.files.merges import may_have_merges, unmerged

MAX_UNPACKED = 1 << 30
MAX_SHEET_CELLS = 50_000_000

_DIMENSION = re.compile(rb'dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d{1,9})"')
_CELL_WITH_VALUE = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
# Excel shows a line break in a cell as one; here a row must stay one line to keep its number.
_BREAKS = str.maketrans("\r\n", "  ")


class Sheet(Delimited):
    unit = "row"


def open_sheet(
    engine: Engine, name: str, path: str, sheet: str | None, named: Sequence[str]
) -> Sheet:
    _refuse_oversized(path, name)
    copy, merges = engine.scratch_file(), may_have_merges(path)
    try:
        with open(path, "rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        chosen, notes = _chosen_sheet(book, name, sheet, named, merges=merges)
        rows = unmerged(chosen, _rows(chosen), name, named) if merges else _rows(chosen)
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
    table = Sheet(engine, name, copy, named, ",")
    table.notes = notes
    return table


def _chosen_sheet(
    book: calamine.CalamineWorkbook,
    name: str,
    sheet: str | None,
    named: Sequence[str],
    *,
    merges: bool,
) -> tuple[calamine.CalamineSheet, tuple[str, ...]]:
    titles = book.sheet_names
    if sheet is not None:
        places = matches(sheet, titles)
        if not places and sheet.isdecimal() and 1 <= int(sheet) <= len(titles):
            places = [int(sheet) - 1]
        if len(places) != 1:
            raise InputError(
                f"{name} has no sheet {quoted(sheet)}.", f"Its sheets are {listed(titles, 20)}."
            )
        return book.get_sheet_by_index(places[0], load_merged_cells=merges), ()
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


def _rows(sheet: calamine.CalamineSheet) -> Iterator[list[str]]:
    if sheet.start is not None:
        for row in sheet.iter_rows(preserve_errors=True):
            yield list(map(_text, row))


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
    if stated and 1 < _column_number(stated[1]) * int(stated[2]) <= MAX_SHEET_CELLS:
        return 0
    width = height = 0
    while block:
        if cells := _CELL_WITH_VALUE.findall(block):
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
            height = max(height, int(cells[-1][1]))
        more = sheet.read(1 << 20)
        block = more and block[-200:] + more
    return width * height


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
