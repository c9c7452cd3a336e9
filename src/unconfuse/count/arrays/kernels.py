"""Counting combinations of codes, in blocks that fit the cache, on a few threads."""

from collections.abc import Iterator, Sequence
from copy import copy
from math import prod

import numpy as np

from unconfuse.count.arrays.encoders import BLOCK, Coder
from unconfuse.tally.arrays import (
    Array,
    Bools,
    Codes,
    distinct,
    run_starts,
)
from unconfuse.tally.tally import Measures, refuse_overflow
from unconfuse.threads import blocks, in_parallel, shares

#: Joint codes that occur, and the measures of each.
CountedCells = tuple[Codes, Measures]

_ONE = np.int64(1).tobytes()
_BATCH = 1 << 19
_SORTED_BYTES = 14_000_000
_LARGEST_TABLE = 1 << 17
#: With more codes than this, a table of their pairs would not fit the cache.
_LARGEST_PAIRED = 512
#: The mean length from which runs of equal rows are quicker to count than the rows.
_SHORTEST_RUN = 10
_STRETCH = 1 << 11


def row_measures(rows: slice, counts: Array | None, weights: Array | None) -> Measures:
    """Each row as a cell of its own."""
    count = _ones(rows.stop - rows.start) if counts is None else counts[rows]
    if weights is None:
        return Measures(count)
    weight = weights[rows].astype(np.float64, copy=False)
    total = weight if counts is None else weight * count
    return Measures(count, total, total * weight)


def _ones(length: int) -> Array:
    """Read-only, and all at one address, so they take no memory."""
    return np.ndarray((length,), np.int64, _ONE, strides=(0,))


