"""Sets of labels in files: lists, or text parted by a separator. Rows pass through in batches."""

import pickle
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from unconfuse.count.multilabel.columns import Batch, as_spelled, as_text, batch_of, holds_sets
from unconfuse.count.multilabel.counter import SetCounter
from unconfuse.count.request import COUNTS, WEIGHTS, Request
from unconfuse.errors import InputError, option
from unconfuse.files.columns.candidates import LISTS
from unconfuse.files.formats.records import Json, Parquet
from unconfuse.files.plan import Plan
from unconfuse.files.reading import Reading
from unconfuse.files.table import column
from unconfuse.tally.arrays import Ints
from unconfuse.tally.multilabel import SetTallies
from unconfuse.tally.tally import ACTUAL, Origin

_FIRST_BATCH = 1_000
_BATCH = 50_000
_LONGEST_BATCH = 1_000_000


def read_sets(reading: Reading, separator: str | None) -> SetTallies:
    plans = reading.plans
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
                yield Batch(columns, measures, partial(_place, plan, numbers), keys)

        return SetCounter(batches, plans[0].declared, _origin(reading, sizes, separator)).count()


def _origin(reading: Reading, sizes: list[int], separator: str | None) -> Origin:
    origin = reading.origin(sizes)
    if sum(file.rows for file in origin.files) > sum(sizes):
        raise InputError("A table of counts cannot be pooled with sets of labels.", "Leave it out.")
    if not any(sizes):
        raise InputError("There are no rows to judge.", "Check the export.")
    if separator is None or all(map(_has_nulls, reading.plans)):
        return origin
    return origin._replace(notes=(*origin.notes, "An empty cell is a row with no labels."))


def _check_measures(plan: Plan) -> None:
    """Counts the rows under one label, which refuses a bad count or weight as any report does."""
    if plan.counts is not None or plan.weights is not None:
        plan.table.add_constant("", "every row")
        plan._replace(keys={ACTUAL: len(plan.table.names) - 1}).tally()


def _has_nulls(plan: Plan) -> bool:
    """Whether the format can tell a missing value from an empty one."""
    return isinstance(plan.table, Json | Parquet)


def _holds_lone_labels(plan: Plan, at: int) -> bool:
    """Whether a column opposite lists has one label a row, and nothing that may part several."""
    table = plan.table
    has_lists = any(table.kinds[one] in LISTS for one in plan.keys.values())
    return has_lists and all(set(value).isdisjoint(",;|[") for value in table.values(at))


def _selected(plan: Plan, part: str, at: int, separator: str | None) -> str:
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
    return text if _has_nulls(plan) else f"coalesce({text}, '')"


def _fetched(plan: Plan, separator: str | None) -> Iterator[list[tuple[Any, ...]]]:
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


def _batches(plan: Plan, separator: str | None) -> Iterator[tuple[Batch, Ints]]:
    """Each batch, with the number that the table gives each of its rows."""
    last = 0
    for rows in _fetched(plan, separator):
        values = {part: [row[at] for row in rows] for at, (part, _) in enumerate(plan.parts())}
        counts, weights = values.pop(COUNTS, None), values.pop(WEIGHTS, None)
        request = Request(values, {}, counts, weights, origin=plan.origin())
        numbers = last + np.cumsum([row[-1] for row in rows])
        last = numbers[-1]
        batch = batch_of(request, separator, partial(_place, plan, numbers))
        columns = {name: as_spelled(sets) for name, sets in batch.columns.items()}
        keys = {name: as_text(key) for name, key in batch.keys.items()}
        yield batch._replace(columns=columns, keys=keys), numbers


def _place(plan: Plan, numbers: Ints, row: int) -> str:
    return plan.table.place(max(int(numbers[row]), 1))
