"""Seeded Dirichlet draws of the cells' masses."""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np

from unconfuse.inference.design import squares
from unconfuse.inference.distributions import critical, normal_tail
from unconfuse.tally.arrays import Array, Codes, Floats, combine, distinct, sum_by
from unconfuse.tally.table import Measures
from unconfuse.threads import blocks

METHOD = "dirichlet"
_LEAST_CLUSTERS = 5
FEW_CLUSTERS = f"it takes at least {_LEAST_CLUSTERS} clusters to draw an interval"

_SEED = 1
_MOST_DRAWS, ENOUGH_FOR_QUANTILES, _LEAST_DRAWS = 4000, 1000, 50
_SMALL_BUDGET, _BUDGET = 40_000, 2_000_000
_NARROWEST_BLOCK = 100
_MOST_CLUSTERS = 2000
_MOST_PRIORS = 2


class Clusters(NamedTuple):
    """`mass[i]` of cell `cell[i]` belongs to cluster `cluster[i]`."""

    cluster: Codes
    cell: Codes
    mass: Floats

    @classmethod
    def of(cls, cluster: Codes, count: int, cell: Codes, measures: Measures) -> "Clusters":
        """Coded by what they hold, since the order of their labels follows that of the rows."""
        rng = generator()
        marks = rng.integers(1 << 62, size=int(cell.max()) + 1)
        contents = sum_by(cluster, marks[cell] * measures.rows, count)
        weights = sum_by(cluster, measures.mass * (marks[cell] / (1 << 62)), count)
        codes = np.empty(count, np.intp)
        # Clusters bundled at random have the same variance, and are quicker to draw.
        codes[np.lexsort([weights, contents])] = rng.permutation(count) % _MOST_CLUSTERS
        return cls(codes[cluster], cell, measures.mass.astype(float))


class Urn(NamedTuple):
    """Each cell's mass is a gamma variable, plus its part of each cluster's exponential one."""

    mean: Floats
    variance: Floats
    clusters: Clusters | None = None
    #: How many clusters the sample has, if its rows come in clusters.
    sampled: int | None = None

    @property
    def has_few_clusters(self) -> bool:
        return self.sampled is not None and self.sampled < _LEAST_CLUSTERS

    @property
    def draws(self) -> int:
        work = len(self.mean)
        if work * _MOST_DRAWS <= _SMALL_BUDGET:
            return _MOST_DRAWS
        if self.clusters:
            work += len(self.clusters.cell) // 100
        return min(max(_BUDGET // work, _LEAST_DRAWS), ENOUGH_FOR_QUANTILES)

    def masses(self, draws: int, classes: int = 0) -> Iterator[Floats]:
        """Cells by draws, in blocks that fit in memory beside an array of classes by draws."""
        rng = generator()
        # A variance of 0 is that of an empty cell, or of weights too small to be squared.
        scale = np.divide(self.variance, self.mean, out=self.mean.copy(), where=self.variance > 0)
        shape = np.divide(self.mean, scale, out=np.zeros(len(scale)), where=scale > 0)
        # The sampler branches on a shape of 1, which rounding in the weights must not decide.
        shape = shape.round(6)
        holdings = self.clusters and holdings_of(self.clusters, len(shape))
        for block in draw_blocks(draws, len(shape)):
            width = block.stop - block.start
            mass = rng.standard_gamma(shape[:, None], (len(shape), width))
            mass *= scale[:, None]
            if holdings is not None:
                mass += holdings @ rng.standard_exponential((holdings.shape[1], width))
            for part in draw_blocks(width, classes):
                yield mass[:, part]

    def tail(self, level: float) -> float:
        """The share of draws beyond each end: less where the clusters are few."""
        if (count := self.sampled) is None:
            return (1 - level) / 2
        t = float(critical(level, count - 1.0))
        return normal_tail(t * sqrt((count + 1) / max(count - 1, 1)))


def generator() -> "np.random.Generator":
    return np.random.Generator(np.random.SFC64(_SEED))


def draw_blocks(draws: int, length: int) -> list[slice]:
    """NumPy is slow on narrow arrays, so draws that are too long to go many abreast go singly."""
    width = _BUDGET // max(length, 1)
    return blocks(slice(0, draws), width if width >= _NARROWEST_BLOCK else 1)


def holdings_of(clusters: Clusters, cells: int) -> Array:
    """A sparse array of cells by clusters."""
    from scipy.sparse import csr_array

    shape = cells, int(clusters.cluster.max()) + 1
    return csr_array((clusters.mass, (clusters.cell, clusters.cluster)), shape)  # type: ignore[return-value]


def filled_urn(
    cell: Codes, measures: Measures, cluster: Codes | None, prior: Floats, actual: Codes
) -> Urn:
    """Rows that lie in `cell`, and `prior` more in each cell.

    A row of the prior weighs what a row of its class does, or what the class has in a cluster.
    """
    size = len(prior)
    sums = measures.summed(cell, size)
    mass, square = sums.mass.astype(float), squares(sums).astype(float)
    if cluster is None and sums.weight is None:
        return Urn(mass + prior, mass + prior)
    if cluster is None:
        # Where weights differ within a class, a few rows seldom include one of the heavy ones.
        classes = sums.summed(actual, int(actual.max()) + 1)
        even = float(classes.mass @ (classes.mass / np.maximum(classes.rows, 1)))
        prior = prior * (min(square.sum() / even, _MOST_PRIORS) if even else _MOST_PRIORS)
        weight = _typical(mass, square, actual, actual)
        return Urn(mass + prior * weight, square + prior * weight * weight)
    cluster, firsts = distinct(cluster, int(cluster.max()) + 1)
    count = len(firsts)
    pair, holders = distinct(*combine([cluster, actual[cell]], [count, int(actual.max()) + 1]))
    lumps = sum_by(pair, measures.mass.astype(float), len(holders))
    weight = _typical(lumps, lumps * lumps, actual[cell[holders]], actual)
    clusters = Clusters.of(cluster, count, cell, measures)
    return Urn(prior * weight, prior * weight * weight, clusters, count)


def _typical(mass: Floats, square: Floats, owners: Codes, actual: Codes) -> Floats:
    """For each of `actual`: the mean, by mass, of the weights of that class's units."""
    size = int(actual.max()) + 1
    masses, squared = sum_by(owners, mass, size), sum_by(owners, square, size)
    overall = np.full(size, squared.sum() / masses.sum() if squared.any() else mass.max())
    typical: Floats = np.divide(squared, masses, out=overall, where=squared > 0)
    return typical[actual]
