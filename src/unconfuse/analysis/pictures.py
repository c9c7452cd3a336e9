"""What a section can offer to have drawn. These hold values and words, and no looks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from unconfuse.analysis.cells import Cells
from unconfuse.analysis.words import brief
from unconfuse.intervals.estimate import Estimate
from unconfuse.tally.arrays import Array, Floats
from unconfuse.tally.view import Classes

#: With more classes or groups than this, a picture shows only the worst.
MANY = 30
#: The most bars or rows of intervals, whatever `top` is.
MOST_ROWS = 200
_MOST_INSIDE = 5


class ChartAxis(NamedTuple):
    title: str
    #: An end that is None follows the values.
    low: float | None = 0
    high: float | None = 1
    is_log: bool = False
    #: Where the ticks stand and what they say, if they are not plain numbers.
    ticks: Sequence[tuple[float, str]] = ()


class Line(NamedTuple):
    x: Floats
    y: Floats
    #: For the legend.
    title: str = ""
    style: Literal["plain", "steps-pre", "steps-post", "dots"] = "plain"
    #: The low and the high end of each point's interval.
    interval: tuple[Floats, Floats] | None = None
    #: The points that get a dot.
    marked: Sequence[int] = ()


class Guide(NamedTuple):
    """Something to judge the lines against. With `x` or `y` alone it crosses the whole chart."""

    title: str
    x: Sequence[float] | Floats = ()
    y: Sequence[float] | Floats = ()


class Point(NamedTuple):
    x: Estimate
    y: Estimate
    title: str
    #: Among several models, the line that it belongs to.
    line: int | None = None


class Chart(NamedTuple):
    title: str
    x: ChartAxis
    y: ChartAxis
    lines: Sequence[Line]
    guides: Sequence[Guide] = ()
    points: Sequence[Point] = ()
    notes: Sequence[str] = ()
    is_wide: bool = False
    legend: Literal["best", "lower right", "beside"] = "best"
    #: Whether it takes the width of a page, as a series in time does.
    is_long: bool = False


class Panel(NamedTuple):
    title: str
    estimates: Sequence[Estimate]
    #: Where a line across all rows stands, such as their average.
    line: Estimate | None = None
    #: For each row, whether it rests on too few rows to say much.
    is_small: Sequence[bool] = ()


class Forest(NamedTuple):
    """Dots with their intervals: a row for each name, and a panel for each metric."""

    title: str
    noun: str
    names: Sequence[str]
    #: The rows behind each name, if they are to be shown.
    rows: Sequence[int] | Array
    panels: Sequence[Panel]
    notes: Sequence[str] = ()
    #: Whether panels of shares have one range.
    is_alike: bool = False
    #: How many lines a long name may take before it is shortened.
    most_lines: int = 1


class Bars(NamedTuple):
    """A bar for each confusion."""

    title: str
    classes: Classes
    actual: Sequence[int]
    predicted: Sequence[int]
    lengths: Sequence[float]
    axis: str
    #: What stands beside each bar.
    texts: Sequence[str]
    notes: Sequence[str] = ()


class Matrices(NamedTuple):
    """A matrix, only its worst blocks, or how it differs from an `earlier` one."""

    title: str
    classes: Classes
    cells: Cells
    earlier: Cells | None = None
    only_blocks: bool = False
    #: What stands beside it where there is room.
    beside: Bars | None = None


Picture = Chart | Forest | Bars | Matrices


class Offer(NamedTuple):
    """A picture that a section can make."""

    #: What `--plot` calls it.
    kind: str
    make: Callable[[], Picture]
    #: Where no kind is named, the offer of the highest rank is drawn.
    rank: int = 0
    #: Whether it is a chart that the page shows, and that a comparison draws for all its models.
    is_on_page: bool = False


def drawn_rows(size: int, worst: Sequence[int], top: int) -> list[int]:
    """All the rows in their order or, where they are too many, the worst."""
    most = min(top, MOST_ROWS)
    return list(range(size) if size <= max(most, MANY) else worst[:most])


def overlaid(charts: Mapping[str, Chart]) -> Chart:
    """One chart with the first line of each model's own."""
    lines: list[Line] = []
    points: list[Point] = []
    for name, chart in charts.items():
        line = chart.lines[0]
        points += [
            Point(x, y, title.partition(":")[0], len(lines)) for x, y, title, _ in chart.points
        ]
        title = "" if line.title == "The model" else f": {line.title}"
        lines.append(line._replace(title=brief(name) + title))
    widest = max(charts.values(), key=lambda one: one.x.high or 0)
    legend = chart.legend if len(lines) <= _MOST_INSIDE else "beside"
    return widest._replace(lines=lines, points=points, legend=legend)
