import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics
from statsmodels.stats.multitest import multipletests
from support import data_file, published, reference

import unconfuse as uc


@pytest.fixture
def compas(command):
    flags = (
        "--actual",
        "two_year_recid",
        "--score",
        "decile_score",
        "--threshold",
        5,
        "--by",
        "race",
    )
    return lambda *more: command("report", data_file("models/compas.csv"), *flags, *more)


def test_compas_by_race_as_published(compas):
    report = compas("--format", "json", "--reference", "Caucasian").json
    tables = {one["group"][0]: [cell["count"] for cell in one["cells"]] for one in report["groups"]}
    assert [cell["count"] for cell in report["cells"]] == [2681, 1282, 1216, 2035]
    assert tables["African-American"] == [990, 805, 532, 1369]
    assert tables["Caucasian"] == [1139, 349, 461, 505]
    gaps = {gap["b"][0]: gap for gap in report["gaps"] if gap["metric"] == "fpr"}
    assert set(gaps) == {"African-American", "Hispanic", "Other"}
    assert gaps["African-American"]["a"] == ["Caucasian"]
    assert gaps["African-American"]["value"] == approx(805 / 1795 - 349 / 1488)
    assert "Rests on fewer than 30 rows" in compas().prose


@pytest.mark.parametrize(
    ("flags", "status", "told"),
    [
        (
            ("--require", "gap.fpr<=0.1"),
            1,
            f"gap is clear) is {805 / 1795 - 2 / 23:.6g}",
        ),
        (("--require", "gap.fpr<=0.37"), 0, ""),
        (("--require", "gap.fpr.high<=0.31"), 1, "gap.fpr.high"),
        (("--require", "gap.fpr<=0.1", "--reference", "African-American"), 1, "(Caucasian against"),
        (("--require", "recall>=0.4"), 1, "recall>=0.4 (Other) is 0.3233"),
        (("--require", "recall<0.85"), 1, "(Native American) is 0.9"),
        (("--require", "recall[0].low>=0.2", "--require", "macro.f1>=50%,roc_auc>0.6"), 0, ""),
        (("--require", "recal>=0.9"), 2, "Did you mean recall"),
        (("--require", "recall[dog]>=0.9"), 2, "no class 'dog'"),
        (("--require", "recall"), 2, "in quotes"),
        (("--require", "gap.mcc<=0.1"), 1, "gap.mcc<=0.1 (Asian against Other"),
        (("--require", "gap.errors<=5"), 2, "gap in errors"),
        (("--reference", "Martian"), 2, "no group"),
    ],
)
def test_requirements_gate_a_job(compas, flags, status, told):
    run = compas(*flags)
    assert run.status == status
    assert told in run.err
    assert bool(run.err) == bool(status)


def test_an_undefined_value_fails_and_rounding_decides_nothing():
    assert uc.confusion_matrix([0], [0]).report(require="recall>=0").unmet[0].reason
    matrix = uc.ConfusionMatrix.from_counts(tp=8, fn=2, fp=7, tn=3)
    assert not matrix.report(require=["informedness<=0.1", "informedness>=0.1"]).unmet
    assert matrix.report(require="recall>0.8").unmet
    assert not matrix.report(require="precision>=0.5").unmet
    assert matrix.report(require="precision>=0.5", prevalence=0.01).unmet


def test_folds_equal_scikit_learn():
    frame = pd.read_csv(data_file("models/hpc_cv.csv"))
    folds = uc.by_group("obs", "pred", "Resample", data=frame)
    assert list(folds) == sorted(frame.Resample.unique())
    for fold, rows in frame.groupby("Resample"):
        assert folds[fold].f1(average="macro") == approx(
            metrics.f1_score(rows.obs, rows.pred, average="macro")
        )
    assert folds.pooled.precision(average="macro") == approx(0.631, abs=5e-4)
    assert folds.pooled.precision(average="micro") == approx(0.709, abs=5e-4)
    assert sum(folds.values()) == folds.pooled


def test_groups_cross_share_labels_and_account_for_their_rows():
    groups = uc.by_group(
        ["a", "b", "c", None, "a"],
        ["a", "b", "a", "a", "b"],
        {"site": [1, 1, 2, 2, None], "day": list("xyxxx")},
    )
    assert list(groups) == [(1, "x"), (1, "y"), (2, "x"), (None, "x")]
    assert all(matrix.labels == ["a", "b", "c"] for matrix in groups.values())
    report = groups.report().to_dict()
    third = report["groups"][2]
    assert (third["group"], third["n"], third["left_out"]["missing_actual"]) == ([2, "x"], 1, 1)
    assert [one["label"] for one in third["classes"]] == ["a", "c"]
    assert third["rates"]["accuracy"]["small"]
    assert report["gaps"][0]["value"] is None
    assert report["gaps"][0]["reason"]


def test_a_group_whose_predictions_were_all_dropped_cannot_pass():
    groups = uc.by_group([1, 1, 1], [1, 1, None], list("aab"), missing="drop")
    assert [check.subject for check in groups.report(require="recall>=0.9").unmet] == ["b"]


