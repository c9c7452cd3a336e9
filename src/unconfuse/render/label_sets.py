"""A report on sets of labels, as JSON and as blocks."""

from collections.abc import Iterator, Sequence

from unconfuse.errors import counted, either, option
from unconfuse.inference.estimate import Estimate
from unconfuse.render.data import Json, closing_data, figures_data, opening_data
from unconfuse.render.document import Block, Cell, Display, Grid, Heading, Paragraph
from unconfuse.render.sections.basis import checks_section, findings_section, opening, sources
from unconfuse.render.sections.figures import figure_table, reasons
from unconfuse.render.sections.matrix import ALWAYS_LISTED
from unconfuse.summary.sets_model import SetsSummary
from unconfuse.summary.words import amount, exact_percent, percent

_AVERAGE_TITLES = {"samples": "samples (per row)"}


def sets_data(summary: SetsSummary) -> Json:
    classes, places = summary.classes, list(range(len(summary.support)))
    data = opening_data("report", summary.basis, classes, places)
    labels = data["labels"]
    return {
        **data,
        "multilabel": True,
        "errors": summary.errors,
        **figures_data(summary, classes, summary.by_label, places),
        "missed_with_spurious": [
            {"missed": labels[one.missed], "spurious": labels[one.spurious], "count": one.rows}
            for one in summary.swaps
        ],
        **closing_data(summary.findings, summary.checks),
    }


def sets_blocks(summary: SetsSummary, display: Display) -> Iterator[Block]:
    yield opening(summary.basis, summary.classes, nouns=("label", "labels"))
    yield from sources(summary.basis)
    tp, fn, fp = (part.sum().item() for part in summary.counts[:3])
    yield Paragraph(
        f"{'By weight, the' if summary.basis.is_weighted else 'The'} model finds {amount(tp)} of "
        f"{amount(tp + fn)} actual labels, and adds {amount(fp)} spurious one{'s' * (fp != 1)}."
    )
    yield from findings_section(summary.findings)
    yield Heading("Overall")
    yield from figure_table(list(summary.overall.values()), summary.basis.confidence)
    intervals = f"with {exact_percent(summary.basis.confidence.level)} intervals"
    if averaged := [key for key in summary.shown if key in summary.averages["micro"]]:
        yield Heading(f"Averages, {intervals}")
        lines = [
            (_AVERAGE_TITLES.get(average, average), [estimates[key] for key in averaged])
            for average, estimates in summary.averages.items()
        ]
        yield from _estimates(summary, "average", averaged, lines)
    yield from _labels_section(summary, display, intervals)
    yield from _swaps_section(summary)
    yield from checks_section(summary.checks)


def _estimates(
    summary: SetsSummary,
    corner: str,
    keys: Sequence[str],
    lines: Sequence[tuple[str, Sequence[Estimate]]],
) -> Iterator[Block]:
    titles = [summary.by_label[key].title for key in keys]
    rows = [[Cell(name), *map(Cell.of, estimates)] for name, estimates in lines]
    yield Grid([corner, *titles], rows, "l" + "r" * len(titles))
    yield from reasons(
        (f"{title} of {name}" if corner == "label" else f"{name} {title}", estimate)
        for name, estimates in lines
        for title, estimate in zip(titles, estimates, strict=True)
    )


def _labels_section(summary: SetsSummary, display: Display, intervals: str) -> Iterator[Block]:
    size, title = len(summary.support), summary.classes.title
    places: Sequence[int] = range(size)
    heading = "Labels"
    if size > max(display.top, ALWAYS_LISTED):
        places = summary.worst[: display.top]
        ranked_by = summary.by_label[summary.ranked_by].title
        heading = f"The {len(places):,} worst of {size:,} labels by {ranked_by}"
    yield Heading(f"{heading}, {intervals}")
    columns = [summary.by_label[key].estimates for key in summary.shown]
    lines = [(title(place), [column.at(place) for column in columns]) for place in places]
    yield from _estimates(summary, "label", summary.shown, lines)
    tp, fn, fp, tn, _ = summary.counts
    rows = [
        [
            Cell(title(place)),
            *(Cell(amount(part[place].item())) for part in (summary.support, tp, fn, fp, tn)),
        ]
        for place in places
    ]
    header = ["label", "actual rows", "TP found", "FN missed", "FP spurious", "TN"]
    yield Grid(header, rows, "lrrrrr")
    if len(places) < size:
        yield Paragraph(
            f"For all {counted(size, 'label')}, use {option('top', size)} or "
            + either(command="--format csv.", python="to_csv()."),
            "quiet",
        )


def _swaps_section(summary: SetsSummary) -> Iterator[Block]:
    if not summary.swaps:
        return
    title = summary.classes.title
    rows = [
        [Cell(title(missed)), Cell(title(spurious)), Cell(f"{rows:,}"), Cell(percent(share))]
        for missed, spurious, rows, share in summary.swaps
    ]
    yield Heading("Missed labels, and the spurious ones in the same rows")
    yield Grid(["actual, missed", "predicted, spurious", "rows", "of its misses"], rows, "llrr")
