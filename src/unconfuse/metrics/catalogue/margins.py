"""Sums along a table's sides that several themes need."""

import numpy as np

from unconfuse.metrics.table import SparseTable
from unconfuse.tally.arrays import Array, Floats, sum_by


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
