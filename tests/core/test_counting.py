"""Every way of holding labels gives the cells that a Counter gives."""

import subprocess
import sys
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import unconfuse as uc


def cells(matrix):
    return {(one["actual"], one["predicted"]): one["count"] for one in data_cells(matrix)}


def data_cells(matrix):
    view, labels = matrix._view.matrix(), matrix.labels
    return [
        {"actual": labels[a], "predicted": labels[p], "count": rows}
        for a, p, rows in zip(
            view.actual, view.predicted["predicted"], view.measures.rows, strict=True
        )
    ]


def codes(rows, classes, seed=0):
    random = np.random.default_rng(seed)
    actual = random.integers(0, classes, rows)
    return actual, np.where(random.random(rows) < 0.7, actual, random.integers(0, classes, rows))


def words(column):
    return np.char.add("klässe ", column.astype(str))


ARRAYS = {
    "int64": lambda x: x,
    "negative": lambda x: x - 7,
    "from one": lambda x: x + 1,
    "sparse": lambda x: x * 1_000_003,
    "near 2**62": lambda x: 2**62 - x * 977,
    "both ends of int64": lambda x: np.where(x % 2, 2**63 - 1 - x, -(2**63) + x),
    "top of uint64": lambda x: np.uint64(2**64 - 1) - x.astype(np.uint64),
    "all of int8": lambda x: (x * 51 % 256 - 128).astype(np.int8),
    "uint8": lambda x: (255 - x % 256).astype(np.uint8),
    "big-endian": lambda x: (x - 1).astype(">i4"),
    "big-endian from 0": lambda x: x.astype(">i8"),
    "strided": lambda x: np.repeat(x, 2)[::2],
    "float64": lambda x: x.astype(float),
    "big-endian float32": lambda x: x.astype(">f4"),
    "bool": lambda x: x % 2 == 1,
    "text": words,
    "strided text": lambda x: np.repeat(words(x), 2)[::2],
    "variable-width text": lambda x: words(x).astype(np.dtypes.StringDType()),
    "objects": lambda x: words(x).astype(object),
}


@pytest.mark.parametrize("form", ARRAYS)
@pytest.mark.parametrize(("rows", "classes"), [(60, 3), (20_001, 16), (70_001, 700), (410_003, 5)])
def test_arrays_of_every_type_and_size(form, rows, classes):
    actual, predicted = map(ARRAYS[form], codes(rows, classes))
    before = actual.copy(), predicted.copy()
    expected = Counter(zip(actual.tolist(), predicted.tolist(), strict=True))
    assert cells(uc.confusion_matrix(actual, predicted)) == expected
    assert np.array_equal(actual, before[0])
    assert np.array_equal(predicted, before[1])


