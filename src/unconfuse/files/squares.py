"""Squares of numbers under headings, such as a confusion matrix or a table of costs."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from unconfuse.errors import InputError, counted, listed, option, quoted
from unconfuse.files.delimited import filled
from unconfuse.files.headings import axes, axis_and_label, folded, words
from unconfuse.files.table import Row, Table
from unconfuse.files.wanted import Axis

MAX_CLASSES = 5000

_GLANCE = 60
_NUMBER = re.compile(r"[+-]?(\d[\d,.'\s]{0,60}|[.,]\d{1,60})([eE][+-]?\d{1,3})?\s?%?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,'\s]\d{3})+")
_BLANKS = frozenset({"", "-", ".", "na", "nan", "<na>"})
_TOTALS = frozenset(
    ["total", "totals", "all", "sum", "sums", "margin", "overall", "support", "σ", "∑", "summe", "gesamt", "totaal", "totale", "somme", "suma", "soma", "итого", "всего", "合計", "合计", "总计", "합계"]
)
_FIGURES = _TOTALS | frozenset(
    ["accuracy", "acc", "precision", "recall", "sensitivity", "specificity", "f", "kappa", "error", "errors", "rate", "percent", "avg", "average", "mean", "macro", "weighted", "correct", "n", "ppv", "npv", "tpr", "fpr", "iou", "mcc", "auc"]
)
_OTHER: dict[Axis, Axis] = {"actual": "predicted", "predicted": "actual"}

Number = int | Decimal


class Square(NamedTuple):
    rows: list[str]
    columns: list[str]
    #: The cells as text, a row for each of `rows`, with its line.
    cells: list[Row]
    #: What the file itself says its rows are.
    axis: Axis | None
    #: Whether the headings leave no doubt that this is a square and not rows of predictions.
    is_plain: bool
    notes: tuple[str, ...] = ()


def is_number(cell: str) -> bool:
    return cell.isdecimal() or bool(_NUMBER.fullmatch(_spaced(cell)))


def _spaced(cell: str) -> str:
    return cell.replace("\xa0", " ").replace("\u202f", " ")


def _is_cell(cell: str) -> bool:
    return is_number(cell) or cell.casefold() in _BLANKS


def find_square(table: Table) -> Square | None:
    """The square that a file holds, if its shape is one."""
    glance = [tuple(row.cells[:2]) for row in islice(table.grid(), _GLANCE)]
    width = max((len(row.cells) for row in islice(table.grid(), _GLANCE)), default=0)
    # A square is about as wide as it is long, and its rows have different headings.
    if len(glance) == _GLANCE and width < _GLANCE // 2:
        return None
    if not table.is_whole and sum(not is_number(name) for name in table.names) > 2:
        firsts = [row[0] for row in table.sample]
        if len(set(firsts)) < len(firsts) - 5 and "" not in firsts:
            return None
    rows = list(islice(table.grid(), min(2 * width, MAX_CLASSES) + _GLANCE + 1))
    if len(rows) > min(2 * width, MAX_CLASSES) + _GLANCE:
        if width > MAX_CLASSES and all(map(is_number, rows[-1].cells[1:-1])):
            raise InputError(
                f"{table.name} looks like a table of more than {MAX_CLASSES:,} classes, the limit.",
                "Give it in long form, with the columns actual, predicted and count.",
            )
        return None
    return _shaped(_trimmed(rows), table)


def _trimmed(rows: Sequence[Row]) -> list[Row]:
    """Without spaces, and without the empty columns on the left."""
    rows = [Row(row.number, [cell.strip() for cell in row.cells]) for row in rows]
    left = min(
        (next(at for at, cell in enumerate(row.cells) if cell) for row in rows if any(row.cells)),
        default=0,
    )
    return [Row(row.number, row.cells[left:]) for row in rows if any(row.cells)]


def _used(cells: Sequence[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1]), 0)


def _shaped(rows: list[Row], table: Table) -> Square | None:
    width = max((_used(row.cells) for row in rows if any(map(is_number, row.cells))), default=0)
    if width < 2:
        return None
    full = [at for at, row in enumerate(rows) if _is_full(row.cells, width)]
    if not full:
        return None
    bare = [rows[at] for at in full if all(map(is_number, rows[at].cells[:width]))]
    if len(bare) == len(full) == width == full[-1] - full[0] + 1 and not _has_header(rows, full[0]):
        labels = list(map(str, range(width)))
        cells = [Row(row.number, row.cells[:width]) for row in bare]
        return _checked(Square(labels, labels, cells, None, True), rows[full[-1] + 1 :], table)
    start = full[0]
    if _is_headings(rows[start].cells, width) and not _has_header(rows, start, width):
        start += 1
    return _under_headings(rows[:start], rows[start:], width, table)


def _is_full(cells: Sequence[str], width: int) -> bool:
    """Whether a row is numbers to the table's full width, after at most two headings."""
    numbers = cells[2 if width > 3 else 1 : width]
    return len(cells) >= width - 1 and all(map(_is_cell, numbers)) and any(map(is_number, numbers))


