"""The ids of clusters, which the engine numbers as it counts a file."""

import numpy as np
import pandas as pd
import pytest

import unconfuse as uc


def test_files_give_the_intervals_that_the_same_rows_give_in_memory(tmp_path):
    random = np.random.default_rng(0)
    ids, actual = random.integers(0, 300, 3000), random.integers(0, 2, 3000)
    predicted = actual ^ (random.random(3000) < ids / 600)
    rows = pd.DataFrame({"actual": actual, "predicted": predicted, "patient": ids})
    rows["patient"] = "p" + rows["patient"].astype(str)
    # Most patients are in both files, each of which numbers them in its own way.
    rows[:1000].to_csv(tmp_path / "a.csv", index=False)
    rows[1000:].to_parquet(tmp_path / "b.parquet", index=False)
    read = uc.read([tmp_path / "a.csv", tmp_path / "b.parquet"], clusters="patient")
    counted = uc.confusion_matrix(actual, predicted, clusters=ids)
    found, expected = (one.report().to_dict()["overall"]["accuracy"] for one in (read, counted))
    assert found == pytest.approx(expected)


def test_a_row_with_no_id_is_not_lost(tmp_path):
    (file := tmp_path / "run.csv").write_text("actual,predicted,patient\n1,1,a\n0,1,\n0,0,b\n")
    with pytest.raises(uc.InputError, match="not known which belong together"):
        uc.read(file, clusters="patient")
