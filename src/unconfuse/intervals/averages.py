"""The delta method for MCC, kappa and averages over classes, in time linear in the cells.

These depend on a table only through each class's outcomes, so a row's influence is a term for its
actual class plus one for its prediction. Classes lie on the first axis, and groups may follow.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unconfuse.intervals.delta import Expansion, Neighbourhood, row_weight
from unconfuse.intervals.proportions import (
    FN,
    FP,
    POSITIVE,
    TN,
    TP,
    UNANSWERED,
    UNANSWERED_POSITIVE,
    as_outcomes,
    outcome_marks,
)
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.tally.arrays import Array, Bools, Codes, Floats

SMALL_CLASSES = "too many of the classes have too few rows"
#: An average gets an interval only if this share of it rests on classes that the rows tell of.
LEAST_KNOWN = 0.5
#: The sum over the first axis, without the overhead of `sum`.
add = np.add.reduce
_OF_MARGINS = ("mcc", "kappa", "balanced_accuracy")


class Linear(NamedTuple):
    """A metric near a table with pseudo-counts, as a sum of each row's influence."""

    value: Floats
    #: The influence of a unit of weight in some cells, from their actual and predicted classes.
    influence: Callable[[Codes, Codes], Floats]
    #: For each class: the influence of a right row, and the mean and variance of a wrong one's.
    right: Floats
    wrong: Floats
    wrong_variance: Floats
    bias: Floats | float = 0.0
    #: Variance that the influences do not show.
    hidden: Floats | float = 0.0
    #: The share of an average that `value` stands for. The rest of it may have any value.
    known: Floats | float = 1.0


def is_of_outcomes(query: Query) -> bool:
    """Whether `Margins.linear` can take it."""
    return query.class_index is not None or bool(query.average) or query.metric.name in _OF_MARGINS


