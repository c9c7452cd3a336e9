"""Sets of labels through the command, in every format in and out."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from support import data_file, need

import unconfuse as uc

polars = need("polars")

ACTUAL = [["cat", "dog"], ["dog"], ["bird"], ["cat"]]
PREDICTED = [["cat"], ["dog"], ["cat", "dog"], []]
CSV = "id,actual,predicted\n1,cat|dog,cat\n2,dog,dog\n3,bird,cat|dog\n4,cat,\n"


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tags.csv").write_text(CSV)
    write_lines("tags.jsonl", ACTUAL, PREDICTED)


def write_lines(name, actual, predicted):
    rows = zip(actual, predicted, strict=True)
    Path(name).write_text(
        "".join(json.dumps({"actual": a, "predicted": p}) + "\n" for a, p in rows)
    )
    return name


@pytest.fixture
def report(command):
    def run(*arguments):
        done = command("report", *arguments, "--format", "json")
        assert done.status == 0, done.err
        return done.json

    return run


def test_audioset(report):
    data = report(data_file("models/audioset_multilabel.jsonl"))
    assert len(data["labels"]) == len(data["classes"]) == 527
    assert data["averages"]["micro"]["f1"]["value"] == pytest.approx(0.406613, abs=1e-6)
    assert data["overall"]["hamming_loss"]["value"] == pytest.approx(0.005403, abs=1e-6)
    assert data["overall"]["exact_match"]["value"] == pytest.approx(0.034166, abs=1e-6)


def test_the_json_report(report):
    data = report("tags.csv", "--label-separator", "|")
    assert (data["n"], data["errors"], data["labels"]) == (4, 3, ["bird", "cat", "dog"])
    assert data["overall"]["hamming_loss"]["value"] == pytest.approx(5 / 12)
    assert list(data["averages"]) == ["micro", "macro", "weighted", "samples"]
    bird = data["classes"][0]
    assert [bird[key] for key in ("support", "tp", "fn", "fp", "tn")] == [1, 0, 1, 0, 3]
    assert bird["metrics"]["precision"]["value"] is None
    assert bird["metrics"]["precision"]["reason"]
    assert data["missed_with_spurious"] == [
        {"missed": "bird", "spurious": spurious, "count": 1} for spurious in ("cat", "dog")
    ]
    assert {"never_predicted", "empty_predictions"} <= {one["code"] for one in data["findings"]}


def test_every_kind_of_file_gives_the_same():
    expected = uc.multilabel(ACTUAL, PREDICTED)
    frame = polars.DataFrame({"actual": ACTUAL, "predicted": PREDICTED})
    frame.write_parquet("tags.parquet")
    frame.with_columns(polars.all().list.join("|")).write_parquet("joined.parquet")
    assert uc.read("tags.jsonl") == uc.read("tags.parquet") == expected
    for name in ("tags.csv", "joined.parquet"):
        assert uc.multilabel("actual", "predicted", data=name, label_separator="|") == expected
    assert uc.read(["tags.jsonl", "tags.parquet"]) == expected + expected


def test_a_long_file_is_counted_in_batches():
    random = np.random.default_rng(0)
    # The labels rise with the rows, so later batches have labels that the first lacks.
    actual, predicted = (
        random.integers(0, 9, (2, 60_000, 2)) + np.arange(60_000)[:, None] // 5000
    ).tolist()
    measures = {"counts": random.integers(0, 3, 60_000), "weights": random.random(60_000)}
    polars.DataFrame({"actual": actual, "predicted": predicted, **measures}).write_parquet(
        "a.parquet"
    )
    found = uc.read("a.parquet", counts="counts", weights="weights")
    assert found == uc.multilabel(actual, predicted, **measures)
    predicted[55_000] = None
    with pytest.raises(uc.InputError, match=r"1 row has no value.*record 55,001"):
        uc.read(write_lines("a.jsonl", actual, predicted))


def test_a_line_of_two_empty_cells_is_a_row():
    Path("a.csv").write_text("actual,predicted\na|b,a\n,\n\nb,c\n")
    found = uc.read("a.csv", label_separator="|")
    assert found == uc.multilabel([["a", "b"], [], ["b"]], [["a"], [], ["c"]])
    with pytest.raises(uc.InputError, match=r"also holds 'c'.*line 5"):
        uc.read("a.csv", label_separator="|", labels=["a", "b"])


def test_lists_of_indicators():
    found = uc.read(
        write_lines("a.jsonl", [[1, 0, 1], [0, 0, 0]], [[1.0, 1.0, 0.0], None]), missing="wrong"
    )
    assert [found.table(label) for label in range(3)] == [(1, 0, 0, 0), (0, 0, 1, 0), (0, 1, 0, 0)]
    rows = [[1, 0, 1]] * 1500 + [[2]]
    with pytest.raises(uc.InputError, match="3 indicators each, but not all"):
        uc.read(write_lines("b.jsonl", rows, rows))


def test_labels_are_spelled_as_in_any_file():
    alike = uc.read(write_lines("a.jsonl", [["Dog", "cat"], []], [[" dog ", "DOG", "cat."], []]))
    assert (alike.labels, alike.exact_match()) == (["cat", "Dog"], 1)
    assert uc.read(write_lines("b.jsonl", [[1, 10], [2]], [["2", 1.0], []])).labels == [1, 2, 10]
    write_lines("c.jsonl", [["Dog"], ["dog"]], [["dog"], ["dog"]])
    with pytest.raises(uc.InputError, match="look alike"):
        uc.read("c.jsonl")
    assert uc.read("c.jsonl", exact_labels=True).exact_match() == 0.5
    assert uc.read("c.jsonl", merge_lookalikes=True).exact_match() == 1
    Path("d.csv").write_text("actual,predicted\na|b,a\nNA,b\n")
    with pytest.raises(uc.InputError, match="may be a class or a missing value"):
        uc.read("d.csv", label_separator="|")
    assert uc.read("d.csv", label_separator="|", na="NA").left_out["missing_actual"] == 1


def test_shaping_flags(report):
    Path("map.csv").write_text("from,to\ncat,pet\ndog,pet\n")
    Path("names.csv").write_text("label,name\npet,Pets\n")
    data = report("tags.jsonl", "--map", "map.csv", "--names", "names.csv", "--ignore", "bird")
    assert [(one["name"], one["tp"], one["fn"], one["fp"]) for one in data["classes"]] == [
        ("Pets", 2, 1, 1)
    ]


def test_saved_results_pool_with_each_other_and_with_files(command, report):
    assert command("report", "tags.jsonl", "--save", "monday.json").status == 0
    uc.multilabel([["fish"]], [["fish", "cat"]]).save("tuesday.json")
    data = report("monday.json", "tuesday.json", "tags.jsonl", "--labels", "fish,dog,cat,bird")
    assert (data["n"], data["labels"]) == (9, ["fish", "dog", "cat", "bird"])
    assert [(one["fp"], one["tn"]) for one in data["classes"]] == [(0, 8), (2, 3), (3, 2), (0, 7)]
    uc.confusion_matrix([0, 1], [0, 1]).save("single.json")
    assert "cannot be pooled" in command("report", "monday.json", "single.json").prose
    assert (
        "counted without this --ignore" in command("report", "monday.json", "--ignore", "cat").prose
    )


def test_requirements(command):
    rules = ["exact_match>=0.25", "hamming_loss<0.5", "samples.recall>0.3", "recall[dog]>=0.5"]
    assert not uc.read("tags.jsonl").report(require=rules).unmet
    done = command(
        "report", "tags.jsonl", "--require", "micro.f1>=0.5", "--require", "macro.f1.low>0.5"
    )
    assert done.status == 1
    assert "NOT MET: micro.f1>=0.5 is 0.444444" in done.prose
    assert "NOT MET: macro.f1.low>0.5 is 0" in done.prose


def test_labels_stay_text_in_every_format():
    sets = [["=1+1", "<b>"], ["a_b|c"]]
    found = uc.multilabel(sets, [["=1+1", "a_b|c"], []]).report(metrics="f1,fbeta(2),mcc")
    assert all(label in found.to_text() for row in sets for label in row)
    assert r"a\_b" in found.to_latex()
    assert r"\|c" in found.to_markdown()
    assert "&lt;b&gt;" in found.to_html()
    assert "&lt;b&gt;" in found._repr_html_()
    rows = list(csv.DictReader(io.StringIO(found.to_csv())))
    assert not any(row["actual"].startswith("=") for row in rows)
    assert [row["actual"] for row in rows if row["section"] == "missed_with_spurious"] == ["<b>"]


def test_the_picture(command):
    assert command("report", "tags.jsonl", "-o", "labels.svg").status == 0
    assert "bird" in Path("labels.svg").read_text()


def test_all_metrics_of_a_label():
    metrics = uc.read("tags.jsonl").report(metrics="all").to_dict()["classes"][1]["metrics"]
    assert metrics["informedness"]["value"] == 0


@pytest.mark.parametrize(
    "flags",
    [
        ["--score", "id"],
        ["--positive", "cat"],
        ["--prevalence", "0.1"],
        ["--normalize", "actual"],
        ["--metrics", "diagnostic"],
        ["-o", "out.png", "--plot", "matrix"],
    ],
)
def test_what_does_not_apply_is_refused(command, flags):
    done = command("report", "tags.csv", "--label-separator", "|", *flags)
    assert (done.status, done.out) == (2, "")
    assert "sets of labels" in done.prose.lower() or "can draw classes" in done.prose
    assert not list(Path().glob("out.*"))
