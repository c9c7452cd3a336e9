"""Sets of labels in files: lists, or text parted by a separator. Rows pass through in batches."""

import json
import pickle
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from unconfuse.count.engines.sql_expressions import literal
from unconfuse.count.multilabel.columns import Batch, as_spelled, as_text, batch_of, holds_sets
from unconfuse.count.multilabel.counter import SetCounter
from unconfuse.count.request import COUNTS, WEIGHTS, Request
from unconfuse.errors import InputError, option
from unconfuse.files.columns.candidates import LISTS
from unconfuse.files.plan import ReadPlan
from unconfuse.files.reading import Reading
from unconfuse.files.table import FileTable, column
from unconfuse.output import PathLike
from unconfuse.tally.arrays import Codes, Ints
from unconfuse.tally.cases import Cases
from unconfuse.tally.marks import FOUND, MISSED, SPURIOUS, Marks
from unconfuse.tally.tally import ACTUAL, PREDICTED, Origin, name_of
from unconfuse.tally.view import View

_FIRST_BATCH = 1_000
_BATCH = 50_000
_LONGEST_BATCH = 1_000_000


class SetReading:
    """Open files whose rows have sets of labels."""

    def __init__(self, reading: Reading, separator: str | None) -> None:
        self._reading, self._separator, plans = reading, separator, reading.plans
        self.locate = reading.locate
        for plan in plans:
            if plan.scores or plan.class_scores:
                raise InputError(
                    f"Sets of labels are judged by predictions, and {plan.table.name} would give "
                    f"{plan.table.titles([at for _, at in plan.parts()])}.",
                    f"Name the column of predicted sets with {option('predicted')}.",
                )
        # Counting goes over the rows twice, and coded batches are far quicker to read than a file.
        with TemporaryFile() as spool:
            sizes, kept = [0] * len(plans), []
            for at, plan in enumerate(plans):
                _check_measures(plan)
                for batch, numbers in _batches(plan, separator):
                    sizes[at] += int(batch.measures.rows.sum())
                    kept.append((plan, spool.tell()))
                    pickle.dump((batch.columns, batch.measures, batch.keys, numbers), spool)

            def batches() -> Iterator[Batch]:
                for plan, start in kept:
                    spool.seek(start)
                    columns, measures, keys, numbers = pickle.load(spool)
                    yield Batch(columns, measures, partial(_location, plan, numbers), keys)

            origin = _origin(reading, sizes, separator)
            self._counter = SetCounter(batches, plans[0].declared, origin)
            tallies = self._counter.count()
        left_out = tallies.labels.left_out.plus(reading.left_out)
        self.tally = tallies.labels._replace(left_out=left_out)
        self.tallies = tallies._replace(labels=self.tally)

    def write_errors(self, view: View, path: PathLike) -> None:
        """Writes the rows that are no exact match, with the labels that were missed and added."""
        from unconfuse.files.export_errors import RowWriter

        inputs = [file.path for file in self.tally.origin.files if file.path]
        writer = RowWriter(self._reading.plans, path, inputs)
        headings, index = [ACTUAL], {label: at for at, label in enumerate(view.classes.labels)}
        for name in map(name_of, view.predicted):
            whose = "" if name == PREDICTED else f"_by_{name}"
            headings += [name, f"missed{whose}", f"spurious{whose}"]
        moves = [index.get(label, 0) for label in self._counter.known]
        names = list(map(view.classes.title, range(view.size)))
        separator, titles = self._separator or "; ", dict[str, int]()

        def wrong_rows(plan: ReadPlan, columns: Sequence[str]) -> str:
            found = []
            for batch, numbers in _batches(plan, self._separator):
                cases = self._counter.cases_of(batch).recoded(names, moves)
                wrong = _wrong_cases(cases, self.tally.declared.missing)
                sides = [
                    [titles.setdefault(title, len(titles)) for title in side]
                    for side in _written_sets(cases.take(wrong), separator)
                ]
                found.append(np.array([numbers[wrong], batch.measures.rows[wrong], *sides]))
            # DuckDB takes one text far more quickly than many numbers.
            lists = [json.dumps(column) for column in np.concatenate(found, axis=1).tolist()]
            fields = ["cases", *(f"p{at}" for at in range(len(headings)))]
            chosen = ", ".join(
                f"unnest('{numbers}'::BIGINT[]) AS {field}"
                for numbers, field in zip(lists, ["counted", *fields], strict=True)
            )
            origin, row = literal(plan.table.name), "counted"
            if getattr(plan.table, "has_sources", False):
                origin, row = "source_file", "source_row"
            return (
                f"(SELECT {origin} AS origin, {row} AS position, {', '.join([*fields, *columns])} "
                f"FROM (SELECT row_number() OVER () AS counted, * FROM {plan.table.sql()}) "
                f"JOIN (SELECT {chosen}) USING (counted))"
            )

        writer.keep(wrong_rows)
        texts = f"([{', '.join(map(literal, titles))}]::VARCHAR[])"
        writer.write(headings, [f"{texts}[p{at} + 1]" for at in range(len(headings))])


def _wrong_cases(cases: Cases, missing: str | None) -> Codes:
    """Those that are judged, and that some model has no exact match for."""
    is_wrong = np.logical_or.reduce(list(map(cases.is_wrong, cases.marks)))
    leaves = np.logical_or(*cases.left_out(missing)) | (cases.tally.measures.rows == 0)
    wrong: Codes = (is_wrong & ~leaves).nonzero()[0]
    return wrong


