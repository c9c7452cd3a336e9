"""Two proportions of the same rows: Tango's interval, and McNemar's and Kosinski's tests."""

import numpy as np

from unconfuse.intervals.distributions import critical, crossing, normal_critical, two_sided_p
from unconfuse.intervals.estimate import NAN, Confidence, Estimates
from unconfuse.intervals.means import ONE_CLUSTER, withheld
from unconfuse.intervals.survey import cell_means, is_plain, sum_by_or_all
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, combine, distinct
from unconfuse.tally.view import View

METHOD, CLASSIC = "tango", "tango-mcnemar"
_MANY = 100


def paired_shares(
    view: View,
    first: Bools,
    second: Bools,
    among: Bools | None,
    confidence: Confidence,
    codes: Codes | None = None,
    size: int = 1,
    most: Floats | float = np.inf,
) -> tuple[Estimates, Floats]:
    """The share of the cells that `second` marks less that of `first`, and its p, by code.

    Weighted rows are worth at `most` so many, where the sample may lack their heaviest kind.
    """
    counted = np.ones(len(first), bool) if among is None else among

    def total(cells: Bools, amounts: Array = view.measures.weight_or_rows) -> Array:
        return sum_by_or_all(codes, amounts * (cells & counted), size)

    n, rows = total(counted), total(counted, view.measures.rows)
    gained, lost = total(second & ~first), total(first & ~second)
    if is_plain(view):
        return of_counts(np.array([gained, lost, n]), confidence)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = (gained - lost) / n
        means = cell_means(view, (1.0 + second - first) / 2, among, codes, size)
        assert means.units is not None
        apart = (gained + lost) / n
        # The number of independent rows whose difference would have this variance.
        worth = (apart - value * value) / (4 * means.variance)
        worth = np.fmin(np.where(means.variance > 0, worth, NAN), np.fmin(means.units, most))
        low, high = _tango(gained / n, lost / n, worth, critical(confidence.level, means.df))
        p = two_sided_p(np.where(apart > 0, value * np.sqrt(worth / apart), value), means.df)
    alone = (means.df == 0) & (n > 0)
    estimates = withheld(Estimates(value, low, high, METHOD, {}, rows), alone, ONE_CLUSTER)
    return estimates, np.where(alone, NAN, p)


def agreeing(estimates: Estimates, p: Floats, level: float) -> Estimates:
    """With intervals that exclude 0 exactly where the test rejects it.

    Where the two disagree, the end nearer to 0 is Miettinen's test-based limit.
    """
    value, low, high = estimates[:3]
    moved = ((low > 0) | (high < 0)) != (p < 1 - level)
    moved &= np.isfinite(value) & ~np.isnan(low) & ~np.isnan(p)
    if not moved.any():
        return estimates
    from scipy.special import ndtri

    with np.errstate(divide="ignore", invalid="ignore"):
        limit = value * (1 - normal_critical(level) / np.abs(ndtri(p / 2)))
    low, high = (
        np.where(moved & side, limit, end) for side, end in ((value > 0, low), (value < 0, high))
    )
    return estimates._replace(low=low, high=high, corrected=moved)


def kosinski_p(hits: Floats, among: Floats, shared_hits: Floats, shared: Floats) -> Floats:
    """The weighted generalised score test of two predictive values.

    `hits` and `among` have a row for each model. `shared` counts the rows that both are among.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        total = among.sum(axis=0)
        pooled = hits.sum(axis=0) / total
        covariance = (shared_hits * (1 - pooled) ** 2 + (shared - shared_hits) * pooled**2) / total
        variance = (pooled * (1 - pooled) - 2 * covariance) * (1 / among).sum(axis=0)
        change = hits[1] / among[1] - hits[0] / among[0]
        return two_sided_p(np.where(change == 0, 0, change / np.sqrt(variance)), np.inf)


def of_counts(counts: Array, confidence: Confidence) -> tuple[Estimates, Floats]:
    """From the rows gained, lost and in all. Many small classes have few different counts."""
    sets: Codes | slice = slice(None)
    if counts.shape[1] > _MANY and (bound := int(counts.max()) + 1) < 1 << 31:
        sets, holders = distinct(*combine(list(counts), [bound] * 3))
        counts = counts[:, holders]
    gained, lost, n = counts
    with np.errstate(divide="ignore", invalid="ignore"):
        value = (gained - lost) / n
        low, high = _tango(gained / n, lost / n, n * 1.0, critical(confidence.level))
    p = np.where(n > 0, (_chi_squared_p if confidence.is_classic else _mid_p)(gained, lost), NAN)
    found = agreeing(Estimates(value, low, high, METHOD), p, confidence.level)
    corrected = None if found.corrected is None else found.corrected[sets]
    value, low, high = (part[sets] for part in found[:3])
    method = CLASSIC if confidence.is_classic else METHOD
    return Estimates(value, low, high, method, {}, n[sets], corrected=corrected), p[sets]


def _tango(gained: Floats, lost: Floats, n: Floats, z: Floats | float) -> tuple[Floats, Floats]:
    """From the shares of `n` rows. The lower limit is the mirrored table's upper one."""
    up, down = np.array([lost, gained]), np.array([gained, lost])
    seen, scale = up - down, z * z / n

    def beyond(root: Floats) -> Floats:
        # The search is over a root of the distance, which keeps its digits when that is tiny.
        distance = root * root
        shift = seen + distance
        slope = (2 - seen) * shift - up - down
        fitted = (np.sqrt(np.maximum(slope**2 + 8 * down * shift * (1 - shift), 0)) - slope) / 4
        excess: Floats = distance * distance - scale * (2 * fitted + shift * (1 - shift))
        return excess

    mirrored, high = np.minimum(seen + crossing(beyond, 0 * seen, np.sqrt(1 - seen)) ** 2, 1)
    return -mirrored, high


def _chi_squared_p(gained: Array, lost: Array) -> Floats:
    """McNemar's own test, with no continuity correction."""
    return two_sided_p((gained - lost) / np.sqrt(np.maximum(gained + lost, 1)), np.inf)


def _mid_p(gained: Array, lost: Array) -> Floats:
    from scipy.special import betainc

    fewer, more = np.minimum(gained, lost) * 1.0, np.maximum(gained, lost) * 1.0
    under = np.where(fewer > 0, betainc(more + 1, np.maximum(fewer, 1), 0.5), 0)
    return np.where(fewer == more, 1, under + betainc(np.maximum(more, 1), fewer + 1, 0.5))
