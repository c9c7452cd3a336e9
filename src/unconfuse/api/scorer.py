"""Any metric as a scorer for scikit-learn's model selection."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isnan
from typing import Any, Self

import numpy as np

from unconfuse.analysis.settings import Settings
from unconfuse.api.functions import confusion_matrix, multilabel, sweep
from unconfuse.api.keywords import Labels, Missing, Order, Texts, Unknown
from unconfuse.api.results import Result
from unconfuse.errors import InputError, listed
from unconfuse.metrics.query import Average, FigureName, check_average, check_parameters
from unconfuse.metrics.registry import lookup
from unconfuse.options import given
from unconfuse.tally.declared import KEYWORDS, declare
from unconfuse.tally.labels import Label

#: The figures of whole sets of labels that are these metrics where a row has one label.
_OF_ONE_LABEL = {"exact_match": "accuracy", "hamming_loss": "error_rate"}
_HUGE = 1e100


def scorer(
    name: str = "expected_cost",
    label: Label = None,
    average: Average | None = None,
    *,
    prevalence: float | None = None,
    labels: Order = None,
    names: Mapping[Any, str] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    positive: Labels = None,
    negative: Labels = None,
    ignore: Labels = None,
    background: Labels = None,
    missing: Missing = None,
    unknown: Unknown = None,
    na: Texts = None,
    no_na: bool = False,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    logits: bool | None = None,
    **parameters: Any,
) -> "Scorer":
    """A metric as a scorer, for `scoring=` in scikit-learn.

    A metric where less is better, such as a cost, is negated. Where it is undefined, the scorer
    warns and gives its worst value, so that such a model never wins.

    Args:
        name: Any metric that `unconfuse explain` lists; `roc_auc`, `average_precision` or `brier`,
            which use the model's scores; or `exact_match` or `hamming_loss` for sets of labels.
        label: The class to judge, if it is not the positive one.
        average: How to average over the classes: "macro", "weighted" or "micro", or "samples"
            for sets of labels.
        prevalence: The share of positive cases at which to judge the model.
        **parameters: The metric's own, such as `beta`, or `cost_fn` and `cost_fp`.

    The other keywords say what the labels mean, as for `confusion_matrix` and `sweep`.

    Example:
        >>> import unconfuse as uc
        >>> from sklearn.dummy import DummyClassifier
        >>> features, actual = [[0]] * 4, [0, 0, 0, 1]
        >>> model = DummyClassifier().fit(features, actual)
        >>> uc.scorer("expected_cost", cost_fn=10, cost_fp=1)(model, features, actual)
        -2.5
    """
    options = {key: value for key, value in given(locals()).items() if key in KEYWORDS}
    figure = FigureName.parse(name)
    figure.refuse_affixes(name)
    query, named_label, named_average = figure[:3]
    metric, parameters = query.metric, {**query.parameters, **parameters}
    label, average = label if named_label is None else named_label, named_average or average  # type: ignore[assignment]
    if metric.better is None:
        raise InputError(f"{name} has no better or worse.", "Choose a metric that judges a model.")
    if not metric.needs_costs:
        check_parameters(metric, parameters)
    elif Settings.of(parameters).costs is None:
        raise InputError("A cost needs prices.", "Pass cost_fn= and cost_fp=, or costs=.")
    if metric.is_of_scores and (
        prevalence is not None or (average and metric.for_classes != "each")
    ):
        raise InputError(f"{name} takes no such keyword.", "Pass positive= or label= alone.")
    if average and not metric.is_of_scores:
        check_average(metric, "macro" if average == "samples" else average)
    sign = 1 if metric.better == "higher" else -1
    worst = min(sign * bound for bound in metric.bounds)
    # An alias such as dice also says how to average where no class is positive.
    word = name if figure.otherwise and label is None and not average else metric.name
    return Scorer(word, sign, worst, label, average, prevalence, parameters, options)


@dataclass(eq=False, repr=False)
class Scorer:
    """What `scorer` gives. scikit-learn calls it with a fitted model and a fold's rows."""

    _name: str
    #: -1 where less is better. scikit-learn reads it too.
    _sign: int
    #: The lowest score, which stands in for an undefined one.
    _worst: float
    _label: Label
    _average: Any
    _prevalence: float | None
    _parameters: Mapping[str, Any]
    _options: Mapping[str, Any]
    _weight_request: bool | str | None = field(default=None, init=False)

    def __call__(
        self, estimator: Any, features: Any, y_true: Any, sample_weight: Any = None
    ) -> float:
        """The model's score on these rows. More is always better."""
        if lookup(self._name).is_of_scores:
            value = self._of_scores(estimator, features, y_true, sample_weight)
        else:
            classes = getattr(estimator, "classes_", None)
            value = self._of_labels(y_true, estimator.predict(features), sample_weight, classes)
        if not isnan(value):
            return self._sign * value
        from sklearn.exceptions import UndefinedMetricWarning

        message = f"{self._name} is undefined on these rows, and scores its worst: {self._worst}."
        warnings.warn(message, UndefinedMetricWarning, stacklevel=2)
        return float(self._worst)

    def _options_with(self, weights: Any) -> dict[str, Any]:
        # A plain array, since a fold's predictions never carry its index.
        return {**self._options, "weights": None if weights is None else np.asarray(weights)}

    def _of_labels(self, actual: Any, predicted: Any, weights: Any, classes: Any) -> float:
        options = self._options_with(weights)
        if _is_multilabel(actual):
            return self._of_label_sets(_dense(actual), _dense(predicted), options)
        name = _OF_ONE_LABEL.get(self._name, self._name)
        has_own_classes = lookup(name).ordinal or {"labels", "relabel"} & options.keys()
        if classes is not None and not has_own_classes:
            # A fold may lack a class that the model knows, or hold one that it does not.
            options["labels"] = np.union1d(classes, np.asarray(actual))
        matrix = confusion_matrix(actual, np.asarray(predicted), **options)
        judged = matrix if self._prevalence is None else matrix.at_prevalence(self._prevalence)
        return judged.metric(name, self._label, self._average, **self._parameters)

    def _of_label_sets(self, actual: Any, predicted: Any, options: dict[str, Any]) -> float:
        if self._prevalence is not None:
            raise InputError("Sets of labels have no one prevalence.", "Leave out prevalence=.")
        sets: Result = multilabel(actual, predicted, **options)
        # As in scikit-learn, a row is right only if its whole set is.
        if self._label is None and self._average is None:
            if self._name == "accuracy":
                return sets.metric("exact_match")
            if self._name == "error_rate":
                return 1 - sets.metric("exact_match")
        return sets.metric(self._name, self._label, self._average, **self._parameters)

    def _of_scores(self, estimator: Any, features: Any, actual: Any, weights: Any) -> float:
        if _is_multilabel(actual):
            raise InputError(
                f"This scorer's {self._name} is for one label a row, and y has sets of labels.",
                "Use scikit-learn's own, such as scoring='roc_auc'.",
            )
        options = self._options_with(weights)
        metric = lookup(self._name)
        needs_probabilities = metric.needs_probabilities or "relabel" in options
        if metric.needs_probabilities and not hasattr(estimator, "predict_proba"):
            raise InputError(
                f"{self._name} needs probabilities.", "Use a model that has predict_proba."
            )
        scores, may_be_logits = _class_scores(estimator, features, needs_probabilities)
        sides = declare(
            positive=options.pop("positive", self._label), negative=options.pop("negative", None)
        )
        options["logits"] = may_be_logits and bool(options.get("logits"))
        result = sweep(np.asarray(actual), scores, **(options | {"labels": estimator.classes_}))
        named = sides.positive or [one for one in result.labels if one not in sides.negative]
        if (sides.positive or sides.negative) and len(named) != 1:
            raise InputError(
                f"{self._name} judges one class's score, and {listed(named)} would be positive.",
                "Join them with relabel=, which adds their probabilities, and name that class.",
            )
        positive = named[0] if sides.positive or sides.negative else result.positive
        if positive is None or self._average or metric.scope == "class_scores":
            return float(result.metric(self._name, None, self._average, **self._parameters))
        return float(result.sweep(positive).metric(self._name, **self._parameters))

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Says whether metadata routing passes `sample_weight` on, or under which other name."""
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "set_score_request needs metadata routing. "
                "Turn it on with sklearn.set_config(enable_metadata_routing=True)."
            )
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        """The request for scikit-learn's routing, which refuses weights until one is made."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        """Without routing, scikit-learn asks this before it passes on the weights of `fit`."""
        return True

    # TunedThresholdClassifierCV builds its scorer from `_score_func`, `_kwargs` and `_sign`.

    @property
    def _kwargs(self) -> dict[str, Any]:
        """The class whose score is to be cut, if one was named."""
        named = declare(positive=self._options.get("positive", self._label)).positive
        return {"pos_label": named[0]} if len(named) == 1 and "relabel" not in self._options else {}

    def _score_func(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, pos_label: Label = None
    ) -> float:
        if lookup(self._name).is_of_scores:
            raise InputError(
                f"{self._name} is the same at every threshold, so it cannot choose one.",
                "Use a metric of predictions, such as f1 or expected_cost.",
            )
        value = self._of_labels(y_true, y_pred, sample_weight, None)
        # The values are interpolated, which would make NaN of an infinite one, and NaN wins.
        return float(np.clip(self._sign * self._worst if isnan(value) else value, -_HUGE, _HUGE))

    def __repr__(self) -> str:
        return f"unconfuse.scorer({self._name!r})"


