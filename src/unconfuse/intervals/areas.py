"""Intervals and paired tests for a score's areas: ROC AUC and average precision."""

from collections.abc import Callable, Iterable, Sequence
from math import exp, hypot, log, sqrt
from typing import NamedTuple

import numpy as np

from unconfuse.intervals.averages import SMALL_CLASSES
from unconfuse.intervals.distributions import critical, normal_critical, root, two_sided_p
from unconfuse.intervals.estimate import CORRECTED, NAN, Confidence, Difference, Estimate, Estimates
from unconfuse.intervals.influence import (
    Influence,
    Scored,
    Spread,
    auc_influences,
    cell_spread,
    precision_influences,
    scatter,
    side_spread,
    side_units,
    side_worth,
    with_clusters,
)
from unconfuse.intervals.means import ONE_CLUSTER, Means, mean_intervals
from unconfuse.intervals.reasons import (
    NO_SPREAD,
    ONE_SIDED,
    restated,
    withheld_for_masks,
    within,
    without,
)
from unconfuse.intervals.survey import squares
from unconfuse.metrics.ranking import (
    average_precision,
    class_ranking,
    roc_auc,
)
from unconfuse.tally.arrays import Floats
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.tally import CLASS_SCORES, SCORE
from unconfuse.tally.view import View

DELONG, DELONG_T, DELONG_LOGIT = "delong", "delong-t", "delong-logit"
# With fewer rows than this on a side, its variance is too loosely known to rely on alone.
_FEW, _FEW_IN_GAP = 30, 15
_AVERAGES = ("macro", "weighted")
_ONE_ROW = "one of the two classes has a single row"


class Area(NamedTuple):
    """A figure of the ranking alone, with each row's influence on it and its interval."""

    value: Callable[[Ranking], float]
    influences: Callable[[Ranking, float], list[Influence]]
    #: Takes the value, its spread, and how many rows each side is worth.
    interval: Callable[[float, Spread, Sequence[float], Confidence], Estimate]
    #: Moves that interval out, for what the ranking's weights may hide.
    widened: Callable[[Estimate, Ranking], Estimate] = lambda found, _: found


def scored(view: View, ranking: Ranking, name: str = SCORE) -> Scored:
    positive = view.actual == view.classes.need_positive("A score")
    return Scored(view, ranking, view.scores[name], positive)


@withheld_for_masks
def area_interval(view: View, ranking: Ranking, area: Area, confidence: Confidence) -> Estimate:
    value = area.value(ranking)
    if not (ranking.positives.total and ranking.negatives.total):
        return without(value, ONE_SIDED)
    cells = scored(view, ranking)
    spread = side_spread(cells, area.influences(ranking, value))
    found = area.interval(value, spread, side_worth(cells, spread), confidence)
    return area.widened(found, ranking)


@withheld_for_masks
def group_aucs(view: View, confidence: Confidence) -> Estimates:
    """Each group's AUC, as `sample_aucs` gives it."""
    return sample_aucs((part for _, part in view.by_group()), confidence)


def sample_aucs(samples: Iterable[View], confidence: Confidence) -> Estimates:
    """Each one's AUC, with the errors and degrees of freedom that pROC's unpaired test takes."""
    each, facts, z = [], [], normal_critical(confidence.level)
    for part in samples:
        ranking = Ranking.of(part)
        auc, rows = roc_auc(ranking), min(ranking.positives.rows, ranking.negatives.rows)
        if not (ranking.positives.total and ranking.negatives.total):
            each.append(without(auc, ONE_SIDED))
            facts.append((NAN, NAN, NAN, rows))
            continue
        cells = scored(part, ranking)
        spread = side_spread(cells, auc_influences(ranking, auc))
        sizes = side_worth(cells, spread)
        each.append(own := _auc_interval(auc, spread, sizes, confidence))
        error, share = sqrt(spread.variance), _stretch(auc, spread, sizes, _FEW_IN_GAP, 3)
        # Where few rows decide DeLong's error, the group's own interval knows better.
        down, up = (
            (error or NAN) if confidence.is_classic else error + share * max(reach / z - error, 0)
            for reach in (auc - own.low, own.high - auc)
        )
        facts.append((down, up, min(spread.df, part.n - 1), rows))
    *errors, df, rows_of_each = np.array(facts).T
    found = Estimates.of(each)
    return found._replace(errors=np.array(errors), df=df, rows=rows_of_each.astype(np.int64))


