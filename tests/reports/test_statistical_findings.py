"""Samples that once got a wrong interval, test or finding, through the command."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics
from statsmodels.stats.proportion import confint_proportions_2indep
from support import DATA, absent, data_file

import unconfuse as uc


@pytest.fixture
def run(command):
    def on(line):
        name, file, *flags = line.split()
        if not (path := DATA.parent / "faults" / "statistics" / file).exists():
            absent(f"../shared/faults/statistics/{file}")
        return command(name, path, *flags, "--format", "json")

    return on


def findings(report):
    return {one["code"]: one["text"] for one in report["findings"]}


def ends(figure):
    return figure["low"], figure["high"]


def test_ppv_takes_kosinskis_test_and_an_interval_that_agrees(run):
    report = run("compare ppv.csv --predicted old --predicted new --count n --metrics ppv").json
    found = report["pairs"][0]["differences"]["precision"]
    assert (found["p"], found["high"] < 0) == (approx(0.047, abs=5e-4), True)


def test_clusters_get_the_size_that_they_show(run):
    sites = run("report sites.csv --count n --cluster site --interval exact").json
    assert ends(sites["classes"][1]["metrics"]["recall"]) == approx((0.885, 0.913), abs=6e-4)
    hosts = run("report hosts.csv --count n --cluster host").json
    assert hosts["classes"][1]["metrics"]["fpr"]["high"] == approx(0.00105, rel=0.1)
    assert "noisy_clusters" not in findings(sites) | findings(hosts)


def test_one_more_row_does_not_turn_the_test_of_two_aucs(run):
    def p(file, more=""):
        report = run(f"compare {file} --score old --score new {more}").json
        return report["pairs"][0]["differences"]["roc_auc"]["p"]

    assert p("auc9.csv") < 0.05
    assert p("auc10.csv") < 0.05
    assert p("auc9.csv", "--interval classic") == approx(0.0034, abs=5e-5)


def test_balanced_accuracy_has_its_own_interval_beside_a_refusal():
    actual = ["yes"] * 50 + ["no"] * 50
    cm = uc.confusion_matrix(actual, ["refused", *actual[1:]])
    value, low, high, _ = cm.interval("balanced_accuracy")
    assert 0.9 < low < value == approx(0.99)
    assert (low, high) != cm.interval("macro.recall")[1:3]


def test_a_small_group_counts_where_its_gap_is_clear(run):
    assert run("report gap.csv --by g --require gap.recall<=0.05").status == 1
    gap = run("report arms.csv --count n --by arm --reference A").json["gaps"][0]
    assert (gap["metric"], ends(gap)) == ("recall", approx((-0.713, -0.326), abs=5e-4))


def test_partial_verification_is_corrected_as_by_begg_and_greenes(run):
    text = findings(run("report partly_verified.csv").json)["partial_verification"]
    for figure in ("61%", "37%", "recall is 0.836", "specificity 0.738"):
        assert figure in text


@pytest.mark.parametrize(("unverified", "is_found"), [((166, 140), True), ((263, 81), False)])
def test_verification_is_judged_on_a_cut_score_too(command, csv_file, unverified, is_found):
    actual, scores = [1, 0, 1, 0, None, None], [0.9, 0.8, 0.2, 0.1, 0.5, 0.3]
    path = csv_file(actual=actual, s=scores, n=[231, 32, 27, 54, *unverified])
    text = command("report", path, "--score=s", "--count=n", "--threshold=0.5").prose
    assert ("Begg" in text, "recall is 0.836" in text) == (is_found, is_found)


def test_a_file_of_alerts_cannot_tell_the_recall(run):
    assert "unknown" in findings(run("report alerts.csv").json)["all_flagged"]
    assert "all_flagged" not in findings(run("report arms.csv --count n").json)


def test_a_gap_that_is_true_by_construction_is_no_finding(run):
    assert "group_gap" not in findings(run("report unsw.csv --count n --by attack_cat").json)


def test_the_diagnostic_table_compares_no_prevalence(command, csv_file):
    path = csv_file(actual=[1, 1, 0, 0], a=[1, 0, 0, 1], b=[1, 1, 0, 1])
    text = command("compare", path, "--predicted=a", "--predicted=b", "--metrics=diagnostic").out
    assert "Sensitivity" in text
    assert "Prevalence" not in text
    assert "Recall" not in text


def hosts_report(alarms, rows=1000):
    hosts = np.repeat([f"h{at}" for at in range(len(alarms))], 4)
    counts = [count for one in alarms for count in (rows - one, one, 2, 8)]
    actual, predicted = [0, 0, 1, 1] * len(alarms), [0, 1, 0, 1] * len(alarms)
    cm = uc.confusion_matrix(actual, predicted, counts=counts, clusters=hosts)
    return dict(cm.report().findings)


def test_the_few_clusters_that_hold_most_errors_are_named():
    text = hosts_report([1] * 40 + [30, 50])["noisy_clusters"]
    assert "67% of the 120 false alarms come from 2 of 42 clusters: 'h41' (50) and 'h40'" in text
    assert "noisy_clusters" not in hosts_report([0] * 40 + [1, 2])


def test_few_clusters_with_no_error_get_a_caution():
    # Wilson's upper limit for 0 of 6 is 3.84 / 9.84.
    text = hosts_report([0] * 6)["few_clusters"]
    assert "no false alarms in these 6 clusters, yet up to 39%" in text
    assert "few_clusters" not in hosts_report([0] * 40)


@pytest.mark.parametrize("more", [(), ("--interval", "classic"), ("--threshold", 0.2)])
def test_groups_aucs_take_delongs_unpaired_test(command, more):
    flags = "--actual=outcome", "--positive=Poor", "--score=s100b", "--by=gender", "--format=json"
    done = command("report", data_file("models/asah.csv"), *flags, *more)
    [gap] = (one for one in done.json["gaps"] if one["metric"] == "roc_auc")
    female, male = (one["rates"]["roc_auc"]["value"] for one in done.json["groups"])
    assert (gap["value"], gap["p"]) == (approx(male - female), approx(0.617, abs=5e-4))
    assert gap["low"] < 0 < gap["high"]


def test_a_gap_in_auc_is_a_finding_and_fails_a_gate(command, csv_file):
    rng = np.random.default_rng(0)
    actual, site = np.arange(600) % 2, np.repeat(["a", "b", "c"], 200)
    path = csv_file(actual=actual, s=rng.normal(size=600) + 2 * actual * (site != "b"), site=site)
    done = command("report", path, "--score=s", "--by=site", "--require=gap.roc_auc.low<=0.1")
    assert done.status == 1
    assert "ROC AUC differs between groups" in done.prose
    assert command("report", path, "--score=s", "--by=site", "--reference=a").status == 0


@pytest.mark.parametrize("name", ["recall", "mcc", "macro.f1", "lr+"])
def test_a_gaps_interval_and_p_agree(name):
    counts = [40, 10, 12, 38, 45, 5, 4, 46]
    groups = uc.by_group([0, 0, 1, 1] * 2, [0, 1] * 4, ["a"] * 4 + ["b"] * 4, counts=counts)
    for level in (0.8, 0.9, 0.95, 0.99):
        [gap] = groups.gaps(name, level=level)
        assert (gap.estimate.low > 0) == (gap.p < 1 - level)
    if name == "recall":
        low, _ = confint_proportions_2indep(46, 50, 38, 50, method="newcomb", alpha=gap.p)
        assert low == approx(0, abs=1e-9)


def test_folds_give_the_mean_and_deviation_of_a_chosen_metric(command, csv_file):
    rng = np.random.default_rng(0)
    actual, guess = rng.integers(3, size=(2, 500))
    predicted, fold = np.where(rng.random(500) < 0.6, actual, guess), np.arange(500) % 5
    flags = csv_file(actual=actual, predicted=predicted, fold=fold), "--by=fold", "--metrics=mcc,f1"
    found = command("report", *flags, "--format=json").json["over_groups"]
    peers = {
        "mcc": metrics.matthews_corrcoef,
        "macro.f1": lambda *both: metrics.f1_score(*both, average="macro"),
    }
    for name, peer in peers.items():
        values = [peer(actual[fold == at], predicted[fold == at]) for at in range(5)]
        mean, sd = np.mean(values), np.std(values, ddof=1)
        assert {"metric": name, "mean": approx(mean), "sd": approx(sd), "groups": 5} in found
        assert f"{mean:.3f} {sd:.3f} 5" in command("report", *flags).prose


def test_the_worst_groups_are_those_of_the_chosen_metric_and_not_of_one_row(command, csv_file):
    tables = {f"fine{at}": (95 - at, 5 + at, 5, 95) for at in range(20)}
    tables |= {"blind": (100, 0, 90, 10), "tiny": (0, 20, 0, 5)}
    tables |= {f"single{at}": (0, 1, 0, 0) for at in range(30)}
    path = csv_file(
        g=np.repeat(list(tables), 4),
        actual=[0, 0, 1, 1] * len(tables),
        predicted=[0, 1] * 2 * len(tables),
        n=np.ravel(list(tables.values())),
    )
    text = command("report", path, "--count=n", "--by=g", "--metrics=fpr", "--top=2").out
    table = text.partition("2 worst of 52 groups by FPR")[2].partition("all, pooled")[0]
    assert [word for word in table.split() if word in tables] == ["tiny", "fine19"]


def test_crossed_names_lose_no_part(command):
    flags = "--actual=two_year_recid", "--score=decile_score", "--threshold=5"
    text = command(
        "report", data_file("models/compas.csv"), *flags, "--by=race", "--by=age_cat"
    ).out
    table = text.partition("By race")[2]
    assert "/ Greater than 45" in table
    assert ".." not in table


def test_log_loss_allows_for_a_rare_class_that_the_sample_barely_has():
    # A calibrated 2% has the log loss of its entropy, though these rows hold no positive.
    entropy = -(0.02 * np.log(0.02) + 0.98 * np.log(0.98))
    scores = np.linspace(0.015, 0.025, 40)
    found = uc.sweep([0] * 40, scores, labels=[0, 1]).interval("log_loss")
    assert found.value < entropy / 4 < entropy < found.high


@pytest.mark.filterwarnings("error")
def test_groups_that_are_one_cluster_each_have_gaps_with_no_interval(run):
    gaps = run("report sites.csv --count n --cluster site --by site").json["gaps"]
    assert {(gap["low"], gap["p"]) for gap in gaps} == {(None, None)}
