"""Charts on two axes: lines, such as a ROC curve, and confusions as bars."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from unconfuse.analysis.pictures import Axis, Bars, Chart, Guide, Line, Point
from unconfuse.render.plots.lettering import LINE
from unconfuse.render.plots.shades import DASHES, GREY, LINES, ORANGE
from unconfuse.render.plots.sheet import SMALL, Sheet

_SQUARE, _WIDE = (28, 28), (36, 23)
_EDGE = 0.015
#: Marks a chart's first line, so that a chart drawn over it later takes the next colour.
_FIRST = "_first"
_WIDEST_CLASS = 12


def draw_chart(sheet: Sheet, chart: Chart) -> None:
    ax = sheet.ax
    sheet.room(*(_WIDE if chart.is_wide else _SQUARE))
    sheet.bare(ax, "left", "bottom")
    sheet.ruled(ax)
    drawn = sum(line.get_label() == _FIRST for line in ax.lines)
    lines = [_line(sheet, line, index) for index, line in enumerate(chart.lines, drawn)]
    entries = [(artist, line.title) for artist, line in zip(lines, chart.lines, strict=True)]
    points = [(_point(sheet, point, lines), point.title) for point in chart.points]
    entries += points if len({title for _, title in points}) > 1 else points[:1]
    for guide in chart.guides:
        # An upright guide, such as the chosen threshold, says where the lines' values were read.
        entries.insert(len(entries) if len(guide.y) else 0, (_guide(sheet, guide), guide.title))
    ax.autoscale()
    ax.margins(x=_EDGE)
    _frame(sheet, "x", chart.x)
    _frame(sheet, "y", chart.y)
    is_inside = chart.legend == "beside" and not sheet.is_ours and chart.is_wide
    sheet.legend([entry for entry in entries if entry[1]], "best" if is_inside else chart.legend)
    sheet.explain(chart.title, *chart.notes)


def _frame(sheet: Sheet, side: str, axis: Axis) -> None:
    ax, (low, high) = sheet.ax, (axis.low, axis.high)
    own = ax.xaxis if side == "x" else ax.yaxis
    sheet.name_axis(own, axis.title)
    if axis.is_log:
        ax.set(**{f"{side}scale": "log"})
    elif low is not None and high is not None:
        low, high = low - _EDGE * (high - low), high + _EDGE * (high - low)
    if axis.ticks:
        own.set_ticks(*zip(*axis.ticks, strict=True))
    ax.set(**{f"{side}lim": (low, high)})


def _line(sheet: Sheet, line: Line, position: int) -> Line2D:
    """Lines differ in their dashes too, for print in grey."""
    colour = LINES[position % len(LINES)]
    looks: dict[str, Any] = {"color": colour, "linestyle": DASHES[position % len(DASHES)]}
    if line.style == "dots":
        looks |= {"marker": "o", "markersize": 4.5}
    elif line.style != "plain":
        looks["drawstyle"] = line.style
    if line.interval:
        sheet.ax.vlines(line.x, *line.interval, colour, linewidth=1.1)
    (artist,) = sheet.ax.plot(line.x, line.y, linewidth=1.7, label=_FIRST, **looks)
    for index in line.marked:
        _dot(sheet, line.x[index], line.y[index], colour)
    return artist


def _point(sheet: Sheet, point: Point, lines: list[Line2D]) -> Line2D:
    """A lone model's point has its intervals."""
    x, y = point.x, point.y
    if point.line is not None:
        return _dot(sheet, x.value, y.value, lines[point.line].get_color())
    across, up = (
        [x.low, x.high, np.nan, x.value, x.value],
        [y.value, y.value, np.nan, y.low, y.high],
    )
    sheet.ax.plot(across, up, color=ORANGE, linewidth=1.2)
    return _dot(sheet, x.value, y.value, ORANGE)


def _dot(sheet: Sheet, x: float, y: float, colour: Any) -> Line2D:
    looks = {"color": colour, "mec": "white", "markersize": 0.75 * sheet.em, "zorder": 3}
    return sheet.ax.plot(x, y, "o", **looks)[0]


def _guide(sheet: Sheet, guide: Guide) -> Line2D:
    looks: dict[str, Any] = {"color": GREY, "linewidth": 1, "zorder": 1.8}
    if len(guide.x) and len(guide.y):
        return sheet.ax.plot(guide.x, guide.y, linestyle=DASHES[1], **looks)[0]
    if len(guide.x):
        return sheet.ax.axvline(guide.x[0], **looks)
    return sheet.ax.axhline(guide.y[0], linestyle=DASHES[2], **looks)


def draw_bars(sheet: Sheet, bars: Bars, least_height: float = 0) -> None:
    ax, letters, lengths, notes = sheet.ax, sheet.letters, bars.lengths, bars.texts
    sides = [
        list(map(bars.classes.title, bars.actual)),
        list(map(bars.classes.answer_title, bars.predicted)),
    ]
    confusions, titles = list(zip(*sides, strict=True)), sorted({*sides[0], *sides[1]})
    names = dict(zip(titles, letters.apart(titles, _WIDEST_CLASS), strict=True))
    pitch = min(max(least_height / len(confusions), 2), 5)
    width, height = sheet.room(17, pitch * max(len(confusions), 3))
    sheet.bare(ax, "bottom")
    sheet.ruled(ax, "x")
    pitch = height / len(confusions)
    ax.barh(range(len(lengths)), lengths, min(0.68, 2 / pitch), color=ORANGE, linewidth=0)
    # Where bars are far apart, a second line saves width.
    arrow = (
        "\n" if pitch > 3 and max(map(letters.width, names.values())) > 5 else " "
    ) + letters.legible("→")
    sheet.label_rows([f"{names[actual]}{arrow} {names[answer]}" for actual, answer in confusions])
    sheet.name_axis(ax.yaxis, "Actual → predicted")
    kept_free = min((max(map(letters.width, notes)) * SMALL + 0.8) / width, 0.6)
    end = max((length for length in lengths if length > 0), default=1) / (1 - kept_free)
    ax.set_xlim(0, end)
    ax.locator_params(axis="x", nbins=4, integer=all(length % 1 == 0 for length in lengths))
    ax.xaxis.set_major_formatter("{x:,.10g}")
    texts = [
        ax.text(length + end * 0.4 / width, row, note, va="center_baseline", **sheet.style(SMALL))
        for row, (length, note) in enumerate(zip(lengths, notes, strict=True))
        if length == length
    ]
    sheet.keep_within(texts, down=LINE * SMALL)
    sheet.name_axis(ax.xaxis, bars.axis)
    sheet.explain(bars.title, *bars.notes)
