"""The metrics that a score has before any threshold is chosen.

A formula takes `Scores`. It returns `RowValues` if it is a mean over rows, or a `Fitted` value
with each row's influence on it. Either gets its interval and its paired test from that alone.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from unconfuse.errors import InputError, option
from unconfuse.metrics import ranking as ranks
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import INFINITY, Metric, of_class_scores, of_scores
from unconfuse.tally.arrays import Array, Bools, Floats
from unconfuse.tally.class_scores import PROBABILITY_SLACK
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.table import CLASS_SCORES, PREDICTED, SCORE
from unconfuse.tally.view import Classes, View

_MOST_TIED = 0.3
# How far from 1 a row of rounded probabilities may sum.
_SUM_SLACK = 0.05
_AGAINST_REST = Classes((False, True), "numeric", positive=1)


class Scores:
    """One score for each cell of a view that has a positive class. NaN is no answer."""

    def __init__(self, view: View, ranking: Ranking | None = None) -> None:
        self.view = view
        self.values = view.scores[SCORE]
        self.mass = view.measures.mass
        if ranking:
            self.ranking = ranking

    @classmethod
    def of_cells(cls, view: View, values: Floats, positive: Bools) -> "Scores":
        """Any score of the view's cells, against any two sides."""
        sides = view._replace(classes=_AGAINST_REST, actual=positive.view(np.int8), unfolded=None)
        return cls(sides._replace(predicted={}, scores={SCORE: np.ascontiguousarray(values)}))

    @classmethod
    def of_class(cls, view: View, place: int) -> "Scores":
        """Of a score for each class: one class's, against the rest."""
        return cls.of_cells(view, view.scores[CLASS_SCORES][:, place], view.actual == place)

    @classmethod
    def of_answers(cls, view: View, answers: Array) -> "Scores":
        """Of a score for each class: that of each cell's answer, against whether it is right."""
        columns = np.minimum(answers, view.size - 1).astype(np.intp)[:, None]
        values = np.take_along_axis(view.scores[CLASS_SCORES], columns, axis=1)[:, 0]
        return cls.of_cells(view, values, answers == view.actual)

    @cached_property
    def positive(self) -> Bools:
        positive: Bools = self.view.actual == self.view.classes.need_positive("A score")
        return positive

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking.of(self.view)


class RowValues(NamedTuple):
    """A metric that is the mean of a value that each cell has. Booleans make it a proportion."""

    values: Array
    #: The most that a value can be, where that is more than the metric's bounds say.
    most: float | None = None


class Fitted(NamedTuple):
    """A value, and how much it moves for each unit of mass that is added to each cell."""

    value: float
    influence: Floats


@of_scores("ROC AUC", aliases=("auc", "auroc", "roc", "c_statistic", "roc_auc_score"))
def roc_auc(s: Scores) -> float:
    """How often does a positive case get a higher score than a negative one? It needs the model's
    scores: one matrix is not enough.

    Formula: the share of (positive, negative) pairs where the positive case scores higher, with
    ties counted half; that is the area under recall plotted against FPR, and chance gets 0.5
    Undefined: one side has no rows
    Misleads: It covers thresholds that you would never use and ignores prevalence, so it can be
    high while most alarms are false. What PyCM calls AUC is one_point_auc.
    Source: Hanley and McNeil 1982
    Example: Two positive cases score 0.9 and 0.4, and two negative ones 0.6 and 0.1. Three of the
    four pairs are in the right order: 0.75.
    """
    return ranks.roc_auc(s.ranking)


@of_scores("Average precision", aliases=("ap", "pr_auc", "auprc", "average_precision_score"))
def average_precision(s: Scores) -> float:
    """Going down the cases from the highest score, how precise is the list each time a positive
    case turns up? It needs the model's scores.

    Formula: the mean, over the positive cases, of the precision with that case's score as the
    threshold; chance gets about the prevalence
    Undefined: no case is positive
    Misleads: It falls as the class gets rarer, so values from differently balanced sets do not
    compare.
    Example: Two positive cases score 0.9 and 0.4, and two negative ones 0.6 and 0.1. Precision is
    1/1 at 0.9 and 2/3 at 0.4, so it is 0.8333.
    """
    return ranks.average_precision(s.ranking)


@of_scores(
    "Brier score",
    aliases=("brier_score", "brier_score_loss"),
    better="lower",
    needs_probabilities=True,
    for_classes="sum",
)
def brier(s: Scores) -> RowValues:
    """How far are the model's probabilities from what happened?

    Formula: the mean of (probability - outcome)^2, where the outcome is 1 or 0; summed over three
    classes or more, it can reach 2
    Misleads: Where 1% of the cases are positive, always saying 0.01 scores 0.0099.
    Source: Brier 1950
    Example: Two positive cases score 0.9 and 0.4, and two negative ones 0.6 and 0.1. It is
    (0.1^2 + 0.6^2 + 0.6^2 + 0.1^2) / 4 = 0.185.
    """
    errors = s.values - s.positive
    # A row with no score is as wrong as can be.
    return RowValues(np.nan_to_num(errors * errors, copy=False, nan=1.0))


