"""From a tally to its view: clean the labels, set rows aside, make classes, check, then fold.

Each step works on the labels, which are few, and touches the cells only when it must.
"""

from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from unconfuse.errors import Culprit, InputError, counted, option, option_name
from unconfuse.tally.answers import (
    UnknownAnswers,
    commonest_raw_answers,
    read_flags,
    refuse_unknown_as_right,
    unknown_answers,
    whole_sides,
)
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, sum_by
from unconfuse.tally.class_scores import scored_classes
from unconfuse.tally.classes import classes_of, named_side, with_names, with_positive
from unconfuse.tally.clean import KEPT, CleanLabels, Present, leave_out, no_rows, reasons_to_leave
from unconfuse.tally.codings import Overlap, check_codings, proves_one_coding
from unconfuse.tally.declared import NOTHING_DECLARED, Declared
from unconfuse.tally.labels import NOTHING, Label, Nothing, Text, in_order, positive_index
from unconfuse.tally.ranges import ranged
from unconfuse.tally.spelling import read_clusters
from unconfuse.tally.tally import (
    ACTUAL,
    CLASS_SCORES,
    CLUSTER,
    PREDICTED,
    Key,
    Tally,
    is_detail,
    is_group,
    is_prediction,
    name_of,
)
from unconfuse.tally.view import Classes, View

_SMALLEST_WEIGHT = 1e-100
_MANY_CELLS = 100_000
_INTEGERS = frozenset({int, bool})


class _Labelling(NamedTuple):
    """All that is known of a tally's labels before they become classes."""

    clean: CleanLabels
    #: Why each cell leaves, and which are kept; None if all are.
    reasons: Codes | None
    kept: Bools | None
    present: Present
    unknown: UnknownAnswers
    #: The labels that yes/no predictions were given.
    sides: set[Label]

    @property
    def unknown_labels(self) -> set[Label]:
        return set().union(*self.unknown.values())


def view(tally: Tally, *, partial: bool = False) -> View:
    """The cleaned view. A `partial` tally, such as one batch, is spared checks of the whole."""
    if not partial and (weight := tally.measures.weight) is not None and len(weight):
        _refuse_tiny_weights(weight)
    if ready := _of_integers(tally):
        return ready
    labelling = _labelling(tally)
    clean = labelling.clean
    result = coded(clean, _checked_classes(labelling, partial=partial))
    if labelling.unknown:
        result = result._replace(unknown_by_model=labelling.unknown)
    if len(tally.keys) > len(clean.meanings):
        result = _with_groups(result)
    if labelling.reasons is not None:
        result = leave_out(result, labelling.reasons)
    _refuse_missing_clusters(result)
    if partial:
        return result
    if not len(result.actual):
        raise no_rows(result.left_out)
    declared = tally.declared
    if declared.extract or declared.extract_pattern is not None:
        result = result._replace(raw_answers=commonest_raw_answers(clean))
    if declared.positive or declared.negative:
        if labelling.unknown and declared.unknown is None and declared.threshold is None:
            refuse_unknown_as_right(clean, result, labelling.kept)
        result = with_positive(result, clean.find)
    if declared.uncounted:
        negative = 1 - result.classes.need_positive("Leaving out the true negatives")
        result = result._replace(classes=result.classes._replace(uncounted=negative))
    if declared.names or declared.background or declared.ignore:
        result = with_names(result, clean)
    if CLASS_SCORES in tally.scores and declared.threshold is not None:
        raise InputError(
            "Scores for each class cannot be cut at a threshold.",
            f"Pass the positive class's column alone as {option('score')}.",
        )
    if CLASS_SCORES in tally.scores and result.unfolded:
        note = (
            "The classes were folded after the highest score had been picked, so there is no AUC. "
            f"To fold the scores too, use {option_name('relabel')}."
        )
        fine = result.unfolded._replace(scores={})
        result = result._replace(scores={}, unfolded=fine, notes=(*result.notes, note))
    if declared.threshold is not None and not tally.scores:
        raise InputError("A threshold needs a score to cut.", f"Name it with {option('score')}.")
    if declared.threshold is None:
        return result
    return result.cut(declared.threshold, declared.own_thresholds)


def _of_integers(tally: Tally) -> View | None:
    """The commonest case, which needs no cleaning: the labels are integers, and none is missing."""
    keys, scores = tally.keys, tally.scores
    labels: Any = (actual := keys[ACTUAL]).labels
    if len(labels) < 2 or actual.order or not _INTEGERS.issuperset(map(type, labels)):
        return None
    is_listed = tally.declared != NOTHING_DECLARED
    if is_listed and tally.declared != Declared(tuple(labels)):
        return None
    if scores and any(one.ndim > 1 or np.isnan(one.min()) for one in scores.values()):
        return None
    is_matrix = len(keys) == 2 and PREDICTED in keys and not scores
    answers, are_alike = {}, labels == sorted(labels)
    for name, key in keys.items():
        if name != ACTUAL and is_prediction(name):
            if key.order:
                return None
            answers[name], are_alike = key.codes, are_alike and key.labels == labels
    if not are_alike:
        return _of_differing_integers(tally) if is_matrix and not is_listed else None
    classes = Classes(tuple(labels), "declared" if is_listed else "numeric", positive_index(labels))
    cells = actual.codes, answers, tally.measures
    result = View(classes, *cells, tally, tally.left_out, scores, is_matrix=is_matrix)
    if len(keys) > 1 + len(answers):
        result = _with_groups(result)
        _refuse_missing_clusters(result)
    return result


