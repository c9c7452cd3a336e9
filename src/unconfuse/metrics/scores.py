"""The metrics that a score has before any threshold is chosen.

A formula takes `Scores`. It returns `RowValues` if it is a mean over rows, or a `Fitted` value
with each row's influence on it. Either gets its interval and its paired test from that alone.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from unconfuse.errors import InputError, option
from unconfuse.metrics import ranking as ranks
from unconfuse.metrics.query import Query, mean
from unconfuse.metrics.registry import INFINITY, Metric, of_class_scores, of_scores
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, distinct
from unconfuse.tally.class_scores import PROBABILITY_SLACK
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.tally import CLASS_SCORES, PREDICTED, SCORE
from unconfuse.tally.view import Classes, View

_MOST_TIED = 0.3
_LEAST_PROBABILITY = float(np.finfo(float).eps)
_WIDEST_LOGIT, _BINS_A_LOGIT = 37, 1024
_MOST_STEPS = 100
# How far from 1 a row of rounded probabilities may sum.
_SUM_SLACK = 0.05
_AGAINST_REST = Classes((False, True), "numeric", positive=1)


class Scores:
    """One score for each cell of a view that has a positive class. NaN is no answer."""

    def __init__(self, view: View, ranking: Ranking | None = None) -> None:
        self.view = view
        self.values = view.scores[SCORE]
        self.weight = view.measures.weight_or_rows
        if ranking:
            self.ranking = ranking

    @classmethod
    def of_cells(cls, view: View, values: Floats, positive: Bools) -> "Scores":
        """Any score of the view's cells, against any two sides."""
        sides = view._replace(classes=_AGAINST_REST, actual=positive.view(np.int8), unfolded=None)
        return cls(sides._replace(predicted={}, scores={SCORE: np.ascontiguousarray(values)}))

    @classmethod
    def of_class(cls, view: View, index: int) -> "Scores":
        """Of a score for each class: one class's, against the rest."""
        return cls.of_cells(view, view.scores[CLASS_SCORES][:, index], view.actual == index)

    @classmethod
    def summing_up(cls, view: View, whose: str) -> "Scores":
        """Of a score for each class: that of the "actual" or the "predicted" one in each cell.

        With two classes, the score of one says it all.
        """
        if view.size == 2:
            return cls.of_class(view, 1 if view.classes.positive is None else view.classes.positive)
        answers = view.actual if whose == "actual" else view.predicted[PREDICTED]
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

    @cached_property
    def logits(self) -> "_Logits":
        return _Logits.of(self)


class RowValues(NamedTuple):
    """A metric that is the mean of a value that each cell has. Booleans make it a proportion."""

    values: Array
    #: The most that a value can be, where that is more than the metric's bounds say.
    most: float | None = None


class Fitted(NamedTuple):
    """A value, and how much it moves for each unit of weight that is added to each cell."""

    value: float
    influence: Floats
    #: The size that each cell's influence would have on average, if the fitted model were true.
    expected: Floats | None = None
    #: If it is a share of some cells' rows, as a recall is: those cells, and what none comes to.
    among: Bools | None = None
    least: float = 0
    #: The false alarms that decide it, where those may be few.
    deciding: float = INFINITY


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
    "Log loss",
    aliases=("cross_entropy_loss", "nll"),
    bounds=(0, INFINITY),
    better="lower",
    needs_probabilities=True,
    for_classes="actual",
)
def log_loss(s: Scores) -> RowValues:
    """How surprised is the model by what happened?

    Formula: the mean of -ln(the probability given to the actual class), where a probability
    under 2.2e-16, or none, counts as that
    Misleads: One confident error can outweigh hundreds of right answers.
    Source: Good 1952
    Example: Two positive cases score 0.9 and 0.4, and two negative ones 0.6 and 0.1. It is
    -(ln 0.9 + ln 0.4 + ln 0.4 + ln 0.9) / 4 = 0.5108.
    """
    given = np.fmax(np.where(s.positive, s.values, 1 - s.values), _LEAST_PROBABILITY)
    return RowValues(np.abs(np.log(np.minimum(given, 1, out=given), out=given), out=given))


