"""Each period's figures, and the changes between them."""

import csv
import io
from datetime import datetime

import numpy as np
import pytest
from sklearn import metrics
from support import data_file, need

import unconfuse as uc
from benchmarks.coverage.changes import CHANGING, STABLE, Stream, judged, rows_of

FALL = Stream("fall", 140, 60, later_misses=0.6)
#: The first day of its second half, which is a Monday.
MIDDLE = datetime(2024, 3, 11)


@pytest.fixture(scope="module")
def fall():
    return rows_of(FALL, np.random.default_rng(0))


@pytest.fixture
def fall_file(fall, csv_file):
    actual, predicted, times = fall
    random = np.random.default_rng(1)
    return csv_file(
        actual=actual * 1,
        predicted=predicted * 1,
        steady=(actual ^ (random.random(len(actual)) < 0.1)) * 1,
        risk=((predicted + random.random(len(actual))) / 2).round(3),
        at=times,
        site=random.choice(["north", "south"], len(actual)),
        host=random.integers(0, 50, len(actual)),
        share=random.integers(1, 4, len(actual)),
    )


def test_each_period_has_the_figures_of_its_own_rows(fall):
    actual, predicted, times = fall
    weights = np.random.default_rng(2).random(len(actual))
    result = uc.over_time(actual, predicted, times, every="month", weights=weights)
    mccs = result.rates("mcc")
    assert len(result.periods) == 5
    for period in result.periods:
        own = times.astype("M8[M]") == np.datetime64(period.start, "M")
        rows = {"y_true": actual[own], "y_pred": predicted[own], "sample_weight": weights[own]}
        assert period.n == own.sum()
        assert mccs[period.start].value == pytest.approx(metrics.matthews_corrcoef(**rows))
        for name in ("accuracy", "recall", "precision", "f1"):
            value, low, high, _ = period.rates[name]
            assert low < value == pytest.approx(getattr(metrics, f"{name}_score")(**rows))
            assert value < high


def test_a_fall_is_dated_and_measured(fall):
    actual, predicted, times = fall
    result = uc.over_time(*fall, every="week")
    (change,) = (one for one in result.changes if one.metric == "recall")
    late = times >= np.datetime64(MIDDLE)
    assert (change.start, change.cause) == (MIDDLE, "model")
    assert change.before == pytest.approx(predicted[actual & ~late].mean())
    assert change.after == pytest.approx(predicted[actual & late].mean())
    (text,) = (one.text for one in result.report().findings if one.code == "model_change")
    assert "2024-03-11" in text
    assert f"recall fell from {change.before:.3f} to {change.after:.3f}" in text


@pytest.mark.parametrize("every", ["hour", "day", "week", "month"])
def test_a_change_inside_a_period_or_a_block_is_one_change(every):
    stream = Stream("late", 365, 200, later_misses=0.6, during=(0.625, 1))
    changes = uc.over_time(*rows_of(stream, np.random.default_rng(0)), every=every).changes
    (start,) = (one.start for one in changes if one.metric == "recall")
    reach = {"hour": 1, "day": 1, "week": 7, "month": 31}[every]
    assert abs(start - datetime(2024, 8, 16, 3)).total_seconds() <= reach * 86400


def test_a_perfect_model_that_breaks():
    times = np.datetime64("2024-01-01") + np.arange(2000) // 100
    actual = np.arange(2000) % 2
    changes = uc.over_time(actual, actual * (np.arange(2000) < 1000), times).changes
    assert (datetime(2024, 1, 11), "recall", 1, 0, "model") in changes


def test_a_step_in_the_prevalence_is_no_change_in_the_model():
    # Each day repeats the same 100 positive and 100 negative answers, in other numbers.
    cells = np.array([[1, 1, 60], [1, 0, 40], [0, 1, 5], [0, 0, 95]] * 30)
    day = np.arange(30).repeat(4)
    counts = cells[:, 2] * np.where((cells[:, 0] == 1) == (day >= 20), 9, 1)
    result = uc.over_time(*cells.T[:2], np.datetime64("2024-01-01") + day, counts=counts)
    assert {(one.start.day, one.cause) for one in result.changes} == {(21, "prevalence")}
    steps = {one.metric: (one.before, one.after) for one in result.changes}
    assert steps["prevalence"] == pytest.approx((0.1, 0.9))
    assert steps["accuracy"] == pytest.approx((0.915, 0.635))
    (text,) = (one.text for one in result.report().findings if one.code.endswith("_change"))
    assert "Only the prevalence moved" in text


