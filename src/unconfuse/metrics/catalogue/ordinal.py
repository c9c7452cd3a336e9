"""For ordered classes, where a near miss is better than a far one."""

import numpy as np

from unconfuse.metrics.query import mean
from unconfuse.metrics.registry import INFINITY, overall
from unconfuse.metrics.table import SparseTable
from unconfuse.tally.arrays import Floats, sum_by


def _farthest(positions: Floats) -> Floats:
    """How far off no answer is for each class: as far as the farther end of the scale."""
    distances: Floats = np.maximum(positions - positions.min(), positions.max() - positions)
    return distances


def _distances(t: SparseTable, positions: Floats) -> Floats:
    """How far off the answer in each cell is."""
    answered = abs(positions[t.actual] - positions.take(t.predicted, mode="clip"))
    return t.along(np.where(t.predicted < t.size, answered, _farthest(positions)[t.actual]))


def _rising(lower: Floats, upper: Floats, gaps: Floats, power: int) -> Floats:
    """The sum of lower[i] x upper[j] x distance^power over i < j, gap by gap and not by pairs."""
    below = gaps * lower.cumsum(axis=0)[:-1]
    above = upper[::-1].cumsum(axis=0)[-2::-1]
    if power == 2:
        below = gaps * (2 * below.cumsum(axis=0) - below)
    total: Floats = np.add.reduce(below * above)
    return total


def _weighted_kappa(t: SparseTable, power: int) -> Floats:
    """Kappa where a disagreement weighs its distance to the power 1 or 2."""
    positions = t.positions
    positions = positions / (positions.max() or 1)
    order = positions.argsort()
    gaps = t.along(np.diff(positions[order]))
    positives, answers = t.outcomes.positives, t.answers
    actual, predicted = positives[order], answers[order]
    by_chance = (
        _rising(actual, predicted, gaps, power)
        + _rising(predicted, actual, gaps, power)
        + answers[-1] * np.add.reduce(positives * t.along(_farthest(positions) ** power))
    )
    seen = np.add.reduce(t.weight * _distances(t, positions) ** power)
    kappa: Floats = np.maximum(1 - seen * t.n / by_chance, -1)
    return kappa


@overall(
    "Linear kappa",
    aliases=("linear_weighted_kappa",),
    bounds=(-1, 1),
    ordinal=True,
    smooth=True,
    peers={
        "sklearn": 'cohen_kappa_score(weights="linear")',
        "yardstick": 'kap(weighting="linear")',
    },
)
def linear_kappa(t: SparseTable) -> Floats:
    """How much nearer to the truth are the answers than chance would put them?

    Formula: 1 - (mean distance from actual to predicted) / (the same for random answers with the
    model's own class shares)
    Undefined: every row has the same actual and predicted class
    Misleads: It trusts the spacing of the scale: the difference of numeric labels, else of
    positions. With two classes it is plain kappa.
    Source: Cohen 1968
    """
    return _weighted_kappa(t, 1)


@overall(
    "Quadratic kappa",
    aliases=("qwk", "quadratic_weighted_kappa"),
    bounds=(-1, 1),
    ordinal=True,
    smooth=True,
    peers={
        "sklearn": 'cohen_kappa_score(weights="quadratic")',
        "yardstick": 'kap(weighting="quadratic")',
    },
)
def quadratic_kappa(t: SparseTable) -> Floats:
    """How much nearer than chance are the answers, when twice as far is four times as bad?

    Formula: 1 - (mean squared distance from actual to predicted) / (the same for random answers
    with the model's own class shares)
    Undefined: every row has the same actual and predicted class
    Misleads: It acts like a correlation, so it can be high when few answers are exactly right, and
    it rises with the spread of the actual classes.
    Source: Cohen 1968
    """
    return _weighted_kappa(t, 2)


@overall(
    "Macro MAE",
    aliases=("macro_mean_absolute_error",),
    bounds=(0, INFINITY),
    better="lower",
    ordinal=True,
    peers={"imblearn": "macro_averaged_mean_absolute_error"},
)
def macro_mae(t: SparseTable) -> Floats:
    """How far off would an answer be on average, if every class were equally common?

    Formula: the mean, over the classes that have actual rows, of the mean distance from actual to
    predicted
    Undefined: no class that joins an average has actual rows
    Misleads: It is in the scale's own units, and always answering the middle class does well.
    Source: Baccianella, Esuli and Sebastiani 2009
    """
    cases = t.outcomes.positives
    off = sum_by(t.actual, t.weight * _distances(t, t.positions), t.size)
    return mean(off / cases, (cases > 0) & t.along(t.joins))
