"""Choosing a renderer for a format or a file's ending."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, get_args

from unconfuse.errors import InputError, joined, quoted
from unconfuse.output import PathLike, whole_file, write_text
from unconfuse.render.document import Block, Display
from unconfuse.summary.model import ComparisonSummary, Summary
from unconfuse.summary.sets_model import SetsSummary

Format = Literal["text", "json", "csv", "markdown", "latex", "html"]
AnySummary = Summary | ComparisonSummary | SetsSummary

PICTURES = ("png", "svg", "pdf")
_ENDINGS = {"txt": "text", "md": "markdown", "tex": "latex", "htm": "html"} | {
    ending: ending for ending in ("json", "csv", "html", *PICTURES)
}
# Pages that are not a terminal scroll or scale, so wider grids fit.
_PAGE_WIDTH = 200


def format_for(path: PathLike, given: str | None = None) -> str:
    """The format that a file's ending names, which must not contradict a given one."""
    named = _ENDINGS.get(Path(path).suffix.lower().lstrip("."))
    if given and named not in (None, "text", given):
        raise InputError(
            f"{quoted(str(path))} ends as a {named} file does, but the format is {given}.",
            "Leave the format out, or change the ending.",
        )
    if chosen := given or named:
        return chosen
    raise InputError(
        f"The ending of {quoted(str(path))} names no format.",
        f"Use {joined([f'.{ending}' for ending in _ENDINGS], 'or')}, or give the format.",
    )


def data_of(summary: AnySummary) -> dict[str, Any]:
    from unconfuse.render.data import comparison_data, report_data

    if isinstance(summary, SetsSummary):
        from unconfuse.render.label_sets import sets_data

        return sets_data(summary)
    return report_data(summary) if isinstance(summary, Summary) else comparison_data(summary)


def blocks_of(summary: AnySummary, display: Display) -> list[Block]:
    from unconfuse.render.outline import comparison_blocks, report_blocks

    if isinstance(summary, SetsSummary):
        from unconfuse.render.label_sets import sets_blocks

        return list(sets_blocks(summary, display))
    if isinstance(summary, Summary):
        return list(report_blocks(summary, display))
    return list(comparison_blocks(summary, display))


def render(summary: AnySummary, format: str, display: Display) -> str:
    if format == "text":
        from unconfuse.render.text import as_text

        return as_text(blocks_of(summary, display), display)
    if format == "json":
        import json

        return json.dumps(data_of(summary), allow_nan=False) + "\n"
    if format == "csv":
        from unconfuse.render.spreadsheet import as_csv

        return as_csv(data_of(summary))
    if format == "html":
        from unconfuse.render.page import as_page

        return as_page(summary, display)
    if format in ("markdown", "latex"):
        from unconfuse.render.markup import as_latex, as_markdown

        if format == "latex":
            return as_latex(blocks_of(summary, display))
        return as_markdown(blocks_of(summary, display._replace(width=_PAGE_WIDTH)))
    raise InputError(
        f"There is no format {quoted(format)}.", f"Use {joined([*get_args(Format)], 'or')}."
    )


def save(
    summary: AnySummary,
    path: PathLike,
    display: Display,
    format: str | None = None,
    plot: str | None = None,
    inputs: Iterable[PathLike] = (),
) -> None:
    format = format_for(path, format)
    if format not in PICTURES:
        write_text(path, render(summary, format, display), inputs)
        return
    from unconfuse.render.plots import write_picture

    with whole_file(path, inputs) as draft:
        write_picture(summary, plot, display, draft, format)
