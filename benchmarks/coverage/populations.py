"""Populations whose true metrics are known, and samples of them."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from unconfuse.count.arrays.rows import count_rows
from unconfuse.count.request import Request
from unconfuse.metrics.table import SparseTable
from unconfuse.tally.declared import Declared
from unconfuse.tally.view import Classes
from unconfuse.tally.viewing import view


def matrix(shares, recalls):
    """The share of each cell. Errors favour the common classes."""
    shares = np.array(shares, float) / np.sum(shares)
    recalls = np.broadcast_to(recalls, shares.shape)
    wrong = shares * (1 - np.eye(len(shares)))
    wrong *= ((1 - recalls) / wrong.sum(axis=1))[:, None]
    return shares[:, None] * (wrong + np.diag(recalls))


MATRICES = {
    "balanced": matrix([1, 1], [0.8, 0.85]),
    "5% rare": matrix([95, 5], [0.95, 0.8]),
    "99% accurate": matrix([1, 1], 0.99),
    "barely better than chance": matrix([7, 3], [0.6, 0.5]),
    "5 classes, one at 1%": matrix([40, 30, 19, 10, 1], [0.9, 0.85, 0.8, 0.75, 0.6]),
    "20 even classes": matrix([1] * 20, 0.9),
    "40 Zipf classes": matrix(1 / np.arange(1, 41), np.linspace(0.9, 0.5, 40)),
}


def two_models(prevalence, first, second, shared):
    """Shares by actual class and each model's answer, from their (specificity, recall).

    In a share `shared` of the rows the two models have the same luck.
    """
    joint = np.zeros((2, 2, 2))
    for actual, share in enumerate([1 - prevalence, prevalence]):
        a, b = first[actual], second[actual]
        both = shared * min(a, b) + (1 - shared) * a * b
        by_rightness = np.array([[1 - a - b + both, b - both], [a - both, both]])
        joint[actual] = share * (by_rightness if actual else by_rightness[::-1, ::-1])
    return joint


#: Each has metrics in which the models are equal, and a test of those is a test of a true null.
PAIRS = {
    "equal models": two_models(0.3, (0.9, 0.8), (0.9, 0.8), 0.5),
    "nearly identical models": two_models(0.5, (0.9, 0.9), (0.9, 0.9), 0.9),
    "equal PPV, recalls 0.9 and 0.15": two_models(0.3, (0.7, 0.9), (0.95, 0.15), 0),
    "mirrored models": two_models(0.5, (0.95, 0.6), (0.6, 0.95), 0.3),
    "equal F1 alone": two_models(0.2, (0.8, 0.9), (0.95, 0.6), 0.3),
    "one is better": two_models(0.1, (0.85, 0.7), (0.95, 0.9), 0.5),
}


class Design(NamedTuple):
    """Rows in clusters, or else with weights. Three rows in ten are positive."""

    clusters: int
    rows: int
    #: The chances of an error on a negative row and on a positive one.
    errors: tuple[float, float]
    #: How the normal luck of two rows of a cluster correlates.
    correlation: float = 0.0
    #: The standard deviation of the logarithms of the weights.
    spread: float = 0.0

    def shares(self):
        return matrix([7, 3], 1 - np.array(self.errors))

    def sample(self, rng):
        """Counts, by cluster, actual class and prediction."""
        positives = rng.binomial(self.rows, 0.3, self.clusters)
        rows = np.column_stack([self.rows - positives, positives])
        luck = rng.normal(size=(self.clusters, 1)) * np.sqrt(self.correlation)
        wrong = rng.binomial(
            rows, ndtr((ndtri(self.errors) + luck) / np.sqrt(1 - self.correlation))
        )
        right = rows - wrong
        return np.stack([right[:, 0], wrong[:, 0], wrong[:, 1], right[:, 1]], 1).reshape(-1, 2, 2)


DESIGNS = {
    "12 sites of 200 rows": Design(12, 200, (0.1, 0.1), 0.03),
    "6 sites of 500 rows": Design(6, 500, (0.15, 0.25), 0.05),
    "40 patients of 100 tiles": Design(40, 100, (0.05, 0.15), 0.15),
    "100 patients of 3 lesions": Design(100, 3, (0.1, 0.2), 0.5),
    "200 hosts, FPR 0.001": Design(200, 5000, (0.001, 0.2), 0.02),
    "100 weighted rows": Design(100, 1, (0.2, 0.15), spread=0.8),
    "1,000 weighted rows, rare errors": Design(1000, 1, (0.01, 0.03), spread=0.8),
}
#: No method covers where a sample seldom holds the few clusters that make most of the errors.
BEYOND_REACH = {"200 hosts, a few very noisy": Design(200, 5000, (0.001, 0.2), 0.5)}


class Risks(NamedTuple):
    """True logits that are normal, and a model that gives `shift + stretch * logit`."""

    centre: float
    spread: float
    shift: float = 0.0
    stretch: float = 1.0

    def at(self, luck):
        """The true probabilities and the model's, of cases with this standard normal luck."""
        logit = self.centre + self.spread * luck
        return expit(logit), expit(self.shift + self.stretch * logit)


RISKS = {
    "calibrated": Risks(0, 1.5),
    "rare and too high": Risks(-3, 1.2, shift=0.7),
    "accurate and overconfident": Risks(0, 4, stretch=1.8),
}


def table_of(cells):
    """From an array of actual classes by predictions, which further axes may follow."""
    size = len(cells)
    classes = Classes(tuple(range(size)), "declared", 1 if size == 2 else None)
    weight = cells.reshape(size * size, *cells.shape[2:])
    return SparseTable(classes, *np.indices((size, size)).reshape(2, -1), weight)


def view_of(counts, keys, size, weights=None):
    """From an array of counts that has an axis for each key."""
    cells = counts.nonzero()
    columns = dict(zip(keys, cells, strict=True))
    columns.pop(None, None)
    weights = None if weights is None else weights[cells[0]]
    declared = Declared(labels=tuple(range(size)))
    return view(count_rows(Request(columns, {}, counts[cells], weights, declared)))


def scored_view(actual, scores, keys=None):
    columns = {"actual": actual, **(keys or {})}
    return view(count_rows(Request(columns, scores, None, None, Declared(labels=(0, 1)))))
