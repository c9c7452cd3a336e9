"""uc.multilabel against scikit-learn and against counting by hand."""

import math
import pickle
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from support import need

import unconfuse as uc

pandas, polars, pyarrow = need("pandas"), need("polars"), need("pyarrow")
peer = need("sklearn.metrics")

ACTUAL = [{"cat", "dog"}, {"dog"}, {"bird"}, {"cat"}]
PREDICTED = [{"cat"}, {"dog"}, {"cat", "dog"}, set()]
NAMES = ["bird", "cat", "dog"]


def random_marks(seed, rows=80, labels=7):
    random = np.random.default_rng(seed)
    actual = random.random((rows, labels)) < 0.3
    actual[np.arange(rows), random.integers(0, labels, rows)] = True
    return actual, actual ^ (random.random((rows, labels)) < 0.25), random


def as_lists(marks):
    return [row.nonzero()[0].tolist() for row in marks]


def indicators(sets):
    return np.array([[name in row for name in NAMES] for row in sets], int)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_figures_are_scikit_learns(seed, weighted):
    actual, predicted, random = random_marks(seed)
    weights = random.integers(0, 9, len(actual)) / 3 if weighted else None
    result = uc.multilabel(as_lists(actual), as_lists(predicted), weights=weights)
    both, same = (actual, predicted), {"sample_weight": weights}
    assert result.hamming_loss() == pytest.approx(peer.hamming_loss(*both, **same))
    assert result.exact_match() == pytest.approx(peer.accuracy_score(*both, **same))
    for name in ("precision", "recall", "f1", "jaccard"):
        score = getattr(peer, f"{name}_score")
        for average in ("micro", "macro", "weighted", "samples"):
            expected = score(*both, average=average, zero_division=0, **same)
            assert getattr(result, name)(average=average) == pytest.approx(expected)
        each = score(*both, average=None, **same)
        assert list(result.per_class(name).values()) == pytest.approx(each)
    for label, ((tn, fp), (fn, tp)) in enumerate(peer.multilabel_confusion_matrix(*both, **same)):
        assert result.table(label) == pytest.approx((tp, fn, fp, tn))
    assert result.metric("mcc", label=2) == pytest.approx(
        peer.matthews_corrcoef(actual[:, 2], predicted[:, 2], **same)
    )


def test_missed_labels_are_paired_with_the_spurious_ones_of_their_row():
    actual, predicted, _ = random_marks(9)
    expected = Counter(
        (missed, spurious)
        for have, given in zip(
            *(map(set, as_lists(one)) for one in (actual, predicted)), strict=True
        )
        for missed in have - given
        for spurious in given - have
    )
    found = uc.multilabel(actual, predicted).top_confusions(1000)
    assert {(one.missed, one.spurious): one.count for one in found} == expected
    assert [one.count for one in found] == sorted(expected.values(), reverse=True)


@pytest.mark.parametrize(
    "form",
    [
        lambda sets: [[*row, *row] for row in sets],
        lambda sets: (frozenset(row) for row in sets),
        lambda sets: [np.array(sorted(row), str) for row in sets],
        lambda sets: np.array(sets, object),
        lambda sets: pandas.Series(list(map(list, sets))),
        lambda sets: polars.Series(list(map(list, sets))),
        lambda sets: pyarrow.chunked_array([list(map(list, sets))]),
        lambda sets: pandas.DataFrame(indicators(sets), columns=NAMES),
        lambda sets: pandas.DataFrame(indicators(sets), columns=NAMES).astype("Int64"),
        lambda sets: polars.DataFrame(indicators(sets), schema=NAMES),
    ],
)
def test_every_form_gives_the_same(form):
    result = uc.multilabel(form(ACTUAL), form(PREDICTED))
    assert result.labels == NAMES
    assert [result.table(name) for name in NAMES] == [(0, 1, 0, 3), (1, 1, 1, 1), (1, 1, 1, 1)]
    assert result == uc.multilabel(ACTUAL, PREDICTED)
    assert result != uc.multilabel(ACTUAL, ACTUAL)


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, sparse.csc_array, sparse.coo_matrix])
def test_labels_name_the_columns_of_a_matrix(form):
    result = uc.multilabel(form(indicators(ACTUAL)), form(indicators(PREDICTED)), labels=NAMES)
    assert result == uc.multilabel(ACTUAL, PREDICTED)


def test_frames_are_matched_by_their_columns_names():
    actual, predicted = (
        pandas.DataFrame(indicators(one), columns=NAMES) for one in (ACTUAL, PREDICTED)
    )
    assert uc.multilabel(actual, predicted[NAMES[::-1]]) == uc.multilabel(ACTUAL, PREDICTED)


