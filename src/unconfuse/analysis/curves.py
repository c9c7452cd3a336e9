"""A matrix's metrics at many thresholds of a score."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from unconfuse.analysis.settings import Settings
from unconfuse.intervals.projection import projected_outcomes
from unconfuse.metrics.query import Query
from unconfuse.metrics.ranking import outcomes_at, ranks_from_top
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Floats, unique
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.view import View

_MOST_THRESHOLDS = 500
_CURVE_METRICS = ("recall", "specificity", "fpr", "precision", "npv", "f1", "accuracy", "mcc")
_COST = Query.parse("expected_cost")


class Curve(NamedTuple):
    """The positive class at some thresholds, strictest first."""

    thresholds: Floats
    outcomes: Outcomes
    #: By name; "expected_cost" with costs, and "projected_precision" with a prevalence.
    metrics: Mapping[str, Floats]


def cost_query(view: View, settings: Settings) -> Query | None:
    """The expected cost as a query of the positive class's outcomes."""
    if settings.costs is None:
        return None
    prices = settings.costs.prices(view.classes)
    if view.classes.positive == 0:
        prices = prices._replace(grid=prices.grid[::-1, ::-1])
    return _COST._replace(parameters={"costs": prices})


def curve_at(view: View, ranking: Ranking, thresholds: Floats, settings: Settings) -> Curve:
    outcomes = outcomes_at(ranking, ranking.at(thresholds))
    metrics = {name: Query.parse(name).of_class(outcomes) for name in _CURVE_METRICS}
    field = outcomes
    if settings.prevalence is not None:
        field = projected_outcomes(outcomes, settings.prevalence)
        for name in ("precision", "npv"):
            metrics[f"projected_{name}"] = Query.parse(name).of_class(field)
        if settings.volume:
            metrics["expected_tp"] = field.tp * settings.volume.size
            metrics["expected_fp"] = field.fp * settings.volume.size
    # Costs of finer classes cannot follow a cut between two.
    binary_costs = settings.costs and settings.costs.priced(view, _COST)[0] is view
    if binary_costs and (cost := cost_query(view, settings)):
        metrics["expected_cost"] = cost.of_class(field)
    return Curve(thresholds, outcomes, metrics)


def spread_thresholds(ranking: Ranking, own: float | None) -> Floats:
    """Observed scores that trace the curves well, strictest first."""
    sides = [side for side in (ranking.positives, ranking.negatives) if len(side.scores)]
    picks = [side.scores for side in sides]
    extra = [] if own is None else [ranking.sign * own]
    if len(unique(np.concatenate([*(one[:_MOST_THRESHOLDS] for one in picks), extra]))) >= (
        _MOST_THRESHOLDS
    ):
        # The highest scores get more than their share, since low false-alarm rates live there.
        tops = np.concatenate([np.linspace(0, 1, 200), np.geomspace(1e-6, 0.02, 49)])
        picks = [side.scores[ranks_from_top(side, tops)] for side in sides]
    thresholds: Floats = ranking.sign * unique(np.concatenate([*picks, extra]))[::-1] + 0.0
    return thresholds
