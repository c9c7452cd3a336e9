"""Choosing a renderer for a format or a file's ending. Each is imported only when it is used."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block
from unconfuse.errors import InputError, either, joined, option_name, quoted
from unconfuse.option_kinds import RANK
from unconfuse.options import OPTIONS
from unconfuse.output import PathLike, whole_file, write_text
from unconfuse.sections import data_of, shown_sections

if TYPE_CHECKING:
    from unconfuse.analysis.plan import Study
    from unconfuse.render.layout import Laid

#: A study's plan has no rows, and so no sections, no page and no pictures.
Subject: TypeAlias = "Analysis | Study"
FORMATS = OPTIONS["format"].kind.choices
PICTURES = ("png", "svg", "pdf", "tiff", "eps")

_ENDINGS = {"txt": "text", "md": "markdown", "tex": "latex", "htm": "html", "tif": "tiff"} | {
    ending: ending for ending in ("json", "csv", "html", "docx", *PICTURES)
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


def refuse_picture_options(format: str | None, plot: str | None, dpi: int | None) -> None:
    for keyword, value in (("plot", plot), ("dpi", dpi)):
        if value is not None and format not in PICTURES:
            raise InputError(
                f"{option_name(keyword)} is for a picture.",
                either(command="Name its file, as in -o roc.png.", python="Save it as roc.png."),
            )


def _data(subject: Subject) -> Iterable[Block]:
    return data_of(subject) if isinstance(subject, Analysis) else subject.blocks()


def _laid(subject: Subject, width: int) -> "list[Laid]":
    from unconfuse.render.layout import laid_out

    parts = shown_sections(subject) if isinstance(subject, Analysis) else [subject]
    return laid_out((block for part in parts for block in part.blocks()), subject.settings, width)


def _with_rows(subject: Subject) -> Analysis:
    if not isinstance(subject, Analysis):
        raise InputError("A plan has no page and no picture.", "Write it as text or as a table.")
    return subject


def render(subject: Subject, format: str, width: int = 80, colour: bool = False) -> str:
    if format == "json":
        from unconfuse.render.json_report import as_json

        return as_json(_data(subject))
    if format == "csv":
        from unconfuse.render.csv_report import as_csv

        return as_csv(_data(subject))
    if format == "html":
        from unconfuse.render.html import as_page

        return as_page(_with_rows(subject))
    if format not in FORMATS:
        raise InputError(
            f"There is no format {quoted(format)}.", f"Use {joined([*FORMATS], 'or')}."
        )
    if format == "text":
        from unconfuse.render.text import Terminal, as_text

        return as_text(_laid(subject, width), Terminal(width, colour))
    from unconfuse.render.markup import as_latex, as_markdown

    if format == "latex":
        return as_latex(_laid(subject, width))
    return as_markdown(_laid(subject, _PAGE_WIDTH))


def save(
    subject: Subject,
    path: PathLike,
    format: str | None = None,
    plot: str | None = None,
    dpi: int | None = None,
    inputs: Iterable[PathLike] = (),
) -> None:
    format = format_for(path, format)
    refuse_picture_options(format, None, dpi)
    if format == "docx":
        from unconfuse.render.word import WIDTH, write_document

        with whole_file(path, inputs) as draft:
            write_document(_laid(subject, WIDTH), draft)
    elif format in PICTURES:
        from unconfuse.render.plots import write_picture

        dpi = None if dpi is None else RANK.parse("dpi", dpi)
        with whole_file(path, inputs) as draft:
            write_picture(_with_rows(subject), plot, draft, format, dpi)
    else:
        write_text(path, render(subject, format), inputs)
