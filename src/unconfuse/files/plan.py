"""The columns that were chosen in one table, and counting them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unconfuse.count.arrays.encoders import TooManyLabels
from unconfuse.count.engines.sql import BadValue, FileRules, count_relation
from unconfuse.count.request import COUNTS, WEIGHTS, Request
from unconfuse.count.tables.totals import named_as_totals, without_totals
from unconfuse.errors import InputError
from unconfuse.files.table import FileTable, column
from unconfuse.tally.arrays import sum_by
from unconfuse.tally.declared import NOTHING_DECLARED, Declared
from unconfuse.tally.labels import MAX_LABELS
from unconfuse.tally.ranges import as_numbers, digits_for, may_be_ranged
from unconfuse.tally.tally import (
    ACTUAL,
    CLASS_SCORES,
    Origin,
    Source,
    Tally,
    detail_key,
    is_prediction,
)

_FEWEST_SUMMED = 5


def refuse_sums_as_labels(tally: Tally, file: str) -> None:
    """Under columns of 0 and 1, a spreadsheet's line of sums would be two more classes."""
    for name, key in tally.keys.items():
        if name != ACTUAL and not is_prediction(name):
            continue
        if len(key.labels) != 3:
            return
        sizes = sum_by(key.codes, tally.measures.rows, 3).tolist()
        rows = dict(zip(key.labels, sizes, strict=True))
        if "0" not in rows or rows.get("1", 0) < _FEWEST_SUMMED or rows.get(str(rows["1"])) != 1:
            return
    raise InputError(
        f"One row of {file} holds the sums of its columns of 0 and 1, and is no case.",
        "Delete that row.",
    )


_WIDEST_LONG_FORM = 12