@of_scores(
    "Calibration error (ECE)",
    aliases=("expected_calibration_error", "calibration_error"),
    better="lower",
    needs_probabilities=True,
    for_classes="predicted",
    no_interval="chance alone keeps it above 0, so read the slope and the intercept",
)
def ece(s: Scores) -> float:
    """How far is the share that turns out positive from the probability that was given?

    Formula: the mean of abs(observed share - mean probability) over up to ten bins of equal count,
    each weighted by its rows
    Misleads: Few rows raise it, even for a model that is calibrated.
    Source: Naeini, Cooper and Hauskrecht 2015
    Example: Of ten cases that score 0.2, four are positive, and of ten that score 0.9, nine are.
    It is (0.2 + 0) / 2 = 0.1.
    """
    sides = s.ranking.positives, s.ranking.negatives
    if not any(len(side.scores) for side in sides):
        return np.nan
    edges = ranks.equal_count_edges(s.ranking)
    excess = np.zeros(len(edges))
    for outcome, side in zip((1, 0), sides, strict=True):
        sums = np.append(0, ((outcome - side.scores) * side.measures.weight_or_rows).cumsum())
        excess += np.diff(sums[side.indices(np.append(edges, np.inf))])
    return float(np.abs(excess).sum() / sum(side.from_top[0] for side in sides))


@of_scores(
    "Calibration slope",
    bounds=(-INFINITY, INFINITY),
    better=None,
    needs_probabilities=True,
    for_classes="predicted",
)
def calibration_slope(s: Scores) -> Fitted:
    """Are the probabilities too extreme (under 1) or too timid (over 1)?

    Formula: the slope of a logistic regression of the outcome on logit(probability); a row at
    exactly 0 or 1 has no logit and is left out
    Undefined: the probabilities are all the same, or separate the classes perfectly
    Misleads: It is 1 for probabilities that are all too high by the same odds. Read the intercept.
    Source: Cox 1958
    Example: Of ten cases that score 0.1, two are positive, and of ten that score 0.9, eight are.
    It is logit(0.8) / logit(0.9) = 0.6309.
    """
    return s.logits.fitted(with_slope=True)


@of_scores(
    "Calibration intercept",
    aliases=("calibration_in_the_large",),
    bounds=(-INFINITY, INFINITY),
    better=None,
    needs_probabilities=True,
    for_classes="predicted",
)
def calibration_intercept(s: Scores) -> Fitted:
    """Are the probabilities too high (under 0) or too low (over 0) on the whole?

    Formula: the intercept of a logistic regression of the outcome on logit(probability), with the
    slope held at 1; a row at exactly 0 or 1 has no logit and is left out
    Undefined: those rows are all of one class
    Misleads: It moves with the prevalence, so a set that was balanced on purpose shifts it.
    Source: Van Calster and others 2016
    Example: Of ten cases that score 0.5, two are positive. It is logit(0.2) = -1.3863.
    """
    return s.logits.fitted(with_slope=False)


