"""What a number is, when it is written as text in a cell.

    parse_number("1,234") == 1234
    parse_number("1,234", decimal_comma=True) == Decimal("1.234")
    parse_number("83%") == Decimal("0.83")

A label that spells a number is another matter, since `007` is no 7 there: see `tally.spelling`.
"""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache

from unconfuse.tally.spelling import number_in, tidy

Number = int | Decimal

_LONGEST = 100
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?")
_GROUPED = re.compile(
    r"(?P<whole>[+-]?[1-9]\d{0,2}(?P<mark>[,.'\N{RIGHT SINGLE QUOTATION MARK}\s])\d{3}"
    r"(?:(?P=mark)\d{3})*)(?:(?!(?P=mark))[.,](?P<fraction>\d+))?"
)
_COMMA_IN_NUMBER = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")


def parse_number(text: str, *, decimal_comma: bool = False) -> Number | None:
    """The exact value of a text, or None if it is no number.

    Digits alone give an int, with or without marks between thousands. `1,234` has thousands
    unless `decimal_comma` is true, and `1.234` has decimals.
    """
    if text.isdecimal() and len(text) <= _LONGEST:
        return int(text)
    return _parse(text, decimal_comma) if len(text) <= _LONGEST else None


@lru_cache(maxsize=1 << 12)
def _parse(text: str, decimal_comma: bool) -> Number | None:
    text = text.strip()
    if text.endswith("%") and text.count("%") == 1:
        percent = _parse(text[:-1], decimal_comma)
        return None if percent is None else Decimal(percent) / 100
    is_plain, grouped = _PLAIN.fullmatch(text), _GROUPED.fullmatch(text)
    if grouped and not (is_plain and (grouped["mark"] == "." or decimal_comma)):
        whole = grouped["whole"].replace(grouped["mark"], "")
        return Decimal(f"{whole}.{grouped['fraction']}") if grouped["fraction"] else int(whole)
    if not is_plain:
        return None
    return int(text) if text.isdecimal() else Decimal(text.replace(",", "."))


@lru_cache(maxsize=1 << 12)
def is_number(text: str) -> bool:
    """Whether a text is a finite number, in any of the ways that people write one."""
    return parse_number(text) is not None


def as_float(text: str, *, decimal_comma: bool = False) -> float | None:
    """The value of a text as a float, or None. Here `inf` and `nan` are numbers too."""
    try:
        return float(text)
    except ValueError:
        number = parse_number(text, decimal_comma=decimal_comma)
        return None if number is None else float(number)


def as_floats(texts: Sequence[str]) -> list[float | None]:
    """`as_float` of each, which is quicker where all are written plainly."""
    try:
        return list(map(float, texts))
    except ValueError:
        return list(map(as_float, texts))


def may_have_thousands(text: str) -> bool:
    """Whether a text, such as `1,234` or `1.234`, may have either thousands or decimals."""
    return bool(_PLAIN.fullmatch(text) and _GROUPED.fullmatch(text))


def shows_decimal_comma(texts: Iterable[str]) -> bool:
    """Whether some text, such as `0,5`, has a comma that can only be decimal."""
    commas = [text for text in texts if "," in text]
    return any(_COMMA_IN_NUMBER.fullmatch(one) and not may_have_thousands(one) for one in commas)


def missing_numbers(na: Iterable[str]) -> list[float]:
    """The numbers among the texts that mean missing."""
    numbers = (number_in(tidy(text)) for text in na)
    return [float(one) for one in numbers if isinstance(one, int | float) and type(one) is not bool]
