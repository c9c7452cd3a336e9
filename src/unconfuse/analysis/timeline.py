"""A result's figures period by period, and when they changed.

The model is judged by rates that the mix of classes cannot move: each class's recall, and its
errors against those that the mix would lead one to expect. The mix is judged apart from them.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from unconfuse.analysis.analysis import Analysis, needs_predictions
from unconfuse.errors import InputError, option, option_name
from unconfuse.intervals.changes import FEWEST_TESTED, Calendar, Noise, Series, find_changes
from unconfuse.intervals.estimate import Estimates
from unconfuse.intervals.means import Means, mean_intervals
from unconfuse.intervals.proportions import as_f1, cell_marks, is_f1
from unconfuse.intervals.survey import by_cluster, squares
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import (
    Array,
    Bools,
    Codes,
    Floats,
    combine,
    distinct,
    run_starts,
    sum_by,
)
from unconfuse.tally.tally import GROUP, PREDICTED, Key, is_model
from unconfuse.tally.times import TIME, Clock, Every, period_starts
from unconfuse.tally.view import View

Cause = Literal["model", "prevalence"]
#: The shares of 1 - level that go to false findings of each cause. The rest is a margin.
_SHARES: dict[Cause, float] = {"model": 0.6, "prevalence": 0.2}
#: Only the largest classes are followed one by one.
MOST_FOLLOWED = 10
MOST_PERIODS = 100_000
_WEEK = 7
_STEADY_DAYS = 28
_BINARY_RATES = ("recall", "fpr", "precision", "specificity", "f1", "positive_rate", "prevalence")


class Step(NamedTuple):
    """A figure's step at the start of a period, between the stretches on its two sides."""

    start: datetime
    #: Such as "accuracy", "fpr" or "recall[dog]".
    metric: str
    before: float
    after: float
    #: "model" if it treats some class otherwise than before, and else "prevalence".
    cause: Cause


class _Followed(NamedTuple):
    """A rate that is tested for changes: the cells' `hits` among their `exposure`."""

    query: Query
    cause: Cause
    hits: Bools
    exposure: Array
    #: Its share of its cause's chance of a false finding.
    share: float