def _has_header(rows: Sequence[Row], start: int, width: int = 0) -> bool:
    """Whether the row above the first numbers has a heading for each column."""
    width = width or _used(rows[start].cells)
    above = [row.cells for row in rows[max(start - 2, 0) : start]]
    return any(filled(cells) >= max(width - 2, 2) and _used(cells) >= width - 1 for cells in above)


def _is_headings(cells: Sequence[str], width: int) -> bool:
    """Whether a row of numbers may be classes: none of them repeats."""
    numbers = [cell for cell in cells[1:width] if cell]
    return len(set(numbers)) == len(numbers)


def _under_headings(above: list[Row], body: list[Row], width: int, table: Table) -> Square | None:
    header = next((row for row in above[:-3:-1] if filled(row.cells) > 1), None)
    if not body:
        return None
    if header is None:
        return _without_header(body, width, table)
    headings = header.cells[: _used(header.cells)]
    labelled = [row.cells for row in body if _is_full(row.cells, width)]
    said: list[Axis] = []
    # An axis may be named in a column of its own, to the left of the classes.
    if width > 3 and not headings[1] and all(len(cells) > 1 and cells[1] for cells in labelled):
        said += axes(" ".join(row.cells[0] for row in body))[:1]
        above, body = (
            [Row(row.number, row.cells[1:] or [""]) for row in part] for part in (above, body)
        )
        headings, width = headings[1:], width - 1
        labelled = [cells[1:] for cells in labelled]
    if len(headings) == width - 1 and all(headings) and len(labelled) >= width - 1:
        if _overlap(headings, [cells[0] for cells in labelled]) == len(headings):
            headings = ["", *headings]
    if len(headings) == width == len(labelled) and all(headings) and not axes(headings[0])[1:]:
        if all(is_number(cells[0]) for cells in labelled):
            return _without_row_labels(headings, body, table)
    said += _said_around(above, header, headings[0])
    return _labelled(headings[1:], body, said, table)


def _said_around(above: Sequence[Row], header: Row, corner: str) -> list[Axis]:
    """What the corner, and the lines over and under the header, say the rows are."""
    at = next(at for at, row in enumerate(above) if row.number == header.number)
    if below := axes(" ".join(row.cells[0] for row in above[at + 1 :])):
        # pandas puts the columns' name in the corner, and the rows' name on the next line.
        return below[:1]
    said = axes(corner)[:1] if len(axes(corner)) == 1 or re.search(r"[\\/|↓]", corner) else []
    if marked := re.search(r"rows?\W+(?:are\W+)?(\w+)", corner, re.IGNORECASE):
        said = axes(marked[1]) or said
    over = above[at - 1].cells if at else [""]
    if not over[0] and len(spanning := axes(" ".join(over))) == 1:
        said.append(_OTHER[spanning[0]])
    return said


def _without_header(body: list[Row], width: int, table: Table) -> Square | None:
    rows = [row for row in body if _is_full(row.cells, width)]
    if len(rows) != width - 1 or any(is_number(row.cells[0]) for row in rows):
        return None
    headings, axis = _unprefixed([row.cells[0] for row in rows])
    square = _labelled(headings, body, [], table)
    return square and square._replace(is_plain=axis is not None)


def _without_row_labels(headings: list[str], body: list[Row], table: Table) -> Square | None:
    labels, axis = _unprefixed(headings)
    width = len(labels)
    cells = [Row(row.number, row.cells[:width]) for row in body if _is_full(row.cells, width)]
    square = Square(labels, labels, cells, axis and _OTHER[axis], False)
    return _checked(square, [row for row in body if row.number > cells[-1].number], table)


