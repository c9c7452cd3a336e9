"""Counting PyTorch tensors on their own device. Only the cells are copied to the host.

Where the device finds bad input, the columns go to `count_rows`, which has the words for it.
"""

from collections.abc import Mapping
from math import prod
from typing import Any, NamedTuple

import numpy as np
import torch

from unconfuse.count.arrays.columns import (
    LARGEST_EXACT_FLOAT,
    LARGEST_WEIGHT,
    as_column,
    as_numbers,
    as_scores,
    flat_columns,
)
from unconfuse.count.arrays.encoders import Coder, TooManyLabels
from unconfuse.count.arrays.masks import count_masks, decoded, whole_coder
from unconfuse.count.arrays.rows import count_rows, from_cells
from unconfuse.count.grid import bucket_floors, on_grid
from unconfuse.count.request import COUNTS, WEIGHTS, Request
from unconfuse.tally.labels import MAX_LABELS
from unconfuse.tally.tally import (
    ACTUAL,
    CLASS_SCORES,
    MAX_ROWS,
    Key,
    Measures,
    Tally,
    is_prediction,
)
from unconfuse.threads import blocks

Tensor = Any

_BLOCK = 1 << 27
_LARGEST_TABLE = 1 << 24
_WIDEST_JOINT = 1 << 62
_SIGNED = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
_INTEGERS = (torch.bool, torch.uint8, *_SIGNED.values())


class _Span(NamedTuple):
    low: int
    size: int


def count_tensors(request: Request, device: Any) -> Tally:
    """The tally of a request with tensors on `device`. Its other columns are sent there."""

    def spread(codes: Any, shape: tuple[int, ...]) -> Tensor:
        return torch.from_numpy(codes).to(device).expand(shape)

    try:
        return count_masks(request, lambda cells: _count_there(cells, device), spread)
    except TypeError as error:
        if "float64" not in str(error):
            raise
    # Weights, counts and grids are exact only in float64, which Apple's MPS does not have.
    return count_rows(request)


def _count_there(request: Request, device: Any) -> Tally:
    given = request.columns()
    # Per-class scores stay in the tally row by row, so there is nothing to reduce.
    if CLASS_SCORES in given or _looks_one_hot(given):
        return count_rows(request)
    # A grid would hide the scores that `na` calls missing.
    if request.declared.grid and request.declared.na:
        return count_rows(request)
    columns, coders = _on_device(request, device)
    if not len(columns[ACTUAL]) or not _are_sound(columns):
        return count_rows(request)
    keys = {name: columns[name] for name in request.keys}
    spans = None if request.scores else _spans(list(keys.values()))
    if spans:
        tally = _in_table(keys, spans, columns.get(COUNTS), columns.get(WEIGHTS))
    else:
        tally = _by_sorting(request, columns)
    return decoded(tally._replace(declared=request.declared, origin=request.origin), coders)


def _looks_one_hot(given: Mapping[str, Any]) -> bool:
    return all(
        isinstance(rows, torch.Tensor)
        and rows.ndim == 2
        and min(rows.shape) > 1
        and bool(((rows[:8].float().sum(1) - 1).abs() < 0.02).all())
        and bool(((rows.float().sum(1) - 1).abs() < 0.02).all())
        for name, rows in given.items()
        if name == ACTUAL or is_prediction(name)
    )


def _on_device(request: Request, device: Any) -> tuple[dict[str, Tensor], dict[str, Coder]]:
    """Flat tensors, and the coders of the labels that had to be sent as codes."""
    given, origin = request.columns(), request.origin
    # Arrays that have a shape but no memory stand in for the tensors in the checks of shapes.
    checked = flat_columns(
        {
            name: np.broadcast_to(0, values.shape) if isinstance(values, torch.Tensor) else values
            for name, values in given.items()
        },
        origin,
    )
    columns, coders = {}, {}
    for name, values in given.items():
        if not isinstance(values, torch.Tensor):
            title = origin.describe(name)
            if name in request.keys:
                coders[name] = whole_coder(checked[name], title)
                array = coders[name].codes(slice(0, len(checked[name]))).astype(np.int64)
            else:
                array = (as_scores if name in request.scores else as_numbers)(checked[name], title)
            values = torch.from_numpy(array.astype(array.dtype.newbyteorder("=")))
        columns[name] = values.detach().to(device).reshape(-1)
    return columns, coders


def _are_sound(columns: Mapping[str, Tensor]) -> bool:
    """Whether the counts and weights are surely good. Comparisons with NaN are false."""
    if WEIGHTS in columns:
        low, high = map(float, torch.aminmax(columns[WEIGHTS].double()))
        if not 0 <= low <= high <= LARGEST_WEIGHT:
            return False
    if COUNTS in columns:
        counts = columns[COUNTS].double()
        largest = LARGEST_EXACT_FLOAT if columns[COUNTS].is_floating_point() else MAX_ROWS / 2
        return bool(((counts >= 0) & (counts == counts.floor())).all() & (counts.sum() < largest))
    return True


def _spans(columns: list[Tensor]) -> list[_Span] | None:
    """The range of each column, if they are integers and a table of all their cells is small."""
    if any(column.dtype not in _INTEGERS for column in columns):
        return None
    ends = torch.stack([end.long() for column in columns for end in torch.aminmax(column)])
    spans = [_Span(low, high - low + 1) for low, high in ends.view(-1, 2).tolist()]
    bound = prod(span.size for span in spans)
    small = bound <= min(_LARGEST_TABLE, 64 * len(columns[0]) + (1 << 20))
    return spans if small and all(span.size <= MAX_LABELS for span in spans) else None


