"""Sets of labels in groups and clusters, and from several models."""

import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score, hamming_loss

import unconfuse as uc

random = np.random.default_rng(3)
ROWS, LABELS = 240, ["bird", "cat", "dog"]
SITE = random.choice(["east", "north", "south"], ROWS)
PATIENT = np.arange(ROWS) // 4
WEIGHTS = random.lognormal(0, 0.5, ROWS)
ACTUAL = random.random((ROWS, 3)) < 0.4
OLD = ACTUAL ^ (random.random((ROWS, 3)) < np.where(SITE == "east", 0.4, 0.1)[:, None])
NEW = ACTUAL ^ (random.random((ROWS, 3)) < 0.05)
MODELS = {"old": OLD, "new": NEW}
FIGURES = ["exact_match", "hamming_loss", "micro.f1", "macro.f1", "samples.recall", "mcc[1]"]
DESIGNS = [
    {},
    {"weights": WEIGHTS},
    {"clusters": PATIENT},
    {"weights": WEIGHTS, "clusters": PATIENT},
]


def named(matrix):
    return [[LABELS[at] for at in np.flatnonzero(row)] for row in matrix]


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = "actual", "old", "new", "site", "patient"
    rows = zip(*map(named, (ACTUAL, OLD, NEW)), SITE.tolist(), PATIENT.tolist(), strict=True)
    lines = [json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows]
    for name, part in {"all": lines, "first": lines[:101], "second": lines[101:]}.items():
        Path(f"{name}.jsonl").write_text("".join(part))


@pytest.mark.parametrize("design", DESIGNS)
def test_a_group_is_the_result_of_its_own_rows(design):
    groups = uc.multilabel(ACTUAL, OLD, groups=SITE, **design)
    assert groups.pooled == uc.multilabel(ACTUAL, OLD, **design)
    for site, result in groups.items():
        own = site == SITE
        alone = uc.multilabel(ACTUAL[own], OLD[own], **{k: one[own] for k, one in design.items()})
        assert result == alone
        for name in FIGURES:
            assert groups.rates(name)[site][:3] == pytest.approx(alone.interval(name)[:3])


@pytest.mark.parametrize("design", DESIGNS)
def test_one_label_is_judged_as_two_classes_are(design):
    sets = uc.multilabel(ACTUAL, MODELS, **design)
    two = uc.compare(ACTUAL[:, 1], {name: one[:, 1] for name, one in MODELS.items()}, **design)
    for name in ("recall", "precision", "specificity", "f1", "lr+"):
        assert sets.difference(name, 1)[:4] == pytest.approx(two.difference(name)[:4])
        found = sets.models["old"].interval(name, 1)
        assert found[:3] == pytest.approx(two.models["old"].interval(name)[:3])
    changes = sets.report().to_dict()["pairs"][0]["classes"]
    [change] = [one["differences"]["recall"] for one in changes if one["label"] == 1]
    # Bessel's correction counts the actual labels here, and the rows there.
    assert change["low"] == pytest.approx(two.difference("recall").low, abs=1e-3)
    gap = uc.multilabel(ACTUAL, OLD, groups=SITE, **design).interval("gap.recall[1]")
    expected = uc.by_group(ACTUAL[:, 1], OLD[:, 1], SITE, **design).interval("gap.recall")
    assert gap[:3] == pytest.approx(expected[:3])


def test_differences_are_those_of_scikit_learn():
    both = uc.multilabel(ACTUAL, MODELS)
    for average in ("micro", "macro", "weighted"):
        old, new = (f1_score(ACTUAL, one, average=average) for one in MODELS.values())
        change = both.difference("f1", average=average)
        assert change.value == pytest.approx(new - old)
        assert 0 < change.low < change.value < change.high
    change = hamming_loss(ACTUAL, NEW) - hamming_loss(ACTUAL, OLD)
    assert both.metric("diff.hamming_loss") == pytest.approx(change)
    old, new = ((one == ACTUAL).all(axis=1) for one in MODELS.values())
    pair = both.report().to_dict()["pairs"][0]
    assert (pair["fixed"], pair["broken"]) == ((new & ~old).sum(), (old & ~new).sum())
    assert both.difference().value == pytest.approx(new.mean() - old.mean())


