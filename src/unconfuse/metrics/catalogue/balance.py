"""Ways to make one figure of recall and specificity."""

from math import pi, sqrt

import numpy as np

from unconfuse.errors import InputError, quoted
from unconfuse.metrics.catalogue.rates import class_accuracy
from unconfuse.metrics.core import dor, fnr, fpr, informedness, recall, specificity
from unconfuse.metrics.query import mean
from unconfuse.metrics.registry import INFINITY, overall, per_class
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.tally.arrays import Floats


def _right(c: Outcomes) -> tuple[Floats, Floats]:
    """The share of each side that the model gets right."""
    return np.true_divide(*recall(c)), np.true_divide(*specificity(c))


def _wrong(c: Outcomes) -> tuple[Floats, Floats]:
    """The share of each side that it gets wrong. Subtracting from 1 would lose a tiny one."""
    return np.true_divide(*fnr(c)), np.true_divide(*fpr(c))


@per_class(
    "G-mean",
    aliases=("gmean",),
    smooth=True,
    peers={"pycm": "GM", "imblearn": "geometric_mean_score(average=None)"},
)
def g_mean(c: Outcomes) -> Floats:
    """Does the model do well on both the positive and the negative cases?

    Formula: sqrt(recall x specificity)
    Undefined: one side has no rows
    Misleads: It ignores prevalence, so it can be high while most alarms are false.
    Source: Kubat and Matwin 1997
    """
    found, spared = _right(c)
    return np.sqrt(found * spared)


@overall("Geometric mean of recalls", peers={"imblearn": "geometric_mean_score"})
def recall_g_mean(t: SparseTable) -> Floats:
    """Does the model do well on every class?

    Formula: the geometric mean of the recalls of the classes that have actual rows
    Undefined: no class that joins an average has actual rows
    Misleads: One class that is never found makes it 0, however small that class is.
    Source: Kubat and Matwin 1997; Barandela, Sánchez, García and Rangel 2003
    """
    found, cases = recall(t.outcomes)
    return np.exp(mean(np.log(found / cases), (cases > 0) & t.along(t.joins)))


@per_class("Adjusted G-mean", aliases=("agm",), peers={"pycm": "AGM"})
def adjusted_g_mean(c: Outcomes) -> Floats:
    """Is the G-mean high, with more weight on specificity the commoner negatives are?

    Formula: (g_mean + specificity x (1 - prevalence)) / (2 - prevalence), or 0 where recall is 0
    Undefined: one side has no rows
    Misleads: Finding a single positive case lifts it from 0 to nearly 0.5.
    Source: Batuwita and Palade 2009
    """
    negative = c.negatives / c.n
    return (c.tp > 0) * (g_mean(c) + _right(c)[1] * negative) / (1 + negative)


@per_class(
    "Index of balanced accuracy",
    aliases=("index_of_balanced_accuracy",),
    peers={"pycm": "IBA [alpha=1]", "imblearn": "make_index_balanced_accuracy"},
)
def iba(c: Outcomes, alpha: float = 0.1) -> Floats:
    """Are recall and specificity both high, with a bonus where recall is the higher?

    Formula: (1 + alpha x (recall - specificity)) x recall x specificity
    Undefined: one side has no rows
    Misleads: Tools differ in alpha: it is 0.1 here and in imbalanced-learn, and 1 in PyCM.
    Source: García, Mollineda and Sánchez 2009
    """
    if not 0 <= alpha <= 1:
        raise InputError(f"alpha is {quoted(alpha)}.", "Pass a number from 0 to 1.")
    found, spared = _right(c)
    return (1 + alpha * (found - spared)) * found * spared


@per_class(
    "One-point AUC",
    smooth=True,
    peers={
        "pycm": "AUC, AUNU [macro], AUNP [weighted]",
        "caret": "Balanced Accuracy",
        "yardstick": 'bal_accuracy(estimator="macro") [macro]',
    },
)
def one_point_auc(c: Outcomes) -> Floats:
    """What is the area under a ROC curve drawn through this one matrix?

    Formula: (recall + specificity) / 2
    Undefined: one side has no rows
    Misleads: It is balanced accuracy against the rest, and usually well below the ROC AUC of the
    model's scores: see roc_auc.
    Source: Kuhn 2008
    """
    return (informedness(c) + 1) / 2


