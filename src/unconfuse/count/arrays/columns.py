"""Checking columns as users hold them, and bringing each to a flat array or a coder."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from unconfuse.count.arrays.encoders import Coded, Coder, TooManyLabels, coder_for
from unconfuse.count.arrays.objects import (
    code_arrow,
    code_objects,
    code_pandas,
    code_polars,
    library_of,
)
from unconfuse.errors import InputError, counted, quoted
from unconfuse.tally.arrays import Array
from unconfuse.tally.labels import Label, plain
from unconfuse.tally.tally import ACTUAL, CLASS_SCORES, Origin, is_prediction

LARGEST_EXACT_FLOAT = 1 << 53
LARGEST_WEIGHT = 1e100
_FIXED_WIDTH = "biufSUMm"


def as_column(values: Any, title: str) -> Any:
    """A NumPy array where that costs little, else a flat sequence or a library's own column."""
    if type(values) is np.ndarray and values.ndim:
        return values
    if type(values) is list and values and type(values[0]) in (int, str, bool, float):
        return values
    library = library_of(values)
    if library == "torch":
        return as_column(_from_torch(values), title)
    if isinstance(values, np.ma.MaskedArray):
        return (
            np.where(values.mask, np.array(None), values.data) if values.mask.any() else values.data
        )
    if library == "polars" and str(getattr(values, "dtype", "")).endswith("Int128"):
        # NumPy has no such type, and Polars gives it to sums and to integers that would overflow.
        narrow = values.cast(int, strict=False)
        values = narrow if narrow.null_count() == values.null_count() else values.to_list()
        return as_column(values, title)
    if library in ("pandas", "polars", "pyarrow") and len(getattr(values, "shape", ())) < 2:
        return np.asarray(values) if _is_plain_numbers(values, library) else values
    if hasattr(values, "toarray"):
        raise _nested(title)
    if hasattr(values, "__array__"):
        array = np.asarray(values)
        if array.ndim:
            return array
    elif isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | Set):
        items = values if isinstance(values, list | tuple) else list(values)
        if items and library_of(items[0]) == "torch":
            items = [_from_torch(one)[()] if library_of(one) == "torch" else one for one in items]
        return _stacked(items, title) if items and _is_row(items[0]) else items
    if isinstance(values, str):
        raise InputError(
            f"{title} is the text {quoted(values)}, not a column of values.",
            "To name a column, pass the frame or the file's path as data=.",
        )
    raise InputError(
        f"{title} is of type {type(values).__name__}, which has no rows in order.",
        "Pass a list, an array or a column, with one value for each row.",
    )


def _from_torch(tensor: Any) -> Any:
    tensor = tensor.detach().cpu()
    narrow_float = tensor.is_floating_point() and tensor.element_size() < 4
    return (tensor.float() if narrow_float else tensor).numpy()


def _is_plain_numbers(column: Any, library: str) -> bool:
    if library == "pandas":
        kind = column.dtype
        return bool(kind.kind == "f" or (isinstance(kind, np.dtype) and kind.kind in "biu"))
    if library == "polars":
        kind = column.dtype
        return bool(kind.is_float() or (kind.is_integer() and not column.null_count()))
    name = str(column.type)
    whole = name.startswith(("int", "uint")) and not column.null_count
    return whole or name.startswith(("double", "float"))


def _is_row(item: Any) -> bool:
    return isinstance(item, list | tuple | set | frozenset) or bool(getattr(item, "shape", ()))


def _stacked(rows: Sequence[Any], title: str) -> Array:
    try:
        array = np.asarray(rows)
    except ValueError:
        raise _nested(title) from None
    if array.ndim < 2:
        raise _nested(title)
    # NumPy would turn the 1 in [[1, "a"]] into text.
    return np.asarray(rows, object) if array.dtype.kind in "SU" else array


def _nested(title: str) -> InputError:
    return InputError(
        f"{title} holds several values in a row, not one label.",
        "For sets of labels use uc.multilabel. Join a list of batches with np.concatenate.",
    )


