"""Each engine beside its own hand-written group-by, on Parquet files.

`python -m benchmarks.engines [ROWS]` also prints the driver's peak memory at two sizes.
"""

import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

import unconfuse as uc
from benchmarks.harness import HEADER, Job, Peer, measure, predictions
from tests.engines.clusters import dask_cluster, spark_cluster

ROWS = 100_000_000
FILE_ROWS = 2_500_000
CLASSES = 10
WARM_UPS = 4
ENGINES = ("DuckDB", "Polars", "Dask", "Spark")
PAIR = ["actual", "predicted"]


def jobs(rows=ROWS):
    with _parquet(rows) as folder:
        for engine in ENGINES:
            with _opened(engine, folder) as (frame, group_by):
                peers = [Peer(f"{engine} group-by", group_by, 1 / 1.2, _agrees)]
                ours = partial(uc.confusion_matrix, *PAIR, data=frame)
                if engine == "Spark":
                    peers.append(Peer("MulticlassMetrics", partial(_mllib, frame), 2, _agrees))
                    # Java compiles as it runs, which would slow whichever side went first.
                    for run in (group_by, ours) * WARM_UPS:
                        run()
                yield Job(f"Matrix, {rows / 1e6:g}M rows of Parquet in {engine}", ours, peers)


def _agrees(ours, cells):
    """`cells` has a row of actual, predicted and count for each pair."""
    actual, predicted, count = np.asarray(cells, np.int64).T
    table = np.zeros((CLASSES, CLASSES), np.int64)
    table[actual, predicted] = count
    return np.array_equal(ours.to_numpy(), table)


def _mllib(frame):
    from pyspark.mllib.evaluation import MulticlassMetrics

    pairs = frame.selectExpr("double(predicted)", "double(actual)").rdd.map(tuple)
    table = MulticlassMetrics(pairs).confusionMatrix().toArray()
    return [(*cell, count) for cell, count in np.ndenumerate(table)]


@contextmanager
def _parquet(rows):
    import pyarrow
    import pyarrow.parquet

    with tempfile.TemporaryDirectory() as name:
        for part, start in enumerate(range(0, rows, FILE_ROWS)):
            columns = predictions(min(FILE_ROWS, rows - start), CLASSES, seed=part)
            table = pyarrow.table(list(columns), PAIR)
            pyarrow.parquet.write_table(table, Path(name, f"{part}.parquet"))
        yield name


@contextmanager
def _opened(engine, folder):
    """The engine's frame of the files, and its own way to the cells."""
    files = f"{folder}/*.parquet"
    with tempfile.TemporaryDirectory() as scratch:
        if engine == "DuckDB":
            import duckdb

            frame = duckdb.read_parquet(files)
            yield frame, lambda: frame.aggregate("actual, predicted, count(*)").fetchall()
        elif engine == "Polars":
            import polars

            frame = polars.scan_parquet(files)
            yield frame, lambda: frame.group_by(PAIR).len().collect(engine="streaming")
        elif engine == "Dask":
            import dask.dataframe

            with dask_cluster(scratch):
                frame = dask.dataframe.read_parquet(files)
                yield frame, lambda: frame.groupby(PAIR).size().compute().reset_index()
        else:
            with spark_cluster(scratch) as spark:
                frame = spark.read.parquet(folder)
                yield frame, lambda: frame.groupBy(PAIR).count().collect()


def _peak_megabytes(engine, folder):
    """Of this process and, for Spark, of the driver's Java process too. It needs Linux."""
    with _opened(engine, folder) as (frame, _):
        uc.confusion_matrix(*PAIR, data=frame)
        processes = ["self"]
        if engine == "Spark":
            processes.append(frame.sparkSession._jvm.ProcessHandle.current().pid())
        statuses = [Path(f"/proc/{process}/status").read_text() for process in processes]
    return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) // 1024


def driver_memory(rows):
    """By engine, the peak of a fresh process that counts so many rows."""
    fresh = multiprocessing.get_context("spawn")
    with _parquet(rows) as folder, ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        return {engine: pool.submit(_peak_megabytes, engine, folder).result() for engine in ENGINES}


def main(rows=ROWS):
    print(HEADER)
    for job in jobs(rows):
        print(*measure(job), sep="\n", flush=True)
    small, large = driver_memory(rows // 10), driver_memory(rows)
    print(f"\n| Driver's peak, MB | {rows // 10:,} rows | {rows:,} rows |\n| --- | --: | --: |")
    for engine in ENGINES:
        print(f"| {engine} | {small[engine]:,} | {large[engine]:,} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
