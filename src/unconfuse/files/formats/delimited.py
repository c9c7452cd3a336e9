"""CSV and its kin: where the table starts, what separates fields, and which line is at fault.

DuckDB reads the rows, strictly, once it is told the layout. Python reads line by line instead to
find that layout, to name a line, and to make a tidy copy of a file that DuckDB refuses.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

import duckdb

from unconfuse.count.engines.sql_expressions import literal
from unconfuse.errors import InputError, counted, quoted
from unconfuse.files.database import Engine, Result
from unconfuse.files.formats.csv_records import RowShape, read_lines, split_records
from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.headings import is_header
from unconfuse.files.table import (
    MAX_LINE,
    SAMPLE_CELLS,
    SAMPLE_ROWS,
    FileTable,
    Row,
    column,
    refuse_too_wide,
)
from unconfuse.tally.tally import Tally

_SEPARATORS = ",\t;|"
TITLE_ROWS = 100
_MOST_ROWS_SEARCHED = 1_000_000
_UNIT = re.compile(r":?-+:?|[(\[](-|[^\W\d]+)[)\]]")
# No row: the Ctrl-Z that ends a file from MS-DOS, and the fence of text pasted from Markdown.
_NO_ROW = {"", "\x1a", "```", "```csv", "```tsv"}
# DuckDB takes a quote after two or more spaces for part of the text.
_PADDED_QUOTE = ' {2,}"'


def filled(cells: Sequence[str]) -> int:
    """How many cells hold more than white space."""
    return sum(1 for cell in cells if cell.strip())


def _usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of fields, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def detect_separator(lines: Sequence[str], named: Sequence[str]) -> str:
    """What parts the fields of some lines. It is a space where nothing else does."""
    if lines and (declared := re.fullmatch(r'"?sep=([ -~\t])"?\s*', lines[0])):
        return declared[1]
    fits = {}
    for separator in _SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        rows = [row for row in split_records(lines, separator) if filled(row.cells)]
        split = [row for row in rows if len(row.cells) > 1]
        width, agreeing = _usual_width(split)
        header = next((row for row in split if is_header(row.cells, named)), None)
        if header or 2 * len(split) >= len(rows):
            fits[separator] = (bool(header and len(header.cells) == width), agreeing, width)
    return max(fits, key=fits.__getitem__, default=" ")


def find_header(rows: Sequence[Row], named: Sequence[str]) -> int:
    """The index of the header, below any title or details of the export."""
    width = _usual_width([row for row in rows if len(row.cells) > 1])[0]
    wide = [at for at, row in enumerate(rows[:TITLE_ROWS]) if filled(row.cells) > 1]
    known = None
    for at in wide:
        cells = rows[at].cells
        if not is_header(cells, named):
            # Rows that follow a header are data, whatever words they hold.
            if known is not None:
                break
        elif abs(len(cells) - width) <= 1 and not cells[0].startswith("#"):
            return at
        elif known is None or rows[known].cells[0].startswith("#"):
            known = at
    if known is not None:
        return known
    # pandas heads a Series as `,label`, with no name for its index.
    if width == len(rows[0].cells) == 2 and not rows[0].cells[0]:
        return 0
    return next((at for at in wide if abs(len(rows[at].cells) - width) <= 1), 0)


class Delimited(FileTable):
    """A text file with a row in each line. `named` are the columns that the user has named."""

    unit = "line"

    def __init__(
        self,
        engine: Engine,
        name: str,
        path: str,
        named: Sequence[str],
        separator: str = "",
        *,
        kept_rows: Collection[int] = (),
        starts_with_header: bool = False,
    ) -> None:
        super().__init__(engine, name)
        #: The lines that are rows of data although each of their fields is empty.
        self._kept_rows = kept_rows
        self._path = path
        self._tidy_copy: str | None = None
        self._shape: RowShape | None = None
        self._shape_check = ""
        self.separator = separator or detect_separator(self._first_lines(), named)
        rows: list[Row] = []
        cells = 0
        for row in self.grid():
            refuse_too_wide(name, len(row.cells))
            if len(rows) > SAMPLE_ROWS or (cells > SAMPLE_CELLS and len(rows) > TITLE_ROWS):
                self.is_whole = False
                break
            rows.append(row)
            cells += len(row.cells)
        if rows:
            at = 0 if starts_with_header else find_header(rows, named)
            self._title = rows[:at]
            self._set_columns(rows[at], rows[at + 1 :])

    def _first_lines(self) -> list[str]:
        lines, size = [], 0
        for line in islice(read_lines(self._path, self.name), TITLE_ROWS):
            lines.append(line)
            if (size := size + len(line)) > MAX_LINE // 8 and len(lines) > 4:
                break
        return lines

    def _set_columns(self, header: Row, body: Sequence[Row]) -> None:
        self._header = header
        names = [cell.strip() for cell in header.cells]
        while not names[-1] and not any(filled(row.cells[len(names) - 1 :]) for row in body):
            names.pop()
        # R's write.table quotes its row names, and gives them no heading.
        if _has_row_names(len(names), body) and all(
            line.startswith('"') for line in self._first_lines() if line.strip()
        ):
            names.insert(0, "")
        self.names = names
        self.kinds = ["varchar"] * len(self.names)
        self._width = width = len(self.names)
        self._sample_rows = body
        self.sample = [
            (row.cells + [""] * width)[:width] for row in body if self._is_not_header(row)
        ]

    def _is_not_header(self, row: Row) -> bool:
        first = row.cells[0].lstrip("\ufeff")
        return first != self._header.cells[0] or row.cells[1:] != self._header.cells[1:]

    def grid(self) -> Iterator[Row]:
        for row in split_records(read_lines(self._path, self.name), self.separator):
            if "".join(row.cells).strip() not in _NO_ROW or row.number in self._kept_rows:
                yield row

    def _data_rows(self) -> Iterator[Row]:
        return (
            row
            for row in self.grid()
            if row.number > self._header.number and self._is_not_header(row)
        )

    def check_sample(self) -> None:
        for row in self._sample_rows:
            self._checked_cells(row)
        if self._title:
            lines = counted(len(self._title), self.unit)
            self.notes += (f"Passed over {lines} above the header of {self.name}.",)

    def check_labels(self, at: int) -> None:
        if at >= self._width:
            return
        first, labels = self.sample[0][at].strip(), Counter(self.values(at))
        if labels.total() > 5 and labels[first] == 1 and _UNIT.fullmatch(first):
            raise InputError(
                f"The label {quoted(first)} {self.location(1)} looks like part of the header.",
                "Remove that line, or move it down if it is a row of data.",
            )
        for row in self._title:
            if len(row.cells) == self._width and row.cells[at].strip() in labels:
                raise InputError(
                    f"{self.unit.title()} {row.number:,} of {self.name} looks like a row of data, "
                    f"but the header is in {self.unit} {self._header.number:,}.",
                    "Move the header to the top.",
                )
        self._shape = RowShape(self.separator, self._width, at, set(labels)) if labels else None
        self._shape_check = ""
        for row in self._sample_rows:
            self._checked_cells(row)

    def _checked_cells(self, row: Row) -> list[str]:
        cells, width = row.cells, self._width
        if self._shape and (lines := self._shape.joined_lines(cells)):
            raise InputError(
                f"A quote in line {row.number:,} of {self.name} joins {lines:,} lines that each "
                "look like a row.",
                "Remove it, or put the text in quotes and double the ones inside.",
            )
        if len(cells) == width:
            return cells
        if len(cells) < width or filled(cells[width:]):
            raise InputError(
                f"Line {row.number:,} of {self.name} has {counted(len(cells), 'field')}, but the "
                f"header has {width:,}: {quoted(self.separator.join(cells))}.",
                self._ragged_row_remedy(cells),
            )
        return cells[:width]

    def _ragged_row_remedy(self, cells: Sequence[str]) -> str:
        if any(cell.endswith("\\") for cell in cells):
            return (
                'A \\" there may end the text or be part of it. Double the quotes inside text: '
                """in Spark, write with .option("escape", '"')."""
            )
        if len(cells) > self._width:
            return f"Put text that holds {quoted(self.separator)} in double quotes."
        return "Complete or remove that line. The file may have been cut short."

    def scan(self) -> str:
        if not self._tidy_copy and self._needs_tidy_copy:
            self._make_tidy_copy()
        columns = ", ".join(f"{column(at)}: 'VARCHAR'" for at in range(self._width))
        layout = "delim = ','"
        if not self._tidy_copy:
            layout = f"delim = {literal(self.separator)}, skip = {self._header.number - 1}"
        rows = (
            f"read_csv({self.engine.file_literal(self._tidy_copy or self._path)}, {layout}, "
            f"columns = {{{columns}}}, header = true, auto_detect = false, "
            f"quote = '\"', escape = '\"', "
            f"compression = 'none', hive_partitioning = false, max_line_size = {MAX_LINE}, "
            f"buffer_size = {2 * MAX_LINE})"
        )
        if self._shape and not (self.is_whole or self._tidy_copy):
            self._shape_check = self._shape_check or self._shape.check_sql(self)
            return f"(FROM {rows} WHERE {self._shape_check})"
        return rows

    @cached_property
    def _needs_tidy_copy(self) -> bool:
        """Whether the first lines show something that DuckDB would misread without an error."""
        padded_quote = re.compile(f"(^|{re.escape(self.separator)}){_PADDED_QUOTE}")
        return (
            bool(self._kept_rows)
            or any(padded_quote.search(line) for line in self._first_lines() if '  "' in line)
            # Only a header on the first line is sure to be the row that DuckDB would skip.
            or (self._header.number > 1 and not self._has_plain_title())
        )

    def attempt(self, work: Callable[[], Result]) -> Result:
        result = super().attempt(work)
        # Looking at the labels after counting costs nothing, unlike a check of every row.
        if isinstance(result, Tally) and not self._tidy_copy and _has_padded_quote(result):
            self._make_tidy_copy()
            return super().attempt(work)
        return result

    def _has_plain_title(self) -> bool:
        lines = list(islice(read_lines(self._path, self.name), self._header.number))
        endings = {line[len(line.rstrip("\r\n")) :] for line in lines}
        return len(endings) == 1 and not any('"' in line for line in lines[:-1])

    def real_rows(self) -> str:
        if self._kept_rows:
            # The tidy copy holds only real rows.
            return ""
        columns = list(map(column, range(self._width)))
        header = [*self._header.cells, *[""] * self._width][: self._width]
        differs = " OR ".join(
            f"coalesce(trim({one}, ' \ufeff'), '') <> {literal(name.strip(' '))}"
            for one, name in zip(columns[-8:], header[-8:], strict=True)
        )
        blank = f"trim(concat({', '.join(columns)}), ' \t\xa0') = ''"
        is_row = f"({differs}) AND (trim({columns[-1]}, ' \t\xa0') <> '' OR NOT {blank})"
        # Trimming is slow, and needless for a cell that starts with neither a space nor its name.
        last, name = columns[-1], literal(header[-1].strip(" "))
        is_plain = f"{last} >= '!' AND {last} < '~' AND NOT starts_with({last}, {name})"
        return f"(CASE WHEN {is_plain} THEN true ELSE {is_row} END)"

    def recover(self, error: duckdb.Error) -> None:
        if self._tidy_copy:
            if "line size" in str(error).lower():
                raise InputError(
                    f"A row of {self.name} is longer than {MAX_LINE >> 20} MB, the limit.",
                    "Leave the long column out, or save the file as Parquet.",
                ) from None
            super().recover(error)
        self._make_tidy_copy()

    def _make_tidy_copy(self) -> None:
        rows = chain([range(self._width)], map(self._checked_cells, self._data_rows()))
        self._tidy_copy = self.engine.scratch_csv(rows, quote_all=True)

    def location(self, row: int) -> str:
        found = (
            next(islice(self._data_rows(), row - 1, None), None)
            if row <= _MOST_ROWS_SEARCHED
            else None
        )
        if found is None:
            return super().location(row)
        return f"in {self.unit} {found.number:,} of {self.name}"


def _has_padded_quote(tally: Tally) -> bool:
    texts = (key.labels for key in tally.keys.values() if int not in map(type, key.labels[:1]))
    # One search of them all is far quicker than one of each, with a million clusters.
    lines = ("\0".join(["", *filter(None, labels)]) for labels in texts)  # type: ignore[list-item]
    return any(re.search(f"\0{_PADDED_QUOTE}", one) for one in lines)


def _has_row_names(width: int, body: Sequence[Row]) -> bool:
    """Whether each row has one field before those that the header names, and no two share it."""
    return (
        len({row.cells[0] for row in body}) == len(body) > 1
        and all(len(row.cells) == width + 1 for row in body)
        and any(row.cells[-1].strip() for row in body)
    )


def _open(source: RawFile) -> FileTable:
    return Delimited(source.engine, source.name, source.text_path, source.wanted.judged_columns())


DELIMITED = Reader("CSV, TSV", ("csv", "tsv"), lambda source: source.is_text, _open)
