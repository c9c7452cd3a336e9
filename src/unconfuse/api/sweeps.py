"""A score at every threshold, and the choice of one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.figures import refuse_undefined
from unconfuse.analysis.settings import Settings
from unconfuse.api.groups import Groups
from unconfuse.api.keywords import CostTable, MethodName, takes_options
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.results import Result
from unconfuse.errors import InputError
from unconfuse.intervals.estimate import Estimate
from unconfuse.metrics.query import Average, Query, class_query
from unconfuse.metrics.ranking import outcomes_at
from unconfuse.options import given, of_stages
from unconfuse.tally.arrays import Floats
from unconfuse.tally.declared import declare
from unconfuse.tally.labels import Label
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.tally import Tally

if TYPE_CHECKING:
    from unconfuse.analysis.reliability import Bin
    from unconfuse.analysis.thresholds import Chosen
    from unconfuse.api.boxes import BoxChoice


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
        return self.metric("roc_auc")

    def average_precision(self) -> float:
        """The mean of the precision at each positive row's score."""
        return self.metric("average_precision")

    def brier(self) -> float:
        """The mean squared difference between the probability and the outcome."""
        return self.metric("brier")

    def interval(
        self,
        name: str = "roc_auc",
        label: Label = None,
        average: Average | None = None,
        *,
        level: float = 0.95,
        method: MethodName | None = None,
        **parameters: Any,
    ) -> Estimate:
        """As for any result, and of the ROC AUC by default. For a matrix's, use `at(t)` first."""
        return super().interval(name, label, average, level=level, method=method, **parameters)

    def curve(self, name: str, **parameters: Any) -> Floats:
        """Any metric at each of `thresholds`."""
        outcomes = outcomes_at(self._ranking, self._ranking.cuts)
        return class_query(name, parameters).of_class(outcomes)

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
        from unconfuse.analysis.reliability import reliability
        from unconfuse.metrics.scores import Scores

        analysis = self._asking(level=level)
        refuse_undefined(analysis, Query.parse("brier"), "reliability table")
        return reliability(Scores(self._view, self._ranking), analysis.settings.confidence)

    def net_benefit(self, threshold: float) -> float:
        """True positives a row, less the false ones priced at the threshold's odds."""
        return self.metric("net_benefit", threshold=threshold)

    def at(self, threshold: float) -> ConfusionMatrix | Groups:
        """The `ConfusionMatrix` at a threshold; with `groups`, the `Groups` of them."""
        cut = self._view.cut(_checked(threshold))
        return (Groups if cut.groups else ConfusionMatrix)._of_view(cut)

    @takes_options()
    def choose(
        self,
        *,
        min_recall: float | None = None,
        min_specificity: float | None = None,
        max_fpr: float | None = None,
        min_precision: float | None = None,
        min_npv: float | None = None,
        max_false_alarms: float | str | None = None,
        maximize: str | None = None,
        assure: float | None = None,
        grey_zone: bool = False,
        prevalence: float | None = None,
        volume: float | str | None = None,
        cost_fn: float | None = None,
        cost_fp: float | None = None,
        costs: CostTable = None,
    ) -> "Choice":
        """The best threshold for a goal, as the matrix at that threshold.

        Limits combine with each other, and with `maximize` or with costs.

        Args:
            min_recall: Find at least this share of the positives.
            max_fpr: Flag at most this share of the negatives.
            min_precision: At least this share of the alarms is real.
            maximize: The name of a metric to make as good as it gets.
            assure: Keep a limit on recall or false alarms on new data, with this confidence.
            grey_zone: Choose two thresholds. `min_recall` and `min_npv` set the choice's
                `threshold`, which rules out; the other limits set its `rule_in`.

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

    def _analysed(self, settings: Settings) -> Analysis:
        return Analysis(self._view, settings, ranking=self._ranking)


def _checked(threshold: float) -> float:
    declare(threshold=np.nan if threshold is None else np.asarray(threshold).tolist())
    return float(threshold)


class Choice(ConfusionMatrix):
    """The matrix at a chosen threshold. Its report shows the neighbouring thresholds too."""

    __slots__ = ("_choice", "_goal", "_sweep")
    _kind = "choice"

    def __init__(self, tally: Tally, goal: Mapping[str, Any], of: Sweep | None = None) -> None:
        self._sweep = of or Sweep(tally._replace(declared=tally.declared._replace(threshold=None)))
        self._goal = {keyword: value for keyword, value in goal.items() if value is not None}
        if "costs" in self._goal and not isinstance(self._goal["costs"], Mapping):
            self._goal["costs"] = dict(self._goal["costs"])
        self._choice = self._chosen(Settings.of(self._defaults()))
        self._view = self._sweep._view.cut(self.threshold)
        self._tally = self._view.tally

    def _chosen(self, settings: Settings) -> "Chosen":
        from unconfuse.analysis.goals import Goal
        from unconfuse.analysis.thresholds import choose

        wanted = Goal._make(map(self._goal.get, Goal._fields))
        return choose(self._sweep._view, self._sweep._ranking, wanted, settings)

    @property
    def threshold(self) -> float:
        """The chosen threshold, which is one of the observed scores."""
        return self._choice.threshold

    @property
    def rule_in(self) -> float | None:
        """With a grey zone, the threshold that rules in. `threshold` then rules out."""
        return self._choice.rule_in and self._choice.rule_in.threshold

    @property
    def validated(self) -> dict[str, float]:
        """The recall and the specificity to expect on new rows, by cross-validation.

        They are NaN where there are so many rows that no correction is needed.
        """
        from unconfuse.analysis.optimism import validated

        settings = Settings.of(self._defaults())
        rates = validated(self._view, self._sweep._ranking, self._choice, settings)
        return {name: rate.value for name, rate in rates.items()}

    @property
    def is_met(self) -> bool:
        """False only for the `nearest` choice that `GoalNotMet` carries."""
        return not self._choice.unmet

    @property
    def matrix(self) -> ConfusionMatrix:
        """The matrix alone, without the scores."""
        return ConfusionMatrix._of_view(self._view._replace(groups={}))

    def __float__(self) -> float:
        return self.threshold

    def _defaults(self) -> dict[str, Any]:
        return of_stages(self._goal, "price")

    def _saved_settings(self) -> Mapping[str, Any]:
        costs = self._goal.get("costs")
        return self._goal | ({"costs": tuple(costs.items())} if costs else {})

    def _analysed(self, settings: Settings) -> Analysis:
        # The neighbours were priced and projected as the goal was, and fit no other report.
        priced = Settings.of(self._defaults())
        keys = "costs", "prevalence", "volume"
        fits = all(getattr(settings, key) == getattr(priced, key) for key in keys)
        chosen = self._choice if fits else None
        if fits and settings.vocabulary:
            chosen = self._chosen(settings)
        return Analysis(self._view, settings, ranking=self._sweep._ranking, chosen=chosen)

    def __add__(self, other: Self) -> Self:
        raise InputError("Choices do not add.", "Add the sweeps and choose again, or add .matrix.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tally, self._goal)

    def __repr__(self) -> str:
        return f"<Choice: threshold {self.threshold!r} for {self._choice.goal}>"


class GoalNotMet(InputError):
    """No threshold meets the goal. `nearest` is the `Choice` that comes closest."""

    def __init__(self, nearest: "Choice | BoxChoice") -> None:
        super().__init__(
            (nearest._choice.unmet or nearest._choice).verdict, "See the error's `nearest`."
        )
        self.nearest = nearest

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.nearest,)
