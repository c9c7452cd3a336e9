"""The metrics of the default report, the diagnostic table and threshold goals."""

from typing import NamedTuple

import numpy as np

from unconfuse.errors import InputError
from unconfuse.metrics.query import mean
from unconfuse.metrics.registry import INFINITY, Ratio, Share, overall, per_class
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.tally.arrays import Array, Codes, Floats


@per_class(
    "Precision",
    aliases=("ppv", "positive_predictive_value"),
    smooth=True,
    peers={
        "sklearn": "precision_score",
        "pycm": "PPV, PPV Macro [macro], PPV Micro [micro]",
        "caret": "Pos Pred Value, Precision",
        "yardstick": "precision, ppv",
    },
)
def precision(c: Outcomes) -> Share:
    """When the model says positive, how often is it right?

    Formula: TP / (TP + FP)
    Undefined: the class is never predicted
    Misleads: It falls as the class gets rarer, so a balanced test set overstates it. A model that
    flags only its surest case scores 1 while missing all the others.
    """
    return Share(c.tp, c.flagged)


@per_class(
    "Recall",
    aliases=("sensitivity", "tpr", "true_positive_rate", "hit_rate"),
    smooth=True,
    peers={
        "sklearn": "recall_score",
        "pycm": "TPR, TPR Macro [macro], TPR Micro [micro]",
        "caret": "Sensitivity, Recall",
        "yardstick": "sens, sensitivity, recall",
        "imblearn": "sensitivity_score",
    },
)
def recall(c: Outcomes) -> Share:
    """Of the cases that are positive, what share does the model find?

    Formula: TP / (TP + FN)
    Undefined: no row is actually of the class
    Misleads: Flagging every row scores 1. Read it beside precision or specificity.
    """
    return Share(c.tp, c.positives)


@per_class(
    "F1",
    aliases=("f1_score", "f_measure", "dice", "mean_dice"),
    smooth=True,
    peers={
        "sklearn": "f1_score",
        "pycm": "F1, F1 Macro [macro], F1 Micro [micro]",
        "caret": "F1",
        "yardstick": "f_meas",
    },
)
def f1(c: Outcomes) -> Floats:
    """Are precision and recall both high?

    Formula: 2 x TP / (2 x TP + FP + FN), the harmonic mean of precision and recall
    Undefined: the class has no rows and is never predicted
    Misleads: It ignores true negatives, changes when the classes swap places, and prices a miss
    and a false alarm the same.
    Example: Why a harmonic mean? Precision near 0 with recall 1 is a model that flags everything.
    The plain average would give it 0.5; the harmonic mean stays near the worse of the two, 0.
    """
    twice: Floats = c.tp + c.tp
    return twice / (twice + c.fn + c.fp)


@per_class(
    "F-beta",
    aliases=("f_beta",),
    smooth=True,
    peers={
        "sklearn": "fbeta_score",
        "pycm": "F_beta() [beta=]",
        "yardstick": "f_meas(beta=) [beta=]",
    },
)
def fbeta(c: Outcomes, beta: float = 1.0) -> Floats:
    """Are precision and recall both high, when recall matters beta times as much?

    Formula: (1 + beta^2) x TP / ((1 + beta^2) x TP + beta^2 x FN + FP)
    Undefined: the class has no rows and is never predicted
    Misleads: Beta is not a ratio of costs. If you know the costs, use the expected cost.
    """
    if not beta >= 0:
        raise InputError(f"beta is {beta!r}.", "Pass a number that is 0 or more.")
    false_alarms = 1 / (1 + beta * beta)
    misses = 1.0 if beta * beta == INFINITY else beta * beta * false_alarms
    return c.tp / (c.tp + misses * c.fn + false_alarms * c.fp)


