"""A table whose values have been formatted for people, and the matrix as such a table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from unconfuse.analysis.blocks import Counts, Paragraph, Tone
from unconfuse.analysis.cells import SHARES, cell_name
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.words import amount, decimal, total_text
from unconfuse.errors import counted, either
from unconfuse.output import visible

#: The spaces between two columns of text.
GAP = 2
_WIDEST_ROW_TITLE = 20


class Cell(NamedTuple):
    text: str
    #: An interval's ends, or "".
    low: str = ""
    high: str = ""
    tone: Tone = ""

    @property
    def in_full(self) -> str:
        return f"{self.text} ({self.low} to {self.high})" if self.low else self.text


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    #: For each column, "l" for words or "r" for numbers.
    align: str
    #: A title over all columns but the first.
    spanner: str = ""


def width_of(text: str) -> int:
    """The terminal columns that a text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def matrix_grid(counts: Counts, settings: Settings, room: int) -> Iterator[Grid | Paragraph]:
    if grid := _fitted(counts, settings, room):
        yield grid
        if settings.normalize:
            yield Paragraph(f"Cells are {SHARES[settings.normalize]}; totals are not.", "quiet")
        return
    yield Paragraph(
        f"The grid of {counted(len(counts.classes.real), 'class', 'classes')} does not fit here. "
        + either(
            command="Explore it with -o report.html, or get every cell with --format csv.",
            python="See it with plot(), to_pandas() or report().save('report.html').",
        )
    )


def _fitted(counts: Counts, settings: Settings, room: int) -> Grid | None:
    """The matrix with its totals, or None where it would not fit."""
    (classes, cells), size = counts, counts.cells.size
    if size * (GAP + 1) > room:
        return None
    shape = size, size + cells.has_no_answers
    weight = np.zeros(shape, cells.weight_or_rows.dtype)
    weight[cells.actual, cells.predicted] = cells.weight_or_rows
    shown = np.zeros(shape)
    totals = [cells.totals("actual")[:size], cells.totals("predicted")[: shape[1]]]
    whole = cells.totals("all")[0]
    if settings.normalize:
        shown[cells.actual, cells.predicted] = cells.shares(settings.normalize)
        wholes = {"actual": totals[0][:, None], "predicted": totals[1], "all": whole}
        shown[np.broadcast_to(~(wholes[settings.normalize] > 0), shape)] = np.nan

    def cell(actual: int, predicted: int) -> Cell:
        if actual == predicted == classes.uncounted:
            return Cell(f"{cell_name(classes, actual, predicted).upper()} -".strip(), tone="quiet")
        value, share = weight[actual, predicted].item(), shown[actual, predicted]
        text = amount(value)
        if settings.normalize:
            text = "-" if share != share else decimal(share) if share else "0"
        tone: Tone = "quiet" if not value else "good" if actual == predicted else "bad"
        return Cell(f"{cell_name(classes, actual, predicted).upper()} {text}".strip(), tone=tone)

    body = [[cell(actual, predicted) for predicted in range(shape[1])] for actual in range(size)]
    axes = ["actual", "predicted"]
    if settings.layout == "predicted-rows":
        body = [list(row) for row in zip(*body, strict=True)]
        totals, axes = totals[::-1], axes[::-1]
    body = [[*row, _total(total)] for row, total in zip(body, totals[0], strict=True)]
    body.append([*map(_total, totals[1]), _total(whole)])

    sides = [
        [visible(title(index)) for index in range(length)]
        for title, length in zip((classes.title, classes.answer_title), shape, strict=True)
    ][:: -1 if settings.layout == "predicted-rows" else 1]
    total = "(total)" if "total" in sides[0] else "total"
    widths = [max(len(row[index].text) for row in body) for index in range(len(body[0]))]
    for rows, columns in _headings(sides[0], sides[1], min(widths[:-1])):
        rows, columns = [*rows, total], [*columns, total]
        side = min(max(map(width_of, [axes[0], *rows])), _WIDEST_ROW_TITLE)
        span = sum(
            max(width, width_of(title)) + GAP for width, title in zip(widths, columns, strict=True)
        )
        if side + span <= room:
            lines = [[Cell(title), *row] for title, row in zip(rows, body, strict=True)]
            return Grid([axes[0], *columns], lines, "l" + "r" * len(columns), axes[1])
    return None


def _total(value: np.generic) -> Cell:
    return Cell(total_text(value.item()), tone="quiet")


def _headings(
    rows: list[str], columns: list[str], narrowest: int
) -> Iterator[tuple[list[str], list[str]]]:
    """Row and column headings, from the fullest to the narrowest."""
    yield rows, columns
    for length in range(8, max(narrowest, 3) - 1, -1):
        starts = [title[:length].strip() for title in columns]
        if len(set(starts)) == len(columns) and not any(title[:1].isdigit() for title in columns):
            yield rows, starts
    # A column with no row of its name, such as that of no answer, keeps its name.
    yield (
        [f"#{index + 1} {title}" for index, title in enumerate(rows)],
        [f"#{at + 1}" if title in rows[at : at + 1] else title for at, title in enumerate(columns)],
    )
