"""The part of a report that sets groups side by side."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.inference.areas import roc_auc_interval
from unconfuse.inference.estimate import Confidence, Estimate, Estimates
from unconfuse.inference.gaps import SMALL, gaps, group_rates
from unconfuse.inference.intervals import intervals
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import Table
from unconfuse.summary.matrix import worst_first
from unconfuse.summary.model import Column, Folded, Gap, Group, GroupsSummary, Summary
from unconfuse.summary.settings import Settings
from unconfuse.summary.words import group_title
from unconfuse.tally.arrays import sum_by
from unconfuse.tally.labels import plain
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.spelling import Finder
from unconfuse.tally.table import GROUP, PREDICTED, Key
from unconfuse.tally.view import View

_RATES = ("recall", "fpr", "precision", "positive_rate")


def summarise_groups(
    view: View, settings: Settings, summarise: Callable[[View], Summary]
) -> GroupsSummary:
    groups, codes = view.group_codes()
    parts = cache(lambda: [part for _, part in view.by_group()])
    reference = reference_place(view, groups, settings.reference)
    positive, confidence = view.classes.positive, settings.confidence
    rates: dict[str, Column] = {}
    found: list[Gap] = []
    if view.predicted:
        names = ("accuracy",) if positive is None else _RATES
        queries = [Query(lookup(name), positive) for name in names]
        for query, estimates in zip(queries, group_rates(view, queries, confidence), strict=True):
            metric = query.metric
            rates[metric.name] = Column(metric.title, estimates, metric.better == "lower")
            found += [Gap(metric.name, *gap) for gap in gaps(estimates, reference, confidence)]
        pooled = intervals(view, queries, confidence)
    else:
        rates["roc_auc"] = Column("ROC AUC", _areas(parts(), confidence))
        pooled = [roc_auc_interval(view, Ranking.of(view), confidence)]
    lead = next(iter(rates.values()))
    large = (
        np.ones(len(groups), bool) if lead.estimates.rows is None else lead.estimates.rows >= SMALL
    )
    return GroupsSummary(
        columns=[name.removeprefix(GROUP) for name in view.groups],
        groups=groups,
        rows=sum_by(codes, view.measures.rows, len(groups)),
        rates=rates,
        pooled=dict(zip(rates, pooled, strict=True)),
        small=SMALL,
        gaps=found,
        reference=reference,
        worst=[*worst_first(lead, large), *worst_first(lead, ~large)],
        report=cache(lambda place: summarise(parts()[place])),
    )


def summarise_folded(view: View, fine: View, confidence: Confidence) -> list[Folded]:
    """Which of the finer classes the misses and false alarms come from."""
    by_class = view._replace(groups={GROUP: Key(range(fine.size), fine.actual)})
    places = np.unique(fine.actual)
    rates = group_rates(by_class, [Query(lookup("error_rate"))], confidence)[0]
    rows, wrong = view.measures.rows, view.actual != view.predicted[PREDICTED]
    support, errors, positives = (
        sum_by(fine.actual, rows * chosen, fine.size).tolist()
        for chosen in (True, wrong, view.actual == view.classes.positive)
    )
    classes = fine.classes
    folded = [
        Folded(
            classes.labels[at],
            classes.title(at),
            positives[at] > 0,
            support[at],
            errors[at],
            rates.at(rank),
        )
        for rank, at in enumerate(places.tolist())
    ]
    return sorted(folded, key=lambda one: -one.errors)


def rates_in(view: View, query: Query, confidence: Confidence) -> Estimates:
    if query.average or (query.share(Table.of(view)) is None and query.metric.name != "f1"):
        figure = "an average" if query.average else query.metric.name
        raise InputError(
            f"Groups have no rate or gap in {figure}.",
            "Gaps are between rates, such as recall, fpr, precision, positive_rate or accuracy.",
        )
    return group_rates(view, [query], confidence)[0]


def gaps_in(
    view: View, query: Query, reference: Any, confidence: Confidence, end: str | None = None
) -> list[tuple[Group | None, Group | None, Estimate]]:
    """The gaps in any one rate, each as (a, b, b minus a)."""
    groups = view.group_codes()[0]
    rates = rates_in(view, query, confidence)
    return [
        (None if a is None else groups[a], None if b is None else groups[b], estimate)
        for a, b, estimate in gaps(rates, reference_place(view, groups, reference), confidence, end)
    ]


def _areas(parts: Sequence[View], confidence: Confidence) -> Estimates:
    rankings = [Ranking.of(part) for part in parts]
    areas: list[Estimate] = [
        roc_auc_interval(part, ranking, confidence)
        for part, ranking in zip(parts, rankings, strict=True)
    ]
    value, low, high = np.array([area[:3] for area in areas]).T
    return Estimates(
        value,
        low,
        high,
        next((area.method for area in areas if area.method), None),
        {place: area.reason for place, area in enumerate(areas) if area.reason},
        np.array([min(one.positives.rows, one.negatives.rows) for one in rankings]),
    )


def reference_place(view: View, groups: Sequence[Group], reference: Any) -> int | None:
    """The place of the group that a user names: a value, one for each column, or its title."""
    if reference is None:
        return None
    titles = [group_title(group) for group in groups]
    if isinstance(reference, str) and reference in titles:
        return titles.index(reference)
    values = reference if isinstance(reference, tuple | list) else (reference,)
    if isinstance(reference, str) and len(view.groups) > 1:
        values = tuple(map(type(reference), reference.split(",")))
    wanted = tuple(
        Finder(key.labels, from_text=view.classes.from_text)(plain(value))
        for key, value in zip(view.groups.values(), values, strict=False)
    )
    if len(values) != len(view.groups) or wanted not in groups:
        raise InputError(
            f"{option('reference').rstrip('=')} names {quoted(reference)}, which is no group.",
            f"The groups are {listed(titles, 12)}.",
        )
    return groups.index(wanted)
