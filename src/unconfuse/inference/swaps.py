"""If two models were alike, which of them gave which answer to a row would be a coin toss."""

from collections.abc import Callable, Iterator
from math import prod

import numpy as np

from unconfuse.inference import draws
from unconfuse.inference.design import is_plain, squares
from unconfuse.inference.distributions import two_sided_p
from unconfuse.inference.tables import Cells, on_blocks
from unconfuse.tally.arrays import Floats, Ints

_MOST_ENUMERATED = 20_000
_SWAPS_PER_DRAW = 2
_LEAST_AS_EXTREME = 5
_ROUNDING = 1e-9
_MOST_TOSSED = 32


def swap_p(cells: Cells, differences: Callable[[Floats], Floats]) -> Floats:
    """The chance of differences as large as those seen. `differences` gives figures by draws."""
    seen = np.abs(differences(cells.mass))[:, None]
    enumerated = _all_swaps(cells) if is_plain(cells.view) else None
    figures = on_blocks(differences, enumerated[0] if enumerated else _random_swaps(cells))
    # A swap that leaves a figure undefined counts against the evidence.
    extreme = ~(np.abs(figures) < seen * (1 - _ROUNDING) - 1e-15)
    if enumerated:
        return np.minimum(extreme @ enumerated[1], 1)
    count, total = extreme.sum(axis=1), figures.shape[1]
    p: Floats = (count + 1) / (total + 1)
    # Too few swaps reach so far to give a figure, so the tail is taken to be Student's.
    with np.errstate(divide="ignore", invalid="ignore"):
        tail = two_sided_p(seen[:, 0] / np.sqrt((figures * figures).mean(axis=1)), float(total))
    floor = 2.0 ** (1 - _units(cells))
    return np.where(count < _LEAST_AS_EXTREME, np.fmin(np.maximum(tail, floor), p), p)


def _units(cells: Cells) -> int:
    """How many rows or clusters there are for which a swap changes anything."""
    view = cells.view
    apart = np.not_equal(*view.predicted.values())
    if view.cluster:
        return len(np.unique(view.cluster.codes[apart]))
    return int(view.measures.rows[apart].sum())


def _all_swaps(cells: Cells) -> tuple[Iterator[Floats], Floats] | None:
    """Every table that swaps can give, and its chance, unless there are too many."""
    mass, mirror = cells.mass, cells.mirror
    firsts = ((np.arange(len(mass)) < mirror) & (mass + mass[mirror] > 0)).nonzero()[0]
    totals = mass[firsts] + mass[mirror[firsts]]
    shape = [int(total) + 1 for total in totals[:64].tolist()]
    if prod(shape) > _MOST_ENUMERATED or prod(shape) * len(mass) > 50 * _MOST_ENUMERATED:
        return None
    counts = np.indices(shape).reshape(len(shape), prod(shape))
    chances = np.ones(prod(shape))
    for count, size in zip(counts, shape, strict=True):
        logs = np.append(0, np.log(np.arange(size - 1, 0, -1) / np.arange(1, size)).cumsum())
        chances *= np.exp(logs - (size - 1) * np.log(2))[count]
    masses = np.repeat(mass[:, None], len(chances), axis=1)
    masses[firsts], masses[mirror[firsts]] = counts, totals[:, None] - counts
    return (masses[:, part] for part in draws.draw_blocks(len(chances), cells.view.size)), chances


def _random_swaps(cells: Cells) -> Iterator[Floats]:
    """Whole clusters swap together. Rows of a cell move its mass as their weights would."""
    rng, size, clusters = draws.generator(), len(cells.mass), cells.urn.clusters
    holdings = clusters and draws.holdings_of(clusters, size)
    measures = cells.view.measures.summed(cells.cell, size)
    apart = (np.not_equal(*cells.predicted) & (measures.rows > 0)).nonzero()[0]
    rows, mass = measures.rows[apart], cells.mass[apart, None]
    weight = np.sqrt(squares(measures)[apart] / rows)[:, None]
    for block in draws.draw_blocks(cells.urn.draws * _SWAPS_PER_DRAW, max(size, cells.view.size)):
        width = block.stop - block.start
        if holdings is not None:
            moved = holdings @ rng.integers(2, size=(holdings.shape[1], width)).astype(float)
        else:
            moved = np.zeros((size, width))
            moved[apart] = np.clip(mass / 2 + _excess_heads(rng, rows, width) * weight, 0, mass)
        yield np.maximum(cells.mass[:, None] - moved, 0) + moved[cells.mirror]


def _excess_heads(rng: "np.random.Generator", tosses: Ints, width: int) -> Floats:
    """Heads less half the tosses, by draws: random bits, or a normal variable for more tosses."""
    few = tosses <= _MOST_TOSSED
    excess = np.empty((len(tosses), width))
    small, large = tosses[few, None], tosses[~few, None]
    bits = rng.integers(1 << _MOST_TOSSED, size=(len(small), width), dtype=np.uint32)
    excess[few] = np.bitwise_count(bits >> (_MOST_TOSSED - small).astype(np.uint32)) - small / 2
    excess[~few] = rng.standard_normal((len(large), width)) * (np.sqrt(large) / 2)
    return excess
