"""A quick seeded slice of the coverage study."""

import numpy as np
import pytest

from benchmarks.coverage import matrices, scores
from benchmarks.coverage.populations import POPULATIONS
from benchmarks.coverage.study import Result, Scenario, results_of, table
from benchmarks.coverage.trials import Coverage, run

SLICE = [
    Scenario(matrices.OneModel, "plain", "5% rare", 30),
    Scenario(matrices.OneModel, "plain", "100 Zipf classes", 1000),
    Scenario(matrices.OneModel, "weights", "balanced", 100),
    Scenario(matrices.OneModel, "clusters", "99% accurate", 1000),
    Scenario(matrices.Projected, "plain", "99% accurate", 100),
    Scenario(matrices.SimilarModels, "plain", "balanced", 30),
    Scenario(matrices.TwoModels, "clusters", "balanced", 100),
    Scenario(matrices.Groups, "plain", "balanced", 100),
    Scenario(scores.OneScore, "plain", "5% rare", 100),
    Scenario(scores.TwoScores, "weights", "balanced", 30),
    Scenario(scores.ClassScores, "plain", "5 classes, one at 1%", 100),
]


@pytest.mark.parametrize("scenario", SLICE, ids=lambda one: f"{one[0].__name__} {one[1:]}")
def test_intervals_cover(scenario):
    results = results_of(scenario, with_bootstrap=False)
    assert [str(result) for result in results if result.falls_short] == []
    assert not any(result.ours.is_rare for result in results)


def test_the_study_catches_the_bootstraps_known_fault():
    # Three samples in four have no error, and every resample of those has none either.
    found = run(matrices.OneModel(POPULATIONS["99% accurate"], "plain"), 30, 100, resampled=100)
    ours, bootstrap = found["Proportions", "accuracy"]
    assert bootstrap.share == pytest.approx(1 - 0.99**30, abs=0.1)
    assert Result(SLICE[0], "Proportions", "accuracy", bootstrap, ours).falls_short


def test_the_table_gives_the_lowest_coverage_and_the_median_width():
    held = Coverage.of([[0, 1], [0.2, 0.6], [0.6, 0.9], [np.nan, np.nan]], 0.5)
    assert held == pytest.approx((4, 3, 2, 0.4))
    results = [Result(SLICE[0], "Kind", "one", one, held) for one in (held, held._replace(held=3))]
    assert table(results).endswith(
        "| Kind | plain | 66.7% | 83.3% | 0.4, none, none | 66.7% | 66.7% | 0.4, none, none |"
    )
