"""The grid of counts, the metrics, the classes and the confusions."""

from collections.abc import Iterator, Sequence

import numpy as np

from unconfuse.errors import counted, either, option
from unconfuse.output import visible
from unconfuse.render.document import (
    Block,
    Cell,
    Display,
    Grid,
    Heading,
    Paragraph,
    Tone,
    width_of,
)
from unconfuse.render.sections.figures import figure_table, interval_cell, interval_heading, reasons
from unconfuse.render.text import GAP
from unconfuse.summary.model import Confusion, Figure, MatrixSummary, Summary
from unconfuse.summary.words import (
    CELLS,
    amount,
    class_title,
    class_word,
    decimal,
    exact_percent,
    p_phrase,
    percent,
)
from unconfuse.tally.view import Classes

#: Up to this many classes or groups are all listed, whatever `top` is.
ALWAYS_LISTED = 20
SHARES = {
    "actual": "shares of each actual class",
    "predicted": "shares of each predicted class",
    "all": "shares of all rows",
}
_WIDEST_ROW_TITLE = 20


def cell_name(classes: Classes, actual: int, predicted: int) -> str:
    """ "tp", "fn", "fp" or "tn", or "" where there is no positive class or no answer."""
    if classes.positive is None or predicted == len(classes.labels):
        return ""
    return "ft"[actual == predicted] + "np"[predicted == classes.positive]


def grid_of_counts(summary: Summary, matrix: MatrixSummary, display: Display) -> Grid | None:
    """The matrix with its totals, or None where it would not fit."""
    classes, cells, size = summary.classes, matrix.cells, len(matrix.support)
    if size * (GAP + 1) > display.width:
        return None
    shape = size, size + matrix.has_no_answers
    mass = np.zeros(shape, cells.mass.dtype)
    mass[cells.actual, cells.predicted] = cells.mass
    shown = np.zeros(shape)
    if display.normalize:
        shown[cells.actual, cells.predicted] = cells.shares(display.normalize)
        if display.normalize != "all":
            whole = mass.sum(axis=int(display.normalize == "actual"), keepdims=True)
            shown[np.broadcast_to(whole == 0, shape)] = np.nan

    def cell(actual: int, predicted: int) -> Cell:
        value, share = mass[actual, predicted].item(), shown[actual, predicted]
        text = amount(value)
        if display.normalize:
            text = "-" if share != share else decimal(share) if share else "0"
        tone: Tone = "quiet" if not value else "good" if actual == predicted else "bad"
        return Cell(f"{cell_name(classes, actual, predicted).upper()} {text}".strip(), tone=tone)

    body = [[cell(actual, predicted) for predicted in range(shape[1])] for actual in range(size)]
    axes = ["actual", "predicted"]
    if display.layout == "predicted-rows":
        body, mass, axes = [list(row) for row in zip(*body, strict=True)], mass.T, axes[::-1]
    body = [[*row, _total(total)] for row, total in zip(body, mass.sum(axis=1), strict=True)]
    body.append([*map(_total, mass.sum(axis=0)), _total(mass.sum())])

    titles = [visible(class_title(classes, place)) for place in range(max(shape))]
    total = "(total)" if "total" in titles else "total"
    widths = [max(len(row[place].text) for row in body) for place in range(len(body[0]))]
    for rows, columns in _headings(titles, min(widths[:-1])):
        rows, columns = [*rows[: len(mass)], total], [*columns[: mass.shape[1]], total]
        side = min(max(map(width_of, [axes[0], *rows])), _WIDEST_ROW_TITLE)
        span = sum(
            max(width, width_of(title)) + GAP for width, title in zip(widths, columns, strict=True)
        )
        if side + span <= display.width:
            lines = [[Cell(title), *row] for title, row in zip(rows, body, strict=True)]
            return Grid([axes[0], *columns], lines, "l" + "r" * len(columns), axes[1])
    return None


def _total(value: np.generic) -> Cell:
    return Cell(amount(value.item()), tone="quiet")


def _headings(titles: list[str], narrowest: int) -> Iterator[tuple[list[str], list[str]]]:
    """Row and column headings, from the fullest to the narrowest."""
    yield titles, titles
    for length in range(8, max(narrowest, 3) - 1, -1):
        starts = [title[:length].strip() for title in titles]
        if len(set(starts)) == len(titles) and not any(title[:1].isdigit() for title in titles):
            yield titles, starts
    numbers = [f"#{place + 1}" for place in range(len(titles))]
    yield [f"{number} {title}" for number, title in zip(numbers, titles, strict=True)], numbers


def counts_section(summary: Summary, matrix: MatrixSummary, display: Display) -> Iterator[Block]:
    grid = grid_of_counts(summary, matrix, display)
    if grid is None:
        return
    yield grid
    if display.normalize:
        yield Paragraph(f"Cells are {SHARES[display.normalize]}; totals are not.", "quiet")
    if (positive := summary.classes.positive) is not None:
        counts = matrix.counts.take(positive)
        words = {
            side: class_word(summary.classes, place)
            for side, place in (("p", positive), ("n", 1 - positive))
        }
        meanings = {
            "tp": f"{words['p']}, and found",
            "tn": f"{words['n']}, and rightly left alone",
        }
        rows = [
            [
                Cell(cell.upper()),
                Cell(amount(getattr(counts, cell).item())),
                Cell(name + "s" * bool(getattr(counts, cell) != 1)),
                Cell(meanings.get(cell, meaning)),
            ]
            for cell, (name, meaning) in CELLS.items()
        ]
        yield Grid([""] * 4, rows, "lrll")