class Margins:
    """Each class's outcomes, with `rows` right rows and as many wrong ones spread over `present`.

    `weight` and `squares` are by kinds of outcome and classes. `sightings` counts the rows, or
    else the clusters, that are actually of each class. With no `rows` it is the plain delta
    method, which makes no allowance for small classes either.
    """

    @np.errstate(all="ignore")
    def __init__(
        self,
        weight: Array,
        squares: Array,
        sightings: Array,
        present: Bools,
        joins: Bools,
        rows: float,
        design_effect: float = 1.0,
    ) -> None:
        self._seen, self._seen_squares = weight.astype(float), squares.astype(float)
        self._sightings, self.present, self._joins = sightings, present, joins
        self.count, self._is_plain = present.sum(axis=0), not rows
        unit = row_weight(*(one[POSITIVE].sum(axis=0) for one in (self._seen, self._seen_squares)))
        unit = unit * design_effect
        #: The weight of each class's added right rows, which is that of its wrong ones.
        self.added = present * unit * (rows / self.count)
        self.added_squares = self.added * unit
        self._weight = self._seen + self._as_outcomes(self.added)
        self._squares = self._seen_squares * design_effect + self._as_outcomes(self.added_squares)
        self._neighbourhoods: dict[bool, Neighbourhood] = {}
        self._expansions: dict[object, Expansion] = {}
        self._terms: dict[object, tuple[Array, ...]] = {}

    def _as_outcomes(self, added: Floats) -> Floats:
        others = added.sum(axis=0) - added
        alarms = others * self.present / np.maximum(self.count - 1, 1)
        return np.array([added, added, alarms, 2 * others - alarms, 0 * added, 0 * added])

    @np.errstate(all="ignore")
    def linear(self, query: Query) -> Linear:
        linear = self._adjusted(query)
        return linear._replace(bias=0.0, hidden=0.0) if self._is_plain else linear

    def _adjusted(self, query: Query) -> Linear:
        name = query.metric.name
        if query.class_index is not None:
            expansion = self._expanded(query)
            chosen = np.arange(len(self.present)) == query.class_index
            value, _, bias, bend = (part[..., query.class_index] for part in expansion)
            slopes = np.where(chosen, expansion.influence, 0)
            return self._linear(value, slopes, 0 if query.metric.smooth else bias, bend)
        if query.average == "micro":
            return self._pooled(query)
        if query.average:
            return self._mean(query, self._joins)
        if name == "balanced_accuracy":
            recall = Query(lookup("recall"), None, "macro")
            return self._mean(recall, self._joins & (self._sightings > 0))
        return self._agreement(is_mcc=name == "mcc")

    def is_smooth(self, query: Query) -> bool:
        """Whether to take a metric's derivatives at the table itself, and not over a range."""
        return query.metric.smooth or self._is_plain

    def _expanded(self, query: Query) -> Expansion:
        """Of each class's own value, which its macro and weighted averages share."""
        key, smooth = (query.metric.name, repr(query.parameters)), self.is_smooth(query)
        if smooth not in self._neighbourhoods:
            self._neighbourhoods[smooth] = Neighbourhood(self._weight, self._squares, smooth=smooth)
        if key not in self._expansions:
            self._expansions[key] = self._neighbourhoods[smooth].expand(class_formula(query))
        return self._expansions[key]

    def _pooled(self, query: Query) -> Linear:
        weight, squares = ((one * self._joins).sum(axis=1) for one in (self._weight, self._squares))
        around = Neighbourhood(weight, squares, smooth=self.is_smooth(query))
        value, influence, bias, bend = around.expand(class_formula(query))
        return self._linear(value, influence[:, None] * self._joins, bias, bend)

    def _mean(self, query: Query, joins: Bools) -> Linear:
        key = (query.metric.name, repr(query.parameters), joins is self._joins)
        if key not in self._terms:
            self._terms[key] = self._terms_of_mean(query, joins)
        known, values, slopes, bias, hidden = self._terms[key]
        is_weighted = query.average == "weighted"
        if is_weighted:
            sizes, rows = self._positives
            sizes, share = sizes * known, add(rows * known) / add(rows * joins)
        else:
            sizes = known * 1.0
            share = add(sizes) / (self._classes if joins is self._joins else self._counted(joins))
        total = add(sizes)
        parts = sizes / total
        value = add(parts * values)
        slopes = slopes * parts
        if is_weighted:
            slopes[POSITIVE] += (values - value) * known / total
        linear = self._linear(value, slopes, add(parts * bias), add(parts * parts * hidden))
        return linear._replace(known=share)

    def _terms_of_mean(self, query: Query, joins: Bools) -> tuple[Array, ...]:
        """Which classes are known, with their values, slopes, biases and hidden variances."""
        seen = query.of(as_outcomes(self._seen))
        known = joins & ~np.isnan(seen) & ((self._sightings > 0) | (seen != query.metric.worst))
        values, slopes, bias, bend = (np.where(known, part, 0) for part in self._expanded(query))
        if self._is_plain:
            values, known = np.where(known, values, query.metric.worst or 0), joins
        many = self.count > 2
        if np.count_nonzero(many):
            bend = bend + many * self._lost_variance(query, slopes)
        return known, values, slopes, bias * (many | (not query.metric.smooth)), bend

    @cached_property
    def _positives(self) -> tuple[Floats, Floats]:
        """Each class's weight, with the pseudo-counts and without."""
        return add(self._weight[POSITIVE]), add(self._seen[POSITIVE])

    def _lost_variance(self, query: Query, slopes: Floats) -> Floats:
        """Bessel's correction for each class. One row shows no variance, and may have the most."""
        marks = outcome_marks(query)
        kinds = marks.among if marks else POSITIVE
        size = self._seen[kinds].sum(axis=0) ** 2 / self._seen_squares[kinds].sum(axis=0)
        size = np.fmax(size if kinds[TN] or not kinds[FN] else np.fmin(size, self._sightings), 1)
        least, most = query.metric.bounds
        variance = (self._squares * slopes * slopes).sum(axis=0)
        alone = np.maximum(2 - size, 0) * (most - least) ** 2 / 4
        lost: Floats = variance / np.maximum(size - 1, 1) + alone
        return lost

    def _counted(self, joins: Bools) -> Floats:
        """The classes that join, and Chao's estimate of the others that the sample missed."""
        none, once, twice = (add(joins & (self._sightings == times)) for times in range(3))
        unseen = np.maximum(once * (once - 1) / (2 * (twice + 1)) - none, 0)
        counted: Floats = add(joins) + (0 if self._is_plain else unseen)
        return counted

    @cached_property
    def _classes(self) -> Floats:
        return self._counted(self._joins)

    def _agreement(self, *, is_mcc: bool) -> Linear:
        """Both are a covariance over a scale, whose derivatives are known in closed form."""
        n = self._weight[POSITIVE].sum(axis=(0, 1))
        tp, fn, fp = as_outcomes(self._weight / n)[:3]
        actual, predicted, errors = tp + fn, tp + fp, fn.sum(axis=0)
        silent = np.maximum(errors - fp.sum(axis=0), 0)
        disagreement = (actual * (1 - predicted)).sum(axis=0)
        if is_mcc:
            rows = (actual * (1 - actual)).sum(axis=0)
            columns = (predicted * (1 - predicted)).sum(axis=0) + silent * (1 - silent)
            scale = np.sqrt(rows * columns)
            value = (disagreement - errors) / scale
            by_row = value * scale * actual / rows - predicted
            by_column = value * scale * predicted / columns - actual
            by_silence = value * scale * silent / columns
        else:
            scale, value = disagreement, 1 - errors / disagreement
            by_row, by_column, by_silence = (value - 1) * predicted, (value - 1) * actual, 0 * value
        mean = 1 - errors + (actual * by_row + predicted * by_column).sum(axis=0)
        by_row = by_row - mean - silent * by_silence
        terms = by_row + by_column + 1, by_row, by_column, by_row + by_silence
        return self._from_terms(value, *(term / scale / n for term in terms))

    def _linear(
        self, value: Floats, slopes: Floats, bias: Floats | float, hidden: Floats
    ) -> Linear:
        """From the derivatives by kinds of outcome. A row is a negative to every other class."""
        own = slopes[:TN] - slopes[TN]
        negative = add(slopes[TN])
        silent = slopes[UNANSWERED_POSITIVE] - slopes[UNANSWERED] + add(slopes[UNANSWERED])
        found = self._from_terms(value, own[TP] + negative, own[FN] + negative, own[FP], silent)
        return Linear(*found[:5], bias, hidden)

    def _from_terms(
        self, value: Floats, right: Floats, missed: Floats, alarm: Floats, silent: Floats
    ) -> Linear:
        def influence(actual: Codes, predicted: Codes) -> Floats:
            answered = np.minimum(predicted, len(right) - 1)
            result = missed[actual]
            result += alarm[answered]
            for cells, terms in ((predicted == actual, right), (predicted > answered, silent)):
                result[cells] = terms[actual[cells]]
            return result

        others, alarms = np.maximum(self.count - 1, 1), alarm * self.present
        squared = alarms * alarms
        mean = (add(alarms) - alarms) / others
        variance = (add(squared) - squared) / others - mean * mean
        return Linear(value, influence, right, missed + mean, np.maximum(variance, 0))

    def added_variance(self, linear: Linear) -> Floats:
        """That of the pseudo-counts."""
        squared = linear.right**2 + linear.wrong**2 + linear.wrong_variance
        variance: Floats = add(self.added_squares * squared)
        return variance


def class_formula(query: Query) -> Callable[[Floats], Floats]:
    """The query's metric, from weights by kinds of outcome."""
    return lambda weight: query.of_class(as_outcomes(weight))


def wald_limits(
    query: Query, linear: Linear, variance: Floats, t: Floats | float
) -> tuple[Floats, Floats]:
    """One end moves out by the bias, and classes that the rows do not tell of take any value."""
    least, most = query.metric.bounds
    half, known = t * np.sqrt(variance + linear.hidden), linear.known
    low = np.maximum(linear.value - half - np.maximum(linear.bias, 0), least)
    high = np.minimum(linear.value + half - np.minimum(linear.bias, 0), most)
    if np.isinf(most - least):
        return low, high
    return known * low + (1 - known) * least, known * high + (1 - known) * most
