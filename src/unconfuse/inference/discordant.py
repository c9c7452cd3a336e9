"""Two proportions of the same rows: Tango's interval and McNemar's test."""

from collections.abc import Iterable

import numpy as np

from unconfuse.inference.design import cell_means, is_plain
from unconfuse.inference.distributions import critical, crossing, two_sided_p
from unconfuse.inference.estimate import NAN, Confidence, Estimate, Estimates
from unconfuse.inference.means import ONE_CLUSTER, unseen_share, withheld
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, combine, distinct, sum_by
from unconfuse.tally.view import View

METHOD = "tango"
_MANY = 100


def paired_shares(
    view: View,
    first: Bools,
    second: Bools,
    among: Bools | None,
    confidence: Confidence,
    codes: Codes | None = None,
    size: int = 1,
) -> tuple[Estimates, Floats]:
    """The share of the cells that `second` marks less that of `first`, and its p, by code."""
    counted = np.ones(len(first), bool) if among is None else among
    owners = np.zeros(len(first), np.intp) if codes is None else codes

    def total(cells: Bools, amounts: Array = view.measures.mass) -> Array:
        return sum_by(owners, amounts * (cells & counted), size)

    n, rows = total(counted), total(counted, view.measures.rows)
    gained, lost = total(second & ~first), total(first & ~second)
    if is_plain(view):
        return _of_counts(np.array([gained, lost, n]), confidence.level)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = (gained - lost) / n
        means = cell_means(view, (1.0 + second - first) / 2, among, codes, size)
        assert means.units is not None
        apart = (gained + lost) / n
        # The number of independent rows whose difference would have this variance.
        worth = (apart - value * value) / (4 * means.variance)
        worth = np.where(means.variance > 0, np.minimum(worth, rows), means.units)
        low, high = _tango(gained / n, lost / n, worth, critical(confidence.level, means.freedom))
        p = two_sided_p(np.where(apart > 0, value * np.sqrt(worth / apart), value), means.freedom)
    unseen = unseen_share(means.units, confidence.level)
    low, high = np.minimum(low, 1 - 2 * unseen), np.maximum(high, 2 * unseen - 1)
    alone = (means.freedom == 0) & (n > 0)
    estimates = withheld(Estimates(value, low, high, METHOD, {}, rows), alone, ONE_CLUSTER)
    return estimates, np.where(alone, NAN, p)


def each_paired(
    view: View, marks: Iterable[tuple[Bools, Bools, Bools]], confidence: Confidence
) -> list[tuple[Estimate, float]]:
    """`paired_shares` of each first, second and among."""
    if not is_plain(view):
        each = (paired_shares(view, *one, confidence) for one in marks)
        return [(shares.at(0), float(p[0])) for shares, p in each]
    counts = [
        (np.array([second > first, first > second, among]) & among) @ view.measures.rows
        for first, second, among in marks
    ]
    shares, p = _of_counts(np.array(counts).T, confidence.level)
    return [(shares.at(at), one) for at, one in enumerate(p.tolist())]


def _of_counts(counts: Array, level: float) -> tuple[Estimates, Floats]:
    """From the rows gained, lost and in all. Many small classes have few different counts."""
    sets: Codes | slice = slice(None)
    if counts.shape[1] > _MANY and (bound := int(counts.max()) + 1) < 1 << 31:
        sets, holders = distinct(*combine(list(counts), [bound] * 3))
        counts = counts[:, holders]
    gained, lost, n = counts
    with np.errstate(divide="ignore", invalid="ignore"):
        value = (gained - lost) / n
        low, high = _tango(gained / n, lost / n, n * 1.0, critical(level))
    p = np.where(n > 0, _mid_p(gained, lost), NAN)
    return Estimates(value[sets], low[sets], high[sets], METHOD, {}, n[sets]), p[sets]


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


def _mid_p(gained: Array, lost: Array) -> Floats:
    from scipy.special import betainc

    fewer, more = np.minimum(gained, lost) * 1.0, np.maximum(gained, lost) * 1.0
    under = np.where(fewer > 0, betainc(more + 1, np.maximum(fewer, 1), 0.5), 0)
    return np.where(fewer == more, 1, under + betainc(np.maximum(more, 1), fewer + 1, 0.5))
