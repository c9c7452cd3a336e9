"""Intervals for figures of one class against the rest."""

from collections.abc import Sequence

import numpy as np

from unconfuse.inference import draws, ratios
from unconfuse.inference.against_rest import AgainstRest
from unconfuse.inference.design import is_plain
from unconfuse.inference.ends import drawn_ends
from unconfuse.inference.estimate import NAN, Confidence, Estimates
from unconfuse.inference.means import mean_intervals, withheld
from unconfuse.inference.reasons import UNSTABLE, explained
from unconfuse.inference.shares import Marks, as_f1, is_f1, outcome_marks
from unconfuse.inference.traits import (
    OF_THE_SAMPLE,
    RARE_CLASS,
    is_of_the_sample,
    is_sturdy,
    least_rows,
)
from unconfuse.metrics.query import Query
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Floats, Ints
from unconfuse.threads import blocks

_CLASSES_AT_ONCE = 32
_SHARES_AT_ONCE = 1000
_RATIOS = ("lr_positive", "lr_negative", "dor")


def for_classes(
    classes: AgainstRest, queries: Sequence[Query], places: Ints, confidence: Confidence
) -> list[Estimates]:
    outcomes = classes.outcomes(places)
    values = [
        query.for_each_class(classes.table)[places]
        if query.metric.needs_rows
        else query.of_class(outcomes)
        for query in queries
    ]
    shares = _shares(classes, list(map(outcome_marks, queries)), places, confidence)
    found = [
        _without_draws(classes, query, places, value, share, confidence)
        for query, value, share in zip(queries, values, shares, strict=True)
    ]
    rest = [(queries[at], values[at]) for at, one in enumerate(found) if one is None]
    drawn = iter(_drawn(classes, rest, places, confidence) if rest else ())
    return [explained(one or next(drawn), query) for one, query in zip(found, queries, strict=True)]


def _shares(
    classes: AgainstRest, marks: Sequence[Marks | None], places: Ints, confidence: Confidence
) -> list[Estimates | None]:
    """Plain proportions of a few classes go in one array, which takes no longer than one alone."""
    some = list(filter(None, marks))
    if not (some and is_plain(classes.view) and len(places) <= _SHARES_AT_ONCE):
        return [one and mean_intervals(classes.means(one, places), confidence) for one in marks]
    stacked = Marks._make(map(np.array, zip(*some, strict=True)))
    every = mean_intervals(classes.means(stacked, places), confidence)
    assert every.rows is not None
    each = (
        Estimates(value, low, high, every.method, {}, rows)
        for value, low, high, rows in zip(*every[:3], every.rows, strict=True)
    )
    return [one and next(each) for one in marks]


def _without_draws(
    classes: AgainstRest,
    query: Query,
    places: Ints,
    value: Floats,
    shares: Estimates | None,
    confidence: Confidence,
) -> Estimates | None:
    if is_of_the_sample(query.metric):
        return withheld(
            Estimates(value, value, value, None), np.ones(len(value), bool), OF_THE_SAMPLE
        )
    if shares:
        return _holding(as_f1(shares) if is_f1(query) else shares, value)
    if query.metric.name not in _RATIOS or classes.view.cluster:
        return None
    return _holding(
        Estimates(value, *_ratio(classes, query, places, confidence), ratios.METHOD), value
    )


def _ratio(
    classes: AgainstRest, query: Query, places: Ints, confidence: Confidence
) -> tuple[Floats, Floats]:
    c = classes.as_counts(places)
    counts = np.array([c.tp, c.fn, c.fp + c.unanswered, c.tn])
    if query.metric.name == "lr_negative":
        counts = counts[[1, 0, 3, 2]]
    limits = ratios.odds_ratio if query.metric.name == "dor" else ratios.risk_ratio
    return limits(counts, confidence)


def _holding(estimates: Estimates, value: Floats) -> Estimates:
    """With the metric's own value, which rounding must not leave outside its interval."""
    return estimates._replace(
        value=value, low=np.minimum(estimates.low, value), high=np.maximum(estimates.high, value)
    )


def _drawn(
    classes: AgainstRest,
    asked: Sequence[tuple[Query, Floats]],
    places: Ints,
    confidence: Confidence,
) -> list[Estimates]:
    """Every class has draws of its own, which do not depend on the classes asked with it."""
    chosen, sets = classes.alike(places)
    ends = np.full((len(asked), 2, len(chosen)), NAN)
    total = float(classes.table.n)
    few = False
    for block in blocks(slice(0, len(chosen) if total else 0), _CLASSES_AT_ONCE):
        urns = [classes.urn(place) for place in chosen[block].tolist()]
        if few := urns[0].has_few_clusters:
            break
        count = draws.ENOUGH_FOR_QUANTILES if classes.are_many else urns[0].draws
        mass = np.stack([next(urn.masses(count)) for urn in urns], axis=1)
        mass *= total / mass.sum(axis=0)
        drawn, seen = Outcomes._make(mass), classes.outcomes(chosen[block])
        for (query, _), pair in zip(asked, ends, strict=True):
            figures = query.of_class(drawn)
            value, sturdy = query.of_class(seen), is_sturdy(query.metric)
            pair[:, block] = drawn_ends(value, figures, urns[0].tail(confidence.level), sturdy)
    results = []
    for (query, value), pair in zip(asked, ends, strict=True):
        low, high = pair[:, sets].clip(*query.metric.bounds)
        if query.metric.name in _RATIOS:
            # A prior of whole clusters swamps a small count, which the score interval does not.
            lower, upper = _ratio(classes, query, places, confidence)
            low, high = np.minimum(low, lower), np.maximum(high, upper)
        estimates = _holding(Estimates(value, low, high, draws.METHOD), value)
        rare = classes.sightings[places] < least_rows(query.metric)
        estimates = withheld(estimates, rare, RARE_CLASS)
        lost = np.isnan(low) | np.isnan(high)
        results.append(withheld(estimates, lost, draws.FEW_CLUSTERS if few else UNSTABLE))
    return results
