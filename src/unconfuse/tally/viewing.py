"""From a tally to its view: clean, map, leave rows out, order, then choose the positive class.

Each step works on the labels, which are few, and touches the cells only when rows must leave.
"""

from typing import Any

import numpy as np

from unconfuse.errors import Culprit, InputError, counted, option
from unconfuse.tally.arrays import Codes, Floats
from unconfuse.tally.class_scores import refuse_logits_of_one_score
from unconfuse.tally.declared import NOTHING_DECLARED
from unconfuse.tally.folding import with_positive
from unconfuse.tally.labels import Label, Text, in_order, positive_place
from unconfuse.tally.meanings import STAYS, Meanings
from unconfuse.tally.spelling import read_groups
from unconfuse.tally.table import (
    ACTUAL,
    CLASS_SCORES,
    CLUSTER,
    GROUP,
    PREDICTED,
    Key,
    LeftOut,
    Tally,
)
from unconfuse.tally.view import Classes, View

_SMALLEST_WEIGHT = 1e-100


def view(tally: Tally, *, partial: bool = False) -> View:
    """The cleaned view. A `partial` tally, such as one batch, is spared checks of the whole."""
    if not partial and (weight := tally.measures.weight) is not None and len(weight):
        _refuse_tiny_weights(weight)
    if tally.declared is NOTHING_DECLARED and (ready := _needing_nothing(tally)):
        return ready
    reading = Meanings(tally)
    fates = reading.fates()
    seen = reading.seen(fates)
    classes = reading.classes(seen, fates, partial=partial)
    result = reading.coded(classes)
    if len(tally.keys) > len(reading.meanings):
        result = _with_groups(result)
    if fates is not None:
        result = _without_leavers(result, fates)
    _refuse_missing_clusters(result)
    if partial:
        return result
    if not len(result.actual):
        raise InputError(_no_rows(result.left_out), "Pass at least one row with an actual label.")
    declared = tally.declared
    if declared.positive or declared.negative:
        result = with_positive(result, reading.find)
    if declared.names or declared.background or declared.ignore:
        result = reading.annotated(result)
    refuse_logits_of_one_score(tally)
    if CLASS_SCORES in tally.scores and declared.threshold is not None:
        raise InputError(
            "Scores for each class cannot be cut at a threshold.",
            f"Pass the positive class's column alone as {option('score')}.",
        )
    if CLASS_SCORES in tally.scores and result.unfolded:
        note = (
            "The classes were folded after the highest score had been picked, so there is no AUC. "
            f"To fold the scores too, use {option('relabel').rstrip('=')}."
        )
        fine = result.unfolded._replace(scores={})
        result = result._replace(scores={}, unfolded=fine, notes=(*result.notes, note))
    if declared.threshold is not None and not tally.scores:
        raise InputError("A threshold needs a score to cut.", f"Name it with {option('score')}.")
    return result if declared.threshold is None else result.cut(declared.threshold)


def _needing_nothing(tally: Tally) -> View | None:
    """The commonest case, on which every step is idle: both columns hold the same integers."""
    actual, predicted = tally.keys[ACTUAL], tally.keys.get(PREDICTED)
    labels: Any = actual.labels
    if predicted is None or len(tally.keys) > 2 or tally.scores or actual.order or predicted.order:
        return None
    if (
        len(labels) < 2
        or labels != predicted.labels
        or not {int, bool}.issuperset(map(type, labels))
    ):
        return None
    if labels != sorted(labels):
        return None
    classes = Classes(tuple(labels), "numeric", positive_place(labels))
    answers = {PREDICTED: predicted.codes}
    return View(
        classes, actual.codes, answers, tally.measures, tally, tally.left_out, is_matrix=True
    )


def class_places(result: View) -> dict[str, dict[Label, int | None]]:
    """For each label key, the place of each label as it came; None where its rows leave."""
    tally, reading = result.tally, Meanings(result.tally)
    fine = result.unfolded or result
    places = {label: place for place, label in enumerate(fine.classes.labels)}
    if result.unfolded:
        declared, positive = tally.declared, result.classes.need_positive("Folding")
        named = set(map(reading.find, declared.positive or declared.negative))
        theirs = positive if declared.positive else 1 - positive
        places = {label: theirs if label in named else 1 - theirs for label in places}
        places |= dict.fromkeys(reading.ignored - named, result.size)
    no_answer = {None: result.size} if tally.declared.missing == "wrong" else {}
    found: dict[str, dict[Label, int | None]] = {}
    for name, meanings in reading.meanings.items():
        known = places | (dict.fromkeys(reading.ignored) if name == ACTUAL else no_answer)
        found[name] = dict(zip(tally.keys[name].labels, map(known.get, meanings), strict=False))
    if CLASS_SCORES in tally.scores:
        columns = map(places.get, reading.score_classes)
        found[CLASS_SCORES] = dict(zip(tally.declared.score_classes, columns, strict=True))
    return found


def _with_groups(result: View) -> View:
    tally = result.tally
    groups = {}
    for name, key in tally.keys.items():
        if name.startswith(GROUP):
            key = read_groups(key, tally)
            present = set(key.labels) - {None}
            ordered = key.order if key.order and present <= set(key.order) else in_order(present)[0]
            places = {label: place for place, label in enumerate([*ordered, None])}
            moves = np.array([places[label] for label in key.labels], np.int32)
            groups[name] = Key(list(places), moves[key.codes])
    cluster = read_groups(tally.keys[CLUSTER], tally) if CLUSTER in tally.keys else None
    return result._replace(groups=groups, cluster=cluster)


def _refuse_missing_clusters(result: View) -> None:
    tally, cluster = result.tally, result.cluster
    if not cluster or None not in cluster.labels:
        return
    if rows := result.measures.rows[cluster.codes == cluster.labels.index(None)].sum():
        raise InputError(
            f"{counted(int(rows), 'row has', 'rows have')} no value for "
            f"{tally.origin.describe(CLUSTER)}, so it is not known which belong together.",
            "Give every row its patient, host or other cluster.",
            Culprit(CLUSTER, (None, Text(""))),
        )


def _refuse_tiny_weights(weight: Floats) -> None:
    if weight[0] < _SMALLEST_WEIGHT and 0 < weight.max() < _SMALLEST_WEIGHT:
        raise InputError(
            f"Every weight is under {_SMALLEST_WEIGHT:g}, where their products round to 0.",
            "Divide them by the largest; only their ratios matter.",
        )


def _without_leavers(result: View, fates: Codes) -> View:
    def left(part: View, why: Codes) -> LeftOut:
        return LeftOut._make(part.measures.summed(why, 4).rows[1:].tolist())

    leaves = fates != STAYS
    if not leaves.any():
        return result
    leavers, why = result.take(leaves), fates[leaves]
    by_group = {}
    if result.groups:
        groups, codes = leavers.group_codes()
        rows = leavers.measures.summed(codes * 4 + why, 4 * len(groups)).rows.reshape(-1, 4)
        by_group = dict(zip(groups, map(LeftOut._make, rows[:, 1:].tolist()), strict=True))
    return result.take(~leaves)._replace(
        left_out=result.left_out.plus(left(leavers, why)), left_by_group=by_group
    )


def _no_rows(left_out: LeftOut) -> str:
    reasons = [
        f"{rows:,} {reason}"
        for rows, reason in zip(
            left_out, ("with no actual label", "with no prediction", "ignored"), strict=True
        )
        if rows
    ]
    return "There are no rows to judge" + (
        f" (left out: {', '.join(reasons)})." if reasons else "."
    )
