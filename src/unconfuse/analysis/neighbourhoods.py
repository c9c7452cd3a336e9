"""Which classes are confused with each other, from the cells that have rows.

Every class joins the one that it is confused with most. The neighbourhoods that this makes join
each other in the same way, and so on. Each round at least halves their number.
"""

from typing import NamedTuple

import numpy as np

from unconfuse.analysis.cells import Cells
from unconfuse.tally.arrays import Codes, Floats

#: A class belongs to a block if its link has this share of the block's strongest.
_WEAKEST_LINK = 0.1
_USUAL_BLOCK = 6


class ConfusedBlock(NamedTuple):
    """Classes that are confused with each other, the most confused pair first."""

    indices: list[int]
    #: The rows, or their weight, that are mistaken for another class of the block.
    errors: float


class _Links(NamedTuple):
    """Errors between two classes or neighbourhoods, both ways together. Each pair is here once."""

    a: Codes
    b: Codes
    weight: Floats


class _Neighbourhoods(NamedTuple):
    #: For each member, the member that stands for its neighbourhood.
    root: Codes
    #: The rank and strength of the link by which it joined.
    rank: Codes
    strength: Floats


def neighbourly_order(cells: Cells, size: int) -> Codes:
    """The indices of all classes, with those that are confused with each other side by side."""
    links = _links(cells.actual, cells.predicted, cells.weight_or_rows, size)
    home: Codes = np.arange(size)
    keys = [home]
    while len(links.weight):
        members = np.bincount(home, minlength=size)
        # By the mean over pairs of classes, or the largest neighbourhood would draw in all others.
        joined = _join(links, links.weight / (members[links.a] * members[links.b]), size)
        keys += [joined.rank[home], joined.root[home]]
        home = joined.root[home]
        links = _links(joined.root[links.a], joined.root[links.b], links.weight, size)
    return np.lexsort([*keys, -np.bincount(home, minlength=size)[home]])


def worst_blocks(cells: Cells, size: int, most_classes: int) -> list[ConfusedBlock]:
    """The blocks that hold the most errors, as many as `most_classes` have room for."""
    links = _links(cells.actual, cells.predicted, cells.weight_or_rows, size)
    root, rank, strength = _join(links, links.weight, size)
    members = ((strength > 0) & (strength >= _WEAKEST_LINK * strength[root])).nonzero()[0]
    members = members[np.lexsort((rank[members], root[members]))]
    roots, starts, sizes = np.unique(root[members], return_index=True, return_counts=True)
    # Room that few blocks leave over goes to the large ones, as when all errors go to one class.
    largest = min(_USUAL_BLOCK, most_classes)
    while largest < most_classes and sizes.clip(max=largest + 1).sum() <= most_classes:
        largest += 1
    kept = members[np.arange(len(members)) - starts.repeat(sizes) < largest]
    home = np.full(size, -1)
    home[kept] = root[kept]
    inside = (home[links.a] == home[links.b]) & (home[links.a] >= 0)
    errors = np.bincount(home[links.a[inside]], links.weight[inside], size)[roots]
    blocks, room = [], most_classes
    for block in np.argsort(-errors, kind="stable"):
        length = min(sizes[block], largest)
        if length > room:
            break
        blocks.append(
            ConfusedBlock(members[starts[block] :][:length].tolist(), float(errors[block]))
        )
        room -= length
    return blocks


def _links(one: Codes, other: Codes, weight: Floats, size: int) -> _Links:
    a, b = np.minimum(one, other).astype(np.int64), np.maximum(one, other)
    # No answer, in the place past the last class, is nobody's neighbour.
    kept = (a != b) & (b < size) & (weight > 0)
    pairs, codes = np.unique(a[kept] * size + b[kept], return_inverse=True)
    return _Links(pairs // size, pairs % size, np.bincount(codes, weight[kept]).astype(float))


def _join(links: _Links, strength: Floats, size: int) -> _Neighbourhoods:
    """Joins each member to its strongest link. Ranks have no ties, so the only loops are pairs."""
    order, everyone = np.argsort(-strength, kind="stable"), np.arange(size)
    a, b = links.a[order], links.b[order]
    rank = np.full(size, len(order))
    for end in (a, b):
        np.minimum.at(rank, end, np.arange(len(order)))
    linked = rank < len(order)
    root = everyone.copy()
    root[linked] = (a + b)[rank[linked]] - everyone[linked]
    root = np.where(root[root] == everyone, np.minimum(root, everyone), root)
    while (root != root[root]).any():
        root = root[root]
    return _Neighbourhoods(root, rank, np.append(strength[order], 0)[rank])
