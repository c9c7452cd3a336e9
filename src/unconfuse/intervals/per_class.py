"""Intervals for figures of one class against the rest."""

from collections.abc import Sequence

import numpy as np

from unconfuse.intervals import delta, ratios
from unconfuse.intervals.against_rest import AgainstRest
from unconfuse.intervals.averages import class_formula
from unconfuse.intervals.distributions import critical
from unconfuse.intervals.estimate import Confidence, Estimates
from unconfuse.intervals.means import mean_intervals, withheld
from unconfuse.intervals.proportions import POSITIVE, TN, ShareCells, as_f1, is_f1, outcome_marks
from unconfuse.intervals.reasons import UNSTABLE, explained
from unconfuse.intervals.survey import is_plain, squares
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Floats, Ints

_SHARES_AT_ONCE = 1000
RARE_CLASS = "it is divided by the class's share, which so few rows overstate"


def for_classes(
    classes: AgainstRest, queries: Sequence[Query], indices: Ints, confidence: Confidence
) -> list[Estimates]:
    outcomes = classes.outcomes(indices)
    values = [
        query.for_each_class(classes.table)[indices]
        if query.metric.needs_rows
        else query.of_class(outcomes)
        for query in queries
    ]
    shares = _shares(classes, list(map(outcome_marks, queries)), indices, confidence)
    return [
        explained(_interval(classes, query, indices, value, share, confidence), query)
        for query, value, share in zip(queries, values, shares, strict=True)
    ]


def _shares(
    classes: AgainstRest, marks: Sequence[ShareCells | None], indices: Ints, confidence: Confidence
) -> list[Estimates | None]:
    """Plain proportions of a few classes go in one array, which takes no longer than one alone."""
    some = list(filter(None, marks))
    if not (some and is_plain(classes.view) and len(indices) <= _SHARES_AT_ONCE):
        return [one and mean_intervals(classes.means(one, indices), confidence) for one in marks]
    stacked = ShareCells._make(map(np.array, zip(*some, strict=True)))
    every = mean_intervals(classes.means(stacked, indices), confidence)
    assert every.rows is not None
    flags = [None] * len(some) if every.corrected is None else list(every.corrected)
    each = (
        Estimates(value, low, high, every.method, {}, rows, corrected=corrected)
        for value, low, high, rows, corrected in zip(*every[:3], every.rows, flags, strict=True)
    )
    return [one and next(each) for one in marks]


def _interval(
    classes: AgainstRest,
    query: Query,
    indices: Ints,
    value: Floats,
    shares: Estimates | None,
    confidence: Confidence,
) -> Estimates:
    blank, everywhere = Estimates(value, value, value, None), np.ones(len(value), bool)
    if query.metric.no_interval:
        return withheld(blank, everywhere, query.metric.no_interval)
    if shares and not (confidence.is_classic and is_f1(query)):
        return holding(as_f1(shares) if is_f1(query) else shares, value)
    if delta.has_few(classes.cluster_count):
        return withheld(blank, everywhere, delta.FEW_CLUSTERS)
    if query.metric.ratio:
        return holding(_ratio(classes, query, indices, value, confidence), value)
    low, high = _delta_limits(classes, query, indices, confidence)
    estimates = holding(Estimates(value, low, high, delta.method_name(query, confidence)), value)
    estimates = withheld(estimates, np.isnan(low) | np.isnan(high), UNSTABLE)
    if least := query.metric.least_rows:
        return withheld(estimates, classes.sightings[indices] < least, RARE_CLASS)
    return estimates


def _ratio(
    classes: AgainstRest, query: Query, indices: Ints, value: Floats, confidence: Confidence
) -> Estimates:
    ratio = query.metric.ratio
    assert ratio
    counts = np.array(ratio.counts(classes.as_counts(indices)))
    limits = ratios.odds_ratio if ratio.of_odds else ratios.risk_ratio
    if classes.view.cluster:
        counts = counts / _further_effect(classes, query, indices, counts, confidence.level)
    low, high = limits(counts, confidence)
    if confidence.is_classic:
        method = ratios.WOOLF if ratio.of_odds else ratios.LOG
        return withheld(Estimates(value, low, high, method), np.isnan(low), ratios.EMPTY_CELL)
    corrected = None
    if confidence.method is None and (counts < 1.5).any():
        lower, upper = limits(counts, confidence._replace(method="wilson"))
        corrected = (low < lower) | (high > upper)
    return Estimates(value, low, high, ratios.METHOD, corrected=corrected)


@np.errstate(all="ignore")
def _further_effect(
    classes: AgainstRest, query: Query, indices: Ints, counts: Floats, level: float
) -> Floats:
    """By how much more a ratio's effective counts shrink in clusters.

    Each side's own size allows neither for clusters that are hard on both sides, nor for t.
    """
    weight, formula = classes.measures_of(indices).weight_or_rows * 1.0, class_formula(query)
    around = delta.Neighbourhood(weight, weight, smooth=True)
    assert classes.clusters is not None
    assert query.metric.ratio
    robust = classes.clusters.class_scatter(
        around.expand(lambda some: np.log(formula(some))).influence, indices
    )
    apart = ratios.log_variance(counts, is_odds=query.metric.ratio.of_odds)
    t = critical(level, delta.degrees_of_freedom(classes.cluster_count))
    effect: Floats = np.fmax(robust / apart, 1) * (t / critical(level)) ** 2
    return effect


def holding(estimates: Estimates, value: Floats) -> Estimates:
    """With the metric's own value, which is never left outside its interval."""
    return estimates._replace(
        value=value, low=np.minimum(estimates.low, value), high=np.maximum(estimates.high, value)
    )


@np.errstate(all="ignore")
def _delta_limits(
    classes: AgainstRest, query: Query, indices: Ints, confidence: Confidence
) -> tuple[Floats, Floats]:
    """Each class has a two-by-two table of its own, with one pseudo-count in each cell."""
    measures, classic = classes.measures_of(indices), confidence.is_classic
    smooth = query.metric.smooth or classic
    seen, seen_squares = measures.weight_or_rows * 1.0, squares(measures) * 1.0
    sides = (np.array([~POSITIVE, POSITIVE]) @ one for one in (seen, seen_squares))
    unit = delta.row_weight(*sides)[POSITIVE * 1] * classes.design_effect
    added = unit * (delta.pseudo_rows(confidence) / 2)
    added[TN + 1 :] = 0
    weight, square = seen + added, seen_squares + added * unit
    total, of_outcomes = seen.sum(axis=0), class_formula(query)

    def formula(some: Floats) -> Floats:
        return of_outcomes(some if query.metric.scale_free else some * (total / some.sum(axis=0)))

    expansion = delta.Neighbourhood(weight, square, smooth=smooth).expand(formula)
    excess: Floats | float = 0.0
    if clusters := classes.clusters:
        influence = expansion.influence - (expansion.influence * seen).sum(axis=0) / total
        independent = (seen_squares * expansion.influence**2).sum(axis=0)
        excess = delta.cluster_excess(
            clusters.class_scatter(influence, indices), independent, clusters.count
        )
    t = critical(confidence.level, delta.degrees_of_freedom(classes.cluster_count))
    low, high = delta.limits(
        formula, weight, square, expansion, excess, t, smooth=smooth, classic=classic
    )
    return low.clip(*query.metric.bounds), high.clip(*query.metric.bounds)
