"""What a threshold is chosen for, and how well any outcomes meet that."""

import re
from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

import numpy as np

from unconfuse.analysis.curves import cost_query
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.words import class_word, exact_percent
from unconfuse.errors import InputError, counted, joined, option
from unconfuse.intervals.binomial_tests import assured_count, rows_needed
from unconfuse.intervals.projection import projected_outcomes
from unconfuse.intervals.reasons import why_no_intervals
from unconfuse.metrics.query import SLACK, Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Floats, Ints
from unconfuse.tally.labels import is_number
from unconfuse.tally.times import HOURS, Clock
from unconfuse.tally.view import View

#: The limits that make a negative answer safe. The others make a positive one safe.
_RULING_OUT = ("min_recall", "min_npv")
_RULING_IN = ("min_specificity", "min_precision", "max_fpr", "max_false_alarms")
_BUDGET = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?(?:e\d\d?)?)(?: ?/ ?(hour|day|week))?")


class Goal(NamedTuple):
    """Limits to keep, and at most one thing to make best: `maximize`, or else the cost."""

    min_recall: float | None = None
    min_specificity: float | None = None
    max_fpr: float | None = None
    min_precision: float | None = None
    min_npv: float | None = None
    max_false_alarms: float | str | None = None
    maximize: str | None = None
    assure: float | None = None
    grey_zone: bool | None = None

    def _with(self, keywords: tuple[str, ...]) -> "Goal | None":
        limits = {key: value for key in keywords if (value := getattr(self, key)) is not None}
        return Goal(**limits, assure=self.assure) if limits else None

    @property
    def rule_out(self) -> "Goal | None":
        return self._with(_RULING_OUT)

    @property
    def rule_in(self) -> "Goal | None":
        return self._with(_RULING_IN)


class Limit(NamedTuple):
    metric: str
    bound: float
    words: str
    #: A row with no answer counts in the false positive rate, but raises no alarm.
    alarms_only: bool = False

    def shortfall(self, outcomes: Outcomes) -> Floats:
        """How far the metric lies on the wrong side; 0 on the right side, infinite if undefined."""
        if self.alarms_only:
            outcomes = outcomes._replace(tn=outcomes.tn + outcomes.unanswered, unanswered=0)
        values = Query(lookup(self.metric)).of_class(outcomes)
        short = values - self.bound if self.metric == "fpr" else self.bound - values
        short[short <= SLACK * self.bound] = 0
        short[np.isnan(short)] = np.inf
        return short


class Rule:
    """A goal, checked and ready to judge thresholds by their outcomes."""

    def __init__(self, view: View, goal: Goal, settings: Settings, *more: Limit) -> None:
        self.prevalence = settings.prevalence
        self.limits = [*_limits(view, goal, settings), *more]
        self.objective, aim = _objective(view, goal, settings)
        if not (self.limits or self.objective):
            flags = map(option, ("min_recall", "max_fpr", "min_precision", "maximize"))
            costs = f"{option('cost_fn')} with {option('cost_fp')}"
            raise InputError(
                "There is no goal to choose a threshold for.",
                f"Pass {joined([*flags, costs], 'or')}.",
            )
        self.words = joined([*filter(None, [aim]), *(limit.words for limit in self.limits)])
        #: Why the rows cannot give the assurance, if they cannot.
        self.too_few = None
        if goal.assure is not None:
            self.limits, self.too_few = _assured(
                view, self.limits, goal.assure, bool(self.objective)
            )
        #: An assured limit on false alarms is used up, since that finds the most on new data.
        self.is_lenient = goal.assure is not None and self.limits[0].metric == "fpr"

    def judge(self, outcomes: Outcomes) -> tuple[Floats, Floats]:
        """How far each threshold falls short of the limits, and how good it is within them."""
        if self.prevalence is not None:
            outcomes = projected_outcomes(outcomes, self.prevalence)
        short = np.zeros(len(outcomes.tp))
        for limit in self.limits:
            short += limit.shortfall(outcomes)
        if self.objective:
            merit = self.objective(outcomes)
            return short, np.where(np.isnan(merit), -np.inf, merit)
        # A limit on misses asks for the fewest alarms, and any other for the most cases found.
        only_misses = all(limit.metric in ("recall", "npv") for limit in self.limits)
        return short, -outcomes.fp if only_misses else outcomes.tp


def slack(value: Floats | float) -> Floats:
    return np.where(np.isfinite(value), SLACK * np.abs(value), 0.0)


def best_index(short: Floats, merit: Floats) -> Ints:
    """Along the last axis: the first of those that fall least short and, among those, are best."""
    nearest = short == short.min(axis=-1, keepdims=True)
    best = merit.max(axis=-1, where=nearest, initial=-np.inf, keepdims=True)
    indices: Ints = (nearest & (merit >= best - slack(best))).argmax(axis=-1)
    return indices


def _at_prevalence(settings: Settings) -> str:
    prevalence = settings.prevalence
    return "" if prevalence is None else f" at {exact_percent(prevalence)} prevalence"


def _limits(view: View, goal: Goal, settings: Settings) -> list[Limit]:
    limits = []
    for keyword in ("min_recall", "min_specificity", "max_fpr", "min_precision", "min_npv"):
        if (bound := getattr(goal, keyword)) is None:
            continue
        if not (is_number(bound) and 0 <= bound <= 1):
            raise InputError(f"{option(keyword, bound)} is not a share.", "For 90% pass 0.9.")
        side, _, metric = keyword.partition("_")
        name = "a false positive rate" if metric == "fpr" else settings.a(metric)
        words = f"{name} of at {'least' if side == 'min' else 'most'} {bound:g}"
        words += _at_prevalence(settings) * (metric in ("precision", "npv"))
        if metric == "specificity":
            metric, bound = "fpr", round(1 - bound, 15)
        limits.append(Limit(metric, bound, words))
    if goal.max_false_alarms is not None:
        limits.append(Limit("fpr", *budget_as_fpr(goal.max_false_alarms, view, settings), True))
    return limits


