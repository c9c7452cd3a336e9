"""Reading a key of times (dates as text, epoch numbers and date objects), and their periods.

Counting has only rounded the times down. What they mean is settled here, once for all rows.
"""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any, Literal

import numpy as np

from unconfuse.errors import Culprit, InputError, counted, option, quoted
from unconfuse.tally.arrays import Array, Bools, Floats, Ints
from unconfuse.tally.labels import Label
from unconfuse.tally.spelling import MISSING_AMONG_NUMBERS
from unconfuse.tally.tally import Key, Tally, detail_key
from unconfuse.tally.view import View

TIME = detail_key("time")
EVENT = detail_key("event")
#: What logs write, in lower case, for a row that has no time or belongs to no event.
ABSENT = frozenset({"", "-", "nat", *MISSING_AMONG_NUMBERS})

#: The seconds from 1970 to 1980 and to 2100. In that range a number's size gives its unit.
EARLIEST, LATEST = 315_532_800, 4_102_444_800
#: Seconds, milliseconds, microseconds and nanoseconds.
TICKS = (1, 10**3, 10**6, 10**9)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {name[:end]: at for at, name in enumerate(_MONTH_NAMES, 1) for end in (3, 4, None)}
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<year>\d{4})[-/](?P<month>\d\d)",
    r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{4})",
    r"(?:[a-z]{3}, )?(?P<day>\d\d?)[-/ ](?P<month>[a-z]+)[-/ ](?P<year>\d{4})",
    r"(?P<month>[a-z]+) (?P<day>\d\d?),? (?P<year>\d{4})",
)
_CLOCK = (
    r"(?:(?:,? +|[T:])(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
_AS_ISO = "Write the times year first, as in 2024-03-04 or 2024-03-04T15:30:00."
Every = Literal["hour", "day", "week", "month"]
HOURS = {"hour": 1, "day": 24, "week": 168}
#: By default a period is the longest of which there are this many.
_ENOUGH_PERIODS = 7


def read_times(key: Key, tally: Tally) -> Key:
    """The key with a `datetime` for each label, or None. Times with a zone are put in UTC."""
    missing = ABSENT | {text.strip().lower() for text in tally.declared.na}
    values: list[Any] = list(key.labels)
    if tally.declared.na or not {datetime, type(None)}.issuperset(map(type, values)):
        values = [_tidied(label, missing) for label in values]
    column = tally.origin.describe(TIME)
    times: list[Any] = [one if type(one) is datetime else _moment(one) for one in values]
    if written := {at: one for at, one in enumerate(times) if isinstance(one, re.Match)}:
        is_day_first = _is_day_first(list(written.values()), column)
        for at, match in written.items():
            times[at] = _of_parts(match, is_day_first)
    if bad := [at for at, one in enumerate(times) if one is None and values[at] is not None]:
        raise _unreadable(key, bad, tally)
    _refuse_packed_hours(values, column)
    zones = {one.tzinfo for one in times if one}
    if None in zones and len(zones) > 1:
        raise InputError(
            f"Some times in {column} have a time zone and some have none, so their order is not "
            "known. Epoch numbers are in UTC.",
            "Give every time its zone, as in 2024-03-04T15:30:00+01:00, or give none.",
        )
    if zones - {None, UTC}:
        times = [one and in_utc(one) for one in times]
    return Key(key.labels, key.codes).relabelled(times)


def in_utc(moment: datetime) -> datetime:
    """A time that has a zone, in UTC. At either end of the calendar it keeps its clock."""
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        return moment.replace(tzinfo=UTC)


def _tidied(label: Label, missing: frozenset[str]) -> Any:
    text = str(label).strip()
    if text.lower() in missing:
        return None
    return label if isinstance(label, date) else text


def _moment(value: Any) -> datetime | re.Match[str] | None:
    """A time, or the parts of one that is not in ISO 8601's form, or None."""
    if isinstance(value, datetime):
        return datetime.combine(value.date(), value.timetz())
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if value is None:
        return None
    text = str(value)
    try:
        # Python would read the digits of an epoch number as a date and a time of day.
        if len(text) == 8 or not text[:9].replace(".", "").isdigit():
            return datetime.fromisoformat(text)
        number = float(text)
    except ValueError:
        matches = (re.fullmatch(form + _CLOCK, text, re.I | re.A) for form in _DATES)
        return next(filter(None, matches), None)
    for ticks in TICKS:
        if EARLIEST <= number / ticks < LATEST:
            return EPOCH + timedelta(seconds=number / ticks)
    return None


def _is_day_first(matches: Sequence[re.Match[str]], column: str) -> bool:
    """Only a number above 12 tells a day from a month."""
    open_ = [match for match in matches if "first" in match.re.groupindex]
    days, months = (
        min((one[0] for one in open_ if int(one[side]) > 12), default=None)
        for side in ("first", "second")
    )
    if days and months:
        raise InputError(
            f"In {column}, {quoted(days)} has the day first and {quoted(months)} the month.",
            _AS_ISO,
        )
    unequal = [one[0] for one in open_ if int(one["first"]) != int(one["second"])]
    if unequal and not (days or months):
        raise InputError(
            f"The dates in {column}, such as {quoted(min(unequal))}, may have the day first or "
            "the month first, and no row settles which.",
            _AS_ISO,
        )
    return bool(days)


def _of_parts(match: re.Match[str], is_day_first: bool) -> datetime | None:
    parts = match.groupdict("")
    day, month = parts.get("day", "1"), parts.get("month", "")
    if "first" in parts:
        day, month = match.group("first", "second")[:: 1 if is_day_first else -1]
    hour, zone = int(parts["hour"] or 0), parts["zone"]
    if parts["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    try:
        return datetime.fromisoformat(
            f"{parts['year']}-{int(_MONTHS.get(month.lower(), month)):02}-{int(day):02}"
            f"T{hour:02}:{parts['rest'] or '00'}{'Z' if zone.isalpha() else zone}"
        )
    except ValueError:
        return None


def _unreadable(key: Key, bad: Sequence[int], tally: Tally) -> InputError:
    labels = tuple(key.labels[at] for at in bad)
    rows, example = int(tally.measures.rows[np.isin(key.codes, bad)].sum()), min(map(str, labels))
    remedy = _AS_ISO + (
        " A number is read as seconds, milliseconds, microseconds or nanoseconds since 1970 only "
        "where that gives a year from 1980 to 2099."
        if re.fullmatch(r"[-+.\de]+", example)
        else ""
    )
    if len(labels) == 1:
        remedy += f" If it means that the time is not known, pass {option('na', example)}."
    return InputError(
        f"{counted(rows, 'value')} of {tally.origin.describe(TIME)} cannot be read as a time, "
        f"such as {quoted(example)}.",
        remedy,
        Culprit(TIME, labels),
    )


def _refuse_packed_hours(values: Sequence[Any], column: str) -> None:
    """2024030415 is an hour of March 2024, and as seconds since 1970 a moment in 2034."""
    known = [value for value in values if value is not None]
    # Counting has rounded such a number down by less than 3,600.
    packed = (re.fullmatch(r"(19[7-9]|20\d)\d(0\d|1[0-2])\d{4}(\.0)?", str(one)) for one in known)
    if known and all(packed):
        raise InputError(
            f"The numbers in {column} may be seconds since 1970, or a year, month, day and hour "
            "written together.",
            _AS_ISO,
        )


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
    # Weeks start on Monday, and the epoch was a Thursday.
    shift = 72 if every == "week" else 0
    return hours - (hours + shift) % HOURS[every]
