"""Rounding times down before they are counted, so that a tally does not grow with the rows.

A time keeps its hour, and in a row of an event its second. Each keeps the form that it came in,
and one that is not recognised stays as it is: `tally/times.py` reads them or says what is wrong.
"""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from unconfuse.count.arrays.columns import label_coder
from unconfuse.count.arrays.encoders import Coded, Coder
from unconfuse.count.arrays.objects import library_of
from unconfuse.errors import InputError, quoted
from unconfuse.tally.arrays import Array, Bools, distinct
from unconfuse.tally.labels import Label, is_number, plain
from unconfuse.tally.times import ABSENT, EARLIEST, LATEST, TICKS, in_utc

HOUR = 3600
_SECONDS = r"(?::[0-5]\d(?:[.,]\d+)?)?"
_WHOLE_HOURS = r" ?(?:[AaPp][Mm]|Z|UTC|GMT|[+-]\d\d(?::?00)?)?"
#: For each step in seconds, a pattern and its replacement, which Python and DuckDB both take.
#: In a zone such as +05:30 an hour straddles two hours of UTC, so the minutes stay.
TEXT_ROUNDING = {
    HOUR: (
        rf"((?:[ T]|/\d{{4}}:)\d\d?)(?::[0-5]\d{_SECONDS}({_WHOLE_HOURS})"
        rf"|(:[0-5]\d){_SECONDS}( ?[+-]\d\d:?[1-5]\d))$",
        r"\1\3:00\2\4",
    ),
    1: (r"(:[0-5]\d:[0-5]\d)[.,]\d+", r"\1"),
}
_PATTERNS = {step: re.compile(pattern) for step, (pattern, _) in TEXT_ROUNDING.items()}
_NO_TIME = np.iinfo(np.int64).min


def time_coder(times: Any, events: Coder | None, na: Sequence[str]) -> Coder:
    """A coder for a flat column of times, given that of any column of events beside it."""
    steps: Any = HOUR if events is None else np.where(_in_events(events), 1, HOUR)
    values, has_zone = _as_array(times)
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return _of_datetimes(values, steps, has_zone)
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf" and not na:
        return label_coder(_rounded_numbers(values, steps), "time")
    labels: dict[Label, int] = {}
    rounded = map(partial(_rounded, na=na), values, np.broadcast_to(steps, len(values)).tolist())
    codes = (labels.setdefault(label, len(labels)) for label in rounded)
    return Coded(np.fromiter(codes, np.int32, len(values)), list(labels))


def _in_events(events: Coder) -> Bools:
    events = events.completed()
    ids = events.labels(np.arange(events.size)) if len(events.values) else []
    is_id = np.array([str(one).strip().lower() not in ABSENT for one in ids], bool)
    return is_id[events.codes(slice(0, len(events.values)))]


def _as_array(column: Any) -> tuple[Any, bool]:
    """A library's times as `datetime64`, in UTC if they have a zone; other values as they are."""
    kind = getattr(column, "type", None) or getattr(column, "dtype", None)
    kind = getattr(kind, "pyarrow_dtype", kind)
    has_zone = bool(getattr(kind, "tz", None) or getattr(kind, "time_zone", None))
    if str(kind).lower().startswith(("datetime", "timestamp")):
        if library_of(column) != "pandas":
            return np.asarray(column), has_zone
        column = getattr(column, "dt", column).tz_convert(None) if has_zone else column
        return np.asarray(column.astype("M8[us]")), has_zone
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        return column, False
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return getattr(column, method)(), False
    return column, False


def _of_datetimes(times: Array, steps: Any, has_zone: bool) -> Coded:
    seconds = times.astype("M8[s]", copy=False).view(np.int64)
    known = seconds != _NO_TIME
    unit = HOUR if np.ndim(steps) == 0 else 1
    ticks = seconds // steps * (steps // unit)
    low = int(ticks.min(where=known, initial=np.iinfo(np.int64).max)) if known.any() else 0
    ticks = np.where(known, ticks - low + 1, 0)
    codes, holders = distinct(ticks, int(ticks.max(initial=0)) + 1)
    moments = ((ticks[holders] + low - 1) * unit).astype("M8[s]")
    labels = np.where(known[holders], moments, np.datetime64("NaT")).tolist()
    # NumPy gives a number for a year that Python lacks, which must not pass for an epoch number.
    labels = [str(moments[at]) if type(one) is int else one for at, one in enumerate(labels)]
    if has_zone:
        labels = [one.replace(tzinfo=UTC) if type(one) is datetime else one for one in labels]
    return Coded(codes, labels)


def _rounded_numbers(numbers: Array, steps: Any) -> Array:
    """Epoch numbers of any unit as whole seconds."""
    rounded = numbers.astype(np.float64)
    for ticks in TICKS:
        fits = (rounded >= EARLIEST * ticks) & (rounded < LATEST * ticks)
        if fits.any():
            np.copyto(rounded, np.floor(rounded / (ticks * steps)) * steps, where=fits)
    return rounded


def _rounded(value: Any, step: int, na: Sequence[str]) -> Label:
    if not isinstance(value, str):
        value = plain(value)
    if na and str(value).strip() in na:
        return None
    if isinstance(value, str):
        value = _read_plainly(value)
    if isinstance(value, datetime):
        moment = in_utc(value) if value.tzinfo else value
        minute, second = (0, 0) if step == HOUR else (moment.minute, moment.second)
        return datetime(
            moment.year, moment.month, moment.day, moment.hour, minute, second, 0, moment.tzinfo
        )
    if isinstance(value, str):
        return _PATTERNS[step].sub(TEXT_ROUNDING[step][1], value)
    for ticks in TICKS if is_number(value) else ():
        if EARLIEST * ticks <= value < LATEST * ticks:
            return int(value // (ticks * step) * step)
    if not isinstance(value, Hashable):
        raise InputError(f"{quoted(value)} cannot be read as a time.", "Pass one for each row.")
    return value


def _read_plainly(text: str) -> datetime | float | str:
    """Text in the commonest forms as what it stands for, which is quicker to round."""
    with suppress(ValueError):
        if text[4:5] == "-":
            return datetime.fromisoformat(text)
        if text[:9].isdigit() and len(text) > 8:
            return float(text)
    return text.strip()
