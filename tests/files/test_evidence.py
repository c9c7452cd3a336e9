"""Nothing is inferred about a column without evidence from all files and all rows."""

import json

import numpy as np
import pandas as pd
import pytest
from files.generated import suggested
from sklearn.metrics import roc_auc_score
from support import need

import unconfuse as uc


@pytest.fixture
def rows():
    """A model that is right about four times in five, and a feature that is unrelated."""
    random = np.random.default_rng(0)
    truth = random.integers(2, size=400)
    score = (1 / (1 + np.exp(-random.normal(1.6 * truth - 0.8, 1)))).round(4)
    columns = {"truth": truth, "answer": (score >= 0.5).astype(int), "score": score}
    return pd.DataFrame(columns | {"feature": random.integers(2, size=400)})


@pytest.fixture
def saved(write, rows):
    """Writes some of the rows' columns under the given headings."""
    return lambda **names: write(rows[list(names)].rename(columns=names).to_csv(index=False))


@pytest.fixture
def offers(command):
    """The flags of each command that a refusal prints."""

    def offers(*arguments):
        done = command("report", *arguments)
        assert done.status == 2
        return [" ".join(one[len(arguments) + 1 :]) for one in suggested(done.err)]

    return offers


def accuracy(rows):
    return pytest.approx((rows.truth == rows.answer).mean())


def test_a_model_is_not_judged_against_its_own_label(saved, rows, offers, judge):
    file = saved(truth="churn", answer="label", score="probability")
    assert offers(file)[0] == "--actual churn --predicted label"
    assert judge(file, "--actual", "churn").value("accuracy") == accuracy(rows)


def test_a_pipeline_label_is_not_the_actual_one(rows, saved, offers):
    rows[["truth", "answer"]] = rows[["truth", "answer"]].map(["NEGATIVE", "POSITIVE"].__getitem__)
    file = saved(truth="sentiment", answer="label", score="score")
    assert offers(file)[0] == "--actual sentiment --predicted label"


@pytest.mark.parametrize("decoy", ["category", "gold_member", "target", "reference"])
def test_a_feature_is_not_the_actual_label(decoy, saved, offers):
    assert offers(saved(feature=decoy, truth="churn", answer="pred"))[0] == "--actual churn"


@pytest.mark.parametrize("decoy", ["smoker", "category", "wears_hat", "gold_member", "response"])
@pytest.mark.parametrize("name", ["label", "actual"])
def test_ordinary_names_need_no_flags_beside_features(name, decoy, saved, rows, judge):
    file = saved(feature=decoy, truth=name, answer="pred")
    assert judge(file).value("accuracy") == accuracy(rows)


def test_a_flag_for_right_answers_is_no_rival(rows, write, judge):
    rows = rows[(rows.truth == 1) | (rows.index < 40)]
    table = {"label": rows.truth, "pred": rows.answer, "is_correct": rows.truth == rows.answer}
    assert judge(write(pd.DataFrame(table).to_csv())).value("accuracy") == accuracy(rows)


def test_evidence_comes_from_every_row_and_file(rows, write, offers):
    rows = rows.rename(columns={"truth": "churn", "answer": "pred", "feature": "category"})
    alike = pd.DataFrame(0, range(1200), rows.columns)
    assert offers(write(pd.concat([alike, rows]).to_csv(index=False)))[0] == "--actual churn"
    files = write(alike[:3].to_csv(index=False), "a.csv"), write(rows.to_csv(index=False), "b.csv")
    assert offers(*files)[0] == "--actual churn"


def test_an_ending_counts_only_where_its_counterpart_shares_it(saved, rows, judge, offers):
    file = saved(feature="true_north", truth="true_tag", answer="pred_tag")
    assert judge(file).value("accuracy") == accuracy(rows)
    assert (
        offers(saved(feature="smoker", truth="true_tag", answer="pred"))[0] == "--actual true_tag"
    )


def test_details_are_not_the_actual_label(write, judge):
    records = [
        {"gold_targets": one, "predicted_targets": [other], "target_details": [{"text": one}]}
        for one, other in [("tea", "tea"), ("jam", "jam"), ("tea", "jam"), ("jam", "jam")]
    ]
    report = judge(write(json.dumps(records), "run.json"), "--predicted", "predicted_targets")
    assert report.value("exact_match") == 0.75


def test_a_copy_of_the_target_is_not_offered(write, offers):
    records = [{"doc": {"label": at % 3}, "target": str(at % 3), "acc": at % 2} for at in range(20)]
    assert offers(write("\n".join(map(json.dumps, records)), "run.jsonl")) == []


def test_ids_beside_numbered_classes_are_no_table_of_counts(write, offers):
    pairs = zip("1112223333", "1122223313", strict=True)
    lines = "".join(f"{at},{one},{other}\n" for at, (one, other) in enumerate(pairs, 1))
    assert offers(write("FID,Map_Id,Chk\n" + lines))[0] == "--actual Map_Id --predicted Chk"


def test_a_score_needs_a_firm_name_or_a_proof(saved, rows, judge, offers):
    assert offers(saved(truth="actual", score="credit_score")) == ["--score credit_score"]
    report = judge(saved(truth="actual", answer="pred", score="risk_score"))
    assert report.value("roc_auc", "scores") == pytest.approx(roc_auc_score(rows.truth, rows.score))


def test_a_loosely_named_prediction_may_be_a_feature(saved, offers):
    assert offers(saved(truth="actual", feature="response", answer="bert"))[0] == "--predicted bert"
    assert offers(saved(truth="actual", feature="decision", score="prob"))[0] == "--score prob"


