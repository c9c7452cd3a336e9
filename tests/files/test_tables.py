"""Tables of counts and costs, and the files of pairs for --map and --names."""

import ast
import re
import shlex

import pandas as pd
import pytest

from unconfuse import ConfusionMatrix, InputError, confusion_matrix, read
from unconfuse.files.label_maps import read_costs, read_pairs

from_table = ConfusionMatrix.from_table

CELLS = {("cat", "cat"): 5, ("cat", "dog"): 1, ("dog", "cat"): 2, ("dog", "dog"): 7}
NUMBERED = {(0, 0): 5, (0, 1): 1, (1, 0): 2, (1, 1): 7}


@pytest.mark.parametrize(
    "text",
    [
        "actual,cat,dog\ncat,5,1\ndog,2,7\n",
        "actual,dog,cat\ncat,1,5\ndog,7,2\n",
        "Total,dog,cat,actual\n6,1,5,cat\n9,7,2,dog\n",
        "Prediction,cat,dog\ncat,5,2\ndog,1,7\n",
        "Actual \\ Predicted,cat,dog\ncat,5,1\ndog,2,7\n",
        "predicted/true;cat;dog\ncat;5;2\ndog;1;7\n",
        "rows: actual,cat,dog\ncat,5,1\ndog,2,7\n",
        ",Predicted cat,Predicted dog\nActual cat,5,1\nActual dog,2,7\n",
        ",Actual: cat,Actual: dog\nPred: cat,5,2\nPred: dog,1,7\n",
        "actual,pred_cat,pred_dog\ncat,5,1\ndog,2,7\n",
        '"","predicted.as.cat","predicted.as.dog"\n"cat",5,1\n"dog",2,7\n',
        ",cat (true),dog (true)\ncat,5,2\ndog,1,7\n",
        "Predicted cat,Predicted dog\n5,1\n2,7\n",
        ",Predicted cat,Predicted dog\n0,5,1\n1,2,7\n",
        "Actual cat,5,1\nActual dog,2,7\n",
        ",Predicted,\n,cat,dog\ncat,5,1\ndog,2,7\n",
        ",,Predicted,\n,,cat,dog\nActual,cat,5,1\n,dog,2,7\n",
        "Predicted,cat,dog\nActual,,\ncat,5,1\ndog,2,7\n",
        "Confusion matrix\n\nactual,cat,dog\ncat,5,1\ndog,2,7\n",
        "Model,forest\n\nactual,cat,dog\ncat,5,1\ndog,2,7\n",
        ",,,\n,actual,cat,dog\n,cat,5,1\n,dog,2,7\n",
        "actual,cat,dog,All\ncat,5,1,6\ndog,2,7,9\nAll,7,8,15\n",
        "actual,cat,dog,Row total\ncat,5,1,6\ndog,2,7,9\nColumn total,7,8,15\n",
        "actual,Total,cat,dog\nTotal,15,7,8\ncat,6,5,1\ndog,9,2,7\n",
        "actual,cat,dog,Total\ncat,5,1,6\ndog,2,7,9\nTotal,7,8,\n",
        "actual,cat,dog,sum\ncat,5,1,6\ndog,2,7,9\n",
        "actual,cat,dog,\ncat,5,1,6\ndog,2,7,9\n,7,8,15\n",
        ",Predicted cat,Predicted dog,Total\nActual cat,5,1,6\nActual dog,2,7,9\nTotal,7,8,15\n",
        "actual,cat,dog,class.error\ncat,5,1,0.17\ndog,2,7,0.22\n",
        "actual,cat,dog,Recall\ncat,5,1,83%\ndog,2,7,78%\nPrecision,71%,88%,\n",
        "actual,cat,dog\ncat,5,1\ndog,2,7\n\nAccuracy,0.8\nMade by hand\n",
        "actual,cat,dog\ncat,5,1\ndog,2,7\nAccuracy,0.8,\nn,15,\n",
        "actual,CAT,Dog,notes\ncat,5,1,fine\ndog,2,7,\n",
        "actual,cat,dog\ncat,5.0,1.0\ndog,2.0,7.0\n",
        "actual\tcat\tdog\t\r\ncat\t5\t1\t\r\ndog\t2\t7\t\r\n",
        "actual,predicted,count\ncat,cat,5\ncat,dog,1\ndog,cat,2\ndog,dog,7\n",
    ],
)
def test_a_table_that_says_which_way_it_lies(write, judge, text):
    assert judge(write(text)).cells == CELLS


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        (",cat,dog\ncat,5,1\ndog,2,7\n", CELLS),
        ("class,cat,dog\ncat,5,1\ndog,2,7\n", CELLS),
        ("actual vs predicted,cat,dog\ncat,5,1\ndog,2,7\n", CELLS),
        ("cat,dog\n5,1\n2,7\n", CELLS),
        ("cat,dog\ncat,5,1\ndog,2,7\n", CELLS),
        (",cat,dog\n0,5,1\n1,2,7\n", CELLS),
        ("cat,5,1\ndog,2,7\n", CELLS),
        ("5,1\n2,7\n", NUMBERED),
        ("5.000000000000000000e+00 1.000000000000000000e+00\n2.0e+00 7.0e+00\n", NUMBERED),
        ("[[5, 1], [2, 7]]", NUMBERED),
        ("A title\n5,1\n2,7\nAccuracy: 0.8\n", NUMBERED),
        ("0,1\n5,1\n2,7\n", NUMBERED),
        (",0,1\n0,5,1\n1,2,7\n", NUMBERED),
        ("label,1,0\n1,7,2\n0,1,5\n", NUMBERED),
        ('"","X0","X1"\n"0",5,1\n"1",2,7\n', NUMBERED),
        (",0.0,1.0\n0,5,1\n1,2,7\n", NUMBERED),
        (",0,1,All\n0,5,1,6\n1,2,7,9\nAll,7,8,15\n", NUMBERED),
        (",False,True\nFalse,5,1\nTrue,2,7\n", NUMBERED),
    ],
)
def test_orientation_is_never_guessed(write, judge, refusal, text, cells):
    name = write(text)
    assert "--rows" in refusal(name)
    assert judge(name, "--rows", "actual").cells == cells
    assert judge(name, "--rows", "predicted").cells == {pair[::-1]: n for pair, n in cells.items()}


