"""A score at every threshold, and the choice of one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from unconfuse.api.groups import Groups
from unconfuse.api.keywords import Costs, takes_options
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.results import Result
from unconfuse.errors import InputError, quoted
from unconfuse.metrics import scores as of_scores
from unconfuse.metrics.query import Query, check_parameters, refuse_unpriced
from unconfuse.metrics.registry import SCORE_FIGURES, lookup
from unconfuse.options import given
from unconfuse.tally.arrays import Floats
from unconfuse.tally.declared import declare
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.table import Tally

if TYPE_CHECKING:
    from unconfuse.inference.estimate import Estimate
    from unconfuse.render.formats import AnySummary
    from unconfuse.summary.model import Bin, ChoiceSummary
    from unconfuse.summary.settings import Settings


class RocCurve(NamedTuple):
    """The false positive rate and the recall at each threshold, strictest first."""

    fpr: Floats
    recall: Floats
    thresholds: Floats


class PrecisionRecallCurve(NamedTuple):
    """The precision and the recall at each threshold, strictest first."""

    precision: Floats
    recall: Floats
    thresholds: Floats


class Sweep(Result):
    """A score's counts at every threshold. A score at or above a threshold is positive."""

    __slots__ = ("_cached_ranking",)
    _kind = "sweep"
    _cached_ranking: Ranking

    def __init__(self, tally: Tally) -> None:
        super().__init__(tally)
        self._view.classes.need_positive("A score")

    @property
    def _ranking(self) -> Ranking:
        if not hasattr(self, "_cached_ranking"):
            self._cached_ranking = Ranking.of(self._view)
        return self._cached_ranking

    @property
    def thresholds(self) -> Floats:
        """Every observed score, strictest first."""
        return self._ranking.cuts.thresholds.copy()

    def roc_auc(self) -> float:
        """The chance that a positive row outranks a negative one. A tie counts as half."""
        return of_scores.roc_auc(self._fine_ranking())

    def average_precision(self) -> float:
        """The mean of the precision at each positive row's score."""
        return of_scores.average_precision(self._fine_ranking())

    def brier(self) -> float:
        """The mean squared difference between the probability and the outcome."""
        self._need_probabilities("The Brier score")
        return of_scores.brier(self._ranking)

    def interval(self, name: str = "roc_auc", *, level: float = 0.95) -> "Estimate":
        """Of "roc_auc", "average_precision" or "brier". For a matrix's, use `at(t).interval`."""
        from unconfuse.inference import areas
        from unconfuse.inference.estimate import confidence

        figure = SCORE_FIGURES.get(name.casefold())
        if figure is None:
            raise InputError(
                f"{quoted(name)} is not roc_auc, average_precision or brier.",
                "A matrix's metric needs a threshold: use .at(threshold).interval(...).",
            )
        if figure == "brier":
            self._need_probabilities("The Brier score")
        estimate: Estimate = getattr(areas, f"{figure}_interval")(
            self._view, self._fine_ranking(), confidence(level)
        )
        return estimate

    def curve(self, name: str, **parameters: Any) -> Floats:
        """Any metric at each of `thresholds`."""
        metric = lookup(name)
        refuse_unpriced(metric)
        check_parameters(metric, parameters)
        outcomes = of_scores.outcomes_at(self._ranking, self._ranking.cuts)
        return Query(metric, parameters=parameters).of_class(outcomes, self._ranking.silent)

    def roc_curve(self) -> RocCurve:
        """The ROC curve. It starts at an infinite threshold, which flags no row."""
        ranking = self._ranking
        start = (0.0, 0.0, ranking.sign * np.inf)
        parts = self.curve("fpr"), self.curve("recall"), ranking.cuts.thresholds
        return RocCurve._make(np.append(*pair) for pair in zip(start, parts, strict=True))

    def precision_recall_curve(self) -> PrecisionRecallCurve:
        """The precision and the recall at each of `thresholds`."""
        return PrecisionRecallCurve(self.curve("precision"), self.curve("recall"), self.thresholds)

    def reliability(self, *, level: float = 0.95) -> "list[Bin]":
        """Up to ten bins of about equal size: the mean probability, and the share positive."""
        from unconfuse.inference.estimate import confidence
        from unconfuse.summary.scores import reliability

        self._need_probabilities("A reliability table")
        return reliability(self._view, self._ranking, confidence(level))

    def net_benefit(self, threshold: float) -> float:
        """True positives a row, less the false ones priced at the threshold's odds."""
        from unconfuse.summary.scores import benefit

        self._need_probabilities("Net benefit")
        if not 0 <= threshold < 1:
            raise InputError(f"The threshold is {threshold}.", "Pass a probability under 1.")
        return float(benefit(self._ranking, np.array([threshold])).model[0])

    def _fine_ranking(self) -> Ranking:
        if self._tally.declared.grid:
            from unconfuse.summary.scores import too_coarse

            if reason := too_coarse(self._ranking):
                raise InputError(f"There is no area: {reason}.", "Pass thresholds= that span them.")
        return self._ranking

    def _need_probabilities(self, purpose: str) -> None:
        if not of_scores.is_probability(self._ranking) or self._tally.declared.grid:
            raise InputError(
                f"{purpose} needs probabilities of the positive class.",
                "Pass scores from 0 to 1, with no grid.",
            )

    def at(self, threshold: float) -> ConfusionMatrix | Groups:
        """The `ConfusionMatrix` at a threshold; with `groups`, the `Groups` of them."""
        cut = self._view.cut(_checked(threshold))
        return (Groups if cut.groups else ConfusionMatrix)._of_view(cut)

    @takes_options()
    def choose(
        self,
        *,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        min_precision: float | None = None,
        max_false_alarms: float | None = None,
        maximize: str | None = None,
        assure: float | None = None,
        prevalence: float | None = None,
        volume: float | str | None = None,
        cost_fn: float | None = None,
        cost_fp: float | None = None,
        costs: Costs = None,
    ) -> "Choice":
        """The best threshold for a goal, as the matrix at that threshold.

        Limits combine with each other, and with `maximize` or with costs.

        Args:
            min_recall: Find at least this share of the positives.
            max_fpr: Flag at most this share of the negatives.
            min_precision: At least this share of the alarms is real.
            maximize: The name of a metric to make as good as it gets.
            assure: Keep a limit on recall or false alarms on new data, with this confidence.

        Raises:
            GoalNotMet: No threshold meets the goal. Its `nearest` is the closest choice.

        Example:
            >>> import unconfuse as uc
            >>> choice = uc.sweep([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9]).choose(min_recall=1)
            >>> choice.threshold, choice.fp
            (0.4, 1)
        """
        choice = Choice(self._tally, given(locals()), self)
        if not choice.is_met:
            raise GoalNotMet(choice)
        return choice

    def _summarise(self, settings: "Settings") -> "AnySummary":
        from unconfuse.summary.building import summarise

        return summarise(self._view, settings._replace(score_is_asked=True), self._ranking)


