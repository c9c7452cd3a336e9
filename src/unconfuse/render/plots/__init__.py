"""A report as a Matplotlib picture. Nothing here sets a style, a backend or an rcParam."""

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from unconfuse.errors import InputError, counted, quoted
from unconfuse.render.document import Display
from unconfuse.render.formats import AnySummary
from unconfuse.render.plots.kinds import Picture, picture_of
from unconfuse.render.plots.sheet import Sheet

DOTS_AN_INCH = 200
_SAVING: dict[str, dict[str, Any]] = {
    # Harder compression takes a third of the whole time, to save a tenth of the size.
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def draw(summary: AnySummary, kind: str | None, display: Display, ax: Axes | None) -> Axes:
    picture = picture_of(summary, kind)
    if ax is None:
        # Notebooks and pyplot.show() find only the figures that pyplot has made.
        from matplotlib import pyplot

        return _fill(pyplot.figure(), picture, summary, display)
    if not isinstance(ax, Axes):
        raise InputError(f"ax is {quoted(ax)}.", "Pass one Matplotlib Axes.")
    sheet = Sheet(ax, _left_out(summary), is_ours=False)
    picture(sheet, summary, display)
    sheet.tuck_in()
    return ax


def write_picture(
    summary: AnySummary, kind: str | None, display: Display, path: Path, format: str
) -> None:
    figure = Figure((1, 1), DOTS_AN_INCH)
    FigureCanvasAgg(figure)
    _fill(figure, picture_of(summary, kind), summary, display)
    figure.savefig(path, format=format, dpi=DOTS_AN_INCH, **_SAVING[format])


def _fill(figure: Figure, picture: Picture, summary: AnySummary, display: Display) -> Axes:
    figure.set_layout_engine("none")
    sheet = Sheet(figure.add_axes((0, 0, 1, 1)), _left_out(summary), is_ours=True)
    picture(sheet, summary, display)
    sheet.trim()
    return sheet.ax


def _left_out(summary: AnySummary) -> str:
    rows = sum(summary.basis.left_out)
    return f"Left out: {counted(rows, 'row')}, missing or ignored." if rows else ""
