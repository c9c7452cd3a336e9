"""A rule that is written once holds for every kind of result."""

import json

import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score

import unconfuse as uc

ACTUAL, PREDICTED = [1, 1, 1, 0, 0, 0] * 4, [1, 1, 0, 0, 0, 1] * 3 + [1, 0, 0, 0, 0, 0]
SITES = ["north"] * 12 + ["south"] * 12
SETS = [{"a"}, {"a", "b"}] * 12


@pytest.mark.parametrize("name", ["gap.fpr", "diff.fpr", "recall.low"])
def test_the_rates_of_groups_drop_no_part_of_a_name(name):
    with pytest.raises(uc.InputError, match="no figure of one model's rows"):
        uc.by_group(ACTUAL, PREDICTED, SITES).rates(name)


@pytest.mark.parametrize("name", ["gap.fpr", "recall.low"])
def test_a_difference_drops_no_part_of_a_name(name):
    both = uc.compare(ACTUAL, {"old": PREDICTED, "new": ACTUAL}, groups=SITES)
    assert both.difference("diff.recall").value == pytest.approx(1 - 7 / 12)
    with pytest.raises(uc.InputError, match="no figure of one model's rows"):
        both.difference(name)


def test_only_a_gap_that_no_prevalence_moves_is_checked_at_one():
    groups = uc.by_group(ACTUAL * 10, PREDICTED * 10, SITES * 10)
    # Recall is 4/6 in the north and 3/6 in the south.
    assert groups.report(prevalence=0.01, require=["gap.recall<=0.1"]).unmet
    assert not groups.report(prevalence=0.01, require=["gap.recall<=0.2"]).unmet
    with pytest.raises(uc.InputError, match="not another prevalence"):
        groups.report(prevalence=0.01, require=["gap.micro.recall<=0.2"]).to_dict()


def test_groups_of_label_sets_leave_the_methods_to_the_whole():
    report = uc.multilabel(SETS, [{"a"}] * 24, groups=SITES).report(methods=True).to_dict()
    assert "methods" in report
    assert ["methods" in group for group in report["groups"]] == [False, False]


def test_label_sets_refuse_a_metric_of_boxes():
    with pytest.raises(uc.InputError, match="does not apply to sets of labels"):
        uc.multilabel(SETS, SETS).metric("ap50")


def test_a_scorer_takes_dice():
    features, actual = [[0]] * 4, [0, 0, 1, 2]
    model = DummyClassifier().fit(features, actual)
    expected = f1_score(actual, [0] * 4, average="macro")
    assert uc.scorer("dice")(model, features, actual) == pytest.approx(expected)


def test_slices_leave_out_a_row_of_totals_as_a_matrix_does():
    rows = [("a", "a", "x", 40), ("a", "b", "x", 5), ("b", "b", "y", 30), ("b", "a", "y", 9)]
    frame = pd.DataFrame([*rows, ("Total", "Total", "Total", 84)], columns=[*"apf", "n"])
    assert uc.slices("a", "p", ["f"], data=frame, counts="n").n == 84


def test_a_ranking_of_taggers_says_whether_it_is_paired():
    actual = [["B-PER", "O"], ["B-LOC", "O"]] * 5
    models = {"a": actual, "b": [["O", "O"], ["B-LOC", "O"]] * 5, "c": [["B-PER", "O"]] * 10}
    assert uc.spans(actual, models).report().to_dict()["paired"] is True
    report = uc.compare({name: uc.spans(actual, one) for name, one in models.items()}).report()
    assert report.to_dict()["paired"] is False
    assert "an unpaired test" in " ".join(str(report).split())


@pytest.mark.parametrize("labels", ["abc", "bac"])
@pytest.mark.parametrize("columns", ["abc", "bac"])
def test_the_file_of_errors_breaks_a_tie_as_the_report_does(csv_file, tmp_path, labels, columns):
    # The first row is a tie, and the last is wrong.
    scores = {"a": [0.4, 0.2, 0.1, 0.1], "b": [0.4, 0.7, 0.1, 0.8], "c": [0.2, 0.1, 0.8, 0.1]}
    path = csv_file(actual=list("abca"), **{f"p_{label}": scores[label] for label in columns})
    result = uc.read(path, class_scores=True, labels=list(labels), errors=tmp_path / "wrong.json")
    assert len(json.loads((tmp_path / "wrong.json").read_text())) == result.metric("errors")


def test_a_comparison_projects_the_metrics_that_are_asked_for():
    both = uc.compare(ACTUAL, {"old": PREDICTED, "new": ACTUAL})
    projected = str(both.report(prevalence=0.1, metrics="f1")).partition("At a prevalence of")[2]
    tp, fn, fp = 0.1 * 7 / 12, 0.1 * 5 / 12, 0.9 * 3 / 12
    assert f"{2 * tp / (2 * tp + fn + fp):.3f}" in projected


def test_an_update_suggests_the_keyword_that_was_meant():
    with pytest.raises(TypeError, match="did you mean `weights`"):
        uc.Accumulator().update([1, 0], [1, 0], sample_weight=[1, 2])
