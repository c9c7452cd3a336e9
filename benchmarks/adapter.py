"""Each function of `unconfuse.sklearn` beside scikit-learn's own, and sets of labels."""

import inspect
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas
import sklearn.metrics
from scipy.sparse import csr_array
from sklearn.preprocessing import MultiLabelBinarizer

import unconfuse as uc
import unconfuse.sklearn
from benchmarks.harness import Job, Peer, close, predictions

_ROWS = 200_000
_OF_ANY_TARGET = ("accuracy_score", "multilabel_confusion_matrix", "f1_score")


def _same(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, tuple):
        return all(map(_same, ours, theirs))
    return ours == theirs if isinstance(ours, str | None) else close(ours, theirs)


def _takes(name: str, parameter: str) -> bool:
    return parameter in inspect.signature(getattr(sklearn.metrics, name)).parameters


def _job(name: str, shape: str, target: float, *columns: Any, **options: Any) -> Job:
    usual = {"beta": 2, "average": "macro"}
    options |= {key: value for key, value in usual.items() if _takes(name, key)}
    ours, theirs = (
        partial(getattr(module, name), *columns, **options)
        for module in (unconfuse.sklearn, sklearn.metrics)
    )
    return Job(f"`{name}`, {shape}", ours, [Peer("scikit-learn", theirs, target, _same)])


def _every_function(rows: int) -> Iterator[Job]:
    ten, two = predictions(rows, 10), predictions(rows, 2)
    scores = np.random.default_rng(1).normal(two[0])
    for name in unconfuse.sklearn.__all__:
        if _takes(name, "y_score"):
            yield _job(name, f"{rows:,} rows", 5, two[0], scores)
        else:
            yield _job(name, f"{rows:,} rows", 10, *(two if "likelihood" in name else ten))


def _label_sets() -> tuple[Any, Any]:
    """Five of 5,000 labels in each row."""
    actual, predicted = predictions(5 * _ROWS, 5000)
    return actual.reshape(-1, 5), predicted.reshape(-1, 5)


def _sparse(labels: Any) -> Any:
    rows = np.arange(len(labels)).repeat(labels.shape[1])
    return csr_array((np.ones(labels.size, bool), (rows, labels.ravel()))).astype(np.int64)


def _other_inputs() -> Iterator[tuple[str, Any]]:
    ten = predictions(_ROWS, 10)
    words = np.array([f"class {label}" for label in range(10)])
    yield "lists of integers", [column.tolist() for column in ten]
    yield "floats", [column * 1.0 for column in ten]
    yield "string arrays", [words[column] for column in ten]
    yield "lists of strings", [words[column].tolist() for column in ten]
    yield "pandas strings", [pandas.Series(words[column]) for column in ten]
    yield "100,000 classes", predictions(_ROWS, 100_000)
    yield "20 dense indicators", [one.reshape(-1, 20) for one in predictions(20 * _ROWS, 2)]
    yield "5,000 sparse indicators", list(map(_sparse, _label_sets()))


def _micro_f1(actual: Any, predicted: Any) -> float:
    binarizer = MultiLabelBinarizer(sparse_output=True).fit(actual + predicted)
    matrices = map(binarizer.transform, (actual, predicted))
    return sklearn.metrics.f1_score(*matrices, average="micro")


def jobs() -> Iterator[Job]:
    yield from _every_function(200)
    yield from _every_function(1_000_000)
    weights = np.random.default_rng(2).random(_ROWS)
    for shape, columns in _other_inputs():
        for name in _OF_ANY_TARGET:
            yield _job(name, shape, 1, *columns)
        if "strings" not in shape:
            yield _job(_OF_ANY_TARGET[1], f"{shape}, weighted", 1, *columns, sample_weight=weights)
    actual = predictions(_ROWS, 2)[0]
    for name in ("roc_curve", "roc_auc_score"):
        yield _job(name, "tied scores", 1, actual, weights.round(2))
        yield _job(name, "sorted scores", 1, actual, np.sort(weights))
        yield _job(name, "weighted", 1, actual, weights, sample_weight=weights[::-1])
    sets = [column.tolist() for column in _label_sets()]
    yield Job(
        f"`uc.multilabel` and micro F1, {_ROWS:,} lists",
        lambda: uc.multilabel(*sets).f1(average="micro"),
        [Peer("scikit-learn", partial(_micro_f1, *sets))],
    )
