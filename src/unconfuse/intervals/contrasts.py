"""Whether some rows are wrong more often than others, far into the tail of the distribution.

A search makes many thousands of comparisons, so its p values matter near one in a million. There
the usual z test is far too bold for rare errors, and the likelihood-ratio test is not.
"""

from functools import cached_property

import numpy as np

from unconfuse.intervals.distributions import normal_tail, two_sided_p
from unconfuse.intervals.survey import is_plain, squares
from unconfuse.tally.arrays import Array, Bools, Floats
from unconfuse.tally.view import View


@np.errstate(divide="ignore", invalid="ignore")
def deviance(size: Array, rate: Array, other_size: Array, other_rate: Array) -> Floats:
    """The G statistic of two rates with Yates's correction, or 0 unless the first is higher."""
    pooled = (size * rate + other_size * other_rate) / (size + other_size)
    excess = np.maximum(size * (rate - pooled) - 0.5, 0)
    expected = np.array(
        [size * pooled, size * (1 - pooled), other_size * pooled, other_size * (1 - pooled)]
    )
    observed = expected + np.array([excess, -excess, -excess, excess])
    total: Floats = np.maximum(2 * np.nansum(observed * np.log(observed / expected), axis=0), 0)
    return total


class Contrasts:
    """One-sided tests on the cells of a view, of which some count and some of those are wrong."""

    def __init__(self, view: View, counted: Bools, wrong: Bools) -> None:
        self._view, self._wrong = view, wrong
        self._weight = np.where(counted, view.measures.weight_or_rows, 0.0)
        self._wrong_weight = self._weight * wrong
        is_weighted = view.measures.weight is not None
        self._squares = squares(view.measures) * counted if is_weighted else self._weight

    def totals(self, cells: Bools) -> tuple[float, float]:
        """The weight of the wrong rows among some cells, and of all that count."""
        chosen = cells.astype(float)
        return float(self._wrong_weight @ chosen), float(self._weight @ chosen)

    def p(self, inside: Bools, outside: Bools) -> float:
        """The chance of rows inside being so much worse than those outside, if they are not."""
        wrong, weight = np.transpose([self.totals(inside), self.totals(outside)])
        if not weight.all():
            return 1.0
        rate, size, df = np.minimum(wrong / weight, 1), weight, np.inf
        if not is_plain(self._view):
            size = weight**2 / [self._squares @ inside, self._squares @ outside]
            effect, df = self._design_effect(inside, outside, weight, rate, size)
            size = size / effect
        root = float(np.sqrt(deviance(size[0], rate[0], size[1], rate[1])))
        if df < 1 or not root:
            return 1.0
        return normal_tail(root) if df == np.inf else float(two_sided_p(np.array(root), df)) / 2

    def _design_effect(
        self, inside: Bools, outside: Bools, weight: Floats, rate: Floats, size: Floats
    ) -> tuple[float, float]:
        """Rao and Scott's factor on the variance of the gap, with its degrees of freedom."""
        factor = inside / weight[0] - outside / weight[1]
        distance = self._wrong - np.where(inside, rate[0], rate[1])
        independent, cluster = float((rate * (1 - rate) / size).sum()), self._view.cluster
        if cluster is None:
            scatter, least, df = self._squares @ np.square(factor * distance), 1.0, np.inf
        else:
            part = factor * self._weight
            scatter = np.square(np.bincount(cluster.codes, part * distance)).sum()
            # A few clusters that happen to be alike show no scatter, so the likeness of rows in
            # all the clusters sets a floor.
            shared = np.square(np.bincount(cluster.codes, part)).sum() / (1 / size).sum()
            least = max(1 + self._correlation * (shared - 1), 1)
            sides = (np.bincount(cluster.codes, self._weight * one) for one in (inside, outside))
            df = min(map(np.count_nonzero, sides)) - 1.0
            scatter *= 1 + 1 / max(df, 1)
        return max(least, scatter / independent if independent else 1), df

    @cached_property
    def _correlation(self) -> float:
        """How alike two rows of one cluster are in being wrong, from 0 to 1."""
        assert self._view.cluster is not None
        codes, rate = self._view.cluster.codes, self._wrong_weight.sum() / self._weight.sum()
        distance = self._wrong - rate
        products = np.square(np.bincount(codes, self._weight * distance)).sum()
        products -= self._squares @ np.square(distance)
        pairs = np.square(np.bincount(codes, self._weight)).sum() - self._squares.sum()
        most = pairs * rate * (1 - rate)
        return float(np.clip(products / most, 0, 1)) if most > 0 else 0.0
