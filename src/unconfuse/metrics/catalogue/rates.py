"""Further rates of one class against the rest."""

import numpy as np

from unconfuse.metrics.core import npv, precision, prevalence
from unconfuse.metrics.registry import INFINITY, Share, per_class
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Floats


@per_class(
    "FDR", aliases=("false_discovery_rate",), better="lower", smooth=True, peers={"pycm": "FDR"}
)
def fdr(c: Outcomes) -> Share:
    """When the model says positive, how often is it wrong?

    Formula: FP / (FP + TP), or 1 - precision
    Undefined: the class is never predicted
    Misleads: It rises as the class gets rarer, so a balanced test set understates it.
    Source: PyCM's documentation
    """
    return Share(c.fp, c.flagged)


@per_class(
    "False omission rate", aliases=("for",), better="lower", smooth=True, peers={"pycm": "FOR"}
)
def false_omission_rate(c: Outcomes) -> Share:
    """When the model says negative, how often is it wrong?

    Formula: FN / (FN + TN), or 1 - NPV
    Undefined: the class is predicted for every row
    Misleads: Where positives are rare it is near 0 even for a model that finds none.
    Source: PyCM's documentation
    """
    return Share(c.answered_fn, npv(c).whole)


@per_class(
    "Detection rate",
    no_average_interval={
        "macro": "it falls with the number of classes, and a sample may miss some"
    },
    peers={"caret": "Detection Rate"},
)
def detection_rate(c: Outcomes) -> Share:
    """What share of all the cases is positive and found?

    Formula: TP / n
    Undefined: the weights add up to 0
    Misleads: It cannot exceed the prevalence. Intrusion detection and screening often use these
    words for recall, which divides by the positive cases alone.
    Source: Kuhn 2008
    """
    return Share(c.tp, c.n)


@per_class("One-against-rest accuracy", smooth=True, peers={"pycm": "ACC, ACC Macro [macro]"})
def class_accuracy(c: Outcomes) -> Share:
    """How often is the model right about whether a case is of this class?

    Formula: (TP + TN) / n
    Undefined: the weights add up to 0
    Misleads: With many classes it is near 1 for any model, and so is its average. Some papers
    mean recall by a class's accuracy.
    Source: Powers 2011
    """
    return Share(c.tp + c.tn, c.n)


@per_class(
    "Markedness",
    aliases=("delta_p",),
    bounds=(-1, 1),
    smooth=True,
    peers={"pycm": "MK", "yardstick": "markedness"},
)
def markedness(c: Outcomes) -> Floats:
    """How much likelier is a flagged case to be positive than an unflagged one?

    Formula: precision + NPV - 1
    Undefined: the class is never predicted, or predicted for every row
    Misleads: Like precision it moves with prevalence, so it does not carry over to other data.
    Source: Powers 2011
    """
    return np.true_divide(*precision(c)) - np.true_divide(*false_omission_rate(c))


@per_class("Lift", bounds=(0, INFINITY), least_rows=5, peers={"pycm": "LS"})
def lift(c: Outcomes) -> Floats:
    """How many times richer in positives are the flagged cases than the cases at large?

    Formula: precision / prevalence
    Undefined: the class has no rows or is never predicted
    Misleads: It cannot exceed 1 / prevalence, so rare classes get the big numbers.
    Source: Brin, Motwani, Ullman and Tsur 1997
    """
    return np.true_divide(*precision(c)) / np.true_divide(*prevalence(c))


@per_class("Bray-Curtis dissimilarity", bounds=(0, 0.5), better="lower", peers={"pycm": "BCD"})
def bray_curtis(c: Outcomes) -> Floats:
    """How much does this class add to the gap between the predicted and actual class shares?

    Formula: abs(FP - FN) / (2 x n)
    Undefined: the weights add up to 0
    Misleads: Misses and false alarms cancel, so a model that is always wrong can score 0.
    Source: Bray and Curtis 1957
    """
    gap: Floats = abs(c.fp - c.fn) / (2 * c.n)
    return gap
