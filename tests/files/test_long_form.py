"""Tables of counts in long form, as pandas, R and Spark write them."""

import openpyxl
import pandas as pd
import pytest

import unconfuse as uc

CELLS = {("no", "no"): 51, ("no", "yes"): 12, ("yes", "no"): 6, ("yes", "yes"): 99}
PAIR = ["actual", "predicted"]


@pytest.fixture
def cases():
    frame = pd.DataFrame([pair for pair, rows in CELLS.items() for _ in range(rows)], columns=PAIR)
    return frame.assign(fold=[1, 2, 3] * 56)


@pytest.mark.parametrize("name", ["size", "0", "value", "count(1)"])
def test_a_count_by_any_name_across_folds_stops(name, cases, write, judge, refusal):
    counts = cases.groupby(["fold", *PAIR]).size().rename(name)
    file = write(counts.to_csv())
    for flags in ([], ["--by", "fold"]):
        assert f"{name!r} may say how many" in refusal(file, *flags)
    assert judge(file, "--count", name).cells == CELLS
    assert judge(file, "--count", "")["n"] == 12


@pytest.mark.parametrize(
    ("name", "scale"), [("proportion", 1), ("percent", 100), ("value", 1), ("value", 100)]
)
def test_rates_are_refused(name, scale, cases, write, refusal):
    rates = cases[PAIR].value_counts(normalize=True).rename(name) * scale
    assert "holds rates" in refusal(write(rates.round(3).to_csv()))


def test_a_count_beside_its_share_stops(write, refusal):
    file = write("actual,predicted,value,pct\na,a,50,50%\na,b,10,10%\nb,a,5,5%\nb,b,35,35%\n")
    assert "'value' may say how many" in refusal(file)


def test_counts_with_thousands(write, judge, refusal):
    rows = 'a,a,"5,000"\na,b,"1,234,567"\nb,a,7\nb,b,"12,500"\n'
    assert judge(write("actual,predicted,count\n" + rows))["n"] == 5000 + 1234567 + 7 + 12500
    assert "may say how many" in refusal(write("actual,predicted,Total Records\n" + rows))
    assert "whole number" in refusal(write("actual;predicted;count\na;a;5,000\na;b;2\n"))


def test_a_few_cases_with_features_are_cases(write, judge):
    file = write("actual,predicted,age,height\na,a,51,1.7\na,b,12,1.5\nb,a,66,1.8\nb,b,40,1.9\n")
    assert judge(file)["n"] == 4


def test_margins_are_passed_over(cases, write, judge):
    margins = pd.crosstab(cases.actual, cases.predicted, margins=True).stack().rename("count")
    report = judge(write(margins.to_csv()), "--errors", "wrong.csv")
    assert report.cells == CELLS
    assert report.says("Passed over 'All' in run.csv, as totals")
    assert pd.read_csv("wrong.csv")["count"].tolist() == [12, 6]


@pytest.mark.parametrize("last", ["Total,Total,168", "Grand total,,168"])
def test_a_last_row_of_totals(last, cases, write, judge):
    assert judge(write(cases[PAIR].value_counts().to_csv() + last)).cells == CELLS


@pytest.mark.parametrize("flags", [[], ["--by", "fold"]])
def test_a_fold_that_totals_the_others(flags, cases, write, judge):
    both = pd.concat([cases, cases.assign(fold="overall")])
    file = write(both.value_counts(["fold", *PAIR]).to_csv())
    assert judge(file, "--count", "count", *flags).cells == CELLS


def test_four_counts_with_a_total(write, judge):
    report = judge(
        write("fold,tp,fp,fn,tn\n1,5,1,2,7\n2,6,0,3,8\nTotal,11,1,5,15\n"), "--by", "fold"
    )
    assert (report["n"], len(report["groups"])) == (32, 2)


@pytest.mark.parametrize(
    ("rows", "size"),
    [("ALL,ALL,20\nAML,AML,20\n", 40), ("ALL,ALL,30\nAML,AML,20\nCML,CML,10\nAML,ALL,1\n", 61)],
)
def test_a_class_named_like_a_total(rows, size, write, judge):
    assert judge(write("actual,predicted,count\n" + rows))["n"] == size


def test_merged_cells_stand_in_each_row(cases, write, judge):
    cases.groupby(PAIR).size().rename("count").to_excel("counts.xlsx", startrow=2, startcol=1)
    assert judge("counts.xlsx").cells == CELLS
    cases.set_index(["fold", cases.index]).sort_index().to_excel("folds.xlsx")
    assert [group["n"] for group in judge("folds.xlsx", "--by", "fold")["groups"]] == [56] * 3


TABLE = "0,0,50\n0,1,5\n1,0,10\n1,1,35\n"


def each_line(change, text=TABLE):
    return "".join(change(at, line) + "\n" for at, line in enumerate(text.splitlines()))


@pytest.mark.parametrize("name", ["count(id)", "Count of ID"])
def test_counts_as_sql_and_excel_head_them(name, write, judge):
    assert judge(write(f"actual,predicted,{name}\n{TABLE}"))["n"] == 100


@pytest.mark.parametrize(
    "text",
    [
        "actual,predicted,patient_id\n" + TABLE,
        "actual,predicted,size\n0,0,50\n1,0,10\n1,1,35\n",
        ",actual,predicted,size\n" + each_line(lambda at, line: f"{at},{line}"),
        "actual,predicted,size,cell\n" + each_line(lambda at, line: f"{line},kind{at}"),
        "site_id,actual,predicted,count\n" + each_line(lambda at, x: f"{at // 4},{x}", TABLE * 2),
        "fold,actual,predicted,size\n"
        + "".join(f"{f},{k},{k},90\n{f},{k},{(k + 1) % 10},1\n" for f in (1, 2) for k in range(10)),
    ],
)
def test_more_tables_stop(text, write, refusal):
    assert "may say how many cases" in refusal(write(text))