@pytest.mark.parametrize("name", FIGURES)
def test_copies_of_a_row_in_one_cluster_tell_no_more_than_the_row(name):
    rows = np.arange(ROWS).repeat(5)

    def width(interval):
        return interval.high - interval.low

    once = uc.multilabel(ACTUAL, MODELS)
    copied = uc.multilabel(ACTUAL[rows], {"old": OLD[rows], "new": NEW[rows]}, clusters=rows)
    assert width(copied.difference(name)) == pytest.approx(width(once.difference(name)), rel=0.1)
    assert width(copied.interval(name)["old"]) == pytest.approx(
        width(once.interval(name)["old"]), rel=0.1
    )


def test_a_row_that_one_model_leaves_unanswered():
    actual, models = [["a"], ["b"], ["a"], None], {"x": [["a"], ["b"], ["c"], []]}
    models["y"] = [["a"], None, ["d"], []]
    with pytest.raises(uc.InputError, match="model 'y'"):
        uc.multilabel(actual, models)
    dropped = uc.multilabel(actual, models, missing="drop", groups=list("nsnn"))
    assert (dropped.n, dropped.labels) == (2, ["a", "c", "d"])
    assert dropped.metric("exact_match") == {"x": 1 / 2, "y": 1 / 2}
    assert dropped.models["x"].left_out == dropped.left_out
    unmet = dropped.report(require="exact_match>0").unmet
    assert [check.subject for check in unmet] == ["x, s", "y, s"]
    wrong = uc.multilabel(actual, models, missing="wrong")
    assert wrong.metric("hamming_loss") == pytest.approx({"x": 2 / 12, "y": 6 / 12})


def test_a_row_with_no_cluster_is_refused():
    with pytest.raises(uc.InputError, match="which belong together"):
        uc.multilabel([["a"], ["b"]], [["a"], []], clusters=[1, None])


@pytest.mark.parametrize(
    "options",
    [
        {"predicted": "old"},
        {"predicted": "old", "groups": "site", "clusters": "patient"},
        {"predicted": ["old", "new"], "groups": "site", "clusters": "patient"},
    ],
)
def test_saving_pooling_and_every_format(options):
    whole, first, second = (
        uc.multilabel("actual", data=f"{name}.jsonl", **options)
        for name in ("all", "first", "second")
    )
    first.save("first.json")
    pooled = uc.read(["first.json", "second.jsonl"], "actual", **options)
    assert first != whole
    for same in (pooled, uc.load("first.json") + second, pickle.loads(pickle.dumps(whole))):
        assert same == whole
        assert same.metric("macro.f1.low") == pytest.approx(whole.metric("macro.f1.low"))
    report = whole.report()
    for ending in ("txt", "json", "csv", "md", "tex", "html", "svg"):
        report.save(f"report.{ending}")
        assert "F1" in Path(f"report.{ending}").read_text().upper() or ending == "svg"
    assert any(key.endswith("macro.f1") for key in whole.to_flat())


def test_unlike_results_do_not_add():
    with pytest.raises(uc.InputError, match="cannot be added"):
        uc.multilabel(ACTUAL, OLD) + uc.multilabel(ACTUAL, OLD, clusters=PATIENT)


