"""Files of one column: a label on each line, or all of them on one line or in one JSON list."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from unconfuse.count.written_numbers import as_float, is_number
from unconfuse.errors import InputError, quoted
from unconfuse.files import headings
from unconfuse.files.formats.csv_records import read_lines, split_records
from unconfuse.files.formats.delimited import DELIMITED, TITLE_ROWS, detect_separator
from unconfuse.files.formats.records import parsed
from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.table import MAX_LINE, SAMPLE_ROWS, FileTable, Row, column

_LIST_START = re.compile(r'\[\s*(["\d.-]|true|false|null|NaN)')
_STRING = re.compile(r'"(\\.|[^"\\])*+"?')
# Words that name a column's role, but are labels more often.
_ALSO_LABELS = ("true", "real", "y", "p", "pos", "positive")


def unnamed_column(values: Sequence[str]) -> str:
    """What to call a file's only column, where the file gives it no name."""
    numbers = [as_float(value) for value in values if value]
    are_scores = None not in numbers and any(number and number % 1 > 0 for number in numbers)
    return "score" if are_scores else "label"


class LabelList(FileTable):
    """One column. Its rows pair with others by position, so an empty line is a missing value."""

    def __init__(self, source: RawFile, values: list[str], unit: str) -> None:
        super().__init__(source.engine, source.name)
        self.unit = unit
        while values and not values[-1].strip(" \t\x1a"):
            values.pop()
        self._above = int(unit == "line" and _has_header(values, source))
        self.sample = [[value] for value in values[self._above : self._above + SAMPLE_ROWS]]
        self.is_whole = len(values) - self._above <= SAMPLE_ROWS
        self.names = [values[0].strip() if self._above else unnamed_column(self.values(0))]
        self.kinds = ["varchar"]
        self._path = self.engine.scratch_csv(zip(values[self._above :]), quote_all=True)

    def scan(self) -> str:
        return (
            f"read_csv({self.engine.file_literal(self._path)}, header = false, "
            f"columns = {{{column(0)}: 'VARCHAR'}}, auto_detect = false, delim = ',', "
            f"quote = '\"', escape = '\"', compression = 'none', hive_partitioning = false, "
            f"max_line_size = {MAX_LINE}, buffer_size = {2 * MAX_LINE})"
        )

    def grid(self) -> Iterator[Row]:
        return (Row(row.number + self._above, row.cells) for row in super().grid() if row.number)

    def location(self, row: int) -> str:
        return f"in {self.unit} {row + self._above:,} of {self.name}"


def _has_header(values: Sequence[str], source: RawFile) -> bool:
    """Whether the first line names the column. One that comes again below is a label."""
    if not values or is_number(first := values[0].strip()) or not first:
        return False
    times = Counter(values[1:])
    if first in map(str.strip, times):
        return False
    if _is_heading(first, source.wanted.judged_columns()):
        return True
    if times and all(is_number(value.strip()) for value in times if value.strip()):
        return True
    # Where few lines hold a label of their own, the first is unlikely to by chance.
    if len(times) > 1 and 20 * list(times.values()).count(1) < len(values):
        raise InputError(
            f"The first line of {source.name}, {quoted(first)}, may be a heading or a label: "
            "no other line holds it.",
            "If it is a heading, replace it with the word label. If not, add that word above it.",
        )
    return False


def _is_heading(text: str, named: Sequence[str]) -> bool:
    return (
        bool(
            headings.matches(text, named)
            or headings.actual_rank(text) == 2
            or headings.predicted_rank(text) == 2
            or headings.is_firm_score(text, "")
        )
        and headings.folded(text) not in _ALSO_LABELS
    )


def _first_lines(source: RawFile) -> list[str]:
    lines = source.text_head.splitlines()[:TITLE_ROWS]
    return [text for line in lines if (text := line.decode(errors="replace").strip())]


def _is_one_line(source: RawFile) -> bool:
    """Whether a file is one line of values. A header without rows has no numbers or repeats."""
    lines = _first_lines(source) if source.is_text else []
    if len(lines) != 1 or lines[0].startswith(("{", "[")):
        return False
    values = [value for value in _split(lines[0]) if value]
    return len(values) > 1 and (
        all(map(is_number, values)) or 2 * len(set(values)) <= len(values) + 1
    )


def _split(line: str) -> list[str]:
    separator = next((one for one in "\t;," if one in line), " ")
    cells = next(split_records([line], separator)).cells
    return list(filter(None, cells)) if separator == " " else cells


def _open_one_line(source: RawFile) -> FileTable | RawFile:
    first, *others = source.text().strip().split("\n", 1)
    values = _split(first)
    if others or headings.is_header(list(set(values)), ()):
        # Only the first 64 KB were looked at, and they held a very wide header.
        return DELIMITED.open(source)
    return LabelList(source, values, "value")


def _is_list(source: RawFile) -> bool:
    head = source.text_head.decode(errors="replace")
    return bool(_LIST_START.match(head)) and not re.search(r"\]\s*\S", _STRING.sub("", head))


def _open_list(source: RawFile) -> FileTable:
    text = source.text().strip()
    if re.fullmatch(r"\[[\d\s.e+-]*\]", text):
        # NumPy prints a vector without commas.
        refuse_ellipsis(text, source.name)
        return LabelList(source, text[1:-1].split(), "value")
    values = parsed(text)
    if any(isinstance(value, list | dict) for value in values):
        raise InputError(
            f"{source.name} is a list that mixes single values with lists or objects.",
            "Save one label for each case, or one record for each case.",
        )
    texts = [str(value).lower() if isinstance(value, bool) else value or "" for value in values]
    return LabelList(source, texts, "value")


def refuse_ellipsis(text: str, name: str) -> None:
    """Stops at an array that NumPy has printed only in part."""
    if "..." in text:
        raise InputError(
            f"{name} is an array that NumPy shortened with '...' when it printed it.",
            "Save the whole array with numpy.save or numpy.savetxt.",
        )


def _is_one_column(source: RawFile) -> bool:
    """Whether spaces are all that could part the lines, and they are within labels."""
    lines = _first_lines(source) if source.is_text else []
    named = source.wanted.judged_columns()
    if any(all(separator in line for line in lines) for separator in ",\t;|"):
        return False
    if detect_separator(lines, named) != " " or lines[0].startswith("==="):
        return False
    rows = [list(filter(None, row.cells)) for row in split_records(lines, " ")]
    if any(headings.is_header(cells, named) for cells in rows):
        return False
    if any(sum(is_number(cell.strip("[]")) for cell in cells) > 1 for cells in rows):
        return False
    widths = set(map(len, rows))
    # Lines of equally many words may be columns, unless they share a word, as `grade 1` does.
    is_text = len(widths) > 1 or any(len(set(words)) == 1 for words in zip(*rows, strict=False))
    return 1 in widths or (is_text and len(set(lines)) < len(lines))


def _open_lines(source: RawFile) -> FileTable:
    text = source.text()
    if (
        max(map(len, lines := text.split("\n"))) >= MAX_LINE
        or text.startswith('"')
        or '\n"' in text
    ):
        # No label holds this character, so each record is one field.
        rows = split_records(read_lines(source.text_path, source.name), "\x1f")
        lines = ["\x1f".join(row.cells) for row in rows]
    return LabelList(source, lines, "line")


JSON_LIST = Reader("", (), _is_list, _open_list)
ONE_LINE = Reader("", (), _is_one_line, _open_one_line)
ONE_COLUMN = Reader("", (), _is_one_column, _open_lines)
