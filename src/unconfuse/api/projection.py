"""A matrix as it would be in a population of another make-up."""

from typing import Any, Self

from unconfuse.analysis.analysis import Analysis
from unconfuse.api.matrix_metrics import MatrixMetrics
from unconfuse.errors import InputError
from unconfuse.options import checked
from unconfuse.tally.tally import Tally


class Projection(MatrixMetrics):
    """What `cm.at_prevalence` gives. Its intervals still rest on the rows that were counted."""

    __slots__ = ("_prevalence", "_volume")
    _kind = "projection"

    def __init__(self, tally: Tally, prevalence: float, volume: float | str | None = None) -> None:
        super().__init__(tally)
        self._view.classes.need_positive("A prevalence")
        checked({"prevalence": prevalence, "volume": volume})
        self._prevalence = float(prevalence)
        self._volume = None if volume is None else str(volume)

    @property
    def prevalence(self) -> float:
        """The share of the population that is positive."""
        return self._prevalence

    def _asking(self, **options: Any) -> Analysis:
        return super()._asking(**self._defaults(), **options)

    def _defaults(self) -> dict[str, Any]:
        return {"prevalence": self._prevalence, "volume": self._volume}

    def __add__(self, other: Self) -> Self:
        raise InputError("A projection is read-only.", "Add the matrices, then project their sum.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tally, self._prevalence, self._volume)
