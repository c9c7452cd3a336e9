"""Sets of labels as marks: one for each label that a row has, is given, or both."""

from typing import Any, NamedTuple

import numpy as np

from unconfuse.tally.arrays import Array, Codes, Ints, run_starts, sum_by

#: A NumPy array or a SciPy CSR one, with a row for each case and a column for each label.
MarkMatrix = Any

MISSED, SPURIOUS, FOUND = 1, 2, 3
_OUTCOMES = 4


class Marks(NamedTuple):
    """Mark `i` says that `labels[i]` was missed, spurious or found in `rows[i]`. Rows rise."""

    shape: tuple[int, int]
    rows: Codes
    labels: Codes
    outcomes: Codes

    @classmethod
    def of(cls, actual: MarkMatrix, predicted: MarkMatrix) -> "Marks":
        """Of two matrices, both dense or both sparse, in which whatever is not 0 is a label."""
        return cls.held_by(_marked(actual, MISSED) + _marked(predicted, SPURIOUS))

    @classmethod
    def held_by(cls, outcomes: MarkMatrix) -> "Marks":
        length, width = outcomes.shape
        if not isinstance(outcomes, np.ndarray):
            rows = np.arange(length).repeat(np.diff(outcomes.indptr))
            return cls((length, width), rows, outcomes.indices, outcomes.data)
        flat = outcomes.ravel()
        indices = (flat != 0).nonzero()[0]
        rows = indices // max(width, 1)
        return cls((length, width), rows, indices - rows * width, flat.take(indices))

    def take(self, chosen: Codes) -> "Marks":
        """Those of some rows, which are numbered afresh in that order."""
        starts = np.searchsorted(self.rows, chosen)
        sizes = np.searchsorted(self.rows, chosen, "right") - starts
        rows = np.arange(len(chosen)).repeat(sizes)
        kept = np.arange(len(rows)) + (starts - sizes.cumsum() + sizes)[rows]
        return Marks((len(chosen), self.shape[1]), rows, self.labels[kept], self.outcomes[kept])

    def recoded(self, moves: Codes, size: int) -> "Marks":
        """With label `i` as `moves[i]`, among `size` labels."""
        return self._replace(shape=(self.shape[0], size), labels=moves[self.labels])

    def by_label(self, weight: Array | None) -> Array:
        """Outcomes by labels: the rows of each or, given every row's weight, their sum of that."""
        joint, bound = self.labels * np.intp(_OUTCOMES), _OUTCOMES * self.shape[1]
        joint += self.outcomes
        if weight is None:
            return np.bincount(joint, minlength=bound).reshape(-1, _OUTCOMES).T
        return sum_by(joint, weight.take(self.rows), bound).reshape(-1, _OUTCOMES).T

    def by_row(self) -> tuple[Ints, Ints, Ints]:
        """How many labels each row has found, missed and spurious."""
        joint = self.rows * _OUTCOMES
        joint += self.outcomes
        table = np.bincount(joint, minlength=_OUTCOMES * self.shape[0]).reshape(-1, _OUTCOMES)
        return table[:, FOUND], table[:, MISSED], table[:, SPURIOUS]


class RowSums:
    """Gives each row's sum of its marks' values, for any values by outcomes and labels."""

    def __init__(self, marks: Marks) -> None:
        self._length, width = marks.shape
        self._cells = marks.outcomes * np.intp(width) + marks.labels
        self._starts = run_starts(marks.rows).nonzero()[0]
        self._rows = marks.rows[self._starts]

    def of(self, values: Array) -> Array:
        sums = np.zeros(self._length, values.dtype)
        sums[self._rows] = np.add.reduceat(values.take(self._cells), self._starts)
        return sums


def _marked(matrix: MarkMatrix, outcome: int) -> MarkMatrix:
    if isinstance(matrix, np.ndarray):
        return (matrix != 0) * np.uint8(outcome)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return type(matrix)(
        (_marked(matrix.data, outcome), matrix.indices, matrix.indptr), matrix.shape
    )
