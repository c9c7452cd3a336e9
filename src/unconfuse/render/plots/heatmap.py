"""A grid of shaded cells with their words, the names of its rows and columns, and a key."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, ScaledTranslation, Transform

from unconfuse.analysis.words import exact_percent
from unconfuse.render.plots.lettering import LINE, advance
from unconfuse.render.plots.shades import FAINT, Scale, inks
from unconfuse.render.plots.sheet import LABEL, SMALL, WIDEST_LABEL, Sheet
from unconfuse.tally.arrays import Bools, Codes, Floats

#: The most rows that have numbers in their cells, and the most that are named.
MOST_NUMBERED, MOST_NAMED = 60, 120
_MOST_WITH_TWO_LINES = 20
#: A larger grid has one spot for several cells, in the shade of the darkest of each colour.
_MOST_SPOTS = 400
_SMALLEST_TEXT = 0.5
#: Up to so many rows or columns, the sizes of a cell's figure and of its other lines.
_TEXT_SIZES = {3: (1.7, 0.95), 7: (1.05, 0.8), 12: (0.9, 0.68), math.inf: (0.75, 0.6)}
_DIGIT_HEIGHT = 0.72
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_BAND = np.array([(-0.25, 0.25), (0.25, -0.25), (1.25, 0.75), (0.75, 1.25)])


class ShadedGrid(NamedTuple):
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

    def turned(self) -> "ShadedGrid":
        return self._replace(
            shape=self.shape[::-1],
            sides=self.sides[::-1],
            names=self.names[::-1],
            row=self.column,
            column=self.row,
            words={cell[::-1]: words for cell, words in self.words.items()},
        )


class _CellLettering(NamedTuple):
    """The size of each of a cell's three lines, 0 for one left out, and the room that they take."""

    sizes: tuple[float, ...]
    across: float
    down: float


def draw_heatmap(sheet: Sheet, heat: ShadedGrid) -> int:
    """Gives the number of figures that a cell had room for."""
    ax, (rows, columns) = sheet.ax, heat.shape
    choices = _choices(sheet, heat)
    size = max(heat.shape)
    across = down = max(min(24 / size, 10.5), min(48 / size, 1.05), 0.75 * bool(heat.names[0]))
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


def _choices(sheet: Sheet, heat: ShadedGrid) -> list[_CellLettering]:
    """Ways to fill a cell, the fullest first."""
    if not heat.words:
        return []
    size = max(heat.shape)
    main, minor = next(sizes for most, sizes in _TEXT_SIZES.items() if size <= most)
    widths = [
        max(map(sheet.letters.width, set(line))) for line in zip(*heat.words.values(), strict=True)
    ]
    # Long counts are set smaller, so that the picture does not outgrow its labels.
    main = min(main, max(20 / size / widths[1], minor * 1.2))
    name = minor * bool(widths[0])
    choices = [(name, main, minor), (name * 0.8, main * 0.6, minor * 0.8), (0, main, 0)]
    return [
        _CellLettering(
            sizes, float(np.multiply(sizes, widths).max()) * 1.08 + 0.5, sum(sizes) * LINE + 0.6
        )
        for sizes in choices[0 if size <= _MOST_WITH_TWO_LINES else 2 :]
    ]


def _write(
    sheet: Sheet, heat: ShadedGrid, colours: Floats, lines: _CellLettering, scale: float
) -> None:
    cells = zip(heat.row.tolist(), heat.column.tolist(), strict=True)
    ink = dict(zip(cells, inks(colours), strict=True))
    sizes = np.multiply(lines.sizes, scale)
    steps = sizes * LINE * (1.15 if lines.sizes[0] else 1)
    middles = steps.cumsum() - steps / 2 - steps.sum() / 2
    ems, texts = Affine2D().scale(sheet.em / 72), []
    for line in np.flatnonzero(sizes):
        font = FontProperties(family=sheet.letters.families, size=sizes[line] * sheet.em)
        alone, among_others = (
            sheet.ax.transData + _shift(sheet, ems, -middle - sizes[line] * _DIGIT_HEIGHT / 2)
            for middle in (0, middles[line])
        )
        for (row, column), words in heat.words.items():
            if words[line]:
                looks = {
                    "color": ink.get((row, column), FAINT),
                    "transform": among_others if any(words[::2]) else alone,
                }
                texts.append(add_numeral(sheet.ax, column, row, words[line], font, **looks))
    sheet.keep_within(texts, lines.across * scale, lines.down * scale, spacing=ems)


def _shift(sheet: Sheet, ems: Affine2D, up: float) -> Transform:
    return ScaledTranslation(0, up, ems + sheet.figure.dpi_scale_trans)  # type: ignore[arg-type]