@pytest.mark.parametrize("ending", ["%", ".4"])
def test_shares_and_means_of_counts_stop(ending, write, refusal):
    text = "actual,predicted,value\n" + each_line(lambda _, line: line + ending)
    assert "holds rates" in refusal(write(text))


def test_a_pivot_with_blank_repeats_stops(write, refusal):
    text = "Actual,Predicted,Count\ncat,cat,50\n,dog,5\ndog,cat,10\n,dog,35\n"
    assert "Repeat All Item Labels" in refusal(write(text))


def test_a_mean_score_beside_a_count_is_passed_over(write, judge):
    text = "actual,predicted,count,avg_score\n0,0,400,.25\n0,1,100,.62\n1,0,100,.38\n1,1,400,.75\n"
    report = judge(write(text))
    assert ("scores" in report, report.says("may be a mean")) == (False, True)


def test_totals_beside_a_class_named_like_one(cases, write, judge):
    named = cases.replace({"yes": "support", "no": "sales"})
    margins = pd.crosstab(named.actual, named.predicted, margins=True).stack().rename("count")
    report = judge(write(margins.to_csv()))
    assert (report["labels"], report["n"]) == (["sales", "support"], 168)


@pytest.mark.parametrize("flag", ["--count", "--weight"])
def test_subtotals(flag, write, judge):
    file = write(f"actual,predicted,w\n{TABLE}0,Subtotal,55\n1,Subtotal,45\n")
    assert judge(file, flag, "w").value("accuracy") == 0.85


@pytest.mark.parametrize("name", ["All sites", "Pooled", ""])
def test_a_site_of_sums_by_other_names(name, cases, write, judge):
    both = pd.concat([cases, cases.assign(fold=name)])
    assert judge(write(both.value_counts(["fold", *PAIR]).to_csv()), "--count", "count")["n"] == 168


def test_a_line_of_sums_under_cases_stops(write, refusal):
    text = "id,actual,predicted\n" + "a,1,1\nb,0,1\nc,0,0\n" * 6 + "Total,6,12\n"
    assert "holds the sums of its columns" in refusal(write(text))


def merged_sheet(rows, *ranges):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save("merged.xlsx")
    return "merged.xlsx"


def test_a_merged_heading_is_no_case(write, judge):
    header = [[*PAIR, "Details", None], [None, None, "age", "sex"]]
    rows = [[0, 0, 3, "m"], [0, 1, 3, "m"], [1, 1, 3, "f"], [1, 1, 4, "f"]] * 10
    report = judge(merged_sheet(header + rows, "A1:A2", "B1:B2", "C1:D1"))
    assert report.cells == {(0, 0): 10, (0, 1): 10, (1, 1): 20}


def test_a_case_merged_over_its_comments_stops(write, refusal):
    rows = [[*PAIR, "comment"], [1, 1, "first"], [None, None, "second"], [0, 1, "third"]]
    assert "one case or several" in refusal(merged_sheet(rows, "A2:A3", "B2:B3"))


def test_thousands_count_in_mistakes_and_sets_too(write, judge):
    file = write('actual,predicted,count\na,a,"5,000"\na,b,"1,234"\nb,a,7\nb,b,9\n')
    judge(file, "--errors", "wrong.csv")
    assert pd.read_csv("wrong.csv")["source_row"].tolist() == [2, 3]
    assert judge(file, "--label-separator", "|", "--count", "count")["n"] == 6250


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("count", ["40", "<5", "50", "3"]),
        ("size", ["40", "<5", "50", "3"]),
        ("count", ["40 cases", "4 cases", "50 cases", "3 cases"]),
    ],
)
def test_a_count_with_stray_text_is_never_ignored(write, refusal, name, cells):
    rows = map(",".join, zip("aabb", "abba", cells, strict=True))
    assert f"'{name}'" in refusal(write("\n".join([f"actual,predicted,{name}", *rows])))


def test_a_class_with_no_errors_that_is_as_large_as_the_rest(write, judge, refusal):
    rows = "actual,predicted,count\nAML,AML,80\nAML,CML,10\nCML,CML,10\n{0},{0},100\n"
    assert "their total or a class" in refusal(write(rows.format("ALL")))
    assert judge("run.csv", "--labels", "ALL,AML,CML")["n"] == 200
    assert judge(write(rows.format("Total")))["n"] == 100


@pytest.mark.parametrize("sites", [["north"], ["north", "south"]])
def test_a_frame_that_is_a_histogram_of_scores(sites):
    rows = [
        (site, actual, tenth / 10, 1 + (tenth if actual else 9 - tenth) * 7)
        for site in sites
        for actual in (0, 1)
        for tenth in range(10)
    ]
    frame = pd.DataFrame(rows, columns=["site", "actual", "prob", "size"])
    with pytest.raises(uc.InputError, match="counts='size'"):
        uc.sweep("actual", "prob", data=frame)
    assert uc.sweep("actual", "prob", data=frame, counts="size").n == frame["size"].sum()
    assert uc.sweep("actual", "prob", data=frame, counts="").n == len(frame)
    assert uc.sweep("actual", "prob", data=pd.concat([frame, frame])).n == 2 * len(frame)
