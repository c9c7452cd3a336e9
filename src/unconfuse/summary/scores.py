"""The part of a report that scores give."""

from functools import cache

import numpy as np

from unconfuse.errors import InputError, option
from unconfuse.inference.areas import class_auc_intervals, score_intervals, share_interval
from unconfuse.inference.estimate import NAN, Confidence, Estimate
from unconfuse.inference.projection import projected_outcomes
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.scores import in_top, is_probability, net_benefit, outcomes_at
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
from unconfuse.tally.ranking import Cuts, Ranking, Side
from unconfuse.tally.table import SCORE
from unconfuse.tally.view import View

TITLES = {"roc_auc": "ROC AUC", "average_precision": "Average precision", "brier": "Brier score"}
NOT_PROBABILITIES = Estimate(NAN, reason="the scores are not probabilities of the positive class")

_MOST_THRESHOLDS = 500
_CURVE_METRICS = ("recall", "specificity", "fpr", "precision", "npv", "f1", "accuracy", "mcc")
_BINS = 10
_ROWS_A_BIN = 20


def score_figures(view: View, ranking: Ranking, confidence: Confidence) -> dict[str, Figure]:
    estimates = {"brier": NOT_PROBABILITIES} | score_intervals(view, ranking, confidence)
    if view.tally.declared.grid:
        estimates["brier"] = Estimate(NAN, reason="the grid has rounded the probabilities")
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
    metrics = {name: Query(lookup(name)).of_class(outcomes) for name in _CURVE_METRICS}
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
        metrics["expected_cost"] = cost.of_class(field)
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
    def of(cuts: Cuts) -> Floats:
        outcomes: Outcomes = outcomes_at(ranking, cuts)
        with np.errstate(invalid="ignore", divide="ignore"):
            return net_benefit(outcomes, thresholds)

    everyone = ranking.at(np.full(len(thresholds), -np.inf))
    return Benefit(thresholds, of(ranking.at(thresholds)), of(everyone))


def reliability(view: View, ranking: Ranking, confidence: Confidence) -> list[Bin]:
    """Bins of about equal size that split no tie."""
    sides = [side for side in (ranking.positives, ranking.negatives) if len(side.scores)]
    fine = np.linspace(0, 1, 2001)
    points = np.unique(
        np.concatenate([side.scores[_places_from_top(side, fine)] for side in sides])
    )
    cuts = ranking.at(points)
    under = cuts.tp[0] + cuts.fp[0] - cuts.tp - cuts.fp
    bins = min(_BINS, max(view.n // _ROWS_A_BIN, 2))
    wanted = np.arange(bins) / bins * (cuts.tp[0] + cuts.fp[0])
    edges = np.unique(points[np.abs(under[:, None] - wanted).argmin(axis=0)])

    score, mass = view.scores[SCORE], view.measures.mass
    found = []
    for cells in _between(score, edges):
        part = view.take(cells)
        scores, weight = score[cells], mass[cells]
        if weight.any():
            observed = share_interval(part, part.actual == view.classes.positive, confidence)
            mean = float((scores * weight).sum() / weight.sum())
            found.append(Bin(part.n, float(scores.min()), float(scores.max()), mean, observed))
    return found


def _between(score: Floats, edges: Floats) -> list[Codes]:
    """The cells whose score lies from each edge up to the next."""
    reached = np.zeros(len(score), np.int8)
    for edge in edges:
        reached += score >= edge
    return [(reached == place + 1).nonzero()[0] for place in range(len(edges))]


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