@per_class(
    "Specificity",
    aliases=("tnr", "true_negative_rate", "selectivity"),
    smooth=True,
    peers={
        "pycm": "TNR, TNR Macro [macro], TNR Micro [micro]",
        "caret": "Specificity",
        "yardstick": "spec, specificity",
        "imblearn": "specificity_score",
    },
)
def specificity(c: Outcomes) -> Share:
    """Of the cases that are negative, what share does the model leave alone?

    Formula: TN / (TN + FP)
    Undefined: every row is actually of the class
    Misleads: Where positives are rare, 0.99 can still mean that most alarms are false. With many
    classes it is near 1 for any model.
    """
    return Share(c.tn, c.negatives)


@per_class(
    "NPV",
    aliases=("negative_predictive_value",),
    smooth=True,
    peers={
        "pycm": "NPV, NPV Macro [macro], NPV Micro [micro]",
        "caret": "Neg Pred Value",
        "yardstick": "npv",
    },
)
def npv(c: Outcomes) -> Share:
    """When the model says negative, how often is it right?

    Formula: TN / (TN + FN)
    Undefined: the class is predicted for every row
    Misleads: Where positives are rare it is near 1 even for a model that finds none.
    """
    return Share(c.tn, c.tn + c.answered_fn)


@per_class(
    "FPR",
    aliases=("false_positive_rate", "fall_out", "false_alarm_rate", "type_1_error_rate"),
    better="lower",
    smooth=True,
    peers={"pycm": "FPR, FPR Macro [macro], FPR Micro [micro]", "yardstick": "fall_out"},
)
def fpr(c: Outcomes) -> Share:
    """Of the cases that are negative, what share raises a false alarm (a Type I error)?

    Formula: FP / (FP + TN), or 1 - specificity
    Undefined: every row is actually of the class
    Misleads: It is not the share of alarms that are false; that is 1 - precision.
    """
    return Share(c.fp + c.unanswered, c.negatives)


@per_class(
    "FNR",
    aliases=("false_negative_rate", "miss_rate", "type_2_error_rate"),
    better="lower",
    smooth=True,
    peers={"pycm": "FNR, FNR Macro [macro], FNR Micro [micro]", "yardstick": "miss_rate"},
)
def fnr(c: Outcomes) -> Share:
    """Of the cases that are positive, what share is missed (a Type II error)?

    Formula: FN / (FN + TP), or 1 - recall
    Undefined: no row is actually of the class
    Misleads: Flagging every row scores 0. Read it beside the false positive rate.
    """
    return Share(c.fn, c.positives)


@per_class(
    "Prevalence",
    aliases=("base_rate",),
    better=None,
    peers={"pycm": "PRE, PR", "caret": "Prevalence"},
)
def prevalence(c: Outcomes) -> Share:
    """What share of the cases is positive?

    Formula: (TP + FN) / n
    Undefined: the weights add up to 0
    Misleads: It describes these rows. A test set is often richer in positives than real life.
    """
    return Share(c.positives, c.n)


@per_class(
    "Share flagged",
    aliases=("detection_prevalence", "selection_rate", "predicted_positive"),
    better=None,
    peers={"pycm": "TOPR", "caret": "Detection Prevalence", "yardstick": "detection_prevalence"},
)
def positive_rate(c: Outcomes) -> Share:
    """What share of the cases does the model flag?

    Formula: (TP + FP) / n
    Undefined: the weights add up to 0
    Misleads: It can equal the prevalence while every flagged case is the wrong one.
    """
    return Share(c.flagged, c.n)


def _positive_results(c: Outcomes) -> tuple[Array, ...]:
    return c.tp, c.fn, c.fp, c.tn + c.unanswered


def _negative_results(c: Outcomes) -> tuple[Array, ...]:
    return c.answered_fn, c.tp + c.unanswered_positives, c.tn, c.fp + c.unanswered


def _answered(c: Outcomes) -> tuple[Array, ...]:
    return c.tp, c.answered_fn, c.fp, c.tn


