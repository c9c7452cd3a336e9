"""Formulas in an xlsx file that no spreadsheet program has calculated.

A library that writes a formula cannot calculate it. It stores no result (openpyxl) or a 0
(XlsxWriter), and asks Excel to calculate the whole workbook on opening it.
"""

import re
import zipfile
from collections import defaultdict
from typing import IO
from xml.etree import ElementTree

from unconfuse.files.formats.source import RawFile

_WORKBOOK = "xl/workbook.xml"
# The end of </f> or </x:f>. Starting with its rarest letter makes the search quick.
_FORMULA_END = re.compile(rb"f>(?<=[/:]f>)")


def column_number(letters: str) -> int:
    """1 for column A, and 27 for column AA."""
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def uncalculated_cells(source: RawFile, sheet: str) -> dict[str, list[int]]:
    """By a column's letters, its rows (from 1) whose formulas have no result.

    A stored 0 may be a result, so a column counts only if none of its formulas has another.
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
