"""Asking a result for one figure."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from unconfuse.api.keywords import Method
from unconfuse.api.results import Result
from unconfuse.errors import InputError
from unconfuse.metrics.query import Average, Query, ask
from unconfuse.metrics.registry import lookup
from unconfuse.tally.labels import Label
from unconfuse.tally.view import View

if TYPE_CHECKING:
    from unconfuse.inference.estimate import Confidence, Estimate


def asked(
    view: View, name: str, label: Label, average: str | None, parameters: Mapping[str, Any]
) -> tuple[View, Query]:
    """The query that a call means, and the view to put it to, which costs may make finer."""
    if lookup(name).name != "expected_cost":
        return view, ask(view.classes, name, label, average, parameters)
    from unconfuse.summary.pricing import costs_of

    rest = dict(parameters)
    costs = costs_of(*(rest.pop(keyword, None) for keyword in ("cost_fn", "cost_fp", "costs")))
    if costs is None or rest or label is not None or average:
        raise InputError(
            "The expected cost takes costs and nothing else.",
            "Pass cost_fn= and cost_fp=, or costs={(actual, predicted): cost}.",
        )
    return costs.priced(view)


class Figures(Result):
    """A result that has a value and an interval for every metric.

    A class metric is the positive class's, unless `label` or `average` says otherwise.
    0/0 is NaN, and `interval(...).reason` says why.
    """

    __slots__ = ()

    def _value(self, view: View, query: Query) -> float:
        raise NotImplementedError

    def _estimate(self, view: View, query: Query, confidence: "Confidence") -> "Estimate":
        raise NotImplementedError

    def metric(
        self, name: str, label: Label = None, average: Average | None = None, **parameters: Any
    ) -> float:
        """Any metric that `unconfuse explain` lists, by name or alias."""
        view, query = asked(self._view, name, label, average, parameters)
        return self._value(view, query)

    def interval(
        self,
        name: str,
        label: Label = None,
        average: Average | None = None,
        *,
        level: float = 0.95,
        method: Method | None = None,
        **parameters: Any,
    ) -> "Estimate":
        """A metric as `Estimate(value, low, high, method)`."""
        from unconfuse.inference.estimate import confidence

        view, query = asked(self._view, name, label, average, parameters)
        return self._estimate(view, query, confidence(level, method))

    def accuracy(self) -> float:
        """The share of rows that is answered rightly."""
        return self.metric("accuracy")

    def error_rate(self) -> float:
        """The share of rows that is not answered rightly."""
        return self.metric("error_rate")

    def balanced_accuracy(self) -> float:
        """The mean of the classes' recalls."""
        return self.metric("balanced_accuracy")

    def mcc(self) -> float:
        """Matthews' correlation between the actual and the predicted classes, from -1 to 1."""
        return self.metric("mcc")

    def kappa(self) -> float:
        """Cohen's kappa: how far the agreement goes beyond chance, up to 1."""
        return self.metric("kappa")

    def precision(self, label: Label = None, average: Average | None = None) -> float:
        """The share of positive answers that is right, also called PPV: TP / (TP + FP)."""
        return self.metric("precision", label, average)

    def recall(self, label: Label = None, average: Average | None = None) -> float:
        """The share of positive cases that is found, also called sensitivity: TP / (TP + FN)."""
        return self.metric("recall", label, average)

    def f1(self, label: Label = None, average: Average | None = None) -> float:
        """The harmonic mean of precision and recall."""
        return self.metric("f1", label, average)

    def fbeta(self, beta: float, label: Label = None, average: Average | None = None) -> float:
        """The harmonic mean in which recall matters `beta` times as much as precision."""
        return self.metric("fbeta", label, average, beta=beta)

    def specificity(self, label: Label = None, average: Average | None = None) -> float:
        """The share of negative cases that is answered as negative: TN / (TN + FP)."""
        return self.metric("specificity", label, average)

    def npv(self, label: Label = None, average: Average | None = None) -> float:
        """The share of negative answers that is right: TN / (TN + FN)."""
        return self.metric("npv", label, average)

    def fpr(self, label: Label = None, average: Average | None = None) -> float:
        """The share of negative cases that is flagged, the Type I error rate: FP / (FP + TN)."""
        return self.metric("fpr", label, average)

    def fnr(self, label: Label = None, average: Average | None = None) -> float:
        """The share of positive cases that is missed, the Type II error rate: FN / (FN + TP)."""
        return self.metric("fnr", label, average)
