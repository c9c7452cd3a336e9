"""Choosing a renderer for a format or a file's ending. Each is imported only when it is used."""

from collections.abc import Iterable
from pathlib import Path

from unconfuse.analysis.analysis import Analysis
from unconfuse.errors import InputError, joined, quoted
from unconfuse.output import PathLike, whole_file, write_text
from unconfuse.sections import data_of

FORMATS = ("text", "json", "csv", "markdown", "latex", "html")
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


def render(analysis: Analysis, format: str, width: int = 80, colour: bool = False) -> str:
    if format == "json":
        import json

        from unconfuse.render.json_report import as_data

        return json.dumps(as_data(data_of(analysis)), allow_nan=False, check_circular=False) + "\n"
    if format == "csv":
        from unconfuse.render.csv_report import as_csv

        return as_csv(data_of(analysis))
    if format == "html":
        from unconfuse.render.html import as_page

        return as_page(analysis)
    if format not in FORMATS:
        raise InputError(
            f"There is no format {quoted(format)}.", f"Use {joined([*FORMATS], 'or')}."
        )
    from unconfuse.render.layout import report_layout

    if format == "text":
        from unconfuse.render.text import Terminal, as_text

        return as_text(report_layout(analysis, width), Terminal(width, colour))
    from unconfuse.render.markup import as_latex, as_markdown

    if format == "latex":
        return as_latex(report_layout(analysis, width))
    return as_markdown(report_layout(analysis, _PAGE_WIDTH))


def save(
    analysis: Analysis,
    path: PathLike,
    format: str | None = None,
    plot: str | None = None,
    inputs: Iterable[PathLike] = (),
) -> None:
    format = format_for(path, format)
    if format not in PICTURES:
        write_text(path, render(analysis, format), inputs)
        return
    from unconfuse.render.plots import write_picture

    with whole_file(path, inputs) as draft:
        write_picture(analysis, plot, draft, format)