def test_one_class_of_many_that_fails_is_named():
    random = np.random.default_rng(0)
    day = np.arange(12_000) // 200
    actual = random.choice(["cat", "dog", "emu", "fox"], len(day))
    is_wrong = random.random(len(day)) < np.where((actual == "emu") & (day >= 28), 0.6, 0.1)
    predicted = np.where(is_wrong, np.where(actual == "cat", "dog", "cat"), actual)
    result = uc.over_time(actual, predicted, np.datetime64("2024-01-01") + day)
    assert (datetime(2024, 1, 29), "recall[emu]") in [one[:2] for one in result.changes]
    assert "recall of emu fell" in " ".join(str(result).split())


def test_hosts_that_come_and_go_are_no_change_once_they_are_clusters():
    # Six hosts each send twenty days of rows, and the later three happen to be harder.
    random, day = np.random.default_rng(0), np.arange(40).repeat(300)
    host = day // 20 * 3 + np.arange(len(day)) % 3
    actual = random.random(len(day)) < 0.5
    wrong = random.random(len(day)) < np.array([0.05, 0.3, 0.1, 0.35, 0.15, 0.4])[host]
    columns = actual, actual ^ wrong, np.datetime64("2024-01-01") + day
    assert any(one.cause == "model" for one in uc.over_time(*columns).changes)
    assert not any(one.cause == "model" for one in uc.over_time(*columns, clusters=host).changes)


def test_elec2_falls_and_recovers(command):
    path = data_file("analysis/elec2_predictions.csv")
    report = command("report", path, "--time", "timestamp", "--positive", "UP", "--format", "json")
    periods, changes = report.json["periods"], report.json["changes"]
    assert (len(periods), sum(one["n"] for one in periods)) == (26, 36_768)
    fall, recovery = (one for one in changes if one["metric"] == "accuracy")
    assert (fall["start"], recovery["start"]) == ("1997-06-01", "1998-05-01")
    assert (fall["before"], fall["after"]) == pytest.approx((0.81, 0.64), abs=0.01)
    assert recovery["after"] > 0.78
    rates = [(one["rates"]["accuracy"], one["n"]) for one in periods]
    widths = [
        (rate["high"] - rate["low"]) / (3.92 * (rate["value"] * (1 - rate["value"]) / rows) ** 0.5)
        for rate, rows in rates
    ]
    assert 2.5 < np.median(widths) < 4.5


@pytest.mark.parametrize("kind", ["independent rows", "runs of 20", "days that differ", "drifting"])
def test_stable_series_seldom_get_a_finding(kind):
    stream = next(one for one in STABLE if one.name.startswith(kind))
    false, covered, _ = judged(stream._replace(days=91), samples=50)
    # At a true rate of 2%, more than 5 of 50 has a chance of 1 in 2,000.
    assert false <= 0.1
    assert covered >= 0.9


def test_a_clear_change_is_found():
    stream = next(one for one in CHANGING if one.name == "recall 0.8 to 0.6, days that differ")
    assert judged(stream, samples=20)[0] >= 0.8


def test_periods_that_lack_a_class_or_rows(command, csv_file):
    times = ["2024-01-01", "2024-01-01", "2024-01-02", "2024-01-05"]
    path = csv_file(actual=[1, 0, 0, 1], predicted=[1, 0, 0, 0], at=times)
    report = command("report", path, "--time", "at", "--format", "json").json
    assert [one["rates"]["recall"]["value"] for one in report["periods"]] == [1, None, 0]
    assert report["periods"][1]["rates"]["recall"]["reason"]
    assert report["changes"] == []
    text = command("report", path, "--time", "at", "--metrics", "all").prose
    assert "no rows for 2 days" in text
    assert "too little time to look for changes" in text


