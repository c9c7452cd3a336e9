"""The cells of a matrix that have rows, and the confusions among them."""

from typing import NamedTuple

import numpy as np

from unconfuse.analysis.settings import Normalize
from unconfuse.tally.arrays import Array, Codes, Floats, Ints, sum_by
from unconfuse.tally.tally import PREDICTED
from unconfuse.tally.view import Classes, View

#: Each cell of a two-by-two table: its name, and what it means.
OUTCOMES = {
    "tp": ("true positive", "found"),
    "fn": ("false negative", "Type II errors: misses"),
    "fp": ("false positive", "Type I errors: false alarms"),
    "tn": ("true negative", "rightly left alone"),
}
SHARES = {
    "actual": "shares of each actual class",
    "predicted": "shares of each predicted class",
    "all": "shares of all rows",
}
_BY_SIDES = {(True, True): "tp", (True, False): "fn", (False, True): "fp", (False, False): "tn"}


def cell_name(classes: Classes, actual: int, predicted: int) -> str:
    """The outcome's name, where answers can be called true or false."""
    return outcome_name(classes, actual, predicted) if classes.has_truth else ""


def outcome_name(classes: Classes, actual: int, predicted: int) -> str:
    """A key of `OUTCOMES`, or "" where there is no positive class or no answer."""
    if classes.positive is None or predicted == len(classes.labels):
        return ""
    return _BY_SIDES[actual == classes.positive, predicted == classes.positive]


class Cells(NamedTuple):
    """By actual and then predicted class. The index past the last class is no answer."""

    size: int
    actual: Codes
    predicted: Codes
    rows: Ints
    weight: Floats | None = None
    #: The class whose row and column have no totals, since its true negatives were not counted.
    open_class: int | None = None

    @classmethod
    def of(cls, view: View) -> "Cells":
        matrix, classes = view.matrix(), view.classes
        rows, weight = matrix.measures[:2]
        open_class = None if classes.has_nothing else classes.uncounted
        return cls(view.size, matrix.actual, matrix.predicted[PREDICTED], rows, weight, open_class)

    @property
    def weight_or_rows(self) -> Array:
        return self.rows if self.weight is None else self.weight

    @property
    def has_no_answers(self) -> bool:
        return bool((self.predicted == self.size).any())

    def totals(self, side: Normalize) -> Array:
        """Of each actual or predicted class, or the one of all. An unknown total is NaN."""
        totals = sum_by(self._codes(side), self.weight_or_rows, self.size + 1)
        if self.open_class is not None:
            totals = totals.astype(float)
            totals[0 if side == "all" else self.open_class] = np.nan
        return totals

    def _codes(self, side: Normalize) -> Codes:
        if side == "all":
            return np.zeros_like(self.actual)
        return self.actual if side == "actual" else self.predicted

    def shares(self, normalize: Normalize) -> Floats:
        """Each cell's share of its actual class, of its predicted class, or of all."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self.weight_or_rows / self.totals(normalize)[self._codes(normalize)])

    def confusions(self, most: int, amounts: Array | None = None) -> "Confusions":
        """The errors with the most rows or weight, or the cells with the largest `amounts`."""
        if amounts is None:
            amounts, chosen = self.weight_or_rows, (self.actual != self.predicted).nonzero()[0]
        else:
            chosen = (amounts > 0).nonzero()[0]
        sizes = amounts[chosen]
        total = float(sizes.sum()) or np.nan
        if 0 < most < len(chosen):
            kept = sizes >= np.partition(sizes, -most)[-most]
            chosen, sizes = chosen[kept], sizes[kept]
        top = chosen[np.argsort(-sizes, kind="stable")[:most]]
        shares = self.shares("actual")[top]
        parts = amounts[top] / total
        return Confusions(
            self.actual[top], self.predicted[top], self.rows[top], amounts[top], shares, parts
        )


class Confusions(NamedTuple):
    """Some cells, the largest first."""

    actual: Codes
    predicted: Codes
    rows: Ints
    #: What they were ranked by: their rows, weight or cost.
    amount: Array
    #: Of the actual class.
    share: Floats
    #: Of all errors, or of all cost.
    part: Floats
