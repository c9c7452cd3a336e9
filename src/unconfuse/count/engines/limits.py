"""How large a tally an engine may send back, so that the driver cannot fill up with rows."""

from unconfuse.count.arrays.encoders import TooManyLabels
from unconfuse.count.request import Request
from unconfuse.errors import InputError, joined, option, option_name
from unconfuse.tally.labels import MAX_LABELS
from unconfuse.tally.ranges import is_feature
from unconfuse.tally.tally import CLASS_SCORES, Tally

MAX_SCORES = 1_000_000
MAX_CELLS = 10_000_000


def has_raw_scores(request: Request) -> bool:
    return bool(request.scores) and not request.declared.grid


def cell_limit(request: Request, most: int = MAX_CELLS) -> int:
    return MAX_SCORES if has_raw_scores(request) else most


def refuse_excess(cells: int, request: Request, most: int = MAX_CELLS) -> None:
    """`cells` is the number of cells, or a lower bound on it."""
    limit = cell_limit(request, most)
    if cells <= limit:
        return
    titles = joined([request.origin.describe(part) for part in (*request.keys, *request.scores)])
    remedy = "Check that no column holds ids, scores or free text in the place of labels."
    if any(map(is_feature, request.keys)):
        remedy = f"Name fewer {option_name('features')}, or search a sample of the rows."
    elif CLASS_SCORES in request.scores:
        remedy = "Find each row's predicted class in the engine, and count that column."
    elif has_raw_scores(request):
        remedy = (
            f"Pass {option('thresholds', 1001)} to count scores on a fixed grid from 0 to 1, "
            "or a list of your own thresholds. The counts at those thresholds are exact."
        )
    elif request.scores:
        remedy = f"Pass fewer {option_name('thresholds')}."
    raise InputError(
        f"The values of {titles} have more than {limit:,} different combinations, the limit for "
        "rows that are counted in an engine.",
        remedy,
    )


def within_limits(tally: Tally, request: Request) -> Tally:
    refuse_excess(len(tally.measures.rows), request)
    for name, key in tally.keys.items():
        if len(key.labels) > MAX_LABELS:
            raise TooManyLabels().about(request.origin.describe(name))
    return tally
