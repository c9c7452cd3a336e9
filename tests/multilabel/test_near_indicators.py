"""Rows that are almost indicators are refused, since as sets they would all be alike."""

import pytest

import unconfuse as uc


@pytest.mark.parametrize(
    ("actual", "predicted"),
    [
        ([[1, -1, -1], [-1, 1, 1]], [[-1, 1, 1], [1, -1, -1]]),
        ([[1, -1], [-1, 1]], [[-1, 1], [1, -1]]),
        ([[1, 0, -100], [0, 1, 1]], [[0, 1, -100], [1, 0, 0]]),
        ([["1", "0", "0"], ["0", "1", "1"]], [["0", "1", "1"], ["1", "0", "0"]]),
        ([[1, 0, 0], [0, 1, 1], [1, 0]], [[0, 1, 1], [1, 0, 0], [0, 1]]),
    ],
)
def test_other_marks_are_refused(actual, predicted):
    with pytest.raises(uc.InputError, match="as indicators do"):
        uc.multilabel(actual, predicted)
    labels = sorted({label for row in actual for label in row})
    assert uc.multilabel(actual, predicted, labels=labels).exact_match() == 1


def test_scores_beside_indicators():
    with pytest.raises(uc.InputError, match="Cut the scores first"):
        uc.multilabel([[0, 1, 0], [0, 1, 0]], [[0.1, 0.8, 0.3], [0.2, 0.9, 0.1]])


@pytest.mark.parametrize("kind", [set, list])
def test_sets_are_never_indicators(kind):
    assert tuple(uc.multilabel([{0, 1}] * 3, [kind([0, 1])] * 3).table(0)) == (3, 0, 0, 0)
