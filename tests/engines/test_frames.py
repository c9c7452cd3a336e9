"""Picking columns from frames that are held in memory."""

import numpy as np
import pytest
from support import need

import unconfuse as uc

TABLE = [[1, 0], [1, 1]]


def test_a_dict_a_structured_array_and_numbered_columns():
    columns = {"y": [0, 1, 1], "p": [0, 0, 1]}
    records = np.rec.fromarrays(list(columns.values()), names=list(columns))
    for data in (columns, records):
        assert uc.confusion_matrix("y", "p", data=data).to_numpy().tolist() == TABLE
    numbered = need("pandas").DataFrame([[0, 0], [1, 0], [1, 1]])
    assert uc.confusion_matrix(0, 1, data=numbered).to_numpy().tolist() == TABLE


def test_values_may_stand_beside_names():
    frame = need("pandas").DataFrame({"y": [0, 1, 1], "s": [0.1, 0.2, 0.9]})
    assert uc.confusion_matrix("y", frame.s > 0.5, data=frame).to_numpy().tolist() == TABLE
    with pytest.raises(uc.InputError, match="different orders"):
        uc.confusion_matrix("y", frame.s[::-1] > 0.5, data=frame)


def test_an_error_names_the_first_position():
    with pytest.raises(uc.InputError, match=r"column 'p'.*position 2"):
        uc.confusion_matrix("y", "p", data={"y": [0, 1, 1], "p": [0, 1, None]})


def test_a_name_of_two_columns_is_refused():
    frame = need("pandas").DataFrame([[0, 0, 1]], columns=["y", "p", "p"])
    with pytest.raises(uc.InputError, match="Several columns are named 'p'"):
        uc.confusion_matrix("y", "p", data=frame)


def test_data_without_names_is_refused():
    with pytest.raises(uc.InputError, match="no named columns"):
        uc.confusion_matrix("y", "p", data=np.eye(2))
