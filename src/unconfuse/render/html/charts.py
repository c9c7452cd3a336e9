"""Any chart brought onto axes that start at 0, where the page draws it as SVG."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from unconfuse.analysis.pictures import Chart, ChartAxis, Guide, Line
from unconfuse.render.html.parts import Polyline, Spot, SvgChart
from unconfuse.tally.arrays import Floats

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DECADES = 6


class AxisScale:
    """Where an axis puts its values, from 0 to its length."""

    def __init__(self, axis: ChartAxis, values: Sequence[Floats], length: int = 1) -> None:
        self.axis, self.length = axis, length
        known = self._spaced(np.concatenate([[], *values]))
        known = known[np.isfinite(known)]
        fitted = (known.min(), known.max()) if len(known) else (0, 1)
        self.low, self.high = (
            float(own if given is None else self._spaced(np.array(given, float)))
            for given, own in zip((axis.low, axis.high), fitted, strict=True)
        )
        self.high += self.high == self.low

    def _spaced(self, values: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log10(values) if self.axis.is_log else values

    def __call__(self, values: Sequence[float] | Floats) -> Floats:
        shares = (self._spaced(np.array(values, float)) - self.low) / (self.high - self.low)
        # What lies outside is clipped when drawn; only infinity needs a place.
        positions: Floats = shares.clip(-10, 10) * self.length
        return positions.round(4)

    def ticks(self) -> list[tuple[float, str]]:
        ticks = list(self.axis.ticks)
        if not ticks and self.axis.is_log:
            stride = math.ceil((self.high - self.low) / _MOST_DECADES)
            powers = range(math.floor(self.high), round(self.low) - 1, -stride)
            ticks = [(10.0**at, _power(at)) for at in powers]
        elif not ticks:
            step = _round_step((self.high - self.low) / 4)
            marks = np.arange(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)
            ticks = [(at, f"{at:g}") for at in marks * step]
        positions = self([at for at, _ in ticks]).tolist()
        return [(spot, text) for spot, (_, text) in zip(positions, ticks, strict=True)]


def _power(exponent: int) -> str:
    return f"{10.0**exponent:g}" if exponent > -3 else "10" + str(exponent).translate(_RAISED)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 2.5, 5, 10) if step * power >= least * (1 - 1e-9))


def scales(chart: Chart) -> tuple[AxisScale, AxisScale]:
    ends = [end for line in chart.lines for end in line.interval or ()]
    across, up = [line.x for line in chart.lines], [line.y for line in chart.lines]
    width = 3 if chart.is_long else 2 if chart.is_wide else 1
    return AxisScale(chart.x, across, width), AxisScale(chart.y, up + ends)


def spots(x: Floats, y: Floats) -> list[Spot]:
    pairs = zip(x.tolist(), y.tolist(), strict=True)
    return [None if math.isnan(sum(pair)) else pair for pair in pairs]


def _runs(x: Floats, y: Floats) -> list[list[tuple[float, float]]]:
    """A line breaks where it is undefined."""
    return [list(filter(None, run)) for is_drawn, run in groupby(spots(x, y), bool) if is_drawn]


def svg_chart(chart: Chart, most_lines: int | None = None) -> SvgChart:
    across, up = scales(chart)

    def path(line: Line) -> Polyline:
        x, y = across(line.x), up(line.y)
        if line.style.startswith("steps"):
            x, y = x.repeat(2), y.repeat(2)
            x, y = (x[:-1], y[1:]) if line.style == "steps-pre" else (x[1:], y[:-1])
        dots = []
        if line.style == "dots":
            low, high = map(up, line.interval or (line.y, line.y))
            dots = [
                one for one in np.column_stack([x, y, low, high]).tolist() if not math.isnan(one[1])
            ]
        return Polyline(_runs(x, y), line.title, dots)

    def guide(one: Guide) -> Polyline:
        x, y = across(one.x), up(one.y)
        if not len(x):
            x, y = np.array([0.0, across.length]), y.repeat(2)
        elif not len(y):
            x, y = x.repeat(2), np.array([0.0, 1.0])
        return Polyline(_runs(x, y), one.title)

    return SvgChart(
        chart.title,
        (chart.x.title, chart.y.title),
        (across.ticks(), up.ticks()),
        list(map(path, chart.lines[:most_lines])),
        list(map(guide, chart.guides)),
        across.length,
    )
