"""One opened file, whatever its format: named columns that SQL can read, and a sample."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import duckdb

from unconfuse.count.engines.sql import NESTED
from unconfuse.count.engines.sql_expressions import (
    as_double,
    count_value,
    label_text,
    literal,
    score_value,
)
from unconfuse.count.written_numbers import shows_decimal_comma
from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.files.database import Engine, Result
from unconfuse.files.headings import matches

SAMPLE_ROWS = 1000
SAMPLE_CELLS = 100_000
MAX_COLUMNS = 50_000
MAX_LINE = 8 << 20


class Row(NamedTuple):
    #: Its first line, or its row in a sheet, counted from 1.
    number: int
    cells: list[str]


def column(at: int) -> str:
    """What SQL calls a column. Users' own names, which may repeat or be empty, stay out of it."""
    return f"c{at}"


def not_utf8(what: str) -> InputError:
    return InputError(
        f"{what} is not UTF-8 text.",
        f"Name its encoding, such as {option('encoding', 'cp1252')} for a file from Excel in "
        "Western Europe or the Americas.",
    )


def refuse_too_wide(name: str, columns: int) -> None:
    """Stops at a file with more columns than the limit."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has more than {MAX_COLUMNS:,} columns, the limit for a file.",
            "Keep only the columns that are judged, with a row for each case.",
        )


class FileTable:
    """Subclasses set `names`, `kinds` and `sample`, and say how SQL reads the file."""

    #: The separator, for delimited text.
    separator = ""
    #: What `Row.number` counts.
    unit = "row"
    #: SQL for the number by which a file of errors names each row.
    numbering = "row_number() OVER ()"
    #: SQL that puts the rows in the user's order, if they are not read in it.
    order = ""

    def __init__(self, engine: Engine, name: str) -> None:
        self.engine = engine
        self.name = name
        self.names: list[str] = []
        #: DuckDB's name for each column's type.
        self.kinds: list[str] = []
        #: The first rows as text, with '' for missing.
        self.sample: list[list[str]] = []
        #: Whether the sample holds every row.
        self.is_whole = True
        self.notes: tuple[str, ...] = ()
        self._constants: list[str] = []
        self._values: dict[int, list[str]] = {}

    def scan(self) -> str:
        """SQL for the file's own columns."""
        raise NotImplementedError

    def lacks_row(self, at: int) -> str:
        """SQL for whether, in a join, the file that a column comes from has no such row."""
        return "false"

    def take_sample(self) -> None:
        """Fills the sample with what SQL reads, once the names and kinds are set."""
        most = max(min(SAMPLE_ROWS, SAMPLE_CELLS // len(self.names)), 20)
        rows = self.attempt(
            lambda: self.engine.rows(
                f"SELECT {self._glimpses()} FROM {self.scan()} LIMIT {most + 1}"
            )
        )
        self.sample = [[cell or "" for cell in row] for row in rows[:most]]
        self.is_whole = len(rows) <= most

    def _glimpses(self) -> str:
        """SQL for the start of each value, which may be as long as an image or an embedding."""
        return ", ".join(
            "NULL" if kind in NESTED else f"left({label_text(column(at), kind)}, 200)"
            for at, kind in enumerate(self.kinds)
        )

    def extend_sample(self, indices: Iterable[int]) -> None:
        """Adds later rows to the sample, for each of these columns that is empty in it."""
        for at in () if self.is_whole else indices:
            if self.kinds[at] not in NESTED and not self.values(at):
                rest = f"WHERE trim({self.label(at)}) <> '' LIMIT {len(self.sample)}"
                later = [[cell or "" for cell in row] for row in self.query(self._glimpses(), rest)]
                self.sample, self._values = [*self.sample, *later], {}

    def real_rows(self) -> str:
        """An SQL condition that leaves out the lines that are no rows, or '' if there are none."""
        return ""

    def recover(self, error: duckdb.Error) -> None:
        """Makes the file readable after DuckDB has refused it, or says why it is not."""
        reason = str(error).split("\n")[0].split(" Error: ")[-1].rstrip(". ")
        reason = re.sub(r'( in| of)? file ["\'].*?["\'],?', "", reason, flags=re.IGNORECASE)
        raise InputError(
            f"Cannot read {self.name}: {reason[:200]}.",
            "The file may be damaged or cut short: export it again.",
        ) from None

    def check_sample(self) -> None:
        """Refuses first rows that do not fit the header."""

    def check_labels(self, at: int) -> None:
        """Refuses first rows whose labels show that the lines were not read as they were meant."""

    def label(self, at: int) -> str:
        """SQL for a column's labels as text."""
        return label_text(column(at), self.kinds[at])

    def number(self, at: int) -> str:
        """SQL for a column's numbers, which is NULL where it holds anything else."""
        return as_double(column(at), self.kinds[at], decimal_comma=self.has_decimal_comma(at))

    def count(self, at: int) -> str:
        """SQL for a column's counts of rows, which is NULL where it holds anything else."""
        return count_value(column(at), self.kinds[at], decimal_comma=self.has_decimal_comma(at))

    def score(self, at: int, na: Sequence[str]) -> str:
        """SQL for a column's scores, which is NaN where one is missing."""
        return score_value(column(at), self.kinds[at], na, decimal_comma=self.has_decimal_comma(at))

    def location(self, row: int) -> str:
        """Where a row of data, counted from 1, lies."""
        return f"in row {row:,} of {self.name}"

    def grid(self) -> Iterator[Row]:
        """Every row as text, with the header and whatever lies above it."""
        yield Row(0, self.names)
        yield from map(Row._make, enumerate(self.sample, 1))
        done = len(self.sample)
        while not self.is_whole and (
            rows := self.query("COLUMNS(*)::VARCHAR", f"LIMIT {done} OFFSET {done}")
        ):
            yield from (
                Row(at, [cell or "" for cell in row]) for at, row in enumerate(rows, done + 1)
            )
            done += len(rows)

    def sql(self, *, sifted: bool = True) -> str:
        """SQL for the rows. Sifting them reads every column."""
        added = "".join(f", {constant}" for constant in self._constants)
        where = f" WHERE {self.real_rows()}" if sifted and self.real_rows() else ""
        return f"(SELECT *{added} FROM {self.scan()}{where})"

    def attempt(self, work: Callable[[], Result]) -> Result:
        """The result of work that queries this file, with DuckDB's errors put plainly."""
        while True:
            try:
                return self.engine.run(work)
            except duckdb.OutOfMemoryException:
                raise InputError(
                    f"There is not enough memory to read {self.name}.",
                    "Use fewer groups and clusters, or count scores on a grid.",
                ) from None
            except duckdb.Error as error:
                self.recover(error)
            except UnicodeDecodeError:
                # DuckDB's message quoted bytes of the file that are not text.
                self.recover(duckdb.Error("it is not well formed"))

    def query(
        self, select: str, rest: str = "", *, first: int = 0, sifted: bool = True
    ) -> list[tuple[Any, ...]]:
        """The result of SQL on all the rows, or on the first so many lines."""

        def work() -> list[tuple[Any, ...]]:
            rows = self.sql(sifted=sifted and not first)
            rows = f"(FROM {rows} LIMIT {first})" if first else rows
            return self.engine.rows(f"SELECT {select} FROM {rows} {rest}")

        return self.attempt(work)

    def add_constant(self, name: str, value: str) -> None:
        self._constants.append(f"{literal(value)} AS {column(len(self.names))}")
        self.names = [*self.names, name]
        self.kinds.append("varchar")
        self.sample = [[*row, value] for row in self.sample]

    def find(self, name: str) -> int:
        """The index of the column that a user has named."""
        name = str(name)
        indices = matches(name, self.names)
        if len(indices) == 1:
            return indices[0]
        if indices:
            raise InputError(
                f"{self.name} has {len(indices)} columns named {quoted(name)}.",
                "Give each a name of its own.",
            )
        import difflib

        close = difflib.get_close_matches(name, self.names, 1)
        raise InputError(
            f"{self.name} has no column {quoted(name)}.",
            (f"Did you mean {quoted(close[0])}? " if close else "") + self.listing(),
        )

    def listing(self) -> str:
        return f"Its columns are {listed(self.names, 20)}."

    def titles(self, indices: Sequence[int]) -> str:
        return listed([self.names[at] for at in indices])

    def values(self, at: int) -> list[str]:
        """A column's values in the sample, without the empty ones."""
        if at not in self._values:
            self._values[at] = [value for row in self.sample if (value := row[at].strip())]
        return self._values[at]

    def has_decimal_comma(self, at: int) -> bool:
        """Whether the sample shows it, or leaves it open in a file with semicolons."""
        values = self.values(at)
        if shows_decimal_comma(values):
            return True
        return self.separator == ";" and not any("." in value for value in values)