def test_columns_of_a_frame_and_text_with_a_separator():
    frame = {"tags": ["cat; dog", "dog", "bird", "cat"], "guess": ["Cat", "dog;", "cat;dog", ""]}
    result = uc.multilabel("tags", "guess", data=pandas.DataFrame(frame), label_separator=";")
    assert result == uc.multilabel(ACTUAL, PREDICTED)


def test_short_lists_of_0_and_1_stay_sets():
    result = uc.multilabel([[0, 1], [0, 1]], [[1], [0, 1]])
    assert result.table(0) == (1, 1, 0, 0)


def test_a_lone_label_gains_no_partner():
    result = uc.multilabel([[1], []], [[True], [1.0]])
    assert (result.labels, result.hamming_loss()) == ([1], 0.5)


def test_a_label_that_never_occurs_joins_no_average_but_is_a_decision():
    result = uc.multilabel(ACTUAL, PREDICTED, labels=["dog", "cat", "bird", "fish"])
    assert result.labels == ["dog", "cat", "bird", "fish"]
    assert result.f1(average="macro") == pytest.approx(1 / 3)
    assert result.hamming_loss() == pytest.approx(5 / 16)
    assert math.isnan(result.recall("fish"))


def test_a_row_that_rightly_has_no_label_does_not_lower_the_per_row_average():
    result = uc.multilabel([["a"], [], ["a"]], [["a"], [], []])
    assert result.f1(average="samples") == 0.5
    assert result.exact_match() == pytest.approx(2 / 3)


def test_relabel_and_ignore_apply_within_each_set():
    folded = uc.multilabel(ACTUAL, PREDICTED, relabel={"cat": "pet", "dog": "pet"})
    assert (folded.labels, folded.table("pet")) == (["bird", "pet"], (2, 1, 1, 0))
    fewer = uc.multilabel(ACTUAL, PREDICTED, ignore="dog")
    assert (fewer.labels, fewer.n, fewer.exact_match()) == (["bird", "cat"], 4, 0.5)
    matrices = indicators(ACTUAL), indicators(PREDICTED)
    assert uc.multilabel(*matrices, labels=NAMES, ignore="dog") == fewer
    assert uc.multilabel(*matrices, labels=NAMES, relabel={"cat": "pet", "dog": "pet"}) == folded


def test_counts_stand_for_rows_and_stay_exact():
    repeated = uc.multilabel(ACTUAL[:1] * 3 + ACTUAL[2:], PREDICTED[:1] * 3 + PREDICTED[2:])
    assert uc.multilabel(ACTUAL, PREDICTED, counts=[3, 0, 1, 1]) == repeated
    huge = uc.multilabel(ACTUAL, PREDICTED, counts=[1, 1, 2**60 + 1, 1])
    assert huge.table("cat").fp == huge.top_confusions(1)[0].count == 2**60 + 1


def test_missing_rows():
    actual, predicted = [["a"], None, ["a"], ["b"]], [["a"], ["a"], np.nan, ["b"]]
    with pytest.raises(uc.InputError, match=r"1 row has no value.*position 2.*missing='wrong'"):
        uc.multilabel(actual, predicted)
    dropped = uc.multilabel(actual, predicted, missing="drop")
    assert (dropped.n, dropped.exact_match()) == (2, 1)
    assert dropped.left_out == {"missing_actual": 1, "missing_predicted": 1, "ignored": 0}
    wrong = uc.multilabel(actual, predicted, missing="wrong")
    assert (wrong.n, wrong.table("a"), wrong.table("b")) == (3, (1, 1, 0, 1), (1, 0, 0, 1))
    assert wrong.hamming_loss() == pytest.approx(2 / 6)
    assert wrong.metric("specificity", "b") == 0.5


def test_batches_add_up_and_survive_saving(tmp_path):
    actual, predicted, random = random_marks(3)
    actual, predicted, weights = as_lists(actual), as_lists(predicted), random.random(80)
    names = {0: "zero"}
    parts = [
        uc.multilabel(actual[rows], predicted[rows], weights=weights[rows], names=names)
        for rows in (slice(0, 1), slice(1, 30), slice(30, 80))
    ]
    whole = uc.multilabel(actual, predicted, weights=weights, names=names)
    assert sum(parts) == whole == pickle.loads(pickle.dumps(whole))
    whole.save(tmp_path / "saved.json")
    loaded = uc.load(tmp_path / "saved.json")
    assert loaded == whole
    assert loaded.report().to_dict() == whole.report().to_dict()
    with pytest.raises(uc.InputError, match="cannot be added"):
        whole + uc.multilabel(actual, predicted, weights=weights, ignore=3)
    with pytest.raises(TypeError):
        whole + uc.confusion_matrix([0, 1], [0, 1])


