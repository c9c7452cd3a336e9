"""The boxes behind a detector's tally.

Average precision ranks every detection, also those under the threshold, which are no rows. And
boxes that are left over pair differently at each threshold. So such a tally keeps its boxes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from unconfuse.errors import InputError, option_name
from unconfuse.tally.arrays import Array, Codes, Floats, Ints, sorting_order
from unconfuse.tally.labels import Label, in_order
from unconfuse.tally.ranges import as_numbers, ranged
from unconfuse.tally.spelling import read_groups
from unconfuse.tally.tally import CLUSTER, PREDICTED, Key, Tally


class Boxes(NamedTuple):
    """Some boxes, each with the index of its image and of its class in a `BoxSet`."""

    image: Codes
    label: Codes
    #: A row for each box: left, top, width and height.
    xywh: Floats
    #: The confidence, which is 1 for a true box.
    score: Floats

    def take(self, some: Array | slice) -> "Boxes":
        """Some of the boxes, by a slice, a mask or their indices."""
        if isinstance(some, slice):
            return Boxes._make(part[some] for part in self)
        indices = some.nonzero()[0] if some.dtype == bool else some
        return Boxes._make(part.take(indices, axis=0) for part in self)

    @classmethod
    def stacked(cls, parts: Sequence["Boxes"]) -> "Boxes":
        """The boxes of each part, one part after another."""
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class BoxSet:
    """The true boxes of some images and each detector's boxes, with the terms of their matching."""

    #: The ids. Results that were added keep their images apart, so an id may occur twice.
    images: Sequence[Label]
    classes: Sequence[Label]
    truth: Boxes
    #: Regions of many objects. A detection of their class on them is neither right nor wrong.
    crowds: Boxes
    #: By the key of the predictions: `PREDICTED`, or one for each model.
    detections: Mapping[str, Boxes]
    #: By the key of a group or of the cluster: the value of each image.
    columns: Mapping[str, Sequence[Label]] = field(default_factory=dict)
    iou: float = 0.5
    threshold: float = 0.25
    #: Whether the images came without ids, and were numbered from 0.
    numbered: bool = False
    #: What has been computed from these boxes. A changed copy starts without it.
    computed: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def of_model(self, key: str) -> "BoxSet":
        """With one of several detectors, as if it were the only one."""
        return replace(self, detections={PREDICTED: self.detections[key]})

    def column(self, key: str) -> Key:
        """A group or the cluster, with a cell for each image. By default, an image is a cluster."""
        values = self.columns.get(key, self.images)
        return Key(values, np.arange(len(values))).relabelled(values)

    def with_classes(self, meanings: Sequence[Label], classes: Sequence[Label]) -> "BoxSet":
        """With a meaning in the place of each class, coded by its index in `classes`."""
        index = {label: at for at, label in enumerate(classes)}
        moves = np.array([index[label] for label in meanings], np.intp)
        if np.array_equal(moves, np.arange(len(moves))):
            return replace(self, classes=classes)

        def moved(boxes: Boxes) -> Boxes:
            return boxes._replace(label=moves[boxes.label])

        detections = {key: moved(boxes) for key, boxes in self.detections.items()}
        truth, crowds = moved(self.truth), moved(self.crowds)
        return replace(self, classes=classes, truth=truth, crowds=crowds, detections=detections)

    def split(self, parts: Ints, size: int) -> Iterator["BoxSet"]:
        """The set of each part below `size`, given the part that each image belongs to."""

        def runs(codes: Ints) -> list[Ints]:
            order = sorting_order(codes, size + 1)
            ends = np.bincount(codes, minlength=size)[:size].cumsum().tolist()
            return [order[start:end] for start, end in pairwise([0, *ends])]

        every = [self.truth, self.crowds, *self.detections.values()]
        moves = np.zeros(len(self.images), np.intp)
        each = zip(runs(parts), *(runs(parts[boxes.image]) for boxes in every), strict=True)
        for images, *indices in each:
            moves[images], kept = np.arange(len(images)), images.tolist()
            truth, crowds, *detections = (
                some._replace(image=moves[some.image]) for some in map(Boxes.take, every, indices)
            )
            yield replace(
                self,
                images=[self.images[at] for at in kept],
                truth=truth,
                crowds=crowds,
                detections=dict(zip(self.detections, detections, strict=True)),
                columns={key: [own[at] for at in kept] for key, own in self.columns.items()},
                numbered=False,
            )


