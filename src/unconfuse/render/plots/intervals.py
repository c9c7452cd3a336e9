"""Figures with their intervals: a row for each class, group or model, a panel for each metric."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from unconfuse.inference.estimate import Estimate
from unconfuse.render.document import Display
from unconfuse.render.plots.confusions import MOST_ROWS
from unconfuse.render.plots.matrices import MANY_CLASSES
from unconfuse.render.plots.names import brief, class_titles
from unconfuse.render.plots.shades import BLUE, GREY
from unconfuse.render.plots.sheet import LABEL, SMALL, WIDEST_LABEL, Sheet
from unconfuse.summary.model import Basis, Column, ComparisonSummary, Pair, Summary
from unconfuse.summary.words import decimal, exact_percent, group_title

_MOST_PANELS = 6
_PANEL, _GAP = 11.5, 2.2


class Panel(NamedTuple):
    title: str
    estimates: Sequence[Estimate]
    #: Where a line across all rows stands, such as their average.
    line: Estimate | None = None
    #: For each row, whether it rests on too few rows to say much.
    is_small: Sequence[bool] = ()


def classes(sheet: Sheet, summary: Summary, display: Display) -> None:
    matrix = summary.matrix
    assert matrix is not None
    keys = [key for key in matrix.shown if key in matrix.by_class] or ["precision", "recall", "f1"]
    places, title = _listed(len(matrix.support), matrix.worst, display), "By class"
    if len(places) < len(matrix.support):
        title = _the_worst(
            places, len(matrix.support), "classes", matrix.by_class[matrix.ranked_by]
        )
    panels = [
        _panel(matrix.by_class[key], places, matrix.averages["macro"].get(key)) for key in keys
    ]
    if summary.class_scores:
        macro = summary.class_scores.figures["roc_auc"].estimate
        panels.append(_panel(summary.class_scores.roc_auc, places, macro))
    names = [*class_titles(summary.classes, places).values()]
    notes = draw_panels(sheet, "Class", names, matrix.support[places], panels, summary.basis)
    sheet.explain(title, notes, "Dashed: the macro average." * any(one.line for one in panels))


def groups(sheet: Sheet, summary: Summary, display: Display) -> None:
    found = summary.groups
    assert found is not None
    name = brief(" / ".join(found.columns))
    places, title = _listed(len(found.groups), found.worst, display), f"By {name}"
    if len(places) < len(found.groups):
        title = _the_worst(places, len(found.groups), "groups", next(iter(found.rates.values())))
    panels = [
        _panel(column, places, found.pooled[key], found.small)
        for key, column in found.rates.items()
    ]
    names = [group_title(found.groups[place]) for place in places]
    sheet.explain(
        title,
        draw_panels(sheet, name, names, found.rows[places], panels, summary.basis),
        "Dashed: all groups pooled.",
        f"Hollow: rests on fewer than {found.small} rows."
        * any(any(one.is_small) for one in panels),
    )


def models(sheet: Sheet, comparison: ComparisonSummary, display: Display) -> None:
    figures = comparison.figures
    panels = [
        Panel(title, [model[key] for model in figures.values()])
        for key, title in comparison.titles.items()
    ]
    sheet.explain(
        "By model",
        draw_panels(sheet, "Model", [*figures], (), panels, comparison.basis),
        "The models share their rows, so two whose intervals overlap may still differ clearly.",
    )


def pairs(sheet: Sheet, comparison: ComparisonSummary, display: Display) -> None:
    """Each later model against the first."""
    first = next(iter(comparison.models))
    shown = [pair for pair in comparison.pairs if pair.a == first]
    panels = [
        Panel(title, [pair.differences[key].estimate for pair in shown], Estimate(0))
        for key, title in comparison.titles.items()
    ]
    notes = draw_panels(sheet, "Model", [pair.b for pair in shown], (), panels, comparison.basis)
    sheet.explain(f"Each model minus {brief(first)}", notes, "Dashed: no difference.")


def outer_pair(comparison: ComparisonSummary) -> Pair:
    """The last model against the first."""
    return comparison.pairs[len(comparison.models) - 2]


def changed_classes(sheet: Sheet, comparison: ComparisonSummary, display: Display) -> None:
    pair = outer_pair(comparison)
    size = len(pair.classes)
    shown = [pair.classes[place] for place in _listed(size, range(size), display)]
    names = [*class_titles(comparison.classes, (one.place for one in shown)).values()]
    panel = Panel("Change in recall", [one.recall.estimate for one in shown], Estimate(0))
    rows = [one.support for one in shown]
    sheet.explain(
        f"{brief(pair.b)} minus {brief(pair.a)}, in the classes that changed most",
        draw_panels(sheet, "Class", names, rows, [panel], comparison.basis),
    )


def changed_groups(sheet: Sheet, comparison: ComparisonSummary, display: Display) -> None:
    pair = outer_pair(comparison)
    clearest = np.argsort([difference.p for _, _, difference in pair.groups], kind="stable")
    shown = [pair.groups[place] for place in _listed(len(clearest), clearest.tolist(), display)]
    lead = next(iter(comparison.titles.values()))
    panel = Panel(f"Difference in {lead}", [one.estimate for _, _, one in shown], Estimate(0))
    names, rows = [group_title(one[0]) for one in shown], [one[1] for one in shown]
    sheet.explain(
        f"{brief(pair.b)} minus {brief(pair.a)}, by group",
        draw_panels(sheet, "Group", names, rows, [panel], comparison.basis),
        f"The {len(shown):,} clearest of {len(clearest):,} groups." * (len(shown) < len(clearest)),
    )


def _listed(size: int, worst: Sequence[int], display: Display) -> list[int]:
    """All in their order, or where they are too many, the worst."""
    most = min(display.top, MOST_ROWS)
    return list(range(size) if size <= max(most, MANY_CLASSES) else worst[:most])


def _the_worst(places: Sequence[int], size: int, nouns: str, by: Column) -> str:
    return f"The {len(places):,} worst of {size:,} {nouns} by {by.title}"


def _panel(column: Column, places: list[int], line: Estimate | None, small: int = 0) -> Panel:
    rows = column.estimates.rows
    is_small = [] if rows is None else (rows[places] < small).tolist()
    return Panel(column.title, [column.estimates.at(place) for place in places], line, is_small)


def draw_panels(
    sheet: Sheet,
    noun: str,
    names: Sequence[str],
    rows: "Sequence[int] | np.ndarray",
    panels: Sequence[Panel],
    basis: Basis,
) -> str:
    """Gives the sentences that say what was drawn."""
    ax, shown = sheet.ax, panels[:_MOST_PANELS]
    wanted = max(len(shown) * (_PANEL + _GAP) - _GAP, 26)
    width, _ = sheet.room(wanted, 1.9 * len(names) + 1.5)
    labels = sheet.letters.apart(names, WIDEST_LABEL)
    if len(rows):
        labels = [f"{label} ({n:,})" for label, n in zip(labels, rows, strict=True)]
    sheet.bare(ax)
    sheet.label_rows(labels)
    sheet.name_axis(ax.yaxis, noun + " (rows)" * bool(len(rows)))
    ax.grid(False)
    gap = _GAP / wanted
    each = (1 + gap) / len(shown) - gap
    # Blank words keep the room for the panels' own, so that the caption goes under them.
    sheet.label_ticks(ax.xaxis, [0], [" "], LABEL)
    ax.xaxis.labelpad = 1.1 * sheet.em
    sheet.name_axis(ax.xaxis, " ")
    for place, panel in enumerate(shown):
        inset = ax.inset_axes((place * (each + gap), 0, each, 1))
        inset.set_ylim(ax.get_ylim())
        _draw_panel(sheet, inset, panel, each * width)
    left_out = f" The first {len(shown)} of {len(panels)} metrics." * (len(shown) < len(panels))
    level = exact_percent(basis.confidence.level)
    return f"Lines are {level} intervals.{' Rates are weighted.' * basis.is_weighted}{left_out}"


def _draw_panel(sheet: Sheet, ax: Axes, panel: Panel, width: float) -> None:
    value, low, high = np.array([one[:3] for one in panel.estimates]).T
    line = [panel.line.value] if panel.line else []
    ends = np.concatenate([value, low, high, line])
    ends = ends[np.isfinite(ends)]
    left, right = (ends.min(), ends.max()) if len(ends) else (0, 1)
    margin = (right - left) * 0.07 or abs(right) * 0.05 or 0.05
    left, right = left - margin, right + margin

    sheet.bare(ax, "bottom")
    sheet.ruled(ax, "x")
    ax.set(xlim=(left, right), yticks=[])
    ax.locator_params(axis="x", nbins=max(int(width / 3.6), 1), steps=[1, 2, 5, 10])
    ax.xaxis.set_major_formatter("{x:,.6g}")
    size = min(1, max(width / 8, 0.6))
    ax.set_xlabel(sheet.letters.fitted(panel.title, (width + 1) / size), **sheet.style(size))
    rows = np.arange(len(value))
    ax.hlines(rows, left, right, GREY, alpha=0.22, linewidth=0.6)
    for at in line:
        ax.axvline(at, color=GREY, linestyle=(0, (4, 2)), linewidth=1)
    ax.hlines(rows, low.clip(left, right), high.clip(left, right), BLUE, linewidth=1.6)
    is_small = np.array(panel.is_small or [False] * len(value))
    for chosen, face in ((~is_small, BLUE), (is_small, "white")):
        ax.plot(value[chosen], rows[chosen], "o", color=BLUE, mfc=face, markersize=0.5 * sheet.em)
    for row in rows[~np.isfinite(value)]:
        words = decimal(value[row])
        ax.text((left + right) / 2, row, words, ha="center", va="center", **sheet.style(SMALL))
