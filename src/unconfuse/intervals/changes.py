"""A rate through time: how much it varies while nothing changes, and where it does change.

Rows are summed into units, such as days, whose scatter shows what they are worth: less than their
number where errors come in runs or days differ. The segment neighbourhood search (Auger and
Lawrence 1989) finds changes, and each must pass a quasi-likelihood test at Bonferroni's level.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from math import comb, inf
from typing import NamedTuple

import numpy as np

from unconfuse.intervals.distributions import critical
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, Ints, run_starts, sum_by

#: The test sums units into about this many blocks. Longer blocks depend less on each other.
_FEWEST_BLOCKS, _MOST_BLOCKS = 24, 40
MOST_CHANGES = 6
#: No change can be told from noise in fewer blocks.
FEWEST_TESTED = 4
#: Between one day and the next. What lasts longer than this allows is a change, and not noise.
_HIGHEST_CORRELATION = 0.8
#: A change may lie wherever the deviance is within this of its least (Siegmund 1988, at 95%).
_AS_LIKELY = 7.35

#: From each unit's stretch: the rows that clusters leave each stretch worth, and their df.
ByCluster = Callable[[Codes], tuple[Floats, Floats]]


class Series(NamedTuple):
    """For each unit of time, in order: a rate's part and whole, and the rows that it rests on."""

    part: Floats
    whole: Floats
    #: With weights, Kish's size.
    size: Floats

    @property
    def rate(self) -> Floats:
        """It is 0 where there are no rows."""
        return np.minimum(_ratio(self.part, self.whole), 1)

    def summed(self, codes: Codes, sizes: Floats | None = None) -> "Series":
        """By rising codes. `sizes` says what each unit is worth, if not its `size`."""
        count, sizes = int(codes[-1]) + 1, self.size if sizes is None else sizes
        part, whole = sum_by(codes, self.part, count), sum_by(codes, self.whole, count)
        squares = sum_by(codes, _ratio(self.whole**2, sizes), count)
        return Series(part, whole, _ratio(whole**2, squares))


class Noise(NamedTuple):
    """How units scatter about a rate that does not change."""

    #: The independent rows that each unit is worth.
    sizes: Floats
    #: Between one unit and the next.
    correlation: float
    #: It is 0 where the scatter cannot be seen.
    df: float

    @classmethod
    def of(cls, series: Series, stretches: Codes, length: float = 1) -> "Noise":
        """From the distances of units, each of `length` days, to the rate of their own stretch.

        Runs multiply every unit's variance, and days that differ add to it (Williams 1982). Each
        unit gets the larger of the two, since the data seldom tell which holds.
        """
        rows = series.size
        residuals, varies = _residuals(series, rows, stretches)
        means = len(np.unique(stretches[varies]))
        df = int(np.count_nonzero(varies)) - means
        if df < 1:
            return cls(rows, 0.0, 0)
        scatter = float(residuals @ residuals)
        shares = _ratio(rows, sum_by(stretches, rows, int(stretches[-1]) + 1)[stretches])
        shared = max(scatter - df, 0) / max(float(((rows - 1) * (1 - shares)) @ varies), 1)
        sizes = rows / np.maximum(max(scatter / df, 1), 1 + (rows - 1) * shared)
        residuals = _residuals(series, sizes, stretches)[0][varies]
        if not (scatter := float(residuals @ residuals)) > 0:
            return cls(rows, 0.0, df)
        follows = stretches[varies][1:] == stretches[varies][:-1]
        lagged = (residuals[1:] * residuals[:-1]) @ follows / scatter
        # Each fitted rate, and a short series, make it seem lower than it is (Kendall 1954).
        lagged += (means + 3 * max(lagged, 0)) / len(residuals)
        r = _HIGHEST_CORRELATION
        highest = r * (1 - r**length) ** 2 / (length * (1 - r * r) - 2 * r * (1 - r**length))
        correlation = float(np.clip(lagged, 0, highest))
        return cls(np.minimum(sizes * df / scatter, rows), correlation, df)

    def inflation(self, units: Array) -> Floats:
        """How much the correlation adds to the variance of a mean of so many units."""
        r, units = self.correlation, np.maximum(units, 1)
        factor: Floats = (1 + r) / (1 - r) - 2 * r * (1 - r**units) / (units * (1 - r) ** 2)
        return factor

    def worth(self, series: Series, codes: Codes) -> Floats:
        """The independent rows that the units of each code are worth together."""
        units = np.bincount(codes, series.size > 0)
        return series.summed(codes, self.sizes).size / self.inflation(units)


