"""A report as strict JSON. Its keys depend on the options and the columns, never on the values.

Its text is written without first making an object of every row. A table's rows all fill one
template, and many small classes or groups have the same few figures.
"""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import starmap
from typing import Any

import numpy as np

from unconfuse.analysis.blocks import Block, Column, Facts, Figures, Records, Table
from unconfuse.analysis.scorecard import MetricValue
from unconfuse.intervals.estimate import Difference, Estimate, Estimates
from unconfuse.tally.arrays import Array, run_starts
from unconfuse.tally.labels import NOTHING

Json = dict[str, Any]
_PLAIN = frozenset({bool, int, str, type(None)})
_FIGURES = ("figure", "interval", "gap", "cases", "difference")
# Stands in the text for what is filled in later. No label can be the same.
_BLANK = os.urandom(16).hex()
_ROWS_AT_ONCE = 5000
_encoded = json.JSONEncoder(allow_nan=False, check_circular=False).encode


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


def as_json(blocks: Iterable[Block]) -> str:
    return "".join([*_object(blocks), "\n"])


def _object(blocks: Iterable[Block]) -> Iterator[str]:
    lists: list[Table | Records] = []

    def blank(block: Table | Records) -> str:
        lists.append(block)
        return f"{_BLANK}{len(lists) - 1}"

    opening, *rest = _encoded(gathered(blocks, blank)).split(f'"{_BLANK}')
    yield opening
    for index, _, text in (part.partition('"') for part in rest):
        yield "["
        for at, items in enumerate(_items(lists[int(index)])):
            yield f", {items}" if at else items
        yield f"]{text}"


def _items(block: Table | Records) -> Iterator[str]:
    """The items of a list, some at a time."""
    if isinstance(block, Records):
        yield from ("".join(_object(record.blocks)) for record in block.records)
        return
    if not (size := len(block.columns[0].values)):
        return
    columns = {column.key: column for column in block.columns if column.key is not None}
    if not columns or any(not key or key.endswith("/") for key in columns):
        yield _encoded(records({key: values_of(one) for key, one in columns.items()}, size))[1:-1]
        return
    template, order = _template(*columns)
    for start in range(0, size, _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE) if size > _ROWS_AT_ONCE else None
        texts = [_texts(columns[key], part) for key in order]
        yield ", ".join(map(template.__mod__, zip(*texts, strict=True)))


@cache
def _template(*keys: str) -> tuple[str, list[str]]:
    """A row with `%s` for each value, and the keys in the order in which it takes them."""
    [row] = records({key: [f"{_BLANK}{at}"] for at, key in enumerate(keys)}, 1)
    opening, *rest = _encoded(row).replace("%", "%%").split(f'"{_BLANK}')
    parts = [part.partition('"') for part in rest]
    return "%s".join([opening, *(part[2] for part in parts)]), [keys[int(one[0])] for one in parts]


def _texts(column: Column, part: slice | None) -> Iterable[object]:
    values = column.values
    if isinstance(values, Estimates):
        return _figures(values.take(part)) if part else starmap(_figure, figure_rows(values))
    values = values_of(column._replace(values=values[part]) if part else column)
    return values if {int, float}.issuperset(map(type, values)) else map(_encoded, values)


def _figures(figures: Estimates) -> list[str]:
    """The texts of many figures, of which only one of each set of equal ones is looked at."""
    value, low, high = figures[:3]
    order = np.lexsort((high, low, value))
    methods = np.array(figures.methods(), object)
    # NaN differs from itself, so a figure that has a reason is never taken for another.
    starts = np.logical_or.reduce([run_starts(one[order]) for one in (value, low, high, methods)])
    texts = np.array(list(starmap(_figure, figure_rows(figures.take(order[starts])))), object)
    found = np.empty(len(order), object)
    found[order] = texts[starts.cumsum() - 1]
    return list(found)


@lru_cache(1 << 14)
def _figure(value: Any, low: Any, high: Any, method: str | None, reason: str | None) -> str:
    value, low, high = (one if type(one) is float else _word(one) for one in (value, low, high))
    return (
        f'{{"value": {value}, "low": {low}, "high": {high}, '
        f'"method": {_word(method)}, "reason": {_word(reason)}}}'
    )


_word = lru_cache(256)(_encoded)
