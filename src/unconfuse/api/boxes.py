"""A detector's matrix, and the choice of its threshold."""

from collections.abc import Mapping
from typing import Any, Self

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.settings import Settings
from unconfuse.api.keywords import takes_options
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.errors import InputError, joined, option, option_name
from unconfuse.options import given
from unconfuse.tally.declared import declare
from unconfuse.tally.tally import Tally


class BoxMatrix(ConfusionMatrix):
    """A detector's matrix, with a row for spurious boxes and a column for missed objects.

    It keeps its boxes, so it has `metric("ap50")` and `metric("ap")`, and can be cut anew.
    """

    __slots__ = ()

    @property
    def threshold(self) -> float:
        """The least score of the detections that are counted."""
        assert self._tally.boxes
        return self._tally.boxes.threshold

    def at(self, threshold: float) -> "BoxMatrix":
        """The matrix of the same boxes at another threshold."""
        return BoxMatrix(_cut(self._tally, threshold))

    @takes_options()
    def choose(
        self,
        *,
        maximize: str | None = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        max_false_alarms: float | None = None,
    ) -> "BoxChoice":
        """The matrix at the best threshold for a goal. The classes' counts are pooled.

        Args:
            maximize: The name of a metric to make as good as it gets, such as "f1".
            min_recall: Find at least this share of the objects.
            min_precision: At least this share of the boxes is right.
            max_false_alarms: At most this many false alarms in these images.

        Raises:
            GoalNotMet: No threshold meets the goal. Its `nearest` is the closest choice.
        """
        choice = BoxChoice(self._tally, given(locals()))
        if not choice.is_met:
            from unconfuse.api.sweeps import GoalNotMet

            raise GoalNotMet(choice)
        return choice


def _cut(tally: Tally, threshold: float) -> Tally:
    from unconfuse.align.boxes.rows import realigned

    return realigned(tally.declaring(declare(threshold=threshold)))


class BoxChoice(BoxMatrix):
    """A detector's matrix at a chosen threshold. Its report shows the neighbouring ones too."""

    __slots__ = ("_choice", "_goal")
    _kind = "choice"

    def __init__(self, tally: Tally, goal: Mapping[str, Any]) -> None:
        from unconfuse.analysis.confidence import GOALS, choose_confidence
        from unconfuse.analysis.goals import Goal
        from unconfuse.tally.viewing import view

        if others := [keyword for keyword in goal if keyword not in GOALS]:
            raise InputError(
                f"{option_name(others[0])} does not apply to a detector's threshold.",
                f"Use {joined(list(map(option, GOALS)), 'or')}.",
            )
        self._goal = dict(goal)
        self._choice = chosen = choose_confidence(view(tally), Goal(**goal))
        super().__init__(_cut(tally, chosen.threshold))

    @property
    def is_met(self) -> bool:
        """False only for the `nearest` choice that `GoalNotMet` carries."""
        return self._choice.is_met

    def __float__(self) -> float:
        return self.threshold

    def _saved_settings(self) -> Mapping[str, Any]:
        return self._goal

    def _analysed(self, settings: Settings) -> Analysis:
        analysis = super()._analysed(settings)
        analysis.chosen = self._choice
        return analysis

    def __add__(self, other: Self) -> Self:
        raise InputError("Choices do not add.", "Add the matrices, and choose again.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tally, self._goal)
