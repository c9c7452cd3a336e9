"""The commonest and the dearest confusions, as bars."""

from collections.abc import Sequence

from unconfuse.errors import counted
from unconfuse.render.document import Display
from unconfuse.render.plots.lettering import LINE
from unconfuse.render.plots.names import class_titles
from unconfuse.render.plots.shades import ORANGE
from unconfuse.render.plots.sheet import SMALL, Sheet
from unconfuse.summary.model import Confusion, Summary
from unconfuse.summary.words import amount, percent
from unconfuse.tally.view import Classes

#: The most bars or rows of intervals, whatever `top` is.
MOST_ROWS = 200
_WIDEST_CLASS = 12


def commonest(sheet: Sheet, summary: Summary, display: Display, height: float = 0) -> None:
    assert summary.matrix is not None
    shown, errors = summary.matrix.confusions[:MOST_ROWS], summary.matrix.errors
    is_weighted = summary.basis.is_weighted
    lengths = [100 * one.part if is_weighted else one.rows for one in shown]
    notes = [f"{one.rows:,} ({percent(one.share)})" for one in shown]
    _bars(sheet, summary.classes, shown, lengths, notes, height)
    sheet.name_axis(sheet.ax.xaxis, "Share of all errors by weight, %" if is_weighted else "Rows")
    sheet.explain(
        "Top confusions",
        f"Beside a bar: count and {'weighted ' * is_weighted}share of the actual class.",
        f"These are {sum(one.rows for one in shown):,} of {counted(errors, 'error')}.",
    )


def dearest(sheet: Sheet, summary: Summary, display: Display) -> None:
    assert summary.costs is not None
    shown = summary.costs.dearest[:MOST_ROWS]
    costs = [one.cost or 0 for one in shown]
    notes = [f"{amount(one.cost or 0)} ({percent(one.part)})" for one in shown]
    _bars(sheet, summary.costs.classes, shown, costs, notes)
    sheet.name_axis(sheet.ax.xaxis, "Cost")
    sheet.explain("The dearest confusions", "Beside a bar: cost and share of all cost.")


def _bars(
    sheet: Sheet,
    classes: Classes,
    confusions: Sequence[Confusion],
    lengths: Sequence[float],
    notes: Sequence[str],
    least_height: float = 0,
) -> None:
    ax, letters = sheet.ax, sheet.letters
    places = sorted({place for one in confusions for place in one[:2]})
    titles = letters.apart(class_titles(classes, places), _WIDEST_CLASS)
    names = dict(zip(places, titles, strict=True))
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
    sheet.label_rows([f"{names[one.actual]}{arrow} {names[one.predicted]}" for one in confusions])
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
