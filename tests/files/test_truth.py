"""Predictions in one file and their actual labels in another."""

import csv
import json
import shlex

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import data_file

import unconfuse as uc

TRUTH = "id,label,site\n1,cat,north\n2,cat,north\n3,dog,south\n4,dog,south\n"
ANSWERS = "id,label\n4,dog\n2,dog\n1,cat\n3,dog\n"
CELLS = {("cat", "cat"): 1, ("cat", "dog"): 1, ("dog", "dog"): 2}


@pytest.fixture
def both(write):
    """Writes predictions and a truth, and gives the arguments that join them."""
    return lambda answers=ANSWERS, truth=TRUTH, ending="csv": (
        write(answers, f"answers.{ending}"),
        "--truth",
        write(truth, "truth.csv"),
    )


@pytest.fixture
def suggested(command):
    """Runs a command that must stop, and then the first command that its message offers."""

    def follow(*arguments):
        stopped = command("report", *arguments, "--format", "json")
        assert stopped.status == 2
        line = next(one for one in stopped.err.splitlines() if one.strip().startswith("unconfuse"))
        return command(*shlex.split(line)[1:]).json

    return follow


def test_a_submission_in_another_order():
    answers, truth = data_file("layouts/submission.csv"), data_file("layouts/solution.csv")
    result = uc.read(answers, truth=truth, on="id")
    assert (result.n, result.accuracy()) == (600, pytest.approx(454 / 600))


@pytest.mark.parametrize(
    ("answers", "truth"),
    [
        ("lines_pred.txt", "lines_gold.txt"),
        ("one_line_pred.txt", "one_line_true.txt"),
        ("labels_pred.npy", "labels_true.npy"),
    ],
)
def test_files_without_ids_pair_by_position(answers, truth):
    result = uc.read(data_file(f"layouts/{answers}"), truth=data_file(f"layouts/{truth}"))
    assert (result.n, result.accuracy()) == (5, 0.8)


@pytest.mark.parametrize(
    ("answers", "truth"),
    [
        (ANSWERS, TRUTH),
        (ANSWERS.replace("label", "pred"), TRUTH),
        (ANSWERS.replace("label", "animal"), TRUTH.replace("label", "animal")),
        (ANSWERS.replace("id,", "PetId,"), TRUTH.replace("id,", "pet_id,")),
        (ANSWERS.replace("label", "breed_id"), TRUTH.replace("label", "breed_id")),
        (ANSWERS.replace("id,", "photo,"), TRUTH.replace("id,", "photo,")),
        (ANSWERS.replace("id,", ","), TRUTH.replace("id,", ",")),
        ("label; id\ndog; 4\ndog; 2\n\nlabel; id\ncat; 1\ndog; 3\n", TRUTH),
        (
            ",id,label\n0,4,dog\n1,2,dog\n2,1,cat\n3,3,dog\n",
            ",id,y\n0,1,cat\n1,2,cat\n2,3,dog\n3,4,dog",
        ),
        ("id,gold,pred\n4,cat,dog\n2,dog,dog\n1,dog,cat\n3,cat,dog\n", TRUTH),
        ("id,prediction\n4,dog\n2,dog\n1,cat\n3,dog\n", TRUTH.replace("label", "kind")),
        (ANSWERS, "id,gold,pred\n1,cat,dog\n2,cat,cat\n3,dog,cat\n4,dog,cat\n"),
        ("id,label,confidence\n4,dog,.9\n2,dog,.6\n1,cat,.7\n3,dog,.8\n", TRUTH),
        ("id,cat,dog\n4,.1,.9\n2,.4,.6\n1,.7,.3\n3,.2,.8\n", TRUTH),
    ],
)
def test_the_truth_is_the_actual_label_whatever_the_columns_are_called(both, judge, answers, truth):
    assert judge(*both(answers, truth)).cells == CELLS


def test_a_copy_of_the_truth_is_not_taken_for_the_answers(both, judge):
    answers = "id,label,bert\n4,dog,dog\n2,cat,dog\n1,cat,cat\n3,dog,dog\n"
    assert judge(*both(answers)).cells == CELLS


def test_formats_mix_and_parts_of_one_table_pool(write, judge):
    write(
        '{"id": 4, "answer": {"label": "dog"}}\n{"id": 2, "answer": {"label": "dog"}}', "p/a.jsonl"
    )
    write(
        '{"id": 1, "answer": {"label": "cat"}}\n{"id": 3, "answer": {"label": "dog"}}', "p/b.jsonl"
    )
    pd.read_csv(write(TRUTH)).to_parquet("truth.parquet")
    report = judge("p", "--truth", "truth.parquet", "--predicted", "answer.label")
    assert report.cells == CELLS
    assert [one["rows"] for one in report["files"]] == [2, 2, 4]