class Timeline:
    """Of one model's predictions. Get it with `analysis.once(Timeline)`."""

    def __init__(self, analysis: Analysis) -> None:
        if not analysis.has_predictions:
            raise needs_predictions(option_name("time"))
        self.analysis, view = analysis, analysis.labelled.without_stretches()
        self.clock = clock = Clock(view)
        self.every: Every = view.tally.declared.every or clock.usual_period()
        column = view.tally.origin.describe(TIME)
        if not (len(clock.hours) or analysis.is_group):
            raise InputError(f"No row has a time in {column}.", "Name the column of times.")
        #: The rows that have no time, and so are in no period.
        self.untimed = int(view.measures.rows[~clock.is_known].sum())
        low = int(clock.hours.min()) if len(clock.hours) else 0
        hour, holders = distinct(clock.hours - low, int(clock.hours.max(initial=low)) - low + 1)
        hours = clock.hours[holders]
        #: Whether there are enough days to see how they differ.
        self.has_days = len(np.unique(hours // 24)) >= FEWEST_TESTED or clock.has_only_dates
        is_daily = self.has_days and self.every != "hour"
        opens = run_starts(hours // 24 if is_daily else hours)
        self._hours = hours[opens]
        self._unit_hours = 24 if is_daily else 1
        starts = period_starts(self._hours, self.every)
        self._periods = run_starts(starts).cumsum() - 1
        #: Since 1970, for each period that has rows.
        self.start_hours = starts[run_starts(starts)]
        if len(self.start_hours) > MOST_PERIODS:
            raise InputError(
                f"The times in {column} fall in more than {MOST_PERIODS:,} periods, the limit.",
                f"Pass {option('every', 'month')}.",
            )
        self.starts = clock.moments(self.start_hours)
        self._view, self._units = _by_unit(view.take(clock.is_known), (opens.cumsum() - 1)[hour])
        self.rows = self.totals(self._view.measures.rows)
        #: In a comparison, so many models share the chance of a false finding.
        self.models = max(sum(map(is_model, [*view.tally.keys, *view.tally.scores])), 1)
        self._rates: dict[str, Estimates] = {}

    def totals(self, of_cells: Array) -> Array:
        return sum_by(self._periods[self._units], of_cells, len(self.starts))

    @property
    def empty_periods(self) -> int:
        """Those between the first and the last that have no rows."""
        first, last = self.start_hours[[0, -1]].astype("M8[h]")
        unit = {"hour": "h", "day": "D", "week": "D", "month": "M"}[self.every]
        span = int((last.astype(f"M8[{unit}]") - first.astype(f"M8[{unit}]")).astype(int))
        return span // (_WEEK if self.every == "week" else 1) + 1 - len(self.starts)

    def alarms(self) -> tuple[Array, Array]:
        """For each period, the alarms and the false ones among them."""
        view, positive = self._view, self.analysis.classes.positive
        raised = view.measures.weight_or_rows * (view.predicted[PREDICTED] == positive)
        return self.totals(raised), self.totals(raised * (view.actual != positive))

    # Figures

    @cached_property
    def queries(self) -> dict[str, Query]:
        """Every figure that a period has, by its key."""
        positive = self.analysis.classes.positive
        queries = [Query.parse("accuracy")]
        if positive is not None:
            queries += (Query.parse(name).at(positive) for name in _BINARY_RATES)
        return {self.name(query): query for query in [*queries, *self.asked]}

    @cached_property
    def asked(self) -> list[Query]:
        """The figures that the user named, or priced."""
        analysis = self.analysis
        asked = [
            *analysis.asked,
            *([Query.parse("expected_cost")] if analysis.settings.costs else []),
        ]
        return list(filter(None, map(analysis.summing_up, asked)))

    def name(self, query: Query) -> str:
        """A figure's name, as `require` takes it."""
        classes = self.analysis.classes
        if query.class_index is None or query.class_index == classes.positive:
            return query.full_key
        return f"{query.key}[{classes.labels[query.class_index]}]"

    def rate(self, key: str) -> Estimates:
        """One of `queries` for every period."""
        if key not in self._rates:
            self._rates[key] = self.estimates(self.queries[key])
        return self._rates[key]

    @property
    def sees_noise(self) -> bool:
        """Whether the intervals have any scatter to go by."""
        return int(self._steady[-1]) + 1 < len(self._hours)

    def estimates(self, query: Query, codes: Codes | None = None) -> Estimates:
        """A figure for every period, or for each rising code of the units."""
        codes = self._periods if codes is None else codes
        view, confidence = self._view, self.analysis.settings.confidence
        is_rate = self.analysis.is_rate(query) and not query.average
        grouped = self._grouped(codes, with_scores=query.metric.is_of_scores)
        plain = grouped.group_estimates(query)
        marks = is_rate and cell_marks(
            query, view.actual, view.predicted[PREDICTED], view.present()
        )
        if not marks:
            return self._stretched(plain, query, codes)
        series = self._series(marks.hits, marks.among)
        noise = Noise.of(series, self._steady)
        if not noise.df:
            return plain
        sums, size = series.summed(codes), noise.worth(series, codes)
        with np.errstate(divide="ignore", invalid="ignore"):
            value = np.minimum(sums.part / sums.whole, 1)
            # Where the rows prove independent, their variance is known and not estimated.
            df = noise.df if (size < sums.size * (1 - 1e-9)).any() else np.inf
            means = Means(value, value * (1 - value) / size, size, sums.size.astype(np.int64), df)
            wide = mean_intervals(means, confidence)
        wide = as_f1(wide) if is_f1(query) else wide
        return _widened(plain, "quasi-binomial", wide.low, wide.high)

    def _stretched(self, plain: Estimates, query: Query, codes: Codes) -> Estimates:
        """A figure that is no proportion varies as much more as the model's most varying rate."""
        effects = np.ones(len(plain.value))
        for followed in self._followed:
            if followed.cause == "model":
                series = self._series(followed.hits, followed.exposure)
                worth = Noise.of(series, self._steady).worth(series, codes)
                effect = series.summed(codes).size / np.where(worth > 0, worth, np.inf)
                effects = np.maximum(effects, effect)
        with np.errstate(invalid="ignore"):
            low, high = plain.value + (np.array(plain[1:3]) - plain.value) * np.sqrt(effects)
        return _widened(plain, "design-effect", *np.clip([low, high], *query.metric.bounds))

    def _grouped(self, codes: Codes, *, with_scores: bool) -> Analysis:
        """The rows that have a time, with a group for each code of the units."""
        view, units = self._view, self._units
        if with_scores:
            clock = Clock(self.analysis.view)
            view = self.analysis.view.without_stretches().take(clock.is_known)._replace(details={})
            units = np.searchsorted(self._hours, clock.hours, "right") - 1
        groups = {GROUP: Key(range(int(codes[-1]) + 1), codes[units])}
        return Analysis(view._replace(groups=groups, left_by_group={}), self.analysis.settings)

    def _series(self, hits: Bools, exposure: Array) -> Series:
        measures, among = self._view.measures, exposure > 0
        part, whole, weight, square = (
            sum_by(self._units, np.asarray(terms, float), len(self._hours))
            for terms in (
                measures.weight_or_rows * hits,
                measures.weight_or_rows * exposure,
                measures.weight_or_rows * among,
                squares(measures) * among,
            )
        )
        return Series(part, whole, whole * weight / np.where(square > 0, square, np.inf))

    @cached_property
    def _steady(self) -> Codes:
        """For each unit, a stretch within which any scatter is taken for noise."""
        runs = np.arange(len(self._hours)) // (_STEADY_DAYS * 24 // self._unit_hours)
        return np.asarray((run_starts(runs) | run_starts(self._stretches)).cumsum() - 1)

    # Changes

    @cached_property
    def _followed(self) -> list[_Followed]:
        view, positive = self._view, self.analysis.classes.positive
        actual, weight = view.actual, view.measures.weight_or_rows.astype(float)
        wrong = actual != view.predicted[PREDICTED]
        sizes, errors = sum_by(actual, weight, view.size), sum_by(actual, weight * wrong, view.size)
        with np.errstate(divide="ignore", invalid="ignore"):
            # Indirect standardisation: a row counts by how error-prone its class is.
            proneness = np.nan_to_num(errors / sizes / (errors.sum() / sizes.sum()))
        largest = np.argsort(-sizes, kind="stable")[:MOST_FOLLOWED]
        indices = np.sort(largest[sizes[largest] > 0]).tolist()
        followed = [_Followed(Query.parse("accuracy"), "model", wrong, proneness[actual], 0.5)]
        of_negatives = Query.parse("fpr" if self.analysis.classes.has_truth else "specificity")
        for index in indices if positive is None else (positive, 1 - positive):
            own, is_negative = actual == index, positive not in (None, index)
            query = of_negatives.at(positive) if is_negative else Query.parse("recall").at(index)
            flagged = view.predicted[PREDICTED] == query.class_index
            followed.append(_Followed(query, "model", flagged & own, own, 0.5 / len(indices)))
        indices = indices[: 1 if view.size == 2 else None] if positive is None else [positive]
        for index in indices:
            query, everyone = Query.parse("prevalence").at(index), np.ones(len(actual))
            followed.append(
                _Followed(query, "prevalence", actual == index, everyone, 1 / len(indices))
            )
        return followed

    @cached_property
    def _calendar(self) -> Calendar:
        is_hourly = not self.has_days and self.every == "hour"
        atoms = run_starts(self._hours if is_hourly else self._hours // 24).cumsum() - 1
        return Calendar.of(self._periods, atoms)

    @property
    def is_tested(self) -> bool:
        """Whether there are enough periods, and days or hours, to look for changes."""
        return len(self.starts) > 1 and int(self._calendar.blocks[-1]) + 1 >= FEWEST_TESTED

    @cached_property
    def _cuts(self) -> list[tuple[_Followed, list[int]]]:
        """Each rate that changes, with the units at which it does."""
        found: list[tuple[_Followed, list[int]]] = []
        for one in self._followed if self.is_tested else ():
            alpha = (1 - self.analysis.settings.confidence.level) * _SHARES[one.cause] * one.share
            alpha /= self.models if one.cause == "model" else 1
            series = self._series(one.hits, one.exposure)

            def clustered(stretches: Codes, one: _Followed = one) -> tuple[Floats, Floats]:
                return self._by_cluster(one, stretches)

            within = clustered if self._view.cluster else None
            known = [cut for _, cuts in found for cut in cuts]
            if cuts := find_changes(series, self._calendar, alpha, known, within):
                found.append((one, cuts))
        return found

    def _by_cluster(self, followed: _Followed, stretches: Codes) -> tuple[Floats, Floats]:
        sums = self._series(followed.hits, followed.exposure).summed(stretches)
        codes, rate = stretches[self._units], sums.rate
        distances = followed.hits - rate[codes] * followed.exposure
        number, scatter = by_cluster(
            self._view, distances, followed.exposure > 0, codes, len(rate)
        )[:2]
        with np.errstate(divide="ignore", invalid="ignore"):
            size = rate * (1 - rate) * sums.whole**2 / scatter * (1 - 1 / number)
        return size, number - 1

    def _parted(self, cuts: Sequence[int]) -> Codes:
        return np.searchsorted(np.array(cuts, int), np.arange(len(self._hours)), "right")

    @cached_property
    def _all_cuts(self) -> list[int]:
        return sorted({cut for _, cuts in self._cuts for cut in cuts})

    @cached_property
    def _stretches(self) -> Codes:
        return self._parted(self._all_cuts)

    @cached_property
    def changes(self) -> list[tuple[Query, Step]]:
        """In order of time: each tested rate's changes, and the figures that moved with them."""
        found = [*self._tested_changes(), *self._consequences()] if self._cuts else []
        return sorted(found, key=lambda pair: pair[1].start)

    def _tested_changes(self) -> Iterator[tuple[Query, Step]]:
        for followed, cuts in self._cuts:
            stretches, query = self._parted(cuts), followed.query
            values = self._grouped(stretches, with_scores=False).group_estimates(query).value
            names = [self.name(query)] * len(cuts)
            steps = list(pairwise(values.tolist()))
            if query.key == "accuracy":
                fixed = 1 - self._series(followed.hits, followed.exposure).summed(stretches).rate
                for at, step in enumerate(pairwise(fixed.tolist())):
                    # A change in the mix of classes can hide that in the model, or turn it round.
                    if (steps[at][1] - steps[at][0]) / (step[1] - step[0] or 1) < 0.5:
                        names[at], steps[at] = "standardised_accuracy", step
            for cut, name, step in zip(cuts, names, steps, strict=True):
                yield query, Step(self.starts[self._periods[cut]], name, *step, followed.cause)

    def _consequences(self) -> Iterator[tuple[Query, Step]]:
        """The other figures, where their intervals on the two sides of a change do not meet."""
        of_model = {cut for one, cuts in self._cuts if one.cause == "model" for cut in cuts}
        tested = {self.name(one.query) for one in self._followed} - {"accuracy"}
        own = {cut for one, cuts in self._cuts if one.query.key == "accuracy" for cut in cuts}
        positive = self.analysis.classes.positive
        usual = [Query.parse("accuracy")]
        if positive is not None and self.analysis.classes.has_truth:
            usual.append(Query.parse("precision").at(positive))
        for name, query in {self.name(one): one for one in [*usual, *self.asked]}.items():
            if name in tested:
                continue
            value, low, high = self.estimates(query, self._stretches)[:3]
            for at, cut in enumerate(self._all_cuts):
                is_apart = low[at] > high[at + 1] or high[at] < low[at + 1]
                if is_apart and not (name == "accuracy" and cut in own):
                    cause: Cause = "model" if cut in of_model else "prevalence"
                    start, step = self.starts[self._periods[cut]], value[at : at + 2].tolist()
                    yield query, Step(start, name, step[0], step[1], cause)


def _by_unit(view: View, units: Codes) -> tuple[View, Codes]:
    """The cells summed within each unit of time, and each one's unit."""
    columns, sizes = [units], [int(units.max(initial=0)) + 1]
    for part in filter(None, (view, view.unfolded)):
        columns += [part.actual, *part.predicted.values()]
        sizes += [part.size + 1] * (1 + len(part.predicted))
    if view.cluster:
        columns.append(view.cluster.codes)
        sizes.append(len(view.cluster.labels))
    cell, holders = distinct(*combine(columns, sizes))
    measures = view.measures.summed(cell, len(holders))
    summed = view.take(holders)._replace(measures=measures, groups={}, details={})
    fine = summed.unfolded and summed.unfolded._replace(measures=measures, groups={}, details={})
    return summed._replace(unfolded=fine), units[holders]


def _widened(plain: Estimates, method: str, low: Floats, high: Floats) -> Estimates:
    """Each interval out to these ends, where they lie beyond its own."""
    is_wider = (low < plain.low - 1e-9) | (high > plain.high + 1e-9)
    named = np.where(is_wider, method, np.array(plain.methods(), object))
    return plain._replace(
        low=np.where(is_wider, np.fmin(low, plain.low), plain.low),
        high=np.where(is_wider, np.fmax(high, plain.high), plain.high),
        named=named,
    )