def test_gates_and_saved_models(command):
    both = "all.jsonl", "--predicted", "old", "--predicted", "new"
    assert command("compare", *both, "--require", "diff.macro.f1.low>0").status == 0
    assert command("compare", *both, "--require", "diff.hamming_loss>0").status == 1
    assert command("compare", *both, "--by", "site", "--save", "both.json").status == 0
    old, new = (
        command("report", "both.json", "--predicted", model, "--require", "gap.micro.f1<0.15")
        for model in MODELS
    )
    assert (old.status, new.status) == (1, 0)
    assert "against east" in old.prose
    assert uc.read("both.json", predicted="new").pooled.f1(average="macro") == pytest.approx(
        f1_score(ACTUAL, NEW, average="macro")
    )


def test_the_rows_that_are_no_exact_match_are_written(command):
    text = "id,actual,predicted\n1,a|b,b|a\n2,a|b,a|=c\n\n3,,b\n4,b,?\n5,,b\n6,?,a\n"
    Path("tags.csv").write_text(text)
    flags = "--label-separator", "|", "--na", "?", "--errors", "errors.csv"
    assert command("report", "tags.csv", *flags, "--missing", "wrong").status == 0
    with open("errors.csv") as file:
        heading, *rows = csv.reader(file)
    assert heading[2:7] == [
        *(f"counted_as_{side}" for side in ("actual", "predicted", "missed", "spurious")),
        "id",
    ]
    assert [row[6] for row in rows[:2]] == ["3", "5"]
    assert {row[6]: row[2:6] for row in rows[1:]} == {
        "5": ["", "b", "", "b"],
        "2": ["a|b", "'=c|a", "b", "'=c"],
        "4": ["b", "(no answer)", "b", ""],
    }


def test_errors_of_several_models_and_files():
    files = ["first.jsonl", "second.jsonl"]
    uc.multilabel("actual", ["old", "new"], data=files, errors="errors.json")
    rows = json.loads(Path("errors.json").read_text())
    assert len(rows) == ((OLD != ACTUAL) | (NEW != ACTUAL)).any(axis=1).sum()
    for row in rows:
        missed = sorted(set(row["actual"]) - set(row["new"]))
        assert row["counted_as_missed_by_new"] == "; ".join(missed)
    Path("right.jsonl").write_text('{"actual": ["a"], "predicted": ["a"]}')
    uc.read("right.jsonl", errors="none.json")
    assert json.loads(Path("none.json").read_text()) == []


def test_in_a_join_an_empty_cell_is_no_label_and_an_absent_row_is_missing(command):
    Path("truth.csv").write_text("id,actual\n1,a|b\n2,\n3,a\n4,b\n")
    Path("run.csv").write_text("id,predicted\n3,\n2,\n1,b|a\n9,a\n")
    Path("new.csv").write_text("id,predicted\n4,b\n3,a\n2,\n1,a\n")
    options = {"truth": "truth.csv", "label_separator": "|"}
    with pytest.raises(uc.InputError, match="1 row has no value"):
        uc.read("run.csv", **options)
    result = uc.read("run.csv", missing="drop", errors="errors.csv", **options)
    assert (result.n, result.exact_match()) == (3, 2 / 3)
    assert result.left_out["missing_predicted"] == result.left_out["unmatched_predictions"] == 1
    assert Path("errors.csv").read_text().splitlines()[1].startswith("run.csv,1,a,")
    flags = "--truth", "truth.csv", "--label-separator", "|", "--missing", "wrong"
    done = command("compare", "run.csv", "new.csv", *flags, "--format", "json")
    assert json.loads(done.out)["pairs"][0]["differences"]["exact_match"]["value"] == 3 / 4 - 2 / 4


def test_results_of_different_rows_are_compared_by_group():
    old = uc.multilabel(ACTUAL[:150], OLD[:150], groups=SITE[:150])
    new = uc.multilabel(ACTUAL[150:], NEW[150:], groups=SITE[150:])
    east = uc.compare({"old": old, "new": new}).report().to_dict()["pairs"][0]["groups"][0]
    change = new["east"].exact_match() - old["east"].exact_match()
    assert east["difference"]["value"] == pytest.approx(change)
