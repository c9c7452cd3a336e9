"""Tables of counts and costs, and the files of pairs for --map and --names."""

import pytest

from unconfuse import InputError, read
from unconfuse.files.side import read_costs, read_pairs

CELLS = {("cat", "cat"): 5, ("cat", "dog"): 1, ("dog", "cat"): 2, ("dog", "dog"): 7}
NUMBERED = {(0, 0): 5, (0, 1): 1, (1, 0): 2, (1, 1): 7}


@pytest.mark.parametrize(
    "text",
    [
        "actual,cat,dog\ncat,5,1\ndog,2,7\n",
        "actual,dog,cat\ncat,1,5\ndog,7,2\n",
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
