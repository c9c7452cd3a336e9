"""The search finds what is there, and stays quiet otherwise."""

import csv
import pickle

import numpy as np
import pytest
from support import ROOT, data_file, need

import unconfuse as uc
from benchmarks.coverage import slices as study

pd = need("pandas")


def people(rows=6000, seed=0):
    """The old at site B have 50% errors, and those with no BMI 35%, against 8%."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": np.arange(rows),
            "age": random.integers(18, 91, rows),
            "site": random.choice(list("ABCD"), rows),
            "bmi": np.where(random.random(rows) < 0.05, np.nan, random.normal(26, 4, rows)),
            "note": [f"seen by {one}" for one in random.integers(0, 10**9, rows)],
            "actual": random.integers(0, 2, rows),
        }
    )
    rates = np.select(
        [(frame.age >= 70) & (frame.site == "B"), frame.bmi.isna()], [0.5, 0.35], 0.08
    )
    frame["predicted"] = frame.actual ^ (random.random(rows) < rates).astype(int)
    frame["risk"] = (frame.predicted + random.random(rows)) / 2
    frame["correct"] = frame.actual == frame.predicted
    return frame


PEOPLE = people()
FOUND = ["age >= 70 and site = B", "bmi is missing"]
OLD = (PEOPLE.age >= 70) & (PEOPLE.site == "B")


def search(data=PEOPLE, *features, **options):
    return uc.slices("actual", "predicted", *features, data=data, **options)


def words(found):
    return list(map(str, found))


def table(*blocks):
    """From (features, rows, errors): the arguments of a search, with exactly those errors."""
    rows = [
        (*features, wrong, count)
        for features, size, errors in blocks
        for wrong, count in ((1, errors), (0, size - errors))
    ]
    *features, wrong, counts = map(np.array, zip(*rows, strict=True))
    named = dict(zip("abc", features, strict=False))
    return {"actual": wrong * 0, "predicted": wrong, "features": named, "counts": counts}


@pytest.fixture
def file(tmp_path):
    PEOPLE.to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "people.csv"


@pytest.mark.parametrize("name", study.NOISE)
def test_noise_is_quiet(name):
    """At a true 5%, six or more of 15 runs would report something once in 19,000 times."""
    assert study.share_quiet(study.NOISE[name], 15, np.random.default_rng()) > 9 / 15


def test_a_small_planted_slice_is_found():
    """At a true 90%, fewer than 12 of 20 runs would find it once in 17,000 times."""
    assert study.share_found(20, np.random.default_rng()) >= 12 / 20


def test_a_slice_has_the_figures_of_its_rows():
    found, wrong = search(), ~PEOPLE.correct
    assert words(found) == FOUND
    worst = found[0]
    assert [one[:] for one in worst.conditions] == [
        ("age", None, 70, None),
        ("site", ("B",), None, None),
    ]
    assert (worst.n, worst.value, worst.elsewhere, worst.share_of_errors) == pytest.approx(
        (OLD.sum(), wrong[OLD].mean(), wrong[~OLD].mean(), wrong[OLD].sum() / wrong.sum())
    )
    ends = need("scipy.stats").binomtest(wrong[OLD].sum(), OLD.sum()).proportion_ci(method="wilson")
    assert (worst.low, worst.high) == pytest.approx(tuple(ends))


def test_p_is_that_of_the_g_test_times_the_slices_tried():
    (found,) = uc.slices(**table(("x", 100, 30), ("y", 400, 40)))
    two_sided = need("scipy.stats").chi2_contingency([[30, 70], [40, 360]], lambda_=0).pvalue
    assert found.p_adjusted == pytest.approx(2 * two_sided / 2)


def test_a_copy_of_a_feature_gives_no_second_slice_and_no_second_condition():
    twins = PEOPLE.assign(clinic=PEOPLE.site.str.lower(), months=PEOPLE.age * 12)
    found = search(twins, ["age", "site", "clinic", "months"])
    assert [(len(one.conditions), one.n) for one in found] == [(2, OLD.sum())]


def test_a_worse_part_of_a_large_slice_is_not_hidden():
    blocks = [("xp", 100, 60), ("xq", 9900, 1980), ("yp", 100, 5), ("yq", 9900, 495)]
    assert words(uc.slices(**table(*blocks), min_share=0.001)) == ["a = x and b = p", "a = x"]


def test_depth_and_share_limit_the_slices():
    assert {len(one.conditions) for one in search(depth=1)} == {1}
    assert min(one.n for one in search(min_share=0.2)) >= 1200


@pytest.mark.parametrize(
    ("metric", "found"), [("fpr", "a = x"), ("specificity", "a = x"), ("recall", "a = y")]
)
def test_each_metric_has_its_own_slices(metric, found):
    cells = {"a": list("xxxxyyyy"), "actual": [0, 0, 1, 1] * 2, "predicted": [0, 1] * 4}
    counts = [60, 40, 10, 90, 90, 10, 40, 60]
    (only,) = search(cells | {"n": counts}, counts="n", metric=metric)
    assert (str(only), only.n) == (found, 200)
    assert only.value == pytest.approx(0.4 if metric == "fpr" else 0.6)


def test_a_few_bad_clusters_are_no_slice():
    """Two of 40 patients are always wrong, and both happen to be at one site."""
    patient = np.arange(2000) // 50
    wrong = ((patient < 2) | (np.arange(2000) % 10 == 0)).astype(int)
    arguments = wrong * 0, wrong, {"site": np.where(patient < 8, "north", "south")}
    assert words(uc.slices(*arguments)) == ["site = north"]
    assert words(uc.slices(*arguments, clusters=patient)) == []
    assert words(search(clusters=PEOPLE.id // 3)) == FOUND


def test_weights_move_the_rate_and_add_no_rows():
    weights = 1 + PEOPLE.id % 3
    worst = search(weights=weights)[0]
    assert worst.value == pytest.approx(np.average(~PEOPLE.correct[OLD], weights=weights[OLD]))
    slight = table(("x", 100, 14), ("y", 400, 40))
    assert words(uc.slices(**slight, weights=[1000] * 4)) == []


def test_the_report_says_what_was_passed_over(command, file):
    for notes in (
        command("slices", file, "--format", "json").json["notes"],
        search().report().to_dict()["notes"],
    ):
        assert notes == [
            "Passed over 'id' and 'note': ids, times or free text.",
            "Passed over 'risk' and 'correct': the model's own output, or the labels again.",
        ]
    assert "risk" in search(PEOPLE, ["risk"]).report().to_dict()["search"]["features"]


def test_the_text_is_short_and_every_format_has_the_slices(command, file):
    run = command("slices", file)
    assert run.prose.index(FOUND[0]) < run.prose.index("Findings")
    assert "Kappa" not in run.out
    assert "Kappa" in command("slices", file, "--metrics", "kappa").out
    for format in ("csv", "markdown", "latex", "html"):
        assert "bmi is missing" in command("slices", file, "--format", format).prose
    first, second = command("slices", file, "--format", "json").json["slices"]
    assert first["conditions"] == [
        {"feature": "age", "low": 70, "high": None},
        {"feature": "site", "values": ["B"]},
    ]
    assert second["conditions"] == [{"feature": "bmi", "values": [None]}]
    assert first["low"] < first["value"] < first["high"]
    assert (first["n"], first["p_adjusted"] < 0.05) == (OLD.sum(), True)
    figure = need("matplotlib.figure").Figure()
    labels = search().plot(ax=figure.add_subplot()).get_yticklabels()
    assert labels[-1].get_text() == "all rows (6,000)"


def test_errors_writes_each_slice_s_rows(command, file, tmp_path):
    assert command("slices", file, "--errors", tmp_path / "rows.csv").status == 0
    with open(tmp_path / "rows.csv", newline="") as written:
        rows = list(csv.DictReader(written))
    for name, inside in zip(FOUND, (OLD, PEOPLE.bmi.isna()), strict=True):
        ids = [int(row["id"]) for row in rows if name in row["in_slice"].split("; ")]
        assert sorted(ids) == PEOPLE.id[inside].tolist()
    errors = (~PEOPLE.correct[OLD]).sum()
    assert {row["correct"] for row in rows[:errors]} == {"False"}
    assert "only the rows of some slices" in command("report", tmp_path / "rows.csv").prose


def test_decimal_commas_and_a_number_that_means_missing(command, tmp_path):
    PEOPLE.fillna(-999).to_csv(tmp_path / "fr.csv", index=False, sep=";", decimal=",")
    run = command("slices", tmp_path / "fr.csv", "--na", "-999,0", "--format", "json")
    assert [one["text"] for one in run.json["slices"]] == FOUND
    assert words(search(PEOPLE.fillna(-999), na="-999")) == FOUND


def test_results_add_save_and_are_searched_again(command, tmp_path):
    whole = search(metric="accuracy")
    parts = search(PEOPLE[:1000], metric="accuracy") + search(PEOPLE[1000:], metric="accuracy")
    assert list(parts) == list(whole)
    whole.save(tmp_path / "saved.json")
    assert uc.load(tmp_path / "saved.json") == whole == pickle.loads(pickle.dumps(whole))
    run = command("slices", tmp_path / "saved.json", "--features", "site", "--format", "json")
    assert [(one["text"], one["metric"]) for one in run.json["slices"]] == [
        ("site = B", "accuracy")
    ]


def test_compas(command):
    """Pastor, de Alfaro and Baralis (2021) give this slice as the worst for false positives."""
    published = {"age": ["25-45"], "race": ["Afr-Am"], "sex": ["Male"], "#prior": [">3"]}
    file = data_file("analysis/compas_divexplorer.csv")
    run = command("slices", file, "--metric", "fpr", "--min-share", "0.1", "--format", "json")
    conditions = run.json["slices"][0]["conditions"]
    assert all(published.get(one["feature"]) == one["values"] for one in conditions)


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        (["age"], {"metric": "mcc"}, "not a share of rows"),
        (["note"], {}, "no feature .* ids, times or free text"),
        (["agee"], {}, "Did you mean 'age'"),
        (np.zeros((6000, 60)), {}, "20,000 combinations.* Pass depth=2"),
        (np.zeros((6000, 201)), {"depth": 1}, "limit is 200"),
    ],
)
def test_what_cannot_be_searched_is_refused(features, options, message):
    with pytest.raises(uc.InputError, match=message):
        search(PEOPLE, features, **options)


def test_a_saved_sample_opens():
    """North has 40 misses in 100 positives, and south 5."""
    (only,) = uc.load(ROOT / "tests/saved/slices/slices.json")
    assert (str(only), only.n, only.value, only.elsewhere) == ("site = north", 100, 0.6, 0.95)
