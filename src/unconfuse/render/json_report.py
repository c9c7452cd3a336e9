"""A report as strict JSON. Its keys depend on the options and the columns, never on the values."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from unconfuse.analysis.blocks import Block, Column, Facts, Figures, Records, Table
from unconfuse.analysis.scorecard import MetricValue
from unconfuse.intervals.estimate import Difference, Estimate, Estimates
from unconfuse.tally.arrays import Array
from unconfuse.tally.labels import NOTHING

Json = dict[str, Any]
_PLAIN = frozenset({bool, int, str, type(None)})
_FIGURES = ("figure", "interval", "gap", "cases", "difference")


def as_data(blocks: Iterable[Block]) -> Json:
    return gathered(blocks, _as_list)


def _as_list(block: Table | Records) -> list[Json]:
    if isinstance(block, Records):
        return [as_data(record.blocks) for record in block.records]
    columns = {one.key: values_of(one) for one in block.columns if one.key is not None}
    return records(columns, len(block.columns[0].values))


def gathered(blocks: Iterable[Block], listed: Callable[[Table | Records], object]) -> Json:
    """The blocks as one object, with what `listed` makes of each list."""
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
            _inside(data, path)[name] = listed(block)
    return data


def _inside(data: Json, path: str) -> Json:
    for step in path.split("/") if path else ():
        data = data.setdefault(step, {})
    return data


def records(columns: Mapping[str, Sequence[Any]], size: int) -> list[Json]:
    """An object for each row of some columns, which are given by their keys."""
    found: list[Json] = [{} for _ in range(size)]
    for key, values in columns.items():
        path, _, name = key.rpartition("/")
        homes = [_inside(record, path) for record in found] if path else found
        for home, value in zip(homes, values, strict=True):
            if name:
                home[name] = value
            else:
                home.update(value)
    return found


def figure_rows(figures: Estimates) -> Iterator[tuple[Any, ...]]:
    """Each one's value, low, high, method and reason, as JSON can hold them."""
    ends = map(_numbers, figures[:3])
    reasons = map(figures.reasons.get, range(len(figures.value)))
    return zip(*ends, figures.methods(), reasons, strict=True)


def _numbers(array: Array) -> list[Any]:
    values: list[Any] = array.tolist()
    if not math.isfinite(sum(values)):
        for at in (~np.isfinite(array)).nonzero()[0].tolist():
            values[at] = plain(values[at])
    return values


def values_of(column: Column) -> list[Any]:
    values = column.values
    if isinstance(values, Estimates):
        return [
            {"value": value, "low": low, "high": high, "method": method, "reason": reason}
            for value, low, high, method, reason in figure_rows(values)
        ]
    if column.kind in _FIGURES:
        return list(map(figure, values))
    if hasattr(values, "tolist"):
        return _numbers(values)
    return list(values) if _PLAIN.issuperset(map(type, values)) else list(map(plain, values))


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
