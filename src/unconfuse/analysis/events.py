"""Events, such as attacks, that span several rows. One flagged row catches its event."""

from typing import NamedTuple

import numpy as np

from unconfuse.analysis.analysis import Analysis, needs_predictions
from unconfuse.errors import InputError, option_name
from unconfuse.intervals.estimate import NAN, Estimate
from unconfuse.intervals.reasons import without
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Bools, Codes, Floats, combine, distinct, sum_by
from unconfuse.tally.spelling import read_groups
from unconfuse.tally.tally import PREDICTED, Key, Measures
from unconfuse.tally.times import ABSENT, Clock
from unconfuse.tally.view import View


class Events(NamedTuple):
    """An event is the positive rows that share an id."""

    n: int
    caught: int
    recall: Estimate
    #: The median over the caught events, in seconds from the first row to the first flagged one.
    time_to_detect: Estimate
    #: The positive rows that have no id, and so are in no event.
    rows_outside: int


def events_of(analysis: Analysis) -> Events:
    """How many events the model catches, and how soon."""
    view, name = analysis.labelled, option_name("event")
    if not analysis.has_predictions:
        raise needs_predictions(name)
    positive = analysis.classes.need_positive(name)
    if analysis.is_weighted:
        raise InputError(
            f"{name} needs every row of an event, and weights say that the rows are a sample.",
            f"Leave out {option_name('weights')}.",
        )
    key = read_groups(view.details["event"], view.tally)
    is_id = np.array([str(one).strip().lower() not in ABSENT for one in key.labels], bool)
    is_positive = view.actual == positive
    inside = is_positive & is_id[key.codes]
    outside = int(view.measures.rows[is_positive & ~inside].sum())
    view = view.take(inside)
    event, holders = distinct(key.codes[inside], len(key.labels))
    flagged = view.predicted[PREDICTED] == positive
    caught = np.bincount(event[flagged], minlength=len(holders)) > 0
    if not len(holders):
        nothing = without(NAN, "no positive row belongs to an event")
        return Events(0, 0, nothing, nothing, outside)
    by_event = Analysis(_row_for_each(view, event, holders, caught), analysis.settings)
    recall = by_event.estimate(Query.parse("recall").at(positive))
    delay = _time_to_detect(view, event, flagged, analysis.settings.confidence.level)
    return Events(len(holders), int(caught.sum()), recall, delay, outside)


def _row_for_each(view: View, event: Codes, holders: Codes, caught: Bools) -> View:
    positive, size = view.classes.need_positive("An event"), len(holders)
    cluster = None
    if view.cluster and not view.has_stretches:
        # An event that spans several clusters is one of its own.
        known = len(view.cluster.labels)
        pairs = distinct(*combine([event, view.cluster.codes], [size, known]))[1]
        spans = sum_by(event[pairs], np.ones(len(pairs)), size) > 1
        codes = np.where(spans, known + np.arange(size), view.cluster.codes[holders])
        cluster = Key(range(known + size), codes).pruned()
    predicted = {PREDICTED: np.where(caught, positive, 1 - positive)}
    measures = Measures(np.ones(size, np.int64))
    return View(
        view.classes, np.full(size, positive), predicted, measures, view.tally, cluster=cluster
    )


def _time_to_detect(view: View, event: Codes, flagged: Bools, level: float) -> Estimate:
    if "time" not in view.details:
        return without(NAN, f"the rows have no times; name them with {option_name('time')}")
    if not flagged.any():
        return without(NAN, "no event is caught")
    seconds, size = Clock(view).seconds, int(event.max()) + 1
    start, alarm = np.full((2, size), np.inf)
    with np.errstate(invalid="ignore"):
        # A row with no time leaves its event's delay unknown.
        np.minimum.at(start, event, seconds)
        np.minimum.at(alarm, event[flagged], seconds[flagged])
    delays = alarm - start
    delays = np.sort(delays[np.isfinite(delays)])
    if not len(delays):
        return without(NAN, "every caught event has a row with no time")
    return _median(delays, level)


def _median(ordered: Floats, level: float) -> Estimate:
    """With the interval between two order statistics, which assumes no distribution."""
    from scipy.special import bdtr

    size, value = len(ordered), float(np.median(ordered))
    rank = np.count_nonzero(bdtr(np.arange(size // 2), size, 0.5) <= (1 - level) / 2)
    if not rank:
        return without(value, "too few events are caught")
    return Estimate(value, ordered[rank - 1], ordered[-rank], "order-statistics")
