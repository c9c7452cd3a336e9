"""Any metric as a scorer for scikit-learn's model selection."""

from typing import Any

import numpy as np

from unconfuse.api.matrix import confusion_matrix
from unconfuse.errors import InputError, listed
from unconfuse.metrics.query import Average, check_average, check_parameters
from unconfuse.metrics.registry import SCORE_FIGURES, lookup
from unconfuse.tally.declared import Declared, declare
from unconfuse.tally.labels import Label


def scorer(
    name: str = "expected_cost",
    label: Label = None,
    average: Average | None = None,
    *,
    prevalence: float | None = None,
    **keywords: Any,
) -> "Scorer":
    """For `scoring=`. A metric where less is better, such as a cost, is negated.

    `keywords` are the metric's own (`beta`, `cost_fn`, ...) or a matrix's (`positive`, ...).
    """
    options = {key: keywords.pop(key) for key in Declared._fields if key in keywords}
    if figure := SCORE_FIGURES.get(name.casefold()):
        if keywords or prevalence is not None or (figure != "roc_auc" and average):
            raise InputError(f"{name} takes no such keyword.", "Pass positive= or label= alone.")
        return Scorer(figure, -1 if figure == "brier" else 1, label, average, None, {}, options)
    metric = lookup(name)
    if metric.better is None:
        raise InputError(f"{name} has no better or worse.", "Choose a metric that judges a model.")
    if metric.name == "expected_cost":
        from unconfuse.summary.pricing import costs_of

        if costs_of(*map(keywords.get, ("cost_fn", "cost_fp", "costs"))) is None:
            raise InputError("A cost needs prices.", "Pass cost_fn= and cost_fp=, or costs=.")
    else:
        check_parameters(metric, keywords)
    if average:
        check_average(metric, average)
    sign = 1 if metric.better == "higher" else -1
    return Scorer(metric.name, sign, label, average, prevalence, keywords, options)


class Scorer:
    def __init__(
        self,
        name: str,
        sign: int,
        label: Label,
        average: Average | None,
        prevalence: float | None,
        parameters: dict[str, Any],
        options: dict[str, Any],
    ) -> None:
        self._name, self._sign, self._label, self._average = name, sign, label, average
        self._prevalence, self._parameters, self._options = prevalence, parameters, options

    def __call__(
        self, estimator: Any, features: Any, y_true: Any, sample_weight: Any = None
    ) -> float:
        # Plain arrays, since a fold's predictions never carry its index.
        actual = np.asarray(y_true)
        options: dict[str, Any] = self._options | {
            "weights": None if sample_weight is None else np.asarray(sample_weight)
        }
        if self._name in SCORE_FIGURES:
            return self._sign * self._of_scores(estimator, features, actual, options)
        ordinal = lookup(self._name).ordinal
        if hasattr(estimator, "classes_") and not (
            ordinal or {"labels", "relabel"} & options.keys()
        ):
            # A fold may lack a class that the model knows, or hold one that it does not.
            options["labels"] = np.union1d(estimator.classes_, actual)
        matrix = confusion_matrix(y_true, np.asarray(estimator.predict(features)), **options)
        judged = matrix if self._prevalence is None else matrix.at_prevalence(self._prevalence)
        return self._sign * judged.metric(
            self._name, self._label, self._average, **self._parameters
        )

    def _of_scores(
        self, estimator: Any, features: Any, actual: Any, options: dict[str, Any]
    ) -> float:
        from unconfuse.api.sweeps import sweep

        if hasattr(estimator, "predict_proba"):
            scores = estimator.predict_proba(features)
        elif self._name == "brier":
            raise InputError("brier needs probabilities.", "Use a model that has predict_proba.")
        else:
            scores = estimator.decision_function(features)
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        sides = declare(
            positive=options.pop("positive", self._label), negative=options.pop("negative", None)
        )
        result = sweep(actual, scores, **(options | {"labels": estimator.classes_}))
        named = sides.positive or [one for one in result.labels if one not in sides.negative]
        if (sides.positive or sides.negative) and len(named) != 1:
            raise InputError(
                f"{self._name} judges one class's score, and {listed(named)} would be positive.",
                "Join them with relabel=, which adds their probabilities, and name that class.",
            )
        positive = named[0] if sides.positive or sides.negative else result.positive
        if self._name == "roc_auc" and (positive is None or self._average):
            return float(result.roc_auc(average=self._average or "macro"))
        if positive is None:
            raise InputError(f"{self._name} needs a positive class.", "Name it with positive=.")
        return float(getattr(result.sweep(positive), self._name)())

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this before it passes on the weights that `fit` was given."""
        return True

    def __repr__(self) -> str:
        return f"unconfuse.scorer({self._name!r})"
