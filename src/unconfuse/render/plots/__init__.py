"""A report as a Matplotlib picture. Nothing here changes the user's style or backend."""

from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from PIL import Image

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.pictures import Bars, Chart, Forest, Picture
from unconfuse.errors import InputError, counted, joined, option, quoted
from unconfuse.render.plots.charts import draw_bars, draw_chart, draw_forest
from unconfuse.render.plots.matrices import draw_matrix
from unconfuse.render.plots.sheet import Sheet
from unconfuse.sections import all_pictures, sections_of

DOTS_AN_INCH = 200
_SAVING: dict[str, dict[str, Any]] = {
    # Harder compression takes a third of the whole time, to save a tenth of the size.
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "tiff": {},
    "eps": {},
}
# Journals refuse Matplotlib's usual Type 3 fonts.
_TRUE_TYPE: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}
_FEWEST_DOTS, _MOST_DOTS = 50, 1200


def draw(analysis: Analysis, kind: str | None, ax: Axes | None) -> Axes:
    picture = _picture(analysis, kind)
    if ax is None:
        # Notebooks and pyplot.show() find only the figures that pyplot has made.
        from matplotlib import pyplot

        return _fill(pyplot.figure(), picture, analysis)
    if not isinstance(ax, Axes):
        raise InputError(f"ax is {quoted(ax)}.", "Pass one Matplotlib Axes.")
    sheet = Sheet(ax, _left_out(analysis), is_ours=False)
    _draw(sheet, picture, analysis)
    sheet.tuck_in()
    return ax


def write_picture(
    analysis: Analysis, kind: str | None, path: Path, format: str, dpi: int | None
) -> None:
    if dpi is not None and not _FEWEST_DOTS <= dpi <= _MOST_DOTS:
        raise InputError(
            f"{option('dpi', dpi)} is not from {_FEWEST_DOTS} to {_MOST_DOTS:,}.",
            "Journals mostly ask for 300 or 600.",
        )
    figure = Figure((1, 1), DOTS_AN_INCH)
    FigureCanvasAgg(figure)
    _fill(figure, _picture(analysis, kind), analysis)
    if format == "eps":
        _without_transparency(figure)
    with rc_context(_TRUE_TYPE):
        figure.savefig(path, format=format, dpi=dpi or DOTS_AN_INCH, **_SAVING[format])
    if format == "tiff":
        # Journals ask for TIFFs with no alpha channel, which Matplotlib always writes.
        with Image.open(path) as written:
            flat = written.convert("RGB")
        flat.save(path, "tiff", compression="tiff_lzw", dpi=(dpi or DOTS_AN_INCH,) * 2)


def _without_transparency(figure: Figure) -> None:
    """PostScript has none, so faint lines and text take the colour that they have on white."""
    artist: Any
    for artist in figure.findobj(lambda one: one.get_alpha() is not None):
        if hasattr(artist, "get_color"):
            colour = to_rgba_array(artist.get_color())[0, :3]
            artist.set_color(1 - artist.get_alpha() * (1 - colour))
        artist.set_alpha(1)


def _picture(analysis: Analysis, kind: str | None) -> Picture:
    """The picture of that kind, or else the one that the sections rank highest."""
    offers = [offer for section in sections_of(analysis) for offer in section.pictures()]
    if not offers:
        raise InputError("There is nothing to draw.", "Scores need rows of both classes.")
    if kind is None:
        return max(offers, key=lambda offer: offer.rank).make()
    named = {offer.kind: offer for offer in offers if offer.kind}
    if isinstance(kind, str) and kind in named:
        return named[kind].make()
    remedy = f"This result can draw {joined([*named], 'or')}."
    if not isinstance(kind, str):
        raise InputError(f"{quoted(kind)} is not a picture's name.", f"Pass Axes as ax=. {remedy}")
    if needs := all_pictures().get(kind):
        raise InputError(f"The picture {quoted(kind)} needs {needs}.", remedy)
    raise InputError(f"There is no picture {quoted(kind)}.", remedy)


def _draw(sheet: Sheet, picture: Picture, analysis: Analysis) -> None:
    if isinstance(picture, Chart):
        draw_chart(sheet, picture)
    elif isinstance(picture, Forest):
        draw_forest(sheet, picture, analysis)
    elif isinstance(picture, Bars):
        draw_bars(sheet, picture)
    else:
        draw_matrix(sheet, picture, analysis.settings)
        if picture.beside and sheet.is_ours:
            draw_bars(sheet.beside(), picture.beside, sheet.height)


def _fill(figure: Figure, picture: Picture, analysis: Analysis) -> Axes:
    figure.set_layout_engine("none")
    sheet = Sheet(figure.add_axes((0, 0, 1, 1)), _left_out(analysis), is_ours=True)
    _draw(sheet, picture, analysis)
    sheet.trim()
    return sheet.ax


def _left_out(analysis: Analysis) -> str:
    rows = analysis.view.left_out.total
    return f"Left out: {counted(rows, 'row')}, missing or ignored." if rows else ""
