"""A score for each class of each row."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.sources import build_result
from unconfuse.api.sweeps import Sweep
from unconfuse.count.score_headings import (
    class_columns,
    headed_classes,
    headings_of,
    refuse_other_order,
)
from unconfuse.errors import InputError, listed
from unconfuse.option_kinds import RANK
from unconfuse.tally.arrays import Floats
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, in_order
from unconfuse.tally.tally import ACTUAL, CLASS_SCORES, SCORE, Tally


def has_class_scores(actual: Any, score: Any, data: Any) -> bool:
    """Whether `score` has one more axis than `actual`, or names several columns."""
    if isinstance(score, list | tuple):
        nested = bool(score) and np.ndim(score[0]) == 1 and len(score[0]) > 1
        named = data is not None and bool(score) and isinstance(score[0], str)
        return named or (nested and not _is_mask(actual))
    shape: Any = getattr(score, "shape", ())
    rows = getattr(actual, "shape", shape[:1])
    return len(shape) == 2 and shape[1] > 1 and tuple(rows) != tuple(shape)


def _is_mask(actual: Any) -> bool:
    nested = isinstance(actual, list | tuple) and bool(actual) and np.ndim(actual[0]) > 0
    return nested or len(getattr(actual, "shape", ())) > 1


def sweep_classes(
    keys: dict[str, Any], scores: Any, options: Mapping[str, Any]
) -> "ClassScores | Sweep":
    """The result of a score for each class or, if `positive` names one, that class's sweep."""
    named = isinstance(scores, list | tuple) and isinstance(scores[0], str)
    headings = list(scores) if named else headings_of(scores)
    rest = dict(options)
    sides = {
        side: rest.pop(side) for side in ("positive", "negative") if rest.get(side) is not None
    }
    if "negative" in sides or np.ndim(sides.get("positive", 0)):
        raise InputError(
            "Only positive= with one class picks a column of scores.",
            "Join several with relabel=, and pass the class that they become as positive=.",
        )

    def make(tally: Tally) -> "ClassScores":
        declared = tally.declared
        if not declared.score_classes:
            tally = tally.declaring(Declared(score_classes=_score_classes(tally, headings)))
        if headings and CLASS_SCORES not in dict(tally.origin.columns):
            # The headings may say that the scores are logits.
            columns = (*tally.origin.columns, (CLASS_SCORES, f"{headings[0]} to {headings[-1]}"))
            tally = tally._replace(origin=tally.origin._replace(columns=columns))
        return ClassScores(tally)

    result = build_result(make, keys, {CLASS_SCORES: scores}, rest)
    return result.sweep(sides["positive"]) if sides else result


def _score_classes(tally: Tally, headings: list[Label]) -> tuple[Label, ...]:
    """The class of each column: the headings, `labels`, 0 to K-1, or the sorted classes."""
    scores, declared = tally.scores[CLASS_SCORES], tally.declared
    size = scores.shape[1]
    found: set[Any] = set(tally.keys[ACTUAL].labels) - {None, *declared.ignore}
    wanted = set(declared.labels) or found
    choices: list[list[Label]] = []
    if headed := headed_classes(headings, wanted):
        _refuse_other_columns(scores, headings, [label in wanted for label in headed])
        choices = [headed]
    elif declared.labels:
        refuse_other_order(headings, declared.labels)
        choices = [list(declared.labels)]
    elif not headings:
        choices = [sorted(found) if all(map(_is_word, found)) else in_order(found)[0]]
        # Classes that lack 0 may as well be counted from 1.
        if 0 in found:
            choices.append(list(range(size)))
    for classes in choices:
        if len(classes) == size and wanted <= set(classes):
            return tuple(classes)
    raise InputError(
        f"It is not known which of the {size} columns of scores belongs to which of the classes "
        f"{listed(declared.labels or in_order(found)[0])}.",
        "Pass labels= with the class of each column, such as model.classes_.",
    )


def _refuse_other_columns(scores: Floats, headings: list[Label], known: list[bool]) -> None:
    are_classes = class_columns(scores, known) or [True] * len(known)
    if others := [one for one, is_class in zip(headings, are_classes, strict=True) if not is_class]:
        raise InputError(
            f"No row has a class that {listed(others)} would name, and the other columns of "
            "scores already sum to 1.",
            "Pass only the columns of the classes.",
        )


def _is_word(label: Label) -> bool:
    return isinstance(label, str)


class ClassScores(ConfusionMatrix):
    """The matrix of the highest-scoring classes, with top-k accuracy and one-against-rest AUC.

    Example:
        >>> import unconfuse as uc
        >>> rows = [[0.7, 0.2, 0.1], [0.5, 0.4, 0.1], [0.1, 0.1, 0.8], [0.2, 0.7, 0.1]]
        >>> scores = uc.sweep(["cat", "dog", "emu", "dog"], rows)
        >>> scores.accuracy(), scores.top_k_accuracy(2), scores.roc_auc("dog")
        (0.75, 1.0, 1.0)
    """

    __slots__ = ()
    _kind = "class_scores"

    @property
    def matrix(self) -> ConfusionMatrix:
        """The matrix alone, without the scores."""
        return ConfusionMatrix._of_view(self._view._replace(groups={}))

    def top_k_accuracy(self, k: int) -> float:
        """The share of rows whose actual class is among the `k` highest scores."""
        # Every row's class is among all of them.
        return self.metric("top_k_accuracy", k=min(RANK.parse("k", k), self._view.size))

    def roc_auc(
        self, label: Label = None, average: Literal["macro", "weighted"] = "macro"
    ) -> float:
        """The ROC AUC of one class against the rest, or its average over the classes with rows.

        Scores that are not probabilities have none until `logits` is true or false.

        Args:
            label: The class to judge. Without it, the result is the average.
            average: "macro" counts each class once, and "weighted" counts it by its rows.
        """
        return self.metric("roc_auc", label, average if label is None else None)

    def sweep(self, label: Label) -> Sweep:
        """One class's score against the rest, for curves and thresholds."""
        view = self._view
        if view.unsettled:
            raise InputError(f"There is no score of one class yet: {view.unsettled}.")
        index = view.classes.index_of(label)
        alone = view._replace(predicted={}, scores={SCORE: view.scores[CLASS_SCORES][:, index]})
        return Sweep._of_view(alone, Declared(positive=(view.classes.labels[index],)), whole=True)
