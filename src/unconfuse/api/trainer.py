"""Metrics for Hugging Face's `Trainer`, from a model's raw outputs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from unconfuse.api import functions
from unconfuse.api.keywords import Labels, Missing, takes_options
from unconfuse.api.results import Result
from unconfuse.count.arrays.columns import as_column
from unconfuse.errors import InputError
from unconfuse.metrics.query import FigureName
from unconfuse.option_kinds import SHARE
from unconfuse.options import SETS, given
from unconfuse.tally.arrays import Array, Floats

#: What `Trainer` and its collators pad labels with.
PADDING = -100
# How far from 1 a row of probabilities in half precision may sum.
_ROUNDING = 0.01
_USUAL = ("accuracy", "macro.f1")
_OF_LABELS = ("names", "positive", "ignore", "background", "missing")


@takes_options()
def compute_metrics(
    *metrics: str,
    names: Mapping[Any, str] | None = None,
    positive: Labels = None,
    ignore: Labels = None,
    background: Labels = None,
    missing: Missing = None,
    threshold: float | None = None,
    logits: bool | None = None,
    multilabel: bool | None = None,
) -> "TrainerMetrics":
    """A function for `compute_metrics=` in Hugging Face's `Trainer`.

    It takes logits for each class, of a row or of each token; one logit a row; a logit for each
    label; or predicted classes. It gives each figure under the name that was asked for.

    Args:
        *metrics: Names as `result.metric` takes them. By default, "accuracy" and "macro.f1".
        names: The name of each class's number, such as `model.config.id2label`.
        ignore: Leave out the rows with this actual label. The padding -100 is always left out.
        threshold: The probability from which class 1 of two, or a label, is predicted.
        logits: Whether the outputs are logits or probabilities. Outputs that could all be
            probabilities stop the run until this is given, if that changes a figure.
        multilabel: Whether each row has a 0 or 1 for every label, if the shapes do not show it.

    Example:
        >>> import unconfuse as uc
        >>> compute = uc.compute_metrics("accuracy", "recall[1]")
        >>> compute(([[2.0, -1.0], [0.5, 0.1], [0.0, 3.0], [1.0, 0.0]], [0, 1, 1, -100]))
        {'accuracy': 0.6666666666666666, 'recall[1]': 0.5}
    """
    options = {key: value for key, value in given(locals()).items() if key in _OF_LABELS}
    for name in metrics:
        if not isinstance(name, str):
            raise InputError(
                "compute_metrics takes the names of figures.",
                "Write compute_metrics=uc.compute_metrics('accuracy', 'macro.f1').",
            )
        FigureName.parse(name).refuse_affixes(name, end=True)
    cut = None if threshold is None else SHARE.parse("threshold", threshold)
    return TrainerMetrics(metrics or _USUAL, options, cut, logits, multilabel)


@dataclass(eq=False)
class TrainerMetrics:
    """What `compute_metrics` gives. `Trainer` calls it with the outputs and the labels."""

    _metrics: Sequence[str]
    _options: Mapping[str, Any]
    _threshold: float | None
    _logits: bool | None
    _is_multilabel: bool | None
    _batches: list[tuple[Array, Array, Array]] = field(default_factory=list, repr=False)

    def __call__(self, evaluated: Any, compute_result: bool = True) -> dict[str, float]:
        """The figures. Under `batch_eval_metrics`, those of every batch since the last result."""
        actual, outputs = _unpacked(evaluated)
        are_sets = self._are_sets(actual, outputs)
        self._batches.append((_label_rows if are_sets else _class_rows)(actual, outputs))
        if not compute_result:
            return {}
        batches, self._batches = self._batches, []
        actual, outputs, sizes = map(np.concatenate, zip(*batches, strict=True))
        if are_sets:
            return self._of_sets(actual, outputs)
        figures, options = list(map(FigureName.parse, self._metrics)), dict(self._options)
        if sizes.max(initial=0) > 1 and any(figure.end for figure in figures):
            # The tokens of one text are not independent.
            options["clusters"] = np.arange(len(sizes)).repeat(sizes)
        results: dict[str, Result] = {}
        values = {}
        for name, figure in zip(self._metrics, figures, strict=True):
            if (source := _source(figure, outputs)) not in results:
                results[source] = self._result(source, actual, outputs, options)
            values[name] = results[source].metric(name)
        return values

    def _are_sets(self, actual: Array, outputs: Array) -> bool:
        """As in the models of `transformers`, a float for each label means several labels."""
        fits = actual.ndim == 2 and actual.shape == outputs.shape
        if self._is_multilabel and not fits:
            raise InputError(
                f"The labels have shape {actual.shape} and the outputs {outputs.shape}.",
                "With multilabel=True, give both a row for each case and a column for each label.",
            )
        if self._is_multilabel is not None:
            return self._is_multilabel
        return fits and actual.shape[1] > 1 and "f" in (actual.dtype.kind, outputs.dtype.kind)

    def _are_logits(self, outputs: Floats, *, are_sets: bool = False) -> bool:
        if self._logits is not None:
            return self._logits
        is_within = not ((outputs < 0) | (outputs > 1)).any()
        sums = outputs.sum(axis=1) if outputs.shape[1] > 1 and not are_sets else np.ones(1)
        if is_within and not (np.abs(sums - 1) > _ROUNDING).any():
            raise InputError(
                "The outputs all lie from 0 to 1, so they may be probabilities and not logits.",
                "Pass logits=False to compute_metrics if they are, and else logits=True.",
            )
        return True

    def _flags(self, scores: Floats, *, are_logits: bool) -> Floats:
        """1 where a score reaches the threshold, else 0, and NaN where it is NaN."""
        cut = self._threshold or 0.5
        cut = np.log(cut / (1 - cut)) if are_logits else cut
        return np.where(np.isnan(scores), np.nan, scores >= cut)

    def _of_sets(self, actual: Array, outputs: Array) -> dict[str, float]:
        SETS.refuse(self._options)
        predicted: Any = outputs
        if outputs.dtype.kind == "f":
            predicted = self._flags(outputs, are_logits=self._are_logits(outputs, are_sets=True))
        if (silent := np.isnan(predicted).any(axis=1)).any():
            rows = zip(predicted.tolist(), silent, strict=True)
            predicted = [None if is_silent else set(np.flatnonzero(row)) for row, is_silent in rows]
        sets = functions.multilabel(actual, predicted, **self._options)
        # As in scikit-learn, a row is accurate only if its whole set is right.
        return {
            name: sets.metric(re.sub(r"^accuracy(?=$|\.)", "exact_match", name))  # type: ignore[misc]
            for name in self._metrics
        }

    def _result(self, source: str, actual: Array, outputs: Array, given: dict[str, Any]) -> Result:
        if self._threshold is not None and (outputs.ndim == 1 or outputs.shape[1] > 2):
            raise InputError(
                "threshold= cuts the probability of class 1 of two, or that of each label.",
                "Leave it out.",
            )
        if outputs.ndim == 1:
            return functions.confusion_matrix(actual, outputs, **given)
        options: dict[str, Any] = given | {"labels": range(max(outputs.shape[1], 2))}
        if source == "answers":
            return functions.confusion_matrix(actual, self._answers(outputs), **options)
        are_logits = self._are_logits(outputs)
        if outputs.shape[1] == 1:
            outputs = np.hstack([np.zeros_like(outputs) if are_logits else 1 - outputs, outputs])
        positive = options.pop("positive", None)
        if source == "score":
            options["positive"] = 1 if positive is None and outputs.shape[1] == 2 else positive
        return functions.sweep(actual, outputs, logits=are_logits, **options)

    def _answers(self, outputs: Array) -> Array:
        if outputs.shape[1] == 1:
            return self._flags(outputs[:, 0], are_logits=self._are_logits(outputs))
        if self._threshold is not None:
            are_logits = self._are_logits(outputs)
            return self._flags(outputs[:, 1] - outputs[:, 0] * are_logits, are_logits=are_logits)
        silent, top = np.isnan(outputs).any(axis=1), outputs.argmax(axis=1)
        return np.where(silent, np.nan, top) if silent.any() else top


def _source(figure: FigureName, outputs: Array) -> str:
    """What a figure is computed from. Sorting the scores is worth it only if one needs them."""
    metric = figure.query.metric
    if outputs.ndim == 1 or not metric.is_of_scores:
        return "answers"
    is_of_one = metric.scope == "score" and figure.label is None and not figure.average
    return "score" if is_of_one else "class_scores"


def _unpacked(evaluated: Any) -> tuple[Array, Array]:
    """The labels and the outputs. Of several outputs the logits come first."""
    if hasattr(evaluated, "label_ids"):
        evaluated = evaluated.predictions, evaluated.label_ids
    outputs, actual, *_ = evaluated
    if isinstance(outputs, Mapping):
        outputs = outputs.get("logits", next(iter(outputs.values())))
    while isinstance(outputs, tuple):
        outputs = outputs[0]
    if actual is None or isinstance(actual, tuple):
        raise InputError(
            "The trainer gave no labels, or several columns of them.",
            "Name the one column in TrainingArguments, as with label_names=['labels'].",
        )
    return _as_array(actual, "the labels"), _as_array(outputs, "the outputs")


def _as_array(values: Any, title: str) -> Array:
    array = np.asarray(values if isinstance(values, list) else as_column(values, title))
    if array.dtype.kind not in "biuf":
        raise InputError(f"{title.capitalize()} are not numbers.", "Pass arrays or tensors.")
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _label_rows(actual: Array, outputs: Array) -> tuple[Array, Array, Array]:
    """The rows that are not padding, each with a value for every label."""
    is_padding = actual == PADDING
    kept = ~is_padding.all(axis=1)
    if is_padding[kept].any():
        raise InputError(
            "The labels and the outputs have one shape, as with several labels a row, but some "
            f"rows hold {PADDING} among their labels.",
            "If there is one logit for each token, pass multilabel=False.",
        )
    return actual[kept], outputs[kept], kept


def _class_rows(actual: Array, outputs: Array) -> tuple[Array, Array, Array]:
    """A label for each row or token that is not padding, its outputs, and each row's tokens.

    The outputs have one axis if they are predicted classes, and else two.
    """
    shapes = actual.shape, outputs.shape
    if actual.ndim == outputs.ndim > 1 and actual.shape[-1] == 1:
        actual = actual[..., 0]
    if outputs.shape == actual.shape:
        outputs = outputs[..., None] if outputs.dtype.kind == "f" else outputs
    elif outputs.shape[:-1] != actual.shape:
        # The models for images put the classes before the pixels.
        if outputs.ndim < 3 or outputs.shape[:1] + outputs.shape[2:] != actual.shape:
            raise InputError(
                "The labels have shape {}, and the outputs {}.".format(*shapes),
                "Give each label a logit for each class on the last axis, one logit, or a class.",
            )
        outputs = np.moveaxis(outputs, 1, -1)
    elif outputs.shape[-1] == 1 and outputs.dtype.kind != "f":
        outputs = outputs[..., 0]
    kept = actual != PADDING
    return actual[kept], outputs[kept], kept.sum(axis=tuple(range(1, kept.ndim)))
