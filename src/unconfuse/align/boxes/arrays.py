"""Arrays or tensors for each image, as torchmetrics takes them: boxes, labels and scores."""

import sys
from collections.abc import Mapping, Sequence
from itertools import compress, repeat
from operator import attrgetter, contains, eq, itemgetter
from typing import Any

import numpy as np

from unconfuse.align.boxes.checks import checked_boxes, coded, refuse
from unconfuse.count.arrays.columns import as_column
from unconfuse.count.arrays.objects import library_of
from unconfuse.errors import InputError, counted
from unconfuse.tally.arrays import Array
from unconfuse.tally.boxes import Boxes, BoxSet
from unconfuse.tally.codings import mixed_types
from unconfuse.tally.labels import Label, plain

_FORM = "a dict for each image, with 'boxes' and 'labels', and for detections 'scores'"


def box_set(
    truth: Sequence[Any],
    detections: Mapping[str, tuple[Sequence[Any], str]],
    box_format: str,
    columns: Mapping[str, Any],
) -> BoxSet:
    """Images pair by their position. Each detector's list comes with what messages call it."""
    classes: dict[Label, int] = {}
    boxes = _boxes(truth, "truth", box_format, classes, scored=False)
    found = {}
    for key, (images, title) in detections.items():
        _refuse_other_length(images, title, truth, "For an image with none, pass empty arrays.")
        found[key] = _boxes(images, title, box_format, classes, scored=True)
    if fault := mixed_types(classes.keys()):
        raise InputError(fault.cause, fault.remedy)
    is_crowd = np.zeros(len(boxes.image), bool)
    if any(map(contains, truth, repeat("iscrowd"))):
        sizes = np.bincount(boxes.image, minlength=len(truth)).tolist()
        flags = [
            {"iscrowd": image.get("iscrowd", np.zeros(size))}
            for image, size in zip(truth, sizes, strict=True)
        ]
        is_crowd = _numbers(_column(flags, "iscrowd", "truth", sizes)[0], "iscrowd", "truth") != 0
    values = {}
    for key, (column, title) in columns.items():
        own = coded(as_column(column, title), title)
        _refuse_other_length(own.codes, title, truth, "Give one value for each image.")
        values[key] = [own.labels[code] for code in own.codes.tolist()]
    crowds, boxes = boxes.take(is_crowd), boxes.take(~is_crowd)
    return BoxSet(range(len(truth)), list(classes), boxes, crowds, found, values, numbered=True)


def _refuse_other_length(items: Any, title: str, truth: Sequence[Any], remedy: str) -> None:
    if len(items) != len(truth):
        raise InputError(
            f"truth has {counted(len(truth), 'image')}, and {title} has {len(items):,}.", remedy
        )


def _boxes(
    images: Sequence[Any], title: str, box_format: str, classes: dict[Label, int], *, scored: bool
) -> Boxes:
    """The boxes of all images. Labels that `classes` lacks are added to it."""
    numbers, sizes = _column(images, "boxes", title)
    image = np.arange(len(sizes)).repeat(sizes)

    def location(at: int) -> str:
        return f"box {at - sum(sizes[: image[at]])} of {title}[{image[at]}]"

    key = coded(_column(images, "labels", title, sizes)[0], f"the labels of {title}")
    is_faulty = [one is None or isinstance(one, float) for one in map(plain, key.labels)]
    if any(is_faulty):
        remedy = "Give every box its class, as a whole number or a name."
        refuse(np.array(is_faulty)[key.codes], "a missing or fractional label", location, remedy)
    moves = np.array([classes.setdefault(label, len(classes)) for label in key.labels], np.intp)
    numbers = _numbers(numbers.reshape(-1, 4), "boxes", title)
    score = None
    if scored:
        score = _numbers(_column(images, "scores", title, sizes)[0], "scores", title)
    return checked_boxes(image, moves.take(key.codes), numbers, score, box_format, location)


def _parts(images: Sequence[Any], field: str, title: str) -> list[Any]:
    """Each image's values of a field: all arrays, or all tensors on one device."""
    are_dicts = all(issubclass(kind, Mapping) for kind in set(map(type, images)))
    if not (are_dicts and all(map(contains, images, repeat(field)))):
        at = [isinstance(image, Mapping) and field in image for image in images].index(False)
        raise InputError(f"{title}[{at}] has no {field!r}.", f"Pass the truth first, and {_FORM}.")
    parts = list(map(itemgetter(field), images))
    kinds = set(map(type, parts))
    if kinds <= {np.ndarray}:
        return parts
    is_torch = len(kinds) == 1 and library_of(parts[0]) == "torch"
    if is_torch and len(set(map(attrgetter("device"), parts))) == 1:
        return parts
    return [np.asarray(as_column(one, f"{title}[{at}][{field!r}]")) for at, one in enumerate(parts)]


def _column(
    images: Sequence[Any], field: str, title: str, sizes: list[int] | None = None
) -> tuple[Array, list[int]]:
    """A field's values in all images, and how many each has. Without `sizes`, they are boxes."""
    parts = _parts(images, field, title)
    shapes = list(map(attrgetter("shape"), parts))
    each = (4,) if sizes is None else ()
    # An empty array may have any shape and type, which must not become those of the whole.
    lengths = {
        shape: 0 if 0 in shape else shape[0] if shape and shape[1:] == each else -1
        for shape in set(shapes)
    }
    own = list(map(lengths.__getitem__, shapes))
    if sizes is None and -1 in own:
        raise InputError(
            f"{title}[{own.index(-1)}]['boxes'] has the shape {tuple(shapes[own.index(-1)])}.",
            "Pass a row of four numbers for each box.",
        )
    if sizes is not None and own != sizes:
        at = list(map(eq, own, sizes)).index(False)
        raise InputError(
            f"{title}[{at}] has {counted(sizes[at], 'box', 'boxes')}, and its {field!r} has the "
            f"shape {tuple(shapes[at])}.",
            "Pass one value for each box.",
        )
    if not (filled := list(compress(parts, own))):
        return np.empty(0), own
    join = np.concatenate if type(filled[0]) is np.ndarray else sys.modules["torch"].cat
    return as_column(join(filled), title), own


def _numbers(values: Array, field: str, title: str) -> Array:
    try:
        return values if values.dtype.kind in "biuf" else values.astype(float)
    except (ValueError, TypeError):
        raise InputError(
            f"The {field!r} of {title} are not all numbers.", "Pass numbers."
        ) from None
