"""Zeek's logs: values parted by tabs, under lines that start with # and name the fields."""

import codecs
from itertools import islice

import duckdb

from unconfuse.count.engines.sql_expressions import literal
from unconfuse.errors import InputError, counted, quoted
from unconfuse.files.formats.csv_records import read_lines
from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.table import MAX_LINE, FileTable, column, refuse_too_wide

_HEADER_LINES = 20
# Labelled captures, such as IoT-23, add their columns to the last field after three spaces.
_ADDED = "   "


class ZeekLog(FileTable):
    """Logs that were joined end to end are read as one, if they have the same fields."""

    def __init__(self, source: RawFile) -> None:
        super().__init__(source.engine, source.name)
        self._path = self._original = source.text_path
        lines = [
            line.strip("\r\n") for line in islice(read_lines(self._path, self.name), _HEADER_LINES)
        ]
        first = next(line for line in lines if line.strip()).split()
        is_declared = first[0] == "#separator" and len(first) > 1
        self._between = codecs.decode(first[1], "unicode_escape") if is_declared else "\t"
        said = {key: rest for key, *rest in (line.split(self._between) for line in lines[::-1])}
        if not said.get("#fields"):
            raise InputError(
                f"{self.name} is a Zeek log with no #fields line.", "Keep the log's header with it."
            )
        self._fields = said["#fields"]
        self._missing = [*said.get("#unset_field", ["-"]), *said.get("#empty_field", ["(empty)"])]
        self.names = [*self._fields[:-1], *self._fields[-1].split(_ADDED)]
        refuse_too_wide(self.name, len(self.names))
        self.kinds = ["varchar"] * len(self.names)
        self.take_sample()

    def scan(self) -> str:
        # The lines that name the fields have one value more than a row has.
        *fields, beyond = (f"f{at}" for at in range(len(self._fields) + 1))
        values, is_broken = fields, f"{fields[-1]} IS NULL OR {beyond} IS NOT NULL"
        if added := len(self.names) - len(fields):
            parts = f"string_split({fields[-1]}, '{_ADDED}')"
            values = [*fields[:-1], *(f"{parts}[{at + 1}]" for at in range(added + 1))]
            is_broken += f" OR len({parts}) <> {added + 1}"
        missing = ", ".join(map(literal, self._missing or [""]))
        shown = ", ".join(
            f"CASE WHEN {value} NOT IN ({missing}) THEN {value} END AS {column(at)}"
            for at, value in enumerate(values)
        )
        kinds = ", ".join(f"{field}: 'VARCHAR'" for field in (*fields, beyond))
        names = f"[{', '.join([*fields[1:], beyond])}] <> [{', '.join(map(literal, self._fields))}]"
        return (
            f"(SELECT {shown} FROM read_csv({self.engine.file_literal(self._path)}, "
            f"columns = {{{kinds}}}, delim = {literal(self._between)}, quote = '', escape = '', "
            "header = false, auto_detect = false, null_padding = true, nullstr = chr(0), "
            "compression = 'none', hive_partitioning = false, "
            f"max_line_size = {MAX_LINE}, buffer_size = {2 * MAX_LINE}) "
            f"WHERE CASE WHEN f0 = '#fields' AND {names} THEN error('other fields') "
            "WHEN starts_with(f0, '#') OR (f1 IS NULL AND trim(f0) = '') THEN false "
            f"WHEN {is_broken} THEN error('broken line') ELSE true END)"
        )

    def recover(self, error: duckdb.Error) -> None:
        for number, line in enumerate(read_lines(self._path, self.name), 1):
            values = line.rstrip("\r\n").split(self._between)
            if values[0] == "#fields" and values[1:] != self._fields:
                raise InputError(
                    f"Line {number:,} of {self.name} starts a log with other fields.",
                    "Keep each kind of log in a file of its own.",
                ) from None
            size = len(values) + values[-1].count(_ADDED) * (self.names != self._fields)
            if line.strip() and not line.startswith("#") and size != len(self.names):
                raise InputError(
                    f"Line {number:,} of {self.name} has {counted(size, 'field')}, but #fields "
                    f"names {len(self.names):,}: {quoted(line.rstrip())}.",
                    "Complete or remove that line. The file may have been cut short.",
                ) from None
        if self._path != self._original:
            super().recover(error)
        # Every line is sound, so DuckDB has met mixed line ends.
        self._path = self.engine.scratch_file()
        with open(self._path, "w", encoding="utf-8", newline="") as copy:
            copy.writelines(
                line.rstrip("\r\n") + "\n" for line in read_lines(self._original, self.name)
            )


ZEEK = Reader(
    "", (), lambda source: source.text_head.startswith((b"#separator ", b"#fields\t")), ZeekLog
)
