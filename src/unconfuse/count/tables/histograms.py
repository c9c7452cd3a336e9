"""Telling a histogram of scores, whose rows each stand for many cases, from single cases."""

import numpy as np

from unconfuse.tally.arrays import Array, Floats


def would_repeat(scores: Floats, sizes: Array) -> bool:
    """Whether scores are so coarse that single cases of one class would share some.

    `sizes` are the numbers of rows in each class, or in each class at each site.
    """
    values, times = np.unique(scores[np.isfinite(scores)], return_counts=True)
    if len(values) < 2:
        return False
    if np.count_nonzero(times > 1) >= max(2, len(values) / 4):
        return True
    with np.errstate(over="ignore", invalid="ignore"):
        steps = (values[-1] - values[0]) / np.diff(values).min()
    return bool((sizes * (sizes - 1) / 2).sum() / (steps + 1) >= 2)