def _checked(threshold: float) -> float:
    declare(threshold=np.nan if threshold is None else np.asarray(threshold).tolist())
    return float(threshold)


class Choice(ConfusionMatrix):
    """The matrix at a chosen threshold. Its report shows the neighbouring thresholds too."""

    __slots__ = ("_choice", "_goal", "_sweep")
    _kind = "choice"

    def __init__(self, tally: Tally, goal: Mapping[str, Any], of: Sweep | None = None) -> None:
        from unconfuse.api.reports import settings_of
        from unconfuse.summary.choosing import Goal, choose

        self._sweep = of or Sweep(tally._replace(declared=tally.declared._replace(threshold=None)))
        self._goal = {keyword: value for keyword, value in goal.items() if value is not None}
        if "costs" in self._goal and not isinstance(self._goal["costs"], Mapping):
            self._goal["costs"] = dict(self._goal["costs"])
        wanted = Goal._make(map(self._goal.get, Goal._fields))
        settings = settings_of(**self._defaults())[0]
        self._choice: ChoiceSummary = choose(
            self._sweep._view, self._sweep._ranking, wanted, settings
        )
        self._view = self._sweep._view.cut(self.threshold)
        self._tally = self._view.tally

    @property
    def threshold(self) -> float:
        """The chosen threshold, which is one of the observed scores."""
        return float(self._choice.neighbours.thresholds[self._choice.chosen])

    @property
    def is_met(self) -> bool:
        """False only for the `nearest` choice that `GoalNotMet` carries."""
        return self._choice.is_met

    @property
    def matrix(self) -> ConfusionMatrix:
        """The matrix alone, without the scores."""
        return ConfusionMatrix._of_view(self._view._replace(groups={}))

    def __float__(self) -> float:
        return self.threshold

    def _defaults(self) -> dict[str, Any]:
        from unconfuse.summary.choosing import Goal

        return {key: value for key, value in self._goal.items() if key not in Goal._fields}

    def _saved_settings(self) -> Mapping[str, Any]:
        costs = self._goal.get("costs")
        return self._goal | ({"costs": tuple(costs.items())} if costs else {})

    def _summarise(self, settings: "Settings") -> "AnySummary":
        from unconfuse.api.reports import settings_of
        from unconfuse.summary.building import summarise

        summary = summarise(
            self._view, settings._replace(score_is_asked=True), self._sweep._ranking
        )
        # The neighbours were priced and projected as the goal was, and fit no other report.
        priced = settings_of(**self._defaults())[0]
        same = all(
            getattr(settings, key) == getattr(priced, key)
            for key in ("costs", "prevalence", "volume")
        )
        return summary._replace(choice=self._choice) if same else summary

    def __add__(self, other: Self) -> Self:
        raise InputError("Choices do not add.", "Add the sweeps and choose again, or add .matrix.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tally, self._goal)

    def __repr__(self) -> str:
        return f"<Choice: threshold {self.threshold!r} for {self._choice.goal}>"


class GoalNotMet(InputError):
    """No threshold meets the goal. `nearest` is the `Choice` that comes closest."""

    def __init__(self, nearest: Choice) -> None:
        super().__init__(nearest._choice.verdict, "See the error's `nearest`.")
        self.nearest = nearest

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.nearest,)