@per_class("Optimized precision", bounds=(-1, 1), peers={"pycm": "OP"})
def optimized_precision(c: Outcomes) -> Floats:
    """Is accuracy high, without favouring one side?

    Formula: class_accuracy - abs(specificity - recall) / (specificity + recall)
    Undefined: one side has no rows, or no answer is right
    Misleads: Precision is no part of it, and improving the better side can lower it.
    Source: Ranawana and Palade 2006
    """
    found, spared = _right(c)
    return np.true_divide(*class_accuracy(c)) - abs(spared - found) / (spared + found)


@per_class(
    "ROC distance",
    bounds=(0, sqrt(2)),
    better="lower",
    peers={"pycm": "dInd", "yardstick": "roc_dist"},
)
def roc_distance(c: Outcomes) -> Floats:
    """How far is the model from the perfect corner of the ROC plot?

    Formula: sqrt(FNR^2 + FPR^2)
    Undefined: one side has no rows
    Misleads: The nearest point is not the cheapest one: it ignores costs and prevalence.
    Source: yardstick's documentation
    """
    distance: Floats = np.hypot(*_wrong(c))
    return distance


@per_class("ROC similarity", peers={"pycm": "sInd"})
def roc_similarity(c: Outcomes) -> Floats:
    """How near is the model to the perfect corner of the ROC plot, from 0 to 1?

    Formula: 1 - roc_distance / sqrt(2)
    Undefined: one side has no rows
    Misleads: Tossing a coin scores 0.5 and flagging every row 0.29, though both are useless.
    Source: PyCM's documentation
    """
    return 1 - roc_distance(c) / sqrt(2)


@per_class("Discriminant power", bounds=(-INFINITY, INFINITY), peers={"pycm": "DP"})
def discriminant_power(c: Outcomes) -> Floats:
    """How far apart does the model pull the two sides, on a logarithmic scale?

    Formula: sqrt(3) / pi x log10(DOR)
    Undefined: a row or a column of the two-by-two table is empty
    Misleads: One empty cell makes it infinite. The logarithm is to base 10, as in PyCM; with a
    natural one the figure is 2.3 times as large.
    Source: Bekkar, Djemaa and Alitouche 2013
    """
    power: Floats = sqrt(3) / pi * np.log10(dor(c))
    return power


@per_class("Yule's Q", aliases=("yules_q",), bounds=(-1, 1), peers={"pycm": "Q"})
def yule_q(c: Outcomes) -> Floats:
    """What is the diagnostic odds ratio on a scale from -1 to 1?

    Formula: (TP x TN - FP x FN) / (TP x TN + FP x FN)
    Undefined: a row or a column of the two-by-two table is empty
    Misleads: It is 1 with no false alarms, however many cases are missed, and the reverse.
    Source: Yule 1912
    """
    return 1 - 2 / (dor(c) + 1)


@per_class(
    "SEDI",
    aliases=("symmetric_extremal_dependence_index",),
    bounds=(-1, 1),
    peers={"yardstick": "sedi"},
)
def sedi(c: Outcomes) -> Floats:
    """How much skill does the model have, on a scale that does not shrink for rare events?

    Formula: ln(FPR x FNR / (recall x specificity)) / ln(FPR x FNR x recall x specificity)
    Undefined: a row or a column of the two-by-two table is empty
    Misleads: With no false alarms or no misses it takes its limit, 1. yardstick moves such rates
    in by a billionth and gives less.
    Source: Ferro and Stephenson 2011
    """
    right, wrong = np.log(np.multiply(*_right(c))), np.log(np.multiply(*_wrong(c)))
    index: Floats = 1 - 2 / (1 + wrong / right)
    return index
