"""Excel and OpenDocument workbooks: one sheet is copied out as text, and read like any CSV."""

import datetime
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import IO, Any
from xml.etree import ElementTree

import python_calamine as calamine

from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.files.formats.delimited import TITLE_ROWS, Delimited
from unconfuse.files.formats.source import RawFile
from unconfuse.files.headings import (
    actual_rank,
    is_count,
    is_header,
    is_score,
    matches,
    predicted_rank,
)

MAX_UNPACKED = 1 << 30
MAX_SHEET_CELLS = 50_000_000

_DIMENSION = re.compile(rb'dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d{1,9})"')
_CELL_WITH_VALUE = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
# Excel shows a line break in a cell as one; here a row must stay one line to keep its number.
_BREAKS = str.maketrans("\r\n", "  ")
_WORKBOOK = "xl/workbook.xml"
# The end of </f> or </x:f>. Starting with its rarest letter makes the search quick.
_FORMULA_END = re.compile(rb"f>(?<=[/:]f>)")
#: By a column's index, the last row of the merged cell that starts in each row, all from 0.
MergedCells = dict[int, dict[int, int]]
_CellRange = tuple[tuple[int, int], tuple[int, int]]

_ROWS_SPANNED = re.compile(rb'number-rows-spanned="(?![01]")')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Worksheet(Delimited):
    """A sheet, once it has been copied out as CSV."""

    unit = "row"


def open_sheet(source: RawFile) -> Worksheet:
    """Open the sheet that the user named, or the only one that can be meant."""
    name, named = source.name, source.wanted.judged_columns()
    _refuse_oversized(source.path, name)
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
        copy = source.engine.scratch_csv(rows)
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
    if (
        not header
        or wanted.class_scores is not None
        or any(matches(name, [heading]) for name in wanted.named_columns())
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


def column_number(letters: str) -> int:
    """1 for column A, and 27 for column AA."""
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def uncalculated_cells(source: RawFile, sheet: str) -> dict[str, list[int]]:
    """By a column's letters, its rows (from 1) whose formulas have no result.

    A library that writes a formula stores no result (openpyxl) or a 0 (XlsxWriter), and asks Excel
    to calculate the whole workbook on opening it. A stored 0 may be a result, so a column counts
    only if none of its formulas has another.
    """
    if _WORKBOOK not in source.zip_members:
        return {}
    with zipfile.ZipFile(source.path) as archive:
        book = ElementTree.fromstring(archive.read(_WORKBOOK))
        asks_to_calculate = any(
            one.get("fullCalcOnLoad") in ("1", "true") for one in book.findall("{*}calcPr")
        )
        if not asks_to_calculate:
            return {}
        with archive.open(_part_of(sheet, book, archive)) as part:
            if not _has_formulas(part):
                return {}
            part.seek(0)
            return _without_results(part)


def _part_of(sheet: str, book: ElementTree.Element, archive: zipfile.ZipFile) -> str:
    """The name of the archive's member that holds a sheet."""
    entry = next(one for one in book.iterfind("{*}sheets/{*}sheet") if one.get("name") == sheet)
    key = next(value for name, value in entry.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _has_formulas(part: IO[bytes]) -> bool:
    """A search of the bytes, which is many times quicker than parsing them."""
    tail = b""
    while block := part.read(1 << 20):
        if _FORMULA_END.search(tail + block):
            return True
        tail = block[-20:]
    return False


def _without_results(part: IO[bytes]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = defaultdict(list)
    calculated = set()
    for _, element in ElementTree.iterparse(part):
        if not element.tag.endswith("}row"):
            continue
        for cell in element:
            address = cell.find("{*}f") is not None and re.match(r"(\D+)(\d+)", cell.get("r", ""))
            if not address:
                continue
            if cell.findtext("{*}v", "") in ("", "0"):
                rows[address[1]].append(int(address[2]))
            else:
                calculated.add(address[1])
        element.clear()
    return {letters: rows[letters] for letters in rows if letters not in calculated}


def is_open_document(source: RawFile) -> bool:
    """Whether it is an ods file, whose merged cells the workbook library does not report."""
    return "content.xml" in source.zip_members


def merged_ranges(source: RawFile, sheet: calamine.CalamineSheet) -> MergedCells:
    """The cells of a sheet that are merged down one column."""
    first_column = sheet.start[1] if sheet.start else 0
    spans: MergedCells = defaultdict(dict)
    for (top, left), (bottom, right) in (
        _open_document_ranges(source, sheet.name)
        if is_open_document(source)
        else sheet.merged_cell_ranges
    ):
        if left == right >= first_column:
            spans[left - first_column][top] = bottom
    return spans


def _open_document_ranges(source: RawFile, sheet: str) -> Iterator[_CellRange]:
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
    rows: Iterator[list[str]], spans: MergedCells, source: RawFile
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
