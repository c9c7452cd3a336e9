"""Telling the classes of a square from the totals and metrics that lie beside them.

A line of whole numbers is passed over only when arithmetic shows that it is no class: it holds
the sums or its metric, or the table's own total leaves it out. A line whose name says total or
metric, and whose numbers do not bear that out, stops the run. Every other line is a class.
"""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from unconfuse.count.tables.cells import CellValue, HeadedTable, as_counts, is_count
from unconfuse.count.tables.headings import counterparts, kind_of, may_be_total, metric_words
from unconfuse.count.tables.totals import Sums, doubtful_line
from unconfuse.count.written_numbers import Number, may_have_thousands
from unconfuse.errors import quoted
from unconfuse.tally.arrays import Floats, Ints

ROWS, COLUMNS = 0, 1

#: Every subset of this many names is tried. Further names are classes, or stop the run.
_MOST_TRIED = 10
_RIGHT = {"accuracy", "acc", "recall", "precision", "sensitivity", "ppv", "tpr", "correct"}
_ONE_IF_PERFECT = {"kappa", "mcc", "auc"}
_WRONG = {"error", "errors", "misclassified", "omission", "commission", "fnr", "fdr"}
#: Some programs work in 32-bit floats.
_SLACK = 1e-5


class SquareLine(NamedTuple):
    """A row or a column."""

    side: int
    at: int


class SquareClasses(NamedTuple):
    """The indices of the rows and the columns that are classes, and their counts."""

    rows: list[int]
    columns: list[int]
    counts: Ints


def without_margins(table: HeadedTable, declared: Collection[str]) -> SquareClasses:
    """The part of a table that holds counts. The `declared` headings are always classes."""
    lines = _Lines(table, declared)
    passed = lines.without_counts()
    passed |= next((one for one in lines.choices(passed) if lines.derive(one, passed)), set())
    rows, columns = lines.kept(ROWS, passed), lines.kept(COLUMNS, passed)
    counts = as_counts(table.take(rows, columns))
    if counts.size:
        lines.refuse_doubts(passed, counts)
    return SquareClasses(rows, columns, counts)


