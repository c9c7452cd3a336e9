"""Columns of sets of labels, as users hold them, brought to one form."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from unconfuse.count.arrays.columns import (
    as_column,
    as_counts,
    as_weights,
    flat_columns,
    label_coder,
)
from unconfuse.count.arrays.encoders import Coder, Outgrown, TooManyLabels
from unconfuse.count.arrays.kernels import count_cells, row_measures
from unconfuse.count.arrays.objects import code_objects, column_names, library_of
from unconfuse.count.frames import is_lazy, picked
from unconfuse.count.multilabel.written_lists import parts_of
from unconfuse.count.request import COUNTS, WEIGHTS, Request
from unconfuse.errors import InputError, Locator, counted, either, option, option_name, quoted
from unconfuse.tally.arrays import Array, Bools, Codes, Ints
from unconfuse.tally.labels import Label, Text, plain
from unconfuse.tally.tally import ACTUAL, Key, Measures, Origin, is_prediction

_ROWS = frozenset({list, tuple, set, frozenset})
# Both matrices' bits must fit in one code.
_WIDEST = 31
_FEWEST_ROWS = 500


class Sets(NamedTuple):
    """Row `i` has the next `sizes[i]` labels of `members`. A missing row has the label None."""

    sizes: Ints
    members: Key
    #: For an indicator matrix, what its columns are called.
    columns: Sequence[Label] | None = None
    #: Python's own sets have no positions, so they are never rows of indicators.
    has_positions: bool = True

    @property
    def rows(self) -> Codes:
        """The row of each member."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def holding(self, chosen: Sequence[bool]) -> Bools:
        """The rows that have one of the chosen labels."""
        holds = np.zeros(len(self.sizes), bool)
        if any(chosen):
            holds[self.rows[np.array(chosen)[self.members.codes]]] = True
        return holds


class Batch(NamedTuple):
    #: The actual and the predicted sets.
    columns: Mapping[str, Sets]
    #: Of each row.
    measures: Measures
    location: Locator
    #: The groups and the cluster.
    keys: Mapping[str, Key] = {}
    #: Where equal rows have been made one: the rows as they came, which `location` counts.
    singly: Callable[[], "Batch"] | None = None


def _position(row: int) -> str:
    return f"at position {row:,}"


def read_request(request: Request, data: Any, separator: str | None) -> tuple[Batch, Origin]:
    if data is not None:
        if is_lazy(data):
            raise InputError(
                "Sets of labels are counted in memory or from files, not inside an engine.",
                "Collect the two columns, or write them to Parquet and pass its path.",
            )
        request = picked(request, data)
    return batch_of(request, separator), request.origin


def batch_of(request: Request, separator: str | None, location: Locator = _position) -> Batch:
    """Of a request that holds the columns' values."""
    if separator == "":
        raise InputError(f"{option_name('label_separator')} is empty.", "Pass one, as ';'.")
    origin, given, held = request.origin, request.columns(), {}
    sources = {name: values for name, values in request.keys.items() if holds_sets(name)}
    for name, values in sources.items():
        held[name] = rows = _as_rows(values, origin.describe(name))
        # What is left to check is the number of rows, and in pandas their index.
        indexed = library_of(values) == "pandas" and hasattr(values, "index")
        length = len(rows) if isinstance(rows, list) else rows.shape[0]
        given[name] = values.index.to_series().isna() if indexed else np.zeros(length, bool)
    columns = flat_columns(given, origin)
    counts, weights = (
        check(columns[name], origin.describe(name)) if name in columns else None
        for name, check in ((COUNTS, as_counts), (WEIGHTS, as_weights))
    )

    keys = {
        name: _as_key(columns[name], origin.describe(name))
        for name in request.keys
        if name not in sources
    }

    def batch(rows: Iterable[Any], measures: Measures) -> Batch:
        sets = {
            name: _as_sets(mine, values, origin.describe(name), separator, location)
            for (name, values), mine in zip(sources.items(), rows, strict=True)
        }
        return Batch(sets, measures, location, keys)

    def singly() -> Batch:
        return batch(held.values(), row_measures(slice(0, length), counts, weights))

    is_plain = len(request.keys) == 2
    fewer = distinct_rows(list(held.values()), counts, weights) if is_plain else None
    return batch(*fewer)._replace(singly=singly) if fewer else singly()


def holds_sets(name: str) -> bool:
    """Whether a key is the actual column or a prediction, and no group or cluster."""
    return name == ACTUAL or is_prediction(name)


def _as_key(values: Any, title: str) -> Key:
    if not len(values):
        return Key([], np.zeros(0, np.intp))
    try:
        coder = label_coder(values, title).completed()
    except TooManyLabels as excess:
        raise excess.about(title) from None
    codes = coder.codes(slice(0, len(values))).astype(np.intp)
    used, ranks = np.unique(codes, return_inverse=True)
    key = Key(coder.labels(used), ranks, coder.order)
    return key.relabelled(key.labels)


def _as_rows(values: Any, title: str) -> Any:
    """A sparse matrix, a dense one or a list."""
    if library_of(values) == "scipy" and values.ndim == 2:
        return values
    if isinstance(values, Iterable) and not hasattr(values, "__len__"):
        return list(values)
    column = values if isinstance(values, list | tuple) else as_column(values, title)
    if isinstance(column, np.ndarray) and column.ndim == 2:
        return column
    convert = getattr(column, "to_pylist", None) or getattr(column, "to_list", None)
    return list(convert() if convert else column)


