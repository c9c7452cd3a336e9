"""What sampling weights and clusters do to the variance of a mean."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from unconfuse.intervals.estimate import NAN
from unconfuse.intervals.means import Means
from unconfuse.intervals.proportions import POSITIVE, ShareCells
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, combine, distinct, sum_by
from unconfuse.tally.tally import Measures
from unconfuse.tally.view import View

_LAST_DIGITS = 1e-14


class _Totals(NamedTuple):
    """Of the rows behind each mean."""

    mean: Floats
    measures: Measures
    #: The sum over rows of (weight x distance from the mean) squared.
    scatter: Floats


class Clustered(NamedTuple):
    """Of the clusters behind each mean."""

    number: Floats
    #: The sum over clusters of their rows' total weighted distance from the mean, squared.
    scatter: Floats


def is_plain(view: View) -> bool:
    """Whether the rows are independent and of equal weight."""
    return view.cluster is None and view.measures.weight is None


def squares(measures: Measures) -> Array:
    """The sum of each cell's squared weights."""
    return measures.rows if measures.squares is None else measures.squares


def _kish(measures: Measures) -> Floats:
    """How many rows of equal weight these are worth."""
    weight, square = measures.weight_or_rows.astype(float), squares(measures)
    # Weights too small to be squared are worth one row, for all that is known.
    size: Floats = weight * np.divide(weight, square, out=np.zeros(len(weight)), where=square > 0)
    return np.maximum(size, 1)


def sum_by_or_all(codes: Codes | None, values: Array, size: int) -> Array:
    """The sum for each code, or with no codes the one sum of all."""
    return values.sum(keepdims=True) if codes is None else sum_by(codes, values, size)


def _totals(values: Array, measures: Measures, codes: Codes | None, size: int) -> _Totals:
    """Of cells that each have one value, by code or all together."""
    summed = partial(sum_by_or_all, codes, size=size)
    sums = Measures._make(None if part is None else summed(part) for part in measures)
    with np.errstate(invalid="ignore"):
        mean = np.minimum(summed(values * measures.weight_or_rows) / sums.weight_or_rows, 1)
    distances = values - (mean if codes is None else mean[codes])
    scatter = summed(distances * distances * squares(measures))
    # Equal values lie a rounding error from their mean, in some orders of the rows.
    scatter[scatter < (mean * _LAST_DIGITS) ** 2 * squares(sums)] = 0
    return _Totals(mean, sums, scatter)


def by_cluster(
    view: View, distances: Floats, among: Bools | None, codes: Codes | None, size: int
) -> Clustered:
    """Of cells that each lie at some distance from their code's mean."""
    assert view.cluster is not None
    kept = slice(None) if among is None else among
    clusters, residuals = view.cluster.codes[kept], (distances * view.measures.weight_or_rows)[kept]
    if codes is None:
        sums = np.bincount(clusters, residuals)
        number = np.count_nonzero(np.bincount(clusters))
        return Clustered(np.array([float(number)]), np.array([np.square(sums).sum()]))
    codes = codes[kept]
    pairs, holders = distinct(*combine([codes, clusters], [size, len(view.cluster.labels)]))
    sums, owners = sum_by(pairs, residuals, len(holders)), codes[holders]
    return Clustered(
        np.bincount(owners, minlength=size).astype(float), sum_by(owners, sums * sums, size)
    )


def _as_means(sums: _Totals, clustered: Clustered | None, sampled: Array | int) -> Means:
    """`sampled` is the number of rows in the sample that each mean's rows are a part of."""
    mean, measures, scatter = sums
    weight, even = measures.weight_or_rows.astype(float), _kish(measures)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = scatter / weight / weight
        if measures.weight is None and clustered is None:
            return Means(mean, variance, weight, measures.rows, inf)
        df = np.maximum(sampled - np.ones(len(mean)), 1)
        independent = variance = variance * (1 + 1 / df)
        effect: Floats | float = 1.0
        if clustered is not None:
            df = np.maximum(clustered.number - 1, 0)
            robust = clustered.scatter / weight / weight * (1 + 1 / np.maximum(df, 1))
            # Clusters never tell more than independent rows would, however alike they look.
            variance = np.maximum(robust, independent)
            effect = np.where(independent > 0, variance / independent, 1)
        size = np.minimum(mean * (1 - mean) / variance, even / effect)
    # With no variance to go by, Korn and Graubard take the rows as they are.
    constant = ~(independent > 0) | ~(size > 0)
    variance, size = np.where(constant, 0, variance), np.where(constant, even, size)
    return Means(mean, variance, size, measures.rows, df, even, effect)


