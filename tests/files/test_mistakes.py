"""The file of misclassified rows."""

import csv
import os

import pytest
from support import data_file

import unconfuse as uc

RUN = "id,actual,predicted\n1,0,0\n2,2,0\n\n3,1,2\n4,1.0,2\n5,,1\n6,2,2\n"


@pytest.fixture
def mistakes(judge):
    def mistakes(*arguments, command="report"):
        judge(*arguments, "--errors", "errors.csv", command=command)
        with open("errors.csv", newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return mistakes


def ids(rows):
    return [int(row["id"]) for row in rows]


def test_commonest_confusion_first_with_source_and_names(write, mistakes):
    files = write(RUN.replace("1.0", " 1"), "a.csv"), write("predicted,actual,x\n2,1,y\n", "b.csv")
    rows = mistakes(*files, "--names", write("0,cat\n1,dog\n2,eel\n", "names.csv"))
    assert list(rows[0]) == [
        *("source_file", "source_row", "counted_as_actual", "counted_as_predicted"),
        *("id", "actual", "predicted", "x"),
    ]
    assert [list(row.values()) for row in rows] == [
        ["a.csv", "3", "dog", "eel", "3", "1", "2", ""],
        ["a.csv", "4", "dog", "eel", "4", " 1", "2", ""],
        ["b.csv", "1", "dog", "eel", "", "1", "2", "y"],
        ["a.csv", "2", "eel", "cat", "2", "2", "0", ""],
    ]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--missing drop", [3, 4, 2]),
        ("--missing wrong", [3, 4, 7, 2]),
        ("--missing drop --ignore 1", [2]),
        ("--missing drop --negative 0", [2]),
        ("--missing drop --map map.csv", [3, 4]),
    ],
)
def test_rows_are_judged_as_the_report_judges_them(write, mistakes, flags, expected):
    write("2,0\n", "map.csv")
    name = write(RUN + "7,0,\n")
    assert ids(mistakes(name, "--merge-lookalikes", *flags.split())) == expected


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--score s --threshold 0.5 --missing drop", [2, 3]),
        ("--score s --threshold 0.5 --missing wrong", [2, 3, 5]),
        ("--score s --threshold 0.4 --missing drop --positive 0", [4, 1, 3]),
        ("--lower-is-positive s --threshold 0.4 --missing drop", [4, 1]),
        ("--score s --predicted p --missing drop", [1]),
    ],
)
def test_scores_are_cut(write, mistakes, flags, expected):
    name = write("id,actual,s,p\n1,1,0.9,0\n2,0,0.5,0\n3,1,0.4,1\n4,0,0.1,0\n5,1,,0\n")
    assert sorted(ids(mistakes(name, *flags.split()))) == sorted(expected)


def test_the_chosen_threshold_is_used(write, mistakes):
    name = write("id,actual,score\n1,1,0.9\n2,0,0.5\n3,1,0.4\n4,0,0.1\n")
    assert ids(mistakes(name, "--min-recall", 1, command="threshold")) == [2]


def test_a_row_counts_if_any_model_is_wrong(write, mistakes):
    name = write("id,actual,pred_a,pred_b\n1,x,x,x\n2,x,y,x\n3,y,y,x\n4,y,y,y\n")
    rows = mistakes(name, command="compare")
    assert [(row["id"], row["counted_as_pred_a"], row["counted_as_pred_b"]) for row in rows] == [
        ("2", "y", "x"),
        ("3", "y", "x"),
    ]


def test_class_scores(write, mistakes):
    write("")
    assert len(mistakes(data_file("models/cifar10.csv"), "--class-scores")) == 706


def test_counts_order_the_confusions(write, mistakes):
    name = write("id,actual,predicted,n\n1,a,b,2\n2,b,a,9\n3,a,c,0\n4,a,a,50\n")
    assert ids(mistakes(name)) == [2, 1]


def test_formulas_stay_text_and_numbers_stay_numbers(write, mistakes):
    name = write("actual,predicted,=head,,x,x\n-1,=1+2,@a,-0.5,+b,\t-\n-1,-1,,,,\n")
    (row,) = mistakes(name)
    assert list(row.items())[2:] == [
        ("counted_as_actual", "-1"),
        ("counted_as_predicted", "'=1+2"),
        ("actual", "-1"),
        ("predicted", "'=1+2"),
        ("'=head", "'@a"),
        ("unnamed", "-0.5"),
        ("x", "'+b"),
        ("x_", "'\t-"),
    ]


