"""Running totals down a score: the weight that each observed score flags as a threshold."""

from typing import NamedTuple

import numpy as np

from unconfuse.tally.arrays import Array, Bools, Floats, run_starts, sorted_with_order
from unconfuse.tally.declared import Declared
from unconfuse.threads import blocks, in_parallel

_BLOCK = 1 << 15


class Cuts(NamedTuple):
    """Every observed score as a threshold, strictest first, with the weight flagged at each."""

    thresholds: Floats
    tp: Array
    fp: Array


def cuts_of(positive: Bools, scores: Array, weight: Array | None) -> Cuts:
    """Of cells in any order; with no `weight`, each is one row. Cuts keep the scores' type."""
    if weight is not None:
        ordered, order = sorted_with_order(scores)
        ordered, order = ordered[::-1], order[::-1]
        hits, weight = positive[order], weight[order]
        ends = np.append(run_starts(ordered).nonzero()[0][1:], len(ordered))[: len(ordered)] - 1
        kind = np.result_type(weight, np.int64)
        tp, fp = ((weight * side).cumsum(dtype=kind)[ends] for side in (hits, ~hits))
        return Cuts(ordered[ends], tp, fp)

    # Sorting values twice is several times faster than sorting indices once.
    def sort(rows: Bools | None) -> Array:
        return np.sort(scores if rows is None else scores.compress(rows))

    ordered, found = in_parallel(sort, [None, positive], len(scores))
    starts = run_starts(ordered).nonzero()[0]
    thresholds = ordered if len(starts) == len(ordered) else ordered[starts]

    # The false positives take the place of the starts, which saves an array.
    tp, fp = np.empty_like(starts), starts

    def count(block: slice) -> None:
        # Searching only the stretch that can match keeps the search inside the cache.
        mine = thresholds[block]
        low, high = found.searchsorted(mine[0]), found.searchsorted(mine[-1], "right")
        at_each = np.bincount(mine.searchsorted(found[low:high]), minlength=len(mine))
        at_each[-1] += len(found) - high
        at_each[::-1].cumsum(out=tp[block][::-1])
        fp[block] = len(scores) - starts[block] - tp[block]

    in_parallel(count, blocks(slice(0, len(tp)), _BLOCK), len(tp))
    return Cuts(thresholds[::-1], tp[::-1], fp[::-1])


def has_one_cut(flagged: Floats, cleared: Floats, declared: Declared) -> bool:
    """Whether a cut parts the scores of the positive predictions from those of the negative."""
    higher, lower = (cleared, flagged) if declared.lower_is_positive else (flagged, cleared)
    lowest = np.fmin.reduce(higher, axis=None, initial=np.inf)
    return bool(lowest > np.fmax.reduce(lower, axis=None, initial=-np.inf))