@pytest.mark.parametrize("size", [3, 4, 70, 400])
@pytest.mark.parametrize("labelled", [False, True])
def test_larger_squares(write, judge, size, labelled):
    lines = [[9 if a == p else int(p == a + 1) for p in range(size)] for a in range(size)]
    if labelled:
        lines = [["", *range(size)], *([at, *line] for at, line in enumerate(lines))]
    text = "\n".join(",".join(map(str, line)) for line in lines)
    cells = judge(write(text), "--rows", "actual", "--metrics", "recall").cells
    assert cells == {(a, a): 9 for a in range(size)} | {(a, a + 1): 1 for a in range(size - 1)}


@pytest.mark.parametrize("word", ["total", "accuracy", "error"])
def test_a_class_is_a_class_whatever_its_name(write, judge, word):
    report = judge(write(f"actual,tax,date,{word}\ntax,5,1,0\ndate,2,7,1\n{word},1,0,9\n"))
    assert (report["labels"], report["n"]) == (["tax", "date", word], 26)


def test_a_crosstab_may_lack_a_column_and_leave_cells_empty(write, judge):
    assert judge(write("actual,cat,dog\nbird,3,\ncat,5,1\ndog,,7\nfish,2,\n")).cells == {
        ("bird", "cat"): 3,
        ("cat", "cat"): 5,
        ("cat", "dog"): 1,
        ("dog", "dog"): 7,
        ("fish", "cat"): 2,
    }


