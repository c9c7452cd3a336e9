"""Comparing results of different rows, as two samples."""

import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from statsmodels.stats.proportion import confint_proportions_2indep
from support import ROOT, data_file

import unconfuse as uc


def right(part, whole):
    """A result with so many rows right."""
    actual = np.arange(whole) % 2
    return uc.confusion_matrix(actual, np.where(np.arange(whole) < part, actual, 1 - actual))


def noisy(seed, rows, skill, classes="abc"):
    random = np.random.default_rng(seed)
    actual = random.choice(list(classes), rows)
    return actual, np.where(random.random(rows) < skill, actual, random.choice(list(classes), rows))


@pytest.fixture
def both():
    old, new = (uc.confusion_matrix(*noisy(*one)) for one in ((0, 300, 0.8), (1, 200, 0.6)))
    return uc.compare({"old": old, "new": new})


def test_newcombes_published_example():
    # Newcombe (1998), Statistics in Medicine 17, table II, method 10: 56/70 minus 48/80.
    change = uc.compare({"a": right(48, 80), "b": right(56, 70)}).difference("accuracy")
    assert change[:3] == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)


@pytest.mark.parametrize(
    ("a", "b"), [((9, 10), (3, 10)), ((20, 20), (9, 10)), ((199, 200), (1, 56))]
)
def test_proportions_agree_with_statsmodels(a, b):
    change = uc.compare({"a": right(*a), "b": right(*b)}).difference("accuracy", level=0.9)
    expected = confint_proportions_2indep(*b, *a, method="newcomb", alpha=0.1)
    assert change[1:3] == pytest.approx(expected)


def test_p_agrees_with_the_interval():
    verdicts = set()
    for part in range(20, 40, 2):
        compared = uc.compare({"a": right(30, 60), "b": right(part, 40)})
        for change in map(compared.difference, ("accuracy", "macro.f1", "mcc", "lr+")):
            verdicts.add((change.p < 0.05, change.low > 0 or change.high < 0))
    assert verdicts == {(True, True), (False, False)}


def test_auc_has_delongs_unpaired_test():
    random, sweeps, areas, variances, sizes = np.random.default_rng(0), {}, [], [], (150, 240)
    for name, rows, skill in zip("ab", sizes, (0.6, 1.1), strict=True):
        actual = np.arange(rows) % 3 == 0
        score = random.normal(size=rows) + skill * actual
        wins = score[actual, None] > score[~actual]
        areas.append(wins.mean())
        variances.append(sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)))
        sweeps[name] = uc.sweep(actual, score)
    df = sum(variances) ** 2 / sum(v**2 / (n - 1) for v, n in zip(variances, sizes, strict=True))
    p = 2 * stats.t.sf(abs(areas[1] - areas[0]) / sum(variances) ** 0.5, df)
    change = uc.compare(sweeps).difference("roc_auc")
    assert (change.value, change.p) == pytest.approx((areas[1] - areas[0], p))


def test_a_release_that_got_worse_fails_its_gate(command, csv_file, tmp_path):
    uc.confusion_matrix(*noisy(0, 2000, 0.9)).save(tmp_path / "old.json")
    for skill, status in ((0.8, 1), (0.95, 0)):
        actual, predicted = noisy(1, 1500, skill)
        new = csv_file("new.csv", truth=actual, answer=predicted)
        rule = "--require", "diff.macro.f1.low>-0.01"
        run = command("compare", tmp_path / "old.json", new, "--predicted", "answer", *rule)
        assert run.status == status
        assert "unpaired" in run.out


def test_every_format_says_that_it_is_unpaired(both, tmp_path):
    report = both.report(metrics="all")
    assert (both.paired, report.to_dict()["paired"], both.n) == (False, False, 500)
    assert report.to_dict()["pairs"][0]["fixed"] is None
    assert "paired" in report.to_csv()
    for text in (str(report), report.to_markdown(), report.to_latex(), both.report().to_html()):
        assert "unpaired" in text
    assert uc.compare([0, 1], {"a": [0, 1], "b": [1, 1]}).report().to_dict()["paired"] is True


def test_it_is_saved_pickled_and_added_as_it_is(both, tmp_path, command):
    both.save(tmp_path / "both.json")
    assert uc.load(tmp_path / "both.json") == both == pickle.loads(pickle.dumps(both))
    assert pickle.loads(pickle.dumps(both.report())).to_dict() == both.report().to_dict()
    report = command("compare", tmp_path / "both.json", "--format", "json").json
    assert report["pairs"] == both.report().to_dict()["pairs"]
    assert (both + both).models["new"].n == 400


def test_each_model_keeps_its_own_figures_on_the_classes_of_both():
    rows = {"old": noisy(0, 90, 0.7, "abd"), "new": noisy(1, 80, 0.7, "bcd")}
    compared = uc.compare({name: uc.confusion_matrix(*one) for name, one in rows.items()})
    assert compared.labels == list("abcd")
    for name, one in rows.items():
        assert compared.metric("macro.f1")[name] == pytest.approx(
            metrics.f1_score(*one, average="macro")
        )
        recall = metrics.recall_score(*one, labels=["d"], average="macro")
        assert compared.metric("recall", "d")[name] == pytest.approx(recall)
    assert "The rows of old have no 'c'" in " ".join(str(compared).split())


