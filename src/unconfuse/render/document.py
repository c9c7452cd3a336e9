"""The blocks that a page for people is made of, whatever its format, and how it is to look."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from unconfuse.errors import InputError, joined, option, quoted
from unconfuse.inference.estimate import Estimate
from unconfuse.summary.model import Normalize
from unconfuse.summary.words import decimals

Layout = Literal["actual-rows", "predicted-rows"]
Tone = Literal["", "good", "bad", "quiet", "strong"]


class Display(NamedTuple):
    normalize: Normalize | None = None
    layout: Layout = "actual-rows"
    #: How many classes, confusions and groups to list where there are too many for all.
    top: int = 10
    #: Columns of text, which also decide whether the grid fits.
    width: int = 80
    colour: bool = False


def checked_choice(keyword: str, value: object, choices: object) -> None:
    if value is not None and value not in get_args(choices):
        raise InputError(
            f"{option(keyword, value)} is not understood.",
            f"Use {joined(list(map(quoted, get_args(choices))), 'or')}.",
        )


class Cell(NamedTuple):
    text: str
    #: An interval's ends, or "".
    low: str = ""
    high: str = ""
    tone: Tone = ""

    @classmethod
    def of(cls, estimate: Estimate, *, signed: bool = False, mark: str = "") -> "Cell":
        value, low, high = decimals(estimate, signed=signed)
        if estimate.low != estimate.low:
            return cls(value + mark, tone="quiet" if estimate.value != estimate.value else "")
        return cls(value + mark, low, high)

    @property
    def in_full(self) -> str:
        return f"{self.text} ({self.low} to {self.high})" if self.low else self.text


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    tone: Tone = ""


class Bullets(NamedTuple):
    items: Sequence[str]


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    #: For each column, "l" for words or "r" for numbers.
    align: str
    #: A title over all columns but the first.
    spanner: str = ""


Block = Heading | Paragraph | Bullets | Grid


def width_of(text: str) -> int:
    """The terminal columns that a text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
