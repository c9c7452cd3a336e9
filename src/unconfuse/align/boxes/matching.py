"""Matching detections to true boxes as COCO does, for all images at once.

COCO goes down an image's detections from the most confident. Each takes the free true box of its
class that it overlaps most, if their IoU is high enough. Here the pairs that overlap are listed
once, in that order of preference, and a few rounds over the list give the same matches.
"""

from typing import NamedTuple

import numpy as np

from unconfuse.tally.arrays import (
    Array,
    Codes,
    Floats,
    Ints,
    run_starts,
    sorted_with_order,
    sorting_order,
)
from unconfuse.tally.boxes import Boxes
from unconfuse.threads import in_parallel

#: The kinds of false alarm. A detection is of the first kind that fits it.
KINDS = ("wrong class", "duplicate", "poor location", "background")
WRONG_CLASS, DUPLICATE, POOR_LOCATION, BACKGROUND, RIGHT, ON_CROWD = range(6)
#: Under this IoU a detection is not near an object (Hoiem and others 2012).
NEAR = 0.1

# As in COCO, so that rounding does not keep equal boxes from an IoU of 1.
_HIGHEST_IOU = 1 - 1e-10
_PAIRS_A_BLOCK = 1 << 16


class Overlaps(NamedTuple):
    """Indices of a detection and of a true box, and their IoU."""

    detection: Ints
    truth: Ints
    iou: Floats

    def take(self, some: Array) -> "Overlaps":
        """Some of the pairs, by a mask or their indices."""
        indices = some.nonzero()[0] if some.dtype == bool else some
        return Overlaps._make(part.take(indices) for part in self)

    def reaching(self, iou: float) -> "Overlaps":
        """The pairs with at least this IoU."""
        return self.take(self.iou >= min(iou, _HIGHEST_IOU))

    def by_preference(self, score: Floats) -> "Overlaps":
        """Most confident first, then by IoU. The earlier detection and the later box win a tie."""
        order = np.arange(len(self.iou))
        # `overlaps` lists the pairs by detection, and few detections have several to choose from.
        is_first = run_starts(self.detection)
        several = (~(is_first & np.roll(is_first, -1))).nonzero()[0]
        detection, truth, iou = self.take(several)
        order[several] = several[np.lexsort((-truth, -iou, detection))]
        return self.take(order[falling(score[self.detection])])


def falling(score: Floats) -> Ints:
    """A stable order from the highest score down."""
    return sorted_with_order(0.0 - score, stable=True)[1]


