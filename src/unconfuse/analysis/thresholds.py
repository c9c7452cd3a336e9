"""Choosing a threshold for a goal."""

from typing import NamedTuple

import numpy as np

from unconfuse.analysis.curves import Curve, curve_at
from unconfuse.analysis.goals import Goal, Limit, Rule, best_index, slack
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.words import decimal, exact_percent, threshold_text
from unconfuse.errors import InputError, counted, joined, option
from unconfuse.metrics.ranking import outcomes_at
from unconfuse.metrics.scores import too_coarse
from unconfuse.tally.arrays import Floats
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.view import View
from unconfuse.threads import blocks, in_parallel

_BLOCK = 1 << 16


class Chosen(NamedTuple):
    """A threshold that was chosen for a goal, among its neighbours."""

    #: In words: "a recall of at least 0.9".
    goal: str
    is_met: bool
    #: What the choice amounts to, or why the goal is out of reach.
    verdict: str
    wanted: Goal
    neighbours: Curve
    #: Which of the neighbours it is.
    chosen: int
    #: With a grey zone, this threshold rules out, and that one rules in.
    rule_in: "Chosen | None" = None

    @property
    def threshold(self) -> float:
        return float(self.neighbours.thresholds[self.chosen])

    @property
    def unmet(self) -> "Chosen | None":
        """This threshold or the one that rules in, whichever first misses its goal."""
        return self if not self.is_met else self.rule_in and self.rule_in.unmet


def choose(view: View, ranking: Ranking, goal: Goal, settings: Settings) -> Chosen:
    if not (ranking.positives.total and ranking.negatives.total):
        raise InputError("A threshold needs rows of both classes.", "Add rows of the other one.")
    if not goal.grey_zone:
        return _one_threshold(view, ranking, goal, settings)
    if not (goal.rule_out and goal.rule_in) or goal.maximize or settings.costs:
        raise InputError(
            "A grey zone lies between a limit that rules out and one that rules in.",
            f"Pass {option('min_recall')} or {option('min_npv')} with {option('min_specificity')} "
            f"or {option('min_precision')}, and no costs or {option('maximize')}.",
        )
    low, high = (
        _one_threshold(view, ranking, part, settings) for part in (goal.rule_out, goal.rule_in)
    )
    return low._replace(rule_in=high)


def _one_threshold(view: View, ranking: Ranking, goal: Goal, settings: Settings) -> Chosen:
    rule, candidates = Rule(view, goal, settings), candidates_of(ranking)
    parts = in_parallel(
        lambda block: rule.judge(outcomes_at(ranking, ranking.at(candidates[block]))),
        blocks(slice(0, len(candidates)), _BLOCK),
        len(candidates),
    )
    short, merit = (np.concatenate(part) for part in zip(*parts, strict=True))
    # The last candidate flags every row; it stands in only where all scores are the same.
    index = int(best_index(short[:-1], merit[:-1])) if len(candidates) > 1 else 0
    is_met = len(candidates) > 1 and short[index] == 0 and merit[index] > -np.inf
    nobody = outcomes_at(
        ranking, ranking.at(candidates[:1])._replace(tp=np.zeros(1), fp=np.zeros(1))
    )
    extremes = {
        "no row": [part[0] for part in rule.judge(nobody)],
        "every row": [short[-1], merit[-1]],
    }
    trivial = [
        name
        for name, (missed, value) in extremes.items()
        if missed == 0 and (not is_met or (rule.objective and value > merit[index] + slack(value)))
    ]
    if is_met and rule.is_lenient:
        candidates, index = _most_lenient(ranking, candidates, rule.limits[0])

    words = rule.words
    if goal.assure is not None and not is_met:
        words += f" on new data with {exact_percent(goal.assure)} confidence"
    step = max(1, min(index + 1, len(candidates) - index, len(candidates) // 5) // 5)
    near = [
        at for at in range(index - 2 * step, index + 3 * step, step) if 0 <= at < len(candidates)
    ]
    neighbours, chosen = curve_at(view, ranking, candidates[near], settings), near.index(index)
    is_met = bool(is_met) and not (trivial or rule.too_few)
    if not is_met:
        failure = rule.too_few or _failure(ranking, words, trivial)
        verdict = f"{failure} {_nearest(neighbours, chosen, settings)}"
        if goal.rule_out and goal.rule_in:
            verdict += f" Two thresholds might, with {option('grey_zone', True)} between them."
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
    return Chosen(words, is_met, verdict, goal, neighbours, chosen)


def _failure(ranking: Ranking, words: str, trivial: list[str]) -> str:
    unless = f", short of flagging {joined(trivial, 'or')}" * bool(trivial)
    if not ranking.grid:
        return f"No threshold gives {words}{unless}."
    reason = too_coarse(ranking)
    more = f" Another may, since {reason}." if reason else ""
    return f"No threshold of the grid gives {words}{unless}.{more}"


def _nearest(curve: Curve, index: int, settings: Settings) -> str:
    at = {name: float(values[index]) for name, values in curve.metrics.items()}
    alarms = f"an FPR of {decimal(at['fpr'])}"
    if "expected_fp" in at:
        alarms = counted(round(at["expected_fp"]), "false alarm")
    precision = decimal(at.get("projected_precision", at["precision"]))
    if settings.prevalence is not None:
        precision += " at the given prevalence"
    return (
        f"The nearest threshold, {threshold_text(curve.thresholds[index])}, gives "
        f"{settings.a('recall')} of {decimal(at['recall'])}, {alarms} and "
        f"{settings.a('precision')} of {precision}."
    )


def candidates_of(ranking: Ranking) -> Floats:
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


def _most_lenient(ranking: Ranking, candidates: Floats, limit: Limit) -> tuple[Floats, int]:
    """The lowest observed score within an assured limit, which finds the most on new data."""
    cuts = ranking.cuts
    within = limit.shortfall(outcomes_at(ranking, cuts)) == 0
    threshold = cuts.thresholds[:-1][within[:-1]][-1]
    stricter = ranking.sign * candidates > ranking.sign * threshold
    rest = candidates[~stricter & (candidates != threshold)]
    return np.concatenate([candidates[stricter], [threshold], rest]), int(stricter.sum())
