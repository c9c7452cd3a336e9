"""The whole registry through the library and the command."""

import json
import subprocess
import sys

import numpy as np
import pytest
from metrics.tables import close

import unconfuse as uc
from unconfuse.metrics.registry import matrix_metrics
from unconfuse.render.explain import explain

pytestmark = pytest.mark.filterwarnings("error")

WITHOUT_PRICES = [metric for metric in matrix_metrics() if metric.name != "expected_cost"]


def command(*words):
    script = "from unconfuse.cli import main; raise SystemExit(main())"
    return subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)


@pytest.mark.parametrize("metric", WITHOUT_PRICES, ids=lambda metric: metric.name)
def test_a_value_is_the_same_however_it_is_asked_for(metric):
    cm = uc.ConfusionMatrix.from_table([[30, 4, 2], [5, 17, 3], [1, 7, 11]], rows="actual")
    for label in (1, None) if metric.scope == "overall" else (1,):
        estimate = cm.interval(metric.name, label=label)
        assert estimate.value == close(cm.metric(metric.name, label=label))
        assert estimate.reason or estimate.low <= estimate.value <= estimate.high
    assert cm.per_class(metric.name)[1] == close(cm.metric(metric.name, label=1))


@pytest.mark.parametrize("design", [{"weights": [1, 2, 3] * 10}, {"clusters": [*range(10)] * 3}])
def test_figures_that_count_on_independent_rows_are_withheld(design):
    cm = uc.confusion_matrix([0, 1] * 15, [0, 1, 1, 1, 0] * 6, **design)
    for metric in matrix_metrics():
        if metric.needs_rows:
            for label in (None, 1):
                estimate = cm.interval(metric.name, label=label)
                assert np.isnan([estimate.value, cm.metric(metric.name, label=label)]).all()
                assert "weights or clusters" in estimate.reason


def test_the_command_reports_every_metric():
    counts = ["--tp", "100", "--fn", "5", "--fp", "10", "--tn", "50"]
    done = command("report", *counts, "--metrics", "all", "--format", "json")
    assert done.stderr == ""
    report = json.loads(done.stdout)
    shown = {*report["overall"], *report["classes"][1]["metrics"]}
    assert shown == {metric.name for metric in WITHOUT_PRICES}


def test_the_command_explains():
    assert command("explain", "type", "1").stdout == explain("fp") + "\n"
    refusal = command("explain", "precison")
    assert refusal.returncode == 2
    assert "Did you mean precision?" in refusal.stderr


def test_the_default_report_does_not_load_the_catalogue():
    script = (
        "import sys, unconfuse as uc; str(uc.confusion_matrix([0, 1, 1], [0, 1, 0]));"
        "sys.exit('unconfuse.metrics.catalogue' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
