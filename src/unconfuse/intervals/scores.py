"""Intervals and paired tests for any metric of scores, by what its formula returns."""

from collections.abc import Sequence
from math import exp, hypot, isfinite, isnan, sqrt

import numpy as np

from unconfuse.intervals import areas
from unconfuse.intervals.distributions import critical, two_sided_p
from unconfuse.intervals.estimate import NAN, Confidence, Difference, Estimate, Estimates
from unconfuse.intervals.influence import Spread, cell_spread, scatter, units, worth
from unconfuse.intervals.means import ONE_CLUSTER, Means, mean_intervals, reach
from unconfuse.intervals.reasons import (
    NO_SPREAD,
    NO_WEIGHT,
    restated,
    undefined,
    withheld_for_masks,
    within,
    without,
)
from unconfuse.intervals.survey import cell_means, squares
from unconfuse.metrics.query import Query
from unconfuse.metrics.scores import (
    Fitted,
    RowValues,
    Scores,
    evaluated,
    score_value,
    value_of,
    view_of,
    why_undefined,
)
from unconfuse.tally.arrays import Floats
from unconfuse.tally.view import View

#: One score, or the view of a score for each class.
ScoresOrView = Scores | View
DELTA, LOG_DELTA = "delta", "log-delta"
_NO_METHOD = "no method for it is known to cover"
_FEWEST_DECIDING = 5
_NO_TEST = "it has no paired test"


class ScoreFigures:
    """A subject's estimates. Each class's and their averages are computed together, once."""

    def __init__(self, subject: ScoresOrView, confidence: Confidence) -> None:
        self.subject, self.view, self.confidence = subject, view_of(subject), confidence
        self._of_classes: dict[str, tuple[Estimates, dict[str, Estimate]]] = {}

    def estimate(self, query: Query) -> Estimate:
        if reason := why_undefined(query.metric, self.subject):
            return without(NAN, reason)
        if query.average:
            return self._classes(query)[1][query.average]
        alone = (
            self.subject
            if query.class_index is None
            else Scores.of_class(self.view, query.class_index)
        )
        return _estimate(self.view, alone, query, self.confidence)

    def by_class(self, query: Query) -> Estimates:
        if reason := why_undefined(query.metric, self.subject):
            return Estimates.of([without(NAN, reason)] * self.view.size)
        return self._classes(query)[0]

    def _classes(self, query: Query) -> tuple[Estimates, dict[str, Estimate]]:
        self.prepare([query])
        if query.key not in self._of_classes:
            each = [self.estimate(query.at(index)) for index in range(self.view.size)]
            averages = (query.at(None, "macro"), query.at(None, "weighted"))
            self._of_classes[query.key] = (
                Estimates.of(each),
                {
                    str(one.average): without(score_value(self.view, one), _NO_METHOD)
                    for one in averages
                },
            )
        return self._of_classes[query.key]

    def prepare(self, of_classes: Sequence[Query]) -> None:
        """Computes the areas among some metrics of each class together, to rank each class once."""
        known = [one.key for one in of_classes if not why_undefined(one.metric, self.subject)]
        if keys := [key for key in areas.AREAS if key in known and key not in self._of_classes]:
            wanted = [areas.AREAS[key] for key in keys]
            found = areas.class_area_intervals(self.view, wanted, self.confidence)
            self._of_classes.update(zip(keys, found, strict=True))


@withheld_for_masks
def _estimate(view: View, subject: ScoresOrView, query: Query, confidence: Confidence) -> Estimate:
    if isinstance(subject, Scores) and (area := areas.AREAS.get(query.key)):
        return areas.area_interval(subject.view, subject.ranking, area, confidence)
    found, metric = evaluated(query, subject), query.metric
    value = value_of(found, view.measures.weight_or_rows)
    if isnan(value):
        return without(NAN, undefined(query))
    if metric.no_interval or not isinstance(found, RowValues | Fitted):
        return without(value, metric.no_interval or _NO_METHOD)
    if isinstance(found, RowValues) and found.values.dtype == bool:
        return mean_intervals(cell_means(view, found.values), confidence).at(0)
    low, high = _bounds(query, found)
    if isinstance(found, RowValues) and isfinite(high - low) and not confidence.is_classic:
        means = cell_means(view, (found.values - low) / (high - low))
        share = mean_intervals(means, confidence, "score").at(0)
        least, most = (low + end * (high - low) for end in share[1:3])
        return restated(share._replace(low=least, high=most), value, (low, high))
    spread = _spread(view, _influence(found, value, view))
    if isinstance(found, Fitted) and found.among is not None:
        return _as_share(view, found, spread, confidence)
    if isinstance(found, Fitted) and found.expected is not None:
        # In a small sample the sandwich variance is too low, and the model's own is not.
        own = scatter(found.expected, view.measures)
        is_plain_fit = confidence.is_classic and view.cluster is None
        spread = spread._replace(variance=own if is_plain_fit else max(spread.variance, own))
    if reason := _why_no_spread(spread):
        return without(value, reason)
    t = float(critical(confidence.level, spread.df))
    half = t * sqrt(spread.variance)
    if query.key == "log_loss" and isinstance(found, RowValues) and not confidence.is_classic:
        # A loss cannot fall under 0, and a few rows can raise it far.
        factor = exp(min(half / value, 500))
        up = hypot(value * (factor - 1), t * _one_more_error(found.values, value, view))
        return within(value, value / factor, value + up, LOG_DELTA, (low, high))
    return within(value, value - half, value + half, DELTA, (low, high))


