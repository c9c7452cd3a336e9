"""Colours. Blue against orange stays apart in every common kind of colour blindness."""

from typing import NamedTuple

import numpy as np

from unconfuse.tally.arrays import Floats

BLUE, ORANGE, GREY = "#1766ab", "#d4590a", "#8a8a8a"
#: For lines that share a picture. After the colours of Okabe and Ito.
LINES = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#e6a000")
DASHES = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (6, 1.5, 1.2, 1.5)), (0, (2.5, 2.5)))
#: For a zero on white.
FAINT = "#767676"

# Each starts short of white, so that a cell with one row never looks empty, and hurries through
# the middle shades, on which neither black nor white reads well.
_STOPS = (0, 0.33, 0.66, 0.7, 1)
BLUES = np.array([(226, 237, 248), (172, 207, 234), (100, 162, 210), (42, 116, 180), (14, 72, 132)])
ORANGES = np.array([(254, 241, 226), (253, 198, 142), (245, 140, 56), (196, 82, 10), (150, 50, 4)])
_ROUND_SHARES = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)


class Scale(NamedTuple):
    """Shades for the shares from 0 to `top`."""

    title: str
    stops: Floats
    top: float
    #: Whether some shares are larger than `top`.
    is_exceeded: bool = False

    @classmethod
    def reaching(cls, title: str, stops: Floats, shares: Floats, least: float) -> "Scale":
        largest = max(least, np.nanmax(shares, initial=0))
        return cls(title, stops, next((top for top in _ROUND_SHARES if top >= largest), 1.0))

    def __call__(self, shares: Floats) -> Floats:
        at = np.multiply(_STOPS, self.top)
        return np.column_stack([np.interp(shares, at, channel / 255) for channel in self.stops.T])


def inks(colours: Floats) -> list[str]:
    """Black or white, whichever has the more contrast by WCAG 2. That is never under 4.5."""
    linear = np.where(colours <= 0.04045, colours / 12.92, ((colours + 0.055) / 1.055) ** 2.4)
    light = linear @ (0.2126, 0.7152, 0.0722) + 0.05
    return ["black" if dark else "white" for dark in light / 0.05 >= 1.05 / light]
