"""From numbers in a stated format to `Boxes`, whatever they were read from."""

from typing import Any

import numpy as np

from unconfuse.count.arrays.masks import whole_coder
from unconfuse.errors import InputError, Locator, counted
from unconfuse.tally.arrays import Array, Bools, Codes
from unconfuse.tally.boxes import Boxes
from unconfuse.tally.tally import Key

FORMATS = {
    "xyxy": "left, top, right and bottom",
    "xywh": "left, top, width and height",
    "cxcywh": "the centre's x and y, width and height",
}


def checked_boxes(
    image: Codes,
    label: Codes,
    numbers: Array,
    score: Array | None,
    box_format: str,
    location: Locator,
) -> Boxes:
    """`numbers` has a row of four for each box, and may be overwritten. The truth has no score."""
    xywh = np.ascontiguousarray(numbers, np.float64)
    # As complex numbers, a corner and a size are each one column, which NumPy goes through faster.
    corner, size = xywh.view(np.complex128).T
    with np.errstate(all="ignore"):
        if box_format == "xyxy":
            size -= corner
        elif box_format == "cxcywh":
            corner -= size / 2
        is_finite = np.isfinite(xywh.sum())
    if not is_finite:
        refuse(
            ~np.isfinite(xywh).all(axis=1),
            "a coordinate that is missing or not finite",
            location,
            "Give every box four numbers.",
        )
    if xywh.min(initial=0) < 0:
        refuse(
            (size.real < 0) | (size.imag < 0),
            "a negative width or height",
            location,
            f"The numbers were read as {FORMATS[box_format]} ({box_format}). Check that they are.",
        )
    score = np.ones(len(image)) if score is None else score.astype(np.float64, copy=False)
    refuse(
        ~np.isfinite(score),
        "a score that is missing or not finite",
        location,
        "Give every detection its confidence.",
    )
    return Boxes(image, label, xywh, score)


def refuse(is_faulty: Bools | np.bool_, fault: str, location: Locator, remedy: str) -> None:
    """Stops if any box has the fault, and says where the first one is."""
    if number := int(np.count_nonzero(is_faulty)):
        raise InputError(
            f"{counted(number, 'box has', 'boxes have')} {fault}. "
            f"{'It is' if number == 1 else 'The first is'} {location(int(is_faulty.argmax()))}.",
            remedy,
        )


def coded(values: Any, title: str) -> Key:
    """A flat column of ids or labels, as codes."""
    if not len(values):
        return Key([], np.empty(0, np.intp))
    coder = whole_coder(values, title)
    key = Key(range(coder.size), coder.codes(slice(0, len(values))).astype(np.intp)).pruned()
    return key.relabelled(coder.labels(np.array(key.labels, np.intp)))
