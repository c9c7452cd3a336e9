"""Groups side by side, and the gaps between them."""

from collections.abc import Iterator, Sequence

from unconfuse.errors import option
from unconfuse.render.document import Block, Cell, Display, Grid, Heading, Paragraph
from unconfuse.render.sections.figures import interval_cell, interval_heading, reasons
from unconfuse.render.sections.matrix import ALWAYS_LISTED
from unconfuse.summary.model import Gap, GroupsSummary, Summary
from unconfuse.summary.words import exact_percent, group_title


def groups_section(summary: Summary, groups: GroupsSummary, display: Display) -> Iterator[Block]:
    size, name = len(groups.groups), " / ".join(groups.columns)
    places: Sequence[int] = range(size)
    heading = f"By {name}"
    if size > max(display.top, ALWAYS_LISTED):
        places = groups.worst[: display.top]
        lead = next(iter(groups.rates.values())).title
        heading += f": the {len(places):,} worst of {size:,} groups by {lead}"
    yield Heading(f"{heading}, with {exact_percent(summary.basis.confidence.level)} intervals")

    header = [name, "rows", *(column.title for column in groups.rates.values())]
    rows, notes, any_small = [], [], False
    for place in places:
        title = group_title(groups.groups[place])
        row = [Cell(title), Cell(f"{groups.rows[place]:,}")]
        for column in groups.rates.values():
            estimate, behind = column.estimates.at(place), column.estimates.rows
            small = behind is not None and 0 < behind[place] < groups.small
            row.append(Cell.of(estimate, mark="*" * bool(small)))
            notes.append((f"{column.title} of {title}", estimate))
            any_small = any_small or small
        rows.append(row)
    pooled = [Cell.of(groups.pooled[key]) for key in groups.rates]
    rows.append([Cell("all, pooled", tone="strong"), Cell(f"{summary.basis.n:,}"), *pooled])
    if more := _more_figures(summary, groups):
        header += more.values()
        for row, report in zip(rows, [*map(groups.report, places), summary], strict=True):
            figures = report.figures()
            row += [Cell.of(figures[key].estimate) for key in more]
    yield Grid(header, rows, "l" + "r" * (len(header) - 1))
    if any_small:
        yield Paragraph(
            f"* Rests on fewer than {groups.small} rows: too small to say much, and in no gap.",
            "quiet",
        )
    yield from reasons(notes)
    if len(places) < size:
        yield Paragraph(f"For more groups pass {option('top', size)}, or use CSV or JSON.", "quiet")
    if groups.gaps:
        yield from _gaps(summary, groups, display)


def _more_figures(summary: Summary, groups: GroupsSummary) -> dict[str, str]:
    """The titles of the figures that each group shows beside its rates."""
    if summary.matrix is None:
        return {}
    names = summary.matrix.shown if summary.matrix.is_chosen else []
    if not names and summary.classes.positive is None:
        names = ["f1"]
    figures = summary.figures()
    keys = [name if name in figures else f"macro.{name}" for name in (*names, "expected_cost")]
    return {key: figures[key].title for key in keys if key in figures and key not in groups.rates}


def _gaps(summary: Summary, groups: GroupsSummary, display: Display) -> Iterator[Block]:
    def title(place: int | None) -> str:
        return "" if place is None else group_title(groups.groups[place])

    shown: list[Gap] = []
    for metric in groups.rates:
        gaps = [gap for gap in groups.gaps if gap.metric == metric]
        if len(gaps) > display.top:
            gaps = sorted(gaps, key=lambda gap: -abs(gap.estimate.value))[: display.top]
        shown += gaps
    between = groups.reference is None
    widest = "The widest gaps" if len(shown) < len(groups.gaps) else "Gaps"
    yield Heading(
        "Gaps between the extremes" if between else f"{widest} against {title(groups.reference)}"
    )
    rows = [
        [
            Cell(groups.rates[gap.metric].title),
            Cell(title(gap.b)),
            *[Cell(title(gap.a))] * between,
            Cell(Cell.of(gap.estimate, signed=True).text),
            interval_cell(gap.estimate, signed=True),
        ]
        for gap in shown
    ]
    sides = ["highest", "lowest"] if between else ["group"]
    header = ["", *sides, "gap", interval_heading(summary.basis.confidence)]
    yield Grid(header, rows, "l" * (len(sides) + 1) + "rr")
    yield Paragraph("The intervals allow for every pair that could have been picked.", "quiet")
    yield from reasons((groups.rates[gap.metric].title, gap.estimate) for gap in shown)
