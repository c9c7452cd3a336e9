"""Counting in Spark and lazy Polars: one group-by runs there, and only its cells come back."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import narwhals.stable.v2 as nw
import numpy as np

from unconfuse.count.arrays.columns import (
    COUNTS_REMEDY,
    LARGEST_EXACT_FLOAT,
    LARGEST_WEIGHT,
    WEIGHTS_REMEDY,
    as_column,
    as_scores,
)
from unconfuse.count.arrays.objects import library_of
from unconfuse.count.arrays.rows import from_cells, shortened_unless_missing
from unconfuse.count.engines.limits import MAX_CELLS, cell_limit, has_raw_scores, refuse_excess
from unconfuse.count.grid import bucket_floors, grid_of, on_grid
from unconfuse.count.request import COUNTS, WEIGHTS, Request
from unconfuse.count.written_numbers import missing_numbers
from unconfuse.errors import InputError, counted
from unconfuse.tally.arrays import Floats
from unconfuse.tally.tally import CLASS_SCORES, MAX_ROWS, Measures, Tally, refuse_overflow
from unconfuse.tally.times import EARLIEST, EVENT, LATEST, TICKS, TIME

_WATCHED_SHARE = 8
_SLOT_BITS = 24


class Dialect(Protocol):
    #: Keywords for collecting the cells.
    collecting: Mapping[str, Any]
    most_cells: int

    def select(self, frame: Any, indices: Mapping[str, int]) -> Any:
        """Columns by position, under new names. Both engines read meaning into odd names."""

    def floored(self, frame: Any, column: str, floors: Floats) -> Any:
        """With each of a column's numbers lowered to the nearest floor. Missing stays missing."""

    def shortened(self, frame: Any, column: str, digits: int, na: Sequence[str]) -> Any:
        """With a column's numbers cut down to a few significant digits."""

    def watched(self, frame: Any, columns: Sequence[str], request: Request) -> Any:
        """Made to stop early if grouping by these columns could use up the driver's memory."""


class Spark:
    collecting: Mapping[str, Any] = {"backend": "pyarrow"}
    # One executor sends them all, and many more would overflow its default heap of 1 GB.
    most_cells = 2_000_000

    def select(self, frame: Any, indices: Mapping[str, int]) -> Any:
        if hasattr(type(frame), "to_spark"):  # A frame of the pandas API on Spark.
            frame = frame.to_spark()
        numbered = frame.toDF(*(f"at{index}" for index in range(len(frame.columns))))
        return numbered.selectExpr(*(f"at{index} AS {name}" for name, index in indices.items()))

    def floored(self, frame: Any, column: str, floors: Floats) -> Any:
        from pyspark.sql import functions

        # A binary search. The floors travel as one text, since each literal is a call to Java.
        depth = (len(floors) - 1).bit_length()
        padded = np.pad(floors, (0, (1 << depth) - len(floors)), "edge").tolist()
        table = functions.split(functions.lit(",".join(map(repr, padded))), ",")
        table = table.cast("array<double>")
        score, index = functions.col(column), functions.col("position")
        frame = frame.withColumn("position", functions.lit(0))
        for step in (1 << bit for bit in reversed(range(depth))):
            reached = (table[index + step] <= score).cast("int")
            frame = frame.withColumn("position", index + reached * step)
        return frame.withColumn(column, functions.when(~functions.isnan(score), table[index]))

    def shortened(self, frame: Any, column: str, digits: int, na: Sequence[str]) -> Any:
        from pyspark.sql import functions

        from unconfuse.count.engines.sql_expressions import shortened_sql

        # Through text, a float32 0.7 stays 0.7.
        frame = frame.withColumn(column, functions.col(column).cast("string").cast("double"))
        short = f"coalesce({shortened_sql(column, digits, na)}, {column})"
        return frame.withColumn(column, functions.expr(short))

    def watched(self, frame: Any, columns: Sequence[str], request: Request) -> Any:
        # Executors do the grouping, and spill to their disks.
        return frame


