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
    if summary.matrix and summary.classes.positive is None:
        header.append("Macro F1")
        reports = [*map(groups.report, places), summary]
        for row, report in zip(rows, reports, strict=True):
            row.append(
                Cell.of(report.matrix.averages["macro"]["f1"]) if report.matrix else Cell("")
            )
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
