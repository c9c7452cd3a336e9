"""Coding columns of Python objects, and the columns of pandas, Polars and PyArrow."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np

from unconfuse.count.arrays.encoders import (
    BLOCK,
    Coded,
    Coder,
    Lookup,
    Outgrown,
    TooManyLabels,
    coder_for,
)
from unconfuse.tally.arrays import Array, Codes
from unconfuse.tally.labels import MAX_LABELS, Label, plain
from unconfuse.threads import blocks

_OBJECT_BLOCK = 1 << 13
_FEWEST_BY_IDENTITY = 1 << 16
_FRAME_BLOCK = 1 << 20

# A block's distinct labels, and its codes. The code -1 is missing.
Factorise = Callable[[slice], tuple[Iterable[Any], Codes]]


def library_of(values: Any) -> str:
    """The top-level package that a value's type, or a base of it, comes from."""
    package = type(values).__module__.partition(".")[0]
    if package in ("builtins", "numpy"):
        return package
    for base in type(values).__mro__:
        if (known := base.__module__.partition(".")[0]) in ("pandas", "polars", "torch"):
            return known
    return package


def column_names(frame: Any) -> list[Any]:
    """Of any library's frame; none for anything else."""
    # The type is asked, since pandas offers a frame's columns as its attributes.
    is_arrow = hasattr(type(frame), "column_names")
    return list(frame.column_names if is_arrow else getattr(frame, "columns", ()))


def code_objects(values: Sequence[Any] | Array) -> Coder:
    """Raises TypeError where an item cannot be hashed."""
    if isinstance(values, list | tuple) and values and type(values[0]) is int:
        with suppress(TypeError, ValueError):
            return coder_for(np.frombuffer(bytearray(values), np.uint8))
        with suppress(TypeError, OverflowError):
            return coder_for(np.frombuffer(array("q", values), np.int64))
    if len(values) > _FEWEST_BY_IDENTITY and (coder := _code_by_identity(values)):
        return coder
    indices: dict[Any, int] = defaultdict(count().__next__)
    codes = np.empty(len(values), np.uint8)
    limit = MAX_LABELS
    for block in blocks(slice(0, len(values)), _OBJECT_BLOCK):
        items = values[block]
        # One getter for a whole block is the quickest way to look many items up.
        found = itemgetter(*(items.tolist() if isinstance(items, np.ndarray) else items))(indices)
        found = found if len(items) > 1 else (found,)
        codes = _wide_enough(codes, len(indices))
        codes[block] = np.frombuffer(bytearray(found), np.uint8) if len(indices) <= 256 else found
        if len(indices) > limit:
            # Each NaN, and each tensor, is a key of its own until it is made plain.
            _refuse_too_many(set(map(plain, indices)))
            limit *= 2
    return Coded(codes, list(map(plain, indices)))


def _code_by_identity(values: Sequence[Any] | Array) -> Coder | None:
    """Columns often hold a few objects many times, and addresses compare quicker than text."""
    sample = values[:: len(values) // _OBJECT_BLOCK | 1]
    objects: dict[Label, Any] = {id(item): item for item in sample}
    if len(objects) * 32 > len(sample) or getattr(values, "dtype", object) != np.dtype(object):
        return None
    known = np.array(list(objects), np.uintp)
    addresses = Lookup(known, known, complete=True)
    hash(tuple(objects.values()))
    codes = np.empty(len(values), np.min_scalar_type(addresses.size))
    for block in blocks(slice(0, len(values)), BLOCK):
        items = values[block]
        if not isinstance(items, np.ndarray):
            items = np.fromiter(items, object, len(items))
        try:
            codes[block] = addresses.of(np.frombuffer(np.ascontiguousarray(items), np.uintp))
        except Outgrown:
            return None
    found = map(objects.get, addresses.labels(np.arange(addresses.size)))
    return Coded(codes, list(map(plain, found)))


def code_pandas(column: Any) -> Coder:
    values = getattr(column, "array", column)
    if hasattr(values, "categories"):
        labels = tuple(map(plain, np.asarray(values.categories, object).tolist()))
        # Codes of missing values are -1, and the type always has room for one more.
        codes = values.codes
        if len(codes) and codes.item(codes.argmin()) < 0:
            codes = np.where(codes < 0, len(labels), codes)
        return Coded(codes, (*labels, None), labels if values.ordered else None)

    def factorise(block: slice) -> tuple[Iterable[Any], Codes]:
        part = values[block]
        if getattr(part.dtype, "storage", None) == "pyarrow":
            return _factorise_arrow(part.__arrow_array__())
        codes, labels = part.factorize()
        return labels.tolist(), codes

    if getattr(values.dtype, "storage", None) == "python":
        return code_objects(np.asarray(values))
    if isinstance(column.dtype, np.dtype):
        return (coder_for if column.dtype.kind in "Mm" else code_objects)(np.asarray(values))
    return _code_in_blocks(factorise, len(values))


def code_arrow(column: Any) -> Coder:
    order = None
    if getattr(column.type, "ordered", False):
        whole = column.combine_chunks() if hasattr(column, "chunks") else column
        order = tuple(map(plain, whole.dictionary.to_pylist()))
    return _code_in_blocks(lambda block: _factorise_arrow(column[block]), len(column), order)


def _factorise_arrow(part: Any) -> tuple[Iterable[Any], Codes]:
    coded = part.dictionary_encode()
    coded = coded.combine_chunks() if hasattr(coded, "chunks") else coded
    codes = coded.indices.cast("int32").fill_null(-1) if coded.null_count else coded.indices
    return coded.dictionary.to_pylist(), codes.to_numpy()


def code_polars(column: Any) -> Coder:
    polars = sys.modules["polars"]

    def factorise(block: slice) -> tuple[Iterable[Any], Codes]:
        part = column[block]
        labels = part.unique().drop_nulls()
        if part.dtype in (polars.String, polars.Categorical, polars.Enum):
            codes = part.cast(polars.Enum(labels.cast(polars.String))).to_physical()
        else:
            codes = part.replace_strict(labels, range(len(labels)), default=None)
        return labels.to_list(), codes.cast(polars.Int32).fill_null(-1).to_numpy()

    ordered = column.dtype == polars.Enum
    order = tuple(column.dtype.categories.to_list()) if ordered else None
    return _code_in_blocks(factorise, len(column), order)


def _code_in_blocks(
    factorise: Factorise, length: int, order: tuple[Label, ...] | None = None
) -> Coder:
    indices: dict[Label, int] = defaultdict(count().__next__)
    codes = np.empty(length, np.uint8)
    for block in blocks(slice(0, length), _FRAME_BLOCK):
        labels, found = factorise(block)
        moves = [indices[plain(label)] for label in (*labels, None)]
        _refuse_too_many(indices.keys() - {None})
        codes = _wide_enough(codes, len(indices))
        unmoved = moves == list(range(len(moves))) and found.min() >= 0
        codes[block] = found if unmoved else np.array(moves, codes.dtype)[found]
    return Coded(codes, list(indices), order)


def _wide_enough(codes: Array, size: int) -> Array:
    return codes.astype(np.min_scalar_type(size - 1)) if size > 256**codes.itemsize else codes


def _refuse_too_many(labels: set[Label]) -> None:
    if len(labels) > MAX_LABELS:
        raise TooManyLabels(any(isinstance(label, float) for label in labels))