@pytest.mark.parametrize("form", ["int64", "negative", "sparse", "float64", "text"])
@pytest.mark.parametrize("rare", [-3, 11, 256, 2**40 // 1_000_003])
def test_a_label_that_occurs_once_in_many_rows_is_found(form, rare):
    actual, predicted = codes(450_000, 10)
    actual[300_001] = predicted[449_999] = rare
    actual, predicted = ARRAYS[form](actual), ARRAYS[form](predicted)
    expected = Counter(zip(actual.tolist(), predicted.tolist(), strict=True))
    assert cells(uc.confusion_matrix(actual, predicted)) == expected


@pytest.mark.parametrize("classes", [2, 16, 17, 256, 1000, 70_000])
@pytest.mark.parametrize("rows", [3_000, 500_000])
def test_counts_and_weights_at_every_number_of_classes(rows, classes):
    actual, predicted = codes(rows, classes)
    random = np.random.default_rng(1)
    counts, weights = random.integers(0, 4, rows), random.random(rows)
    labels = range(classes)
    matrix = uc.confusion_matrix(actual, predicted, counts=counts, weights=weights, labels=labels)
    mass = counts * weights
    assert matrix.n == counts.sum()
    assert matrix.errors == counts[actual != predicted].sum()
    assert matrix.accuracy() == pytest.approx(mass[actual == predicted].sum() / mass.sum())
    plain = uc.confusion_matrix(actual, predicted, labels=labels)
    assert cells(plain) == Counter(zip(actual.tolist(), predicted.tolist(), strict=True))


CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "iterator": iter,
    "column vector": lambda x: np.array(x).reshape(-1, 1),
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas objects": lambda x: pd.Series(x, dtype=object),
    "pandas nullable": lambda x: pd.Series(x).convert_dtypes(),
    "pandas arrow": lambda x: pd.Series(x).convert_dtypes(dtype_backend="pyarrow"),
    "pandas categorical": lambda x: pd.Series(x, dtype="category"),
    "pandas frame": lambda x: pd.DataFrame({"only": x}),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda x: pa.chunked_array([x[:2], x[2:]]),
    "arrow dictionary": lambda x: pa.array(x).dictionary_encode(),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("labels", [(3, 300, -1), ("b", "a", "c"), (True, False, True)])
def test_containers(container, labels):
    actual, predicted = ([labels[code] for code in column] for column in codes(50, 3))
    make = CONTAINERS[container]
    expected = Counter(zip(actual, predicted, strict=True))
    assert cells(uc.confusion_matrix(make(actual), make(predicted))) == expected
    assert cells(uc.confusion_matrix(actual, make(predicted))) == expected


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(("no", "yes"), [(0, 1), ("no", "yes"), (False, True)])
def test_missing_values_in_containers(container, no, yes):
    make = CONTAINERS[container]
    actual, predicted = [yes, yes, None, no, no], [yes, None, no, no, yes]
    matrix = uc.confusion_matrix(make(actual), make(predicted), missing="drop")
    assert matrix.to_numpy().tolist() == [[1, 1], [0, 1]]
    assert matrix.left_out == {"missing_actual": 1, "missing_predicted": 1, "ignored": 0}


@pytest.mark.parametrize("form", ["int64", "negative", "sparse", "text"])
@pytest.mark.parametrize("lacking", [0, 1])
def test_many_classes_of_which_one_column_lacks_some(form, lacking):
    columns = list(codes(600_000, 600))
    columns[lacking] = columns[lacking].clip(20, 500)
    actual, predicted = map(ARRAYS[form], columns)
    expected = Counter(zip(actual.tolist(), predicted.tolist(), strict=True))
    assert cells(uc.confusion_matrix(actual, predicted)) == expected


def test_a_late_nan_or_fraction_among_whole_floats_is_seen():
    actual, predicted = (column.astype(float) for column in codes(450_000, 4))
    actual[300_001] = np.nan
    assert uc.confusion_matrix(actual, predicted).left_out["missing_actual"] == 1
    predicted[123_457] = 1.5
    assert uc.confusion_matrix(actual, predicted).count(actual[123_457], 1.5) == 1
    with pytest.raises(uc.InputError, match="position 123,457"):
        uc.confusion_matrix(actual, predicted, labels=range(4))


@pytest.mark.parametrize("make", [list, np.asarray])
@pytest.mark.parametrize("late", ["cat", "".join(["c", "at"]), "cow"])
def test_columns_that_repeat_a_few_objects(make, late):
    actual, predicted = (
        np.array(["cat", "dog", "fox"], object)[column] for column in codes(99_000, 3)
    )
    actual[77_778] = late
    assert cells(uc.confusion_matrix(make(actual), make(predicted))) == Counter(
        zip(actual, predicted, strict=True)
    )


def test_many_labels_in_lists_and_frames():
    actual, predicted = (words(column).tolist() for column in codes(90_000, 70_000))
    expected = Counter(zip(actual, predicted, strict=True))
    for make in (list, pd.Series, pl.Series):
        assert cells(uc.confusion_matrix(make(actual), make(predicted))) == expected


def test_large_ids_beside_missing_values_keep_every_digit():
    ids = [2**62, 2**62 + 1, None]
    for column in (pd.array(ids, "Int64"), pl.Series(ids), pa.array(ids), ids):
        assert uc.confusion_matrix(column, column).labels == ids[:2]


def test_masks_of_any_rank():
    actual, predicted = (column.reshape(4, 5, 6) for column in codes(120, 4))
    flat = uc.confusion_matrix(actual.ravel(), predicted.ravel())
    assert uc.confusion_matrix(actual, predicted) == flat
    assert uc.confusion_matrix(np.asfortranarray(actual), predicted.tolist()) == flat
    with pytest.raises(uc.InputError, match=r"\(4, 5, 6\).*\(6, 5, 4\)"):
        uc.confusion_matrix(actual, predicted.T)


def test_masked_entries_are_missing():
    actual = np.ma.array([0, 1, 1], mask=[False, False, True])
    assert uc.confusion_matrix(actual, [0, 1, 0]).left_out["missing_actual"] == 1


@pytest.mark.parametrize(
    ("actual", "predicted", "message"),
    [
        ([0, 1], [0], "2 rows.*has 1"),
        ([], [], "no rows"),
        ("truth", "pred", "data="),
        ({0, 1}, [0, 1], "no rows in order"),
        ([0, 1, 2], np.eye(3), r"argmax\(axis=1\)"),
        ([0, 1], [[0.9, 0.1], [0.2, 0.8]], r"argmax\(axis=1\)"),
        (np.eye(3, dtype=int), np.eye(3, dtype=int), "one-hot"),
        ([[0], [1, 2]], [[0], [1]], "multilabel"),
        *((make([[0], [1]]), [0, 1], "multilabel") for make in (pd.Series, pl.Series, pa.array)),
        (np.arange(40_000) % 2, np.linspace(0, 1, 40_000), "scores"),
        (np.arange(1_100_000) * 3**20, np.arange(1_100_000) % 2, "ids or free text"),
    ],
)
def test_what_is_not_two_columns_of_labels_is_refused(actual, predicted, message):
    with pytest.raises(uc.InputError, match=message):
        uc.confusion_matrix(actual, predicted)


@pytest.mark.parametrize("counts", [[1, -1], [1, 0.5], [1, None], [1, "2"], [2**62, 2**62]])
def test_bad_counts(counts):
    with pytest.raises(uc.InputError, match="counts"):
        uc.confusion_matrix([0, 1], [0, 1], counts=counts)


def test_counts_past_2_to_the_53_are_exact():
    matrix = uc.confusion_matrix([1, 1, 0], [1, 1, 1], counts=[2**60, 1, 3])
    assert (matrix.tp, matrix.fp, matrix.n) == (2**60 + 1, 3, 2**60 + 4)


def test_a_result_does_not_change_with_its_input():
    actual, score, weights = np.array([0, 1, 1, 0]), np.array([0.1, 0.9, 0.8, 0.2]), np.ones(4)
    results = [
        lambda: uc.confusion_matrix(actual, actual, weights=weights).accuracy,
        lambda: uc.sweep(actual, score, weights=weights).roc_auc,
        lambda: uc.sweep(actual, np.column_stack([1 - score, score]), weights=weights).roc_auc,
    ]
    figures = [make() for make in results]
    actual[:], score[:], weights[:] = 0, 0, 0
    assert [figure() for figure in figures] == [1, 1, 1]


@pytest.mark.parametrize("form", ["int64", "sparse", "float64", "bool"])
@pytest.mark.parametrize("classes", [10, 400, 1000])
def test_counting_adds_at_most_64_mb_beside_the_tally(form, classes):
    actual, predicted = map(ARRAYS[form], codes(10_000_000, classes))
    tracemalloc.start()
    matrix = uc.confusion_matrix(actual, predicted)
    tally, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert matrix.n == len(actual)
    assert peak - tally < 64e6


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_report_on_100_000_classes_stays_under_500_mb():
    program = """
import numpy as np, unconfuse as uc
random = np.random.default_rng(0)
actual = random.integers(0, 100_000, 1_000_000)
predicted = np.where(random.random(len(actual)) < 0.7, actual, random.permutation(actual))
assert len(str(uc.confusion_matrix(actual, predicted)).splitlines()) <= 90
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) < 500_000
