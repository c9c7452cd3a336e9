"""What formulas see: the four outcomes of each class, and a sparse table of cells.

Classes and cells lie on the first axis. Any further axes (thresholds, groups) pass through
every formula untouched.
"""

from typing import NamedTuple, TypeGuard

import numpy as np
from numpy.typing import DTypeLike

from unconfuse.errors import InputError, listed, option
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, sum_by
from unconfuse.tally.labels import is_number
from unconfuse.tally.tally import CLUSTER, PREDICTED
from unconfuse.tally.view import Classes, View

# Differences of float sums this far below the sums are rounding, not rows.
_ROUNDING = 1e-13
_EXACT_IN_FLOATS = 1 << 53
_BINARY = Classes((0, 1), "numeric", positive=1)


class Outcomes(NamedTuple):
    """Each class against the rest."""

    tp: Array
    fn: Array
    fp: Array
    tn: Array
    #: Rows of other classes with no answer: negatives, but neither true nor false ones.
    unanswered: Array | float = 0
    #: The part of `fn` that has no answer, and so lies in neither predicted column.
    unanswered_positives: Array | float = 0

    @property
    def answered_fn(self) -> Array:
        """The misses to which the model did give an answer."""
        answered: Array = np.maximum(self.fn - self.unanswered_positives, 0)
        return answered

    @property
    def positives(self) -> Array:
        return self.tp + self.fn

    @property
    def negatives(self) -> Array:
        negatives: Array = self.fp + self.tn + self.unanswered
        return negatives

    @property
    def flagged(self) -> Array:
        return self.tp + self.fp

    @property
    def unflagged(self) -> Array:
        unflagged: Array = self.fn + self.tn + self.unanswered
        return unflagged

    @property
    def n(self) -> Array:
        return self.positives + self.negatives

    def take(self, classes: int | Array) -> "Outcomes":
        return Outcomes._make([part[classes] if _is_array(part) else part for part in self])

    def pooled(self, classes: Bools) -> "Outcomes":
        """Summed over some classes, as a micro average takes them."""
        parts = self.take(classes)
        return Outcomes._make([np.add.reduce(part) if _is_array(part) else part for part in parts])

    def as_type(self, kind: DTypeLike) -> "Outcomes":
        return Outcomes._make(
            part.astype(kind, copy=False) if isinstance(part, np.ndarray) else part for part in self
        )


def _is_array(part: Array | float) -> TypeGuard[Array]:
    return isinstance(part, np.ndarray) and part.ndim > 0


