"""Views and queries, made briefly."""

import numpy as np

from unconfuse.count.arrays.rows import count_rows
from unconfuse.count.request import Request
from unconfuse.intervals.estimate import Confidence
from unconfuse.intervals.matrix import intervals
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.tally.declared import Declared
from unconfuse.tally.tally import GROUP, MODEL
from unconfuse.tally.viewing import view

USUAL, WILSON, EXACT = (Confidence(0.95, method) for method in (None, "wilson", "exact"))
A, B, SITE = MODEL + "a", MODEL + "b", GROUP + "site"


def query(name, place=None, average=None, **parameters):
    return Query(lookup(name), place, average, parameters)


def rows_view(actual, keys, scores=None, counts=None, weights=None, cluster=None, **declared):
    """`keys` are the predictions, or columns by their keys' names."""
    keys = {"actual": actual, **(keys if isinstance(keys, dict) else {"predicted": keys})}
    if cluster is not None:
        keys["cluster"] = cluster
    return view(count_rows(Request(keys, scores or {}, counts, weights, Declared(**declared))))


def table_view(matrix):
    matrix = np.array(matrix)
    actual, predicted = np.indices(matrix.shape).reshape(2, -1)
    return rows_view(actual, predicted, counts=matrix.ravel(), labels=tuple(range(len(matrix))))


def counts_view(tp, fn, fp, tn):
    return table_view([[tn, fp], [fn, tp]])


def interval(of, name, place=None, average=None, confidence=USUAL, **parameters):
    return intervals(of, [query(name, place, average, **parameters)], confidence)[0]


def ends(estimate):
    return [estimate.low, estimate.high]


def answers(rng, actual, classes, right=0.7):
    guesses = rng.integers(classes, size=len(actual))
    return np.where(rng.random(len(actual)) < right, actual, guesses)


def design(name, rng, rows):
    """Keywords for `rows_view`."""
    keywords = {}
    if "weights" in name:
        keywords["weights"] = rng.lognormal(0, 0.7, rows)
    if "clusters" in name:
        keywords["cluster"] = rng.integers(rows // 6, size=rows)
    return keywords


DESIGNS = ["plain", "weights", "clusters", "weights and clusters"]
