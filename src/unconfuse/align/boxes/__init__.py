"""Object detection: boxes become (actual, predicted) rows by their overlap.

`coco.py`, `yolo.py` and `arrays.py` each read one kind of input into a `BoxSet`. `matching.py`
pairs its boxes, and `rows.py` makes the tally of the pairs, with each image as a cluster.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from unconfuse.files.options import ReadOptions
from unconfuse.output import PathLike

if TYPE_CHECKING:
    from unconfuse.align import Aligned

_JSON = r"(?i)\.json(\.\w+)?$"


def takes(paths: Sequence[PathLike], wanted: ReadOptions) -> bool:
    """Whether the files hold boxes, as COCO's JSON or as folders of YOLO's text files."""
    # Either side may tell, so that reading can say what is amiss with the other.
    for path in map(os.path.expanduser, [wanted.options["truth"], *paths[:1]]):
        is_likely = "iou" in wanted.options or re.search(_JSON, path)
        if os.path.isdir(path) or (os.path.isfile(path) and is_likely):
            from unconfuse.align.boxes.reading import holds_boxes

            if holds_boxes(path, wanted):
                return True
    return False


@contextmanager
def read(paths: Sequence[PathLike], wanted: ReadOptions) -> Iterator["Aligned"]:
    """The detections in `paths` against the option `truth`. To compare, each is a detector."""
    from unconfuse.align.boxes.reading import named_detectors, read_boxes

    files = [os.fspath(path) for path in paths]
    yield read_boxes(wanted.options["truth"], named_detectors(files, wanted), wanted)
