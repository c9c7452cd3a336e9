"""A figure with its interval, and how sure the interval is to be."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress, repeat
from math import isnan
from typing import Any, NamedTuple, Self

import numpy as np

from unconfuse.tally.arrays import Array, Bools, Floats, Ints

NAN = float("nan")
#: Ends the name of a method where an end of its interval was moved, as docs/methods.md describes.
CORRECTED = "-corrected"


class _Four(NamedTuple):
    value: float
    low: float
    high: float
    method: str | None


class Estimate(_Four):
    """`(value, low, high, method)`. Where any is NaN, `reason` says why."""

    reason: str | None = None

    def __new__(
        cls,
        value: float,
        low: float = NAN,
        high: float = NAN,
        method: str | None = None,
        reason: str | None = None,
    ) -> Self:
        estimate = super().__new__(cls, float(value), float(low), float(high), method)
        if reason is not None:
            estimate.reason = reason
        return estimate

    def _replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. `reason` is kept or changed like the others."""
        return type(self)(**{**self._asdict(), "reason": self.reason, **changes})

    __replace__ = _replace


class Estimates(NamedTuple):
    """One figure for each of many classes or groups."""

    value: Floats
    low: Floats
    high: Floats
    method: str | None
    #: Why a value is undefined, or has no interval, by index.
    reasons: Mapping[int, str] = {}
    #: For a proportion, the rows that each value rests on.
    rows: Ints | None = None
    #: The degrees of freedom of groups' rates, which are finite with weights or clusters.
    df: Floats | float = float("inf")
    #: Where an end was moved from the one that `method` gives.
    corrected: Bools | None = None
    #: For groups' rates, the two ends of Wilson's plain interval, from which gaps are built.
    wilson: Floats | None = None
    #: For groups' other figures, the standard errors below and above, from which gaps are built.
    errors: Floats | None = None
    #: Each one's method, where they were found one at a time and may differ.
    named: Array | None = None
    #: For groups' rates in clusters. Of pairs of groups, how many times smaller the variance of
    #: their gap is than if they shared no cluster.
    sharing: Callable[[Array, Array], Floats] | None = None

    @classmethod
    def of(cls, each: Sequence[Estimate]) -> "Estimates":
        """From single estimates."""
        value, low, high = np.array([one[:3] for one in each]).T
        named = np.array([one.method for one in each], object)
        reasons = {at: one.reason for at, one in enumerate(each) if one.reason}
        return cls(value, low, high, next(filter(None, named), None), reasons, named=named)

    @classmethod
    def joined(cls, parts: Sequence["Estimates"]) -> "Estimates":
        """Several, end to end."""
        value, low, high = np.concatenate([part[:3] for part in parts], axis=1)
        starts = np.cumsum([0, *(len(part.value) for part in parts)]).tolist()
        reasons = {
            start + at: reason
            for start, part in zip(starts, parts, strict=False)
            for at, reason in part.reasons.items()
        }
        rows = [part.rows for part in parts if part.rows is not None]
        named = np.array([name for part in parts for name in part.methods()], object)
        method = next((part.method for part in parts if part.method), None)
        every = np.concatenate(rows) if len(rows) == len(parts) else None
        return cls(value, low, high, method, reasons, every, named=named)

    def at(self, index: int) -> Estimate:
        """One of them."""
        low, high = self.low[index], self.high[index]
        method = None if isnan(low) else self.method
        if method and self.named is not None:
            method = self.named[index]
        elif method and self.corrected is not None and self.corrected[index]:
            method += CORRECTED
        return Estimate(self.value[index], low, high, method, self.reasons.get(index))

    def take(self, part: slice | Sequence[int] | Array) -> "Estimates":
        """A run of them, such as one group's classes."""
        indices = range(len(self.value))[part] if isinstance(part, slice) else part
        known, chosen = self.reasons, part if isinstance(part, slice) else np.asarray(part, np.intp)
        fields = [field[..., chosen] if type(field) is np.ndarray else field for field in self]
        if known:
            having = compress(enumerate(indices), map(known.__contains__, indices))
            fields[_REASONS] = {at: known[one] for at, one in having}
        return Estimates._make(fields)

    def methods(self) -> list[str | None]:
        """The method of each, which is None where there is no interval."""
        each = self.named
        if each is None:
            names = np.array([self.method, f"{self.method}{CORRECTED}"], object)
            flags = np.zeros(len(self.low), bool) if self.corrected is None else self.corrected
            each = names[flags.astype(np.intp)]
        methods: list[str | None] = np.where(np.isnan(self.low), _NONE, each).tolist()
        return methods

    def each(self) -> list[Estimate]:
        """All of them, without a call in Python for any that has an interval."""
        rows = zip(*(part.tolist() for part in self[:3]), self.methods(), strict=True)
        found = list(map(tuple.__new__, repeat(Estimate), rows))
        for index, reason in self.reasons.items():
            found[index].reason = reason
        return found


_REASONS = Estimates._fields.index("reasons")
_NONE = np.array(None)


class Difference(NamedTuple):
    """`b` minus `a`. Its p is under 1 - level exactly when its interval excludes 0."""

    estimate: Estimate
    p: float = NAN
    #: Allowing for the other pairs of models.
    p_adjusted: float = NAN


#: A rate that rests on fewer rows is in a gap only where the interval shows that there is one.
SMALL = 30


class Confidence(NamedTuple):
    level: float = 0.95
    #: For proportions: plain "wilson", "exact", or None for Wilson's with a correction.
    #: For every figure: "classic".
    method: str | None = None

    @property
    def is_classic(self) -> bool:
        """Whether to use the textbook methods that R's packages print, with no adjustment."""
        return self.method == "classic"
