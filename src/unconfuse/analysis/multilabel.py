"""The analysis of rows that each have a set of labels."""

from collections.abc import Sequence
from functools import cached_property

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.settings import METRIC_SETS, Settings
from unconfuse.errors import InputError, either, joined, option, quoted
from unconfuse.intervals.estimate import Estimate, Estimates
from unconfuse.metrics.multilabel import for_labels, row_values, value_of
from unconfuse.metrics.query import FigureName, Query, ask
from unconfuse.metrics.registry import Metric
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Bools, Floats, Ints
from unconfuse.tally.multilabel import SetView


class SetAnalysis(Analysis):
    """Each label has a two-by-two table, so sections treat it as a class."""

    nouns = ("label", "labels")
    averages = ("micro", "macro", "weighted", "samples")
    usual = ("hamming_loss", "exact_match")
    usual_by_class = (*Analysis.usual_by_class, "jaccard")

    def __init__(self, sets: SetView, settings: Settings) -> None:
        super().__init__(sets.rows, settings)
        self.sets = sets

    @property
    def compared(self) -> tuple[Sequence[str], Sequence[str]]:
        return ("exact_match", "hamming_loss"), ("f1",)

    @property
    def has_matrix(self) -> bool:
        return False

    @cached_property
    def support(self) -> Ints:
        support: Ints = self.sets.by_label.rows[:2].sum(axis=0)
        return support

    @property
    def counts(self) -> Outcomes:
        return Outcomes(*self.sets.by_label.mass)

    @property
    def present(self) -> Bools:
        return self.sets.present

    def _is_among_all(self, metric: Metric) -> bool:
        return metric.scope == "class"

    def is_by_class(self, metric: Metric) -> bool:
        # There is no whole matrix, so its metrics judge each label's own table.
        return metric.is_of_matrix

    def check(self, metric: Metric) -> None:
        if metric.is_of_scores or metric.needs_costs:
            raise InputError(f"{metric.name} does not apply to sets of labels.", "Leave it out.")

    def ask(self, name: FigureName) -> Query:
        query, label, average = name[:3]
        metric, example = query.metric, self.classes.labels[0]
        self.check(metric)
        if metric.scope == "sets":
            if label is not None or average:
                raise InputError(f"{query.key} describes all labels at once.", "Ask for it alone.")
            return query
        if label is None and average is None:
            remedy = either(
                command=f"Write {query.key}[{example}]", python=f"Pass label={quoted(example)}"
            )
            if metric.worst is not None:
                remedy += either(command=f" or micro.{query.key}", python=" or average='micro'")
            raise InputError(
                f"With sets of labels, {query.key} belongs to one label.",
                f"{remedy}. For all the labels at once there are hamming_loss and exact_match.",
            )
        if average not in (None, *self.averages):
            raise InputError(
                f"There is no average {quoted(average)}.", f"Use {joined([*self.averages], 'or')}."
            )
        if average == "samples":
            return ask(self.classes, query, label, "macro").at(None, "samples")
        return ask(self.classes, query, label, average)

    @cached_property
    def asked(self) -> list[Query]:
        if tables := METRIC_SETS.keys() & self.settings.metrics:
            raise InputError(
                f"The {min(tables)} table does not apply to sets of labels.",
                f"Name the metrics, as in {option('metrics', 'recall,specificity,lr+')}.",
            )
        return super().asked

    def value(self, query: Query) -> float:
        return value_of(self.sets, query)

    def class_values(self, query: Query) -> Floats:
        return for_labels(self.sets, query)

    def share(self, query: Query) -> tuple[float, float] | None:
        if query.metric.scope != "sets":
            return None
        values, mass = row_values(self.sets, query)[0], self.view.measures.mass
        return (float(mass[values].sum()), float(mass.sum())) if values.dtype == bool else None

    def all_estimates(
        self, queries: Sequence[Query], of_classes: Sequence[Query]
    ) -> tuple[list[Estimate], list[Estimates]]:
        from unconfuse.intervals.multilabel import label_intervals, set_interval

        sets, confidence = self.sets, self.settings.confidence
        figures = [set_interval(sets, query, confidence) for query in queries]
        return figures, label_intervals(sets, of_classes, confidence) if of_classes else []