def test_thousands(write, judge):
    assert judge(write('actual,a,b\na,"1,234",5\nb,0,"12 000"\n'))["n"] == 13_239


def test_counts_past_32_bits(write, judge):
    assert judge(write("4e9,1e9\n1e9,4e9\n"), "--rows", "actual").value("mcc") == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("actual,a,b\na,0.9,0.1\nb,0.2,0.8\n", "rates"),
        ("actual;a;b\na;0,9;0,1\nb;0,2;0,8\n", "rates"),
        ("actual,a,b\na,100%,0%\nb,0%,100%\n", "rates"),
        ("actual,a,b\na,1.0,0.0\nb,0.0,1.0\n", "rates"),
        ("actual;a;b\na;2.000;3\nb;4;5\n", "thousands"),
        ("actual,a,b\na,5,-1\nb,2,7\n", "'-1' in line 2"),
        (f"actual,a,b\na,5,{'9' * 20}\nb,2,7\n", "no count"),
        (f"actual,a,b\na,5,{'9' * 18}0\nb,2,7\n", "no count"),
        ("actual,a,b\na,5,x\nb,2,7\n", "Line 2 of run.csv has 'x'"),
        ("actual,a,b\na,5,1\nb,2\n", "Line 3"),
        ("actual,a,b\na,5,1\nb,2,7\nc,4\n", "Line 4"),
        ("actual,a,b\na,5,1,3\nb,2,7\n", "Line 2"),
        ("actual,a,b\na,5,1\nb,2,7\n\nactual,a,b\na,6,0\nb,1,8\n", "run.csv"),
        ("actual,a,b,b\na,5,1,1\nb,2,7,0\n", "several columns"),
        ("predicted,Predicted a,Predicted b\na,5,1\nb,2,7\n", "disagree"),
        (",pred no,pred yes\ntrue 0,5,1\ntrue 1,2,7\n", "codings"),
        ("actual,a,b\na,0,0\nb,0,0\n", "no rows"),
        ("actual,a,b\na,NaN,0\nb,2,7\n", "Line 2 of run.csv has a cell with no count"),
        ("actual,a,b\na,60.262,0\nb,2,7\n", "thousands"),
        ("TP,FP,FN\n1,2,3\n", "no TN"),
        ("TP,FP,TN,FN\n0.4,0.1,0.3,0.2\n", "rates"),
        ("model,TP,FP,TN,FN\na,1,2,3,4\nb,4,3,2,1\n", "--by model"),
    ],
)
def test_bad_tables(write, refusal, text, expected):
    assert expected in refusal(write(text))


def test_rows_cannot_overrule_the_headings(write, refusal):
    assert "--rows" in refusal(write("actual,a,b\na,5,1\nb,2,7\n"), "--rows", "predicted")


@pytest.mark.parametrize("flags", ["--by site", "--weight w", "--threshold 0.5", "--errors e.csv"])
def test_a_table_has_no_rows(write, refusal, flags):
    assert "table of counts" in refusal(write("actual,a,b\na,5,1\nb,2,7\n"), *flags.split())


@pytest.mark.parametrize(
    ("text", "n"),
    [
        ("actual,predicted\n0,1\n1,1\n", 2),
        (",actual,predicted\n0,0,1\n1,1,1\n", 2),
        ("id,y_true,y_pred\n1,0,1\n2,1,1\n3,0,0\n", 3),
        ("actual,predicted,prob\n1,1,0.9\n0,0,0.1\n", 2),
        ("actual,predicted,tp,fp,tn,fn\n1,1,1,0,0,0\n0,1,0,1,0,0\n", 2),
        ("actual,predicted,0,1\n1,1,0.1,0.9\n0,0,0.8,0.2\n", 2),
        ("actual,prob\n1,0.9\n0,0.1\n", 2),
        ("actual,predicted\n1,1\n", 1),
    ],
)
def test_a_few_rows_of_numbers_are_no_table(write, judge, text, n):
    assert judge(write(text))["n"] == n


