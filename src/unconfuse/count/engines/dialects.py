"""The few steps of a group-by that Spark and Polars each need in their own words."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from unconfuse.count.engines.limits import MAX_CELLS, refuse_excess
from unconfuse.count.request import Request
from unconfuse.tally.arrays import Floats

_WATCHED_SHARE = 8
_SLOT_BITS = 24


class Dialect(Protocol):
    #: Keywords for collecting the cells.
    collecting: Mapping[str, Any]
    most_cells: int

    def select(self, frame: Any, places: Mapping[str, int]) -> Any:
        """Columns by position, under new names. Both engines read meaning into odd names."""

    def floored(self, frame: Any, column: str, floors: Floats) -> Any:
        """With each of a column's numbers lowered to the nearest floor. Missing stays missing."""

    def watched(self, frame: Any, columns: Sequence[str], request: Request) -> Any:
        """Made to stop early if grouping by these columns could use up the driver's memory."""


class Spark:
    collecting: Mapping[str, Any] = {"backend": "pyarrow"}
    # One executor sends them all, and many more would overflow its default heap of 1 GB.
    most_cells = 2_000_000

    def select(self, frame: Any, places: Mapping[str, int]) -> Any:
        if hasattr(type(frame), "to_spark"):  # A frame of the pandas API on Spark.
            frame = frame.to_spark()
        numbered = frame.toDF(*(f"at{place}" for place in range(len(frame.columns))))
        return numbered.selectExpr(*(f"at{place} AS {name}" for name, place in places.items()))

    def floored(self, frame: Any, column: str, floors: Floats) -> Any:
        from pyspark.sql import functions

        # A binary search. The floors travel as one text, since each literal is a call to Java.
        depth = (len(floors) - 1).bit_length()
        padded = np.pad(floors, (0, (1 << depth) - len(floors)), "edge").tolist()
        table = functions.split(functions.lit(",".join(map(repr, padded))), ",")
        table = table.cast("array<double>")
        score, place = functions.col(column), functions.col("place")
        frame = frame.withColumn("place", functions.lit(0))
        for step in (1 << bit for bit in reversed(range(depth))):
            reached = (table[place + step] <= score).cast("int")
            frame = frame.withColumn("place", place + reached * step)
        return frame.withColumn(column, functions.when(~functions.isnan(score), table[place]))

    def watched(self, frame: Any, columns: Sequence[str], request: Request) -> Any:
        # Executors do the grouping, and spill to their disks.
        return frame


class Polars:
    collecting: Mapping[str, Any] = {"engine": "streaming"}
    most_cells = MAX_CELLS

    def select(self, frame: Any, places: Mapping[str, int]) -> Any:
        import polars

        return frame.select(polars.nth(place).alias(name) for name, place in places.items())

    def floored(self, frame: Any, column: str, floors: Floats) -> Any:
        import polars

        def lowered(scores: Any) -> Any:
            values = scores.to_numpy()
            found = floors[np.searchsorted(floors, values, "right") - 1]
            return polars.Series(np.where(np.isnan(values), np.nan, found))

        return frame.with_columns(
            polars.col(column).map_batches(lowered, polars.Float64, is_elementwise=True)
        )

    def watched(self, frame: Any, columns: Sequence[str], request: Request) -> Any:
        # Polars groups in this process. Each slot that a hash fills proves one more cell.
        filled, lock, cells = np.zeros(1 << _SLOT_BITS, bool), threading.Lock(), 0

        def watch(batch: Any) -> Any:
            nonlocal cells
            some = batch.head(len(batch) // _WATCHED_SHARE)
            slots = some[list(columns)].hash_rows().to_numpy() >> np.uint64(64 - _SLOT_BITS)
            with lock:
                fresh = np.unique(slots[~filled[slots]])
                filled[fresh] = True
                cells += len(fresh)
            refuse_excess(cells, request)
            return batch

        return frame.map_batches(watch, streamable=True)
