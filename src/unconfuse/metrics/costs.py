"""What errors cost."""

from typing import NamedTuple

import numpy as np

from unconfuse.metrics.registry import INFINITY, overall
from unconfuse.metrics.table import SparseTable
from unconfuse.tally.arrays import Codes, Floats


class Prices(NamedTuple):
    """`grid[i, j]` is the cost of answering class `j` for a row of class `i`."""

    grid: Floats

    def of(self, actual: Codes, predicted: Codes) -> Floats:
        """The cost of a row in each cell. No answer costs as much as the dearest wrong one."""
        priced: Floats = np.column_stack([self.grid, self.grid.max(axis=1)])[actual, predicted]
        return priced


@overall(
    "Expected cost",
    aliases=("cost",),
    bounds=(-INFINITY, INFINITY),
    better="lower",
    needs_costs=True,
    smooth=True,
)
def expected_cost(t: SparseTable, costs: Prices | None = None) -> Floats:
    """What does a row cost on average, given a price for each kind of error?

    Formula: the sum of count x cost over the cells, divided by n; without prices an error costs 1
    Undefined: the weights add up to 0
    Misleads: It holds only for these class shares. Project it if real life has others.
    """
    prices = t.actual != t.predicted if costs is None else costs.of(t.actual, t.predicted)
    weight = t.weight.astype(float)
    cost: Floats = np.add.reduce(t.along(prices) * weight) / np.add.reduce(weight)
    return cost
