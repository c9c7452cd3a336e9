"""Kappa's relatives, which differ in what they take chance agreement to be."""

import numpy as np

from unconfuse.metrics.registry import overall, per_class
from unconfuse.metrics.table import Outcomes, SparseTable, choices, margins, shares
from unconfuse.tally.arrays import Array, Floats


def _beyond(t: SparseTable, chance_error: Floats | float) -> Floats:
    """(accuracy - chance) / (1 - chance), from errors, which keep their digits when few."""
    return np.maximum(1 - t.errors / t.n / chance_error, -1)


def _others(parts: Array) -> Floats:
    """1 - each part's share, with its digits kept where one part is nearly all."""
    whole = np.add.reduce(parts)
    rest: Floats = (whole - parts) / whole
    return rest


def _pooled(t: SparseTable) -> tuple[Floats, Floats]:
    """Each class's share of the actual and predicted labels together, and the rest's share.

    No answer comes last.
    """
    actual, predicted = margins(t)
    rest = _others(actual) + _others(predicted)
    return (shares(actual) + shares(predicted)) / 2, rest / 2


@per_class("Chance hits", better=None, peers={"pycm": "RACC"})
def chance_hits(c: Outcomes) -> Floats:
    """What share of all cases would be hits of this class if the answers were shuffled?

    Formula: prevalence x positive_rate
    Undefined: the weights add up to 0
    Misleads: It is this class's part of chance_agreement, not an accuracy against the rest.
    Source: Cohen 1960
    """
    return c.positives / c.n * (c.flagged / c.n)


@overall(
    "Chance agreement", aliases=("random_accuracy",), better=None, peers={"pycm": "Overall RACC"}
)
def chance_agreement(t: SparseTable) -> Floats:
    """What accuracy would the model's answers get if they were shuffled?

    Formula: the sum over the classes of actual share x predicted share
    Undefined: the weights add up to 0
    Misleads: It is an easier baseline than always answering the commonest class.
    Source: Cohen 1960
    """
    chance: Floats = np.add.reduce(chance_hits(t.outcomes))
    return chance


@per_class("Pooled chance hits", better=None, peers={"pycm": "RACCU"})
def pooled_chance_hits(c: Outcomes) -> Floats:
    """What share would be hits of this class if both labels were drawn from one pool?

    Formula: ((prevalence + positive_rate) / 2)^2
    Undefined: the weights add up to 0
    Misleads: It is this class's part of pooled_chance_agreement, not an accuracy against the rest.
    Source: Scott 1955
    """
    share: Floats = (c.positives + c.flagged) / (2 * c.n)
    return share**2


@overall("Pooled chance agreement", better=None, peers={"pycm": "Overall RACCU"})
def pooled_chance_agreement(t: SparseTable) -> Floats:
    """How often would two labels agree if both were drawn from one pool of all the labels?

    Formula: the sum over the classes of ((actual share + predicted share) / 2)^2
    Undefined: the weights add up to 0
    Misleads: Pooling suits two raters of equal standing better than a model and the truth.
    Source: Scott 1955
    """
    chance: Floats = np.add.reduce(_pooled(t)[0] ** 2)
    return chance


@overall(
    "Scott's pi",
    aliases=("scotts_pi",),
    bounds=(-1, 1),
    smooth=True,
    peers={"pycm": "Scott PI, Kappa Unbiased"},
)
def scott_pi(t: SparseTable) -> Floats:
    """How far beyond chance is the agreement, if both sides share one set of class shares?

    Formula: (accuracy - pooled_chance_agreement) / (1 - pooled_chance_agreement)
    Undefined: every row has the same actual and predicted class
    Misleads: With one dominant class it can be low although nearly every answer is right.
    Source: Scott 1955
    """
    share, rest = _pooled(t)
    return _beyond(t, np.add.reduce(share * rest))


@overall(
    "Krippendorff's alpha",
    aliases=("krippendorffs_alpha",),
    bounds=(-1, 1),
    scale_free=False,
    needs_rows=True,
    smooth=True,
    peers={"pycm": "Krippendorff Alpha"},
)
def krippendorff_alpha(t: SparseTable) -> Floats:
    """What is Scott's pi, corrected for a small sample?

    Formula: 1 - (1 - scott_pi) x (1 - 1 / (2 x n))
    Undefined: the rows have weights or clusters, or every row has the same actual and predicted
    class
    Misleads: This is the form for two raters and unordered classes: a near miss earns nothing.
    Source: Hayes and Krippendorff 2007
    """
    return 1 - (1 - scott_pi(t)) * (1 - 1 / (2 * t.n))


@overall(
    "Gwet's AC1",
    aliases=("ac1", "gwets_ac1"),
    bounds=(-1, 1),
    smooth=True,
    peers={"pycm": "Gwet AC1"},
)
def gwet_ac1(t: SparseTable) -> Floats:
    """How far beyond chance is the agreement, if only the hard cases are guessed?

    Formula: (accuracy - chance) / (1 - chance), where chance is the sum of p x (1 - p) / (K - 1)
    over the K classes with rows, and p is the mean of a class's actual and predicted shares
    Undefined: the weights add up to 0
    Misleads: Always answering a dominant class scores near 1, where kappa gives 0.
    Source: Gwet 2008
    """
    share, rest = _pooled(t)
    return _beyond(t, 1 - np.add.reduce((share * rest)[:-1]) / (choices(t) - 1))


@overall(
    "Bennett's S", aliases=("bennetts_s",), bounds=(-1, 1), smooth=True, peers={"pycm": "Bennett S"}
)
def bennett_s(t: SparseTable) -> Floats:
    """How far beyond picking a class blindly is the agreement?

    Formula: (accuracy - 1 / K) / (1 - 1 / K), where K is the number of classes with rows
    Undefined: the weights add up to 0
    Misleads: It is accuracy rescaled, so a dominant class flatters it, and so do rare extra ones.
    Source: Bennett, Alpert and Goldstein 1954
    """
    return _beyond(t, 1 - 1 / choices(t))


@overall("PABAK", bounds=(-1, 1), smooth=True, peers={"pycm": "Kappa No Prevalence"})
def pabak(t: SparseTable) -> Floats:
    """What would kappa be with two equally common classes and errors split evenly?

    Formula: 2 x accuracy - 1
    Undefined: the weights add up to 0
    Misleads: It says no more than accuracy. For more than two classes, bennett_s is its like.
    Source: Byrt, Bishop and Carlin 1993
    """
    return _beyond(t, 0.5)


@overall("Bangdiwala's B", aliases=("bangdiwalas_b",), peers={"pycm": "Bangdiwala B"})
def bangdiwala_b(t: SparseTable) -> Floats:
    """What share of an agreement chart's rectangles do the right answers fill?

    Formula: (TP^2 + TN^2) / ((TP + FN) x (TP + FP) + (TN + FP) x (TN + FN)), with one such term
    above and below for each class
    Undefined: no class is both actual and predicted
    Misleads: Squaring lets the largest class decide it, and it makes no allowance for chance.
    Source: Bangdiwala 1985
    """
    c = t.outcomes
    ratio: Floats = np.add.reduce(c.tp**2) / np.add.reduce(c.positives * c.flagged)
    return ratio
