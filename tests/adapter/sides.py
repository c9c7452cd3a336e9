"""Making one call to scikit-learn and to the adapter, and telling how they differ."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import sklearn.metrics

import unconfuse.sklearn
from unconfuse.errors import InputError

# scikit-learn trips over some bad input with the last two, where it means the first.
REFUSALS = (ValueError, AttributeError, IndexError)
THEIRS = {name: getattr(sklearn.metrics, name) for name in unconfuse.sklearn.__all__}


class Outcome(NamedTuple):
    result: Any
    error: Exception | None
    caught: list[warnings.WarningMessage]

    @property
    def said(self):
        return [(one.category, str(one.message)) for one in self.caught]


def outcome(function, args, kwargs):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return Outcome(function(*args, **kwargs), None, caught)
        except Exception as error:
            return Outcome(None, error, caught)


def same(theirs, ours, tolerance):
    """Equal in type, shape, dtype and value, all the way down."""
    if type(theirs) is not type(ours):
        return False
    if isinstance(theirs, dict):
        return list(theirs) == list(ours) and same(
            (*theirs.values(),), (*ours.values(),), tolerance
        )
    if isinstance(theirs, tuple):
        return len(theirs) == len(ours) and all(
            same(*pair, tolerance) for pair in zip(theirs, ours, strict=True)
        )
    if isinstance(theirs, np.ndarray) and (theirs.shape, theirs.dtype) != (ours.shape, ours.dtype):
        return False
    if np.asarray(theirs).dtype.kind == "f":
        return np.allclose(theirs, ours, rtol=tolerance, atol=tolerance, equal_nan=True)
    return np.array_equal(theirs, ours)


def difference(name, args, kwargs, theirs=None):
    """In words, or None if the results, errors and warnings agree."""
    theirs = theirs or outcome(THEIRS[name], args, kwargs)
    ours = outcome(getattr(unconfuse.sklearn, name), args, kwargs)
    if theirs.error or ours.error:
        # A ValueError that escaped from NumPy would not be a refusal of ours.
        kind = InputError if isinstance(theirs.error, REFUSALS) else type(theirs.error)
        if ours.error and isinstance(ours.error, kind):
            return None
        return f"{theirs.error or theirs.result!r} against {ours.error or ours.result!r}"
    # scikit-learn adds float32 weights up in float32, and we do it in float64.
    narrow = getattr(kwargs.get("sample_weight"), "dtype", None) == np.float32
    if not same(theirs.result, ours.result, 1e-6 if narrow else 1e-11):
        return f"{theirs.result!r} against {ours.result!r}"
    # NumPy's own complaints about arithmetic inside scikit-learn are no part of its interface.
    expected = [said for said in theirs.said if said[0] is not RuntimeWarning]
    return None if expected == ours.said else f"warned {expected} against {ours.said}"


def agree(name, *args, **kwargs):
    found = difference(name, args, kwargs)
    assert found is None, f"{name}{args} {kwargs}: {found}"
