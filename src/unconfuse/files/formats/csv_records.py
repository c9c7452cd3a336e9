"""Splitting delimited text into records in Python, whichever way its quotes are written."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from unconfuse.count.engines.sql_expressions import literal, one_of
from unconfuse.count.written_numbers import as_floats
from unconfuse.errors import InputError
from unconfuse.files.table import MAX_LINE, FileTable, Row, column, not_utf8

_UNDECODED = re.compile("[\udc80-\udcff]")


def read_lines(path: str, name: str) -> Iterator[str]:
    """Each line of a UTF-8 file, with its ending."""
    with open(path, encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if not line.isascii() and _UNDECODED.search(line):
                raise not_utf8(f"Line {number:,} of {name}")
            if len(line) == MAX_LINE:
                raise _too_long(number, name)
            yield line


def _too_long(number: int, name: str) -> InputError:
    return InputError(
        f"Line {number:,} of {name} is longer than {MAX_LINE >> 20} MB, the limit for a row.",
        "Leave the long column out, or save the file as Parquet.",
    )


def split_records(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Each record, with the number of its first line.

    A record is read by CSV's own rules if it follows them, and else with backslash escapes if it
    follows those. Failing both, a quote is a character like any other.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    source, number = iter(lines), 1
    ahead: deque[str] = deque()

    def lines_from(taken: list[str]) -> Iterator[str]:
        yield taken[0]
        while line := ahead.popleft() if ahead else next(source, ""):
            taken.append(line)
            yield line

    def parsed(text: Iterable[str], *, strict: bool) -> list[str]:
        return next(csv.reader(text, delimiter=separator, strict=strict, skipinitialspace=spaced))

    def unread_later_lines(taken: list[str]) -> None:
        ahead.extendleft(reversed(taken[1:]))
        del taken[1:]

    def quoted_cells(taken: list[str]) -> list[str]:
        standard: list[str] | None = None
        with suppress(csv.Error):
            standard = parsed(lines_from(taken), strict=True)
        record = "".join(taken)
        if '\\"' in record and not _record_pattern(separator, '"').fullmatch(record):
            standard_lines = len(taken)
            unread_later_lines(taken)
            with suppress(csv.Error):
                next(csv.reader(lines_from(taken), delimiter=separator, escapechar="\\"))
            if cells := _with_backslash_escapes("".join(taken), separator):
                return cells
            unread_later_lines(taken)
            taken += [ahead.popleft() for _ in range(standard_lines - 1)]
        if standard is not None:
            return standard
        unread_later_lines(taken)
        line = taken[0].rstrip("\r\n")
        with suppress(csv.Error):
            lenient = parsed([line + "\n"], strict=False)
            if not lenient[-1].endswith("\n"):
                return lenient
        return line.split(separator)

    spaced = separator != " "
    while line := ahead.popleft() if ahead else next(source, ""):
        taken = [line]
        cells = quoted_cells(taken) if '"' in line else line.rstrip("\r\n").split(separator)
        yield Row(number, cells)
        number += len(taken)


def _field_pattern(separator: str, escape: str) -> str:
    inside = r'(?:[^"]++|"")' if escape == '"' else r'(?:[^"\\]++|\\.)'
    return rf' *"{inside}*+"|[^"\r\n{re.escape(separator)}]*+'


@cache
def _record_pattern(separator: str, escape: str) -> re.Pattern[str]:
    """Matches a record in which every quote encloses a field or follows this escape."""
    field = f"(?:{_field_pattern(separator, escape)})"
    return re.compile(rf"{field}(?:{re.escape(separator)}{field})*+[\r\n]*", re.DOTALL)


def _with_backslash_escapes(record: str, separator: str) -> list[str]:
    """The fields of a record that has \\" for a quote, as Spark writes it, or none if it has not.

    Python's reader would also drop the backslashes outside quotes, which Spark leaves alone.
    """
    if not _record_pattern(separator, "\\").fullmatch(record):
        return []
    field = f"{re.escape(separator)}({_field_pattern(separator, chr(92))})"
    return [
        re.sub(r'\\(["\\])', r"\1", cell.lstrip()[1:-1]) if cell.endswith('"') else cell
        for cell in re.findall(field, separator + record, re.DOTALL)
    ]


class RowShape(NamedTuple):
    """What a line must look like to be taken for a row of its own."""

    separator: str
    width: int
    #: The index of the actual labels, and those that the first rows hold.
    at: int
    labels: Collection[str]

    @property
    def _is_numbered(self) -> bool:
        return all(label.isdigit() for label in self.labels)

    def joined_lines(self, cells: Sequence[str]) -> int:
        """How many rows stray quotes have joined in a record; 0 if it is a single row."""
        record = self.separator.join(cells)
        if "\n" not in record:
            return 0
        lines = [line.split(self.separator) for line in record.split("\n")]
        if any(len(line) != self.width for line in lines):
            return 0
        labels = [line[self.at].strip() for line in lines]
        known = sum(one in self.labels or (self._is_numbered and one.isdigit()) for one in labels)
        return len(lines) if known > 1 else 0

    def check_sql(self, table: FileTable) -> str:
        """An SQL condition that fails the query where `joined_lines` should have a look."""
        tests = [self._suspect(at) for at in range(self.width) if self._may_be_prose(table, at)]
        return f"CASE {' '.join(tests)} ELSE true END" if tests else "true"

    def _may_be_prose(self, table: FileTable, at: int) -> bool:
        values = table.values(at)
        return not values or None in as_floats([one for one in values if one not in self.labels])

    def _suspect(self, at: int) -> str:
        """Reads this one column alone, by padding its text to whole lines."""
        separator = literal(self.separator)
        before, after = (f"repeat({separator}, {count})" for count in (at, self.width - at - 1))
        padded = f"{before} || {column(at)} || {after}"
        lines = f"[string_split(line, {separator}) FOR line IN string_split({padded}, chr(10))]"
        label = f"trim(cells[{self.at + 1}], ' ' || chr(13))"
        known = f"{label} ~ '[0-9]+'" if self._is_numbered else one_of(label, self.labels)
        return (
            f"WHEN contains({column(at)}, chr(10)) "
            f"AND list_bool_and([len(cells) = {self.width} FOR cells IN {lines}]) "
            f"AND list_bool_or([{known} FOR cells IN {lines}]) THEN error('stray quotes')"
        )
