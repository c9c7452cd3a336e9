"""Counting columns that are held in memory."""

from collections.abc import Callable, Collection, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from unconfuse.count.arrays.columns import (
    as_column,
    as_counts,
    as_scores,
    as_weights,
    first_row,
    flat_columns,
    label_coder,
)
from unconfuse.count.arrays.encoders import Coded, Coder, Lookup, Outgrown, TooManyLabels
from unconfuse.count.arrays.kernels import count_cells, row_measures
from unconfuse.count.arrays.masks import count_masks
from unconfuse.count.arrays.sorted_scores import count_scores
from unconfuse.count.grid import on_grid
from unconfuse.count.request import COUNTS, WEIGHTS, Request
from unconfuse.count.written_numbers import missing_numbers
from unconfuse.errors import InputError
from unconfuse.tally.adding import merge
from unconfuse.tally.arrays import Array, Codes, Floats
from unconfuse.tally.declared import Declared
from unconfuse.tally.ranges import digits_for, is_named_as_quantity, may_be_ranged, shortened
from unconfuse.tally.tally import (
    ACTUAL,
    CLASS_SCORES,
    PREDICTED,
    Key,
    Measures,
    Origin,
    Tally,
    detail_key,
)
from unconfuse.threads import blocks, in_parallel

_WIDEST_JOINT = 1 << 62
_MOST_SORTED_APART = 1 << 13
_OWN = (np.ndarray, list)
_CLASSES = (ACTUAL, PREDICTED)
_FEW_CELLS = 200
_CHUNK = 1 << 18
_TIME = detail_key("time")
_SAMPLE = 1000


def count_rows(request: Request) -> Tally:
    """The tally of a request that holds the columns' values."""
    if getattr(request.keys[ACTUAL], "ndim", None) == 1:
        return _count_columns(request)
    return count_masks(request, _count_columns)


def _count_columns(request: Request) -> Tally:
    origin, declared = request.origin, request.declared
    columns = flat_columns(request.columns(), origin)
    counts = weights = None
    if COUNTS in columns:
        counts = as_counts(columns[COUNTS], origin.describe(COUNTS))
    if WEIGHTS in columns:
        weights = as_weights(columns[WEIGHTS], origin.describe(WEIGHTS))
    scores = {}
    for name in request.scores:
        score = _scores(columns[name], origin.describe(name), declared.na)
        scores[name] = on_grid(score, name, declared)
    coders = _coders({name: columns[name] for name in request.keys if name != _TIME}, request)
    if _TIME in request.keys:
        from unconfuse.count.arrays.times import time_coder

        coders[_TIME] = time_coder(columns[_TIME], coders.get(detail_key("event")), declared.na)
    try:
        keys, measures, scores = _count(coders, scores, counts, weights)
    except Outgrown:
        coders = _completed(coders, origin)
        keys, measures, scores = _count(coders, scores, counts, weights)
    return Tally(keys, measures, scores, request.declared, origin)


def _scores(values: Any, title: str, na: tuple[str, ...]) -> Floats:
    """A column of scores, with NaN for the numbers that `na` calls missing."""
    scores = as_scores(values, title)
    if not na:
        return scores
    missing = np.array(missing_numbers(na), scores.dtype)
    return np.where(np.isin(scores, missing), np.nan, scores)


def from_cells(request: Request, measures: Measures) -> Tally:
    """The tally of cells that an engine has counted; the request holds their labels and scores."""
    origin = request.origin
    coders = _completed(_coders(request.keys, request), origin)
    # On a grid, the scores are its own points by now, which `na` does not speak of.
    na = () if request.declared.grid else request.declared.na
    scores = {
        name: _scores(values, origin.describe(name), na).astype(np.float64, copy=False)
        for name, values in request.scores.items()
    }
    keys = _row_keys(coders, slice(0, len(measures.rows)))
    return Tally(keys, measures, scores, request.declared, origin).compact()


def located(error: InputError, request: Request) -> InputError:
    """An error from viewing, with the first position at fault."""
    if error.culprit is None or error.culprit.key not in (given := request.columns()):
        return error
    name, labels = error.culprit
    if hasattr(given[name], "__next__"):
        return error
    values = as_column(given[name], name)
    if isinstance(values, np.ndarray) and name != CLASS_SCORES:
        values = values.reshape(-1)
    if name in request.scores:
        missing = np.isnan(as_scores(values, name)).reshape(len(values), -1).any(axis=1)
        return error.first_at(f"at position {int(missing.argmax()):,}")
    row = first_row(values, labels)
    return error if row is None else error.first_at(f"at position {row:,}")


