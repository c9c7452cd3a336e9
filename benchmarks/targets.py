"""The project's headline targets. Ours runs with its checks on and its labels discovered."""

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pycm
import rapidstats
import torch
from hotcoco.metrics import pixel_confusion
from sklearn import metrics
from torchmetrics.functional.classification import multiclass_confusion_matrix

import unconfuse as uc
from benchmarks.harness import COMMAND, DATA, Job, Peer, close, output_of, predictions

ROWS = 10_000_000
NAMES = np.array("airplane automobile bird cat deer dog frog horse ship truck".split())  # noqa: SIM905

PANDAS_SCRIPT = """
import sys, pandas
from sklearn.metrics import accuracy_score, classification_report, confusion_matrix
frame = pandas.read_csv(sys.argv[1])
columns = frame.actual.to_numpy(), frame.predicted.to_numpy()
print(confusion_matrix(*columns))
print(classification_report(*columns, zero_division=0))
print(accuracy_score(*columns))
"""
DUCKDB_SCRIPT = """
import sys, duckdb
query = f"SELECT actual, predicted, count(*) FROM '{sys.argv[1]}' GROUP BY ALL"
cells = duckdb.sql(query).fetchall()
print(sum(n for a, p, n in cells if a == p) / sum(n for _, _, n in cells))
"""


def same_grid(ours: uc.ConfusionMatrix, theirs: object) -> bool:
    return close(ours.to_numpy(), theirs)


def same_outcomes(ours: uc.ConfusionMatrix, theirs) -> bool:
    return (ours.tp, ours.fn, ours.fp, ours.tn) == (theirs.tp, theirs.fn, theirs.fp, theirs.tn)


def same_accuracy(ours: str, theirs: str) -> bool:
    return close(json.loads(ours)["overall"]["accuracy"]["value"], float(theirs.split()[-1]))


def matrix_job(classes: int) -> Job:
    actual, predicted = predictions(ROWS, classes)
    tensors = torch.from_numpy(predicted), torch.from_numpy(actual)
    peers = [
        Peer(
            "torchmetrics",
            lambda: multiclass_confusion_matrix(*tensors, classes, validate_args=False),
            4 if classes <= 10 else 2,
            same_grid,
        ),
        Peer("hotcoco", lambda: pixel_confusion(actual, predicted, classes), 1, same_grid),
    ]
    if classes <= 10:
        database = duckdb.connect()
        database.register("rows", pd.DataFrame({"a": actual, "p": predicted}))
        query = "SELECT count(*) FROM rows GROUP BY a, p ORDER BY a, p"
        peers += [
            Peer(
                "scikit-learn", lambda: metrics.confusion_matrix(actual, predicted), 50, same_grid
            ),
            Peer(
                "DuckDB",
                lambda: database.sql(query).fetchall(),
                2.5,
                lambda ours, theirs: same_grid(ours, np.reshape(theirs, (classes, classes))),
            ),
            Peer(
                "one read of both",
                lambda: max(actual.max(), predicted.max()),
                0.5,
                lambda ours, theirs: ours.labels[-1] == theirs,
            ),
        ]
    return Job(
        f"Matrix, 10M rows, {classes:,} classes",
        lambda: uc.confusion_matrix(actual, predicted),
        peers,
    )


def boolean_job() -> Job:
    actual, predicted = (column.astype(bool) for column in predictions(ROWS, 2))
    peer = Peer(
        "rapidstats",
        lambda: rapidstats.metrics.confusion_matrix(actual, predicted),
        20,
        same_outcomes,
    )
    return Job("Matrix, 10M booleans", lambda: uc.confusion_matrix(actual, predicted), [peer])


def same_in_text(ours: str, theirs: str) -> bool:
    mine, other = ours.split("\nAccuracy")[1], theirs.split("accuracy")[1]
    return abs(float(mine.split()[0]) - float(other.split()[0])) <= 5.5e-4


def report_job() -> Job:
    actual, predicted = predictions(ROWS, 10)
    return Job(
        "Full report, 10M rows, 10 classes",
        lambda: str(uc.confusion_matrix(actual, predicted).report()),
        [
            Peer(
                "classification_report",
                lambda: metrics.classification_report(actual, predicted, digits=3),
                100,
                same_in_text,
            ),
            Peer(
                "PyCM",
                lambda: pycm.ConfusionMatrix(actual, predicted),
                75,
                lambda ours, theirs: f"{sum(theirs.TP.values()):,}/" in ours,
            ),
        ],
    )