class _Lines:
    def __init__(self, table: HeadedTable, declared: Collection[str]) -> None:
        self._table = table
        self._headings = (table.rows, table.columns)
        self._declared = declared
        self._pairs = (
            counterparts(table.rows, table.columns),
            counterparts(table.columns, table.rows),
        )
        self._all = [
            SquareLine(side, at) for side in (0, 1) for at in range(len(self._headings[side]))
        ]
        self._kinds = {line: kind_of(self._heading(line)) for line in self._all}

    @cached_property
    def _counts(self) -> Floats:
        """The cells as floats, with 0 for those that hold no number."""
        cells = self._table.cells
        if cells.dtype != object:
            return cells.astype(np.float64)
        rows = cells.tolist()
        return np.array([[0 if isinstance(c, str) else c or 0 for c in row] for row in rows], float)

    def _heading(self, line: SquareLine) -> str:
        return self._headings[line.side][line.at]

    def _with_counterpart(self, line: SquareLine) -> frozenset[SquareLine]:
        other = self._pairs[line.side][line.at]
        return frozenset([line] if other is None else [line, SquareLine(1 - line.side, other)])

    def _is_paired(self, line: SquareLine) -> bool:
        return self._pairs[line.side][line.at] is not None

    def _undeclared(self, passed: Collection[SquareLine] = ()) -> list[SquareLine]:
        lines = (line for line in self._all if line not in passed)
        return [line for line in lines if self._heading(line) not in self._declared]

    def _cells(self, line: SquareLine, across: Sequence[int]) -> list[CellValue]:
        cells = self._table.cells.T if line.side else self._table.cells
        found: list[CellValue] = cells[line.at, across].tolist()
        return found

    def kept(self, side: int, passed: Collection[SquareLine]) -> list[int]:
        """The indices of the other lines on one side."""
        return [at for at in range(len(self._headings[side])) if (side, at) not in passed]

    def without_counts(self) -> set[SquareLine]:
        """The lines of rates or remarks, judged where they cross the surest classes."""
        if self._table.cells.dtype != object:
            return set()
        paired = {line for line in self._all if self._is_paired(line)}
        plain = {line for line in self._all if self._kinds[line] == "class"}
        surest = paired & plain
        passed = {
            line
            for line in self._undeclared(plain)
            if self._is_paired(line)
            and all(
                self._has_no_counts(one, surest | self._with_counterpart(line))
                for one in self._with_counterpart(line)
            )
        }
        classes = paired - passed
        lone = self._undeclared(paired if classes else paired | plain)
        return passed | {line for line in lone if self._has_no_counts(line, classes or plain)}

    def _has_no_counts(self, line: SquareLine, classes: Collection[SquareLine]) -> bool:
        cells = self._cells(line, [one.at for one in classes if one.side != line.side])
        numbers = [cell for cell in cells if isinstance(cell, Number)]
        is_metric = self._kinds[line] == "metric"
        if not numbers:
            return any(cells) or (is_metric and bool(cells) and not self._is_paired(line))
        fractions = [number for number in numbers if number != int(number)]
        if is_metric:
            return bool(fractions)
        # The whole numbers in a line of rates are its ends. Any other may be a count.
        return any(not may_have_thousands(str(one)) for one in fractions) and all(
            number in (0, 1, 100) or number != int(number) for number in numbers
        )

    def choices(self, passed: Collection[SquareLine]) -> Iterator[set[SquareLine]]:
        """The sets of lines that may be margins by their names, largest first."""
        named = [line for line in self._undeclared(passed) if self._kinds[line] != "class"]
        named.sort(key=lambda line: self._kinds[line] == "either")
        # A heading that is on both sides is a margin on both, or a class.
        groups = list(dict.fromkeys(map(self._with_counterpart, named)))[:_MOST_TRIED]
        for size in range(len(groups), 0, -1):
            for chosen in combinations(groups, size):
                yield set(chain(*chosen))

    def derive(self, chosen: set[SquareLine], passed: set[SquareLine]) -> bool:
        """Whether arithmetic accounts for each of the chosen lines, if the rest are classes."""
        kept = [self.kept(side, chosen | passed) for side in (ROWS, COLUMNS)]
        if not all(kept):
            return False
        totals = [line for line in chosen if self._holds_sums(line, kept)]
        if totals and not self._are_totals(totals, kept):
            return False
        totalled = {line.side for line in totals}
        return all(
            self._holds_metric(line, kept) or (line.side in totalled and self._is_outside(line))
            for line in chosen.difference(totals)
        )

    def _is_outside(self, line: SquareLine) -> bool:
        """Whether a line that the total leaves out, such as `Total area`, is no class either."""
        heading, kind = self._heading(line), self._kinds[line]
        is_named = kind == "metric" or (kind == "either" and may_be_total(heading))
        return is_named and not self._is_paired(line)

    def _sums(self, line: SquareLine, kept: Sequence[list[int]]) -> Sums:
        counts = self._counts.T if line.side else self._counts
        others, across = [at for at in kept[line.side] if at != line.at], kept[1 - line.side]
        terms = counts[np.ix_(others, across)]
        largest = terms.max(axis=0, initial=0)
        return Sums(counts[line.at, across], terms.sum(axis=0), largest, (terms > 0).sum(axis=0))

    def _holds_sums(self, line: SquareLine, kept: Sequence[list[int]]) -> bool:
        if not may_be_total(self._heading(line)):
            return False
        sums = self._sums(line, kept)
        return bool((sums.stated == sums.sums).all())

    def _are_totals(self, totals: Sequence[SquareLine], kept: Sequence[list[int]]) -> bool:
        """Whether lines that equal the sums show it, and have the grand total where they cross."""
        parts = [self._sums(line, kept) for line in totals]
        columns = [line.at for line in totals if line.side == COLUMNS]
        corners = [self._cells(line, columns) for line in totals if line.side == ROWS]
        n = parts[0].sums.sum()
        return Sums.joined(parts).add_up() and all(
            float(cell) == n
            for cell in chain(*corners)
            if isinstance(cell, Number) and is_count(cell)
        )

    def _holds_metric(self, line: SquareLine, kept: Sequence[list[int]], metric: str = "") -> bool:
        across, along = kept[1 - line.side], [at for at in kept[line.side] if at != line.at]
        cells = self._cells(line, across)
        if not any(cell is not None for cell in cells):
            return not self._is_paired(line)
        numbers = [cell for cell in cells if not isinstance(cell, str)]
        counts = self._counts if line.side else self._counts.T
        counts = counts[np.ix_(across, along)]
        indices: dict[int | None, int] = {at: index for index, at in enumerate(along)}
        own = np.array([indices.get(self._pairs[1 - line.side][at], -1) for at in across])
        right = np.where(own < 0, 0, counts[np.arange(len(across)), own])
        other = np.where(own < 0, 0, counts.sum(axis=0)[own])
        return len(numbers) == len(cells) and holds_metric(
            metric or self._heading(line), numbers, ClassCounts(right, counts.sum(axis=1), other)
        )

    def refuse_doubts(self, passed: set[SquareLine], counts: Ints) -> None:
        """Stops at a line that may be a class, and may as well be a margin."""
        kept = [self.kept(side, passed) for side in (ROWS, COLUMNS)]
        classes = [self._headings[side][at] for side in (ROWS, COLUMNS) for at in kept[side]]
        # A line of sums is as large as all the others together.
        halves = {
            SquareLine(side, kept[side][index])
            for side, sizes in enumerate((counts.sum(axis=1), counts.sum(axis=0)))
            for index in np.flatnonzero(sizes == sizes.sum() - sizes)
        }
        for line in self._undeclared(passed):
            if doubt := self._doubt(line, kept, halves):
                raise doubtful_line(self._title(line) + doubt, classes)
        for line in passed:
            if self._may_be_failures(line, kept, passed):
                doubt = " may count the wrong answers, or be an answer of its own."
                raise doubtful_line(self._title(line) + doubt, [*classes, self._heading(line)])

    def _title(self, line: SquareLine) -> str:
        side = "column" if line.side else "row"
        return f"The {side} {quoted(self._heading(line))} of {self._table.name}"

    def _doubt(self, line: SquareLine, kept: Sequence[list[int]], halves: set[SquareLine]) -> str:
        """Why a line that was not passed over cannot be taken for a class, if it cannot."""
        kind, is_paired = self._kinds[line], self._is_paired(line)
        if kind == "metric" and not is_paired:
            return " is named as a metric, but its numbers do not follow from the counts."
        if kind == "total" or (not is_paired and kind == "either"):
            sums = self._sums(line, kept)
            is_partly = not is_paired and (sums.stated == sums.sums)[sums.terms > 1].any()
            if may_be_total(self._heading(line)) and (is_partly or sums.nearly_add_up()):
                return " looks like a total, but does not hold the sums of the others."
        elif line in halves and self._are_sums_on_each_side(line, kept):
            return " holds the sums of the others, but is not named Total."
        elif not is_paired and line.at == kept[line.side][-1] and self._may_be_recall(line, kept):
            return " holds each class's percentage of right answers, but is not named so."
        return ""

    def _are_sums_on_each_side(self, line: SquareLine, kept: Sequence[list[int]]) -> bool:
        return all(self._sums(one, kept).add_up() for one in self._with_counterpart(line))

    def _may_be_recall(self, line: SquareLine, kept: Sequence[list[int]]) -> bool:
        is_large = (self._sums(line, kept).stated > 1).all() and min(map(len, kept)) > 1
        return bool(is_large) and self._holds_metric(line, kept, "recall")

    def _may_be_failures(
        self, line: SquareLine, kept: Sequence[list[int]], passed: set[SquareLine]
    ) -> bool:
        """A model's few answers of `error` may equal its few wrong answers by chance."""
        if self._heading(line).casefold() != "error":
            return False
        cells = self._cells(line, kept[1 - line.side])
        is_totalled = any(one.side == line.side and self._holds_sums(one, kept) for one in passed)
        return not is_totalled and any(cells) and all(is_count(cell or 0) for cell in cells)