def test_an_unrelated_prediction_of_something_else_stops(saved, offers):
    file = saved(truth="actual", feature="predicted_rain", score="prob")
    assert offers(file)[0] == "--score prob"


def test_a_feature_does_not_stand_in_the_way_of_a_score(saved, rows, judge):
    file = saved(truth="actual", feature="gold_member", score="prob")
    assert judge(file).value("accuracy") == accuracy(rows)


def test_one_file_does_not_decide_about_a_count(write, judge, offers):
    write("count,label,prediction\n5,a,a\n9,a,a\n2,a,b\n7,b,b\n", "hours/1.csv")
    write("count,label,prediction\n511,a,a\n", "hours/2.csv")
    assert offers("hours") == ["--count count", "--count "]
    assert judge("hours", "--count", "")["n"] == 5


def test_tables_of_counts_pool_as_files_but_stop_as_one(write, judge, offers):
    day = "actual,predicted,count\n1,1,50\n0,0,900\n1,0,5\n0,1,20\n"
    assert judge(write(day, "a.csv"), write(day, "b.csv"))["n"] == 1950
    assert offers(write(day + day))[0] == "--count count"


def test_text_in_a_count_is_named(write, refusal):
    file = write("actual,predicted,count\na,a,1250\na,b,about 31\nb,a,22\nb,b,970\n")
    assert "about 31" in refusal(file)


def test_counts_beside_a_mean_stop(write, offers):
    lines = [
        f"{day},{a},{p},{9 + day},0.{day}{a}{p}" for day in range(4) for a in "01" for p in "01"
    ]
    file = write("\n".join(["day,actual,predicted,count,mean_latency", *lines]))
    assert offers(file)[0] == "--count count"


@pytest.mark.parametrize("digits", [1, 2])
@pytest.mark.parametrize("keys", [["truth", "score"], ["truth", "answer", "score"]])
def test_a_histogram_of_scores_is_not_read_as_cases(keys, digits, rows, write, offers):
    sizes = rows.round(digits).groupby(keys).size().rename("size")
    file = write(sizes.to_csv().replace("score", "prob").replace("answer", "pred"))
    assert offers(file)[0] == "--count size"


def test_scores_beside_a_number_are_cases(rows, write, judge):
    table = pd.DataFrame({"actual": rows.truth, "prob": rows.score, "age": rows.index % 70 + 18})
    assert [judge(write(table[:size].to_csv()))["n"] for size in (6, 40, 400)] == [6, 40, 400]


@pytest.mark.parametrize("flags", [[], ["--grid", "101"]])
def test_percentages_are_not_cut_whatever_their_order(flags, write, command):
    file = write("actual,probability\n" + "0,0.0\n" * 1500 + "0,20\n1,80\n")
    assert "cut at 0.5" not in command("report", file, *flags).prose
    file = write("actual,probability\n" + "0,0.0\n" * 1500 + "0,0.2\n1,0.8\n")
    assert "cut at 0.5" in command("report", file, *flags).prose


def test_a_sorted_prediction_may_be_a_score(write, judge):
    file = write("actual,prediction\n" + "0,0.0\n" * 1500 + "0,0.2\n1,0.8\n")
    assert judge(file).value("roc_auc", "scores") == 1


@pytest.mark.parametrize("flags", [[], ["--class-scores", "prob_"]])
def test_a_figure_among_probabilities_is_no_class(flags, write, judge):
    lines = "cat,.7,.2,.1,.8\ndog,.3,.6,.1,.9\ncat,.6,.2,.2,.8\n"
    report = judge(write("actual,prob_cat,prob_dog,prob_emu,prob_entropy\n" + lines), *flags)
    assert (report["labels"], report.value("accuracy")) == (["cat", "dog", "emu"], 1)


def test_scores_for_many_classes(write, judge, refusal):
    scores = np.random.default_rng(0).dirichlet(np.ones(60), 120)
    actual = np.arange(120) % 60
    text = pd.DataFrame(scores, pd.Index(actual, name="actual")).add_prefix("p_").to_csv()
    assert judge(write(text)).value("accuracy") == (scores.argmax(axis=1) == actual).mean()
    assert "'failed'" in refusal(write(text + "0" + ",failed" * 60 + "\n"))


def test_a_sign_belongs_to_the_class(rows, saved, offers):
    rows["truth"] = rows.truth.map({0: "HER2+", 1: "HER2-"})
    file = saved(truth="actual", score="p_HER2-")
    assert offers(file, "--positive", "HER2+")[0] == "--lower-is-positive p_HER2-"


def test_two_logits_are_ranked_by_their_softmax(write, judge):
    file = write("actual,logit_0,logit_1\n0,9,5\n1,-3,1\n0,4,3\n1,0,2\n")
    assert judge(file).value("roc_auc", "scores") == 1


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_decides_about_a_count_as_a_file_does(library):
    columns = {"actual": [1, 0, 1, 0], "pred": [1, 0, 0, 1], "count": [50, 900, 5, 20]}
    frame = need(library).DataFrame
    assert uc.confusion_matrix("actual", "pred", data=frame(columns)).n == 975
    twice = frame({name: values * 2 for name, values in columns.items()})
    with pytest.raises(uc.InputError, match="counts='count', or counts=''"):
        uc.confusion_matrix("actual", "pred", data=twice)
    for counts, size in [("count", 1950), ("", 8)]:
        assert uc.confusion_matrix("actual", "pred", data=twice, counts=counts).n == size


def test_no_errors_from_found_columns_says_to_check_them(write, judge):
    file = write("actual,pred\n0,0\n1,1\n")
    named = ["--actual", "actual", "--predicted", "pred"]
    said = [judge(file, *named[:size]).says("found, not named") for size in (0, 2, 4)]
    assert said == [True, True, False]
