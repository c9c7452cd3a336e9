"""`method="classic"` beside what caret, epiR, vcd, bdpv, pROC and DTComPair print."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats
from statsmodels.stats.contingency_tables import Table2x2
from support import published, reference

import unconfuse as uc

Z = stats.norm.ppf(0.975)


def classic(result, *figure, **keywords):
    return result.interval(*figure, method="classic", **keywords)


def error_of(found):
    return (found.high - found.low) / 2 / Z


def from_cells(matrix):
    actual, predicted = np.indices(np.shape(matrix)).reshape(2, -1)
    return uc.confusion_matrix(actual, predicted, counts=np.ravel(matrix))


def test_accuracy_as_caret_and_f1_and_mcc_by_the_delta_method():
    given, checks = reference("caret_liver_scan")
    cm = uc.ConfusionMatrix.from_counts(**given)
    assert list(classic(cm, "accuracy")[1:3]) == published(checks["accuracy_cp_ci"])
    checks = reference("f1_mcc_liver")[1]
    assert error_of(classic(cm, "f1")) == published(checks["f1_delta_se"])
    assert error_of(classic(cm, "mcc")) == published(checks["mcc_delta_se"])
    assert [classic(cm, name).method for name in ("recall", "f1", "mcc", "kappa", "lr+")] == [
        *("exact", "takahashi", "delta", "fleiss-cohen-everitt", "log")
    ]


def test_ratios_by_the_log_method_and_woolfs():
    given, checks = reference("lr_small")
    cm = uc.ConfusionMatrix.from_counts(**given)
    assert list(classic(cm, "lr+")[1:3]) == published(checks["lr_pos_log_ci"])
    assert classic(cm, "dor")[1:3] == approx(Table2x2([[7, 27], [1, 33]]).oddsratio_confint())


def test_an_empty_cell_leaves_the_log_method_no_interval():
    cm = uc.ConfusionMatrix.from_counts(tp=20, fn=0, fp=5, tn=75)
    for name in ("lr-", "dor"):
        assert np.isnan(classic(cm, name)[1:3]).all()
        assert "a count that is 0" in classic(cm, name).reason


@pytest.mark.parametrize("case", ["takahashi_table1", "takahashi_sleep_stages"])
def test_averages_of_f1_as_takahashi(case):
    given, checks = reference(case)
    cm = from_cells(given["matrix"])
    macro, micro = classic(cm, "macro.f1"), classic(cm, "micro.f1")
    assert [micro.value, error_of(micro)] == published(checks["micro_f1_est_se"])
    if "macro_f1_wald_ci" in checks:
        assert macro[1:3] == approx(checks["macro_f1_wald_ci"]["full_precision"])
    else:
        assert [macro.value, error_of(macro)] == published(checks["macro_f1_est_se"])


def test_kappa_as_sas_and_vcd():
    given, checks = reference("kappa_sas")
    for name in ("kappa", "linear_kappa"):
        found = classic(from_cells(given["matrix"]), name)
        expected = published(checks[f"{name}_est_se_wald_ci"])
        assert [found.value, error_of(found), *found[1:3]] == expected
    given, checks = reference("kappa_fleiss_cohen_everitt")
    for name in ("kappa", "linear_kappa", "quadratic_kappa"):
        found = classic(from_cells(given["matrix"]), name)
        assert [found.value, error_of(found)] == published(checks[f"{name}_est_se"])


@pytest.mark.parametrize("prevalence", [0.03, 0.5])
def test_predictive_values_as_mercaldo(prevalence):
    given, checks = reference("predictive_values_mercaldo")
    projection = uc.ConfusionMatrix.from_counts(**given).at_prevalence(prevalence)
    for name in ("ppv", "npv"):
        expected = published(checks[f"{name}_at_{prevalence}_est_standard_logit_ci"])
        assert list(classic(projection, name)[:3]) == expected


def test_clusters_as_the_survey_package():
    given, checks = reference("clustered_liang")
    right, sizes = np.array(given["successes"]), np.array(given["sizes"])
    cm = uc.confusion_matrix(
        [1] * 200,
        [1] * 100 + [0] * 100,
        counts=np.append(right, sizes - right),
        clusters=np.tile(range(100), 2),
    )
    assert list(classic(cm, "recall")[1:3]) == published(checks["korn_graubard_ci"])


def test_the_expected_cost_by_its_standard_error():
    expected = reference("expected_cost")[1]["model_1_cost_per_row_est_se"]["expected"][1]
    costs = {(1, 1): -1, (1, 0): 100, (0, 1): 1, (0, 0): 0}
    report = from_cells([[250, 60], [40, 150]]).report(costs=costs, method="classic")
    rows = report.to_pandas().query("method == 'delta' and value > 7")
    assert ((rows.high - rows.low) / 2 / Z).iloc[0] == approx(expected)


def test_aucs_and_their_difference_as_proc(command, csv_file):
    given, checks = reference("auc_and_thresholds_asah")
    for name in ("s100b", "ndka", "wfns"):
        value, low, high, method = classic(uc.sweep(given["y"], given[name]), "roc_auc")
        assert [low, value, high] == published(checks[f"{name}_auc_lower_est_upper"])
        assert method == "delong"
    flags = [
        "--actual",
        "y",
        "--score",
        "s100b",
        "--score",
        "wfns",
        "--interval",
        "classic",
        "--format",
        "json",
    ]
    found = command("compare", csv_file(**given), *flags).json["pairs"][0]["differences"]["roc_auc"]
    assert [found["low"], found["high"]] == published(checks["wfns_minus_s100b_ci"])
    assert found["p"] == approx(checks["wfns_minus_s100b_z_p"]["expected"][1])


def two_tests(counts):
    cells = {"actual": [1] * 4 + [0] * 4, "a": [1, 1, 0, 0] * 2, "b": [1, 0] * 4}
    return cells | {"n": counts}


def differences(command, path, *more):
    flags = [
        "--predicted",
        "a",
        "--predicted",
        "b",
        "--count",
        "n",
        "--interval",
        "classic",
        "--format",
        "json",
    ]
    return command("compare", path, *flags, *more).json["pairs"][0]["differences"]


def test_two_tests_by_mcnemar_and_the_plain_delta_method(command, csv_file):
    checks = reference("mcnemar_cavo")[1]
    recall = differences(command, csv_file(**two_tests([59, 16, 6, 80, 1, 1, 1, 1])))["recall"]
    assert recall["p"] == published(checks["asymptotic_p"])
    assert [recall["low"], recall["high"]] == published(checks["difference_tango_ci"])
    given, checks = reference("paired_joint_table")
    f1 = differences(command, csv_file(**two_tests(given["diseased"] + given["healthy"])))["f1"]
    error = (f1["high"] - f1["low"]) / 2 / Z
    assert [-f1["value"], error] == published(checks["f1_a_minus_b_est_delta_se"])


def test_likelihood_ratios_are_printed_as_ratios(command, csv_file):
    path = csv_file(**two_tests([319, 78, 22, 32, 31, 53, 22, 155]))
    flags = "--predicted=a", "--predicted=b", "--count=n", "--metrics=lr+", "--interval=classic"
    found = command("compare", path, *flags, "--format=json").json["pairs"][0]["ratios"]
    # Pepe's variance of a relative rate: the discordant rows over the product of the flagged ones.
    error = np.sqrt((78 + 22) / (397 * 341) + (53 + 22) / (84 * 53))
    ratio, (low, high) = (341 / 53) / (397 / 84), map(found["lr_positive"].get, ("low", "high"))
    assert [low, high] == approx(ratio * np.exp([-Z * error, Z * error]), rel=1e-5)
    assert (
        f"b divided by a ratio 95% interval p LR+ {ratio:.3f}"
        in command("compare", path, *flags).prose
    )


def test_each_group_gets_its_own_matrixs_classic_intervals():
    rng = np.random.default_rng(0)
    actual, site = rng.integers(3, size=(2, 200))
    predicted = np.where(rng.random(200) < 0.6, actual, rng.integers(3, size=200))
    groups = uc.by_group(actual, predicted, site)
    for name in ("macro.f1", "micro.f1", "f1[1]", "kappa", "lr+[0]", "accuracy"):
        for group, found in groups.rates(name, method="classic").items():
            own = classic(groups[group], name)
            assert (found[:3], found.method) == (approx(own[:3]), own.method)
