"""Object detection: boxes become (actual, predicted) rows by their overlap.

`coco.py`, `yolo.py` and `arrays.py` each read one kind of input into a `BoxSet`. `matching.py`
pairs its boxes, and `rows.py` makes the tally of the pairs, with each image as a cluster.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from unconfuse.files.options import ReadOptions
from unconfuse.output import PathLike

if TYPE_CHECKING:
    from unconfuse.align import Aligned


def takes(paths: Sequence[PathLike], wanted: ReadOptions) -> bool:
    """Whether the files hold boxes, as COCO's JSON or as folders of YOLO's text files."""
    from unconfuse.align.boxes.reading import are_boxes

    return "iou" in wanted.options or are_boxes(wanted.options["truth"], paths, wanted)


@contextmanager
def read(paths: Sequence[PathLike], wanted: ReadOptions) -> Iterator["Aligned"]:
    """The detections in `paths` against the option `truth`. To compare, each is a detector."""
    from unconfuse.align.boxes.reading import named_detectors, read_boxes

    files = [os.fspath(path) for path in paths]
    yield read_boxes(wanted.options["truth"], named_detectors(files, wanted), wanted)
