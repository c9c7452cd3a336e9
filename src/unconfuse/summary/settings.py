"""What a report is asked to judge and show."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple

from unconfuse.errors import InputError, option, quoted
from unconfuse.inference.estimate import Confidence
from unconfuse.metrics.query import Query, check_parameters
from unconfuse.metrics.registry import Metric, lookup
from unconfuse.summary.model import Volume
from unconfuse.summary.pricing import Costs

_CALL = re.compile(r"([^()]+)\((?:\s*(\w+)\s*=)?([^()]*)\)")
_VOLUME = re.compile(
    r"([0-9]+(?:[,_][0-9]{3})*(?:\.[0-9]+)?(?:e[0-9]{1,2})?)([kKMB]?)(?:\s+(\S.*))?"
)


class Settings(NamedTuple):
    metrics: tuple[str, ...] = ()
    confidence: Confidence = Confidence()
    costs: Costs | None = None
    prevalence: float | None = None
    volume: Volume | None = None
    top_k: tuple[int, ...] = ()
    reference: Any = None
    require: tuple[str, ...] = ()
    #: How many classes, confusions and groups to list where there are too many for all.
    top: int = 10
    #: Whether the score is the point, and did not just come along with the predictions.
    score_is_asked: bool = False


class Named(NamedTuple):
    """A metric as a user names it: `recall`, or `fbeta(2)`."""

    metric: Metric
    parameters: Mapping[str, Any] = {}

    @classmethod
    def parse(cls, text: str) -> "Named":
        call = _CALL.fullmatch(text.strip())
        if call is None:
            return cls(lookup(text))
        metric = lookup(call[1])
        parameter = call[2] or next(iter(metric.parameters), call[3])
        check_parameters(metric, {parameter: None})
        try:
            if parameter != "costs":
                return cls(metric, {parameter: float(call[3])})
        except ValueError:
            pass
        raise InputError(f"{quoted(text)} is not understood.", "Write it as in fbeta(beta=2).")

    @property
    def _suffix(self) -> str:
        return "".join(f"({name}={value:g})" for name, value in self.parameters.items())

    @property
    def key(self) -> str:
        return self.metric.name + self._suffix

    @property
    def title(self) -> str:
        return f"{self.metric.title} {self._suffix}".strip()

    def query(self, place: int | None = None, average: Any = None) -> Query:
        return Query(self.metric, place, average, self.parameters)


def several(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """Names given singly, in a list, or with commas between them."""
    given = [names] if isinstance(names, str) else names or ()
    parts = (part.strip() for text in given for part in re.split(r",(?![^\[\]]*\])", text))
    return tuple(filter(None, parts))


def checked_prevalence(prevalence: float | None) -> float | None:
    if prevalence is not None and not (isinstance(prevalence, Real) and 0 < prevalence < 1):
        raise InputError(
            f"{option('prevalence', prevalence)} is not between 0 and 1.", "For 2% pass 0.02."
        )
    return None if prevalence is None else float(prevalence)


def checked_volume(volume: float | str | None, prevalence: float | None) -> Volume | None:
    if volume is None:
        return None
    if prevalence is None:
        raise InputError(
            f"{option('volume')} needs the share of those cases that is positive.",
            f"Pass it as {option('prevalence')}; a test set's own is seldom the real one.",
        )
    match = _VOLUME.fullmatch(str(volume).strip().replace("e+", "e"))
    scale = {"": 0, "k": 3, "K": 3, "M": 6, "B": 9}
    size = Decimal(match[1].replace(",", "")).scaleb(scale[match[2]]) if match else Decimal(0)
    if not match or size < 1 or size != size.to_integral_value():
        raise InputError(
            f"{option('volume', volume)} is not a whole number of cases.",
            "Write it as 1000000, 1M or '1M connections'.",
        )
    return Volume(round(size), match[3] or "cases")


def checked_ranks(keyword: str, ranks: int | Iterable[int] | None) -> tuple[int, ...]:
    given = () if ranks is None else tuple(ranks) if isinstance(ranks, Iterable) else (ranks,)
    for rank in given:
        if not isinstance(rank, Integral) or rank < 1:
            raise InputError(f"{option(keyword, rank)} is not a whole number.", "Pass 1 or more.")
    return tuple(map(int, given))
