"""Reports and pictures claim no more than was counted, in the words of the field."""

import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from sklearn.metrics import roc_auc_score

import unconfuse as uc

CLAIMS = r"(?i)sensitivity|recall|error|false|accuracy|alarm|misses|wrong|fixe[sd] |\b[TF][PN]R?\b"


@pytest.fixture
def study(tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "study.csv"
    day = np.arange(3000) // 50
    actual = random.integers(0, 2, 3000)
    a = (actual * np.where(day < 28, 0.5, 0) + random.random(3000) / 2).round(3)
    b = (actual * 0.3 + random.random(3000) * 0.7).round(3)
    rows = zip(actual, a, b, np.datetime64("2024-01-01") + day, day // 28, strict=True)
    path.write_text("actual,a,b,at,site\n" + "".join(",".join(map(str, r)) + "\n" for r in rows))
    return path


@pytest.mark.parametrize(
    "arguments",
    [
        "report --score a --threshold 0.4 --by site --time at",
        "report --score a --threshold 0.4 --cluster at",
        "compare --score a --score b --threshold 0.4 --by site",
        "threshold --score b --min-recall 0.9",
        "slices --score a --threshold 0.4 --features site",
    ],
)
def test_agreement_calls_nothing_right_or_wrong(command, study, arguments):
    name, *flags = arguments.split()
    run = command(name, study, *flags, "--metrics", "agreement", "--methods")
    assert run.status == 0
    assert not re.findall(CLAIMS, run.prose)


def test_the_negative_class_has_no_sensitivity_and_holm_is_named(command, study):
    flags = [
        "--score",
        "a",
        "--score",
        "b",
        "--threshold",
        "0.4",
        "--by",
        "site",
        "--metrics",
        "diagnostic",
        "--methods",
    ]
    text = command("compare", study, *flags).prose
    assert "broken in share right" in " ".join(text.split())
    assert "for all classes (Holm 1979)" in text
    assert "for all groups (Holm 1979)" in text


def test_totals_that_need_true_negatives_are_not_given(command):
    counts = "report", "--tp", 40, "--fn", 5, "--fp", 10
    text = command(*counts).out
    assert re.search(r"TN - +FP 10 +-\n1 +FN 5 +TP 40 +45\ntotal +- +50 +-\n", text)
    assert re.search(r"TN - +FP - +-\n", command(*counts, "--normalize", "actual").out)
    ax = uc.ConfusionMatrix.from_counts(tp=40, fn=5, fp=10).plot(ax=Figure().subplots())
    texts = [one.get_text() for one in ax.texts]
    # The true negatives, and the false positives' share of all negatives.
    assert texts.count("\N{EN DASH}") == 2


def test_nothing_is_no_class_and_stands_last():
    spans = [[(0, 1, f"c{at}")] for at in range(40)]
    found = [[(0, 1, "c1")], *[[]] * 20, *spans[21:39], [(5, 6, "c39")]]
    result = uc.spans(spans, found)
    assert "40 classes" in repr(result)
    assert "grid of 40 classes" in str(result)
    ax = result.plot("blocks", ax=Figure().subplots())
    assert "2 of 40 classes" in ax.get_title()
    assert [one.get_text() for one in ax.get_yticklabels()] == ["c0", "c1", "spurious"]


def test_a_difference_takes_spurious_spans_as_shares_of_one_total():
    actual = [[(0, 1, "a"), (2, 3, "b")]] * 4
    old = [[*actual[0], (5, 6, "a")], *actual[1:]]
    new = [[*actual[0], (5, 6, kind)] for kind in "aabb"]
    ax = uc.spans(actual, {"old": old, "new": new}).plot(ax=Figure((9, 9)).subplots())
    assert {"+25%", "+50%"} <= {one.get_text() for one in ax.texts}


def test_figures_over_all_thresholds_come_for_each_class():
    truth = [{"boxes": [[0, 0, 10, 10], [20, 0, 30, 10]], "labels": ["cat", "dog"]}]
    found = [{"boxes": [[0, 0, 10, 10]], "labels": ["cat"], "scores": [0.9]}]
    result = uc.boxes(truth, found, box_format="xyxy")
    assert result.per_class("ap50") == result.per_class("ap") == {"cat": 1, "dog": 0}
    actual, scores = np.arange(30) % 3, np.random.default_rng(0).dirichlet([1, 1, 1], 30)
    areas = uc.sweep(actual, scores).per_class("roc_auc")
    assert areas == pytest.approx({k: roc_auc_score(actual == k, scores[:, k]) for k in range(3)})


def test_the_page_holds_every_label(tmp_path):
    sets = [{f"tag{at}"} for at in range(40)]
    uc.multilabel(sets, sets).report().save(tmp_path / "page.html")
    assert len(set(re.findall(r">tag\d+<", (tmp_path / "page.html").read_text()))) == 40


def test_a_legend_rounds_a_long_threshold_and_a_tiff_has_no_alpha(tmp_path):
    choice = uc.sweep([0, 0, 1, 1], [0.1, 0.2, 1 / 3, 0.9]).choose(min_recall=1)
    legend = choice.plot(ax=Figure().subplots()).get_legend()
    assert legend.get_texts()[0].get_text() == "Threshold about 0.333"
    choice.report().save(tmp_path / "a.tiff", dpi=50)
    with Image.open(tmp_path / "a.tiff") as image:
        assert (image.mode, image.info["dpi"]) == ("RGB", (50, 50))


def test_a_low_auc_that_missing_scores_cause_is_not_called_the_wrong_way_round():
    scores = [0.1, 0.9, *[np.nan] * 6]
    findings = uc.sweep([0, 1] * 4, scores, missing="wrong").report().findings
    [text] = (one.text for one in findings if one.code == "auc_below_half")
    assert "Among the other rows it is 1.000" in text


def test_metrics_take_an_average_as_requirements_do():
    result = uc.by_group([0, 0, 1, 1] * 2, [0, 1, 1, 1] * 2, [*"aaaabbbb"])
    # The classes' F1 are 2/3 and 4/5.
    assert re.search(r"Macro F1 +0\.733 +0\.000 +2\n", str(result.report(metrics="macro.f1")))
