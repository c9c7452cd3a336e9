"""Two models on the same rows: differences with their intervals and p values."""

from collections.abc import Mapping, Sequence

import numpy as np

from unconfuse.inference.against_rest import AgainstRest, against_rest
from unconfuse.inference.averages import Supports, as_average
from unconfuse.inference.discordant import each_paired, paired_shares
from unconfuse.inference.estimate import NAN, Confidence, Difference, Estimates
from unconfuse.inference.means import withheld
from unconfuse.inference.reasons import NO_WEIGHT, restated, undefined, without
from unconfuse.inference.shares import FN, TP, cell_marks, outcome_marks, rests_on_actual
from unconfuse.inference.swaps import swap_p
from unconfuse.inference.tables import Cells, Figure, Judge, drawn_intervals
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Floats
from unconfuse.tally.view import View

#: The names of models `a` and `b`.
Models = tuple[str, str]


def pair_differences(
    view: View, pairs: Sequence[Models], queries: Sequence[Query], confidence: Confidence
) -> dict[Models, list[Difference]]:
    """Pairs that are asked together share each model's work, and none changes another's result."""
    joint = view.summed(list({name: None for pair in pairs for name in pair}), clusters=True)
    if view.size == 2:
        return _differences(joint, pairs, queries, confidence)
    found: dict[Models, dict[int, Difference]] = {pair: {} for pair in pairs}
    for place in {query.place for query in queries}:
        asked = {at: query for at, query in enumerate(queries) if query.place == place}
        if place is None:
            results = _differences(joint, pairs, list(asked.values()), confidence)
        else:
            of_one = [query._replace(place=1) for query in asked.values()]
            results = _differences(against_rest(joint, place), pairs, of_one, confidence)
        for pair, mine in results.items():
            found[pair].update(zip(asked, mine, strict=True))
    return _in_order(found)


def _in_order(found: Mapping[Models, Mapping[int, Difference]]) -> dict[Models, list[Difference]]:
    return {pair: [mine[at] for at in sorted(mine)] for pair, mine in found.items()}


def _differences(
    joint: View, pairs: Sequence[Models], queries: Sequence[Query], confidence: Confidence
) -> dict[Models, list[Difference]]:
    models = {name: AgainstRest(joint.model(name)) for name in joint.predicted}
    has_weight = joint.measures.mass.any()
    found: dict[Models, dict[int, Difference]] = {pair: {} for pair in pairs}
    rest: dict[Models, dict[int, float]] = {}
    for at, query in enumerate(queries):
        values = {name: float(query.on(model.table)) for name, model in models.items()}
        changes: dict[Models, float] = {}
        for a, b in pairs:
            value = values[b] - values[a]
            if value != value:
                same = values[a] == values[b]
                why = "it is infinite for both models" if same else undefined(query)
                found[a, b][at] = Difference(without(NAN, why))
            elif not has_weight:
                found[a, b][at] = Difference(without(value, NO_WEIGHT))
            else:
                changes[a, b] = value
        for pair, share in _of_shares(joint, models, query, changes, confidence).items():
            found[pair][at] = share
            del changes[pair]
        for pair, value in changes.items():
            rest.setdefault(pair, {})[at] = value
    supports = {name: Supports(model) for name, model in models.items()}
    for pair, mine in rest.items():
        known = [supports[name] for name in pair]
        figures = [_figure(queries[at], value, *known) for at, value in mine.items()]
        both = [models[name] for name in pair]
        results = _drawn(Cells(joint, pair), both, figures, confidence.level)
        found[pair].update(zip(mine, results, strict=True))
    return _in_order(found)


def _figure(query: Query, value: float, first: Supports, second: Supports) -> Figure:
    average = as_average(query)
    return Figure(query, value, average and first.of(average).shared_with(second.of(average)))


def _of_shares(
    joint: View,
    models: Mapping[str, AgainstRest],
    query: Query,
    changes: Mapping[Models, float],
    confidence: Confidence,
) -> dict[Models, Difference]:
    """For the pairs whose figure is a proportion of the same rows for both models."""
    if query.place is not None or query.average:
        kinds = outcome_marks(query)
        if kinds is None or not rests_on_actual(kinds):
            return {}
    marks = {
        name: cell_marks(query, joint.actual, joint.predicted[name], model.table.joins)
        for name, model in models.items()
    }
    shared = {
        (a, b): (first.hits, second.hits, first.among)
        for a, b in changes
        if (first := marks[a]) and (second := marks[b]) and (first.among == second.among).all()
    }
    results = each_paired(joint, shared.values(), confidence) if shared else ()
    return {
        pair: Difference(restated(estimate, changes[pair], (-1, 1)), p)
        for pair, (estimate, p) in zip(shared, results, strict=True)
    }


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
