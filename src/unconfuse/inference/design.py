"""What sampling weights and clusters do to the variance of a mean."""

from math import inf
from typing import NamedTuple

import numpy as np

from unconfuse.inference.means import Means
from unconfuse.tally.arrays import Array, Codes, Floats, combine, distinct, sum_by
from unconfuse.tally.table import Measures
from unconfuse.tally.view import View

# A variance this far below what independent rows would have is rounding.
_ROUNDING = 1e-9


class Totals(NamedTuple):
    """Of the rows behind each mean."""

    mean: Floats
    measures: Measures
    #: The sum over rows of (weight x distance from the mean) squared.
    scatter: Floats


class Clustered(NamedTuple):
    """Of the clusters behind each mean."""

    count: Floats
    #: The sum over clusters of their rows' total weighted distance from the mean, squared.
    scatter: Floats


def is_plain(view: View) -> bool:
    """Whether the rows are independent and of equal weight."""
    return view.cluster is None and view.measures.weight is None


def squares(measures: Measures) -> Array:
    """The sum of each cell's squared weights."""
    return measures.rows if measures.squares is None else measures.squares


def kish(measures: Measures) -> Floats:
    """How many rows of equal weight these are worth."""
    with np.errstate(invalid="ignore"):
        size: Floats = measures.mass * (measures.mass / squares(measures))
    return size


def totals(values: Array, measures: Measures, codes: Codes | None = None, size: int = 1) -> Totals:
    """Of cells that each have one value, by code or all together."""

    def summed(terms: Array) -> Array:
        return terms.sum(keepdims=True) if codes is None else sum_by(codes, terms, size)

    sums = Measures._make(None if part is None else summed(part) for part in measures)
    with np.errstate(invalid="ignore"):
        mean = np.minimum(summed(values * measures.mass) / sums.mass, 1)
    distances = values - (mean if codes is None else mean[codes])
    return Totals(mean, sums, summed(distances * distances * squares(measures)))


def by_cluster(clusters: Codes, residuals: Floats, codes: Codes | None, size: int) -> Clustered:
    """Of cells that each have a weighted distance from their code's mean."""
    if codes is None:
        codes = np.zeros(len(clusters), np.intp)
    pairs, holders = distinct(*combine([codes, clusters], [size, int(clusters.max(initial=0)) + 1]))
    sums, owners = sum_by(pairs, residuals, len(holders)), codes[holders]
    return Clustered(np.bincount(owners, minlength=size) * 1.0, sum_by(owners, sums * sums, size))


def as_means(
    sums: Totals, clustered: Clustered | None, sampled: Array | int, *, proportions: bool
) -> Means:
    """`sampled` is the number of rows in the sample that each mean's rows are a part of."""
    mean, measures, scatter = sums
    mass, even = measures.mass.astype(float), kish(measures)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = scatter / mass / mass
        if measures.weight is None and clustered is None:
            return Means(mean, variance, mass, measures.rows, inf)
        freedom = np.maximum(sampled - np.ones(len(mean)), 1)
        independent = variance = variance * (1 + 1 / freedom)
        units = even
        if clustered is not None:
            freedom, units = np.maximum(clustered.count - 1, 0), np.minimum(clustered.count, even)
            robust = clustered.scatter / mass / mass * (1 + 1 / np.maximum(freedom, 1))
            # Clusters that all look alike show no variance, which is not to have none.
            alike = robust <= independent * _ROUNDING
            variance = np.maximum(np.where(alike, independent * even / units, robust), independent)
        size = mean * (1 - mean) / variance
        if not proportions:
            size = np.minimum(size, even * independent / variance)
    constant = ~(independent > 0) | ~(size > 0)
    return Means(
        mean,
        np.where(constant, 0, variance),
        np.where(constant, units, size),
        measures.rows,
        np.where(constant & (freedom > 0), inf, freedom),
        units,
    )


def cell_means(
    view: View, values: Array, among: Array | None = None, codes: Codes | None = None, size: int = 1
) -> Means:
    """The mean of a value from 0 to 1 that each cell has, by code or over all the cells."""
    measures, clusters = view.measures, view.cluster and view.cluster.codes
    sampled = view.n if codes is None else sum_by(codes, measures.rows, size)
    if among is not None:
        values, measures = values[among], measures.take(among)
        codes = None if codes is None else codes[among]
        clusters = None if clusters is None else clusters[among]
    sums = totals(values, measures, codes, size)
    clustered = None
    if clusters is not None:
        residuals = (values - (sums.mean if codes is None else sums.mean[codes])) * measures.mass
        clustered = by_cluster(clusters, residuals, codes, size)
    return as_means(sums, clustered, sampled, proportions=values.dtype == bool)
