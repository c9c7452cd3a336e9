"""Blocks as plain text for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from unconfuse.analysis.blocks import Bullets, Heading, Tone
from unconfuse.output import visible
from unconfuse.render.grid import GAP, Cell, Grid, width_of
from unconfuse.render.layout import Laid

_STYLES = {"good": "32", "bad": "31", "quiet": "2", "strong": "1"}
_NARROWEST_WORDS = 12


class Terminal(NamedTuple):
    width: int = 80
    colour: bool = False


def as_text(blocks: Sequence[Laid], terminal: Terminal) -> str:
    lines: list[str] = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        aside = getattr(block, "tone", "") == "quiet" and isinstance(before, Grid | type(block))
        if before is not None and not isinstance(before, Heading) and not aside:
            lines.append("")
        if isinstance(block, Grid):
            lines += _grid(block, terminal)
        elif isinstance(block, Bullets):
            for item in block.items:
                lines += _wrapped(item, terminal.width, "- ")
        else:
            tone = "strong" if isinstance(block, Heading) else block.tone
            lines += [
                _styled(line, tone, terminal) for line in _wrapped(block.text, terminal.width)
            ]
    return "\n".join(lines) + "\n"


def _wrapped(text: str, width: int, bullet: str = "") -> list[str]:
    text, width = visible(text), width - len(bullet)
    if width_of(text) == len(text):
        lines = textwrap.wrap(text, width, break_on_hyphens=False)
    else:
        from rich.console import Console
        from rich.text import Text

        lines = [line.plain.rstrip() for line in Text(text).wrap(Console(), width)]
    return [(" " * len(bullet) if index else bullet) + line for index, line in enumerate(lines)]


def _styled(text: str, tone: Tone, terminal: Terminal) -> str:
    return f"\x1b[{_STYLES[tone]}m{text}\x1b[0m" if tone and terminal.colour and text else text


def _interval(cell: Cell) -> str:
    if not cell.low:
        return ""
    if cell.low[0] in "+-" or cell.high[0] in "+-":
        return f"({cell.low} to {cell.high})"
    low, high = (
        end.removeprefix("0") if end.startswith("0.") else "1" if end == "1.000" else end
        for end in (cell.low, cell.high)
    )
    return f"({low}-{high})"


class _TextColumn:
    def __init__(self, title: str, cells: Sequence[Cell], align: str) -> None:
        self.title, self.align, self.cells = visible(title), align, cells
        self.texts = [visible(cell.text) for cell in cells]
        self.intervals = list(map(_interval, cells))
        self.text_width = max(map(width_of, self.texts), default=0)
        self.interval_width = max(map(len, self.intervals), default=0)
        self.stacked = False
        #: For each row, the further lines of a name that was too long for one.
        self.more: list[list[str]] = [[] for _ in cells]

    @property
    def width(self) -> int:
        beside = self.text_width + (self.interval_width and self.interval_width + 1)
        body = max(self.text_width, self.interval_width) if self.stacked else beside
        return max(body, width_of(self.title))

    def shorten(self, width: int) -> None:
        lines = [_broken(visible(cell.text), width) for cell in self.cells]
        self.texts, self.more = [one[0] for one in lines], [one[1:] for one in lines]
        self.title, self.text_width = _shortened(self.title, width), min(self.text_width, width)

    def line(self, text: str, tone: Tone, terminal: Terminal, after: str = "") -> str:
        if self.interval_width and not self.stacked:
            lead = " " * max(self.text_width - width_of(text), 0)
            rest = " " * (self.width - len(lead) - width_of(text) - len(after) - 1)
            return (
                f"{lead}{_styled(text, tone, terminal)} {_styled(after, 'quiet', terminal)}{rest}"
            )
        room, styled = " " * (self.width - width_of(text)), _styled(text, tone, terminal)
        return styled + room if self.align == "l" else room + styled

    def below(self, row: int) -> list[str]:
        """The lines under a row's first."""
        return [self.intervals[row]] if self.stacked and self.intervals[row] else self.more[row]

    def heading(self, terminal: Terminal) -> str:
        room, title = (
            " " * (self.width - width_of(self.title)),
            _styled(self.title, "quiet", terminal),
        )
        left = self.align == "l" or (self.interval_width and not self.stacked)
        return title + room if left else room + title


def _broken(text: str, width: int) -> list[str]:
    """A crossed name, as in `Hispanic / Male`, takes more lines so that it loses no part."""
    first, *rest = text.split(" / ")
    lines = [first]
    for part in rest:
        if width_of(joined := f"{lines[-1]} / {part}") <= width:
            lines[-1] = joined
        else:
            lines.append(f"/ {part}")
    return [_shortened(line, width) for line in lines]


def _shortened(text: str, width: int) -> str:
    """Cut in the middle, since long labels often differ only at their ends."""
    keep = width - 2
    while width_of(text) > width:
        tail = keep // 3
        cut = f"{text[: keep - tail]}..{text[len(text) - tail :]}"
        if width_of(cut) <= width:
            return cut
        keep -= 1
    return text


def _span(columns: Sequence[_TextColumn]) -> int:
    return sum(column.width for column in columns) + GAP * (len(columns) - 1)


def _grid(grid: Grid, terminal: Terminal) -> Iterator[str]:
    columns = [
        _TextColumn(title, [row[index] for row in grid.rows], align)
        for index, (title, align) in enumerate(zip(grid.header, grid.align, strict=True))
    ]
    # To fit: put intervals under their values, then shorten the words, then go on below.
    for column in columns if _span(columns) > terminal.width else ():
        column.stacked = True
    wordy = [column for column in columns if column.align == "l"]
    longest = max((column.width for column in wordy), default=0)
    least = max(_NARROWEST_WORDS, terminal.width // 4 + 1)
    for width in range(min(longest, terminal.width), least - 1, -1):
        if _span(columns) <= terminal.width:
            break
        for column in wordy:
            column.shorten(width)
    first, *rest = columns
    pages = [[first]]
    for column in rest:
        if len(pages[-1]) > 1 and _span([*pages[-1], column]) > terminal.width:
            pages.append([first])
        pages[-1].append(column)
    for page in pages:
        if page is not pages[0]:
            yield ""
        if grid.spanner:
            yield " " * (first.width + GAP) + _styled(grid.spanner, "quiet", terminal)
        yield from (line.rstrip() for line in _lines(page, terminal))


def _lines(columns: Sequence[_TextColumn], terminal: Terminal) -> Iterator[str]:
    gap = " " * GAP
    if any(column.title for column in columns):
        yield gap.join(column.heading(terminal) for column in columns)
    for row in range(len(columns[0].cells)):
        yield gap.join(
            column.line(column.texts[row], column.cells[row].tone, terminal, column.intervals[row])
            for column in columns
        )
        below = (column.below(row) for column in columns)
        for texts in zip_longest(*below, fillvalue=""):
            yield gap.join(
                column.line(text, "" if column.more[row] else "quiet", terminal)
                for column, text in zip(columns, texts, strict=True)
            )