@pytest.mark.parametrize(
    "text",
    [
        "TP,FP,TN,FN\n7,1,5,2\n",
        ",accuracy,fn,tn,fp,tp\n0,0.8,2,5,1,7\n",
        "True Positives;False Positives;True Negatives;False Negatives\n7;1;5;2\n",
        "metric,value\nTP,7\nFP,1\nTN,5\nFN,2\naccuracy,0.8\n",
        "TP,7\nFP,1\nTN,5\nFN,2\n",
        '{"tp": 7, "fp": 1, "tn": 5, "fn": 2}',
    ],
)
def test_four_counts(write, judge, text):
    report = judge(write(text))
    assert (report.cells, report["positive"]) == (NUMBERED, 1)


def test_four_counts_by_site(write, judge):
    report = judge(write("site,TP,FP,TN,FN\na,3,1,2,0\nb,4,0,3,2\n"), "--by", "site")
    assert report.cells == NUMBERED
    assert [group["n"] for group in report["groups"]] == [6, 9]


def test_tables_pool_with_each_other_and_with_rows(write, judge):
    files = [
        write("actual,dog,cat\ndog,3,1\ncat,0,2\n", "a.csv"),
        write("y_true,y_pred\ncat,dog\ndog,cat\n", "b.csv"),
        write("Prediction,Reference,Freq\ncat,cat,3\ndog,dog,4\n", "c.csv"),
    ]
    assert judge(*files).cells == CELLS


@pytest.mark.parametrize(
    "text",
    [
        "neptune,dos\nsatan,probe\n",
        "attack,category\nneptune,dos\nsatan,probe\n",
        "# the map\nfrom\tto\nneptune\tdos\n\nsatan\tprobe\n",
        ",fine,coarse\n0,neptune,dos\n1,satan,probe\n",
        '{"neptune": "dos", "satan": "probe"}',
        '[{"a": "neptune", "b": "dos"}, {"a": "satan", "b": "probe"}]',
    ],
)
def test_pairs(write, text):
    assert read_pairs(write(text)) == [("neptune", "dos"), ("satan", "probe")]


def test_a_header_of_pairs_changes_no_result(write, judge):
    name = write("actual,predicted\nattack,attack\nsatan,attack\nprobe,probe\n")
    for header in ("attack,category\n", "Angriff,Gruppe\n", ""):
        report = judge(name, "--map", write(header + "satan,probe\n", "map.csv"))
        assert report.cells == {
            ("attack", "attack"): 1,
            ("probe", "attack"): 1,
            ("probe", "probe"): 1,
        }


@pytest.mark.parametrize(
    ("text", "expected"),
    [("a,b\nc,d,e\n", "Line 2"), ("a,b\nc,\n", "Line 2"), ("a,b\na,c\n", "both"), ("", "no pairs")],
)
def test_bad_pairs(write, text, expected):
    with pytest.raises(InputError, match=expected):
        read_pairs(write(text))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("actual,a,b\na,0,1.5\nb,-5,0\n", None),
        ("predicted;a;b\na;0;-5\nb;1,5;0\n", "actual"),
        (",a,b\na,0,-5\nb,1.5,0\n", "predicted"),
        ("predicted,actual,cost\na,a,0\nb,a,1.5\na,b,-5\nb,b,0\n", None),
    ],
)
def test_costs(write, text, rows):
    assert read_costs(write(text), rows) == {
        ("a", "a"): 0,
        ("a", "b"): 1.5,
        ("b", "a"): -5,
        ("b", "b"): 0,
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",a,b\na,0,1\nb,5,0\n", "corner"),
        ("actual,a,b\na,0,\nb,5,0\n", "empty"),
        ("x\n", "not a table"),
    ],
)
def test_bad_costs(write, text, expected):
    with pytest.raises(InputError, match=expected):
        read_costs(write(text), None)


