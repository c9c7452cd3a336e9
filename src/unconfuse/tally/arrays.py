"""Array types, and sums over equal codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unconfuse.threads import blocks

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Codes = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_WIDEST_CODE = 1 << 62
_FEWEST_PACKED = 1 << 12
_BLOCK = 1 << 15
_ALL_BUT_SIGN = (1 << 63) - 1
_FLOAT = np.dtype(np.float64)


def sum_by(codes: Codes, values: Array, size: int) -> Array:
    """The sum of `values` along their first axis for each code below `size`. Exact for integers."""
    if values.dtype is _FLOAT and values.ndim == 1 and len(codes):
        return np.bincount(codes, values, size)
    sums = np.zeros((size, *values.shape[1:]), values.dtype)
    if values.ndim == 1:
        np.add.at(sums, codes, values)
    elif values[:1].size > 64:
        for code, row in zip(codes.tolist(), values, strict=True):
            sums[code] += row
    else:
        width = values[:1].size
        flat = (codes[:, None].astype(np.intp) * width + np.arange(width)).ravel()
        np.add.at(sums.reshape(-1), flat, values.ravel())
    return sums


def unique(values: Array) -> Array:
    """As `np.unique` for values that are not NaN, without loading NumPy's masked arrays."""
    ordered = np.sort(values, axis=None)
    found: Array = ordered[run_starts(ordered)]
    return found


def run_starts(ordered: Array) -> Bools:
    """Where a sorted array holds a value for the first time."""
    starts = np.empty(len(ordered), bool)
    starts[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def combine(columns: Sequence[Codes], sizes: Sequence[int]) -> tuple[Ints, int]:
    """One code for each combination of codes, in their order, and a bound on it."""
    joint, bound = columns[0].astype(np.int64), sizes[0]
    for codes, size in zip(columns[1:], sizes[1:], strict=True):
        if bound * size > _WIDEST_CODE:
            joint, first = distinct(joint, bound)
            bound = len(first)
        joint *= size
        joint += codes
        bound *= size
    return joint, bound


def distinct(codes: Codes, bound: int) -> tuple[Ints, Ints]:
    """Each code's rank among the codes that occur, and for each rank one index that holds it."""
    length = len(codes)
    if bound <= 4 * length + 4096:
        holder = np.empty(bound, np.int64)
        holder.fill(-1)
        holder[codes] = np.arange(length)
        holders = holder[holder >= 0]
        # The table now turns each code into its rank. This touches less memory than a running sum.
        holder[codes[holders]] = np.arange(len(holders))
        return holder[codes], holders
    order = sorting_order(codes, bound)
    starts = run_starts(codes[order])
    ranks = np.empty(length, np.int64)
    ranks[order] = starts.cumsum() - 1
    return ranks, order[starts]


def sorting_order(codes: Codes, bound: int) -> Ints:
    """A stable `argsort` of codes below `bound`."""
    shift = len(codes).bit_length()
    if bound <= 1 << 16:
        return codes.astype(np.uint8 if bound <= 1 << 8 else np.uint16).argsort(kind="stable")
    if bound << shift > _WIDEST_CODE:
        return np.argsort(codes, kind="stable")
    # Sorting values is several times faster than sorting indices, so the index rides along.
    packed = codes.astype(np.int64) << shift | np.arange(len(codes))
    packed.sort()
    return packed & ((1 << shift) - 1)


def sorted_with_order(values: Floats, *, stable: bool = False) -> tuple[Floats, Ints]:
    """Floats in rising order, NaN last, and the index that each came from.

    With `stable`, ties keep their order, unless they are zeros of different signs.
    """
    length = len(values)
    if length < _FEWEST_PACKED or values.dtype.kind != "f" or np.isnan(values.min()):
        order = values.argsort(stable=stable)
        return values.take(order), order
    # As above the index rides along, here in the last digits, which a second sort makes up for.
    last = (1 << length.bit_length()) - 1
    packed = values.astype(np.float64).view(np.int64)
    for block in blocks(slice(0, length), _BLOCK):
        part = packed[block]
        part ^= (part >> 63) & _ALL_BUT_SIGN
        part &= ~last
        part |= np.arange(block.start, block.stop)
    packed.sort()
    order = packed & last
    ordered = values.take(order)
    # Only values that agree in all the other digits can be out of order.
    shared = packed[(ordered[1:] < ordered[:-1]).nonzero()[0]] & ~last
    shared = shared[run_starts(shared)]
    starts = packed.searchsorted(shared)
    sizes = packed.searchsorted(shared | last, "right") - starts
    indices = (starts - sizes.cumsum() + sizes).repeat(sizes) + np.arange(sizes.sum())
    again = indices[ordered[indices].argsort(kind="stable")]
    ordered[indices], order[indices] = ordered[again], order[again]
    return ordered, order
