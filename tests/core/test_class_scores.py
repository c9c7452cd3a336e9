"""A score for each class: which column is whose, ties and merged classes."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import softmax
from sklearn.metrics import roc_auc_score, top_k_accuracy_score

import unconfuse as uc


def test_of_tied_classes_the_earlier_ranks_higher():
    scores = uc.sweep([0, 0, 0, 1, 1, 2], np.full((6, 3), 1 / 3))
    assert scores.accuracy() == approx(3 / 6)
    assert [scores.top_k_accuracy(k) for k in (1, 2, 3)] == approx([3 / 6, 5 / 6, 1])


def test_a_merged_class_is_as_likely_as_the_likeliest_of_its_parts():
    rows = np.array([[0.6, 0.1, 0.3], [0.1, 0.6, 0.3], [0.1, 0.2, 0.7]])
    scores = uc.sweep(["ant", "bee", "cat"], rows, relabel={"ant": "bug", "bee": "bug"})
    assert scores.labels == ["bug", "cat"]
    assert scores.to_numpy().tolist() == [[2, 0], [0, 1]]


def through_sweep(actual, scores, **options):
    return uc.sweep(actual, scores, **options)


def through_accumulator(actual, scores, **options):
    accumulator = uc.Accumulator(scores=True, **options)
    accumulator.update(actual, scores)
    return accumulator.result()


both_ways = pytest.mark.parametrize("judge", [through_sweep, through_accumulator])


@both_ways
@pytest.mark.parametrize(
    "pattern", ["{}", "{}_prob", "p_{}", "P({})", "resnet_{}", "{} (v2)", "prob.class_{}"]
)
@pytest.mark.parametrize(
    ("classes", "spelled"),
    [
        (["cat", "dog", "emu"], None),
        (["cab", "car", "cat"], None),
        (["HER2+", "HER2-", "HER2"], None),
        (["C", "C#", "C++"], None),
        ([-1, 1, 11], None),
        ([0, 1, 2], ["00", "01", "02"]),
        (["At Risk", "non-fraud", "1-2"], ["at_risk", "Non_Fraud", "1_2"]),
    ],
)
def test_a_frame_is_paired_with_the_classes_by_its_headings(judge, pattern, classes, spelled):
    headings = [pattern.format(one) for one in spelled or classes]
    frame = pd.DataFrame(np.eye(3), columns=headings).iloc[:, [2, 0, 1]]
    assert judge(classes, frame, labels=classes).accuracy() == 1


@both_ways
def test_headings_that_name_no_class_are_paired_by_position(judge):
    frame = pd.DataFrame(np.eye(2), columns=["second", "first"])
    assert judge(["b", "a"], frame, labels=["b", "a"]).accuracy() == 1


@both_ways
def test_a_heading_is_never_overruled_by_its_position(judge):
    frame = pd.DataFrame(np.eye(3), columns=["p_dog", "p_cat", "p_bird"])
    with pytest.raises(uc.InputError, match="'p_dog' is headed as the class 'dog'"):
        judge(["dog", "cat", "emu"], frame, labels=["cat", "dog", "emu"])


def test_a_headed_class_may_have_no_rows_but_another_figure_is_no_class():
    rows = [[0.7, 0.2, 0.1, 0.8], [0.3, 0.6, 0.1, 0.9]]
    frame = pd.DataFrame(rows, columns=["prob_cat", "prob_dog", "prob_emu", "prob_entropy"])
    assert uc.sweep(["cat", "dog"], frame.iloc[:, :3]).labels == ["cat", "dog", "emu"]
    with pytest.raises(uc.InputError, match="a class that 'prob_entropy' would name"):
        uc.sweep(["cat", "dog"], frame)


@pytest.mark.parametrize("size", [3, 26, 200])
def test_classes_that_may_count_from_0_or_1_need_labels(size):
    actual = np.arange(1, size)
    scores = np.eye(size)[actual - 1]
    with pytest.raises(uc.InputError, match="labels="):
        uc.sweep(actual, scores)
    assert uc.sweep(actual, scores, labels=range(1, size + 1)).accuracy() == 1


def logits_of(size=300):
    """Logits whose rows each have their own offset, which only a softmax removes."""
    random = np.random.default_rng(0)
    actual = random.integers(0, 3, size)
    return actual, np.eye(3)[actual] + random.normal(size=(size, 3)) + random.normal(
        0, 3, (size, 1)
    )


def macro_auc(actual, scores):
    return roc_auc_score(np.eye(3)[actual], scores)


def test_scores_that_may_be_logits_have_an_auc_once_the_user_says():
    actual, logits = logits_of()
    unsaid = uc.sweep(actual, logits)
    assert unsaid.accuracy() == approx(np.mean(logits.argmax(axis=1) == actual))
    assert unsaid.top_k_accuracy(2) == approx(top_k_accuracy_score(actual, logits, k=2))
    for figure in (unsaid.roc_auc, lambda: unsaid.roc_auc(1), lambda: unsaid.sweep(1)):
        with pytest.raises(uc.InputError, match=r"logits=True.*logits=False"):
            figure()
    assert uc.sweep(actual, logits, logits=False).roc_auc() == approx(macro_auc(actual, logits))
    assert uc.sweep(actual, logits, logits=True).roc_auc() == approx(
        macro_auc(actual, softmax(logits, axis=1))
    )


def test_columns_named_as_logits_get_a_softmax_wherever_they_are(tmp_path):
    actual, logits = logits_of()
    frame = pd.DataFrame(logits, columns=["logit_0", "logit_1", "logit_2"])
    whole, names = frame.assign(y=actual), list(frame)
    whole.to_csv(tmp_path / "run.csv", index=False)
    halves = uc.sweep(actual[:99], frame[:99]) + uc.sweep(actual[99:], frame[99:])
    halves.save(tmp_path / "saved.json")
    for result in (
        uc.sweep(actual, frame),
        uc.sweep("y", names, data=whole),
        uc.sweep("y", names, data=tmp_path / "run.csv"),
        uc.load(tmp_path / "saved.json"),
    ):
        assert result.roc_auc() == approx(macro_auc(actual, softmax(logits, axis=1)))
        assert "softmax" in str(result)
    assert uc.sweep(actual, frame, logits=False).roc_auc() == approx(macro_auc(actual, logits))


@pytest.mark.parametrize("form", [np.asarray, np.log, lambda shares: 100 * shares])
def test_probabilities_need_no_word_on_logits(form):
    actual, logits = logits_of()
    shares = softmax(logits, axis=1)
    assert uc.sweep(actual, form(shares)).roc_auc() == approx(macro_auc(actual, shares))


def test_a_softmax_keeps_the_order_of_distant_and_infinite_logits():
    rows = [[0, -2000, -1000], [7, -np.inf, -900], [0, 1, np.inf]]
    scores = uc.sweep([2, 2, 2], rows, labels=range(3), logits=True)
    assert [scores.top_k_accuracy(k) for k in (1, 2)] == approx([1 / 3, 1])


def test_logits_of_a_merged_class_add_as_probabilities():
    actual, logits = logits_of()
    merged = uc.sweep(actual, logits, logits=True, relabel={2: 1})
    assert merged.roc_auc(1) == approx(roc_auc_score(actual > 0, 1 - softmax(logits, axis=1)[:, 0]))


def test_one_score_is_never_rescaled():
    with pytest.raises(uc.InputError, match="a single score is judged as it is"):
        uc.sweep([0, 1], [-1.0, 2.0], logits=True)


def test_headings_that_are_truth_values_are_no_positions():
    frame = pd.DataFrame({False: [0.9, 0.2], True: [0.1, 0.8]})
    assert uc.sweep([False, True], frame, labels=[True, False]).accuracy() == 1


def test_a_report_gives_no_auc_until_it_is_told_of_logits(command, tmp_path):
    actual, logits = logits_of()
    frame = pd.DataFrame(logits, columns=["score_0", "score_1", "score_2"]).assign(actual=actual)
    frame.to_csv(tmp_path / "run.csv", index=False)
    start = "report", tmp_path / "run.csv", "--class-scores"
    assert "--logits if they are logits, or --no-logits" in command(*start).prose
    for flag, scores in (("--logits", softmax(logits, axis=1)), ("--no-logits", logits)):
        assert f"Macro ROC AUC {macro_auc(actual, scores):.3f}" in command(*start, flag).prose
