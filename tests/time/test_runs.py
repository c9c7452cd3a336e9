"""Where errors come in runs, the intervals of the whole allow for that."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import unconfuse as uc

DAYS, ROWS_A_DAY = 200, 100
ROW = np.arange(DAYS * ROWS_A_DAY)
ACTUAL, TIMES = ROW % 2, np.datetime64("2024-01-01") + ROW // ROWS_A_DAY
#: A fifth of the answers are wrong, and half of them in every third stretch of 20 days.
IN_RUNS = ACTUAL ^ np.where(ROW // 2000 % 3 == 0, ROW // 2 % 2 == 0, ROW // 2 % 5 == 0)
EVENLY = ACTUAL ^ (ROW // 2 % 5 == 0)


def test_the_interval_is_that_of_ten_stretches_as_clusters():
    found = uc.over_time(ACTUAL, IN_RUNS, TIMES).interval("accuracy")
    right = (ACTUAL == IN_RUNS) * 1.0
    fit = sm.OLS(right, np.ones(len(right))).fit(
        cov_type="cluster", cov_kwds={"groups": ROW // 2000}, use_t=True
    )
    ((low, high),) = fit.conf_int()
    # Wilson's interval on that variance leans towards a half.
    assert found.high - found.low == pytest.approx(high - low, rel=0.05)
    assert found.low < found.value == right.mean() < found.high


@pytest.mark.parametrize("name", ["accuracy", "recall", "mcc"])
def test_evenly_spread_errors_leave_the_intervals_alone(name):
    plain = uc.confusion_matrix(ACTUAL, EVENLY).interval(name)
    assert uc.over_time(ACTUAL, EVENLY, TIMES).interval(name) == plain


def test_the_classic_interval_makes_no_allowance():
    plain = uc.confusion_matrix(ACTUAL, IN_RUNS).interval("recall", method="classic")
    assert uc.over_time(ACTUAL, IN_RUNS, TIMES).interval("recall", method="classic") == plain


def test_the_report_says_so_and_a_saved_result_keeps_no_stretches(tmp_path):
    result = uc.over_time(ACTUAL, IN_RUNS, TIMES)
    text = " ".join(str(result.report(methods=True)).split())
    assert text.startswith("20,000 rows, 2 classes")
    assert "each of 10 stretches of time as a cluster" in text
    assert "Schmeiser 1982" in text
    assert "stretches" not in str(uc.over_time(ACTUAL, EVENLY, TIMES))
    result.save(tmp_path / "saved.json")
    assert "cluster" not in (tmp_path / "saved.json").read_text()
    assert uc.load(tmp_path / "saved.json").interval("f1") == result.interval("f1")


def test_two_models_differ_no_more_surely_than_their_stretches_show(command, tmp_path):
    columns = {"actual": ACTUAL, "a": EVENLY, "b": IN_RUNS, "day": TIMES, "stretch": ROW // 2000}
    pd.DataFrame(columns).to_csv(tmp_path / "rows.csv", index=False)
    models = "compare", tmp_path / "rows.csv", "--predicted=a", "--predicted=b", "--format=json"
    timed, clustered = (
        command(*models, flag).json["pairs"][0]["differences"]["accuracy"]
        for flag in ("--time=day", "--cluster=stretch")
    )
    assert timed == pytest.approx(clustered)


def test_groups_keep_their_own_intervals(command, tmp_path):
    columns = {"actual": ACTUAL, "pred": IN_RUNS, "day": TIMES, "phase": ROW < 500}
    pd.DataFrame(columns).to_csv(tmp_path / "rows.csv", index=False)
    grouped = "report", tmp_path / "rows.csv", "--by=phase", "--format=json"
    timed, plain = command(*grouped, "--time=day").json, command(*grouped).json
    assert timed["gaps"] == plain["gaps"]
    assert [one["overall"] for one in timed["groups"]] == [
        one["overall"] for one in plain["groups"]
    ]


def test_days_of_few_rows_are_not_taken_for_runs():
    random, day = (
        np.random.default_rng(0),
        np.arange(100).repeat(np.geomspace(1, 200, 100, dtype=int)),
    )
    times, actual = np.datetime64("2024-01-01") + day, np.arange(len(day)) % 2
    samples = (actual ^ (random.random(len(day)) < 0.014) for _ in range(100))
    widened = sum("stretches" in str(uc.over_time(actual, one, times)) for one in samples)
    # At a true rate of 5%, more than 16 in 100 have a chance of one in 100,000.
    assert widened <= 16