def _objective(
    view: View, goal: Goal, settings: Settings
) -> tuple[Callable[[Outcomes], Floats] | None, str]:
    where = _at_prevalence(settings)
    query = None if goal.maximize is None else Query.parse(goal.maximize)
    if query is None or query.metric.needs_costs:
        if cost := cost_query(view, settings):
            return (lambda outcomes: -cost.of_class(outcomes)), f"the least cost{where}"
        if query is None:
            return None, ""
        raise InputError(
            "The expected cost needs costs.", f"Pass {option('cost_fn')} and {option('cost_fp')}."
        )
    if not query.metric.is_of_matrix:
        raise InputError(
            f"{goal.maximize} judges the whole score, and is the same at every threshold.",
            "Choose a metric of one matrix, such as f1 or informedness.",
        )
    if query.metric.better is None:
        raise InputError(f"{query.key} has no best value.", "Choose a metric that judges a model.")
    sign = 1 if query.metric.better == "higher" else -1
    name = settings.word(query.key) if query.key in settings.vocabulary else query.key
    return (lambda outcomes: sign * query.of_class(outcomes)), f"the best {name}{where}"


def _assured(
    view: View, limits: list[Limit], assurance: float, has_objective: bool
) -> tuple[list[Limit], str | None]:
    """The limit tightened so that it holds on new data, or else how many rows that needs."""
    if not 0 < assurance < 1:
        raise InputError(f"{option('assure', assurance)} is not between 0 and 1.", "Pass 0.95.")
    if has_objective or len(limits) != 1 or limits[0].metric in ("precision", "npv"):
        raise InputError(
            "Only one limit, on recall or on false alarms, can be assured.",
            f"Use {option('assure')} with {option('min_recall')}, {option('min_specificity')} or "
            f"{option('max_fpr')} alone.",
        )
    if view.has_stretches:
        raise InputError(
            "An assurance rests on independent rows, and these errors come in runs over time.",
            f"Leave out {option('assure')}, and read the intervals, which allow for the runs.",
        )
    if view.measures.weight is not None or view.cluster or why_no_intervals(view.tally):
        raise InputError(
            "An assurance rests on independent rows of equal weight.",
            f"Leave out {option('assure')}, or use one unweighted row for each cluster.",
        )
    limit, positive = limits[0], view.classes.need_positive("A threshold")
    on_recall = limit.metric == "recall"
    rows = int(view.measures.rows[(view.actual == positive) == on_recall].sum())
    rate = 1 - limit.bound if on_recall else limit.bound
    if rate == 0:
        raise InputError(f"No number of rows can assure {limit.words}.", "Allow for some errors.")
    allowed = assured_count(rows, rate, assurance)
    share = (allowed or 0) / rows
    tightened = [limit._replace(bound=1 - share if on_recall else share)]
    if allowed is not None:
        return tightened, None
    needed = rows_needed(rate, assurance)
    word = class_word(view.classes, positive if on_recall else 1 - positive)
    return tightened, (
        f"Assuring {limit.words} with {exact_percent(assurance)} confidence takes at least "
        f"{counted(needed, f'{word} row')}. There are {rows:,}: {needed - rows:,} more are needed."
    )


def budget_as_fpr(budget: float | str, view: View, settings: Settings) -> tuple[float, str]:
    """The rate, and the budget in words. It is a number in some volume, or such as `100/day`."""
    match = _BUDGET.fullmatch(budget.strip()) if isinstance(budget, str) else None
    if match:
        alarms, per = float(match[1].replace(",", "")), match[2]
    elif isinstance(budget, Real) and float(budget) >= 0:
        alarms, per = float(budget), None
    else:
        raise InputError(
            f"{option('max_false_alarms', budget)} is not understood.",
            "Pass a number, 0 or more, or one for each hour, day or week, such as 100/day.",
        )
    if per:
        negatives = _negatives_a_day(view, settings, option("max_false_alarms", budget))
        negatives, words = negatives * HOURS[per] / 24, f"{'an' if per == 'hour' else 'a'} {per}"
    elif settings.volume and settings.prevalence:
        size, unit = settings.volume
        negatives, words = size * (1 - settings.prevalence), f"in {size:,} {unit}"
    else:
        raise InputError(
            f"{option('max_false_alarms')} is a number out of some volume, or for each day.",
            f"Pass it with {option('volume')} and {option('prevalence')}, or pass "
            f"{option('max_false_alarms', f'{alarms:.10g}/day')} with {option('time')}.",
        )
    return min(alarms / negatives, 1), f"at most {alarms:,.10g} false alarms {words}"


def _negatives_a_day(view: View, settings: Settings, typed: str) -> float:
    if "time" not in view.details:
        raise InputError(
            f"{typed} needs the time of each row.",
            f"Name its column with {option('time')}. Or pass a plain number, with a day's cases "
            f"as {option('volume')} and the {option('prevalence')}.",
        )
    if settings.prevalence:
        raise InputError(
            f"{typed} takes the traffic from the rows' times, and {option('prevalence')} says "
            "that real traffic differs.",
            f"Leave that out. Or pass a plain number, with a day's cases as {option('volume')}.",
        )
    if not (days := Clock(view).days()):
        raise InputError(f"{typed} needs times, and no row has one.", "Name the column of times.")
    # Rows with no time are counted too, since their alarms were raised on one of these days.
    return float(view.measures.weight_or_rows[view.actual != view.classes.positive].sum()) / days
