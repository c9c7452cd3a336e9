"""Ways to make one figure of precision and recall."""

import numpy as np

from unconfuse.metrics.core import fbeta, fpr, precision, recall
from unconfuse.metrics.registry import Share, per_class
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Floats


@per_class(
    "Jaccard",
    aliases=("iou", "miou", "mean_iou", "intersection_over_union", "jaccard_index", "threat_score"),
    smooth=True,
    peers={"sklearn": "jaccard_score", "pycm": "J, Overall J [macro]"},
)
def jaccard(c: Outcomes) -> Share:
    """Of the cases that are positive or flagged, what share is both?

    Formula: TP / (TP + FP + FN)
    Undefined: the class has no rows and is never predicted
    Misleads: It ranks models exactly as F1 does, only with lower numbers. Pooled over images it
    differs from the mean of each image's own value.
    Source: Jaccard 1901
    """
    return Share(c.tp, c.tp + c.fp + c.fn)


@per_class("F2", aliases=("f2_score",), smooth=True, peers={"pycm": "F2"})
def f2(c: Outcomes) -> Floats:
    """Are precision and recall both high, when recall matters twice as much?

    Formula: 5 x TP / (5 x TP + 4 x FN + FP)
    Undefined: the class has no rows and is never predicted
    Misleads: Where positives are common, flagging every row scores well.
    Source: PyCM's documentation
    """
    return fbeta(c, 2)


@per_class("F0.5", aliases=("f0.5", "f_half"), smooth=True, peers={"pycm": "F0.5"})
def f05(c: Outcomes) -> Floats:
    """Are precision and recall both high, when precision matters twice as much?

    Formula: 5 x TP / (5 x TP + FN + 4 x FP)
    Undefined: the class has no rows and is never predicted
    Misleads: A model that misses half of the positive cases can still score 0.83.
    Source: PyCM's documentation
    """
    return fbeta(c, 0.5)


@per_class("Adjusted F", aliases=("agf",), peers={"pycm": "AGF"})
def adjusted_f(c: Outcomes) -> Floats:
    """Is F2 high, and is the F0.5 of the negative side high too?

    Formula: sqrt(F2 x 5 x TN / (5 x TN + FP + 4 x FN))
    Undefined: one side has no rows and is never predicted
    Misleads: Both of its parts price a miss at four false alarms, whatever they really cost.
    Source: Maratea, Petrosino and Manzo 2014
    """
    swapped = Outcomes(tp=c.tn, fn=fpr(c).part, fp=c.fn, tn=c.tp)
    return np.sqrt(f2(c) * f05(swapped))


@per_class(
    "Fowlkes-Mallows", aliases=("g_measure", "ochiai"), smooth=True, peers={"pycm": "G, OOC"}
)
def fowlkes_mallows(c: Outcomes) -> Floats:
    """Are precision and recall both high, by their geometric mean?

    Formula: sqrt(precision x recall)
    Undefined: the class has no rows or is never predicted
    Misleads: It forgives a lopsided model more than F1 does. scikit-learn's function of this name
    counts pairs of rows, to judge a clustering, and gives another number.
    Source: Otsuka 1936
    """
    root: Floats = np.sqrt(np.true_divide(*precision(c)) * np.true_divide(*recall(c)))
    return root


@per_class(
    "Success index",
    aliases=("icsi",),
    bounds=(-1, 1),
    smooth=True,
    peers={"pycm": "ICSI, CSI [macro]"},
)
def success_index(c: Outcomes) -> Floats:
    """What is left of 1 after the share of wrong alarms and the share of missed cases?

    Formula: precision + recall - 1
    Undefined: the class has no rows or is never predicted
    Misleads: 0 is not the level of chance. Weather forecasting's critical success index is another
    figure, the Jaccard index.
    Source: Labatut and Cherifi 2012
    """
    index: Floats = np.true_divide(*precision(c)) + np.true_divide(*recall(c)) - 1
    return index


@per_class("Mean of precision and recall", smooth=True, peers={"pycm": "AUPR"})
def precision_recall_mean(c: Outcomes) -> Floats:
    """What is the plain average of precision and recall?

    Formula: (precision + recall) / 2
    Undefined: the class has no rows or is never predicted
    Misleads: Flagging every row scores over 0.5. PyCM calls it the area under the precision-recall
    curve, but a curve needs scores: see average_precision.
    Source: PyCM's documentation
    """
    return (success_index(c) + 1) / 2


@per_class(
    "Overlap coefficient",
    no_average_interval={"weighted": "the greater of two rates is too high in small classes"},
    peers={"pycm": "OC"},
)
def overlap_coefficient(c: Outcomes) -> Floats:
    """How high is the better of precision and recall?

    Formula: TP / min(TP + FP, TP + FN)
    Undefined: the class has no rows or is never predicted
    Misleads: Flagging every row scores 1, and so does flagging one sure case.
    Source: Vijaymeena and Kavitha 2016
    """
    ratio: Floats = c.tp / np.minimum(c.flagged, c.positives)
    return ratio


@per_class("Braun-Blanquet", peers={"pycm": "BB, CBA [macro]"})
def braun_blanquet(c: Outcomes) -> Floats:
    """How high is the worse of precision and recall?

    Formula: TP / max(TP + FP, TP + FN)
    Undefined: the class has no rows and is never predicted
    Misleads: It does not notice a gain in the better of the two. Its macro average is called class
    balance accuracy, which is not balanced accuracy.
    Source: Braun-Blanquet 1932; Mosley 2013
    """
    ratio: Floats = c.tp / np.maximum(c.flagged, c.positives)
    return ratio
