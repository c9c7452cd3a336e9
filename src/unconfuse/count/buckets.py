"""A grid of thresholds as buckets that an engine or a device can find for itself."""

import numpy as np

from unconfuse.tally.arrays import Floats
from unconfuse.tally.declared import Declared


def bucket_floors(name: str, declared: Declared) -> Floats:
    """The lowest score of each bucket. Every threshold treats the scores in a bucket alike."""
    grid = np.array(declared.grid)
    lower = name in declared.lower_is_positive
    return np.append(-np.inf, np.nextafter(grid, np.inf) if lower else grid)