def _of_differing_integers(tally: Tally) -> View | None:
    """With many classes, each column lacks a few. None if their codings are in doubt."""
    actual, predicted = tally.keys[ACTUAL], tally.keys[PREDICTED]
    both = [*actual.labels, *predicted.labels]
    numbers = np.array(both) if set(map(type, both)) == {int} else None
    if numbers is None or numbers.dtype.kind != "i":
        return None
    labels, moves = np.unique(numbers, return_inverse=True)
    own, theirs = moves[: len(actual.labels)], moves[len(actual.labels) :]
    truth, answers, rows = own[actual.codes], theirs[predicted.codes], tally.measures.rows
    right = int(rows.dot(truth == answers)) / int(rows.sum())
    if not proves_one_coding(right, len(both) - len(labels)):
        return None
    strays = sum_by(answers, rows, len(labels))
    strays[own] = 0
    unknown = dict(zip(labels[strays > 0].tolist(), strays[strays > 0].tolist(), strict=True))
    order = tuple(labels.tolist())
    return View(
        Classes(order, "numeric", positive_index(order), unknown=set(unknown)),
        truth,
        {PREDICTED: answers},
        tally.measures,
        tally,
        tally.left_out,
        is_matrix=all((one[1:] > one[:-1]).all() for one in (own, theirs)),
        unknown_by_model={PREDICTED: unknown} if unknown else {},
    )


def _labelling(tally: Tally) -> _Labelling:
    clean, declared = CleanLabels(tally), tally.declared
    reasons = reasons_to_leave(clean)
    kept = None if reasons is None else reasons == KEPT
    present = clean.present(kept)
    if Nothing in clean.types:
        # A class that was only ever predicted is a false alarm like any other.
        return _Labelling(clean, reasons, kept, present, {}, set())
    sides = read_flags(clean, present, kept) if declared.positive or declared.negative else set()
    if sides:
        present = clean.present(kept)
    unknown = unknown_answers(clean, present, kept, sides)
    if unknown and declared.unknown == "wrong" and not sides:
        clean.retype(set().union(*unknown.values()))
        present = clean.present(kept)
    return _Labelling(clean, reasons, kept, present, unknown, sides)


def _checked_classes(labelling: _Labelling, *, partial: bool) -> Classes:
    """The classes, once each prediction is known to be in the coding of the actual labels."""
    clean, _, kept, present, unknown, sides = labelling
    if Nothing in clean.types:
        return _with_nothing(clean, present)
    answers, extra = present, in_order(sides)[0] if sides else []
    if unknown and clean.declared.unknown == "wrong":
        answers = {
            name: {label: None for label in labels if label not in unknown.get(name, ())}
            for name, labels in present.items()
        }
    elif unknown and clean.declared.unknown == "keep":
        extra += in_order(labelling.unknown_labels)[0]
    classes, is_listed = classes_of(clean, answers, extra)
    are_alike = not clean.score_classes and all(one == present[ACTUAL] for one in present.values())
    if not (partial or is_listed or are_alike):
        # Yes/no predictions have been given the actual labels' coding.
        own = {name: one for name, one in present.items() if name not in clean.flag_keys}
        check_codings(clean, own, lambda name: Overlap.of(clean, name, kept))
    has_sides = clean.declared.positive or clean.declared.negative
    if not (unknown or (has_sides and len(classes.labels) > 2)):
        return classes
    # A label that stands for a whole side says nothing once other sides are named.
    return classes._replace(unknown=labelling.unknown_labels | whole_sides(clean))


def _with_nothing(clean: CleanLabels, present: Present) -> Classes:
    """The classes of spans or boxes, followed by the label for nothing."""
    if clean.declared.positive or clean.declared.negative:
        raise InputError(
            "Entities and boxes have no negative class, so they have no positive one either.",
            "Leave it out, and ask for one class's figure by its name, as in 'recall[PER]'.",
        )
    real = {name: {one: None for one in own if one is not NOTHING} for name, own in present.items()}
    classes = classes_of(clean, real)[0]
    # A lone class implies no partner here.
    seen = set().union(*real.values(), map(clean.find, clean.declared.labels))
    labels = tuple(label for label in classes.labels if label in seen and label is not NOTHING)
    last = len(labels)
    return classes._replace(labels=(*labels, NOTHING), positive=None, aside=(last,), uncounted=last)