@per_class(
    "LR+",
    aliases=("lr+", "plr", "positive_likelihood_ratio", "lr_pos"),
    bounds=(0, INFINITY),
    smooth=True,
    ratio=Ratio(_positive_results),
    peers={"sklearn": "class_likelihood_ratios", "pycm": "PLR"},
)
def lr_positive(c: Outcomes) -> Floats:
    """By what factor does a positive result multiply the odds of being positive?

    Formula: recall / FPR
    Undefined: the class is never predicted, or one side has no rows
    Misleads: With few false positives it is huge and unstable; read its interval.
    """
    return np.true_divide(*recall(c)) / np.true_divide(c.fp, c.negatives)


@per_class(
    "LR-",
    aliases=("lr-", "nlr", "negative_likelihood_ratio", "lr_neg"),
    bounds=(0, INFINITY),
    better="lower",
    smooth=True,
    ratio=Ratio(_negative_results),
    peers={"sklearn": "class_likelihood_ratios", "pycm": "NLR"},
)
def lr_negative(c: Outcomes) -> Floats:
    """By what factor does a negative result multiply the odds of being positive?

    Formula: FNR / specificity
    Undefined: the class is predicted for every row, or one side has no rows
    Misleads: A 0 from a small study does not rule a condition out; read its interval.
    """
    return np.true_divide(c.answered_fn, c.positives) / np.true_divide(*specificity(c))


@per_class(
    "Diagnostic odds ratio",
    aliases=("diagnostic_odds_ratio", "odds_ratio"),
    bounds=(0, INFINITY),
    smooth=True,
    ratio=Ratio(_answered, of_odds=True),
    peers={"pycm": "DOR"},
)
def dor(c: Outcomes) -> Floats:
    """How many times higher are the odds of a positive result for a positive case?

    Formula: (TP x TN) / (FP x FN), or LR+ / LR-
    Undefined: a row or a column of the two-by-two table is empty
    Misleads: A sensitive test and a specific one can share a value while suiting opposite uses.
    """
    ratio: Floats = c.tp * c.tn / (c.fp * c.answered_fn)
    return ratio


@per_class(
    "Informedness",
    aliases=("youden", "youden_j", "youdens_j", "j_index", "bookmaker_informedness"),
    bounds=(-1, 1),
    smooth=True,
    peers={"pycm": "BM, Y, GI", "yardstick": "j_index"},
)
def informedness(c: Outcomes) -> Floats:
    """How much likelier is a positive case to be flagged than a negative one?

    Formula: recall + specificity - 1
    Undefined: one side has no rows
    Misleads: It weighs the two classes equally, however rare one is and whatever errors cost.
    Source: Youden 1950
    """
    return np.true_divide(*recall(c)) - np.true_divide(*fpr(c))


@overall(
    "Accuracy",
    aliases=("acc",),
    share_of_rows="right",
    smooth=True,
    peers={
        "sklearn": "accuracy_score",
        "pycm": "Overall ACC",
        "caret": "Accuracy",
        "yardstick": "accuracy",
    },
)
def accuracy(t: SparseTable) -> Share:
    """What share of the answers is right?

    Formula: correct / n
    Undefined: the weights add up to 0
    Misleads: If 99% of the rows are of one class, always answering that class scores 0.99.
    """
    return Share(t.correct, t.n)


@overall(
    "Error rate",
    aliases=("misclassification_rate",),
    share_of_rows="wrong",
    better="lower",
    smooth=True,
    peers={"sklearn": "zero_one_loss", "pycm": "Hamming Loss, ERR [label=]"},
)
def error_rate(t: SparseTable) -> Share:
    """What share of the answers is wrong?

    Formula: errors / n, or 1 - accuracy
    Undefined: the weights add up to 0
    Misleads: It prices every error the same, and hides a rare class that is always missed.
    """
    return Share(t.errors, t.n)


@overall(
    "Errors",
    aliases=("error_count",),
    bounds=(0, INFINITY),
    better="lower",
    scale_free=False,
    smooth=True,
    peers={"pycm": "Zero-one Loss, HD [label=]"},
)
def errors(t: SparseTable) -> Floats:
    """How many answers are wrong?

    Formula: n - correct
    Misleads: It grows with the test set. Compare error rates instead.
    """
    return t.errors