def _unprefixed(headings: Sequence[str]) -> tuple[list[str], Axis | None]:
    """The classes, and the axis that every one of their headings names."""
    parts = {one: axis_and_label(one) for one in headings if not _is_named(one, _FIGURES)}
    named = {part and part[0] for part in parts.values()}
    if len(named) != 1 or None in named:
        return list(headings), None
    return [part[1] if (part := parts.get(one)) else one for one in headings], named.pop()


def _is_named(heading: str, kinds: frozenset[str]) -> bool:
    return heading == "%" or heading in kinds or not kinds.isdisjoint(words(heading))


def _overlap(columns: Iterable[str], rows: Iterable[str]) -> int:
    def plain(headings: Iterable[str]) -> set[str]:
        return {folded(label).removeprefix("x") for label in _unprefixed(list(headings))[0]}

    return len(plain(columns) & plain(rows))


def _labelled(
    headings: list[str], body: list[Row], said: list[Axis], table: Table
) -> Square | None:
    width = len(headings) + 1
    last = max(
        (at for at, row in enumerate(body) if row.cells[0] and _is_full(row.cells, width)),
        default=-1,
    )
    known = set(map(folded, _unprefixed(headings)[0]))
    last = max([last, *(at for at, row in enumerate(body) if folded(row.cells[0]) in known)])
    body, footer = body[: last + 1], body[last + 1 :]
    rows, row_axis = _unprefixed([row.cells[0] for row in body])
    columns, column_axis = _unprefixed(headings)
    said = [*said, *filter(None, [row_axis, column_axis and _OTHER[column_axis]])]
    columns = _spelled_as(columns, rows)
    notes: tuple[str, ...] = ()
    shared = len(set(map(folded, rows)) & set(map(folded, columns)))
    if not shared and rows == list(map(str, range(len(columns)))):
        rows, notes = columns, (f"The rows of {table.name} were taken in its columns' order.",)
    classes = [[one for one in side if not _is_named(one, _FIGURES)] for side in (rows, columns)]
    distinct = len(set(rows)) == len(rows)
    is_plain = bool(row_axis and column_axis) or (
        shared > 0 and 2 * shared >= max(map(len, classes)) and (distinct or shared == len(columns))
    )
    if not (body and (distinct or is_plain) and all(rows) and all(columns)):
        return None
    if not all(_is_cell(cell) for row in body for cell in row.cells[1:width]) and not (
        is_plain and distinct and shared > 1
    ):
        return None
    if len(set(said)) > 1:
        raise InputError(
            f"The headings of {table.name} disagree on whether its rows are actual or predicted.",
            "Put one of those words in the corner cell, and only classes in the headings.",
        )
    cells = [Row(row.number, row.cells[1:]) for row in body]
    square = Square(rows, columns, cells, said[0] if said else None, is_plain, notes)
    return _checked(square, footer, table)


def _spelled_as(columns: Sequence[str], rows: Sequence[str]) -> list[str]:
    """Undoes what R does to a heading: X1 for 1, and At.Risk for At Risk."""
    mangled = {re.sub(r"^(?=[\W\d_])", "X", row): row for row in rows}
    mangled = {re.sub(r"[^\w.]", ".", name): row for name, row in mangled.items()}
    given = set(rows)
    return [
        one if one in given or len(mangled) < len(rows) else mangled.get(one, one)
        for one in columns
    ]


def _checked(square: Square, footer: Sequence[Row], table: Table) -> Square | None:
    """The square, unless its footer has what may be more of its rows."""
    for row in footer:
        first = row.cells[0]
        is_remark = _is_named(first, _FIGURES) or not first or not first[0].isalnum()
        if not is_remark and row.cells[1:] and all(map(str.isdecimal, filter(None, row.cells[1:]))):
            if filled(row.cells) > 1 and square.is_plain:
                raise ragged(row, len(square.columns) + 1, table)
            if filled(row.cells) > 1:
                return None
    if not footer:
        return square
    note = (
        f"Passed over {counted(len(footer), table.unit)} under the table in {table.name}, "
        f"from {quoted(' '.join(filter(None, footer[0].cells)))} on."
    )
    return square._replace(notes=(*square.notes, note))


def ragged(row: Row, width: int, table: Table) -> InputError:
    return InputError(
        f"{table.unit.title()} {row.number:,} of {table.name} does not fit its table, "
        f"whose rows have {width:,} fields.",
        "Give each row a number for each column.",
    )