def outcome_means(
    marks: ShareCells,
    measures: Measures,
    clustered: Callable[[Floats], Clustered] | None,
    sampled: Array | int,
) -> Means:
    """Proportions from measures that are kinds of outcome by classes, or by groups."""
    if measures.weight is None and clustered is None:
        return Means.counted(marks.hits @ measures.rows, marks.among @ measures.rows)
    sums = Measures._make(None if one is None else marks.among @ one for one in measures)
    misses, square = marks.among & ~marks.hits, squares(measures)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.minimum(marks.hits @ measures.weight_or_rows / sums.weight_or_rows, 1)
        scatter = (1 - mean) ** 2 * (marks.hits @ square) + mean**2 * (misses @ square)
        means = _as_means(_Totals(mean, sums, scatter), clustered and clustered(mean), sampled)
        # Each end is set by the kinds of row that would move the mean there.
        moving = np.array([misses, marks.hits])[..., None]
        unit = np.fmax.reduce(np.where(moving, row_weights(measures), NAN), axis=1)
        assert means.units is not None
        units = np.where(unit > 0, np.maximum(sums.weight_or_rows / unit, 1), means.units)
        size = np.fmin(units / means.design_effect, mean * (1 - mean) / means.variance)
    return means._replace(size=size, units=units)


@np.errstate(divide="ignore", invalid="ignore")
def row_weights(measures: Measures) -> Floats:
    """What a further row of each kind of outcome may weigh, whether or not the sample has one.

    A sample is often drawn by class, or by the model's answer. Either way the other three cells
    tell what the fourth's rows weigh.
    """
    weight, square = measures.weight_or_rows, squares(measures)
    sides = np.array([POSITIVE, ~POSITIVE])
    of_class = ((sides @ square) / (sides @ weight))[np.where(POSITIVE, 0, 1)]
    own: Floats = square / weight
    tp, fn, fp, tn = own[:4]
    implied = np.array([fn * fp / tn, tp * tn / fp, tp * tn / fn, fn * fp / tp])
    implied = np.minimum(implied, np.fmax.reduce(own))
    # A few light rows say little, so each cell is given one more of its class's weight.
    smoothed = (square + of_class**2) / (weight + of_class)
    own[:4] = np.fmax.reduce([own[:4], implied, smoothed[:4]])
    # One class alone shows nothing of how the sample was drawn, which leaves Kish's size.
    return np.where(np.isnan(of_class).any(axis=0), of_class, own)


def cell_means(
    view: View,
    values: Array,
    among: Bools | None = None,
    codes: Codes | None = None,
    size: int = 1,
    sampled: Array | None = None,
    clustered: Callable[[Floats], Clustered] | None = None,
) -> Means:
    """The mean of a value from 0 to 1 that each cell has, by code or over all the cells.

    `sampled` gives each code's rows, where each is to be judged as a sample of its own.
    `clustered` tells of the clusters about a mean, where the view has summed them away.
    """
    measures = view.measures
    if among is not None:
        measures = Measures._make(None if one is None else one * among for one in measures)
    sums = _totals(values, measures, codes, size)
    found = clustered and clustered(sums.mean)
    if view.cluster:
        distances = values - (sums.mean if codes is None else sums.mean[codes])
        found = by_cluster(view, distances, among, codes, size)
    return _as_means(sums, found, view.n if sampled is None else sampled)
