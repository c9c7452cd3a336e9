"""Columns of numbers as ranges with round edges, for groups and for the features of slices.

The ranges are chosen on viewing, from all the rows. Counting may first shorten the numbers to a
few significant digits, so that a tally does not grow with the rows. That changes no range: an
edge never has more digits than any part of the rows was counted with, so tallies still add.
"""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from unconfuse.tally.arrays import Array, Floats, sum_by
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, Text, plain
from unconfuse.tally.spelling import MISSING_AMONG_NUMBERS, number_in, read_groups
from unconfuse.tally.tally import Key, Tally, detail_key, is_group, name_of

#: Starts the name of a detail that is a feature. The user's own name for it follows.
FEATURE = "feature:"
_FEATURE_KEY = detail_key(FEATURE)
#: Numbers outside these sizes are never shortened.
SMALLEST, LARGEST = 1e-20, 1e14
#: A shortened number lies this share of its last digit above its floor, and so is never whole.
MARK = 0.05

#: Up to this many different numbers are each a group, or each a value of a feature.
_MOST_GROUPS, _MOST_VALUES = 20, 12
#: Numbers are shortened only as far as leaves more than this many different ones.
_ENOUGH = 40
_DIGITS = range(2, 11)
_MOST_RANGES = 12
#: A range with more than this share of the rows is split. Failures often lie in a feature's tails.
_FULLEST, _FULLEST_TAIL = 0.15, 0.06

_NUMBERS = (int, float, Decimal)
_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_CODES = r"id|code|zip|zipcode|postcode|port|icd|version|fold|seed"
_QUANTITIES = (
    r"(age|amount|area|balance|bmi|byte|char|cost|count|depth|distance|dose|duration|height|income"
    r"|latency|len|length|n|num|price|salary|size|speed|temperature|tenure|volume|weight|width)s?"
    r"|(day|hour|minute|month|packet|pixel|second|token|word|year)s|ms|kg|cm|mm"
)


def feature_key(name: object) -> str:
    """The key of the feature that the user calls `name`."""
    return detail_key(f"{FEATURE}{name}")


def is_feature(key: str) -> bool:
    """Whether a key is a feature, in which slices are sought."""
    return key.startswith(_FEATURE_KEY)


def feature_name(key: str) -> str:
    """The user's name for a feature or a group column."""
    return key.removeprefix(_FEATURE_KEY) if is_feature(key) else name_of(key)


def may_be_ranged(key: str, declared: Declared) -> bool:
    """Whether a key's numbers may become ranges. `exact_labels` keeps each group as it is."""
    return is_feature(key) or (is_group(key) and not declared.exact_labels)


def is_named_as_code(key: str) -> bool:
    """Whether a name, such as `site_id` or `zip`, says that its numbers only tell things apart."""
    said = _words(key)
    return bool(said and re.fullmatch(_CODES, said[-1]))


def _words(key: str) -> list[str]:
    return [word.lower() for word in re.findall(_WORD, feature_name(key))]


def is_named_as_quantity(key: str) -> bool:
    """Whole numbers as groups are often sites or users, so their name must say otherwise."""
    return is_feature(key) or any(re.fullmatch(_QUANTITIES, word) for word in _words(key))


def _are_quantities(key: str, distinct: Array) -> bool:
    if len(distinct) <= (_MOST_GROUPS if is_group(key) else _MOST_VALUES) or is_named_as_code(key):
        return False
    return is_named_as_quantity(key) or bool((distinct % 1).any())


def as_numbers(labels: Iterable[Label], *, from_text: bool) -> Floats:
    """Each label as a number, or NaN if it is no finite one. Only a file's text can spell one."""
    values = (number_in(one) if from_text and isinstance(one, str) else one for one in labels)
    numbers = np.array([str(one) if type(one) in _NUMBERS else "nan" for one in values], float)
    return np.where(np.isinf(numbers), np.nan, numbers)


def _floored(values: Array, digits: int) -> tuple[Floats, Floats]:
    """Each number cut down to so many significant digits, and the size of its last digit."""
    wide = values.astype(np.float64, copy=False)
    size = np.abs(wide)
    fits = (size >= SMALLEST) & (size <= LARGEST)
    shift = digits - 1 - np.floor(np.log10(np.where(fits, size, 1))).astype(np.intp)
    powers = 10.0 ** np.arange(40)
    up, down = powers[np.maximum(shift, 0)], powers[np.maximum(-shift, 0)]
    # 0.57 times 100 is just under 57, so the nearest step is found first and then compared.
    steps = np.rint(wide * up / down)
    nearest = steps * down / up
    steps -= (nearest.astype(np.float32) if values.dtype == np.float32 else nearest) > values
    return np.where(fits, steps * down / up, wide), np.where(fits, down / up, 0)


def shortened(values: Array, digits: int) -> Floats:
    """The numbers as they are counted. `sql_expressions.shortened_sql` does the same."""
    floor, step = _floored(values, digits)
    marked: Floats = floor + np.minimum(step, 1) * MARK
    return marked


