"""From a set of boxes to ordinary rows: one for each object, and one for each spurious box."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unconfuse.align.boxes.matching import KINDS, ON_CROWD, RIGHT, WRONG_CLASS, match
from unconfuse.errors import InputError, option, option_name
from unconfuse.tally.arrays import Array, Codes, Floats, Ints
from unconfuse.tally.boxes import BoxSet
from unconfuse.tally.clean import CleanLabels
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import NOTHING
from unconfuse.tally.tally import (
    ACTUAL,
    CLUSTER,
    Key,
    LeftOut,
    Measures,
    Origin,
    Tally,
    detail_key,
    is_group,
)

#: The detail that gives the kind of a spurious box, and None in any other row.
ALARM = "false alarm"


class Answers(NamedTuple):
    """One detector's part in each row."""

    #: The index of its detection, or -1.
    detection: Ints
    #: With the row's true box, or NaN.
    iou: Floats
    #: The index in `KINDS` of a false alarm, and otherwise `RIGHT`.
    kind: Codes


class Rows(NamedTuple):
    """The objects in their order, then each detector's spurious boxes."""

    image: Codes
    #: The index of the true box, or -1.
    truth: Ints
    answers: dict[str, Answers]
    #: How many detections lie on crowds, and so are no rows.
    on_crowds: int


def rows_of(boxes: BoxSet) -> Rows:
    """Matches each detector's boxes that reach the threshold."""
    images, matched, on_crowds = [boxes.truth.image], {}, 0
    for key, every in boxes.detections.items():
        kept = (every.score >= boxes.threshold).nonzero()[0]
        pairs, outcome = match(
            every.take(kept), boxes.truth, boxes.crowds, len(boxes.classes), boxes.iou
        )
        spurious = ((outcome > WRONG_CLASS) & (outcome < RIGHT)).nonzero()[0]
        rows = np.append(pairs.truth, sum(map(len, images)) + np.arange(len(spurious)))
        counted = np.append(pairs.detection, spurious)
        matched[key] = rows, kept[counted], pairs.iou, outcome[counted]
        images.append(every.image[kept[spurious]])
        on_crowds += int(np.count_nonzero(outcome == ON_CROWD))
    image = np.concatenate(images)

    def spread(rows: Array, values: Array, elsewhere: float) -> Array:
        column = np.full(len(image), elsewhere, values.dtype)
        column[rows[: len(values)]] = values
        return column

    answers = {
        key: Answers(spread(rows, found, -1), spread(rows, iou, np.nan), spread(rows, kind, RIGHT))
        for key, (rows, found, iou, kind) in matched.items()
    }
    objects = np.arange(len(boxes.truth.image))
    return Rows(image, spread(objects, objects, -1), answers, on_crowds)


def picked(values: Array, indices: Ints, elsewhere: float) -> Array:
    """The values at some indices, where -1 stands for none."""
    column = np.full(len(indices), elsewhere, values.dtype)
    rows = (indices >= 0).nonzero()[0]
    column[rows] = values[indices[rows]]
    return column


def keys_of(boxes: BoxSet, rows: Rows) -> dict[str, Key]:
    """The keys of a tally, with a cell for each row."""
    labels = [*boxes.classes, NOTHING]

    def classes(label: Codes, indices: Ints) -> Key:
        # The order keeps the label for nothing, also where nothing is missed or spurious.
        return Key(labels, picked(label, indices, len(boxes.classes)), (NOTHING,))

    keys = {ACTUAL: classes(boxes.truth.label, rows.truth)}
    for key, answers in rows.answers.items():
        keys[key] = classes(boxes.detections[key].label, answers.detection)
    for key in (*filter(is_group, boxes.columns), CLUSTER):
        column = boxes.column(key)
        keys[key] = Key(column.labels, column.codes[rows.image])
    kinds = np.minimum.reduce(
        [np.where(rows.truth < 0, answers.kind, RIGHT) for answers in rows.answers.values()]
    )
    keys[detail_key(ALARM)] = Key([*KINDS, None], kinds)
    return keys


def tally_of(boxes: BoxSet, declared: Declared, origin: Origin) -> Tally:
    """The tally of the boxes' rows. Classes are mapped first, since boxes match within them."""
    listed = Key(boxes.classes, np.arange(len(boxes.classes)))
    ones = Measures(np.ones(len(boxes.classes), np.int64))
    clean = CleanLabels(Tally({ACTUAL: listed}, ones, declared=declared, origin=origin))
    meanings = clean.meanings[ACTUAL]
    boxes = boxes.with_classes(meanings, list(dict.fromkeys(meanings)))
    if declared.own_thresholds:
        raise InputError(
            "Detectors are judged at one least confidence, and not each at its own.",
            f"Pass one number, as in {option('threshold', declared.threshold)}.",
        )
    if declared.threshold is not None:
        boxes = replace(boxes, threshold=float(declared.threshold))

    rows = rows_of(boxes)
    if not len(rows.image):
        raise InputError(
            f"There is no true box, and no detection with a score of {boxes.threshold:g} or more "
            "outside a crowd.",
            f"Check the truth, or lower {option_name('threshold')}.",
        )

    return Tally(
        keys_of(boxes, rows),
        Measures(np.ones(len(rows.image), np.int64)),
        declared=declared._replace(relabel=(), threshold=None),
        origin=origin.plus(Origin(notes=clean.notes)),
        left_out=LeftOut(ignored=rows.on_crowds),
        boxes=boxes,
    ).compact()


def realigned(tally: Tally) -> Tally:
    """A tally of boxes made anew, under what has since been declared and with the keys it has."""
    assert tally.boxes
    columns = {key: own for key, own in tally.boxes.columns.items() if key in tally.keys}
    detections = {key: own for key, own in tally.boxes.detections.items() if key in tally.keys}
    boxes = replace(tally.boxes, columns=columns, detections=detections)
    return tally_of(boxes, tally.declared, tally.origin)
