"""The part of a report that scores give."""

from functools import cache

import numpy as np

from unconfuse.errors import InputError, option
from unconfuse.inference.areas import class_auc_intervals, score_intervals, share_interval
from unconfuse.inference.estimate import NAN, Confidence, Estimate
from unconfuse.inference.gaps import group_rates
from unconfuse.inference.projection import projected_outcomes
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.scores import in_top, is_probability, net_benefit, outcomes_at, tied_share
from unconfuse.metrics.table import Outcomes
from unconfuse.summary.model import (
    Benefit,
    Bin,
    ClassScoreSummary,
    Column,
    Curve,
    Figure,
    ScoreSummary,
)
from unconfuse.summary.settings import Settings
from unconfuse.tally.arrays import Codes, Floats
from unconfuse.tally.ranking import Ranking, Side
from unconfuse.tally.table import GROUP, PREDICTED, SCORE, Key
from unconfuse.tally.view import View

TITLES = {"roc_auc": "ROC AUC", "average_precision": "Average precision", "brier": "Brier score"}
NOT_PROBABILITIES = Estimate(NAN, reason="the scores are not probabilities of the positive class")

_MOST_THRESHOLDS = 500
_CURVE_METRICS = ("recall", "specificity", "fpr", "precision", "npv", "f1", "accuracy", "mcc")
_MOST_TIED = 0.3
_BINS = 10
_ROWS_A_BIN = 20


def too_coarse(gridded: Ranking) -> str | None:
    """Why a grid leaves nothing to say of the areas, if it does."""
    if not tied_share(gridded) > _MOST_TIED:
        return None
    return "most scores fall between the same two thresholds of the grid, or outside it"


def score_figures(view: View, ranking: Ranking, confidence: Confidence) -> dict[str, Figure]:
    estimates = {"brier": NOT_PROBABILITIES} | score_intervals(view, ranking, confidence)
    if view.tally.declared.grid:
        estimates["brier"] = Estimate(NAN, reason="the grid has rounded the probabilities")
        if reason := too_coarse(ranking):
            estimates |= dict.fromkeys(
                ("roc_auc", "average_precision"), Estimate(NAN, reason=reason)
            )
    return {name: Figure(title, estimates[name]) for name, title in TITLES.items()}


def summarise_scores(
    view: View, settings: Settings, ranking: Ranking | None = None, *, brief: bool = False
) -> ScoreSummary:
    ranked = ranking or Ranking.of(view)
    declared = view.tally.declared
    calibrated = is_probability(ranked) and not declared.grid and not brief
    total = ranked.positives.total + ranked.negatives.total
    return ScoreSummary(
        figures=score_figures(view, ranked, settings.confidence),
        lower_is_positive=ranked.sign < 0,
        positives=ranked.positives.rows,
        negatives=ranked.negatives.rows,
        prevalence=ranked.positives.total / total if total else NAN,
        curve=cache(lambda: curve_at(view, ranked, _spread(ranked, declared.threshold), settings)),
        reliability=reliability(view, ranked, settings.confidence) if calibrated else (),
        benefit=benefit(ranked, np.arange(1, 100) / 100) if calibrated else None,
        is_asked=settings.score_is_asked,
    )


def cost_query(view: View, settings: Settings) -> Query | None:
    """The expected cost as a query of the positive class's outcomes."""
    if settings.costs is None:
        return None
    prices = settings.costs.prices(view.classes)
    if view.classes.positive == 0:
        prices = prices._replace(grid=prices.grid[::-1, ::-1])
    return Query(lookup("expected_cost"), parameters={"costs": prices})


def curve_at(view: View, ranking: Ranking, thresholds: Floats, settings: Settings) -> Curve:
    outcomes = outcomes_at(ranking, ranking.at(thresholds))
    metrics = {
        name: Query(lookup(name)).of_class(outcomes, ranking.silent) for name in _CURVE_METRICS
    }
    field = outcomes
    if settings.prevalence is not None:
        field = projected_outcomes(outcomes, settings.prevalence)
        metrics["projected_precision"] = Query(lookup("precision")).of_class(field)
        if settings.volume:
            metrics["expected_tp"] = field.tp * settings.volume.size
            metrics["expected_fp"] = field.fp * settings.volume.size
    # Costs of finer classes cannot follow a cut between two.
    binary_costs = settings.costs and settings.costs.priced(view)[0] is view
    if binary_costs and (cost := cost_query(view, settings)):
        metrics["expected_cost"] = cost.of_class(field, ranking.silent)
    return Curve(thresholds, outcomes, metrics)


