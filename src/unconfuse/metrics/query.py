"""One figure that can be asked of a table: a metric, for a class or an average or overall."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from unconfuse.errors import InputError, either, joined, listed, option, quoted
from unconfuse.metrics.registry import Metric, Share, lookup
from unconfuse.metrics.table import Outcomes, Table
from unconfuse.tally.arrays import Array, Bools, Floats
from unconfuse.tally.labels import Label
from unconfuse.tally.view import Classes

Average = Literal["macro", "weighted", "micro"]
AVERAGES: tuple[Average, ...] = get_args(Average)


class Query(NamedTuple):
    """With neither `place` nor `average`, a class metric gives an array over the classes.

    An overall metric with a `place` judges that class against the rest.
    """

    metric: Metric
    place: int | None = None
    average: Average | None = None
    parameters: Mapping[str, Any] = {}

    def on(self, table: Table) -> Floats:
        if self.metric.needs_rows and not table.is_of_rows:
            return np.full(table.mass.shape[1:], np.nan)
        if self.metric.scope == "overall" and self.place is None:
            return self.of(table)
        if self.average:
            return self.averaged(table.outcomes, table.joins)
        return self.of_class(
            table.outcomes if self.place is None else table.outcomes.take(self.place)
        )

    def for_each_class(self, table: Table) -> Floats:
        if self.metric.needs_rows and not table.is_of_rows:
            return np.full(table.outcomes.tp.shape, np.nan)
        return self.of_class(table.outcomes)

    def of_class(self, outcomes: Outcomes, silent: float = 0) -> Floats:
        """The metric of each class that the outcomes hold, against the rest."""
        return self.of(outcomes if self.metric.scope == "class" else Table.binary(outcomes, silent))

    @np.errstate(all="ignore")
    def of(self, subject: Table | Outcomes) -> Floats:
        result = self.metric.formula(subject, **self.parameters)
        return np.true_divide(*result) if isinstance(result, Share) else result

    def share(self, table: Table) -> Share | None:
        """The counts behind the figure, if it is a plain proportion of the table's rows."""
        if self.average or self.metric.formula.__annotations__.get("return") is not Share:
            return None
        outcomes = table.outcomes if self.place is None else table.outcomes.take(self.place)
        subject: Table | Outcomes = outcomes
        if self.metric.scope == "overall":
            subject = table if self.place is None else Table.binary(outcomes)
        return Share(*self.metric.formula(subject, **self.parameters))

    def averaged(self, outcomes: Outcomes, joins: Bools, undefined: float | None = None) -> Floats:
        """The average over the joining classes. An undefined one counts as the worst value."""
        if self.average == "micro":
            return self.of(outcomes.pooled(joins))
        if np.count_nonzero(joins) < len(joins):
            outcomes = outcomes.take(joins)
        values = self.of(outcomes)
        if np.count_nonzero(lacking := np.isnan(values)):
            values[lacking] = self.metric.worst if undefined is None else undefined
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


def ask(
    classes: Classes,
    name: str,
    label: Label = None,
    average: str | None = None,
    parameters: Mapping[str, Any] = {},
) -> Query:
    """The one figure that a user's words mean. A bare class metric is the positive class's."""
    metric = lookup(name)
    check_parameters(metric, parameters)
    if average is not None:
        check_average(metric, average)
        if label is not None:
            raise InputError("A figure is for one class or an average, not both.", "Pass one.")
        return Query(metric, None, average, parameters)  # type: ignore[arg-type]
    if label is not None:
        return Query(metric, classes.place(label), None, parameters)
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
    return Query(metric, classes.positive if metric.scope == "class" else None, None, parameters)


def refuse_unpriced(metric: Metric) -> None:
    """Where no costs are at hand, the expected cost would only be the error rate."""
    if metric.name == "expected_cost":
        raise InputError(
            "The expected cost is one figure of a whole matrix, and needs costs.",
            either(
                command="Pass --cost-fn and --cost-fp, or --costs.",
                python="Use .metric('expected_cost', cost_fn=..., cost_fp=...).",
            ),
        )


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
