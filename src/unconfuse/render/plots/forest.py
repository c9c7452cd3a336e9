"""Dots with their intervals: a row for each name, and a panel for each metric."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.pictures import Forest, Panel
from unconfuse.analysis.words import decimal, exact_percent
from unconfuse.render.plots.shades import BLUE, GREY
from unconfuse.render.plots.sheet import SMALL, Sheet

_MOST_PANELS = 6
_PANEL, _GAP = 11.5, 2.2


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