@overall(
    "Balanced accuracy",
    smooth=True,
    peers={"sklearn": "balanced_accuracy_score", "yardstick": 'bal_accuracy(estimator="binary")'},
)
def balanced_accuracy(t: SparseTable) -> Floats:
    """What would accuracy be if every class were equally common?

    Formula: (recall + specificity) / 2, or with more classes the mean recall of those that have
    actual rows
    Undefined: no class that joins an average has actual rows
    Misleads: A class of three rows counts as much as one of a million, so it can be noisy.
    """
    found, cases = recall(t.outcomes)
    return mean(found / cases, (cases > 0) & t.along(t.joins))


def _covariance(c: Outcomes) -> Floats:
    """n * correct - sum(actual * predicted), in a form that keeps its digits for huge counts."""
    total: Floats = np.add.reduce(c.tp * (c.tn + c.unanswered) - c.fp * c.fn)
    return total


@overall(
    "MCC",
    aliases=("matthews", "matthews_corrcoef", "matthews_correlation", "phi_coefficient"),
    bounds=(-1, 1),
    smooth=True,
    peers={"sklearn": "matthews_corrcoef", "pycm": "Overall MCC, MCC [label=]", "yardstick": "mcc"},
)
def mcc(t: SparseTable) -> Floats:
    """How strongly do the predictions correlate with the truth?

    Formula: (TP x TN - FP x FN) / sqrt((TP + FP) x (TP + FN) x (TN + FP) x (TN + FN)), or
    Gorodkin's form for more classes
    Undefined: the actual or the predicted labels are all the same
    Misleads: It moves with prevalence, so values from differently balanced sets do not compare.
    Source: Matthews 1975; Gorodkin 2004
    """
    c = t.outcomes
    actual = np.add.reduce(c.positives * c.negatives)
    predicted = np.add.reduce(c.flagged * c.unflagged)
    if np.any(c.unanswered) or t.size == 1:
        predicted = predicted + t.answers[-1] * np.add.reduce(c.flagged)
    spread = np.where(actual == predicted, actual, np.sqrt(actual) * np.sqrt(predicted))
    correlation: Floats = np.minimum(np.maximum(_covariance(c) / spread, -1), 1)
    return correlation


@overall(
    "Kappa",
    aliases=("cohen_kappa", "cohens_kappa"),
    bounds=(-1, 1),
    smooth=True,
    peers={"sklearn": "cohen_kappa_score", "pycm": "Kappa", "caret": "Kappa", "yardstick": "kap"},
)
def kappa(t: SparseTable) -> Floats:
    """How far does the model get from chance agreement towards perfect agreement?

    Formula: (accuracy - chance_agreement) / (1 - chance_agreement), where chance_agreement is the
    accuracy of random answers with the model's own class shares
    Undefined: every row has the same actual and predicted class
    Misleads: With one dominant class it can be low although nearly every answer is right.
    Source: Cohen 1960
    """
    c = t.outcomes
    ratio: Floats = _covariance(c) / np.add.reduce(c.positives * c.unflagged)
    return ratio


@overall(
    "No-information rate",
    aliases=("nir", "majority_rate"),
    better=None,
    peers={"pycm": "NIR", "caret": "AccuracyNull, No Information Rate"},
)
def no_information_rate(t: SparseTable) -> Floats:
    """What accuracy does always answering the commonest class get?

    Formula: max(TP + FN, FP + TN) / n, the largest class's share of the rows
    Undefined: the weights add up to 0
    Misleads: Beating it is the least to ask, not a sign of a good model.
    """
    rate: Floats = t.outcomes.positives.max(axis=0) / t.n
    return rate


class Prices(NamedTuple):
    """`grid[i, j]` is the cost of answering class `j` for a row of class `i`."""

    grid: Floats

    def of(self, actual: Codes, predicted: Codes) -> Floats:
        """The cost of a row in each cell. No answer costs as much as the dearest wrong one."""
        dearest = np.maximum.reduce(self.grid, axis=1, keepdims=True)
        priced: Floats = np.concatenate([self.grid, dearest], axis=1)[actual, predicted]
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
