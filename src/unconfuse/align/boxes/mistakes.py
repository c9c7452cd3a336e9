"""Writing out a detector's mistakes, so that a user can go and look at the images."""

import numpy as np

from unconfuse.align.aligned_table import plan_of_aligned
from unconfuse.align.boxes.matching import KINDS
from unconfuse.align.boxes.rows import keys_of, picked, rows_of
from unconfuse.files.database import Engine
from unconfuse.files.export_errors import write_mistakes
from unconfuse.files.options import ReadOptions
from unconfuse.output import PathLike
from unconfuse.tally.arrays import Array, Ints
from unconfuse.tally.boxes import Boxes
from unconfuse.tally.tally import PREDICTED, SCORE, Key, Tally, name_of
from unconfuse.tally.view import View

_SIDES = ("left", "top", "width", "height")
# Turning corners into sizes leaves rounding in the last digits.
_DECIMALS = 8


def write_boxes(tally: Tally, view: View, path: PathLike, wanted: ReadOptions) -> None:
    """A row's `source_row` is its image's position in the truth, from 1."""
    assert tally.boxes
    boxes, rows = tally.boxes, rows_of(tally.boxes)

    def sides(some: Boxes, indices: Ints, heading: str) -> dict[str, Array]:
        return {
            heading.format(side): picked(numbers, indices, np.nan).round(_DECIMALS)
            for side, numbers in zip(_SIDES, some.xywh.T, strict=True)
        }

    carried: dict[str, Key | Array] = {"image": Key(boxes.images, rows.image)}
    carried |= sides(boxes.truth, rows.truth, "true_{}")
    for key, (found, iou, kind) in rows.answers.items():
        is_missed = (found < 0) & (rows.truth >= 0)
        own: dict[str, Key | Array] = {
            "error": Key([*KINDS, None, "missed"], kind + is_missed),
            "score": picked(boxes.detections[key].score, found, np.nan),
            "iou": iou.round(4),
            **sides(boxes.detections[key], found, "{}"),
        }
        ending = "" if key == PREDICTED else f"_{name_of(key)}"
        carried |= {heading + ending: column for heading, column in own.items()}
    for key in boxes.columns:
        column = boxes.column(key)
        carried.setdefault(name_of(key), Key(column.labels, column.codes[rows.image]))
    truth = tally.origin.files[-1].name if tally.origin.files else "truth"
    with Engine() as engine:
        plan = plan_of_aligned(
            engine, truth, rows.image.astype(np.int64) + 1, keys_of(boxes, rows), carried
        )
        if PREDICTED in rows.answers:
            plan = plan._replace(scores={SCORE: list(carried).index("score")})
        write_mistakes([plan], view, path, tally.origin.paths, wanted)