def _as_sets(rows: Any, source: Any, title: str, separator: str | None, location: Locator) -> Sets:
    if isinstance(rows, list):
        return _listed(rows, title, separator, location)
    if not isinstance(rows, np.ndarray):
        matrix = rows.tocsr(copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        names = range(matrix.shape[1])
        sets = Sets(np.diff(matrix.indptr), Key(names, matrix.indices), names)
        return _checked_indicators(sets, matrix.data, title)
    marked = rows != 0 if rows.dtype.kind in "biuf" else np.vectorize(_is_mark)(rows)
    owners, indices = np.divmod(np.flatnonzero(marked), max(rows.shape[1], 1))
    labels = list(map(plain, column_names(source) or range(rows.shape[1])))
    sets = Sets(np.bincount(owners, minlength=len(rows)), Key(labels, indices), labels)
    return _checked_indicators(sets, rows[owners, indices], title)


def _is_mark(value: Any) -> bool:
    return plain(value) != 0


def _checked_indicators(sets: Sets, values: Array, title: str) -> Sets:
    ones = values == 1 if values.dtype.kind in "biuf" else [plain(one) == 1 for one in values]
    if not np.all(ones):
        first = int(np.argmin(ones))
        raise InputError(
            f"{title} is a matrix, so it must hold only 0 and 1, but "
            f"{counted(len(ones) - int(np.sum(ones)), 'value is', 'values are')} neither. "
            f"The first is {quoted(values.item(first))}, in the row {_position(sets.rows[first])}.",
            "Cut scores first, as with scores >= 0.5. For rows of labels, pass .tolist().",
        )
    if len(set(sets.members.labels)) < len(sets.members.labels):
        raise InputError(f"Two columns of {title} have one name.", "Give each label one column.")
    return sets


def _listed(rows: list[Any], title: str, separator: str | None, location: Locator) -> Sets:
    def members(at: int, row: Any) -> Any:
        if isinstance(row, str) and separator is not None:
            return [part for part in parts_of(row, separator) if part.strip()]
        several = isinstance(row, Iterable) and getattr(row, "ndim", None) != 0
        if several and not isinstance(row, str | bytes | Mapping):
            return row.tolist() if hasattr(row, "tolist") else list(row)
        if (value := row if isinstance(row, Mapping) else plain(row)) is not None:
            raise InputError(
                f"{title} holds {quoted(value)} {location(at)}, which is not a set of labels.",
                f"Give each row a list, or part text with {option('label_separator', ';')}."
                + either(command="", python=" For one label a row use uc.confusion_matrix."),
            )
        return (None,)

    kinds = set(map(type, rows))
    if not kinds <= _ROWS:
        rows = list(map(members, range(len(rows)), rows))
    sizes = np.fromiter(map(len, rows), np.int64, len(rows))
    try:
        coder = code_objects(list(chain.from_iterable(rows))).completed()
    except TypeError:
        raise InputError(
            f"{title} holds lists within a row's list.", "Pass a flat list of labels for each row."
        ) from None
    except TooManyLabels as excess:
        raise excess.about(title) from None
    labels = coder.labels(np.arange(coder.size)) if len(coder.values) else []
    key = Key(labels, coder.codes(slice(0, len(coder.values)))).pruned()
    sets = Sets(sizes, key.relabelled(key.labels), None, kinds.isdisjoint((set, frozenset)))
    return as_spelled(sets) if separator else sets


def as_spelled(sets: Sets) -> Sets:
    """With labels as text, whose meaning is settled as a file's is."""
    return sets._replace(members=as_text(sets.members))


def as_text(key: Key) -> Key:
    return key.relabelled([None if label is None else Text(label) for label in key.labels])


class _Bits:
    """A row's code has a bit for each of its indicators."""

    order: tuple[Label, ...] | None = None

    def __init__(self, values: Array) -> None:
        self.values = values
        self.size: int = 1 << values.shape[1]

    def codes(self, block: slice) -> Codes:
        values = self.values[block]
        ones = values if values.dtype == bool else values == 1
        if ones is not values and np.count_nonzero(ones) < np.count_nonzero(values != 0):
            raise Outgrown
        # Packing is several times quicker on one long row than on many short ones.
        rows = np.zeros((len(ones), max(8, 1 << (ones.shape[1] - 1).bit_length())), bool)
        rows[:, : ones.shape[1]] = ones
        return np.packbits(rows, bitorder="little").view(f"<u{rows.shape[1] // 8}")

    def labels(self, codes: Codes) -> list[Label]:
        return list(codes.tolist())

    def completed(self) -> Coder:
        return self

    def rows(self, codes: Codes) -> Array:
        return (codes[:, None] >> np.arange(self.values.shape[1]) & 1).astype(bool)


def distinct_rows(
    columns: Sequence[object], counts: Array | None, weights: Array | None
) -> tuple[list[Array], Measures] | None:
    """Of two narrow matrices of only 0 and 1, with the measures of each pair of rows.

    Rows of a few indicators repeat, so each different row need be judged only once.
    """
    coders = [_Bits(one) for one in columns if isinstance(one, np.ndarray) and _packs(one)]
    if len(coders) < 2:
        return None
    try:
        cells, measures = count_cells(coders, counts, weights)
    except Outgrown:
        return None
    first, second = coders
    left, right = np.divmod(cells.astype(np.int64), second.size)
    return [first.rows(left), second.rows(right)], measures


def _packs(matrix: Array) -> bool:
    narrow = matrix.ndim == 2 and 0 < matrix.shape[1] <= _WIDEST
    return narrow and matrix.dtype.kind in "biuf" and len(matrix) >= _FEWEST_ROWS
