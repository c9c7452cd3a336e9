"""Files that hold counts already: a square, or TP, FP, TN and FN."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import islice

import numpy as np

from unconfuse.counting.tables import tally_of_grid
from unconfuse.errors import InputError, counted, joined, option, quoted
from unconfuse.files.advice import to_type
from unconfuse.files.cells import Number, numbers, rows_axis, without_margins
from unconfuse.files.headings import outcome
from unconfuse.files.squares import Square
from unconfuse.files.table import SAMPLE_ROWS, Row, Table
from unconfuse.files.totals import without_totals
from unconfuse.files.wanted import Wanted
from unconfuse.tally.arrays import Ints
from unconfuse.tally.labels import Label, Text
from unconfuse.tally.table import ACTUAL, GROUP, MAX_ROWS, PREDICTED, Key, Measures, Origin, Tally

_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_BLANK = Decimal(0)
_CELLS = {"tn": (0, 0), "fp": (0, 1), "fn": (1, 0), "tp": (1, 1)}


def tally_of_square(square: Square, table: Table, wanted: Wanted) -> Tally:
    square, values = without_margins(square, numbers(square, table, blank=_BLANK), table.name)
    _refuse_gaps(values, square.cells, table)
    counts = _as_counts(values, square.cells, table)
    _refuse_options(table, wanted, wanted.groups)
    axis = rows_axis(square, wanted.rows, table, _ask_for_rows())
    down, across = list(map(Text, square.rows)), list(map(Text, square.columns))
    tally = tally_of_grid(*((counts, down, across) if axis == ACTUAL else (counts.T, across, down)))
    note = f"Read {table.name} as a table of counts whose rows are the {axis} classes."
    return tally._replace(origin=Origin(notes=(note, *square.notes)))


def _ask_for_rows() -> str:
    return (
        f"Pass {option('rows', 'actual')} (as scikit-learn has it) or "
        f"{option('rows', 'predicted')} (as R's caret has it)."
    )


def _refuse_gaps(values: list[list[Number]], lines: Sequence[Row], table: Table) -> None:
    """A pivot table leaves its zeros empty. Where zeros are written, an empty cell was lost."""
    gaps = [line for line, row in zip(lines, values, strict=True) if any(v is _BLANK for v in row)]
    if gaps and any(value == 0 and value is not _BLANK for row in values for value in row):
        raise InputError(
            f"{table.unit.title()} {gaps[0].number:,} of {table.name} has a cell with no count, "
            "though the table writes its zeros as 0.",
            "Fill it in.",
        )


def _as_counts(values: list[list[Number]], lines: Sequence[Row], table: Table) -> Ints:
    odd = [
        (value, f"{quoted(str(value))} in {table.unit} {line.number:,}")
        for line, row in zip(lines, values, strict=True)
        for value in row
        if value and (type(value) is not int or value > MAX_ROWS)
    ]
    has_no_decimals = any(type(value) is int for row in values for value in row)
    if odd and has_no_decimals and all(_THOUSANDS.fullmatch(str(value)) for value, _ in odd):
        raise InputError(
            f"{table.name} holds {odd[0][1]}, which may have decimals or thousands.",
            "Write counts in digits alone.",
        )
    for value, where in odd:
        if not 0 <= value <= MAX_ROWS:
            raise InputError(
                f"{table.name} holds {where}, which is no count.",
                f"A count is a whole number from 0 to {MAX_ROWS:,}.",
            )
        if value != int(value):
            raise _rates(table, where)
    counts = np.array([list(map(int, row)) for row in values], np.int64, ndmin=2)
    if odd and any((counts.sum(axis) == 1).all() for axis in (0, 1)):
        raise _rates(table, "they add up to 1")
    return counts


def _rates(table: Table, sign: str) -> InputError:
    return InputError(
        f"{table.name} holds rates, not counts ({sign}). Without the number of cases, "
        "precision, accuracy and every interval would be wrong.",
        "Export the table without normalising it.",
    )


def _refuse_options(table: Table, wanted: Wanted, groups: Sequence[str]) -> None:
    asked = {
        "groups": groups,
        "weights": wanted.weights,
        "clusters": wanted.clusters,
        "score": wanted.scores or wanted.lower_is_positive,
        "class_scores": wanted.class_scores is not None,
        "threshold": wanted.declared.threshold is not None,
    }
    needs = [option(keyword).rstrip("=") for keyword, value in asked.items() if value]
    if wanted.purpose != "report":
        needs.insert(0, "a comparison" if wanted.purpose == "compare" else "choosing a threshold")
    if needs:
        raise InputError(
            f"{table.name} is a table of counts, which is not enough for {joined(needs)}.",
            "Use the predictions themselves, with a row for each case.",
        )


def tally_of_outcomes(table: Table, wanted: Wanted) -> Tally | None:
    """The tally of TP, FP, TN and FN, if a file has them as columns or as lines."""
    places = _outcome_places(table.names)
    if len(places) > 2:
        table.check_sample()
        lines = list(islice(table.grid(), 2 * SAMPLE_ROWS))[-len(table.sample) :]
        if not (table.is_whole and table.sample):
            raise InputError(
                f"{table.name} has the columns TP, FP, TN and FN, but "
                f"{'no rows' if table.is_whole else 'too many rows to be a table of counts'}.",
                "Give one row of counts, or the predictions themselves.",
            )
    else:
        pairs = [
            [cell for cell in row.cells if cell.strip()][-2:] for row in islice(table.grid(), 40)
        ]
        places = _outcome_places([pair[0] if len(pair) == 2 else "" for pair in pairs])
        if len(places) < 3 or sum(outcome(pair[0]) is not None for pair in pairs if pair) > 4:
            return None
        lines = [Row(1, [pair[-1] if pair else "" for pair in pairs])]
    if absent := [name.upper() for name in _CELLS if name not in places]:
        raise InputError(
            f"{table.name} has no {absent[0]}, and a confusion matrix needs all four counts.",
            "Add it.",
        )
    _refuse_options(table, wanted, ())
    return _of_outcomes(table, wanted, lines, places)


def _outcome_places(names: Sequence[str]) -> dict[str, int]:
    return {kind: at for at, name in enumerate(names) if (kind := outcome(name))}


def _of_outcomes(
    table: Table, wanted: Wanted, lines: Sequence[Row], places: Mapping[str, int]
) -> Tally:
    groups = list(map(table.find, wanted.groups))
    cells = [[*line.cells, *[""] * len(table.names)] for line in lines]
    if len({tuple(row[at] for at in groups) for row in cells}) < len(lines):
        others = [name for name in table.names if name and not outcome(name)]
        raise InputError(
            f"{table.name} has {counted(len(lines), 'row')} of TP, FP, TN and FN. They may be "
            "the same cases under several models or thresholds, so they are not added up.",
            "Keep one row, or name the column that tells them apart"
            + (to_type(wanted, groups=others[0]) if others else f" with {option('groups')}."),
        )
    four = [
        Row(line.number, [row[places[kind]].strip() for kind in _CELLS])
        for line, row in zip(lines, cells, strict=True)
    ]
    square = Square([str(at) for at in range(len(four))], list(_CELLS), four)
    counts = _as_counts(numbers(square, table, blank=None), four, table).ravel()
    classes: list[Label] = [Text("0"), Text("1")]
    keys = {
        name: Key(classes, np.tile(codes, len(lines)), tuple(classes))
        for name, codes in zip((ACTUAL, PREDICTED), zip(*_CELLS.values(), strict=True), strict=True)
    }
    for at in groups:
        labels: list[Label] = [Text(row[at]) if row[at] else None for row in cells]
        key = Key(labels, np.arange(len(lines)).repeat(4))
        keys[GROUP + table.names[at]] = key.relabelled(labels)
    note = f"Read TP, FP, TN and FN from {table.name}: class 1 is positive and class 0 negative."
    tally = Tally(keys, Measures(counts), origin=Origin(notes=(note,))).compact()
    return without_totals(tally, table.name)
