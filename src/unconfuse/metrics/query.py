"""One figure that can be asked for: a metric, for a class or an average or overall."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from unconfuse.errors import InputError, either, joined, listed, option, quoted
from unconfuse.metrics.registry import Metric, Share, canonical, lookup
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.tally.arrays import Array, Bools, Floats
from unconfuse.tally.labels import Label, Text
from unconfuse.tally.view import Classes

#: "samples" is the mean over rows, for sets of labels.
Average = Literal["macro", "weighted", "micro", "samples"]
AVERAGES: tuple[Average, ...] = get_args(Average)[:3]

#: Rounding in a formula must not decide whether a limit is met.
SLACK = 1e-12

#: Names from image segmentation that mean a macro average.
MEANS = ("miou", "mean_iou", "mean_dice")

_CALL = re.compile(r"([^()]+)\((?:\s*(\w+)\s*=)?([^()]*)\)")
_TOP_K = re.compile(r"top_?([1-9]\d*)(?:_accuracy)?")
_FIGURE = (
    r"\s*(?:(?P<across>gap|diff)\.)?(?:(?P<average>macro|weighted|micro|samples)\.)?"
    r"(?P<metric>[^\[\]<>]+?)(?:\[(?P<label>.*)\])?(?:\.(?P<end>low|high))?\s*"
)


class Query(NamedTuple):
    """With neither `class_index` nor `average`, a class metric gives an array over the classes.

    An overall metric with a `class_index` judges that class against the rest.
    """

    metric: Metric
    class_index: int | None = None
    average: Average | None = None
    parameters: Mapping[str, Any] = {}

    @staticmethod
    @lru_cache(256)
    def parse(text: str) -> "Query":
        """A metric as a user names it: `recall`, `fbeta(2)` or `top_5_accuracy`."""
        if top := _TOP_K.fullmatch(text):
            return Query(lookup("top_k_accuracy"), parameters={"k": int(top[1])})
        call = _CALL.fullmatch(text.strip())
        if call is None:
            return Query(lookup(text))
        metric = lookup(call[1])
        parameter = call[2] or next(iter(metric.parameters), call[3])
        check_parameters(metric, {parameter: None})
        with suppress(ValueError):
            if not metric.needs_costs:
                return Query(metric, parameters={parameter: float(call[3])})
        raise InputError(f"{quoted(text)} is not understood.", "Write it as in fbeta(beta=2).")

    def at(self, index: int | None = None, average: Average | None = None) -> "Query":
        """The same metric, for a class or as an average."""
        return Query(self.metric, index, average, self.parameters)

    @property
    def key(self) -> str:
        """The metric's name in JSON, with its parameters."""
        return self._with_parameters(self.metric.name, "")

    @property
    def full_key(self) -> str:
        return f"{self.average}.{self.key}" if self.average else self.key

    @property
    def title(self) -> str:
        return self._with_parameters(self.metric.title, " ")

    def _with_parameters(self, name: str, gap: str) -> str:
        if not self.parameters or self.metric.needs_costs:
            return name
        if "k" in self.parameters:
            return re.sub(r"(?<=[_-])k", f"{self.parameters['k']:g}", name)
        return name + gap + "".join(f"({key}={value:g})" for key, value in self.parameters.items())

    def on(self, table: SparseTable) -> Floats:
        if self.metric.needs_rows and not table.is_of_rows:
            return np.full(table.weight.shape[1:], np.nan)
        if self.metric.scope == "overall" and self.class_index is None:
            return self.of(table)
        if self.average:
            return self.averaged(table.outcomes, table.joins)
        return self.of_class(
            table.outcomes if self.class_index is None else table.outcomes.take(self.class_index)
        )

    def for_each_class(self, table: SparseTable) -> Floats:
        if self.metric.needs_rows and not table.is_of_rows:
            return np.full(table.outcomes.tp.shape, np.nan)
        return self.of_class(table.outcomes)

    def of_class(self, outcomes: Outcomes) -> Floats:
        """The metric of each class that the outcomes hold, against the rest."""
        return self.of(outcomes if self.metric.scope == "class" else SparseTable.binary(outcomes))

    @np.errstate(all="ignore")
    def of(self, subject: SparseTable | Outcomes) -> Floats:
        result = self.metric.formula(subject, **self.parameters)
        return np.true_divide(*result) if isinstance(result, Share) else result

    @property
    def is_share(self) -> bool:
        """Whether the figure is a plain proportion of rows."""
        return not self.average and self.metric.formula.__annotations__.get("return") is Share

    def share(self, table: SparseTable) -> Share | None:
        """The counts behind the figure, if it is a plain proportion of the table's rows."""
        if not self.is_share:
            return None
        outcomes = (
            table.outcomes if self.class_index is None else table.outcomes.take(self.class_index)
        )
        subject: SparseTable | Outcomes = outcomes
        if self.metric.scope == "overall":
            subject = table if self.class_index is None else SparseTable.binary(outcomes)
        return Share(*self.metric.formula(subject, **self.parameters))

    def averaged(self, outcomes: Outcomes, joins: Bools) -> Floats:
        """The average over the joining classes. An undefined one counts as the worst value."""
        if self.average == "micro":
            return self.of(outcomes.pooled(joins))
        if np.count_nonzero(joins) < len(joins):
            outcomes = outcomes.take(joins)
        values = self.of(outcomes)
        if np.count_nonzero(lacking := np.isnan(values)):
            values[lacking] = self.metric.worst
        return mean(values, outcomes.positives if self.average == "weighted" else None)