def _spread(ranking: Ranking, own: float | None) -> Floats:
    """Observed scores that trace the curves well, strictest first."""
    sides = [side for side in (ranking.positives, ranking.negatives) if len(side.scores)]
    picks = [side.scores for side in sides]
    extra = [] if own is None else [ranking.sign * own]
    if len(np.unique(np.concatenate([*(one[:_MOST_THRESHOLDS] for one in picks), extra]))) >= (
        _MOST_THRESHOLDS
    ):
        # The highest scores get more than their share, since low false-alarm rates live there.
        tops = np.concatenate([np.linspace(0, 1, 200), np.geomspace(1e-6, 0.02, 49)])
        picks = [side.scores[_places_from_top(side, tops)] for side in sides]
    thresholds: Floats = ranking.sign * np.unique(np.concatenate([*picks, extra]))[::-1] + 0.0
    return thresholds


def _places_from_top(side: Side, shares: Floats) -> Codes:
    rising = side.from_top[::-1]
    steps = np.searchsorted(rising, (shares * rising[-1]).astype(rising.dtype))
    places: Codes = len(side.scores) - steps.clip(1, len(side.scores))
    return places


def benefit(ranking: Ranking, thresholds: Floats) -> Benefit:
    # Flagging everyone needs no score, so it takes in the rows that have none.
    totals = ranking.positives.total, 0, ranking.negatives.total, 0
    everyone = Outcomes(*(np.full(len(thresholds), total, float) for total in totals))
    model = outcomes_at(ranking, ranking.at(thresholds))
    with np.errstate(invalid="ignore", divide="ignore"):
        return Benefit(
            thresholds, net_benefit(model, thresholds), net_benefit(everyone, thresholds)
        )


def reliability(view: View, ranking: Ranking, confidence: Confidence) -> list[Bin]:
    """Bins of about equal size that split no tie."""
    sides = [side for side in (ranking.positives, ranking.negatives) if len(side.scores)]
    fine = np.arange(min(view.n, 2000) + 1) / min(view.n, 2000)
    points = np.unique(
        np.concatenate([side.scores[_places_from_top(side, fine)] for side in sides])
    )
    cuts = ranking.at(points)
    under = cuts.tp[0] + cuts.fp[0] - cuts.tp - cuts.fp
    bins = min(_BINS, max(view.n // _ROWS_A_BIN, 2))
    shares = under / (cuts.tp[0] + cuts.fp[0] or 1)
    # Rounded, so that the last digits of a sum of weights break no tie.
    apart = np.abs(shares[:, None] - np.arange(bins) / bins).round(12)
    edges = np.unique(points[apart.argmin(axis=0)])

    score = view.scores[SCORE]
    reached = np.zeros(len(score), np.int8)
    for edge in edges:
        reached += score >= edge
    binned = view._replace(
        predicted={PREDICTED: view.actual},
        groups={GROUP: Key(range(len(edges) + 1), reached)},
        unfolded=None,
    )
    binned = binned if reached.all() else binned.take(reached > 0)
    codes, score, mass = binned.groups[GROUP].codes, binned.scores[SCORE], binned.measures.mass
    runs = binned.without_scores()
    observed = group_rates(runs, [Query(lookup("prevalence"), view.classes.positive)], confidence)[
        0
    ]
    sizes = runs.measures.summed(runs.groups[GROUP].codes, len(edges) + 1).take(slice(1, None))
    sums = np.bincount(codes, score * mass, len(edges) + 1)[1:]
    # Each bin ends at the highest score under the next edge.
    under_next = ((side.scores, side.places(np.append(edges[1:], np.inf))) for side in sides)
    ends = [np.where(places > 0, scores[places - 1], -np.inf) for scores, places in under_next]
    return [
        Bin(
            int(sizes.rows[at]),
            float(edges[at]),
            float(highest),
            float(sums[at] / sizes.mass[at]),
            observed.at(at),
        )
        for at, highest in enumerate(np.max(ends, axis=0))
        if sizes.mass[at]
    ]


def top_k_figure(view: View, k: int, confidence: Confidence) -> Figure:
    if k > view.size:
        raise InputError(
            f"{option('top_k', k)} is more than the {view.size} classes.", "Pass a smaller number."
        )
    hits, mass = in_top(view, k), view.measures.mass
    counts = float(mass[hits].sum()), float(mass.sum())
    return Figure(f"Top-{k} accuracy", share_interval(view, hits, confidence), counts)


def summarise_class_scores(view: View, settings: Settings) -> ClassScoreSummary:
    by_class, averages = class_auc_intervals(view, settings.confidence)
    usual = (5,) if view.size > 5 else (2,) if view.size > 2 else ()
    figures = {
        f"top_{k}_accuracy": top_k_figure(view, k, settings.confidence)
        for k in settings.top_k or usual
    }
    figures["roc_auc"] = Figure("Macro ROC AUC", averages["macro"])
    figures["weighted_roc_auc"] = Figure("Weighted ROC AUC", averages["weighted"])
    return ClassScoreSummary(figures, Column("ROC AUC", by_class))