def overlaps(
    detections: Boxes, truth: Boxes, least: float, *, classes: int = 0, crowds: bool = False
) -> Overlaps:
    """The pairs in one image whose IoU is at least `least`.

    Given the number of `classes`, only boxes of one class pair. With `crowds`, the IoU is the
    share of the detection that lies in the region.
    """
    if not (len(detections.image) and len(truth.image)):
        return Overlaps(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
    own, theirs = (
        boxes.image * np.int64(classes) + boxes.label if classes else boxes.image
        for boxes in (detections, truth)
    )
    order, starts, sizes = _runs(own, theirs)
    left, top, width, height = truth.xywh.take(order, axis=0).T.copy()
    right, bottom, area = left + width, top + height, width * height

    def overlapping(block: slice) -> Overlaps:
        x, y, w, h = detections.xywh[block].T.copy()
        size = sizes[block]
        found = np.arange(len(size)).repeat(size)
        true = (starts[block] - size.cumsum() + size).repeat(size)
        true += np.arange(len(true))
        across = np.minimum((x + w).take(found), right.take(true))
        across -= np.maximum(x.take(found), left.take(true))
        # Most pairs lie side by side, and need no more work.
        meet = (across > 0).nonzero()[0]
        found, true = found.take(meet), true.take(meet)
        shared = np.minimum((y + h).take(found), bottom.take(true))
        shared -= np.maximum(y.take(found), top.take(true))
        shared *= across.take(meet)
        meet = (shared > 0).nonzero()[0]
        found, true, shared = found.take(meet), true.take(meet), shared.take(meet)
        union = (w * h).take(found)
        if not crowds:
            union = union + area.take(true) - shared
        pairs = Overlaps(found, true, shared / union).reaching(least)
        return Overlaps(pairs.detection + block.start, order.take(pairs.truth), pairs.iou)

    ends = sizes.cumsum()
    cuts = np.searchsorted(ends, np.arange(_PAIRS_A_BLOCK, ends[-1], _PAIRS_A_BLOCK)).tolist()
    blocks = list(map(slice, [0, *cuts], [*cuts, len(sizes)]))
    parts = in_parallel(overlapping, blocks, int(ends[-1]))
    return Overlaps._make(map(np.concatenate, zip(*parts, strict=True)))


def _runs(own: Codes, theirs: Codes) -> tuple[Ints, Ints, Ints]:
    """The order that sorts `theirs`, and for each of `own` the start and size of its run there."""
    bound = int(max(own.max(), theirs.max())) + 1
    order = sorting_order(theirs, bound)
    if bound <= 4 * len(own):
        sizes = np.bincount(theirs, minlength=bound)
        return order, (sizes.cumsum() - sizes).take(own), sizes.take(own)
    ordered = theirs[order]
    starts = ordered.searchsorted(own)
    return order, starts, ordered.searchsorted(own, "right") - starts


def greedy(pairs: Overlaps) -> Overlaps:
    """The pairs that are taken by going down a list and using each box at most once."""
    taken = [pairs.take(np.empty(0, np.intp))]
    if not len(pairs.iou):
        return taken[0]
    first = np.full(pairs.truth.max() + 1, len(pairs.iou))
    is_free, is_seeking = np.ones(len(first), bool), np.ones(pairs.detection.max() + 1, bool)
    while size := len(pairs.iou):
        # A pair that comes first for both of its boxes is taken, whatever becomes of the others.
        indices = np.arange(size)
        first[pairs.truth] = size
        np.minimum.at(first, pairs.truth, indices)
        taken.append(pairs.take(run_starts(pairs.detection) & (first[pairs.truth] == indices)))
        is_seeking[taken[-1].detection] = is_free[taken[-1].truth] = False
        pairs = pairs.take(is_seeking[pairs.detection] & is_free[pairs.truth])
    return Overlaps._make(map(np.concatenate, zip(*taken, strict=True)))


class WithinClasses:
    """COCO's matching of some detections, at any IoU from `least` up."""

    def __init__(
        self, detections: Boxes, truth: Boxes, crowds: Boxes, classes: int, least: float
    ) -> None:
        pairs = overlaps(detections, truth, least, classes=classes)
        self._pairs = pairs.by_preference(detections.score)
        self._on_crowds = overlaps(detections, crowds, least, classes=classes, crowds=True)

    def at(self, iou: float) -> tuple[Ints, Ints]:
        """The indices of the detections that are right, and of the others that are on a crowd."""
        right = greedy(self._pairs.reaching(iou)).detection
        return right, np.setdiff1d(self._on_crowds.reaching(iou).detection, right)


class Matching(NamedTuple):
    """What became of each detection."""

    #: First within classes, and then the leftovers across classes.
    pairs: Overlaps
    #: For each detection: `RIGHT`, `ON_CROWD` or its index in `KINDS`.
    outcome: Codes


def match(detections: Boxes, truth: Boxes, crowds: Boxes, classes: int, iou: float) -> Matching:
    """Matches within each class, sets aside what lies on crowds, and pairs what is left over."""
    near = overlaps(detections, truth, min(iou, NEAR))
    enough = near.reaching(iou).by_preference(detections.score)
    outcome = np.full(len(detections.score), BACKGROUND, np.int8)
    outcome[near.detection] = POOR_LOCATION
    outcome[enough.detection] = DUPLICATE
    outcome[overlaps(detections, crowds, iou, classes=classes, crowds=True).detection] = ON_CROWD

    right = greedy(enough.take(detections.label[enough.detection] == truth.label[enough.truth]))
    outcome[right.detection] = RIGHT
    is_free = np.ones(len(truth.label), bool)
    is_free[right.truth] = False
    wrong = greedy(enough.take((outcome[enough.detection] == DUPLICATE) & is_free[enough.truth]))
    outcome[wrong.detection] = WRONG_CLASS
    return Matching(Overlaps._make(map(np.concatenate, zip(right, wrong, strict=True))), outcome)
