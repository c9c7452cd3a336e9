"""Sets of labels in files: lists, or text parted by a separator. Rows pass through in batches."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from unconfuse.counting.label_sets import count_sets
from unconfuse.counting.request import COUNTS, WEIGHTS, Request
from unconfuse.counting.set_columns import Batch, as_spelled, batch_of
from unconfuse.counting.sql import as_double, label_text
from unconfuse.errors import InputError
from unconfuse.files.finding import LISTS
from unconfuse.files.plan import Plan
from unconfuse.files.reading import Reading
from unconfuse.files.records import Json, Parquet
from unconfuse.files.table import column
from unconfuse.tally.label_sets import SetTallies
from unconfuse.tally.table import ACTUAL, PREDICTED

_FIRST_BATCH = 1_000
_BATCH = 50_000
_LONGEST_BATCH = 1_000_000


def read_sets(reading: Reading, separator: str | None) -> SetTallies:
    plans = reading.plans
    for plan in plans:
        if plan.keys.keys() != {ACTUAL, PREDICTED} or plan.scores or plan.class_scores:
            raise InputError(
                f"Sets of labels are judged for one model, and {plan.table.name} would give "
                f"{plan.table.titles([at for _, at in plan.parts()])}.",
                "Name one column of actual sets and one of predicted sets.",
            )
    sizes = list(map(_checked_rows, plans))
    origin = reading.origin(sizes)
    if sum(file.rows for file in origin.files) > sum(sizes):
        raise InputError("A table of counts cannot be pooled with sets of labels.", "Leave it out.")
    if separator is not None and not all(map(_has_nulls, plans)):
        origin = origin._replace(notes=(*origin.notes, "An empty cell is a row with no labels."))

    def batches() -> Iterator[Batch]:
        for plan in plans:
            yield from _batches(plan, separator)

    return count_sets(batches, plans[0].declared, origin)


def _checked_rows(plan: Plan) -> int:
    """The rows of a file, from a count that also refuses a damaged line, count or weight."""
    plan.table.add_constant("", "every row")
    constant = plan._replace(keys={ACTUAL: len(plan.table.names) - 1})
    return int(constant.tally().measures.rows.sum())


def _has_nulls(plan: Plan) -> bool:
    """Whether the format can tell a missing value from an empty one."""
    return isinstance(plan.table, Json | Parquet)


def _selected(plan: Plan, part: str, at: int) -> str:
    name, kind = column(at), plan.table.kinds[at]
    if part in (COUNTS, WEIGHTS):
        return as_double(name, kind, decimal_comma=plan.table.has_decimal_comma(at))
    if kind in LISTS:
        return name
    text = name if kind == "varchar" else label_text(name, kind)
    return text if _has_nulls(plan) else f"coalesce({text}, '')"


def _fetched(plan: Plan) -> Iterator[list[tuple[Any, ...]]]:
    table, done, size = plan.table, 0, _FIRST_BATCH
    chosen = ", ".join(_selected(plan, part, at) for part, at in plan.parts())
    cursors: list[Any] = []

    def fetch() -> Any:
        # A query that fails is not put back, so the next try starts one where it stopped.
        sql = f"SELECT {chosen} FROM {table.sql()} OFFSET {done}"
        cursor = cursors.pop() if cursors else table.engine.connection.execute(sql)
        rows = cursor.fetchmany(size)
        cursors.append(cursor)
        return rows

    while rows := table.attempt(fetch):
        done += len(rows)
        # Long lists, such as rows of indicators, come fewer at a time.
        length = sum(len(cell or ()) for row in rows[:_FIRST_BATCH] for cell in row[:2])
        size = min(_BATCH, _LONGEST_BATCH * min(len(rows), _FIRST_BATCH) // (length + 1) + 1)
        yield rows


def _batches(plan: Plan, separator: str | None) -> Iterator[Batch]:
    start = 1
    for rows in _fetched(plan):
        values = {part: [row[at] for row in rows] for at, (part, _) in enumerate(plan.parts())}
        counts, weights = values.pop(COUNTS, None), values.pop(WEIGHTS, None)
        request = Request(values, {}, counts, weights, origin=plan.origin())
        batch = batch_of(request, separator, partial(_place, plan, start))
        yield batch._replace(columns={name: as_spelled(one) for name, one in batch.columns.items()})
        start += len(rows)


def _place(plan: Plan, start: int, row: int) -> str:
    return plan.table.place(start + row)
