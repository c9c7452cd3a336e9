"""A spreadsheet's line of sums under rows that are cases."""

from unconfuse.errors import InputError
from unconfuse.tally.arrays import sum_by
from unconfuse.tally.tally import ACTUAL, Tally, is_prediction

_FEWEST_SUMMED = 5


def refuse_sums_as_labels(tally: Tally, file: str) -> None:
    """Under columns of 0 and 1, a spreadsheet's line of sums would be two more classes."""
    for name, key in tally.keys.items():
        if name != ACTUAL and not is_prediction(name):
            continue
        if len(key.labels) != 3:
            return
        sizes = sum_by(key.codes, tally.measures.rows, 3).tolist()
        rows = dict(zip(key.labels, sizes, strict=True))
        if "0" not in rows or rows.get("1", 0) < _FEWEST_SUMMED or rows.get(str(rows["1"])) != 1:
            return
    raise InputError(
        f"One row of {file} holds the sums of its columns of 0 and 1, and is no case.",
        "Delete that row.",
    )
