"""A report as strict JSON. Its keys depend on the options and the columns, never on the values."""

import math
from collections.abc import Iterable
from typing import Any

from unconfuse.analysis.blocks import Block, Column, Facts, Figures, Records, Table
from unconfuse.analysis.scorecard import MetricValue
from unconfuse.intervals.estimate import Difference, Estimate, Estimates
from unconfuse.tally.labels import NOTHING

Json = dict[str, Any]
_PLAIN = frozenset({bool, int, str, type(None)})
_FIGURES = ("figure", "interval", "gap", "cases", "difference")


def as_data(blocks: Iterable[Block]) -> Json:
    data: Json = {}
    for block in blocks:
        if isinstance(block, Facts):
            _inside(data, block.key).update(plain(block.values))
        elif isinstance(block, Figures) and block.key is not None:
            _inside(data, block.key).update(
                {key: figure(one) for key, one in block.figures.items()}
            )
        elif isinstance(block, Table | Records) and block.key:
            path, _, name = block.key.rpartition("/")
            _inside(data, path)[name] = (
                _records(block)
                if isinstance(block, Table)
                else [as_data(record.blocks) for record in block.records]
            )
    return data


def _inside(data: Json, path: str) -> Json:
    for step in path.split("/") if path else ():
        data = data.setdefault(step, {})
    return data


def _records(table: Table) -> list[Json]:
    records: list[Json] = [{} for _ in range(len(table.columns[0].values))]
    for column in table.columns:
        if column.key is None:
            continue
        path, _, name = column.key.rpartition("/")
        homes = [_inside(record, path) for record in records] if path else records
        for home, value in zip(homes, values_of(column), strict=True):
            if name:
                home[name] = value
            else:
                home.update(value)
    return records


def values_of(column: Column) -> list[Any]:
    values = column.values
    if isinstance(values, Estimates):
        ends = (values_of(Column(None, part)) for part in values[:3])
        each, reason = zip(*ends, values.methods(), strict=True), values.reasons.get
        return [
            {"value": value, "low": low, "high": high, "method": method, "reason": reason(place)}
            for place, (value, low, high, method) in enumerate(each)
        ]
    if column.kind in _FIGURES:
        return list(map(figure, values))
    if hasattr(values, "tolist"):
        values = values.tolist()
        if math.isfinite(sum(values)):
            return list(values)
    return list(map(plain, values))


def plain(value: Any) -> Any:
    """A value as JSON can hold it. A label of another type becomes its text."""
    if type(value) in _PLAIN:
        return value
    if value is NOTHING:
        return None
    if isinstance(value, float):
        if math.isfinite(value):
            return float(value)
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, dict):
        return {key: plain(one) for key, one in value.items()}
    return list(map(plain, value)) if type(value) in (list, tuple) else str(value)


def figure(found: Estimate | MetricValue | Difference) -> Json:
    if isinstance(found, Difference):
        return figure(found.estimate) | {"p": plain(found.p), "p_adjusted": plain(found.p_adjusted)}
    estimate = found.estimate if isinstance(found, MetricValue) else found
    value, low, high, method = estimate
    return {
        "value": plain(value),
        "low": plain(low),
        "high": plain(high),
        "method": None if math.isnan(low) else method,
        "reason": estimate.reason,
    }