@of_scores(
    "Net benefit", aliases=("decision_curve",), bounds=(-INFINITY, 1), needs_probabilities=True
)
def net_benefit(s: Scores, threshold: float = 0.5) -> RowValues:
    """Does acting on the model do more good than harm, for someone who would act at a risk of t?

    Formula: (TP - FP x t / (1 - t)) / n; acting on nobody gets 0
    Misleads: t states what a false alarm costs beside a miss, so do not pick the t that scores
    best. A useful model also beats acting on everybody.
    Source: Vickers and Elkin 2006
    Example: With TP 100 and FP 10 among 165 rows and t = 0.2, it is
    (100 - 10 x 0.2 / 0.8) / 165 = 0.5909.
    """
    if not 0 <= threshold < 1:
        raise InputError(f"The threshold is {threshold}.", "Pass a probability under 1.")
    flagged = s.values >= threshold
    return RowValues(net_gain(flagged & s.positive, flagged & ~s.positive, threshold))


def net_gain(tp: Array, fp: Array, threshold: Floats | float) -> Floats:
    """True positives, less the false ones priced at the threshold's odds."""
    return tp - fp * (threshold / (1 - threshold))


@of_class_scores("Top-k accuracy", aliases=("top_k", "top_k_accuracy_score"))
def top_k_accuracy(view: View, k: float = 2) -> RowValues:
    """How often is the actual class among the model's k best guesses? It needs a score for each
    class.

    Formula: the rows whose actual class has one of the k highest scores / n; the prediction ranks
    first, and of other tied classes the earlier
    Misleads: With few classes it is high for any model: guessing gets k / classes.
    Example: The actual classes of four rows are ranked 1st, 1st, 2nd and 5th. Top-1 accuracy is
    0.5 and top-2 accuracy is 0.75.
    """
    if k not in range(1, view.size + 1):
        raise InputError(
            f"{option('top_k', k)} is not a whole number from 1 to the {view.size} classes.",
            "Pass one that is.",
        )
    scores, predicted = view.scores[CLASS_SCORES], view.predicted[PREDICTED]
    actual, places = view.actual.astype(np.intp)[:, None], np.arange(view.size)
    own = np.take_along_axis(scores, actual, axis=1)
    ahead = (scores > own) | ((scores == own) & (places < actual)) | (places == predicted[:, None])
    hits = (predicted == view.actual) | (np.count_nonzero(ahead, axis=1) < k)
    return RowValues(hits & (predicted < view.size))


def evaluated(query: Query, subject: Scores | View) -> float | RowValues | Fitted:
    """What a formula gives for one score, or for the view of a score for each class."""
    metric = query.metric
    if isinstance(subject, Scores) or metric.scope == "class_scores":
        found: float | RowValues | Fitted = metric.formula(subject, **query.parameters)
        return found
    if subject.size == 2:
        positive = subject.classes.positive
        return evaluated(query, Scores.of_class(subject, 1 if positive is None else positive))
    if metric.for_classes == "sum":
        each = (Scores.of_class(subject, place) for place in range(subject.size))
        total = sum(metric.formula(scores, **query.parameters).values for scores in each)
        return RowValues(np.minimum(total, 2), 2)
    answers = subject.actual if metric.for_classes == "actual" else subject.predicted[PREDICTED]
    return evaluated(query, Scores.of_answers(subject, answers))


def value_of(found: float | RowValues | Fitted, mass: Array) -> float:
    if isinstance(found, RowValues):
        total = mass.sum()
        return float(np.einsum("i,i", found.values, mass, dtype=float) / total) if total else np.nan
    return found.value if isinstance(found, Fitted) else found


def why_undefined(metric: Metric, subject: Scores | View) -> str | None:
    """Why these scores cannot give the metric, whatever its formula would return."""
    view = subject.view if isinstance(subject, Scores) else subject
    if view.unsettled and metric.scope == "score":
        return view.unsettled
    if view.tally.declared.grid and isinstance(subject, Scores):
        if metric.needs_probabilities:
            return "the grid has rounded the probabilities"
        return too_coarse(subject.ranking)
    if metric.needs_probabilities and not are_probabilities(view):
        return "the scores are not probabilities" + " of the positive class" * (
            SCORE in view.scores
        )
    return None


def are_probabilities(view: View) -> bool:
    """Whether the view's scores can be read as the chance of their class."""
    (scores,) = view.scores.values()
    lowest, highest = (ufunc.reduce(scores, None, initial=np.nan) for ufunc in (np.fmin, np.fmax))
    is_within = lowest >= -PROBABILITY_SLACK and highest <= 1 + PROBABILITY_SLACK
    if is_within and scores.ndim == 2:
        is_within = not (np.abs(scores.sum(axis=1) - 1) > _SUM_SLACK).any()
    return bool(is_within) and not view.tally.declared.lower_is_positive


def too_coarse(gridded: Ranking) -> str | None:
    """Why a grid leaves nothing to say of the areas, if it does."""
    if gridded.overflows_grid:
        return "many scores of both classes lie beyond the ends of the grid"
    if not ranks.tied_share(gridded) > _MOST_TIED:
        return None
    return "most scores fall between the same two thresholds of the grid, or outside it"