class ReadPlan(NamedTuple):
    """Columns are given by their index in the table."""

    table: FileTable
    keys: Mapping[str, int]
    scores: Mapping[str, int] = {}
    class_scores: tuple[int, ...] = ()
    counts: int | None = None
    weights: int | None = None
    declared: Declared = NOTHING_DECLARED
    notes: tuple[str, ...] = ()
    #: Whether the score is to be cut at 0.5, if every value turns out to be a probability.
    may_be_cut: bool = False

    def for_file(self, table: FileTable, indices: Sequence[int]) -> "ReadPlan":
        """The plan of a stack for one of its files, whose columns have these indices."""
        return self._replace(
            table=table,
            keys={part: indices[at] for part, at in self.keys.items()},
            scores={part: indices[at] for part, at in self.scores.items()},
            class_scores=tuple(indices[at] for at in self.class_scores),
            counts=None if self.counts is None else indices[self.counts],
            weights=None if self.weights is None else indices[self.weights],
        )

    def noting(self, note: str) -> "ReadPlan":
        return self._replace(notes=(*self.notes, note))

    def parts(self) -> list[tuple[str, int]]:
        measures = {COUNTS: self.counts, WEIGHTS: self.weights}
        return [
            *self.keys.items(),
            *self.scores.items(),
            *((CLASS_SCORES, at) for at in self.class_scores),
            *((part, at) for part, at in measures.items() if at is not None),
        ]

    def origin(self) -> Origin:
        names = self.table.names
        columns = {part: names[at] for part, at in self.parts()}
        if self.class_scores:
            first, last = names[self.class_scores[0]], names[self.class_scores[-1]]
            columns[CLASS_SCORES] = f"{first} to {last}"
        source = Source(self.table.name, 0)
        return Origin((source,), tuple(columns.items()), self.table.notes + self.notes)

    def request(self) -> Request:
        scores: dict[str, str | list[str]] = {name: column(at) for name, at in self.scores.items()}
        if self.class_scores:
            scores[CLASS_SCORES] = list(map(column, self.class_scores))
        return Request(
            {name: column(at) for name, at in self.keys.items()},
            scores,
            None if self.counts is None else column(self.counts),
            None if self.weights is None else column(self.weights),
            self.declared,
            self.origin(),
            self._digits(),
        )

    def sample(self, at: int) -> list[str | None]:
        """A column's first values, with None for missing and with decimal points."""
        missing, mark = {"", *self.declared.na}, "," if self.table.has_decimal_comma(at) else "."
        cells = (row[at].strip() for row in self.table.sample)
        return [None if cell in missing else cell.replace(mark, ".") for cell in cells]

    def _digits(self) -> dict[str, int]:
        """The groups and features whose numbers may be shortened, with the digits to keep."""
        found = {
            part: digits_for(part, as_numbers(set(self.sample(at)), from_text=True))
            for part, at in self.keys.items()
            if may_be_ranged(part, self.declared)
        }
        return {part: digits for part, digits in found.items() if digits}

    def tally(self) -> Tally:
        """The tally, without the totals of a table of counts."""
        table, used = self.table, {at for _, at in self.parts()}
        if (self.counts is None and self.weights is None) or self.scores or self.class_scores:
            tally = self._of_every_row()
            refuse_sums_as_labels(tally, table.name)
            return tally
        # A site that is not asked for may still have rows that total the others.
        spare = [at for at in range(len(table.names))[:_WIDEST_LONG_FORM] if at not in used]
        sites = {column(at): at for at in spare if _may_have_totals(table, at)}
        tally = self._replace(keys={**self.keys, **sites})._of_every_row()
        tally = without_totals(tally, table.name)
        origin = self.origin()._replace(notes=tally.origin.notes)
        tally = tally._replace(keys={name: tally.keys[name] for name in self.keys}, origin=origin)
        return tally.compact() if sites else tally

    def _of_every_row(self) -> Tally:
        """Columns that are not judged stay unread, unless some line may be no row."""
        table = self.table
        self._refuse_ids()
        if not table.is_whole and table.real_rows():
            try:
                tally = self._count(sifted=False)
                heading = table.names[self.keys[ACTUAL]]
                labels = {
                    str(label or "").strip(" \t\xa0\ufeff") for label in tally.keys[ACTUAL].labels
                }
                if labels.isdisjoint({"", heading}):
                    return tally
            except BadValue:
                pass
        return self._count(sifted=True)

    def _count(self, *, sifted: bool) -> Tally:
        table = self.table
        numbers = [at for part, at in self.parts() if part not in self.keys]
        request = self.request()
        numbers += [self.keys[part] for part in request.digits]
        scores = [*self.scores.values(), *self.class_scores]
        rules = FileRules(
            table.location,
            frozenset(column(at) for at in numbers if table.has_decimal_comma(at)),
            len(scores) > 1 or any(_is_scattered(table.values(at)) for at in scores),
            not table.is_whole
            and any(_is_scattered(table.values(at)) for at in self.keys.values()),
        )

        def work() -> Tally:
            connection, sql = source = table.engine.connection, f"FROM {table.sql(sifted=sifted)}"
            return count_relation(connection.sql(sql), request, rules._replace(source=source))

        return table.attempt(work)

    def _refuse_ids(self) -> None:
        """Stops before a column of ids fills the memory, if the sample says that one may."""
        table, first = self.table, 2 * MAX_LABELS
        # Times and quantities are rounded as they are counted.
        rounded = (detail_key("time"), *self._digits())
        suspects = {
            part: at
            for part, at in self.keys.items()
            if part not in rounded and len(set(table.values(at))) >= 0.99 * len(table.values(at))
        }
        if table.is_whole or not suspects:
            return
        # An estimate is far quicker than a count, and is not out by half.
        estimates = ", ".join(f"approx_count_distinct({column(at)})" for at in suspects.values())
        each = zip(suspects.items(), table.query(estimates, first=first)[0], strict=True)
        for part, at in (suspect for suspect, size in each if size > MAX_LABELS / 2):
            if table.query(f"count(DISTINCT hash({column(at)}))", first=first)[0][0] > MAX_LABELS:
                fractions = all("." in one and one[-1].isdigit() for one in table.values(at))
                raise TooManyLabels(fractions).about(self.origin().describe(part))


def _may_have_totals(table: FileTable, at: int) -> bool:
    values = table.values(at)
    if not values or (not table.is_whole and _is_scattered(values)):
        return False
    return bool(named_as_totals(set(values))) or (
        table.is_whole and len(values) < len(table.sample)
    )


def _is_scattered(values: list[str]) -> bool:
    return 2 * len(set(values)) > len(values)
