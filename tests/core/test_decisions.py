"""Costs and base rates."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from support import data_file, published, reference

import unconfuse as uc
from unconfuse import ConfusionMatrix


def test_the_kdd_cup_winner(command):
    table, costs = (data_file(f"intrusion/kdd99_{name}_matrix.csv") for name in ("winner", "cost"))
    report = command("report", table, "--costs", costs, "--format", "json").json
    assert report["overall"]["expected_cost"]["value"] == approx(0.2331, abs=5e-5)
    assert report["overall"]["accuracy"]["value"] == approx(0.927081, abs=5e-7)
    assert report["costs"]["dearest"][0] == {
        "actual": "r2l",
        "predicted": "normal",
        "count": 14527,
        "cost": 4 * 14527,
    }
    assert report["costs"]["best_constant"] == "dos"
    folded = command(
        "report", table, "--costs", costs, "--negative", "normal", "--format", "json"
    ).json
    assert len(folded["labels"]) == 2
    assert folded["overall"]["expected_cost"] == report["overall"]["expected_cost"]


def test_published_costs():
    given, checks = reference("expected_cost")
    costs = {(1 - a, 1 - p): given["cost"][a][p] for a in (0, 1) for p in (0, 1)}
    models = [
        ConfusionMatrix.from_table(given[name], "actual", labels=[1, 0])
        for name in ("model_1", "model_2")
    ]
    totals = [model.report(costs=costs).to_dict()["costs"]["total"] for model in models]
    assert totals == published(checks["total_costs"])
    rare = models[0].at_prevalence(0.01).metric("expected_cost", costs=costs)
    assert rare == published(checks["model_1_cost_per_row_at_prevalence_0.01"])


def test_every_confusion_needs_a_price_and_an_orientation():
    matrix = uc.confusion_matrix(list("abc"), list("abb"))
    with pytest.raises(uc.InputError, match="no price"):
        matrix.metric("expected_cost", costs={("a", "b"): 1})
    with pytest.raises(uc.InputError, match="actual, predicted"):
        matrix.metric("expected_cost", costs=np.ones((3, 3)))


def test_predictive_values_at_another_prevalence():
    given, checks = reference("caret_liver_scan")
    matrix = ConfusionMatrix.from_counts(**given)
    projected = matrix.at_prevalence(0.25)
    assert [projected.precision(), projected.npv()] == published(
        checks["ppv_npv_at_prevalence_0.25"]
    )
    assert projected.recall() == approx(matrix.recall())
    assert projected.accuracy() == approx(0.25 * 231 / 258 + 0.75 * 54 / 86)
    given, checks = reference("predictive_values_mercaldo")
    interval = ConfusionMatrix.from_counts(**given).at_prevalence(0.03).interval("ppv")
    assert [interval.low, interval.high] == published(checks["ppv_at_0.03_from_score_lr_ci"])


def test_the_base_rate_of_intrusions():
    checks = reference("base_rate_axelsson")[1]
    detector = ConfusionMatrix.from_counts(tp=7, fn=3, fp=1, tn=99_999)
    assert detector.at_prevalence(2e-5).precision() == published(checks["ppv_at_tpr_0.7"])


def test_a_volume_is_said_in_events(command):
    counts = ("--tp", 95, "--fn", 5, "--fp", 10, "--tn", 990, "--positive", "attack")
    run = command("report", *counts, "--prevalence", 0.001, "--volume", "1M connections")
    assert (
        "Of 1,000,000 connections, expect 9,990 false alarms for 950 attack cases caught"
        in run.prose
    )
    assert "1 alarm in 12 is real" in run.prose
    assert command("report", *counts, "--volume", 1000).status == 2