def flat_columns(given: Mapping[str, Any], origin: Origin) -> dict[str, Any]:
    """The columns with one value for each row, once their shapes and indexes agree."""
    columns, flat = {}, True
    for name, values in given.items():
        if type(values) is not np.ndarray or values.ndim != 1:
            values = as_column(values, origin.describe(name))
            flat = flat and getattr(values, "ndim", 1) == 1 and name != CLASS_SCORES
        columns[name] = values
    if not flat or CLASS_SCORES in columns:
        columns = _flattened(columns, origin)
    length = len(columns[ACTUAL])
    for name, values in columns.items():
        if len(values) != length:
            raise InputError(
                f"{origin.describe(ACTUAL)} has {counted(length, 'row')}, but "
                f"{origin.describe(name)} has {len(values):,}.",
                "Pass one value for each row, in the same order.",
            )
        if values is not given[name] or type(values) is not np.ndarray:
            refuse_misaligned(given, name)
    return columns


def _flattened(columns: Mapping[str, Any], origin: Origin) -> dict[str, Any]:
    shapes = {name: getattr(values, "shape", (len(values),)) for name, values in columns.items()}
    shapes.pop(CLASS_SCORES, None)
    squeezed = {name: [size for size in shape if size != 1] for name, shape in shapes.items()}
    for name, shape in shapes.items():
        if (
            squeezed[name] == squeezed[ACTUAL]
            or max(map(len, (squeezed[name], squeezed[ACTUAL]))) < 2
        ):
            continue
        wide = max(name, ACTUAL, key=lambda key: len(squeezed[key]))
        remedy = "Masks must have equal shapes; np.broadcast_to spreads a value over a mask."
        if len(squeezed[name]) != len(squeezed[ACTUAL]) and (wide == ACTUAL or is_prediction(wide)):
            remedy = (
                f"If {wide} holds one-hot rows or probabilities, pass {wide}.argmax(axis=1); "
                "uc.sweep(actual, probabilities) also gives top-k accuracy and AUC."
            )
        raise InputError(
            f"{origin.describe(ACTUAL)} has shape {tuple(shapes[ACTUAL])}, but "
            f"{origin.describe(name)} has shape {tuple(shape)}.",
            remedy,
        )
    labels = [columns[name] for name in shapes if name == ACTUAL or is_prediction(name)]
    if len(shapes[ACTUAL]) == len(squeezed[ACTUAL]) == 2 and all(map(_is_one_hot, labels)):
        raise InputError(
            "The labels look like one-hot rows or probabilities: each row sums to 1.",
            "Pass actual.argmax(axis=1) and predicted.argmax(axis=1). "
            "If they really are masks, pass each with .ravel().",
        )
    return {
        name: values.reshape(-1) if name in shapes and isinstance(values, np.ndarray) else values
        for name, values in columns.items()
    }


def _is_one_hot(rows: Array) -> bool:
    return (
        rows.dtype.kind in "biuf"
        and rows.size > 0
        and all(
            part.min() >= 0 and np.allclose(part.sum(axis=1), 1, atol=0.01)
            for part in (rows[:8], rows)
        )
    )


def refuse_misaligned(given: Mapping[str, Any], name: str) -> None:
    """Two pandas columns are paired by position only if their indexes do not say otherwise."""
    index: Any = getattr(given[name], "index", None)
    if not hasattr(index, "equals"):
        return
    first, other = next(
        (first, values.index)
        for first, values in given.items()
        if hasattr(getattr(values, "index", None), "equals")
    )
    if other is index or other.equals(index):
        return
    if other.nlevels != index.nlevels:
        return
    shared = other.isin(index)
    numbered = any(np.array_equal(one, np.arange(len(one))) for one in (index, other))
    if shared.all() or (shared.any() and not numbered):
        raise InputError(
            f"{first} and {name} have indexes that put their rows in different orders.",
            f"Align them with {name}.reindex({first}.index), or pass .to_numpy() of each "
            "to pair them by position.",
        )


