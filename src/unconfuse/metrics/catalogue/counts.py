"""The cells and totals of each class against the rest. With weights they are weighted."""

from unconfuse.metrics.registry import INFINITY, OF_THE_SAMPLE, overall, per_class
from unconfuse.metrics.table import Outcomes, SparseTable, classes_in_use
from unconfuse.tally.arrays import Floats

_COUNT = {"bounds": (0, INFINITY), "scale_free": False}


@per_class("True positives", aliases=("tp", "hits"), peers={"pycm": "TP"}, **_COUNT)
def true_positives(c: Outcomes) -> Floats:
    """How many positive cases does the model flag? Each is a hit: it said positive, rightly.

    Formula: TP, the rows that are actually positive and predicted positive
    Misleads: Flagging every row finds them all. As a share of the positive cases it is recall.
    Source: Powers 2011
    """
    return c.tp


@per_class(
    "False negatives", aliases=("fn", "misses"), better="lower", peers={"pycm": "FN"}, **_COUNT
)
def false_negatives(c: Outcomes) -> Floats:
    """How many positive cases does the model overlook? Each is a Type II error, a miss: it said
    negative, wrongly.

    Formula: FN, the rows that are actually positive and not predicted positive
    Misleads: Some tutorials swap the two types of error; a miss is Type II. The count grows with
    the test set, so compare its share of the positive cases, which is fnr.
    Example: A patient has cancer, and the test says that all is well.
    Source: Powers 2011
    """
    return c.fn


@per_class(
    "False positives",
    aliases=("fp", "false_alarms"),
    better="lower",
    peers={"pycm": "FP"},
    **_COUNT,
)
def false_positives(c: Outcomes) -> Floats:
    """How many negative cases does the model flag? Each is a Type I error, a false alarm: it said
    positive, wrongly.

    Formula: FP, the rows that are actually negative and predicted positive
    Misleads: Some tutorials swap the two types of error; a false alarm is Type I. The count grows
    with the test set, so compare its share of the negative cases, which is fpr.
    Example: A patient is healthy, and the test says cancer.
    Source: Powers 2011
    """
    return c.fp


@per_class("True negatives", aliases=("tn", "correct_rejections"), peers={"pycm": "TN"}, **_COUNT)
def true_negatives(c: Outcomes) -> Floats:
    """How many negative cases does the model leave alone? It said negative, rightly.

    Formula: TN, the rows that are actually negative and predicted negative
    Misleads: With many classes it includes rows where one other class was mistaken for another.
    As a share of the negative cases it is specificity.
    Source: Powers 2011
    """
    return c.tn


@per_class("Actual positives", better=None, peers={"pycm": "P"}, **_COUNT)
def actual_positives(c: Outcomes) -> Floats:
    """How many cases are positive?

    Formula: TP + FN
    Misleads: It is the support only without weights: the support always counts rows.
    Source: Powers 2011
    """
    return c.positives


@per_class("Actual negatives", better=None, peers={"pycm": "N"}, **_COUNT)
def actual_negatives(c: Outcomes) -> Floats:
    """How many cases are negative?

    Formula: FP + TN
    Misleads: With many classes it is nearly every row, which makes specificity look good.
    Source: Powers 2011
    """
    return c.negatives


@per_class("Flagged", better=None, peers={"pycm": "TOP"}, **_COUNT)
def flagged(c: Outcomes) -> Floats:
    """How many cases does the model call positive?

    Formula: TP + FP
    Misleads: It is the work that the alarms cause, not an estimate of how many cases are positive.
    Source: Powers 2011
    """
    return c.flagged


@per_class("Unflagged", better=None, peers={"pycm": "TON"}, **_COUNT)
def unflagged(c: Outcomes) -> Floats:
    """How many cases does the model not call positive?

    Formula: FN + TN
    Misleads: It includes the misses, and any rows with no answer.
    Source: Powers 2011
    """
    return c.unflagged


@per_class(
    "Count bias",
    bounds=(-INFINITY, INFINITY),
    better=None,
    scale_free=False,
    peers={"pycm": "AM"},
)
def count_bias(c: Outcomes) -> Floats:
    """By how many cases does counting the model's answers overstate the class?

    Formula: FP - FN
    Misleads: Misses and false alarms cancel, so 0 says nothing about single rows.
    Source: PyCM's documentation
    """
    return c.fp - c.fn


@overall("Total", better=None, no_interval=OF_THE_SAMPLE, peers={"pycm": "POP"}, **_COUNT)
def total(t: SparseTable) -> Floats:
    """How many cases are judged?

    Formula: TP + FN + FP + TN
    Misleads: With weights it is their sum, which is no sample size.
    Source: Powers 2011
    """
    return t.n


@overall("Mean class size", better=None, no_interval=OF_THE_SAMPLE, peers={"pycm": "RR"}, **_COUNT)
def mean_class_size(t: SparseTable) -> Floats:
    """How many cases does a class have on average?

    Formula: n / K, where K is the number of classes with rows
    Undefined: the weights add up to 0
    Misleads: PyCM calls it a global performance index, but it says nothing about performance.
    Source: PyCM's documentation
    """
    return t.n / classes_in_use(t)
