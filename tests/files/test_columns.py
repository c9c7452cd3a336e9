"""Finding the columns, and the proof that one found unasked must give."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from unconfuse.files.columns import detect_score as unasked

SCORED = [(1, 1, 0.9), (1, 0, 0.4), (0, 0, 0.1), (0, 1, 0.6), (1, 1, 0.8), (0, 0, 0.2)]
CELLS = {(0, 0): 2, (0, 1): 1, (1, 0): 1, (1, 1): 2}
AUC = pytest.approx(8 / 9)


def text_of(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


@pytest.mark.parametrize(
    "header",
    [
        "true_label,pred_label,pred_prob",
        "Actual,Predicted,Probability",
        "y_true,y_pred,y_proba",
        "TrueLabel,PredictedLabel,confidence",
        "True_Class,Predicted_Class,predicted_probability",
        "true_class_name,prediction,score",
        "gold,pred,P(1)",
        "obs,y_pred_xgb,prob_1",
        "Reference,Prediction,pred_score_dog",
        "class,.pred_class,.pred_1",
        "Label,y_hat,logit",
        "labels,preds,probs",
        "GROUND TRUTH,MODEL OUTPUT,RISK SCORE",
        "y_test,predicted_label,prediction",
        "truth,response,prob.1",
        "target,yhat,p",
    ],
)
def test_usual_names(write, judge, header):
    report = judge(write(text_of(header, SCORED)))
    assert (report.cells, report.value("roc_auc", "scores")) == (CELLS, AUC)


def test_values_settle_what_names_cannot(write, judge):
    header = "reference,category,label,predicted,prediction_time,pred_id,correct"
    rows = [(f"r{at}", "news", a, p, 3, f"p{at}", a == p) for at, (a, p, _) in enumerate(SCORED)]
    assert judge(write(text_of(header, rows))).cells == CELLS


def test_a_column_of_the_same_words_is_the_prediction(write, judge):
    rows = [(1, "a", "cat", "dog"), (2, "b", "dog", "dog"), (3, "a", "cat", "cat")]
    assert judge(write(text_of("id,site,actual,resnet", rows))).cells["cat", "dog"] == 1


@pytest.mark.parametrize("header", ["actual,smoker,male", "actual,correct,weight"])
def test_flags_are_not_taken_for_predictions(write, refusal, header):
    assert "--predicted" in refusal(write(text_of(header, [(1, 1, 0), (0, 0, 1), (1, 0, 1)])))


def test_two_actual_columns_are_listed_with_the_command(write, refusal):
    message = refusal(write("label,truth,pred\na,a,a\nb,a,b\na,b,b\n"))
    assert "'label' and 'truth'" in message
    assert "unconfuse report run.csv --actual truth" in message


def test_a_score_beside_a_second_label_is_not_taken_unasked(write, refusal):
    name = write(text_of("true_label,label,score", SCORED))
    assert "--predicted label" in refusal(name, "--actual", "true_label")


def test_the_report_names_what_it_passed_over(write, judge):
    report = judge(
        write(text_of("actual,pred,noisy_label,weight", [(a, p, a, 2) for a, p, _ in SCORED]))
    )
    assert report.cells == CELLS
    assert report.says("Passed over 'noisy_label'")
    assert report.says("--weight weight")


def test_a_named_column_must_exist_once(write, judge, refusal):
    name = write("Truth ,guessed,x,x\na,a,1,1\nb,a,1,1\nb,b,1,1\n")
    assert judge(name, "--actual", "truth", "--predicted", "guessed")["n"] == 3
    assert "Did you mean 'guessed'?" in refusal(name, "--predicted", "gessed")
    assert "2 columns named 'x'" in refusal(name, "--by", "x")
    assert "both" in refusal(name, "--actual", "truth", "--predicted", "truth")


def test_names_are_not_sql(write, judge):
    name = write("\"a\"\"; DROP\",it's $1 ?\n','\n--,'\n--,--\n")
    report = judge(name, "--actual", 'a"; DROP', "--predicted", "it's $1 ?")
    assert report.cells == {("'", "'"): 1, ("--", "'"): 1, ("--", "--"): 1}


def test_a_file_with_no_header_loses_no_row(write, refusal):
    assert "put a header above it" in refusal(write("cat,cat\ncat,dog\ndog,dog\n"))


@pytest.mark.parametrize(
    "rows",
    [
        [(a, p, max(s, 1 - s)) for a, p, s in SCORED],
        [(a, p, 1 - s) for a, p, s in SCORED],
        [(a, 0, s) for a, _, s in SCORED],
        [*SCORED, (1, 1, "")],
        [*SCORED * 30, (1, 1, "failed")],
        [*SCORED, (1, 0, 0.6)],
    ],
    ids=["confidence", "other class", "one answer", "missing", "text", "tie"],
)
def test_an_unproved_score_is_passed_over(write, judge, rows):
    report = judge(write(text_of("actual,predicted,probability", rows)), "--missing", "drop")
    assert report["n"] == len(rows)
    assert not report.get("scores")
    assert report.says("Passed over 'probability'")


def test_one_cut_must_hold_for_all_the_files(write, judge):
    write(text_of("actual,predicted,score", SCORED), "a.csv")
    write(text_of("actual,predicted,score", [(a, p, 10 * s) for a, p, s in SCORED]), "b.csv")
    write(text_of("score,actual,predicted", [(s, a, p) for a, p, s in SCORED]), "c.csv")
    write(text_of("actual,predicted", [row[:2] for row in SCORED]), "d.csv")
    assert not judge("a.csv", "b.csv").get("scores")
    assert judge("a.csv", "c.csv").value("roc_auc", "scores") == AUC
    assert judge("a.csv", "d.csv")["n"] == judge("d.csv", "a.csv")["n"] == 12


def test_a_long_file_keeps_its_score_only_on_request(write, judge, monkeypatch):
    monkeypatch.setattr(unasked, "MOST_ROWS_FOR_UNASKED_SCORE", 5)
    name = write(text_of("actual,predicted,score", SCORED))
    assert not judge(name).get("scores")
    assert judge(name).says("--score score")
    report = judge(name, "--score", "score")
    assert (report.cells, report.value("roc_auc", "scores")) == (CELLS, AUC)


def test_a_score_is_adopted_after_folding(write, judge):
    kinds = ["normal", "dos", "probe"]
    rows = [(kinds[a * (1 + at % 2)], kinds[p], s) for at, (a, p, s) in enumerate(SCORED)]
    name = write(text_of("actual,predicted,score", rows))
    assert not judge(name).get("scores")
    assert judge(name, "--negative", "normal").value("roc_auc", "scores") == AUC


def test_predictions_from_another_model_are_not_shown_beside_a_named_score(write, judge):
    name = write(text_of("actual,predicted,prob", [(a, a, s) for a, _, s in SCORED]))
    report = judge(name, "--score", "prob")
    assert not report.get("cells")
    assert report.says("Passed over 'predicted'")
    assert judge(name, "--score", "prob", "--predicted", "predicted").value("accuracy") == 1
    assert judge(name, "--score", "prob", "--threshold", 0.5).cells == CELLS


@pytest.mark.parametrize(
    ("name", "scale", "is_cut"),
    [
        ("probability", 1, True),
        ("p_1", 1, True),
        ("score", 1, False),
        ("prediction", 1, False),
        ("probability", 100, False),
    ],
)
def test_only_a_probability_is_cut_unasked(write, judge, name, scale, is_cut):
    report = judge(write(text_of(f"actual,{name}", [(a, s * scale) for a, _, s in SCORED])))
    assert report.value("roc_auc", "scores") == AUC
    assert report.get("threshold") == (0.5 if is_cut else None)


def test_lower_is_positive_names_a_score(write, judge):
    name = write(text_of("actual,predicted,level", [(a, p, -s) for a, p, s in SCORED]))
    report = judge(name, "--lower-is-positive", "level")
    assert (report.cells, report.value("roc_auc", "scores")) == (CELLS, AUC)
    assert judge(name, "--lower-is-positive", "level", "--threshold", -0.6).cells == CELLS


@pytest.mark.parametrize("name", ["confidence", "prob_0"])
def test_a_lone_score_that_may_not_be_the_positive_class_is_asked_about(write, refusal, name):
    rows = [(a, s) for a, _, s in SCORED]
    assert f"--score {name}" in refusal(write(text_of(f"actual,{name}", rows)))


def test_a_threshold_does_not_cut_an_unproved_score(write, refusal):
    name = write(text_of("actual,pred,pred_prob", [(a, p, max(s, 1 - s)) for a, p, s in SCORED]))
    assert "--score pred_prob" in refusal(name, "--threshold", 0.7)
    assert "--score pred_prob" in refusal(name, "--min-recall", 0.5, command="threshold")


def test_the_positive_class_of_two_columns(write, judge):
    name = write(text_of("actual,p0,p1", [(a, 1 - s, s) for a, _, s in SCORED]))
    for flags in ([], ["--positive", 0], ["--threshold", 0.5]):
        report = judge(name, *flags)
        assert (report.cells, report.value("roc_auc", "scores")) == (CELLS, AUC)


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        ("p_cat,p_sea_lion,p_dog", ""),
        ("P(cat),P(sea lion),P(dog)", "--class-scores"),
        ("cat_prob,sea_lion_prob,dog_prob", "--class-scores"),
        ("prob_class_cat,prob_class_sea_lion,prob_class_dog", "--class-scores"),
        ("out.cat,out.sea lion,out.dog", "--class-scores out."),
        ("m_cat_x,m_sea lion_x,m_dog_x", "--class-scores m_*_x"),
        ("cat,sea_lion,dog", "--class-scores cat,sea_lion,dog"),
    ],
)
def test_a_column_for_each_class(write, judge, columns, flags):
    rows = [("cat", 0.7, 0.2, 0.1), ("cat", 0.1, 0.2, 0.7), ("sea lion", 0.1, 0.8, 0.1)] * 2
    assert judge(write(text_of(f"actual,{columns}", rows)), *flags.split()).cells == {
        ("cat", "cat"): 2,
        ("cat", "dog"): 2,
        ("sea lion", "sea lion"): 2,
    }


def test_a_class_that_is_never_actual_keeps_its_bare_column(write, judge):
    rows = [("cat", 0.7, 0.2, 0.1, 3.5), ("cat", 0.1, 0.2, 0.7, 1.5), ("cow", 0.1, 0.8, 0.1, 2.5)]
    report = judge(write(text_of("actual,cat,cow,dog,seconds", rows * 2)), "--class-scores")
    assert report.cells == {("cat", "cat"): 2, ("cat", "dog"): 2, ("cow", "cow"): 2}


@pytest.mark.parametrize("name", ["count", "n", "Freq", "frequency"])
def test_a_count_is_adopted_where_no_pair_repeats(write, judge, name):
    path = write(f"actual,predicted,{name}\na,a,5\na,b,0\nb,a,2\nb,b,4000000000\n")
    assert judge(path).cells == {("a", "a"): 5, ("b", "a"): 2, ("b", "b"): 4_000_000_000}
    assert judge(path, "--count", "")["n"] == 4


@pytest.mark.parametrize("repeats", [1, 400])
def test_a_count_is_taken_for_a_feature_only_in_a_wide_table(write, judge, refusal, repeats):
    rows = [(at, at % 7, a, p) for at, (a, p, _) in enumerate(SCORED * 3 * repeats)]
    name = write(text_of("id,count,actual,predicted", rows))
    assert "--count count" in refusal(name)
    assert judge(name, "--count", "")["n"] == len(rows)
    more = "".join(f",f{at}" for at in range(16))
    wide = text_of("id,count,actual,predicted" + more, [row + (row[1],) * 16 for row in rows])
    report = judge(write(wide))
    assert (report["n"], report.says("--count count")) == (len(rows), True)


@pytest.mark.parametrize("header", ["site,actual,predicted,n", "fold,Reference,Prediction,Freq"])
def test_counts_by_site_are_asked_about(write, judge, refusal, header):
    rows = [(site, a, p, 10) for site in "xy" for a in "ab" for p in "ab"]
    name, count = write(text_of(header, rows)), header.split(",")[-1]
    assert f"--count {count}" in refusal(name)
    assert judge(name, "--count", count)["n"] == 80


@pytest.mark.parametrize("name", ["Anzahl", "0", "number"])
def test_a_count_under_another_name_is_asked_about(write, refusal, name):
    rows = [(a, p, 10) for a in "abc" for p in "abc"][:7]
    assert f"--count {name}" in refusal(write(text_of(f"actual,predicted,{name}", rows)))


@pytest.mark.parametrize("value", ["0.5", "-1", "", "many", "1.000", "9" * 19])
def test_a_bad_count_is_named(write, refusal, value):
    message = refusal(write(f"actual,predicted,k\na,a,3\nb,a,{value}\n"), "--count", "k")
    assert "column 'k' in run.csv" in message
    assert f"{repr(value) if value else 'missing'}, in line 3 of run.csv" in message


def test_weights_and_clusters(write, judge, refusal):
    text = "actual,predicted,w,patient\n0,0,2,a\n0,1,3,b\n1,1,5,c\n"
    report = judge(write(text), "--weight", "w", "--cluster", "patient")
    assert report["classes"][1]["metrics"]["specificity"]["value"] == pytest.approx(0.4)
    for bad in ("-1", "nan", "inf"):
        assert f"'{bad}', in line 5" in refusal(write(text + f"1,1,{bad},d\n"), "--weight", "w")
    assert "in line 5" in refusal(write(text + "1,1,1,\n"), "--cluster", "patient")


def test_look_alikes_stop_the_run(write, judge, refusal):
    name = write("actual,predicted\n" + "AA,AA\n" * 5 + "Aa,AA\n" * 3 + "aa,AA\n" * 2)
    assert "in line 7 of run.csv" in refusal(name)
    assert judge(name, "--exact-labels").value("accuracy") == 0.5


@pytest.mark.parametrize("pair", [("001", "1"), ("1" * 19, "1" * 18 + "2"), (".", '","')])
def test_labels_that_floats_or_cleaning_would_merge(write, judge, pair):
    report = judge(write(text_of("actual,predicted", [pair, pair[::-1], pair[:1] * 2])))
    assert (len(report["labels"]), report.value("accuracy")) == (2, pytest.approx(1 / 3))


@pytest.mark.parametrize("rows", [1, 3000])
def test_an_empty_row_is_no_row_but_a_missing_label_is_one(write, judge, refusal, rows):
    name = write("id,actual,predicted\n" + "1,a,a\n" * rows + ",,\n2,,\n3,b,\n4,b,b\n")
    assert f"in line {rows + 4:,} of run.csv" in refusal(name)
    left_out = judge(name, "--missing", "drop")["left_out"]
    assert left_out == {"missing_actual": 1, "missing_predicted": 1, "ignored": 0}


def test_a_line_of_units_is_no_row(write, refusal):
    assert "line 2" in refusal(write(text_of("actual,predicted,score\n-,-,(%)", SCORED)))


def test_a_missing_score_is_located(write, refusal):
    assert "in line 3 of run.csv" in refusal(write("actual,prob\n1,0.9\n0,NA\n0,0.1\n"))


def test_ids_as_labels_are_refused(write, refusal, monkeypatch):
    name = write(text_of("id,predicted", [(f"row{at}", at % 2) for at in range(3000)]))
    assert "ids or free text" in refusal(name, "--actual", "id")
    monkeypatch.setattr("unconfuse.files.plan.MAX_LABELS", 1200)
    assert "the limit for labels" in refusal(name, "--actual", "id")


def test_spark_vectors_are_no_candidates(write, judge):
    import pyarrow.parquet

    vector = {"type": 1, "size": None, "indices": [0], "values": [0.2, 0.8]}
    columns = {"label": [0.0, 1.0, 1.0], "prediction": [0.0, 1.0, 0.0]}
    columns |= dict.fromkeys(("rawPrediction", "probability"), [vector] * 3)
    pyarrow.parquet.write_table(pyarrow.table(columns), "spark.parquet")
    report = judge("spark.parquet")
    assert report.cells == {(0, 0): 1, (1, 0): 1, (1, 1): 1}
    assert not report.says("probability.type")


def test_class_scores_are_folded_after_the_highest_is_picked(write, judge):
    file = write(
        "label,prob_cat,prob_dog,prob_fox\n"
        "cat,0.4,0.3,0.3\ncat,0.1,0.8,0.1\ndog,0.2,0.1,0.7\nfox,0.5,0.1,0.4\nfox,0.1,0.1,0.8\n"
    )
    cells = {("cat", "cat"): 1, ("cat", "not cat"): 1, ("not cat", "cat"): 1}
    cells["not cat", "not cat"] = 2
    report = judge(file, "--negative", "cat", "--save", "saved.json", "--errors", "wrong.csv")
    assert report.cells == judge("saved.json").cells == cells
    assert "scores" not in report
    assert Path("wrong.csv").read_text().count("\n") == 3


@pytest.mark.parametrize("kind", [list, tuple, set, np.array, lambda row: list(np.array(row))])
@pytest.mark.parametrize("labels", [("a, b", 'it\'s "x"'), (3, 12)])
def test_lists_written_as_text(kind, labels, write, judge, refusal):
    first, second = labels
    columns = {
        "actual": [[first, second], [second], [first], []],
        "predicted": [[second, first], [second], [second], []],
    }
    frame = pd.DataFrame({name: [str(kind(row)) for row in rows] for name, rows in columns.items()})
    file = write(frame.to_csv(index=False))
    assert "lists written as text" in refusal(file)
    report = judge(file, "--label-separator", ",")
    assert report["labels"] == [first, second]
    assert [one["tp"] for one in report["classes"]] == [1, 2]


def test_classes_in_brackets(write, judge):
    assert judge(write("actual,predicted\n[CLS],[CLS]\n[SEP],[CLS]\n"))["n"] == 2
    ranges = write('actual,predicted\n"[0, 9]","[0, 9]"\n"[10, 19]","[0, 9]"\n')
    assert judge(ranges, "--exact-labels")["labels"] == ["[0, 9]", "[10, 19]"]


@pytest.mark.parametrize(
    ("both", "first", "last"),
    [("[a, b]", "[a]", "[b]"), ("[True, True]", "[True, False]", "[False, True]")],
)
def test_lists_without_quotes(both, first, last, write, judge, refusal):
    frame = pd.DataFrame(
        {"actual": [both, first, both, last], "predicted": [both, both, last, last]}
    )
    file = write(frame.to_csv(index=False))
    assert "lists written as text" in refusal(file)
    classes = judge(file, "--label-separator", ",")["classes"]
    assert [(one["tp"], one["fn"], one["fp"]) for one in classes] == [(2, 1, 0), (3, 0, 1)]


def test_the_negative_class_probability_is_not_taken(write, judge, refusal):
    file = write("label,neg_prob\n1,0.1\n0,0.8\n1,0.3\n0,0.6\n")
    assert "--lower-is-positive neg_prob" in refusal(file)
    assert judge(file, "--lower-is-positive", "neg_prob").value("roc_auc", "scores") == 1


@pytest.mark.parametrize("flag", ["--weight", "--count"])
def test_lists_with_a_measure(flag, write, judge):
    lines = '{"actual":["a","b"],"pred":["a"],"w":2}\n{"actual":["b"],"pred":["b"],"w":1}\n'
    assert judge(write(lines, "tags.jsonl"), flag, "w").value("exact_match") == pytest.approx(1 / 3)


def test_a_lone_label_among_lists(write, refusal):
    lines = '{"actual":[0,1],"pred":[0,1]}\n{"actual":[2],"pred":2}\n'
    assert "Write a lone label as a list" in refusal(write(lines, "tags.jsonl"))
