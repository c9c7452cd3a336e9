"""The few things about a result that its reader should not have to work out."""

from collections.abc import Iterator, Sequence

import numpy as np

from unconfuse.errors import counted, joined, option
from unconfuse.inference.gaps import SMALL
from unconfuse.summary.model import Finding, GroupsSummary, MatrixSummary, Summary
from unconfuse.summary.words import (
    class_title,
    class_word,
    decimal,
    exact_percent,
    group_title,
    p_phrase,
    percent,
    with_interval,
)
from unconfuse.tally.arrays import Floats
from unconfuse.tally.view import Classes

_HIGH, _LOW, _APART = 0.75, 0.65, 0.25
_FEWEST_ERRORS = 10


def findings(summary: Summary) -> list[Finding]:
    found: list[Finding] = []
    if matrix := summary.matrix:
        found += _against_majority(summary, matrix)
        found += _never_predicted(summary.classes, matrix)
        # Precision on these rows would contradict the projection, which has its own sentence.
        found += () if summary.projection else _lopsided(summary.classes, matrix)
        found += _dominant_confusion(summary.classes, matrix)
        found += _no_answers(matrix)
    found += _backwards(summary)
    found += _dearer_than_constant(summary)
    if summary.groups:
        found += _widest_gaps(summary.groups)
    found += _few_rows(summary)
    return found


def _some(classes: Classes, places: Sequence[int]) -> str:
    titles = [class_title(classes, place) for place in places[:3]]
    more = [f"{len(places) - 3:,} more"] if len(places) > 3 else []
    return f"{'class' if len(places) == 1 else 'classes'} {joined(titles + more)}"


def _against_majority(summary: Summary, matrix: MatrixSummary) -> Iterator[Finding]:
    accuracy, rate = matrix.overall["accuracy"].estimate.value, matrix.no_information_rate
    commonest, p = class_word(summary.classes, matrix.commonest), matrix.p_above_no_information
    always = f"always answering {commonest}, the commonest class ({decimal(rate)})"
    if np.count_nonzero(matrix.support) == 1:
        yield Finding(
            "one_class",
            f"Every row is {commonest}, so these rows cannot show that the model "
            "tells classes apart.",
        )
    elif accuracy <= rate:
        yield Finding(
            "no_better_than_majority", f"Accuracy ({decimal(accuracy)}) is no better than {always}."
        )
    elif summary.basis.n >= SMALL and p > 1 - summary.basis.confidence.level:
        yield Finding(
            "near_majority",
            f"Accuracy ({decimal(accuracy)}) is not clearly better than {always}: {p_phrase(p)}.",
        )


def _never_predicted(classes: Classes, matrix: MatrixSummary) -> Iterator[Finding]:
    never = matrix.support > 0
    never[matrix.cells.predicted[matrix.cells.predicted < len(never)]] = False
    if places := [place for place in never.nonzero()[0].tolist() if place not in classes.aside]:
        yield Finding(
            "never_predicted",
            f"The model never predicts {_some(classes, places)} "
            f"({counted(int(matrix.support[places].sum()), 'row')}). Precision is undefined "
            "there, and counts as 0 in averages.",
        )


def _lopsided(classes: Classes, matrix: MatrixSummary) -> Iterator[Finding]:
    recall, precision = (matrix.by_class[name].estimates.value for name in ("recall", "precision"))
    judged = matrix.support >= SMALL
    judged[list(classes.aside)] = False
    if classes.positive is not None:
        judged = np.arange(2) == classes.positive

    def furthest(high: Floats, low: Floats) -> int | None:
        apart = np.where(judged & (high >= _HIGH) & (low <= _LOW), high - low, 0)
        return int(apart.argmax()) if apart.max() >= _APART else None

    if (place := furthest(recall, precision)) is not None:
        word = class_word(classes, place)
        yield Finding(
            "high_recall_low_precision",
            f"High recall, low precision: the model finds {percent(recall[place])} of {word} "
            f"cases, but {percent(1 - precision[place])} of what it calls {word} is not.",
        )
    if (place := furthest(precision, recall)) is not None:
        word = class_word(classes, place)
        yield Finding(
            "high_precision_low_recall",
            f"High precision, low recall: when the model says {word} it is right "
            f"{percent(precision[place])} of the time, but it misses "
            f"{percent(1 - recall[place])} of {word} cases.",
        )