class ClassCounts(NamedTuple):
    """Three counts for each class that a line crosses."""

    right: Floats
    #: The sum of the row or column that is crossed.
    size: Floats
    #: The sum of the same class on the other side.
    other_size: Floats


def holds_metric(heading: str, line: Sequence[Number | None], counts: ClassCounts) -> bool:
    """Whether a line has its metric for each class, or just once for the whole table."""
    said = metric_words(heading)
    stated = [value for value in line if value is not None]
    if len(stated) == 1 < len(line):
        n = counts.size.sum(keepdims=True)
        if _matches(heading, said, stated, ClassCounts(counts.right.sum(keepdims=True), n, n)):
            return True
    return _matches(heading, said, [value or 0 for value in line], counts)


def _matches(heading: str, said: set[str], line: Sequence[Number], counts: ClassCounts) -> bool:
    values = np.array(line, float)
    # A frame writes 66 as 66.0, so zeros at the end show no precision.
    digits = [int(Decimal(one).normalize().as_tuple().exponent) for one in line]
    steps = 10.0 ** np.minimum(digits, 0)
    right, n = counts.right, counts.size.sum()
    # A table may lie either way.
    for size, other in ((counts.size, counts.other_size), (counts.other_size, counts.size)):
        if may_be_total(heading) and len(line) == 1 and values[0] == n:
            return True
        if any((values == one).all() for one in _counts(said, right, size, other, n)):
            return True
        for part, whole in _ratios(said, right, size, other, n):
            rate = np.divide(part, whole, out=np.zeros(len(line)), where=whole > 0)
            if _are_rounded(values, 100 * rate, steps):
                return True
            if _are_rounded(values, rate, np.where(steps < 1, steps, _SLACK)):
                return True
    return False