def test_a_thousand_groups_stay_readable():
    random = np.random.default_rng(0)
    actual, site = random.integers(0, 2, 200_000), np.arange(200_000) % 1000
    predicted = np.where((random.random(200_000) < 0.1) | (site == 777), 1 - actual, actual)
    groups = uc.by_group(actual, predicted, site)
    lines = str(groups).splitlines()
    assert len(lines) <= 90
    assert next(line for line in lines if line[:1].isdigit() and " 200 " in line).startswith("777")
    assert groups.gaps("recall")[0].a == 777


def test_the_published_paired_table():
    given, checks = reference("paired_joint_table")
    both = uc.compare(
        [1] * 4 + [0] * 4,
        {"a": [1, 1, 0, 0] * 2, "b": [1, 0, 1, 0] * 2},
        counts=given["diseased"] + given["healthy"],
    )
    pair = both.report().to_dict()["pairs"][0]
    assert (pair["a"], pair["b"], pair["fixed"], pair["broken"]) == ("a", "b", 22 + 53, 78 + 22)
    assert pair["differences"]["recall"]["value"] == approx((22 - 78) / 451)
    for ours, theirs in (
        ("recall", "sensitivity"),
        ("specificity", "specificity"),
        ("accuracy", "accuracy"),
    ):
        assert pair["differences"][ours]["p"] == published(checks[f"{theirs}_mcnemar_mid_p"])
    assert both.difference("specificity").p == pair["differences"]["specificity"]["p"]
    assert "do not show whether" in pair["verdict"]
    assert "clearly better in specificity" in pair["verdict"]
    assert "clearly worse in recall" in pair["verdict"]
    assert both.models["b"].tp == 319 + 22


def test_not_significant_is_never_called_the_same(command):
    run = command("compare", data_file("wild/malaria_index_two_preds.csv"), "--format", "json")
    accuracies = [model["overall"]["accuracy"]["value"] for model in run.json["models"]]
    assert accuracies == approx([0.824329, 0.826751], abs=5e-7)
    verdict = run.json["pairs"][0]["verdict"]
    assert "not ruled out" in verdict
    assert "same" not in verdict


def test_the_two_detectors(command):
    flags = ("compare", data_file("intrusion/nsl_kdd_predictions.csv"), "--actual", "actual")
    flags += ("--predicted", "forest", "--predicted", "linear")
    pair = command(*flags, "--format", "json").json["pairs"][0]
    assert pair["differences"]["accuracy"]["value"] == approx(0.746762 - 0.751331, abs=1e-6)
    assert pair["verdict"].startswith("linear is worse than forest in accuracy")
    assert command(*flags, "--require", "diff.accuracy.low>0").status == 1
    assert command(*flags, "--require", "diff.macro.f1.low>0").status == 0
    assert "(linear)" in command(*flags, "--require", "accuracy>=0.75").err


def test_more_than_two_models_are_adjusted():
    random = np.random.default_rng(0)
    actual = random.integers(0, 3, 400)
    models = {f"m{i}": np.where(random.random(400) < 0.7 + i / 25, actual, 0) for i in range(4)}
    pairs = uc.compare(actual, models).report().to_dict()["pairs"]
    p, adjusted = (
        [pair["differences"]["accuracy"][key] for pair in pairs] for key in ("p", "p_adjusted")
    )
    assert len(pairs) == 6
    assert adjusted == approx(multipletests(p, method="holm")[1])


def test_models_are_compared_on_the_same_rows():
    actual, models = [1, 1, 0, 0], {"old": [1, None, 0, 0], "new": [1, 1, 0, 1]}
    dropped = uc.compare(actual, models, missing="drop")
    assert [matrix.n for matrix in dropped.models.values()] == [3, 3]
    pair = uc.compare(actual, models, missing="wrong").report().to_dict()["pairs"][0]
    assert (pair["fixed"], pair["broken"]) == (1, 1)
    with pytest.raises(uc.InputError, match="model 'old'"):
        uc.compare(actual, models)
    with pytest.raises(uc.InputError, match="1 model"):
        uc.compare(actual, {"only": actual})


def test_ten_models_of_many_classes():
    random = np.random.default_rng(0)
    actual = random.integers(0, 500, 20_000)
    models = {
        f"m{i}": np.where(random.random(20_000) < 0.8, actual, random.permutation(actual))
        for i in range(10)
    }
    found = uc.compare(actual, models).models
    assert all(
        found[name] == uc.confusion_matrix(actual, column) for name, column in models.items()
    )


def test_the_text_of_json_is_that_of_its_dict_for_long_tables_and_odd_labels():
    rng = np.random.default_rng(0)
    labels = np.array([f'100%s "{at}"\n' for at in range(6000)], object)
    many = uc.confusion_matrix(labels, rng.choice(labels, 6000))
    groups = uc.by_group([1, 0, 1, 0, 1], [1, 0, 1, 1, 1], ["a", "a", "%d", "%d", None])
    for report in (many.report(), groups.report(metrics="diagnostic")):
        assert report.to_json() == json.dumps(report.to_dict()) + "\n"