@pytest.mark.parametrize("ending", ["csv", "tsv", "parquet", "jsonl", "json"])
def test_errors_read_alone_but_do_not_pool(write, judge, refusal, ending):
    name = write(RUN.replace("1.0", "1"), "runs/a.csv")
    judge(name, "--errors", f"runs/errors.{ending}")
    alone = judge(f"runs/errors.{ending}", "--errors", "again.csv")
    assert alone.cells == {(1, 2): 2, (2, 0): 1}
    assert alone.says("only the rows that a model got wrong")
    assert "count them twice" in refusal("runs")


def test_no_mistakes_give_a_header_alone(write, mistakes):
    assert mistakes(write("actual,predicted\na,a\nb,b\n")) == []
    assert os.path.getsize("errors.csv") > 0


@pytest.mark.parametrize(
    ("path", "expected"),
    [("run.csv", "is an input"), ("e.xlsx", ".parquet"), ("no/e.csv", "Cannot write")],
)
def test_refusals_leave_the_folder_as_it_was(write, refusal, path, expected):
    name = write("actual,predicted\na,a\nb,a\nb,b\n")
    assert expected in refusal(name, "--errors", path)
    assert os.listdir() == [name]
    assert uc.read(name).n == 3


def test_an_uncut_score_has_no_mistakes(write, refusal):
    assert "--threshold" in refusal(write("actual,score\n1,3\n0,2\n0,2\n"), "--errors", "e.csv")


SURE = ("--errors-by", "confidence")


@pytest.mark.parametrize(
    ("flags", "order", "margin"),
    [
        (["--score", "s", "--threshold", "0.3"], [3, 1, 2], 0.6),
        (["--lower-is-positive", "s", "--threshold", "0.3"], [5, 4], 0.5),
        (["--score", "s", "--predicted", "predicted"], [3, 1, 2], 0.6),
    ],
)
def test_the_surest_errors_lie_farthest_beyond_the_cut(write, mistakes, flags, order, margin):
    file = write("id,actual,predicted,s\n1,1,0,0.05\n2,0,1,0.4\n3,0,1,0.9\n4,0,0,0.2\n5,1,1,0.8\n")
    rows = mistakes(file, *flags, *SURE)
    assert (ids(rows), float(rows[0]["error_margin"])) == (order, pytest.approx(margin))


@pytest.mark.parametrize("flags", [[], ["--class-scores"]])
def test_a_margin_is_over_the_actual_class_s_score(write, mistakes, flags):
    header = "id,actual,predicted,p_a,p_b,p_c\n"
    rows = "1,a,b,0.4,0.6,0\n2,a,c,0,0.45,0.55\n3,b,b,0,1,0\n4,c,a,0.5,0.3,0.2\n"
    assert ids(mistakes(write(header + rows), *flags, *SURE)) == [2, 4, 1]


@pytest.mark.parametrize("name", ["confidence", "pred_prob"])
def test_the_confidence_in_each_answer_serves_as_its_margin(write, mistakes, name):
    file = write(f"id,actual,predicted,{name}\n1,a,b,0.5\n2,b,c,0.9\n3,c,c,0.95\n4,c,a,0.7\n")
    assert ids(mistakes(file, *SURE)) == [2, 4, 1]


def test_confidence_needs_a_score(write, command):
    run = command("report", write(RUN.replace("1.0", "1")), "--errors", "errors.csv", *SURE)
    assert (run.status, "needs the model's scores" in run.prose) == (2, True)
    assert not os.path.exists("errors.csv")


def test_the_surest_errors_of_cifar_10_hold_its_confirmed_wrong_labels(write, mistakes):
    with open(data_file("analysis/cifar10_mturk.csv"), newline="") as file:
        votes = list(csv.DictReader(file))
    wrong = {int(one["row"]) + 1 for one in votes if one["confirmed_error"] == "1"}
    rows = mistakes(data_file("models/cifar10.csv"), *SURE)
    places = [int(row["source_row"]) for row in rows]
    assert [len(wrong.intersection(places[:first])) for first in (25, 50, 100)] == [9, 13, 24]