def _is_multilabel(actual: Any) -> bool:
    shape = np.shape(actual)
    return len(shape) == 2 and shape[1] > 1


def _dense(indicators: Any) -> Any:
    return indicators.toarray() if hasattr(indicators, "toarray") else np.asarray(indicators)


def _class_scores(estimator: Any, features: Any, prefer_probabilities: bool) -> tuple[Any, bool]:
    """A column for each of a model's classes, and whether a softmax could apply to them."""
    is_binary = len(estimator.classes_) == 2
    # Of two classes, probabilities can saturate and tie where the decision function still ranks.
    by_decision = is_binary and hasattr(estimator, "decision_function") and not prefer_probabilities
    if hasattr(estimator, "predict_proba") and not by_decision:
        return estimator.predict_proba(features), False
    scores = estimator.decision_function(features)
    if scores.ndim == 1:
        return np.column_stack([-scores, scores]), False
    model = getattr(estimator, "best_estimator_", estimator)
    settings = model.get_params() if hasattr(model, "get_params") else {}
    shapes = [one for key, one in settings.items() if key.endswith("decision_function_shape")]
    if "ovo" in shapes:
        raise InputError(
            "With decision_function_shape='ovo', the model scores pairs of classes, not classes.",
            "Use decision_function_shape='ovr'.",
        )
    return scores, True
