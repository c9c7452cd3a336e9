"""Counting scores on a fixed grid of thresholds, so that the tally cannot grow with the rows."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np

from unconfuse.errors import InputError, option_name, quoted
from unconfuse.tally.arrays import Floats
from unconfuse.tally.declared import Declared

MAX_GRID = 100_001


def grid_of(thresholds: int | Iterable[float] | None) -> tuple[float, ...]:
    """Thresholds in rising order. A number N means N evenly spaced ones from 0 to 1."""
    if thresholds is None:
        return ()
    try:
        if isinstance(thresholds, Integral):
            steps = int(thresholds) - 1
            points = np.arange(steps + 1) / steps if 0 < steps < MAX_GRID else np.empty(0)
        else:
            points = np.unique(np.fromiter(thresholds, np.float64))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        points = np.empty(0)
    if not (0 < len(points) <= MAX_GRID and np.isfinite(points).all()):
        raise InputError(
            f"{option_name('thresholds')} cannot be {quoted(thresholds)}.",
            f"Pass how many to spread from 0 to 1 (2 to {MAX_GRID:,}), or a list of finite ones.",
        )
    return tuple(points.tolist())


def on_grid(scores: Floats, name: str, declared: Declared) -> Floats:
    """Each score moved to the strictest threshold that flags it, or to infinity if none does."""
    if not declared.grid:
        return scores
    grid = np.array(declared.grid)
    if name in declared.lower_is_positive:
        moved = np.append(grid, np.inf)[np.searchsorted(grid, scores, "left")]
    else:
        moved = np.append(-np.inf, grid)[np.searchsorted(grid, scores, "right")]
    return np.where(np.isnan(scores), np.nan, moved)


def bucket_floors(name: str, declared: Declared) -> Floats:
    """The lowest score of each bucket. Every threshold treats the scores in a bucket alike."""
    grid = np.array(declared.grid)
    lower = name in declared.lower_is_positive
    return np.append(-np.inf, np.nextafter(grid, np.inf) if lower else grid)
