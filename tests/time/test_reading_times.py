"""Times in every form give the same periods, from a file, an array or a frame."""

from datetime import UTC, date, datetime, timedelta, timezone

import duckdb
import numpy as np
import pytest
from support import need

import unconfuse as uc

# Two lie within a second of midnight, on either side.
MOMENTS = [
    datetime(2024, 3, 4, 0, 0, 0),
    datetime(2024, 3, 4, 12, 30, 15),
    datetime(2024, 3, 4, 23, 59, 59),
    datetime(2024, 3, 5, 0, 0, 0),
    datetime(2024, 3, 25, 9, 5, 0),
]
ACTUAL, PREDICTED = [1, 0, 1, 1, 0], [1, 0, 0, 1, 1]
DAYS = [("2024-03-04", 3), ("2024-03-05", 1), ("2024-03-25", 1)]
HOURS = [(one.isoformat()[:13], 1) for one in MOMENTS]


def in_zone(hours):
    zone = timezone(timedelta(hours=hours))
    return lambda one: one.replace(tzinfo=UTC).astimezone(zone).isoformat()


def epoch(ticks, kind=int):
    return lambda one: kind(int(one.replace(tzinfo=UTC).timestamp()) * ticks)


def written(form):
    return lambda one: one.strftime(form)


FORMS = {
    "iso": datetime.isoformat,
    "fractions": written("%Y-%m-%d %H:%M:%S.999999"),
    "minutes": written("%Y-%m-%d %H:%M"),
    "basic": written("%Y%m%dT%H%M%S"),
    "z": written("%Y-%m-%dT%H:%M:%SZ"),
    "utc": written("%Y-%m-%d %H:%M:%S UTC"),
    "new york": in_zone(-5),
    "delhi": in_zone(5.5),
    "kathmandu": in_zone(5.75),
    "slashes": written("%Y/%m/%d %H:%M:%S"),
    "day first": written("%d.%m.%Y %H:%M"),
    "month first": written("%m/%d/%Y %I:%M:%S %p"),
    "month's name": written("%b %d, %Y %H:%M"),
    "web log": written("%d/%b/%Y:%H:%M:%S +0000"),
    "mail": written("%a, %d %b %Y %H:%M:%S GMT"),
    "seconds": epoch(1),
    "seconds with fractions": lambda one: epoch(1)(one) + 0.75,
    "milliseconds": epoch(10**3),
    "microseconds": epoch(10**6, float),
    "nanoseconds": epoch(10**9),
}


def sizes(result, length=13):
    return [(period.start.isoformat()[:length], period.n) for period in result.periods]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_hours(form, csv_file):
    times = list(map(FORMS[form], MOMENTS))
    path = csv_file(actual=ACTUAL, predicted=PREDICTED, at=times)
    assert sizes(uc.read(path, time="at", every="hour")) == HOURS
    for column in (times, np.array(times)):
        assert sizes(uc.over_time(ACTUAL, PREDICTED, column, every="hour")) == HOURS


def test_typed_columns(tmp_path):
    pandas, polars, arrow = need("pandas"), need("polars"), need("pyarrow")
    zoned = pandas.Series(MOMENTS).dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata")
    naive = MOMENTS, np.array(MOMENTS, "M8[ns]"), pandas.Series(MOMENTS), polars.Series(MOMENTS)
    aware = (
        *(zoned, list(zoned), pandas.DatetimeIndex(zoned), polars.from_pandas(zoned)),
        *(arrow.array(zoned), zoned.astype(pandas.ArrowDtype(arrow.array(zoned).type))),
    )
    for columns, zone in ((naive, None), (aware, UTC)):
        for column in columns:
            result = uc.over_time(ACTUAL, PREDICTED, column, every="hour")
            assert (sizes(result), result.periods[0].start.tzinfo) == (HOURS, zone)
    for column in (
        zoned,
        pandas.Series(MOMENTS),
        [one.date() for one in MOMENTS],
        list(map(epoch(1000), MOMENTS)),
    ):
        frame = pandas.DataFrame({"actual": ACTUAL, "predicted": PREDICTED, "at": column})
        frame.to_parquet(path := tmp_path / "rows.parquet")
        lazy = polars.from_pandas(frame).lazy()
        for data in (frame, path, duckdb.from_df(frame), lazy):
            result = uc.over_time("actual", "predicted", "at", data=data, every="day")
            assert sizes(result, 10) == DAYS


def test_weeks_start_on_monday_and_months_on_the_first():
    days = [date(2023, 12, 31), date(2024, 1, 1), date(2024, 1, 7), date(2024, 1, 8), "2024-02"]
    weeks = [("2023-12-25", 1), ("2024-01-01", 2), ("2024-01-08", 1), ("2024-01-29", 1)]
    months = [("2023-12-01", 1), ("2024-01-01", 3), ("2024-02-01", 1)]
    assert sizes(uc.over_time(ACTUAL, PREDICTED, days, every="week"), 10) == weeks
    assert sizes(uc.over_time(ACTUAL, PREDICTED, days, every="month"), 10) == months


