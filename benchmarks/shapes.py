"""A matrix from inputs of many shapes, beside the fastest peers for each."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import polars as pl
from sklearn import metrics

import unconfuse as uc
from benchmarks.harness import SIZES, Job, Peer, close, predictions

LONG = np.array([f"Μελανοκυτταρικός σπίλος, τύπος 皮膚病変 {kind}" for kind in range(12)], object)


def lopsided(rows: int):
    actual, predicted = predictions(rows, 2000)
    return np.maximum(actual - 1997, 0), np.maximum(predicted - 1997, 0)


def each(change: Callable, classes: int = 12) -> Callable:
    return lambda rows: [change(column) for column in predictions(rows, classes)]


def in_order(rows: int):
    actual, predicted = predictions(rows, 12)
    order = actual.argsort(kind="stable")
    return actual[order], predicted[order]


SHAPES = {
    "one class at 99.9%": lopsided,
    "sorted rows": in_order,
    "100,000 classes": lambda rows: predictions(rows, min(100_000, rows // 4)),
    "ids near 2^62": each(lambda column: 2**62 - column * 1_000_003),
    "strided": each(lambda column: np.repeat(column, 2)[::2]),
    "big-endian": each(lambda column: column.astype(">i8")),
    "float labels": each(lambda column: column.astype(float)),
    "long non-ASCII labels": each(lambda column: pd.Series(LONG[column], dtype="str")),
    "categoricals": each(lambda column: pd.Series(pd.Categorical.from_codes(column, LONG))),
    "weights": each(lambda column: column),
}


def shape_job(shape: str, rows: int) -> Job:
    actual, predicted = SHAPES[shape](rows)
    weights = np.random.default_rng(1).random(rows) if shape == "weights" else None

    def with_polars():
        columns = {"a": actual, "p": predicted} | ({} if weights is None else {"w": weights})
        if shape == "big-endian":
            columns = {name: column.astype(np.int64) for name, column in columns.items()}
        total = pl.len() if weights is None else pl.col("w").sum()
        return pl.DataFrame(columns).group_by("a", "p").agg(total.alias("n"))

    def same_as_polars(ours, cells) -> bool:
        right = cells.filter(pl.col("a") == pl.col("p"))
        return close(ours.accuracy(), right["n"].sum() / cells["n"].sum())

    peers = [Peer("Polars group-by", with_polars, agrees=same_as_polars)]
    if rows == SIZES[0]:
        peers.append(
            Peer(
                "scikit-learn",
                lambda: metrics.confusion_matrix(actual, predicted, sample_weight=weights),
                agrees=lambda ours, grid: close(ours.accuracy(), grid.trace() / grid.sum()),
            )
        )
    return Job(
        f"{shape}, {rows:,} rows",
        lambda: uc.confusion_matrix(actual, predicted, weights=weights),
        peers,
    )


def jobs() -> Iterator[Job]:
    return (shape_job(shape, rows) for shape in SHAPES for rows in SIZES)
