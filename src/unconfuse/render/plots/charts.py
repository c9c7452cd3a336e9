"""Charts: lines such as a ROC curve, confusions as bars, and dots with their intervals."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.pictures import Bars, Chart, ChartAxis, Forest, Guide, Line, Panel, Point
from unconfuse.analysis.words import decimal, exact_percent
from unconfuse.render.plots.lettering import LINE
from unconfuse.render.plots.shades import BLUE, DASHES, GREY, LINES, ORANGE
from unconfuse.render.plots.sheet import SMALL, Sheet

_SQUARE, _WIDE = (28, 28), (36, 23)
_EDGE = 0.015
#: Marks a chart's first line, so that a chart drawn over it later takes the next colour.
_FIRST = "_first"
_WIDEST_CLASS = 12
_MOST_PANELS = 6
_PANEL, _GAP = 11.5, 2.2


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


def _frame(sheet: Sheet, side: str, axis: ChartAxis) -> None:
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


def draw_forest(sheet: Sheet, forest: Forest, analysis: Analysis) -> None:
    title, noun, names, rows, panels, notes, alike, most_lines = forest
    ax, shown = sheet.ax, panels[:_MOST_PANELS]
    wanted = max(len(shown) * (_PANEL + _GAP) - _GAP, 26)
    needed = (len(sheet.letters.wrapped(name, sheet.widest_label)) for name in names)
    lines = min(max(needed), most_lines) if most_lines > 1 else 1
    width, _ = sheet.room(wanted, (0.7 + 1.2 * lines) * len(names) + 1.5)
    labels = sheet.letters.apart(names, sheet.widest_label, lines)
    if len(rows):
        labels = [f"{label} ({n:,})" for label, n in zip(labels, rows, strict=True)]
    sheet.bare(ax)
    sheet.label_rows(labels)
    sheet.name_axis(ax.yaxis, noun + " (rows)" * bool(len(rows)))
    ax.grid(False)
    ax.patch.set_visible(False)
    gap = _GAP / wanted
    each = (1 + gap) / len(shown) - gap
    # Blank words keep the room for the panels' own, so that the caption goes under them.
    sheet.label_ticks(ax.xaxis, [0], [" "], SMALL)
    ax.xaxis.labelpad = 0.7 * sheet.em
    sheet.name_axis(ax.xaxis, " ")
    spans = np.array([_span(panel) for panel in shown])
    if alike:
        is_share = (spans[:, 0] >= 0) & (spans[:, 1] <= 1)
        spans[is_share] = spans[is_share].min(initial=1), spans[is_share].max(initial=0)
    for index, panel in enumerate(shown):
        inset = ax.inset_axes((index * (each + gap), 0, each, 1))
        inset.set_ylim(ax.get_ylim())
        _draw_panel(sheet, inset, panel, each * width, *spans[index])
    left_out = f" The first {len(shown)} of {len(panels)} metrics." * (len(shown) < len(panels))
    level = exact_percent(analysis.settings.confidence.level)
    weighted = " Rates are weighted." if analysis.is_weighted else ""
    sheet.explain(title, f"Lines are {level} intervals.{weighted}{left_out}", *notes)


def _span(panel: Panel) -> tuple[float, float]:
    ends = np.append([one[:3] for one in panel.estimates], panel.line.value if panel.line else [])
    ends = ends[np.isfinite(ends)]
    return (ends.min(), ends.max()) if len(ends) else (0, 1)


def _draw_panel(
    sheet: Sheet, ax: Axes, panel: Panel, width: float, left: float, right: float
) -> None:
    value, low, high = np.array([one[:3] for one in panel.estimates]).reshape(-1, 3).T
    margin = (right - left) * 0.07 or abs(right) * 0.05 or 0.05
    left, right = left - margin, right + margin

    sheet.bare(ax, "bottom")
    sheet.ruled(ax, "x")
    ax.set(xlim=(left, right), yticks=[])
    _space_ticks(sheet, ax, width)
    size = min(1, max(width / 8, 0.6))
    ax.set_xlabel(sheet.letters.fitted(panel.title, (width + 1) / size), **sheet.style(size))
    rows = np.arange(len(value))
    ax.hlines(rows, left, right, GREY, alpha=0.22, linewidth=0.6)
    if panel.line:
        ax.axvline(panel.line.value, color=GREY, linestyle=(0, (4, 2)), linewidth=1)
    ax.hlines(rows, low.clip(left, right), high.clip(left, right), BLUE, linewidth=1.6)
    is_small = np.array(panel.is_small or [False] * len(value))
    for chosen, face in ((~is_small, BLUE), (is_small, "white")):
        ax.plot(value[chosen], rows[chosen], "o", color=BLUE, mfc=face, markersize=0.5 * sheet.em)
    is_crossed = panel.line is not None and panel.line.value < (left + right) / 2
    x, side = (right - margin, "right") if is_crossed else (left + margin, "left")
    for row in rows[~np.isfinite(value)]:
        ax.text(x, row, decimal(value[row]), ha=side, va="center", **sheet.style(SMALL))


def _space_ticks(sheet: Sheet, ax: Axes, width: float) -> None:
    """As many round numbers as have room, all with the same decimals."""
    left, right = ax.get_xlim()
    for most in (7, 5, 4, 3, 2, 1):
        ticks = np.array(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(left, right))
        step = ticks[1] - ticks[0]
        ticks = ticks[(ticks >= left) & (ticks <= right)]
        digits = max(0, -math.floor(math.log10(step) + 1e-6))
        labels = [f"{tick:z,.{digits}f}".replace("-", "\N{MINUS SIGN}") for tick in ticks]
        widest = max(map(sheet.letters.width, labels), default=0) + 0.7
        size = width * step / (right - left) / widest
        if size >= SMALL:
            break
    size = min(size, SMALL)
    texts = [tick.label1 for tick in ax.set_xticks(ticks, labels, **sheet.style(size))]
    sheet.keep_within(texts, across=size * (widest - 0.3) / step, ax=ax)
