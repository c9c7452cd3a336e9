"""Arrays or tensors for each image, as torchmetrics takes them: boxes, labels and scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from unconfuse.align.boxes.checks import checked_boxes, coded, refuse
from unconfuse.count.arrays.columns import as_column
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
    if any("iscrowd" in image for image in truth):
        sizes = np.bincount(boxes.image, minlength=len(truth)).tolist()
        flags = [
            {"iscrowd": image.get("iscrowd", np.zeros(size))}
            for image, size in zip(truth, sizes, strict=True)
        ]
        is_crowd = _numbers(_flat(flags, "iscrowd", "truth", sizes), "iscrowd", "truth") != 0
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
    parts = _parts(images, "boxes", title)
    for at, part in enumerate(parts):
        if part.size and part.shape[1:] != (4,):
            raise InputError(
                f"{title}[{at}]['boxes'] has the shape {part.shape}.",
                "Pass a row of four numbers for each box.",
            )
    sizes = [part.size // 4 for part in parts]
    image = np.arange(len(sizes)).repeat(sizes)

    def place(at: int) -> str:
        return f"box {at - sum(sizes[: image[at]])} of {title}[{image[at]}]"

    key = coded(_flat(images, "labels", title, sizes), f"the labels of {title}")
    is_faulty = [one is None or isinstance(one, float) for one in map(plain, key.labels)]
    if any(is_faulty):
        remedy = "Give every box its class, as a whole number or a name."
        refuse(np.array(is_faulty)[key.codes], "a missing or fractional label", place, remedy)
    moves = np.array([classes.setdefault(label, len(classes)) for label in key.labels], np.intp)
    numbers = _numbers(_stacked(parts).reshape(-1, 4), "boxes", title)
    score = _numbers(_flat(images, "scores", title, sizes), "scores", title) if scored else None
    return checked_boxes(image, moves.take(key.codes), numbers, score, box_format, place)


def _parts(images: Sequence[Any], field: str, title: str) -> list[Array]:
    parts = []
    for at, image in enumerate(images):
        if not (type(image) is dict or isinstance(image, Mapping)) or field not in image:
            raise InputError(
                f"{title}[{at}] has no {field!r}.", f"Pass the truth first, and {_FORM}."
            )
        part = image[field]
        if type(part) is not np.ndarray:
            part = np.asarray(as_column(part, f"{title}[{at}][{field!r}]"))
        parts.append(part)
    return parts


def _flat(images: Sequence[Any], field: str, title: str, sizes: Sequence[int]) -> Array:
    """A field that has one value for each box."""
    parts = _parts(images, field, title)
    for at, (part, size) in enumerate(zip(parts, sizes, strict=True)):
        if part.shape != (size,) and (part.size or size):
            raise InputError(
                f"{title}[{at}] has {counted(size, 'box', 'boxes')}, and its {field!r} has the "
                f"shape {part.shape}.",
                "Pass one value for each box.",
            )
    return _stacked(parts)


def _stacked(parts: Sequence[Array]) -> Array:
    # An empty array has any type and shape, which must not become those of the whole.
    filled = [part for part in parts if part.size]
    return np.concatenate(filled) if filled else np.empty(0)


def _numbers(values: Array, field: str, title: str) -> Array:
    try:
        return values if values.dtype.kind in "biuf" else values.astype(float)
    except (ValueError, TypeError):
        raise InputError(
            f"The {field!r} of {title} are not all numbers.", "Pass numbers."
        ) from None
