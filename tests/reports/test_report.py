"""What a report says, in each format."""

import csv
import io
import re

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from support import data_file, published, reference

import unconfuse as uc
from unconfuse import ConfusionMatrix
from unconfuse.analysis.words import decimal, percent

CANCER = ConfusionMatrix.from_counts(tp=100, fn=5, fp=10, tn=50, positive="malignant")
HOSTILE = ["<img src=x>", "=1+1", "a|b", r"$\frac$", "[/red]", "\x1b[31mx", "50%_&#", "accuracy"]


def prose(report):
    return " ".join(str(report).split())


def codes(matrix):
    return {finding.code for finding in matrix.report().findings}


def test_two_classes_in_words():
    text = prose(CANCER)
    assert (
        "finds 100 of 105 malignant cases, and raises 10 false alarms among 60 benign ones" in text
    )
    assert "FP 10 false positives Type I errors: false alarms" in text
    assert "FN 5 false negatives Type II errors: misses" in text
    assert "Positive class: malignant" in text
    assert "predicted actual benign malignant total benign TN 50 FP 10 60" in text
    assert "Recall 0.952 0.893 to 0.979 100/105" in text


def test_layout_turns_the_display_only():
    turned = CANCER.report(layout="predicted-rows")
    assert "actual predicted benign malignant total benign TN 50 FN 5 55" in prose(turned)
    assert turned.to_dict() == CANCER.report().to_dict()
    assert "benign TN 0.833 FP 0.167 60" in prose(CANCER.report(normalize="actual"))
    assert "benign TN 0.909 FP 0.091 60" in prose(CANCER.report(normalize="predicted"))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (2 / 3, "0.667"),
        (0.99996, "0.99996"),
        (0.00004, "0.000040"),
        (1, "1.000"),
        (0, "0.000"),
        (-0.25, "-0.250"),
    ],
)
def test_numbers_are_rounded_and_never_passed_off_as_perfect(value, text):
    assert decimal(value) == text
    assert (percent(0.9996), percent(0.0004), percent(0.5)) == ("99.96%", "0.04%", "50%")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ([[500, 10], [12, 480]], set()),
        ([[950, 0], [50, 0]], {"no_better_than_majority", "never_predicted"}),
        ([[880, 20], [70, 30]], {"near_majority"}),
        ([[600, 200], [10, 190]], {"high_recall_low_precision", "no_better_than_majority"}),
        ([[490, 10], [250, 250]], {"high_precision_low_recall"}),
        ([[300, 2, 2], [60, 300, 2], [2, 2, 300]], {"dominant_confusion"}),
        ([[4, 2], [1, 3]], {"few_rows"}),
        ([[5000, 0], [1, 9]], {"few_rows"}),
        ([[90, 10], [0, 0]], {"one_class"}),
    ],
)
def test_findings_appear_only_when_they_apply(table, expected):
    assert codes(ConfusionMatrix.from_table(table, rows="actual")) == expected


def shape(data):
    if isinstance(data, dict):
        return {key: shape(value) for key, value in data.items()}
    return None


def test_json_has_the_same_keys_whatever_the_data():
    matrices = [CANCER, uc.confusion_matrix([0], [0]), uc.confusion_matrix(HOSTILE, HOSTILE[::-1])]
    reports = [matrix.report().to_dict() for matrix in matrices]
    assert all(shape(report) == shape(reports[0]) for report in reports)
    assert all(
        shape(one) == shape(reports[0]["classes"][0])
        for report in reports
        for one in report["classes"]
    )
    assert reports[1]["overall"]["mcc"]["value"] is None
    assert reports[1]["overall"]["mcc"]["reason"]


def test_the_json_of_ten_rows():
    report = ConfusionMatrix.from_table([[4, 2], [1, 3]], rows="actual").report().to_dict()
    assert [report[key] for key in ("schema", "kind", "n", "labels", "positive")] == [
        1,
        "report",
        10,
        [0, 1],
        1,
    ]
    assert report["cells"][1] == {"actual": 0, "predicted": 1, "count": 2}
    accuracy = {"value": 0.7, "low": 0.397, "high": 0.892, "method": "wilson", "reason": None}
    assert report["overall"]["accuracy"] == approx(accuracy, abs=5e-4)
    assert report["averages"]["macro"]["f1"]["value"] == approx(0.697, abs=5e-4)
    positive = report["classes"][1]
    assert [positive[key] for key in ("support", "tp", "fn", "fp", "tn")] == [4, 3, 1, 2, 4]
    assert all(type(positive[key]) is int for key in ("support", "tp", "tn"))