def test_a_long_series_stays_short_in_text(command, fall_file):
    text = command("report", fall_file, "--time", "at", "--every", "hour").out
    assert "By hour: the last 10 of 3,360" in text
    assert len(text.splitlines()) < 110
    assert max(len(line) for line in text.splitlines() if "rows.csv" not in line) <= 80


def test_a_long_series_names_its_worst_period():
    stream = Stream("outage", 200, 100, later_misses=0.95, during=(0.5, 0.505))
    result = uc.over_time(*rows_of(stream, np.random.default_rng(0)), every="day")
    assert "accuracy, is 2024-04-10" in " ".join(str(result).split())


def test_a_slow_decline_is_found():
    random, day = np.random.default_rng(0), np.arange(180).repeat(200)
    actual = random.random(len(day)) < 0.5
    predicted = actual ^ (random.random(len(day)) < 0.1 + day / 900)
    changes = uc.over_time(actual, predicted, np.datetime64("2024-01-01") + day).changes
    steps = [one.after - one.before for one in changes if one.metric == "accuracy"]
    assert steps
    assert max(steps) < 0


def test_every_format_has_the_periods_and_the_changes(fall, tmp_path):
    need("matplotlib")
    report = uc.over_time(*fall, every="week").report()
    for text in (report.to_markdown(), report.to_latex(), report.to_html()):
        assert "By week" in text
        assert "2024-03-11" in text
    assert "A change" in report.to_html()
    rows = list(csv.DictReader(io.StringIO(report.to_csv())))
    assert sum(row["section"] == "periods" and row["metric"] == "recall" for row in rows) == 20
    assert any(row["section"] == "changes" and row["name"] == "2024-03-11 recall" for row in rows)
    report.save(tmp_path / "time.svg", plot="time")
    assert "2024-0" in (tmp_path / "time.svg").read_text()


@pytest.mark.parametrize(
    "flags",
    [
        ["--weight", "share"],
        ["--cluster", "host"],
        ["--by", "site"],
        ["--score", "risk", "--threshold", "0.5", "--metrics", "roc_auc,mcc"],
        ["--cost-fn", "5", "--cost-fp", "1", "--interval", "exact"],
    ],
)
def test_other_options_apply_to_the_periods(flags, command, fall_file):
    arguments = "report", fall_file, "--time", "at", *flags
    report = command(*arguments, "--format", "json").json
    text = command(*arguments, "--methods").prose
    assert "In the week of 2024-03-11" in text
    assert "segment neighbourhood search" in text
    for part in (report, *report.get("groups", ())):
        assert sum(one["n"] for one in part["periods"]) == part["n"]
        assert any(one["metric"] == "recall" for one in part["changes"])
    rates = report["periods"][0]["rates"]
    if "--metrics" in flags:
        assert rates["roc_auc"]["low"] < rates["roc_auc"]["value"] < rates["roc_auc"]["high"]
        assert any(one["metric"] == "mcc" for one in report["changes"])
    if "--cost-fn" in flags:
        assert "expected_cost" in rates
        assert rates["recall"]["method"] in ("exact", "quasi-binomial")


def test_a_comparison_says_which_model_changed(command, fall_file):
    arguments = "compare", fall_file, "--predicted", "predicted", "--predicted", "steady"
    text = command(*arguments, "--time", "at").prose
    assert "predicted: In the week of 2024-03-11" in text
    assert "Accuracy by week" in text
    fallen, steady = command(*arguments, "--time", "at", "--format", "json").json["models"]
    assert len(fallen["periods"]) == len(steady["periods"]) == 20
    assert not any(one["cause"] == "model" for one in steady["changes"])
    assert command(*arguments, "--time", "at", "--format", "html").status == 0


def test_what_periods_cannot_use_is_refused(command, fall_file, csv_file):
    assert "--time" in command("report", fall_file, "--every", "day").err
    scores = csv_file("scores.csv", actual=[0, 1], marker=[3, 9], at=["2024-01-01"] * 2)
    run = command("report", scores, "--score", "marker", "--time", "at")
    assert (run.status, "--threshold" in run.prose) == (2, True)