def digits_for(key: str, sample: Array) -> int | None:
    """To how many digits a key's numbers may be shortened, going by any sample of them."""
    distinct = np.unique(sample[np.isfinite(sample)])
    if len(distinct) <= _ENOUGH or not _are_quantities(key, distinct):
        return None
    enough = (one for one in _DIGITS if len(np.unique(_floored(distinct, one)[0])) > _ENOUGH)
    return next(enough, None)


def _title(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return f"<{high:.15g}" if low is None else f">={low:.15g}"
    return f"{low:.15g} to <{high:.15g}"


class Ranged(NamedTuple):
    """A key whose first labels are ranges. Any other text, and missing, follow them."""

    key: Key
    #: Range `i` runs from `edges[i]` to just under `edges[i + 1]`. It is empty without ranges.
    edges: Sequence[float | None]


def ranged(name: str, key: Key, tally: Tally) -> Ranged:
    """A tally's group or feature with its text read, and with ranges if it holds quantities."""
    from_text = Text in set(map(type, key.labels))
    key = read_groups(key, tally)
    if len(key.labels) <= _MOST_VALUES or key.order:
        return Ranged(key, ())
    if set(map(type, key.labels)) == {int} and not is_named_as_quantity(name):
        return Ranged(key, ())
    numbers = as_numbers(key.labels, from_text=from_text)
    is_declared = np.isin(numbers, as_numbers(tally.declared.na, from_text=True))
    known = ~np.isnan(numbers) & ~is_declared
    if not _are_quantities(name, np.unique(numbers[known])):
        return Ranged(key, ())
    if not (may_be_ranged(name, tally.declared) or _were_shortened(numbers[known])):
        return Ranged(key, ())
    if digits := digits_for(name, numbers):
        numbers = _floored(numbers, digits)[0]
    rows = sum_by(key.codes, tally.measures.rows, len(key.labels))
    values, ranks = np.unique(numbers[known], return_inverse=True)
    tail = _FULLEST if is_group(name) else _FULLEST_TAIL
    inner = _round_edges(values, sum_by(ranks, rows[known], len(values)), tail)
    edges: list[float | None] = [None, *map(plain, inner), None]  # type: ignore[list-item]
    titles = [_title(*ends) for ends in pairwise(edges)]
    indices: dict[Label, int] = dict(zip(titles, count()))
    moves = np.searchsorted(inner, numbers, "right")
    for code in (~known).nonzero()[0].tolist():
        label = key.labels[code]
        is_missing = str(label).casefold() in MISSING_AMONG_NUMBERS and not tally.declared.no_na
        moves[code] = indices.setdefault(
            None if is_missing or is_declared[code] else label, len(indices)
        )
    order = (*titles, *sorted(indices.keys() - {None, *titles}, key=str))
    return Ranged(Key(list(indices), moves[key.codes], order), edges)


def _were_shortened(numbers: Floats) -> bool:
    """Whether a saved tally has lost the numbers themselves, so that only ranges are true."""
    marked = (np.isclose(shortened(numbers, one), numbers, rtol=1e-14, atol=0) for one in _DIGITS)
    return any(np.count_nonzero(found) > max(_ENOUGH, len(numbers) / 4) for found in marked)


def _round_edges(values: Floats, rows: Array, fullest_tail: float) -> list[float]:
    """The fullest range is split at the roundest number near its middle, again and again."""
    below = np.append(0, rows.cumsum()) / rows.sum()
    edges: list[float] = []

    def excess(ends: tuple[int, int]) -> float:
        start, stop = ends
        fullest = fullest_tail if start == 0 or stop == len(values) else _FULLEST
        return 0 if stop - start < 2 else (below[stop] - below[start]) / fullest

    while len(edges) + 1 < _MOST_RANGES:
        starts = [0, *np.searchsorted(values, edges).tolist(), len(values)]
        start, stop = max(pairwise(starts), key=excess)
        if excess((start, stop)) <= 1:
            break
        shares = below[start] + (below[stop] - below[start]) * np.array([0.125, 0.5, 0.875])
        low, middle, high = (np.searchsorted(below, shares) - 1).tolist()
        if low == high:
            # One value holds most of the range, and is parted from its neighbour.
            low, high = (low, low + 1) if low + 1 < stop else (low - 1, low)
        edges = sorted([*edges, _roundest(*values[[low, middle, high]].tolist())])
    return edges


def _roundest(above: float, near: float, most: float) -> float:
    """The number above one and up to another that has the fewest digits, where 5 beats 4 or 6."""
    low, middle, high = (Decimal(repr(one)) for one in (above, near, most))
    steps = (
        Decimal(size).scaleb(power)
        for power in count(max(abs(low), abs(high)).adjusted() + 1, -1)
        for size in (5, 1)
    )
    step = next(one for one in steps if math.floor(high / one) > math.floor(low / one))
    first, last = math.floor(low / step) + 1, math.floor(high / step)
    return float(min(max(round(middle / step), first), last) * step)
