"""The analysis of rows that each have a set of labels."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

from unconfuse.analysis.analysis import Analysis, Group, Pair, pair_keys
from unconfuse.analysis.settings import METRIC_SETS, Settings
from unconfuse.errors import InputError, either, joined, option, quoted
from unconfuse.intervals.estimate import Difference, Estimate, Estimates
from unconfuse.intervals.proportions import outcome_marks
from unconfuse.metrics.multilabel import for_labels, row_values, value_of
from unconfuse.metrics.query import FigureName, Query, ask
from unconfuse.metrics.registry import Metric
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Bools, Floats, Ints
from unconfuse.tally.multilabel import SetView
from unconfuse.tally.tally import model_key, name_of


class SetAnalysis(Analysis):
    """Each label has a two-by-two table, so sections treat it as a class."""

    nouns = ("label", "labels")
    averages = ("micro", "macro", "weighted", "samples")
    usual = ("hamming_loss", "exact_match")
    usual_by_class = (*Analysis.usual_by_class, "jaccard")

    def __init__(self, sets: SetView, settings: Settings, *, is_group: bool = False) -> None:
        super().__init__(sets.rows, settings, is_group=is_group)
        self.sets = sets

    def under(self, settings: Settings) -> Self:
        return type(self)(self.sets, settings)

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
        return Outcomes(*self.sets.by_label.weight_or_rows)

    @property
    def present(self) -> Bools:
        return self.sets.present

    def _is_among_all(self, metric: Metric) -> bool:
        return metric.scope == "class"

    def is_by_class(self, metric: Metric) -> bool:
        # There is no whole matrix, so its metrics judge each label's own table.
        return metric.is_of_matrix

    def check(self, metric: Metric) -> None:
        if metric.needs_costs or not (metric.is_of_matrix or metric.scope == "sets"):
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
        values, weight = row_values(self.sets, query)[0], self.view.measures.weight_or_rows
        return (float(weight[values].sum()), float(weight.sum())) if values.dtype == bool else None

    def all_estimates(
        self, queries: Sequence[Query], of_classes: Sequence[Query]
    ) -> tuple[list[Estimate], list[Estimates]]:
        from unconfuse.intervals.multilabel import SetIntervals

        intervals = SetIntervals(self.sets, self.settings.confidence)
        columns = intervals.of_labels(of_classes) if of_classes else []
        return list(map(intervals.of, queries)), columns

    @cached_property
    def groups(self) -> dict[Group, Self]:
        from unconfuse.count.multilabel.sums import group_views

        settings = self.settings.of_group()
        return {
            group: type(self)(part, settings, is_group=True)
            for group, part in group_views(self.sets)
        }

    @cached_property
    def models(self) -> dict[str, Self]:
        from unconfuse.count.multilabel.sums import part_view

        settings, cases = self.settings.of_model(), self.sets.all_cases
        return {
            name_of(key): type(self)(part_view(self.sets, cases.model(key)), settings)
            for key in self.view.model_keys()
        }

    def summing_up(self, query: Query, *, averaged: bool = False) -> Query | None:
        found = super().summing_up(query, averaged=averaged)
        if found is None and self.is_comparison and query.key in self.settings.metrics:
            raise InputError(
                f"With sets of labels {query.key} belongs to one label, and has no average.",
                "Leave it out, or check one label's with "
                f"{option('require', f'diff.{query.key}[{self.classes.labels[0]}]>=0')}.",
            )
        return found

    def is_rate(self, query: Query) -> bool:
        if query.class_index is None:
            return query.metric.name == "exact_match"
        return outcome_marks(query) is not None

    def group_estimates(self, query: Query) -> Estimates:
        from unconfuse.intervals.gaps import group_rates
        from unconfuse.intervals.multilabel import as_two_classes

        if self.is_rate(query) and (plain := as_two_classes(self.sets, query)):
            return group_rates(*plain, self.settings.confidence)
        return super().group_estimates(query)

    def differences(
        self, pairs: Sequence[Pair], queries: Sequence[Query]
    ) -> list[list[Difference]]:
        from unconfuse.intervals.multilabel import set_differences

        models = {model_key(name): self.models[name].sets for pair in pairs for name in pair}
        keys = pair_keys(pairs)
        return set_differences(self.sets, models, keys, queries, self.settings.confidence)

    def class_changes(
        self, pairs: Sequence[Pair]
    ) -> dict[Pair, tuple[Ints, Ints, Estimates, Floats]]:
        from unconfuse.intervals.multilabel import actual_labels
        from unconfuse.intervals.multilabel_cases import LabelTables
        from unconfuse.intervals.paired import class_changes

        models = {model_key(name): self.models[name].sets for pair in pairs for name in pair}
        keys = pair_keys(pairs)
        view, confidence = actual_labels(self.sets), self.settings.confidence
        found = class_changes(view, keys, confidence, lambda model: LabelTables(models[model]))
        return dict(zip(pairs, found.values(), strict=True))