def _are_rounded(values: Floats, exact: Floats, steps: Floats) -> bool:
    """Whether the values are the exact ones, rounded or cut at their last digits."""
    excess = values - exact
    return bool(((-np.maximum(steps, _SLACK) < excess) & (excess <= steps / 2 + _SLACK)).all())


def _counts(said: set[str], tp: Floats, size: Floats, other: Floats, n: float) -> Iterator[Floats]:
    if "support" in said:
        yield size
    if said & {"correct", "tp"}:
        yield tp
    if said & {"error", "errors", "misclassified", "fp", "fn"}:
        yield size - tp
    if "tn" in said:
        yield n - size - other + tp


def _ratios(
    said: set[str], tp: Floats, size: Floats, other: Floats, n: float
) -> Iterator[tuple[Floats, Floats]]:
    tn, everything = n - size - other + tp, np.full(len(tp), n)
    if said & _RIGHT or "percent" in said or (said & _ONE_IF_PERFECT and tp.sum() == n):
        yield tp, size
    if said & {"accuracy", "acc"}:
        yield tp + tn, everything
    if "percent" in said:
        yield size, everything
    if said & _WRONG:
        yield size - tp, size
    if "f1" in said:
        yield 2 * tp, size + other
    if "iou" in said:
        yield tp, size + other - tp
    if said & {"specificity", "tnr", "npv"}:
        yield tn, n - size
    if "fpr" in said:
        yield other - tp, n - size
