"""The figures that every report on predictions holds: overall, of each class, and averaged."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.intervals.estimate import Estimate, Estimates
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Bools
from unconfuse.tally.tally import CLASS_SCORES

_SHOWN_OF_POSITIVE = ("recall", "specificity", "precision", "npv", "f1")
_SHOWN_BY_CLASS = ("precision", "recall", "f1")
_OF_CLASS_SCORES = ("roc_auc", "average_precision")


class MetricValue(NamedTuple):
    title: str
    estimate: Estimate
    #: For a proportion, the part and the whole.
    counts: tuple[float, float] | None = None


class MetricValues(NamedTuple):
    """One metric for every class or every group."""

    title: str
    estimates: Estimates
    lower_is_better: bool = False

    def worst_first(self, among: Bools) -> list[int]:
        indices = among.nonzero()[0]
        values = self.estimates.value[indices] * (-1 if self.lower_is_better else 1)
        order: list[int] = indices[np.nan_to_num(values, nan=-np.inf).argsort(stable=True)].tolist()
        return order


class Scorecard(NamedTuple):
    overall: Mapping[str, MetricValue]
    by_class: Mapping[str, MetricValues]
    averages: Mapping[str, Mapping[str, Estimate]]
    #: The positive class's figures, if there is one.
    of_positive: Mapping[str, MetricValue]
    #: The metrics that people are shown, in order. Data formats hold them all.
    shown: Sequence[str]
    shown_by_class: Sequence[str]
    #: The metric that says which classes fare worst.
    ranked_by: str


def metric_values(analysis: Analysis, queries: Sequence[Query]) -> dict[str, MetricValue]:
    """Some figures by their names in JSON."""
    return {
        query.key: MetricValue(analysis.title(query), estimate, analysis.share(query))
        for query, estimate in zip(queries, analysis.estimates(queries), strict=True)
    }


def held_queries(analysis: Analysis) -> tuple[list[Query], list[Query]]:
    """The overall metrics and those of each class: the usual ones, and any that were asked for."""
    usual = [*analysis.usual, *analysis.usual_by_class]
    usual += _OF_CLASS_SCORES if CLASS_SCORES in analysis.view.scores else ()
    wanted = {query.key: query for query in (*map(Query.parse, usual), *analysis.asked)}.values()
    by_class = [query for query in wanted if analysis.is_by_class(query.metric)]
    of_answers = (one for one in wanted if not (one.metric.is_of_scores or one.metric.needs_costs))
    return [query for query in of_answers if not analysis.is_by_class(query.metric)], by_class


def averaged(analysis: Analysis, query: Query) -> list[Query]:
    """The averages that a metric of each class has."""
    if query.metric.is_of_scores:
        return [query.at(None, "macro"), query.at(None, "weighted")]
    averages = () if query.metric.worst is None else analysis.averages
    return [query.at(None, average) for average in averages]  # type: ignore[arg-type]


def _scalars(analysis: Analysis, overall: list[Query], of_classes: list[Query]) -> list[Query]:
    return [*overall, *(one for query in of_classes for one in averaged(analysis, query))]


def group_scorecards(analysis: Analysis) -> Iterator[Scorecard]:
    """Each group's in turn, where the figures of all groups can be computed at once.

    These are for data formats, so they lack the counts and `of_positive`, which only people see.
    """
    from unconfuse.intervals.groups import group_class_intervals, group_intervals

    is_plain = analysis.has_matrix and analysis.classes.uncounted is None
    if not is_plain or CLASS_SCORES in analysis.view.scores:
        return
    view, held = analysis.labelled.without_stretches(), held_queries(analysis)
    confidence = analysis.settings.confidence
    queries = _scalars(analysis, *held)
    scalars = [one.each() for one in group_intervals(view, queries, confidence)]
    of_classes = group_class_intervals(view, held[1], confidence)
    whole = analysis.once(scorecard)
    names: list[tuple[str | None, str]] = [(one.average, one.key) for one in queries]
    for index, estimates in enumerate(zip(*scalars, strict=True)):
        own = slice(index * view.size, (index + 1) * view.size)
        found = dict(zip(names, estimates, strict=True))
        by_class = {
            key: MetricValues(title, each.take(own), lower)
            for (key, (title, _, lower)), each in zip(
                whole.by_class.items(), of_classes, strict=True
            )
        }
        yield whole._replace(
            overall={
                key: MetricValue(one.title, found[None, key]) for key, one in whole.overall.items()
            },
            by_class=by_class,
            averages={
                average: {key: found[average, key] for key in keys}
                for average, keys in whole.averages.items()
            },
            of_positive={},
        )


def scorecard(analysis: Analysis) -> Scorecard:
    overall, of_classes = held_queries(analysis)
    scalars = _scalars(analysis, overall, of_classes)
    estimates, class_estimates = analysis.all_estimates(scalars, of_classes)
    averages: dict[str, dict[str, Estimate]] = {average: {} for average in analysis.averages}
    for query, estimate in zip(scalars, estimates, strict=True):
        if query.average:
            averages[query.average][query.key] = estimate
    by_class = {
        query.key: MetricValues(analysis.title(query), each, query.metric.better == "lower")
        for query, each in zip(of_classes, class_estimates, strict=True)
    }
    positive = analysis.classes.positive
    of_labels = [query for query in analysis.asked if not query.metric.is_of_scores]
    asked = [query.key for query in of_labels if not query.metric.needs_costs]
    of_scores = [query.key for query in of_classes if query.metric.is_of_scores]
    also_asked = {query.key for query in analysis.asked}
    return Scorecard(
        overall={
            query.key: MetricValue(analysis.title(query), estimate, analysis.share(query))
            for query, estimate in zip(overall, estimates, strict=False)
        },
        by_class=by_class,
        averages=averages,
        of_positive={
            query.key: MetricValue(
                analysis.title(query),
                by_class[query.key].estimates.at(positive),
                analysis.share(query.at(positive)),
            )
            for query in of_classes
            if positive is not None and query.metric.is_of_matrix
        },
        shown=asked or [*_SHOWN_OF_POSITIVE, *analysis.usual],
        shown_by_class=[
            *(key for key in asked or _SHOWN_BY_CLASS if key in by_class),
            *(key for key in of_scores if key == "roc_auc" or key in also_asked),
        ],
        ranked_by=next((query.key for query in of_labels if query.metric.worst is not None), "f1"),
    )
