"""Standard errors and tests that other tools print as single numbers."""

import numpy as np

from unconfuse.metrics.core import kappa
from unconfuse.metrics.registry import INFINITY, OF_THE_SAMPLE, overall
from unconfuse.metrics.table import SparseTable, classes_in_use, filled, margins, shares
from unconfuse.tally.arrays import Floats, combine, distinct, sum_by

_OF_THE_SAMPLE = {"better": None, "scale_free": False, "needs_rows": True}


def _chance_error(t: SparseTable) -> Floats:
    """1 - chance agreement, with its digits kept where one class is nearly all."""
    rate: Floats = np.add.reduce(t.outcomes.positives * t.outcomes.unflagged) / t.n**2
    return rate


@overall(
    "Standard error of accuracy",
    bounds=(0, 0.5),
    no_interval=OF_THE_SAMPLE,
    peers={"pycm": "Standard Error"},
    **_OF_THE_SAMPLE,
)
def accuracy_se(t: SparseTable) -> Floats:
    """By how much would accuracy typically differ in another sample of this size?

    Formula: sqrt(accuracy x (1 - accuracy) / n)
    Undefined: the rows have weights or clusters
    Misleads: It is 0 for 20 right out of 20. Prefer accuracy's own interval.
    Source: Wallis 2013
    """
    return np.sqrt(t.correct * t.errors / t.n**3)


@overall(
    "Standard error of kappa", bounds=(0, INFINITY), **_OF_THE_SAMPLE, no_interval=OF_THE_SAMPLE
)
def kappa_se(t: SparseTable) -> Floats:
    """By how much would kappa typically differ in another sample of this size?

    Formula: the standard deviation of a single row's influence on kappa, divided by sqrt(n)
    Undefined: the rows have weights or clusters, or every row has the same actual and predicted
    class
    Misleads: It needs many rows, and is 0 where there are no errors. Prefer kappa's own interval.
    Source: Fleiss, Cohen and Everitt 1969
    """
    actual, predicted = map(shares, margins(t))
    by_chance = predicted[t.actual] + actual[t.predicted]
    influence = t.along(t.actual == t.predicted) - (1 - kappa(t)) * by_chance
    cells = shares(t.weight)
    variance = np.add.reduce(cells * (influence - np.add.reduce(cells * influence)) ** 2)
    error: Floats = np.sqrt(variance / t.n) / _chance_error(t)
    return error


@overall(
    "Cohen's standard error of kappa",
    bounds=(0, INFINITY),
    no_interval=OF_THE_SAMPLE,
    peers={"pycm": "Kappa Standard Error"},
    **_OF_THE_SAMPLE,
)
def kappa_se_cohen(t: SparseTable) -> Floats:
    """By how much would kappa typically differ, if chance agreement were known exactly?

    Formula: accuracy_se / (1 - chance_agreement)
    Undefined: the rows have weights or clusters, or every row has the same actual and predicted
    class
    Misleads: Chance agreement varies between samples too. kappa_se allows for that.
    Source: Cohen 1960
    """
    return accuracy_se(t) / _chance_error(t)


@overall(
    "McNemar's p",
    aliases=("bowker_p",),
    no_interval=OF_THE_SAMPLE,
    peers={"caret": "McnemarPValue, Mcnemar's Test P-Value"},
    **_OF_THE_SAMPLE,
)
def mcnemar_p(t: SparseTable) -> Floats:
    """Could the errors be this lopsided by chance, if misses were as likely as false alarms?

    Formula: the chi-squared tail of (abs(FP - FN) - 1)^2 / (FP + FN); with more classes, Bowker's
    sum, without the 1, over the pairs of classes that are ever confused
    Undefined: the rows have weights or clusters, or no class is mistaken for another
    Misleads: It tests which way one model errs, not how good it is, and it is rough where pairs
    have few errors. To test two models against each other, compare them.
    Source: McNemar 1947; Bowker 1948
    """
    from scipy.special import chdtrc

    confused = (t.actual != t.predicted) & (t.predicted < t.size)
    actual, predicted, weight = t.actual[confused], t.predicted[confused], t.weight[confused]
    ends = [np.minimum(actual, predicted), np.maximum(actual, predicted)]
    pair, holders = distinct(*combine(ends, [t.size, t.size]))
    both_ways = sum_by(pair, weight, len(holders))
    lean = abs(sum_by(pair, np.where(t.along(actual < predicted), weight, -weight), len(holders)))
    lean = np.maximum(lean - (classes_in_use(t) == 2), 0).astype(float)
    statistic = np.add.reduce(np.where(both_ways > 0, lean**2 / both_ways, 0))
    pairs = filled(both_ways)
    return np.where(pairs > 0, chdtrc(pairs, statistic), np.nan)
