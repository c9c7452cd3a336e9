"""What a page holds beside the blocks of every format. parts.html has a macro for each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unconfuse.render.grid import Cell, Grid
from unconfuse.render.layout import Laid

#: A point in a chart, each coordinate from 0 to 1. None where either is undefined.
Spot = tuple[float, float] | None


class Tile(NamedTuple):
    """One cell of a heatmap."""

    #: For counts and each kind of share: the text, and the depth of its shade from 0 to 9.
    views: Mapping[str, tuple[str, int]]
    is_right: bool
    meaning: str
    #: "tp", "fn", "fp" or "tn", where there is a positive class.
    name: str = ""


class ShowMenu(NamedTuple):
    """Switches between counts and shares in the heatmaps that follow it, up to the next menu."""

    #: The views, in words, and the one that shows first.
    views: Mapping[str, str]
    view: str


class Heatmap(NamedTuple):
    #: What lies on the rows, and on the columns.
    axes: tuple[str, str]
    row_titles: Sequence[str]
    column_titles: Sequence[str]
    tiles: Sequence[Sequence[Tile]]
    #: Empty where only some of the classes are shown. The last of the columns' is that of all.
    row_totals: Sequence[str]
    column_totals: Sequence[str]
    menu: ShowMenu


class Mistakes(NamedTuple):
    """The errors on one side of a class."""

    summary: str
    #: The other class, the count and its share, the commonest first.
    rows: Sequence[tuple[str, str, str]]


class ClassList(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    #: For each row, its class's label, which a search finds as well as its name.
    labels: Sequence[str]
    averages: Sequence[Sequence[Cell]]
    #: For each row: what the class is mistaken for, and what is mistaken for it.
    mistakes: Sequence[tuple[Mistakes, Mistakes]]
    #: What the counts are: "rows" or "weight".
    unit: str
    #: A sentence on the order of the rows, unless it is the matrix's.
    order: str
    #: The row that is picked at first.
    worst: int


class Polyline(NamedTuple):
    #: The unbroken stretches of the line.
    runs: Sequence[Sequence[tuple[float, float]]]
    #: For the legend, or "".
    title: str
    #: Each a point with its interval: x, y, low and high.
    dots: Sequence[Sequence[float]] = ()


class SvgChart(NamedTuple):
    title: str
    #: Of the axis across, and of the one that goes up.
    axes: tuple[str, str]
    ticks: tuple[Sequence[tuple[float, str]], Sequence[tuple[float, str]]]
    lines: Sequence[Polyline]
    #: Dashed lines to judge against.
    guides: Sequence[Polyline]
    #: Where the axis across ends. The one that goes up ends at 1.
    width: int


class Stop(NamedTuple):
    """What the page shows at one position of the slider."""

    threshold: str
    sentence: str
    counts: Mapping[str, str]
    metrics: Sequence[str]
    #: One for each chart.
    points: Sequence[Spot]


class Slider(NamedTuple):
    #: In the order of rising score.
    stops: Sequence[Stop]
    start: int
    #: What the threshold does, in words that end before it.
    rule: str
    #: Each cell that follows the slider holds its name in `Stop.counts`.
    matrix: Grid
    #: Whether the cells are named as true and false positives and negatives.
    has_truth: bool
    metric_titles: Sequence[str]
    charts: Sequence[SvgChart]


class Beside(NamedTuple):
    """Columns that lie side by side where there is room."""

    columns: "Sequence[Sequence[Part]]"


class Fold(NamedTuple):
    """Parts that show when their title is clicked."""

    title: str
    parts: "Sequence[Part]"


Part = Laid | ShowMenu | Heatmap | ClassList | SvgChart | Slider | Beside | Fold
