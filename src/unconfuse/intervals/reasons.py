"""Why a figure has no value or no interval."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from unconfuse.errors import joined
from unconfuse.intervals.estimate import NAN, Difference, Estimate, Estimates
from unconfuse.intervals.means import withheld
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.tally.tally import CLUSTER, Tally
from unconfuse.tally.view import View

NO_WEIGHT = "the weights add up to 0"
NO_SPREAD = "these rows show no spread to measure it by"
ONE_SIDED = "one of the two classes has no rows"
UNSTABLE = "it is undefined for tables much like this one"
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_UNCLUSTERED = "the cells of a mask are not independent; pass clusters= with an id for each mask"


def undefined(query: Query) -> str:
    if query.average in ("macro", "weighted"):
        return "no class that joins an average has rows"
    return _undefined(query.metric.name)


@cache
def _undefined(name: str) -> str:
    return lookup(name).notes.get("Undefined", NO_WEIGHT)


def explained(estimates: Estimates, query: Query) -> Estimates:
    """With a reason wherever the value is undefined."""
    return withheld(estimates, np.isnan(estimates.value), undefined(query))


def within(
    value: float, low: float, high: float, method: str | None, bounds: tuple[float, float]
) -> Estimate:
    """An interval that stays inside the bounds and holds its value."""
    if low != low or high != high:
        return without(value, UNSTABLE)
    return Estimate(
        value, min(max(low, bounds[0]), value), max(min(high, bounds[1]), value), method
    )


def restated(estimate: Estimate, value: float, bounds: tuple[float, float]) -> Estimate:
    """With the metric's own value, from which the estimate's differs by rounding at most."""
    if estimate.reason:
        return without(value, estimate.reason)
    return within(value, *estimate[1:], bounds)


def without(value: float, reason: str) -> Estimate:
    return Estimate(value, NAN, NAN, None, reason)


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


def why_no_intervals(tally: Tally) -> str | None:
    """Why no figure has an interval or a p value, if none has."""
    return _UNCLUSTERED if tally.origin.masks and CLUSTER not in tally.keys else None


def mask_notes(tally: Tally) -> tuple[str, ...]:
    """A report's note that arrays were read as masks, if they were."""
    shapes = tally.origin.masks
    if not shapes:
        return ()
    which = (
        f"shape {shapes[0]}"
        if len(shapes) == 1
        else f"shapes such as {joined(list(map(str, shapes)))}"
    )
    note = f"The arrays were read as masks of {which}, and each cell was counted as a row."
    if any(len(shape) == 1 for shape in shapes):
        note += " If each column is a label of its own, use uc.multilabel instead."
    return (note,)