class SparseTable:
    """`weight[i]` rows or weight have class `actual[i]` and prediction `predicted[i]`.

    No two cells are the same. The prediction after the last class is no answer.
    """

    def __init__(
        self,
        classes: Classes,
        actual: Codes,
        predicted: Codes,
        weight: Array,
        joins: Bools | None = None,
    ) -> None:
        self.classes = classes
        self.size = len(classes.labels)
        self.actual = actual
        self.predicted = predicted
        self.weight = weight
        #: Whether the weight is a number of independent rows: no weights, and no clusters.
        self.is_of_rows = True
        self._joins = joins
        self._counts: Outcomes | None = None
        self._outcomes: Outcomes | None = None

    @classmethod
    def of(cls, view: View) -> "SparseTable":
        view = view.matrix()
        table = cls(
            view.classes, view.actual, view.predicted[PREDICTED], view.measures.weight_or_rows
        )
        table.is_of_rows = view.measures.weight is None and CLUSTER not in view.tally.keys
        return table

    @classmethod
    def binary(cls, outcomes: Outcomes) -> "SparseTable":
        """One class against the rest, as a table whose class 1 is that class."""
        tp, fn, fp, tn, unanswered, own = outcomes
        parts = [tp, np.maximum(fn - own, 0), fp, tn, unanswered, own]
        cells = 6 if np.any(own) else 5 if np.any(unanswered) else 4
        weight = np.stack(np.broadcast_arrays(*parts[:cells]))
        actual, predicted = np.array([[1, 1, 0, 0, 0, 1], [1, 0, 1, 0, 2, 2]])[:, :cells]
        return cls(_BINARY, actual, predicted, weight, np.ones(2, bool))

    def with_weight(self, weight: Array) -> "SparseTable":
        """The same cells and the same classes in averages, with other amounts."""
        table = SparseTable(self.classes, self.actual, self.predicted, weight, self.joins)
        table.is_of_rows = self.is_of_rows
        return table

    @property
    def present(self) -> Bools:
        """The classes that have a cell on either side."""
        present = np.zeros(self.size + 1, bool)
        present[self.actual] = True
        present[self.predicted] = True
        return present[:-1]

    @property
    def joins(self) -> Bools:
        """The classes that join an average."""
        if self._joins is None:
            self._joins = self.present
            if self.classes.aside:
                self._joins[list(self.classes.aside)] = False
        return self._joins

    @property
    def counts(self) -> Outcomes:
        """The outcomes in the weight's own type, so exact for counts."""
        if self._counts is None:
            if self._fits_floats():
                self._counts = self.outcomes.as_type(self.weight.dtype)
            else:
                self._counts = self._split(self.weight)
        return self._counts

    @property
    def outcomes(self) -> Outcomes:
        """As floats, since products of 64-bit counts would overflow."""
        if self._outcomes is None:
            if self._fits_floats():
                self._outcomes = self._split(self.weight.astype(float, copy=False))
            else:
                self._outcomes = self.counts.as_type(float)
        return self._outcomes

    def _fits_floats(self) -> bool:
        """Whether sums of the weight lose nothing as floats, which add quicker."""
        weight = self.weight
        if weight.dtype.kind == "f" or not weight.size:
            return True
        return bool(weight.item(weight.argmax()) * weight.size < _EXACT_IN_FLOATS)

    def _split(self, weight: Array) -> Outcomes:
        actual, predicted, size = self.actual, self.predicted, self.size
        if weight.ndim == 1:
            wrong = weight * (actual != predicted)
            tp = sum_by(actual, weight - wrong, size)
        else:
            right = (actual == predicted).nonzero()[0]
            wrong, tp = weight.copy(), np.zeros((size, *weight.shape[1:]), weight.dtype)
            wrong[right], tp[actual[right]] = 0, weight[right]
        fn, answers = sum_by(actual, wrong, size), sum_by(predicted, wrong, size + 1)
        fp = answers[:size]
        unanswered: Array | float = 0
        own: Array | float = 0
        mistaken = fn + fp
        if answers[size] if weight.ndim == 1 else answers[size].any():
            silent = predicted == size
            own = sum_by(actual[silent], weight[silent], size)
            unanswered = answers[size] - own
            mistaken += unanswered
        if self.weight.dtype.kind != "f":
            return Outcomes(tp, fn, fp, np.add.reduce(weight) - tp - mistaken, unanswered, own)
        # Right and wrong weights are kept apart, so that no true negatives come out as exactly 0.
        errors = np.add.reduce(fn)
        elsewhere = errors - mistaken
        elsewhere[np.abs(elsewhere) < np.abs(errors) * _ROUNDING] = 0
        return Outcomes(tp, fn, fp, np.add.reduce(tp) - tp + elsewhere, unanswered, own)

    @property
    def correct(self) -> Floats:
        total: Floats = np.add.reduce(self.outcomes.tp)
        return total

    @property
    def errors(self) -> Floats:
        total: Floats = np.add.reduce(self.outcomes.fn)
        return total

    @property
    def n(self) -> Floats:
        return self.correct + self.errors

    @property
    def answers(self) -> Floats:
        """The weight of each predicted column, with no answer as the last."""
        return sum_by(self.predicted, self.weight, self.size + 1).astype(float)

    def dense(self, normalize: str | None = None) -> Array:
        """Every cell, with a last column if some rows have no answer. 0/0 is NaN."""
        axes = {"actual": 1, "predicted": 0, "all": None}
        if normalize is not None and normalize not in axes:
            raise InputError(
                f"{option('normalize', normalize)} is not understood.",
                f"Use one of {listed(axes)}.",
            )
        columns = max(self.size, int(self.predicted.max(initial=0)) + 1)
        grid = np.zeros((self.size, columns), self.weight.dtype)
        grid[self.actual, self.predicted] = self.weight
        if (unknown := self.classes.uncounted) is not None and not self.classes.has_nothing:
            grid = grid.astype(float)
            grid[unknown, unknown] = np.nan
        if normalize is None:
            return grid
        with np.errstate(invalid="ignore"):
            shares: Floats = grid / grid.sum(axis=axes[normalize], keepdims=True)
        return shares

    def along(self, values: Array) -> Array:
        """One value for each class or cell, shaped to broadcast against the further axes."""
        return values.reshape(-1, *[1] * (self.weight.ndim - 1))

    @property
    def positions(self) -> Floats:
        """Where each class lies on its scale, for metrics that care how far off an answer is."""
        labels = self.classes.labels
        if self.classes.ordering == "alphabetical" and len(labels) > 2:
            raise InputError(
                f"This metric needs ordered classes, and {listed(labels)} are only alphabetical.",
                f"Give their order with {option('labels')}.",
            )
        if all(map(is_number, labels)):
            lowest = min(labels)  # type: ignore[type-var]
            return np.array([float(label - lowest) for label in labels])  # type: ignore[operator]
        return np.arange(float(len(labels)))


def margins(t: SparseTable) -> tuple[Array, Array]:
    """The weight of each actual row and predicted column, with no answer as the last of both.

    They keep the weight's own type, so that differences of counts are exact.
    """
    return sum_by(t.actual, t.weight, t.size + 1), sum_by(t.predicted, t.weight, t.size + 1)


def shares(parts: Array) -> Floats:
    """Each part's share of their sum. A lone part's is exactly 1."""
    result: Floats = parts / np.add.reduce(parts)
    return result


def filled(parts: Array) -> Floats:
    """How many of the parts are not empty."""
    count: Floats = np.add.reduce(parts > 0, dtype=float)
    return count


def classes_in_use(t: SparseTable) -> Floats:
    """How many classes have rows on either side."""
    return filled(t.outcomes.positives + t.outcomes.flagged)


def choices(t: SparseTable) -> Floats:
    """How many classes a guess picks from. Where one has all the rows, there was still another."""
    return np.maximum(classes_in_use(t), 2)
