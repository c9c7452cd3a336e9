"""The delta method on a table with pseudo-counts, for any formula of a few cells.

Two right rows and two wrong ones are added, spread evenly over the classes. For a proportion that
is Agresti and Coull's interval, and for a mean of proportions it is Price and Bonett's. The
classic method adds nothing, and reaches equally far each way.

Cells lie on the first axis. Further axes, such as classes or groups, pass through.
"""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

import numpy as np

from unconfuse.intervals.distributions import normal_critical
from unconfuse.intervals.estimate import Confidence
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Array, Floats

METHOD, PLAIN = "adjusted-delta", "delta"
_AUTHORS = {"f1": "takahashi"} | dict.fromkeys(
    ("kappa", "linear_kappa", "quadratic_kappa"), "fleiss-cohen-everitt"
)
_LEAST_CLUSTERS = 5
FEW_CLUSTERS = f"its interval takes at least {_LEAST_CLUSTERS} clusters"
# The share of a cell's weight by which it is moved to find a derivative.
_STEP = 1e-3
_ALMOST_NONE = 1e-9
# Points of an interval, for a metric that may turn round within it.
_ALONG = np.linspace(-1, 1, 17)

#: A metric's values, from cells' weights.
Formula = Callable[[Floats], Floats]


def pseudo_rows(confidence: Confidence) -> float:
    """How many right rows are added, and as many wrong ones: two at 95%, in proportion to z^2."""
    if confidence.is_classic:
        return 0
    return 2 * (normal_critical(confidence.level) / normal_critical(0.95)) ** 2


def method_name(query: Query, confidence: Confidence) -> str:
    """The plain delta method goes by the names of those who worked it out for a metric."""
    return _AUTHORS.get(query.metric.name, PLAIN) if confidence.is_classic else METHOD


def row_weight(weight: Array, squares: Array) -> Floats:
    """The weight of a typical row of each class on the first axis, or else of any class."""
    with np.errstate(divide="ignore", invalid="ignore"):
        overall = np.where(squares.any(axis=0), squares.sum(axis=0) / weight.sum(axis=0), 1)
        return np.where((squares > 0) & (weight > 0), squares / weight, overall)


def has_few(clusters: int | None) -> bool:
    """Whether there are too few clusters for their variance to be of any use."""
    return clusters is not None and clusters < _LEAST_CLUSTERS


def degrees_of_freedom(clusters: int | None) -> float:
    return inf if clusters is None else clusters - 1.0


def cluster_excess(robust: Floats, independent: Floats, clusters: int) -> Floats:
    """What clusters add to the variance of independent rows. They never take anything away."""
    return np.maximum(robust * clusters / max(clusters - 1, 1) - independent, 0)


class Expansion(NamedTuple):
    """A formula's Taylor series about a table."""

    value: Floats
    #: The change in the value for each unit of weight added to each cell.
    influence: Floats
    #: How far the value lies above the truth on average, from the second derivatives.
    bias: Floats
    #: The variance that the first derivatives miss at a corner or a peak.
    bend: Floats


class Neighbourhood:
    """A table, and the tables that have one cell a step heavier or lighter.

    A metric that is not smooth takes steps of a standard deviation, so that its corners show.
    """

    def __init__(self, weight: Floats, squares: Floats, *, smooth: bool) -> None:
        cells = len(weight)
        self._squares = squares
        self._step = weight * _STEP if smooth else np.minimum(np.sqrt(squares), weight / 2)
        self._tables = np.repeat(weight[:, None], 2 * cells + 1, axis=1)
        each = np.arange(cells)
        self._tables[each, each] += self._step
        self._tables[each, each + cells] -= self._step

    @np.errstate(all="ignore")
    def expand(self, formula: Formula) -> Expansion:
        step, values = self._step, formula(self._tables)
        value, above, below = values[-1], values[: len(step)], values[len(step) : -1]
        inverse = np.where(step > 0, 1 / step, 0)
        curve, spread = (above + below) / 2 - value, self._squares * inverse * inverse
        pull = curve * spread
        return Expansion(
            value, (above - below) / 2 * inverse, pull.sum(axis=0), (pull * curve).sum(axis=0)
        )


@np.errstate(all="ignore")
def limits(
    formula: Formula,
    weight: Floats,
    squares: Floats,
    expansion: Expansion,
    excess: Floats | float,
    t: Floats | float,
    *,
    smooth: bool,
    classic: bool,
) -> tuple[Floats, Floats]:
    """The formula's range along the line on which the table moves it most, t deviations each way.

    That makes the interval the same on any scale. `excess` is the variance that clusters add.
    """
    pull = squares * expansion.influence
    variance = (pull * expansion.influence).sum(axis=0)
    if classic:
        half = t * np.sqrt(variance + excess)
        return expansion.value - half, expansion.value + half
    half = t * np.sqrt(variance + excess + expansion.bend)
    move = np.where(variance > 0, pull * (half / variance), 0)
    along = (_ALONG[[0, -1]] if smooth else _ALONG).reshape(-1, *[1] * (weight.ndim - 1))
    wanted = weight[:, None] + move[:, None] * along
    tables = np.maximum(wanted, weight[:, None] * _ALMOST_NONE)
    # Where the line empties a cell, the rest of the way is taken along the tangent.
    values = formula(tables) + ((wanted - tables) * expansion.influence[:, None]).sum(axis=0)
    low, high = values.min(axis=0), values.max(axis=0)
    if smooth:
        return low, high
    low, high = np.minimum(low, expansion.value - half), np.maximum(high, expansion.value + half)
    return low - np.maximum(expansion.bias, 0), high - np.minimum(expansion.bias, 0)