def test_infinity_and_weights_in_json(command):
    counts = ("--tp", 3, "--fn", 1, "--fp", 0, "--tn", 2)
    report = command("report", *counts, "--metrics", "all", "--format", "json").json
    assert report["classes"][1]["metrics"]["lr_positive"]["value"] == "Infinity"
    weighted = uc.confusion_matrix([0, 0, 1], [0, 1, 1], weights=[2, 3, 5]).report().to_dict()
    assert weighted["cells"][1] == {"actual": 0, "predicted": 1, "count": 1, "weight": 3}
    assert [weighted["classes"][1][key] for key in ("support", "tp", "fp")] == [1, 5, 3]


def test_a_report_and_its_matrix_give_the_same_intervals():
    matrix = ConfusionMatrix.from_table([[20, 5, 0], [2, 70, 2], [2, 2, 15]], rows="actual")
    report = matrix.report(level=0.9).to_dict()
    for figure, interval in (
        (report["overall"]["mcc"], matrix.interval("mcc", level=0.9)),
        (report["averages"]["macro"]["f1"], matrix.interval("f1", average="macro", level=0.9)),
        (report["classes"][2]["metrics"]["npv"], matrix.interval("npv", 2, level=0.9)),
    ):
        assert [figure[key] for key in ("value", "low", "high")] == approx(interval[:3], rel=1e-12)


def test_the_diagnostic_table_equals_caret(command):
    checks = reference("caret_liver_scan")[1]
    arguments = (
        "report",
        data_file("models/pathology.csv"),
        "--actual",
        "pathology",
        "--predicted",
        "scan",
    )
    arguments += ("--positive", "abnorm", "--metrics", "diagnostic", "--interval", "exact")
    report = command(*arguments, "--format", "json").json
    accuracy = report["overall"]["accuracy"]
    assert [accuracy["low"], accuracy["high"]] == published(checks["accuracy_cp_ci"])
    assert report["no_information"]["p"] == published(checks["p_accuracy_gt_nir"])
    text = command(*arguments).prose
    assert re.search(r"Sensitivity 0\.895 \S+ to \S+ 231/258 Clopper-Pearson", text)
    for title in ("Specificity", "PPV", "NPV", "LR+", "LR-", "Diagnostic odds ratio", "Prevalence"):
        assert title in text
    assert "no-information rate of 0.750: one-sided p = 0.000310" in text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("imagenet_val", {"accuracy": 0.72732, "f1": 0.720482, "mcc": 0.727073}),
        ("cifar10", {"accuracy": 0.9294, "f1": 0.929491, "kappa": 0.921556}),
        ("imdb", {"accuracy": 0.89576, "roc_auc": 0.958049}),
    ],
)
def test_real_models(command, name, expected):
    report = command("report", data_file(f"models/{name}.csv"), "--format", "json").json
    figures = report["overall"] | report["averages"]["macro"] | report.get("scores", {})
    assert {key: figures[key]["value"] for key in expected} == approx(expected, abs=5e-7)


@pytest.mark.parametrize("named", [False, True])
def test_imagenet_fits_a_screen_and_says_how_to_see_the_rest(command, named):
    names = ("--names", data_file("models/imagenet_class_names.csv")) * named
    lines = command("report", data_file("models/imagenet_val.csv"), *names).out.splitlines()
    assert len(lines) <= 90
    assert max(map(len, lines)) <= 80
    assert "--top 1000" in " ".join(lines)
    assert any("sidewinder" in line for line in lines) == named


def test_long_and_wide_labels_fit_80_columns():
    from rich.cells import cell_len

    labels = [f"{'非常に長いラベル' * 9} {place}" for place in range(6)]
    matrix = uc.confusion_matrix(labels * 40, labels[:5] * 48)
    assert max(map(cell_len, str(matrix).splitlines())) <= 80