def coded(clean: CleanLabels, classes: Classes) -> View:
    """Every cell of the tally, with each label as its class's index. Any other is no answer."""
    tally, size = clean.tally, len(classes.labels)
    index = dict(zip(classes.labels, range(size), strict=True))
    columns: dict[str, Array] = {}
    reordered = False
    for name in clean.meanings:
        labels, codes = clean.labels(name), tally.keys[name].codes
        if tuple(labels) == classes.labels[: len(labels)]:
            columns[name] = codes
        else:
            kind = np.int8 if len(codes) > _MANY_CELLS and size < 127 else np.intp
            moves: Array = np.fromiter(map(index.get, labels, repeat(size)), kind)
            columns[name] = moves[codes]
            reordered = reordered or bool(np.count_nonzero(moves[1:] <= moves[:-1]))
    scores, notes, unsettled = tally.scores, clean.notes, None
    if CLASS_SCORES in scores:
        scored = scored_classes(tally, clean.score_classes, index)
        columns[PREDICTED], unsettled = scored.predicted, scored.unsettled
        scores, notes = {CLASS_SCORES: scored.scores}, notes + scored.notes
    is_matrix = len(tally.keys) == 2 and PREDICTED in columns and not (reordered or scores)
    actual = columns.pop(ACTUAL)
    return View(
        classes,
        actual,
        columns,
        tally.measures,
        tally,
        tally.left_out,
        scores,
        notes=notes,
        is_matrix=is_matrix,
        unsettled=unsettled,
    )


def class_indices(result: View) -> dict[str, dict[Label, int | None]]:
    """For each label key, the class index of each label as it came; None where its rows leave."""
    tally, declared = result.tally, result.tally.declared
    labelling = _labelling(tally)
    clean, fine = labelling.clean, result.unfolded or result
    index = {label: at for at, label in enumerate(fine.classes.labels)}
    if result.unfolded:
        positive = result.classes.need_positive("Folding")
        named = named_side(declared.positive or declared.negative, clean.find)
        theirs = positive if declared.positive else 1 - positive
        index = {label: theirs if label in named else 1 - theirs for label in index}
        index |= dict.fromkeys(clean.ignored - named, result.size)
    no_answer: dict[Label, int | None] = {None: result.size} if declared.missing == "wrong" else {}
    if declared.unknown == "wrong":
        no_answer |= dict.fromkeys(labelling.unknown_labels, result.size)
    found: dict[str, dict[Label, int | None]] = {}
    for name, meanings in clean.meanings.items():
        known = index | (dict.fromkeys(clean.ignored) if name == ACTUAL else no_answer)
        found[name] = dict(zip(tally.keys[name].labels, map(known.get, meanings), strict=False))
    if CLASS_SCORES in tally.scores:
        columns = map(index.get, clean.score_classes)
        found[CLASS_SCORES] = dict(zip(declared.score_classes, columns, strict=True))
    return found


def _with_groups(result: View) -> View:
    tally = result.tally
    groups = {}
    for name, key in tally.keys.items():
        if is_group(name):
            key = ranged(name, key, tally).key
            present = set(key.labels) - {None}
            ordered = key.order if key.order and present <= set(key.order) else in_order(present)[0]
            indices = {label: index for index, label in enumerate([*ordered, None])}
            moves = np.array([indices[label] for label in key.labels], np.int32)
            groups[name] = Key(list(indices), moves[key.codes], key.order)
    cluster = read_clusters(tally.keys[CLUSTER], tally) if CLUSTER in tally.keys else None
    details = {name_of(name): key for name, key in tally.keys.items() if is_detail(name)}
    if "time" in details:
        from unconfuse.tally.times import read_times

        details["time"] = read_times(details["time"], tally)
    return result._replace(groups=groups, cluster=cluster, details=details)


def _refuse_missing_clusters(result: View) -> None:
    tally, cluster = result.tally, result.cluster
    if not cluster or None not in cluster.labels:
        return
    if rows := result.measures.rows[cluster.codes == cluster.labels.index(None)].sum():
        raise InputError(
            f"{counted(int(rows), 'row has', 'rows have')} no value for "
            f"{tally.origin.describe(CLUSTER)}, so it is not known which belong together.",
            "Give every row its patient, host or other cluster.",
            Culprit(CLUSTER, (None, Text(""), Text("NA"))),
        )


def _refuse_tiny_weights(weight: Floats) -> None:
    if weight[0] < _SMALLEST_WEIGHT and 0 < weight.max() < _SMALLEST_WEIGHT:
        raise InputError(
            f"Every weight is under {_SMALLEST_WEIGHT:g}, where their products round to 0.",
            "Divide them by the largest; only their ratios matter.",
        )
