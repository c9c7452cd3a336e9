"""A report as a Matplotlib picture. Nothing here sets a style, a backend or an rcParam."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from unconfuse.errors import InputError, quoted
from unconfuse.render.document import Display
from unconfuse.render.formats import AnySummary
from unconfuse.render.plots.kinds import Picture, picture_of
from unconfuse.render.plots.sheet import Sheet

DOTS_AN_INCH = 200
# Without a date, the same report gives the same file.
_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(summary: AnySummary, kind: str | None, display: Display, ax: Axes | None) -> Axes:
    picture = picture_of(summary, kind)
    if ax is None:
        # Notebooks and pyplot.show() find only the figures that pyplot has made.
        from matplotlib import pyplot

        return _fill(pyplot.figure(layout="none"), picture, summary, display)
    if not isinstance(ax, Axes):
        raise InputError(f"ax is {quoted(ax)}.", "Pass one Matplotlib Axes.")
    picture(Sheet(ax, is_ours=False), summary, display)
    return ax


def write_picture(
    summary: AnySummary, kind: str | None, display: Display, path: Path, format: str
) -> None:
    figure = Figure((1, 1), DOTS_AN_INCH, layout="none")
    FigureCanvasAgg(figure)
    _fill(figure, picture_of(summary, kind), summary, display)
    figure.savefig(path, format=format, dpi=DOTS_AN_INCH, metadata=_METADATA.get(format))


def _fill(figure: Figure, picture: Picture, summary: AnySummary, display: Display) -> Axes:
    sheet = Sheet(figure.add_axes((0, 0, 1, 1)), is_ours=True)
    picture(sheet, summary, display)
    sheet.trim()
    return sheet.ax
