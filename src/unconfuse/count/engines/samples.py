"""The first rows of any frame or column, to tell what kind of values it holds."""

from collections.abc import Hashable, Sequence
from typing import Any

from unconfuse.count.arrays.columns import as_column
from unconfuse.count.arrays.objects import library_of
from unconfuse.tally.labels import Label, plain

SAMPLE_ROWS = 1000


def first_rows(frame: Any, names: Sequence[Hashable]) -> dict[Hashable, list[Any]]:
    """The first values in each column of a lazy frame, whose columns have these names."""
    library = library_of(frame)
    if library == "polars":
        rows = frame.head(SAMPLE_ROWS).collect().rows()
    elif library == "dask":
        rows = frame.partitions[0].map_partitions(_head).compute().to_numpy(object).tolist()
    elif library == "pyspark":
        spark = frame.to_spark() if hasattr(type(frame), "to_spark") else frame
        rows = spark.take(SAMPLE_ROWS)
    else:
        rows = frame.limit(SAMPLE_ROWS).fetchall()
    return {name: [row[at] for row in rows] for at, name in enumerate(names)}


def _head(rows: Any) -> Any:
    return rows.head(SAMPLE_ROWS)


def first_labels(column: Any, title: str) -> list[Label] | None:
    """A column's first values as labels, or None if a row holds several."""
    values = column if isinstance(column, list) else as_column(column, title)
    head = getattr(values, "iloc", values)[:SAMPLE_ROWS]
    items = head.to_pylist() if hasattr(head, "to_pylist") else list(head)
    if any(hasattr(one, "__len__") and not isinstance(one, str | bytes) for one in items):
        return None
    return list(map(plain, items))