def joint_codes(coders: Sequence[Coder], rows: slice, out: Codes, spare: Codes) -> Codes:
    """One code for each row's labels, in `out`, whose type is the narrowest that holds them."""
    length = rows.stop - rows.start
    out, spare = out[:length], spare[:length]
    for index, coder in enumerate(coders):
        target = spare if index else out
        # A block is checked and then narrowed, and stays in the cache in between.
        for block in blocks(rows, BLOCK * max(8 // coder.values[:1].nbytes, 1)):
            target[block.start - rows.start : block.stop - rows.start] = coder.codes(block)
        if index and coder.size > 1:
            # A factor too wide for the type only ever meets zeros.
            out *= coder.size % 256**out.itemsize
            out += spare
    return out


def code_type(bound: int) -> type[np.integer]:
    if bound <= 1 << 16:
        return np.uint8 if bound <= 1 << 8 else np.uint16
    return np.uint32 if bound <= 1 << 32 else np.int64


def count_cells(
    coders: Sequence[Coder], counts: Array | None, weights: Array | None
) -> CountedCells:
    length, bound = len(coders[0].values), prod([coder.size for coder in coders])
    plain = counts is None and weights is None
    if length <= BLOCK // 4:
        rows = slice(0, length)
        joint: Array = coders[0].codes(rows).astype(np.intp)
        for coder in coders[1:]:
            joint *= coder.size
            joint += coder.codes(rows)
        if plain and bound <= 4 * length + 4096:
            return _occurring(Measures(np.bincount(joint)))
        return _by_sorting(joint, bound, None if plain else row_measures(rows, counts, weights))

    if counts is not None:
        refuse_overflow(counts)
    if bound > _LARGEST_TABLE:
        parts = in_parallel(
            lambda share: _in_batches(coders, share, bound, counts, weights), shares(length), length
        )
        return _pooled(parts, bound)
    table, *others = in_parallel(
        lambda share: _in_table(coders, share, bound, counts, weights), shares(length), length
    )
    while others:
        for total, part in zip(table, others.pop(), strict=True):
            if total is not None and part is not None:
                total += part
    return _occurring(table)


def _batches(
    coders: Sequence[Coder], share: slice, bound: int, size: int
) -> Iterator[tuple[slice, Codes]]:
    length = min(size, share.stop - share.start)
    out = np.empty(length, code_type(bound))
    step = min(length, _BATCH // out.itemsize)
    spare = np.empty(step, out.dtype)
    for batch in blocks(share, size):
        for rows in blocks(batch, step):
            joint_codes(coders, rows, out[rows.start - batch.start :], spare)
        yield batch, out[: batch.stop - batch.start]


def _in_table(
    coders: Sequence[Coder], share: slice, bound: int, counts: Array | None, weights: Array | None
) -> Measures:
    """The measures of every joint code, whether it occurs or not."""
    if counts is None and weights is None:
        if [coder.size for coder in coders] == [2, 2]:
            return Measures(_two_by_two(coders, share))
        if _lie_in_runs(coders, share):
            return Measures(_by_runs(coders, share, bound))
        return Measures(_histogram(coders, share, bound))
    rows = np.zeros(bound, np.int64)
    weight, squares = np.zeros((2, bound))
    for batch, joint in _batches(coders, share, bound, max(BLOCK // 2, bound)):
        each, joint = row_measures(batch, counts, weights), joint.astype(np.intp)
        if counts is None:
            rows += np.bincount(joint, minlength=bound)
        else:
            np.add.at(rows, joint, each.rows)
        if weights is not None:
            weight += np.bincount(joint, each.weight, bound)
            squares += np.bincount(joint, each.squares, bound)
    return Measures(rows) if weights is None else Measures(rows, weight, squares)


def _changes(coders: Sequence[Coder], rows: slice, out: Bools, spare: Bools) -> Bools:
    """Which rows start a run of equal ones, in `out`. It goes by blocks that fit the cache."""
    out = out[: rows.stop - rows.start]
    out[0] = True
    for block in blocks(slice(rows.start + 1, rows.stop), len(spare)):
        flags = out[block.start - rows.start : block.stop - rows.start]
        for index, coder in enumerate(coders):
            now, before = coder.values[block], coder.values[block.start - 1 : block.stop - 1]
            if index:
                flags |= np.not_equal(now, before, out=spare[: len(flags)])
            else:
                np.not_equal(now, before, out=flags)
    return out


def _lie_in_runs(coders: Sequence[Coder], share: slice) -> bool:
    """Whether stretches from all over are mostly runs of equal rows, as the pixels of masks are."""
    are_plain = all(one.values.ndim == 1 and one.values.dtype.kind in "biu" for one in coders)
    if share.stop - share.start < _BATCH or not are_plain:
        return False
    starts = np.linspace(share.start, share.stop - _STRETCH, 4, dtype=np.intp).tolist()
    stretches, room = (slice(at, at + _STRETCH) for at in starts), np.empty((2, _STRETCH), bool)
    found = sum(np.count_nonzero(_changes(coders, rows, *room)) for rows in stretches)
    return bool(found * _SHORTEST_RUN < len(starts) * _STRETCH)


def _few_indices(flags: Bools) -> Codes | None:
    """As `nonzero`, which is slow where few flags are set. So only their words of 8 are read.

    It is None if they are not few.
    """
    words: Array = np.append(flags, np.zeros(-len(flags) % 8, bool)) if len(flags) % 8 else flags
    words = words.view(np.uint64)
    used = (words != 0).nonzero()[0]
    words = words.take(used, mode="wrap").view(bool)
    if np.count_nonzero(words) * _SHORTEST_RUN > 2 * len(flags):
        return None
    within = words.nonzero()[0]
    indices: Array = used.take(within >> 3, mode="wrap")
    indices <<= 3
    within &= 7
    indices |= within
    return indices


def _by_runs(coders: Sequence[Coder], share: slice, bound: int) -> Array:
    """Only the first row of each run is coded, and it counts for the whole run.

    A noisy stretch is counted row by row, since its runs would take more time and memory.
    """
    rows = np.zeros(bound, np.int64)
    room = np.empty(min(4 * _BATCH, share.stop - share.start), bool), np.empty(_BATCH, bool)
    for batch in blocks(share, 4 * _BATCH):
        if (starts := _few_indices(_changes(coders, batch, *room))) is None:
            rows += _histogram(coders, batch, bound)
            continue
        firsts = list(map(copy, coders))
        for coder in firsts:
            coder.values = coder.values[batch].take(starts, mode="wrap")
        out, spare = np.empty((2, len(starts)), code_type(bound))
        joint = joint_codes(firsts, slice(0, len(starts)), out, spare).astype(np.intp)
        np.add.at(rows, joint[:-1], starts[1:] - starts[:-1])
        rows[joint[-1]] += batch.stop - batch.start - starts[-1]
    return rows


def _histogram(coders: Sequence[Coder], share: slice, bound: int) -> Array:
    """By `add.at`, since `bincount` reads its input twice and makes a new table each time."""
    rows = np.zeros(bound, np.int64)
    pairs, width = None, max(bound, 256)
    fewest = BLOCK if bound <= 256 else _BATCH
    for _, joint in _batches(coders, share, bound, _BATCH):
        # Two codes read as one number halve the steps; the table's margins give the counts back.
        paired = len(joint) & ~1 if bound <= _LARGEST_PAIRED and len(joint) >= fewest else 0
        if paired:
            pairs = np.zeros(width * bound, np.int64) if pairs is None else pairs
            # Pairing wider codes makes copies, which must fit the cache.
            for block in blocks(slice(0, paired), paired if joint.itemsize == 1 else 2 * BLOCK):
                np.add.at(pairs, _pairs(joint[block], width), 1)
        for block in blocks(slice(paired, len(joint)), BLOCK):
            np.add.at(rows, joint[block].astype(np.intp), 1)
    if pairs is not None:
        table = pairs.reshape(bound, width)[:, :bound]
        rows += table.sum(axis=0) + table.sum(axis=1)
    return rows


def _pairs(codes: Codes, width: int) -> Codes:
    """One number for each two codes: one of them times `width`, plus the other."""
    if codes.itemsize == 1:
        return codes.view(np.uint16).astype(np.intp)
    half = len(codes) // 2
    both = codes[:half].astype(np.uint32)
    both *= width
    both += codes[half:]
    return both.astype(np.intp)


def _two_by_two(coders: Sequence[Coder], share: slice) -> Array:
    """Counting the ones in two columns, and in both at once, is quicker than any histogram."""

    def flags(coder: Coder) -> Iterator[Array]:
        if coder.values.dtype == bool:
            return map(coder.codes, blocks(share, _BATCH))
        return (codes.view(bool) for _, codes in _batches([coder], share, 2, _BATCH))

    ones = np.zeros(3, np.int64)
    for left, right in zip(*map(flags, coders), strict=True):
        ones += np.count_nonzero(left), np.count_nonzero(right), np.count_nonzero(left & right)
    lefts, rights, both = ones.tolist()
    neither = share.stop - share.start - lefts - rights + both
    return np.array([neither, rights - both, lefts - both, both])


def _occurring(table: Measures) -> CountedCells:
    cells = (table.rows if len(table.rows) < 1024 else table.rows > 0).nonzero()[0]
    return cells, Measures(table.rows.take(cells)) if table.weight is None else table.take(cells)


def _in_batches(
    coders: Sequence[Coder], share: slice, bound: int, counts: Array | None, weights: Array | None
) -> CountedCells:
    plain = counts is None and weights is None
    # The threads share the memory for sorting, and the more is sorted at once, the less is merged.
    threads = len(shares(len(coders[0].values)))
    size = _SORTED_BYTES // threads // np.dtype(code_type(bound)).itemsize if plain else _BATCH // 4
    parts: list[CountedCells] = []
    for batch, joint in _batches(coders, share, bound, size):
        parts.append(
            _by_sorting(joint, bound, None if plain else row_measures(batch, counts, weights))
        )
        if sum(len(cells) for cells, _ in parts) > 3 * len(parts[0][0]) + _BATCH:
            parts = [_pooled(parts, bound)]
    del joint
    return _pooled(parts, bound)


def _by_sorting(joint: Codes, bound: int, each: Measures | None) -> CountedCells:
    if each is None:
        joint.sort()
        cells, measures = run_cells(joint, run_starts(joint))
        # The caller fills its array again.
        return cells.copy() if cells is joint else cells, measures
    refuse_overflow(each.rows)
    cell, holders = distinct(joint, bound)
    measures = each.summed(cell, len(holders))
    if np.count_nonzero(measures.rows) == len(holders):
        return joint[holders], measures
    return joint[holders[measures.rows > 0]], measures.take(measures.rows > 0)


def run_cells(ordered: Array, starts: Bools) -> tuple[Array, Measures]:
    """The distinct values of a sorted array, and how many rows have each."""
    if starts.all():
        return ordered, row_measures(slice(0, len(ordered)), None, None)
    indices = starts.nonzero()[0]
    rows = np.empty(len(indices), np.int64)
    np.subtract(indices[1:], indices[:-1], out=rows[:-1])
    rows[-1] = len(ordered) - indices[-1]
    return ordered.take(indices), Measures(rows)


def _pooled(parts: list[CountedCells], bound: int) -> CountedCells:
    """It empties `parts` as it goes, to free them."""
    if len(parts) == 1:
        return parts.pop()
    if bound > 4 * sum(len(cells) for cells, _ in parts) + 4096:
        joint = np.concatenate([cells for cells, _ in parts])
        each = Measures.stacked([measures for _, measures in parts])
        parts.clear()
        return _by_sorting(joint, bound, each)
    table = Measures._make(
        None if one is None else np.zeros(bound, one.dtype) for one in parts[0][1]
    )
    while parts:
        cells, measures = parts.pop()
        for total, part in zip(table, measures, strict=True):
            if total is not None and part is not None:
                np.add.at(total, cells, part)
    return _occurring(table)
