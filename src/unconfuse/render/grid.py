"""A table whose values have been formatted for people."""

from collections.abc import Sequence
from typing import NamedTuple

from unconfuse.analysis.blocks import Tone

#: The spaces between two columns of text.
GAP = 2


class Cell(NamedTuple):
    text: str
    #: An interval's ends, or "".
    low: str = ""
    high: str = ""
    tone: Tone = ""

    @property
    def in_full(self) -> str:
        return f"{self.text} ({self.low} to {self.high})" if self.low else self.text


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    #: For each column, "l" for words or "r" for numbers.
    align: str
    #: A title over all columns but the first.
    spanner: str = ""


def width_of(text: str) -> int:
    """The terminal columns that a text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