def test_memory_follows_the_labels_that_are_present():
    random = np.random.default_rng(0)
    actual, predicted = random.integers(0, 50_000, (2, 50_000, 3)).tolist()
    uc.multilabel(ACTUAL, PREDICTED)
    tracemalloc.start()
    result = uc.multilabel(actual, predicted)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 < result.n * len(result.labels) / 20


@pytest.mark.parametrize(
    ("actual", "predicted", "options", "message"),
    [
        (["cat"], ["cat"], {}, "'cat' at position 0, which is not a set.*label_separator"),
        ([[1], 2], [[1], [2]], {}, "2 at position 1"),
        ([["a"]], [{"a": 0.9}], {}, "not a set of labels"),
        ([[["a"]]], [["a"]], {}, "lists within"),
        ([[1]], [["1"]], {}, "mix numbers and text"),
        ([[1], [2]], [[0.3], [0.9]], {}, "scores"),
        ([["cat"], ["dog"]], [[0], [1]], {}, "different codings"),
        (np.eye(2), np.eye(2) / 2, {}, "only 0 and 1.*0.5"),
        (np.eye(2), np.eye(3)[:2], {}, "differ in their columns"),
        (np.eye(2), np.eye(2), {"labels": NAMES}, "2 indicators in a row"),
        (ACTUAL, PREDICTED[:3], {}, "4 rows, but predicted has 3"),
        (ACTUAL, PREDICTED, {"labels": ["cat", "dog"]}, "also holds 'bird'.*position 2"),
        (ACTUAL, PREDICTED, {"weights": [1, 1, -1, 1]}, "finite weight"),
        (ACTUAL, PREDICTED, {"positive": "cat"}, "positive does not apply"),
        (ACTUAL, PREDICTED, {"background": "cat"}, "ignore drops a label"),
        ("a", "b", {"data": polars.LazyFrame({"a": [[1]], "b": [[1]]})}, "Collect"),
        (pandas.Series(ACTUAL), pandas.Series(PREDICTED)[::-1], {}, "different orders"),
        ([], [], {}, "no rows"),
        ([[], []], [[], []], {}, "No row that is left has a label"),
        ([range(5000)], [range(5000, 10_000)], {}, "20,000,000 different pairs"),
    ],
)
def test_bad_input_is_refused(actual, predicted, options, message):
    with pytest.raises(uc.InputError, match=message):
        uc.multilabel(actual, predicted, **options)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("f1", {}, "label='bird' or average='micro'"),
        ("accuracy", {}, "hamming_loss and exact_match"),
        ("f1", {"average": "rows"}, "samples"),
        ("f1", {"average": "samples", "label": "cat"}, "not both"),
        ("lr+", {"average": "samples"}, "unbounded"),
        ("hamming_loss", {"label": "cat"}, "alone"),
        ("f1", {"label": "fish"}, "no class 'fish'"),
    ],
)
def test_bad_questions_are_refused(name, options, message):
    with pytest.raises(uc.InputError, match=message):
        uc.multilabel(ACTUAL, PREDICTED).metric(name, **options)


@pytest.mark.parametrize("labels", [1, 3, 8, 9, 17, 31, 32])
@pytest.mark.parametrize("kind", [bool, np.int8, float])
def test_long_matrices_count_as_sparse_ones_do(labels, kind):
    actual, predicted, random = random_marks(labels, 20_000, labels)
    measures = {"counts": random.integers(0, 3, 20_000), "weights": random.integers(0, 4, 20_000)}
    for given in ({}, measures):
        result = uc.multilabel(actual.astype(kind), np.asfortranarray(predicted, kind), **given)
        assert result == uc.multilabel(*map(sparse.csr_array, (actual, predicted)), **given)
    mass = measures["counts"] * measures["weights"]
    assert result.table(labels - 1).tp == mass @ (actual & predicted)[:, -1]


def test_errors_in_long_matrices_name_the_first_row():
    marks = np.zeros((3000, 3))
    marks[[700, 900], 2] = marks[700, 1] = 1
    frame = pandas.DataFrame(marks, columns=NAMES)
    with pytest.raises(uc.InputError, match="position 700"):
        uc.multilabel(frame, frame, labels=NAMES[:2])
    with pytest.raises(uc.InputError, match="no rows"):
        uc.multilabel(marks, marks, counts=np.zeros(3000, int))
    for value in (2, 0.5, math.nan):
        spoiled = marks.copy()
        spoiled[[1234, 2000], 1] = value
        with pytest.raises(uc.InputError, match=r"2 values are neither.*position 1,234"):
            uc.multilabel(marks, spoiled)
