"""The text of the JSON report, written without first making an object of every row.

A table's rows all fill one template, and many small classes or groups have the same few figures.
"""

import json
import os
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import starmap
from typing import Any

import numpy as np

from unconfuse.analysis.blocks import Block, Column, Records, Table
from unconfuse.intervals.estimate import Estimates
from unconfuse.render.json_report import figure_rows, gathered, records, values_of
from unconfuse.tally.arrays import run_starts

# Stands in the text for what is filled in later. No label can be the same.
_BLANK = os.urandom(16).hex()
_ROWS_AT_ONCE = 5000
_encoded = json.JSONEncoder(allow_nan=False, check_circular=False).encode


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
