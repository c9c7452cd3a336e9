"""A frame's column that is named as a count, which is treated as a file's is."""

from typing import Any

import numpy as np

from unconfuse.count.arrays.objects import column_names
from unconfuse.count.frames import count_request, is_lazy
from unconfuse.count.request import Request
from unconfuse.count.tables.histograms import would_repeat
from unconfuse.errors import InputError, option, quoted
from unconfuse.files import headings
from unconfuse.tally.tally import ACTUAL, Origin, Tally, detail_key, is_prediction

#: A frame with more rows, or with more columns that have no part, is no histogram.
_MOST_BINS, _MOST_SPARE = 20_000, 4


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
    spare = [name for name in names if isinstance(name, str) and name not in used]
    if len(tally.scores) == 1 and request.weights is None and 0 < len(spare) <= _MOST_SPARE:
        _refuse_histogram(request, data, tally, spare)
    return request, tally


def _refuse_histogram(request: Request, data: Any, tally: Tally, spare: list[str]) -> None:
    """Coarse scores that never repeat within a class, beside whole numbers, are a histogram."""
    (scores,), rows = tally.scores.values(), tally.measures.rows
    if scores.ndim > 1 or rows.sum() > _MOST_BINS:
        return
    if not would_repeat(scores.repeat(rows), np.bincount(tally.keys[ACTUAL].codes, rows)):
        return
    repeats = tally.compact().measures.rows.max() > 1
    if repeats and (len(spare) == 1 or is_lazy(data)):
        return
    for name in spare:
        try:
            if headings.is_index(name) or (
                repeats and _repeats_at_sites(request, data, set(spare) - {name})
            ):
                continue
            cases = count_request(request._replace(counts=name), data).measures.rows
        except InputError:
            # It does not hold whole numbers.
            continue
        if cases.max(initial=0) > 1 and not (repeats and cases.sum() <= rows.sum()):
            raise InputError(
                f"The column {quoted(name)} may say how many cases a row stands for. No score "
                "repeats within a class, as in a histogram.",
                f"Pass {option('counts', name)}, or {option('counts', '')} if each row is a case.",
            )


def _repeats_at_sites(request: Request, data: Any, others: set[str]) -> bool:
    """Whether a score comes twice in one class even at one site, as any column of few values is."""
    # As groups, numbers would be cut into ranges, and so look like sites.
    sites = {detail_key(name): name for name in others}
    tally = count_request(request._replace(keys={**sites, **request.keys}), data)
    rows = tally.measures.rows.sum()
    few = {
        name: key
        for name, key in tally.keys.items()
        if name in request.keys or 2 * len(key.labels) <= rows
    }
    return bool(tally._replace(keys=few).compact().measures.rows.max() > 1)


def _has_repeats(tally: Tally) -> bool:
    keys = {name: key for name, key in tally.keys.items() if name == ACTUAL or is_prediction(name)}
    return bool((tally._replace(keys=keys).compact().measures.rows > 1).any())