def mean(values: Array, weights: Array | None = None) -> Floats:
    """The mean over the first axis, which is NaN where there is nothing to average."""
    if weights is None and len(values):
        result: Floats = np.add.reduce(values) / len(values)
        return result
    weights = np.ones_like(values) if weights is None else weights
    with np.errstate(invalid="ignore"):
        total = np.add.reduce(np.where(weights != 0, values, 0) * weights)
        return np.asarray(total / np.add.reduce(weights))


class FigureName(NamedTuple):
    """A figure as users write it: `macro.f1`, `recall[dog].low` or `gap.fpr`."""

    query: Query
    label: Label = None
    average: str | None = None
    #: "gap" between groups, "diff" between models, or None.
    across: str | None = None
    #: "low" or "high", for an end of the interval.
    end: str | None = None
    #: The average that it means where no class is named and none is positive.
    otherwise: str | None = None

    @staticmethod
    @lru_cache(256)
    def parse(text: str) -> "FigureName":
        match = re.fullmatch(_FIGURE, text)
        if match is None:
            raise InputError(
                f"The figure {quoted(text)} is not understood.",
                "Write it as 'recall', 'recall[dog]', 'macro.f1' or 'gap.fpr'.",
            )
        label = None if match["label"] is None else Text(match["label"])
        query = Query.parse(match["metric"].strip())
        word = canonical(match["metric"])
        average = match["average"] or ("macro" if word in MEANS and label is None else None)
        otherwise = "macro" if word == "dice" else None
        return FigureName(query, label, average, match["across"], match["end"], otherwise)

    def refuse_affixes(self, name: str, *, across: str | None = None, end: bool = False) -> None:
        """Stops at a `gap.`, a `diff.` or an end of the interval that a call has no use for."""
        if self.across not in (None, across) or (self.end and not end):
            raise InputError(
                f"{name} is no figure of one model's rows.", "Pass one such as 'macro.f1'."
            )

    def refined(
        self, label: Label, average: str | None, parameters: Mapping[str, Any]
    ) -> "FigureName":
        """With what a call's keywords add to the name."""
        query, own_label, own_average, across, end, otherwise = self
        if own_label is not None and label is not None:
            raise InputError("The label is given twice.", "Leave out label=.")
        if own_average is not None and average is not None:
            raise InputError("The average is given twice.", "Leave out average=.")
        if parameters:
            check_parameters(query.metric, parameters)
            query = query._replace(parameters={**query.parameters, **parameters})
        label = own_label if label is None else label
        return FigureName(query, label, own_average or average, across, end, otherwise)


def ask(classes: Classes, query: Query, label: Label = None, average: str | None = None) -> Query:
    """The one figure of a matrix that a user means. A bare class metric is the positive class's."""
    metric = query.metric
    if average is not None:
        check_average(metric, average)
        if label is not None:
            raise InputError("A figure is for one class or an average, not both.", "Pass one.")
        return query.at(None, average)  # type: ignore[arg-type]
    if label is not None:
        return query.at(classes.index_of(label))
    if metric.scope == "class" and classes.positive is None:
        example = classes.labels[-1]
        raise InputError(
            f"{metric.name} belongs to one class, and none of {listed(classes.labels)} is known "
            "to be the positive one.",
            either(
                command=f"Write {metric.name}[{example}] or macro.{metric.name}, "
                f"or name the class with {option('positive')}.",
                python=f"Pass label={quoted(example)} or average='macro', or count with positive=.",
            ),
        )
    return query.at(classes.positive) if metric.scope == "class" else query


def class_query(name: str, parameters: Mapping[str, Any]) -> Query:
    """A metric that is to be computed for many classes or thresholds at once."""
    query = FigureName(Query.parse(name)).refined(None, None, parameters).query
    if query.metric.needs_costs or not query.metric.is_of_matrix:
        raise InputError(
            f"{query.key} is one figure of a whole result, not one of each class or threshold.",
            f"Use .metric({name!r}).",
        )
    return query


def check_parameters(metric: Metric, parameters: Mapping[str, Any]) -> None:
    for parameter in parameters:
        if parameter not in metric.parameters:
            raise InputError(
                f"{metric.name} has no parameter {quoted(parameter)}.",
                f"It takes {joined(list(metric.parameters)) or 'none'}.",
            )


def check_average(metric: Metric, average: str) -> None:
    if average not in AVERAGES:
        raise InputError(
            f"There is no average {quoted(average)}.", f"Use {joined([*AVERAGES], 'or')}."
        )
    if metric.worst is None:
        why = (
            "describes the whole matrix"
            if metric.scope == "overall"
            else "is unbounded"
            if metric.better
            else "has no better or worse"
        )
        raise InputError(
            f"{metric.name} {why}, so it has no average over classes.", "Ask for it without one."
        )
