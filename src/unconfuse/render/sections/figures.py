"""Tables of figures with their intervals, and the notes under them."""

from collections.abc import Iterable, Iterator, Sequence

from unconfuse.inference.estimate import Confidence, Estimate
from unconfuse.render.document import Block, Cell, Grid, Paragraph
from unconfuse.summary.model import Figure
from unconfuse.summary.words import amount, exact_percent

_METHODS = {
    "wilson": "Wilson",
    "exact": "Clopper-Pearson",
    "miettinen-nurminen": "Miettinen-Nurminen",
    "dirichlet": "Dirichlet draws",
    "delong": "DeLong",
}


def method_title(method: str | None) -> str:
    return _METHODS.get(method or "", (method or "").replace("_", " ").title())


def interval_heading(confidence: Confidence) -> str:
    return f"{exact_percent(confidence.level)} interval"


def interval_cell(estimate: Estimate, *, signed: bool = False) -> Cell:
    cell = Cell.of(estimate, signed=signed)
    return Cell(
        f"{cell.low} to {cell.high}" if cell.low else "none", tone="" if cell.low else "quiet"
    )


def figure_table(
    figures: Sequence[Figure], confidence: Confidence, *, methods: bool = False
) -> Iterator[Block]:
    header, align = ["", "value", interval_heading(confidence)], "lrr"
    rows = [
        [
            Cell(one.title),
            Cell(Cell.of(one.estimate).text, tone="strong"),
            interval_cell(one.estimate),
        ]
        for one in figures
    ]
    if any(one.counts for one in figures):
        header, align = [*header, "counts"], align + "r"
        for row, one in zip(rows, figures, strict=True):
            row.append(Cell("/".join(map(amount, one.counts or ())), tone="quiet"))
    if methods:
        header, align = [*header, "method"], align + "l"
        for row, one in zip(rows, figures, strict=True):
            row.append(Cell(method_title(one.estimate.method), tone="quiet"))
    yield Grid(header, rows, align)
    yield from reasons((one.title, one.estimate) for one in figures)


def reasons(estimates: Iterable[tuple[str, Estimate]]) -> Iterator[Block]:
    """Why figures are undefined or have no interval, each reason once."""
    titles: dict[tuple[bool, str], list[str]] = {}
    for title, estimate in estimates:
        if estimate.reason:
            titles.setdefault((estimate.value != estimate.value, estimate.reason), []).append(title)
    for (is_undefined, reason), all_titles in titles.items():
        more = f" and {len(all_titles) - 3:,} more" if len(all_titles) > 3 else ""
        lack = "Undefined" if is_undefined else "No interval"
        yield Paragraph(
            f"{lack} ({', '.join(all_titles[:3])}{more}): {reason.rstrip('.')}.", "quiet"
        )