def _in_table(
    keys: Mapping[str, Tensor], spans: list[_Span], counts: Tensor, weights: Tensor
) -> Tally:
    bound = prod(span.size for span in spans)
    tables: list[Tensor] = []
    for rows in blocks(slice(0, len(keys[ACTUAL])), _BLOCK):
        joint = _joint([column[rows] for column in keys.values()], spans, bound)
        sums = _sums(
            joint, bound, *(None if one is None else one[rows] for one in (counts, weights))
        )
        tables = list(map(torch.add, tables, sums)) if tables else sums
    cells = tables[0].nonzero()[:, 0]
    measures = Measures(*(table[cells].cpu().numpy() for table in tables))
    found, cells = {}, cells.int()
    for (name, column), span in zip(keys.items(), spans, strict=True):
        bound //= span.size
        found[name] = _key(cells // bound % span.size, span, is_truth=column.dtype == torch.bool)
    return Tally(found, measures)


def _key(codes: Tensor, span: _Span, *, is_truth: bool) -> Key:
    """Of the span's labels, those that some cell has."""
    used = codes.new_zeros(span.size).index_fill_(0, codes.long(), 1)
    labels = [span.low + code for code in used.nonzero()[:, 0].tolist()]
    ranks = used.cumsum(0, dtype=torch.int32) - 1
    return Key(list(map(bool, labels)) if is_truth else labels, ranks[codes].cpu().numpy())


def _joint(columns: list[Tensor], spans: list[_Span], bound: int) -> Tensor:
    """One code for each row. Reading memory is the cost, so codes are as narrow as can be."""
    kind = next(
        one for one in (torch.int8, torch.int16, torch.int32) if bound <= torch.iinfo(one).max
    )
    joint = None
    for column, span in zip(columns, spans, strict=True):
        # Narrowing wraps a label and the lowest alike, so their difference stays right.
        codes = column.to(kind) - torch.tensor(span.low).to(kind) if span.low else column.to(kind)
        joint = codes if joint is None else torch.add(codes, joint, alpha=span.size)
    return joint


def _sums(cells: Tensor, size: int, counts: Tensor, weights: Tensor) -> list[Tensor]:
    """The measures of each cell below `size`."""

    def total(values: Tensor) -> Tensor:
        return values.new_zeros(size).index_add_(0, cells.long(), values)

    rows = _histogram(cells, size) if counts is None else total(counts.long())
    if weights is None:
        return [rows]
    weights = weights.double()
    weight = weights if counts is None else weights * counts
    return [rows, total(weight), total(weight * weights)]


def _histogram(cells: Tensor, size: int) -> Tensor:
    # `histc` adds in 32 bits, which CUDA does several times faster than the 64 of `bincount`.
    fits = len(cells) <= _BLOCK and size <= _LARGEST_TABLE
    if cells.is_cuda and fits and not torch.are_deterministic_algorithms_enabled():
        return torch.histc(cells.int(), size, 0, size).long()
    return torch.bincount(cells, minlength=size)


def ranked(column: Tensor) -> tuple[Tensor, Tensor]:
    """A column's distinct values, and each row's index among them."""
    # Bits are compared, since NaN differs from itself and few kernels take every type.
    values, indices = torch.unique(column.view(_SIGNED[column.element_size()]), return_inverse=True)
    return values.view(column.dtype), indices


def _by_sorting(request: Request, columns: Mapping[str, Tensor]) -> Tally:
    """For scores, and for labels that are floats or lie far apart."""
    declared, origin = request.declared, request.origin
    length = len(columns[ACTUAL])
    joint, bound, parts = 0, 1, {}
    for name in (*request.keys, *request.scores):
        column = columns[name]
        if declared.grid and name in request.scores:
            column = _floored(column.double(), bucket_floors(name, declared))
        values, indices = ranked(column)
        if name in request.keys and len(values) > MAX_LABELS:
            raise TooManyLabels(column.is_floating_point()).about(origin.describe(name))
        if bound * len(values) > _WIDEST_JOINT:
            joint, bound = ranked(joint)[1], length
        joint, bound, parts[name] = joint * len(values) + indices, bound * len(values), column
    cells, indices = ranked(joint)
    holders = indices.new_empty(len(cells))
    holders[indices] = torch.arange(length, device=indices.device)
    sums = _sums(indices, len(cells), columns.get(COUNTS), columns.get(WEIGHTS))
    held = {
        name: as_column(
            column.view(_SIGNED[column.element_size()])[holders].view(column.dtype), name
        )
        for name, column in parts.items()
    }
    scores = {
        name: on_grid(as_scores(held[name], origin.describe(name)), name, declared)
        for name in request.scores
    }
    found = request._replace(keys={name: held[name] for name in request.keys}, scores=scores)
    return from_cells(found, Measures(*(one.cpu().numpy() for one in sums)))


def _floored(scores: Tensor, floors: Any) -> Tensor:
    floors = torch.from_numpy(floors).to(scores.device)
    found = floors[torch.bucketize(scores.contiguous(), floors, right=True) - 1]
    return torch.where(scores.isnan(), scores, found)
