"""Users' words in a picture: as they were written, in a font that has them, and short enough."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from unconfuse.output import visible

#: The height of a line of text, in sizes of its font.
LINE = 1.25
_LONGEST = 400


@cache
def _letters_of(font: str) -> frozenset[str]:
    return frozenset(map(chr, get_font(font).get_charmap()))


@cache
def advance(font: str, letter: str) -> float:
    """The room that a letter takes in a line, in sizes of its font."""
    among, without = (
        text_to_path.get_text_width_height_descent(
            sample, FontProperties(fname=font, size=1), False
        )[0]
        for sample in (f"|{letter}|", "||")
    )
    return among - without


def _font_of(family: str) -> str:
    return findfont(FontProperties(family=[family]))


class Lettering:
    """The user's own font, and after it any that their labels turn out to need."""

    def __init__(self) -> None:
        self.families: list[str] = list(rcParams["font.family"])
        #: Letters that no installed font has.
        self.lacking: set[str] = set()
        self._fonts = [_font_of(family) for family in self.families]
        self._widths: dict[str, float] = {}

    def style(self, size: float) -> dict[str, Any]:
        """Keywords for a text that is not to be read as mathematics or TeX."""
        return {
            "fontsize": size,
            "fontfamily": list(self.families),
            "parse_math": False,
            "usetex": False,
        }

    def legible(self, text: str) -> str:
        """With escapes for control characters, and for letters that would be drawn as boxes."""
        text = visible(text)
        if text.isascii():
            return text
        wanted = set(text).difference(self.lacking, *map(_letters_of, self._fonts))
        for font in fontManager.ttflist if wanted else ():
            # Matplotlib's own fonts for formulas and for boxes claim letters that they do not draw.
            is_plain = font.style == "normal" and not font.name.startswith(("Last", "cm", "STIXN"))
            is_regular = font.weight in (400, 500, "normal", "regular")
            if wanted and is_plain and is_regular and wanted & _letters_of(font.fname):
                self.families.append(font.name)
                self._fonts.append(_font_of(font.name))
                wanted -= _letters_of(self._fonts[-1])
        self.lacking |= wanted
        return "".join(ascii(one)[1:-1] if one in self.lacking else one for one in text)

    def width(self, text: str) -> float:
        """Of the widest line of a legible text, in sizes of its font."""
        for letter in set(text) - self._widths.keys() - {"\n"}:
            font = next((one for one in self._fonts if letter in _letters_of(one)), self._fonts[0])
            self._widths[letter] = advance(font, letter)
        return max(sum(map(self._widths.__getitem__, line)) for line in text.split("\n"))

    def wrapped(self, text: str, width: float) -> list[str]:
        """Lines of about that width, broken between words."""
        if self.width(text) <= width:
            return [text]
        letters = max(int(len(text) * width / self.width(text)), 1)
        return textwrap.wrap(text, letters, break_long_words=False) or [text]

    def filled(self, sentences: Sequence[str], width: float) -> str:
        """Lines that break between sentences where they can."""
        lines: list[str] = []
        for sentence in map(self.legible, filter(None, sentences)):
            if lines and self.width(f"{lines[-1]} {sentence}") <= width:
                lines[-1] += f" {sentence}"
            else:
                lines += self.wrapped(sentence, width)
        return "\n".join(lines)

    def fitted(self, text: str, width: float, lines: int = 1) -> str:
        """Legible and within `width`. The middle goes, since labels often differ at an end."""
        if len(text) > _LONGEST:
            text = text[: _LONGEST // 2] + text[-_LONGEST // 2 :]
        text = self.legible(text)
        parts = self.wrapped(text, width)
        if len(parts) > lines:
            parts[lines - 1 :] = [" ".join(parts[lines - 1 :]) if lines > 1 else text]
        return "\n".join(self._cut(part, width) for part in parts)

    def _cut(self, line: str, width: float) -> str:
        short, kept = line, int(len(line) * width / (self.width(line) or 1))
        while self.width(short) > width and kept > 1:
            kept -= 1
            short = f"{line[: kept - kept // 3].rstrip()}…{line[len(line) - kept // 3 :].lstrip()}"
        return short

    def apart(self, texts: Sequence[str], width: float, lines: int = 1) -> list[str]:
        """Each fitted, and numbered where two would then read the same."""
        short = [self.fitted(text, width, lines) for text in texts]
        times = Counter(short)
        return [
            f"{text} #{index + 1}" if times[text] > 1 else text for index, text in enumerate(short)
        ]