def _dominant_confusion(classes: Classes, matrix: MatrixSummary) -> Iterator[Finding]:
    size = int(np.count_nonzero(matrix.present))
    if size < 3 or matrix.errors < _FEWEST_ERRORS:
        return
    top = matrix.confusions[0]
    # With few classes, any one confusion is a fair part of the error.
    if top.part >= max(0.25, 2.4 / (size * (size - 1))) and top.predicted < len(classes.labels):
        yield Finding(
            "dominant_confusion",
            f"One confusion makes up {percent(top.part)} of the errors: "
            f"{class_word(classes, top.actual)} taken for {class_word(classes, top.predicted)} "
            f"({counted(top.rows, 'row')}).",
        )


def _no_answers(matrix: MatrixSummary) -> Iterator[Finding]:
    if rows := int(matrix.cells.rows[matrix.cells.predicted == len(matrix.support)].sum()):
        yield Finding(
            "no_answers", f"The model gave no answer for {counted(rows, 'row')}, counted as wrong."
        )


def _backwards(summary: Summary) -> Iterator[Finding]:
    if summary.scores and (area := summary.scores.figures["roc_auc"].estimate.value) < 0.5:
        hint = (
            "higher scores mean positive, leave out"
            if summary.scores.lower_is_positive
            else "lower scores mean positive, pass"
        )
        yield Finding(
            "auc_below_half",
            f"ROC AUC is {decimal(area)}, under the 0.5 of chance: the score ranks the classes "
            f"the wrong way round. Check the positive class; if {hint} "
            f"{option('lower_is_positive', True)}.",
        )


def _dearer_than_constant(summary: Summary) -> Iterator[Finding]:
    if not (costs := summary.costs):
        return
    cost, best, least, where = costs.expected, costs.best_constant, costs.constant_cost, ""
    if (projection := summary.projection) and projection.best_constant:
        cost, (best, least) = projection.figures["expected_cost"].estimate, projection.best_constant
        where = f" and {exact_percent(projection.prevalence)} prevalence"
    if cost.value >= least:
        yield Finding(
            "no_cheaper_than_constant",
            f"At {decimal(cost.value)} a row{where}, the model costs no less than always "
            f"answering {class_word(costs.classes, best)} ({decimal(least)}).",
        )


def _widest_gaps(groups: GroupsSummary) -> Iterator[Finding]:
    clear = [gap for gap in groups.gaps if gap.estimate.low > 0 or gap.estimate.high < 0]
    # Groups that differ in prevalence differ in the share flagged even under a perfect model.
    for metric in [name for name in groups.rates if name != "positive_rate"]:
        own = [gap for gap in clear if gap.metric == metric]
        gap = max(own, key=lambda gap: abs(gap.estimate.value), default=None)
        if gap and gap.a is not None and gap.b is not None:
            column = groups.rates[metric]
            a, b = (
                f"{decimal(column.estimates.value[place])} for {group_title(groups.groups[place])}"
                for place in (gap.a, gap.b)
            )
            yield Finding(
                "group_gap",
                f"{column.title} differs between groups by more than chance explains: {b}, against "
                f"{a}, a gap of {with_interval(gap.estimate, signed=True)}.",
            )


def _few_rows(summary: Summary) -> Iterator[Finding]:
    classes = summary.classes
    if summary.matrix:
        support = summary.matrix.support
    elif summary.scores:
        support = np.array([summary.scores.negatives, summary.scores.positives])
        support = support if classes.positive else support[::-1]
    few = ((support > 0) & (support < SMALL)).nonzero()[0].tolist()
    if summary.basis.n < SMALL:
        yield Finding(
            "few_rows",
            f"With {counted(summary.basis.n, 'row')} there are too few to say much: read the "
            "intervals, not the values.",
        )
    elif few:
        yield Finding(
            "few_rows",
            f"There are fewer than {SMALL} rows of {_some(classes, few)}, too few to say much "
            f"about {'it' if len(few) == 1 else 'them'}.",
        )