def _written_sets(cases: Cases, separator: str) -> Iterator[Sequence[str]]:
    """Each case's actual set, and then for each model its predicted, missed and spurious sets."""

    def written(marks: Marks, *outcomes: int) -> list[str]:
        own = np.isin(marks.outcomes, outcomes)
        rows, labels = marks.rows[own], marks.labels[own]
        names = [cases.labels[at] for at in labels[np.lexsort([labels, rows])].tolist()]
        ends = np.bincount(rows, minlength=marks.shape[0]).cumsum().tolist()
        return [separator.join(map(str, names[a:b])) for a, b in pairwise([0, *ends])]

    yield written(next(iter(cases.marks.values())), FOUND, MISSED)
    for name, marks in cases.marks.items():
        given = zip(written(marks, FOUND, SPURIOUS), cases.lacks(name), strict=True)
        yield ["(no answer)" if is_silent else text for text, is_silent in given]
        yield written(marks, MISSED)
        yield written(marks, SPURIOUS)


def _origin(reading: Reading, sizes: list[int], separator: str | None) -> Origin:
    origin = reading.origin(sizes)
    if not any(sizes):
        raise InputError("There are no rows to judge.", "Check the export.")
    if separator is None or all(
        _has_nulls(plan.table, at) for plan in reading.plans for at in plan.keys.values()
    ):
        return origin
    return origin._replace(notes=(*origin.notes, "An empty cell is a row with no labels."))


def _check_measures(plan: ReadPlan) -> None:
    """Counts the rows under one label, which refuses a bad count or weight as any report does."""
    if plan.counts is not None or plan.weights is not None:
        plan.table.add_constant("", "every row")
        plan._replace(keys={ACTUAL: len(plan.table.names) - 1}).tally()


def _has_nulls(table: FileTable, at: int) -> bool:
    """Whether a column's own file can tell a missing value from an empty one."""
    if origins := getattr(table, "origins", None):
        return _has_nulls(*origins[at])
    return not table.separator


def _holds_lone_labels(plan: ReadPlan, at: int) -> bool:
    """Whether a column opposite lists has one label a row, and nothing that may part several."""
    table = plan.table
    has_lists = any(table.kinds[one] in LISTS for one in plan.keys.values())
    return has_lists and all(set(value).isdisjoint(",;|[") for value in table.values(at))


def _selected(plan: ReadPlan, part: str, at: int, separator: str | None) -> str:
    name, kind = column(at), plan.table.kinds[at]
    if part in (COUNTS, WEIGHTS):
        return plan.table.count(at) if part == COUNTS else plan.table.number(at)
    if not holds_sets(part):
        return plan.table.label(at)
    if kind in LISTS:
        return name
    text = name if kind == "varchar" else plan.table.label(at)
    if separator is None and _holds_lone_labels(plan, at):
        return f"CASE WHEN {text} <> '' THEN [{text}] END"
    if _has_nulls(plan.table, at):
        return text
    return f"CASE WHEN NOT ({plan.table.lacks_row(at)}) THEN coalesce({text}, '') END"


def _fetched(plan: ReadPlan, separator: str | None) -> Iterator[list[tuple[Any, ...]]]:
    table, done, size = plan.table, 0, _FIRST_BATCH
    chosen = ", ".join(_selected(plan, part, at, separator) for part, at in plan.parts())
    is_bare = bool(table.separator) and len(table.names) == sum(map(holds_sets, plan.keys))
    every = ", ".join(map(column, range(len(table.names))))
    cursors: list[Any] = []

    def fetch() -> Any:
        real = table.real_rows() or "true"
        # With no other column, a line of empty cells is a row that rightly has no label.
        blank = f"concat({every}) = ''" if is_bare else "false"
        source = f"{table.sql(sifted=False)} WHERE {real} OR {blank}"
        sql = f"SELECT {chosen}, coalesce({real}, false) FROM {source} OFFSET {done}"
        # A query that fails is not put back, so the next try starts one where it stopped.
        cursor = cursors.pop() if cursors else table.engine.connection.execute(sql)
        rows = cursor.fetchmany(size)
        cursors.append(cursor)
        return rows

    while rows := table.attempt(fetch):
        done += len(rows)
        # Long lists, such as rows of indicators, come fewer at a time.
        length = sum(
            len(cell or ()) for row in rows[:_FIRST_BATCH] for cell in row[: len(plan.keys)]
        )
        size = min(_BATCH, _LONGEST_BATCH * min(len(rows), _FIRST_BATCH) // (length + 1) + 1)
        yield rows


def _batches(plan: ReadPlan, separator: str | None) -> Iterator[tuple[Batch, Ints]]:
    """Each batch, with the number that the table gives each of its rows."""
    last = 0
    for rows in _fetched(plan, separator):
        values = {part: [row[at] for row in rows] for at, (part, _) in enumerate(plan.parts())}
        counts, weights = values.pop(COUNTS, None), values.pop(WEIGHTS, None)
        request = Request(values, {}, counts, weights, origin=plan.origin())
        numbers = last + np.cumsum([row[-1] for row in rows])
        last = numbers[-1]
        batch = batch_of(request, separator, partial(_location, plan, numbers))
        columns = {name: as_spelled(sets) for name, sets in batch.columns.items()}
        keys = {name: as_text(key) for name, key in batch.keys.items()}
        yield batch._replace(columns=columns, keys=keys), numbers


def _location(plan: ReadPlan, numbers: Ints, row: int) -> str:
    return plan.table.location(max(int(numbers[row]), 1))
