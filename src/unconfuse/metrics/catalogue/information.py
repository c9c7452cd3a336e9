"""Entropies, in bits. No answer is one more column of the table."""

from math import log2

import numpy as np

from unconfuse.metrics.catalogue.rates import lift
from unconfuse.metrics.query import mean
from unconfuse.metrics.registry import INFINITY, overall, per_class
from unconfuse.metrics.table import Outcomes, SparseTable, choices, margins
from unconfuse.tally.arrays import Array, Floats, sum_by
from unconfuse.tally.labels import Label

_BITS = (0, INFINITY)
# It passes 1 only with two classes or no answers, and both give a class three ways to err.
_CONFUSION = (0, log2(3))


def _bits(part: Array, whole: Array) -> Floats:
    """log2(whole / part), without a quotient, which the tiny weights of draws would overflow."""
    bits: Floats = np.log2(whole) - np.log2(part)
    return bits


def _mean_bits(weight: Array, bits: Floats) -> Floats:
    """Each mean that is taken here is below 0 only by rounding."""
    return np.maximum(mean(bits, weight.astype(float)), 0)


def _entropy(parts: Array) -> Floats:
    return _mean_bits(parts, _bits(parts, np.add.reduce(parts)))


@overall(
    "Entropy of the actual labels",
    aliases=("reference_entropy",),
    bounds=_BITS,
    better=None,
    peers={"pycm": "Reference Entropy"},
)
def actual_entropy(t: SparseTable) -> Floats:
    """How many bits does it take to name a case's actual class?

    Formula: -sum(p x log2(p)) over the actual class shares
    Undefined: the weights add up to 0
    Misleads: It describes the test set alone, not how hard its cases are.
    Source: Shannon 1948
    """
    return _entropy(margins(t)[0])


@overall(
    "Entropy of the answers",
    aliases=("response_entropy",),
    bounds=_BITS,
    better=None,
    peers={"pycm": "Response Entropy"},
)
def predicted_entropy(t: SparseTable) -> Floats:
    """How many bits does it take to name the model's answer?

    Formula: -sum(p x log2(p)) over the predicted class shares
    Undefined: the weights add up to 0
    Misleads: It shows how varied the answers are, not how unsure the model is of each.
    Source: Shannon 1948
    """
    return _entropy(t.answers)


@overall("Joint entropy", bounds=_BITS, better=None, peers={"pycm": "Joint Entropy"})
def joint_entropy(t: SparseTable) -> Floats:
    """How many bits does it take to name both the actual class and the answer?

    Formula: -sum(p x log2(p)) over the cells' shares
    Undefined: the weights add up to 0
    Misleads: A perfect model and one that always gives the same answer get the same value.
    Source: Shannon 1948
    """
    return _entropy(t.weight)


@overall("Conditional entropy", bounds=_BITS, better="lower", peers={"pycm": "Conditional Entropy"})
def conditional_entropy(t: SparseTable) -> Floats:
    """How many bits of the answer are left to guess once the actual class is known?

    Formula: joint_entropy - actual_entropy
    Undefined: the weights add up to 0
    Misleads: A model that always gives the same answer scores 0, as a perfect one does.
    Source: Shannon 1948
    """
    return _mean_bits(t.weight, _bits(t.weight, margins(t)[0][t.actual]))


@overall("Mutual information", aliases=("mi",), bounds=_BITS, peers={"pycm": "Mutual Information"})
def mutual_information(t: SparseTable) -> Floats:
    """How many bits does the answer tell about the actual class?

    Formula: actual_entropy + predicted_entropy - joint_entropy
    Undefined: the weights add up to 0
    Misleads: A model that swaps two classes tells as much as a perfect one, and many classes with
    few rows inflate it. scikit-learn's is in nats, 0.693 times this.
    Source: Shannon 1948
    """
    actual, predicted = margins(t)
    before = _bits(actual, np.add.reduce(actual))[t.actual]
    return _mean_bits(t.weight, before - _bits(t.weight, predicted[t.predicted]))


@overall(
    "Relative classifier information",
    aliases=("rci", "uncertainty_coefficient"),
    peers={"sklearn": "homogeneity_score", "pycm": "RCI"},
)
def relative_information(t: SparseTable) -> Floats:
    """What share of the uncertainty about the actual class does the answer remove?

    Formula: mutual_information / actual_entropy
    Undefined: the actual labels are all the same
    Misleads: A model that swaps two classes scores 1.
    Source: Sindhwani, Bhattacharya and Rakshit 2001
    """
    return np.minimum(mutual_information(t) / actual_entropy(t), 1)


