"""Two models on the same rows: differences with their intervals and p values."""

from collections.abc import Sequence

import numpy as np

from unconfuse.inference.against_rest import AgainstRest, against_rest
from unconfuse.inference.averages import as_average, support
from unconfuse.inference.discordant import paired_shares
from unconfuse.inference.estimate import NAN, Confidence, Difference, Estimates
from unconfuse.inference.means import withheld
from unconfuse.inference.reasons import NO_WEIGHT, restated, undefined, without
from unconfuse.inference.shares import FN, TP, cell_marks, outcome_marks, rests_on_actual
from unconfuse.inference.swaps import swap_p
from unconfuse.inference.tables import Cells, Figure, Judge, drawn_intervals
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Floats
from unconfuse.tally.view import View


def differences(
    view: View, a: str, b: str, queries: Sequence[Query], confidence: Confidence
) -> list[Difference]:
    """Each figure of model `b` less that of model `a`."""
    joint = view.summed([a, b], clusters=True)
    if view.size == 2:
        return _differences(joint, a, b, queries, confidence)
    found: dict[int, Difference] = {}
    for place in {query.place for query in queries}:
        asked = {at: query for at, query in enumerate(queries) if query.place == place}
        if place is None:
            results = _differences(joint, a, b, list(asked.values()), confidence)
        else:
            of_one = [query._replace(place=1) for query in asked.values()]
            results = _differences(against_rest(joint, place), a, b, of_one, confidence)
        found.update(zip(asked, results, strict=True))
    return [found[at] for at in range(len(queries))]


def _differences(
    joint: View, a: str, b: str, queries: Sequence[Query], confidence: Confidence
) -> list[Difference]:
    models = AgainstRest(joint.model(a)), AgainstRest(joint.model(b))
    found: dict[int, Difference] = {}
    figures: dict[int, Figure] = {}
    for at, query in enumerate(queries):
        first, second = (float(query.on(model.table)) for model in models)
        value = second - first
        if value != value:
            why = "it is infinite for both models" if first == second else undefined(query)
            found[at] = Difference(without(NAN, why))
        elif not models[0].table.n:
            found[at] = Difference(without(value, NO_WEIGHT))
        elif share := _of_shares(joint, (a, b), models, query, value, confidence):
            found[at] = share
        elif average := as_average(query):
            one, other = (support(average, model) for model in models)
            figures[at] = Figure(query, value, one.shared_with(other))
        else:
            figures[at] = Figure(query, value)
    if figures:
        drawn = _drawn(Cells(joint, [a, b]), models, list(figures.values()), confidence.level)
        found.update(zip(figures, drawn, strict=True))
    return [found[at] for at in range(len(queries))]


def _of_shares(
    joint: View,
    names: Sequence[str],
    models: Sequence[AgainstRest],
    query: Query,
    value: float,
    confidence: Confidence,
) -> Difference | None:
    """Where the figure is a proportion of the same rows for both models."""
    if query.place is not None or query.average:
        kinds = outcome_marks(query)
        if kinds is None or not rests_on_actual(kinds):
            return None
    first, second = (
        cell_marks(query, joint.actual, joint.predicted[name], model.table.joins)
        for name, model in zip(names, models, strict=True)
    )
    if first is None or second is None or not np.array_equal(first.among, second.among):
        return None
    shares, p = paired_shares(joint, first.hits, second.hits, first.among, confidence)
    return Difference(restated(shares.at(0), value, (-1, 1)), float(p[0]))


def _drawn(
    cells: Cells, models: Sequence[AgainstRest], figures: Sequence[Figure], level: float
) -> list[Difference]:
    first, second = (
        Judge(model.table, cells.actual, predicted, cells.present)
        for model, predicted in zip(models, cells.predicted, strict=True)
    )

    def evaluate(some: Sequence[Figure], mass: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return second(some, mass) - first(some, mass)

    estimates = drawn_intervals(cells, figures, evaluate, level)
    # The test is of the figures as they are reported, whatever classes they rest on.
    reported = [figure._replace(support=None) for figure in figures]
    first.joins = second.joins = first.joins | second.joins
    p = swap_p(cells, lambda mass: evaluate(reported, mass)).tolist()
    return [Difference(*pair) for pair in zip(estimates, p, strict=True)]


def class_differences(
    view: View, a: str, b: str, query: Query, confidence: Confidence
) -> tuple[Estimates, Floats]:
    """For every class, the change in a proportion of its actual rows, such as recall; and p."""
    marks = outcome_marks(query)
    if marks is None or marks.among.nonzero()[0].tolist() != [TP, FN]:
        raise ValueError(f"{query.metric.name} is not a proportion of a class's actual rows")
    joint = view.summed([a, b], clusters=True)
    first, second = (
        np.where(joint.predicted[name] == joint.actual, marks.hits[TP], marks.hits[FN])
        for name in (a, b)
    )
    changes, p = paired_shares(joint, first, second, None, confidence, joint.actual, joint.size)
    return withheld(changes, np.isnan(changes.value), undefined(query)), p


def holm(p: Sequence[float]) -> list[float]:
    """P values adjusted for having made all these tests. NaN is no test."""
    order = sorted((at for at, one in enumerate(p) if one == one), key=p.__getitem__)
    adjusted, highest = list(p), 0.0
    for rank, at in enumerate(order):
        adjusted[at] = highest = min(max(highest, (len(order) - rank) * p[at]), 1.0)
    return adjusted
