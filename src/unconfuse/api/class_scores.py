"""A score for each class of each row."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.sources import judged
from unconfuse.errors import InputError, listed
from unconfuse.metrics.query import mean
from unconfuse.metrics.scores import class_ranking, in_top, roc_auc
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, plain
from unconfuse.tally.table import ACTUAL, CLASS_SCORES, SCORE, Tally

if TYPE_CHECKING:
    from unconfuse.api.sweeps import Sweep


def has_class_scores(actual: Any, score: Any, data: Any) -> bool:
    """Whether `score` has one more axis than `actual`, or names several columns."""
    if isinstance(score, list | tuple):
        nested = bool(score) and np.ndim(score[0]) == 1 and len(score[0]) > 1
        named = data is not None and bool(score) and isinstance(score[0], str)
        return named or (nested and not np.ndim(actual[0]))
    shape: Any = getattr(score, "shape", ())
    rows = getattr(actual, "shape", shape[:1])
    return len(shape) == 2 and shape[1] > 1 and tuple(rows) != tuple(shape)


def sweep_classes(keys: dict[str, Any], scores: Any, options: Mapping[str, Any]) -> Any:
    named = isinstance(scores, list | tuple) and isinstance(scores[0], str)
    headings = list(scores) if named else list(map(plain, getattr(scores, "columns", ())))
    rest = dict(options)
    sides = {
        side: rest.pop(side) for side in ("positive", "negative") if rest.get(side) is not None
    }
    if "negative" in sides:
        raise InputError("negative= does not pick one class's scores.", "Pass positive= instead.")

    def make(tally: Tally) -> "ClassScores":
        declared = tally.declared
        if not declared.score_classes:
            tally = tally.declaring(Declared(score_classes=_score_classes(tally, headings)))
        return ClassScores(tally)

    result = judged(make, keys, {CLASS_SCORES: scores}, rest)
    return result.sweep(sides["positive"]) if sides else result


def _score_classes(tally: Tally, headings: list[Label]) -> tuple[Label, ...]:
    """The class of each column: `labels`, the headings, 0 to K-1, or the sorted classes."""
    size, declared = tally.scores[CLASS_SCORES].shape[1], tally.declared
    found: set[Any] = set(tally.keys[ACTUAL].labels) - {None, *declared.ignore}
    if declared.labels:
        choices = [list(declared.labels)]
    else:
        # Headings such as p_cat or P(cat) end in their class, and must not be paired by position.
        endings = [
            max(
                (one for one in found if str(heading).rstrip(")").endswith(str(one))),
                key=_length,
                default=heading,
            )
            for heading in headings
        ]
        is_named = any(isinstance(heading, str) for heading in headings)
        same_type = len({isinstance(label, str) for label in found}) == 1
        by_position = [list(range(size)), sorted(found) if same_type else []]
        choices = [headings, endings] + by_position * (not is_named)
    for classes in choices:
        if len(set(classes)) == len(classes) == size and (declared.labels or found <= set(classes)):
            return tuple(classes)
    raise InputError(
        f"It is not known which of the {size} columns of scores belongs to which of the classes "
        f"{listed(declared.labels or sorted(found, key=str))}.",
        "Pass labels= with the class of each column, such as model.classes_.",
    )


def _length(label: Label) -> int:
    return len(str(label))


class ClassScores(ConfusionMatrix):
    """The matrix of the highest-scoring classes, with top-k accuracy and one-against-rest AUC."""

    __slots__ = ()
    _kind = "class_scores"

    @property
    def matrix(self) -> ConfusionMatrix:
        """The matrix alone, without the scores."""
        return ConfusionMatrix._of_view(self._view._replace(groups={}))

    def top_k_accuracy(self, k: int) -> float:
        """The share of rows whose actual class is among the `k` highest scores."""
        from unconfuse.summary.settings import checked_ranks

        return float(mean(in_top(self._view, *checked_ranks("k", k)), self._view.measures.mass))

    def roc_auc(
        self, label: Label = None, average: Literal["macro", "weighted"] = "macro"
    ) -> float:
        """One class's against the rest, or the average over the classes that have rows."""
        view = self._view
        if label is not None:
            return roc_auc(class_ranking(view, view.classes.place(label)))
        if average not in ("macro", "weighted"):
            raise InputError(f"There is no {average} average of areas.", "Use macro or weighted.")
        cases = self._table.outcomes.positives
        places = (self._table.joins & (cases > 0)).nonzero()[0].tolist()
        areas = np.array([roc_auc(class_ranking(view, place)) for place in places])
        return float(mean(areas, cases[places] if average == "weighted" else None))

    def sweep(self, label: Label) -> "Sweep":
        """One class's score against the rest, for curves and thresholds."""
        from unconfuse.api.sweeps import Sweep

        view = self._view
        place = view.classes.place(label)
        alone = view._replace(predicted={}, scores={SCORE: view.scores[CLASS_SCORES][:, place]})
        return Sweep._of_view(alone, Declared(positive=(view.classes.labels[place],)))
