import math
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import unconfuse as uc
from unconfuse import ConfusionMatrix

ACTUAL, PREDICTED = [1, 1, 0, 1, 0, 0, 1, 0, 0, 0], [1, 0, 0, 1, 0, 0, 1, 1, 1, 0]


def test_the_ten_row_example():
    cm = uc.confusion_matrix(ACTUAL, PREDICTED)
    assert cm.to_numpy().tolist() == [[4, 2], [1, 3]]
    assert (cm.labels, cm.n, cm.errors, cm.positive) == ([0, 1], 10, 3, 1)
    assert (cm.tp, cm.fn, cm.fp, cm.tn) == (3, 1, 2, 4)
    assert cm.accuracy() == 0.7
    assert cm.per_class("precision") == {0: 0.8, 1: 0.6}
    assert cm.per_class("recall") == approx({0: 4 / 6, 1: 0.75})
    assert cm.per_class("f1") == approx({0: 8 / 11, 1: 2 / 3})
    weighted = [cm.metric(name, average="weighted") for name in ("precision", "recall", "f1")]
    assert weighted == approx([0.72, 0.70, 0.70], abs=0.005)
    assert cm.count(actual=0, predicted=1) == 2
    assert cm.count(actual=0) == 6
    assert cm.top_confusions(1) == [(0, 1, 2)]


def test_four_counts():
    cm = ConfusionMatrix.from_counts(tp=100, fn=5, fp=10, tn=50)
    figures = cm.accuracy(), cm.recall(), cm.precision(), cm.f1()
    assert figures == approx((0.9091, 0.9524, 0.9091, 0.9302), abs=5e-5)
    assert cm.metric("fbeta", beta=2) == cm.fbeta(2) == approx(500 / 530)
    named = ConfusionMatrix.from_counts(tp=100, fn=5, fp=10, tn=50, positive="ill", negative="well")
    assert (named.positive, named.count(actual="ill", predicted="well"), named.fp) == ("ill", 5, 10)


@pytest.mark.parametrize("bad", [-1, 0.5, "3", None, math.nan, 2**63])
def test_a_count_is_a_whole_number(bad):
    with pytest.raises(uc.InputError, match="FN"):
        ConfusionMatrix.from_counts(tp=1, fn=bad, fp=1, tn=1)


def test_a_table_says_which_way_it_lies():
    by_actual = ConfusionMatrix.from_table([[4, 2], [1, 3]], rows="actual", labels=[0, 1])
    assert by_actual == ConfusionMatrix.from_table([[4, 1], [2, 3]], rows="predicted")
    assert by_actual == uc.confusion_matrix(ACTUAL, PREDICTED)
    with pytest.raises(uc.InputError, match="rows='actual'"):
        ConfusionMatrix.from_table([[4, 2], [1, 3]])


@pytest.mark.parametrize(
    "table",
    [[[0.8, 0.2], [0.1, 0.9]], [[1, 2, 3], [4, 5, 6]], [[1, 2], [3]], [[1, -2], [3, 4]], [1]],
)
def test_what_is_no_square_of_counts_is_refused(table):
    with pytest.raises(uc.InputError):
        ConfusionMatrix.from_table(table, rows="actual")


def test_a_pandas_table_is_matched_by_its_headings():
    actual, predicted = list("aabbc"), list("abbba")
    crossed = pd.crosstab(pd.Series(actual), pd.Series(predicted), margins=True)
    cm = uc.confusion_matrix(actual, predicted)
    assert ConfusionMatrix.from_table(crossed, rows="actual") == cm
    assert ConfusionMatrix.from_table(cm.to_pandas().iloc[:, ::-1], rows="actual") == cm


def test_exports_name_both_axes():
    cm = uc.confusion_matrix(ACTUAL, PREDICTED, names={0: "well", 1: "ill"})
    frame = cm.to_pandas()
    assert (frame.index.name, frame.columns.name) == ("actual", "predicted")
    assert frame.loc["well", "ill"] == 2
    assert cm.to_polars().row(0, named=True) == {
        "actual": "well",
        "predicted well": 4,
        "predicted ill": 2,
    }


