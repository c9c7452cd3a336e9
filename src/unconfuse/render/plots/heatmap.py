"""A grid of shaded cells with their words, the names of its rows and columns, and a key."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, ScaledTranslation, blended_transform_factory

from unconfuse.render.plots.lettering import LINE
from unconfuse.render.plots.shades import FAINT, Scale, inks
from unconfuse.render.plots.sheet import LABEL, SMALL, WIDEST_LABEL, Sheet
from unconfuse.summary.words import exact_percent
from unconfuse.tally.arrays import Bools, Codes, Floats

#: The most rows that have numbers in their cells, and the most that are named.
MOST_NUMBERED, MOST_NAMED = 60, 120
_MOST_WITH_TWO_LINES = 20
#: A larger grid has one spot for several cells, in the shade of the darkest.
_MOST_SPOTS = 400
_SMALLEST_TEXT = 0.55
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


class Heatmap(NamedTuple):
    shape: tuple[int, int]
    #: What the rows and the columns are, and the name of each if there is room for that.
    sides: tuple[str, str]
    names: tuple[Sequence[str], Sequence[str]]
    #: The cells that are shaded.
    row: Codes
    column: Codes
    share: Floats
    is_good: Bools
    #: For the good cells and for the others.
    scales: tuple[Scale, Scale]
    #: By row and column: the cell's name, its figure and a second figure. Any may be "".
    words: dict[tuple[int, int], tuple[str, str, str]]
    #: Runs of the diagonal to frame, each as (start, length).
    frames: Sequence[tuple[int, int]] = ()

    def turned(self) -> "Heatmap":
        return self._replace(
            shape=self.shape[::-1],
            sides=self.sides[::-1],
            names=self.names[::-1],
            row=self.column,
            column=self.row,
            words={cell[::-1]: words for cell, words in self.words.items()},
        )


class _Lines(NamedTuple):
    """The size of each of a cell's three lines, 0 for one left out, and the room that they take."""

    sizes: tuple[float, ...]
    across: float
    down: float


def draw_heatmap(sheet: Sheet, heat: Heatmap) -> int:
    """Gives the number of figures that a cell had room for."""
    ax, (rows, columns) = sheet.ax, heat.shape
    choices = _choices(sheet, heat)
    down = max(min(24 / max(heat.shape), 10.5), 1.05 if heat.names[0] else 48 / max(heat.shape))
    across = down
    if choices:
        down = max(down, choices[0].down)
        across = max(down, choices[0].across)
        down = max(down, min(across, 44 / rows))
    width, height = sheet.room(across * columns, down * rows)
    across, down = width / columns, height / rows

    sheet.bare(ax)
    ax.grid(False)
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    colours = np.where(heat.is_good[:, None], *(scale(heat.share) for scale in heat.scales))
    _shade(sheet, heat, colours)
    _name_rows(sheet, heat.names[0], down)
    _name_columns(sheet, heat.names[1], across)
    sheet.name_axis(ax.yaxis, heat.sides[0])
    sheet.name_axis(ax.xaxis, heat.sides[1])
    _key(sheet, heat.scales, height)
    for lines in choices:
        scale = min(1, across / lines.across, down / lines.down)
        if scale * min(filter(None, lines.sizes)) >= _SMALLEST_TEXT:
            _write(sheet, heat, colours, lines, scale)
            return 1 + bool(lines.sizes[2])
    return 0


def _choices(sheet: Sheet, heat: Heatmap) -> list[_Lines]:
    """Ways to fill a cell, the fullest first."""
    if not heat.words:
        return []
    size = max(heat.shape)
    main = 1.7 if size <= 3 else 1.05 if size <= 7 else 0.9 if size <= 12 else 0.75
    minor = 0.95 if size <= 3 else 0.8 if size <= 7 else 0.68 if size <= 12 else 0.6
    widths = [
        max(map(sheet.letters.width, set(line))) for line in zip(*heat.words.values(), strict=True)
    ]
    name = minor * bool(widths[0])
    choices = [(name, main, minor), (name * 0.8, main * 0.6, minor * 0.8), (0, main, 0)]
    return [
        _Lines(sizes, float(np.multiply(sizes, widths).max()) * 1.08 + 0.5, sum(sizes) * LINE + 0.6)
        for sizes in choices[0 if size <= _MOST_WITH_TWO_LINES else 2 :]
    ]


def _write(sheet: Sheet, heat: Heatmap, colours: Floats, lines: _Lines, scale: float) -> None:
    cells = zip(heat.row.tolist(), heat.column.tolist(), strict=True)
    ink = dict(zip(cells, inks(colours), strict=True))
    # Lines are placed in units of the cell, so that they stay inside one that shrinks.
    height = sheet.ax.bbox.height / heat.shape[0] * 72 / sheet.figure.dpi / sheet.em
    steps = np.multiply(lines.sizes, scale * LINE * (1.15 if lines.sizes[0] else 1) / height)
    middles = steps.cumsum() - steps / 2 - steps.sum() / 2
    texts = []
    for line in np.flatnonzero(lines.sizes):
        style = sheet.style(lines.sizes[line] * scale) | {"ha": "center", "va": "center_baseline"}
        for (row, column), words in heat.words.items():
            if words[line]:
                y = row + middles[line] * any(words[::2])
                colour = ink.get((row, column), FAINT)
                text = Text(column, y, words[line], color=colour, **style)
                text.set_in_layout(False)
                texts.append(sheet.ax.add_artist(text))
    sheet.keep_within(texts, lines.across * scale, lines.down * scale)  # type: ignore[arg-type]


