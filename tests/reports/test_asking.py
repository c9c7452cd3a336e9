"""Every result answers to the same names, and gives its figures in other tools' shapes."""

import csv
import io
import pickle
import posixpath
import re

import numpy as np
import pytest
from sklearn import metrics
from snapshots.reports import reports

import unconfuse as uc

approx = pytest.approx
RANDOM = np.random.default_rng(3)
ACTUAL = RANDOM.integers(2, size=300)
SCORE = np.clip(0.3 * ACTUAL + 0.7 * RANDOM.random(300), 0, 1)
PREDICTED, OTHER = (SCORE >= 0.5) * 1, (SCORE >= 0.7) * 1
SITE = np.array(["north", "south", "west"])[np.arange(300) % 3]


@pytest.mark.parametrize(
    "make",
    [
        lambda: uc.confusion_matrix(ACTUAL, PREDICTED),
        lambda: uc.by_group(ACTUAL, PREDICTED, SITE),
        lambda: uc.sweep(ACTUAL, np.column_stack([0.999 - SCORE, SCORE + 0.001]).clip(0, 1)),
    ],
)
def test_results_take_the_names_of_requirements(make):
    result = make()
    predicted = PREDICTED if not isinstance(result, uc.ClassScores) else (SCORE > 0.499) * 1
    expected = metrics.f1_score(ACTUAL, predicted, average="macro")
    assert result.metric("macro.f1") == result.metric("f1", average="macro") == approx(expected)
    assert result.metric("recall[0]") == approx(
        metrics.recall_score(ACTUAL, predicted, pos_label=0)
    )
    assert result.metric("fbeta(2)") == approx(metrics.fbeta_score(ACTUAL, predicted, beta=2))
    assert result.metric("macro.f1.low") == result.interval("macro.f1").low < expected
    with pytest.raises(uc.InputError, match="twice"):
        result.metric("macro.f1", average="micro")


def test_scores_sets_projections_and_models_answer_too():
    sweep = uc.sweep(ACTUAL, SCORE)
    assert sweep.metric("auc") == approx(metrics.roc_auc_score(ACTUAL, SCORE))
    assert sweep.interval("brier").value == approx(metrics.brier_score_loss(ACTUAL, SCORE))
    with pytest.raises(uc.InputError, match=r"\.at\(threshold\)"):
        sweep.metric("recall")
    sets = uc.multilabel([{"a", "b"}, {"a"}], [{"a"}, {"a"}])
    assert (sets.metric("micro.recall"), sets.metric("samples.recall")) == approx((2 / 3, 0.75))
    screen = uc.ConfusionMatrix.from_counts(tp=90, fn=10, fp=10, tn=90).at_prevalence(0.1)
    assert screen.metric("ppv") == screen.to_flat()["precision"] == approx(0.5)
    both = uc.compare(ACTUAL, {"old": OTHER, "new": PREDICTED})
    right = {"old": np.mean(OTHER == ACTUAL), "new": np.mean(PREDICTED == ACTUAL)}
    assert both.metric("accuracy") == approx(right)
    assert both.interval("diff.accuracy").value == approx(right["new"] - right["old"])


def test_groups_give_any_figure_and_their_widest_gap():
    groups = uc.by_group(ACTUAL, PREDICTED, SITE)
    own = {site: (ACTUAL[site == SITE], PREDICTED[site == SITE]) for site in groups}
    rates = groups.rates("f1", average="macro")
    for site, columns in own.items():
        assert rates[site].value == approx(metrics.f1_score(*columns, average="macro"))
    recalls = [metrics.recall_score(*columns) for columns in own.values()]
    assert groups.metric("gap.recall") == approx(max(recalls) - min(recalls))


def test_flat_keys_suit_trackers_and_lose_no_class():
    labels = ["a/b", "a:b", "..", "x" * 300, "é (1)"]
    flat = uc.confusion_matrix(labels * 2, labels + labels[::-1]).to_flat(prefix="val/")
    assert flat["val/accuracy"] == 0.6
    assert len([key for key in flat if key.startswith("val/recall/")]) == 5
    for key, value in flat.items():
        # MLflow's rules, which are the strictest.
        assert re.fullmatch(r"[/\w.\- ]{1,250}", key)
        assert posixpath.normpath(key) == key
        assert type(value) is float


def test_flat_figures_of_groups_models_and_scores():
    flat = uc.compare(ACTUAL, {"old": OTHER, "new": PREDICTED}, groups=SITE).to_flat()
    assert flat["new/recall"] == approx(metrics.recall_score(ACTUAL, PREDICTED))
    assert flat["old/by/west/accuracy"] == approx(np.mean((OTHER == ACTUAL)[SITE == "west"]))
    assert uc.sweep(ACTUAL, SCORE).to_flat()["roc_auc"] == approx(
        metrics.roc_auc_score(ACTUAL, SCORE)
    )
    assert "brier" not in uc.sweep(ACTUAL, SCORE * 9).to_flat()


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_the_class_table_is_that_of_scikit_learn(library):
    table = uc.confusion_matrix(ACTUAL, PREDICTED).class_table("jaccard", library=library)
    expected = metrics.precision_recall_fscore_support(ACTUAL, PREDICTED)
    for column, values in zip(("precision", "recall", "f1", "support"), expected, strict=True):
        assert list(table[column]) == approx(values)
    assert list(table["jaccard"]) == approx(metrics.jaccard_score(ACTUAL, PREDICTED, average=None))


def figures_in(data):
    if isinstance(data, dict) and "low" in data and "method" in data:
        return [data["value"]]
    parts = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return [value for part in parts for value in figures_in(part)]


@pytest.mark.parametrize("kind", reports())
def test_csv_and_frames_hold_every_figure_of_the_json(kind):
    report = pickle.loads(pickle.dumps(reports()[kind]()))
    rows = list(csv.DictReader(io.StringIO(report.to_csv())))
    expected = {repr(value) for value in figures_in(report.to_dict()) if value is not None}
    assert expected
    assert expected <= {row["value"] for row in rows}
    for frame in (report.to_pandas(), report.to_polars()):
        assert len(frame) == len(rows)
        assert expected <= set(map(repr, frame["value"].to_list()))


def test_latex_says_which_engine_other_alphabets_need():
    greek = uc.confusion_matrix(["α", "β"], ["α", "α"]).report().to_latex()
    assert "XeLaTeX" in greek.splitlines()[1]
    assert "XeLaTeX" not in uc.confusion_matrix([0, 1], [0, 0]).report().to_latex()


def test_findings_name_unknown_answers_and_doubt_a_perfect_guess(command, csv_file):
    refusal = uc.confusion_matrix(["a", "b", "c"] * 20, ["a", "b", "c"] * 19 + ["a", "b", "sorry"])
    assert refusal.report().to_dict()["unknown_answers"] == [{"answer": "sorry", "count": 1}]
    assert "unknown_answers" in [one.code for one in refusal.report().findings]
    perfect = csv_file(actual=[0, 1] * 20, predicted=[0, 1] * 20)
    assert "found, not named" in command("report", perfect).prose
    named = command("report", perfect, "--actual", "actual", "--predicted", "predicted")
    assert "found, not named" not in named.prose