def test_shares():
    cm = uc.confusion_matrix(ACTUAL, PREDICTED)
    assert cm.to_numpy("actual") == approx(np.array([[4 / 6, 2 / 6], [0.25, 0.75]]))
    assert cm.to_numpy("predicted") == approx(np.array([[0.8, 0.4], [0.2, 0.6]]))
    assert cm.to_numpy("all") == approx(np.array([[0.4, 0.2], [0.1, 0.3]]))
    assert np.isnan(uc.confusion_matrix([0], [0]).to_numpy("actual")[1]).all()
    with pytest.raises(uc.InputError, match="'actual'"):
        cm.to_numpy("true")


def test_it_is_immutable_and_pickles():
    cm = uc.confusion_matrix(ACTUAL, PREDICTED)
    cm.to_numpy()[:] = 0
    cm.labels.append(2)
    for name in ("n", "tp", "labels", "anything"):
        with pytest.raises(AttributeError):
            setattr(cm, name, 0)
    assert pickle.loads(pickle.dumps(cm)).to_numpy().tolist() == [[4, 2], [1, 3]]
    assert cm != uc.confusion_matrix(PREDICTED, ACTUAL)


def test_batches_add_up_to_the_whole():
    batches = [
        uc.confusion_matrix(ACTUAL[i : i + 3], PREDICTED[i : i + 3]) for i in range(0, 10, 3)
    ]
    assert sum(batches) == sum(reversed(batches)) == uc.confusion_matrix(ACTUAL, PREDICTED)


@pytest.mark.parametrize("options", [{"weights": [1, 2]}, {"ignore": 5}, {"clusters": [1, 2]}])
def test_unlike_results_do_not_add(options):
    with pytest.raises(uc.InputError, match="cannot be added"):
        uc.confusion_matrix([0, 1], [0, 1]) + uc.confusion_matrix([0, 1], [0, 1], **options)


def test_relabel_maps_both_columns_once():
    cm = uc.confusion_matrix(list("abcc"), list("bacb"))
    assert cm.relabel({"a": "b", "b": "c"}).to_numpy().tolist() == [[0, 1], [1, 2]]
    assert cm.relabel({"a": "b"}) == uc.confusion_matrix(
        list("abcc"), list("bacb"), relabel={"a": "b"}
    )
    with pytest.raises(uc.InputError, match="present labels"):
        cm.relabel({0: "a"})


def test_binary_counts_a_confusion_between_attacks_as_found():
    cm = uc.confusion_matrix(["dos", "probe", "normal", "dos"], ["probe", "normal", "dos", "dos"])
    attack = cm.binary(negative="normal")
    assert (attack.tp, attack.fn, attack.fp, attack.tn) == (2, 1, 1, 0)
    dos = cm.binary(positive="dos")
    assert (dos.positive, dos.tp, dos.fn, dos.fp, dos.tn) == ("dos", 1, 1, 1, 1)
    assert attack.binary(positive="dos") == dos
    with pytest.raises(uc.InputError, match="'normel'"):
        cm.binary(negative="normel")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cm: cm.recall(), "label=.*average="),
        (lambda cm: cm.tp, "positive="),
        (lambda cm: cm.recall(label="cow"), "no class 'cow'"),
        (lambda cm: cm.recall(label="cat", average="macro"), "not both"),
        (lambda cm: cm.f1(average="mean"), "macro"),
        (lambda cm: cm.metric("recal"), "Did you mean recall"),
        (lambda cm: cm.metric("lr+", average="macro"), "unbounded"),
        (lambda cm: cm.metric("f1", "cat", gamma=1), "gamma"),
        (lambda cm: cm.metric("auc"), "sweep"),
        (lambda cm: cm.interval("accuracy", level=95), "0.95"),
    ],
)
def test_unclear_questions_get_a_remedy(call, message):
    with pytest.raises(uc.InputError, match=message):
        call(uc.confusion_matrix(["cat", "dog"], ["cat", "cat"]))


def test_a_misspelt_keyword_is_not_passed_over():
    with pytest.raises(TypeError, match="weigths"):
        uc.confusion_matrix([0], [0], weigths=[1])
    with pytest.raises(TypeError, match="metric"):
        uc.confusion_matrix([0], [0]).report(metric="f1")
