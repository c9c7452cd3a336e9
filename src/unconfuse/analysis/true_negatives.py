"""Where true negatives were not counted: which figures need them, and so are undefined.

Spans and boxes have none, and an analyst may have labelled only what was flagged. A figure needs
them if it moves when they are added, so no metric has to declare that.
"""

from functools import cache

import numpy as np

from unconfuse.intervals.estimate import NAN, Estimate, Estimates
from unconfuse.metrics.query import Average, Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import SparseTable
from unconfuse.tally.arrays import Bools
from unconfuse.tally.view import Classes

_UNLIKE = np.array([23.0, 2, 5, 7, 29, 3, 11, 13, 17])


def no_true_negatives(classes: Classes) -> Estimate:
    why = "there are none to count" if classes.has_nothing else "they were not counted"
    return Estimate(NAN, reason=f"it needs the true negatives, and {why}")


def needs_true_negatives(classes: Classes, query: Query) -> bool:
    if classes.uncounted is None or not query.metric.is_of_matrix:
        return False
    if query.metric.needs_costs:
        return True
    of_class = None if query.class_index is None else query.class_index == classes.uncounted
    parameters = tuple(query.parameters.items())
    return _moves(query.metric.name, parameters, of_class, query.average, classes.has_nothing)


@cache
def _moves(
    name: str,
    parameters: tuple[tuple[str, float], ...],
    of_own_class: bool | None,
    average: Average | None,
    is_aside: bool,
) -> bool:
    size = 3 if is_aside else 2
    classes = Classes(tuple(range(size)), "numeric", aside=(size - 1,) if is_aside else ())
    index = None if of_own_class is None else size - 1 if of_own_class else 0
    query = Query(lookup(name), index, average, dict(parameters))
    actual, predicted = np.indices((size, size)).reshape(2, -1)
    fewer = _UNLIKE[: size * size]
    before, after = (
        query.on(SparseTable(classes, actual, predicted, weight))
        for weight in (fewer, np.append(fewer[:-1], 1000))
    )
    return not np.isclose(before, after, rtol=1e-9, atol=0, equal_nan=True)


def classes_needing(classes: Classes, query: Query) -> Bools:
    """For each class, whether its value of a metric needs the true negatives."""
    size, own = len(classes.labels), classes.uncounted
    if own is None:
        return np.zeros(size, bool)
    needs = np.full(size, needs_true_negatives(classes, query.at((own + 1) % size)))
    needs[own] = needs_true_negatives(classes, query.at(own))
    return needs


def undefined_where(estimates: Estimates, where: Bools, classes: Classes) -> Estimates:
    if not where.any():
        return estimates
    value, low, high = (np.where(where, NAN, part) for part in estimates[:3])
    reasons = dict.fromkeys(where.nonzero()[0].tolist(), str(no_true_negatives(classes).reason))
    return estimates._replace(
        value=value, low=low, high=high, reasons={**estimates.reasons, **reasons}
    )
