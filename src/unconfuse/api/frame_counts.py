"""A frame's column that is named as a count, which is treated as a file's is."""

from typing import Any

from unconfuse.count.arrays.objects import column_names
from unconfuse.count.frames import count_request
from unconfuse.count.request import Request
from unconfuse.errors import InputError, option, quoted
from unconfuse.files.columns import headings
from unconfuse.tally.tally import ACTUAL, Origin, Tally, is_prediction


def count_frame(request: Request, data: Any) -> tuple[Request, Tally]:
    """The tally, and the request with the count that was found. `counts=''` finds none."""
    if isinstance(request.counts, str) and not request.counts:
        request = request._replace(counts=None)
        return request, count_request(request, data)
    tally = count_request(request, data)
    # Polars warns when a lazy frame is asked for its columns.
    has_schema = hasattr(type(data), "collect_schema")
    names = list(data.collect_schema() if has_schema else column_names(data))
    if request.counts is not None or len(names) >= headings.WIDE:
        return request, tally
    used = [name for name in request.columns().values() if isinstance(name, str)]
    for name in names:
        if not isinstance(name, str) or name in used or not headings.is_count(name, surely=True):
            continue
        with_count = request._replace(counts=name)
        try:
            counted = count_request(with_count, data)
        except InputError:
            # It does not hold whole numbers.
            continue
        if tally.scores or _has_repeats(tally):
            raise InputError(
                f"The column {quoted(name)} may say how many cases a row stands for, or it may be "
                "a feature.",
                f"Pass {option('counts', name)}, or {option('counts', '')} if each row is a case.",
            )
        note = f"Column {quoted(name)} was taken as a count of rows: no pair of labels repeats."
        return with_count, counted._replace(origin=counted.origin.plus(Origin(notes=(note,))))
    return request, tally


def _has_repeats(tally: Tally) -> bool:
    keys = {name: key for name, key in tally.keys.items() if name == ACTUAL or is_prediction(name)}
    return bool((tally._replace(keys=keys).compact().measures.rows > 1).any())