def _ratio(top: Array, bottom: Array) -> Floats:
    ratio: Floats = np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)
    return ratio


def _weighted_rates(series: Series, sizes: Floats, codes: Codes) -> Floats:
    return _ratio(np.bincount(codes, series.rate * sizes), np.bincount(codes, sizes))


def _residuals(series: Series, sizes: Floats, stretches: Codes) -> tuple[Floats, Bools]:
    """Pearson's, and which units can have one."""
    fitted = _weighted_rates(series, sizes, stretches)[stretches]
    variance = _ratio(fitted * (1 - fitted), sizes)
    return _ratio(series.rate - fitted, np.sqrt(variance)), variance > 0


def _deviance(hits: Floats, sizes: Floats) -> Floats:
    """Minus twice the binomial log likelihood, each at its own rate."""
    counts = np.maximum([hits, sizes - hits], 0)
    logs = np.log(_ratio(counts, np.broadcast_to(sizes, counts.shape)).clip(1e-300))
    deviance: Floats = -2 * (counts * logs).sum(axis=0)
    return deviance


class Calendar(NamedTuple):
    """For each unit, rising codes from 0."""

    #: Where a change may start.
    periods: Codes
    #: Several periods, one, or a part of one.
    blocks: Codes
    #: The mean number of days in a block, or of hours where days are split.
    length: float

    @classmethod
    def of(cls, periods: Codes, atoms: Codes) -> "Calendar":
        """No block splits an atom, which is a day or an hour."""
        blocks = _blocks(periods, atoms)
        return cls(periods, blocks, (int(atoms[-1]) + 1) / (int(blocks[-1]) + 1))


