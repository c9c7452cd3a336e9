"""The difference between two models in any metric, studentised on their joint counts.

Each row moves both models' values, so the difference has the variance of the difference of its two
influences. Nothing is assumed of the models but that this one metric is equal under the null.
"""

from collections.abc import Mapping, Sequence
from math import sqrt

import numpy as np

from unconfuse.intervals import delta
from unconfuse.intervals.averages import LEAST_KNOWN, SMALL_CLASSES, Linear
from unconfuse.intervals.distributions import critical, two_sided_p
from unconfuse.intervals.estimate import NAN, Confidence, Difference, Estimate, Estimates
from unconfuse.intervals.paired_proportions import agreeing
from unconfuse.intervals.ratios import LOG
from unconfuse.intervals.reasons import UNSTABLE, within
from unconfuse.intervals.survey import squares
from unconfuse.intervals.whole_table import Smoothed
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Array, Floats
from unconfuse.tally.view import View

LOG_RATIO, MOVER = "adjusted-log", "mover"
_INFINITE = "it is infinite for one of the models"
#: The clusters are dealt into this many parts.
PARTS = 20


def products(rows: Array, weights: Array) -> Array:
    """The weighted sum of products of every two rows. Exact for marks and counts."""
    if rows.dtype.kind == "f" or weights.sum() >= 1 << 53:
        result: Array = (rows * weights) @ rows.T
        return result
    return products(rows.astype(float), weights).astype(np.int64)


