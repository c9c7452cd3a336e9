"""The proof that a score belongs to some predictions: one cut on it gives them all."""

import numpy as np

from unconfuse.tally.arrays import Floats
from unconfuse.tally.declared import Declared


def has_one_cut(flagged: Floats, cleared: Floats, declared: Declared) -> bool:
    """Whether a cut parts the scores of the positive predictions from those of the negative."""
    higher, lower = (cleared, flagged) if declared.lower_is_positive else (flagged, cleared)
    lowest = np.fmin.reduce(higher, axis=None, initial=np.inf)
    return bool(lowest > np.fmax.reduce(lower, axis=None, initial=-np.inf))
