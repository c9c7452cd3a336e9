"""What a label is, how labels are ordered, and which pairs imply a positive class."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from enum import Enum
from numbers import Number
from typing import Any, Literal

import numpy as np

Label = Hashable
Ordering = Literal["declared", "numeric", "alphabetical"]

MAX_LABELS = 1_000_000

# (negative, positive)
_PAIRS: tuple[tuple[Label, Label], ...] = (
    (0, 1),
    (-1, 1),
    (0, 255),
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("benign", "malignant"),
    ("normal", "attack"),
    ("benign", "attack"),
    ("benign", "malicious"),
    ("normal", "anomaly"),
    ("normal", "abnormal"),
    ("ham", "spam"),
    ("legitimate", "fraud"),
    ("absent", "present"),
)


class Text(str):
    """A label as a file or a command line spells it, whose meaning is settled on viewing."""

    __slots__ = ()


class Nothing(Enum):
    """What an entity or a box is paired with when the other side has none."""

    NOTHING = "nothing"

    def __repr__(self) -> str:
        return "nothing"

    __str__ = __repr__


NOTHING = Nothing.NOTHING

_ALREADY_PLAIN = frozenset({int, bool, str, Text, type(None)})


def plain(value: Any) -> Label:
    """A value as an ordinary Python object, with None for every kind of missing."""
    if type(value) in _ALREADY_PLAIN:
        same: Label = value
        return same
    if type(value) is float:
        return int(value) if value.is_integer() else value if value == value else None
    if isinstance(value, np.datetime64 | np.timedelta64) and "ns" in value.dtype.name:
        value = value.astype(value.dtype.name.replace("ns", "us"))
    if isinstance(value, np.floating):
        # A float32 0.1 means the label 0.1, not its nearest double.
        value = float(value) if value.is_integer() else float(str(value))
    elif value is np.ma.masked:
        return None
    elif getattr(value, "shape", None) == ():
        value = value.item()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if type(value).__name__ == "NAType" or value != value:
        return None
    label: Label = int(value) if isinstance(value, float) and value.is_integer() else value
    return label


def is_number(label: Label) -> bool:
    """Whether a label is a number or a truth value."""
    return isinstance(label, int | float | Number)


def in_order(labels: Collection[Any]) -> tuple[list[Label], Ordering]:
    """Labels in numeric order, or else in alphabetical order."""
    kinds = set(map(type, labels))
    if kinds == {str}:
        return sorted(sorted(labels), key=str.casefold), "alphabetical"
    if not any(issubclass(kind, str) for kind in kinds):
        if all(isinstance(label, Enum) and not is_number(label) for label in labels) and labels:
            return sorted(labels, key=lambda member: member._sort_order_), "declared"
        try:
            return sorted(labels), "numeric"
        except TypeError:
            pass
    numbers = sorted(label for label in labels if is_number(label))
    words = sorted((label for label in labels if not is_number(label)), key=str)
    words.sort(key=lambda word: str(word).casefold())
    return numbers + words, "alphabetical"


def longer_order(
    first: tuple[Label, ...] | None, second: tuple[Label, ...] | None
) -> tuple[Label, ...] | None:
    """The order that holds the other within it, if there is one."""
    if first is None or second is None:
        return second if first is None else first
    shorter, longer = sorted((first, second), key=len)
    rest = iter(longer)
    return longer if all(label in rest for label in shorter) else None


def known_pair(labels: Iterable[Label]) -> tuple[Label, Label] | None:
    """The first known (negative, positive) pair that holds these labels, in their spelling."""
    given = list(labels)
    spelled = {_folded(label): label for label in given}
    if not 1 <= len(given) == len(spelled) <= 2:
        return None
    for pair in _PAIRS:
        if all(folded in pair for folded in spelled):
            negative, positive = (
                spelled[label] if label in spelled else _spelled_like(label, given)
                for label in pair
            )
            return negative, positive
    return None


def positive_index(labels: Sequence[Label]) -> int | None:
    """Which of two classes is the positive one, if they are a known pair."""
    if len(labels) != 2:
        return None
    pair = tuple(map(_folded, labels))
    return 1 if pair in _PAIRS else 0 if pair[::-1] in _PAIRS else None


def _folded(label: Label) -> Label:
    return label.casefold() if isinstance(label, str) else label


def _spelled_like(partner: Label, labels: Sequence[Label]) -> Label:
    model = labels[0]
    if isinstance(model, str) and isinstance(partner, str):
        return (
            partner.upper() if model.isupper() else partner.title() if model.istitle() else partner
        )
    return bool(partner) if isinstance(model, bool) else partner
