"""Two models on the same rows: differences with their intervals and p values."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np

from unconfuse.intervals import delta
from unconfuse.intervals.against_rest import AgainstRest, against_rest
from unconfuse.intervals.estimate import NAN, Confidence, Difference, Estimate, Estimates
from unconfuse.intervals.means import withheld
from unconfuse.intervals.paired_proportions import agreeing, kosinski_p, of_counts, paired_shares
from unconfuse.intervals.proportions import (
    FN,
    FP,
    POSITIVE,
    TN,
    TP,
    UNANSWERED_POSITIVE,
    ShareCells,
    cell_marks,
    outcome_marks,
    rests_on_actual,
)
from unconfuse.intervals.reasons import (
    NO_WEIGHT,
    explained,
    restated,
    undefined,
    withheld_for_masks,
    without,
)
from unconfuse.intervals.studentised import Contrast, products
from unconfuse.intervals.survey import is_plain
from unconfuse.intervals.whole_table import Smoothed
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.tally.arrays import Floats, Ints
from unconfuse.tally.view import View

#: The names of models `a` and `b`.
ModelPair = tuple[str, str]
#: Each class's outcomes under a model, for a view that holds only the rows that are positive.
Tables = Callable[[str], AgainstRest]

KOSINSKI = "kosinski"


@withheld_for_masks
def pair_differences(
    view: View, pairs: Sequence[ModelPair], queries: Sequence[Query], confidence: Confidence
) -> dict[ModelPair, list[Difference]]:
    """Pairs that are asked together share each model's work, and none changes another's result."""
    joint = _joint(view, pairs)
    comparisons: dict[int | None, _PairedAnswers] = {}
    found = []
    for query in queries:
        index = None if view.size == 2 else query.class_index
        if index not in comparisons:
            cells = joint if index is None else against_rest(joint, index)
            comparisons[index] = _PairedAnswers(cells, confidence)
        asked = query if index is None else query._replace(class_index=1)
        found.append(comparisons[index].differences(asked, pairs))
    return {pair: [one[pair] for one in found] for pair in pairs}


@withheld_for_masks
def pair_ratios(
    view: View, pairs: Sequence[ModelPair], query: Query, confidence: Confidence
) -> dict[ModelPair, Estimate]:
    """`b` divided by `a`, for a metric that is a ratio. The p of its difference is this ratio's."""
    assert query.class_index is not None
    comparison = _PairedAnswers(against_rest(_joint(view, pairs), query.class_index), confidence)
    query = query._replace(class_index=1)
    values = comparison.values(query)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = {(a, b): float(np.divide(values[b], values[a])) for a, b in pairs}
    contrast = Contrast(comparison.joint, comparison.smoothed, query, pairs, confidence)
    found = contrast.ratios(np.array(list(ratios.values())))[0].each()
    return {
        pair: without(NAN, undefined(query)) if isnan(one.value) else one
        for pair, one in zip(ratios, found, strict=True)
    }


def _joint(view: View, pairs: Sequence[ModelPair]) -> View:
    return view.summed(list({name: None for pair in pairs for name in pair}), clusters=True)


class _PairedAnswers:
    """Several models' answers to the same rows."""

    def __init__(self, joint: View, confidence: Confidence) -> None:
        self.joint, self.confidence = joint, confidence
        self.models = {name: AgainstRest(joint.model(name)) for name in joint.predicted}

    @cached_property
    def smoothed(self) -> dict[str, Smoothed]:
        """Bonett and Price's pseudo-counts: one row that each model alone gets wrong."""
        rows = delta.pseudo_rows(self.confidence) / 2
        present = np.ones(2, bool) if self.joint.size == 2 else None
        return {name: Smoothed(model, rows, present) for name, model in self.models.items()}

    def values(self, query: Query) -> dict[str, float]:
        return {name: float(query.on(model.table)) for name, model in self.models.items()}

    def differences(self, query: Query, pairs: Sequence[ModelPair]) -> dict[ModelPair, Difference]:
        values, has_weight = self.values(query), self.joint.measures.weight_or_rows.any()
        found: dict[ModelPair, Difference] = {}
        changes: dict[ModelPair, float] = {}
        for a, b in pairs:
            value = values[b] - values[a]
            if isnan(value):
                why = "it is infinite for both models" if values[a] == values[b] else None
                found[a, b] = Difference(without(NAN, why or undefined(query)))
            elif not has_weight:
                found[a, b] = Difference(without(value, NO_WEIGHT))
            else:
                changes[a, b] = value
        found |= self._of_shares(query, changes)
        if rest := [pair for pair in changes if pair not in found]:
            before, after = np.array([[values[name] for name in pair] for pair in rest]).T
            estimates, p = self._studentised(query, rest, before, after)
            found.update(zip(rest, map(Difference, estimates.each(), p.tolist()), strict=True))
        return found

    def _marks(self, query: Query) -> dict[str, ShareCells]:
        """The cells behind each model's value, where that is a proportion of rows."""
        joint = self.joint
        return {
            name: marks
            for name, model in self.models.items()
            if (marks := cell_marks(query, joint.actual, joint.predicted[name], model.table.joins))
        }

    def _of_shares(
        self, query: Query, changes: Mapping[ModelPair, float]
    ) -> dict[ModelPair, Difference]:
        """For the pairs whose metric is a proportion of the same rows for both models."""
        kinds = None
        if query.class_index is not None or query.average:
            kinds = outcome_marks(query)
            if kinds is None or not rests_on_actual(kinds):
                return {}
        marks, joint = self._marks(query), self.joint
        among = {name: np.packbits(one.among).tobytes() for name, one in marks.items()}
        pairs = [(a, b) for a, b in changes if a in among and among[a] == among.get(b)]
        if not pairs:
            return {}
        if is_plain(joint):
            (a, b), rows = _indices(list(marks), pairs), joint.measures.rows
            hits = [one.hits for one in marks.values()]
            n = np.array([rows @ one.among for one in marks.values()])
            both = products(np.array(hits), rows)
            counts = np.array([both[b, b] - both[a, b], both[a, a] - both[a, b], n[a]])
            shares, p = of_counts(counts, self.confidence)
            results = list(zip(shares.each(), p.tolist(), strict=True))
        else:
            units: dict[str, Any] = dict.fromkeys(marks, np.inf)
            if kinds and query.class_index is not None:
                own = np.array([query.class_index])
                units = {name: self.models[name].least_units(kinds, own) for name in marks}
            each = (
                paired_shares(
                    joint, marks[a].hits, *marks[b], self.confidence, most=min(units[a], units[b])
                )
                for a, b in pairs
            )
            results = [(shares.at(0), float(p[0])) for shares, p in each]
        return {
            pair: Difference(restated(estimate, changes[pair], (-1, 1)), p)
            for pair, (estimate, p) in zip(pairs, results, strict=True)
        }

    def _studentised(
        self, query: Query, pairs: Sequence[ModelPair], before: Floats, after: Floats
    ) -> tuple[Estimates, Floats]:
        level = self.confidence.level
        contrast = Contrast(self.joint, self.smoothed, query, pairs, self.confidence)
        if query.metric.ratio:
            return contrast.ratio_differences(before, after)
        estimates, p = contrast.differences(after - before)
        kinds = None if query.class_index is None else outcome_marks(query)
        among = kinds.among.nonzero()[0].tolist() if kinds else None
        if among not in ([TP, FP], [FN, TN]) or not is_plain(self.joint):
            return estimates, p
        marks, rows = self._marks(query), self.joint.measures.rows
        a, b = _indices(list(marks), pairs)
        hits, size = (
            products(np.array(part), rows) * 1.0 for part in zip(*marks.values(), strict=True)
        )
        own = np.array([a, b])
        p = kosinski_p(hits[own, own], size[own, own], hits[a, b], size[a, b])
        return agreeing(estimates._replace(method=KOSINSKI), p, level), p


