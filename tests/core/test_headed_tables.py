"""Tables of counts whose two axes are headed differently, or that seem to have totals."""

import pandas as pd

import unconfuse as uc


def test_predicted_rows_keep_their_own_headings():
    table = pd.DataFrame([[1, 7], [5, 2]], index=["dog", "cat"], columns=["cat", "dog"])
    matrix = uc.ConfusionMatrix.from_table(table, rows="predicted")
    for predicted in table.index:
        for actual in table.columns:
            assert matrix.count(actual, predicted) == table.loc[predicted, actual]


def test_predicted_rows_of_a_file_keep_their_own_headings(tmp_path):
    (tmp_path / "table.csv").write_text("Prediction,cat,dog\ndog,1,7\ncat,5,2\n")
    matrix = uc.read(tmp_path / "table.csv", labels=["cat", "dog"])
    assert matrix.to_numpy().tolist() == [[5, 1], [2, 7]]


def test_a_class_named_all_is_not_taken_for_totals():
    classes = ["Few", "Most", "All"]
    table = pd.DataFrame([[5, 1, 0], [2, 7, 1], [0, 3, 9]], index=classes, columns=classes)
    matrix = uc.ConfusionMatrix.from_table(table, rows="actual")
    assert (matrix.labels, matrix.n) == (classes, 28)
