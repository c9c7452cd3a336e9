"""Odd inputs, large inputs, and life inside and without scikit-learn."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pytest
from support import need

import unconfuse.sklearn as ours

pandas, sparse = need("pandas"), need("scipy.sparse")
sides = need("adapter.sides")

SCORED = [
    name for name in ours.__all__ if "y_score" in inspect.signature(getattr(ours, name)).parameters
]
LABELLED = [name for name in ours.__all__ if name not in SCORED]
MARKS = np.array([[1, 0, 1], [0, 0, 0], [1, 1, 0]])
OTHER_MARKS = np.array([[1, 0, 0], [0, 0, 0], [0, 1, 1]])
CHANCES = np.array([[0.1, 0.2, 0.7], [0.5, 0.3, 0.2], [0.3, 0.3, 0.4]])


def needed(name):
    """Arguments with which a function takes any number of classes."""
    parameters = inspect.signature(getattr(ours, name)).parameters
    return {key: value for key, value in (("beta", 2), ("average", "macro")) if key in parameters}


@pytest.mark.parametrize("name", ours.__all__)
def test_signatures_are_scikit_learns(name):
    def shape(function):
        parameters = inspect.signature(function).parameters.values()
        return [(one.name, one.kind, repr(one.default)) for one in parameters]

    assert shape(getattr(ours, name)) == shape(sides.THEIRS[name])


@pytest.mark.parametrize(
    ("actual", "predicted"),
    [
        ([], []),
        ([0, 1], [0]),
        (1, 1),
        ("ab", "ab"),
        ([0, 1], [0.2, 0.9]),
        ([0, 1], ["0", "1"]),
        ([0, np.nan], [0, 1]),
        ([1e30, 1], [1, 1]),
        ([2**70, 1], [1, 1]),
        ([None, 1], [1, 1]),
        (["a", None], ["a", "a"]),
        (["a", 1], ["a", "a"]),
        ([b"a", b"b"], [b"a", b"b"]),
        ([1j, 1], [1, 1]),
        ([True, False], [0, 2]),
        ([0, 1, 1], [0.0, 1.0, 2.0]),
        (np.array([0, 1], object), [0, 0]),
        (np.array(["a", "b"], object), np.array(["a", "c"])),
        (np.array([3, 300], ">i4"), np.array([3, 3], np.uint8)),
        (np.array([0, 1], np.float16), np.array([-0.0, 1], np.float32)),
        (np.array([2**63 + 1, 2**63], np.uint64), np.array([2**63, 2**63], np.uint64)),
        (np.array(["2020", "2021"], "M8[Y]"), np.array(["2020", "2020"], "M8[Y]")),
        (pandas.Series([0, None], dtype="Int64"), [0, 0]),
        (pandas.Series(["a", None]), ["a", "a"]),
        (pandas.Series([0, 1], index=[1, 0]), pandas.Series([0, 0])),
        (pandas.DataFrame({"a": [True, False], "b": [1, 0]}), [[1, 0], [0, 0]]),
        ([[0, 1], [1]], [[0, 1], [1]]),
        (np.zeros((2, 2, 2)), np.zeros((2, 2, 2))),
        (MARKS, [0, 1, 2]),
        (MARKS, OTHER_MARKS[:, :2]),
        (MARKS * 2, OTHER_MARKS),
        (MARKS * 2 - 1, OTHER_MARKS * 2 - 1),
        (MARKS + OTHER_MARKS, MARKS),
        (MARKS / 2, MARKS),
        (MARKS.astype(str), MARKS.astype(str)),
        (sparse.csr_array(MARKS + OTHER_MARKS), MARKS),
        (sparse.csr_array(MARKS * 2), sparse.lil_matrix(OTHER_MARKS)),
    ],
)
def test_odd_targets(actual, predicted):
    for name in LABELLED:
        sides.agree(name, actual, predicted, **needed(name))


@pytest.mark.parametrize(
    "labels", [[], [1], [1, 1, 0], ["1", "0"], [1.5], [1.0], range(3), [-1], [3], (2, 0)]
)
def test_odd_labels(labels):
    for name in (
        "confusion_matrix",
        "multilabel_confusion_matrix",
        "cohen_kappa_score",
        "f1_score",
    ):
        sides.agree(name, [0, 1, 1, 2], [0, 0, 1, 2], labels=labels, **needed(name))


@pytest.mark.parametrize(
    "weights",
    [
        [3, 1, 5, -1, 2],
        [3.0, -1.0, 2.0, 1.0, 2.5],
        [1, 2, 4, 3, -1],
        [0, 0, 0, 0, 0],
        [True, False, True, True, True],
        [1, 2, np.inf, 1, 1],
        [1, 2],
        2,
        np.array([1, 2, 3, 4, 250], np.uint8),
        np.array([0.1, 0.2, 0.3, 0.4, 0.5], np.float32),
    ],
)
def test_odd_weights(weights):
    for name in ours.__all__:
        answers = [1, 2, 3, 4, 5] if name in SCORED else [0, 1, 0, 1, 1]
        sides.agree(name, [0, 1, 1, 0, 1], answers, sample_weight=weights, **needed(name))


@pytest.mark.parametrize(
    ("actual", "scores"),
    [
        ([0, 1, 1], [2**62, 2**62 + 1, 1]),
        ([0, 1, 1], [0.0, -0.0, 1e308]),
        ([0, 1, 1], [1, np.nan, 3]),
        ([0, 1, 1], [1, np.inf, 3]),
        ([0, 1, 1], [[1], [2], [3]]),
        ([0, 1, 1], np.array([1, 2, 3], np.float16)),
        ([0, 1, 1], np.array([3, 2, 200], np.uint8)),
        ([0, 1, 1], CHANCES),
        ([0, 1, 1], CHANCES[:, :2]),
        ([0, 1, 1], [1, 2]),
        ([0.5, 1], [1, 2]),
        ([], []),
        (MARKS * 2, CHANCES),
        (MARKS, CHANCES[:, 0]),
        (sparse.csr_array(MARKS), CHANCES),
    ],
)
def test_odd_scores(actual, scores):
    for name in SCORED:
        sides.agree(name, actual, scores)


@pytest.mark.parametrize("name", ours.__all__)
def test_enough_rows_for_threads_with_a_class_that_a_sample_misses(name):
    random = np.random.default_rng(0)
    actual, predicted = random.integers(0, 2, (2, 420_000))
    if name in SCORED:
        predicted = np.round(random.random(len(actual)) + actual / 3, 5)
    else:
        predicted[7] = -40
    sides.agree(name, actual, predicted, **needed(name))


def test_a_stored_zero_is_no_label():
    stored = sparse.csr_array(([1, 0, 1], [2, 1, 0], [0, 2, 2, 3]), (3, 3))
    expected = sides.THEIRS["multilabel_confusion_matrix"](stored.toarray(), MARKS)
    assert np.array_equal(ours.multilabel_confusion_matrix(stored, MARKS), expected)
    assert stored.nnz == 3


def test_more_labels_than_our_own_limit():
    actual = np.arange(1_000_010) * 5000
    assert ours.recall_score(actual, np.maximum(actual, 45_000), average="micro") == pytest.approx(
        1 - 9 / len(actual), abs=1e-12
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("f1_score", {"pos_label": "no"}),
        ("balanced_accuracy_score", {}),
        ("roc_auc_score", {"response_method": "predict_proba"}),
        ("average_precision_score", {"response_method": "decision_function", "pos_label": "no"}),
    ],
)
def test_inside_make_scorer(name, options):
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import make_scorer
    from sklearn.model_selection import cross_val_score

    features = np.random.default_rng(0).normal(size=(90, 3))
    actual = np.where(features.sum(axis=1) > 0.5, "yes", "no")
    theirs, mine = (
        cross_val_score(LogisticRegression(), features[:, :2], actual, scoring=scorer)
        for function in (sides.THEIRS[name], getattr(ours, name))
        for scorer in [pickle.loads(pickle.dumps(make_scorer(function, **options)))]
    )
    assert mine == pytest.approx(theirs)


def test_warnings_point_at_the_caller():
    with pytest.warns(UserWarning, match="Precision is ill-defined") as caught:
        ours.precision_score([0, 1], [0, 0])
    assert caught[0].filename == __file__


def test_without_scikit_learn():
    script = """
import sys
sys.modules["sklearn"] = None
from unconfuse.sklearn import precision_score
print(precision_score([0, 1], [0, 0]), precision_score([0, 1], [1, 1]))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == "0.0 0.5\n"
    assert "UndefinedMetricWarning: Precision is ill-defined" in run.stderr
