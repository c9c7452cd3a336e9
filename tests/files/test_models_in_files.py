"""Comparing models that each have a file, or that share a long one."""

import shlex

import numpy as np
import pandas as pd
import pytest
from support import data_file

import unconfuse as uc


@pytest.fixture
def rows(write):
    """Two models' answers side by side, in wide.csv, which is the reference."""
    random = np.random.default_rng(1)
    actual = random.integers(0, 2, 120)
    frame = pd.DataFrame({"id": [f"r{at}" for at in range(120)], "gold": actual})
    frame["site"] = random.choice(["north", "south"], 120)
    for name, skill in (("old", 0.5), ("new", 1.5)):
        frame[f"{name}_p"] = 1 / (1 + np.exp(skill / 2 - skill * actual - random.normal(size=120)))
        frame[name] = (frame[f"{name}_p"] > 0.5).astype(int)
    write(frame.to_csv(index=False), "wide.csv")
    return frame


def own(rows, name, *others, seed=None):
    """One model's file as a frame, shuffled if there is a seed."""
    frame = rows[[*others, name, f"{name}_p"]].rename(columns={name: "pred", f"{name}_p": "prob"})
    return frame if seed is None else frame.sample(frac=1, random_state=seed)


def save(**frames):
    for name, frame in frames.items():
        frame.to_csv(f"{name}.csv", index=False)
    return [f"{name}.csv" for name in frames]


@pytest.fixture
def compared(judge):
    return lambda *arguments: judge(*arguments, command="compare")


def test_two_prompts():
    files = [data_file(f"layouts/prompt_{name}.csv") for name in "ab"]
    accuracies = uc.read(files, model="source_file").metric("accuracy")
    assert accuracies == pytest.approx({"prompt_a": 0.756667, "prompt_b": 0.83}, abs=1e-6)


@pytest.mark.parametrize("layout", ["ids", "position", "truth", "long", "long truth"])
def test_every_layout_gives_what_one_wide_file_gives(rows, compared, layout):
    columns = ["id"] * (layout != "position") + ["gold", "site"] * ("truth" not in layout)
    seeds = (None, None) if layout == "position" else (1, 2)
    models = {
        name: own(rows, name, *columns, seed=s)
        for name, s in zip(("old", "new"), seeds, strict=True)
    }
    arguments = save(**models)
    if "long" in layout:
        long = pd.concat(one.assign(run=name) for name, one in models.items())
        arguments = [*save(long=long), "--model", "run", "--on", "id"]
    if "truth" in layout:
        arguments += ["--truth", *save(truth=rows[["id", "gold", "site"]])]
    report = compared(*arguments, "--by", "site")
    wide = compared("wide.csv", "--predicted", "old", "--predicted", "new", "--by", "site")
    assert report["paired"] is True
    assert report["pairs"] == wide["pairs"]
    scores = compared(*arguments, "--score", "prob")["pairs"][0]["differences"]["roc_auc"]
    wide = compared("wide.csv", "--score", "old_p", "--score", "new_p")
    assert scores == pytest.approx(wide["pairs"][0]["differences"]["roc_auc"])


def test_files_that_each_hold_several_models_are_pooled(rows, compared):
    wide = rows[["id", "gold", "old", "new"]].rename(columns={"old": "pred_a", "new": "pred_b"})
    files = save(first=wide[:50], second=wide[50:])
    for named in ([], ["--predicted", "pred_a", "--predicted", "pred_b"]):
        report = compared(*files, *named)
        assert (report["n"], [one["name"] for one in report["models"]]) == (
            120,
            ["pred_a", "pred_b"],
        )


def test_the_actual_labels_must_agree_however_they_are_spelled(rows, compared, command):
    old, new = own(rows, "old", "id", "gold"), own(rows, "new", "id", "gold")
    assert compared(*save(old=old, new=new.astype({"gold": float})))["paired"]
    new.loc[7, "gold"] = 1 - new.gold[7]
    stopped = command("compare", *save(old=old, new=new), "--format", "json")
    assert "disagree about column 'gold' in 1 row. The first is at the id 'r7'" in stopped.prose
    assert command(*shlex.split(stopped.err.splitlines()[-1])[1:]).json["paired"] is False


def test_a_row_that_one_model_lacks_is_a_missing_prediction(rows, compared, refusal):
    files = save(old=own(rows, "old", "id", "gold")[2:], new=own(rows, "new", "id", "gold"))
    assert "the id 'r0', which is not in old.csv" in refusal(*files, command="compare")
    assert compared(*files, "--missing", "drop")["left_out"]["missing_predicted"] == 2
    assert compared(*files, "--missing", "wrong", "--errors", "errors.csv")["n"] == 120
    wrong = (rows.old != rows.gold) | (rows.new != rows.gold) | (rows.index < 2)
    assert set(pd.read_csv("errors.csv").id) == set(rows.id[wrong])


@pytest.mark.parametrize("columns", [("id", "gold"), ("gold",)])
@pytest.mark.parametrize("cut", [50, 60])
def test_different_rows_are_unpaired(rows, compared, columns, cut):
    old, new = own(rows, "old", *columns)[:cut], own(rows, "new", *columns)[cut:]
    report = compared(*save(old=old, new=new))
    change = (new.pred == new.gold).mean() - (old.pred == old.gold).mean()
    assert report["paired"] is False
    assert report["pairs"][0]["differences"]["accuracy"]["value"] == pytest.approx(change)


def test_files_of_one_name_are_called_by_their_folders(write, compared):
    write(
        "id,y,prob_cat,prob_dog,prob_fox\n1,cat,.8,.1,.1\n2,dog,.5,.4,.1\n3,fox,.1,.2,.7\n",
        "v1/out.csv",
    )
    write("id,y,pred\n3,fox,fox\n2,dog,dog\n1,cat,cat\n", "v2/out.csv")
    (pair,) = compared("v1/out.csv", "v2/out.csv")["pairs"]
    assert (pair["a"], pair["b"], pair["fixed"], pair["broken"]) == ("v1", "v2", 1, 0)


def test_sets_of_labels_pair_by_id(write, compared):
    write("id,gold,pred\n1,a;b,a\n2,b,b\n3,,a\n", "old.csv")
    write("id,gold,pred\n3,,\n2,b,b\n1,b;a,a;b\n", "new.csv")
    (pair,) = compared("old.csv", "new.csv", "--label-separator", ";")["pairs"]
    assert pair["differences"]["exact_match"]["value"] == pytest.approx(2 / 3)


def test_a_long_file_needs_each_id_once_for_each_model(write, refusal):
    file = write("id,m,gold,pred\n1,a,x,x\n1,b,x,y\n1,b,x,x\n")
    assert "'1' is repeated" in refusal(file, "--model", "m", command="compare")
    assert "unconfuse compare run.csv --model m" in refusal(file, "--model", "m")
