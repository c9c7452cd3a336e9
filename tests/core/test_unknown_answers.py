"""Predicted labels that are no actual label, such as a language model's refusals."""

import pandas as pd
import pytest

import unconfuse as uc
from unconfuse import confusion_matrix as cm

REFUSALS = ["unsafe", "safe"] * 50, ["unsafe", "I cannot answer"] * 50
SIX_CELLS = {
    "actual": ["positive"] * 3 + ["negative"] * 3,
    "predicted": ["positive", "negative", "indeterminate"] * 2,
    "counts": [80, 10, 10, 8, 172, 20],
}


def test_refusals_are_not_true_negatives():
    with pytest.raises(uc.InputError, match=r"'I cannot answer'.*position 1.*unknown='wrong'"):
        cm(*REFUSALS, positive="unsafe")
    assert cm(*REFUSALS, positive="unsafe", unknown="wrong").accuracy() == 0.5
    assert cm(*REFUSALS, positive="unsafe", unknown="keep").accuracy() == 1
    assert cm(*REFUSALS).accuracy() == 0.5


def test_refusals_are_not_true_positives():
    with pytest.raises(uc.InputError, match="positive side, 50 would count as right"):
        cm(*REFUSALS, negative="unsafe")


@pytest.mark.parametrize("ordered", [False, True])
def test_folding_a_result_later_stops_too(ordered):
    actual, predicted = REFUSALS
    if ordered:
        actual = pd.Series(pd.Categorical(actual, ["safe", "unsafe"], ordered=True))
    group = uc.by_group(actual, predicted, ["all"] * 100)["all"]
    for matrix in (cm(actual, predicted), group):
        with pytest.raises(uc.InputError, match="no actual label"):
            matrix.binary("unsafe")
    assert cm(actual, predicted, unknown="wrong").binary("unsafe").accuracy() == 0.5
    assert cm(actual, predicted, unknown="keep").binary("unsafe").accuracy() == 1


def test_an_unknown_answer_that_folding_leaves_wrong_does_not_stop_the_run():
    assert cm(["a", "a", "b"], ["a", "?", "b"], positive="a").accuracy() == 2 / 3


def test_one_refusal_is_no_third_class():
    actual = ["positive"] * 51 + ["negative"] * 50
    predicted = ["I cannot answer", *actual[1:]]
    assert cm(actual, predicted).f1(average="macro") == pytest.approx((100 / 101 + 1) / 3)
    matrix = cm(actual, predicted, unknown="wrong")
    assert (matrix.labels, matrix.positive) == (["negative", "positive"], "positive")
    assert matrix.f1(average="macro") == pytest.approx((100 / 101 + 1) / 2)


@pytest.mark.parametrize("sides", [{}, {"positive": "positive", "negative": "negative"}])
def test_indeterminate_results_make_a_table_of_six_cells(sides):
    matrix = cm(**SIX_CELLS, unknown="wrong", **sides)
    assert matrix.to_numpy().tolist() == [[172, 8, 20], [10, 80, 10]]
    assert (matrix.recall(), matrix.specificity()) == (80 / 100, 172 / 200)
    assert (matrix.precision(), matrix.metric("npv")) == (80 / 88, 172 / 182)
    assert matrix.metric("lr_positive") == pytest.approx((80 / 100) / (8 / 200))
    assert matrix.metric("lr_negative") == pytest.approx((10 / 100) / (172 / 200))


def test_with_both_sides_named_the_error_still_offers_the_way_out():
    with pytest.raises(uc.InputError, match=r"neither positive nor negative.*unknown='wrong'"):
        cm(**SIX_CELLS, positive="positive", negative="negative")


def test_declared_labels_are_not_unknown():
    rows = ["a", "b", "b"], ["a", "c", "?"]
    assert cm(*rows, labels=["a", "b", "c"], unknown="wrong").to_numpy().shape == (3, 4)
    assert cm(*rows, labels=["b", "a", "c"], unknown="keep").labels == ["b", "a", "c", "?"]
    assert cm(*rows, labels=["a", "b", "c", "?"], positive="a").accuracy() == 1


def test_the_other_class_of_a_known_pair_is_not_unknown():
    assert cm([0, 0, 0], [0, 1, 0], unknown="wrong").fp == 1


def test_free_text_is_no_answer_once_the_user_says_so():
    actual = ["yes", "no"] * 50
    predicted = ["yes", "no"] + [f"As for question {number}, it depends" for number in range(98)]
    with pytest.raises(uc.InputError, match="free text"):
        cm(actual, predicted)
    assert cm(actual, predicted, unknown="wrong").accuracy() == 0.02


def test_what_is_unknown_is_decided_over_all_rows(tmp_path):
    first = cm(["a", "a", "b"], ["a", "c", "b"], unknown="wrong")
    first.save(tmp_path / "first.json")
    both = uc.load(tmp_path / "first.json") + cm(["c", "c"], ["c", "?"])
    assert both.to_numpy().tolist() == [[1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 1, 1]]


def test_groups_and_models_keep_the_classes_of_the_whole():
    actual, predicted = ["a", "a", "a", "b", "b"], ["a", "b", "?", "b", "!"]
    groups = uc.by_group(actual, predicted, list("xxxyy"), unknown="wrong")
    assert groups["x"].to_numpy().tolist() == [[1, 1, 1], [0, 0, 0]]
    models = uc.compare(actual, {"old": predicted, "new": actual}, unknown="wrong")
    assert models.models["old"].to_numpy().tolist() == [[1, 1, 1], [0, 1, 1]]


def test_a_refusal_leaves_the_numbers_of_a_file_numbers(csv_file):
    file = csv_file(actual=[2, 10, 1, 2], predicted=[2, 10, 1, "sorry"])
    assert uc.read(file, unknown="wrong") == cm([2, 10, 1, 2], [2, 10, 1, None], missing="wrong")


def test_the_misclassified_rows_follow_flags_and_unknown_answers(csv_file, command, tmp_path):
    file = csv_file(actual=["ok", "ok", "dos", "bot", "bot"], predicted=[0, "sorry", 1, 0, 1])
    wrong = tmp_path / "wrong.csv"
    done = command("report", file, "--negative", "ok", "--unknown", "wrong", "--errors", wrong)
    assert done.status == 0, done.err
    assert sorted(pd.read_csv(wrong)["predicted"]) == ["0", "sorry"]