@overall(
    "KL divergence of the class shares",
    aliases=("kl_divergence",),
    bounds=_BITS,
    better="lower",
    peers={"pycm": "KL Divergence"},
)
def share_divergence(t: SparseTable) -> Floats:
    """How far are the predicted class shares from the actual ones?

    Formula: the sum over the classes of actual share x log2(actual share / predicted share)
    Undefined: the weights add up to 0
    Misleads: It compares totals only, so shuffling the answers does not change it. A class that
    is never predicted makes it infinite.
    Source: Kullback and Leibler 1951
    """
    actual, predicted = margins(t)
    return _mean_bits(actual, _bits(predicted, actual))


@overall(
    "Cross-entropy of the class shares",
    bounds=_BITS,
    better="lower",
    peers={"pycm": "Cross Entropy"},
)
def share_cross_entropy(t: SparseTable) -> Floats:
    """How many bits does an actual class take in a code made for the predicted class shares?

    Formula: actual_entropy + share_divergence
    Undefined: the weights add up to 0
    Misleads: It is not the cross-entropy loss of training, which needs each row's probabilities.
    A class that is never predicted makes it infinite; PyCM leaves that class out.
    Source: Cover and Thomas 2012
    """
    return actual_entropy(t) + share_divergence(t)


@per_class("Information score", bounds=(-INFINITY, INFINITY), least_rows=5, peers={"pycm": "IS"})
def information_score(c: Outcomes) -> Floats:
    """How many bits does a positive answer add to the case for this class?

    Formula: log2(precision / prevalence)
    Undefined: the class has no rows or is never predicted
    Misleads: It ignores the cases that are missed, and rare classes get the big numbers.
    Source: Kononenko and Bratko 1991
    """
    return np.log2(lift(c))


def _confusion(t: SparseTable, within: Label, *, modified: bool) -> Floats:
    """The entropy of the errors into and out of each class, among all the labels that name it.

    No answer is one more way to err but no class, or a single such row would raise the base.
    """
    c = t.outcomes
    # The modified form counts a right answer once, and the original once for each side.
    named = c.positives + (c.fp if modified else c.flagged)
    wrong = t.weight * t.along(t.actual != t.predicted)
    spread = np.zeros_like(named)
    for side in (t.actual, t.predicted):
        bits = np.where(wrong > 0, _bits(wrong, named.take(side, axis=0, mode="clip")), 0)
        spread += sum_by(side, wrong * bits, t.size + 1)[:-1]
    classes = choices(t)
    entropies: Floats = spread / np.log2(2 * (classes - 1))
    if within is None:
        # With two classes even the modified form's weights are shares of all the labels.
        totals = np.where(classes > 2, named, c.positives + c.flagged)
        part, whole = np.add.reduce(entropies), np.add.reduce(totals)
    else:
        index = t.classes.index_of(within)
        part, whole = entropies[index], named[index]
    entropy: Floats = part / whole
    return entropy


@overall(
    "Confusion entropy",
    aliases=("cen",),
    bounds=_CONFUSION,
    better="lower",
    peers={"pycm": "Overall CEN, CEN [within=]"},
)
def confusion_entropy(t: SparseTable, within: Label = None) -> Floats:
    """How many errors are there, and how widely are they scattered over the classes?

    Formula: for each class, -sum(p x log(p)) to base 2 x (K - 1), where p is a wrong cell of its
    row or column over its row total + column total; then the mean, weighted by those totals
    Undefined: the weights add up to 0, or the class asked for has no rows and is never predicted
    Misleads: Errors that all fall in one cell can score 0. For one class's own term pass within=,
    since label= first merges all the other classes.
    Source: Wei, Yuan, Hu and Wang 2010
    """
    return _confusion(t, within, modified=False)


@overall(
    "Modified confusion entropy",
    aliases=("mcen",),
    bounds=_CONFUSION,
    better="lower",
    peers={"pycm": "Overall MCEN, MCEN [within=]"},
)
def modified_confusion_entropy(t: SparseTable, within: Label = None) -> Floats:
    """How scattered are the errors, in a form that behaves better with two classes?

    Formula: as confusion_entropy, but a class's right answers count once in its total, not twice
    Undefined: the weights add up to 0, or the class asked for has no rows and is never predicted
    Misleads: Errors that all fall in one cell can score 0. For one class's own term pass within=,
    since label= first merges all the other classes.
    Source: Delgado and Núñez-González 2018
    """
    return _confusion(t, within, modified=True)