def _blocks(periods: Codes, atoms: Codes) -> Ints:
    starts = run_starts(atoms) & run_starts(periods)
    whole = starts.cumsum() - 1
    count = int(whole[-1]) + 1
    if count >= _FEWEST_BLOCKS:
        return np.asarray(whole * min(count, _MOST_BLOCKS) // count, np.int64)
    within = atoms - atoms[starts][whole]
    lengths = np.bincount(whole, run_starts(atoms)).astype(np.int64)
    length = max(1, (int(atoms[-1]) + 1) // _FEWEST_BLOCKS)
    parts = np.maximum(lengths // length, 1)
    part = within * parts[whole] // lengths[whole]
    return np.asarray((starts | run_starts(part)).cumsum() - 1, np.int64)


def find_changes(
    series: Series,
    calendar: Calendar,
    alpha: float,
    known: Sequence[int] = (),
    by_cluster: ByCluster | None = None,
) -> list[int]:
    """The units at which the rate changes, each the first of its period.

    A rate that never changes gets any with a chance of at most `alpha`. A change that may
    as well lie at one of the `known` changes of other rates is put there.
    """
    periods, blocks, length = calendar
    summed = series.summed(blocks)
    used = (summed.size > 0).nonzero()[0]
    if len(used) < FEWEST_TESTED:
        return []
    summed = Series._make(part[used] for part in summed)
    firsts = run_starts(blocks).nonzero()[0][used]
    # A block that has rows may follow the start of its period by some that have none.
    may_change = run_starts(periods[firsts]).nonzero()[0][1:]
    sizes = Noise.of(summed, np.zeros(len(used), np.intp)).sizes
    most = min(MOST_CHANGES, len(may_change), (len(used) - 1) // 3)
    for cuts in reversed(_best_cuts(summed.rate * sizes, sizes, may_change, most)):
        # One change and several each get half of alpha. No test is easier for the other changes.
        choices = 2 * comb(len(may_change), min(len(cuts), 2))
        stretches = np.searchsorted(cuts, np.arange(len(used)), "right")
        noise = Noise.of(summed, stretches, length)
        differ = partial(_all_differ, summed, stretches, noise, alpha / choices)
        of_units = np.searchsorted(firsts[cuts], np.arange(len(blocks)), "right")
        if differ() and (by_cluster is None or differ(by_cluster(of_units))):
            rates = _weighted_rates(summed, sizes, stretches)
            windows = _windows(cuts, rates, may_change, firsts, len(blocks))
            worth = series.size * noise.sizes.sum() / summed.size.sum()
            return _located(series._replace(size=worth), periods, windows, known)
    return []


def _best_cuts(hits: Floats, sizes: Floats, allowed: Ints, most: int) -> list[list[int]]:
    """For one change, two and so on up to `most`: the blocks at which they fit best."""
    edges = np.array([0, *allowed, len(sizes)])
    hits, sizes = (np.append(0, part.cumsum())[edges] for part in (hits, sizes))
    costs = _deviance(hits - hits[:, None], sizes - sizes[:, None])
    costs[np.tril_indices(len(edges))] = inf
    best, steps, found = costs[0], [], []
    for _ in range(most):
        totals = best[:, None] + costs
        best = totals.min(axis=0)
        steps.append(totals.argmin(axis=0))
        end, cuts = len(edges) - 1, []
        for step in reversed(steps):
            end = step[end]
            cuts.append(int(edges[end]))
        found.append(cuts[::-1])
    return found


def _all_differ(
    series: Series,
    stretches: Codes,
    noise: Noise,
    alpha: float,
    clustered: tuple[Floats, Floats] | None = None,
) -> bool:
    """Whether each stretch differs from the next, by the likelihood-ratio test."""
    lengths = np.bincount(stretches)
    # Rates of only 0 and 1 show no scatter, and a lone block of them may be one run of errors.
    df = noise.df or (len(stretches) - len(lengths) if lengths.min() > 2 else 0)
    rates = _weighted_rates(series, noise.sizes, stretches)
    rows, sizes = np.bincount(stretches, series.size), np.bincount(stretches, noise.sizes)
    # Runs and odd days have long tails, so what they add is larger about a rate that is larger.
    spread = rates * (1 - rates)
    usual = np.full(len(rates), np.average(spread, weights=lengths - 1))
    sizes = 1 / (1 / rows + (1 / sizes - 1 / rows) * np.sqrt(_ratio(spread, usual).clip(1)))
    sizes /= noise.inflation(lengths)
    dfs = np.full(len(lengths), df * (1 - noise.correlation**2) / (1 + noise.correlation**2))
    if clustered:
        sizes, dfs = np.fmin(sizes, clustered[0]), np.minimum(dfs, clustered[1])
    if dfs.min() <= 0:
        return False
    hits = rates * sizes
    apart = _deviance(hits, sizes)
    gains = _deviance(hits[1:] + hits[:-1], sizes[1:] + sizes[:-1]) - apart[1:] - apart[:-1]
    return bool((gains > np.square(critical(1 - alpha, np.minimum(dfs[1:], dfs[:-1])))).all())


def _windows(
    cuts: Sequence[int], rates: Floats, allowed: Ints, firsts: Ints, end: int
) -> list[tuple[int, int]]:
    """For each change, the units among which it lies.

    A change in the middle of a block leaves that block between its neighbours: that is one change.
    """
    edges = [0, *allowed.tolist(), len(firsts)]
    units = [0, *firsts[allowed].tolist(), end]
    indices = list(map(edges.index, cuts))
    windows: list[tuple[int, int]] = []
    is_joined = False
    for at, index in enumerate(indices):
        is_passing = at and (rates[at] - rates[at - 1]) * (rates[at + 1] - rates[at]) > 0
        is_joined = bool(is_passing and index == indices[at - 1] + 1 and not is_joined)
        start = windows.pop()[0] if is_joined else units[index - 1]
        windows.append((start, units[index + 1]))
    return windows


def _located(
    series: Series, periods: Codes, windows: Sequence[tuple[int, int]], known: Sequence[int]
) -> list[int]:
    """Within each window, the start of a period that best parts the rates on its two sides."""
    hits, sizes = (np.append(0, part.cumsum()) for part in (series.rate * series.size, series.size))
    starts = run_starts(periods).nonzero()[0]
    found = [0]
    for (low, high), (end, _) in pairwise([*windows, (len(periods), 0)]):
        start, end = found[-1], max(end, high)
        options = starts[((starts > low) & (starts < high)) | np.isin(starts, known)]
        options = options[(sizes[options] > sizes[start]) & (sizes[options] < sizes[end])]
        if len(options):
            before = _deviance(hits[options] - hits[start], sizes[options] - sizes[start])
            after = _deviance(hits[end] - hits[options], sizes[end] - sizes[options])
            found.append(
                int(options[(before + after - _AS_LIKELY * np.isin(options, known)).argmin()])
            )
    return found[1:]
