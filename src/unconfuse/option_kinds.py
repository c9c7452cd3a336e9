"""The kinds of value that options take: how each is typed after a flag, and how it is checked."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

from unconfuse.errors import InputError, joined, option, quoted

#: How a value is typed on a command line. `cli/flags.py` and `cli/job.py` read each.
Typed = Literal[
    "text", "number", "cuts", "int", "switch", "yes_or_no", "path", "costs",
    "label", "label_list", "column_list", "metric",
]  # fmt: skip


class Volume(NamedTuple):
    """A number of real cases, and the word for them."""

    size: int
    unit: str = "cases"


def _as_given(keyword: str, value: Any) -> Any:
    return value


def _switch(keyword: str, value: Any) -> bool:
    return bool(value)


def _yes_or_no(keyword: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{option(keyword, value)} is not understood.", "Use True or False.")
    return bool(value)


def _number(keyword: str, value: Any) -> Any:
    if not isinstance(value, Real | Decimal) or value != value:
        raise InputError(f"The {keyword} is {quoted(value)}.", "Pass one number.")
    return value


def _cuts(keyword: str, value: Any) -> Any:
    """One number, or one for each of several scores by name."""
    if isinstance(value, Mapping) and value:
        return {str(name): _number(keyword, cut) for name, cut in value.items()}
    return _number(keyword, value)


def _share(keyword: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(
            f"{option(keyword, value)} is not between 0 and 1.",
            "For 2% pass 0.02, and for 95% pass 0.95.",
        )
    return float(value)


def _rank(keyword: str, value: Any) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{option(keyword, value)} is not a whole number.", "Pass 1 or more.")
    return int(value)


def _ranks(keyword: str, value: Any) -> tuple[int, ...]:
    return tuple(_rank(keyword, one) for one in _listed(value))


def _phrases(keyword: str, value: Any) -> tuple[str, ...]:
    """Texts given singly, in a list, or with commas between them that are not in brackets."""
    texts = _listed(value)
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{option(keyword, value)} is not text.", "Pass text, or a list of it.")
    parts = (part.strip() for text in texts for part in re.split(r",(?![^\[\]]*\])", text))
    return tuple(filter(None, parts))


def _rules(keyword: str, value: Any) -> tuple[str, ...]:
    rules = _listed(value)
    if not all(isinstance(rule, str) and _phrases(keyword, rule) for rule in rules):
        raise InputError("A requirement is empty, or not text.", "Write one such as 'recall>=0.9'.")
    return _phrases(keyword, rules)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _volume(keyword: str, value: Any) -> Volume:
    match = re.fullmatch(
        r"([0-9]+(?:[,_][0-9]{3})*(?:\.[0-9]+)?(?:e[0-9]{1,2})?)([kKMB]?)(?:\s+(\S.*))?",
        str(value).strip().replace("e+", "e"),
    )
    zeros = {"": 0, "k": 3, "K": 3, "M": 6, "B": 9}
    size = Decimal(match[1].replace(",", "")).scaleb(zeros[match[2]]) if match else Decimal(0)
    if not match or size < 1 or size != size.to_integral_value():
        raise InputError(
            f"{option(keyword, value)} is not a whole number of cases.",
            "Write it as 1000000, 1M or '1M connections'.",
        )
    return Volume(round(size), match[3] or "cases")


def _part_of(keyword: str, value: Any) -> tuple[int, int]:
    parts = _listed(value)
    if isinstance(value, str) and re.fullmatch(r"\d+(,\d{3})* ?/ ?\d+(,\d{3})*", value.strip()):
        parts = list(map(int, value.replace(",", "").split("/")))
    is_counts = len(parts) == 2 and all(isinstance(part, Integral) for part in parts)
    if not (is_counts and 0 <= parts[0] <= parts[1] > 0):
        raise InputError(
            f"{option(keyword, value)} is not some cases out of all.", "Write it as 1600/2000."
        )
    return int(parts[0]), int(parts[1])


def _cost(keyword: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise InputError(f"{option(keyword, value)} is no cost.", "Pass finite costs, 0 or more.")
    return float(value)


def _costs(keyword: str, value: Any) -> dict[tuple[Any, Any], float]:
    def is_price(pair: Any, cost: Any) -> bool:
        is_pair = isinstance(pair, tuple) and len(pair) == 2
        return is_pair and isinstance(cost, Real) and math.isfinite(cost)

    if not (isinstance(value, Mapping) and value and all(map(is_price, value, value.values()))):
        raise InputError(
            "costs must say which class is actual and which predicted, with a finite cost each.",
            "Pass a mapping such as {(actual, predicted): cost, ...}.",
        )
    return {pair: float(cost) for pair, cost in value.items()}


class Kind(NamedTuple):
    """A kind of value: how it is typed after a flag, and how it is checked."""

    metavar: str
    typed: Typed = "text"
    #: Takes the keyword and a value. It gives the value in one form, or raises `InputError`.
    parse: Callable[[str, Any], Any] = _as_given
    #: Whether the flag may be given several times.
    repeats: bool = False
    choices: tuple[str, ...] = ()
    #: What the command's help adds to the option's own.
    hint: str = ""


def one_of(*choices: str) -> Kind:
    """The kind of a value that is one of some words."""

    def parse(keyword: str, value: Any) -> str:
        if not isinstance(value, str) or value not in choices:
            raise InputError(
                f"{option(keyword, value)} is not understood.",
                f"Use {joined(list(map(quoted, choices)), 'or')}.",
            )
        return value

    return Kind("", parse=parse, choices=choices)


SWITCH = Kind("", "switch", _switch)
YES_OR_NO = Kind("", "yes_or_no", _yes_or_no)
NAME = Kind("NAME")
TEXT = Kind("TEXT")
PATH = Kind("FILE", "path")
COLUMN = Kind("COL")
COLUMNS = Kind("COL", repeats=True)
COLUMN_LIST = Kind("[COLS]", "column_list", repeats=True)
COUNT = Kind("N", "int")
NUMBER = Kind("X", "number")
CUT = Kind("[NAME=]X", "cuts", _cuts, repeats=True, hint="To compare, one for each: A=0.2.")
SHARE = Kind("X", "number", _share)
RANK = Kind("N", "int", _rank)
RANKS = Kind("N", "int", _ranks, repeats=True)
VOLUME = Kind("N", parse=_volume)
COST = Kind("X", "number", _cost)
COSTS = Kind("FILE", "costs", _costs, hint="FILE is a table of them.")
METRIC = Kind("METRIC", "metric")
METRICS = Kind("NAMES", "metric", _phrases, repeats=True)
RULES = Kind("RULE", parse=_rules, repeats=True, hint="Exit 1 if one fails.")
GROUP = Kind("GROUP", "label")
# It takes NumPy to tell what a label is, so `tally/declared.py` checks the values of these.
TEXTS = Kind("TEXT", repeats=True)
LABELS = Kind("LABEL", "label", repeats=True)
ORDER = Kind("A,B,...", "label_list", repeats=True)
NEW_LABELS = Kind("FILE", "path", hint="FILE has two columns: a label, and the one to use.")
NEW_NAMES = Kind("FILE", "path", hint="FILE has two columns: a label, and its name.")
PART_OF = Kind("K/N", parse=_part_of)
