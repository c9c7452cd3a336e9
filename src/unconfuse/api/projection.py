"""A matrix as it would be in a population of another make-up."""

from typing import Any, Self

from unconfuse.api.figures import Figures
from unconfuse.errors import InputError
from unconfuse.inference.estimate import Confidence, Estimate
from unconfuse.metrics.query import Query
from unconfuse.options import checked
from unconfuse.summary.projection import projected_figure
from unconfuse.summary.settings import Settings
from unconfuse.tally.table import Tally
from unconfuse.tally.view import View


class Projection(Figures):
    """What `cm.at_prevalence` gives. Its intervals still rest on the rows that were counted."""

    __slots__ = ("_cases", "_prevalence", "_volume")
    _kind = "projection"

    def __init__(self, tally: Tally, prevalence: float, volume: float | str | None = None) -> None:
        super().__init__(tally)
        self._view.classes.need_positive("A prevalence")
        self._cases = checked({"prevalence": prevalence, "volume": volume}).get("volume")
        self._prevalence = float(prevalence)
        self._volume = None if volume is None else str(volume)

    @property
    def prevalence(self) -> float:
        """The share of the population that is positive."""
        return self._prevalence

    def _estimate(self, view: View, query: Query, confidence: Confidence) -> Estimate:
        settings = Settings(confidence=confidence, prevalence=self._prevalence, volume=self._cases)
        return projected_figure(view.without_scores(), query, settings)

    def _value(self, view: View, query: Query) -> float:
        return self._estimate(view, query, Confidence()).value

    def _defaults(self) -> dict[str, Any]:
        return {"prevalence": self._prevalence, "volume": self._volume}

    def __add__(self, other: Self) -> Self:
        raise InputError("A projection is read-only.", "Add the matrices, then project their sum.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tally, self._prevalence, self._volume)
