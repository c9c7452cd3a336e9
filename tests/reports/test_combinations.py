"""Options in combination: each pair is right, or clearly refused."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics

import unconfuse as uc
from unconfuse import confusion_matrix as cm

from_table = uc.ConfusionMatrix.from_table
LOW_MID_HIGH = (
    ["low", "mid", "high", "high", "low", "mid"],
    ["mid", "mid", "high", "mid", "low", "high"],
)


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    actual = random.integers(0, 2, 600)
    good, poor = (
        1 / (1 + np.exp(skill / 2 - skill * actual - random.normal(size=600))) for skill in (3, 1)
    )
    return pd.DataFrame(
        {
            "actual": actual,
            "old": (poor > 0.5).astype(int),
            "new": (good > 0.5).astype(int),
            "good": good,
            "poor": poor,
            "turned": -good,
            "site": random.choice(["north", "south"], 600),
            "sex": random.choice(["f", "m"], 600),
            "w": random.random(600),
        }
    )


@pytest.fixture
def file(frame, tmp_path):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def test_groups_with_weights_metrics_and_costs(command, file, frame):
    flags = (
        "--predicted",
        "old",
        "--by",
        "site",
        "--weight",
        "w",
        "--metrics",
        "mcc",
        "--cost-fn",
        4,
        "--cost-fp",
        1,
    )
    north = frame[frame.site == "north"]
    mcc = metrics.matthews_corrcoef(north.actual, north.old, sample_weight=north.w)
    cost = np.average(4 * (north.actual > north.old) + (north.actual < north.old), weights=north.w)
    group = command("report", file, *flags, "--format", "json").json["groups"][0]
    assert [group["overall"][key]["value"] for key in ("mcc", "expected_cost")] == approx(
        [mcc, cost]
    )
    table = command("report", file, *flags).out.split("By site")[1]
    assert f"{mcc:.3f}" in table
    assert f"{cost:.3f}" in table


def test_a_map_applies_before_costs(command, csv_file):
    rows = csv_file(actual=["pod", "nmap", "ok", "ok"], predicted=["ok", "nmap", "land", "ok"])
    coarse = csv_file("map.csv", fine=["pod", "land", "nmap"], coarse=["dos", "dos", "probe"])
    costs = csv_file(
        "costs.csv", actual=["dos", "probe", "ok"], dos=[0, 1, 2], probe=[1, 0, 2], ok=[9, 5, 0]
    )
    flags = ("report", rows, "--map", coarse, "--costs", costs)
    assert (
        command(*flags, "--format", "json").json["overall"]["expected_cost"]["value"] == (9 + 2) / 4
    )
    assert "--cost-fn" in command(*flags, "--negative", "ok", "--prevalence", 0.1).err


def test_models_are_not_ranked_by_what_a_prevalence_would_turn_round():
    counts = [300, 190, 10, 5, 75, 420]
    both = uc.compare(
        [1, 1, 1, 0, 0, 0], {"a": [1, 0, 0, 1, 0, 0], "b": [1, 1, 0, 1, 1, 0]}, counts=counts
    )
    report = both.report(prevalence=0.01, cost_fn=5, cost_fp=1)
    verdict = report.to_dict()["pairs"][0]["verdict"]
    assert ("better than a in recall" in verdict, "worse in specificity" in verdict) == (True, True)
    assert "expected cost" not in verdict
    assert "would cost" in verdict
    assert f"{0.01 * 0.4 * 5 + 0.99 * 0.01:.3f}" in str(report).split("At a prevalence")[1]


def test_models_keep_the_order_typed(command, file, tmp_path):
    gate = ("--require", "diff.roc_auc.low>0")
    assert (
        command("compare", file, "--lower-is-positive", "turned", "--score", "poor", *gate).status
        == 1
    )
    assert (
        command("compare", file, "--score=poor", "--lower-is-positive", "turned", *gate).status == 0
    )
    saved, gate = tmp_path / "both.json", ("--require", "diff.accuracy.low>0")
    assert (
        command(
            "compare", file, "--predicted", "old", "--predicted", "new", "--save", saved, *gate
        ).status
        == 0
    )
    assert command("compare", saved, "--predicted", "new", "--predicted", "old", *gate).status == 1


def test_flags_apply_to_a_saved_result_or_are_refused(command, file, frame, tmp_path):
    def cells(*arguments):
        report = command("report", *arguments, "--format", "json").json
        return report["cells"], [(one["group"], one["cells"]) for one in report.get("groups", ())]

    saved = tmp_path / "saved.json"
    command(
        "compare",
        file,
        "--predicted",
        "old",
        "--predicted",
        "new",
        "--by",
        "site",
        "--by",
        "sex",
        "--save",
        saved,
    )
    assert cells(saved, "--predicted", "new", "--by", "sex") == cells(
        file, "--predicted", "new", "--by", "sex"
    )
    for flags in (("--actual", "old"), ("--by", "w"), ("--class-scores",), ("--threshold", 0.5)):
        assert "is a saved result" in command("report", saved, *flags).err
    command("threshold", file, "--score", "good", "--min-recall", 0.99, "--save", saved)
    assert cells(saved, "--threshold", 0.5) == cells(file, "--predicted", "new")
    assert "Threshold:" in command("report", saved).out
    assert "Threshold:" not in command("report", saved, "--prevalence", "1%").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("report", "--predicted", "old", "--require", "fpr<=10"), "never fail"),
        (("report", "--predicted", "old", "--require", ""), "empty"),
        (("report", "--predicted", "old", "--grid", 5), "--score"),
        (("report", "--predicted", "old", "--metrics", "expected_cost"), "--cost-fn"),
        (("report", "--predicted", "old", "--class-scores"), "no part"),
        (("report", "--score", "good", "--by", "site", "--require", "gap.ece<0.1"), "no gap"),
        (
            (
                "report",
                "--score",
                "good",
                "--threshold",
                0.5,
                "--prevalence",
                0.1,
                "--require",
                "ap>0.5",
            ),
            "prevalence",
        ),
        (
            ("compare", "--score", "good", "--score", "poor", "--require", "diff.roc_auc[7]<0"),
            "no class or average",
        ),
        (
            ("compare", "--predicted", "old", "--predicted", "new", "--metrics", "expected_cost"),
            "--cost-fn",
        ),
    ],
)
def test_what_would_be_passed_over_is_refused(command, file, flags, message):
    run = command(flags[0], file, *flags[1:])
    assert (run.status, message in run.err) == (2, True), run.err


def test_a_row_with_no_score_raises_no_alarm():
    sweep = uc.sweep([1, 1, 0, 0, 0], [0.9, 0.3, 0.4, 0.1, np.nan], missing="wrong")
    assert sweep.choose(max_false_alarms=0, prevalence=0.5, volume="4.1M").threshold == 0.9


def test_a_grid_that_misses_the_scores_gives_no_area():
    sweep = uc.sweep([0, 0, 1, 1], [50, 55, 60, 70], thresholds=101)
    with pytest.raises(uc.InputError, match="span them"):
        sweep.roc_auc()
    assert sweep.report().to_dict()["scores"]["roc_auc"]["value"] is None


def test_headings_decide_which_score_is_whose():
    scores = pd.DataFrame({"cat": [0.9, 0.8, 0.1], "dog": [0.1, 0.2, 0.9]})
    assert uc.sweep(["cat", "cat", "dog"], scores, labels=["dog", "cat"]).accuracy() == 1
    with pytest.raises(uc.InputError, match="labels="):
        uc.sweep([1, 2, 1], np.eye(3)[[0, 1, 0]])
    assert uc.sweep(pd.Series([0, 1], [5, 6]), [[0.6, 0.4], [0.2, 0.8]]).accuracy() == 1
    assert np.isnan(uc.sweep([0, 1], np.eye(3)[:2]).sweep(2).roc_auc())


def test_probabilities_of_mapped_classes_add():
    result = uc.sweep(
        [0, 1, 2], [[0.4, 0.3, 0.3], [0.1, 0.5, 0.4], [0.2, 0.2, 0.6]], relabel={2: 1}
    )
    assert result.sweep(1).brier() == approx((0.6**2 + 0.1**2 + 0.2**2) / 3)
    assert result.accuracy() == result.top_k_accuracy(1) == 1


def test_predicting_the_ignored_class_is_never_right():
    for side in ({"negative": 0}, {"positive": 1}):
        matrix = cm([0, 0, 1, 1, 255], [0, 255, 255, 1, 1], ignore=255, **side)
        assert (matrix.labels, matrix.recall(), matrix.specificity()) == ([0, 1], 0.5, 0.5)


def test_crosstabs():
    actual, predicted = pd.Series([0, 2, 2, 0]), pd.Series([0, 1, 2, 0])
    totalled = pd.crosstab(actual, predicted, margins=True, margins_name="Total")
    assert from_table(totalled, "actual") == cm(actual, predicted)
    with pytest.raises(uc.InputError, match="different codings"):
        from_table(pd.crosstab(pd.Series([-1, 1]), pd.Series([0, 1])), "actual")
    with pytest.raises(uc.InputError, match="index is named 'predicted'"):
        from_table(cm(actual, predicted).to_pandas().T, "actual")


def test_an_alphabetical_order_never_turns_into_a_scale():
    crossed = pd.crosstab(*map(pd.Series, LOW_MID_HIGH))
    for matrix in (uc.by_group(*LOW_MID_HIGH, ["x"] * 6)["x"], from_table(crossed, "actual")):
        with pytest.raises(uc.InputError, match="alphabetical"):
            matrix.metric("quadratic_kappa")
    assert from_table(np.eye(3), "actual", labels=list("abc")).metric("quadratic_kappa") == 1


def test_relabelled_and_cut_batches_add_as_their_rows_would():
    words = {0: "cat", 1: "dog", 2: "fox"}
    batches = [cm(rows, rows).relabel(words) for rows in ([0, 0], [0, 1], [0, 1, 2])]
    assert sum(batches).to_numpy().diagonal().tolist() == [4, 2, 1]
    ignoring = [
        cm([1, 2, 0], answers, ignore=0).relabel({2: 3}) for answers in ([1, 0, 2], [1, 2, 2])
    ]
    assert sum(ignoring).recall(average="macro") == 0.75
    cuts = [
        uc.sweep(actual, [0.1, 0.9, 0.9], negative="normal").at(0.5)
        for actual in (["normal", "dos", "dos"], ["normal"] * 3, ["normal", "dos", "probe"])
    ]
    assert (sum(cuts).tp, sum(cuts).fp, sum(cuts).tn) == (4, 2, 3)


def test_names_follow_their_classes():
    named = cm([0, 1, 2], [0, 1, 2], names={0: "cat", 1: "dog", 2: "car"})
    assert list(named.relabel({1: 0, 2: 1}).to_pandas().index) == [0, "car"]


@pytest.mark.parametrize(
    ("actual", "predicted"),
    [
        (["normal", "pod", "nmap", "land"] * 20, ["normal", "attack"] * 40),
        ([2, 4] * 10, [0, 1] * 10),
        (["M", "B"] * 10, ["malignant", "benign"] * 10),
    ],
)
def test_more_columns_in_different_codings(actual, predicted):
    with pytest.raises(uc.InputError, match="relabel="):
        cm(actual, predicted)


def test_small_batches_of_many_classes_are_no_other_coding():
    assert cm(np.arange(64) * 15, [7] * 64).accuracy() == 0
    assert cm([3, 3, 7, 7], [3, 1, 2, 5]).accuracy() == 0.25


def test_python_keywords(file, frame, tmp_path):
    for call, message in (
        (lambda: uc.read(file, weight="w"), "did you mean `weights`"),
        (lambda: uc.read(file, grid=11), "did you mean `thresholds`"),
        (lambda: cm([0], [0], threshold=0.5), "threshold"),
        (lambda: cm([0], [0]).report(interval="exact"), "did you mean `method`"),
    ):
        with pytest.raises(TypeError, match=message):
            call()
    for call in (
        lambda: cm(["NA"], ["a"], na="NA"),
        lambda: cm([0, 1], [0, 1], ignore="1"),
        lambda: cm(np.zeros((0, 3)), np.zeros((0, 3))),
        lambda: cm([0, 1], [0, 1]).per_class("expected_cost", costs={(0, 1): 1}),
        lambda: uc.sweep([0, 1], np.eye(2), positive=[0, 1]),
        lambda: uc.compare("actual", scores=["good", "poor"], data=frame, threshold=[0.1, 0.2]),
    ):
        with pytest.raises(uc.InputError):
            call()
    assert uc.compare(frame.actual, pa.Table.from_pandas(frame[["old", "new"]])).names == [
        "old",
        "new",
    ]
    uc.read(file, predicted="old", errors=tmp_path / "wrong.csv")
    assert len(pd.read_csv(tmp_path / "wrong.csv")) == (frame.actual != frame.old).sum()


@pytest.mark.parametrize("predicted", [[0, 1, 2, 2], [0, 1, 2, 3]])
def test_shifted_codings_are_not_sent_to_a_map(predicted):
    with pytest.raises(uc.InputError, match="Add 1 to each value") as refused:
        uc.confusion_matrix([1, 2, 3, 4] * 30, predicted * 30)
    assert "relabel" not in str(refused.value)


@pytest.fixture
def cases(frame, tmp_path, monkeypatch):
    """The same cases whole, repeated by their counts, and as predictions beside their truth."""
    monkeypatch.chdir(tmp_path)
    rows = frame.assign(
        id=range(600),
        k=np.arange(600) % 3 + 1,
        host=np.arange(600) * 7 % 40,
        incident=np.arange(600) // 20,
        when=pd.date_range("2024-01-01", periods=600, freq="h"),
    )
    rows.to_csv("whole.csv", index=False)
    rows.loc[rows.index.repeat(rows.k)].to_csv("repeated.csv", index=False)
    answers = ["id", "old", "new", "good", "poor"]
    rows[answers].to_csv("answers.csv", index=False)
    rows.drop(columns=answers[1:]).sample(frac=1, random_state=0).to_csv("truth.csv", index=False)
    return rows


@pytest.mark.parametrize(
    "job",
    [
        "report --predicted old --time when --event incident --by site",
        "report --score good --threshold 0.4 --weight w --flagged 100/1000",
        "threshold --score good --grey-zone --min-recall .99 --max-fpr .01 --cluster host",
        "compare --score good --score poor --threshold good=0.3 --threshold poor=0.6 --by sex",
    ],
)
def test_counts_and_joins_give_the_figures_of_the_plain_rows(command, cases, job):
    name, *flags = job.split()

    def figures(*source):
        run = command(name, *source, *flags, "--format", "csv")
        assert run.status == 0, run.err
        table = pd.read_csv(io.StringIO(run.out)).query("metric != 'unmatched_predictions'")
        return table[["value", "low", "high"]].apply(pd.to_numeric, errors="coerce").to_numpy()

    joined = figures("answers.csv", "--truth", "truth.csv", "--count", "k")
    np.testing.assert_allclose(joined, figures("repeated.csv"), atol=1e-9)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("whole.csv other.csv --predicted new --predicted typo", "no column 'typo'"),
        ("whole.csv other.csv --score good --lower-is-positive typo", "no column 'typo'"),
        ("whole.csv other.csv --score good --predicted new", "one column"),
        ("whole.csv --model site --predicted new --predicted typo", "no column 'typo'"),
    ],
)
def test_no_named_column_is_passed_over_where_each_model_has_rows(command, cases, flags, message):
    cases.to_csv("other.csv", index=False)
    run = command("compare", *flags.split())
    assert (run.status, message in run.err) == (2, True), run.err


def test_saved_tags_do_not_pass_for_entities(command, csv_file, tmp_path):
    tags = csv_file(actual=["B-PER", "I-PER", "O"], predicted=["B-PER", "O", "O"], line=[1, 1, 2])
    saved = tmp_path / "saved.json"
    command("report", tags, "--save", saved)
    assert "not of entities" in command("report", saved, "--spans").err
    command("report", tags, "--spans", "--cluster", "line", "--save", saved)
    assert command("report", saved, "--spans").status == 0
    assert "without this --strict" in command("report", saved, "--spans", "--strict").err
    assert "together with" in command("report", saved, tags, "--spans").err


def test_empty_exports_and_detectors_own_thresholds_are_refused(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]}
    truth = {"images": [{"id": 1}], "categories": [{"id": 1, "name": "cat"}], "annotations": [box]}
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    for name in ("a.json", "b.json"):
        (tmp_path / name).write_text(json.dumps([box | {"score": 0.5}]))
    (tmp_path / "empty.json").touch()
    for flags, message in (
        ("report empty.json --spans", "has no rows"),
        ("report empty.json --truth truth.json", "is empty"),
        ("compare a.json b.json --truth truth.json --threshold a=.1 --threshold b=.9", "one least"),
    ):
        run = command(*flags.split())
        assert (run.status, message in run.err) == (2, True), run.err


def test_agreement_counts_no_negatives_that_were_not_given(command):
    run = command("report", "--tp", 3, "--fn", 2, "--fp", 1, "--metrics", "agreement")
    assert "3 of its 5 positive results, and calls 1 more positive." in run.prose
