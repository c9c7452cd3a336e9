"""The hours, days, weeks and months that a view's cells fall in. Weeks start on Monday."""

from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np

from unconfuse.tally.arrays import Array, Bools, Floats, Ints
from unconfuse.tally.times import EPOCH
from unconfuse.tally.view import View

Every = Literal["hour", "day", "week", "month"]
HOURS = {"hour": 1, "day": 24, "week": 168}
#: By default a period is the longest of which there are this many.
_ENOUGH_PERIODS = 7


class Clock:
    """The time of each cell of a view."""

    def __init__(self, view: View) -> None:
        key = view.details["time"]
        times: list[Any] = list(key.labels)
        self.is_utc = any(one and one.tzinfo for one in times)
        epoch = EPOCH if self.is_utc else EPOCH.replace(tzinfo=None)
        by_label = np.array([(one - epoch).total_seconds() if one else np.nan for one in times])
        #: Since 1970, and NaN where a cell has no time.
        self.seconds: Floats = by_label[key.codes]
        self.is_known: Bools = ~np.isnan(self.seconds)
        #: Since 1970, of the cells that have a time.
        self.hours: Ints = np.floor(self.seconds[self.is_known] / 3600).astype(np.int64)
        # A group has the labels of all the rows, so that all groups get the same periods.
        self._all_hours = np.floor(by_label[~np.isnan(by_label)] / 3600).astype(np.int64)
        self.has_only_dates = not (by_label % 86400 > 0).any()

    def usual_period(self) -> Every:
        """The longest period of which there are enough to show a course."""
        longest_first: tuple[Every, ...] = ("month", "week", "day")
        for every in longest_first:
            if len(np.unique(period_starts(self._all_hours, every))) >= _ENOUGH_PERIODS:
                return every
        return "day" if self.has_only_dates else "hour"

    def days(self) -> float:
        """The days that have rows, less the hours before the first row and after the last."""
        if not len(self.hours):
            return 0.0
        whole = len(np.unique(self.hours // 24))
        unseen = 0 if self.has_only_dates else self.hours.min() % 24 + 23 - self.hours.max() % 24
        return float(whole - unseen / 24)

    def moments(self, hours: Ints) -> list[datetime]:
        """Hours since 1970 as times, which are in UTC if the rows' times had a zone."""
        moments: list[datetime] = hours.astype("M8[h]").tolist()
        return [one.replace(tzinfo=UTC) for one in moments] if self.is_utc else moments


def period_starts(hours: Ints, every: Every) -> Ints:
    """The first hour of each hour's period."""
    if every == "month":
        starts: Array = hours.astype("M8[h]").astype("M8[M]").astype("M8[h]")
        return starts.view(np.int64)
    # 1970 began on a Thursday.
    shift = 72 if every == "week" else 0
    return hours - (hours + shift) % HOURS[every]