def ranks(ids: Sequence[Label]) -> Ints:
    """Each id's index among the different ones. As in COCO, texts go by their code points."""
    are_texts = all(isinstance(one, str) for one in ids)
    ordered = sorted(set(ids), key=str) if are_texts else in_order(set(ids))[0]
    rank = {one: at for at, one in enumerate(ordered)}
    return np.array([rank[one] for one in ids], np.int64)


def _image_groups(tally: Tally, key: str) -> list[Label]:
    """Each image's group, which for a quantity is the range that the rows were given."""
    assert tally.boxes
    column = read_groups(tally.boxes.column(key), tally)
    labels, (titles, edges) = list(column.labels), ranged(key, tally.keys[key], tally)
    if edges:
        numbers = as_numbers(labels, from_text=True)
        indices = np.searchsorted(np.array(edges[1:-1], float), numbers, "right")
        for at in np.flatnonzero(~np.isnan(numbers)).tolist():
            labels[at] = titles.labels[indices[at]]
    return [labels[at] for at in column.codes.tolist()]


def group_tallies(
    tally: Tally, keys: Sequence[str], groups: Sequence[tuple[Label, ...]]
) -> Iterator[Tally]:
    """The tally with only the boxes of each crossed group in turn. Its cells stay as they are."""
    assert tally.boxes
    values = zip(*(_image_groups(tally, key) for key in keys), strict=True)
    index = {group: at for at, group in enumerate(groups)}
    parts = np.array([index.get(group, len(groups)) for group in values])
    return (tally._replace(boxes=boxes) for boxes in tally.boxes.split(parts, len(groups)))


def added_boxes(tallies: Sequence[Tally]) -> tuple[list[Tally], BoxSet]:
    """All the tallies' boxes, and the tallies with their numbered images numbered on."""
    parts = [tally.boxes for tally in tallies if tally.boxes]
    for keyword in ("iou", "threshold"):
        if len(values := dict.fromkeys(getattr(part, keyword) for part in parts)) > 1:
            raise InputError(
                f"These results cannot be added: they differ in {option_name(keyword)} "
                f"({' against '.join(map(repr, values))}).",
                "Count both with the same options.",
            )
    if len({CLUSTER in part.columns for part in parts}) > 1:
        raise InputError(
            "These results cannot be added: one has clusters of images, and another does not.",
            "Count both with the same options.",
        )
    classes = list(dict.fromkeys(label for part in parts for label in part.classes))
    parts = [part.with_classes(part.classes, classes) for part in parts]
    images: list[Label] = []
    starts, renumbered = [], []
    for tally, part in zip(tallies, parts, strict=True):
        starts.append(start := len(images))
        images += range(start, start + len(part.images)) if part.numbered else part.images
        if part.numbered and CLUSTER not in part.columns:
            key, moves = tally.keys[CLUSTER], dict(zip(part.images, images[start:], strict=True))
            key = key.relabelled([moves[image] for image in key.labels])
            tally = tally._replace(keys={**tally.keys, CLUSTER: key})
        renumbered.append(tally)

    def stacked(each: Sequence[Boxes]) -> Boxes:
        pairs = zip(each, starts, strict=True)
        return Boxes.stacked([boxes._replace(image=boxes.image + start) for boxes, start in pairs])

    first = parts[0]
    return renumbered, replace(
        first,
        images=images,
        truth=stacked([part.truth for part in parts]),
        crowds=stacked([part.crowds for part in parts]),
        detections={
            key: stacked([one.detections[key] for one in parts]) for key in first.detections
        },
        columns={
            key: [value for part in parts for value in part.columns[key]]
            for key in first.columns
            if all(key in part.columns for part in parts)
        },
        numbered=all(part.numbered for part in parts),
    )
