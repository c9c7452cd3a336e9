"""What only engines can get wrong: where the work runs, how often, and a lost worker."""

import os
import warnings

import numpy as np
import pytest
from support import need

import unconfuse as uc
from unconfuse.count.engines.limits import MAX_SCORES

random = np.random.default_rng(2)
ROWS = {
    "y": random.integers(0, 2, 900),
    "old": random.integers(0, 2, 900),
    "new": random.integers(0, 2, 900),
    "site": random.choice(["a", "b"], 900),
    "score": random.random(900).round(2),
    "w": random.integers(1, 5, 900) / 4,
}


def test_public_functions_give_the_results_of_arrays(source):
    frame, y = source(ROWS), ROWS["y"]
    assert uc.by_group("y", "old", "site", data=frame, weights="w") == uc.by_group(
        y, ROWS["old"], {"site": ROWS["site"]}, weights=ROWS["w"]
    )
    models = {name: ROWS[name] for name in ("old", "new")}
    assert uc.compare("y", list(models), data=frame) == uc.compare(y, models)
    sweep = uc.sweep("y", "score", data=frame, thresholds=11, lower_is_positive=True)
    assert sweep.at(0.3).tp == ((ROWS["score"] <= 0.3) & (y == 1)).sum()


def test_errors_name_the_column(source):
    frame = source({"y": [0, 1, 1], "p": [0, None, 1]})
    with pytest.raises(uc.InputError, match="1 row has no value for column 'p'"):
        uc.confusion_matrix("y", "p", data=frame)
    assert uc.confusion_matrix("y", "p", data=frame, missing="wrong").recall() == 0.5


@pytest.mark.parametrize("thresholds", [None, 11])
def test_a_score_that_stands_for_missing(source, thresholds):
    frame = source({"y": [0, 1, 1, 0], "s": [0.0, 0.9, -999.0, 0.7]})
    sweep = uc.sweep("y", "s", data=frame, na="-999", missing="drop", thresholds=thresholds)
    assert sweep.at(0.5).to_numpy().tolist() == [[1, 1], [0, 1]]


def test_polars_reads_once_and_keeps_an_enums_order():
    polars, sizes = need("polars"), []
    kind = polars.Enum(["low", "mid", "high"])
    frame = polars.LazyFrame({"y": ["high", "low"], "p": ["low", "low"]}).cast(kind)
    watched = frame.map_batches(lambda batch: (sizes.append(len(batch)), batch)[1])
    assert uc.confusion_matrix("y", "p", data=watched).labels == ["low", "mid", "high"]
    assert sum(sizes) == 2


def test_polars_stops_reading_at_too_many_scores():
    polars, plugins, made = need("polars"), need("polars.io.plugins"), []
    schema, length, most = {"y": polars.Int64, "s": polars.Float64}, MAX_SCORES // 2, 200

    def batches(*_):
        while len(made) < most:
            made.append(length)
            yield polars.DataFrame({"y": np.arange(length) % 2, "s": random.random(length)})

    with pytest.raises(uc.InputError, match="thresholds="):
        uc.sweep("y", "s", data=plugins.register_io_source(batches, schema=schema))
    assert len(made) < most / 3


@pytest.mark.xdist_group("spark")
def test_spark_reads_each_row_once_on_two_executors(spark):
    read = spark.sparkContext.accumulator(0)

    def label(number):
        read.add(1)
        return number % 3

    with warnings.catch_warnings(action="ignore"):
        noted = need("pyspark.sql.functions").udf(label, "long", useArrow=False)
    frame = spark.range(900, numPartitions=4).select(
        noted.asNondeterministic()("id").alias("y"), "id"
    )
    frame = frame.selectExpr("y", "id % 2 AS Y2", "1.5 AS w")
    cm = uc.confusion_matrix("y", "Y2", data=frame, weights="w")
    assert (cm.to_numpy().tolist(), read.value) == ([[225, 225, 0]] * 3, 900)
    driver_and_executors = spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size()
    assert driver_and_executors == 3


@pytest.mark.xdist_group("spark")
def test_spark_names_that_differ_only_in_case(spark):
    frame = spark.range(4).selectExpr("id % 2 AS y", "1 AS Y")
    assert uc.confusion_matrix("y", "Y", data=frame).to_numpy().tolist() == [[0, 2], [0, 2]]


@pytest.mark.xdist_group("spark")
def test_spark_has_a_lower_limit_on_cells(spark):
    frame = spark.range(2_100_000).selectExpr("id % 2 AS y", "id AS p")
    with pytest.raises(uc.InputError, match=r"2,000,000.*holds ids"):
        uc.confusion_matrix("y", "p", data=frame)


def dask_frame(make, partitions):
    meta = need("pandas").DataFrame({"y": [0], "p": [0]})
    return need("dask.dataframe").from_map(make, range(partitions), meta=meta[:0])


@pytest.mark.xdist_group("dask")
def test_dask_reads_each_partition_once_in_a_worker(dask_client, tmp_path):
    def make(part):
        import pandas

        with (tmp_path / str(part)).open("a") as log:
            print(os.getpid(), file=log)
        return pandas.DataFrame({"y": [0, 1], "p": [part % 2, 1]})

    cm = uc.confusion_matrix("y", "p", data=dask_frame(make, 20))
    assert cm.to_numpy().tolist() == [[10, 10], [0, 20]]
    readers = [int(log.read_text()) for log in tmp_path.iterdir()]
    assert len(readers) == 20
    assert set(readers) <= set(dask_client.run(os.getpid).values())


@pytest.mark.xdist_group("dask")
def test_dask_is_exact_after_losing_a_worker(dask_client, tmp_path):
    def make(part):
        import pandas

        (tmp_path / f"{os.getpid()}-{part}").touch()
        # The first worker to reach its fifth partition dies, with the tallies that it holds.
        if len(list(tmp_path.glob(f"{os.getpid()}-*"))) == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return pandas.DataFrame({"y": [0] * part + [1], "p": [1] * (part + 1)})

    cm = uc.confusion_matrix("y", "p", data=dask_frame(make, 30))
    assert (tmp_path / "died").exists()
    assert len(list(tmp_path.glob("*-*"))) > 30
    assert cm.to_numpy().tolist() == [[0, 29 * 30 // 2], [0, 30]]
    dask_client.wait_for_workers(2)
