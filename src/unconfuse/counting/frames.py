"""Counting whatever is not a file, in the place where its rows are."""

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from unconfuse.counting.objects import library_of
from unconfuse.counting.request import Request
from unconfuse.counting.rows import count_rows, located
from unconfuse.errors import InputError, listed, quoted
from unconfuse.tally.table import CLASS_SCORES, Tally


def count_request(request: Request, data: Any = None) -> Tally:
    """The tally of a request that holds columns, or the names of columns in `data`."""
    if data is None:
        if "torch" in sys.modules and (device := _accelerator(request)):
            from unconfuse.counting.tensors import count_tensors

            return count_tensors(request, device)
        return count_rows(request)
    if not _is_lazy(data):
        return count_request(_picked(request, data))
    request = _named(request, _lazy_names(data), lazy=True)
    if _is_relation(data):
        from unconfuse.counting.sql import count_relation

        return count_relation(data, request)
    from unconfuse.counting.engines import count_lazy

    return count_lazy(data, request)


def locate(error: InputError, request: Request, data: Any = None) -> InputError:
    """An error from viewing, with the first position at fault where the rows are in memory."""
    if data is None:
        return (
            error if "torch" in sys.modules and _accelerator(request) else located(error, request)
        )
    return error if _is_lazy(data) else locate(error, _picked(request, data))


def _accelerator(request: Request) -> Any:
    """The device of the first tensor that is not on the CPU, if there is one."""
    tensor = sys.modules["torch"].Tensor
    for columns in (request.keys, request.scores):
        for values in columns.values():
            if isinstance(values, tensor) and not values.is_cpu:
                return values.device
    return None


def _is_relation(data: Any) -> bool:
    return type(data).__name__ == "DuckDBPyRelation"


def _is_lazy(data: Any) -> bool:
    library = library_of(data)
    if library == "polars":
        return hasattr(data, "collect_schema") and not hasattr(data, "height")
    return (library in ("dask", "pyspark") and hasattr(data, "columns")) or _is_relation(data)


def _lazy_names(data: Any) -> list[Hashable]:
    return list(data.collect_schema() if library_of(data) == "polars" else data.columns)


def _eager_names(data: Any) -> list[Hashable]:
    if isinstance(data, Mapping):
        return list(data)
    for names in (
        getattr(data, "column_names", None),
        getattr(getattr(data, "dtype", None), "names", None),
        getattr(data, "columns", None),
    ):
        if names is not None:
            return list(names)
    raise InputError(
        f"data= is of type {type(data).__name__}, which has no named columns.",
        "Pass a data frame, a dict of columns or a file's path.",
    )


def _picked(request: Request, data: Any) -> Request:
    """With the columns of a frame in memory in the place of their names."""
    request = _named(request, _eager_names(data), lazy=False)
    named = dict(request.origin.columns)

    def pick(part: str, given: Any) -> Any:
        if part not in named:
            return given
        if part != CLASS_SCORES:
            return data[given]
        import numpy as np

        from unconfuse.counting.columns import as_column, as_scores

        titles = [f"column {quoted(name)}" for name in given]
        pairs = zip(given, titles, strict=True)
        return np.column_stack([as_scores(as_column(data[n], title), title) for n, title in pairs])

    return _with_each(request, pick)


def _with_each(request: Request, change: Callable[[str, Any], Any]) -> Request:
    columns = {part: change(part, given) for part, given in request.columns().items()}
    return request._replace(
        keys={part: columns[part] for part in request.keys},
        scores={part: columns[part] for part in request.scores},
        counts=columns.get("counts"),
        weights=columns.get("weights"),
    )


def _named(request: Request, names: Sequence[Hashable], *, lazy: bool) -> Request:
    """With an origin that says which columns are read, once each is known to be there."""
    columns = []
    for part, given in request.columns().items():
        several = part == CLASS_SCORES and isinstance(given, list | tuple)
        wanted = list(given) if several else [given]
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
