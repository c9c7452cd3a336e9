"""The numbers in cells: ordinary texts, but several times quicker to turn into pixels."""

from functools import cache, lru_cache
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from unconfuse.render.plots.lettering import advance


def add_numeral(
    ax: Axes, x: float, y: float, text: str, font: FontProperties, **looks: Any
) -> Text:
    numeral = _Numeral(
        x, y, text, horizontalalignment="center", fontproperties=font, usetex=False, **looks
    )
    numeral.set_in_layout(False)
    numeral.set_clip_on(False)
    ax.add_artist(numeral)
    return numeral


class _Numeral(Text):
    """Centred on its baseline. Digits need no shaping, so their outlines are set side by side."""

    def draw(self, renderer: RendererBase) -> None:
        is_plain = (
            self.get_visible()
            and (self.get_horizontalalignment(), self.get_verticalalignment())
            == ("center", "baseline")
            and not (self.get_rotation() or self.get_bbox_patch() or self.get_path_effects())
        )
        shape = _outline(findfont(self.get_fontproperties()), self.get_text())
        # In SVG and PDF it stays text.
        is_raster = isinstance(renderer, RendererAgg)
        if not (is_raster and is_plain and shape):
            super().draw(renderer)
            return
        size = cast(float, renderer.points_to_pixels(float(self.get_fontsize())))
        x, y = self.get_transform().transform(self.get_position())
        pen = renderer.new_gc()
        pen.set_linewidth(0)
        pen.set_snap(False)
        location = Affine2D.from_values(size, 0, 0, size, x, round(y))
        renderer.draw_path(pen, shape, location, to_rgba(self.get_color(), self.get_alpha()))
        self.stale = False


@lru_cache(4096)
def _outline(font: str, text: str) -> Path | None:
    """At size 1, or None for anything but a number."""
    if not text or text.strip("0123456789,.%<>e+-\N{MINUS SIGN}"):
        return None
    glyphs = [_glyph(font, letter) for letter in text]
    starts = np.cumsum([0, *(advance(font, letter) for letter in text)])
    points = [
        glyph.vertices + np.array([start - starts[-1] / 2, 0])
        for glyph, start in zip(glyphs, starts, strict=False)
    ]
    return Path(np.concatenate(points), np.concatenate([glyph.codes for glyph in glyphs]))


@cache
def _glyph(font: str, letter: str) -> Path:
    return TextPath((0, 0), letter, 1, FontProperties(fname=font))
