"""The Axes that a picture is drawn on, and the words around it.

Lengths are in ems, the size of the user's font, so that a picture follows their style.
"""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpecFromSubplotSpec, SubplotSpec
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox

from unconfuse.render.plots.lettering import LINE, Lettering
from unconfuse.render.plots.shades import GREY

#: Sizes of text, in ems.
TITLE, LABEL, SMALL = 1.1, 0.9, 0.8
#: The most ems of its own size that a label takes.
WIDEST_LABEL = 17
#: On a user's Axes: the part of it that labels leave, and how far text shrinks with it.
_LEFT_BY_LABELS, _SMALLEST_EM = 0.85, 0.75
#: The points that usual subplots leave free to the left, below, to the right and above.
_USUAL_MARGINS = (-30, -30, 6, 18)
_MARGIN_INCHES = 0.1
_CAPTION = "_caption"


class Sheet:
    def __init__(self, ax: Axes, footnote: str = "", *, is_ours: bool) -> None:
        self.ax = ax
        #: Whether the figure was made for this picture, and so may take any size.
        self.is_ours = is_ours
        #: A sentence that ends any caption.
        self.footnote = footnote
        self.em: float = rcParams["font.size"]
        self.letters = Lettering()
        self.widest_label: float = WIDEST_LABEL
        #: The caption of a picture that this one is drawn over.
        self._earlier = [text for text in ax.texts if text.get_label() == _CAPTION]
        # An Axes that is cleared and drawn on again, as in a training loop, starts at full size.
        if isinstance(grid := ax.get_gridspec(), _Tucked) and not self._earlier:
            ax.set_subplotspec(grid.slot)

    @property
    def figure(self) -> Figure:
        return cast(Figure, self.ax.figure)

    @property
    def height(self) -> float:
        return self.ax.bbox.height / self._pixels

    def room(self, width: float, height: float) -> tuple[float, float]:
        """Asks for an Axes of this size, and gives the size that it can count on."""
        if self.is_ours:
            inches, (across, down) = self.em / 72, self.figure.get_size_inches()
            self.ax.set_position((0, 0, width * inches / across, height * inches / down))
            return width, height
        has = np.array(self.ax.bbox.size) / self._pixels * _LEFT_BY_LABELS
        scale = min(max(min(has / (width, height)), _SMALLEST_EM), 1)
        self.em *= scale
        self.widest_label = float(np.clip(min(has) / scale / 2, WIDEST_LABEL / 2, WIDEST_LABEL))
        return has[0] / scale, has[1] / scale

    @property
    def _pixels(self) -> float:
        return self.em * self.figure.dpi / 72

    def style(self, size: float) -> dict[str, Any]:
        return self.letters.style(size * self.em)

    def bare(self, ax: Axes, *sides: str) -> None:
        """Leaves an Axes only the spines on those sides."""
        for side, spine in ax.spines.items():
            spine.set_visible(side in sides)
        if sides:
            ax.tick_params(labelsize=LABEL * self.em)
        ax.set_axisbelow(True)

    def ruled(self, ax: Axes, axis: Any = "both") -> None:
        ax.grid(False)
        ax.grid(True, axis=axis, color=GREY, alpha=0.22, linewidth=0.6)

    def name_axis(self, axis: Axis, text: str) -> None:
        axis.set_label_text(self.letters.legible(text), **self.style(1))

    def label_ticks(
        self, axis: Axis, at: Sequence[float], labels: Sequence[str], size: float, **looks: Any
    ) -> list[Text]:
        axis.set_tick_params(which="both", length=0, pad=0.45 * self.em)
        ticks = axis.set_ticks(at, labels, **self.style(size), **looks)
        return [tick.label1 for tick in ticks]

    def label_rows(self, labels: Sequence[str]) -> None:
        """One legible label for each row, the first on top."""
        self.ax.set_ylim(len(labels) - 0.5, -0.5)
        texts = self.label_ticks(self.ax.yaxis, range(len(labels)), labels, LABEL)
        lines = max(label.count("\n") + 1 for label in labels)
        self.keep_within(texts, down=lines * LINE * LABEL)

    def keep_within(
        self,
        texts: Sequence[Text],
        across: float = 0,
        down: float = 0,
        ax: Axes | None = None,
        spacing: Affine2D | None = None,
    ) -> None:
        """Shrinks texts that need this many ems to a unit of the data, if they come to lack it.

        The `spacing` of their lines shrinks with them.
        """
        (ax or self.ax).add_artist(
            _Shrinker(texts, across * self.em, down * self.em, spacing or Affine2D())
        )

    def legend(self, entries: Sequence[tuple[Any, str]], where: str) -> None:
        """In a corner that the picture leaves free, or "beside" it."""
        if earlier := self.ax.get_legend():
            before = zip(
                earlier.legend_handles, map(Text.get_text, earlier.get_texts()), strict=True
            )
            again = {label for _, label in entries}
            entries = [*(entry for entry in before if entry[1] not in again), *entries]
        labels = [self.letters.legible(label) for _, label in entries]
        location: dict[str, Any] = {"loc": where, "framealpha": 0.85, "edgecolor": "none"}
        if where == "beside":
            location = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        # A legend would drop a label that starts with an underscore, so the words come later.
        legend = self.ax.legend(
            [handle for handle, _ in entries],
            [" "] * len(entries),
            fontsize=SMALL * self.em,
            **location,
        )
        legend.set_in_layout(where == "beside")
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, **self.style(SMALL))

    def explain(self, title: str, *notes: str) -> None:
        """The title, and under the picture the sentences that say how to read it."""
        letters, width = self.letters, self.ax.bbox.width / self._pixels
        width = width + 6 if self.is_ours else width * _LEFT_BY_LABELS
        title = letters.filled([title], width / TITLE)
        codes = "Letters that no installed font has are written as codes." * bool(letters.lacking)
        caption = letters.filled([*notes, self.footnote, codes], width / SMALL)
        for earlier in self._earlier:
            # A caption must be true of both pictures.
            caption *= earlier.get_text() == caption
            earlier.remove()
        self.ax.set_title(title, pad=0.8 * self.em, y=1, **self.style(TITLE))
        self.ax.annotate(
            caption,
            (0.5, 0),
            (0, -0.7 * self.em),
            xycoords=self.ax.xaxis.label,
            textcoords="offset points",
            ha="center",
            va="top",
            alpha=0.75,
            annotation_clip=False,
            label=_CAPTION,
            **self.style(SMALL),
        )

    def beside(self) -> "Sheet":
        """A second sheet, which `trim` sets to the right of this one."""
        return Sheet(self.figure.add_axes((0, 0, 1, 1)), is_ours=True)

    def tuck_in(self) -> None:
        """Takes the room for its words from a user's subplot, as a colour bar does."""
        ax, slot = self.ax, self.ax.get_subplotspec()
        if slot is None or self._earlier or self.figure.figure.get_layout_engine():
            return
        free = ax.bbox.extents + np.multiply(_USUAL_MARGINS, self.figure.dpi / 72)
        excess = cast(Bbox, ax.get_tightbbox(for_layout_only=True)).extents - free
        shares = excess * (-1, -1, 1, 1) / np.tile(ax.bbox.size, 2)
        left, below, right, above = shares.clip(0.001, (0.4, 0.4, 0.2, 0.2))
        widths, heights = (left, 1 - left - right, right), (above, 1 - above - below, below)
        grid = _Tucked(3, 3, slot, wspace=0, hspace=0, width_ratios=widths, height_ratios=heights)
        grid.slot = slot
        ax.set_subplotspec(grid[1, 1])

    def trim(self) -> None:
        """Makes the figure just large enough for its Axes, side by side, and their words."""
        figure = self.figure
        inches = figure.dpi_scale_trans.inverted()
        boxes, wholes, left = [], [], 0.0
        for ax in figure.axes:
            box = ax.bbox.transformed(inches)
            whole = cast(Bbox, ax.get_tightbbox()).transformed(inches).padded(_MARGIN_INCHES)
            shift = left - whole.x0, -box.y1
            boxes.append(box.translated(*shift))
            wholes.append(whole.translated(*shift))
            left = wholes[-1].x1 + 2 * _MARGIN_INCHES
        page = Bbox.union(wholes)
        figure.set_size_inches(page.width, page.height)
        for ax, box in zip(figure.axes, boxes, strict=True):
            x, y = (box.p0 - page.p0) / page.size
            ax.set_position((x, y, box.width / page.width, box.height / page.height))


class _Tucked(GridSpecFromSubplotSpec):
    """Margins inside a subplot's slot. Unlike a new position, they survive `tight_layout`."""

    slot: SubplotSpec


class _Shrinker(Artist):
    """Acts just before its texts are drawn, when a layout or a window has settled their room."""

    def __init__(
        self, texts: Sequence[Text], across: float, down: float, spacing: Affine2D
    ) -> None:
        super().__init__()
        self._spacing = spacing
        self._texts, self._needs, self._scale = texts, (across, down), 1.0
        self.set(zorder=-1, in_layout=False)

    def draw(self, renderer: RendererBase) -> None:
        ax = cast(Axes, self.axes)
        points = np.abs(np.divide(ax.bbox.size, ax.viewLim.size)) * 72 / ax.figure.dpi
        scale = min(1, *(has / need for has, need in zip(points, self._needs, strict=True) if need))
        if abs(scale - self._scale) > 0.01:
            for text in self._texts:
                text.set_fontsize(float(text.get_fontsize()) * scale / self._scale)
            self._spacing.scale(scale / self._scale)
            self._scale = scale