class _Logits(NamedTuple):
    """The cells in narrow bins of logit and outcome, so that a fit costs one pass over them."""

    logit: Floats
    outcome: Bools
    weight: Array
    #: Each cell's bin.
    bins: Codes

    @classmethod
    def of(cls, s: Scores) -> "_Logits":
        has_logit = (s.values > 0) & (s.values < 1)
        inside = np.where(has_logit, np.maximum(s.values, _LEAST_PROBABILITY), 0.5)
        logit, weight = np.log(inside / (1 - inside)), s.weight * has_logit
        steps = ((logit + _WIDEST_LOGIT) * _BINS_A_LOGIT).astype(np.int64) * 2 + s.positive
        # Cells with no logit share the first bin, which has no weight.
        steps *= has_logit
        bins, holders = distinct(steps, 4 * _WIDEST_LOGIT * _BINS_A_LOGIT)
        total, sums = (np.bincount(bins, part, len(holders)) for part in (weight, logit * weight))
        return cls(sums / np.where(total > 0, total, 1), s.positive[holders], total, bins)

    def fitted(self, *, with_slope: bool) -> Fitted:
        """The last coefficient of a logistic regression, by Newton's method."""
        x, y, weight, bins = self
        undefined = Fitted(np.nan, weight[:0])
        positives, negatives = x[y & (weight > 0)], x[~y & (weight > 0)]
        if not (len(positives) and len(negatives)):
            return undefined
        overlap = min(negatives.max() - positives.min(), positives.max() - negatives.min())
        if with_slope and overlap <= 1e-12:
            return undefined
        terms = np.array([np.ones(len(x)), x][: 1 + with_slope])
        offset, coefficients = 0 if with_slope else x, np.zeros(len(terms))
        for _ in range(_MOST_STEPS):
            fitted = (1 + np.tanh((offset + coefficients @ terms) / 2)) / 2
            inverse = np.linalg.pinv((terms * (weight * fitted * (1 - fitted))) @ terms.T)
            step = inverse @ (terms @ (weight * (y - fitted)))
            # Short steps keep a poor start from overshooting.
            coefficients += step / max(np.abs(step).max(), 1)
            if np.abs(step).max() < 1e-9:
                pull = (inverse[-1] @ terms) * (weight > 0)
                influence, expected = pull * (y - fitted), pull * np.sqrt(fitted * (1 - fitted))
                return Fitted(float(coefficients[-1]), influence[bins], expected[bins])
        return undefined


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
    actual, indices = view.actual.astype(np.intp)[:, None], np.arange(view.size)
    own = np.take_along_axis(scores, actual, axis=1)
    ahead = (
        (scores > own) | ((scores == own) & (indices < actual)) | (indices == predicted[:, None])
    )
    hits = (predicted == view.actual) | (np.count_nonzero(ahead, axis=1) < k)
    return RowValues(hits & (predicted < view.size))


def evaluated(query: Query, subject: Scores | View) -> float | RowValues | Fitted:
    """What a formula gives for one score, or for the view of a score for each class."""
    metric = query.metric
    if isinstance(subject, Scores) or metric.scope == "class_scores":
        found: float | RowValues | Fitted = metric.formula(subject, **query.parameters)
        return found
    if metric.for_classes == "sum" and subject.size > 2:
        each = (Scores.of_class(subject, index) for index in range(subject.size))
        total = sum(metric.formula(scores, **query.parameters).values for scores in each)
        return RowValues(np.minimum(total, 2), 2)
    return evaluated(query, Scores.summing_up(subject, metric.for_classes))


def value_of(found: float | RowValues | Fitted, weight: Array) -> float:
    if isinstance(found, RowValues):
        total = weight.sum()
        return (
            float(np.einsum("i,i", found.values, weight, dtype=float) / total) if total else np.nan
        )
    return found.value if isinstance(found, Fitted) else found


def view_of(subject: Scores | View) -> View:
    """The view of one score, or of a score for each class."""
    return subject.view if isinstance(subject, Scores) else subject


def score_value(subject: Scores | View, query: Query) -> float:
    """A metric of scores: of one score, of one class's, or as an average over the classes."""
    view = view_of(subject)
    if why_undefined(query.metric, subject):
        return np.nan
    if query.class_index is not None:
        return _plain_value(Scores.of_class(view, query.class_index), query)
    if not query.average:
        return _plain_value(subject, query)
    weight = np.bincount(view.actual, view.measures.weight_or_rows, view.size)
    weight[list(view.classes.aside)] = 0
    indices = weight.nonzero()[0]
    values = np.array([_plain_value(Scores.of_class(view, at), query) for at in indices.tolist()])
    return float(mean(values, weight[indices] if query.average == "weighted" else None))


def _plain_value(subject: Scores | View, query: Query) -> float:
    return value_of(evaluated(query, subject), view_of(subject).measures.weight_or_rows)


def why_undefined(metric: Metric, subject: Scores | View) -> str | None:
    """Why these scores cannot give the metric, whatever its formula would return."""
    view = view_of(subject)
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