def metrics_section(summary: Summary, matrix: MatrixSummary) -> Iterator[Block]:
    known = {**matrix.of_positive, **matrix.overall}
    figures: list[Figure] = [known[key] for key in matrix.shown if key in known]
    if summary.class_scores:
        figures += summary.class_scores.figures.values()
    if not figures:
        return
    positive = summary.classes.positive
    subject = (
        "Overall"
        if positive is None
        else f"Metrics, with {class_title(summary.classes, positive)} as positive"
    )
    yield Heading("Diagnostic accuracy" if matrix.is_diagnostic else subject)
    yield from figure_table(figures, summary.basis.confidence, methods=matrix.is_diagnostic)
    if matrix.is_diagnostic:
        p = matrix.p_above_no_information
        test = f"one-sided {p_phrase(p)}" if p == p else "no test is possible here"
        yield Paragraph(
            f"Accuracy against the no-information rate of {decimal(matrix.no_information_rate)}: "
            f"{test}."
        )


def listed_classes(matrix: MatrixSummary, display: Display) -> Sequence[int]:
    size = len(matrix.support)
    return matrix.worst[: display.top] if size > max(display.top, ALWAYS_LISTED) else range(size)


def classes_section(summary: Summary, matrix: MatrixSummary, display: Display) -> Iterator[Block]:
    columns = {key: matrix.by_class[key] for key in matrix.shown_by_class}
    if summary.class_scores:
        columns["roc_auc"] = summary.class_scores.roc_auc
    if not columns:
        return
    classes, size = summary.classes, len(matrix.support)
    places, heading = listed_classes(matrix, display), "Classes"
    if len(places) < size:
        title = matrix.by_class[matrix.ranked_by].title
        heading = f"The {len(places):,} worst of {size:,} classes by {title}"
    yield Heading(f"{heading}, with {exact_percent(summary.basis.confidence.level)} intervals")
    rows = [
        [
            Cell(class_title(classes, place) + " *" * (place in classes.aside)),
            Cell(f"{matrix.support[place]:,}"),
            *(Cell.of(column.estimates.at(place)) for column in columns.values()),
        ]
        for place in places
    ]
    notes = [
        (f"{column.title} of {class_title(classes, place)}", column.estimates.at(place))
        for place in places
        for column in columns.values()
    ]
    for average in ("macro", "weighted"):
        estimates = [matrix.averages[average].get(key) for key in columns]
        if any(estimates):
            cells = [Cell.of(estimate) if estimate else Cell("") for estimate in estimates]
            rows.append([Cell(f"{average} avg", tone="strong"), Cell(""), *cells])
            notes += [
                (f"{average} {column.title}", estimate)
                for column, estimate in zip(columns.values(), estimates, strict=True)
                if estimate
            ]
    titles = [column.title for column in columns.values()]
    yield Grid(["class", "rows", *titles], rows, "lr" + "r" * len(titles))
    yield from reasons(notes)
    if any(place in classes.aside for place in places):
        yield Paragraph("* Ignored or background: in no average.", "quiet")


def folded_section(summary: Summary, display: Display) -> Iterator[Block]:
    folded = summary.folded
    shown = folded if len(folded) <= ALWAYS_LISTED else folded[: display.top]
    if not shown:
        return
    some = f": the top {len(shown):,} of {len(folded):,}" * (len(shown) < len(folded))
    yield Heading(f"Errors by the original class{some}")
    rows = [
        [
            Cell(one.title),
            Cell("misses" if one.is_positive else "false alarms"),
            Cell(f"{one.errors:,}"),
            Cell(f"{one.rows:,}"),
            Cell(Cell.of(one.error_rate).text),
            interval_cell(one.error_rate),
        ]
        for one in shown
    ]
    header = [
        "actual",
        "kind",
        "errors",
        "rows",
        "rate",
        interval_heading(summary.basis.confidence),
    ]
    yield Grid(header, rows, "llrrrr")


def confusion_rows(classes: Classes, confusions: Sequence[Confusion]) -> list[list[Cell]]:
    return [
        [
            Cell(class_title(classes, one.actual)),
            Cell(class_title(classes, one.predicted)),
            Cell(f"{one.rows:,}"),
        ]
        for one in confusions
    ]


def confusion_table(summary: Summary, confusions: Sequence[Confusion]) -> Iterator[Block]:
    if confusions:
        yield Heading("Top confusions")
        rows = [
            [*row, Cell(percent(one.share)), Cell(percent(one.part))]
            for row, one in zip(
                confusion_rows(summary.classes, confusions), confusions, strict=True
            )
        ]
        yield Grid(["actual", "predicted", "rows", "of the class", "of all errors"], rows, "llrrr")


def confusions_section(
    summary: Summary, matrix: MatrixSummary, display: Display, *, has_grid: bool
) -> Iterator[Block]:
    size = len(matrix.support)
    confusions = matrix.confusions
    if has_grid and display.top == Display().top:
        confusions = confusions[: 5 if size > 4 else 0]
    yield from confusion_table(summary, confusions)
    if not has_grid:
        yield Paragraph(
            f"The grid of {counted(size, 'class', 'classes')} does not fit here. For the rest, "
            + either(
                command=f"list more with {option('top', 50)}, explore with -o report.html, or get "
                "every cell and class with --format csv.",
                python="use report(top=50), plot(), to_pandas() or report().save('report.html').",
            )
        )