def _shade(sheet: Sheet, heat: ShadedGrid, colours: Floats) -> None:
    ax, (rows, columns) = sheet.ax, heat.shape
    step = math.ceil(max(heat.shape) / _MOST_SPOTS)
    spots = np.column_stack([heat.column, heat.row]).astype(np.int64) // step
    darkest = np.argsort(-heat.share, kind="stable")
    codes = (spots @ (1, _MOST_SPOTS) + heat.is_good * _MOST_SPOTS**2)[darkest]
    shown = darkest[np.unique(codes, return_index=True)[1]]
    # There the diagonal is a thin band, drawn over the errors beside it.
    shapes = np.where(heat.is_good[shown, None, None] & (step > 1), _BAND, _SQUARE)
    whole = _SQUARE * (columns, rows) - 0.5
    is_fine = not heat.names[0]
    # The paper is white in any style, since the shades and the inks count on it.
    ax.add_collection(PolyCollection([whole], facecolors="white", linewidths=0), autolim=False)
    cells = PolyCollection(
        list((spots[shown, None] + shapes) * step - 0.5),
        facecolors=colours[shown],
        linewidths=0,
        antialiaseds=is_fine,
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
        ax.add_collection(LineCollection(rules, zorder=1.5, **looks), autolim=False)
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
    lines = min(max(int(down / (1.1 * LINE * LABEL)), 1), 3)
    labels = sheet.letters.apart(
        names, min(sheet.widest_label, WIDEST_LABEL - 3 * (lines - 1)), lines
    )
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
    labels = letters.apart(names, sheet.widest_label)
    angle = 45 if across >= 1.1 else 90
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
    if texts and axis is sheet.ax.xaxis:
        sheet.keep_within(texts, across=needs * size / every)
    elif texts:
        sheet.keep_within(texts, down=needs * size / every)


def _key(sheet: Sheet, scales: Sequence[Scale], height: float) -> None:
    """A ramp for each scale, to the right. A pair of colour bars would double the drawing time."""
    ax, steps = sheet.ax, 48
    ems = Affine2D().scale(sheet.em / 72) + sheet.figure.dpi_scale_trans
    from_corner = {"transform": ems + ScaledTranslation(1, 1, ax.transAxes)}  # type: ignore[arg-type]
    each = min(max(height / 2, 5), 13)
    size = min(SMALL, each / 9)
    font = FontProperties(family=sheet.letters.families, size=size * sheet.em)
    for scale, start in zip(scales, (0, -each - size / 2), strict=True):
        top, bottom = start - 1.2 * size, start - each + 1.8 * size
        edges = np.linspace(bottom, top, steps, endpoint=False)
        bands = [np.array([(1.4, y), (2.1, y), (2.1, top), (1.4, top)]) for y in edges]
        ramp = PolyCollection(bands, facecolors=scale(np.linspace(0, scale.top, steps)))
        ramp.set(linewidth=0, clip_on=False, **from_corner)
        ax.add_collection(ramp, autolim=False)
        most = "≥" * scale.is_exceeded + exact_percent(scale.top)
        add_numeral(ax, 1.75, top + 0.45 * size, most, font, **from_corner)
        add_numeral(ax, 1.75, bottom - 1.15 * size, "0", font, **from_corner)
        looks = {"va": "center", "rotation": 90, **from_corner, **sheet.style(size)}
        ax.text(2.45, (bottom + top) / 2, scale.title, **looks)


def add_numeral(
    ax: Axes, x: float, y: float, text: str, font: FontProperties, **looks: Any
) -> Text:
    numeral = _Numeral(
        x, y, text, horizontalalignment="center", fontproperties=font, usetex=False, **looks
    )
    numeral.set_in_layout(False)
    numeral.set_clip_on(False)
    ax.add_artist(numeral)
    return numeral


class _Numeral(Text):
    """Centred on its baseline. Digits need no shaping, so their outlines are set side by side."""

    def draw(self, renderer: RendererBase) -> None:
        is_plain = (
            self.get_visible()
            and (self.get_horizontalalignment(), self.get_verticalalignment())
            == ("center", "baseline")
            and not (self.get_rotation() or self.get_bbox_patch() or self.get_path_effects())
        )
        shape = _outline(findfont(self.get_fontproperties()), self.get_text())
        # In SVG and PDF it stays text.
        is_raster = isinstance(renderer, RendererAgg)
        if not (is_raster and is_plain and shape):
            super().draw(renderer)
            return
        size = cast(float, renderer.points_to_pixels(float(self.get_fontsize())))
        x, y = self.get_transform().transform(self.get_position())
        pen = renderer.new_gc()
        pen.set_linewidth(0)
        pen.set_snap(False)
        location = Affine2D.from_values(size, 0, 0, size, x, round(y))
        renderer.draw_path(pen, shape, location, to_rgba(self.get_color(), self.get_alpha()))
        self.stale = False


@lru_cache(4096)
def _outline(font: str, text: str) -> Path | None:
    """At size 1, or None for anything but a number."""
    if not text or text.strip("0123456789,.%<>e+-\N{MINUS SIGN}"):
        return None
    glyphs = [_glyph(font, letter) for letter in text]
    starts = np.cumsum([0, *(advance(font, letter) for letter in text)])
    points = [
        glyph.vertices + np.array([start - starts[-1] / 2, 0])
        for glyph, start in zip(glyphs, starts, strict=False)
    ]
    return Path(np.concatenate(points), np.concatenate([glyph.codes for glyph in glyphs]))


@cache
def _glyph(font: str, letter: str) -> Path:
    return TextPath((0, 0), letter, 1, FontProperties(fname=font))
