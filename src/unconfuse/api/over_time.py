"""A model's figures through time, and the events that it catches."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from unconfuse.analysis.timeline import Step, Timeline
from unconfuse.api.keywords import (
    ColumnLike,
    Labels,
    MethodName,
    Missing,
    Order,
    Texts,
    Unknown,
    takes_options,
)
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.sources import build_result
from unconfuse.errors import InputError
from unconfuse.intervals.estimate import Estimate
from unconfuse.metrics.query import Average
from unconfuse.options import given
from unconfuse.tally.labels import Label
from unconfuse.tally.tally import ACTUAL, PREDICTED
from unconfuse.tally.times import EVENT, TIME

if TYPE_CHECKING:
    from unconfuse.analysis.analysis import Analysis
    from unconfuse.analysis.events import Events


class Period(NamedTuple):
    """An hour, day, week or month that has rows."""

    start: datetime
    n: int
    #: The accuracy and, with a positive class, its usual rates, by name.
    rates: dict[str, Estimate]


class OverTime(ConfusionMatrix):
    """The matrix of all the rows, which also knows their times or their events."""

    __slots__ = ()

    @property
    def periods(self) -> list[Period]:
        """Each period that has rows, in order, as `Period(start, n, rates)`."""
        timeline = _timeline(self._asking())
        by_period = zip(*(timeline.rate(key).each() for key in timeline.queries), strict=True)
        return [
            Period(start, rows, dict(zip(timeline.queries, rates, strict=True)))
            for start, rows, rates in zip(
                timeline.starts, timeline.rows.tolist(), by_period, strict=True
            )
        ]

    @property
    def changes(self) -> list[Step]:
        """Each `Change(start, metric, before, after, cause)` that chance does not explain."""
        return [change for _, change in _timeline(self._asking()).changes]

    @property
    def events(self) -> "Events":
        """The events' `n`, those `caught`, their `recall`, and the `time_to_detect` in seconds."""
        from unconfuse.analysis.events import events_of

        if "event" not in self._view.details:
            raise InputError("These rows were counted without their events.", "Pass event=.")
        return self._asking().once(events_of)

    def rates(
        self,
        name: str,
        label: Label = None,
        average: Average | None = None,
        *,
        level: float = 0.95,
        method: MethodName | None = None,
        **parameters: Any,
    ) -> dict[datetime, Estimate]:
        """Any figure with its interval, by each period's start. It takes what `interval` takes."""
        options = given({"level": level, "method": method})
        analysis, figure = self._asked(name, label, average, parameters, **options)
        if figure.across or figure.end:
            raise InputError(f"{name!r} is no figure of a period.", "Pass one such as 'macro.f1'.")
        timeline = _timeline(analysis)
        estimates = timeline.estimates(analysis.ask(figure)).each()
        return dict(zip(timeline.starts, estimates, strict=True))


def _timeline(analysis: "Analysis") -> Timeline:
    if "time" not in analysis.view.details:
        raise InputError("These rows were counted without their times.", "Use uc.over_time.")
    return analysis.once(Timeline)


@takes_options()
def over_time(
    actual: ColumnLike,
    predicted: ColumnLike,
    times: ColumnLike,
    *,
    every: Literal["hour", "day", "week", "month"] | None = None,
    event: ColumnLike = None,
    data: Any = None,
    labels: Order = None,
    names: Mapping[Any, str] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    positive: Labels = None,
    negative: Labels = None,
    ignore: Labels = None,
    background: Labels = None,
    missing: Missing = None,
    unknown: Unknown = None,
    extract: bool = False,
    extract_pattern: str | None = None,
    counts: ColumnLike = None,
    weights: ColumnLike = None,
    clusters: ColumnLike = None,
    na: Texts = None,
    no_na: bool = False,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> OverTime:
    """Counts a model's figures for each period, and finds when they changed.

    Args:
        actual: The true labels.
        predicted: The predicted labels.
        times: When each row happened: dates or times, ISO 8601 text, or epoch numbers. Those with
            a zone are put in UTC. It may be None where `event` is given.
        every: "hour", "day", "week" or "month". By default, the longest of which there are seven.
        event: The attack or incident that each row belongs to, for the result's `events`.

    The other keywords are those of `confusion_matrix`.

    Example:
        >>> import unconfuse as uc
        >>> times = ["2024-01-30", "2024-01-31", "2024-02-01", "2024-02-02"]
        >>> result = uc.over_time([1, 1, 1, 1], [1, 1, 1, 0], times, every="month")
        >>> [(period.start.month, period.rates["recall"].value) for period in result.periods]
        [(1, 1.0), (2, 0.5)]
    """
    options = given(locals())
    options.pop("times", None)
    if times is None and event is None:
        raise InputError("times is None.", "Pass a column, or use uc.confusion_matrix.")
    details = {TIME: times, EVENT: event}
    keys = {ACTUAL: actual, PREDICTED: predicted}
    keys |= {key: column for key, column in details.items() if column is not None}
    return build_result(OverTime, keys, {}, options)
