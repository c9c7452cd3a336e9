"""The cells of masks are not independent rows, so without clusters they get no interval or p."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from unconfuse.intervals.estimate import NAN, Difference, Estimate, Estimates
from unconfuse.intervals.means import withheld
from unconfuse.intervals.reasons import without
from unconfuse.tally.masks import why_no_intervals
from unconfuse.tally.view import View

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def withheld_for_masks(
    function: Callable[Concatenate[View, Arguments], Result],
) -> Callable[Concatenate[View, Arguments], Result]:
    """Decorates an entry point, so that of such rows it gives only the values and the reason."""

    @wraps(function)
    def guarded(view: View, /, *args: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        result, reason = function(view, *args, **keywords), why_no_intervals(view.tally)
        return _values_only(result, reason) if reason else result

    return guarded


def _values_only(result: Any, reason: str) -> Any:
    """Floats outside an estimate are p values, and integers are counts."""
    match result:
        case Estimate():
            return result if np.isnan(result.value) else without(result.value, reason)
        case Estimates():
            return withheld(result, ~np.isnan(result.value), reason)
        case Difference():
            return Difference(_values_only(result.estimate, reason))
        case dict():
            return {key: _values_only(one, reason) for key, one in result.items()}
        case list() | tuple():
            return type(result)(_values_only(one, reason) for one in result)
    return result * NAN if np.asarray(result).dtype.kind == "f" else result
