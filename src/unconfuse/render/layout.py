"""Typed blocks as people read them: every value formatted, and every table a grid of text."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from unconfuse.analysis.blocks import (
    Block,
    Bullets,
    Column,
    Counts,
    Figures,
    Heading,
    Paragraph,
    Table,
    Tone,
)
from unconfuse.analysis.scorecard import MetricValue
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.words import (
    amount,
    decimal,
    decimals,
    exact_percent,
    p_value,
    percent,
    threshold_text,
)
from unconfuse.intervals.estimate import Estimate, Estimates
from unconfuse.intervals.methods import method_title
from unconfuse.render.grid import Cell, Grid, matrix_grid

Laid = Heading | Paragraph | Bullets | Grid

_WRITERS: dict[str, Callable[[Any], str]] = {
    "text": str,
    "label": str,
    "amount": amount,
    "decimal": decimal,
    "percent": percent,
    "threshold": threshold_text,
    "p": p_value,
}


class _Strip(NamedTuple):
    """One column of a grid."""

    title: str
    align: str
    cells: list[Cell]


def laid_out(blocks: Iterable[Block], settings: Settings, width: int = 80) -> list[Laid]:
    laid: list[Laid] = []
    for block in blocks:
        if isinstance(block, Heading | Paragraph | Bullets):
            laid.append(block)
        elif isinstance(block, Counts):
            laid += matrix_grid(block, settings, width)
        elif isinstance(block, Table | Figures):
            laid += _table(_as_table(block) if isinstance(block, Figures) else block, settings)
    return laid


def _as_table(block: Figures) -> Table:
    figures = [one for one in block.figures.values() if isinstance(one, MetricValue)]
    columns = [
        Column("", [one.title for one in figures]),
        Column("value", [one.estimate for one in figures], "interval"),
    ]
    if any(one.counts for one in figures):
        columns.append(Column("counts", [one.counts for one in figures], "counts"))
    if block.with_methods:
        columns.append(Column("method", [method_title(one.estimate.method) for one in figures]))
    return Table(columns)


def _table(table: Table, settings: Settings) -> Iterator[Laid]:
    columns = [_with_list(column) for column in table.columns if column.title is not None]
    if not (columns and columns[0].values):
        return
    strips = [strip for column in columns for strip in _strips(column, settings)]
    rows = [list(cells) for cells in zip(*(strip.cells for strip in strips), strict=True)]
    for row in table.strong:
        rows[row][0] = rows[row][0]._replace(tone="strong")
    yield Grid([one.title for one in strips], rows, "".join(one.align for one in strips))
    figures = [column for column in columns if column.kind not in (*_WRITERS, "counts")]
    yield from _reasons(
        (name if len(figures) == 1 else f"{column.title} of {name}", _estimate(value))
        for row, name in enumerate(map(str, columns[0].values))
        for column in figures
        if (value := column.values[row]) is not None
    )


def _with_list(column: Column) -> Column:
    values = column.values
    if isinstance(values, Estimates):
        return column._replace(values=values.each())
    return column._replace(values=values.tolist() if hasattr(values, "tolist") else list(values))


def _estimate(value: Any) -> Estimate:
    estimate: Estimate = value if isinstance(value, Estimate) else value.estimate
    return estimate


def _strips(column: Column, settings: Settings) -> list[_Strip]:
    """A figure's interval and p value may each take a column of their own."""
    title, kind, values = column.title or "", column.kind, column.values
    if kind in _WRITERS:
        cells = [Cell("" if value is None else _WRITERS[kind](value)) for value in values]
        strips = [_Strip(title, "l" if kind in ("text", "label") else "r", cells)]
    elif kind == "counts":
        texts = ("/".join(map(amount, value or ())) for value in values)
        strips = [_Strip(title, "r", [Cell(text, tone="quiet") for text in texts])]
    else:
        cells = [Cell("") if value is None else _figure(_estimate(value), kind) for value in values]
        strips = [_Strip(title, "r", cells)]
        if kind != "figure":
            heading = f"{exact_percent(settings.confidence.level)} interval"
            ends = [Cell(f"{one.low} to {one.high}") if one.low else _NO_INTERVAL for one in cells]
            bare = [Cell(one.text, tone="strong") for one in cells]
            strips = [_Strip(title, "r", bare), _Strip(heading, "r", ends)]
        if kind == "difference":
            strips.append(_Strip("p", "r", [Cell(p_value(one.p_adjusted)) for one in values]))
    _star(strips[0], column.starred)
    return strips


_NO_INTERVAL = Cell("none", tone="quiet")


def _star(strip: _Strip, rows: Sequence[int]) -> None:
    for row in rows:
        cell = strip.cells[row]
        strip.cells[row] = cell._replace(text=cell.text + (" *" if strip.align == "l" else "*"))


def _figure(estimate: Estimate, kind: str) -> Cell:
    value, low, high = decimals(estimate, signed=kind in ("gap", "difference"))
    if kind == "cases" and not math.isnan(estimate.value):
        value, low, high = (f"{one:,.0f}" for one in estimate[:3])
    if math.isnan(estimate.low):
        tone: Tone = "quiet" if math.isnan(estimate.value) else ""
        return Cell(value, tone=tone)
    return Cell(value, low, high)


def _reasons(estimates: Iterable[tuple[str, Estimate]]) -> Iterator[Paragraph]:
    """Why figures are undefined or have no interval, each reason once."""
    titles: dict[tuple[bool, str], list[str]] = {}
    for title, estimate in estimates:
        if estimate.reason:
            titles.setdefault((math.isnan(estimate.value), estimate.reason), []).append(title)
    for (is_undefined, reason), all_titles in titles.items():
        more = f" and {len(all_titles) - 3:,} more" if len(all_titles) > 3 else ""
        lack = "Undefined" if is_undefined else "No interval"
        yield Paragraph(
            f"{lack} ({', '.join(all_titles[:3])}{more}): {reason.rstrip('.')}.", "quiet"
        )