def rows_axis(square: Square, rows: Axis | None, table: Table, remedy: str) -> Axis:
    """What the rows are, as the file or the user says."""
    if rows and square.axis and rows != square.axis:
        raise InputError(
            f"The headings of {table.name} say that its rows are {square.axis}, "
            f"but {option('rows', rows)} says otherwise.",
            f"Leave {option('rows').rstrip('=')} out, or mend the headings.",
        )
    if axis := rows or square.axis:
        return axis
    raise InputError(
        f"{table.name} is a table that does not say whether its rows are the actual or the "
        "predicted classes, and tools differ.",
        remedy,
    )


def numbers(square: Square, table: Table, *, blank: int | None) -> list[list[Number]]:
    """The cells' values. Where `blank` is None, every cell needs one."""
    width = len(square.columns)
    for side, headings in (("rows", square.rows), ("columns", square.columns)):
        if len(set(headings)) < len(headings):
            twice = next(one for one in headings if headings.count(one) > 1)
            raise InputError(
                f"The table in {table.name} has several {side} for {quoted(twice)}.",
                "Keep one table in a file, with one row and one column for each class.",
            )
    values = []
    for row in square.cells:
        if len(row.cells) < width - 1 or filled(row.cells[width:]):
            raise ragged(row, width + 1, table)
        if len(row.cells) < width and not _is_named(square.columns[-1], _FIGURES):
            raise ragged(row, width + 1, table)
        cells = (row.cells + [""])[:width]
        values.append(
            [int(cell) if cell.isdecimal() else _value(cell, row, table, blank) for cell in cells]
        )
    return values


def _value(cell: str, row: Row, table: Table, blank: int | None) -> Number:
    text = _spaced(cell)
    if blank is not None and text.casefold() in _BLANKS:
        return blank
    if _GROUPED.fullmatch(text) and not ("," in text and table.separator == ";"):
        return int(re.sub(r"\D", "", text))
    try:
        if is_number(text):
            value = Decimal(text.rstrip("% ").replace(",", "."))
            return value / 100 if text.endswith("%") else value
    except ArithmeticError:
        pass
    raise InputError(
        f"{table.unit.title()} {row.number:,} of {table.name} has "
        f"{quoted(cell) if cell else 'an empty cell'} where its table needs a number.",
        "Put a plain number in each cell.",
    )


def without_margins(
    square: Square, values: list[list[Number]], name: str
) -> tuple[Square, list[list[Number]]]:
    """Without totals, and without figures such as recall that lie along one side only."""

    def kept(headings: list[str], others: list[str]) -> list[int]:
        across = set(map(folded, others))
        figures = _FIGURES - _TOTALS
        return [
            at
            for at, one in enumerate(headings)
            if folded(one) in across or not _is_named(one, figures) or one.count("_") > 1
        ]

    def sums(lines: list[list[Number]], places: list[int], headings: list[str]) -> int | None:
        for at in places:
            if _is_named(headings[at], _TOTALS) and len(places) > 2:
                if all(2 * line[at] == sum(line[one] for one in places) for line in lines):
                    return at
        return None

    rows, columns = kept(square.rows, square.columns), kept(square.columns, square.rows)
    turned = [list(line) for line in zip(*values, strict=True)]
    inner_rows = [values[at] for at in rows if not _is_named(square.rows[at], _TOTALS)]
    inner_columns = [turned[at] for at in columns if not _is_named(square.columns[at], _TOTALS)]
    total_column = sums(inner_rows, columns, square.columns)
    total_row = sums(inner_columns, rows, square.rows)
    if (total_row is None) != (total_column is None):
        # One side may add up by chance; a class that is on both sides is still a class.
        heading = square.columns[total_column or 0] if total_row is None else square.rows[total_row]
        if heading in square.rows and heading in square.columns:
            total_row = total_column = None
    rows = [at for at in rows if at != total_row]
    columns = [at for at in columns if at != total_column]
    if len(rows) == len(square.rows) and len(columns) == len(square.columns):
        return square, values
    smaller = square._replace(
        rows=[square.rows[at] for at in rows],
        columns=[square.columns[at] for at in columns],
        cells=[square.cells[at] for at in rows],
    )
    gone = dict.fromkeys([*square.rows, *square.columns]).keys() - {*smaller.rows, *smaller.columns}
    note = f"Passed over {listed(sorted(gone))} in {name}, as totals or figures and not classes."
    return smaller._replace(notes=(*square.notes, note)), [
        [values[row][at] for at in columns] for row in rows
    ]
