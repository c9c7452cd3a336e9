"""Arguments, accepted and refused where scikit-learn accepts and refuses them."""

from collections.abc import Collection
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from unconfuse.count.arrays.objects import library_of
from unconfuse.errors import InputError, counted, joined, quoted
from unconfuse.tally.arrays import Array
from unconfuse.tally.marks import MarkMatrix

ArrayLike = Any

LARGEST_EXACT_FLOAT = 1 << 53


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    if not (isinstance(value, str | None) and value in choices):
        raise bad_argument(name, value, joined([repr(choice) for choice in choices], "or"))


def check_switch(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise bad_argument(name, value, "True or False")


def check_pos_label(value: Any) -> None:
    if not isinstance(value, int | str | None | np.bool_ | Real):
        raise bad_argument("pos_label", value, "a number, a truth value or text")


def is_within(value: Any, low: float, high: float, *, nan: bool = False) -> bool:
    if not isinstance(value, float | int | Real):
        return False
    return low <= float(value) <= high or (nan and value != value)


def bad_argument(name: str, value: Any, expected: str) -> InputError:
    return InputError(f"{name} cannot be {quoted(value)}.", f"Pass {expected}.")


def as_array(values: ArrayLike, name: str) -> Array:
    if type(values) is np.ndarray and values.ndim:
        return values
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(
            f"The rows of {name} differ in length.",
            "Pass an indicator matrix, or give sets of labels to unconfuse.multilabel.",
        ) from None
    if not array.ndim:
        raise bad_argument(name, values, "a list or a dense array")
    return array


def as_labels(labels: ArrayLike) -> Array | None:
    return None if labels is None else as_array(labels, "labels").ravel()


def as_finite(values: ArrayLike, name: str) -> Array:
    """An array of real numbers, in their own type if they have one."""
    array = as_array(values, name)
    if array.dtype.kind == "c":
        raise InputError(f"{name} holds complex numbers.", "Pass real ones.")
    if array.dtype.kind not in "biuf":
        try:
            array = array.astype(np.float64)
        except (TypeError, ValueError):
            raise InputError(f"{name} does not hold numbers.", "Convert it first.") from None
    if array.dtype.kind == "f" and np.count_nonzero(np.isfinite(array)) < array.size:
        raise InputError(f"{name} contains NaN or infinity.", "Mend those rows or leave them out.")
    return array


def as_flat(array: Array, name: str) -> Array:
    if array.ndim == 1:
        return array
    if array.shape[1:] != (1,):
        raise InputError(f"{name} has shape {array.shape}.", "Pass one value for each row.")
    return array[:, 0]


def check_length(rows: int, other: MarkMatrix, name: str) -> None:
    if other.shape[0] != rows:
        raise InputError(
            f"y_true has {counted(rows, 'row')}, but {name} has {other.shape[0]:,}.",
            "Pass one value for each row, in the same order.",
        )


def as_weights(sample_weight: ArrayLike, rows: int) -> Array | None:
    """Unlike our own weights, these may be negative. Whole ones stay integers."""
    if sample_weight is None:
        return None
    weights = as_finite(sample_weight, "sample_weight")
    check_length(rows, weights, "sample_weight")
    if weights.ndim > 1:
        raise InputError(f"sample_weight has shape {weights.shape}.", "Pass a flat array.")
    return weights.astype(np.float64 if weights.dtype.kind == "f" else np.int64, copy=False)


def check_some_weight(weights: Array | None) -> None:
    if weights is not None and not weights.any():
        raise InputError("Every sample_weight is 0.", "Give some row a weight.")


def check_total(weights: Array | None) -> None:
    if weights is not None and not weights.sum():
        raise ZeroDivisionError("The sample weights add up to 0.")


def as_target(values: ArrayLike, name: str, *, sparse: bool = False) -> MarkMatrix:
    """A flat array of labels, or an indicator matrix."""
    if sparse and library_of(values) == "scipy":
        return _sparse_target(values, name)
    array = as_array(values, name)
    if array is not values and library_of(values) == "pandas" and _has_nullable_numbers(values):
        array = values.to_numpy(np.float64, na_value=np.nan)
    if not array.size:
        raise InputError(f"{name} is empty.", "Pass at least one row.")
    if array.dtype.kind not in "biuU":
        _check_labels(array.ravel(), name)
    if array.ndim == 2 and array.shape[1] > 1:
        check_indicators(array, name)
        return array
    return as_flat(array, name)


def _has_nullable_numbers(values: Any) -> bool:
    """Whether scikit-learn reads this pandas column or frame as floats."""
    types = list(values.dtypes) if values.ndim > 1 else [values.dtype]
    truths = [hasattr(one, "categories") and one.categories.dtype == bool for one in types]
    numbers = all(truth or one.kind in "biuf" for one, truth in zip(types, truths, strict=True))
    return numbers and not all(isinstance(one, np.dtype) for one in types)


def _sparse_target(values: Any, name: str) -> MarkMatrix:
    if values.ndim != 2 or values.shape[1] < 2 or not values.shape[0]:
        raise InputError(
            f"{name} is sparse with shape {values.shape}, which is no indicator matrix.",
            "Pass labels as a dense array.",
        )
    matrix = values.tocsr()
    if matrix.nnz:
        _check_labels(matrix.data, name)
        check_indicators(matrix.data, name, also=0)
    return matrix


def _check_labels(values: Array, name: str) -> None:
    kind = values.dtype.kind
    if kind == "S" or (kind == "O" and isinstance(values[0], bytes)):
        raise TypeError(f"{name} holds bytes. Decode them to text first.")
    if kind == "O":
        if not isinstance(values[0], str):
            raise InputError(
                f"{name} holds Python objects, such as {quoted(values[0])}, that are not text.",
                "Convert it, as with .astype(int), or give it to unconfuse.confusion_matrix.",
            )
        if not all(issubclass(one, str) for one in set(map(type, values.tolist()))):
            raise TypeError(f"{name} mixes text with missing values or other objects.")
    elif kind in "fc":
        with np.errstate(invalid="ignore"):
            whole = values.real.astype(np.int64) == values
        if kind == "c" or not whole.all():
            as_finite(values, name)
            raise InputError(
                f"{name} holds continuous values, such as {values[whole.argmin()]}, not labels.",
                "Cut scores first, as with score >= 0.5.",
            )


def check_indicators(values: Array, name: str, also: int | None = None) -> None:
    if values.dtype.kind in "biuf":
        low, high = values.min().item(), values.max().item()
        if also is not None:
            low, high = min(low, also), max(high, also)
        two = high - low < 2 or ((values == low) | (values == high)).all()
        if two and also in (None, low, high):
            return
    raise InputError(
        f"{name} has several columns, but is not an indicator matrix: it is multioutput.",
        "Pass one column at a time, or a matrix of 0 and 1.",
    )


class Targets(NamedTuple):
    """Both flat, or both indicator matrices of one shape and one kind, dense or sparse."""

    actual: MarkMatrix
    predicted: MarkMatrix
    weights: Array | None

    @property
    def is_multilabel(self) -> bool:
        return bool(self.actual.ndim == 2)


def as_targets(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike, *, multilabel: bool = True
) -> Targets:
    actual = as_target(y_true, "y_true", sparse=multilabel)
    predicted = as_target(y_pred, "y_pred", sparse=multilabel)
    if actual.shape != predicted.shape:
        check_length(actual.shape[0], predicted, "y_pred")
        raise InputError(
            f"y_true has shape {actual.shape}, but y_pred has shape {predicted.shape}.",
            "Pass labels for both, or indicator matrices with the same columns.",
        )
    if is_text(actual) != is_text(predicted):
        raise InputError(
            f"The labels mix text and numbers: {quoted(actual.item(0))} in y_true against "
            f"{quoted(predicted.item(0))} in y_pred.",
            "Convert both to one type.",
        )
    if actual.ndim == 2 and not multilabel:
        raise InputError(
            "This function does not support indicator matrices.",
            "Pass one label for each row, or use multilabel_confusion_matrix.",
        )
    if type(actual) is not type(predicted):
        from scipy.sparse import csr_array

        actual, predicted = csr_array(actual), csr_array(predicted)
    weights = as_weights(sample_weight, actual.shape[0])
    check_some_weight(weights)
    return Targets(actual, predicted, weights)


def is_text(labels: Array) -> bool:
    return labels.dtype.kind in "OUT"