def test_free_text_in_a_log_whose_ids_have_another_name(both, suggested):
    texts = {4: "A dog.", 2: "It is a dog", 1: "cat!", 3: "Dog"}
    lines = [{"custom_id": str(at), "choices": [{"text": text}]} for at, text in texts.items()]
    files = both("\n".join(map(json.dumps, lines)), ending="jsonl")
    report = suggested(*files, "--predicted", "choices[0].text", "--extract")
    assert report["overall"]["accuracy"]["value"] == 0.75


def test_ids_are_text(both, refusal):
    assert "'01'" in refusal(*both("id,label\n01,cat\n02,dog\n"))
    ids = "id,label\n9007199254740992,{}\n9007199254740993,{}\n007,cat\n7,dog\n"
    answers, _, truth = both(ids.format("cat", "dog"), ids.format("dog", "cat"))
    assert uc.read(answers, truth=truth).accuracy() == 0.5


@pytest.mark.parametrize(
    ("answers", "truth", "words"),
    [
        (ANSWERS + "2,cat\n", TRUTH, "'2' is repeated in column 'id' of answers.csv"),
        (ANSWERS + "9,cat\n9,cat\n", TRUTH, "'9' is repeated"),
        (ANSWERS, TRUTH + "3,dog,south\n", "'3' is repeated in column 'id' of truth.csv"),
        (ANSWERS + ",cat\n", TRUTH, "1 row has no id"),
        ("label\ncat\ndog\n", "label\ncat\ndog\ndog\n", "has 2 rows and truth.csv has 3"),
        ("1,cat\n2,dog\n3,cat\n", "1,dog\n2,dog\n3,cat\n", "seems to have no header"),
        ("id,label\n", TRUTH, "answers.csv has no rows"),
        (ANSWERS + "5,cat,dog\n", TRUTH, "Line 6 of answers.csv"),
    ],
)
def test_rows_that_cannot_be_paired_stop_the_run(both, refusal, answers, truth, words):
    assert words in refusal(*both(answers, truth))


def test_ids_on_one_side_only_need_the_users_word(both, suggested):
    assert suggested(*both("label\ncat\ndog\ndog\ndog\n"))["errors"] == 1


def test_several_possible_ids_or_labels_are_asked_for(both, suggested):
    answers = "a_id,b_id,pred\n1,2,cat\n2,1,dog\n"
    assert suggested(*both(answers, "a_id,b_id,y\n1,1,cat\n2,2,dog\n"))["errors"] == 0
    truth = "id,true_label,gold\n1,cat,cat\n2,cat,dog\n3,dog,dog\n4,dog,cat\n"
    assert suggested(*both(truth=truth))["errors"] == 1


def test_every_row_is_accounted_for(both, judge, refusal, write):
    files = both("id,label\n4,dog\n9,cat\n1,cat\n3,dog\n8,dog\n")
    assert "the id '2', which is not in answers.csv" in refusal(*files)
    assert judge(*files, "--missing", "wrong").value("accuracy") == 0.75
    left_out = {"missing_actual": 0, "missing_predicted": 1, "ignored": 0}
    report = judge(*files, "--missing", "drop", "--save", "saved.json")
    assert report["left_out"] == left_out | {"unmatched_predictions": 2}
    assert judge("saved.json")["left_out"] == report["left_out"]
    assert (uc.load("saved.json") + uc.load("saved.json")).left_out["unmatched_predictions"] == 4
    assert list(judge(write("actual,pred\na,a\nb,b\n"))["left_out"]) == list(left_out)


def test_the_truths_columns_are_groups_and_clusters_and_go_with_the_errors(both, judge):
    answers = "id,label,site\n4,dog,x\n7,dog,x\n2,dog,x\n1,cat,x\n"
    files = (*both(answers), "--missing", "wrong")
    report = judge(*files, "--by", "site", "--cluster", "id", "--errors", "errors.csv")
    assert [(one["group"], one["n"]) for one in report["groups"]] == [
        (["north"], 2),
        (["south"], 2),
    ]
    with open("errors.csv") as file:
        rows = [
            (r["source_file"], r["source_row"], r["id"], r["site"]) for r in csv.DictReader(file)
        ]
    assert sorted(rows) == [("answers.csv", "3", "2", "north"), ("truth.csv", "3", "3", "south")]


def test_no_output_replaces_the_truth(both, refusal):
    for flag in ("--errors", "--save", "-o"):
        assert "truth.csv" in refusal(*both(), flag, "truth.csv")
    with pytest.raises(uc.InputError):
        uc.read("answers.csv", truth="truth.csv", errors="truth.csv")
    assert len(pd.read_csv("truth.csv")) == 4


def test_scores_of_a_long_file_agree_with_scikit_learn(write, judge):
    random = np.random.default_rng(0)
    truth = pd.DataFrame({"id": [f"n{at}" for at in range(3000)], "target": np.arange(3000) % 2})
    answers = truth.assign(target=(random.random(3000) + 0.4 * truth.target).round(3) / 2)
    write(truth.to_csv(index=False), "truth.csv")
    write(answers.sample(frac=1, random_state=0).to_csv(index=False, sep=";", decimal=","), "a.csv")
    files = "a.csv", "--truth", "truth.csv"
    auc = metrics.roc_auc_score(truth.target, answers.target)
    assert judge(*files).value("roc_auc", "scores") == pytest.approx(auc)
    accuracy = metrics.accuracy_score(truth.target, answers.target >= 0.3)
    assert judge(*files, "--threshold", 0.3).value("accuracy") == pytest.approx(accuracy)
    chosen = judge(*files, "--min-recall", 1, command="threshold")["threshold"]
    assert chosen == pytest.approx(answers.target[truth.target == 1].min())