def label_coder(values: Any, title: str) -> Coder:
    """A coder for a flat column of labels."""
    if type(values) is np.ndarray and values.dtype.kind in _FIXED_WIDTH:
        if values.dtype.kind == "f" and values.itemsize > 8:
            values = values.astype(np.float64)
        return coder_for(values)
    code = {"pandas": code_pandas, "polars": code_polars, "pyarrow": code_arrow}
    library = library_of(values)
    if library == "polars" and values.dtype.is_nested():
        raise _nested(title)
    try:
        coder = code.get(library, code_objects)(values)
    except (TypeError, NotImplementedError):
        raise _nested(title) from None
    if isinstance(coder, Coded) and any(map(_is_row, coder.labels(np.arange(min(len(values), 1))))):
        raise _nested(title)
    return coder


def _items(values: Any) -> list[Any]:
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def first_row(values: Any, labels: Iterable[Label]) -> int | None:
    """The first position in a flat column that holds one of some labels."""
    try:
        coder = label_coder(values, "").completed()
    except TooManyLabels:
        return None
    wanted = set(labels)
    bad = [label in wanted for label in coder.labels(np.arange(coder.size))]
    hits = np.array(bad).take(coder.codes(slice(0, len(values))))
    return int(hits.argmax()) if hits.any() else None


def as_numbers(values: Any, title: str) -> Array:
    """A column of numbers, with NaN for missing."""
    array = np.asarray(values) if len(values) else np.zeros(getattr(values, "shape", 0))
    if array.dtype.kind in "biuf":
        return array
    if array.ndim == 1 and _is_row(array[0]):
        raise InputError(f"{title} holds several values in a row.", "Stack them with np.stack.")
    items = list(map(plain, array.ravel().tolist() if array.ndim > 1 else _items(values)))
    try:
        if not any(isinstance(item, str) for item in items):
            exact = all(isinstance(item, int) for item in items)
            return np.array(items, np.int64 if exact else np.float64).reshape(array.shape)
    except (TypeError, ValueError, OverflowError):
        pass
    row = next(
        (row for row, item in enumerate(items) if not isinstance(item, float | int | None)), 0
    )
    raise InputError(
        f"{title} must hold numbers, but position {row:,} holds {quoted(items[row])}.",
        "Convert it to numbers first.",
    )


def as_scores(values: Any, title: str) -> Array:
    """Native floats that hold every score exactly."""
    scores = as_numbers(values, title)
    wide = scores.dtype.kind in "iu" and scores.itemsize == 8 and scores.size
    if wide and max(int(scores.max()), -int(scores.min())) > LARGEST_EXACT_FLOAT:
        raise InputError(
            f"{title} holds integers past 2**53, which floats would merge into ties.",
            "Subtract the lowest from them, or pass their ranks.",
        )
    return scores if scores.dtype == np.float32 else scores.astype(np.float64, copy=False)


def as_counts(values: Any, title: str) -> Array:
    counts = as_numbers(values, title)
    floats = counts.dtype.kind == "f"
    if len(counts) and (floats or counts.min() < 0 or int(counts.max()) >> 63):
        limit = LARGEST_EXACT_FLOAT if floats else (1 << 63) - 1
        good = (counts >= 0) & (counts <= limit) & (np.floor(counts) == counts if floats else True)
        refuse_values(good, counts, title, "a whole number of rows, 0 or more", COUNTS_REMEDY)
    return counts.astype(np.int64, copy=False)


def as_weights(values: Any, title: str) -> Array:
    weights = as_numbers(values, title)
    if len(weights) and not 0 <= weights.min() <= float(weights.max()) <= LARGEST_WEIGHT:
        good = (weights >= 0) & (weights.astype(np.float64) <= LARGEST_WEIGHT)
        refuse_values(good, weights, title, "a finite weight, 0 or more", WEIGHTS_REMEDY)
    return weights


COUNTS_REMEDY = "A count says how many rows a row stands for; fractions belong in weights."
WEIGHTS_REMEDY = "Mend those weights, or leave their rows out."


def refuse_values(good: Array, values: Array, title: str, expected: str, remedy: str) -> None:
    if not good.all():
        row, bad = int(good.argmin()), counted(int((~good).sum()), "is", "are")
        raise InputError(
            f"Each value of {title} must be {expected}, but {bad} not. "
            f"The first is {values[row].item()!r}, at position {row:,}.",
            remedy,
        )
