"""A matrix as it would be in a population of another make-up."""

from typing import Any, Self

from unconfuse.api.figures import Figures
from unconfuse.errors import InputError
from unconfuse.inference.estimate import Confidence, Estimate
from unconfuse.metrics.query import Query
from unconfuse.summary.projection import projected_figure
from unconfuse.summary.settings import Settings, checked_prevalence, checked_volume
from unconfuse.tally.table import Tally
from unconfuse.tally.view import View


class Projection(Figures):
    """What `cm.at_prevalence` gives. Its intervals still rest on the rows that were counted."""

    __slots__ = ("_prevalence", "_volume")
    _kind = "projection"

    def __init__(self, tally: Tally, prevalence: float, volume: float | str | None = None) -> None:
        super().__init__(tally)
        self._view.classes.need_positive("A prevalence")
        checked_volume(volume, checked_prevalence(prevalence))
        self._prevalence = float(prevalence)
        self._volume = None if volume is None else str(volume)

    @property
    def prevalence(self) -> float:
        return self._prevalence

    def _estimate(self, view: View, query: Query, confidence: Confidence) -> Estimate:
        volume = checked_volume(self._volume, self._prevalence)
        settings = Settings(confidence=confidence, prevalence=self._prevalence, volume=volume)
        return projected_figure(view.without_scores(), query, settings)

    def _value(self, view: View, query: Query) -> float:
        return self._estimate(view, query, Confidence()).value

    def _defaults(self) -> dict[str, Any]:
        return {"prevalence": self._prevalence, "volume": self._volume}

    def __add__(self, other: Self) -> Self:
        raise InputError("A projection is read-only.", "Add the matrices, then project their sum.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tally, self._prevalence, self._volume)