def test_rows_must_name_an_axis(write):
    with pytest.raises(InputError, match="not understood"):
        read(write("5,1\n2,7\n"), rows="true")


@pytest.mark.parametrize(
    ("text", "n", "right"),
    [
        ("actual,good,poor\naverage,20,20\ngood,28,2\npoor,3,27\n", 100, 55),
        ("actual,F0,F2,F3\nF0,10,1,0\nF1,9,9,0\nF2,2,10,1\nF3,0,1,9\n", 52, 29),
        ("actual,error,no,yes\nno,10,38,2\nyes,15,3,32\n", 100, 70),
        ("actual,no,yes,error,Total\nno,38,2,10,50\nyes,3,32,15,50\n", 100, 70),
        (",Predicted a,Predicted error\nActual a,5,1\nActual error,2,7\n", 15, 12),
        ("actual,TP,FP,FN,TN\nTP,5,1,0,0\nFP,0,5,0,0\nFN,1,0,5,0\nTN,0,0,1,5\n", 23, 20),
        ("actual,All,b,All\nAll,5,1,6\nb,2,7,9\nAll,7,8,15\n", 15, 12),
        ("actual,a,All\na,5,5\nb,2,2\nAll,7,7\n", 7, 5),
    ],
)
def test_no_class_is_lost_by_its_name(write, judge, text, n, right):
    report = judge(write(text))
    assert (report["n"], report.value("accuracy")) == (n, pytest.approx(right / n))


def suggested(message):
    """The flags that end a message."""
    return shlex.split(message[re.search(" --(labels|count)", message).start() :])


@pytest.mark.parametrize(
    ("text", "cause", "n"),
    [
        ("actual,cat,dog,Total\ncat,5,1,6\ndog,2,7,10\nTotal,7,8,15\n", "looks like a total", 61),
        ("actual,cat,dog,Total\ncat,5,1,6\ndog,2,7,3\n", "looks like a total", 24),
        ("actual,-1,1,All\n-1,5,1,6\n1,2,7,9\nAll,7,8,16\n", "looks like a total", 61),
        ('actual,"a, b",c,Sum\n"a, b",5,1,7\nc,2,7,10\n', "looks like a total", 32),
        ("actual,a,b,Recall\na,5,1,70\nb,2,7,60\n", "named as a metric", 145),
        ("actual,a,b,Rappel\na,5,1,83\nb,2,7,78\n", "percentage of right answers", 176),
        ("actual,a,b,Both\na,5,1,6\nb,2,7,9\nBoth,7,8,15\n", "holds the sums", 60),
        ("actual,a,b,error\na,5,1,1\nb,2,7,2\n", "may count the wrong answers", 18),
        ("actual,a,b\na,5,1\nb,2,7\nEpochs,10,\n", "stands apart", 25),
        ("actual,a,b\na,5,1\nb,2,7\n\nImage size,32,32\n", "stands apart", 79),
        ("actual,predicted,n\na,a,5\na,b,1\nb,b,7\nTotal,Total,14\n", "looks like a total", 27),
        ("actual,a,b,c\na,70,20,10\nb,5,91,5\nc,0,33,66\n", "rounded percentages", 300),
        ("actual,a,b,c\na,70,5,0\nb,20,91,33\nc,10,5,66\n", "rounded percentages", 300),
    ],
)
def test_a_doubt_stops_the_run_and_the_advice_works(write, judge, refusal, text, cause, n):
    message = refusal(write(text))
    assert cause in message
    assert judge("run.csv", *suggested(message))["n"] == n


@pytest.mark.parametrize("counts", [[[70, 30], [5, 95]], [[90, 11], [9, 90]], [[50, 0], [1, 49]]])
def test_counts_that_no_rounding_explains_are_counts(counts):
    assert from_table(counts, "actual").to_numpy().tolist() == counts


