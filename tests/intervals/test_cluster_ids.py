"""Which rows are one cluster, and what clusters do to areas and to gaps."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import unconfuse as uc

ROW = np.arange(600)
FRAME = pd.DataFrame({"actual": ROW % 2, "pred": (ROW % 2) ^ (ROW % 30 < 4), "id": ROW % 30})


@pytest.mark.parametrize("kind", [int, str])
def test_ids_from_a_file_and_from_a_frame_are_the_same_clusters(tmp_path, kind):
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    own = uc.confusion_matrix(FRAME.actual, FRAME.pred, clusters=FRAME.id.astype(kind))
    assert "1,200 rows in 30 clusters" in str(uc.read(tmp_path / "rows.csv", clusters="id") + own)


@pytest.mark.parametrize(("ids", "clusters"), [(("7", "007"), 2), (("7", "-7", "x", "NA"), 4)])
def test_ids_that_are_written_differently_stay_apart(tmp_path, ids, clusters):
    FRAME.assign(id=np.resize(ids, len(ROW))).to_csv(tmp_path / "rows.csv", index=False)
    assert f"in {clusters} clusters" in str(uc.read(tmp_path / "rows.csv", clusters="id"))


def test_na_among_numbers_is_a_missing_id(tmp_path):
    FRAME.assign(id=np.resize(["1", "2", "NA"], len(ROW))).to_csv(
        tmp_path / "rows.csv", index=False
    )
    with pytest.raises(uc.InputError, match=r"200 rows have no value .* line 4"):
        uc.read(tmp_path / "rows.csv", clusters="id")
    assert "in 3 clusters" in str(uc.read(tmp_path / "rows.csv", clusters="id", no_na=True))


def test_alike_clusters_count_as_often_as_they_occur():
    right = (FRAME.actual == FRAME.pred) * 1.0
    fit = sm.OLS(right, np.ones(len(ROW))).fit(
        cov_type="cluster", cov_kwds={"groups": FRAME.id}, use_t=True
    )
    result = uc.confusion_matrix(FRAME.actual, FRAME.pred, clusters=FRAME.id)
    # With as many positives as negatives, and as many errors in each, this is the accuracy.
    found = result.interval("balanced_accuracy", method="classic")
    assert found[1:3] == pytest.approx(tuple(np.minimum(fit.conf_int().iloc[0], 1)))


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_a_few_large_clusters_of_independent_rows_are_worth_their_rows(name):
    random, actual = np.random.default_rng(0), np.arange(20_000) % 2
    score = actual + random.normal(size=len(actual))
    plain, clustered = (
        uc.sweep(actual, score, clusters=clusters).interval(name)
        for clusters in (None, np.arange(len(actual)) // 2000)
    )
    # Student's t on 9 degrees of freedom, and a variance that chance may make 4 times too large.
    assert clustered.high - clustered.low < (plain.high - plain.low) * 2.26 / 1.96 * 2


def test_what_a_cluster_does_to_both_groups_cancels_in_their_gap():
    # In each of ten sites, group b's recall is 0.1 higher, give or take 0.05.
    recalls = np.linspace(0.3, 0.75, 10) + np.array([np.zeros(10), np.resize([0.05, 0.15], 10)])
    found = (np.arange(1000) < 1000 * recalls[..., None] - 0.5).ravel()
    group, site, _ = np.indices((2, 10, 1000)).reshape(3, -1)
    result = uc.by_group(np.ones(len(found), bool), found, group, clusters=site)
    [gap] = result.gaps("recall")
    expected = sm.stats.DescrStatsW(recalls[1] - recalls[0]).tconfint_mean()
    assert gap.estimate[1:3] == pytest.approx(expected, abs=0.001)
