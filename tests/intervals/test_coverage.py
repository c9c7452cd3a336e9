"""A quick slice of the coverage study, which passes for any seed."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.coverage import report, study

SAMPLES = 150
SLICE = [
    (study.one_model, "99% accurate", 30),
    (study.one_model, "5 classes, one at 1%", 1000),
    (study.at_another_prevalence, "99% accurate", 100),
    (study.designed, "12 sites of 200 rows"),
    (study.sampled_by, "class", 8000, 0.04, 0.1),
    (study.clustered_areas, 10, 200, 0.1, 0.8),
    (study.paired, "equal PPV, recalls 0.9 and 0.15", 1000),
    (study.areas, 9, 100, 2.3),
    (study.equal_groups, (100,) * 10, 0.8),
    (study.equal_groups_figures, 2, 20, 22, 0.8),
    (study.probabilities, "accurate and overconfident", 1000),
]


@pytest.mark.parametrize("scenario", SLICE, ids=lambda one: f"{one[0].__name__} {one[1]}")
def test_intervals_cover_and_are_no_wider_than_they_need_be(scenario):
    # An interval that meets the target has a chance of one in 100,000 of covering less here.
    least = stats.binom.ppf(1e-5, SAMPLES, report.LEAST_COVERAGE) / SAMPLES
    for result in study.results_of(scenario, SAMPLES):
        assert result.given > 0.5, result
        assert result.coverage >= least, result
        assert "wide" not in report.faults(result), result


def test_the_study_catches_the_wald_intervals_known_fault():
    # Three samples in four have no error, and their Wald interval is a point.
    [kappa] = (one for one in study.results_of(SLICE[0], 1000) if one.metric == "kappa")
    assert kappa.standard_coverage == pytest.approx(1 - 0.99**30, abs=0.07)
    assert report.faults(kappa._replace(coverage=kappa.standard_coverage)) == ["coverage"]
    assert report.faults(kappa._replace(coverage=np.nan)) == ["coverage"]


def test_the_table_gives_coverage_width_and_size():
    ours, theirs = [[-1, -1, 1, np.nan], [1, 1, 3, np.nan]], [[-0.5] * 4, [0.5] * 4]
    result = study.judged(("Kind", "one", "here"), 0, ours, theirs, [1, 1, 0.01, np.nan])
    assert result[3:] == pytest.approx((3 / 4, 2 / 3, 2, 1, 1 / 3))
    assert report.faults(result) == ["coverage", "size", "wide"]
    row = "| Kind | 1 | 66.7%, 66.7% | 100.0%, 100.0% | 2.00, 2.00 | 33.3% |"
    assert report.table([result]).endswith(row)