def test_an_array_of_whole_percentages_stops_too():
    table = [[70, 20, 10], [5, 91, 5], [0, 33, 66]]
    with pytest.raises(InputError, match="counts=True"):
        from_table(table, "actual")
    assert from_table(table, "actual", counts=True).n == 300


@pytest.mark.parametrize("name", ["All", "Grand Total", "Gesamtergebnis"])
@pytest.mark.parametrize("predicted", [[0, 1, 1, 1, 0], [1, 1, 1, 1, 1]])
def test_the_margins_of_a_crosstab(name, predicted):
    actual = [0, 0, 1, 1, 1]
    table = pd.crosstab(pd.Series(actual), pd.Series(predicted), margins=True, margins_name=name)
    assert from_table(table, "actual") == confusion_matrix(actual, predicted)


def test_an_array_has_no_gaps_and_its_labels_name_no_axis():
    with pytest.raises(InputError, match="empty cell"):
        from_table([[5, None], [2, 7]], "actual")
    labels = ["true_a", "true_b"]
    assert from_table([[5, 1], [2, 7]], "actual", labels=labels).labels == labels


def test_the_advice_for_a_frame_works():
    table = pd.DataFrame([[5, 1, 6], [2, 7, 10]], [0, 1], [0, 1, "All"])
    with pytest.raises(InputError, match="looks like a total") as stopped:
        from_table(table, "actual")
    labels = ast.literal_eval(stopped.value.remedy.partition("labels=")[2])
    assert from_table(table, "actual", labels=labels).n == 31


@pytest.mark.parametrize("labels", [["cat", "dog"], [0, 1]])
def test_a_matrix_comes_back_from_its_frames(write, labels):
    matrix = from_table([[5, 1], [2, 7]], "actual", labels=labels)
    name = write(matrix.to_pandas().to_csv())
    for frame in (matrix.to_polars(), pd.read_csv(name), pd.read_csv(name, index_col=0)):
        again = from_table(frame, "actual")
        assert (again.labels, again.to_numpy().tolist()) == (labels, [[5, 1], [2, 7]])


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        (["fern", "red-oak"], "fern,red_oak"),
        (["fern", "red oak"], "fern,redOak"),
        (["<=50K", ">50K"], "X..50K,X.50K"),
        ([-1, 1], "X.1,X1"),
        ([1, 2], "x1,x2"),
    ],
)
def test_headings_that_r_or_matlab_rewrote(write, judge, rows, columns):
    report = judge(write(f"Row,{columns}\n{rows[0]},5,1\n{rows[1]},2,7\n"), "--rows", "actual")
    assert (report["labels"], report.value("accuracy")) == (rows, 0.8)


def test_signs_tell_classes_apart(write, judge, refusal):
    assert "punctuation" in refusal(write("actual,HER2.,HER2..1\nHER2+,5,1\nHER2-,2,7\n"))
    assert len(judge(write("actual,A-,B\nA+,5,1\nB,2,7\n"))["labels"]) == 3


REPORT = """
              precision    recall  f1-score   support

         cat       0.71      0.83      0.77         6
         dog       0.88      0.78      0.82         9

    accuracy                           0.80        15
"""


