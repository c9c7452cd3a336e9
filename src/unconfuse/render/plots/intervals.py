"""Which figures are set side by side for classes, labels, groups and models."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from unconfuse.inference.estimate import Estimate
from unconfuse.render.document import Display
from unconfuse.render.plots.confusions import MOST_ROWS
from unconfuse.render.plots.matrices import MANY_CLASSES, outer_pair
from unconfuse.render.plots.names import brief, class_titles, positive_note
from unconfuse.render.plots.panels import Panel, draw_panels
from unconfuse.render.plots.sheet import Sheet
from unconfuse.summary.model import Column, ComparisonSummary, Summary
from unconfuse.summary.sets_model import SetsSummary
from unconfuse.summary.words import group_title
from unconfuse.tally.arrays import Ints

_USUAL = ("precision", "recall", "f1")


class Ranked(NamedTuple):
    """Classes or groups, worst first by one metric."""

    noun: str
    plural: str
    worst: Sequence[int]
    by: Column

    def chosen(self, size: int, display: Display) -> tuple[list[int], str]:
        """The places to show, and a title for them."""
        places = _listed(size, self.worst, display)
        if len(places) == size:
            return places, f"By {self.noun}"
        return places, f"The {len(places):,} worst of {size:,} {self.plural} by {self.by.title}"


def classes(sheet: Sheet, summary: Summary, display: Display) -> None:
    matrix = summary.matrix
    assert matrix is not None
    columns = {key: matrix.by_class[key] for key in matrix.shown_by_class or _USUAL}
    macro = dict(matrix.averages["macro"])
    if summary.class_scores:
        columns["roc_auc"] = summary.class_scores.roc_auc
        macro["roc_auc"] = summary.class_scores.figures["roc_auc"].estimate
    ranked = Ranked("class", "classes", matrix.worst, matrix.by_class[matrix.ranked_by])
    _by_class(sheet, summary, matrix.support, columns, macro, ranked, display)


def labels(sheet: Sheet, summary: SetsSummary, display: Display) -> None:
    by_label = summary.by_label
    keys = [key for key in summary.shown if key in by_label] or _USUAL
    ranked = Ranked("label", "labels", summary.worst, by_label[summary.ranked_by])
    columns = {key: by_label[key] for key in keys}
    _by_class(sheet, summary, summary.support, columns, summary.averages["macro"], ranked, display)


def _by_class(
    sheet: Sheet,
    summary: Summary | SetsSummary,
    support: Ints,
    columns: Mapping[str, Column],
    macro: Mapping[str, Estimate],
    ranked: Ranked,
    display: Display,
) -> None:
    places, title = ranked.chosen(len(support), display)
    panels = [_panel(column, places, macro.get(key)) for key, column in columns.items()]
    names, noun = class_titles(summary.classes, places), ranked.noun.capitalize()
    notes = draw_panels(sheet, noun, names, support[places], panels, summary.basis, alike=True)
    sheet.explain(title, notes, "Dashed: the macro average." * any(one.line for one in panels))


def folded(sheet: Sheet, summary: Summary, display: Display) -> None:
    """The classes as they were before they were folded into a positive and a negative one."""
    size = len(summary.folded)
    shown = [summary.folded[place] for place in _listed(size, range(size), display)]
    panel = Panel("Error rate", [one.error_rate for one in shown])
    names, rows = [one.title for one in shown], [one.rows for one in shown]
    sheet.explain(
        "Errors by original class",
        draw_panels(sheet, "Class", names, rows, [panel], summary.basis),
        f"The {len(shown):,} of {size:,} classes with the most errors." * (len(shown) < size),
        positive_note(summary.classes),
    )


def groups(sheet: Sheet, summary: Summary, display: Display) -> None:
    found = summary.groups
    assert found is not None
    name = brief(" / ".join(found.columns))
    ranked = Ranked(name, "groups", found.worst, next(iter(found.rates.values())))
    places, title = ranked.chosen(len(found.groups), display)
    panels = [
        _panel(column, places, found.pooled[key], found.small)
        for key, column in found.rates.items()
    ]
    names = [group_title(found.groups[place]) for place in places]
    sheet.explain(
        title,
        draw_panels(sheet, name, names, found.rows[places], panels, summary.basis),
        positive_note(summary.classes),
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
        positive_note(comparison.classes),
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
    sheet.explain(f"Each model minus {brief(first)}", notes, positive_note(comparison.classes))


def changed_classes(sheet: Sheet, comparison: ComparisonSummary, display: Display) -> None:
    pair = outer_pair(comparison)
    size = len(pair.classes)
    shown = [pair.classes[place] for place in _listed(size, range(size), display)]
    names = class_titles(comparison.classes, (one.place for one in shown))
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


def _panel(column: Column, places: list[int], line: Estimate | None, small: int = 0) -> Panel:
    rows = column.estimates.rows
    is_small = [] if rows is None else (rows[places] < small).tolist()
    return Panel(column.title, [column.estimates.at(place) for place in places], line, is_small)