def _stretch(
    auc: float, spread: Spread, sizes: Sequence[float], rows: int, misplaced: int
) -> float:
    """1 where a side has at most `rows`, or at most `misplaced` rows' worth are out of order.

    It fades to 0 as those counts grow by a third, so that one more row never makes a width jump.
    """
    enough = min(sizes) * min(1 / rows, min(auc, 1 - auc) / misplaced) if spread.variance else 0
    return _fading(enough)


def _fading(enough: float) -> float:
    return min(max(4 - 3 * enough, 0), 1)


def _auc_interval(
    auc: float, spread: Spread, sizes: Sequence[float], confidence: Confidence
) -> Estimate:
    """DeLong's on the logit scale, stretched to Newcombe's where few rows decide the variance."""
    if not spread.df:
        return without(auc, ONE_CLUSTER)
    level = confidence.level
    z = float(critical(level, spread.df))
    if confidence.is_classic:
        if min(sizes) <= 1:
            return without(auc, _ONE_ROW)
        half = z * sqrt(spread.variance)
        return within(auc, auc - half, auc + half, DELONG, (0, 1))
    low = high = auc
    if 0 < auc < 1:
        logit, half = log(auc / (1 - auc)), min(z * sqrt(spread.variance) / auc / (1 - auc), 500)
        low, high = 1 / (1 + exp(half - logit)), 1 / (1 + exp(-half - logit))
    # Near 0 or 1 the variance comes from the few rows that are out of order.
    stretch, method = _stretch(auc, spread, sizes, _FEW, 1), DELONG_LOGIT
    if stretch > 0:
        lower, upper = _newcombe(auc, *sizes, level=level)
        method += CORRECTED if lower < low or upper > high else ""
        low, high = low - stretch * max(low - lower, 0), high + stretch * max(upper - high, 0)
    return within(auc, low, high, method, (0, 1))


def _newcombe(auc: float, *sizes: float, level: float) -> list[float]:
    """The score interval on Hanley and McNeil's variance, which needs only the sides' sizes."""
    positives, negatives = sizes
    square, others = normal_critical(level) ** 2, (positives + negatives) / 2 - 1

    def beyond(area: float) -> float:
        shape = 1 + others * ((1 - area) / (2 - area) + area / (1 + area))
        return (area - auc) ** 2 - square * area * (1 - area) * shape / (positives * negatives)

    return [root(beyond, auc, bound) for bound in (0.0, 1.0)]


def _precision_interval(
    value: float, spread: Spread, sizes: Sequence[float], confidence: Confidence
) -> Estimate:
    size = sizes[0]
    lacking = max(value * (1 - value) / size - spread.variance, 0) * _fading(size / _FEW)
    return _bounded(value, spread._replace(variance=spread.variance + lacking), size, confidence)


def _with_heavy_alarm(found: Estimate, ranking: Ranking) -> Estimate:
    """Allows for a negative above all positives, by as much as a negative weighs more than one.

    Where few negatives were kept, the sample seldom has such a row, and its precision runs high.
    """
    positives, negatives = ranking.positives.measures, ranking.negatives.measures
    if (
        found.reason
        or positives.weight is None
        or not (len(positives.rows) and len(negatives.rows))
    ):
        return found
    light, heavy = (squares(one).sum() / one.weight_or_rows.sum() for one in (positives, negatives))
    if not heavy > light:
        return found
    drop = found.value - average_precision(ranking, heavy - light)
    low = max(found.value - hypot(found.value - found.low, drop), 0)
    return found._replace(low=low)


def _bounded(value: float, spread: Spread, size: float, confidence: Confidence) -> Estimate:
    if not spread.df:
        return without(value, ONE_CLUSTER)
    known = np.array([[min(value, 1)], [spread.variance], [size]])
    means = Means(known[0], known[1], known[2], np.ones(1, np.int64), spread.df)
    return restated(mean_intervals(means, confidence, "score").at(0), value, (0, 1))


AREAS = {
    "roc_auc": Area(roc_auc, auc_influences, _auc_interval),
    "average_precision": Area(
        average_precision, precision_influences, _precision_interval, _with_heavy_alarm
    ),
}


