"""Counting a score: the rows of each combination of labels are sorted by it."""

from collections.abc import Sequence
from itertools import accumulate
from math import prod

import numpy as np

from unconfuse.count.arrays.encoders import BLOCK, Coder
from unconfuse.count.arrays.kernels import (
    CountedCells,
    code_type,
    joint_codes,
    row_measures,
    run_cells,
)
from unconfuse.tally.arrays import (
    Array,
    Bools,
    Codes,
    Floats,
    run_starts,
    sorted_with_order,
    sorting_order,
)
from unconfuse.tally.tally import Measures, refuse_overflow
from unconfuse.threads import blocks, in_parallel, shares


def count_scores(
    coders: Sequence[Coder], scores: Floats, counts: Array | None, weights: Array | None
) -> tuple[CountedCells, Codes, Floats]:
    """The distinct scores of each combination of labels, in rising order.

    Returns the combinations with the measures of every score, how many scores each has, and
    the scores.
    """
    length, bound = len(scores), prod([coder.size for coder in coders])
    joint = np.empty(length, code_type(bound))
    spare = np.empty_like(joint)
    in_parallel(
        lambda rows: joint_codes(coders, rows, joint[rows], spare[rows]), shares(length), length
    )
    if counts is not None:
        refuse_overflow(counts)
    cells, members = _members(joint, bound)
    if counts is not None and not counts.all():
        members = [
            rows & (counts > 0) if rows.dtype == bool else rows[counts[rows] > 0]
            for rows in members
        ]
    sizes = [int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows) for rows in members]
    spans = list(map(slice, accumulate(sizes, initial=0), accumulate(sizes)))
    # Each combination is sorted where the tally will keep it, since fresh memory is slow.
    values = np.empty(spans[-1].stop, scores.dtype)
    given = counts, weights
    carried = [None if one is None else np.empty(len(values), one.dtype) for one in given]

    def sort(at: int) -> Bools:
        rows, mine = members[at], values[spans[at]]
        _gather(scores, rows, mine)
        if counts is None and weights is None:
            mine.sort()
            return run_starts(mine)
        ordered, order = sorted_with_order(mine)
        mine[:] = ordered
        for column, out in zip(given, carried, strict=True):
            if column is not None and out is not None:
                unsorted = ordered if ordered.dtype == out.dtype else np.empty_like(out[spans[at]])
                _gather(column, rows, unsorted)
                unsorted.take(order, out=out[spans[at]], mode="clip")
        return run_starts(mine)

    def summed(at: int) -> tuple[Array, Measures]:
        mine, first = values[spans[at]], starts[at]
        if counts is None and weights is None:
            return run_cells(mine, first)
        mine, each = mine[first], row_measures(spans[at], *carried)
        return mine, each.summed(first.cumsum() - 1, len(mine))

    starts = in_parallel(sort, range(len(cells)), length)
    if sum(map(np.count_nonzero, starts)) < len(values):
        return _joined(cells, in_parallel(summed, range(len(cells)), length))
    each, filled = row_measures(slice(0, len(values)), *carried), np.array(sizes)
    return (cells[filled > 0], each), filled[filled > 0], values.astype(np.float64, copy=False)


def _members(joint: Codes, bound: int) -> tuple[Codes, list[Array]]:
    """Codes, and the rows of each: a mask where the codes are few, else the rows' indices."""
    if bound <= 4:
        return np.arange(bound), [joint == code for code in range(bound)]
    order = sorting_order(joint, bound)
    starts = run_starts(joint[order]).nonzero()[0]
    return joint[order[starts]], list(np.split(order, starts[1:]))


def _gather(column: Array, rows: Array, out: Array) -> None:
    """Copies some rows to `out`. A mask is read in blocks, so that its indices fit the cache."""
    if rows.dtype != bool:
        column.take(rows, out=out, mode="clip")
        return
    filled = 0
    for block in blocks(slice(0, len(column)), BLOCK):
        chosen = rows[block].nonzero()[0]
        column[block].take(chosen, out=out[filled : filled + len(chosen)], mode="clip")
        filled += len(chosen)


def _joined(
    cells: Codes, parts: Sequence[tuple[Array, Measures]]
) -> tuple[CountedCells, Codes, Floats]:
    sizes = np.array([len(values) for values, _ in parts])
    values = np.concatenate([values for values, _ in parts], dtype=np.float64)
    measures = Measures.stacked([measures for _, measures in parts])
    return (cells[sizes > 0], measures), sizes[sizes > 0], values