def test_an_array_of_class_scores(write):
    truth = write("0\n1\n2\n2\n", "truth.txt")
    np.save("scores.npy", [[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.1, 0.6, 0.3], [0.1, 0.2, 0.7]])
    assert uc.read("scores.npy", truth=truth).metric("accuracy") == 0.75


def test_an_empty_set_of_labels_is_no_missing_prediction(both, judge, refusal):
    files = both("id,tags\n2,\n1,b;a\n9,a\n", "id,tags\n1,a;b\n2,\n3,a\n")
    assert "--missing" in refusal(*files, "--label-separator", ";")
    report = judge(*files, "--label-separator", ";", "--missing", "drop")
    assert (report["n"], report.value("exact_match")) == (2, 1)
    assert report["left_out"]["unmatched_predictions"] == 1


def test_options_that_would_join_nothing_are_refused(both, write, refusal, judge):
    assert "--on pairs rows" in refusal(write("id,actual,pred\n1,a,a\n2,b,a\n"), "--on", "id")
    judge(*both(), "--save", "saved.json")
    assert "no rows to join" in refusal("saved.json", "--truth", "truth.csv")
    assert "also named as predictions" in refusal("truth.csv", "--truth", "truth.csv")


def test_groups_by_the_file_that_the_rows_came_from(write, judge):
    write("actual,pred\na,a\nb,a\n", "one.csv")
    write("actual,pred\na,a\nb,b\nb,b\n", "two.csv")
    groups = judge("one.csv", "two.csv", "--by", "source_file")["groups"]
    assert [(one["group"][0], one["errors"]) for one in groups] == [
        ("one.csv", 1),
        ("two.csv", 0),
    ]


LONG = 1_020_000


@pytest.fixture
def long_files(tmp_path):
    """Over a million rows with ids of 16 digits. Every fifth answer is wrong."""

    def make(answers_id="id", where="true", more=""):
        rows = (
            f"(SELECT range AS i, printf('%08d%08d', i // 999, i % 999) AS id FROM range({LONG}))"
        )
        paths = tmp_path / "answers.csv", tmp_path / "truth.csv"
        duckdb.execute(
            f"COPY (SELECT {answers_id} AS id, (i + (i % 5 = 0)::INT) % 2 AS label FROM {rows} "
            f"WHERE {where} {more} ORDER BY id DESC) TO '{paths[0]}';"
            f"COPY (SELECT id, i % 2 AS label FROM {rows}) TO '{paths[1]}'"
        )
        return paths[0], "--truth", paths[1]

    return make


@pytest.mark.parametrize("ids", ["id", "CASE WHEN i = 5000 THEN id || ' ' ELSE id END"])
def test_a_long_join_counts_every_row(long_files, judge, ids):
    report = judge(*long_files(ids))
    assert (report["n"], report["errors"]) == (LONG, LONG // 5)


def test_a_long_join_names_the_first_id_without_an_answer(long_files, judge, refusal):
    files = long_files(where="i NOT IN (999 * 700 + 2, 999 * 900)", more="UNION ALL SELECT '9', 1")
    assert "'0000070000000002', which is not in" in refusal(*files)
    report = judge(*files, "--missing", "drop")
    assert report["n"] == LONG - 2
    assert report["left_out"]["unmatched_predictions"] == 1


def test_a_long_join_refuses_an_id_that_takes_the_place_of_another(long_files, refusal):
    files = long_files("CASE WHEN i = 5000 THEN '0000000000000007' ELSE id END")
    assert "'0000000000000007' is repeated" in refusal(*files)


def test_columns_are_chosen_from_the_rows_that_have_a_prediction(both, judge):
    truth = "id,label\n" + "".join(f"{at},{at % 2}\n" for at in range(3000))
    rows = (f"{at},{at % 2},{(at + (at % 5 == 0)) % 2}\n" for at in range(2000, 3000))
    report = judge(*both("id,label,output\n" + "".join(rows), truth), "--missing", "drop")
    assert (report["n"], report["errors"]) == (1000, 200)


def test_models_that_answered_different_rows_of_one_truth_are_unpaired(write, judge):
    old, new = (
        write("id,pred\n1,cat\n3,dog\n", "old.csv"),
        write("id,pred\n2,dog\n4,dog\n", "new.csv"),
    )
    files = old, new, "--truth", write(TRUTH, "truth.csv")
    report = judge(*files, "--missing", "drop", command="compare")
    assert report["paired"] is False
    assert report["pairs"][0]["differences"]["accuracy"]["value"] == -0.5
