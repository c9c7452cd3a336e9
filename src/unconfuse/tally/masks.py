"""What is said of rows that were the cells of masks, and so are not independent."""

from unconfuse.errors import joined
from unconfuse.tally.tally import CLUSTER, Tally

_UNCLUSTERED = "the cells of a mask are not independent; pass clusters= with an id for each mask"


def why_no_intervals(tally: Tally) -> str | None:
    """Why no figure has an interval or a p value, if none has."""
    return _UNCLUSTERED if tally.origin.masks and CLUSTER not in tally.keys else None


def mask_notes(tally: Tally) -> tuple[str, ...]:
    """A report's note that arrays were read as masks, if they were."""
    shapes = tally.origin.masks
    if not shapes:
        return ()
    which = (
        f"shape {shapes[0]}"
        if len(shapes) == 1
        else f"shapes such as {joined(list(map(str, shapes)))}"
    )
    note = f"The arrays were read as masks of {which}, and each cell was counted as a row."
    if any(len(shape) == 1 for shape in shapes):
        note += " If each column is a label of its own, use uc.multilabel instead."
    return (note,)