def _shade(sheet: Sheet, heat: Heatmap, colours: Floats) -> None:
    ax, (rows, columns) = sheet.ax, heat.shape
    step = math.ceil(max(heat.shape) / _MOST_SPOTS)
    spots = np.column_stack([heat.column, heat.row]).astype(np.int64) // step
    darkest = np.lexsort((-heat.share, heat.is_good))
    shown = darkest[np.unique(spots[darkest] @ (1, _MOST_SPOTS), return_index=True)[1]]
    whole = _SQUARE * (columns, rows) - 0.5
    is_fine = not heat.names[0]
    # The paper is white in any style, since the shades and the inks count on it.
    ax.add_collection(PolyCollection([whole], facecolors="white", linewidths=0), autolim=False)
    cells = PolyCollection(
        (spots[shown, None] + _SQUARE) * step - 0.5,  # type: ignore[arg-type]
        facecolors=colours[shown],
        linewidths=0,
        antialiaseds=False,
        rasterized=is_fine,
        label="_cells",
    )
    ax.add_collection(cells, autolim=False)
    if not is_fine:
        rules = [[(-0.5, y - 0.5), (columns - 0.5, y - 0.5)] for y in range(1, rows)]
        rules += [[(x - 0.5, -0.5), (x - 0.5, rows - 0.5)] for x in range(1, columns)]
        is_small = max(heat.shape) <= 12
        looks = {
            "colors": "white" if is_small else "#ececec",
            "linewidths": 1.2 if is_small else 0.4,
        }
        ax.add_collection(LineCollection(rules, zorder=1.5, **looks), autolim=False)  # type: ignore[arg-type]
    frames = [whole, *(_SQUARE * length + start - 0.5 for start, length in heat.frames)]
    outlines = PolyCollection(
        frames,
        facecolors="none",
        edgecolors=["#c4c4c4", *["#333333"] * len(heat.frames)],
        linewidths=0.8,
        zorder=2,
        clip_on=False,
    )
    ax.add_collection(outlines, autolim=False)


def _name_rows(sheet: Sheet, names: Sequence[str], down: float) -> None:
    lines = 2 if down >= 2.2 * LINE * LABEL else 1
    labels = sheet.letters.apart(names, WIDEST_LABEL - 5 * (lines - 1), lines)
    _name(sheet, sheet.ax.yaxis, labels, down, LINE * _most_lines(labels))


def _name_columns(sheet: Sheet, names: Sequence[str], across: float) -> None:
    """Level where whole words fit, if need be a little smaller or on more lines; else slanted."""
    letters, axis = sheet.letters, sheet.ax.xaxis
    labels = letters.apart(names, 2 * WIDEST_LABEL)
    for size in (LABEL, SMALL):
        room = across / size / 1.12
        level = ["\n".join(letters.wrapped(label, room)) for label in labels]
        widest = max(map(letters.width, level), default=0)
        if widest <= room and _most_lines(level) <= 3:
            _name(sheet, axis, level, across, widest * 1.12)
            return
    labels = letters.apart(names, WIDEST_LABEL)
    angle = 45 if across >= 1.5 else 90
    looks = {"rotation": angle, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    _name(sheet, axis, labels, across, LINE / math.sin(math.radians(angle)), **looks)


def _most_lines(labels: Sequence[str]) -> int:
    return max((label.count("\n") + 1 for label in labels), default=1)


def _name(
    sheet: Sheet, axis: Axis, labels: Sequence[str], pitch: float, needs: float, **looks: object
) -> None:
    """Labels that each need `needs` sizes of their font. Past the smallest, some are skipped."""
    every = math.ceil(needs * _SMALLEST_TEXT * 0.8 / pitch) or 1
    size = min(LABEL, pitch * every / needs) if needs else LABEL
    texts = sheet.label_ticks(axis, range(0, len(labels), every), labels[::every], size, **looks)
    if texts:
        way = "across" if axis is sheet.ax.xaxis else "down"
        sheet.keep_within(texts, **{way: needs * size / every})


def _key(sheet: Sheet, scales: Sequence[Scale], height: float) -> None:
    """A ramp for each scale, to the right. A pair of colour bars would double the drawing time."""
    ax, steps = sheet.ax, 48
    ems = Affine2D().scale(sheet.em / 72) + sheet.figure.dpi_scale_trans
    place = blended_transform_factory(ems + ScaledTranslation(1, 0, ax.transAxes), ax.transAxes)
    length = min(0.42, 10 / height)
    style = sheet.style(min(SMALL, max(length * height / 7, _SMALLEST_TEXT)))
    for scale, top in zip(scales, (1, 1 - length - min(0.16, 3 / height)), strict=True):
        top -= min(0.02, 0.4 / height)
        bottom = top - length + min(0.04, 0.8 / height)
        edges = np.linspace(bottom, top, steps + 1)
        bands = [[(0.9, y), (1.6, y), (1.6, top), (0.9, top)] for y in edges[:-1]]
        shades = scale(np.linspace(0, scale.top, steps))
        ramp = PolyCollection(
            bands, facecolors=shades, linewidths=0, transform=place, clip_on=False
        )
        ax.add_collection(ramp, autolim=False)
        for y, share in ((bottom, 0), (top, scale.top)):
            ax.text(1.9, y, exact_percent(share), transform=place, va="center", **style)
        ax.text(
            1.9, (bottom + top) / 2, scale.title, transform=place, va="center", rotation=90, **style
        )