@pytest.mark.parametrize(
    ("days", "every"), [(2, "hour"), (7, "day"), (30, "day"), (90, "week"), (400, "month")]
)
def test_the_usual_period(days, every):
    times = np.datetime64("2024-01-01T00") + np.arange(days * 24)
    labels = np.arange(len(times)) % 2
    assert uc.over_time(labels, labels, times).report().to_dict()["time"]["every"] == every


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["03/04/2024", "05/04/2024"], "may have the day first or the month first"),
        (["13/04/2024", "04/13/2024"], "'13/04/2024' has the day first"),
        (["03/04/24", "25/04/24"], "cannot be read as a time"),
        (["2024-02-30", "2024-03-01"], "such as '2024-02-30'"),
        (["2024-03-01T10:61:00", "2024-03-01"], "such as '2024-03-01T10:61:00'"),
        (["yesterday", "2024-03-01"], "such as 'yesterday'"),
        (["10:30", "11:30"], "cannot be read as a time"),
        ([0, 86400], "from 1980 to 2099"),
        ([45355, 45356], "from 1980 to 2099"),
        ([202403041530, 202403051530], "from 1980 to 2099"),
        ([2024030415, 2024030515], "a year, month, day and hour"),
        (["2024-03-01T10:00:00Z", "2024-03-01T10:00:00"], "some have none"),
        (["", "NA"], "No row has a time"),
    ],
)
def test_what_is_no_clear_time_stops_the_run(times, cause, command, csv_file):
    run = command("report", csv_file(actual=[0, 1], predicted=[0, 1], at=times), "--time", "at")
    assert run.status == 2
    assert cause in run.prose
    with pytest.raises(uc.InputError, match=cause):
        uc.over_time([0, 1], [0, 1], times).report()


def test_values_beyond_the_calendar():
    for times in ([{"at": 1}, {"at": 2}], np.array(["20000-01-01", "20001-01-01"], "M8[D]")):
        with pytest.raises(uc.InputError, match="cannot be read as a time"):
            uc.over_time([0, 1], [0, 1], times)
    result = uc.over_time([0, 1], [0, 1], ["0001-01-01T00:00:00+05:00", "2024-01-01T00:00:00Z"])
    assert [period.start.year for period in result.periods] == [1, 2024]


def test_one_late_row_of_another_file_settles_the_order_of_day_and_month(csv_file):
    many = csv_file("a.csv", actual=[1] * 3000, predicted=[1] * 3000, at=["03/04/2024"] * 3000)
    for late, month in (("13/04/2024", "2024-04"), ("03/13/2024", "2024-03")):
        one = csv_file("b.csv", actual=[0], predicted=[0], at=[late])
        assert sizes(uc.read([many, one], time="at", every="month"), 7) == [(month, 3001)]


def test_rows_with_no_time_are_judged_but_are_in_no_period(command, csv_file):
    times = ["2024-03-04", "", "NaT", "unknown", "2024-03-05"]
    path = csv_file(actual=ACTUAL, predicted=PREDICTED, at=times)
    refusal = command("report", path, "--time", "at").prose
    assert "--na unknown" in refusal
    assert "line 5" in refusal
    arguments = "report", path, "--time", "at", "--na", "unknown"
    report = command(*arguments, "--format", "json").json
    assert (report["n"], report["time"]["untimed"]) == (5, 3)
    assert [period["n"] for period in report["periods"]] == [1, 1]
    assert "for want of a time: 3 rows" in command(*arguments).prose
    typed = np.array(["2024-03-04", "NaT", "NaT", "NaT", "2024-03-05"], "M8[s]")
    assert uc.over_time(ACTUAL, PREDICTED, typed).report().to_dict()["periods"] == report["periods"]


@pytest.mark.parametrize("form", ["iso", "new york", "month first", "milliseconds"])
def test_the_tally_does_not_grow_with_the_rows(form, csv_file, tmp_path):
    saved = []
    for rows in (96, 4800):
        times = [FORMS[form](MOMENTS[-1] + timedelta(days=at / rows)) for at in range(rows)]
        labels = [0, 1] * (rows // 2)
        path = csv_file(actual=labels, predicted=labels, at=times)
        for result in (uc.read(path, time="at"), uc.over_time(labels, labels, times)):
            result.save(tmp_path / "saved.json")
            saved.append((tmp_path / "saved.json").stat().st_size)
    assert max(saved) < 2 * min(saved)


def test_saved_results_add_and_take_another_period(command, csv_file, tmp_path):
    times = list(map(datetime.isoformat, MOMENTS))
    whole = uc.over_time(ACTUAL, PREDICTED, MOMENTS, every="day")
    first = csv_file(actual=ACTUAL[:2], predicted=PREDICTED[:2], at=times[:2])
    command("report", first, "--time", "at", "--every", "day", "--save", tmp_path / "a.json")
    uc.over_time(ACTUAL[2:], PREDICTED[2:], MOMENTS[2:]).save(tmp_path / "b.json")
    paths = tmp_path / "a.json", tmp_path / "b.json"
    assert sizes(uc.read(paths), 10) == sizes(whole, 10) == DAYS
    assert uc.load(paths[0]) + uc.load(paths[1]) == whole
    report = command("report", *paths, "--every", "month", "--format", "json").json
    assert [(one["start"], one["n"]) for one in report["periods"]] == [("2024-03-01", 5)]


def test_a_saved_result_without_times_says_so(command, tmp_path):
    uc.confusion_matrix(ACTUAL, PREDICTED).save(path := tmp_path / "plain.json")
    for flags in (["--time", "at"], ["--every", "day"], ["--event", "attack"]):
        assert command("report", path, *flags).status == 2
