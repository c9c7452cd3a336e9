"""Whether a line beside a table of counts holds the metric that its heading names."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from unconfuse.count.tables.headings import may_be_total, metric_words
from unconfuse.count.written_numbers import Number
from unconfuse.tally.arrays import Floats

_RIGHT = {"accuracy", "acc", "recall", "precision", "sensitivity", "ppv", "tpr", "correct"}
_ONE_IF_PERFECT = {"kappa", "mcc", "auc"}
_WRONG = {"error", "errors", "misclassified", "omission", "commission", "fnr", "fdr"}
#: Some programs work in 32-bit floats.
_SLACK = 1e-5


class ClassCounts(NamedTuple):
    """Three counts for each class that a line crosses."""

    right: Floats
    #: The sum of the row or column that is crossed.
    size: Floats
    #: The sum of the same class on the other side.
    other_size: Floats


def holds_metric(heading: str, line: Sequence[Number | None], counts: ClassCounts) -> bool:
    """Whether a line has its metric for each class, or just once for the whole table."""
    said = metric_words(heading)
    stated = [value for value in line if value is not None]
    if len(stated) == 1 < len(line):
        n = counts.size.sum(keepdims=True)
        if _matches(heading, said, stated, ClassCounts(counts.right.sum(keepdims=True), n, n)):
            return True
    return _matches(heading, said, [value or 0 for value in line], counts)


def _matches(heading: str, said: set[str], line: Sequence[Number], counts: ClassCounts) -> bool:
    values = np.array(line, float)
    # A frame writes 66 as 66.0, so zeros at the end show no precision.
    digits = [int(Decimal(one).normalize().as_tuple().exponent) for one in line]
    steps = 10.0 ** np.minimum(digits, 0)
    right, n = counts.right, counts.size.sum()
    # A table may lie either way.
    for size, other in ((counts.size, counts.other_size), (counts.other_size, counts.size)):
        if may_be_total(heading) and len(line) == 1 and values[0] == n:
            return True
        if any((values == one).all() for one in _counts(said, right, size, other, n)):
            return True
        for part, whole in _ratios(said, right, size, other, n):
            rate = np.divide(part, whole, out=np.zeros(len(line)), where=whole > 0)
            if _are_rounded(values, 100 * rate, steps):
                return True
            if _are_rounded(values, rate, np.where(steps < 1, steps, _SLACK)):
                return True
    return False


def _are_rounded(values: Floats, exact: Floats, steps: Floats) -> bool:
    """Whether the values are the exact ones, rounded or cut at their last digits."""
    excess = values - exact
    return bool(((-np.maximum(steps, _SLACK) < excess) & (excess <= steps / 2 + _SLACK)).all())


def _counts(said: set[str], tp: Floats, size: Floats, other: Floats, n: float) -> Iterator[Floats]:
    if "support" in said:
        yield size
    if said & {"correct", "tp"}:
        yield tp
    if said & {"error", "errors", "misclassified", "fp", "fn"}:
        yield size - tp
    if "tn" in said:
        yield n - size - other + tp


def _ratios(
    said: set[str], tp: Floats, size: Floats, other: Floats, n: float
) -> Iterator[tuple[Floats, Floats]]:
    tn, everything = n - size - other + tp, np.full(len(tp), n)
    if said & _RIGHT or "percent" in said or (said & _ONE_IF_PERFECT and tp.sum() == n):
        yield tp, size
    if said & {"accuracy", "acc"}:
        yield tp + tn, everything
    if "percent" in said:
        yield size, everything
    if said & _WRONG:
        yield size - tp, size
    if "f1" in said:
        yield 2 * tp, size + other
    if "iou" in said:
        yield tp, size + other - tp
    if said & {"specificity", "tnr", "npv"}:
        yield tn, n - size
    if "fpr" in said:
        yield other - tp, n - size
