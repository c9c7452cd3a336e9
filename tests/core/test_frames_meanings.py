"""Frames, whose headings and types carry meaning."""

from datetime import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import unconfuse as uc

from_table = uc.ConfusionMatrix.from_table


def test_a_lone_line_of_totals_is_no_class():
    table = pd.DataFrame([[4, 2, 6], [1, 3, 4]], ["a", "b"], ["a", "b", "Total"])
    assert from_table(table, "actual").to_numpy().tolist() == [[4, 2], [1, 3]]
    assert from_table(table.T, "predicted").to_numpy().tolist() == [[4, 2], [1, 3]]


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table])
@pytest.mark.parametrize(("yes", "no", "labels"), [("yes", "no", ["no", "yes"]), ("1", "0", None)])
def test_a_frame_without_an_index_is_read_by_its_headings(frame, yes, no, labels):
    table = frame({yes: [90, 5], no: [10, 895]})
    assert from_table(table, "actual", labels=labels).recall() == 0.9


def test_numbered_columns_are_no_headings():
    table = pl.DataFrame([[4, 2], [1, 3]], orient="row")
    assert from_table(table, "actual", labels=["a", "b"]).count("a", "b") == 2


def test_an_arrow_table_of_class_scores():
    scores = pa.table({"b": [0.1, 0.8, 0.6], "a": [0.9, 0.2, 0.4]})
    assert uc.sweep(["a", "b", "a"], scores).to_numpy().tolist() == [[1, 1], [0, 1]]


@pytest.mark.parametrize("unit", ["ns", "us", "s"])
def test_days_stay_dates(unit):
    days = pd.Series(["2020-01-01", "2020-01-02", None], dtype=f"M8[{unit}]")
    groups = uc.by_group([1, 0, 1], [1, 1, 1], days)
    assert list(groups) == [datetime(2020, 1, 1), datetime(2020, 1, 2), None]


@pytest.mark.parametrize("big", [2, 2**100])
def test_integers_of_128_bits(big):
    frame = pl.DataFrame(
        {"y": [1, big, big], "p": [1, big, 1], "n": [5, 3, 2]}, dict.fromkeys("ypn", pl.Int128)
    )
    for data in (frame, frame.lazy()):
        matrix = uc.confusion_matrix("y", "p", data=data, counts="n")
        assert (matrix.labels, matrix.to_numpy().tolist()) == ([1, big], [[5, 0], [2, 3]])


@pytest.mark.parametrize("values", [[1.5, 2, 30, 400], pd.date_range("2026-01-01", periods=4)])
def test_groups_of_quantiles_are_saved(tmp_path, values):
    groups = uc.by_group([1, 0, 1, 0], [1, 0, 0, 0], pd.qcut(pd.Series(values), 2))
    groups.save(tmp_path / "groups.json")
    loaded = uc.load(tmp_path / "groups.json")
    assert loaded == groups
    assert [one.n for one in (loaded + groups).values()] == [4, 4]


def test_groups_are_trimmed_and_keep_their_order():
    sizes = pd.Categorical(["large", "small ", "small"], ["small ", "small", "large"], ordered=True)
    groups = uc.by_group([1, 0, 1], [1, 0, 0], sizes)
    assert [(size, one.n) for size, one in groups.items()] == [("small", 2), ("large", 1)]
