"""A detector's analysis: that of its rows, and the average precision that its boxes give."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from unconfuse.analysis.analysis import Analysis, Pair
from unconfuse.errors import InputError
from unconfuse.intervals.estimate import NAN, Difference, Estimate, Estimates
from unconfuse.intervals.studentised import PARTS, jackknife_difference
from unconfuse.metrics.boxes import average_precisions
from unconfuse.metrics.query import FigureName, Query, mean
from unconfuse.metrics.registry import Metric
from unconfuse.tally.arrays import Array, Floats, Ints
from unconfuse.tally.boxes import BoxSet, ranks
from unconfuse.tally.tally import CLUSTER

_NO_OBJECTS = "there is no true box"
_NO_INTERVAL = "it runs high on few images, so no interval is known to cover"


def of_boxes(query: Query) -> bool:
    return query.metric.scope == "boxes"


def _meant(query: Query) -> Query:
    """Of boxes, `ap` is COCO's."""
    return Query.parse("coco_ap") if query.metric.name == "average_precision" else query


class BoxAnalysis(Analysis):
    """Of rows that were aligned from boxes."""

    usual_by_class = (*Analysis.usual_by_class, "ap50", "coco_ap")

    @property
    def boxes(self) -> BoxSet:
        assert self.view.tally.boxes
        return self.view.tally.boxes

    @property
    def compared(self) -> tuple[Sequence[str], Sequence[str]]:
        own, averaged = super().compared
        return (*own, "ap50", "coco_ap"), averaged

    @cached_property
    def asked(self) -> list[Query]:
        return list({query.key: query for query in map(_meant, super().asked)}.values())

    def check(self, metric: Metric) -> None:
        metric = _meant(Query(metric)).metric
        if metric.is_of_scores:
            raise InputError(
                f"{metric.name} is not a figure of boxes.", "Over all thresholds, use ap50 or ap."
            )
        super().check(metric)

    def is_by_class(self, metric: Metric) -> bool:
        return of_boxes(_meant(Query(metric))) or super().is_by_class(metric)

    def summing_up(self, query: Query, *, averaged: bool = False) -> Query | None:
        return query if of_boxes(query) else super().summing_up(query, averaged=averaged)

    def ask(self, name: FigureName) -> Query:
        if not of_boxes(query := _meant(name.query)):
            return super().ask(name)
        if name.average not in (None, "macro") or (name.average and name.label is not None):
            raise InputError(
                f"{query.key} is of one class, or the mean over the classes.", "Ask for it alone."
            )
        return query if name.label is None else query.at(self.classes.index_of(name.label))

    @cached_property
    def _indices(self) -> Ints:
        """Each class's index among the boxes' classes, or one past them if it has no box."""
        index = {label: at for at, label in enumerate(self.boxes.classes)}
        return np.array([index.get(label, len(index)) for label in self.classes.labels])

    def precisions(self, images: Array | None = None) -> Floats:
        """The average precision at each IoU for each class of the view, in some images or all."""
        found = average_precisions(self.boxes, images)
        return np.column_stack([found, np.full(len(found), NAN)])[:, self._indices]

    def figure(self, query: Query, precisions: Floats) -> float:
        """A figure of boxes, from what `precisions` gave."""
        if query.class_index is not None:
            return float(query.metric.formula(precisions[:, query.class_index]))
        values = np.delete(query.metric.formula(precisions), self.classes.aside)
        return float(mean(values[~np.isnan(values)]))

    def value(self, query: Query) -> float:
        if not of_boxes(query):
            return super().value(query)
        return self.figure(query, self.once(BoxAnalysis.precisions))

    def all_estimates(
        self, queries: Sequence[Query], of_classes: Sequence[Query]
    ) -> tuple[list[Estimate], list[Estimates]]:
        def alone(query: Query) -> Estimate:
            value = self.value(query)
            return Estimate(value, reason=_NO_OBJECTS if np.isnan(value) else _NO_INTERVAL)

        def by_class(query: Query) -> Estimates:
            return Estimates.of([alone(query.at(index)) for index in range(self.view.size)])

        figures, columns = super().all_estimates(
            *([query for query in part if not of_boxes(query)] for part in (queries, of_classes))
        )
        return (
            [alone(query) if of_boxes(query) else figures.pop(0) for query in queries],
            [by_class(query) if of_boxes(query) else columns.pop(0) for query in of_classes],
        )

    def differences(
        self, pairs: Sequence[Pair], queries: Sequence[Query]
    ) -> list[list[Difference]]:
        rest = super().differences(pairs, [query for query in queries if not of_boxes(query)])
        return [
            [self._difference(pair, query) for pair in pairs] if of_boxes(query) else rest.pop(0)
            for query in queries
        ]

    def _difference(self, pair: Pair, query: Query) -> Difference:
        a, b = (self.models[name] for name in pair)
        if np.isnan(value := b.value(query) - a.value(query)):
            return Difference(Estimate(NAN, reason=_NO_OBJECTS))
        truth = self.boxes.truth
        if query.class_index is not None:
            truth = truth.take(truth.label == self._indices[query.class_index])
        clusters = np.unique(self._clusters[truth.image])
        if len(clusters) < PARTS:
            reason = f"the objects lie in fewer than {PARTS} images or other clusters"
            return Difference(Estimate(value, reason=reason))
        before, after = (
            np.array([one.figure(query, part) for part in one.once(BoxAnalysis._without_parts)])
            for one in (a, b)
        )
        return jackknife_difference(value, after - before, self.settings.confidence.level)

    @cached_property
    def _clusters(self) -> Ints:
        """For each image, the rank of its cluster's id."""
        return ranks(self.boxes.columns.get(CLUSTER, self.boxes.images))

    def _without_parts(self) -> list[Floats]:
        return [self.precisions(self._clusters % PARTS != part) for part in range(PARTS)]
