"""Models side by side, and their differences."""

from collections.abc import Iterator, Mapping

from unconfuse.errors import counted, option
from unconfuse.inference.estimate import Difference
from unconfuse.render.document import Block, Bullets, Cell, Display, Grid, Heading, Paragraph
from unconfuse.render.sections.figures import interval_cell, interval_heading, reasons
from unconfuse.render.sections.matrix import ALWAYS_LISTED
from unconfuse.summary.model import ComparisonSummary, Pair, ProjectionSummary
from unconfuse.summary.words import (
    class_title,
    exact_percent,
    group_title,
    in_the_field,
    p_value,
)

#: With more pairs than this, each gets one line.
_PAIRS_IN_FULL = 3


def verdicts_section(comparison: ComparisonSummary) -> Iterator[Block]:
    pairs = comparison.pairs
    if len(pairs) > _PAIRS_IN_FULL:
        pairs = [pair for pair in pairs if pair.a == pairs[0].a]
    yield Heading("Verdict")
    yield Bullets([pair.verdict for pair in pairs] + [one.text for one in comparison.findings])


def models_section(comparison: ComparisonSummary) -> Iterator[Block]:
    titles, figures = comparison.titles, comparison.figures
    yield Heading(f"Models, with {exact_percent(comparison.basis.confidence.level)} intervals")
    if len(figures) <= len(titles):
        rows = [
            [Cell(title), *(Cell.of(model[key]) for model in figures.values())]
            for key, title in titles.items()
        ]
        yield Grid(["", *figures], rows, "l" + "r" * len(figures))
    else:
        rows = [[Cell(name), *map(Cell.of, model.values())] for name, model in figures.items()]
        yield Grid(["", *titles.values()], rows, "l" + "r" * len(titles))
    yield from reasons(
        (f"{titles[key]} of {name}", estimate)
        for name, model in figures.items()
        for key, estimate in model.items()
    )
    fields = {
        name: model.projection for name, model in comparison.models.items() if model.projection
    }
    if fields:
        yield Heading(f"At a prevalence of {exact_percent(next(iter(fields.values())).prevalence)}")
        yield Bullets(
            [f"{name}: {in_the_field(comparison.classes, one)}" for name, one in fields.items()]
        )
        yield from _projected(fields)


def _projected(fields: Mapping[str, ProjectionSummary]) -> Iterator[Block]:
    first = next(iter(fields.values()))
    keys = [
        key for key in ("precision", "npv", "accuracy", "expected_cost") if key in first.figures
    ]
    rows = [
        [Cell(name), *(Cell.of(one.figures[key].estimate) for key in keys)]
        for name, one in fields.items()
    ]
    yield Grid(["", *(first.figures[key].title for key in keys)], rows, "l" + "r" * len(keys))


def _cells(difference: Difference) -> list[Cell]:
    return [
        Cell(Cell.of(difference.estimate, signed=True).text, tone="strong"),
        interval_cell(difference.estimate, signed=True),
        Cell(p_value(difference.p_adjusted)),
    ]


def pairs_section(comparison: ComparisonSummary, display: Display) -> Iterator[Block]:
    pairs = comparison.pairs
    columns = ["difference", interval_heading(comparison.basis.confidence), "p"]
    if len(pairs) <= _PAIRS_IN_FULL:
        for pair in pairs:
            yield from _pair(comparison, pair, columns, display)
    else:
        lead, title = next(iter(comparison.titles.items()))
        yield Heading(f"{title}, pair by pair")
        rows = [
            [Cell(f"{pair.b} minus {pair.a}"), *_cells(pair.differences[lead])] for pair in pairs
        ]
        yield Grid(["", *columns], rows, "lrrr")
    if len(pairs) > 1:
        yield Paragraph(
            f"Each p allows for all {len(pairs)} pairs (Holm); each interval is for its own pair.",
            "quiet",
        )


def _pair(
    comparison: ComparisonSummary, pair: Pair, columns: list[str], display: Display
) -> Iterator[Block]:
    titles = comparison.titles
    yield Heading(f"{pair.b} minus {pair.a}")
    rows = [[Cell(title), *_cells(pair.differences[key])] for key, title in titles.items()]
    yield Grid(["", *columns], rows, "lrrr")
    yield from reasons((title, pair.differences[key].estimate) for key, title in titles.items())
    if pair.fixed is not None and pair.broken is not None:
        yield Paragraph(
            f"{pair.b} fixes {counted(pair.fixed, 'row')} that {pair.a} gets wrong, and breaks "
            f"{pair.broken:,} that it gets right."
        )
    if pair.classes:
        rows = [
            [
                Cell(class_title(comparison.classes, change.place)),
                *(Cell(f"{count:,}") for count in (change.support, change.fixed, change.broken)),
                *_cells(change.recall),
            ]
            for change in pair.classes[: display.top]
        ]
        yield Grid(
            ["most changed", "rows", "fixed", "broken", "in recall", *columns[1:]], rows, "lrrrrrr"
        )
        yield Paragraph("Each p allows for all classes (Holm).", "quiet")
    if pair.groups:
        groups = list(pair.groups)
        if len(groups) > max(display.top, ALWAYS_LISTED):
            groups.sort(key=lambda group: (group[2].p != group[2].p, group[2].p))
            del groups[display.top :]
        rows = [
            [Cell(group_title(group)), Cell(f"{n:,}"), *_cells(one)] for group, n, one in groups
        ]
        yield Grid(
            ["group", "rows", f"in {next(iter(titles.values()))}", *columns[1:]], rows, "lrrrr"
        )
        more = f" For all of them pass {option('top', len(pair.groups))}."
        yield Paragraph(
            f"Each p allows for all groups (Holm).{more * (len(groups) < len(pair.groups))}",
            "quiet",
        )
