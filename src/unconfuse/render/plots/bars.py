"""Confusions as bars."""

from unconfuse.analysis.pictures import Bars
from unconfuse.render.plots.lettering import LINE
from unconfuse.render.plots.shades import ORANGE
from unconfuse.render.plots.sheet import SMALL, Sheet

_WIDEST_CLASS = 12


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
