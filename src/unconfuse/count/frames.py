"""Counting whatever is not a file, in the place where its rows are."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from unconfuse.count.arrays.columns import as_column, as_scores
from unconfuse.count.arrays.objects import column_names, library_of
from unconfuse.count.arrays.rows import count_rows, located
from unconfuse.count.request import COUNTS, WEIGHTS, Request
from unconfuse.errors import InputError, listed, quoted
from unconfuse.tally.labels import Label, plain
from unconfuse.tally.tally import CLASS_SCORES, Tally

SAMPLE_ROWS = 1000


def count_request(request: Request, data: Any = None) -> Tally:
    """The tally of a request that holds columns, or the names of columns in `data`."""
    if data is None:
        if "torch" in sys.modules and (device := _accelerator(request)):
            from unconfuse.count.arrays.tensors import count_tensors

            return count_tensors(request, device)
        return count_rows(request)
    if not is_lazy(data):
        return count_request(picked(request, data))
    names = frame_names(data)
    request = with_origin(request, names, lazy=True)
    if _is_relation(data):
        from unconfuse.count.engines.sql import count_relation

        return count_relation(data, request)
    if library_of(data) == "dask":
        from unconfuse.count.engines.dask_frames import count_partitions

        used = {name for part, given in request.columns().items() for name in _names(part, given)}
        return count_partitions(data[[one for one in names if one in used]], request, count_request)
    from unconfuse.count.engines.lazy import count_lazy

    indices = {
        part: list(map(names.index, _names(part, given)))
        for part, given in request.columns().items()
    }
    return count_lazy(data, request, indices)


def locate(error: InputError, request: Request, data: Any = None) -> InputError:
    """An error from viewing, with the first position at fault where the rows are in memory."""
    if data is None:
        return (
            error if "torch" in sys.modules and _accelerator(request) else located(error, request)
        )
    return error if is_lazy(data) else locate(error, picked(request, data))


def _accelerator(request: Request) -> Any:
    """The device of the first tensor that is not on the CPU, if there is one."""
    tensor = sys.modules["torch"].Tensor
    for columns in (request.keys, request.scores):
        for values in columns.values():
            if type(values) is not np.ndarray and isinstance(values, tensor) and not values.is_cpu:
                return values.device
    return None


def _is_relation(data: Any) -> bool:
    return type(data).__name__ == "DuckDBPyRelation"


def is_lazy(data: Any) -> bool:
    library = library_of(data)
    if library == "polars":
        return hasattr(data, "collect_schema") and not hasattr(data, "height")
    return (library in ("dask", "pyspark") and hasattr(data, "columns")) or _is_relation(data)


def frame_names(data: Any) -> list[Hashable]:
    """The names of the columns in whatever may be passed as `data`, other than a path."""
    if is_lazy(data):
        return list(data.collect_schema() if library_of(data) == "polars" else data.columns)
    if isinstance(data, Mapping):
        return list(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return list(data.dtype.names)
    if hasattr(type(data), "column_names") or hasattr(data, "columns"):
        return column_names(data)
    raise InputError(
        f"data= is of type {type(data).__name__}, which has no named columns.",
        "Pass a data frame, a dict of columns or a file's path.",
    )


def picked(request: Request, data: Any) -> Request:
    """With the columns of a frame in memory in the place of their names."""
    request = with_origin(request, frame_names(data), lazy=False)

    def numbers(name: Hashable) -> Any:
        title = f"column {quoted(name)}"
        return as_scores(as_column(data[name], title), title)

    columns = request.columns()
    for part, _ in request.origin.columns:
        given = columns[part]
        columns[part] = (
            np.column_stack(list(map(numbers, _names(part, given))))
            if part == CLASS_SCORES
            else data[given]
        )
    return request._replace(
        keys={part: columns[part] for part in request.keys},
        scores={part: columns[part] for part in request.scores},
        counts=columns.get(COUNTS),
        weights=columns.get(WEIGHTS),
    )


def with_origin(request: Request, names: Sequence[Hashable], *, lazy: bool) -> Request:
    """With an origin that says which columns are read, once each is known to be there."""
    columns = []
    for part, given in request.columns().items():
        wanted = _names(part, given)
        if all(_is_name(name, names) for name in wanted):
            for name in wanted:
                _refuse_unless_once(name, names)
            columns.append((part, ", ".join(map(str, wanted))))
        elif lazy:
            raise InputError(
                f"{request.origin.describe(part)} holds values, but this frame's rows have no "
                "order to pair them by.",
                "Add them to the frame as a column, and pass its name.",
            )
    return request._replace(origin=request.origin._replace(columns=tuple(columns)))


def _names(part: str, given: Any) -> list[Any]:
    return list(given) if part == CLASS_SCORES and isinstance(given, list | tuple) else [given]


def _is_name(given: Any, names: Sequence[Hashable]) -> bool:
    if isinstance(given, tuple):
        return any(isinstance(name, tuple) and name == given for name in names)
    return isinstance(given, str) or not (hasattr(given, "__iter__") or hasattr(given, "__len__"))


def _refuse_unless_once(name: Hashable, names: Sequence[Hashable]) -> None:
    if name not in names:
        from difflib import get_close_matches

        close = get_close_matches(str(name), list(map(str, names)), 1)
        hint = f"Did you mean {quoted(close[0])}? " if close else ""
        raise InputError(
            f"There is no column {quoted(name)}.", f"{hint}The columns are {listed(names, 30)}."
        )
    if names.count(name) > 1:
        raise InputError(f"Several columns are named {quoted(name)}.", "Rename all but one.")


def first_rows(frame: Any, names: Sequence[Hashable]) -> dict[Hashable, list[Any]]:
    """The first values in each column of a lazy frame, whose columns have these names."""
    library = library_of(frame)
    if library == "polars":
        rows = frame.head(SAMPLE_ROWS).collect().rows()
    elif library == "dask":
        rows = frame.partitions[0].map_partitions(_head).compute().to_numpy(object).tolist()
    elif library == "pyspark":
        spark = frame.to_spark() if hasattr(type(frame), "to_spark") else frame
        rows = spark.take(SAMPLE_ROWS)
    else:
        rows = frame.limit(SAMPLE_ROWS).fetchall()
    return {name: [row[at] for row in rows] for at, name in enumerate(names)}


def _head(rows: Any) -> Any:
    return rows.head(SAMPLE_ROWS)


def first_labels(column: Any, title: str) -> list[Label] | None:
    """A column's first values as labels, or None if a row holds several."""
    values = column if isinstance(column, list) else as_column(column, title)
    head = getattr(values, "iloc", values)[:SAMPLE_ROWS]
    items = head.to_pylist() if hasattr(head, "to_pylist") else list(head)
    if any(hasattr(one, "__len__") and not isinstance(one, str | bytes) for one in items):
        return None
    return list(map(plain, items))