def _as_share(view: View, found: Fitted, spread: Spread, confidence: Confidence) -> Estimate:
    """The score interval of a share that has this variance."""
    assert found.among is not None
    if not spread.df:
        return without(found.value, ONE_CLUSTER)
    if found.deciding < _FEWEST_DECIDING:
        return without(found.value, f"the limit allows fewer than {_FEWEST_DECIDING} false alarms")
    span = 1 - found.least
    share = np.clip([(found.value - found.least) / span], 0, 1)
    size = np.array([worth(view, found.among, units([view.measures.take(found.among)]), spread)])
    if spread.variance and 0 < share[0] < 1:
        size = np.minimum(size, share * (1 - share) * span**2 / spread.variance)
    variance, df = np.array([spread.variance / span**2]), min(spread.df, 2 * found.deciding)
    means = Means(share, variance, size, np.array([view.n]), df)
    ends = mean_intervals(means, Confidence(confidence.level), "score").at(0)
    low, high = (found.least + end * span for end in ends[1:3])
    return restated(ends._replace(low=low, high=high), found.value, (0, 1))


def _one_more_error(losses: Floats, value: float, view: View) -> float:
    """How far the log loss would rise if a typical row had turned out the less likely way."""
    wrong = np.maximum(losses, -np.log(np.maximum(-np.expm1(-losses), np.finfo(float).eps)))
    weight = view.measures.weight_or_rows
    return float(
        (wrong @ weight / weight.sum() - value)
        * squares(view.measures).sum()
        / weight.sum()
        / weight.sum()
    )


def _bounds(query: Query, found: RowValues | Fitted) -> tuple[float, float]:
    low, high = query.metric.bounds
    return (low, found.most or high) if isinstance(found, RowValues) else (low, high)


def _influence(found: RowValues | Fitted, value: float, view: View) -> Floats:
    if isinstance(found, Fitted):
        return found.influence
    influence: Floats = (found.values - value) / view.measures.weight_or_rows.sum()
    return influence


def _spread(view: View, influence: Floats) -> Spread:
    return cell_spread(view, influence, [slice(None)])


def _why_no_spread(spread: Spread) -> str | None:
    return ONE_CLUSTER if not spread.df else None if spread.variance > 0 else NO_SPREAD


def score_difference(
    a: ScoresOrView, b: ScoresOrView, query: Query, confidence: Confidence
) -> Difference:
    """The figure of score `b` less that of score `a`, on the same cells."""
    if reason := why_undefined(query.metric, a) or why_undefined(query.metric, b):
        return Difference(without(NAN, reason))
    return _difference(view_of(a), a, b, query, confidence)


@withheld_for_masks
def _difference(
    view: View, a: ScoresOrView, b: ScoresOrView, query: Query, confidence: Confidence
) -> Difference:
    level = confidence.level
    if isinstance(a, Scores) and isinstance(b, Scores) and query.key == "roc_auc":
        earlier, later = (areas.scored(one.view, one.ranking) for one in (a, b))
        return areas.auc_difference(earlier, later, confidence)
    first, second = (evaluated(query, one) for one in (a, b))
    before, after = (value_of(one, view.measures.weight_or_rows) for one in (first, second))
    if isnan(value := after - before):
        return Difference(
            without(NAN, undefined(query) if view.measures.weight_or_rows.any() else NO_WEIGHT)
        )
    if query.metric.no_interval or not (
        isinstance(first, RowValues | Fitted) and isinstance(second, RowValues | Fitted)
    ):
        return Difference(without(value, _NO_TEST))
    if (
        isinstance(first, RowValues)
        and isinstance(second, RowValues)
        and query.metric.bounds == (0, 1)
        and not confidence.is_classic
    ):
        changes, most = second.values - first.values * 1.0, 1.0
        if query.key == "brier" and first.most is None:
            # Whichever way a row turns out, two close probabilities give it close losses.
            otherwise = (1 - np.sqrt(second.values)) ** 2 - (1 - np.sqrt(first.values)) ** 2
            most = float(max(np.abs(changes).max(), np.abs(otherwise).max())) or 1.0
        return _score_test(view, value, changes, most, level)
    spread = _spread(view, _influence(second, after, view) - _influence(first, before, view))
    if isinstance(first, Fitted) and isinstance(second, Fitted) and not confidence.is_classic:
        spread = _with_own_variance(spread, view, first.expected, second.expected)
    if reason := _why_no_spread(spread):
        return Difference(without(value, reason))
    error = sqrt(spread.variance)
    half, p = (
        float(critical(level, spread.df)) * error,
        two_sided_p(np.array(value / error), spread.df),
    )
    return Difference(Estimate(value, value - half, value + half, DELTA), float(p))


def _with_own_variance(
    spread: Spread, view: View, first: Floats | None, second: Floats | None
) -> Spread:
    """As for one score, the sandwich variance is too low where few rows decide a fit."""
    if first is None or second is None:
        return spread
    return spread._replace(variance=max(spread.variance, scatter(second - first, view.measures)))


def _score_test(view: View, value: float, changes: Floats, most: float, level: float) -> Difference:
    """For a mean of differences that lie from -`most` to `most`. The interval and p agree."""
    means = cell_means(view, (changes / most + 1) / 2)
    variance = float(means.variance[0]) * 4 * most * most
    df, size = float(np.max(means.df)), float(means.size[0])
    if not df:
        return Difference(without(value, ONE_CLUSTER))
    rooms = np.maximum(most + np.array([value, -value]), 0)
    down, up = reach(rooms, np.array(variance), np.array(size), critical(level, df)).tolist()
    distance = abs(value)
    room = most + distance
    at_zero = (1 - distance / room) * (variance + distance * room / size)
    p = two_sided_p(np.array(distance / sqrt(at_zero)), df) if distance else 1
    return Difference(within(value, value - down, value + up, "score", (-1, 1)), float(p))
