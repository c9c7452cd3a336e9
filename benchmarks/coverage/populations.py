"""Populations whose true figures are known, and samples of them under each design."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from unconfuse.counting.request import Request
from unconfuse.counting.rows import count_rows
from unconfuse.metrics.table import Table
from unconfuse.tally.declared import Declared
from unconfuse.tally.table import ACTUAL, CLASS_SCORES, CLUSTER
from unconfuse.tally.view import Classes
from unconfuse.tally.viewing import view

SIZES = (30, 100, 1000)
DESIGNS = ("plain", "weights", "clusters")
CLUSTERS = {30: 10, 100: 20, 1000: 30}
# How the normal luck of two rows of a cluster correlates. A coin toss then does by a third.
CORRELATION = 0.5
# Class 0 was sampled at half the rate of the others.
FIRST_CLASS_WEIGHT = 2.0


class Population(NamedTuple):
    shares: np.ndarray
    recalls: np.ndarray
    #: How many standard deviations each class's score lies above that of the other rows.
    separations: np.ndarray

    @property
    def size(self):
        return len(self.shares)

    def answers(self):
        """The chance of each answer for each class. Errors favour the common classes."""
        wrong = self.shares * (1 - np.eye(self.size))
        wrong *= ((1 - self.recalls) / wrong.sum(axis=1))[:, None]
        return wrong + np.diag(self.recalls)

    def improved(self):
        return self._replace(recalls=1 - (1 - self.recalls) / 2)

    def true_shares(self, design):
        shares = self.shares.copy()
        shares[0] *= FIRST_CLASS_WEIGHT if design == "weights" else 1
        return shares / shares.sum()

    def table(self, design):
        cells = self.true_shares(design)[:, None] * self.answers()
        return table_of(self.size, *np.indices(cells.shape).reshape(2, -1), cells.ravel())


def population(shares, recalls, separations):
    shares = np.array(shares, float)
    columns = np.broadcast_arrays(shares / shares.sum(), recalls, separations)
    return Population(*(np.array(column) for column in columns))


POPULATIONS = {
    "balanced": population([1, 1], [0.8, 0.85], 1.5),
    "5% rare": population([95, 5], [0.95, 0.8], 2.33),
    "99% accurate": population([1, 1], 0.99, 4.65),
    "5 classes, one at 1%": population(
        [40, 30, 19, 10, 1], [0.9, 0.85, 0.8, 0.75, 0.6], [2.5, 2.2, 2, 1.8, 1.5]
    ),
    "100 Zipf classes": population(
        1 / np.arange(1, 101), np.linspace(0.9, 0.5, 100), np.linspace(3, 1.5, 100)
    ),
}


def table_of(size, actual, predicted, mass):
    classes = Classes(tuple(range(size)), "declared", 1 if size == 2 else None)
    return Table(classes, actual, predicted, mass)


class Sample:
    """The rows' classes, weights and clusters, and a source of further luck for each row."""

    def __init__(self, source, rows, clusters, design, rng):
        self.source, self.rows, self.rng = source, rows, rng
        self.cluster = None
        if design == "clusters":
            sizes = np.linspace(1, 3, clusters)
            self.cluster = rng.choice(clusters, rows, p=sizes / sizes.sum())
        self.actual = np.searchsorted(source.shares.cumsum()[:-1], self.luck())
        self.weights = None
        if design == "weights":
            by_class = np.where(self.actual == 0, FIRST_CLASS_WEIGHT, 1)
            self.weights = by_class * rng.lognormal(0, 0.8, rows)

    def luck(self):
        """Uniform numbers, which are alike within a cluster."""
        if self.cluster is None:
            return self.rng.random(self.rows)
        own, shared = self.rng.normal(size=(2, self.rows))
        return ndtr(np.sqrt(1 - CORRELATION) * own + np.sqrt(CORRELATION) * shared[self.cluster])

    def answers(self, source):
        wrong = source.answers()
        np.fill_diagonal(wrong, 0)
        steps = (wrong.cumsum(axis=1) / wrong.sum(axis=1, keepdims=True))[self.actual]
        error = (steps[:, :-1] <= self.luck()[:, None]).sum(axis=1)
        return np.where(self.luck() < source.recalls[self.actual], self.actual, error)

    def view(self, keys=None, scores=None):
        keys = {ACTUAL: self.actual, **(keys or {})}
        if self.cluster is not None:
            keys[CLUSTER] = self.cluster
        labels = tuple(range(self.source.size))
        scored = labels if CLASS_SCORES in (scores or {}) else ()
        declared = Declared(labels=labels, score_classes=scored)
        return view(count_rows(Request(keys, scores or {}, None, self.weights, declared)))

    def resampled(self, count):
        """Rows by resamples: each row's mass in a bootstrap of the rows, or of the clusters."""
        units = np.arange(self.rows)
        if self.cluster is not None:
            units = np.unique(self.cluster, return_inverse=True)[1]
        size = units.max() + 1
        picks = np.random.default_rng(self.rows + self.actual.sum()).integers(
            size, size=(size, count)
        )
        times = np.bincount((picks * count + np.arange(count)).ravel(), minlength=size * count)
        mass = times.reshape(size, count)[units].astype(float)
        return mass if self.weights is None else mass * self.weights[:, None]
