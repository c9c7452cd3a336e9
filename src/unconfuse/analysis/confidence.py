"""Choosing a detector's confidence threshold, by the counts of all its classes together."""

import re

import numpy as np

from unconfuse.align.boxes.matching import WithinClasses
from unconfuse.analysis.curves import Curve
from unconfuse.analysis.goals import Goal, Limit, Rule, best_index
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.thresholds import Chosen
from unconfuse.analysis.true_negatives import needs_true_negatives
from unconfuse.analysis.words import decimal, threshold_text
from unconfuse.errors import InputError, counted, joined, option
from unconfuse.metrics.query import Query
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Floats, run_starts
from unconfuse.tally.tally import PREDICTED
from unconfuse.tally.view import View

GOALS = ("maximize", "min_recall", "min_precision", "max_false_alarms")
# The neighbours that are shown find about this share of the objects more or fewer.
_STEP = 0.02


def _outcomes(view: View) -> tuple[Floats, Outcomes]:
    """Every observed score, strictest first, and the pooled counts there."""
    boxes, classes = view.tally.boxes, view.classes
    assert boxes
    aside = {classes.labels[index] for index in classes.aside}
    aside.update(set(boxes.classes) & set(view.tally.declared.ignore))
    is_judged = np.array([label not in aside for label in boxes.classes])
    truth, found = (
        one.take(is_judged[one.label]) for one in (boxes.truth, boxes.detections[PREDICTED])
    )
    # A detection's fate depends only on those above it, so one matching serves every threshold.
    matching = WithinClasses(found, truth, boxes.crowds, len(boxes.classes), boxes.iou)
    right, on_crowd = matching.at(boxes.iou)
    scores, hits = np.sort(np.delete(found.score, on_crowd)), np.sort(found.score[right])
    if not (len(scores) and len(truth.label)):
        raise InputError("A threshold needs true boxes and detections.", "Check the input.")
    starts = run_starts(scores).nonzero()[0][::-1]
    tp = (len(hits) - hits.searchsorted(scores[starts])).astype(float)
    fp = len(scores) - starts - tp
    return scores[starts], Outcomes(tp=tp, fn=len(truth.label) - tp, fp=fp, tn=fp * np.nan)


def choose_confidence(view: View, goal: Goal) -> Chosen:
    """The best threshold for a goal on micro averages, or on the false alarms in these images."""
    if not any(getattr(goal, keyword) is not None for keyword in GOALS):
        flags = [option("maximize", "f1"), *map(option, GOALS[1:])]
        raise InputError(
            "There is no goal to choose a threshold for.", f"Pass {joined(flags, 'or')}."
        )
    if goal.maximize:
        goal = goal._replace(maximize=goal.maximize.removeprefix("micro."))
        query = Query.parse(str(goal.maximize))
        if query.metric.scope != "class" or needs_true_negatives(view.classes, query.at(0)):
            raise InputError(
                f"A detector's threshold cannot be chosen by {goal.maximize}.",
                "Choose a metric of the hits, misses and false alarms, such as f1 or fbeta(2).",
            )
    thresholds, outcomes = _outcomes(view)
    index, is_met, words = _best(view, outcomes, goal)

    step = max(1, round(_STEP * (outcomes.tp[0] + outcomes.fn[0])))
    others = outcomes.tp.searchsorted(outcomes.tp[index] + step * np.array([-2, -1, 1, 2]))
    near = np.unique(np.append(others.clip(max=len(thresholds) - 1), index))
    shown = outcomes.take(near)
    metrics = {name: Query.parse(name).of_class(shown) for name in ("recall", "precision", "f1")}
    own = int(near.searchsorted(index))
    verdict = (
        f"This threshold gives {words} on these images, over all classes together. The figures are "
        "optimistic, since the same images chose it: confirm them on new ones."
    )
    if not is_met:
        verdict = (
            f"No threshold gives {words}. The nearest, {threshold_text(thresholds[index])}, gives "
            f"a recall of {decimal(metrics['recall'][own])}, "
            f"{counted(int(shown.fp[own]), 'false alarm')} and a precision of "
            f"{decimal(metrics['precision'][own])}."
        )
    return Chosen(words, is_met, verdict, goal, Curve(thresholds[near], shown, metrics), own)


def _best(view: View, outcomes: Outcomes, goal: Goal) -> tuple[int, bool, str]:
    """The best index, whether it meets the goal, and the goal in words."""
    # With the false alarms that a threshold avoids as its negatives, their number is a rate.
    most, limits = outcomes.fp[-1] + 1, []
    if (alarms := goal.max_false_alarms) is not None:
        if not re.fullmatch(r"\d+(,\d{3})*(\.0)?", str(alarms)):
            raise InputError(
                f"{option('max_false_alarms', alarms)} is no count.",
                "Pass how many false alarms these images may have, 0 or more.",
            )
        count = int(float(str(alarms).replace(",", "")))
        limits.append(Limit("fpr", count / most, f"at most {counted(count, 'false alarm')}"))
    rule = Rule(view, goal._replace(max_false_alarms=None), Settings(), *limits)
    short, merit = rule.judge(outcomes._replace(tn=most - outcomes.fp))
    index = int(best_index(short, merit))
    return index, bool(short[index] == 0), rule.words
