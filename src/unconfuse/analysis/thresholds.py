"""Choosing a threshold for a goal."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unconfuse.analysis.curves import Curve, cost_query, curve_at
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.words import class_word, decimal, exact_percent, threshold_text
from unconfuse.errors import InputError, counted, joined, option
from unconfuse.intervals.binomial_tests import assured_count, rows_needed
from unconfuse.intervals.projection import projected_outcomes
from unconfuse.metrics.query import SLACK, Query
from unconfuse.metrics.ranking import outcomes_at
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.scores import too_coarse
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Floats
from unconfuse.tally.labels import is_number
from unconfuse.tally.masks import why_no_intervals
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.view import View
from unconfuse.threads import blocks, in_parallel

_BLOCK = 1 << 16


class Goal(NamedTuple):
    """Limits to keep, and at most one thing to make best: `maximize`, or else the cost."""

    min_recall: float | None = None
    max_fpr: float | None = None
    min_precision: float | None = None
    max_false_alarms: float | None = None
    maximize: str | None = None
    assure: float | None = None


class Chosen(NamedTuple):
    """A threshold that was chosen for a goal, among its neighbours."""

    #: In words: "a recall of at least 0.9".
    goal: str
    is_met: bool
    #: What the choice amounts to, or why the goal is out of reach.
    verdict: str
    assurance: float | None
    neighbours: Curve
    #: Which of the neighbours it is.
    chosen: int


class _Limit(NamedTuple):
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


def choose(view: View, ranking: Ranking, goal: Goal, settings: Settings) -> Chosen:
    if not (ranking.positives.total and ranking.negatives.total):
        raise InputError("A threshold needs rows of both classes.", "Add rows of the other one.")
    limits = _limits(goal, settings)
    objective, aim = _objective(view, goal, settings)
    if not (limits or objective):
        flags = [option(name) for name in ("min_recall", "max_fpr", "min_precision", "maximize")]
        raise InputError(
            "There is no goal to choose a threshold for.",
            f"Pass {joined([*flags, option('cost_fn') + ' with ' + option('cost_fp')], 'or')}.",
        )
    words = joined([*filter(None, [aim]), *(limit.words for limit in limits)])
    too_few = None
    if goal.assure is not None:
        limits, too_few = _assured(view, ranking, limits, goal.assure, bool(objective))

    def judged(thresholds: Floats) -> tuple[Floats, Floats]:
        outcomes = outcomes_at(ranking, ranking.at(thresholds))
        return _judge(outcomes, limits, objective, settings.prevalence)

    candidates = _candidates(ranking)
    parts = in_parallel(
        lambda block: judged(candidates[block]),
        blocks(slice(0, len(candidates)), _BLOCK),
        len(candidates),
    )
    short, merit = (np.concatenate(part) for part in zip(*parts, strict=True))
    # The last candidate flags every row; it stands in only where all scores are the same.
    place = _best(short[:-1], merit[:-1]) if len(candidates) > 1 else 0
    is_met = len(candidates) > 1 and short[place] == 0 and merit[place] > -np.inf
    nobody = outcomes_at(
        ranking, ranking.at(candidates[:1])._replace(tp=np.zeros(1), fp=np.zeros(1))
    )
    extremes = {
        "no row": [part[0] for part in _judge(nobody, limits, objective, settings.prevalence)],
        "every row": [short[-1], merit[-1]],
    }
    trivial = [
        name
        for name, (missed, value) in extremes.items()
        if missed == 0 and (not is_met or (objective and value > merit[place] + _slack(value)))
    ]
    if is_met and goal.assure is not None and limits[0].metric == "fpr":
        candidates, place = _most_lenient(ranking, candidates, limits[0])

    if goal.assure is not None and not is_met:
        words += f" on new data with {exact_percent(goal.assure)} confidence"
    step = max(1, min(place + 1, len(candidates) - place, len(candidates) // 5) // 5)
    near = [
        at for at in range(place - 2 * step, place + 3 * step, step) if 0 <= at < len(candidates)
    ]
    neighbours, chosen = curve_at(view, ranking, candidates[near], settings), near.index(place)
    if too_few or trivial or not is_met:
        unless = f", short of flagging {joined(trivial, 'or')}" * bool(trivial)
        failure = f"No threshold gives {words}{unless}."
        if view.tally.declared.grid:
            failure = failure.replace("threshold", "threshold of the grid", 1)
            if reason := too_coarse(ranking):
                failure += f" Another may, since {reason}."
        verdict = f"{too_few or failure} {_nearest(neighbours, chosen)}"
    elif goal.assure is not None:
        verdict = (
            f"With {exact_percent(goal.assure)} confidence, this threshold keeps {words} on new "
            "data of the same kind. The other figures are optimistic, since these rows chose it."
        )
    else:
        verdict = (
            f"This threshold gives {words} on these rows. The figures are optimistic, since the "
            "same rows chose it: confirm them on new data."
        )
    return Chosen(
        goal=words,
        is_met=bool(is_met) and not (trivial or too_few),
        verdict=verdict,
        assurance=goal.assure,
        neighbours=neighbours,
        chosen=chosen,
    )


def _nearest(curve: Curve, place: int) -> str:
    at = {name: float(values[place]) for name, values in curve.metrics.items()}
    alarms = f"an FPR of {decimal(at['fpr'])}"
    if "expected_fp" in at:
        alarms = counted(round(at["expected_fp"]), "false alarm")
    return (
        f"The nearest threshold, {threshold_text(curve.thresholds[place])}, gives a recall of "
        f"{decimal(at['recall'])}, {alarms} and a precision of "
        f"{decimal(at.get('projected_precision', at['precision']))}."
    )


def _candidates(ranking: Ranking) -> Floats:
    """Strictest first: the highest score, the positives' scores, and the lowest score.

    Any other threshold finds no more than the next of these above it, and has more false alarms.
    """
    sides = [side.scores for side in (ranking.positives, ranking.negatives) if len(side.scores)]
    if not sides:
        raise InputError("No row has a score.", "Pass rows that have one.")
    scores = ranking.positives.scores
    lowest, highest = min(side[0] for side in sides), max(side[-1] for side in sides)
    inner = scores[np.searchsorted(scores, lowest, "right") : np.searchsorted(scores, highest)]
    rising = np.concatenate([[lowest], inner, [highest] if highest > lowest else []])
    return (rising if ranking.sign > 0 else 0.0 - rising)[::-1]


def _judge(
    outcomes: Outcomes,
    limits: list[_Limit],
    objective: Callable[[Outcomes], Floats] | None,
    prevalence: float | None,
) -> tuple[Floats, Floats]:
    """How far each threshold falls short of the limits, and how good it is within them."""
    if prevalence is not None:
        outcomes = projected_outcomes(outcomes, prevalence)
    short = np.zeros(len(outcomes.tp))
    for limit in limits:
        short += limit.shortfall(outcomes)
    if objective:
        merit = objective(outcomes)
        return short, np.where(np.isnan(merit), -np.inf, merit)
    # A floor on recall asks for the fewest alarms, and any other limit for the most cases found.
    floor_alone = all(limit.metric == "recall" for limit in limits)
    return short, -outcomes.fp if floor_alone else outcomes.tp


def _slack(value: float) -> float:
    return SLACK * abs(value) if np.isfinite(value) else 0.0


def _best(short: Floats, merit: Floats) -> int:
    """The strictest of the thresholds that fall least short and, among those, are best."""
    nearest = short == short.min()
    best = merit.max(where=nearest, initial=-np.inf)
    return int((nearest & (merit >= best - _slack(best))).argmax())


def _most_lenient(ranking: Ranking, candidates: Floats, limit: _Limit) -> tuple[Floats, int]:
    """The lowest observed score within an assured limit, which finds the most on new data."""
    cuts = ranking.cuts
    within = limit.shortfall(outcomes_at(ranking, cuts)) == 0
    threshold = cuts.thresholds[:-1][within[:-1]][-1]
    stricter = ranking.sign * candidates > ranking.sign * threshold
    rest = candidates[~stricter & (candidates != threshold)]
    return np.concatenate([candidates[stricter], [threshold], rest]), int(stricter.sum())


def _limits(goal: Goal, settings: Settings) -> list[_Limit]:
    limits = []
    where = (
        ""
        if settings.prevalence is None
        else f" at {exact_percent(settings.prevalence)} prevalence"
    )
    for keyword, metric, words in (
        ("min_recall", "recall", "a recall of at least {:g}"),
        ("max_fpr", "fpr", "a false positive rate of at most {:g}"),
        ("min_precision", "precision", "a precision of at least {:g}" + where),
    ):
        if (bound := getattr(goal, keyword)) is not None:
            if not (is_number(bound) and 0 <= bound <= 1):
                raise InputError(f"{option(keyword, bound)} is not a share.", "For 90% pass 0.9.")
            limits.append(_Limit(metric, bound, words.format(bound)))
    if (alarms := goal.max_false_alarms) is not None:
        if settings.volume is None or settings.prevalence is None or not alarms >= 0:
            raise InputError(
                f"{option('max_false_alarms')} is a number, 0 or more, out of some volume.",
                f"Pass it with {option('volume')} and {option('prevalence')}.",
            )
        size, unit = settings.volume
        words = f"at most {alarms:,.0f} false alarms in {size:,} {unit}"
        limits.append(
            _Limit("fpr", min(alarms / (size * (1 - settings.prevalence)), 1), words, True)
        )
    return limits


def _objective(
    view: View, goal: Goal, settings: Settings
) -> tuple[Callable[[Outcomes], Floats] | None, str]:
    where = (
        ""
        if settings.prevalence is None
        else f" at {exact_percent(settings.prevalence)} prevalence"
    )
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
    return (lambda outcomes: sign * query.of_class(outcomes)), f"the best {query.key}{where}"


def _assured(
    view: View, ranking: Ranking, limits: list[_Limit], assurance: float, has_objective: bool
) -> tuple[list[_Limit], str | None]:
    """The limit tightened so that it holds on new data, or else how many rows that needs."""
    if not 0 < assurance < 1:
        raise InputError(f"{option('assure', assurance)} is not between 0 and 1.", "Pass 0.95.")
    if has_objective or len(limits) != 1 or limits[0].metric == "precision":
        raise InputError(
            "Only one limit, on recall or on false alarms, can be assured.",
            f"Use {option('assure')} with {option('min_recall')} or {option('max_fpr')} alone.",
        )
    if view.measures.weight is not None or view.cluster or why_no_intervals(view.tally):
        raise InputError(
            "An assurance rests on independent rows of equal weight.",
            f"Leave out {option('assure')}, or use one unweighted row for each cluster.",
        )
    limit, positive = limits[0], view.classes.need_positive("A threshold")
    on_recall = limit.metric == "recall"
    rows = (ranking.positives if on_recall else ranking.negatives).rows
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


def best_of(view: View, outcomes: Outcomes, goal: Goal) -> tuple[int, bool, str]:
    """Among counts with no true negatives, strictest first: the best, whether it meets the goal,
    and the goal in words. A limit on false alarms is on those that were counted."""
    limits = _limits(goal._replace(max_false_alarms=None), Settings())
    objective, aim = _objective(view, goal, Settings())
    # With the false alarms that a threshold avoids as its negatives, their number is a rate.
    most = outcomes.fp[-1] + 1
    if (alarms := goal.max_false_alarms) is not None:
        if not (is_number(alarms) and alarms >= 0):
            raise InputError(
                f"{option('max_false_alarms', alarms)} is no count.", "Pass 0 or more."
            )
        limits.append(_Limit("fpr", alarms / most, f"at most {alarms:,g} false alarms"))
    short, merit = _judge(outcomes._replace(tn=most - outcomes.fp), limits, objective, None)
    place = _best(short, merit)
    words = joined([*filter(None, [aim]), *(limit.words for limit in limits)])
    return place, bool(short[place] == 0), words