class Contrast:
    """One metric in some pairs of models. Ratios are taken on the log scale."""

    @np.errstate(all="ignore")
    def __init__(
        self,
        joint: View,
        models: Mapping[str, Smoothed],
        query: Query,
        pairs: Sequence[tuple[str, str]],
        confidence: Confidence,
    ) -> None:
        self._query, self._level, self._is_classic = query, confidence.level, confidence.is_classic
        obstacles = {name: model.obstacle(query) for name, model in models.items()}
        linears = {name: models[name].linear(query) for name, why in obstacles.items() if not why}
        for name, linear in linears.items():
            obstacles[name] = None if linear.known >= LEAST_KNOWN else SMALL_CLASSES
        self._reasons = {
            at: why for at, (a, b) in enumerate(pairs) if (why := obstacles[a] or obstacles[b])
        }
        clusters = next(iter(models.values())).classes.cluster_count
        self._df = delta.degrees_of_freedom(clusters)
        self._t = critical(self._level, self._df)
        # Each of these has a row for `a` and one for `b`.
        self._value, self._bias, self._known, self._own = np.full((4, 2, len(pairs)), NAN)
        self._variance = np.full(len(pairs), NAN)
        if able := [at for at in range(len(pairs)) if at not in self._reasons]:
            names = list(linears)
            both = np.array([[names.index(name) for name in pairs[at]] for at in able]).T
            self._fill(joint, [models[name] for name in names], linears, both, able, clusters)

    def _fill(
        self,
        joint: View,
        models: Sequence[Smoothed],
        linears: Mapping[str, Linear],
        both: Array,
        able: list[int],
        clusters: int | None,
    ) -> None:
        value, bias, known, hidden = np.array(
            [[one.value, one.bias, one.known, one.hidden] for one in linears.values()]
        ).T
        scale = 1 / value[:, None] if self._query.metric.ratio else 1.0
        influence = np.array(
            [one.influence(joint.actual, joint.predicted[name]) for name, one in linears.items()]
        )
        influence *= scale
        a, b = both

        def spreads(sums: Floats) -> Floats:
            """The variances of `a`, of `b` and of their difference."""
            return np.array([sums[a, a], sums[b, b], sums[a, a] + sums[b, b] - 2 * sums[a, b]])

        variance = np.maximum(spreads(products(influence, squares(joint.measures))), 0)
        if joint.cluster and clusters:
            weight, codes = joint.measures.weight_or_rows, joint.cluster.codes
            influence -= (influence @ weight / weight.sum())[:, None]
            sums = np.array([np.bincount(codes, one * weight) for one in influence])
            variance += delta.cluster_excess(spreads(sums @ sums.T), variance, clusters)
        right, wrong, spread = np.array([one[2:5] for one in linears.values()]).transpose(1, 0, 2)
        right, wrong, spread = right * scale, wrong * scale, spread * scale * scale
        added = np.array([model.margins.added_squares for model in models])
        variance[:2] += (added * (right**2 + wrong**2 + spread)).sum(axis=1)[both]
        for erring, other in (both, both[::-1]):
            apart = (wrong[erring] - right[other]) ** 2 + spread[erring]
            variance[2] += (added[erring] * apart).sum(axis=1) + hidden[erring]
        self._own[:, able], self._variance[able] = variance[:2], variance[2]
        for mine, each in ((self._value, value), (self._bias, bias), (self._known, known)):
            mine[:, able] = each[both]

    @np.errstate(all="ignore")
    def differences(self, change: Floats) -> tuple[Estimates, Floats]:
        """The interval and p come from one statistic, which allows for bias and unknown classes."""
        least, most = self._query.metric.bounds
        unknown = 1 - self._known.min(axis=0)
        slack = np.abs(self._bias[1] - self._bias[0])
        slack += np.where(unknown > 0, unknown * (most - least), 0)
        error = np.where(np.isfinite(change), np.sqrt(self._variance), NAN)
        half, beyond = self._t * error + slack, np.maximum(np.abs(change) - slack, 0)
        p = two_sided_p(np.where((beyond == 0) & (error == 0), 0, beyond / error), self._df)
        low, high = np.maximum(change - half, least - most), np.minimum(change + half, most - least)
        return self._estimates(
            change, low, high, delta.PLAIN if self._is_classic else delta.METHOD
        ), p

    @np.errstate(all="ignore")
    def ratios(self, ratio: Floats) -> tuple[Estimates, Floats]:
        """`b` over `a`. It is centred on the table with pseudo-counts, so a zero does no harm."""
        centre, error = np.log(self._value[1] / self._value[0]), np.sqrt(self._variance)
        low, high = (np.exp(centre + side * self._t * error) for side in (-1, 1))
        p = two_sided_p(np.where(centre * np.log(ratio) > 0, centre / error, 0 * error), self._df)
        return self._estimates(ratio, low, high, LOG if self._is_classic else LOG_RATIO), p

    @np.errstate(all="ignore")
    def ratio_differences(self, before: Floats, after: Floats) -> tuple[Estimates, Floats]:
        """The p of the ratio, with Zou and Donner's interval for the difference."""
        p, change = self.ratios(after / before)[1], after - before
        errors, value = np.sqrt(self._own), self._value
        correlation = (self._own.sum(axis=0) - self._variance) / (2 * errors.prod(axis=0))
        down, up = (np.abs(value * np.expm1(side * self._t * errors)) for side in (-1, 1))

        def joined(first: Floats, second: Floats) -> Floats:
            square = first**2 + second**2 - 2 * correlation * first * second
            distance: Floats = np.sqrt(np.maximum(square, 0))
            return distance

        centre = value[1] - value[0]
        low, high = centre - joined(down[1], up[0]), centre + joined(up[1], down[0])
        found = agreeing(Estimates(centre, low, high, MOVER), p, self._level)
        return self._estimates(change, *found[1:4])._replace(corrected=found.corrected), p

    def _estimates(self, value: Floats, low: Floats, high: Floats, method: str | None) -> Estimates:
        lost = np.isnan(low) | np.isnan(high)
        reasons = {
            at: self._reasons.get(at, _INFINITE if np.isinf(value[at]) else UNSTABLE)
            for at in lost.nonzero()[0].tolist()
        }
        low, high = np.where(lost, NAN, [np.minimum(low, value), np.maximum(high, value)])
        return Estimates(value, low, high, method, reasons)


def jackknife_difference(value: float, without_each: Floats, level: float) -> Difference:
    """Of two figures from 0 to 1, given their difference without each part of the clusters."""
    df = len(without_each) - 1.0
    error = sqrt(df * without_each.var())
    if not error > 1e-12:
        return Difference(Estimate(value, reason="these rows show no spread to measure it by"))
    half, p = float(critical(level, df)) * error, two_sided_p(np.array(value / error), df)
    return Difference(within(value, value - half, value + half, "jackknife", (-1, 1)), float(p))
