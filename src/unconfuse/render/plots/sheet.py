"""The Axes that a picture is drawn on, and the words around it.

Lengths are in ems, the size of the user's font, so that a picture follows their style.
"""

from collections.abc import Sequence
from typing import Any, cast

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from unconfuse.render.plots.lettering import LINE, Lettering
from unconfuse.render.plots.shades import GREY

#: Sizes of text, in ems.
TITLE, LABEL, SMALL = 1.1, 0.9, 0.8
#: The most ems of its own size that a label takes.
WIDEST_LABEL = 17
_SMALLEST_POINTS = 3.5
_MARGIN_INCHES = 0.1


class Sheet:
    def __init__(self, ax: Axes, *, is_ours: bool) -> None:
        self.ax = ax
        #: Whether the figure was made for this picture, and so may take any size.
        self.is_ours = is_ours
        self.em: float = rcParams["font.size"]
        self.letters = Lettering()

    @property
    def figure(self) -> Figure:
        return cast(Figure, self.ax.figure)

    def room(self, width: float, height: float) -> tuple[float, float]:
        """Asks for an Axes of this size, and gives the size that it has."""
        inches = self.em / 72
        if self.is_ours:
            across, down = self.figure.get_size_inches()
            self.ax.set_position((0, 0, width * inches / across, height * inches / down))
            return width, height
        return self.ax.bbox.width / self._pixels, self.ax.bbox.height / self._pixels

    @property
    def _pixels(self) -> float:
        return self.em * self.figure.dpi / 72

    def style(self, size: float) -> dict[str, Any]:
        return self.letters.style(size * self.em)

    def bare(self, ax: Axes, *sides: str) -> None:
        """Leaves an Axes only the spines on those sides."""
        for side, spine in ax.spines.items():
            spine.set_visible(side in sides)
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

    def keep_within(self, texts: Sequence[Text], across: float = 0, down: float = 0) -> None:
        """Shrinks texts that need this many ems to a unit of the data, if they come to lack it."""
        self.ax.add_artist(_Shrinker(texts, across * self.em, down * self.em))

    def legend(self, entries: Sequence[tuple[Any, str]], where: str) -> None:
        """In a corner that the picture leaves free, or "beside" it."""
        labels = [self.letters.legible(label) for _, label in entries]
        place: dict[str, Any] = {"loc": where, "framealpha": 0.85, "edgecolor": "none"}
        if where == "beside":
            place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        # A legend would drop a label that starts with an underscore, so the words come later.
        legend = self.ax.legend(
            [handle for handle, _ in entries],
            [" "] * len(entries),
            fontsize=SMALL * self.em,
            **place,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, **self.style(SMALL))

    def explain(self, title: str, *notes: str, above: float = 0) -> None:
        """The title, and under the picture the sentences that say how to read it."""
        letters, width = self.letters, self.ax.bbox.width / self._pixels
        title, caption = letters.legible(title), letters.legible(" ".join(filter(None, notes)))
        if letters.lacking:
            caption += " Letters that no installed font has are written as codes."
        width += 6 * self.is_ours
        self.ax.set_title(
            "\n".join(letters.wrapped(title, width / TITLE)),
            pad=(0.8 + above) * self.em,
            y=1,
            **self.style(TITLE),
        )
        self.ax.annotate(
            "\n".join(letters.wrapped(caption.strip(), width / SMALL)),
            (0.5, 0),
            (0, -0.7 * self.em),
            xycoords=self.ax.xaxis.label,
            textcoords="offset points",
            ha="center",
            va="top",
            alpha=0.75,
            annotation_clip=False,
            **self.style(SMALL),
        )

    def beside(self) -> "Sheet":
        """A second sheet, which `trim` sets to the right of this one."""
        return Sheet(self.figure.add_axes((0, 0, 1, 1)), is_ours=True)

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
            corner = (box.p0 - page.p0) / page.size
            ax.set_position((*corner, *box.size / page.size))


class _Shrinker(Artist):
    """Acts just before its texts are drawn, when a layout or a window has settled their room."""

    def __init__(self, texts: Sequence[Text], across: float, down: float) -> None:
        super().__init__()
        self._texts, self._needs, self._scale = texts, (across, down), 1.0
        self.set(zorder=-1, in_layout=False)

    def draw(self, renderer: RendererBase) -> None:
        ax = cast(Axes, self.axes)
        points = ax.bbox.size / abs(ax.viewLim.size) * 72 / ax.figure.dpi
        scale = min(1, *(has / need for has, need in zip(points, self._needs, strict=True) if need))
        if abs(scale - self._scale) > 0.01:
            for text in self._texts:
                size = float(text.get_fontsize()) * scale / self._scale
                text.set_fontsize(size)
                text.set_alpha(None if size >= _SMALLEST_POINTS else 0)
            self._scale = scale
