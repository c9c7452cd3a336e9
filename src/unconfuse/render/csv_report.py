"""A report as one long table, with a row for each figure: as CSV, or for a data frame."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from unconfuse.analysis.blocks import Block, Facts, Figures, Records, Table
from unconfuse.output import as_spreadsheet_text
from unconfuse.render.json_report import Json, figure, plain, values_of

COLUMNS = (
    *("section", "model", "group", "actual", "predicted", "name", "metric"),
    *("value", "low", "high", "p", "method", "reason"),
)
NUMBERS = ("value", "low", "high", "p")


def as_csv(blocks: Iterable[Block]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(COLUMNS)
    texts = _SafeTexts()
    for row in _rows(blocks, {}):
        writer.writerow([texts[one] if type(one) is str else one for one in map(row.get, COLUMNS)])
    return out.getvalue()


class _SafeTexts(dict[str, str]):
    def __missing__(self, text: str) -> str:
        self[text] = as_spreadsheet_text(text)
        return self[text]


def as_columns(blocks: Iterable[Block]) -> dict[str, list[Any]]:
    """Each column has one type, so a value that is no number, such as a goal, moves to `name`."""
    rows = list(_rows(blocks, {}))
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


def _rows(blocks: Iterable[Block], where: Mapping[Any, Any]) -> Iterator[Json]:
    for block in blocks:
        if isinstance(block, Records):
            for record in block.records:
                yield from _rows(record.blocks, {**where, **record.fields})
        elif isinstance(block, Facts | Figures | Table) and block.key is not None:
            section = block.key.rpartition("/")[2] if block.section is None else block.section
            if section:
                yield from _of_block(block, {"section": section, **where})


def _of_block(block: Facts | Figures | Table, where: Json) -> Iterator[Json]:
    if isinstance(block, Facts):
        values = plain(dict(block.values)).items()
        yield from (_row(where, key, one) for key, one in values if not isinstance(one, list))
    elif isinstance(block, Figures):
        yield from (_row(where, key, figure(one)) for key, one in block.figures.items())
    else:
        yield from _of_table(block, where)


def _of_table(table: Table, where: Json) -> Iterator[Json]:
    fields = {str(one.field): values_of(one) for one in table.columns if one.field}
    measures = {
        one.key.rpartition("/")[2]: values_of(one)
        for one in table.columns
        if one.key is not None and not one.field and one.kind != "label"
    }
    for index in range(len(table.columns[0].values)):
        own = where | {field: values[index] for field, values in fields.items()}
        if not measures:
            yield own
        for key, values in measures.items():
            yield _row(own, key or own["metric"], values[index])


def _row(where: Json, metric: str, value: Any) -> Json:
    if isinstance(value, dict):
        return {**where, "metric": metric, **value, "p": value.get("p_adjusted")}
    return {**where, "metric": metric, "value": value}
