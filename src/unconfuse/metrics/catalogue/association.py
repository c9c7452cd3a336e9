"""How closely the answers are tied to the truth, whether or not they name it rightly.

No answer is one more column of the table.
"""

import numpy as np

from unconfuse.metrics.registry import INFINITY, OF_THE_SAMPLE, overall
from unconfuse.metrics.table import SparseTable, filled, margins, shares
from unconfuse.tally.arrays import Array, Codes, Floats, sum_by


@overall("Phi-squared", bounds=(0, INFINITY), peers={"pycm": "Phi-Squared"})
def phi_squared(t: SparseTable) -> Floats:
    """How far is the table from one where the answers ignore the truth, for each row?

    Formula: chi_squared / n
    Undefined: the weights add up to 0
    Misleads: Its ceiling grows with the classes, and a model that swaps two classes reaches it.
    Source: Cramér, Mathematical Methods of Statistics
    """
    actual, predicted = margins(t)
    expected = shares(actual)[t.actual] * shares(predicted)[t.predicted]
    gaps = np.where(expected > 0, (shares(t.weight) - expected) ** 2 / expected, 0)
    # A cell that the table does not hold adds its expected share. These are summed row by row.
    unmet = np.add.reduce(predicted) - sum_by(t.actual, predicted[t.predicted], t.size + 1)
    phi: Floats = np.add.reduce(gaps) + np.add.reduce(shares(actual) * np.maximum(unmet, 0)) / t.n
    return phi


@overall(
    "Chi-squared",
    aliases=("chi2", "chi_square"),
    bounds=(0, INFINITY),
    scale_free=False,
    needs_rows=True,
    peers={"pycm": "Chi-Squared"},
)
def chi_squared(t: SparseTable) -> Floats:
    """How strong is the evidence that the answers depend on the truth at all?

    Formula: the sum over the cells of (count - expected)^2 / expected, where expected is row total
    x column total / n
    Undefined: the rows have weights or clusters
    Misleads: It grows with the test set, so a weak model gets a large value from enough rows.
    Source: Cramér, Mathematical Methods of Statistics
    """
    return phi_squared(t) * t.n


@overall(
    "Chi-squared degrees of freedom",
    bounds=(0, INFINITY),
    better=None,
    no_interval=OF_THE_SAMPLE,
    peers={"pycm": "Chi-Squared DF"},
)
def chi_squared_df(t: SparseTable) -> Floats:
    """Which chi-squared distribution is the statistic held against?

    Formula: (rows - 1) x (columns - 1), counting the table's rows and columns that are not empty
    Undefined: the weights add up to 0
    Misleads: That distribution is a poor guide where many cells expect fewer than five rows.
    Source: Cramér, Mathematical Methods of Statistics
    """
    actual, predicted = margins(t)
    return np.where(t.n > 0, (filled(actual) - 1) * (filled(predicted) - 1), np.nan)


@overall("Cramér's V", aliases=("cramer_v",), peers={"pycm": "Cramer V"})
def cramers_v(t: SparseTable) -> Floats:
    """How closely are the answers tied to the truth, from 0 to 1?

    Formula: sqrt(phi_squared / (K - 1)), where K is the number of actual or of predicted classes,
    whichever is smaller
    Undefined: the actual or the predicted labels are all the same
    Misleads: A model that swaps two classes scores 1. With two classes it is MCC without its sign.
    Source: Cramér, Mathematical Methods of Statistics
    """
    ceiling = np.minimum(*map(filled, margins(t))) - 1
    return np.where(ceiling > 0, np.sqrt(np.minimum(phi_squared(t) / ceiling, 1)), np.nan)


@overall("Pearson's C", aliases=("contingency_coefficient",), peers={"pycm": "Pearson C"})
def pearson_c(t: SparseTable) -> Floats:
    """How closely are the answers tied to the truth, by the contingency coefficient?

    Formula: sqrt(chi_squared / (chi_squared + n))
    Undefined: the weights add up to 0
    Misleads: It never reaches 1: a perfect model of two classes scores 0.707.
    Source: Conover 1998
    """
    phi = phi_squared(t)
    return np.sqrt(phi / (phi + 1))


def _errors_saved(weight: Array, known: Codes, known_totals: Array, other_totals: Array) -> Floats:
    """The share of errors in guessing one side's label that knowing the other side's avoids."""
    likeliest = np.zeros_like(known_totals)
    np.maximum.at(likeliest, known, weight)
    blind = np.add.reduce(other_totals) - other_totals.max(axis=0)
    saved: Floats = np.maximum(1 - np.add.reduce(known_totals - likeliest) / blind, 0)
    return saved


@overall("Lambda A", aliases=("goodman_kruskal_lambda",), peers={"pycm": "Lambda A"})
def lambda_a(t: SparseTable) -> Floats:
    """What share of the errors in guessing the actual class does knowing the answer avoid?

    Formula: (max(TP, FP) + max(FN, TN) - max(TP + FN, FP + TN)) / min(TP + FN, FP + TN), or with
    more classes (the sum of each column's largest cell - the largest row) / (n - the largest row)
    Undefined: the actual labels are all the same
    Misleads: It is 0 whenever one class is the best guess after every answer, useful model or not.
    Source: Goodman and Kruskal 1963
    """
    actual, predicted = margins(t)
    return _errors_saved(t.weight, t.predicted, predicted, actual)


@overall("Lambda B", peers={"pycm": "Lambda B"})
def lambda_b(t: SparseTable) -> Floats:
    """What share of the errors in guessing the answer does knowing the actual class avoid?

    Formula: (max(TP, FN) + max(FP, TN) - max(TP + FP, FN + TN)) / min(TP + FP, FN + TN), or with
    more classes (the sum of each row's largest cell - the largest column) / (n - the largest
    column)
    Undefined: the predicted labels are all the same
    Misleads: It rewards a model that is predictable, even if it is predictably wrong.
    Source: Goodman and Kruskal 1963
    """
    return _errors_saved(t.weight, t.actual, *margins(t))


@overall(
    "Adjusted Rand index",
    aliases=("ari", "adjusted_rand_index"),
    bounds=(-0.5, 1),
    scale_free=False,
    needs_rows=True,
    peers={"sklearn": "adjusted_rand_score", "pycm": "ARI"},
)
def adjusted_rand(t: SparseTable) -> Floats:
    """Does the model put the same pairs of cases together as the truth does, beyond chance?

    Formula: (pairs together on both sides - those expected by chance) / (the mean of the pairs
    together on each side - those expected by chance)
    Undefined: the rows have weights or clusters, or both sides put all the rows together, or both
    keep them all apart
    Misleads: It judges the grouping and not the names, so a model that swaps two classes scores 1.
    Source: Rand 1971; Hubert and Arabie 1985
    """
    actual, predicted = margins(t)
    row, column = actual[t.actual], predicted[t.predicted] - t.weight
    # For a row in each cell, the other rows that share both its labels, one of them or neither.
    partners = (t.weight - 1, row - t.weight, column, np.add.reduce(actual) - row - column)
    cells = shares(t.weight)
    both, split, joined, apart = (np.add.reduce(cells * count) for count in partners)
    ceiling = (both + split) * (split + apart) + (both + joined) * (joined + apart)
    index: Floats = 2 * (both * apart - split * joined) / ceiling
    return index