def test_metrics_chooses_what_is_shown():
    text = str(CANCER.report(metrics="fbeta(2),mcc"))
    assert "F-beta (beta=2) 0.943" in " ".join(text.split())
    assert "Kappa" not in text


def test_labels_stay_text():
    report = uc.confusion_matrix(HOSTILE * 2, HOSTILE + HOSTILE[::-1]).report()
    assert "\x1b" not in report.to_text() + report.to_markdown() + report.to_latex()
    assert "[/red]" in report.to_text()

    from markdown_it import MarkdownIt

    page = MarkdownIt("commonmark").enable("table").render(report.to_markdown())
    assert "<img" not in page
    for label in ("&lt;img src=x&gt;", "a|b", r"$\frac$", "[/red]", "50%_&amp;#", "accuracy"):
        assert f">{label}</td>" in page

    assert r"\$\textbackslash{}frac\$" in report.to_latex()
    assert r"50\%\_\&\#" in report.to_latex()

    rows = list(csv.DictReader(io.StringIO(report.to_csv())))
    assert {row["actual"] for row in rows if row["section"] == "class"} == {*HOSTILE, "'=1+1"} - {
        "=1+1"
    }


def test_csv_holds_every_cell_and_figure():
    rows = list(
        csv.DictReader(io.StringIO(uc.confusion_matrix([-1, 1, 1], [1, 1, -1]).report().to_csv()))
    )
    cells = {
        (row["actual"], row["predicted"]): row["value"] for row in rows if row["section"] == "cell"
    }
    assert cells == {("-1", "1"): "1", ("1", "-1"): "1", ("1", "1"): "1"}
    assert float(next(row["value"] for row in rows if row["metric"] == "mcc")) == approx(-0.5)


@pytest.mark.parametrize("seed", range(25))
def test_tiny_and_odd_results_report_in_every_format_without_a_warning(seed):
    random = np.random.default_rng(seed)
    rows, classes = random.integers(1, 7), random.integers(2, 4)
    actual, other = random.integers(0, classes, (2, rows))
    predicted = np.where(random.random(rows) < 0.2, None, random.integers(0, classes, rows))
    options = {
        "missing": "wrong",
        "labels": range(classes),
        "weights": random.integers(0, 3, rows) if seed % 3 == 0 else None,
        "clusters": random.integers(0, 2, rows) if seed % 4 == 0 else None,
    }
    groups, score = random.integers(0, 2, rows), random.random(rows).round(1)
    binary = options | {"labels": [0, 1]}
    reports = [
        uc.confusion_matrix(actual, predicted, **options).report(
            metrics="all" if seed < 6 else None
        ),
        uc.by_group(actual, predicted, groups, **options).report(require="accuracy>0"),
        uc.compare(actual, {"a": predicted, "b": other}, groups=groups, **options).report(),
        uc.sweep(actual % 2, score, groups=groups, **binary).report(),
        uc.sweep(actual % 2, score, **binary)
        .at(0.5)
        .report(prevalence=0.1, volume=99, cost_fn=2, cost_fp=1),
        uc.compare(actual % 2, scores={"a": score, "b": 1 - score}, **binary).report(),
        uc.sweep(actual, random.random((rows, classes)), **options).report(),
    ]
    for report in reports:
        assert report.to_dict()["n"] == rows
        for text in (
            report.to_text(),
            report.to_json(),
            report.to_markdown(),
            report.to_latex(),
            report.to_csv(),
        ):
            assert not re.search(r"\b(nan|NaN|None\b(?! left))", text)


def test_folded_classes_show_where_the_errors_come_from():
    actual, risk = ["normal"] * 3 + ["dos"] * 2 + ["r2l"] * 4, [1, 1, 9, 9, 9, 9, 1, 1, 1]
    chosen = uc.sweep(actual, risk, negative="normal").choose(min_recall=0.5)
    folded = [
        (one["label"], one["errors"], one["error_rate"]["value"])
        for one in chosen.report().to_dict()["folded"]
    ]
    assert folded == [("r2l", 3, 0.75), ("normal", 1, 1 / 3), ("dos", 0, 0)]
    assert "r2l misses 3 4 0.750" in prose(chosen)