def auc_difference(first: Scored, second: Scored, confidence: Confidence) -> Difference:
    areas = [roc_auc(one.ranking) for one in (first, second)]
    value = areas[1] - areas[0]
    if value != value:
        return Difference(without(NAN, ONE_SIDED))
    before, after = (
        one.of_cells(auc_influences(one.ranking, area))
        for one, area in zip((first, second), areas, strict=True)
    )
    view, change, sides = first.view, after - before, [first.positive, ~first.positive]
    spread = cell_spread(view, change, sides)
    rows = np.array([side.rows for side in first.sides], float)
    if not spread.df or rows.min() < 2:
        return Difference(without(value, _ONE_ROW if spread.df else ONE_CLUSTER))
    parts = np.array([scatter(change[side], view.measures.take(side)) for side in sides])
    sizes = np.array(side_units(first))
    # One pair of rows that only each score ranks rightly keeps equal rankings from being certain.
    unseen = 2 / float(sizes.prod()) ** 2
    parts = parts * rows / (rows - 1)
    parts[sizes.argmin()] += unseen
    welch = float(parts.sum() ** 2 / (parts * parts / np.maximum(sizes - 1, 1)).sum())
    error, df = sqrt(spread.variance + unseen), min(spread.df, welch)
    if confidence.is_classic:
        error, df = sqrt(spread.variance), spread.df
    if value and not error:
        return Difference(without(value, NO_SPREAD))
    half = float(critical(confidence.level, df)) * error
    p = float(two_sided_p(np.array(value and value / error), df))
    method = DELONG if confidence.is_classic else DELONG_T
    return Difference(within(value, value - half, value + half, method, (-1, 1)), p)


@withheld_for_masks
def class_area_intervals(
    view: View, areas: Sequence[Area], confidence: Confidence
) -> list[tuple[Estimates, dict[str, Estimate]]]:
    """For each area: each class's against the rest, and the averages over those that have one."""
    weight = np.bincount(view.actual, view.measures.weight_or_rows, view.size)
    joins = (weight > 0) & (np.count_nonzero(weight) > 1)
    joins[list(view.classes.aside)] = False
    parts = np.array([joins, weight * joins])
    parts /= np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
    each = [[without(NAN, "the class has no rows, or has them all")] * view.size for _ in areas]
    influences = np.zeros((len(areas), 2, len(view.actual)))
    sizes = np.ones((len(areas), view.size))
    for index in weight.nonzero()[0].tolist() if np.count_nonzero(weight) > 1 else ():
        ranking, positive = class_ranking(view, index), view.actual == index
        cells = Scored(view, ranking, view.scores[CLASS_SCORES][:, index], positive)
        units, positions = side_units(cells), cells.positions()
        for area, found, total, least in zip(areas, each, influences, sizes, strict=True):
            value = area.value(ranking)
            by_side = area.influences(ranking, value)
            spread = side_spread(cells, by_side)
            worth = side_worth(cells, spread, units)
            found[index] = area.widened(area.interval(value, spread, worth, confidence), ranking)
            least[index] = min(worth)
            total += parts[:, index, None] * cells.of_cells(by_side, positions)

    def averages(classes: Estimates, total: Floats, least: Floats) -> dict[str, Estimate]:
        if not joins.any():
            return dict.fromkeys(_AVERAGES, without(NAN, ONE_SIDED))
        values = np.nan_to_num(classes.value)
        # A row also adds to its class's part in the weighted average.
        total[1] += ((values - parts[1] @ values) * joins)[view.actual] / (weight @ joins)
        return {
            name: _average_area(view, values, part, influence, least, confidence)
            for name, part, influence in zip(_AVERAGES, parts, total, strict=True)
        }

    by_class = list(map(Estimates.of, each))
    return list(zip(by_class, map(averages, by_class, influences, sizes), strict=True))


def _average_area(
    view: View,
    areas: Floats,
    parts: Floats,
    influence: Floats,
    sizes: Floats,
    confidence: Confidence,
) -> Estimate:
    value = min(float(parts @ areas), 1.0)
    if parts @ (sizes < 2) > 0.5:
        return without(value, SMALL_CLASSES)
    # Measured from their own mean, a class's m rows miss 1/m of their variance, at most 1/12.
    variance = scatter(influence, view.measures) + float(((parts / sizes) ** 2).sum()) / 12
    spread = with_clusters(view, variance, lambda: influence)
    return _bounded(value, spread, 1 / float((parts * parts / sizes).sum()), confidence)