def text_jobs() -> Iterator[Job]:
    arrays = [NAMES[column] for column in predictions(1_000_000, 10)]
    lists = [array.tolist() for array in arrays]
    series = [pd.Series(column) for column in lists]
    yield Job(
        "Matrix, 1M text labels, pandas",
        lambda: uc.confusion_matrix(*series),
        [Peer("crosstab", lambda: pd.crosstab(*series), 2, same_grid)],
    )
    shared = [NAMES.astype(object)[column].tolist() for column in predictions(1_000_000, 10)]
    forms = {"lists of shared strings": shared, "lists of separate strings": lists, "NumPy": arrays}
    for name, columns in forms.items():
        peers = [
            Peer(
                "scikit-learn",
                lambda columns=columns: metrics.confusion_matrix(*columns),
                10,
                same_grid,
            )
        ]
        if columns is not arrays:
            same = lambda ours, theirs: same_grid(ours, theirs.to_array())  # noqa: E731
            peers.append(Peer("PyCM", partial(pycm.ConfusionMatrix, *columns), 5, same))
        yield Job(
            f"Matrix, 1M text labels, {name}",
            lambda columns=columns: uc.confusion_matrix(*columns),
            peers,
        )


def small_job() -> Job:
    actual, predicted = predictions(200, 10)
    return Job(
        "Matrix and macro F1, 200 rows",
        lambda: uc.confusion_matrix(actual, predicted).f1(average="macro"),
        [Peer("f1_score", lambda: metrics.f1_score(actual, predicted, average="macro"), 25)],
    )


def area_job() -> Job:
    actual = predictions(ROWS, 2)[0]
    score = np.random.default_rng(1).normal(size=ROWS) + actual
    peer = Peer("rapidstats", lambda: rapidstats.metrics.roc_auc(actual, score), 3)
    return Job("ROC AUC, 10M scores", lambda: uc.sweep(actual, score).roc_auc(), [peer])


def interval_job() -> Job:
    actual, predicted = (column.astype(bool) for column in predictions(100_000, 2))

    def same_interval(ours, theirs) -> bool:
        recall = ours["classes"][1]["metrics"]["recall"]
        return np.allclose([recall["low"], recall["high"]], theirs.tpr[::2], atol=1e-3)

    return Job(
        "Intervals for binary metrics, 100k rows",
        lambda: uc.confusion_matrix(actual, predicted).report(metrics="diagnostic").to_dict(),
        [
            Peer(
                "rapidstats",
                lambda: rapidstats.Bootstrap(iterations=1000, seed=0).confusion_matrix(
                    actual, predicted
                ),
                50,
                same_interval,
            )
        ],
    )


def command_job(name: str, file: Path, peer: str, target: float) -> Job:
    script = DUCKDB_SCRIPT if peer == "DuckDB" else PANDAS_SCRIPT
    return Job(
        name,
        lambda: output_of(COMMAND, "report", file, "--format", "json"),
        [Peer(peer, lambda: output_of(sys.executable, "-c", script, file), target, same_accuracy)],
    )


def write_rows(file: Path, rows: int) -> Path:
    actual, predicted = (pd.Categorical.from_codes(one, NAMES) for one in predictions(rows, 10))
    confidence = np.random.default_rng(1).random(rows).round(4)
    columns = {
        "id": np.arange(rows),
        "actual": actual,
        "predicted": predicted,
        "latency": confidence,
    }
    duckdb.from_df(pd.DataFrame(columns)).write_csv(str(file))
    return file


def jobs() -> Iterator[Job]:
    yield from map(matrix_job, (2, 10, 1000))
    yield boolean_job()
    yield report_job()
    yield from text_jobs()
    yield small_job()
    yield area_job()
    yield interval_job()
    with tempfile.TemporaryDirectory() as folder:
        usual, file = "pandas, scikit-learn", Path(folder, "rows.csv")
        yield command_job("Command, 200-row CSV", write_rows(file, 200), usual, 3)
        if (imagenet := DATA / "models" / "imagenet_val.csv").exists():
            yield command_job("Command, ImageNet", imagenet, usual, 2)
        name = "Command, 10M-row CSV (without pandas and scikit-learn, which take minutes)"
        yield command_job(name, write_rows(file, ROWS), "DuckDB", 1 / 1.2)