def _indices(names: list[str], pairs: Sequence[ModelPair]) -> Ints:
    return np.array([[names.index(name) for name in pair] for pair in pairs]).T


@withheld_for_masks
def class_changes(
    view: View, pairs: Sequence[ModelPair], confidence: Confidence, tables: Tables | None = None
) -> dict[ModelPair, tuple[Ints, Ints, Estimates, Floats]]:
    """For each pair, by class: the rows fixed, the rows broken, the change in recall, and its p."""
    order = np.argsort(view.actual, kind="stable")
    actual, rows, size = view.actual[order], view.measures.rows[order], view.size
    classes, starts = np.unique(actual, return_index=True)
    names = {name for pair in pairs for name in pair}
    right = {name: view.predicted[name][order] == actual for name in names}

    def total(amounts: Ints) -> Ints:
        sums = np.zeros(size, np.int64)
        sums[classes] = np.add.reduceat(amounts, starts)
        return sums

    found = {name: total(rows * one) for name, one in right.items()}
    both = np.array([total(rows * (right[a] & right[b])) for a, b in pairs])
    broken, fixed = (np.array([found[pair[side]] for pair in pairs]) - both for side in (0, 1))
    recall = Query(lookup("recall"))
    if not is_plain(view):
        results = [class_differences(view, *pair, recall, confidence, tables) for pair in pairs]
    else:
        counts = np.array([fixed, broken, np.broadcast_to(total(rows), both.shape)])
        every, p = of_counts(counts.reshape(3, -1), confidence)
        parts = [slice(start, start + size) for start in range(0, both.size, size)]
        results = [(explained(every.take(part), recall), p[part]) for part in parts]
    return {pair: (fixed[at], broken[at], *results[at]) for at, pair in enumerate(pairs)}


@withheld_for_masks
def class_differences(
    view: View, a: str, b: str, query: Query, confidence: Confidence, tables: Tables | None = None
) -> tuple[Estimates, Floats]:
    """For every class, the change in a proportion of its actual rows, such as recall; and p."""
    marks = outcome_marks(query)
    if (
        marks is None
        or (marks.among != POSITIVE).any()
        or marks.hits[FN] != marks.hits[UNANSWERED_POSITIVE]
    ):
        raise ValueError(f"{query.metric.name} is not a proportion of a class's actual rows")
    joint = view.summed([a, b], clusters=True)
    first, second = (
        np.where(joint.predicted[name] == joint.actual, marks.hits[TP], marks.hits[FN])
        for name in (a, b)
    )
    every = np.arange(joint.size)
    tables = tables or (lambda model: AgainstRest(joint.model(model)))
    before, after = (tables(model).least_units(marks, every) for model in (a, b))
    most, actual = np.fmin(before, after), joint.actual
    changes, p = paired_shares(joint, first, second, None, confidence, actual, joint.size, most)
    return withheld(changes, np.isnan(changes.value), undefined(query)), p


def holm(p: Sequence[float]) -> list[float]:
    """P values adjusted for having made all these tests. NaN is no test."""
    order = sorted((at for at, one in enumerate(p) if not isnan(one)), key=p.__getitem__)
    adjusted, highest = list(p), 0.0
    for rank, at in enumerate(order):
        adjusted[at] = highest = min(max(highest, (len(order) - rank) * p[at]), 1.0)
    return adjusted
