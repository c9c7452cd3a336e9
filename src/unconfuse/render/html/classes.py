"""The classes to search and sort, each with its errors in both directions."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Paragraph
from unconfuse.analysis.settings import ALWAYS_LISTED
from unconfuse.analysis.words import amount, percent
from unconfuse.errors import counted
from unconfuse.output import visible
from unconfuse.render.grid import Grid
from unconfuse.render.html.heatmap import short_title
from unconfuse.render.html.parts import ClassList, Mistakes, Part
from unconfuse.render.layout import laid_out
from unconfuse.sections.matrix import cells_of
from unconfuse.sections.metrics import ByClass

#: The other classes that are named on each side of a class.
MOST_MISTAKES = 20


def class_parts(section: ByClass, most: int) -> Iterator[Part]:
    """Lists so many classes at most, and then the worst."""
    indices, card = section.listed(most), section.card
    table = section.table(indices, card.shown_by_class or [card.ranked_by])
    for block in laid_out(table, section.settings):
        yield _class_list(section, block, indices) if isinstance(block, Grid) else block
    if unlisted := section.size - len(indices):
        yield Paragraph(
            f"This page leaves out the other {counted(unlisted, 'class', 'classes')}, so a search "
            "does not find them. The CSV and JSON reports hold every class and cell.",
            "quiet",
        )


def _class_list(section: ByClass, grid: Grid, indices: Sequence[int]) -> ClassList:
    rows = dict(zip(indices, grid.rows, strict=False))
    worst_first = [index for index in section.worst if index in rows]
    order = ""
    if len(indices) > ALWAYS_LISTED:
        order = f"The list starts with the worst by {section.ranked_by.title}."
        indices = list(dict.fromkeys([*worst_first, *indices]))
    sides = (_mistakes(section.analysis, indices, side) for side in ("actual", "predicted"))
    return ClassList(
        header=grid.header,
        rows=[rows[index] for index in indices],
        labels=[str(section.classes.labels[index]) for index in indices],
        averages=grid.rows[len(indices) :],
        mistakes=list(zip(*sides, strict=True)),
        unit="weight" if section.analysis.is_weighted else "rows",
        order=order,
        worst=indices.index(worst_first[0]) if worst_first else 0,
    )


def _mistakes(
    analysis: Analysis,
    indices: Sequence[int],
    side: Literal["actual", "predicted"],
) -> Iterator[Mistakes]:
    """For each class, the wrong cells that have it on that side."""
    cells, is_actual = analysis.once(cells_of), side == "actual"
    own, other = (cells.actual, cells.predicted)[:: 1 if is_actual else -1]
    wrong = ((own != other) & np.isin(own, indices)).nonzero()[0]
    wrong = wrong[np.lexsort((-cells.weight_or_rows[wrong], own[wrong]))]
    starts, stops = (np.searchsorted(own[wrong], indices, end) for end in ("left", "right"))
    others, weights, shares = (
        one[wrong] for one in (other, cells.weight_or_rows, cells.shares(side))
    )
    wholes = (analysis.counts.positives if is_actual else analysis.counts.flagged)[indices]
    among = "of this class" if is_actual else "predicted as this class"
    for start, stop, whole in zip(starts.tolist(), stops.tolist(), wholes.tolist(), strict=True):
        cut = min(stop, start + MOST_MISTAKES)
        rows = [
            (
                visible(
                    short_title(analysis.classes, index, "predicted" if is_actual else "actual")
                ),
                amount(weight),
                percent(share),
            )
            for index, weight, share in zip(
                *(one[start:cut].tolist() for one in (others, weights, shares)), strict=True
            )
        ]
        if cut < stop:
            weight, share = weights[cut:stop].sum().item(), shares[cut:stop].sum().item()
            rows.append((f"({stop - cut:,} more)", amount(weight), percent(share)))
        errors = weights[start:stop].sum().item()
        yield Mistakes(_in_words(errors, whole, among, weighted=analysis.is_weighted), rows)


def _in_words(errors: float, whole: float, among: str, *, weighted: bool) -> str:
    if not whole:
        return f"No {'weight' if weighted else 'row'} is {among}."
    of = f"a weight of {amount(whole)}" if weighted else counted(int(whole), "row")
    return f"Of {of} {among}, {amount(errors)} {'is' if weighted or errors == 1 else 'are'} wrong."
