"""A detector's average precision, as COCO defines it.

A formula takes an array of each class's average precision, with a row for each of `IOUS`.
"""

from typing import NamedTuple

import numpy as np

from unconfuse.align.boxes.matching import WithinClasses, falling
from unconfuse.metrics.registry import of_boxes
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, Ints, sorting_order
from unconfuse.tally.boxes import Boxes, BoxSet, ranks
from unconfuse.tally.tally import PREDICTED

IOUS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
#: COCO ranks only this many detections of one class in one image.
MOST_RANKED = 100


@of_boxes("AP50", aliases=("map50", "map_50", "ap_50"))
def ap50(by_iou: Floats) -> Floats:
    """Going down a detector's boxes from the most confident, how precise does the list stay as it
    finds more of the objects, if a box must overlap its object by half?

    Formula: for each class, the mean over the recalls 0, 0.01, ..., 1 of the best precision at that
    recall or more, with boxes matched at an IoU of 0.5; then the mean over the classes
    Undefined: there is no true box
    Misleads: It covers every threshold, so it says little about the one that you will use. A class
    with three objects counts as much as one with thousands.
    Source: Lin and others 2014
    Example: Of two objects, the first box finds one and the second finds nothing. Precision is 1
    at the 51 recalls up to 0.5, and 0 at the other 50: 0.5050.
    """
    found: Floats = by_iou[0]
    return found


@of_boxes("AP (IoU 0.5 to 0.95)", aliases=("map", "map50_95", "ap50_95"))
def coco_ap(by_iou: Floats) -> Floats:
    """How well does a detector find objects, with credit for placing its boxes exactly? Of boxes,
    `ap` means this.

    Formula: the mean of what ap50 computes at each IoU of 0.5, 0.55, ..., 0.95
    Undefined: there is no true box
    Misleads: At the highest IoUs it measures the annotators' habits as much as the detector.
    Source: Lin and others 2014
    Example: One object has one box, at an IoU of 0.72. It is right at five of the ten IoUs: 0.5.
    """
    found: Floats = by_iou.mean(axis=0)
    return found


class Ranked(NamedTuple):
    """A detector's boxes by class, most confident first, and what each is at each of `IOUS`."""

    image: Codes
    label: Codes
    #: For each IoU, the indices of the boxes that are right, and of those on crowds. Both rise.
    right: list[Ints]
    on_crowds: list[Ints]
    #: How many boxes were past `MOST_RANKED`, and so are not here.
    unranked: int

    @classmethod
    def of(cls, boxes: BoxSet) -> "Ranked":
        """Of the set's one detector. It is computed once."""
        if "ranked" not in boxes.computed:
            boxes.computed["ranked"] = _ranked(boxes)
        ranked: Ranked = boxes.computed["ranked"]
        return ranked


def _ranked(boxes: BoxSet) -> Ranked:
    every, size = boxes.detections[PREDICTED], len(boxes.classes)
    # COCO breaks ties by the image's id, and then by the order in which the boxes were given.
    order = sorting_order(ranks(boxes.images)[every.image], len(boxes.images))
    order = order[falling(every.score[order])]
    order = order[sorting_order(every.label[order], size)]
    order = order[_is_among_first(every, order, len(boxes.images), size)]
    rank = np.full(len(every.image), -1)
    rank[order] = np.arange(len(order))
    # Boxes are matched in their own order, in which those of one image lie together in memory.
    unranked = len(rank) - len(order)
    found, rank = (every.take(rank >= 0), rank[rank >= 0]) if unranked else (every, rank)
    matching = WithinClasses(found, boxes.truth, boxes.crowds, size, IOUS[0])
    each = [[np.sort(rank[some]) for some in matching.at(iou)] for iou in IOUS]
    right, on_crowds = map(list, zip(*each, strict=True))
    return Ranked(every.image[order], every.label[order], right, on_crowds, unranked)


def _is_among_first(every: Boxes, order: Ints, images: int, size: int) -> Bools | slice:
    if np.bincount(every.image).max(initial=0) <= MOST_RANKED:
        return slice(None)
    key = (every.image * np.int64(size) + every.label)[order]
    grouped = sorting_order(key, images * size)
    key = key[grouped]
    is_kept = np.ones(len(key), bool)
    is_kept[grouped[MOST_RANKED:]] = key[MOST_RANKED:] != key[:-MOST_RANKED]
    return is_kept


def average_precisions(boxes: BoxSet, images: Array | None = None) -> Floats:
    """For each of `IOUS` and each class, which is NaN where it has no object.

    `images` marks those that count, if not all do.
    """
    ranked, size = Ranked.of(boxes), len(boxes.classes)
    is_counted = np.ones(len(ranked.image), bool) if images is None else images[ranked.image]
    truth = boxes.truth.label if images is None else boxes.truth.label[images[boxes.truth.image]]
    objects, starts = np.bincount(truth, minlength=size), ranked.label.searchsorted(np.arange(size))
    before = np.append(0, is_counted.cumsum())
    result = np.empty((len(IOUS), size))
    for row, right, on_crowds in zip(result, ranked.right, ranked.on_crowds, strict=True):
        right, on_crowds = right[is_counted[right]], on_crowds[is_counted[on_crowds]]
        label = ranked.label[right]
        # Precision is at its best at a box that is right, so only those need a look.
        found = np.arange(1, len(right) + 1) - right.searchsorted(starts)[label]
        earlier = before[starts] - on_crowds.searchsorted(starts)
        listed = before[right + 1] - on_crowds.searchsorted(right) - earlier[label]
        reached = RECALLS.searchsorted(found / objects[label], "right") - 1
        best = np.zeros(size * len(RECALLS))
        np.maximum.at(best, label * len(RECALLS) + reached, found / listed)
        row[:] = np.maximum.accumulate(best.reshape(size, -1)[:, ::-1], axis=1).mean(axis=1)
    result[:, objects == 0] = np.nan
    return result
