"""What a security team asks: alarms a day, a budget of them, and the attacks that are caught."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint
from support import data_file

import unconfuse as uc

START = datetime(2024, 5, 1)


@pytest.fixture
def traffic(csv_file):
    """Ten days, each of 240 normal rows that score 0 to 239, and 24 attacks."""
    day = [(0, risk, risk / 240) for risk in range(240)]
    day += [(1, 200.5 + 2 * at, at / 24) for at in range(24)]
    rows = [(*row[:2], START + timedelta(days=at + row[2])) for at in range(10) for row in day]
    actual, risk, times = zip(*rows, strict=True)
    return csv_file(actual=actual, risk=risk, at=times)


def test_alarms_a_day(command, traffic):
    arguments = "report", traffic, "--score", "risk", "--threshold", 230, "--time", "at"
    report = command(*arguments, "--format", "json").json
    assert report["time"]["days"] == 10
    assert (report["time"]["alarms_per_day"], report["time"]["false_alarms_per_day"]) == (19, 10)
    assert {(one["alarms"], one["false_alarms"]) for one in report["periods"]} == {(19, 10)}
    assert "19 alarms a day, 10 of them false" in command(*arguments).prose


def test_part_of_a_day_is_no_whole_day():
    times = [START + timedelta(hours=9, minutes=at) for at in range(360)]
    report = uc.over_time([0, 1] * 180, [1] * 360, times).report().to_dict()
    assert report["time"]["false_alarms_per_day"] == pytest.approx(180 * 4)


@pytest.mark.parametrize("budget", ["24/day", "1/hour", "168/week"])
def test_a_budget_of_false_alarms_for_each_day(budget, command, traffic):
    arguments = "threshold", traffic, "--score", "risk", "--time", "at", "--max-false-alarms"
    report = command(*arguments, budget, "--format", "json").json
    # The normal rows from 216 up are 24 a day, and the lowest attack among them scores 216.5.
    assert report["threshold"] == 216.5
    assert report["time"]["false_alarms_per_day"] == 23
    sweep = uc.read(traffic, score="risk", time="at")
    assert sweep.choose(max_false_alarms=budget).threshold == 216.5


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (["24/day"], "--time"),
        (["24", "--time", "at"], "--max-false-alarms 24/day"),
        (["24/fortnight", "--time", "at"], "such as 100/day"),
        (["24/day", "--time", "at", "--prevalence", "0.01"], "--volume"),
    ],
)
def test_a_budget_that_lacks_something(flags, remedy, command, traffic):
    run = command("threshold", traffic, "--score", "risk", "--max-false-alarms", *flags)
    assert (run.status, remedy in run.prose) == (2, True)


def test_one_large_attack_hides_nine_that_are_missed(command):
    arguments = "report", data_file("analysis/events.csv"), "--event", "incident", "--count", "n"
    report = command(*arguments, "--interval", "wilson", "--format", "json").json
    events = report["events"]
    assert (events["n"], events["caught"], events["recall"]["value"]) == (10, 1, 0.1)
    ends = events["recall"]["low"], events["recall"]["high"]
    assert ends == pytest.approx(proportion_confint(1, 10, method="wilson"))
    assert events["time_to_detect"]["value"] is None
    assert "Recall by row is 0.990, but the model catches 1 of 10" in command(*arguments).prose


def test_the_time_to_detect(command, csv_file):
    # Attack k is first flagged after 10 k seconds. One is missed, though its host raises an alarm.
    rows = [(1, 0, "missed", 0), (0, 1, "missed", 5), (1, 1, "", 9), (0, 0, "-", 9)]
    for k in range(1, 10):
        rows += [(1, 1, k, 4000 * k + 500), (1, 1, k, 4010 * k), (1, 0, k, 4000 * k)]
    actual, predicted, attack, seconds = zip(*rows, strict=True)
    times = [START + timedelta(seconds=one) for one in seconds]
    path = csv_file(actual=actual, predicted=predicted, attack=attack, at=times)
    for result in (
        uc.read(path, time="at", event="attack"),
        uc.over_time(actual, predicted, times, event=attack),
        uc.over_time(actual, predicted, np.array(times, "M8[ms]"), event=list(map(str, attack))),
    ):
        events = result.events
        assert (events.n, events.caught, events.rows_outside) == (10, 9, 1)
        # Of nine values, the second and the eighth hold the median with a chance of 96%.
        assert events.time_to_detect[:3] == (50, 20, 80)
    text = command("report", path, "--time", "at", "--event", "attack").prose
    assert "is 50 seconds (20 seconds to 80 seconds)" in text


def test_events_of_one_host_are_not_independent():
    host = np.arange(200) // 20
    columns = np.ones(200, int), host % 2, None
    plain = uc.over_time(*columns, event=np.arange(200)).events.recall
    clustered = uc.over_time(*columns, event=np.arange(200), clusters=host).events.recall
    assert clustered.high - clustered.low > 3 * (plain.high - plain.low)


def test_events_in_groups_and_comparisons(command, csv_file):
    path = csv_file(
        actual=["dos", "dos", "probe", "normal"],
        old=["normal", "dos", "normal", "normal"],
        new=["dos", "dos", "probe", "dos"],
        attack=["a", "a", "b", ""],
        site=["x", "x", "y", "z"],
        share=[1, 2, 3, 4],
    )
    flags = "--event", "attack", "--negative", "normal", "--format", "json"
    groups = command("report", path, "--predicted", "old", "--by", "site", *flags).json["groups"]
    assert [(one["events"]["caught"], one["events"]["n"]) for one in groups] == [
        (1, 1),
        (0, 1),
        (0, 0),
    ]
    both = "compare", path, "--predicted", "old", "--predicted", "new"
    assert [one["events"]["caught"] for one in command(*both, *flags).json["models"]] == [1, 2]
    assert "recall by event" in command(*both, *flags[:-2]).out
    for refused, remedy in ((flags[:2], "--positive"), ((*flags, "--weight", "share"), "--weight")):
        run = command("report", path, "--predicted", "old", *refused)
        assert (run.status, remedy in run.prose) == (2, True)