def test_a_gate_cannot_pass_on_a_group_that_one_model_lacks():
    old = uc.by_group(*noisy(0, 200, 0.5), ["x", "y"] * 100)
    new = uc.by_group(*noisy(1, 200, 0.99), ["x"] * 200)
    report = uc.compare({"old": old, "new": new}).report(require="diff.accuracy>0")
    assert [check.subject for check in report.unmet] == ["new minus old, y"]
    assert len(report.to_dict()["pairs"][0]["groups"]) == 2


def test_detectors_on_different_images(command, tmp_path):
    files = [data_file(f"boxes/coco100_{name}.json") for name in ("detections", "truth")]
    for name, options in (("a", ()), ("b", ("--threshold", 0.5)), ("c", ("--iou", 0.75))):
        command("report", files[0], "--truth", files[1], *options, "--save", tmp_path / name)
    report = command("compare", tmp_path / "a", tmp_path / "b", "--format", "json").json
    assert report["pairs"][0]["differences"]["ap50"]["value"] == 0
    assert "the same --iou" in command("compare", tmp_path / "a", tmp_path / "c").prose


def test_a_comparison_that_an_earlier_release_saved():
    # Never write this file again. It holds 48 of 80 right, and 56 of 70.
    saved = uc.load(ROOT / "tests" / "saved" / "unpaired" / "unpaired.json")
    assert saved == uc.compare({"old": right(48, 80), "new": right(56, 70)})


def test_sets_of_labels():
    old = uc.multilabel([["a"], ["a", "b"], ["b"], []], [["a"], ["a"], ["a"], []])
    new = uc.multilabel([["c"], ["a", "b"]], [["c"], ["a", "b"]])
    compared = uc.compare({"old": old, "new": new})
    assert compared.difference("exact_match").value == 0.5
    assert compared.metric("hamming_loss")["old"] == 3 / (4 * 3)
    assert compared.report().to_dict()["paired"] is False


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ({"positive": "a"}, {}, "the same positive"),
        ({"ignore": "a"}, {}, "the same ignore"),
        ({"relabel": {"a": "b"}}, {}, "the same relabel"),
        (
            {"relabel": {"a": "b"}, "positive": "b"},
            {"relabel": {"a": "b"}, "positive": "c"},
            "positive classes",
        ),
    ],
)
def test_results_that_were_counted_differently_are_refused(old, new, words):
    results = [uc.confusion_matrix(*noisy(0, 60, 0.7), **options) for options in (old, new)]
    with pytest.raises(uc.InputError, match=words):
        uc.compare(dict(zip("ab", results, strict=True)))


def test_what_is_no_models_result_is_refused(both):
    for results, options, words in (
        ({"a": [0, 1], "b": [1, 1]}, {}, "not a result"),
        ({"a": both, "b": right(1, 2)}, {}, "itself a comparison"),
        ({"a": right(1, 2)}, {}, "1 model"),
        ({"a": right(1, 2), "b": uc.sweep([0, 1], [0.1, 0.2])}, {}, "scores alone"),
        (both.models, {"positive": "a"}, "does not apply"),
    ):
        with pytest.raises(uc.InputError, match=words):
            uc.compare(results, **options)


@pytest.mark.parametrize(
    ("first", "second", "option"),
    [
        ({"missing": "wrong"}, {"missing": "drop"}, "missing"),
        ({"missing": "drop", "unknown": "wrong"}, {"missing": "drop"}, "unknown"),
        ({"missing": "drop", "extract": True}, {"missing": "drop"}, "extract"),
        (
            {"missing": "drop", "relabel": {"a": "b"}},
            {"missing": "drop", "relabel": {"c": "b"}},
            "relabel",
        ),
    ],
)
def test_the_same_answers_judged_in_two_ways_are_not_compared(first, second, option):
    actual, predicted = [*"abcabcabc"], [*"abcabc", None, "it is b", "c"]
    results = {
        name: uc.confusion_matrix(actual, predicted, **options)
        for name, options in (("one", first), ("other", second))
    }
    with pytest.raises(uc.InputError, match=f"not counted with the same {option}"):
        uc.compare(results)


def test_a_saved_result_of_strict_spans_goes_only_with_strict_spans(command, tmp_path):
    tags, saved = tmp_path / "tags.conll", tmp_path / "saved.json"
    tags.write_text("Ann B-PER B-PER\nin O O\nRome B-LOC I-LOC\n\n" * 3)
    assert command("report", tags, "--spans", "--strict", "--save", saved).status == 0
    report = command("compare", saved, tags, "--spans", "--strict", "--format", "json").json
    assert report["pairs"][0]["differences"]["micro.f1"]["value"] == 0
    assert "same --strict" in command("compare", saved, tags, "--spans").err
