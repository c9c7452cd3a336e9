"""Files whose rows must be paired: predictions with their truth, and one model with another.

    with read_rows(paths, wanted) as reading:
        tally = reading.tally

Files that need no pairing are pooled, as `read_files` pools them.
"""

from collections.abc import Sequence

from unconfuse.errors import InputError, either, option_name
from unconfuse.files.database import Engine
from unconfuse.files.options import ReadOptions
from unconfuse.files.reading import Reading, read_files
from unconfuse.output import PathLike


def read_rows(paths: Sequence[PathLike], wanted: ReadOptions, *, pooled: bool = False) -> Reading:
    """Opens files, and joins them as `truth`, `on` and `model` ask, or as a comparison needs."""
    return read_files(paths, wanted, pooled=pooled, reader=_reading)


def _reading(engine: Engine, files: Sequence[str], wanted: ReadOptions, pooled: bool) -> Reading:
    options, is_comparison = wanted.options, wanted.purpose == "compare"
    if "model" in options and not is_comparison:
        command = wanted.command.replace(f" {wanted.purpose} ", " compare ", 1)
        raise InputError(
            f"{option_name('model')} names several models, and one is judged here.",
            either(command=f"Compare them:\n  {command}", python="Use uc.read."),
        )
    if "iou" in options:
        raise InputError(
            f"{option_name('iou')} is for boxes, and these files hold none.",
            "Leave it out, or name COCO's JSON files or folders of YOLO's text files.",
        )
    if options.keys().isdisjoint(("truth", "on", "model")) and not (is_comparison and files[1:]):
        return Reading(engine, files, wanted, pooled)
    from unconfuse.align.join.files import Files

    return Files(engine, files, wanted, pooled).reading()