@pytest.mark.parametrize(
    "text",
    [
        "predicted  cat  dog  All\nactual\ncat  5  1  6\ndog  2  7  9\nAll  7  8  15\n",
        "predicted  cat  dog\nactual\ncat          5    1\ndog          2    7\n" + REPORT,
        "Confusion Matrix and Statistics\n\n          Reference\nPrediction cat dog\n"
        "       cat   5   2\n       dog   1   7\n\n    Accuracy : 0.8\n  95% CI : (0.52, 0.96)\n",
        "  a  b   <-- classified as\n  5  1 |  a = cat\n  2  7 |  b = dog\n",
        ",actual,cat,dog\n0,cat,5,1\n1,dog,2,7\n",
        ",actual,cat,dog,Error,Rate\n0,cat,5.0,1.0,0.1667, (1.0/6.0)\n"
        "1,dog,2.0,7.0,0.2222, (2.0/9.0)\n2,Total,7.0,8.0,0.2, (3.0/15.0)\n",
        "Observed,cat,dog,Percentage Correct\ncat,5,1,83\ndog,2,7,78\nOverall Percent,47,53,80\n",
        "actual,cat,dog,TP,FP,FN,TN\ncat,5,1,5,2,1,7\ndog,2,7,7,1,2,5\n",
        "actual,cat,dog,Errors,Support\ncat,5,1,1,6\ndog,2,7,2,9\n",
        "真实\\预测,cat,dog,\ncat,5,1,\ndog,2,7,\n,precision,recall,F1\n0,0.71,0.83,0.77\n",
        "Error matrix\nClassified,cat,dog,Total Classified Points,Total Area (ha),Weight (Wi)\n"
        "cat,5,2,7,2000,0.4\ndog,1,7,8,3000,0.6\nTotal Reference Points,6,9,15,5000,1\n"
        "Overall Percent Accuracy,80\n\nAccuracy,User's Accuracy,Producer's Accuracy\n"
        "cat,71,83\ndog,88,78\n",
    ],
)
def test_tables_as_programs_print_them(write, judge, text):
    assert judge(write(text)).cells == CELLS


@pytest.mark.parametrize(
    "text", ["C =\n\n     5     1\n     2     7\n", "Confusion Matrix:\n[[ 5  1]\n [ 2  7]]\n"]
)
def test_a_title_heads_no_columns(write, judge, text):
    assert judge(write(text), "--rows", "actual").cells == NUMBERED


@pytest.mark.parametrize(
    "text",
    [
        "One,,,,Two,,\nPredicted,a,b,,Predicted,a,b\na,5,1,,a,6,0\nb,2,7,,b,1,8\n",
        ",Unnamed: 0,a,b,Error\n0,a,8,2,0.2\n1,b,1,9,0.1\n0,a,4.0,1.0,0.2\n1,b,2.0,3.0,0.4\n",
        "actual,a,b,Recall\na,5,1,0.83\nb,2,7,0.78\n\nactual,a,b,Recall\na,6,0,1\nb,1,8,0.89\n",
        "fold,actual,a,b\n1,a,5,1\n1,b,2,7\n2,a,6,0\n2,b,1,8\n",
    ],
)
def test_several_tables_are_named_as_such(write, refusal, text):
    assert "several tables" in refusal(write(text))


def test_votes_for_each_class_are_no_tables(write, judge):
    name = write("label,cat,dog\ncat,4,1\ndog,2,3\ncat,1,4\ndog,0,5\n")
    assert judge(name, "--class-scores").value("accuracy") == 0.75


def test_a_class_and_a_margin_called_all_are_not_added_up(write, refusal):
    names, counts = ["All", "b", "All"], [[12, 3, 15], [4, 21, 25], [16, 24, 40]]
    cells = pd.DataFrame(counts, names, names).reset_index(names="actual").to_numpy()
    rows = [
        f"{row[0]},{name},{n}\n" for row in cells for name, n in zip(names, row[1:], strict=True)
    ]
    name = write("actual,predicted,n\n" + "".join(rows))
    assert "rename the total" in refusal(name, "--count", "n")


def test_a_class_and_a_site_may_both_be_called_all(write, judge):
    cells = {"All,All": 9, "All,b": 1, "b,All": 2, "b,b": 7, "c,c": 30, "c,b": 4}
    sites = {"north": 1, "south": 2, "All": 3}
    rows = [f"{site},{pair},{n * k}\n" for site, k in sites.items() for pair, n in cells.items()]
    assert judge(write("site,actual,predicted,n\n" + "".join(rows)), "--count", "n")["n"] == 159