def _coders(columns: Mapping[str, Any], request: Request) -> dict[str, Coder]:
    def code(name: str) -> Coder:
        if name in _CLASSES:
            return label_coder(columns[name], name)
        return key_coder(columns[name], name, request.declared)

    # Only other libraries' columns are coded up front and without the interpreter's lock.
    size = sum([len(one) for one in columns.values() if not isinstance(one, _OWN)])
    return _each(code, columns, size, request.origin)


def _completed(coders: Mapping[str, Coder], origin: Origin) -> dict[str, Coder]:
    size = sum(len(coder.values) for coder in coders.values())
    return _each(lambda name: coders[name].completed(), coders, size, origin)


def _each(
    code: Callable[[str], Coder], names: Collection[str], size: int, origin: Origin
) -> dict[str, Coder]:
    def attempt(name: str) -> Coder:
        try:
            return code(name)
        except TooManyLabels as excess:
            raise excess.about(origin.describe(name)) from None

    if not size:
        return {name: attempt(name) for name in names}
    return dict(zip(names, in_parallel(attempt, list(names), size), strict=True))


def _count(
    coders: Mapping[str, Coder],
    scores: dict[str, Floats],
    counts: Array | None,
    weights: Array | None,
) -> tuple[Mapping[str, Key], Measures, dict[str, Floats]]:
    ordered = list(coders.values())
    length, bound = len(ordered[0].values), prod([coder.size for coder in ordered])
    if length and not scores and bound <= _WIDEST_JOINT:
        cells, measures = count_cells(ordered, counts, weights)
        return _cell_keys(coders, cells), measures, scores
    if length and len(scores) == 1 and CLASS_SCORES not in scores and bound <= _MOST_SORTED_APART:
        ((name, score),) = scores.items()
        (cells, measures), sizes, values = count_scores(ordered, score, counts, weights)
        keys = {
            name: key._replace(codes=key.codes.astype(np.int16).repeat(sizes))
            for name, key in _cell_keys(coders, cells).items()
        }
        return keys, measures, {name: values}
    # Each row starts as a cell of its own. Taking copies, so nothing of the user's is kept.
    parts = [
        Tally(
            _row_keys(coders, rows),
            row_measures(rows, counts, weights).take(np.arange(rows.stop - rows.start)),
            {name: score[rows].astype(np.float64) for name, score in scores.items()},
        ).compact()
        for rows in blocks(slice(0, length), length if scores and length else _CHUNK)
        or [slice(0, 0)]
    ]
    tally = merge(parts)
    return tally.keys, tally.measures, dict(tally.scores)


def _row_keys(coders: Mapping[str, Coder], rows: slice) -> dict[str, Key]:
    return {name: _key(coder, coder.codes(rows).astype(np.intp)) for name, coder in coders.items()}


def _cell_keys(coders: Mapping[str, Coder], cells: Codes) -> dict[str, Key]:
    """It uses `cells` up."""
    (first, head), *others = coders.items()
    columns: dict[str, Any] = dict.fromkeys(coders)
    for name, coder in reversed(others):
        if len(cells) < _FEW_CELLS:
            rest, cells = np.divmod(cells, coder.size)
        else:
            # Dividing by a constant is vectorised, and taking a remainder is not.
            rest = cells // coder.size
            cells -= rest * coder.size
        columns[name], cells = _key(coder, cells), rest
    columns[first] = _key(head, cells)
    return columns


def _key(coder: Coder, codes: Codes) -> Key:
    codes = codes.astype(np.intp, copy=False)
    used = np.zeros(coder.size, bool)
    used[codes] = True
    occurring = used.nonzero()[0]
    if len(occurring) < coder.size:
        codes = (used.cumsum() - 1)[codes]
    key = Key(coder.labels(occurring), codes, coder.order)
    # Unlike values can be one label: NaNs of two kinds, or the two zeros.
    distinct = coder.values.dtype.kind in "biuU" and not isinstance(coder, Coded)
    return key if distinct else key.relabelled(key.labels)


def key_coder(values: Any, key: str, declared: Declared) -> Coder:
    """A coder for any key's flat column. Many different quantities are shortened first."""
    if may_be_ranged(key, declared) and _may_be_quantities(values, key):
        sample = values[:: len(values) // _SAMPLE + 1]
        if digits := digits_for(key, sample[~np.isin(sample, missing_numbers(declared.na))]):
            short = shortened_unless_missing(values, digits, declared.na)
            return Lookup(short, short[:_SAMPLE], complete=False).completed()
    return label_coder(values, key)


def _may_be_quantities(values: Any, key: str) -> bool:
    kind = values.dtype.kind if type(values) is np.ndarray else "O"
    return kind == "f" or (kind in "iu" and is_named_as_quantity(key))


def shortened_unless_missing(values: Array, digits: int, na: Sequence[str]) -> Floats:
    """The numbers shortened, except those that `na` calls missing."""
    short = shortened(values, digits)
    return np.where(np.isin(values, missing_numbers(na)), values, short) if na else short
