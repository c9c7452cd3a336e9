"""A report as one long table, with a row for each figure: as CSV, or for a data frame."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import chain
from typing import Any

from unconfuse.analysis.blocks import Block, Column, Facts, Figures, Records, Table
from unconfuse.intervals.estimate import Estimates
from unconfuse.output import as_spreadsheet_text
from unconfuse.render.json_report import Json, figure, figure_rows, plain, values_of

_WHERE = ("section", "model", "group", "actual", "predicted", "name")
COLUMNS = (*_WHERE, "metric", "value", "low", "high", "p", "method", "reason")
NUMBERS = ("value", "low", "high", "p")

#: The cells that say where a row belongs, and those from `metric` on.
_CsvRow = tuple[tuple[Any, ...], tuple[Any, ...]]


def as_csv(blocks: Iterable[Block]) -> str:
    out, line = io.StringIO(), io.StringIO()
    writer = csv.writer(line, lineterminator="\n")
    safe = cache(as_spreadsheet_text)

    # Each half of a row recurs often, and writing numbers is slow.
    @lru_cache(1 << 15, typed=True)
    def written(*cells: Any) -> str:
        line.seek(0)
        line.truncate()
        writer.writerow([safe(cell) if type(cell) is str else cell for cell in cells])
        return line.getvalue()[:-1]

    out.write(f"{written(*COLUMNS)}\n")
    out.writelines(f"{written(*where)},{written(*rest)}\n" for where, rest in _rows(blocks))
    return out.getvalue()


def as_columns(blocks: Iterable[Block]) -> dict[str, list[Any]]:
    """Each column has one type, so a value that is no number, such as a goal, moves to `name`."""
    rows = [dict(zip(COLUMNS, where + rest, strict=True)) for where, rest in _rows(blocks)]
    for row in rows:
        if isinstance(value := row.get("value"), str) and value not in ("Infinity", "-Infinity"):
            row |= {"name": value, "value": None}
    return {
        name: [
            None if (value := row.get(name)) is None else (float if name in NUMBERS else str)(value)
            for row in rows
        ]
        for name in COLUMNS
    }


def _rows(blocks: Iterable[Block]) -> Iterator[_CsvRow]:
    return chain.from_iterable(_by_block(blocks, {}))


def _by_block(blocks: Iterable[Block], where: Mapping[Any, Any]) -> Iterator[Iterable[_CsvRow]]:
    for block in blocks:
        if isinstance(block, Records):
            for record in block.records:
                yield from _by_block(record.blocks, {**where, **record.fields})
        elif isinstance(block, Facts | Figures | Table) and block.key is not None:
            section = block.key.rpartition("/")[2] if block.section is None else block.section
            if section:
                yield _of_block(block, {"section": section, **where})


def _of_block(block: Facts | Figures | Table, fields: Json) -> Iterable[_CsvRow]:
    if isinstance(block, Table):
        return _of_table(block, fields)
    if isinstance(block, Facts):
        values = {key: plain(one) for key, one in block.values.items()}
    else:
        values = {key: figure(one) for key, one in block.figures.items()}
    where = tuple(map(fields.get, _WHERE))
    return [(where, _rest(key, one)) for key, one in values.items() if not isinstance(one, list)]


def _of_table(table: Table, known: Json) -> Iterable[_CsvRow]:
    size = len(table.columns[0].values)
    fields = {name: [known.get(name)] * size for name in COLUMNS}
    for column in table.columns:
        if column.field:
            values = values_of(column)
            fields[column.field] = [str(one) if type(one) is list else one for one in values]
    wheres = list(zip(*map(fields.__getitem__, _WHERE), strict=True))
    measures = {
        one.key.rpartition("/")[2]: one
        for one in table.columns
        if one.key is not None and not one.field and one.kind != "label"
    }
    if not measures:
        return zip(wheres, zip(*map(fields.__getitem__, COLUMNS[6:]), strict=True), strict=True)
    each = [
        zip(
            wheres,
            _rests(column, [key] * size if key else fields["metric"], fields["reason"]),
            strict=True,
        )
        for key, column in measures.items()
    ]
    return chain.from_iterable(zip(*each, strict=True))


def _rests(column: Column, metrics: list[Any], reasons: list[Any]) -> Iterator[tuple[Any, ...]]:
    if isinstance(column.values, Estimates):
        return (
            (metric, value, low, high, None, method, reason)
            for metric, (value, low, high, method, reason) in zip(
                metrics, figure_rows(column.values), strict=True
            )
        )
    return map(_rest, metrics, values_of(column), reasons)


def _rest(metric: str, value: Any, reason: str | None = None) -> tuple[Any, ...]:
    if isinstance(value, dict):
        return metric, *map(value.get, ("value", "low", "high", "p_adjusted", "method", "reason"))
    return metric, str(value) if type(value) is list else value, None, None, None, None, reason