class Polars:
    collecting: Mapping[str, Any] = {"engine": "streaming"}
    most_cells = MAX_CELLS

    def select(self, frame: Any, indices: Mapping[str, int]) -> Any:
        import polars

        return frame.select(polars.nth(index).alias(name) for name, index in indices.items())

    def floored(self, frame: Any, column: str, floors: Floats) -> Any:
        import polars

        def lowered(scores: Any) -> Any:
            values = scores.to_numpy()
            found = floors[np.searchsorted(floors, values, "right") - 1]
            return polars.Series(np.where(np.isnan(values), np.nan, found))

        return frame.with_columns(
            polars.col(column).map_batches(lowered, polars.Float64, is_elementwise=True)
        )

    def shortened(self, frame: Any, column: str, digits: int, na: Sequence[str]) -> Any:
        import polars

        def short(numbers: Any) -> Any:
            values = numbers if numbers.dtype.is_float() else numbers.cast(polars.Float64)
            return polars.Series(shortened_unless_missing(values.to_numpy(), digits, na))

        return frame.with_columns(
            polars.col(column).map_batches(short, polars.Float64, is_elementwise=True)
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


# By part: what each value must be, the remedy, and the largest value.
_MEASURES = {
    COUNTS: ("a whole number of rows, 0 or more", COUNTS_REMEDY, float(LARGEST_EXACT_FLOAT)),
    WEIGHTS: ("a finite weight, 0 or more", WEIGHTS_REMEDY, LARGEST_WEIGHT),
}
# Far more than the rounding of one product, and far less than the gap between two thresholds.
_ROUNDING = 2.0**-49
# Counts are added in two halves, since an engine's sum may wrap round without a word.
_CARRY = 1 << 31

#: By part, the plain names that its columns have in the engine.
Aliases = Mapping[str, Sequence[str]]


def count_lazy(data: Any, request: Request, indices: Mapping[str, Sequence[int]]) -> Tally:
    """`indices` has, for each part of the request, the positions of its columns in `data`."""
    dialect: Dialect = Polars() if library_of(data) == "polars" else Spark()
    aliases = {
        part: [f"part{number}_{index}" for index in indices[part]]
        for number, part in enumerate(indices)
    }
    renamed = {
        alias: index
        for part in indices
        for alias, index in zip(aliases[part], indices[part], strict=True)
    }
    selected = dialect.select(data, renamed)
    for part, digits in request.digits.items():
        selected = dialect.shortened(selected, aliases[part][0], digits, request.declared.na)
    frame = _typed(nw.from_native(selected), request, aliases)
    if TIME in request.keys:
        frame = _with_rounded_times(frame, aliases[TIME][0], 1 if EVENT in request.keys else 3600)
    by = [alias for part in (*request.keys, *request.scores) for alias in aliases[part]]
    if has_raw_scores(request):
        frame = nw.from_native(dialect.watched(frame.to_native(), by, request))
    elif request.scores:
        frame = _coarsened(frame, request, aliases, dialect)
    faults = {part: _is_bad(frame, part, aliases[part][0]) for part in _MEASURES if part in aliases}
    sums = _summands(aliases, faults)
    grouped = frame.with_columns(**sums).group_by(by).agg(nw.col(*sums).sum())
    cells = grouped.head(cell_limit(request, dialect.most_cells) + 1).collect(**dialect.collecting)
    refuse_excess(len(cells), request, dialect.most_cells)
    for part, is_bad in faults.items():
        if rows := int(cells[f"bad_{part}"].to_numpy().sum()):
            # Polars 1 pushes a direct filter down to Parquet's statistics, which leave NaN out.
            bad_rows = frame.with_columns(is_bad=is_bad).filter(nw.col("is_bad"))
            example = bad_rows.head(1).collect(**dialect.collecting)[aliases[part][0]]
            expected, remedy, _ = _MEASURES[part]
            raise InputError(
                f"Each value of {request.origin.describe(part)} must be {expected}, but "
                f"{counted(rows, 'is', 'are')} not, such as {example.to_list()[0]!r}.",
                remedy,
            )
    return _tally(cells, request, aliases)


def _typed(frame: Any, request: Request, aliases: Aliases) -> Any:
    """With numbers in types that are safe to add, once every column's type suits its part."""
    schema = frame.collect_schema()
    for part, columns in aliases.items():
        for alias in columns:
            kind, title = schema[alias], request.origin.describe(part)
            if part in request.keys:
                if kind.is_nested():
                    raise InputError(
                        f"{title} holds several values in a row, not one label.",
                        "Pick the label out of it in the engine first.",
                    )
            elif not (kind.is_numeric() or kind == nw.Boolean):
                raise InputError(
                    f"{title} must hold one number in each row, but its type is {kind}.",
                    "Cast it, or pick the number out of it, in the engine first.",
                )
            elif part == WEIGHTS or not kind.is_integer():
                frame = frame.with_columns(nw.col(alias).cast(nw.Float64))
    return frame


def _with_rounded_times(frame: Any, alias: str, step: int) -> Any:
    """Typed times and epoch numbers, rounded down to the hour or the second."""
    kind, time = frame.collect_schema()[alias], nw.col(alias)
    if kind == nw.Datetime and not frame.implementation.is_polars():
        # Spark's own rounding would move them by its session's zone.
        if kind.time_zone:
            return _with_rounded_times(frame.with_columns(time.cast(nw.Float64)), alias, step)
        return frame.with_columns(time.cast(nw.String).str.slice(0, 13 if step > 1 else 19))
    if kind == nw.Datetime:
        time = time.dt.convert_time_zone("UTC") if kind.time_zone else time
        return frame.with_columns(time.dt.truncate("1h" if step > 1 else "1s"))
    rounded = number = time.cast(nw.Float64)
    for ticks in TICKS:
        fits = number.is_between(float(EARLIEST * ticks), float(LATEST * ticks), closed="left")
        whole = nw.when(fits).then(time).cast(nw.Int64) // (ticks * step) * step
        rounded = nw.when(fits).then(whole.cast(nw.Float64)).otherwise(rounded)
    return frame.with_columns(rounded.alias(alias)) if kind.is_numeric() else frame


def _coarsened(frame: Any, request: Request, aliases: Aliases, dialect: Dialect) -> Any:
    """With few distinct scores, each on the same side of every threshold as it was."""
    grid = request.declared.grid
    steps = len(grid) - 1
    is_even = steps and grid == grid_of(len(grid))
    for part in request.scores:
        for alias in aliases[part]:
            frame = frame.with_columns(nw.col(alias).cast(nw.Float64))
            if missing := missing_numbers(request.declared.na):
                score = nw.col(alias)
                frame = frame.with_columns(nw.when(~score.is_in(missing)).then(score).alias(alias))
            if is_even:
                frame = _between_steps(frame, alias, steps)
            else:
                floors = bucket_floors(part, request.declared)
                frame = nw.from_native(dialect.floored(frame.to_native(), alias, floors))
    return frame


def _between_steps(frame: Any, alias: str, steps: int) -> Any:
    """Scores moved to the middle of their step, save those so near its end that rounding tells."""
    score, scaled, step = nw.col(alias), nw.col("scaled"), nw.col("step")
    frame = frame.with_columns(scaled=score.clip(-0.5 / steps, 1 + 0.5 / steps) * steps)
    frame = frame.with_columns(step=(scaled * (1 + _ROUNDING)).floor())
    # Clipping makes a number of NaN and of null in Spark.
    stays = (scaled * (1 - _ROUNDING) <= step) | score.is_null() | score.is_nan()
    return frame.with_columns(
        nw.when(stays).then(score).otherwise((step + 0.5) / steps).alias(alias)
    )


def _is_bad(frame: Any, part: str, alias: str) -> Any:
    value = nw.col(alias)
    kind = frame.collect_schema()[alias]
    if not kind.is_integer():
        good = value.is_between(0.0, _MEASURES[part][2])
        good = good & (value % 1.0 == 0) if part == COUNTS else good
    else:
        good = value.is_between(0, MAX_ROWS) if kind in (nw.UInt64, nw.Int128) else value >= 0
    return ~good.fill_null(False)


def _summands(aliases: Aliases, faults: Mapping[str, Any]) -> dict[str, Any]:
    sums = {f"bad_{part}": is_bad.cast(nw.Int64) for part, is_bad in faults.items()}
    # Polars counts a group's length in 32 bits, so ones are added up instead.
    sums["rows"] = nw.lit(1, nw.Int64)
    if COUNTS in aliases:
        count = nw.when(~faults[COUNTS]).then(nw.col(*aliases[COUNTS])).otherwise(0).cast(nw.Int64)
        sums["rows"] = count % _CARRY
        sums["carries"] = ((count - sums["rows"]) / _CARRY).cast(nw.Int64)
    if WEIGHTS in aliases:
        weight = nw.col(*aliases[WEIGHTS])
        sums["weight"] = weight * count if COUNTS in aliases else weight
        sums["squares"] = sums["weight"] * weight
    return sums


def _tally(cells: Any, request: Request, aliases: Aliases) -> Tally:
    def column(alias: str) -> Any:
        return as_column(cells[alias].to_native(), alias)

    rows = cells["rows"].to_numpy()
    if COUNTS in aliases and (carries := cells["carries"].to_numpy()).any():
        rows = carries.astype(object) * _CARRY + rows.astype(object)
        refuse_overflow(rows)
    measures = Measures(rows.astype(np.int64))
    if WEIGHTS in aliases:
        measures = measures._replace(
            weight=cells["weight"].to_numpy(), squares=cells["squares"].to_numpy()
        )
    scores = {}
    for part in request.scores:
        title = request.origin.describe(part)
        each = [as_scores(column(alias), title) for alias in aliases[part]]
        score = np.column_stack(each) if part == CLASS_SCORES else each[0]
        scores[part] = on_grid(score, part, request.declared)
    keys = {part: column(*aliases[part]) for part in request.keys}
    return from_cells(request._replace(keys=keys, scores=scores), measures)
